//! `check`, `lint` and `cluster` as a model calls them: queries in, and a short answer out. No call names a file.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::check::evidence::{CaseReport, Status};
use crate::check::options::Options;
use crate::check::realism::Need;
use crate::check::rules::Rules;
use crate::check::{self, Case, Database};
use crate::data::compare::Ordering;
use crate::data::state::TableRows;
use crate::jobs::cluster::{self, Candidates};
use crate::jobs::dataset::{Defaults, Question, Rulebook};
use crate::jobs::environment::{Counterexample, NamedRows, Rows, shown};
use crate::jobs::lint::{self, WarningKind};
use crate::support::error::{Error, Result};

/// What the tools work on.
pub struct Bench<'a> {
    pub database: &'a Database,
    pub rules: &'a Rules,
    pub options: &'a Options,
}

/// A tool's arguments.
pub trait Call: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const PURPOSE: &'static str;
    type Answer: Serialize + JsonSchema + 'static;

    fn answer(self, bench: &Bench<'_>) -> Result<Self::Answer>;

    fn run(arguments: Map<String, Json>, bench: &Bench<'_>) -> Result<Json> {
        let call: Self = serde_path_to_error::deserialize(Json::Object(arguments))
            .map_err(|error| Error::input("the arguments", error))?;
        serde_json::to_value(call.answer(bench)?).map_err(Error::internal)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The query that is taken to be right, such as the one before a rewrite.
    #[serde(alias = "reference")]
    reference_sql: String,
    /// The query that should return the same.
    #[serde(alias = "candidate")]
    candidate_sql: String,
    /// Whether the order of the rows counts.
    ordered: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    status: Status,
    /// What was found, or why a query cannot be run.
    summary: String,
    /// The clause in which the queries part, as the reference and as the candidate have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    clause: Option<check::cause::PartingClause>,
    /// What is unusual about the counterexample. It is left out if nothing is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    needs: Vec<Need>,
    /// A small valid database on which they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    counterexample: Option<Counterexample>,
    /// The values that the parameters have there.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    parameters: Map<String, Json>,
    /// Of two writes, the tables as the reference leaves them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    expected_tables: Vec<NamedRows>,
    /// The same for the candidate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    actual_tables: Vec<NamedRows>,
    /// What could not be tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

fn named(tables: &[TableRows]) -> Vec<NamedRows> {
    tables.iter().map(NamedRows::from).collect()
}

fn counterexample(report: &CaseReport) -> Option<Counterexample> {
    report.fixture.is_some().then(|| Counterexample::of(report))
}

impl Call for Check {
    const NAME: &'static str = "check";
    const PURPOSE: &'static str = "Search for a small valid database on which two SQL queries differ. A counterexample \
        is always real. Agreement only means that none was found. The database is never changed.";
    type Answer = Checked;

    fn answer(self, bench: &Bench<'_>) -> Result<Checked> {
        let case = Case::new(self.reference_sql, self.candidate_sql).rules(bench.rules.clone());
        let ordering = Ordering::stated(self.ordered);
        let options = Options { ordering: ordering.or(bench.options.ordering), ..bench.options.clone() };
        let (report, _) = check::examine_statements(bench.database, &case, &options)?;
        Ok(Checked {
            counterexample: counterexample(&report),
            parameters: report.parameters.iter().map(|own| (own.label(), shown(&own.value))).collect(),
            expected_tables: named(report.reference_tables.as_deref().unwrap_or_default()),
            actual_tables: named(report.candidate_tables.as_deref().unwrap_or_default()),
            status: report.status,
            summary: report.headline,
            clause: report.difference.and_then(|difference| difference.clause),
            needs: report.needs,
            warnings: report.warnings,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lint {
    /// One query.
    #[serde(alias = "query")]
    sql: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Linted {
    /// Empty if nothing was found.
    warnings: Vec<Hazard>,
}

#[derive(Serialize, JsonSchema)]
pub struct Hazard {
    kind: WarningKind,
    /// What may go wrong.
    message: String,
    /// The tables of a small valid database on which it does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tables: Vec<NamedRows>,
}

impl Call for Lint {
    const NAME: &'static str = "lint";
    const PURPOSE: &'static str = "Look at one SQL query for hazards: a join that repeats what is added up, a result \
        that rests on a tie, a bare column in a group, NOT IN over NULL, an empty result, or the clock.";
    type Answer = Linted;

    fn answer(self, bench: &Bench<'_>) -> Result<Linted> {
        let rules = Rulebook::new(bench.rules.clone(), None);
        let defaults = Defaults { rules, options: bench.options.clone(), ..Defaults::default() };
        let found =
            lint::warnings(bench.database, &self.sql, &Question::at(0, Ok(self.sql.clone())), &defaults)?;
        let hazard = |own: lint::Warning| Hazard {
            kind: own.kind,
            message: own.message,
            tables: own.witness.map(|report| named(&report.witness)).unwrap_or_default(),
        };
        Ok(Linted { warnings: found.into_iter().map(hazard).collect() })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cluster {
    /// Queries that are all meant to answer one question.
    candidates: Vec<String>,
    /// Whether a difference that needs something unusual, such as a NULL, splits them too.
    #[serde(default)]
    split_on_edge_cases: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Clustered {
    /// The largest first.
    clusters: Vec<Group>,
    /// The position of the first member of the first cluster.
    choice: Option<usize>,
    /// The positions of the candidates that do not run.
    failed: Vec<usize>,
    /// Why, in the same order.
    errors: Vec<String>,
    /// The tables of a small valid database that tells the clusters apart.
    tables: Vec<NamedRows>,
    /// Pairs of positions in `clusters` that differ, but not on that database. `check` tells such a pair apart.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    alike_on_tables: Vec<[usize; 2]>,
    /// What could not be tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Group {
    /// Positions among the candidates, from 0.
    members: Vec<usize>,
    /// What the first of them returns on that database.
    output: Option<Rows>,
}

impl Cluster {
    /// One call holds up the others on its database.
    const MOST_CANDIDATES: usize = 64;
}

impl Call for Cluster {
    const NAME: &'static str = "cluster";
    const PURPOSE: &'static str = "Sort candidate SQL queries into groups that no test tells apart, and show what each \
        group returns on one small database, so that you can choose the one that answers the question.";
    type Answer = Clustered;

    fn answer(self, bench: &Bench<'_>) -> Result<Clustered> {
        if !(1..=Self::MOST_CANDIDATES).contains(&self.candidates.len()) {
            return Err(Error::input(
                "candidates",
                format!("there must be from 1 to {}", Self::MOST_CANDIDATES),
            ));
        }
        let candidates = Candidates::new(self.candidates).rules(bench.rules.clone());
        let found = cluster::cluster(
            bench.database,
            &candidates.split_on_edge_cases(self.split_on_edge_cases),
            bench.options,
        )?;
        let group = |own: cluster::Cluster| Group {
            output: own.output.as_ref().map(Rows::from),
            members: own.members,
        };
        Ok(Clustered {
            clusters: found.clusters.into_iter().map(group).collect(),
            choice: found.choice,
            failed: found.failed,
            errors: found.errors,
            tables: named(&found.witness),
            alike_on_tables: found.alike_on_fixture,
            warnings: found.warnings,
        })
    }
}
