//! Copies of a query that make other choices where SQL leaves one open. They are spliced from tokens, so
//! they exist for every query that SQLite prepares.

use itertools::Itertools;

use super::instruments::{BLUR, TIEBREAK};
use crate::sql::tokens::{self, Token, TokenKind};

/// Window functions that tell tied rows apart. The others give peers one value, unless a ROWS frame does.
const POSITIONAL: [&str; 7] =
    ["row_number", "ntile", "lag", "lead", "first_value", "last_value", "nth_value"];
const CLAUSE_ENDS: [&str; 10] =
    ["FROM", "WHERE", "GROUP", "HAVING", "WINDOW", "ORDER", "LIMIT", "UNION", "INTERSECT", "EXCEPT"];

/// Replaces the text between two offsets.
#[derive(Clone, Debug)]
pub struct Splice {
    start: usize,
    end: usize,
    text: String,
}

/// Splices that only make sense together.
pub type Edit = Vec<Splice>;

fn insert(at: usize, text: impl Into<String>) -> Splice {
    Splice { start: at, end: at, text: text.into() }
}

pub fn apply(sql: &str, edits: &[Edit]) -> String {
    let in_order = edits.iter().flatten().sorted_by_key(|splice| splice.start);
    tokens::spliced(sql, in_order.map(|splice| (splice.start..splice.end, &splice.text)))
}

/// The tokens of one query or window, with the places of its own clauses.
struct Level<'t, 'a> {
    tokens: &'t [Token<'a>],
    order: Option<usize>,
    /// Where the sort keys end, or would: at LIMIT, at a frame, or after the last token.
    order_end: usize,
    is_compound: bool,
}

impl<'t, 'a> Level<'t, 'a> {
    fn new(tokens: &'t [Token<'a>], enders: &[&str]) -> Self {
        let find = |words: &[&str], from: usize| {
            let is_clause = |at: usize| at >= from && (at == 0 || !tokens[at - 1].is_any(&[".", "BY", ","]));
            tokens::outermost(tokens)
                .find(|&(at, token)| token.is_any(words) && is_clause(at))
                .map(|(at, _)| at)
        };
        let order = find(&["ORDER"], 0);
        let order_end = find(enders, order.unwrap_or(0)).unwrap_or(tokens.len());
        Self { tokens, order, order_end, is_compound: find(&["UNION", "INTERSECT", "EXCEPT"], 0).is_some() }
    }

    fn of_query(tokens: &'t [Token<'a>]) -> Self {
        Self::new(tokens, &["LIMIT"])
    }

    fn is_cut(&self) -> bool {
        self.order_end < self.tokens.len()
    }

    /// Adds `keys` after the sort keys that it has.
    fn append_keys(&self, keys: &str) -> Splice {
        let words = if self.order.is_some() { "," } else { " ORDER BY" };
        let at = self.tokens[..self.order_end].last().map_or_else(|| self.tokens[0].start, Token::end);
        insert(at, format!("{words} {keys} "))
    }

    /// Each sort key, without its direction.
    fn sort_keys(&self) -> Vec<&'t [Token<'a>]> {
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
    fn results(&self) -> Vec<(&'t [Token<'a>], Option<&'t Token<'a>>)> {
        let mut outer =
            tokens::outermost(self.tokens).skip_while(|(_, token)| !token.is("SELECT")).skip(1).peekable();
        outer.next_if(|(_, token)| token.is_any(&["DISTINCT", "ALL"]));
        let start = outer.peek().map_or(self.tokens.len(), |(at, _)| *at);
        let end = outer.find(|(_, token)| token.is_any(&CLAUSE_ENDS)).map_or(self.tokens.len(), |(at, _)| at);
        let split = |item: &'t [Token<'a>]| match item {
            [expr @ .., word, alias] if word.is("AS") => (expr, Some(alias)),
            [.., last, alias]
                if alias.is_name()
                    && !alias.is("END")
                    && (last.is(")") || last.kind != TokenKind::Symbol) =>
            {
                (&item[..item.len() - 1], Some(alias))
            }
            _ => (item, None),
        };
        tokens::split_at_commas(&self.tokens[start..end]).into_iter().map(split).collect()
    }

    /// Rounds each sort key, so that keys which differ only by rounding noise tie.
    fn blur(&self, sql: &str, keeps_collations: bool) -> Vec<Edit> {
        let results = if self.is_compound { return Vec::new() } else { self.results() };
        let blurred = |key: &[Token<'_>]| {
            let meant = match key {
                [position] if position.kind == TokenKind::Number => {
                    let position: usize = position.text.parse().ok()?;
                    let before = results.get(..position)?;
                    before
                        .last()
                        .filter(|_| !before.iter().any(|(e, _)| e.last().is_some_and(|t| t.is("*"))))?
                        .0
                }
                [name] if name.is_name() => {
                    let is_its_alias = |alias: &Token<'_>| alias.names(&name.unquoted());
                    results
                        .iter()
                        .find(|(_, alias)| alias.is_some_and(is_its_alias))
                        .map_or(key, |(expr, _)| expr)
                }
                _ => key,
            };
            // A function's result has no collation, so a column that may have one is left alone.
            let is_arithmetic =
                meant.iter().any(|token| token.is_any(&["*", "/", "-", "sum", "avg", "total"]));
            let text = format!("{BLUR}({})", tokens::span(sql, meant));
            let splice = Splice { start: key.first()?.start, end: key.last()?.end(), text };
            let hides_a_query = key.iter().any(|token| token.is_any(&["SELECT", "OVER"]));
            ((is_arithmetic || !keeps_collations) && !hides_a_query).then(|| vec![splice])
        };
        self.sort_keys().into_iter().filter_map(blurred).collect()
    }

    /// A compound may only be sorted by its results, so it becomes a subquery first.
    fn break_ties(&self) -> Edit {
        let mut edit = Vec::new();
        if self.is_compound {
            let arms = &self.tokens[..self.order.unwrap_or(self.order_end)];
            edit.push(insert(arms[0].start, "SELECT * FROM ("));
            edit.extend(arms.last().map(|last| insert(last.end(), ")")));
            for key in self.sort_keys() {
                if let [table, dot, _] = key
                    && dot.is(".")
                {
                    edit.push(Splice { start: table.start, end: dot.end(), text: String::new() });
                }
            }
        }
        edit.push(self.append_keys(&format!("{TIEBREAK}()")));
        edit
    }
}

/// Whether the query itself, and not just one inside it, has an ORDER BY.
pub fn is_sorted(sql: &str) -> bool {
    Level::of_query(&tokens::tokenize(sql)).order.is_some()
}

/// The query with its ties put in rising and in falling order of its `width` results.
pub fn with_ties_sorted(sql: &str, width: usize, blur: Option<bool>) -> [String; 2] {
    let tokens = tokens::tokenize(sql);
    let level = Level::of_query(&tokens);
    ["ASC", "DESC"].map(|direction| {
        let keys = (1..=width).map(|position| format!("{position} COLLATE BINARY {direction}")).join(", ");
        let mut edits = blur.map(|keeps_collations| level.blur(sql, keeps_collations)).unwrap_or_default();
        edits.push(vec![level.append_keys(&keys)]);
        apply(sql, &edits)
    })
}

/// Edits that let a tie-break decide wherever the order of rows can show. Not every query takes them all.
///
/// `top_order_matters` is false where the caller ignores the order of the whole result.
pub fn tie_edits(sql: &str, top_order_matters: bool, keeps_collations: bool) -> Vec<Edit> {
    let tokens = tokens::tokenize(sql);
    let mut edits = Vec::new();
    let mut add_query = |body: &[Token<'_>], order_matters: bool| {
        let level = Level::of_query(body);
        if !body.is_empty() && (order_matters || level.is_cut()) {
            edits.extend(level.blur(sql, keeps_collations));
            edits.push(level.break_ties());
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
                "SELECT * FROM (SELECT 1 UNION SELECT 2) ORDER BY tie() LIMIT 1",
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
        assert!(is_sorted("select a from t order by a"));
        assert!(!is_sorted("SELECT 'ORDER BY', \"order\" FROM (SELECT a FROM t ORDER BY a) -- ORDER BY a"));
    }
}
