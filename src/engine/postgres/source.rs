//! A script or a live database, copied to a scratch database and put behind the seam.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::catalog::{Id, create_view};
use super::client::{Listener, Step};
use super::fixture::Spare;
use super::loaded::{Loaded, Script};
use super::sandbox::PostgresSandbox;
use super::server::{Scratch, Server};
use super::session::{Pace, Planning, Session};
use super::settings::{self, ICU_LOCALE, LOCALE};
use super::stage::PostgresStage;
use super::{clock, fixture, live, vet};
use crate::data::schema::{Definition, Link, Scope, Table, Typed};
use crate::data::value::Value;
use crate::engine::server::address::Address;
use crate::engine::server::pool::{self, Lease};
use crate::engine::server::settings::Settings;
use crate::engine::server::{SLOWER_LOADING, keys, sample};
use crate::engine::{
    Category, Engine, EngineInfo, EngineKind, Exhibit, Failure, Limits, Outcome, Plan, Rebuilt, Sandbox,
    Scripts, Setup, Slices, Stage, Vetted, stage,
};
use crate::sql::closure::Catalog;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;
use crate::support::error::{self, Error};

/// The rows of a longer script are read through its indexes. A fixture's are read in their order.
const SMALL_SCRIPT_BYTES: usize = 200_000;

pub struct Postgres {
    name: String,
    server: Arc<Server>,
    loaded: Lease<Loaded>,
    script_bytes: usize,
    limits: Cell<Limits>,
    /// The statements that hide the rows outside some slices, while they are to be hidden.
    hiding: RefCell<Vec<String>>,
    is_sample: bool,
    warnings: Vec<String>,
}

impl Postgres {
    /// Fails if there is no server to be had.
    pub fn reach(setup: &Setup, limits: Limits) -> error::Result<()> {
        settings::stock().with(&setup.settings)?;
        pool::keep_servers().server(setup, limits, Server::start).map(drop)
    }

    pub fn from_script(name: &str, text: &str, setup: &Setup, limits: Limits) -> error::Result<Self> {
        let (settings, keeper) = (settings::stock().with(&setup.settings)?, pool::keep_servers());
        Self::load(
            keeper.server(setup, limits, Server::start)?,
            Script { name, text, lack: None },
            &settings,
            limits,
        )
    }

    pub fn from_live(url: &str, setup: &Setup, limits: Limits) -> error::Result<Self> {
        let address =
            Address::parse(url, EngineKind::Postgres).map_err(|cause| Error::input("the database", cause))?;
        let (name, keeper) = (address.to_string(), pool::keep_servers());
        let copy = live::copy(&address, limits).map_err(|failure| Error::input(&name, failure))?;
        let server = keeper.server(setup, limits, Server::start)?;
        let (mut settings, mut warnings) = copied_settings(&server, &copy.settings)?;
        setup.settings.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        warnings.extend(copy.is_sample.then(sample::warning));
        let script = Script {
            name: &name,
            text: &copy.script,
            lack: Some("it could not be copied from the live database"),
        };
        // The time that copying took is not the script's.
        let loaded = Self::load(
            server,
            script,
            &settings,
            Limits { deadline: limits.for_chores().deadline, ..limits },
        )?;
        loaded.limits.set(limits);
        Ok(Self { is_sample: copy.is_sample, warnings, ..loaded })
    }

    fn load(
        server: Arc<Server>,
        script: Script<'_>,
        settings: &Settings,
        limits: Limits,
    ) -> error::Result<Self> {
        let script_bytes = script.text.len();
        let limits = limits.with_time_for(script_bytes * SLOWER_LOADING);
        let loaded = Lease::new(&server.run_name, settings, script.text, || {
            Loaded::new(&server, script, settings, limits)
        })?;
        let (hiding, is_sample, warnings) = Default::default();
        let limits = limits.for_supplied_rows(script_bytes).into();
        Ok(Self {
            name: script.name.to_owned(),
            server,
            loaded,
            script_bytes,
            limits,
            hiding,
            is_sample,
            warnings,
        })
    }

    fn ask(&self, sql: &str, listener: &mut Listener<'_>) -> Outcome {
        let (limits, hiding) = (self.limits(), self.hiding.borrow());
        let mut session = self.loaded.supplied(&limits)?;
        let sql = clock::frozen(sql, &mut session, &limits);
        let texts = ["BEGIN READ WRITE"].into_iter().chain(hiding.iter().map(String::as_str));
        let steps =
            texts.chain(["SET TRANSACTION READ ONLY", &sql, "ROLLBACK"]).map(Step::once).collect_vec();
        let planning = match self.script_bytes {
            _ if !self.may_have_rows() => Planning::Hasty,
            ..=SMALL_SCRIPT_BYTES => Planning::InOrder,
            _ => Planning::Stock,
        };
        let outputs = session.fly(&steps, Pace { steps: limits.steps, planning }, listener).into_result();
        Ok(outputs.map_err(|fault| fault.into_failure(&limits))?.swap_remove(steps.len() - 2))
    }

    /// A policy hides rows from views and functions too, however a query names the table.
    fn policy(&self, scope: &Scope, table: usize, kept: &[Range<usize>]) -> Result<[String; 2], Failure> {
        let (own, written) =
            (Dialect::Postgres.own_rows(&scope.tables[table].table), &scope.tables[table].table.written);
        let ends =
            kept.iter().filter(|range| !range.is_empty()).flat_map(|range| [range.start, range.end - 1]);
        let places = ends.map(|at| format!("places[{}]", at + 1)).chain(["NULL".to_owned()]).join(", ");
        let places = self.query(&format!(
            "SELECT {places} FROM (SELECT array_agg(ctid ORDER BY ctid) FROM {own}) AS listed (places)"
        ))?;
        let stretches = places
            .values
            .iter()
            .filter_map(Value::as_str)
            .tuples()
            .map(|(first, last)| format!("ctid BETWEEN '{first}' AND '{last}'"));
        let mut conditions = vec![format!("({})", stretches.chain(["false".to_owned()]).join(" OR "))];
        conditions.extend(scope.links_back_from(table).map(|link| Dialect::Postgres.has_parent(scope, link)));
        Ok([
            format!("ALTER TABLE {written} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"),
            format!("CREATE POLICY isitright ON {written} USING ({})", conditions.join(" AND ")),
        ])
    }
}

/// Those of a live database's settings that this server can have, and a warning for each other.
fn copied_settings(
    server: &Arc<Server>,
    live: &[(String, String)],
) -> error::Result<(Settings, Vec<String>)> {
    let (mut settings, mut warnings) = (settings::stock(), Vec::new());
    let works = |settings: &Settings| {
        let session = Scratch::new(server, settings).map(|scratch| Session::new(scratch, settings.clone()));
        session.is_ok_and(|mut session| session.run(&[], Pace::CHORES, &server.chores).is_ok())
    };
    let with = |settings: &Settings, name: &str, value: &str| {
        let mut changed = settings.clone();
        changed.set(name, value).map(|()| changed)
    };
    let all = live.iter().try_fold(settings::stock(), |all, (name, value)| with(&all, name, value))?;
    if all == settings || works(&all) {
        return Ok((all, warnings));
    }
    for (name, value) in live {
        let (same, language) =
            (with(&settings, name, value)?, value.split(['.', '@']).next().unwrap_or_default());
        let like = with(&settings, ICU_LOCALE, &language.replace('_', "-"))?;
        if same == settings || works(&same) {
            settings = same;
        } else if name == LOCALE && works(&like) {
            warnings.push(format!(
                "the locale {value} is not installed here, so text is sorted by ICU's rules for {language}"
            ));
            settings = like;
        } else {
            warnings.push(format!(
                "the live database's {name}, {value}, cannot be had here, so the stock one is used"
            ));
        }
    }
    Ok((settings, warnings))
}

impl Engine for Postgres {
    fn name(&self) -> &str {
        &self.name
    }

    fn info(&self) -> EngineInfo {
        EngineInfo {
            name: EngineKind::Postgres,
            version: self.server.version.clone(),
            settings: self.loaded.settings.recorded(),
        }
    }

    fn view_names(&self) -> Vec<&str> {
        self.loaded.definitions.names(true)
    }

    fn written(&self, name: &str) -> String {
        self.loaded.definitions.relation(name).map_or_else(|| tokens::quote(name), |own| own.written.clone())
    }

    fn supplied_bytes(&self) -> usize {
        if self.may_have_rows() { self.script_bytes } else { 0 }
    }

    fn start_afresh(&self, limits: Limits) -> Result<(), Failure> {
        self.loaded.forget_statements();
        self.set_limits(limits)
    }

    fn limits(&self) -> Limits {
        self.limits.get()
    }

    fn set_limits(&self, limits: Limits) -> Result<(), Failure> {
        self.limits.set(limits);
        Ok(())
    }

    fn steps_spent(&self) -> u64 {
        0
    }

    fn vet(&self, text: &str) -> Result<Vetted, Failure> {
        Ok(self.loaded.examine(text, &self.limits())?.vetted.clone())
    }

    fn admit_write(&self, sql: &str) -> Result<(), Failure> {
        let limits = self.limits();
        vet::describe(sql, &mut *self.loaded.supplied(&limits)?, &limits).map(drop)
    }

    fn parameter_types(&self, sql: &str) -> Vec<Typed> {
        let limits = self.limits();
        let ids =
            self.loaded.supplied(&limits).and_then(|mut session| vet::describe(sql, &mut session, &limits));
        let ids = ids.unwrap_or_default();
        let names =
            self.query(&format!("SELECT format_type(unnest('{{{}}}'::oid[]), -1)", ids.iter().join(",")));
        let typed = |(name, &id): (&Value, &Id)| {
            Some(Typed {
                sql: name.as_str()?.to_owned(),
                shape: self.loaded.definitions.listing.shape(id, -1),
            })
        };
        names.iter().flat_map(|own| &own.values).zip(&ids).filter_map(typed).collect()
    }

    fn caveats(&self, _queries: &[&str]) -> Vec<String> {
        self.warnings.clone()
    }

    fn may_have_rows(&self) -> bool {
        !self.loaded.filled.is_empty()
    }

    fn is_sample(&self) -> bool {
        self.is_sample
    }

    fn query(&self, sql: &str) -> Outcome {
        self.ask(sql, &mut Listener::new(self.limits()))
    }

    fn each_row(&self, sql: &str, visit: &mut dyn FnMut(&[Value])) -> Result<(), Failure> {
        let mut listener = Listener::new(self.limits());
        listener.visit = Some(visit);
        self.ask(sql, &mut listener).map(drop)
    }

    fn count_orphans(&self, scope: &Scope, link: &Link) -> Result<usize, Failure> {
        keys::count_orphans(Dialect::Postgres, scope, link, |sql| self.query(sql))
    }

    fn sliced(&self, scope: &Scope, slices: &Slices, work: &mut dyn FnMut()) -> Result<(), Failure> {
        let policies: Vec<_> =
            slices.iter().enumerate().map(|(table, kept)| self.policy(scope, table, kept)).try_collect()?;
        self.hiding.replace(policies.concat());
        work();
        self.hiding.take();
        Ok(())
    }

    fn sandbox<'e>(&'e self, plan: Plan<'e>) -> Result<Box<dyn Sandbox + 'e>, Failure> {
        Ok(Box::new(PostgresSandbox::new(&self.loaded, plan)?))
    }

    fn fixtures(&self, exhibit: Exhibit<'_>) -> Vec<String> {
        vec![fixture::script(&self.loaded, exhibit, &self.limits())]
    }

    fn rebuild(&self, exhibit: Exhibit<'_>, script: &str, limits: Limits) -> Result<Rebuilt, Failure> {
        let (server, settings) = (&self.server, &self.loaded.settings);
        let make = || {
            Ok(Spare { session: Session::new(Scratch::new(server, settings)?, settings.clone()), uses: 0 })
        };
        let spare = Lease::new(&server.run_name, settings, "", make);
        let mut spare = spare.map_err(|error| Failure::new(Category::Storage, error.to_string()))?;
        fixture::rebuild(&self.loaded, &mut spare, exhibit, script, &limits)
    }

    fn stage(&self, script: &str, limits: Limits) -> Result<Box<dyn Stage>, Failure> {
        let script = Script { name: "the fixture", text: &format!("{}{script}", stage::HEADING), lack: None };
        let fresh = Self::load(self.server.clone(), script, &self.loaded.settings, limits);
        Ok(Box::new(PostgresStage::new(fresh.map_err(stage::unbuilt(limits))?.loaded, limits)))
    }

    fn scripts(&self, scope: &Scope) -> Scripts {
        let definitions = &self.loaded.definitions;
        Scripts {
            definitions: fixture::defining(definitions, &definitions.every_id()),
            triggers: fixture::ended(definitions.listing.triggers.iter().map(|trigger| &trigger.sql)),
            after_rows: fixture::foreign_keys(definitions, scope, true),
        }
    }
}

impl Catalog for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn table(&self, name: &str) -> Option<Result<Arc<Table>, String>> {
        self.loaded.definitions.table(self.loaded.definitions.entry(name)?).map(Ok)
    }

    fn view(&self, name: &str) -> Option<Definition> {
        let definitions = &self.loaded.definitions;
        Some(Definition {
            name: definitions.entry(name)?.name.clone(),
            sql: create_view(definitions.relation(name)?)?,
        })
    }

    fn table_names(&self) -> Vec<&str> {
        self.loaded.definitions.names(false)
    }
}
