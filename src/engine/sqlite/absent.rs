//! The functions and collations of an application, which are not here. Only one that a check needs stops it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::math::PURE;
use super::registry;
use super::session::Session;
use crate::data::schema::{Definition, Storage, Table};
use crate::engine::failure::{Category, Failure};
use crate::sql::tokens::{self, Token, TokenKind};

const BUILT_IN_COLLATIONS: [&str; 3] = ["BINARY", "NOCASE", "RTRIM"];
/// Most collations of applications ignore case too, so a key under this one admits few rows that theirs would not.
const STAND_IN: &str = "NOCASE";
const ANY_ARGUMENTS: i32 = -1;

fn function_in(failure: &Failure) -> Option<&str> {
    let name = ["no such function: ", "unknown function: "]
        .iter()
        .find_map(|words| failure.message.split_once(words))?
        .1;
    name.split([';', '(']).next()
}

fn collation_in(failure: &Failure) -> Option<&str> {
    Some(failure.message.split_once("no such collation sequence: ")?.1)
}

/// The function or the collation that a failure says is missing.
pub fn named_by(failure: &Failure) -> Option<&str> {
    function_in(failure).or(collation_in(failure))
}

/// What lets a script make its objects. It is taken away afterwards, so that no query can use it.
#[derive(Default)]
pub struct StandIns {
    /// Each with whether the statement at hand has called it.
    functions: Vec<(String, Arc<AtomicBool>)>,
    collations: Vec<String>,
    /// The functions that a trigger, a default or a constraint has called.
    called: Vec<String>,
}

impl StandIns {
    pub fn run(
        &mut self,
        session: &Session,
        sql: &str,
        mut run: impl FnMut() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        loop {
            let result = run();
            for (name, _) in
                self.functions.iter().filter(|(_, is_called)| is_called.swap(false, Ordering::Relaxed))
            {
                // A NULL in place of a value that the script itself asks for would be a misread.
                if tokens::mentions(sql, &[name]) && !tokens::scan(sql).take(3).any(|own| own.is("INDEX")) {
                    return Err(Failure::new(Category::UnknownFunction, format!("no such function: {name}")));
                }
                self.called.push(name.clone());
                self.called.dedup();
            }
            let Err(failure) = result else { return Ok(()) };
            if let Some(name) =
                function_in(&failure).filter(|name| self.functions.iter().all(|(own, _)| own != name))
            {
                let is_called = Arc::<AtomicBool>::default();
                self.functions.push((name.to_owned(), is_called.clone()));
                session.connection.create_scalar_function(name, ANY_ARGUMENTS, PURE, move |_| {
                    is_called.store(true, Ordering::Relaxed);
                    Ok(rusqlite::types::Null)
                })?;
            } else if let Some(name) =
                collation_in(&failure).filter(|name| self.collations.iter().all(|own| own != name))
            {
                self.collations.push(name.to_owned());
                session.connection.create_collation(name, |a, b| a.cmp(b))?;
            } else {
                return Err(failure);
            }
        }
    }

    /// Returns what a report should say of them.
    pub fn remove(self, session: &Session) -> Result<Vec<String>, Failure> {
        self.functions
            .iter()
            .try_for_each(|(name, _)| session.connection.remove_function(name.as_str(), ANY_ARGUMENTS))?;
        self.collations.iter().try_for_each(|name| session.connection.remove_collation(name.as_str()))?;
        let caveat = |name| {
            format!("the function {name} is not known, and gave NULL while the supplied rows were loaded")
        };
        Ok(self.called.iter().unique().map(caveat).collect())
    }
}

/// The first function that `sql` calls and that SQLite does not know.
fn unknown_function(session: &Session, sql: &str) -> Option<String> {
    let tokens = tokens::tokenize(sql);
    let is_call = |&at: &usize| {
        let (name, after) =
            (&tokens[at], tokens.get(at + tokens::enclosed(&tokens, at + 1).len() + 3..).unwrap_or_default());
        // Tables, types and common tables have parentheses after their names too.
        name.kind == TokenKind::Word
            && tokens::quote_if_needed(name.text) == name.text
            && !(name.is_any(&tokens::JSON_WALKERS) || name.is("generate_series"))
            && !(at > 0 && tokens[at - 1].is_any(&["INTO", "FROM", "JOIN", "AS", "."]))
            && !matches!(after, [word, open, ..] if word.is("AS") && open.is("("))
    };
    let names = (1..tokens.len()).filter(|&open| tokens[open].is("(")).map(|open| open - 1).filter(is_call);
    let failures = names
        .map(|at| tokens[at].text)
        .unique()
        .filter_map(|name| session.prepare(&format!("SELECT {name}()")).err());
    failures.filter_map(|failure| function_in(&failure).map(str::to_owned)).next()
}

fn is_known(collation: &str) -> bool {
    BUILT_IN_COLLATIONS.iter().any(|own| own.eq_ignore_ascii_case(collation))
        || registry::has_collation(collation)
}

pub fn unknown_collations(sql: &str) -> Vec<Token<'_>> {
    let named = tokens::scan(sql).tuple_windows().filter(|(word, _): &(Token<'_>, _)| word.is("COLLATE"));
    named.map(|(_, name)| name).filter(|name| !is_known(&name.unquoted())).collect()
}

/// Leaves the table as the stock shell can make it, or closes it. A query that uses one of its collations has been
/// refused by then, so the stand-in bears only on its rules.
pub fn do_without(session: &Session, table: &mut Table) {
    let after_names = |sql: &str| sql.find('(').map_or(String::new(), |at| sql[at..].to_owned());
    table.indexes.retain(|index| {
        index.unique
            || (unknown_function(session, &after_names(&index.sql)).is_none()
                && unknown_collations(&index.sql).is_empty())
    });
    let checks = table.checks.iter().map(|sql| ("a CHECK".to_owned(), sql.clone()));
    let columns = table
        .columns
        .iter()
        .filter_map(|own| Some((format!("the column {}", own.name), own.generated.clone()?)));
    let indexes = table.indexes.iter().map(|index| ("a unique index".to_owned(), after_names(&index.sql)));
    let rules = checks.chain(columns).chain(indexes).collect_vec();
    if let Some((object, name)) =
        rules.iter().find_map(|(object, sql)| Some((object, unknown_function(session, sql)?)))
    {
        table.storage =
            Storage::Closed(format!("{object} of it calls the function {name}, which is not known"));
        return;
    }

    let is_unknown = |name: &&String| !is_known(name);
    let in_keys = table
        .keys
        .iter()
        .flatten()
        .filter_map(|&at| table.columns[at].collation.as_ref().filter(is_unknown).cloned());
    let in_rules =
        rules.iter().flat_map(|(_, sql)| unknown_collations(sql)).map(|own| own.unquoted().to_uppercase());
    let names = in_keys.chain(in_rules).unique().collect_vec();
    let caveat = |name| {
        format!(
            "the collation {name} is not known, so the rules of {} were kept under {STAND_IN}",
            table.name
        )
    };
    let programs =
        table.indexes.iter().map(|own| &*own.sql).chain(table.triggers.iter().map(|own| &*own.sql));
    table.caveats = names
        .iter()
        .map(caveat)
        .chain(registry::caveats(&programs.chain([&*table.sql]).collect_vec()))
        .collect();
    let replace = |sql: &mut String| {
        *sql = tokens::spliced(sql, unknown_collations(sql).iter().map(|own| (own.range(), STAND_IN)))
    };
    let texts = table.indexes.iter_mut().map(|own| &mut own.sql).chain(&mut table.checks);
    texts.chain(table.triggers.iter_mut().map(|own| &mut own.sql)).chain([&mut table.sql]).for_each(replace);
    for column in &mut table.columns {
        column.generated.iter_mut().for_each(replace);
        column
            .collation
            .iter_mut()
            .filter(|own| is_unknown(&&**own))
            .for_each(|own| *own = STAND_IN.to_owned());
    }

    for trigger in std::mem::take(&mut table.triggers) {
        let Some(name) = unknown_function(session, &trigger.sql) else {
            table.triggers.push(trigger);
            continue;
        };
        let lack = format!("the trigger {} calls the function {name}, which is not known", trigger.name);
        match event_of(&trigger) {
            // It may forbid rows, and a witness that it forbids would not be real.
            Some("INSERT") if tokens::mentions(&trigger.sql, &["RAISE"]) => {
                table.missing_trigger = Some(lack)
            }
            Some("DELETE") => table.on_write.caveats.push(format!("{lack}, so it did not run")),
            _ => table.caveats.push(format!("{lack}, so it did not run")),
        }
    }
}

fn event_of(trigger: &Definition) -> Option<&'static str> {
    tokens::scan(&trigger.sql)
        .find_map(|token| ["INSERT", "UPDATE", "DELETE"].into_iter().find(|own| token.is(own)))
}
