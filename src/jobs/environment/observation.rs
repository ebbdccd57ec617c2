//! What an agent is shown.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::tasks::Difficulty;
use crate::check::evidence::{CaseReport, QueryOutput};
use crate::check::rules::as_json;
use crate::data::value::Value;

const ROWS_SHOWN: usize = 50;
const CHARACTERS_SHOWN: usize = 1000;

/// The answer to a reset or a step.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Reply {
    pub observation: Observation,
    /// From 0 to 1. Null after a reset.
    pub reward: Option<f64>,
    /// Whether the reward was 1, or the steps are used up.
    pub done: bool,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Observation {
    pub task_id: String,
    pub difficulty: Difficulty,
    /// What the query is meant to return.
    pub description: String,
    pub schema_ddl: String,
    pub broken_query: String,
    pub expected_columns: Vec<String>,
    pub expected_row_count: usize,
    /// The first three expected rows. Null on a hard task.
    pub expected_sample: Option<Vec<Map<String, Json>>>,
    pub last_execution_result: Option<Rows>,
    pub last_error: Option<String>,
    /// Set if the last query gave the expected rows, but differs or fails on another database.
    pub counterexample: Option<Counterexample>,
    /// What the last query earned, part by part.
    pub reward_breakdown: Option<Breakdown>,
    /// Whether the last query tried to write.
    pub penalty: bool,
    /// How many queries have been submitted.
    pub step_number: usize,
    pub max_steps: usize,
    /// Given after three queries that fell short.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Breakdown {
    pub executes: f64,
    pub columns_match: f64,
    pub row_count_match: f64,
    pub data_match: f64,
}

/// The first 50 rows, with the first 1,000 characters of each value. A blob is in hexadecimal.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Json>>,
    pub total_rows: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Counterexample {
    pub summary: String,
    /// The tables that have rows. A column that is left out has its default.
    pub tables: Vec<NamedRows>,
    /// What the right query returns there.
    pub expected: Option<Rows>,
    /// What the submitted one returns. Null if it fails.
    pub actual: Option<Rows>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct NamedRows {
    pub name: String,
    #[serde(flatten)]
    pub rows: Rows,
}

pub fn shown(value: &Value) -> Json {
    match as_json(value) {
        Json::String(text) => text.chars().take(CHARACTERS_SHOWN).collect::<String>().into(),
        other => other,
    }
}

impl Rows {
    pub fn of<'a>(columns: &[String], rows: impl ExactSizeIterator<Item = &'a [Value]>) -> Self {
        Self {
            columns: columns.to_vec(),
            total_rows: rows.len(),
            rows: rows.take(ROWS_SHOWN).map(|row| row.iter().map(shown).collect()).collect(),
        }
    }
}

impl Counterexample {
    pub fn of(report: &CaseReport) -> Self {
        let rows =
            |columns: &[String], rows: &[Vec<Value>]| Rows::of(columns, rows.iter().map(Vec::as_slice));
        let output = |output: &Option<QueryOutput>| output.as_ref().map(|own| rows(&own.columns, &own.rows));
        let tables = report
            .witness
            .iter()
            .map(|own| NamedRows { name: own.name.clone(), rows: rows(&own.columns, &own.rows) });
        Self {
            summary: match &report.difference {
                Some(difference) => format!("{}. {}", report.headline, difference.summary),
                None => report.headline.clone(),
            },
            tables: tables.collect(),
            expected: output(&report.reference_output),
            actual: output(&report.candidate_output),
        }
    }
}
