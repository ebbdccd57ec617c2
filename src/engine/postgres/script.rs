//! Runs an untrusted script, such as a schema, a dump or a fixture, as the plain owner of a scratch database.

use super::client::{Connection, Fault};
use super::dump_file::{self, Piece};
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;

/// The SQLSTATEs for a type, a function, a table, a schema or a column that is not there.
const UNDEFINED: [&str; 5] = ["42704", "42883", "42P01", "3F000", "42703"];

/// A table, view or function that could not be made whole, since an extension, a locale or a dictionary is missing.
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

/// Fails with the offset at which the failing statement starts. With `lack`, what cannot be made is lost for that reason.
pub fn run(
    connection: &mut Connection,
    script: &str,
    lack: Option<&str>,
    limits: Limits,
) -> Result<Vec<Loss>, (usize, Fault)> {
    let opening =
        "SET default_transaction_read_only = off; SET client_min_messages = error; SELECT setseed(0)";
    connection.execute(opening, "", limits).map_err(|fault| (0, fault))?;
    let mut runner =
        Runner { connection, limits, lack: lack.map(str::to_owned), losses: Vec::new(), has_rows: false };
    for piece in dump_file::pieces(script) {
        let piece =
            piece.map_err(|(at, cause)| (at, Fault::Abandoned(Failure::new(Category::Syntax, cause))))?;
        runner.statement(&piece).map_err(|fault| (piece.start, fault))?;
    }
    runner.connection.execute("COMMIT", "", limits).map_err(|fault| (script.len(), fault))?;
    Ok(runner.losses)
}

impl Runner<'_> {
    fn statement(&mut self, piece: &Piece<'_>) -> Result<(), Fault> {
        let (Piece { sql, rows, head, .. }, is) = (piece, |at, words: &[&str]| piece.is(at, words));
        self.has_rows |= is(0, &["INSERT"]) || !rows.is_empty();
        // An index that keeps no rule only matters for speed, and only where there are rows.
        if piece.is_foreign() || (is(0, &["CREATE"]) && is(1, &["INDEX"]) && !self.has_rows) {
            return Ok(());
        }
        let is_add_on = is(0, &["CREATE"]) && is(1, &["EXTENSION", "COLLATION", "TEXT"]);
        let collates = !is(0, &["INSERT"]) && Dialect::Postgres.mentions(sql, &["COLLATE"]);
        let is_about_index = is(1, &["INDEX"]) || (is(1, &["UNIQUE"]) && is(2, &["INDEX"]));
        let may_fail = is_add_on || collates || is_about_index || is(1, &["SCHEMA"]) || self.lack.is_some();
        let is_guarded = may_fail && self.connection.is_in_transaction;
        if is_guarded {
            self.connection.execute("SAVEPOINT isitright", "", self.limits)?;
        }
        let Err(fault) = self.connection.execute(&piece.adapted(), rows, self.limits) else {
            return Ok(());
        };
        if collates && fault.code() == "42704" && fault.to_string().starts_with("collation") {
            self.lack.get_or_insert_with(|| "this machine lacks a locale".to_owned());
        }
        match (fault.code(), &self.lack) {
            ("" | "42601", _) => return Err(fault),
            ("42710", _) if is_add_on => {}
            _ if is_add_on => self.lack = Some(fault.to_string()),
            ("42P06", _) if head.get(2).is_some_and(|own| own.names("public")) => {}
            // The index was passed over, or is on what was a materialized view.
            ("42P01" | "42704", _) if is_about_index && !is(0, &["CREATE"]) => {}
            ("42809", _) if is_about_index => {}
            (code, Some(lack)) if UNDEFINED.contains(&code) => {
                let name = piece.subject().filter(|_| !is(1, &["INDEX"]));
                self.losses.extend(name.map(|name| Loss { name, reason: format!("{fault} ({lack})") }));
            }
            _ => return Err(fault),
        }
        if is_guarded {
            self.connection.execute("ROLLBACK TO isitright", "", self.limits)?;
        }
        // Without one of its dictionaries, it would read texts in another way than the user's does.
        let dropping =
            altered_configuration(sql).map(|name| format!("DROP TEXT SEARCH CONFIGURATION IF EXISTS {name}"));
        dropping.map_or(Ok(()), |sql| self.connection.execute(&sql, "", self.limits))
    }
}

/// The text search configuration whose mappings a statement changes.
fn altered_configuration(sql: &str) -> Option<&str> {
    let tokens = Dialect::Postgres.tokenize(sql);
    let [alter, _, _, configuration, rest @ ..] = &tokens[..] else { return None };
    let verb = rest.iter().position(|own| own.is("MAPPING"))?.checked_sub(1)?;
    (alter.is("ALTER") && configuration.is("CONFIGURATION")).then(|| tokens::span(sql, &rest[..verb]))
}
