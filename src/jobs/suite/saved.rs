//! Reads a suite's report back, and joins those of its shards.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::pins::Run;
use super::report::SuiteReport;
use crate::check::evidence::Timing;
use crate::jobs::dataset::manifest::check_version;
use crate::support::error::{Error, Result};
use crate::support::text_file;

pub const SUITE_JSON: &str = "suite_report.json";

pub fn report_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(SUITE_JSON) } else { path.to_owned() }
}

/// As much of a report as `T` holds. `path` is the report or its folder.
pub(super) fn read<T: DeserializeOwned>(path: &Path, version: fn(&T) -> &str) -> Result<T> {
    let file = report_file(path);
    let bad = |cause: String| Error::input(file.display(), format!("not a suite's report: {cause}"));
    let report: T = text_file::read_large_json(&file)?.map_err(|error| bad(error.to_string()))?;
    check_version("it", Some(version(&report))).map_err(bad).map(|()| report)
}

impl SuiteReport {
    /// With the text of each fixture, so that it can be written elsewhere.
    pub(crate) fn read_whole(path: &Path) -> Result<Self> {
        let (file, mut report) = (report_file(path), read(path, |own: &Self| &own.schema_version)?);
        let bad = |cause: String| Error::input(file.display(), cause);
        let (listed, counted) = (report.cases.len(), report.summary.cases);
        if listed != counted {
            return Err(bad(format!("it lists {listed} cases, and its summary counts {counted}")));
        }
        for case in &mut report.cases {
            if let Some(fixture) = case.misplaced_fixture() {
                return Err(bad(format!("{fixture} is not where a suite puts that case's fixture")));
            }
            let Some(fixture) = &case.report.fixture else { continue };
            let outside = || bad(format!("{fixture} lies outside its folder"));
            let path = text_file::beside(&file, fixture).ok_or_else(outside)?;
            case.report.fixture_sql = Some(text_file::read(&path)?);
        }
        Ok(report)
    }

    pub(crate) fn merge(paths: &[PathBuf]) -> Result<Self> {
        let named = paths.iter().map(|path| Ok((path.display().to_string(), Self::read_whole(path)?)));
        Self::joined(named.collect::<Result<_>>()?)
    }

    /// The report that one run would have given. Every shard must be there once, whole and from the same inputs.
    pub(crate) fn joined(named: Vec<(String, Self)>) -> Result<Self> {
        let (names, shards): (Vec<String>, Vec<Self>) = named.into_iter().unzip();
        let first = shards.first().ok_or_else(|| Error::input("merge", "no shard was named"))?;
        let (count, mut numbers) = (first.run.shard.map_or(1, |shard| shard.count), Vec::new());
        for (name, Self { run, .. }) in names.iter().zip(&shards) {
            let (number, own_count) = run.shard.map_or((1, 1), |shard| (shard.number, shard.count));
            let fault = match run.departure_from(&first.run) {
                Some(departure) => format!("it is from another run than {}: {departure}", names[0]),
                None if own_count != count => format!("it is one of {own_count} shards, not of {count}"),
                None if numbers.contains(&number) => format!("shard {number}/{count} is named twice"),
                None if !run.complete => "it was interrupted; finish it with --resume".to_owned(),
                None => {
                    numbers.push(number);
                    continue;
                }
            };
            return Err(Error::input(name, fault));
        }
        if let Some(missing) = (1..=count).find(|number| !numbers.contains(number)) {
            return Err(Error::input("merge", format!("shard {missing}/{count} is missing")));
        }
        let lines = shards.iter().flat_map(|shard| &shard.cases).map(|case| case.line);
        if let Some(line) = lines.duplicates().next() {
            return Err(Error::input("merge", format!("the case of line {line} is listed twice")));
        }
        let (run, warnings) = (
            Run { shard: None, ..first.run.clone() },
            shards.iter().flat_map(|shard| shard.warnings.clone()).unique().collect(),
        );
        let timing = Timing { seconds: shards.iter().map(|shard| shard.timing.seconds).sum() };
        let (cases, bad_lines): (Vec<_>, Vec<_>) =
            shards.into_iter().map(|shard| (shard.cases, shard.bad_lines)).unzip();
        Ok(Self::new(run, cases.concat(), bad_lines.concat(), warnings, timing))
    }
}
