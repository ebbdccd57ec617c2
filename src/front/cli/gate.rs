//! Which results make a command exit with 3.

use clap::ValueEnum;

use crate::check::evidence::{CaseReport, Status, Validity};
use crate::check::realism::Realism;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// Never
    None,
    /// A counterexample that passes your rules
    DomainCounterexample,
    /// A counterexample that is no edge case
    OrdinaryCounterexample,
    /// A counterexample of any validity; a tie is not one
    AnyCounterexample,
    /// A query that cannot be run
    QueryError,
    /// A query that cannot be checked
    Unsupported,
    /// A check that tested nothing
    Inconclusive,
    /// Every status but agreement
    AnyProblem,
}

impl FailOn {
    /// The status that it names, if it names just one.
    pub fn status(self) -> Option<Status> {
        match self {
            Self::QueryError => Some(Status::QueryError),
            Self::Unsupported => Some(Status::Unsupported),
            Self::Inconclusive => Some(Status::Inconclusive),
            _ => None,
        }
    }

    pub fn matches(self, report: &CaseReport) -> bool {
        let is_found = report.status == Status::CounterexampleFound;
        match self {
            Self::None => false,
            Self::DomainCounterexample => is_found && report.validity == Some(Validity::DomainValidated),
            Self::OrdinaryCounterexample => report.realism == Some(Realism::Ordinary),
            Self::AnyCounterexample => is_found,
            Self::QueryError | Self::Unsupported | Self::Inconclusive => self.status() == Some(report.status),
            Self::AnyProblem => report.status != Status::AgreementOnTestedStates,
        }
    }
}

pub fn fires(gates: &[FailOn], report: &CaseReport) -> bool {
    gates.iter().any(|gate| gate.matches(report))
}
