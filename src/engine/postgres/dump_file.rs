//! Reads a script as psql would: its statements, the rows of each COPY, and psql's own commands.

use std::borrow::Cow;
use std::path::Path;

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

/// One statement of a script.
pub struct Piece<'s> {
    /// Its offset in the script.
    pub start: usize,
    pub sql: &'s str,
    /// Its first tokens.
    pub head: Vec<Token<'s>>,
    /// The lines that follow a COPY.
    pub rows: &'s str,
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

/// What cannot be run comes as its offset and the cause.
pub fn pieces(script: &str) -> impl Iterator<Item = Result<Piece<'_>, (usize, String)>> {
    let cause = "a NUL character; a dump must be in the plain format, which pg_restore -f can make";
    let binary = script.find('\0').map(|at| Err((at, cause.to_owned())));
    let mut at = 0;
    binary.into_iter().chain(std::iter::from_fn(move || next_piece(script, &mut at)))
}

fn next_piece<'s>(script: &'s str, at: &mut usize) -> Option<Result<Piece<'s>, (usize, String)>> {
    let line_after = |at: usize| script[at..].find('\n').map_or(script.len(), |end| at + end + 1);
    loop {
        let first = Dialect::Postgres.scan(&script[*at..]).find(|token| !token.is(";"))?;
        let start = *at + first.start;
        if let Some(command) = script[start..].strip_prefix('\\') {
            *at = line_after(start);
            match command.split(char::is_whitespace).next().unwrap_or_default() {
                name if IDLE_COMMANDS.contains(&name) => continue,
                name => return Some(Err((start, format!("\\{name} is a command of psql, and not SQL")))),
            }
        }
        let sql = Dialect::Postgres.statements(&script[start..]).next().map_or(first.text, |own| own.text);
        *at = start + sql.len();
        let mut rows = "";
        if first.is("COPY")
            && Dialect::Postgres.tokenize(sql).windows(2).any(|own| own[0].is("FROM") && own[1].is("stdin"))
        {
            let rest = &script[line_after(*at)..];
            let lines = rest.split_inclusive('\n').take_while(|line| line.trim_end() != "\\.");
            rows = &rest[..lines.map(str::len).sum()];
            *at = line_after(line_after(*at) + rows.len());
        }
        return Some(Ok(Piece {
            start,
            sql,
            head: Dialect::Postgres.scan(sql).take(HEAD_TOKENS).collect(),
            rows,
        }));
    }
}

impl<'s> Piece<'s> {
    /// Whether its token at a position is one of the words.
    pub fn is(&self, at: usize, words: &[&str]) -> bool {
        self.head.get(at).is_some_and(|token| token.is_any(words))
    }

    /// Whether it concerns only other logins or the whole server.
    pub fn is_foreign(&self) -> bool {
        let (sql, is) = (self.sql, |at, words: &[&str]| self.is(at, words));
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
    pub fn adapted(&self) -> Cow<'s, str> {
        let sql = self.sql;
        let [verb, kind, rest @ ..] = &self.head[..] else { return sql.into() };
        match rest {
            _ if !verb.is_any(&["CREATE", "ALTER", "DROP"]) => sql.into(),
            _ if kind.is("UNLOGGED") => tokens::spliced(sql, [(kind.range(), "")]).into(),
            [.., word, _]
                if kind.is("SCHEMA") && word.is("AUTHORIZATION") && !rest[0].is("AUTHORIZATION") =>
            {
                sql[..word.start].into()
            }
            _ if kind.is("MATERIALIZED") => {
                let all = Dialect::Postgres.tokenize(sql);
                let filling =
                    all.iter().rev().take(3).find(|token| token.is("WITH") && all[all.len() - 1].is("DATA"));
                // A plain view takes no options for its storage.
                let query = tokens::clause_start(&all, &["AS"]).unwrap_or(0);
                let options = tokens::clause_start(&all[..query], &["USING", "WITH", "TABLESPACE"]);
                let cuts =
                    [kind.range()].into_iter().chain(options.map(|at| all[at].start..all[query].start));
                tokens::spliced(
                    &sql[..filling.map_or(sql.len(), |word| word.start)],
                    cuts.map(|cut| (cut, "")),
                )
                .into()
            }
            _ => sql.into(),
        }
    }

    /// The bare name of the table, view or function that it makes, changes or fills.
    pub fn subject(&self) -> Option<String> {
        let head = &self.head;
        let is_on_table = head.iter().take(4).any(|token| token.is_any(&["INDEX", "TRIGGER"]));
        let leads = |token: &Token<'_>| {
            token.is_any(if is_on_table { &["ON"] } else { &["TABLE", "VIEW", "FUNCTION"] })
        };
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
}
