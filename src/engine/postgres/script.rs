//! Runs an untrusted script, such as a schema, a dump or a fixture, as the plain owner of a scratch database.

use std::borrow::Cow;
use std::path::Path;

use super::client::{Connection, Fault};
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token};
use crate::support::error::{self, Error};
use crate::support::text_file;

/// Enough of a statement to tell what it is and what it is about.
const HEAD_TOKENS: usize = 24;
/// These commands of psql change nothing in the database.
const IDLE_COMMANDS: [&str; 11] =
    ["restrict", "unrestrict", "connect", "c", "set", "unset", "pset", "echo", "qecho", "timing", "encoding"];
/// What a script says of these concerns other logins or the whole server, and no query's meaning.
const FOREIGN_MATTERS: [&str; 12] = [
    "ROLE",
    "USER",
    "GROUP",
    "DATABASE",
    "POLICY",
    "DEFAULT",
    "PUBLICATION",
    "SUBSCRIPTION",
    "EVENT",
    "STATISTICS",
    "TABLESPACE",
    "OWNED",
];
/// The settings that decide how the rest of a script is read.
const READING_SETTINGS: [&str; 10] = [
    "search_path",
    "SCHEMA",
    "check_function_bodies",
    "CONSTRAINTS",
    "TIME",
    "TimeZone",
    "DateStyle",
    "IntervalStyle",
    "xmloption",
    "standard_conforming_strings",
];
/// The SQLSTATEs for a type, a function, a table, a schema or a column that is not there.
const UNDEFINED: [&str; 5] = ["42704", "42883", "42P01", "3F000", "42703"];

/// A table, view or function that could not be made whole, since an extension or a locale is missing.
pub struct Loss {
    /// Without its schema.
    pub name: String,
    pub reason: String,
}

pub struct Runner<'c> {
    connection: &'c mut Connection,
    limits: Limits,
    /// Why something that later statements may need is missing.
    lack: Option<String>,
    losses: Vec<Loss>,
    has_rows: bool,
}

pub fn read_script(path: &Path) -> error::Result<String> {
    let bytes = text_file::read_as_utf8(path)?;
    if bytes.starts_with(b"PGDMP") {
        return Err(Error::input(
            path.display(),
            "it is an archive of pg_dump, of which pg_restore -f makes a script",
        ));
    }
    text_file::as_text(path, bytes)
}

/// Fails with the offset at which the failing statement starts. With `lack`, what cannot be made is lost for that reason.
pub fn run(
    connection: &mut Connection,
    script: &str,
    lack: Option<&str>,
    limits: Limits,
) -> Result<Vec<Loss>, (usize, Fault)> {
    let refused = |at: usize, cause: String| (at, Fault::Abandoned(Failure::new(Category::Syntax, cause)));
    if let Some(at) = script.find('\0') {
        return Err(refused(
            at,
            "a NUL character; a dump must be in the plain format, which pg_restore -f can make".to_owned(),
        ));
    }
    let opening =
        "SET default_transaction_read_only = off; SET client_min_messages = error; SELECT setseed(0)";
    connection.execute(opening, "", limits).map_err(|fault| (0, fault))?;
    let mut runner =
        Runner { connection, limits, lack: lack.map(str::to_owned), losses: Vec::new(), has_rows: false };
    let line_after = |at: usize| script[at..].find('\n').map_or(script.len(), |end| at + end + 1);
    let mut at = 0;
    while let Some(first) = Dialect::Postgres.scan(&script[at..]).find(|token| !token.is(";")) {
        let start = at + first.start;
        if let Some(command) = script[start..line_after(start)].strip_prefix('\\') {
            let name = command.split_whitespace().next().unwrap_or_default();
            if !IDLE_COMMANDS.contains(&name) {
                return Err(refused(start, format!("\\{name} is a command of psql, and not SQL")));
            }
            at = line_after(start);
            continue;
        }
        let sql = Dialect::Postgres.statements(&script[start..]).next().map_or(first.text, |own| own.text);
        at = start + sql.len();
        let mut rows = "";
        if first.is("COPY")
            && Dialect::Postgres.tokenize(sql).windows(2).any(|own| own[0].is("FROM") && own[1].is("stdin"))
        {
            at = line_after(at);
            let length = script[at..]
                .split_inclusive('\n')
                .take_while(|line| line.trim_end() != "\\.")
                .map(str::len)
                .sum();
            rows = &script[at..][..length];
            at = line_after(at + length);
        }
        runner.statement(sql, rows).map_err(|fault| (start, fault))?;
    }
    runner.connection.execute("COMMIT", "", limits).map_err(|fault| (script.len(), fault))?;
    Ok(runner.losses)
}

impl Runner<'_> {
    fn statement(&mut self, sql: &str, rows: &str) -> Result<(), Fault> {
        let head: Vec<Token<'_>> = Dialect::Postgres.scan(sql).take(HEAD_TOKENS).collect();
        let is = |at: usize, words: &[&str]| head.get(at).is_some_and(|token| token.is_any(words));
        self.has_rows |= is(0, &["INSERT"]) || !rows.is_empty();
        // An index that keeps no rule only matters for speed, and only where there are rows.
        if is_foreign(sql, &head) || (is(0, &["CREATE"]) && is(1, &["INDEX"]) && !self.has_rows) {
            return Ok(());
        }
        let is_add_on = is(0, &["CREATE"]) && is(1, &["EXTENSION", "COLLATION"]);
        let collates = !is(0, &["INSERT"]) && Dialect::Postgres.mentions(sql, &["COLLATE"]);
        let is_about_index = is(1, &["INDEX"]) || (is(1, &["UNIQUE"]) && is(2, &["INDEX"]));
        let may_fail = is_add_on || collates || is_about_index || is(1, &["SCHEMA"]) || self.lack.is_some();
        let is_guarded = may_fail && self.connection.is_in_transaction;
        if is_guarded {
            self.connection.execute("SAVEPOINT isitright", "", self.limits)?;
        }
        let Err(fault) = self.connection.execute(&adapted(sql, &head), rows, self.limits) else {
            return Ok(());
        };
        if collates && fault.code() == "42704" && fault.to_string().starts_with("collation") {
            self.lack.get_or_insert_with(|| "this machine lacks a locale".to_owned());
        }
        match (fault.code(), &self.lack) {
            ("" | "42601", _) => return Err(fault),
            ("42710", _) if is_add_on => {}
            _ if is_add_on => self.lack = Some(fault.to_string()),
            ("42P06", _) if head[2].names("public") => {}
            // The index was passed over, or is on what was a materialized view.
            ("42P01" | "42704", _) if is_about_index && !is(0, &["CREATE"]) => {}
            ("42809", _) if is_about_index => {}
            (code, Some(lack)) if UNDEFINED.contains(&code) => {
                let name = subject(&head).filter(|_| !is(1, &["INDEX"]));
                self.losses.extend(name.map(|name| Loss { name, reason: format!("{fault} ({lack})") }));
            }
            _ => return Err(fault),
        }
        if is_guarded { self.connection.execute("ROLLBACK TO isitright", "", self.limits) } else { Ok(()) }
    }
}

fn is_foreign(sql: &str, head: &[Token<'_>]) -> bool {
    let is = |at: usize, words: &[&str]| head.get(at).is_some_and(|token| token.is_any(words));
    let ends_with = |words: &[&str], then: usize| {
        let all = Dialect::Postgres.tokenize(sql);
        let is_only_action = || !tokens::outermost(&all).any(|(_, token)| token.is(","));
        let start = all.len().checked_sub(words.len() + then);
        start.is_some_and(|start| all[start..].iter().zip(words).all(|(token, word)| token.is(word)))
            && is_only_action()
    };
    match () {
        _ if is(
            0,
            &[
                "GRANT", "REVOKE", "COMMENT", "SECURITY", "REFRESH", "REASSIGN", "ANALYZE", "VACUUM",
                "CLUSTER",
            ],
        ) =>
        {
            true
        }
        _ if is(0, &["SET"]) => !is(1 + usize::from(is(1, &["SESSION", "LOCAL"])), &READING_SETTINGS),
        _ if is(0, &["CREATE", "ALTER", "DROP"]) && is(1, &FOREIGN_MATTERS) => true,
        _ if is(0, &["ALTER"]) => {
            ends_with(&["OWNER", "TO"], 1)
                || ends_with(&["CLUSTER", "ON"], 1)
                || ends_with(&["ROW", "LEVEL", "SECURITY"], 0)
        }
        _ => false,
    }
}

/// The statement without what needs another login, would not survive a crash, or would hold stale rows.
fn adapted<'s>(sql: &'s str, head: &[Token<'_>]) -> Cow<'s, str> {
    let [verb, kind, rest @ ..] = head else { return sql.into() };
    match rest {
        _ if !verb.is_any(&["CREATE", "ALTER", "DROP"]) => sql.into(),
        _ if kind.is("UNLOGGED") => tokens::spliced(sql, [(kind.range(), "")]).into(),
        [.., word, _] if kind.is("SCHEMA") && word.is("AUTHORIZATION") && !rest[0].is("AUTHORIZATION") => {
            sql[..word.start].into()
        }
        _ if kind.is("MATERIALIZED") => {
            let all = Dialect::Postgres.tokenize(sql);
            let filling =
                all.iter().rev().take(3).find(|token| token.is("WITH") && all[all.len() - 1].is("DATA"));
            tokens::spliced(&sql[..filling.map_or(sql.len(), |word| word.start)], [(kind.range(), "")]).into()
        }
        _ => sql.into(),
    }
}

/// The bare name of the table, view or function that a statement makes, changes or fills.
fn subject(head: &[Token<'_>]) -> Option<String> {
    let is_on_table = head.iter().take(4).any(|token| token.is_any(&["INDEX", "TRIGGER"]));
    let leads =
        |token: &Token<'_>| token.is_any(if is_on_table { &["ON"] } else { &["TABLE", "VIEW", "FUNCTION"] });
    let after = head.iter().skip_while(|token| !leads(token)).skip(1);
    let name = match after
        .skip_while(|token| token.is_any(&["IF", "NOT", "EXISTS", "ONLY"]))
        .collect::<Vec<_>>()[..]
    {
        [_, dot, name, ..] if dot.is(".") => name,
        [name, ..] => name,
        [] => return None,
    };
    Some(name.unquoted().into_owned())
}
