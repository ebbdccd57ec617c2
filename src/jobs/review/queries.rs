//! The queries in an application's files.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::check::scripts;
use crate::sql::dialect::Dialect;
use crate::sql::statements;
use crate::sql::tokens::{self, QUERY_STARTS, Token};
use crate::sql::writes::VERBS;

const ACCEPTANCE: &str = "isitright: accept";
/// The first words of statements that have no results to compare.
const NO_QUERIES: [&str; 16] = [
    "ALTER", "ANALYZE", "BEGIN", "COMMENT", "COMMIT", "CREATE", "DROP", "END", "GRANT", "PRAGMA", "REVOKE",
    "ROLLBACK", "SET", "START", "USE", "VACUUM",
];

#[derive(Clone)]
pub struct Query {
    /// From the root of the repository.
    pub file: PathBuf,
    /// The one in its comment, or `view` and that of its view.
    pub name: Option<String>,
    pub line: usize,
    sql: String,
    /// A view's query, under the names that it lists for its columns.
    with_listed_names: Option<String>,
    /// Without its comments and its layout.
    pub words: Vec<String>,
    /// The comments which say that its results are meant to change.
    pub acceptances: Vec<String>,
}

/// Where a part of a file starts, and its name.
type Start<'s> = (usize, Option<&'s str>);

/// What a line says, if it starts as a comment.
fn comment(line: &str) -> Option<&str> {
    ["--", "/*", "#"].iter().find_map(|opening| line.trim_start().strip_prefix(opening)).map(str::trim)
}

/// As sqlc, yesql and their kin write it. What follows the name says how it is called.
fn name_in(line: &str) -> Option<&str> {
    let rest = comment(line)?.strip_prefix("name")?.trim_start().strip_prefix(':')?.trim_start();
    rest.split(|own: char| !own.is_alphanumeric() && !"_-.".contains(own))
        .next()
        .filter(|name| !name.is_empty())
}

impl Query {
    pub fn sql(&self, names_count: bool) -> &str {
        self.with_listed_names.as_ref().filter(|_| names_count).unwrap_or(&self.sql)
    }

    /// `sql` is a part of `script`, and `passage` is that with the comments that belong to it.
    fn new(dialect: Dialect, file: &Path, script: &str, passage: &str, sql: &str) -> Self {
        let acceptance =
            |line: &str| Some(line[line.to_ascii_lowercase().find(ACCEPTANCE)?..].trim().to_owned());
        let words: Vec<String> = dialect.scan(sql).map(|token| token.text.to_owned()).collect();
        let is_quoted = words.iter().any(|word| word.to_ascii_lowercase().contains(ACCEPTANCE));
        Self {
            file: file.to_owned(),
            name: None,
            with_listed_names: None,
            line: tokens::line_of(script, offset(script, sql)),
            sql: sql.to_owned(),
            acceptances: passage.lines().filter_map(acceptance).filter(|_| !is_quoted).collect(),
            words,
        }
    }

    pub fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("{} {name}", self.file.display()),
            None => format!("{}:{}", self.file.display(), self.line),
        }
    }
}

fn offset(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}

/// Each statement, with the comments before it. The last has those after it too.
fn passages(dialect: Dialect, script: &str) -> Vec<(&str, &str)> {
    let texts = dialect.statements(script).map(|statement| statement.text).collect_vec();
    // A comment on a statement's last line is its own.
    let line_end = |at: usize| script[at..].find('\n').map_or(script.len(), |own| at + own);
    let cuts = texts
        .iter()
        .tuple_windows()
        .map(|(own, next)| line_end(offset(script, own) + own.len()).min(offset(script, next)));
    let ranges = [0].into_iter().chain(cuts).chain([script.len()]).tuple_windows();
    ranges.map(|(start, end)| &script[start..end]).zip(texts.iter().copied()).collect()
}

fn view(dialect: Dialect, file: &Path, script: &str, passage: &str, sql: &str) -> Option<Query> {
    let view = statements::view(dialect, sql)?;
    let named = view.as_query(true);
    Some(Query {
        name: Some(format!("view {}", view.name)),
        words: dialect.scan(&named).map(|token| token.text.to_owned()).collect(),
        with_listed_names: Some(named),
        ..Query::new(dialect, file, script, passage, view.query)
    })
}

pub fn in_file<'s>(dialect: Dialect, file: &Path, script: &'s str) -> Vec<Query> {
    let query = |(passage, sql): (&str, &str)| {
        view(dialect, file, script, passage, sql).or_else(|| {
            dialect.scan(sql).next().filter(|first| !first.is_any(&NO_QUERIES))?;
            Some(Query::new(dialect, file, script, passage, sql))
        })
    };
    let lines = script.lines().collect_vec();
    // The comments right above a name go with it.
    let is_remark = |line: &&&str| comment(line).is_some() && name_in(line).is_none();
    let start =
        |at: usize| offset(script, lines[at - lines[..at].iter().rev().take_while(is_remark).count()]);
    let all = dialect.tokenize(script);
    // A name starts a query even if the one before has no semicolon, but a comment on a column can look like one.
    let is_between = |line: &str| {
        let (before, after) = all.split_at(all.partition_point(|own| own.start < offset(script, line)));
        let opens = |own: &Token<'_>| {
            !own.is("(") && (own.is_any(&QUERY_STARTS) || own.is_any(&VERBS) || own.is_any(&NO_QUERIES))
        };
        before.last().is_none_or(|own| own.is(";")) || after.first().is_none_or(opens)
    };
    let named =
        |(at, line): (usize, &&'s str)| Some((start(at), Some(name_in(line).filter(|_| is_between(line))?)));
    let starts = [(0, None)].into_iter().chain(lines.iter().enumerate().filter_map(named));
    let parts = starts.chain([(script.len(), None)]).tuple_windows();
    let of_part = |((start, name), (end, _)): (Start<'_>, Start<'_>)| {
        let named = |own: Query| Query { name: name.map(str::to_owned).or(own.name), ..own };
        passages(dialect, &script[start..end]).into_iter().filter_map(query).map(named).collect_vec()
    };
    parts.flat_map(of_part).collect()
}

/// The views that are left when the scripts have run, each as it was last defined.
pub fn views_after(dialect: Dialect, scripts: &[(PathBuf, String)]) -> Vec<Query> {
    let mut views: Vec<Query> = Vec::new();
    for (file, script) in scripts {
        let script = scripts::without_down_halves(script);
        for (passage, sql) in passages(dialect, &script) {
            let is_optional = statements::view(dialect, sql).is_some_and(|own| own.is_optional);
            let made = view(dialect, file, &script, passage, sql);
            let made = made.filter(|new| !is_optional || views.iter().all(|old| old.name != new.name));
            let dropped =
                statements::dropped_views(dialect, sql).into_iter().map(|name| Some(format!("view {name}")));
            let gone = dropped.chain(made.iter().map(|own| own.name.clone())).collect_vec();
            views.retain(|own| !gone.contains(&own.name));
            views.extend(made);
        }
    }
    views
}
