//! The folders of a round trip's runs. Each is written under another name and then renamed, so one that is there is whole.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::files::{DRAFT, claim, write};
use super::{rates, to_json};
use crate::jobs::roundtrip::{History, Outcome, Past, Record};
use crate::support::error::{Error, Result};
use crate::support::text_file;

const PREFIX: &str = "iteration_";
const RESULTS: &str = "results.json";
const EXTRACTS: [(&str, Outcome); 3] = [
    ("mismatches.json", Outcome::Mismatch),
    ("errors.json", Outcome::Error),
    ("decompile_fails.json", Outcome::DecompileFail),
];

pub struct Written {
    pub folder: PathBuf,
    pub summary: String,
    /// The first line of the regression report, if there are any.
    pub regressions: Option<String>,
}

/// The number and name of each run, the oldest first.
fn runs(folder: &Path) -> Result<Vec<(u64, String)>> {
    let names = folder
        .read_dir()
        .map_err(Error::reading(folder))?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    Ok(names
        .filter_map(|name| Some((name.strip_prefix(PREFIX)?.parse::<u32>().ok()?.into(), name)))
        .sorted()
        .collect())
}

/// A run whose results cannot be read is an error, since skipping it could hide a regression.
pub fn read_history(folder: &Path) -> Result<History> {
    let read = |(name, path): (String, PathBuf)| {
        let records = text_file::read_large_json(&path)?;
        Ok((
            name,
            records.map_err(|error| {
                Error::input(path.display(), format!("not the results of a round trip: {error}"))
            })?,
        ))
    };
    let with_results =
        runs(folder)?.into_iter().map(|(_, name)| (name.clone(), folder.join(name).join(RESULTS)));
    with_results.filter(|(_, path)| path.exists()).map(read).try_collect().map(History)
}

pub fn write_iteration(folder: &Path, records: &[Record], mut history: History) -> Result<Written> {
    let _claim = claim(folder)?;
    let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(folder).map_err(Error::writing(folder))?;
    let put = |name: &str, text: &str| write(&draft.path().join(name), text);
    history.0.push((String::new(), records.iter().map(Past::from).collect()));
    let (summary, progress) =
        (rates::summary(records, &history), history.progress().pop().unwrap_or_default());
    let report = rates::regressions(&progress);

    put(RESULTS, &to_json(&records)?)?;
    put("summary.txt", &summary)?;
    for (name, outcome) in EXTRACTS {
        put(name, &to_json(&records.iter().filter(|record| record.outcome == outcome).collect_vec())?)?;
    }
    let pairs = records
        .iter()
        .filter_map(Record::golden_pair)
        .map(|pair| serde_json::to_string(&pair).map(|line| line + "\n"));
    put(
        "golden_pairs.jsonl",
        &pairs.collect::<serde_json::Result<String>>().map_err(|error| Error::Internal(error.to_string()))?,
    )?;
    if history.0.len() > 1 {
        put("regression_report.txt", &report)?;
    }
    records
        .iter()
        .flat_map(|record| &record.finding)
        .try_for_each(|finding| finding.write_below(draft.path()))?;

    loop {
        let own =
            folder.join(format!("{PREFIX}{:03}", runs(folder)?.last().map_or(1, |(number, _)| number + 1)));
        match std::fs::rename(draft.path(), &own) {
            // Another run has just taken that number.
            Err(error)
                if error.kind() == std::io::ErrorKind::DirectoryNotEmpty
                    && runs(folder)?.iter().any(|(_, name)| own.ends_with(name)) => {}
            Err(error) => return Err(Error::writing(&own)(error)),
            Ok(()) => {
                let regressions =
                    report.lines().next().filter(|_| !progress.regressions.is_empty()).map(str::to_owned);
                return Ok(Written { folder: own, summary, regressions });
            }
        }
    }
}
