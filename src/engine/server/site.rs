//! Where a run's server is: at an address that the user gave, or in a folder of our own.

use std::sync::atomic::{AtomicBool, Ordering};

use super::address::Address;
use super::private::{Private, Recipe};
use crate::engine::kind::{EngineKind, Setup};
use crate::support::error::{Error, Result};

pub struct Site {
    pub address: Address,
    pub private: Option<Private>,
    kind: EngineKind,
    is_ending: AtomicBool,
}

impl Site {
    /// Starts a private server unless the setup names another. `address_of` says how that is reached.
    pub fn of(
        setup: &Setup,
        kind: EngineKind,
        recipe: &Recipe,
        address_of: impl FnOnce(&Private) -> Address,
    ) -> Result<Self> {
        let (address, private) = match &setup.server {
            Some(url) => (Address::parse(url, kind).map_err(|cause| Error::input("server", cause))?, None),
            None => {
                let private = Private::start(recipe, setup.programs.as_deref())?;
                (address_of(&private), Some(private))
            }
        };
        Ok(Self { address, private, kind, is_ending: AtomicBool::new(false) })
    }

    pub fn is_private(&self) -> bool {
        self.private.is_some()
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        if self.is_private() {
            Error::input(self.kind.title(), cause)
        } else {
            Error::input(&self.address, cause)
        }
    }

    /// For a first connection that fails. A private server's log says more than the fault does.
    pub fn unreachable(&self, fault: impl ToString) -> Error {
        self.private.as_ref().map_or_else(|| self.error(fault), Private::failure)
    }

    /// A private server then goes whole, so nothing on it needs to be dropped.
    pub fn note_ending(&self) {
        self.is_ending.store(self.is_private(), Ordering::Relaxed);
    }

    /// Whether this process is to drop what the process `owner` made. A fork leaves its parent's things alone.
    pub fn must_drop(&self, owner: u32) -> bool {
        owner == std::process::id() && !self.is_ending.load(Ordering::Relaxed)
    }
}
