//! The report on many cases.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::BadLine;
use crate::evidence::{CaseReport, Status, Timing, Validity};

/// Everything that a suite found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of this format.
    pub schema_version: String,
    /// The counts.
    pub summary: SuiteSummary,
    /// The lines that could not be checked.
    pub bad_lines: Vec<BadLine>,
    /// Things that bear on the suite as a whole.
    pub warnings: Vec<String>,
    /// Domain-validated findings, other findings, tie-dependent cases, those without a verdict, then
    /// agreement; within each, in the file's order.
    pub cases: Vec<CaseReport>,
    /// With each case's own, the only part that changes from run to run.
    pub timing: Timing,
}

/// How many cases came to each result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteSummary {
    /// The cases that were checked.
    pub cases: usize,
    /// Those with each status.
    pub statuses: BTreeMap<Status, usize>,
    /// The counterexamples of each validity.
    pub validities: BTreeMap<Validity, usize>,
    /// The counterexamples to queries that agree on the supplied rows.
    pub hidden_by_supplied_rows: usize,
}

impl SuiteSummary {
    pub(super) fn of(cases: &[CaseReport]) -> Self {
        let mut summary = Self { cases: cases.len(), ..Self::default() };
        for case in cases {
            *summary.statuses.entry(case.status).or_default() += 1;
            if let Some(validity) = case.validity.filter(|_| case.status == Status::CounterexampleFound) {
                *summary.validities.entry(validity).or_default() += 1;
                summary.hidden_by_supplied_rows +=
                    usize::from(case.original_state.outputs_match == Some(true));
            }
        }
        summary
    }
}
