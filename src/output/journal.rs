//! A suite's results as they come, one on each line, so that a run that is stopped loses only the cases in hand.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};
use crate::suite::{Run, SUITE_JSON, SuiteCase, SuiteReport};

pub const JOURNAL: &str = "journal.jsonl";

/// It is locked for as long as it is open, which keeps a second run out of the folder.
pub struct Journal {
    path: PathBuf,
    file: Mutex<File>,
}

fn line(entry: &impl serde::Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(entry)
        .map(|line| [line, vec![b'\n']].concat())
        .map_err(|error| Error::Internal(error.to_string()))
}

/// Hands over each case up to the first line that is not whole. Returns the run, and the length of those lines.
fn read(path: &Path, mut visit: impl FnMut(SuiteCase) -> Result<()>) -> Result<Option<(Run, u64)>> {
    let mut reader = BufReader::new(File::open(path).map_err(Error::reading(path))?);
    let (mut found, mut line) = (None, Vec::new());
    while reader.read_until(b'\n', &mut line).map_err(Error::reading(path))? > 0 && line.ends_with(b"\n") {
        match &mut found {
            None => match serde_json::from_slice(&line) {
                Ok(run) => found = Some((run, line.len() as u64)),
                Err(_) => break,
            },
            Some((_, length)) => {
                let Ok((mut case, fixture)) = serde_json::from_slice::<(SuiteCase, _)>(&line) else { break };
                (case.report.fixture_sql, *length) = (fixture, *length + line.len() as u64);
                visit(case)?;
            }
        }
        line.clear();
    }
    Ok(found)
}

impl Journal {
    /// With `resumes`, also the cases that the folder already has, in its journal or else in a finished report.
    pub fn open(folder: &Path, run: &Run, resumes: bool) -> Result<(Self, Vec<SuiteCase>)> {
        let path = folder.join(JOURNAL);
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .map_err(Error::writing(&path))?;
        // Where a file system has no locks, the run goes on without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::input(folder.display(), "another run is writing to this folder"));
        }
        let (mut cases, mut lines) = (Vec::new(), HashSet::new());
        let keep = |mut case: SuiteCase| {
            case.report.fixture_sql = None;
            cases.extend(lines.insert(case.line).then_some(case));
            Ok(())
        };
        let earlier = match if resumes { read(&path, keep)? } else { None } {
            None if resumes && folder.join(SUITE_JSON).exists() => {
                SuiteReport::read_whole(folder).map(|report| Some((report.run, report.cases, 0)))?
            }
            found => found.map(|(run, length)| (run, cases, length)),
        };
        let (earlier, cases, kept) = earlier.unwrap_or_else(|| (run.clone(), Vec::new(), 0));
        let other_shard = (earlier.shard != run.shard).then(|| "the shard is not the same".to_owned());
        if let Some(departure) = other_shard
            .or_else(|| run.departure_from(&earlier).filter(|_| earlier != *run || !cases.is_empty()))
        {
            if file.metadata().is_ok_and(|own| own.len() == 0) {
                let _ = std::fs::remove_file(&path);
            }
            return Err(Error::input(folder.display(), format!("the run cannot be resumed: {departure}")));
        }
        file.set_len(kept).and_then(|()| file.rewind()).map_err(Error::writing(&path))?;
        let journal = Self { path, file: Mutex::new(file) };
        if kept == 0 {
            journal.append(&line(run)?)?;
            cases.iter().try_for_each(|case| journal.record(case))?;
        }
        Ok((journal, cases))
    }

    fn append(&self, bytes: &[u8]) -> Result<()> {
        self.file
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all(bytes)
            .map_err(Error::writing(&self.path))
    }

    pub fn record(&self, case: &SuiteCase) -> Result<()> {
        self.append(&line(&(case, case.fixture_sql()))?)
    }

    pub(super) fn each_case(&self, visit: impl FnMut(SuiteCase) -> Result<()>) -> Result<()> {
        read(&self.path, visit).map(drop)
    }

    /// For when the whole report has been written.
    pub fn remove(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(Error::writing(&self.path))
    }
}
