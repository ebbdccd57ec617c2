//! Where SQLite lets one row of a group stand for them all, and the edits that let a tie-break say which.
//!
//! It takes a group's bare columns from the row that wins the last `min` or `max` that it meets. So one more such call,
//! at the end of HAVING, decides.

use itertools::Itertools;

use super::arms::{Aggregate, Arm, are_same};
use super::instruments::{RANKED, TIEBREAK};
use super::level::{Edit, Level, Splice, insert, is_star};
use crate::sql::tokens::{self, Token, TokenKind, Words};

/// The words of an expression that name no column. One that is missing here only costs a needless test.
static KEYWORDS: Words =
    Words::new("AND AS BETWEEN CASE COLLATE ELSE ESCAPE IN IS ISNULL NOT NOTNULL NULL OR ORDER THEN WHEN");
/// These do name one where a value may start.
const AFTER_VALUES: [&str; 6] = ["ASC", "DESC", "END", "GLOB", "LIKE", "OVER"];

/// What one SELECT leaves to the order of its rows.
pub enum Pick {
    Nothing,
    /// Each of these edits reaches some of the legal picks, and together they reach all.
    Among(Vec<Edit>),
    /// No edit reaches it.
    OutOfReach,
}

/// `sort_keys` are those of its query, if they are its own and their order shows.
pub fn of(sql: &str, arm: Arm<'_, '_>, sort_keys: &[&[Token<'_>]], may_collate: bool) -> [Pick; 2] {
    let results = Level::new(arm.tokens, &[]).results();
    let is_result = |key: &[Token<'_>]| {
        matches!(key, [only] if only.kind == TokenKind::Number)
            || results.iter().any(|(expr, alias)| {
                are_same(expr, key)
                    || is_same_column(expr, key)
                    || alias.is_some_and(|own| are_same(&[*own], key))
            })
    };
    let own_keys = sort_keys.iter().copied().filter(|key| !is_result(key)).collect_vec();
    let is_grouped = arm.is_grouped();
    let of_groups = match is_grouped && (may_collate || has_bare_column(arm, &own_keys)) {
        true => Pick::Among(winners(sql, arm, may_collate).iter().map(|call| deciding(arm, call)).collect()),
        false => Pick::Nothing,
    };
    // DISTINCT keeps the first of equal rows, with its spelling and its sort keys.
    let distinct =
        arm.tokens.get(1).filter(|word| word.is("DISTINCT") && (may_collate || !own_keys.is_empty()));
    let is_plain = !is_grouped
        && !results.iter().any(|(expr, _)| is_star(expr))
        && !arm.tokens.iter().any(|own| own.is("OVER"));
    let of_distinct = match distinct {
        Some(word) if is_plain => {
            let grouping =
                format!(" GROUP BY {} HAVING {} ", (1..=results.len()).join(", "), always(&any_row()));
            let dropped = Splice { start: word.start, end: word.end(), text: String::new() };
            Pick::Among(vec![vec![dropped, insert(end_of(arm.through("WHERE")), grouping)]])
        }
        Some(_) if !own_keys.is_empty() => Pick::OutOfReach,
        _ => Pick::Nothing,
    };
    [of_groups, of_distinct]
}

fn end_of(tokens: &[Token<'_>]) -> usize {
    tokens.last().map_or(0, Token::end)
}

fn any_row() -> String {
    format!("min({TIEBREAK}())")
}

/// A condition that holds whatever the call returns.
fn always(call: &str) -> String {
    format!("typeof({call}) <> ''")
}

fn deciding(arm: Arm<'_, '_>, call: &str) -> Edit {
    let end = end_of(arm.through("HAVING"));
    match arm.clause("HAVING").first() {
        Some(first) => vec![insert(first.start, "("), insert(end, format!(") AND {} ", always(call)))],
        None => vec![insert(end, format!(" HAVING {} ", always(call)))],
    }
}

/// The calls whose winners are the rows that SQLite may pick: any row, or else one that wins a `min` or a `max`.
fn winners(sql: &str, arm: Arm<'_, '_>, may_collate: bool) -> Vec<String> {
    let with_tie_break = |(call, folds): (Aggregate<'_, '_>, bool)| {
        let is_max = call.tokens[0].names("max");
        let value = &call.arguments[usize::from(call.arguments[0].is("DISTINCT"))..];
        let filter = tokens::span(sql, call.tokens.get(call.arguments.len() + 3..).unwrap_or_default());
        let (name, value) = (call.tokens[0].text, tokens::span(sql, value));
        format!("{name}({RANKED}({value}, {TIEBREAK}(), {}, {})) {filter}", u8::from(is_max), u8::from(folds))
    };
    let extremes = arm.aggregates().into_iter().filter(Aggregate::is_extreme);
    let foldings = [false].into_iter().chain(may_collate.then_some(true));
    let calls =
        itertools::iproduct!(extremes.collect_vec(), foldings).map(with_tie_break).unique().collect_vec();
    if calls.is_empty() { vec![any_row()] } else { calls }
}

/// Whether both are one column's name, with or without its table.
fn is_same_column(a: &[Token<'_>], b: &[Token<'_>]) -> bool {
    match (a, b) {
        ([_, dot, name], [bare]) | ([bare], [_, dot, name]) => {
            dot.is(".") && bare.is_name() && name.names(&bare.unquoted())
        }
        _ => false,
    }
}

/// Whether a column may stand outside the aggregates without being a key of the grouping.
fn has_bare_column(arm: Arm<'_, '_>, sort_keys: &[&[Token<'_>]]) -> bool {
    let (keys, aggregates) = (tokens::split_at_commas(arm.clause("GROUP")), arm.aggregates());
    let is_key = |expr: &[Token<'_>]| keys.iter().any(|key| are_same(key, expr) || is_same_column(key, expr));
    let is_numbered =
        |at: usize| keys.iter().any(|key| matches!(key, [only] if only.text == (at + 1).to_string()));
    let is_bare = |term: &[Token<'_>], at: usize, follows_value: bool| {
        let (token, is) =
            (term[at], |at: usize, words: &[&str]| term.get(at).is_some_and(|own| own.is_any(words)));
        let is_aggregated =
            aggregates.iter().any(|call| (call.tokens[0].start..end_of(call.tokens)).contains(&token.start));
        let is_every_column = at + 1 == term.len() && is_star(term);
        let is_other_name = is(at + 1, &["(", "."]) || (at > 0 && is(at - 1, &["AS", "COLLATE"]));
        let is_keyword = KEYWORDS.has(token.text)
            || (token.is_any(&AFTER_VALUES) && follows_value)
            || (token.is("PARTITION") && is(at + 1, &["BY"]))
            || (token.is("BY") && is(at.wrapping_sub(1), &["ORDER", "PARTITION"]));
        let is_column = token.is_name() && !is_keyword && !is_other_name;
        let start = if at > 1 && is(at - 1, &["."]) { at - 2 } else { at };
        !is_aggregated && (is_every_column || (is_column && !is_key(&term[start..=at])))
    };
    let results =
        Level::new(arm.tokens, &[]).results().into_iter().enumerate().filter(|(at, _)| !is_numbered(*at));
    let terms = results.map(|(_, (expr, _))| expr).chain([arm.clause("HAVING"), arm.clause("WINDOW")]);
    let has_bare = |term: &[Token<'_>]| {
        let mut places = (0..term.len()).zip([false].into_iter().chain(tokens::value_ends(term)));
        !is_key(term) && places.any(|(at, follows_value)| is_bare(term, at, follows_value))
    };
    terms.into_iter().any(has_bare) || sort_keys.iter().any(|key| has_bare(key))
}
