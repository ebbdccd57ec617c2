//! One case of a suite, and what it comes to as an answer.

use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::grades::{Refutation, Refutations};
use crate::check::evidence::CaseReport;
use crate::jobs::folders;
use crate::jobs::scores::{Score, Scores};
use crate::support::json_names::display_as_in_json;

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
    /// If it is refuted, what that means for each score that it passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) refutations: Option<Refutations>,
    /// Whether both queries return no row on the supplied rows.
    pub both_empty: bool,
    /// Whether the candidate was taken out of a Markdown fence.
    pub fence_stripped: bool,
    /// Whether a baseline has the same queries with the same status. `None` without a baseline.
    pub in_baseline: Option<bool>,
}

impl SuiteCase {
    pub(crate) fn refutation(&self, score: Score) -> Option<Refutation> {
        self.refutations?.under(score)
    }

    /// Whether it passes a score, and no ordinary counterexample refutes it under that score's rule.
    pub(crate) fn stands(&self, score: Score) -> bool {
        self.scores.is_some_and(|scores| scores.passes(score))
            && self.refutation(score) != Some(Refutation::Ordinary)
    }

    /// Its fixture's path, if that is not the one that a suite gives it. A saved case may have been edited.
    pub(crate) fn misplaced_fixture(&self) -> Option<&str> {
        let own = || folders::fixture_path(folders::CASES_FOLDER, self.line, &self.case_id);
        self.fixture.as_deref().filter(|fixture| *fixture != own())
    }

    /// Keeps only what the summary, the gate and the one-line lists read.
    pub(crate) fn cut_to_outline(&mut self) {
        let report = &mut self.report;
        (report.schema_version, report.now, report.sqlite_version, report.candidate_sql) = Default::default();
        (report.metadata, report.warnings, report.engine, report.empty_tables) = Default::default();
        (report.search.rejections, report.search.one_sided_predicates) = Default::default();
        (report.witness, report.reference_output, report.candidate_output) = Default::default();
        (report.reference_tables, report.candidate_tables) = Default::default();
        if let Some(parting) = report.difference.as_mut().and_then(|difference| difference.clause.as_mut()) {
            (parting.reference, parting.candidate) = (None, None);
        }
        // Several systems' cases are matched by the first, and a suspect gold is listed with the second.
        if self.system.is_none() {
            (report.reference_sql, report.question) = Default::default();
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
