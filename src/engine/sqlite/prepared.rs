//! A private connection together with the statements that it runs over and over.

use rusqlite::Statement;

use super::session::Session;
use crate::data::state::{Output, Row};
use crate::data::value::Value;
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::engine::sandbox::Handle;

type Statements<'a> = Vec<Statement<'a>>;

self_cell::self_cell!(
    struct Connected {
        owner: Session,
        #[not_covariant]
        dependent: Statements,
    }
);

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

    /// Runs a statement that returns nothing with the values of each row, under one allowance of steps.
    pub fn run_for_each(&mut self, handle: Handle, rows: &[Row]) -> Result<(), Failure> {
        self.0.with_dependent_mut(|session, statements| session.run_for_each(&mut statements[handle.0], rows))
    }

    pub fn run(&mut self, handle: Handle, parameters: &[Value]) -> Result<Output, Failure> {
        self.0.with_dependent_mut(|session, statements| session.run(&mut statements[handle.0], parameters))
    }
}
