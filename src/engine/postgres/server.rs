//! The server that a run uses, and the roles and databases that we make on it. Only these are ever dropped.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::client::{self, Connection, Fault, Listener, Step};
use super::recipe::{ADMINISTRATOR, recipe};
use super::settings::{ICU_LOCALE, LOCALE};
use crate::data::value::Value;
use crate::engine::kind::{EngineKind, Setup};
use crate::engine::limits::Limits;
use crate::engine::server::address::Address;
use crate::engine::server::fault::Administrator;
use crate::engine::server::pool::Pooled;
use crate::engine::server::settings::Settings;
use crate::engine::server::site::Site;
use crate::engine::server::{ENDING_TIME, GLANCE, STARTING_TIME};
use crate::sql::dialect::Dialect;
use crate::support::error::Result;

const OLDEST_VERSION: u32 = 15;

/// The roles and databases of runs that were killed. A run that lives has a session under its name.
const LEFTOVERS: &str = "
    SELECT format(kind, name) FROM (
        SELECT 1, 'DROP DATABASE %I', datname FROM pg_database WHERE pg_has_role(datdba, 'MEMBER')
        UNION ALL SELECT 2, 'DROP ROLE %I', rolname FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')) AS made (turn, kind, name)
    WHERE name ~ '^isitright_[0-9a-f]{16}_[0-9]+$'
      AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = left(name, 26))
    ORDER BY turn";

pub struct Server {
    administrator: Administrator<Connection>,
    pub site: Site,
    /// The start of the name of all that we make.
    pub run_name: String,
    made: AtomicUsize,
    pub version: String,
    pub chores: Limits,
}

/// A login without privileges.
pub struct Role {
    pub server: Arc<Server>,
    name: String,
    password: String,
    owner: u32,
}

/// A database that such a role owns.
pub struct Scratch {
    name: String,
    pub role: Arc<Role>,
    owner: u32,
}

pub fn text(text: &str) -> String {
    Dialect::Postgres.literal(&Value::text(text))
}

/// Fails on a server that is too old.
pub fn admit_version(version: &str) -> std::result::Result<(), String> {
    let major =
        version.split(|own: char| !own.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
    match major {
        Some(OLDEST_VERSION..) => Ok(()),
        _ => Err(format!("it is version {version}, and {OLDEST_VERSION} or later is needed")),
    }
}

impl Server {
    pub fn start(setup: &Setup, limits: Limits) -> Result<Self> {
        let site = Site::of(setup, EngineKind::Postgres, &recipe(limits.memory_bytes), |private| {
            Address::of_socket(
                EngineKind::Postgres,
                private.folder.to_string_lossy().into_owned(),
                ADMINISTRATOR,
                "postgres",
            )
        })?;
        let run_name = format!("isitright_{:016x}", rand::random::<u64>());
        let (administrator, (made, version)) = (Administrator::new(None), Default::default());
        let mut server = Self { administrator, site, run_name, made, version, chores: limits.for_chores() };
        let mut connection =
            server.connect(&server.site.address, &[]).map_err(|fault| server.site.unreachable(fault))?;
        admit_version(&connection.version).map_err(|cause| server.site.error(cause))?;
        if !server.site.is_private() {
            let leftovers =
                connection.fly(&[Step::once(LEFTOVERS)], &mut Listener::new(server.chores)).outputs;
            // One that cannot be dropped does this run no harm.
            for sql in leftovers.iter().flat_map(|listed| &listed.values).filter_map(Value::as_str) {
                let _ = connection.execute(sql, "", server.chores);
            }
        }
        server.version.clone_from(&connection.version);
        server.administrator = Administrator::new(Some(connection));
        Ok(server)
    }

    fn connect(
        &self,
        address: &Address,
        settings: &[(&str, &str)],
    ) -> std::result::Result<Connection, Fault> {
        let (start, settings) =
            (Instant::now(), [settings, &[("application_name", &self.run_name)]].concat());
        loop {
            let result = client::connect(address, &settings, self.chores);
            let is_starting = |fault: &Fault| {
                fault.code() == "57P03" || (self.site.is_private() && matches!(fault, Fault::Lost(_)))
            };
            if !result.as_ref().is_err_and(is_starting) || start.elapsed() > STARTING_TIME {
                return result;
            }
            std::thread::sleep(GLANCE);
        }
    }

    fn administer(&self, sql: &str) -> std::result::Result<(), Fault> {
        let connect = || self.connect(&self.site.address, &[]);
        self.administrator.with(connect, |connection| connection.execute(sql, "", self.chores))
    }

    /// Ends a process whose connection we have given up.
    pub fn end_process(&self, process: i32) {
        let ask = format!(
            "SELECT pg_terminate_backend(pid, {}) FROM pg_stat_activity WHERE pid = {process} AND starts_with(usename, '{}')",
            ENDING_TIME.as_millis(),
            self.run_name
        );
        let Ok(mut connection) = self.connect(&self.site.address, &[]) else { return };
        let is_there = format!("SELECT FROM pg_stat_activity WHERE pid = {process}");
        let mut run =
            |sql: &str| connection.fly(&[Step::once(sql)], &mut Listener::new(self.chores)).outputs.pop();
        if run(&ask).is_some_and(|ended| ended.values == [Value::Integer(0)])
            && run(&is_there).is_some_and(|own| !own.is_empty())
        {
            self.site.private.iter().for_each(|private| private.kill(process));
        }
    }

    /// The process's id keeps the names of a fork apart.
    fn new_name(&self) -> String {
        format!("{}_{}{:06}", self.run_name, std::process::id(), self.made.fetch_add(1, Ordering::Relaxed))
    }

    fn drop_made(&self, owner: u32, sql: &str) {
        if self.site.must_drop(owner) {
            // A later run drops what this one could not.
            let _ = self.administer(sql);
        }
    }
}

impl Pooled for Server {
    fn note_ending(&self) {
        self.site.note_ending();
    }
}

impl Scratch {
    /// An empty database, with a role of its own.
    pub fn new(server: &Arc<Server>, settings: &Settings) -> Result<Self> {
        let password =
            if server.site.is_private() { String::new() } else { format!("{:032x}", rand::random::<u128>()) };
        let role =
            Role { server: server.clone(), name: server.new_name(), password, owner: std::process::id() };
        let Role { name, password, .. } = &role;
        let made =
            server.administer(&format!("CREATE ROLE {name} LOGIN PASSWORD '{password}' ROLE CURRENT_USER"));
        made.map_err(|fault| {
            server.site.error(format!("a role cannot be made, which needs CREATEROLE: {fault}"))
        })?;
        let locale = settings.get(LOCALE);
        let icu = settings
            .changed(ICU_LOCALE)
            .map_or("libc".to_owned(), |icu| format!("icu ICU_LOCALE {}", text(icu)));
        let options =
            format!("TEMPLATE template0 ENCODING 'UTF8' LOCALE {} LOCALE_PROVIDER {icu}", text(locale));
        Self::make(role.into(), &options)
            .map_err(|fault| server.site.error(format!("a database cannot be made: {fault}")))
    }

    /// Nobody may be connected to it.
    pub fn copy(&self) -> std::result::Result<Self, Fault> {
        Self::make(self.role.clone(), &format!("TEMPLATE {}", self.name))
    }

    fn make(role: Arc<Role>, options: &str) -> std::result::Result<Self, Fault> {
        let (name, server) = (role.server.new_name(), role.server.clone());
        // Copying files is three times as fast, but forces checkpoints on the whole server.
        let strategy = if server.site.is_private() { "file_copy" } else { "wal_log" };
        let sql = format!("CREATE DATABASE {name} OWNER {} {options} STRATEGY {strategy}", role.name);
        let scratch = Self { name, role, owner: std::process::id() };
        server.administer(&sql).map(|()| scratch)
    }

    pub fn connect(&self, settings: &[(&str, &str)]) -> std::result::Result<Connection, Fault> {
        let Role { server, name, password, .. } = &*self.role;
        let (user, password, database) = (name.clone(), password.clone(), self.name.clone());
        server.connect(&Address { user, password, database, ..server.site.address.clone() }, settings)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.role
            .server
            .drop_made(self.owner, &format!("DROP DATABASE IF EXISTS {} WITH (FORCE)", self.name));
    }
}

impl Drop for Role {
    fn drop(&mut self) {
        self.server.drop_made(self.owner, &format!("DROP ROLE IF EXISTS {}", self.name));
    }
}
