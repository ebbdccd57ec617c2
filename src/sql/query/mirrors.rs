//! Copies of a query in which another arm of a compound spells the values that a collation holds equal.

use itertools::Itertools;

use super::arms::{self, Arm};
use crate::sql::tokens;

const MOST_MIRRORS: usize = 16;

pub fn of(sql: &str) -> Vec<String> {
    let tokens = tokens::tokenize(sql);
    arms::queries(&tokens).filter_map(|query| mirrored(sql, &arms::of(query))).take(MOST_MIRRORS).collect()
}

/// With the leading arms that one operator joins in reverse. An empty first arm keeps the names and collations.
fn mirrored(sql: &str, arms: &[Arm<'_, '_>]) -> Option<String> {
    let operator = arms.get(1)?.operator.to_ascii_uppercase();
    let opening = match operator.as_str() {
        "UNION" | "INTERSECT" => "UNION",
        "UNION ALL" => "UNION ALL",
        _ => return None,
    };
    let count = 1 + arms[1..].iter().take_while(|own| own.operator.eq_ignore_ascii_case(&operator)).count();
    let bodies = arms[..count].iter().map(|arm| arm.through("WINDOW")).collect_vec();
    let reversed = bodies.iter().rev().map(|body| tokens::span(sql, body)).join(&format!(" {operator} "));
    let text = format!("SELECT * FROM ({}) WHERE 0 {opening} {reversed} ", tokens::span(sql, bodies[0]));
    Some(tokens::spliced(sql, [(bodies[0].first()?.start..bodies.last()?.last()?.end(), text)]))
}
