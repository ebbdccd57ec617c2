//! The report on many cases.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pins::Run;
use super::summary::SuiteSummary;
use crate::dataset::BadLine;
use crate::evidence::{CaseReport, SCHEMA_VERSION, Status, Timing, Validity, display_as_in_json};
use crate::scores::Scores;

/// Everything that a suite found. Its JSON also has the tables of scores and the hashes of the inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of this format.
    pub schema_version: String,
    /// What was run, and how much of it.
    pub(crate) run: Run,
    /// The counts.
    pub summary: SuiteSummary,
    /// The entries that could not be checked.
    pub bad_lines: Vec<BadLine>,
    /// Things that bear on the suite as a whole.
    pub warnings: Vec<String>,
    /// Domain-validated findings, other findings, tie-dependent cases, those without a verdict, then
    /// agreement; within each, in the file's order.
    pub cases: Vec<SuiteCase>,
    /// With each case's own, the only part that changes from run to run.
    pub timing: Timing,
}

/// A case's report, to which it dereferences, and its standing as an answer to a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SuiteCase {
    /// With several acceptable references, the report on the one that the candidate comes closest to.
    #[serde(flatten)]
    pub report: CaseReport,
    /// Its line in a cases file, from 1. In an audit, its position from 1, counted on through the systems.
    pub line: usize,
    /// Whose prediction it is, if there are several systems.
    pub system: Option<String>,
    /// The question's own, or else Spider's hardness of the reference.
    pub difficulty: Option<String>,
    /// What the answer comes to.
    pub outcome: Outcome,
    /// `None` if the reference fails, which is not the candidate's fault.
    pub scores: Option<Scores>,
    /// Whether both queries return no row on the supplied rows.
    pub both_empty: bool,
    /// Whether the candidate was taken out of a Markdown fence.
    pub fence_stripped: bool,
    /// Whether a baseline has the same queries with the same status. `None` without a baseline.
    pub in_baseline: Option<bool>,
}

impl SuiteCase {
    /// Keeps only what the summary, the gate and the one-line lists read.
    pub(crate) fn cut_to_outline(&mut self) {
        let report = &mut self.report;
        (report.schema_version, report.now, report.sqlite_version, report.candidate_sql) = Default::default();
        (report.question, report.metadata, report.warnings) = Default::default();
        (report.search.rejections, report.search.one_sided_predicates) = Default::default();
        (report.witness, report.reference_output, report.candidate_output) = Default::default();
        if let Some(parting) = report.difference.as_mut().and_then(|difference| difference.clause.as_mut()) {
            (parting.reference, parting.candidate) = (None, None);
        }
        // Several systems' cases are matched by it.
        if self.system.is_none() {
            report.reference_sql = String::new();
        }
    }
}

impl Deref for SuiteCase {
    type Target = CaseReport;

    fn deref(&self) -> &CaseReport {
        &self.report
    }
}

/// What an answer comes to, whatever its official scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "CaseOutcome")]
#[non_exhaustive]
pub enum Outcome {
    /// The search found no difference. That is no proof that there is none.
    Survived,
    /// It differs from the reference only by a tie-break.
    TieDependent,
    /// Both queries return nothing on the supplied rows, and the search exercised neither.
    EmptyOnly,
    /// The search reached no verdict.
    Undecided,
    /// It differs from every acceptable reference.
    Refuted,
    /// The candidate is empty or cannot be run.
    Failed,
    /// The candidate reads a denied column.
    Refused,
    /// It declined a question that is marked unanswerable.
    RightlyDeclined,
    /// It declined a question that has an answer.
    WronglyDeclined,
    /// It answered a question that is marked unanswerable.
    WronglyAnswered,
    /// The reference cannot be run, so the case counts in no score.
    GoldFailed,
}

display_as_in_json!(Outcome);

fn rank(case: &SuiteCase) -> u8 {
    match case.status {
        Status::CounterexampleFound => u8::from(case.validity != Some(Validity::DomainValidated)),
        Status::TieDependent => 2,
        Status::AgreementOnTestedStates => 4,
        _ => 3,
    }
}

impl SuiteReport {
    pub(super) fn new(
        run: Run,
        mut cases: Vec<SuiteCase>,
        mut bad_lines: Vec<BadLine>,
        warnings: Vec<String>,
        timing: Timing,
    ) -> Self {
        cases.sort_unstable_by_key(|case| case.line);
        bad_lines.sort_by_key(|bad| bad.line);
        let summary = SuiteSummary::of(&cases);
        cases.sort_unstable_by_key(|case| (rank(case), case.line));
        Self { schema_version: SCHEMA_VERSION.to_owned(), run, summary, bad_lines, warnings, cases, timing }
    }
}
