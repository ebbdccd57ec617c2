//! Copies of a query in which another of its parts wins a choice that no order of the rows decides: which arm of a
//! compound spells a value that a collation holds equal, and which `min` or `max` fixes the bare columns.

use itertools::Itertools;

use crate::sql::tokens::{self, Token};

const OPERATORS: [&str; 3] = ["UNION", "INTERSECT", "EXCEPT"];
/// How many of one SELECT's calls each get a turn.
const MOST_WINNERS: usize = 4;
const MOST_RIVALS: usize = 16;

pub fn of(sql: &str, has_collations: bool) -> Vec<String> {
    let tokens = tokens::tokenize(sql);
    let opens = (0..tokens.len()).filter(|&at| opens_query(&tokens, at));
    let queries = opens.map(|open| tokens::enclosed(&tokens, open)).chain([&tokens[..]]);
    let of_query = |query| {
        let arms = arms(query);
        let mirror = has_collations.then(|| mirrored(sql, &arms)).flatten();
        arms.into_iter().flat_map(|(_, arm)| with_each_winner(sql, arm)).chain(mirror)
    };
    queries.flat_map(of_query).take(MOST_RIVALS).collect()
}

fn opens_query(tokens: &[Token<'_>], at: usize) -> bool {
    tokens[at].is("(") && tokens.get(at + 1).is_some_and(|next| next.is_any(&["SELECT", "WITH", "VALUES"]))
}

/// The operator before an arm, which the first has none of, and its tokens. The last includes the ORDER BY.
type Arm<'t, 'a> = (&'a str, &'t [Token<'a>]);

fn arms<'t, 'a>(query: &'t [Token<'a>]) -> Vec<Arm<'t, 'a>> {
    let first = tokens::outermost(query).find(|(_, token)| token.is_any(&["SELECT", "VALUES"]));
    let (mut arms, mut operator, mut start) = (Vec::new(), "", first.map_or(query.len(), |(at, _)| at));
    for (at, token) in tokens::outermost(query).filter(|(_, token)| token.is_any(&OPERATORS)) {
        arms.push((operator, query.get(start..at).unwrap_or_default()));
        let keeps_all = query.get(at + 1).is_some_and(|next| next.is("ALL"));
        (operator, start) = if keeps_all { ("UNION ALL", at + 2) } else { (token.text, at + 1) };
    }
    arms.push((operator, &query[start..]));
    arms
}

/// With the leading arms that one UNION or INTERSECT joins in reverse. An empty first arm keeps the names and collations.
fn mirrored(sql: &str, arms: &[Arm<'_, '_>]) -> Option<String> {
    let operator = arms.get(1)?.0;
    ["UNION", "INTERSECT"].iter().find(|own| own.eq_ignore_ascii_case(operator))?;
    let count = 1 + arms[1..].iter().take_while(|(own, _)| own.eq_ignore_ascii_case(operator)).count();
    let bodies = arms[..count].iter().map(|(_, arm)| {
        let end = tokens::outermost(arm).find(|(_, token)| token.is_any(&["ORDER", "LIMIT"]));
        &arm[..end.map_or(arm.len(), |(at, _)| at)]
    });
    let bodies = bodies.collect_vec();
    let reversed = bodies.iter().rev().map(|body| tokens::span(sql, body)).join(&format!(" {operator} "));
    let text = format!("SELECT * FROM ({}) WHERE 0 UNION {reversed} ", tokens::span(sql, bodies[0]));
    Some(tokens::spliced(sql, [(bodies[0].first()?.start..bodies.last()?.last()?.end(), text)]))
}

/// Each call of the aggregate `min` or `max` that is the SELECT's own.
fn extremes<'t, 'a>(select: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut calls, mut at) = (Vec::new(), 0);
    while at + 1 < select.len() {
        if opens_query(select, at) {
            at += tokens::enclosed(select, at).len();
        } else if select[at].is_any(&["min", "max"]) && select[at + 1].is("(") {
            let inside = tokens::enclosed(select, at + 1);
            let end = at + inside.len() + 3;
            let is_plain = !select.get(end).is_some_and(|next| next.is_any(&["OVER", "FILTER"]));
            calls.extend(
                select.get(at..end).filter(|_| is_plain && tokens::split_at_commas(inside).len() == 1),
            );
        }
        at += 1;
    }
    calls
}

/// SQLite takes the bare columns from the row of the last call that it meets. So each call is followed by the winner,
/// in a branch that is never taken, and with a filter that is always true and tells it from the earlier ones.
fn with_each_winner(sql: &str, select: &[Token<'_>]) -> Vec<String> {
    let calls = extremes(select);
    let distinct = calls.iter().unique_by(|call| tokens::span(sql, call).to_ascii_lowercase()).collect_vec();
    let with_winner = |winner: &&&[Token<'_>]| {
        let winner = tokens::span(sql, winner);
        let followed = (1..).zip(&calls).map(|(nth, call)| {
            let (own, start) = (tokens::span(sql, call), call[0].start);
            (
                start..start + own.len(),
                format!(" CASE WHEN 1 THEN {own} ELSE {winner} FILTER (WHERE {nth}) END "),
            )
        });
        tokens::spliced(sql, followed)
    };
    distinct.iter().take(if distinct.len() > 1 { MOST_WINNERS } else { 0 }).map(with_winner).collect()
}
