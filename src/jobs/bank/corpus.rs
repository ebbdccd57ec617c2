//! Query families: each a reference query on one schema, with what it is meant to do.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::check::Database;
use crate::check::options::Options;
use crate::data::compare::Ordering;
use crate::engine::EngineKind;
use crate::jobs::dataset::Parsed;
use crate::jobs::dataset::manifest::{self, Files, file_stem};
use crate::sql::tokens;
use crate::support::error::{Error, Result};
use crate::support::text_file;

/// The families of one schema. Other fields are kept, and not read.
#[derive(Deserialize, JsonSchema)]
pub struct CorpusFile {
    /// The version of this format, if it is given: 0.1.
    schema_version: Option<String>,
    /// The `db_id` of its states in the bank.
    pub schema: String,
    /// The schema's statements. They are needed if no bank is given, and must otherwise be the bank's.
    ddl: Option<Vec<String>>,
    /// Statements that take the place of `ddl` on one engine: `sqlite`, `postgres` or `mysql`.
    #[serde(default)]
    ddl_by_engine: BTreeMap<String, Vec<String>>,
    /// The engine that the queries are written for. Running them on another gives a warning.
    #[serde(default)]
    pub dialect: Json,
    /// What the ddl enforces, as texts such as `loan.fee NOT NULL`. One that the ddl lacks gives a warning.
    #[serde(default)]
    pub constraints: Json,
    pub families: Vec<Family>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Family {
    pub id: String,
    pub reference_sql: String,
    /// What the query is meant to return, in words.
    pub intent: Option<String>,
    /// Whether the order of rows counts. If null, it does where the reference has a top-level ORDER BY.
    pub ordered: Option<bool>,
    /// The profile of state that is designed to break a wrong rewrite of it. It is an intent, not a measurement.
    pub breaking_profile: Option<String>,
}

pub struct Corpus {
    /// Each file's name in errors, and its content.
    pub files: Vec<(String, CorpusFile)>,
    /// The same files, under the paths that they have beside the evidence.
    pub texts: Files,
}

impl CorpusFile {
    pub fn script(&self, engine: EngineKind) -> Option<String> {
        let own = self.ddl_by_engine.iter().find(|(name, _)| EngineKind::named(name) == Some(engine));
        let statements = own.map(|(_, own)| own).or(self.ddl.as_ref())?;
        // A MySQL script would be cut at the semicolons in the body of a trigger or a routine.
        let ended =
            |sql: &String| match engine == EngineKind::Mysql && engine.dialect().mentions(sql, &["BEGIN"]) {
                true => format!("DELIMITER $$\n{sql}\n$$\nDELIMITER ;\n"),
                false => format!("{sql}\n;\n"),
            };
        Some(statements.iter().map(ended).collect())
    }

    /// Its schema on the engine of `options`. `need` ends the error if it has no ddl.
    pub fn declared(&self, name: &str, options: &Options, need: &str) -> Result<Database> {
        let missing = || Error::input(name, format!("it has no ddl, and {need}"));
        Database::from_script_with(name, &self.script(options.engine).ok_or_else(missing)?, options)
    }

    pub fn path(&self) -> String {
        format!("corpus/{}.json", file_stem(&self.schema))
    }
}

impl Family {
    pub fn ordering(&self) -> Ordering {
        Ordering::stated(self.ordered).unwrap_or(Ordering::Reference)
    }

    /// The kinds of clause in the reference, such as `outer_join_aggregate`.
    pub fn profile(&self) -> String {
        let tokens = tokens::tokenize(&self.reference_sql);
        let has = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
        let follows = |first: &[&str], second: &[&str]| {
            tokens.iter().tuple_windows().any(|(a, b)| a.is_any(first) && b.is_any(second))
        };
        let is_outer = follows(&["LEFT", "RIGHT", "FULL"], &["JOIN", "OUTER"]);
        let is_window = has(&["OVER"]);
        let aggregates = follows(&["count", "sum", "avg", "min", "max", "total", "group_concat"], &["("]);
        let features = [
            ("window", is_window),
            ("set_operation", has(&tokens::SET_OPERATORS)),
            ("subquery", follows(&["("], &["SELECT", "WITH"])),
            ("outer_join", is_outer),
            ("join", has(&["JOIN"]) && !is_outer),
            ("aggregate", has(&["GROUP"]) || (aggregates && !is_window)),
            ("distinct", has(&["DISTINCT"])),
            ("limit", has(&["LIMIT"])),
        ];
        let shape = features.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name).join("_");
        match shape.is_empty() {
            true => if has(&["WHERE"]) { "filter" } else { "scan" }.to_owned(),
            false => shape,
        }
    }
}

/// Each file that is named, and the files with such an ending below each folder that is.
pub fn listed(paths: &[PathBuf], endings: &[&str]) -> Result<Vec<PathBuf>> {
    let below = |path: &Path| {
        let is_wanted =
            |name: &String| endings.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
        let names = manifest::paths_below(path)?.into_keys().filter(is_wanted);
        let files = names.map(|name| path.join(name)).collect_vec();
        match files.is_empty() {
            true => {
                Err(Error::input(path.display(), format!("there is no {} file in it", endings.join(" or "))))
            }
            false => Ok(files),
        }
    };
    paths
        .iter()
        .map(|path| if path.is_dir() { below(path) } else { Ok(vec![path.clone()]) })
        .flatten_ok()
        .collect()
}

impl Corpus {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: PathBuf| Ok((path.display().to_string(), text_file::read(&path)?.into_bytes()));
        let texts = listed(paths, &[".json"])?.into_iter().map(read).collect::<Result<_>>()?;
        Self::of_texts(texts).map_err(|cause| Error::input("the corpus", cause))
    }

    pub fn of_texts(texts: Vec<(String, Vec<u8>)>) -> Parsed<Self> {
        let (mut corpus, mut ids) = (Self { files: Vec::new(), texts: Files::default() }, HashSet::new());
        for (name, text) in texts {
            let file: CorpusFile =
                serde_json::from_slice(&text).map_err(|error| format!("{name} cannot be read: {error}"))?;
            manifest::check_version(&name, file.schema_version.as_deref())?;
            if let Some(engine) = file.ddl_by_engine.keys().find(|own| EngineKind::named(own).is_none()) {
                return Err(format!(
                    "{name} has {engine} in ddl_by_engine, which takes sqlite, postgres and mysql"
                ));
            }
            if let Some(family) = file.families.iter().find(|family| !ids.insert(family.id.to_lowercase())) {
                return Err(format!("{name} has the family {} a second time", family.id));
            }
            if corpus.texts.0.insert(file.path(), text).is_some() {
                return Err(format!("{name} is a second file for the schema {}", file.schema));
            }
            corpus.files.push((name, file));
        }
        corpus.files.sort_by_key(|(_, file)| file.path());
        if ids.is_empty() { Err("there is no family in it".to_owned()) } else { Ok(corpus) }
    }

    pub fn families(&self) -> impl Iterator<Item = (&CorpusFile, &Family)> {
        self.files.iter().flat_map(|(_, file)| file.families.iter().map(move |family| (file, family)))
    }
}
