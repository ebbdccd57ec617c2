//! Suites, reviews and round trips, whole or in shards. A shard's result is one text, so that it can cross machines.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use pyo3::prelude::*;
use serde::Deserialize;

use super::calling::{call, from_json, to_json};
use super::checks::{Place, Port, Rules};
use crate::check::evidence::CaseReport;
use crate::check::options::Options;
use crate::check::rules;
use crate::jobs::batch;
use crate::jobs::dataset::{self, Defaults, Reading, Rulebook};
use crate::jobs::review::Review;
use crate::jobs::roundtrip::{self, Record, RoundTrip};
use crate::jobs::suite::{Shard, Suite, SuiteReport};
use crate::output::{self, iteration};
use crate::support::error::{Error, Result};

#[derive(Deserialize)]
struct Job {
    /// The cases, the gold queries or the dataset.
    listing: PathBuf,
    place: Place,
    options: Options,
    port: Option<Port>,
    jobs: Option<std::num::NonZeroUsize>,
    shard: Option<Shard>,
    predictions: Option<Vec<PathBuf>>,
    #[serde(default)]
    reading: Reading,
    bank: Option<PathBuf>,
    rules_dir: Option<PathBuf>,
    decompiler: Option<String>,
    transpiler: Option<String>,
}

/// A report, and the fixture of each of its cases.
type Packed = (SuiteReport, Vec<Option<String>>);
/// A question's position, its record, and its finding with the fixture.
type Travelled = (usize, Record, Option<(CaseReport, Option<String>)>);

fn packed(report: &SuiteReport) -> Result<String> {
    to_json(&(report, report.cases.iter().map(|case| case.fixture_sql()).collect_vec()))
}

fn unpacked(text: &str) -> Result<SuiteReport> {
    let (mut report, fixtures): Packed = from_json(text)?;
    report.cases.iter_mut().zip(fixtures).for_each(|(case, fixture)| case.report.fixture_sql = fixture);
    Ok(report)
}

fn defaults(place: Place, rules: rules::Rules, rules_dir: Option<PathBuf>, options: Options) -> Defaults {
    Defaults { databases: place.databases(), rules: Rulebook::new(rules, rules_dir.as_deref()), options }
}

#[pyfunction]
pub fn run_suite(py: Python<'_>, job: &str, rules: &Rules) -> PyResult<String> {
    rules.call(py, |rules| {
        let job: Job = from_json(job)?;
        let suite = job
            .predictions
            .map_or_else(|| Suite::new(&job.listing), |files| Suite::audit(&job.listing, files));
        let mut suite = suite.jobs(job.jobs.map_or_else(batch::every_core, usize::from));
        (suite.defaults, suite.shard, suite.bank) =
            (defaults(job.place, rules, job.rules_dir, job.options), job.shard, job.bank);
        suite.porting = job.port.map(Port::porting).unwrap_or_default();
        suite.reading = job.reading;
        packed(&suite.run()?)
    })
}

/// The suite's report, and the queries that fail, are accepted, were added and were removed.
#[pyfunction]
pub fn run_review(
    py: Python<'_>,
    base: &str,
    repository: PathBuf,
    schema: Vec<PathBuf>,
    paths: Vec<PathBuf>,
    options: &str,
    rules: &Rules,
) -> PyResult<(String, [Vec<String>; 4])> {
    rules.call(py, |rules| {
        let review = schema.iter().fold(Review::new(base).repository(repository), Review::schema);
        let found =
            paths.iter().fold(review, Review::path).rules(rules).options(from_json(options)?).run()?;
        Ok((packed(&found.suite)?, [found.failing, found.accepted, found.added, found.removed]))
    })
}

#[pyfunction]
pub fn merge_suites(py: Python<'_>, shards: Vec<String>) -> PyResult<String> {
    call(py, || {
        let named =
            (1..).zip(&shards).map(|(number, shard)| Ok((format!("shard {number}"), unpacked(shard)?)));
        packed(&SuiteReport::joined(named.collect::<Result<_>>()?)?)
    })
}

#[pyfunction]
pub fn write_suite(py: Python<'_>, report: &str, folder: PathBuf, inputs: Vec<PathBuf>) -> PyResult<()> {
    call(py, || {
        output::check_destination(&folder, true, inputs.iter().map(PathBuf::as_path))?;
        unpacked(report)?.write_to(folder)
    })
}

#[pyfunction]
pub fn run_roundtrip(py: Python<'_>, job: &str, rules: &Rules) -> PyResult<String> {
    rules.call(py, |rules| {
        let Job { listing, place, options, jobs, shard, decompiler, transpiler, rules_dir, reading, .. } =
            from_json(job)?;
        let (defaults, mut questions) = (
            defaults(place, rules, rules_dir, options),
            dataset::read_questions(&listing, reading.gold_format.as_ref())?,
        );
        defaults.vet()?;
        defaults.check_denied(&questions)?;
        questions.retain(|question| shard.is_none_or(|shard| shard.has(question.position + 1)));
        let jobs = jobs.map_or_else(batch::every_core, usize::from);
        let trip = RoundTrip {
            defaults,
            jobs,
            through_pipes: true,
            decompiler,
            transpiler,
            patience: Duration::from_secs_f64(roundtrip::TRANSLATOR_SECONDS),
        };
        let travelled = questions.iter().zip(trip.run(&questions, &|| {})?).map(|(question, mut record)| {
            let finding = record.finding.take().map(|mut finding| (finding.fixture_sql.take(), finding));
            (question.position, record, finding.map(|(fixture, finding)| (*finding, fixture)))
        });
        to_json(&travelled.collect::<Vec<Travelled>>())
    })
}

/// The records in the dataset's order and, if they were written, the run's folder and whether it regressed.
#[pyfunction]
pub fn write_roundtrip(
    py: Python<'_>,
    shards: Vec<String>,
    folder: Option<PathBuf>,
) -> PyResult<(String, Option<PathBuf>, bool)> {
    call(py, || {
        let travelled: Vec<Travelled> =
            shards.iter().map(|shard| from_json::<Vec<_>>(shard)).flatten_ok().try_collect()?;
        let travelled = travelled.into_iter().sorted_by_key(|(position, ..)| *position).collect_vec();
        if !travelled.iter().map(|(position, ..)| *position).eq(0..travelled.len()) {
            return Err(Error::input("the shards", "they were not given the same dataset"));
        }
        let with_finding = |(_, record, finding): Travelled| Record {
            finding: finding.map(|(report, fixture_sql)| Box::new(CaseReport { fixture_sql, ..report })),
            ..record
        };
        let records = travelled.into_iter().map(with_finding).collect_vec();
        let Some(folder) = folder else { return Ok((to_json(&records)?, None, false)) };
        output::check_writable(&folder)?;
        let written = iteration::write_iteration(&folder, &records, iteration::read_history(&folder)?)?;
        Ok((to_json(&records)?, Some(written.folder), written.regressions.is_some()))
    })
}
