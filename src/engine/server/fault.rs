//! What can go wrong on a connection to a server, and the second try that a lost one gets.

use std::fmt::Display;
use std::io;
use std::sync::{Mutex, PoisonError};

use crate::engine::failure::{Category, Failure};
use crate::support::error::{self, Error};

#[derive(Debug, thiserror::Error)]
pub enum Fault<Refusal> {
    /// The server refused a statement. The connection lives on.
    #[error("{0}")]
    Refused(Refusal),
    #[error("{0}")]
    Lost(#[from] io::Error),
    /// We stopped listening, and the server may still be at work.
    #[error("{0}")]
    Abandoned(#[from] Failure),
}

impl<Refusal> Fault<Refusal> {
    /// `of_refusal` says what kind of failure one of the server's own errors is.
    pub fn failure_by(self, of_refusal: impl FnOnce(Refusal) -> Failure) -> Failure {
        match self {
            Self::Refused(refusal) => of_refusal(refusal),
            Self::Lost(cause) => {
                Failure::new(Category::Limit, format!("the server's process ended: {cause}"))
            }
            Self::Abandoned(failure) => failure,
        }
    }
}

/// Loads the script of that name. The inner error is a lost connection, since another case may bring the server down.
pub fn load_with_a_retry<T, Refusal: Display>(
    name: &str,
    load: impl Fn() -> error::Result<Result<T, Fault<Refusal>>>,
) -> error::Result<T> {
    load()?.or_else(|_| load()?.map_err(|cause| Error::input(name, cause)))
}

/// The connection that makes and drops our logins, with the process that opened it. A fork must not speak on it.
pub struct Administrator<Connection>(Mutex<Option<(u32, Connection)>>);

impl<Connection> Administrator<Connection> {
    pub fn new(connection: Option<Connection>) -> Self {
        Self(Mutex::new(connection.map(|own| (std::process::id(), own))))
    }

    /// The work may be done twice.
    pub fn with<T, Refusal>(
        &self,
        connect: impl Fn() -> Result<Connection, Fault<Refusal>>,
        work: impl Fn(&mut Connection) -> Result<T, Fault<Refusal>>,
    ) -> Result<T, Fault<Refusal>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut attempt = || {
            let own = kept.take().filter(|(owner, _)| *owner == std::process::id());
            let mut connection = own.map_or_else(&connect, |(_, connection)| Ok(connection))?;
            let result = work(&mut connection);
            *kept =
                matches!(result, Ok(_) | Err(Fault::Refused(_))).then(|| (std::process::id(), connection));
            result
        };
        attempt().or_else(|fault| if matches!(fault, Fault::Lost(_)) { attempt() } else { Err(fault) })
    }
}
