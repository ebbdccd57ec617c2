//! Where a case's database comes from.

use std::collections::VecDeque;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use crate::check::Database;
use crate::check::options::Options;
use crate::check::rules::Rules;
use crate::support::error::{Error, Result};

/// Each open database holds a file and its cache.
const OPEN_DATABASES: usize = 32;

/// What the user named for the cases that bring no schema of their own.
#[derive(Clone, Debug, Default)]
pub enum Databases {
    #[default]
    None,
    One(Origin),
    Folder(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    File(PathBuf),
    ScriptFile(PathBuf),
    Script(Arc<str>),
}

impl Databases {
    /// Fails at once on what would fail every case.
    pub fn vet(&self, rules: &Rules, options: &Options) -> Result<()> {
        options.limits()?;
        match self {
            Self::One(origin) => rules.vet(&origin.open(options)?.source()).map(drop),
            Self::Folder(folder) => folder.read_dir().map(drop).map_err(Error::reading(folder)),
            Self::None => Ok(()),
        }
    }

    pub fn origin(&self, db_id: Option<&str>) -> std::result::Result<Origin, String> {
        match (self, db_id) {
            (Self::One(origin), _) => Ok(origin.clone()),
            (Self::Folder(folder), Some(db_id)) => find(folder, db_id).map(Origin::File),
            (Self::Folder(_), None) => Err("it has no db_id".to_owned()),
            (Self::None, _) => {
                Err("it has no schema, and no --database, --schema or --database-dir was given".to_owned())
            }
        }
    }
}

/// The `db_id` of each database in a folder.
pub fn ids_in(folder: &Path) -> Result<Vec<String>> {
    let entries = folder.read_dir().map_err(Error::reading(folder))?.flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let ids = names.map(|name| name.strip_suffix(".sqlite").unwrap_or(&name).to_owned());
    let ids = ids.filter(|id| find(folder, id).is_ok()).sorted().dedup().collect_vec();
    match ids.is_empty() {
        true => Err(Error::input(folder.display(), "there is no ID/ID.sqlite or ID.sqlite in it")),
        false => Ok(ids),
    }
}

/// Whether it names something directly inside a folder.
pub fn is_plain_name(name: &str) -> bool {
    matches!(Path::new(name).components().collect_vec()[..], [Component::Normal(only)] if only == name)
}

fn find(folder: &Path, db_id: &str) -> std::result::Result<PathBuf, String> {
    if !is_plain_name(db_id) {
        return Err(format!("the db_id {db_id:?} is not a plain name"));
    }
    let file = format!("{db_id}.sqlite");
    let found = [folder.join(db_id).join(&file), folder.join(&file)].into_iter().find(|path| path.is_file());
    found.ok_or_else(|| format!("there is no {db_id}/{file} or {file} in {}", folder.display()))
}

impl Origin {
    pub fn open(&self, options: &Options) -> Result<Database> {
        match self {
            Self::File(path) => Database::open_within(path, options),
            Self::ScriptFile(path) => Database::from_script_file_within(path, options),
            Self::Script(script) => Database::from_script_within("its schema", script, options),
        }
    }

    /// This one, then the other `.sqlite` files of a folder `ID` that holds it as `ID.sqlite`: Spider's test suite.
    pub fn with_siblings(&self) -> Vec<Self> {
        let mut siblings = Vec::new();
        if let Self::File(file) = self
            && let Some(folder) = file.parent().filter(|folder| folder.file_name() == file.file_stem())
        {
            let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            siblings.extend(
                files.filter(|other| {
                    other != file && other.extension().is_some_and(|ending| ending == "sqlite")
                }),
            );
        }
        siblings.sort();
        [self.clone()].into_iter().chain(siblings.into_iter().map(Self::File)).collect()
    }

    /// What a bank calls it, where no `db_id` does.
    pub fn name(&self) -> Option<String> {
        Some(self.path()?.file_stem()?.to_string_lossy().into_owned())
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::ScriptFile(path) => Some(path),
            Self::Script(_) => None,
        }
    }
}

/// The databases that one worker used last.
#[derive(Default)]
pub struct Shelf(VecDeque<(Origin, Database)>);

impl Shelf {
    pub fn open(&mut self, origin: &Origin, options: &Options) -> Result<&Database> {
        let known = self.0.iter().position(|(known, _)| known == origin).and_then(|at| self.0.remove(at));
        let entry = known.map_or_else(|| Ok::<_, Error>((origin.clone(), origin.open(options)?)), Ok)?;
        self.0.truncate(OPEN_DATABASES - 1);
        self.0.push_front(entry);
        Ok(&self.0[0].1)
    }
}
