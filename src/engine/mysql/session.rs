//! A login and our connection under it, which is made again whenever it is lost or given up.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::client::{Connection, Description, Fault, Listener};
use super::instruments;
use super::server::{Login, Room};
use super::settings::{self, COLLATION};
use crate::data::state::Output;
use crate::engine::Outcome;
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::engine::server::settings::Settings;
use crate::engine::server::{TRIES, milliseconds};

/// The bench's are all invisible.
pub const WITH_INDEXES: &str = "optimizer_switch = 'use_invisible_indexes=on'";
pub const WITHOUT_INDEXES: &str = "optimizer_switch = 'use_invisible_indexes=off'";

#[derive(Clone)]
pub enum Step<'a> {
    Once(Cow<'a, str>),
    /// A query on the bench, which the server parses only the first time.
    Kept(&'a str),
}

impl<'a> Step<'a> {
    pub fn once(sql: impl Into<Cow<'a, str>>) -> Self {
        Self::Once(sql.into())
    }
}

/// Where statements run, and for how many steps each query may. With 0, only the deadline ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub room: Room,
    pub steps: u64,
}

impl Place {
    pub fn for_chores(room: Room) -> Self {
        Self { room, steps: 0 }
    }
}

struct Link {
    connection: Connection,
    /// With the frozen instant.
    place: Option<(Place, i64)>,
    /// The number under which each text has been prepared.
    kept: FxHashMap<String, usize>,
    restarts: usize,
    /// A fork of this process must not speak on it.
    owner: u32,
}

impl Link {
    fn texts<'s>(&mut self, steps: &'s [Step<'_>], limits: Limits) -> Result<Vec<Cow<'s, str>>, Fault> {
        let text = |step: &'s Step<'_>| match step {
            Step::Once(sql) => Ok(Cow::Borrowed(&**sql)),
            Step::Kept(sql) => match self.prepare(sql, limits) {
                Ok(number) => Ok(format!("EXECUTE s{number}").into()),
                // It is then refused again in its turn.
                Err(Fault::Refused(_)) => Ok((*sql).into()),
                Err(fault) => Err(fault),
            },
        };
        steps.iter().map(text).collect()
    }

    fn prepare(&mut self, sql: &str, limits: Limits) -> Result<usize, Fault> {
        if let Some(&number) = self.kept.get(sql) {
            return Ok(number);
        }
        let (number, text) = (self.kept.len(), settings::text(sql));
        self.connection.run(
            &[format!("SET @isitright_text = {text}"), format!("PREPARE s{number} FROM @isitright_text")],
            limits,
        )?;
        self.kept.insert(sql.to_owned(), number);
        Ok(number)
    }
}

pub struct Session {
    link: Option<Link>,
    pub login: Login,
    pub settings: Settings,
    rooms: Vec<Room>,
}

impl Session {
    pub fn new(login: Login, settings: Settings) -> Self {
        Self { link: None, login, settings, rooms: Vec::new() }
    }

    pub fn disconnect(&mut self) {
        self.link = None;
    }

    /// Their numbers are used again, which frees what they hold.
    pub fn forget_statements(&mut self) {
        self.link.iter_mut().for_each(|link| link.kept.clear());
    }

    /// The text without the names of our databases, which differ from run to run.
    pub fn scrubbed(&self, text: &str) -> String {
        let names = self.rooms.iter().map(|room| room.of(&self.login.name));
        let text = names.fold(text.to_owned(), |text, name| {
            text.replace(&format!("`{name}`."), "").replace(&format!("{name}."), "")
        });
        text.replace(&self.login.name, "isitright")
    }

    pub fn failure(&self, fault: Fault, limits: &Limits) -> Failure {
        let failure = fault.into_failure(limits);
        Failure { message: self.scrubbed(&failure.message), ..failure }
    }

    fn link_at(&mut self, place: Place, limits: &Limits) -> Result<Link, Fault> {
        let mut statements = Vec::new();
        let mut link = match self.link.take().filter(|link| link.owner == std::process::id()) {
            Some(link) => link,
            None => {
                let own =
                    self.settings.all().map(|(name, value)| settings::assignment(name, value)).join(", ");
                statements.push(format!(
                    "SET {own}, autocommit = 0, foreign_key_checks = 0, {WITH_INDEXES}, {}",
                    instruments::AT_REST
                ));
                let (connection, restarts) = (self.login.connect()?, self.login.server.restarts());
                Link {
                    connection,
                    place: None,
                    kept: FxHashMap::default(),
                    restarts,
                    owner: std::process::id(),
                }
            }
        };
        let (name, is_new) = (place.room.of(&self.login.name), !self.rooms.contains(&place.room));
        statements.extend(is_new.then(|| {
            format!(
                "CREATE DATABASE IF NOT EXISTS {name} COLLATE {}",
                settings::text(self.settings.get(COLLATION))
            )
        }));
        if link.place.replace((place, limits.now)) != Some((place, limits.now)) {
            let milliseconds = milliseconds(place.steps);
            // With 0, the server would read its own clock again.
            let seconds = limits.now.max(1000) as f64 / 1000.0;
            statements.extend([
                format!("USE {name}"),
                format!("SET max_execution_time = {milliseconds}, timestamp = {seconds}"),
            ]);
        }
        link.connection.run(&statements, limits.for_chores())?;
        self.rooms.extend(is_new.then_some(place.room));
        Ok(link)
    }

    /// Does some work on the connection, and leaves nothing at work on the server.
    fn with_link<T>(
        &mut self,
        place: Place,
        limits: &Limits,
        work: impl FnOnce(&mut Link) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut link = self.link_at(place, limits)?;
        let result = work(&mut link);
        match &result {
            Err(Fault::Lost(_)) => {}
            Err(Fault::Abandoned(_)) => {
                let (id, restarts) = (link.connection.id, link.restarts);
                drop(link);
                self.login.end(id, restarts);
            }
            Err(fault) if fault.is_out_of_memory() => self.login.server.restart(link.restarts),
            _ => self.link = Some(link),
        }
        result
    }

    /// For work that cannot be done twice.
    pub fn with_connection<T>(
        &mut self,
        place: Place,
        limits: &Limits,
        work: impl FnOnce(&mut Connection) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.with_link(place, limits, |link| work(&mut link.connection))
    }

    fn retrying<T>(
        &mut self,
        place: Place,
        limits: &Limits,
        tries: usize,
        mut work: impl FnMut(&mut Link) -> Result<T, Fault>,
    ) -> Result<T, Failure> {
        let mut result = self.with_link(place, limits, &mut work);
        for _ in 1..tries {
            if matches!(result, Err(Fault::Lost(_))) {
                result = self.with_link(place, limits, &mut work);
            }
        }
        result.map_err(|fault| self.failure(fault, limits))
    }

    /// An outcome for each step, or for each up to one that cost the connection. The steps must end any transaction.
    pub fn fly(&mut self, steps: &[Step<'_>], place: Place, listener: &mut Listener<'_>) -> Vec<Outcome> {
        let (limits, mut replies) = (listener.limits, Vec::new());
        // Rows that have been handed over cannot be taken back.
        let tries = if listener.visit.is_some() { 1 } else { TRIES };
        let flown = self.retrying(place, &limits, tries, |link| {
            replies.clear();
            let texts = link.texts(steps, limits)?;
            for reply in link.connection.fly(&texts, listener) {
                match reply {
                    Err(fault) if fault.is_out_of_memory() || !matches!(fault, Fault::Refused(_)) => {
                        return Err(fault);
                    }
                    reply => replies.push(reply),
                }
            }
            Ok(())
        });
        let outcomes = replies.into_iter().map(|reply| reply.map_err(|fault| self.failure(fault, &limits)));
        outcomes.chain(flown.err().map(Err)).collect()
    }

    /// Our own statements, which may safely run twice. What they change in rows is rolled back.
    pub fn run(
        &mut self,
        statements: &[impl AsRef<str>],
        room: Room,
        limits: &Limits,
    ) -> Result<Vec<Output>, Failure> {
        let steps = statements.iter().map(AsRef::as_ref).chain(["ROLLBACK"]).map(Step::once).collect_vec();
        let outcomes = self.fly(&steps, Place::for_chores(room), &mut Listener::new(limits.for_chores()));
        outcomes.into_iter().take(statements.len()).collect()
    }

    pub fn prepare(&mut self, sql: &str, place: Place, limits: &Limits) -> Result<(), Failure> {
        self.retrying(place, limits, TRIES, |link| link.prepare(sql, *limits).map(drop))
            .map_err(Failure::while_preparing)
    }

    pub fn describe(&mut self, sql: &str, place: Place, limits: &Limits) -> Result<Description, Failure> {
        self.retrying(place, limits, TRIES, |link| link.connection.describe(sql, limits))
            .map_err(Failure::while_preparing)
    }
}
