//! A script or a live database, copied to a scratch database and put behind the seam.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::bench::{self, Bench};
use super::client::Listener;
use super::loaded::Loaded;
use super::sandbox::MysqlSandbox;
use super::server::{Room, Server};
use super::session::{Place, Step};
use super::stage::MysqlStage;
use super::{fixture, instruments, live, settings, vet};
use crate::data::schema::{Definition, Link, Scope, Table};
use crate::data::value::Value;
use crate::engine::server::address::Address;
use crate::engine::server::pool::{self, Lease};
use crate::engine::server::settings::Settings;
use crate::engine::server::{SLOWER_LOADING, keys, sample};
use crate::engine::{
    Engine, EngineInfo, EngineKind, Exhibit, Failure, Limits, Outcome, Plan, Rebuilt, Sandbox, Scripts,
    Setup, Slices, Stage, Vetted, stage,
};
use crate::sql::closure::Catalog;
use crate::sql::dialect::Dialect;
use crate::support::error::{self, Error};

pub struct Mysql {
    name: String,
    server: Arc<Server>,
    loaded: Lease<Loaded>,
    script_bytes: usize,
    limits: Cell<Limits>,
    /// While only some slices are to be seen, the statements that copy them to the bench.
    slicing: RefCell<Option<Vec<String>>>,
    is_sample: bool,
}

impl Mysql {
    /// Fails if there is no server to be had.
    pub fn reach(setup: &Setup, limits: Limits) -> error::Result<()> {
        settings::of(&setup.settings)?;
        pool::keep_servers().server(setup, limits, Server::start).map(drop)
    }

    pub fn from_script(name: &str, text: &str, setup: &Setup, limits: Limits) -> error::Result<Self> {
        Self::load(name, text, &settings::of(&setup.settings)?, setup, limits)
    }

    pub fn from_live(url: &str, setup: &Setup, limits: Limits) -> error::Result<Self> {
        let address =
            Address::parse(url, EngineKind::Mysql).map_err(|cause| Error::input("the database", cause))?;
        let name = address.to_string();
        let copy = live::copy(&address, limits).map_err(|failure| Error::input(&name, failure))?;
        let settings = settings::of(BTreeMap::from_iter(copy.settings).iter().chain(&setup.settings))?;
        // The time that copying took is not the script's.
        let loaded = Self::load(
            &name,
            &copy.script,
            &settings,
            setup,
            Limits { deadline: limits.for_chores().deadline, ..limits },
        )?;
        loaded.limits.set(limits);
        Ok(Self { is_sample: copy.is_sample, ..loaded })
    }

    fn load(
        name: &str,
        text: &str,
        settings: &Settings,
        setup: &Setup,
        limits: Limits,
    ) -> error::Result<Self> {
        let keeper = pool::keep_servers();
        let (server, limits) =
            (keeper.server(setup, limits, Server::start)?, limits.with_time_for(text.len() * SLOWER_LOADING));
        let loaded = Lease::new(&server.run_name, settings, text, || {
            Loaded::new(&server, name, text, settings, limits)
        })?;
        let limits = limits.for_supplied_rows(text.len()).into();
        Ok(Self {
            name: name.to_owned(),
            server,
            loaded,
            script_bytes: text.len(),
            limits,
            slicing: None.into(),
            is_sample: false,
        })
    }

    fn ask(&self, sql: &str, listener: &mut Listener<'_>) -> Outcome {
        let (slicing, sql) = (self.slicing.borrow(), instruments::runnable(sql));
        let place = Place {
            room: if slicing.is_some() { Room::Bench } else { Room::Supplied },
            steps: self.limits().steps,
        };
        let steps = slicing
            .iter()
            .flatten()
            .map(String::as_str)
            .chain([&sql, "ROLLBACK"])
            .map(Step::once)
            .collect_vec();
        let outcomes =
            self.loaded.session.borrow_mut().fly(&steps, place, listener).into_iter().take(steps.len() - 1);
        Ok(outcomes.try_collect::<_, Vec<_>, _>()?.swap_remove(steps.len() - 2))
    }

    fn copying(&self, scope: &Scope, table: usize, kept: &[Range<usize>]) -> Vec<String> {
        let (own, quote) = (&scope.tables[table].table, |name: &str| Dialect::Mysql.quote(name));
        let columns = own
            .columns
            .iter()
            .filter(|column| column.generated.is_none())
            .map(|column| quote(&column.name))
            .join(", ");
        let conditions = scope
            .links_back_from(table)
            .map(|link| Dialect::Mysql.has_parent(scope, link))
            .chain(["TRUE".to_owned()])
            .join(" AND ");
        let (written, database) = (&own.written, Room::Supplied.of(&self.loaded.session.borrow().login.name));
        let copy = |range: &Range<usize>| {
            let slice =
                format!("SELECT {columns} FROM {database}.{written} LIMIT {}, {}", range.start, range.len());
            format!("INSERT INTO {written} ({columns}) SELECT {columns} FROM ({slice}) c WHERE {conditions}")
        };
        kept.iter().map(copy).collect()
    }
}

impl Engine for Mysql {
    fn name(&self) -> &str {
        &self.name
    }

    fn info(&self) -> EngineInfo {
        let settings = self.loaded.session.borrow().settings.recorded();
        EngineInfo { name: EngineKind::Mysql, version: self.server.version.clone(), settings }
    }

    fn view_names(&self) -> Vec<&str> {
        self.loaded.definitions.views.iter().map(|own| own.name.as_str()).collect()
    }

    fn written(&self, name: &str) -> String {
        let definitions = &self.loaded.definitions;
        let own =
            definitions.table(name).map(|own| &own.name).or(definitions.view(name).map(|own| &own.name));
        Dialect::Mysql.name(own.map_or(name, String::as_str)).into_owned()
    }

    fn supplied_bytes(&self) -> usize {
        if self.may_have_rows() { self.script_bytes } else { 0 }
    }

    fn start_afresh(&self, limits: Limits) -> Result<(), Failure> {
        self.loaded.session.borrow_mut().forget_statements();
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
        self.loaded.examine(text, &self.limits())
    }

    fn admit_write(&self, sql: &str) -> Result<(), Failure> {
        vet::admit_write(sql, &mut self.loaded.session.borrow_mut(), &self.limits())
    }

    fn caveats(&self, _queries: &[&str]) -> Vec<String> {
        self.is_sample.then(sample::warning).into_iter().collect()
    }

    fn may_have_rows(&self) -> bool {
        self.loaded.has_rows
    }

    fn is_sample(&self) -> bool {
        self.is_sample
    }

    fn query(&self, sql: &str) -> Outcome {
        self.ask(sql, &mut Listener::new(self.limits()))
    }

    fn each_row(&self, sql: &str, visit: &mut dyn FnMut(&[Value])) -> Result<(), Failure> {
        self.ask(sql, &mut Listener { limits: self.limits(), visit: Some(visit) }).map(drop)
    }

    fn count_orphans(&self, scope: &Scope, link: &Link) -> Result<usize, Failure> {
        keys::count_orphans(Dialect::Mysql, scope, link, |sql| self.query(sql))
    }

    fn sliced(&self, scope: &Scope, slices: &Slices, work: &mut dyn FnMut()) -> Result<(), Failure> {
        bench::furnish(&self.loaded, scope, &[], &self.limits())?;
        self.slicing.replace(Some(
            slices.iter().enumerate().flat_map(|(table, kept)| self.copying(scope, table, kept)).collect(),
        ));
        work();
        self.slicing.take();
        Ok(())
    }

    fn sandbox<'e>(&'e self, plan: Plan<'e>) -> Result<Box<dyn Sandbox + 'e>, Failure> {
        Ok(Box::new(MysqlSandbox::new(Bench::new(&self.loaded, plan)?)))
    }

    fn fixtures(&self, exhibit: Exhibit<'_>) -> Vec<String> {
        let may_fail = exhibit.is_lax || exhibit.scope.links.iter().any(|link| link.parent >= link.child);
        [true]
            .into_iter()
            .chain(may_fail.then_some(false))
            .map(|checks_rows| fixture::script(&self.loaded, exhibit, checks_rows))
            .collect()
    }

    fn rebuild(&self, exhibit: Exhibit<'_>, script: &str, limits: Limits) -> Result<Rebuilt, Failure> {
        fixture::rebuild(&self.loaded, exhibit, script, &limits)
    }

    fn stage(&self, script: &str, limits: Limits) -> Result<Box<dyn Stage>, Failure> {
        let (text, settings) =
            (format!("{}{script}", stage::HEADING), self.loaded.session.borrow().settings.clone());
        let make = || Loaded::new(&self.server, "the fixture", &text, &settings, limits);
        let fresh =
            Lease::new(&self.server.run_name, &settings, &text, make).map_err(stage::unbuilt(limits))?;
        Ok(Box::new(MysqlStage::new(fresh, limits)?))
    }

    fn scripts(&self, _scope: &Scope) -> Scripts {
        let definitions = &self.loaded.definitions;
        let programs = definitions.routines.iter().chain(&definitions.views).map(|own| own.sql.as_str());
        let settings = &self.loaded.session.borrow().settings;
        let made = |sql: &str| fixture::making(definitions, sql, settings);
        let things = definitions.tables.iter().map(|own| own.sql.as_str()).chain(programs).map(made);
        Scripts {
            definitions: [fixture::ended(fixture::UNCHECKED)].into_iter().chain(things).collect(),
            triggers: definitions.triggers.iter().map(|own| made(&own.definition.sql)).collect(),
            after_rows: String::new(),
        }
    }
}

impl Catalog for Mysql {
    fn dialect(&self) -> Dialect {
        Dialect::Mysql
    }

    fn table(&self, name: &str) -> Option<Result<Arc<Table>, String>> {
        self.loaded.definitions.table(name).cloned().map(Ok)
    }

    fn view(&self, name: &str) -> Option<Definition> {
        self.loaded.definitions.view(name).cloned()
    }

    fn table_names(&self) -> Vec<&str> {
        self.loaded.definitions.tables.iter().map(|own| own.name.as_str()).collect()
    }
}
