//! Where a token stands in its statement, as far as the tokens before it tell.

use super::{Token, TokenKind, Words};

/// After one of these a value starts.
static BEFORE_VALUES: Words = Words::new(
    "ALL AND BETWEEN BINARY BY CASE DISTINCT DIV ELSE ESCAPE FIRST FOR FROM GLOB HAVING ILIKE IN INTERVAL IS LIKE LIMIT \
    MOD NEXT NOT OFFSET ON OR REGEXP RETURNING RLIKE SELECT THEN TO WHEN WHERE ZONE",
);
/// Those of them that are no names where a value may start.
const PREFIXES: [&str; 8] = ["BINARY", "CASE", "DISTINCT", "FROM", "INTERVAL", "NOT", "SELECT", "WHEN"];
/// After a value, these are operators too. Columns are often called so.
const SOFT_OPERATORS: [&str; 4] = ["COLLATE", "MATCH", "OVER", "XOR"];
const CLAUSES: [&str; 11] =
    ["SELECT", "FROM", "WHERE", "BY", "HAVING", "LIMIT", "OFFSET", "VALUES", "SET", "ON", "RETURNING"];
/// What may follow a SELECT's results, in the order in which it is written.
pub const LATER_CLAUSES: [&str; 7] = ["FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT"];
pub const SET_OPERATORS: [&str; 3] = ["UNION", "INTERSECT", "EXCEPT"];

impl Token<'_> {
    /// Whether an operator or an alias may follow it, and no value.
    pub fn ends_value(&self) -> bool {
        match self.kind {
            TokenKind::Symbol => self.is_any(&[")", "]"]),
            kind => kind != TokenKind::Word || !BEFORE_VALUES.has(self.text),
        }
    }
}

/// For each token of an expression, whether a value is whole with it. Read from the start, a column such as `zone` is
/// told from a keyword.
pub fn value_ends(tokens: &[Token<'_>]) -> impl Iterator<Item = bool> {
    tokens.iter().scan(false, |has_value, token| {
        *has_value = match token.kind {
            // NOT leaves the operator after it to come.
            TokenKind::Word if *has_value => {
                token.is("NOT") || (token.ends_value() && !token.is_any(&SOFT_OPERATORS))
            }
            TokenKind::Word => !token.is_any(&PREFIXES),
            _ => token.ends_value(),
        };
        Some(*has_value)
    })
}

/// Whether one of these keywords opens a clause at a position. Some also stand in `IS DISTINCT FROM`, or as names.
pub fn opens_clause(tokens: &[Token<'_>], at: usize, words: &[&str]) -> bool {
    let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| token.is(word));
    tokens[at].is_any(words)
        && !is(at.wrapping_sub(1), ".")
        && !(is(at, "FROM") && is(at.wrapping_sub(1), "DISTINCT"))
        && (!is(at, "WINDOW") || is(at + 2, "AS"))
}

/// Whether a SELECT's results end before a position.
pub fn ends_results(tokens: &[Token<'_>], at: usize) -> bool {
    opens_clause(tokens, at, &LATER_CLAUSES) || opens_clause(tokens, at, &SET_OPERATORS)
}

/// Where the first clause of one of these keywords opens, outside any parenthesis.
pub fn clause_start(tokens: &[Token<'_>], words: &[&str]) -> Option<usize> {
    super::outermost(tokens).map(|(at, _)| at).find(|&at| opens_clause(tokens, at, words))
}

/// The innermost clause around a token.
#[derive(Clone, Copy, Default)]
pub struct Within {
    /// Its keyword, in upper case.
    pub clause: &'static str,
    /// Whether a parenthesis or a bracket has opened since, and not closed.
    pub is_enclosed: bool,
}

impl Within {
    pub fn is_directly(self, clause: &str) -> bool {
        self.clause == clause && !self.is_enclosed
    }
}

/// One for each token.
pub fn surroundings(tokens: &[Token<'_>]) -> Vec<Within> {
    let (mut outer, mut within) = (Vec::new(), Within::default());
    let place = |(at, token): (usize, &Token<'_>)| {
        let before = within;
        if token.is_any(&["(", "["]) {
            outer.push(within);
            within.is_enclosed = true;
        } else if token.is_any(&[")", "]"]) {
            within = outer.pop().unwrap_or_default();
        } else if let Some(clause) = CLAUSES.into_iter().find(|&word| opens_clause(tokens, at, &[word])) {
            // The list of a SELECT goes on after DISTINCT ON.
            let is_of_distinct = at > 0 && clause == "ON" && tokens[at - 1].is("DISTINCT");
            within = if is_of_distinct { within } else { Within { clause, is_enclosed: false } };
        }
        before
    };
    tokens.iter().enumerate().map(place).collect()
}
