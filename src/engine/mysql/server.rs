//! The server that a run uses, and the logins and databases that we make on it. Only these are ever dropped.

use std::sync::Arc;
use std::time::Instant;

use super::client::{self, Connection, Fault};
use super::recipe::recipe;
use crate::data::state::Output;
use crate::data::value::Value;
use crate::engine::kind::{EngineKind, Setup};
use crate::engine::limits::Limits;
use crate::engine::server::address::Address;
use crate::engine::server::fault::Administrator;
use crate::engine::server::pool::Pooled;
use crate::engine::server::private::Private;
use crate::engine::server::site::Site;
use crate::engine::server::{ENDING_TIME, GLANCE, STARTING_TIME};
use crate::support::error::Result;

const OLDEST_VERSION: [u32; 2] = [8, 4];

/// The logins of runs that were killed. A run that lives holds a lock under its name.
const LEFTOVERS: &str = "SELECT CONVERT(user USING utf8mb4) FROM mysql.user
    WHERE CONVERT(user USING utf8mb4) RLIKE '^isitright_[0-9a-f]{12}_[0-9a-f]{8}$' AND IS_FREE_LOCK(left(user, 22))";

/// One of the databases that belong to a login.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Room {
    /// Where the script has run.
    Supplied,
    /// For states: without triggers or foreign keys, and with rows in the order of their loading.
    Bench,
    Triggered,
    Fixture,
}

const ROOMS: [Room; 4] = [Room::Supplied, Room::Bench, Room::Triggered, Room::Fixture];

impl Room {
    pub fn of(self, login: &str) -> String {
        format!("{login}_{}", self as u8)
    }
}

pub struct Server {
    administrator: Administrator<Connection>,
    pub site: Site,
    /// The start of the name of all that we make.
    pub run_name: String,
    /// Whether a GRANT takes an underscore in a database's name for any character.
    has_wildcards: bool,
    pub version: String,
    pub chores: Limits,
}

/// It has no privilege outside its own databases.
pub struct Login {
    pub server: Arc<Server>,
    pub name: String,
    password: String,
    owner: u32,
}

fn admit_version(version: &str) -> std::result::Result<(), String> {
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|own| own.parse().ok()).collect();
    match numbers[..] >= OLDEST_VERSION[..] && !version.contains("MariaDB") {
        true => Ok(()),
        false => Err(format!("it is version {version}, and MySQL 8.4 or later is needed")),
    }
}

fn dropping(login: &str) -> Vec<String> {
    let rooms = ROOMS.iter().map(|room| format!("DROP DATABASE IF EXISTS {}", room.of(login)));
    rooms.chain([format!("DROP USER IF EXISTS {login}")]).collect()
}

impl Server {
    pub fn start(setup: &Setup, limits: Limits) -> Result<Self> {
        let site = Site::of(setup, EngineKind::Mysql, &recipe(limits.memory_bytes), |private| {
            Address::of_socket(
                EngineKind::Mysql,
                private.folder.join("socket").to_string_lossy().into_owned(),
                "root",
                "",
            )
        })?;
        let run_name = format!("isitright_{:012x}", rand::random::<u64>() >> 16);
        let (administrator, (has_wildcards, version)) = (Administrator::new(None), Default::default());
        let mut server =
            Self { administrator, site, run_name, has_wildcards, version, chores: limits.for_chores() };
        let asked = server
            .administer(&["SELECT version(), @@partial_revokes"])
            .map_err(|fault| server.site.unreachable(fault))?;
        server.version = asked[0].values.iter().filter_map(Value::as_str).collect();
        server.has_wildcards = asked[0].values.contains(&Value::Integer(0));
        admit_version(&server.version).map_err(|cause| server.site.error(cause))?;
        // One that cannot be seen or dropped does this run no harm.
        for listed in server.administer(&[LEFTOVERS]).unwrap_or_default() {
            listed
                .values
                .iter()
                .filter_map(Value::as_str)
                .for_each(|login| drop(server.administer(&dropping(login))));
        }
        Ok(server)
    }

    fn connect(&self, address: &Address) -> std::result::Result<Connection, Fault> {
        let start = Instant::now();
        loop {
            let (restarts, result) = (self.restarts(), client::connect(address, self.chores));
            let (Some(private), Err(fault)) = (&self.site.private, &result) else { return result };
            let is_down =
                matches!(fault, Fault::Lost(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused);
            match fault {
                _ if start.elapsed() > STARTING_TIME => return result,
                _ if fault.is_out_of_memory() || (is_down && !private.is_serving()) => {
                    private.restart(restarts)
                }
                Fault::Lost(_) => std::thread::sleep(GLANCE),
                _ => return result,
            }
        }
    }

    /// The statements may run twice.
    fn administer(&self, statements: &[impl AsRef<str>]) -> std::result::Result<Vec<Output>, Fault> {
        let connect = || {
            let mut connection = self.connect(&self.site.address)?;
            connection.run(&[format!("DO GET_LOCK('{}', 0)", self.run_name)], self.chores).map(|_| connection)
        };
        self.administrator.with(connect, |connection| connection.run(statements, self.chores))
    }

    pub fn restarts(&self) -> usize {
        self.site.private.as_ref().map_or(0, Private::restarts)
    }

    /// Does nothing to a server that is not ours, or that has restarted since there were `restarts`.
    pub fn restart(&self, restarts: usize) {
        self.site.private.iter().for_each(|private| private.restart(restarts));
    }
}

impl Pooled for Server {
    fn note_ending(&self) {
        self.site.note_ending();
    }
}

impl Login {
    pub fn new(server: &Arc<Server>) -> Result<Self> {
        let name = format!("{}_{:08x}", server.run_name, rand::random::<u32>());
        // A server may insist on every kind of character.
        let password = if server.site.is_private() {
            String::new()
        } else {
            format!("Aa0-{:032x}", rand::random::<u128>())
        };
        let mut statements = vec![format!("CREATE USER IF NOT EXISTS {name} IDENTIFIED BY '{password}'")];
        let rights = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES, CREATE VIEW, SHOW VIEW, TRIGGER, \
            CREATE ROUTINE, ALTER ROUTINE, EXECUTE, CREATE TEMPORARY TABLES";
        let only = |room: Room| room.of(&name).replace('_', if server.has_wildcards { "\\_" } else { "_" });
        statements.extend(ROOMS.map(|room| format!("GRANT {rights} ON `{}`.* TO {name}", only(room))));
        let login = Self { server: server.clone(), name, password, owner: std::process::id() };
        let made = server.administer(&statements);
        made.map(|_| login).map_err(|fault| {
            server
                .site
                .error(format!("a login cannot be made, which needs CREATE USER and GRANT OPTION: {fault}"))
        })
    }

    pub fn connect(&self) -> std::result::Result<Connection, Fault> {
        let (user, password) = (self.name.clone(), self.password.clone());
        self.server.connect(&Address {
            user,
            password,
            database: String::new(),
            ..self.server.site.address.clone()
        })
    }

    /// Ends a connection that we have given up. A login can see and end only its own.
    pub fn end(&self, id: u64, restarts: usize) {
        let (start, chores) = (Instant::now(), self.server.chores);
        let Some(mut other) = self.connect().ok().filter(|_| restarts == self.server.restarts()) else {
            return;
        };
        // It is refused once the connection is gone.
        while other.run(&[format!("KILL {id}")], chores).is_ok() {
            if start.elapsed() > ENDING_TIME {
                return self.server.restart(restarts);
            }
            std::thread::sleep(GLANCE);
        }
    }
}

impl Drop for Login {
    fn drop(&mut self) {
        if self.server.site.must_drop(self.owner) {
            // A later run drops what this one could not.
            let _ = self.server.administer(&dropping(&self.name));
        }
    }
}
