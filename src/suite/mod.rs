//! Checks every case of a file.

mod report;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub use report::{SuiteReport, SuiteSummary};

use crate::batch;
use crate::check::check;
use crate::dataset::{self, BadLine, Databases, Entry, Origin, Shelf};
use crate::error::{Error, Result};
use crate::evidence::{self, CaseReport, SCHEMA_VERSION, Status, Timing, Validity};
use crate::options::Options;
use crate::rules::Rules;

/// A cases file, and how to check it.
///
/// ```
/// let report = isitright::Suite::new("examples/shop/cases.jsonl").schema("examples/shop/shop.sql").run()?;
/// assert_eq!(report.cases[0].status, isitright::Status::CounterexampleFound);
/// # Ok::<(), isitright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Suite {
    cases: PathBuf,
    pub(crate) databases: Databases,
    rules: Rules,
    options: Options,
    jobs: usize,
}

/// A suite whose file has been read.
pub struct Plan {
    pub entries: Vec<Entry>,
    bad_lines: Vec<BadLine>,
    jobs: usize,
    start: Instant,
}

impl Suite {
    /// A suite whose cases each bring their own `schema`, until a database is named.
    pub fn new(cases: impl AsRef<Path>) -> Self {
        let (databases, rules, options) = Default::default();
        Self { cases: cases.as_ref().to_owned(), databases, rules, options, jobs: batch::every_core() }
    }

    /// Uses one SQLite file for every case.
    pub fn database(self, path: impl AsRef<Path>) -> Self {
        Self { databases: Databases::One(Origin::File(path.as_ref().to_owned())), ..self }
    }

    /// Uses one SQL script for every case.
    pub fn schema(self, path: impl AsRef<Path>) -> Self {
        Self { databases: Databases::One(Origin::ScriptFile(path.as_ref().to_owned())), ..self }
    }

    /// Looks up each case's `db_id` as `ID/ID.sqlite` or `ID.sqlite` in a folder.
    pub fn database_dir(self, path: impl AsRef<Path>) -> Self {
        Self { databases: Databases::Folder(path.as_ref().to_owned()), ..self }
    }

    /// Sets the rules of every case. A case's own constraints or assertions replace those of that kind.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets the options of every case, which its own `options` may change.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets the number of threads. The default is one for each core.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs, ..self }
    }

    /// Checks every case. A bad line is listed in the report, and the other cases still run.
    pub fn run(&self) -> Result<SuiteReport> {
        self.plan()?.run(&|| {}).map(|(report, _)| report)
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        let start = Instant::now();
        self.databases.vet(&self.rules, &self.options)?;
        let (entries, bad_lines) =
            dataset::read_cases(&self.cases, &self.databases, &self.rules, &self.options)?;
        Ok(Plan { entries, bad_lines, jobs: self.jobs, start })
    }
}

impl Plan {
    /// The report, and how many of its bad lines are our own fault.
    pub fn run(mut self, on_each: &(dyn Fn() + Sync)) -> Result<(SuiteReport, usize)> {
        let mut faults = 0;
        let check_one = |shelf: &mut Shelf, entry: &Entry| {
            check(shelf.open(&entry.origin, &entry.options)?, &entry.case, &entry.options)
        };
        let mut cases = Vec::new();
        for (entry, result) in
            self.entries.iter().zip(batch::run(&self.entries, self.jobs, check_one, on_each)?)
        {
            match result {
                Ok(mut report) => {
                    report.fixture =
                        report.fixture.map(|_| evidence::fixture_path(entry.line, &entry.case.id));
                    cases.push(report);
                }
                Err(error) => {
                    faults += usize::from(matches!(error, Error::Internal(_)));
                    self.bad_lines.push(BadLine {
                        line: entry.line,
                        case_id: Some(entry.case.id.clone()),
                        message: error.to_string(),
                    });
                }
            }
        }
        cases.sort_by_key(rank);
        self.bad_lines.sort_by_key(|bad| bad.line);
        let report = SuiteReport {
            schema_version: SCHEMA_VERSION.to_owned(),
            summary: SuiteSummary::of(&cases),
            bad_lines: self.bad_lines,
            warnings: repeated_ids(&self.entries),
            cases,
            timing: Timing::since(self.start),
        };
        Ok((report, faults))
    }
}

fn rank(case: &CaseReport) -> u8 {
    match case.status {
        Status::CounterexampleFound => u8::from(case.validity != Some(Validity::DomainValidated)),
        Status::TieDependent => 2,
        Status::AgreementOnTestedStates => 4,
        _ => 3,
    }
}

fn repeated_ids(entries: &[Entry]) -> Vec<String> {
    let mut first_lines = HashMap::new();
    let repeated = entries.iter().filter_map(|Entry { line, case, .. }| {
        let first = *first_lines.entry(&case.id).or_insert(line);
        (first != line).then(|| {
            format!("line {line} repeats the case_id {:?} of line {first}; both cases are kept", case.id)
        })
    });
    repeated.collect()
}
