//! What a run was given, by hash, so that it can be resumed, merged and cited.

use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::check::scripts;
use crate::engine;
use crate::jobs::dataset::{Entry, Origin};
use crate::support::error::{Error, Result};

/// A run's inputs, and how much of them its report covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Run {
    /// The files that it read.
    pub inputs: Vec<Input>,
    /// The SHA-256 of every case's rules and options, and of the versions of isitright and SQLite.
    pub settings_sha256: String,
    /// The part that this report covers, if it is not the whole.
    pub shard: Option<Shard>,
    /// False if it was interrupted.
    pub complete: bool,
}

/// One file that a run read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Input {
    /// `cases`, `gold`, `predictions`, `bank` (its manifest), `database` or `query`.
    pub role: String,
    /// Its name, without its folder.
    pub name: String,
    /// Of its bytes, followed by those of a database's write-ahead log.
    pub sha256: String,
}

/// Every `count`th entry, from the `number`th on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shard {
    /// From 1.
    pub number: usize,
    /// How many shards there are.
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let shard = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("write it as K/N, with K from 1 to N")
    }
}

impl Shard {
    pub(crate) fn has(self, line: usize) -> bool {
        (line - 1) % self.count + 1 == self.number
    }
}

impl Input {
    /// A pipe cannot be read a second time, so it has no hash.
    fn of(role: &str, path: &Path) -> Result<Self> {
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        for part in [path, Path::new(&log)].into_iter().filter(|part| part.is_file()) {
            let mut file = engine::sqlite::RawFile::open(part).map_err(Error::reading(part))?;
            while let length @ 1.. = file.read(&mut buffer).map_err(Error::reading(part))? {
                hasher.update(&buffer[..length]);
            }
        }
        let sha256 = if path.is_file() { hex::encode(hasher.finalize()) } else { String::new() };
        Ok(Self {
            role: role.to_owned(),
            name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            sha256,
        })
    }
}

impl Run {
    pub(super) fn pin(files: &[(&str, &Path)], entries: &[Entry], shard: Option<Shard>) -> Result<Self> {
        let mut inputs: Vec<Input> = files.iter().map(|(role, path)| Input::of(role, path)).try_collect()?;
        let databases =
            entries.iter().map(|entry| &entry.origin).unique().flat_map(|origin| origin.with_siblings());
        // One that cannot be read is the error of its own cases.
        for origin in databases {
            let files = origin.paths().into_iter().flat_map(|path| scripts::listed(path).unwrap_or_default());
            inputs.extend(files.filter_map(|file| Input::of("database", &file).ok()));
        }
        let queries = entries.iter().flat_map(|entry| &entry.query_files).unique();
        inputs.extend(queries.filter_map(|file| Input::of("query", file).ok()));
        let mut hasher = Sha256::new();
        let mut add = |text: &str| hasher.update(format!("{}:{text}", text.len()));
        [env!("CARGO_PKG_VERSION"), engine::sqlite::version()].into_iter().for_each(&mut add);
        for Entry { case, options, system, origin, .. } in entries {
            add(&serde_json::to_string(&(options, system))
                .map_err(|error| Error::Internal(error.to_string()))?);
            // The same files give other queries if they are read in another format.
            case.queries.iter().for_each(|sql| add(sql));
            if let Origin::Port(port) = origin {
                add(&format!("{:?} {:?}", port.engine, port.settings));
            }
            let (constraints, assertions) = case.rules.as_text(options.engine.dialect());
            constraints.iter().chain(&assertions).for_each(|text| add(text));
        }
        Ok(Self { inputs, settings_sha256: hex::encode(hasher.finalize()), shard, complete: true })
    }

    pub(super) fn covers(&self, line: usize) -> bool {
        self.shard.is_none_or(|shard| shard.has(line))
    }

    /// How this run's inputs depart from those of another, if they do. The names of files do not count.
    pub(crate) fn departure_from(&self, other: &Self) -> Option<String> {
        let changed = self
            .inputs
            .iter()
            .zip(&other.inputs)
            .find(|(own, other)| own.sha256 != other.sha256 || own.sha256.is_empty());
        match changed {
            Some((input, _)) => Some(format!("the {} file {} is not the same", input.role, input.name)),
            None if self.inputs.len() != other.inputs.len() => {
                Some("the number of input files is not the same".to_owned())
            }
            None => (self.settings_sha256 != other.settings_sha256)
                .then(|| "the options, the rules or the version are not the same".to_owned()),
        }
    }
}
