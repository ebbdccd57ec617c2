//! A bank's files: for each database, its definitions and rules, and its states.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::json_lines::Parsed;
use super::manifest::{Counts, Engine, Files, Sealed, file_stem};
use super::{Entry, Origin};
use crate::check::Database;
use crate::check::evidence::SCHEMA_VERSION;
use crate::check::options::Options;
use crate::check::oracle::Problem;
use crate::check::rules::Rules;
use crate::data::schema::Table;
use crate::data::state::{BankState, TableRows};
use crate::engine::{EngineKind, Source};
use crate::support::error::{Error, Result};

/// What a database's states are states of.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BankSchema {
    /// The version of this format, and of the states'.
    pub schema_version: String,
    pub db_id: String,
    /// The engine whose SQL the scripts are in.
    #[serde(default, skip_serializing_if = "EngineKind::is_default")]
    pub engine: EngineKind,
    /// The server's settings that bear on what a query means.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    /// A script with the tables, indexes and views.
    pub definitions: String,
    /// A script with the triggers. The states hold the rows that they left, so they are not run again.
    pub triggers: String,
    /// A script that runs once the rows are in: it fills the full-text indexes, or adds the foreign keys.
    pub reindex: String,
    /// The text of the JSON Schema that every state passes.
    pub constraints: Option<String>,
    /// The text of the assertions that every state passes.
    pub assertions: Option<String>,
}

pub struct BankDatabase {
    pub schema: BankSchema,
    pub states: Arc<[BankState]>,
}

pub struct Bank {
    pub databases: Vec<BankDatabase>,
}

impl BankSchema {
    pub fn new(db_id: &str, whole: &Problem<'_>) -> Self {
        let (scripts, engine) = (whole.source.scripts(&whole.scope), whole.source.info());
        let (constraints, assertions) = whole.rules.as_text(whole.dialect());
        Self {
            schema_version: SCHEMA_VERSION.to_owned(),
            db_id: db_id.to_owned(),
            engine: engine.name,
            settings: engine.settings,
            definitions: scripts.definitions,
            triggers: scripts.triggers,
            reindex: scripts.after_rows,
            constraints,
            assertions,
        }
    }

    pub fn rules(&self) -> Result<Rules> {
        let name = format!("the rules of {}", self.db_id);
        let rules =
            self.constraints.iter().try_fold(Rules::new(), |rules, text| rules.constraints(&name, text))?;
        self.assertions.iter().try_fold(rules, |rules, text| rules.assertions(&name, text))
    }

    /// The database without rows. Only a search for new states needs its triggers.
    pub fn open(&self, with_triggers: bool, options: &Options) -> Result<Database> {
        let keys = if self.engine == EngineKind::Sqlite { "" } else { &self.reindex };
        let script = format!("{}{keys}{}", self.definitions, if with_triggers { &self.triggers } else { "" });
        Database::from_script_with(
            &format!("the schema of {}", self.db_id),
            &script,
            &self.on_its_engine(options),
        )
    }

    pub fn on_its_engine(&self, options: &Options) -> Options {
        Options { engine: self.engine, settings: self.settings.clone(), ..options.clone() }
    }

    /// A script that builds one state.
    pub fn script(&self, tables: &[TableRows], options: &Options) -> Result<String> {
        // SQLite's literals do not depend on their columns' types.
        let typed = (self.engine != EngineKind::Sqlite).then(|| self.open(false, options)).transpose()?;
        let (dialect, mut script) = (self.engine.dialect(), self.definitions.clone());
        if self.engine == EngineKind::Mysql {
            // A 0 in a column that numbers itself is to stay 0.
            script += "SET sql_mode = concat(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO');\n";
        }
        for rows in tables {
            let table = typed.as_ref().and_then(|database| database.source().table(&rows.name)?.ok());
            let named =
                || Arc::new(Table { written: dialect.name(&rows.name).into_owned(), ..Table::default() });
            script.extend(dialect.inserts(&table.unwrap_or_else(named), rows));
        }
        Ok(script + &self.reindex)
    }

    /// A fresh database that holds one state.
    pub fn load(&self, tables: &[TableRows], options: &Options) -> Result<Source> {
        let (name, setup) = (format!("a state of {}", self.db_id), self.on_its_engine(options).setup());
        Source::from_script(&name, &self.script(tables, options)?, &setup, options.limits()?)
    }
}

impl BankDatabase {
    pub fn state(&self, id: &str) -> Option<&BankState> {
        self.states.iter().find(|state| state.id == id)
    }

    /// A table or column that the states have and the source lacks.
    fn misfit(&self, source: &Source) -> Option<String> {
        self.states.iter().flat_map(|state| &state.tables).find_map(|TableRows { name, columns, .. }| {
            let Some(Ok(table)) = source.table(name) else { return Some(format!("the table {name}")) };
            let column = columns.iter().find(|column| table.column_named(column).is_none())?;
            Some(format!("the column {name}.{column}"))
        })
    }
}

impl Bank {
    /// Refuses a bank whose files are not as its manifest lists them.
    pub fn open(folder: &Path) -> Result<(Self, Sealed)> {
        let bad = |cause: String| Error::input(folder.display(), format!("not a usable bank: {cause}"));
        let sealed = Sealed::read(folder)?.map_err(bad)?;
        if !sealed.manifest.kind.is_bank() {
            return Err(bad(format!("its manifest says that it is {}", sealed.manifest.kind)));
        }
        sealed.damage().next().map_or(Ok(()), |cause| Err(bad(cause)))?;
        Ok((Self::of_files(&sealed.files).map_err(bad)?, sealed))
    }

    pub fn of_files(files: &Files) -> Parsed<Self> {
        let database = |path: &str| {
            let schema: BankSchema = files.json(path)?;
            let path = states_path(&schema.db_id);
            let states: Vec<BankState> = files.lines(&path)?;
            let repeats = |state: &&BankState| {
                !state.tables.iter().map(|table| table.name.to_ascii_lowercase()).all_unique()
            };
            if let Some(state) = states.iter().find(repeats) {
                Err(format!("{path}: {} has a table twice", state.id))
            } else if let Some(id) = states.iter().map(|state| &state.id).duplicates().next() {
                Err(format!("{path}: two states are named {id}"))
            } else {
                Ok(BankDatabase { schema, states: states.into() })
            }
        };
        Ok(Self { databases: files.paths_in("schemas").map(database).try_collect()? })
    }

    pub fn to_files(&self) -> Result<Files> {
        let mut files = Files::default();
        for BankDatabase { schema, states } in &self.databases {
            files.add_json(format!("schemas/{}.json", file_stem(&schema.db_id)), schema)?;
            files.add_lines(states_path(&schema.db_id), states.iter())?;
        }
        Ok(files)
    }

    /// The versions that run its queries now.
    pub fn engine(&self, options: &Options) -> Result<Engine> {
        match self.databases.iter().map(|database| database.schema.engine).unique().at_most_one() {
            Ok(kind) => Engine::running(kind.unwrap_or_default(), options),
            Err(_) => Err(Error::input("the bank", "its databases are not all on one engine")),
        }
    }

    /// Fails if the user asked for another engine or setting than its states were made with.
    pub fn admit(&self, folder: &Path, options: &Options) -> Result<()> {
        for BankSchema { engine, settings, db_id, .. } in self.databases.iter().map(|own| &own.schema) {
            let is_kept = |(name, value): (&String, &String)| {
                settings
                    .iter()
                    .any(|(own, kept)| own.eq_ignore_ascii_case(name.trim()) && kept == value.trim())
            };
            let asked = match options.settings.iter().find(|&given| !is_kept(given)) {
                _ if ![EngineKind::default(), *engine].contains(&options.engine) => {
                    format!("--engine {}", options.engine)
                }
                Some((name, value)) => format!("--setting {name}={value}"),
                None => continue,
            };
            let cause = format!("the states of {db_id} were made on {}, without {asked}", engine.title());
            return Err(Error::input(
                folder.display(),
                cause + "; a bank brings its own engine and settings",
            ));
        }
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        let states = || self.databases.iter().flat_map(|database| database.states.iter());
        let rows = states().flat_map(|state| &state.tables).map(|table| table.rows.len()).sum();
        let counts = [("databases", self.databases.len()), ("states", states().count()), ("rows", rows)];
        counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
    }

    pub fn database(&self, db_id: &str) -> Option<&BankDatabase> {
        self.databases.iter().find(|database| database.schema.db_id == db_id)
    }

    /// Gives each case the states of its database, and returns a warning for each database that has none.
    pub fn supply(&self, folder: &Path, entries: &mut [Entry]) -> Result<Vec<String>> {
        let sole_origin = entries.iter().map(|entry| &entry.origin).all_equal();
        let groups =
            entries.iter_mut().into_group_map_by(|entry| (entry.origin.clone(), entry.case.db_id.clone()));
        let mut warnings = Vec::new();
        for ((origin, db_id), entries) in groups.into_iter().sorted_by_key(|(_, entries)| entries[0].line) {
            let names = db_id.into_iter().chain(origin.name()).collect_vec();
            let sole = self.databases.iter().exactly_one().ok().filter(|_| sole_origin);
            let Some(database) = names.iter().find_map(|name| self.database(name)).or(sole) else {
                let name = names.first().map_or("a case's own schema", String::as_str);
                warnings.push(format!("the bank has no states for {name}"));
                continue;
            };
            if let Some(misfit) = misfit(&origin, database, &entries[0].options) {
                let cause = format!(
                    "its states for {} have {misfit}, which the database lacks",
                    database.schema.db_id
                );
                return Err(Error::input(folder.display(), cause));
            }
            entries.into_iter().for_each(|entry| entry.case.bank = Some(database.states.clone()));
        }
        Ok(warnings.into_iter().unique().collect())
    }
}

/// A database that cannot be opened is the error of its own cases.
fn misfit(origin: &Origin, states: &BankDatabase, options: &Options) -> Option<String> {
    states.misfit(&origin.open(options).ok()?.source())
}

pub fn states_path(db_id: &str) -> String {
    format!("states/{}.jsonl", file_stem(db_id))
}
