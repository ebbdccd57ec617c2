//! The SELECTs of one query and their clauses, found from tokens.

use super::tree::{self, steps::ANY_VALUE};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, LATER_CLAUSES, SET_OPERATORS, Token};

/// SQLite's aggregates whose results depend on the order of their rows.
pub const SQLITE_ORDERED: [&str; 6] = [
    "group_concat",
    "string_agg",
    "json_group_array",
    "jsonb_group_array",
    "json_group_object",
    "jsonb_group_object",
];

/// One SELECT or VALUES. The last of a query includes its ORDER BY and LIMIT.
#[derive(Clone, Copy)]
pub struct Arm<'t, 'a> {
    /// The operator before it. The first has none.
    pub operator: &'a str,
    pub tokens: &'t [Token<'a>],
}

/// A call of an aggregate over a group.
#[derive(Clone, Copy)]
pub struct Aggregate<'t, 'a> {
    /// From its name to the end of its FILTER.
    pub tokens: &'t [Token<'a>],
    pub arguments: &'t [Token<'a>],
}

pub fn opens_query(tokens: &[Token<'_>], at: usize) -> bool {
    tokens[at].is("(") && tokens.get(at + 1).is_some_and(|next| next.is_any(&["SELECT", "WITH", "VALUES"]))
}

/// The text of each query that a FROM clause or a WITH clause holds, the innermost first.
pub fn sources(dialect: Dialect, sql: &str) -> Vec<&str> {
    let all = dialect.tokenize(sql);
    let is_source = |&at: &usize| {
        opens_query(&all, at) && tokens::opens_clause(&all, at - 1, &["FROM", "JOIN", "AS", "MATERIALIZED"])
    };
    (1..all.len()).rev().filter(is_source).map(|at| tokens::span(sql, tokens::enclosed(&all, at))).collect()
}

/// Each query in a text, and last the whole.
pub fn queries<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let opens = (0..tokens.len()).filter(|&at| opens_query(tokens, at));
    opens.map(|open| tokens::enclosed(tokens, open)).chain([tokens])
}

pub fn of<'t, 'a>(query: &'t [Token<'a>]) -> Vec<Arm<'t, 'a>> {
    let first = tokens::outermost(query).find(|(_, token)| token.is_any(&["SELECT", "VALUES"]));
    let (mut arms, mut operator, mut start) = (Vec::new(), "", first.map_or(query.len(), |(at, _)| at));
    for (at, token) in tokens::outermost(query).filter(|(_, token)| token.is_any(&SET_OPERATORS)) {
        arms.push(Arm { operator, tokens: query.get(start..at).unwrap_or_default() });
        let keeps_all = query.get(at + 1).is_some_and(|next| next.is("ALL"));
        (operator, start) = if keeps_all { ("UNION ALL", at + 2) } else { (token.text, at + 1) };
    }
    arms.push(Arm { operator, tokens: &query[start..] });
    arms
}

impl<'t, 'a> Arm<'t, 'a> {
    /// All of it up to the end of a clause, or to where that clause would stand.
    pub fn through(&self, word: &str) -> &'t [Token<'a>] {
        let later = LATER_CLAUSES.iter().position(|own| *own == word).map_or(0, |at| at + 1);
        &self.tokens
            [..tokens::clause_start(self.tokens, &LATER_CLAUSES[later..]).unwrap_or(self.tokens.len())]
    }

    /// A clause without its keywords. It is empty if there is none.
    pub fn clause(&self, word: &str) -> &'t [Token<'a>] {
        let keywords = if ["GROUP", "ORDER"].contains(&word) { 2 } else { 1 };
        tokens::clause_start(self.tokens, &[word])
            .and_then(|at| self.through(word).get(at + keywords..))
            .unwrap_or_default()
    }

    /// Its own, and not those of its subqueries.
    pub fn aggregates(&self) -> Vec<Aggregate<'t, 'a>> {
        let (all, mut calls, mut at) = (self.tokens, Vec::new(), 0);
        let is = |at: usize, word: &str| all.get(at).is_some_and(|token| token.is(word));
        while at < all.len() {
            if opens_query(all, at) {
                at += tokens::enclosed(all, at).len();
            } else if is(at + 1, "(") && all[at].is_name() {
                let arguments = tokens::enclosed(all, at + 1);
                let mut end = at + arguments.len() + 3;
                if is(end, "FILTER") && is(end + 1, "(") {
                    end += tokens::enclosed(all, end + 1).len() + 3;
                }
                let call = Aggregate { tokens: &all[at..end.min(all.len())], arguments };
                let name = all[at].unquoted().to_ascii_lowercase();
                // MySQL's `any_value` makes no group of its rows.
                let is_aggregate =
                    name != ANY_VALUE && tree::is_aggregate(&name, tokens::split_at_commas(arguments).len());
                calls.extend((is_aggregate && !is(end, "OVER")).then_some(call));
            }
            at += 1;
        }
        calls
    }

    pub fn is_grouped(&self) -> bool {
        !self.clause("GROUP").is_empty() || !self.aggregates().is_empty()
    }
}

impl Aggregate<'_, '_> {
    pub fn is_extreme(&self) -> bool {
        ["min", "max"].iter().any(|name| self.tokens[0].names(name))
            && tokens::split_at_commas(self.arguments).len() == 1
    }
}

/// Whether two expressions are written alike, but for the case of their words.
pub fn are_same(a: &[Token<'_>], b: &[Token<'_>]) -> bool {
    a.len() == b.len()
        && a.iter()
            .zip(b)
            .all(|(a, b)| a.text == b.text || (a.kind == tokens::TokenKind::Word && a.is(b.text)))
}
