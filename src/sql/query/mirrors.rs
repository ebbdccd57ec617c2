//! Copies of a query in which another arm of a compound, or another operand, spells the values that are held equal.

use itertools::Itertools;

use super::arms::{self, Arm};
use crate::sql::tokens;

const MOST_MIRRORS: usize = 16;

pub fn of(sql: &str) -> Vec<String> {
    let tokens = tokens::tokenize(sql);
    let compounds = arms::queries(&tokens).filter_map(|query| mirrored(sql, &arms::of(query)));
    let calls = tokens.windows(2).positions(|own| own[0].is_any(&["min", "max"]) && own[1].is("("));
    let extremes = calls.filter_map(|at| {
        let all = tokens::enclosed(&tokens, at + 1);
        let operands = Some(tokens::split_at_commas(all)).filter(|operands| operands.len() > 1)?;
        let reversed = operands.iter().rev().map(|own| tokens::span(sql, own)).join(", ");
        Some(tokens::spliced(sql, [(all.first()?.start..all.last()?.end(), reversed)]))
    });
    compounds.chain(extremes).take(MOST_MIRRORS).collect()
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
