//! One pair of queries, tried on the states of a bank as they are.

use crate::check::oracle::{Effort, Grade, Oracle, Problem, Rejection, Rigor, Verdict};
use crate::check::search::Side;
use crate::data::state::{Output, TableRows};
use crate::engine::Failure;

pub enum Outcome {
    Same,
    Tie,
    Refuted([Output; 2]),
    /// The pair could not be compared on the state.
    Failed(String),
}

pub struct Trial<'a>(Oracle<'a>);

impl<'a> Trial<'a> {
    /// A bank's states have passed the rules and the triggers already.
    pub fn new(problem: &'a Problem<'a>) -> Result<Self, Failure> {
        Oracle::new(problem, Rigor::SchemaOnly).map(Self)
    }

    pub fn on(&mut self, tables: &[TableRows], effort: Effort) -> Outcome {
        let state = self.0.problem.scope.project(tables);
        match self.0.judge(&state) {
            Verdict::Same(_) => Outcome::Same,
            Verdict::Differs(outputs) => match self.0.firmness(&state, &outputs, effort) {
                Ok(firmness) if firmness.grade > Grade::Tie => Outcome::Refuted(outputs),
                Ok(_) | Err(Rejection::VersionDependent) => Outcome::Tie,
                Err(rejection) => Outcome::Failed(rejection.to_string()),
            },
            Verdict::CandidateFails(_, failure) => {
                Outcome::Failed(format!("the {} fails: {failure}", Side::Candidate))
            }
            Verdict::Rejected(rejection) => Outcome::Failed(rejection.to_string()),
        }
    }

    pub fn is_refuted_by(&mut self, tables: &[TableRows], effort: Effort) -> bool {
        matches!(self.on(tables, effort), Outcome::Refuted(_))
    }

    /// Whether the outputs differ at all, which is much quicker to tell.
    pub fn differs_on(&mut self, tables: &[TableRows]) -> bool {
        matches!(self.0.judge(&self.0.problem.scope.project(tables)), Verdict::Differs(_))
    }

    /// Whether the queries could tell two states apart.
    pub fn sees_change(&self, before: &[TableRows], after: &[TableRows]) -> bool {
        let queried = self.0.problem.scope.tables.iter().filter(|scoped| scoped.queried);
        queried.map(|scoped| &scoped.table.name).any(|name| {
            let [before, after] =
                [before, after].map(|tables| tables.iter().find(|table| table.name == *name));
            before != after
        })
    }
}
