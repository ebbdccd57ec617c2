//! Keeps servers and idle databases for as long as a run lasts, so that it starts one server and loads a script once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use super::loaded::{Loaded, Script};
use super::server::{Scratch, Server};
use super::session::Session;
use super::settings::Settings;
use crate::engine::kind::Setup;
use crate::engine::limits::Limits;
use crate::support::error::Result;

/// Each holds a server process and about 8 MB of disk.
const MOST_IDLE: usize = 24;

static POOL: Mutex<Pool> =
    Mutex::new(Pool { keepers: 0, owner: 0, servers: Vec::new(), scripts: Vec::new(), spares: Vec::new() });

/// A server's name, the settings, and the digest of a script.
type Key = (String, Settings, [u8; 32]);

struct Pool {
    keepers: usize,
    /// A fork of this process may share its servers, but not its databases.
    owner: u32,
    /// Each with what was asked of it, and its limit on memory.
    servers: Vec<((Setup, usize), Arc<Server>)>,
    scripts: Vec<(Key, Loaded)>,
    spares: Vec<(Key, Spare)>,
}

/// An empty database, in which fixtures are tried and rolled back.
pub struct Spare {
    pub session: Session,
    pub uses: usize,
}

fn pool() -> MutexGuard<'static, Pool> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if std::mem::replace(&mut pool.owner, std::process::id()) != std::process::id() {
        (pool.servers, pool.scripts, pool.spares) = Default::default();
    }
    pool
}

pub struct Keeper(());

pub fn keep_servers() -> Keeper {
    pool().keepers += 1;
    Keeper(())
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let mut pool = pool();
        pool.keepers -= 1;
        if pool.keepers == 0 {
            pool.servers.iter().for_each(|(_, server)| server.note_ending());
            (pool.scripts, pool.spares, pool.servers) = Default::default();
        }
    }
}

impl Keeper {
    pub fn server(&self, setup: &Setup, limits: Limits) -> Result<Arc<Server>> {
        let memory_bytes = if setup.server.is_some() { 0 } else { limits.memory_bytes };
        let (wish, mut pool) =
            ((Setup { settings: Default::default(), ..setup.clone() }, memory_bytes), pool());
        if let Some((_, server)) = pool.servers.iter().find(|(own, _)| *own == wish) {
            return Ok(server.clone());
        }
        let server = Arc::new(Server::start(setup, limits)?);
        pool.servers.push((wish, server.clone()));
        Ok(server)
    }
}

/// Fails if there is no server to be had.
pub fn reach(setup: &Setup, limits: Limits) -> Result<()> {
    Settings::chosen(&setup.settings)?;
    keep_servers().server(setup, limits).map(drop)
}

/// A database that goes back to the pool when it is dropped.
pub struct Lease<T> {
    held: Option<(Key, T)>,
    shelf: fn(&mut Pool) -> &mut Vec<(Key, T)>,
    owner: u32,
    _keeper: Keeper,
}

impl<T> Lease<T> {
    fn new(
        key: Key,
        shelf: fn(&mut Pool) -> &mut Vec<(Key, T)>,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Self> {
        let _keeper = keep_servers();
        let idle = {
            let mut pool = pool();
            let idle = shelf(&mut pool);
            idle.iter().rposition(|(own, _)| *own == key).map(|at| idle.remove(at))
        };
        let held = idle.map_or_else(|| make().map(|made| (key, made)), Ok)?;
        Ok(Self { held: Some(held), shelf, owner: std::process::id(), _keeper })
    }
}

pub fn loaded(
    server: &Arc<Server>,
    script: Script<'_>,
    settings: &Settings,
    limits: Limits,
) -> Result<Lease<Loaded>> {
    let key = (server.run_name.clone(), settings.clone(), Sha256::digest(script.text).into());
    Lease::new(key, |pool| &mut pool.scripts, || Loaded::new(server, script, settings, limits))
}

pub fn spare(server: &Arc<Server>, settings: &Settings) -> Result<Lease<Spare>> {
    let make =
        || Ok(Spare { session: Session::new(Scratch::new(server, settings)?, settings.clone()), uses: 0 });
    Lease::new((server.run_name.clone(), settings.clone(), [0; 32]), |pool| &mut pool.spares, make)
}

impl<T> std::ops::Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.held.as_ref().expect("it is held until it is dropped").1
    }
}

impl<T> std::ops::DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.held.as_mut().expect("it is held until it is dropped").1
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        // Dropping a database takes a while, so it waits until the pool is unlocked.
        let _oldest = {
            let mut pool = pool();
            let idle = (self.shelf)(&mut pool);
            idle.extend(self.held.take().filter(|_| self.owner == std::process::id()));
            (idle.len() > MOST_IDLE).then(|| idle.remove(0))
        };
    }
}
