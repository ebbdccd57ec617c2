//! A script that has been run in a database of its own, with what its catalog then said.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::catalog::{Definitions, Id, Listing};
use super::client::{Fault, Listener, Step};
use super::clock;
use super::script::{self, Loss};
use super::server::{Scratch, Server};
use super::session::{Pace, Planning, Session};
use super::settings::{SEARCH_PATH, SEARCHED_SCHEMAS};
use super::upkeep::Upkeep;
use super::vet::{self, Examined};
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::engine::server::fault;
use crate::engine::server::remembered::Remembered;
use crate::engine::server::settings::Settings;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;
use crate::support::error::{self, Error};

/// The user's own objects have ids from 16384 on.
const FILLED_TABLES: &str =
    "SELECT oid::int8 FROM pg_class WHERE oid >= 16384 AND relkind = 'r' AND pg_relation_size(oid) > 0";

#[derive(Clone, Copy)]
pub struct Script<'a> {
    /// What errors call it.
    pub name: &'a str,
    pub text: &'a str,
    /// If set, what cannot be made is lost for this reason, and the rest goes on.
    pub lack: Option<&'a str>,
}

pub struct Loaded {
    pub definitions: Definitions,
    /// With the search path that the script left.
    pub settings: Settings,
    /// The tables that it gave rows, as SQL.
    pub filled: Vec<String>,
    pub redefinitions: BTreeMap<Id, Vec<String>>,
    pub upkeep: RefCell<Upkeep>,
    /// A copy without rows, for states. A database that has none is its own.
    emptied: RefCell<Option<Session>>,
    supplied: RefCell<Session>,
    examined: Remembered<Arc<Examined>>,
}

impl Loaded {
    pub fn new(
        server: &Arc<Server>,
        script: Script<'_>,
        settings: &Settings,
        limits: Limits,
    ) -> error::Result<Self> {
        let (mut session, losses) =
            fault::load_with_a_retry(script.name, || run(server, script, settings, limits))?;
        let (chores, unreadable) =
            (limits.for_chores(), |failure: Failure| Error::input(script.name, failure));
        let listing =
            Listing::read(&mut |steps| session.run(steps, Pace::CHORES, &chores)).map_err(unreadable)?;
        let definitions = Definitions::new(listing, losses);
        let filled = session.run(&[Step::once(FILLED_TABLES)], Pace::CHORES, &chores).map_err(unreadable)?;
        let filled =
            filled[0].values.iter().filter_map(|id| definitions.listing.relation(id.as_f64()? as Id));
        let filled =
            filled.filter(|own| !definitions.is_implied(own.id)).map(|own| own.written.clone()).collect();
        let (redefinitions, settings) =
            (definitions.redefinitions(clock::may_be_read), session.settings.clone());
        let (upkeep, emptied, examined) = Default::default();
        Ok(Self {
            definitions,
            settings,
            filled,
            redefinitions,
            upkeep,
            emptied,
            supplied: session.into(),
            examined,
        })
    }

    /// The database with the script's own rows.
    pub fn supplied(&self, limits: &Limits) -> Result<RefMut<'_, Session>, Failure> {
        self.frozen(self.supplied.borrow_mut(), limits)
    }

    /// A database whose tables are empty.
    pub fn emptied(&self, limits: &Limits) -> Result<RefMut<'_, Session>, Failure> {
        if self.filled.is_empty() {
            return self.supplied(limits);
        }
        let session = match RefMut::filter_map(self.emptied.borrow_mut(), Option::as_mut) {
            Ok(session) => session,
            Err(none) => {
                let mut supplied = self.supplied.borrow_mut();
                supplied.disconnect();
                let copy = supplied.scratch.copy().map_err(|fault| fault.into_failure(limits))?;
                let mut session = Session::new(copy, self.settings.clone());
                session.alter(&[format!("TRUNCATE {} CASCADE", self.filled.join(", "))], limits)?;
                RefMut::map(none, |own| own.insert(session))
            }
        };
        self.frozen(session, limits)
    }

    fn frozen<'s>(
        &self,
        mut session: RefMut<'s, Session>,
        limits: &Limits,
    ) -> Result<RefMut<'s, Session>, Failure> {
        if session.frozen_at != Some(limits.now) {
            let statements = self.redefinitions.values().flatten();
            let statements =
                statements.map(|sql| clock::frozen(sql, &mut session, limits).into_owned()).collect_vec();
            session.alter(
                &[&["SET LOCAL check_function_bodies = off".to_owned()], &statements[..]].concat(),
                limits,
            )?;
            session.frozen_at = Some(limits.now);
        }
        Ok(session)
    }

    /// Plans take memory, which one case must not leave to the next.
    pub fn forget_statements(&self) {
        self.supplied.borrow_mut().forget_statements();
        self.emptied.borrow_mut().iter_mut().for_each(Session::forget_statements);
    }

    pub fn examine(&self, text: &str, limits: &Limits) -> Result<Arc<Examined>, Failure> {
        limits.admit_query(text)?;
        let pace = Pace { steps: limits.steps, planning: Planning::InOrder };
        let examine = || {
            vet::examine(text, &self.definitions, &mut *self.supplied(limits)?, pace, limits).map(Arc::new)
        };
        self.examined.get_or(text, examine, |own| &own.vetted.sql)
    }
}

/// The inner error is the loss of the connection.
fn run(
    server: &Arc<Server>,
    script: Script<'_>,
    settings: &Settings,
    limits: Limits,
) -> error::Result<Result<(Session, Vec<Loss>), Fault>> {
    let mut session = Session::new(Scratch::new(server, settings)?, settings.clone());
    let mut failed_at = None;
    let result = session.with_connection(Pace::CHORES, &limits, |connection| {
        let losses = script::run(connection, script.text, script.lack, limits).map_err(|(at, fault)| {
            failed_at = Some(at);
            fault
        })?;
        let asked = [Step::once(SEARCHED_SCHEMAS)];
        Ok((losses, connection.fly(&asked, &mut Listener::new(limits)).into_result()?))
    });
    let (losses, path) = match (result, failed_at) {
        (Ok(done), _) => done,
        (Err(lost @ Fault::Lost(_)), _) => return Ok(Err(lost)),
        (Err(fault), Some(at)) if script.lack.is_none() => {
            return Err(Error::at_line(
                script.name,
                tokens::line_of(script.text, at),
                fault.into_failure(&limits).naming_odd_blank(Dialect::Postgres, script.text),
            ));
        }
        (Err(fault), Some(_)) => return Err(Error::input(script.name, fault.into_failure(&limits))),
        (Err(fault), None) => return Err(server.site.error(fault)),
    };
    // A dump empties the path, which is no wish of the user's.
    let path = path[0].values[0].as_str().map(|path| path.trim_end_matches(", pg_catalog"));
    match path
        .filter(|&path| settings.changed(SEARCH_PATH).is_none() && !["public", "pg_catalog"].contains(&path))
    {
        Some(path) => {
            session.settings.set(SEARCH_PATH, path)?;
            session.disconnect();
        }
        None => session.reset(&limits),
    }
    Ok(Ok((session, losses)))
}
