//! A private connection together with the statements that it runs over and over.

use rusqlite::Statement;

use super::failure::Failure;
use super::limits::Limits;
use super::session::Session;
use crate::data::state::Output;
use crate::data::value::Value;

type Statements<'a> = Vec<Statement<'a>>;

self_cell::self_cell!(
    struct Connected {
        owner: Session,
        #[not_covariant]
        dependent: Statements,
    }
);

/// A statement of the [`Prepared`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(usize);

pub struct Prepared(Connected);

impl Prepared {
    /// An empty database in memory.
    pub fn new(limits: Limits) -> Result<Self, Failure> {
        Ok(Self(Connected::new(Session::in_memory(limits)?, |_| Vec::new())))
    }

    pub(super) fn session(&self) -> &Session {
        self.0.borrow_owner()
    }

    /// Takes our own text, or text made from a query that has been vetted.
    pub fn prepare(&mut self, sql: &str) -> Result<Handle, Failure> {
        self.0.with_dependent_mut(|session, statements| {
            statements.push(session.prepare(sql)?);
            Ok(Handle(statements.len() - 1))
        })
    }

    pub fn run(&mut self, handle: Handle, parameters: &[Value]) -> Result<Output, Failure> {
        self.0.with_dependent_mut(|session, statements| session.run(&mut statements[handle.0], parameters))
    }

    /// The value of an expression that reads no table.
    pub fn evaluate(&self, expression: &str) -> Option<Value> {
        self.session().query(&format!("SELECT {expression}"), &[]).ok()?.values.into_iter().next()
    }
}
