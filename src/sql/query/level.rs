//! The clauses of one query, found from its tokens, and the splices that edit them.

use itertools::Itertools;

use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token};

/// Replaces the text between two offsets.
#[derive(Clone, Debug)]
pub struct Splice {
    pub start: usize,
    pub end: usize,
    pub text: String,
}

/// Splices that only make sense together.
pub type Edit = Vec<Splice>;

pub fn insert(at: usize, text: impl Into<String>) -> Splice {
    Splice { start: at, end: at, text: text.into() }
}

pub fn apply(sql: &str, edits: &[Edit]) -> String {
    let in_order = edits.iter().flatten().sorted_by_key(|splice| splice.start);
    tokens::spliced(sql, in_order.map(|splice| (splice.start..splice.end, &splice.text)))
}

/// Whether a result is `*` or `t.*`.
pub fn is_star(result: &[Token<'_>]) -> bool {
    result.last().is_some_and(|last| last.is("*"))
}

/// The tokens of one query or window, with the places of its own clauses.
pub struct Level<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    pub order: Option<usize>,
    /// Where the sort keys end, or would: at LIMIT, at a frame, or after the last token.
    pub order_end: usize,
    pub is_compound: bool,
}

impl<'t, 'a> Level<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>], enders: &[&str]) -> Self {
        let find = |words: &[&str], from: usize| {
            // Words such as ROWS and OFFSET may also be names.
            let is_name = |at: usize| at > 0 && tokens[at - 1].is_any(&["BY", ",", "AS"]);
            let mut places = tokens::outermost(tokens).map(|(at, _)| at);
            places.find(|&at| at >= from && tokens::opens_clause(tokens, at, words) && !is_name(at))
        };
        let order = find(&["ORDER"], 0);
        let order_end = find(enders, order.unwrap_or(0)).unwrap_or(tokens.len());
        Self { tokens, order, order_end, is_compound: find(&tokens::SET_OPERATORS, 0).is_some() }
    }

    pub fn of_query(dialect: Dialect, tokens: &'t [Token<'a>]) -> Self {
        Self::new(
            tokens,
            if dialect == Dialect::Postgres { &["LIMIT", "OFFSET", "FETCH"] } else { &["LIMIT"] },
        )
    }

    pub fn is_cut(&self) -> bool {
        self.order_end < self.tokens.len()
    }

    /// The query in parentheses that is all of this one but for a WITH and a cut. Its order is this one's.
    pub fn enclosed_main(&self) -> Option<&'t [Token<'a>]> {
        let own = &self.tokens[..self.order_end];
        let outer = tokens::outermost(own).collect_vec();
        let [with @ .., (open, _), (_, close)] = &outer[..] else { return None };
        let has_only_a_with = with.first().is_none_or(|(_, first)| first.is("WITH"))
            && !with.iter().any(|(_, word)| word.is_any(&["SELECT", "VALUES", "TABLE"]));
        let is_main = has_only_a_with && close.is(")") && self.order.is_none() && !self.is_compound;
        let inner = is_main.then(|| tokens::enclosed(own, *open))?;
        inner.first()?.is_any(&tokens::QUERY_STARTS).then_some(inner)
    }

    /// The level whose sort keys order a query's rows.
    pub fn sorting(dialect: Dialect, tokens: &'t [Token<'a>]) -> Self {
        let mut level = Self::of_query(dialect, tokens);
        while let Some(inner) = level.enclosed_main() {
            level = Self::of_query(dialect, inner);
        }
        level
    }

    /// Adds `keys` after the sort keys that it has.
    pub fn append_keys(&self, keys: &str) -> Splice {
        let words = if self.order.is_some() { "," } else { " ORDER BY" };
        let at = self.tokens[..self.order_end].last().map_or_else(|| self.tokens[0].start, Token::end);
        insert(at, format!("{words} {keys} "))
    }

    /// Each sort key, without its direction.
    pub fn sort_keys(&self) -> Vec<&'t [Token<'a>]> {
        let terms =
            self.order.and_then(|order| self.tokens.get(order + 2..self.order_end)).unwrap_or_default();
        let undirected = |term: &'t [Token<'a>]| {
            let mut outer = tokens::outermost(term).filter(|&(at, _)| at > 0 && !term[at - 1].is("."));
            &term[..outer
                .find(|(_, token)| token.is_any(&["ASC", "DESC", "NULLS"]))
                .map_or(term.len(), |(at, _)| at)]
        };
        tokens::split_at_commas(terms).into_iter().map(undirected).collect()
    }

    /// Each result's expression, with the alias that it seems to have.
    pub fn results(&self) -> Vec<(&'t [Token<'a>], Option<&'t Token<'a>>)> {
        let mut outer =
            tokens::outermost(self.tokens).skip_while(|(_, token)| !token.is("SELECT")).skip(1).peekable();
        outer.next_if(|(_, token)| token.is_any(&["DISTINCT", "ALL"]));
        let start = outer.peek().map_or(self.tokens.len(), |(at, _)| *at);
        let end = outer
            .find(|&(at, _)| tokens::ends_results(self.tokens, at))
            .map_or(self.tokens.len(), |(at, _)| at);
        let split = |item: &'t [Token<'a>]| match item {
            [expr @ .., word, alias] if word.is("AS") => (expr, Some(alias)),
            [expr @ .., alias]
                if alias.is_name()
                    && !alias.is_any(&["END", "ISNULL", "NOTNULL", "NULL"])
                    && tokens::value_ends(expr).last() == Some(true) =>
            {
                (expr, Some(alias))
            }
            _ => (item, None),
        };
        tokens::split_at_commas(&self.tokens[start..end]).into_iter().map(split).collect()
    }

    /// Makes all before the sort keys a subquery, since a compound may only be sorted by its results.
    pub fn wrapped(&self) -> Edit {
        let arms = &self.tokens[..self.order.unwrap_or(self.order_end)];
        let ends = arms.first().zip(arms.last()).into_iter();
        ends.flat_map(|(first, last)| {
            [insert(first.start, "SELECT * FROM ("), insert(last.end(), ") AS whole")]
        })
        .collect()
    }
}
