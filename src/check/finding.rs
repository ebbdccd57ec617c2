//! A witness that has been shrunk and confirmed, and how it goes into the report.

use crate::check::cause;
use crate::check::evidence::{
    self, CaseReport, Difference, FIXTURE_FILE, Fixture, QueryError, QueryOutput, Status, TieBreaks, Ties,
    Validity,
};
use crate::check::oracle::{Grade, Oracle, Rigor};
use crate::check::search::{Guide, Side};
use crate::check::shrink::{self, Aim, Shown, Witness};
use crate::data::state::State;

pub struct Finding {
    pub witness: Witness,
    fixture: Fixture,
}

impl Finding {
    pub fn establish(oracle: &mut Oracle<'_>, guide: &Guide<'_>, state: &State, aim: Aim) -> Option<Self> {
        let mut witness = shrink::shrink(oracle, guide, state, aim)?;
        // Shrinking a tie can take away what tied.
        if aim == Aim::Difference(Grade::Tie) && witness.shown.grade() > Some(Grade::Tie) {
            witness = shrink::shrink(oracle, guide, &witness.state, Aim::Difference(Grade::Weak))?;
        }
        Some(Self { fixture: Fixture::confirmed(oracle.problem, &witness)?, witness })
    }

    fn is_firm(&self) -> bool {
        self.witness.shown.grade() > Some(Grade::Tie)
    }

    fn is_valid(&self) -> bool {
        self.witness.rigor == Rigor::Full
    }

    /// Whether there is nothing better to look for.
    pub fn is_conclusive(&self) -> bool {
        self.is_firm() && self.is_valid()
    }

    /// Whether a valid witness with that aim would be no better.
    pub fn settles(&self, aim: Aim) -> bool {
        self.rank() >= (false, aim != Aim::CandidateFailure, true)
    }

    fn rank(&self) -> (bool, bool, bool) {
        (self.is_firm(), self.witness.shown.grade().is_some(), self.is_valid())
    }

    pub fn better(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        later.into_iter().chain(earlier).max_by_key(Self::rank)
    }

    pub fn record(self, oracle: &mut Oracle<'_>, guide: &Guide<'_>, report: &mut CaseReport) {
        let problem = oracle.problem;
        report.validity = Some(match () {
            _ if !self.is_valid() => Validity::ObservedOnly,
            _ if problem.rules.is_empty() => Validity::SchemaValidOnly,
            _ => Validity::DomainValidated,
        });
        match &self.witness.shown {
            Shown::CandidateFailure(_, failure) => {
                report.status = Status::QueryError;
                report.error = Some(QueryError::new(Some(Side::Candidate), failure.clone()));
            }
            Shown::Difference(outputs, firmness) => {
                report.status =
                    if self.is_firm() { Status::CounterexampleFound } else { Status::TieDependent };
                let kind = problem.comparison.kind(&outputs[0], &outputs[1]);
                let cause = self
                    .is_conclusive()
                    .then(|| cause::diagnose(oracle, guide, &self.witness.state, outputs))
                    .flatten();
                let (summary, clause) = (
                    evidence::difference_summary(kind, cause, outputs),
                    cause::parting_clause(guide.model, kind, cause),
                );
                report.difference = Some(Difference { kind, summary, cause, clause });
                report.ties = Some(Ties {
                    ambiguous: Side::BOTH
                        .into_iter()
                        .filter(|&side| firmness.ambiguous[side as usize])
                        .collect(),
                    tie_breaks: if firmness.exhaustive { TieBreaks::Exhaustive } else { TieBreaks::Sampled },
                });
            }
        }
        [report.reference_output, report.candidate_output] = [0, 1].map(|side| {
            let rows = self.fixture.outputs[side].as_ref().ok()?.to_rows();
            Some(QueryOutput { columns: problem.queries[side].columns.clone(), rows })
        });
        report.minimization_complete = Some(self.witness.is_minimal);
        report.witness = self.fixture.tables;
        report.fixture = Some(FIXTURE_FILE.to_owned());
        report.fixture_sql = Some(self.fixture.sql);
    }
}
