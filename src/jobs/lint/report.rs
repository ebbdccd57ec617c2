//! What `lint` found.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::check::evidence::{CaseReport, SCHEMA_VERSION};
use crate::jobs::dataset::Question;
use crate::support::error::Result;
use crate::support::json_names::display_as_in_json;

/// The warnings on one query or many.
#[derive(Serialize, JsonSchema)]
pub struct LintReport {
    /// The version of this format.
    pub schema_version: &'static str,
    /// How many queries have each kind of warning.
    pub counts: BTreeMap<WarningKind, usize>,
    /// In the order of the file.
    pub queries: Vec<LintedQuery>,
}

#[derive(Serialize, JsonSchema)]
pub struct LintedQuery {
    /// The question's id, or its position from 0.
    pub case_id: String,
    pub db_id: Option<String>,
    pub question: Option<String>,
    pub sql: Option<String>,
    pub warnings: Vec<Warning>,
    /// Why it could not be looked at.
    pub error: Option<String>,
}

/// What may be wrong with a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// A join repeats the rows that an aggregate adds up.
    FanOut,
    /// The result rests on a tie-break, or on the order in which rows are read.
    Tie,
    /// A grouped query shows a column that is neither grouped nor aggregated, and that can vary within a group.
    BareColumn,
    /// NOT IN reads a subquery that can give NULL.
    NotInNull,
    /// It returns no row on the supplied rows.
    EmptyResult,
    /// It reads the clock.
    Clock,
    /// The parser cannot read it, so most warnings could not be looked for.
    NotParsed,
}

display_as_in_json!(WarningKind);

#[derive(Serialize, JsonSchema)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
    /// Whether the supplied rows show it too. `None` if there are none, or it has no witness.
    pub on_supplied_rows: Option<bool>,
    /// For a fan-out, the aggregate over the same with each row counted once, on the supplied rows.
    pub factor: Option<f64>,
    /// The script of a database that shows it, relative to this file. Its `case_report.json` is beside it.
    pub fixture: Option<String>,
    #[serde(skip)]
    pub witness: Option<Box<CaseReport>>,
}

impl Warning {
    pub(super) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            on_supplied_rows: None,
            factor: None,
            fixture: None,
            witness: None,
        }
    }
}

impl LintedQuery {
    pub(super) fn new(question: &Question, result: Result<Vec<Warning>>) -> Self {
        Self {
            case_id: question.id.to_string(),
            db_id: question.db_id.clone(),
            question: question.text.clone(),
            sql: question.sql.clone().ok(),
            error: result.as_ref().err().map(ToString::to_string),
            warnings: result.unwrap_or_default(),
        }
    }
}

impl LintReport {
    pub(super) fn of(queries: Vec<LintedQuery>) -> Self {
        let counts = queries.iter().flat_map(|query| &query.warnings).map(|warning| warning.kind).counts();
        Self { schema_version: SCHEMA_VERSION, counts: counts.into_iter().collect(), queries }
    }
}
