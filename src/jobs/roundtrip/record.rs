//! What became of one query.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diagnosis::{Diagnostics, MismatchType};
use crate::check::evidence::{CaseReport, Status, Validity};
use crate::check::search::SearchSummary;
use crate::engine::Category;
use crate::jobs::dataset::QuestionId;
use crate::pipe::{Operator, Unportable};
use crate::support::json_names::display_as_in_json;

/// The result of a round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Outcome {
    /// No difference was found, on the supplied rows or by the search. That is no proof that there is none.
    Match,
    /// The queries differ only by a tie-break.
    Tie,
    /// The queries differ.
    Mismatch,
    /// They differ, an outside translator was used, and the query has a construct that such tools are known to break.
    KnownIssue,
    /// The query could not be written as a pipe.
    DecompileFail,
    /// See `error_category`.
    Error,
    /// Neither the supplied rows nor the search exercised the query.
    Untested,
}

/// What stopped a round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(rename = "RoundTripError")]
pub enum ErrorCategory {
    /// The entry is malformed.
    BadEntry,
    /// Its database is missing or cannot be read.
    NoDatabase,
    /// SQLite cannot run the gold query.
    GoldSqlFail,
    /// The parser cannot read the gold query.
    ParseFail,
    /// The pipe could not be written as SQL.
    TranspileFail,
    /// The pipe, or the SQL that came back, is not valid.
    Syntax,
    /// The SQL that came back names a table that is not there.
    NoSuchTable,
    /// It names a column that is not there.
    NoSuchColumn,
    /// It calls a function that SQLite lacks.
    NoSuchFunction,
    /// It has a name that fits several columns.
    AmbiguousColumn,
    /// SQLite refuses it for another reason, such as a misplaced aggregate.
    TypeError,
    /// A query passed a limit, or a translator did not answer in time.
    Timeout,
    /// It fails in another way.
    Other,
    /// A fault in isitright.
    Unexpected,
}

display_as_in_json!(Outcome, ErrorCategory, MismatchType);

impl Outcome {
    pub fn is_golden(self) -> bool {
        matches!(self, Self::Match | Self::Tie)
    }
}

impl From<Category> for ErrorCategory {
    fn from(category: Category) -> Self {
        match category {
            Category::Syntax => Self::Syntax,
            Category::UnknownTable => Self::NoSuchTable,
            Category::UnknownColumn => Self::NoSuchColumn,
            Category::UnknownFunction => Self::NoSuchFunction,
            Category::AmbiguousColumn => Self::AmbiguousColumn,
            Category::Invalid => Self::TypeError,
            Category::Limit | Category::Deadline => Self::Timeout,
            _ => Self::Other,
        }
    }
}

/// One query's round trip.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// The version of this format.
    pub schema_version: String,
    pub question_id: QuestionId,
    pub db_id: Option<String>,
    pub question: Option<String>,
    pub evidence: Option<String>,
    /// The dataset's own, or else Spider's hardness of the gold query.
    pub difficulty: String,
    /// False in a run that only parses and prints.
    pub through_pipes: bool,
    pub gold_sql: Option<String>,
    pub pipe_sql: Option<String>,
    /// The SQL that came back.
    pub sqlite2_sql: Option<String>,
    pub outcome: Outcome,
    /// `MATCH` or `MISMATCH` by the supplied rows alone, as sets, with reals rounded to six places and text trimmed.
    pub set_verdict: Option<Outcome>,
    /// How many rows the gold query returns on the supplied rows.
    pub result_a_rows: Option<usize>,
    /// How many the query that came back returns.
    pub result_b_rows: Option<usize>,
    pub mismatch_type: Option<MismatchType>,
    pub diagnostics: Option<Diagnostics>,
    /// The script that shows a difference, relative to this file. Its `case_report.json` is beside it.
    pub fixture: Option<String>,
    pub error_category: Option<ErrorCategory>,
    pub error_msg: Option<String>,
    /// The first operator at which a prefix of the pipe is no valid query.
    pub bad_operator: Option<Operator>,
    /// Constructs in the gold query or the pipe that outside translators are known to break.
    pub known_issues: Vec<String>,
    /// Where the pipe leans on SQLite's meaning.
    pub not_portable: Vec<Unportable>,
    pub deep_check: Option<DeepCheck>,
    #[serde(skip)]
    pub finding: Option<Box<CaseReport>>,
}

/// What `check` made of the two queries.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DeepCheck {
    pub status: Status,
    pub validity: Option<Validity>,
    pub headline: String,
    pub search: SearchSummary,
}

/// A query and its pipe, between which no firm difference was found.
#[derive(Serialize, JsonSchema)]
pub struct GoldenPair<'a> {
    schema_version: &'a str,
    question_id: &'a QuestionId,
    db_id: &'a str,
    question: &'a str,
    evidence: &'a str,
    gold_sql: &'a str,
    pipe_sql: &'a str,
    difficulty: &'a str,
    /// `MATCH` or `TIE`.
    validation: Outcome,
    /// Where the pipe leans on SQLite's meaning. Empty if it is not known to.
    not_portable: &'a [Unportable],
}

impl Record {
    pub fn golden_pair(&self) -> Option<GoldenPair<'_>> {
        let [db_id, question, evidence] =
            [&self.db_id, &self.question, &self.evidence].map(|text| text.as_deref().unwrap_or(""));
        Some(GoldenPair {
            schema_version: &self.schema_version,
            question_id: &self.question_id,
            db_id,
            question,
            evidence,
            gold_sql: self.gold_sql.as_ref()?,
            pipe_sql: self.pipe_sql.as_ref()?,
            difficulty: &self.difficulty,
            validation: Some(self.outcome).filter(|outcome| outcome.is_golden())?,
            not_portable: &self.not_portable,
        })
    }

    /// Whether a translator had a fair chance: the entry, its database and its gold query all work.
    pub fn is_runnable(&self) -> bool {
        use ErrorCategory::*;
        !matches!(self.error_category, Some(BadEntry | NoDatabase | GoldSqlFail))
    }
}
