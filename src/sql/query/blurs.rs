//! Rounds a query's sort keys, so that those which differ only by rounding noise tie.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::arms;
use super::instruments::BLUR;
use super::level::{Edit, Level, Splice, is_star};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind};

/// The engine is asked for the columns of so many queries of one text, since each may take as long as the whole.
const MOST_LOOKUPS: usize = 8;

/// The names of a query's results, if the engine can prepare it.
pub type ColumnsOf<'a> = &'a dyn Fn(&str) -> Option<Vec<String>>;

/// What a sort key stands for.
struct Meaning {
    /// As it can be written inside a call.
    text: String,
    is_computed: bool,
}

pub struct Blurrer<'a> {
    dialect: Dialect,
    sql: &'a str,
    tokens: Vec<Token<'a>>,
    /// Otherwise only computed keys are rounded. A function's result may lack the collation or the type of a column.
    rounds_every_key: bool,
    columns_of: ColumnsOf<'a>,
    lookups: Cell<usize>,
    /// In lower case, the alias of each computed result, with the offsets of the queries that have it.
    computed_names: OnceCell<HashMap<String, Vec<usize>>>,
}

fn has_arithmetic(expr: &[Token<'_>]) -> bool {
    // A leading plus keeps the collation.
    expr.iter().any(|token| token.is_any(&["*", "/", "-", "sum", "avg"]))
        || expr.windows(2).any(|call| call[0].is("total") && call[1].is("("))
        || expr.iter().skip(1).any(|token| token.is("+"))
}

impl<'a> Blurrer<'a> {
    pub fn new(dialect: Dialect, sql: &'a str, rounds_every_key: bool, columns_of: ColumnsOf<'a>) -> Self {
        let tokens = dialect.tokenize(sql);
        Self {
            dialect,
            sql,
            tokens,
            rounds_every_key,
            columns_of,
            lookups: Cell::new(0),
            computed_names: OnceCell::new(),
        }
    }

    /// The edits for the sort keys that order the whole query's rows.
    pub fn of_the_whole(&self) -> Vec<Edit> {
        self.of(&Level::sorting(self.dialect, &self.tokens))
    }

    /// The edits for the sort keys of the query that some of the tokens make.
    pub(super) fn of_the_query_at(&self, tokens: Range<usize>) -> Vec<Edit> {
        self.of(&Level::of_query(self.dialect, &self.tokens[tokens]))
    }

    fn of(&self, level: &Level<'_, '_>) -> Vec<Edit> {
        let results = if level.is_compound { return Vec::new() } else { level.results() };
        let (exprs, columns) = (results.iter().map(|(expr, _)| *expr).collect_vec(), OnceCell::new());
        let blurred = |key: &[Token<'_>]| {
            let is_its_alias =
                |alias: &Token<'_>| matches!(key, [name] if name.is_name() && alias.names(&name.unquoted()));
            let meaning = match (key, results.iter().position(|(_, alias)| alias.is_some_and(is_its_alias))) {
                ([number], _) if number.kind == TokenKind::Number => {
                    let columns = || columns.get_or_init(|| self.columns(level)).as_deref();
                    self.numbered(level, &exprs, number.text.parse::<usize>().ok()?.checked_sub(1)?, columns)?
                }
                // To SQLite, a column from an earlier star comes before an alias, as it does inside a call.
                (_, Some(at))
                    if self.dialect != Dialect::Sqlite || !exprs[..at].iter().any(|own| is_star(own)) =>
                {
                    self.written(level, exprs[at])
                }
                _ => self.written(level, key),
            };
            let hides_a_query = key.iter().any(|token| token.is_any(&["SELECT", "OVER"]));
            let splice = Splice {
                start: key.first()?.start,
                end: key.last()?.end(),
                text: format!("{BLUR}({})", meaning.text),
            };
            ((self.rounds_every_key || meaning.is_computed) && !hides_a_query).then(|| vec![splice])
        };
        level.sort_keys().into_iter().filter_map(blurred).collect()
    }

    fn written(&self, level: &Level<'_, '_>, expr: &[Token<'_>]) -> Meaning {
        let is_computed = has_arithmetic(expr)
            || matches!(expr, [name] | [_, _, name] if name.is_name() && self.is_computed_elsewhere(level, &name.unquoted()));
        Meaning { text: tokens::span(self.sql, expr).to_owned(), is_computed }
    }

    /// The result at a position from 0. Only the engine knows how many columns a star gives.
    fn numbered<'c>(
        &self,
        level: &Level<'_, '_>,
        results: &[&[Token<'_>]],
        position: usize,
        columns: impl FnOnce() -> Option<&'c [String]>,
    ) -> Option<Meaning> {
        let stars = results.iter().positions(|own| is_star(own)).collect_vec();
        let Some(&last_star) = stars.last().filter(|_| stars[0] <= position) else {
            return Some(self.written(level, results.get(position)?));
        };
        let columns = columns()?;
        let from_the_end = columns.len().checked_sub(position + 1)?;
        if let Some(result) = results[last_star + 1..].iter().nth_back(from_the_end) {
            return Some(self.written(level, result));
        }
        let (name, star) = (&columns[position], tokens::span(self.sql, results[last_star]));
        let text = format!("{}{}", star.trim_end_matches('*'), self.dialect.quote(name));
        // SQLite numbers a name that a join in parentheses repeats, as in `id:1`, and no query can say that one.
        let is_clear =
            columns.iter().filter(|own| own.eq_ignore_ascii_case(name)).count() == 1 && !name.contains(':');
        (stars.len() == 1 && is_clear)
            .then(|| Meaning { text, is_computed: self.is_computed_elsewhere(level, name) })
    }

    /// A subquery may read the CTEs of the whole.
    fn columns(&self, level: &Level<'_, '_>) -> Option<Vec<String>> {
        if self.lookups.replace(self.lookups.get() + 1) >= MOST_LOOKUPS {
            return None;
        }
        let (own, main) = (tokens::span(self.sql, level.tokens), arms::of(&self.tokens)[0].tokens.first());
        let with = &self.sql[..main.map_or(0, |first| first.start)];
        (self.columns_of)(&format!("{with}{own}")).or_else(|| (self.columns_of)(own))
    }

    /// Whether a column may be one that another query of the text computes.
    fn is_computed_elsewhere(&self, level: &Level<'_, '_>, name: &str) -> bool {
        let start = |query: &[Token<'_>]| query.first().map_or(0, |first| first.start);
        let aliases = |query: &[Token<'_>]| {
            let results = Level::new(query, &[]).results().into_iter();
            let computed =
                results.filter(|(expr, _)| has_arithmetic(expr) && !expr.iter().any(|own| own.is("COLLATE")));
            computed
                .filter_map(|(_, alias)| Some((alias?.unquoted().to_ascii_lowercase(), start(query))))
                .collect_vec()
        };
        let names = self
            .computed_names
            .get_or_init(|| arms::queries(&self.tokens).flat_map(aliases).into_group_map());
        names
            .get(&name.to_ascii_lowercase())
            .is_some_and(|queries| queries.iter().any(|&own| own != start(level.tokens)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sql::query::level::apply;

    #[test]
    fn a_number_is_counted_through_a_star() {
        let columns_of = |_: &str| Some(["id", "a", "b", "s"].map(str::to_owned).to_vec());
        let blurred = |results: &str, key: &str| {
            let sql = format!("SELECT {results} FROM t ORDER BY {key}");
            let edits = Blurrer::new(Dialect::Sqlite, &sql, true, &columns_of).of_the_whole();
            apply(&sql, &edits).split_once("BY ").unwrap().1.replace(BLUR, "blur")
        };
        assert_eq!(
            blurred("id, t.*, a + b AS s", "1, 2, 4 DESC, 5"),
            r#"blur(id), blur(t."a"), blur(a + b) DESC, 5"#
        );
        assert_eq!(blurred("t.*, u.*, a + b", "2, 4"), "2, blur(a + b)");
    }
}
