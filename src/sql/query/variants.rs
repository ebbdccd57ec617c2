//! Copies of a query that make other choices where SQL leaves one open. They are spliced from tokens, so
//! they exist for every query that SQLite prepares.

use itertools::Itertools;

use super::instruments::TIEBREAK;
use super::level::{Edit, Level, Splice, apply, insert};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token};

/// Window functions that tell tied rows apart. The others give peers one value, unless a ROWS frame does.
const POSITIONAL: [&str; 7] =
    ["row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value"];

fn blur(level: &Level<'_, '_>, sql: &str, keeps_collations: bool) -> Vec<Edit> {
    // A function's result has no collation, so a column that may have one is left alone.
    let is_arithmetic = |token: &Token<'_>| token.is_any(&["*", "/", "-", "sum", "avg", "total"]);
    level.blur(sql, &|key| !keeps_collations || key.iter().any(is_arithmetic))
}

fn break_ties(level: &Level<'_, '_>) -> Edit {
    let mut edit = Vec::new();
    if level.is_compound {
        edit = level.wrapped();
        for key in level.sort_keys() {
            if let [table, dot, _] = key
                && dot.is(".")
            {
                edit.push(Splice { start: table.start, end: dot.end(), text: String::new() });
            }
        }
    }
    edit.push(level.append_keys(&format!("{TIEBREAK}()")));
    edit
}

/// The query without the parentheses around all of it.
pub fn unwrapped(dialect: Dialect, sql: &str) -> &str {
    let tokens = dialect.tokenize(sql);
    let mut inner = &tokens[..];
    while inner.first().is_some_and(|first| first.is("("))
        && tokens::enclosed(inner, 0).len() + 2 == inner.len()
    {
        inner = tokens::enclosed(inner, 0);
    }
    tokens::span(sql, inner)
}

/// Whether the query itself, and not just one inside it, has an ORDER BY.
pub fn is_sorted(dialect: Dialect, sql: &str) -> bool {
    let first = dialect.statements(sql).next().map_or("", |first| unwrapped(dialect, first.text));
    Level::of_query(dialect, &dialect.tokenize(first)).order.is_some()
}

/// The query with its ties put in rising and in falling order of its `width` results.
pub fn with_ties_sorted(dialect: Dialect, sql: &str, width: usize, blurs: Option<bool>) -> [String; 2] {
    let tokens = dialect.tokenize(sql);
    let level = Level::of_query(dialect, &tokens);
    let by_bytes = if dialect == Dialect::Sqlite { " COLLATE BINARY" } else { "" };
    ["ASC", "DESC"].map(|direction| {
        let keys = (1..=width).map(|position| format!("{position}{by_bytes} {direction}")).join(", ");
        let mut edits = blurs.map(|keeps_collations| blur(&level, sql, keeps_collations)).unwrap_or_default();
        edits.push(vec![level.append_keys(&keys)]);
        apply(sql, &edits)
    })
}

/// For SQLite, edits that let a tie-break decide wherever the order of rows can show. Not every query takes them all.
///
/// `top_order_matters` is false where the caller ignores the order of the whole result.
pub fn tie_edits(sql: &str, top_order_matters: bool, keeps_collations: bool) -> Vec<Edit> {
    let tokens = tokens::tokenize(sql);
    let mut edits = Vec::new();
    let mut add_query = |body: &[Token<'_>], order_matters: bool| {
        let level = Level::of_query(Dialect::Sqlite, body);
        if !body.is_empty() && (order_matters || level.is_cut()) {
            edits.extend(blur(&level, sql, keeps_collations));
            edits.push(break_ties(&level));
        }
    };
    let opens = || (1..tokens.len()).filter(|&at| tokens[at].is("("));
    // Inner queries first: where two edits meet, the inner one belongs before the outer.
    for open in
        opens().rev().filter(|&at| tokens.get(at + 1).is_some_and(|next| next.is_any(&["SELECT", "WITH"])))
    {
        add_query(tokens::enclosed(&tokens, open), !tokens[open - 1].is_any(&["IN", "EXISTS"]));
    }
    add_query(&tokens, top_order_matters);
    edits.extend(opens().filter_map(|open| window_edit(&tokens, open)));
    edits
}

fn window_edit(tokens: &[Token<'_>], open: usize) -> Option<Edit> {
    let is_positional = |over: usize| {
        let mut depth = 0;
        let call_open = (0..over).rev().find(|&at| {
            depth += i32::from(tokens[at].is(")")) - i32::from(tokens[at].is("("));
            depth == 0
        });
        call_open.is_some_and(|at| at > 0 && tokens[at - 1].is_any(&POSITIONAL))
    };
    let body = tokens::enclosed(tokens, open);
    let is_query = body.first().is_some_and(|first| first.is_any(&["SELECT", "WITH", "VALUES"]));
    let users: Vec<usize> = match &tokens[..open] {
        [.., over] if over.is("OVER") => vec![open - 1],
        [.., name, word] if word.is("AS") && !is_query => tokens
            .windows(2)
            .positions(|pair| pair[0].is("OVER") && pair[1].names(&name.unquoted()))
            .collect(),
        _ => return None,
    };
    let level = Level::new(body, &["ROWS", "RANGE", "GROUPS"]);
    let counts_rows = body.get(level.order_end).is_some_and(|units| units.is("ROWS"));
    // A further key would change who is a peer, and so the result of rank() or of a RANGE frame.
    let sees_peers = |over: &usize| {
        !is_positional(*over)
            && (!counts_rows || tokens[over.saturating_sub(3)].text.to_ascii_lowercase().contains("rank"))
    };
    let frames_peers = tokens.iter().any(|token| token.is_any(&["last_value", "nth_value"])) && !counts_rows;
    if users.is_empty() || users.iter().any(sees_peers) || frames_peers {
        return None;
    }
    let key = format!("{TIEBREAK}()");
    Some(vec![if body.is_empty() {
        insert(tokens[open].end(), format!("ORDER BY {key}"))
    } else {
        level.append_keys(&key)
    }])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::query::instruments::BLUR;

    fn broken(sql: &str) -> String {
        let text = apply(sql, &tie_edits(sql, false, true)).replace(TIEBREAK, "tie").replace(BLUR, "blur");
        text.split_whitespace().join(" ")
    }

    #[test]
    fn a_tie_break_goes_wherever_order_can_show() {
        let cases = [
            ("SELECT a FROM t ORDER BY b DESC LIMIT 1", "SELECT a FROM t ORDER BY b DESC, tie() LIMIT 1"),
            ("SELECT (SELECT a FROM t)", "SELECT (SELECT a FROM t ORDER BY tie() )"),
            (
                "SELECT 1 UNION SELECT 2 LIMIT 1",
                "SELECT * FROM (SELECT 1 UNION SELECT 2) AS whole ORDER BY tie() LIMIT 1",
            ),
            ("SELECT row_number() OVER () FROM t", "SELECT row_number() OVER (ORDER BY tie()) FROM t"),
            (
                "SELECT a * b x FROM t ORDER BY x LIMIT 1",
                "SELECT a * b x FROM t ORDER BY blur(a * b), tie() LIMIT 1",
            ),
        ];
        for (sql, expected) in cases {
            assert_eq!(broken(sql), expected);
        }
    }

    #[test]
    fn no_tie_break_goes_where_it_would_change_the_meaning() {
        for sql in [
            "SELECT rank() OVER (ORDER BY a), sum(a) OVER (ORDER BY a) FROM t",
            "SELECT 1 IN (SELECT a FROM t)",
        ] {
            assert_eq!(broken(sql), sql);
        }
    }

    #[test]
    fn only_the_outer_order_by_counts() {
        assert!(is_sorted(Dialect::Sqlite, "select a from t order by a"));
        assert!(!is_sorted(
            Dialect::Sqlite,
            "SELECT 'ORDER BY', \"order\" FROM (SELECT a FROM t ORDER BY a) -- ORDER BY a"
        ));
    }
}
