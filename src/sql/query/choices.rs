//! Every place where a PostgreSQL query leaves a choice to the order of rows, and the edits that put it in our hands.
//!
//! The server refuses bare columns and scalar subqueries of several rows, which leaves LIMIT and its kin, DISTINCT ON,
//! ARRAY of a subquery, windows that tell peers apart, and aggregates that keep an order.

use itertools::Itertools;

use super::instruments::TIEBREAK;
use super::level::{Edit, Level, Splice, insert};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind};

/// Window functions that tell peers apart whatever the frame.
const POSITIONAL: [&str; 4] = ["row_number", "ntile", "lag", "lead"];
/// Window functions that give peers one value whatever the frame.
const RANKING: [&str; 4] = ["rank", "dense_rank", "percent_rank", "cume_dist"];
const PICKING: [&str; 3] = ["first_value", "last_value", "nth_value"];
const WHOLE_FRAME: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

#[derive(Default)]
pub struct Choices {
    /// All of them are needed. Each adds a last sort key, a call of [`TIEBREAK`] with the number of its place.
    pub edits: Vec<Edit>,
    /// These let sort keys tie that differ only by rounding noise.
    pub blurs: Vec<Edit>,
    /// Each turns round the order of one aggregate over DISTINCT values, which takes no key of ours.
    pub reversals: Vec<Edit>,
    /// Whether an edit changes the meaning where rows tie. It then only shows whether they do.
    pub is_inexact: bool,
}

impl Choices {
    /// `keeps_order` says of an aggregate, by its name, whether its result depends on the order of its rows.
    pub fn of(sql: &str, top_order_matters: bool, keeps_order: &dyn Fn(&str) -> bool) -> Self {
        let tokens = Dialect::Postgres.tokenize(sql);
        let mut finder =
            Finder { sql, tokens: &tokens, keeps_order, places: Vec::new(), found: Self::default() };
        // Inner queries first: where two edits meet, the inner one belongs before the outer.
        for open in (0..tokens.len()).rev().filter(|&at| tokens[at].is("(")) {
            let before = open.checked_sub(1).map(|at| tokens[at]);
            if tokens
                .get(open + 1)
                .is_some_and(|next| next.is_any(&["SELECT", "WITH", "VALUES", "TABLE", "("]))
            {
                finder.query(tokens::enclosed(&tokens, open), before.is_some_and(|word| word.is("ARRAY")));
            }
            before.filter(Token::is_name).into_iter().for_each(|name| finder.call(name, open));
        }
        finder.query(&tokens, top_order_matters);
        finder.found
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.reversals.is_empty()
    }
}

struct Finder<'s> {
    sql: &'s str,
    tokens: &'s [Token<'s>],
    keeps_order: &'s dyn Fn(&str) -> bool,
    /// The text of each place so far. The server takes equal windows and aggregates for one, so they get one key.
    places: Vec<String>,
    found: Choices,
}

impl<'s> Finder<'s> {
    fn key(&mut self, place: &[Token<'_>]) -> String {
        let text = place.iter().map(|token| token.text.to_ascii_lowercase()).join(" ");
        let number = self.places.iter().position(|known| *known == text).unwrap_or(self.places.len());
        self.places.push(text);
        format!("{TIEBREAK}({number})")
    }

    fn query(&mut self, body: &'s [Token<'s>], order_matters: bool) {
        let level = Level::of_query(Dialect::Postgres, body);
        let keeps_ties = body[level.order_end..].iter().any(|token| token.is("TIES"));
        let shows_order = order_matters || (level.is_cut() && !keeps_ties);
        // WITH TIES would take our key for one of its own.
        self.found.is_inexact |= order_matters && keeps_ties;
        let mut is_distinct = false;
        let selects = tokens::outermost(body).filter(|(_, token)| token.is("SELECT")).map(|(at, _)| at);
        for select in
            selects.filter(|&at| body.get(at + 1).is_some_and(|next| next.is("DISTINCT"))).collect_vec()
        {
            match body.get(select + 2..select + 4) {
                Some([on, open]) if on.is("ON") && open.is("(") => {
                    self.distinct_on(&level, select, shows_order)
                }
                _ => is_distinct = true,
            }
            if !is_distinct && !level.is_compound {
                return;
            }
        }
        if body.is_empty() || !shows_order {
            return;
        }
        let mut edit = Vec::new();
        if level.is_compound || is_distinct {
            edit = level.wrapped();
            edit.extend(level.sort_keys().into_iter().filter_map(|key| as_result(&level, key)));
        } else {
            let is_computed =
                |key: &[Token<'_>]| key.iter().any(|token| token.is_any(&["*", "/", "-", "+", "sum", "avg"]));
            self.found.blurs.extend(level.blur(self.sql, &is_computed));
        }
        edit.push(level.append_keys(&self.key(body)));
        self.found.edits.push(edit);
    }

    /// The sort keys must start with its own, which may be repeated without harm.
    fn distinct_on(&mut self, level: &Level<'s, 's>, select: usize, shows_order: bool) {
        let (body, listed) = (level.tokens, tokens::enclosed(level.tokens, select + 3));
        let keys = format!("{}, {}", tokens::span(self.sql, listed), self.key(&body[select..]));
        if !level.is_compound {
            // Groups that the sort keys leave tied would always come in the order of the repeated keys.
            let is_sorted_whole = level.sort_keys().len() >= tokens::split_at_commas(listed).len();
            let mut edit = vec![level.append_keys(&keys)];
            if shows_order && !is_sorted_whole {
                edit.insert(0, insert(body[0].start, "SELECT * FROM ("));
                let end = body[level.order_end - 1].end();
                edit.push(insert(end, format!(") AS picked ORDER BY {} ", self.key(body))));
                self.found.is_inexact |= level.order.is_some();
            }
            return self.found.edits.push(edit);
        }
        let arm = &body[select..level.order.unwrap_or(level.order_end)];
        let end = tokens::outermost(arm).find(|(_, token)| token.is_any(&["UNION", "INTERSECT", "EXCEPT"]));
        let end = arm[end.map_or(arm.len(), |(at, _)| at) - 1].end();
        self.found.edits.push(vec![insert(arm[0].start, "("), insert(end, format!(" ORDER BY {keys})"))]);
    }

    fn call(&mut self, name: Token<'_>, open: usize) {
        let (tokens, arguments) = (self.tokens, tokens::enclosed(self.tokens, open));
        let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| token.is(word));
        let mut after = open + arguments.len() + 2;
        if is(after, "FILTER") && is(after + 1, "(") {
            after += tokens::enclosed(tokens, after + 1).len() + 3;
        }
        let keeps_order = (self.keeps_order)(&name.unquoted().to_ascii_lowercase());
        if is(after, "OVER")
            && after + 1 < tokens.len()
            && !name.is_any(&["FILTER"])
            && !name.is_any(&RANKING)
        {
            self.window(name, after + 1, keeps_order);
        } else if keeps_order && !arguments.is_empty() && !is(after, "WITHIN") {
            let level = Level::new(arguments, &[]);
            if !arguments[0].is("DISTINCT") {
                let key = self.key(&tokens[open - 1..=open + arguments.len()]);
                self.found.edits.push(vec![level.append_keys(&key)]);
            } else if let (None, Some(first)) =
                (level.order, tokens::split_at_commas(&arguments[1..]).first())
            {
                let key = format!("{} DESC", tokens::span(self.sql, first));
                self.found.reversals.push(vec![level.append_keys(&key)]);
            }
        }
    }

    /// The definition that the WINDOW clause after `at` gives to the name there.
    fn named_window(&self, at: usize) -> Option<&'s [Token<'s>]> {
        let (tokens, name) = (self.tokens, self.tokens[at].unquoted());
        let defines =
            |own: &[Token<'_>]| own[0].is_any(&["WINDOW", ","]) && own[1].names(&name) && own[2].is("AS");
        let found = at + tokens[at..].windows(4).position(|own| defines(own) && own[3].is("("))?;
        Some(tokens::enclosed(tokens, found + 3))
    }

    /// `at` is the token after OVER.
    fn window(&mut self, name: Token<'_>, at: usize, keeps_order: bool) {
        let is_named = !self.tokens[at].is("(");
        let body = if is_named { self.named_window(at) } else { Some(tokens::enclosed(self.tokens, at)) };
        let body = body.unwrap_or_default();
        let level = Level::new(body, &["ROWS", "RANGE", "GROUPS"]);
        let frame = &body[level.order_end..];
        let is_whole = frame.iter().filter(|token| token.is("UNBOUNDED")).count() == 2;
        let counts_rows = frame.first().is_some_and(|units| units.is("ROWS"));
        let reads_order = keeps_order || name.is_any(&PICKING);
        if !(name.is_any(&POSITIONAL) || reads_order || (counts_rows && !is_whole)) {
            return;
        }
        // A window that builds on another may get its order from there, and the server then refuses the edit.
        let is_unsorted = level.order.is_none() && frame.is_empty();
        let is_exact = name.is_any(&POSITIONAL)
            || (frame.is_empty() && (is_unsorted || name.is("first_value")))
            || ((counts_rows || is_whole) && !frame.iter().any(|token| token.is_any(&["TIES", "GROUP"])));
        self.found.is_inexact |= !is_exact;
        let [head, tail] = [&body[..level.order_end], frame].map(|part| tokens::span(self.sql, part));
        let words = if level.order.is_some() { "," } else { " ORDER BY" };
        let key = self.key(&body[..level.order_end]);
        let tail = if is_unsorted { WHOLE_FRAME } else { tail };
        let last = if is_named { at } else { (at + body.len() + 1).min(self.tokens.len() - 1) };
        let text = format!("({head}{words} {key} {tail})");
        // An edit inside the old text would be lost.
        self.found.is_inexact |= body.iter().any(|token| token.is("SELECT"));
        self.found.edits.push(vec![Splice {
            start: self.tokens[at].start,
            end: self.tokens[last].end(),
            text,
        }]);
    }
}

/// A sort key of a query that has become a subquery: the number of the result that it spells, or else its last name.
fn as_result(level: &Level<'_, '_>, key: &[Token<'_>]) -> Option<Splice> {
    let is_same =
        |a: &Token<'_>, b: &Token<'_>| a.text == b.text || (a.kind == TokenKind::Word && a.is(b.text));
    let spells =
        |expr: &[Token<'_>]| expr.len() == key.len() && expr.iter().zip(key).all(|(a, b)| is_same(a, b));
    let results = level.results();
    // A bare name means a result's alias before it means a column.
    let is_alias =
        matches!(key, [name] if results.iter().any(|(_, alias)| alias.is_some_and(|own| is_same(own, name))));
    let mut counted = results.iter().take_while(|(expr, _)| !expr.last().is_some_and(|last| last.is("*")));
    let text = match (counted.position(|(expr, _)| spells(expr)), key) {
        _ if is_alias || matches!(key, [only] if only.kind == TokenKind::Number) => return None,
        (Some(at), _) => (at + 1).to_string(),
        (_, [_, dot, column]) if dot.is(".") => column.text.to_owned(),
        _ => return None,
    };
    Some(Splice { start: key.first()?.start, end: key.last()?.end(), text })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::query::level::apply;

    fn edited(sql: &str) -> String {
        let choices = Choices::of(sql, false, &|name| name == "string_agg");
        apply(sql, &choices.edits).replace(TIEBREAK, "tie").split_whitespace().join(" ")
    }

    #[test]
    fn each_kind_of_choice_gets_a_key() {
        let cases = [
            ("SELECT a FROM t ORDER BY b OFFSET 1", "SELECT a FROM t ORDER BY b, tie(0) OFFSET 1"),
            (
                "SELECT DISTINCT a, b + 1 FROM t ORDER BY b + 1 LIMIT 1",
                "SELECT * FROM (SELECT DISTINCT a, b + 1 FROM t) AS whole ORDER BY 2, tie(0) LIMIT 1",
            ),
            ("SELECT DISTINCT ON (a) b FROM t", "SELECT DISTINCT ON (a) b FROM t ORDER BY a, tie(0)"),
            ("SELECT string_agg(a, ',') FROM t", "SELECT string_agg(a, ',' ORDER BY tie(0) ) FROM t"),
            ("SELECT ARRAY(SELECT a FROM t)", "SELECT ARRAY(SELECT a FROM t ORDER BY tie(0) )"),
            (
                "SELECT lag(a) OVER w, rank() OVER w FROM t WINDOW w AS (ORDER BY b)",
                "SELECT lag(a) OVER (ORDER BY b, tie(0) ), rank() OVER w FROM t WINDOW w AS (ORDER BY b)",
            ),
        ];
        for (sql, expected) in cases {
            assert_eq!(edited(sql), expected);
        }
    }

    #[test]
    fn a_query_without_a_choice_has_none() {
        for sql in [
            "SELECT DISTINCT sum(a) OVER (ORDER BY b), (a + 1) FROM t ORDER BY 1",
            "SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH TIES",
        ] {
            assert!(Choices::of(sql, false, &|_| false).is_empty(), "{sql}");
        }
    }
}
