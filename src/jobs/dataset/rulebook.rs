//! Which rules a case has: its own files, else those of its database in a folder, else the run's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::json_lines::Parsed;
use super::origin::is_plain_name;
use crate::check::rules::Rules;
use crate::support::error::{Error, Result};

/// What `mine` calls the constraints and the assertions of a database.
pub const RULE_FILES: [&str; 2] = ["constraints.json", "assertions.sql"];

/// The constraints and the assertions.
pub type RuleFiles = [Option<PathBuf>; 2];

#[derive(Clone, Debug, Default)]
pub struct Rulebook {
    pub common: Rules,
    /// It has a folder with [`RULE_FILES`] for each database.
    pub folder: Option<PathBuf>,
    /// Many cases have the same files.
    read: Arc<Mutex<HashMap<RuleFiles, Parsed<Rules>>>>,
}

impl Rulebook {
    pub fn new(common: Rules, folder: Option<&Path>) -> Self {
        Self { common, folder: folder.map(Path::to_owned), read: Arc::default() }
    }

    pub fn vet(&self) -> Result<()> {
        self.folder.iter().try_for_each(|folder| folder.read_dir().map(drop).map_err(Error::reading(folder)))
    }

    fn files_of(&self, database: Option<&str>) -> RuleFiles {
        let folder = self
            .folder
            .as_ref()
            .zip(database.filter(|name| is_plain_name(name)))
            .map(|(folder, name)| folder.join(name));
        RULE_FILES.map(|name| Some(folder.as_ref()?.join(name)).filter(|file| file.exists()))
    }

    /// Whether there is a folder, and it has nothing for that database.
    pub fn lacks(&self, database: Option<&str>) -> bool {
        self.folder.is_some() && self.files_of(database) == [None, None]
    }

    pub fn rules(&self, database: Option<&str>, own: &RuleFiles) -> Parsed<Rules> {
        let shared = self.files_of(database);
        let read = |[constraints, assertions]: &RuleFiles| {
            self.common
                .clone()
                .with_files(constraints.as_deref(), assertions.as_deref())
                .map_err(|error| error.to_string())
        };
        let files = [0, 1].map(|kind| own[kind].clone().or(shared[kind].clone()));
        self.read.lock().unwrap_or_else(PoisonError::into_inner).entry(files).or_insert_with_key(read).clone()
    }
}
