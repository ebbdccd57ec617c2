//! A suite's results as they come, one on each line, so that a run that is stopped loses only the cases in hand.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::{DeserializeOwned, IgnoredAny};

use crate::jobs::suite::{Run, SUITE_JSON, SuiteCase, SuiteReport};
use crate::support::error::{Error, Result};

pub const JOURNAL: &str = "journal.jsonl";

/// Past this much of the journal, only a case's outline stays in memory.
const HELD_BYTES: u64 = 16 << 20;

/// Where each case lies in the file that is held in outline or without its fixture, by its line in the suite.
#[derive(Default)]
struct Outlined(HashMap<usize, Range<u64>>);

impl Outlined {
    fn lighten(&mut self, case: &mut SuiteCase, place: Range<u64>) {
        if place.end > HELD_BYTES {
            case.cut_to_outline();
        }
        if case.report.fixture_sql.take().is_some() || place.end > HELD_BYTES {
            self.0.insert(case.line, place);
        }
    }
}

/// It is locked for as long as it is open, which keeps a second run out of the folder.
pub struct Journal {
    path: PathBuf,
    open: Mutex<(File, Outlined)>,
}

/// Reads through the one handle, since Windows lets no other at a locked file.
struct Reading<'a> {
    journal: &'a Journal,
    position: u64,
}

impl Read for Reading<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = &mut self.journal.locked().0;
        let count = file.seek(SeekFrom::Start(self.position)).and_then(|_| file.read(buffer))?;
        self.position += count as u64;
        Ok(count)
    }
}

fn line(entry: &impl serde::Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(entry)
        .map(|line| [line, vec![b'\n']].concat())
        .map_err(|error| Error::Internal(error.to_string()))
}

/// Hands over each case and its place, up to the first line that is torn or damaged. Returns the run, and the length of those lines.
fn read(
    path: &Path,
    file: impl Read,
    mut visit: impl FnMut(SuiteCase, Range<u64>) -> Result<()>,
) -> Result<Option<(Run, u64)>> {
    let mut reader = BufReader::new(file);
    let (mut found, mut line) = (None, Vec::new());
    while reader.read_until(b'\n', &mut line).map_err(Error::reading(path))? > 0 && line.ends_with(b"\n") {
        match &mut found {
            None => match serde_json::from_slice(&line) {
                Ok(run) => found = Some((run, line.len() as u64)),
                Err(_) => break,
            },
            Some((_, length)) => {
                let entry = serde_json::from_slice::<(SuiteCase, _)>(&line).ok();
                let Some((mut case, fixture)) = entry.filter(|(case, _)| case.misplaced_fixture().is_none())
                else {
                    break;
                };
                let place = *length..*length + line.len() as u64;
                (case.report.fixture_sql, *length) = (fixture, place.end);
                visit(case, place)?;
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
        // Windows cannot cut short a file that was opened for appending.
        let mut file = File::options()
            .read(true)
            .write(true)
            .truncate(false)
            .create(true)
            .open(&path)
            .map_err(Error::writing(&path))?;
        // Where a file system has no locks, the run goes on without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::input(folder.display(), "another run is writing to this folder"));
        }
        let (mut cases, mut lines, mut outlined) = (Vec::new(), HashSet::new(), Outlined::default());
        let keep = |mut case: SuiteCase, place| {
            if lines.insert(case.line) {
                outlined.lighten(&mut case, place);
                cases.push(case);
            }
            Ok(())
        };
        let earlier = match if resumes { read(&path, &file, keep)? } else { None } {
            None if resumes && folder.join(SUITE_JSON).exists() => {
                SuiteReport::read_whole(folder).map(|report| Some((report.run, report.cases, 0)))?
            }
            found => found.map(|(run, length)| (run, cases, length)),
        };
        let (earlier, mut cases, kept) = earlier.unwrap_or_else(|| (run.clone(), Vec::new(), 0));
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
        let journal = Self { path, open: Mutex::new((file, outlined)) };
        if kept == 0 {
            journal.locked().0.write_all(&line(run)?).map_err(Error::writing(&journal.path))?;
            cases.iter_mut().try_for_each(|case| journal.record(case))?;
        }
        Ok((journal, cases))
    }

    fn locked(&self) -> MutexGuard<'_, (File, Outlined)> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes over the case's fixture, and in a long run its other details too.
    pub fn record(&self, case: &mut SuiteCase) -> Result<()> {
        let bytes = line(&(&*case, case.fixture_sql()))?;
        let (file, outlined) = &mut *self.locked();
        let start = file.seek(SeekFrom::End(0)).map_err(Error::writing(&self.path))?;
        file.write_all(&bytes).map_err(Error::writing(&self.path))?;
        outlined.lighten(case, start..start + bytes.len() as u64);
        Ok(())
    }

    fn entry<T: DeserializeOwned>(
        &self,
        line: usize,
        is_wanted: fn(&Range<u64>) -> bool,
    ) -> io::Result<Option<T>> {
        let (file, outlined) = &mut *self.locked();
        let Some(place) = outlined.0.get(&line).filter(|place| is_wanted(place)) else { return Ok(None) };
        let mut bytes = vec![0; (place.end - place.start) as usize];
        file.seek(SeekFrom::Start(place.start)).and_then(|_| file.read_exact(&mut bytes))?;
        Ok(Some(serde_json::from_slice(&bytes)?))
    }

    /// A recorded case with all of its details but the fixture.
    pub fn whole<'a>(&self, held: &'a SuiteCase) -> io::Result<Cow<'a, SuiteCase>> {
        let entry = self.entry(held.line, |place| place.end > HELD_BYTES)?;
        Ok(entry.map_or(Cow::Borrowed(held), |(case, IgnoredAny)| {
            Cow::Owned(SuiteCase { in_baseline: held.in_baseline, ..case })
        }))
    }

    pub fn fixture(&self, case: &SuiteCase) -> io::Result<Option<String>> {
        Ok(self.entry(case.line, |_| true)?.and_then(|(IgnoredAny, fixture)| fixture))
    }

    pub(super) fn each_case(&self, mut visit: impl FnMut(SuiteCase) -> Result<()>) -> Result<()> {
        let found = read(&self.path, Reading { journal: self, position: 0 }, |case, _| visit(case))?;
        let length = self.locked().0.metadata().map_err(Error::reading(&self.path))?.len();
        match found.is_some_and(|(_, sound)| sound == length) {
            true => Ok(()),
            false => {
                Err(Error::input(self.path.display(), "it was damaged during the run; go on with --resume"))
            }
        }
    }

    /// For when the whole report has been written.
    pub fn remove(self) -> Result<()> {
        std::fs::remove_file(&self.path).map_err(Error::writing(&self.path))
    }
}
