//! A script that has been run in a database of its own, and the other databases in which its tables are made again.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::catalog::{self, Definitions};
use super::client::Fault;
use super::script;
use super::server::{Login, Room, Server};
use super::session::{Place, Session};
use super::vet;
use crate::data::value::Value;
use crate::engine::Vetted;
use crate::engine::failure::Failure;
use crate::engine::limits::{self, Limits};
use crate::engine::server::fault;
use crate::engine::server::remembered::Remembered;
use crate::engine::server::settings::Settings;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;
use crate::support::error::{self, Error};

pub struct Loaded {
    pub definitions: Definitions,
    pub has_rows: bool,
    pub session: RefCell<Session>,
    /// The statement that last made each thing, by its room and by the statement that drops it.
    made: RefCell<FxHashMap<(Room, String), String>>,
    examined: Remembered<Vetted>,
}

fn run(
    server: &Arc<Server>,
    name: &str,
    text: &str,
    settings: &Settings,
    limits: Limits,
) -> error::Result<Result<Session, Fault>> {
    let (mut session, mut failed_at) = (Session::new(Login::new(server)?, settings.clone()), None);
    let result = session.with_connection(Place::for_chores(Room::Supplied), &limits, |connection| {
        script::run(connection, text, limits).map_err(|(at, fault)| {
            failed_at = Some(at);
            fault
        })
    });
    // It may have set anything.
    session.disconnect();
    match (result, failed_at) {
        (Ok(()), _) => Ok(Ok(session)),
        (Err(lost @ Fault::Lost(_)), _) => Ok(Err(lost)),
        (Err(fault), Some(at)) => Err(Error::at_line(
            name,
            tokens::line_of(text, at),
            session.failure(fault, &limits).naming_odd_blank(Dialect::Mysql, text),
        )),
        (Err(fault), None) => Err(server.site.error(fault)),
    }
}

impl Loaded {
    pub fn new(
        server: &Arc<Server>,
        name: &str,
        text: &str,
        settings: &Settings,
        limits: Limits,
    ) -> error::Result<Self> {
        let mut session = fault::load_with_a_retry(name, || run(server, name, text, settings, limits))?;
        let (database, unreadable) =
            (Room::Supplied.of(&session.login.name), |failure| Error::input(name, failure));
        let mut ask = |statements: &[String]| session.run(statements, Room::Supplied, &limits);
        let definitions = Definitions::read(&database, script::defines_wide_characters(text), &mut ask)
            .map_err(unreadable)?;
        let questions = definitions
            .tables
            .iter()
            .map(|own| format!("SELECT EXISTS (SELECT 1 FROM {})", own.written))
            .collect_vec();
        let has_rows =
            ask(&questions).map_err(unreadable)?.iter().any(|own| own.values == [Value::Integer(1)]);
        let (made, examined) = Default::default();
        Ok(Self { definitions, has_rows, session: session.into(), made, examined })
    }

    /// Runs those of some CREATE statements whose work is not there yet. Making a table takes as long as a hundred states.
    pub fn furnish(
        &self,
        room: Room,
        statements: impl IntoIterator<Item = String>,
        limits: &Limits,
    ) -> Result<(), Failure> {
        let mut made = self.made.borrow_mut();
        for sql in statements {
            let Some((kind, name)) = catalog::subject(&sql) else { continue };
            let key = (room, format!("DROP {kind} IF EXISTS {}", Dialect::Mysql.quote(&name)));
            if made.get(&key) != Some(&sql) {
                // The server may be starting again, after a query that took all the time.
                if limits.is_past() {
                    return Err(limits::overdue());
                }
                made.remove(&key);
                let mut session = self.session.borrow_mut();
                let making = self.definitions.origins.making(&sql, &session.settings);
                session.run(&[vec![key.1.clone()], making].concat(), room, limits)?;
                made.insert(key, sql);
            }
        }
        Ok(())
    }

    pub fn examine(&self, text: &str, limits: &Limits) -> Result<Vetted, Failure> {
        limits.admit_query(text)?;
        let examine = || vet::examine(text, &self.definitions, &mut self.session.borrow_mut(), limits);
        self.examined.get_or(text, examine, |own| &own.sql)
    }
}
