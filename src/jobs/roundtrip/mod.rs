//! SQL to pipe SQL and back, for every query of a dataset, with the search as the check that nothing changed.

mod criteria;
mod diagnosis;
mod figures;
mod history;
mod known_issues;
mod outside;
mod record;
mod structure;
mod tally;
mod trip;

use std::time::Duration;

use crate::engine::EngineKind;
use crate::jobs::dataset::{Databases, Origin};
use crate::pipe;

pub use criteria::{Criterion, criteria};
pub use history::{Change, History, Past, Progress};
#[cfg(test)]
pub use record::GoldenPair;
pub use record::{Outcome, Record};
pub use tally::{Share, by_difficulty, fixes};

use crate::jobs::batch;
use crate::jobs::dataset::{Defaults, Question};
use crate::support::error::{Error, Result};

use record::ErrorCategory;
use trip::Worker;

/// How long an outside translator may take for one query, unless the user says otherwise.
pub const TRANSLATOR_SECONDS: f64 = 30.0;

pub struct RoundTrip {
    pub defaults: Defaults,
    pub jobs: usize,
    /// If false, each query is only parsed and printed, which shows what that alone gets wrong.
    pub through_pipes: bool,
    /// Shell commands that take the place of our own translators.
    pub decompiler: Option<String>,
    pub transpiler: Option<String>,
    /// How long either may take for one query.
    pub patience: Duration,
}

impl RoundTrip {
    /// One record for each question, in their order. It fails only if a translator cannot be started.
    pub fn run(&self, questions: &[Question], on_each: &(dyn Fn() + Sync)) -> Result<Vec<Record>> {
        pipe::admit_engine(self.defaults.options.engine)?;
        if let Databases::One(Origin::Live(_)) = self.defaults.databases {
            pipe::admit_engine(EngineKind::Postgres)?;
        }
        let results = batch::run(
            questions,
            self.jobs,
            |worker: &mut Worker, question| worker.travel(self, question),
            &batch::counting(on_each),
        )?;
        let record = |(question, result)| match result {
            Err(Error::Internal(message)) => Ok(Record {
                error_category: Some(ErrorCategory::Unexpected),
                error_msg: Some(message),
                ..trip::blank_record(self, question)
            }),
            other => other,
        };
        questions.iter().zip(results).map(record).collect()
    }
}

impl Record {
    pub fn is_our_fault(&self) -> bool {
        self.error_category == Some(ErrorCategory::Unexpected)
    }
}
