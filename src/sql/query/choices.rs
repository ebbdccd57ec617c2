//! Every place where a query leaves a choice to the order of rows, and the edits that put it in our hands.
//!
//! These are LIMIT and its kin, DISTINCT ON, ARRAY of a subquery, windows that tell peers apart, and aggregates that keep
//! an order. SQLite adds bare columns and scalar subqueries of several rows, which a server refuses. The places are
//! found from tokens, so no query that the engine prepares can hide one.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::arms::{self, SQLITE_ORDERED, are_same};
use super::blurs::Blurrer;
use super::feeds;
use super::instruments::TIEBREAK;
use super::level::{Edit, Level, Splice, insert, is_star};
use super::picks::{self, Pick};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind};

/// Window functions that tell peers apart whatever the frame.
const POSITIONAL: [&str; 4] = ["row_number", "ntile", "lag", "lead"];
/// Window functions that give peers one value whatever the frame.
const RANKING: [&str; 4] = ["rank", "dense_rank", "percent_rank", "cume_dist"];
const PICKING: [&str; 3] = ["first_value", "last_value", "nth_value"];
const WHOLE_FRAME: &str = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

/// MySQL's aggregates that take rows as they come, and no ORDER BY.
const MYSQL_UNSORTABLE: [&str; 3] = ["json_arrayagg", "json_objectagg", "any_value"];
/// A SELECT with more ways to pick a row than this is left unknown.
const MOST_TURNS: usize = 16;
/// Windows that build on each other may do so in a circle.
const DEEPEST_WINDOW: usize = 16;

#[derive(Default)]
pub struct Choices {
    /// For each place, the edits that take turns there. Each calls [`TIEBREAK`].
    places: Vec<Vec<Edit>>,
    /// The tokens of each query whose sort keys may be rounded.
    sorted: Vec<Range<usize>>,
    /// Each turns round the order of one aggregate, such as one over DISTINCT values, which takes no key of ours.
    pub reversals: Vec<Edit>,
    /// Whether an edit changes the meaning where rows tie. It then only shows whether they do.
    pub is_inexact: bool,
    /// Whether a place takes no edit, but follows the order in which rows are loaded.
    pub follows_loading: bool,
    /// Whether a place cannot be varied at all.
    pub is_hidden: bool,
}

impl Choices {
    /// `keeps_order` says of an aggregate, by its name, whether its result depends on the order of its rows.
    pub fn in_postgres(sql: &str, top_order_matters: bool, keeps_order: &dyn Fn(&str) -> bool) -> Self {
        Self::of(Dialect::Postgres, sql, top_order_matters, false, keeps_order)
    }

    /// `takes_bare_columns` is whether ONLY_FULL_GROUP_BY is off.
    pub fn in_mysql(sql: &str, top_order_matters: bool, takes_bare_columns: bool) -> Self {
        let mut found =
            Self::of(Dialect::Mysql, sql, top_order_matters, false, &|name| name == "group_concat");
        let tokens = Dialect::Mysql.tokenize(sql);
        let picks_a_row = |query: &[Token<'_>]| {
            let sort_keys = Level::of_query(Dialect::Mysql, query).sort_keys();
            let mut picks =
                arms::of(query).into_iter().flat_map(|arm| picks::of(sql, arm, &sort_keys, false));
            picks.any(|pick| !matches!(pick, Pick::Nothing))
        };
        found.follows_loading |= tokens.iter().any(|token| token.is_any(&MYSQL_UNSORTABLE))
            || (takes_bare_columns && arms::queries(&tokens).any(picks_a_row));
        // No order of loading puts the second arm of a source before the first.
        let has_arms = |query: &[Token<'_>]| {
            query.len() < tokens.len() && query.iter().any(|own| own.is_any(&["UNION", "VALUES"]))
        };
        found.is_hidden |= found.follows_loading && arms::queries(&tokens).any(has_arms);
        found
    }

    pub fn in_sqlite(sql: &str, top_order_matters: bool, may_collate: bool) -> Self {
        Self::of(Dialect::Sqlite, sql, top_order_matters, may_collate, &|name| SQLITE_ORDERED.contains(&name))
    }

    fn of(
        dialect: Dialect,
        sql: &str,
        top_order_matters: bool,
        may_collate: bool,
        keeps_order: &dyn Fn(&str) -> bool,
    ) -> Self {
        let tokens = &dialect.tokenize(sql)[..];
        let is_wanted = dialect == Dialect::Sqlite && tokens.iter().any(|own| own.is_any(&SQLITE_ORDERED));
        let fed = arms::queries(tokens).take_while(|_| is_wanted).flat_map(arms::of);
        let fed = fed.filter(|&arm| feeds::has_ordered_source(tokens, arm)).flat_map(|arm| arm.aggregates());
        let fed_in_order = fed.map(|call| call.tokens[0].start).collect();
        let (texts, found) = Default::default();
        let mut finder =
            Finder { dialect, sql, tokens, keeps_order, may_collate, fed_in_order, texts, found };
        let is_query =
            |open: usize| tokens.get(open + 1).is_some_and(|next| next.is_any(&tokens::QUERY_STARTS));
        let opens = (0..tokens.len()).filter(|&at| tokens[at].is("("));
        // These have their turn with the query around them.
        let mains: FxHashSet<usize> = opens
            .clone()
            .filter(|&open| dialect != Dialect::Sqlite && is_query(open))
            .map(|open| tokens::enclosed(tokens, open))
            .chain([tokens])
            .filter_map(|body| Some(Level::of_query(dialect, body).enclosed_main()?[0].start))
            .collect();
        // Inner queries first: where two edits meet, the inner one belongs before the outer.
        for open in opens.rev() {
            let before = open.checked_sub(1).map(|at| tokens[at]);
            if dialect == Dialect::Sqlite && arms::opens_query(tokens, open) {
                finder.sqlite_subquery(open);
            } else if dialect != Dialect::Sqlite && is_query(open) && !mains.contains(&tokens[open + 1].start)
            {
                finder.query(
                    tokens::enclosed(tokens, open),
                    before.is_some_and(|word| word.is_any(&["ARRAY", "JSON_ARRAY"])),
                );
            }
            before.filter(Token::is_name).into_iter().for_each(|name| finder.call(name, open));
        }
        finder.query(tokens, top_order_matters);
        let mut found = finder.found;
        found.is_hidden |= found.splices().any(|own| found.is_overlaid_by(own)) || found.turns() > MOST_TURNS;
        found
    }

    fn splices(&self) -> impl Iterator<Item = &Splice> {
        self.places.iter().flatten().flatten()
    }

    /// A splice inside text that another replaces would be lost.
    fn is_overlaid_by(&self, outer: &Splice) -> bool {
        self.splices().any(|inner| outer.start < inner.start && inner.start < outer.end)
    }

    /// The edits that let sort keys tie which differ only by rounding noise. `blurrer` is for the same text.
    pub fn blurs(&self, blurrer: &Blurrer<'_>) -> Vec<Edit> {
        let all = self.sorted.iter().flat_map(|query| blurrer.of_the_query_at(query.clone()));
        all.filter(|blur| !blur.iter().any(|own| self.is_overlaid_by(own))).collect()
    }

    /// How many copies of the query it takes to reach every result.
    pub fn turns(&self) -> usize {
        self.places.iter().fold(1, |turns, place| (turns * place.len()).min(MOST_TURNS + 1))
    }

    pub fn edits_of(&self, mut turn: usize) -> Vec<Edit> {
        let edit = |place: &Vec<Edit>| {
            let own = turn % place.len();
            turn /= place.len();
            place[own].clone()
        };
        self.places.iter().map(edit).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.reversals.is_empty() && !self.follows_loading && !self.is_hidden
    }
}

struct Finder<'s> {
    dialect: Dialect,
    sql: &'s str,
    tokens: &'s [Token<'s>],
    keeps_order: &'s dyn Fn(&str) -> bool,
    may_collate: bool,
    /// Where the aggregates start whose rows come in an order that the query has set.
    fed_in_order: Vec<usize>,
    /// The text of each place so far. A server takes equal windows and aggregates for one, so they get one key.
    texts: Vec<String>,
    found: Choices,
}

impl<'s> Finder<'s> {
    fn key(&mut self, place: &[Token<'_>]) -> String {
        let text = place.iter().map(|token| token.text.to_ascii_lowercase()).join(" ");
        let number = self.texts.iter().position(|known| *known == text).unwrap_or(self.texts.len());
        self.texts.push(text);
        format!("{TIEBREAK}({number})")
    }

    fn add(&mut self, edit: Edit) {
        self.found.places.push(vec![edit]);
    }

    fn sqlite_subquery(&mut self, open: usize) {
        let (body, before) = (tokens::enclosed(self.tokens, open), self.tokens[open.saturating_sub(1)]);
        let (level, cte) = (Level::of_query(Dialect::Sqlite, body), feeds::cte_at(self.tokens, open));
        // It cannot be wrapped for a key. Its order only shows under its own LIMIT.
        if let Some(name) = cte.filter(|name| feeds::is_recursive(name, body)) {
            // Most often that is a guard, and the result is the same without it.
            if let Some((first, last)) =
                body.get(level.order_end).zip(body.last()).filter(|_| !feeds::is_counter(name, body))
            {
                self.add(vec![Splice { start: first.start, end: last.end(), text: String::new() }]);
                self.found.is_inexact = true;
            }
            return self.picks(&level, false);
        }
        let is_one_row = matches!(arms::of(body)[..], [only] if only.clause("FROM").is_empty() && only.tokens.first().is_some_and(|own| own.is("SELECT"))
            || (only.clause("GROUP").is_empty() && only.is_grouped()));
        let order_matters = match () {
            _ if is_one_row || before.is_any(&["IN", "EXISTS"]) => false,
            _ if cte.is_some()
                || tokens::opens_clause(self.tokens, open.saturating_sub(1), &["FROM", "JOIN"]) =>
            {
                level.order.is_some() && !self.fed_in_order.is_empty()
            }
            // A scalar subquery gives its first row.
            _ => true,
        };
        self.query(body, order_matters);
    }

    fn picks(&mut self, level: &Level<'s, 's>, shows_order: bool) {
        let sort_keys = if shows_order && !level.is_compound { level.sort_keys() } else { Vec::new() };
        for arm in arms::of(level.tokens) {
            for pick in picks::of(self.sql, arm, &sort_keys, self.may_collate) {
                match pick {
                    Pick::Nothing => {}
                    Pick::Among(edits) => self.found.places.push(edits),
                    Pick::OutOfReach => self.found.follows_loading = true,
                }
            }
        }
    }

    fn query(&mut self, body: &'s [Token<'s>], order_matters: bool) {
        let level = Level::of_query(self.dialect, body);
        let keeps_ties = body[level.order_end..].iter().any(|token| token.is("TIES"));
        let shows_order = order_matters || (level.is_cut() && !keeps_ties);
        // WITH TIES would take our key for one of its own.
        self.found.is_inexact |= order_matters && keeps_ties;
        if let Some(inner) = level.enclosed_main() {
            return self.query(inner, shows_order);
        }
        let is_sqlite = self.dialect == Dialect::Sqlite;
        if is_sqlite {
            self.picks(&level, shows_order);
        }
        let mut is_distinct = false;
        let selects =
            tokens::outermost(body).filter(|(_, token)| !is_sqlite && token.is("SELECT")).map(|(at, _)| at);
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
        if self.dialect == Dialect::Mysql && (level.is_compound || is_distinct) {
            // There, a key that reads no column may follow DISTINCT or a UNION.
        } else if level.is_compound || is_distinct || (is_sqlite && body[0].is("VALUES")) {
            edit = level.wrapped();
            edit.extend(level.sort_keys().into_iter().filter_map(|key| as_result(&level, key)));
        } else {
            let first = self.tokens.partition_point(|own| own.start < body[0].start);
            self.found.sorted.push(first..first + body.len());
        }
        edit.push(level.append_keys(&self.key(body)));
        self.add(edit);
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
            return self.add(edit);
        }
        // In the body of a function, the ORDER BY may be that of an earlier statement.
        let Some(arm) =
            body.get(select..level.order.unwrap_or(level.order_end)).filter(|own| !own.is_empty())
        else {
            self.found.is_hidden = true;
            return;
        };
        let end = tokens::outermost(arm).find(|(_, token)| token.is_any(&tokens::SET_OPERATORS));
        let end = arm[end.map_or(arm.len(), |(at, _)| at) - 1].end();
        self.add(vec![insert(arm[0].start, "("), insert(end, format!(" ORDER BY {keys})"))]);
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
        } else if name.names("mode") && is(after, "WITHIN") && is(after + 2, "(") {
            // Of the values that are equally common it takes the first.
            let Some(last) = tokens::enclosed(tokens, after + 2).last() else { return };
            self.found.reversals.push(vec![match last.is_any(&["ASC", "DESC"]) {
                true => Splice {
                    start: last.start,
                    end: last.end(),
                    text: if last.is("ASC") { "DESC" } else { "ASC" }.to_owned(),
                },
                false => insert(last.end(), " DESC"),
            }]);
        } else if keeps_order && !arguments.is_empty() && !is(after, "WITHIN") {
            let level =
                Level::new(arguments, if self.dialect == Dialect::Mysql { &["SEPARATOR"] } else { &[] });
            if level.order.is_none() && self.fed_in_order.contains(&name.start) {
                // The ties of its source have a key already.
            } else if self.dialect != Dialect::Postgres || !arguments[0].is("DISTINCT") {
                let key = self.key(&tokens[open - 1..=open + arguments.len()]);
                // In one group of all rows, MySQL never computes a key that reads no column.
                let values = &arguments
                    [usize::from(arguments[0].is("DISTINCT"))..level.order.unwrap_or(level.order_end)];
                let read = format!(" + 0 * coalesce(length(concat({})), 0)", tokens::span(self.sql, values));
                self.add(vec![
                    level.append_keys(&(key + if self.dialect == Dialect::Mysql { &read } else { "" })),
                ]);
            } else if let (None, Some(first)) =
                (level.order, tokens::split_at_commas(&arguments[1..]).first())
            {
                let key = format!("{} DESC", tokens::span(self.sql, first));
                self.found.reversals.push(vec![level.append_keys(&key)]);
            }
        }
    }

    /// The definition that the WINDOW clause gives to a name that is used at `at`.
    fn named_window(&self, name: &Token<'_>, at: usize) -> Option<&'s [Token<'s>]> {
        let (name, used_at) = (name.unquoted(), self.tokens[at].start);
        let is_around = |query: &&[Token<'_>]| {
            query
                .first()
                .zip(query.last())
                .is_some_and(|(first, last)| (first.start..last.end()).contains(&used_at))
        };
        let tokens = arms::queries(self.tokens).filter(is_around).min_by_key(|query| query.len())?;
        let defines = |own: &[Token<'_>]| {
            own[0].is_any(&["WINDOW", ","]) && own[1].names(&name) && own[2].is("AS") && own[3].is("(")
        };
        let is_definition = |&own: &usize| {
            tokens.get(own..own + 4).is_some_and(defines) && !arms::opens_query(tokens, own + 3)
        };
        let places = tokens::outermost(tokens).map(|(own, _)| own).filter(is_definition).collect_vec();
        // A sort key comes after the clause, and so does a definition that builds on another.
        let found = places.iter().find(|&&own| tokens[own].start > used_at).or(places.last())?;
        Some(tokens::enclosed(tokens, found + 3))
    }

    /// A window's own words, after those of the windows that it builds on.
    fn whole_window(&self, own: &[Token<'s>], at: usize) -> Vec<Token<'s>> {
        let mut whole = own.to_vec();
        for _ in 0..DEEPEST_WINDOW {
            let base = whole
                .first()
                .filter(|first| !first.is_any(&["PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS"]));
            let Some(inherited) = base.and_then(|name| self.named_window(name, at)) else { break };
            whole.splice(..1, inherited.iter().copied());
        }
        whole
    }

    /// `at` is the token after OVER.
    fn window(&mut self, name: Token<'_>, at: usize, keeps_order: bool) {
        let is_named = !self.tokens[at].is("(");
        let own = if is_named { &self.tokens[at..=at] } else { tokens::enclosed(self.tokens, at) };
        let body = &self.whole_window(own, at)[..];
        let level = Level::new(body, &["ROWS", "RANGE", "GROUPS"]);
        let frame = &body[level.order_end..];
        let is_whole = frame.iter().filter(|token| token.is("UNBOUNDED")).count() == 2;
        let counts_rows = frame.first().is_some_and(|units| units.is("ROWS"));
        let reads_order = keeps_order || name.is_any(&PICKING);
        if !(name.is_any(&POSITIONAL) || reads_order || (counts_rows && !is_whole)) {
            return;
        }
        let is_unsorted = level.order.is_none() && frame.is_empty();
        // The frame then ends at the last peer, which may be any of them.
        let picks_a_peer =
            name.is("last_value") && level.order.is_some() && !counts_rows && ends_at_the_current_row(frame);
        let is_exact = name.is_any(&POSITIONAL)
            || picks_a_peer
            || (frame.is_empty() && (is_unsorted || name.is("first_value")))
            || ((counts_rows || is_whole) && !frame.iter().any(|token| token.is_any(&["TIES", "GROUP"])));
        self.found.is_inexact |= !is_exact;
        let [head, tail] = [&body[..level.order_end], frame].map(|part| written(self.sql, part));
        let words = if level.order.is_some() { "," } else { " ORDER BY" };
        let key = self.key(&body[..level.order_end]);
        let tail = if is_unsorted { WHOLE_FRAME } else { &tail };
        let last = if is_named { at } else { (at + own.len() + 1).min(self.tokens.len() - 1) };
        let text = match level.order.filter(|_| picks_a_peer) {
            Some(order) => {
                let opening = if order == 0 {
                    "PARTITION BY".to_owned()
                } else {
                    written(self.sql, &body[..order]) + ","
                };
                let keys = level.sort_keys().into_iter().map(|own| written(self.sql, own)).join(", ");
                format!("({opening} {keys} ORDER BY {key} {WHOLE_FRAME})")
            }
            None => format!("({head}{words} {key} {tail})"),
        };
        // An edit inside the old text would be lost.
        self.found.is_inexact |= body.iter().any(|token| token.is("SELECT"));
        self.add(vec![Splice { start: self.tokens[at].start, end: self.tokens[last].end(), text }]);
    }
}

/// A frame without BETWEEN gives only its start.
fn ends_at_the_current_row(frame: &[Token<'_>]) -> bool {
    let has = |word: &str| frame.iter().any(|token| token.is(word));
    !has("EXCLUDE") && (!has("BETWEEN") || frame.last().is_some_and(|last| last.is("ROW")))
}

/// Tokens from several places of a text, with a blank between those that did not touch.
fn written(sql: &str, tokens: &[Token<'_>]) -> String {
    tokens.chunk_by(|a, b| a.end() == b.start).map(|run| tokens::span(sql, run)).join(" ")
}

/// A sort key of a query that has become a subquery: the number of the result that it spells, or else its last name.
fn as_result(level: &Level<'_, '_>, key: &[Token<'_>]) -> Option<Splice> {
    let key = match key {
        [sorted @ .., word, _] if word.is("COLLATE") => sorted,
        _ => key,
    };
    let lists =
        arms::of(level.tokens).into_iter().map(|arm| Level::new(arm.tokens, &[]).results()).collect_vec();
    let position = |is_meant: &dyn Fn(&[Token<'_>], Option<&Token<'_>>) -> bool| {
        lists.iter().find_map(|results| {
            let mut counted = results.iter().take_while(|(expr, _)| !is_star(expr));
            counted.position(|(expr, alias)| is_meant(expr, *alias))
        })
    };
    // A bare name means a result's alias before it means a column.
    let by_alias = position(&|_, alias| alias.is_some_and(|own| are_same(&[*own], key)));
    let text = match (by_alias.or_else(|| position(&|expr, _| are_same(expr, key))), key) {
        (_, [only]) if only.kind == TokenKind::Number => return None,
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
        let choices = Choices::in_postgres(sql, false, &|name| name == "string_agg");
        apply(sql, &choices.edits_of(0)).replace(TIEBREAK, "tie").split_whitespace().join(" ")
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
    fn sqlite_has_more_choices() {
        let cases = [
            ("SELECT (SELECT a FROM t)", "SELECT (SELECT a FROM t ORDER BY tie(0) )"),
            ("SELECT a FROM t GROUP BY b", "SELECT a FROM t GROUP BY b HAVING typeof(min(tie())) <> ''"),
            (
                "SELECT group_concat(DISTINCT a) FROM t",
                "SELECT group_concat(DISTINCT a ORDER BY tie(0) ) FROM t",
            ),
            ("SELECT t.b, count(*) FROM t GROUP BY b HAVING sum(a) > 1", ""),
            ("SELECT 1 IN (SELECT a FROM t), (SELECT max(a) FROM t)", ""),
            (
                "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3) SELECT group_concat(i) FROM n",
                "",
            ),
        ];
        for (sql, expected) in cases {
            let choices = Choices::in_sqlite(sql, false, false);
            let text = apply(sql, &choices.edits_of(0)).replace(TIEBREAK, "tie");
            assert_eq!(
                if choices.is_empty() { String::new() } else { text.split_whitespace().join(" ") },
                expected
            );
        }
    }

    #[test]
    fn a_query_without_a_choice_has_none() {
        for sql in [
            "SELECT DISTINCT sum(a) OVER (ORDER BY b), (a + 1) FROM t ORDER BY 1",
            "SELECT a FROM t ORDER BY a FETCH FIRST 1 ROW WITH TIES",
        ] {
            assert!(Choices::in_postgres(sql, false, &|_| false).is_empty(), "{sql}");
        }
    }
}
