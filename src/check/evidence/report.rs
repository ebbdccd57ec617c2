//! The report on one pair of queries.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::check::cause::{Cause, PartingClause};
use crate::check::realism::{Need, Realism};
use crate::check::search::Stop;
use crate::check::search::{SearchSummary, Side};
use crate::data::compare::{Comparison, DifferenceKind};
use crate::data::state::{BankState, Output, Row, TableRows, require_whole_rows};
use crate::data::value::Value;
use crate::engine::{Category, EngineInfo, Failure};
use crate::sql::dialect::Dialect;
use crate::sql::tokens;
use crate::support::json_names::display_as_in_json;

pub const FIXTURE_FILE: &str = "counterexample.sql";
pub const CANDIDATE_FIXTURE_FILE: &str = "counterexample.candidate.sql";
pub const SCHEMA_VERSION: &str = "0.1";

/// What a check found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Status {
    /// The outputs differ on a state, and the difference is firm.
    CounterexampleFound,
    /// Differences were found, but each rests on a choice that SQL leaves open.
    TieDependent,
    /// The engine cannot run one of the queries, or only the candidate fails on a valid state.
    QueryError,
    /// One of them is not a single, deterministic query or write over tables that can be given rows.
    Unsupported,
    /// One of them reads a denied column.
    Refused,
    /// The candidate declined to answer.
    Abstained,
    /// Nothing was really tested.
    Inconclusive,
    /// No difference was found. That is not a proof that there is none.
    AgreementOnTestedStates,
}

/// How far a finding's state is known to be one that could occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Validity {
    /// It passes the schema and the user's rules.
    DomainValidated,
    /// It passes the schema, and no rules were given.
    SchemaValidOnly,
    /// It is made of supplied rows that break the schema or the rules.
    ObservedOnly,
}

/// Which query is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Attribution {
    /// A difference does not tell: the reference may be the wrong one.
    Undetermined,
}

/// Everything that one check found and did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseReport {
    /// The version of this format.
    pub schema_version: String,
    /// The case's name.
    pub case_id: String,
    /// The result in one line.
    pub headline: String,
    /// What was found.
    pub status: Status,
    /// Whether a counterexample's witness is ordinary. Reports of the first release have none.
    #[serde(default)]
    pub realism: Option<Realism>,
    /// What makes it an edge case.
    #[serde(default)]
    pub needs: Vec<Need>,
    /// The standing of the witness, if there is one.
    pub validity: Option<Validity>,
    /// Which query is wrong.
    pub attribution: Attribution,
    /// The question that the queries answer, if the case gave it.
    pub question: Option<String>,
    /// The database's name in a suite.
    pub db_id: Option<String>,
    /// The reference, as it was given. Of a view, only its query, and without any database before the names of tables.
    pub reference_sql: String,
    /// The candidate, as it was given.
    pub candidate_sql: String,
    /// How the outputs differ.
    pub difference: Option<Difference>,
    /// The tables of the witness that have rows, with the columns that matter.
    pub witness: Vec<TableRows>,
    /// The values of the queries' parameters, which are part of the witness.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// The tables that the queries read and that have no row in the witness.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub empty_tables: Vec<String>,
    /// What the reference returns on the witness. A write without RETURNING has none.
    pub reference_output: Option<QueryOutput>,
    /// What the candidate returns on the witness.
    pub candidate_output: Option<QueryOutput>,
    /// For writes, each table that either of them changes, as the reference leaves it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference_tables: Option<Vec<TableRows>>,
    /// The same tables, as the candidate leaves them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate_tables: Option<Vec<TableRows>>,
    /// Whether either output on the witness rests on a tie-break.
    pub ties: Option<Ties>,
    /// False if shrinking ran out of budget, so that a smaller witness may exist.
    pub minimization_complete: Option<bool>,
    /// The script that builds the witness, relative to the report that holds this field.
    pub fixture: Option<String>,
    /// Why a query could not be run.
    pub error: Option<QueryError>,
    /// Why the candidate declined to answer.
    pub abstention: Option<String>,
    /// The result on the rows that the database came with.
    pub original_state: OriginalState,
    /// How thorough the search was.
    pub search: SearchSummary,
    /// The policy under which outputs were compared.
    pub comparison: Comparison,
    /// The instant, in UTC, that `'now'` and `CURRENT_TIMESTAMP` read.
    pub now: String,
    /// The version of SQLite that ran the queries. It is empty if only other engines did.
    pub sqlite_version: String,
    /// The engine that ran the queries. A report without it is SQLite's, or no query ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine: Option<EngineInfo>,
    /// The engine that ran the candidate, if it has a database of its own. `engine` is then the reference's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate_engine: Option<EngineInfo>,
    /// The witness as that database holds it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidate_witness: Vec<TableRows>,
    /// The script that builds it there, relative to the report that holds this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate_fixture: Option<String>,
    /// The text of that script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate_fixture_sql: Option<String>,
    /// Things that may bear on the result.
    pub warnings: Vec<String>,
    /// The case's other fields, unchanged.
    pub metadata: serde_json::Map<String, serde_json::Value>,
    /// The only part that changes from run to run.
    pub timing: Timing,
    #[serde(skip)]
    pub(crate) fixture_sql: Option<String>,
}

/// The value that a parameter has in a witness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name without the sign before it, or its number.
    pub name: String,
    /// The query that it was given for. One that was searched has none, and holds for both.
    pub side: Option<Side>,
    /// The value.
    pub value: crate::data::value::Value,
}

impl Parameter {
    pub(crate) fn label(&self) -> String {
        self.side.map_or(self.name.clone(), |side| format!("{} of the {side}", self.name))
    }
}

/// A larger witness is built for its own pair's constant, and is slow to try on others.
const MOST_LENT_ROWS: usize = 200;

impl CaseReport {
    /// Sets the path of its fixture, and puts the candidate's beside it.
    pub(crate) fn place_fixtures(&mut self, path: &str) {
        let folder = path.strip_suffix(FIXTURE_FILE).unwrap_or_default();
        self.candidate_fixture =
            self.candidate_fixture_sql.as_ref().map(|_| format!("{folder}{CANDIDATE_FIXTURE_FILE}"));
        self.fixture = Some(path.to_owned());
    }

    /// Its witness, for other answers to the same reference to try.
    pub(crate) fn witness_to_lend(&self) -> Option<BankState> {
        let rows: usize = self.witness.iter().map(|table| table.rows.len()).sum();
        let (id, profile, seed, unmet) = Default::default();
        (self.status == Status::CounterexampleFound && (1..=MOST_LENT_ROWS).contains(&rows))
            .then(|| BankState { id, profile, seed, unmet, tables: self.witness.clone() })
    }

    /// Whether a search ran and ended without a firm difference, though there may be one.
    pub(crate) fn may_gain_by_witnesses(&self) -> bool {
        matches!(self.status, Status::AgreementOnTestedStates | Status::Inconclusive | Status::TieDependent)
            && self.search.max_states > 0
            // A second search would double the time that it has already used up.
            && !matches!(self.search.stopped, Stop::SameProgram | Stop::Deadline)
    }

    /// The text of `counterexample.sql`. A report that was read from JSON has only its path.
    pub fn fixture_sql(&self) -> Option<&str> {
        self.fixture_sql.as_deref()
    }
}

/// How two outputs differ, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Difference {
    /// The kind of difference.
    pub kind: DifferenceKind,
    /// The same in words, with the cause.
    pub summary: String,
    /// Given only if the queries agree on the witness once it is taken away.
    pub cause: Option<Cause>,
    /// Given only if one clause stands out.
    pub clause: Option<PartingClause>,
}

/// The result of one query.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryOutput {
    /// The names of its columns.
    pub columns: Vec<String>,
    /// Its rows, in the order in which they came.
    pub rows: Vec<Vec<Value>>,
}

impl<'de> Deserialize<'de> for QueryOutput {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(expecting = "an output with columns and rows")]
        struct Unchecked {
            columns: Vec<String>,
            rows: Vec<Row>,
        }
        let Unchecked { columns, rows } = Unchecked::deserialize(deserializer)?;
        require_whole_rows("an output", &columns, &rows).map(|()| Self { columns, rows })
    }
}

impl QueryOutput {
    pub(crate) fn to_output(&self) -> Output {
        Output::from_rows(self.columns.len(), self.rows.iter().map(Vec::as_slice))
    }
}

/// What other scan orders and tie-breaks do to the outputs on a witness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Ties {
    /// The queries that have more than one legal result there.
    pub ambiguous: Vec<Side>,
    /// Whether the tie-breaks were all tried.
    pub tie_breaks: TieBreaks,
}

/// How many of the tie-breaks were tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TieBreaks {
    /// Every order of the rows, and of the rows that tie.
    Exhaustive,
    /// Extreme and random orders.
    Sampled,
}

/// Why a query could not be run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct QueryError {
    /// The query, or `None` if the fault lies in a table that they need.
    pub side: Option<Side>,
    /// The kind of failure.
    pub category: Category,
    /// The engine's message, or ours for what we do not support.
    pub message: String,
    /// The line of the query at which it fails, from 1, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The character in that line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
}

impl QueryError {
    pub(crate) fn new(side: Option<Side>, failure: Failure) -> Self {
        Self { side, category: failure.category, message: failure.message, line: None, column: None }
    }

    /// For a failure in vetting `sql`.
    pub(crate) fn within(side: Side, dialect: Dialect, sql: &str, failure: Failure) -> Self {
        let before = failure.offset_in(dialect, sql).and_then(|offset| sql.get(..offset));
        let line = before.map(|before| tokens::line_of(before, before.len()));
        let column = before.and_then(|before| Some(before.rsplit('\n').next()?.chars().count() + 1));
        Self { line, column, ..Self::new(Some(side), failure.naming_odd_blank(dialect, sql)) }
    }
}

/// The result on the supplied rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OriginalState {
    /// `None` if there are no rows to go by, a limit was hit or the reference fails on them.
    pub outputs_match: Option<bool>,
    /// How many rows the reference returned.
    pub reference_rows: Option<usize>,
    /// How many rows the candidate returned.
    pub candidate_rows: Option<usize>,
}

/// How long something took.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Timing {
    /// By the wall clock.
    pub seconds: f64,
}

impl Timing {
    pub(crate) fn since(start: std::time::Instant) -> Self {
        Self { seconds: start.elapsed().as_micros() as f64 / 1e6 }
    }
}

display_as_in_json!(Status, Validity, Attribution, Category, Cause, DifferenceKind);
