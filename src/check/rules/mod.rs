//! What a state must satisfy beyond its schema: a JSON Schema, assertions and a callback.

mod constraints;
mod expanse;
mod facts;
mod outline;
mod references;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

pub use constraints::{Constraints, as_json};
pub use facts::{Informed, Reading};

use crate::data::schema::Scope;
use crate::data::state::TableRows;
use crate::engine::{Source, Vetted};
use crate::sql::dialect::Dialect;
use crate::sql::tokens;
use crate::support::error::{Error, Result};
use crate::support::text_file;

type Validator = dyn Fn(&[TableRows]) -> std::result::Result<(), String> + Send + Sync;

/// What is true of the user's data but not declared in its schema. States that break a rule are never findings.
///
/// ```
/// let rules = isitright::Rules::new()
///     .assertions("prices", "SELECT * FROM product WHERE cents <= 0")?
///     .validator(|tables| match tables.iter().all(|table| table.rows.len() < 100) {
///         true => Ok(()),
///         false => Err("a table is too large".to_owned()),
///     });
/// # Ok::<(), isitright::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Rules {
    pub(crate) constraints: Option<Arc<Constraints>>,
    assertions: Option<Arc<Assertions>>,
    validator: Option<Arc<Validator>>,
}

/// A file of assertions. Where one ends and the next begins depends on the dialect.
struct Assertions {
    file: String,
    text: String,
    /// Read once the engine has prepared it, and kept under its text.
    readings: Mutex<HashMap<String, Reading>>,
}

/// An assertion that the source's schema can run.
#[derive(Clone)]
pub struct VettedAssertion {
    /// What a state that breaks it is counted as.
    pub reason: String,
    pub query: Vetted,
    pub reading: Reading,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a JSON Schema, in JSON or YAML, of `{"table": [{"column": value}]}`. Errors call it `name`.
    pub fn constraints(mut self, name: &str, text: &str) -> Result<Self> {
        self.constraints = Some(Arc::new(Constraints::parse(name, text)?));
        Ok(self)
    }

    /// Reads [`Rules::constraints`] from a file.
    pub fn constraints_file(self, path: impl AsRef<Path>) -> Result<Self> {
        self.constraints(&path.as_ref().display().to_string(), &text_file::read(path.as_ref())?)
    }

    /// Sets SELECT statements that must each return no row. Errors call them `name`.
    pub fn assertions(mut self, name: &str, text: &str) -> Result<Self> {
        if tokens::statements(text).next().is_none() {
            return Err(Error::input(name, "there is no assertion in it"));
        }
        let (file, text, readings) = (name.to_owned(), text.to_owned(), Mutex::default());
        self.assertions = Some(Arc::new(Assertions { file, text, readings }));
        Ok(self)
    }

    /// Reads [`Rules::assertions`] from a file.
    pub fn assertions_file(self, path: impl AsRef<Path>) -> Result<Self> {
        self.assertions(&path.as_ref().display().to_string(), &text_file::read(path.as_ref())?)
    }

    /// Sets a trusted callback. It sees every table and column of each state, and may reject the state
    /// with a reason, under which the report counts it.
    pub fn validator(
        mut self,
        validator: impl Fn(&[TableRows]) -> std::result::Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.validator = Some(Arc::new(validator));
        self
    }

    pub(crate) fn with_files(
        mut self,
        constraints: Option<&Path>,
        assertions: Option<&Path>,
    ) -> Result<Self> {
        if let Some(path) = constraints {
            self = self.constraints_file(path)?;
        }
        assertions.map_or(Ok(self.clone()), |path| self.assertions_file(path))
    }

    /// With each kind of rule that these lack taken from the others.
    #[cfg(feature = "python")]
    pub(crate) fn or(self, others: Self) -> Self {
        Self {
            constraints: self.constraints.or(others.constraints),
            assertions: self.assertions.or(others.assertions),
            validator: self.validator.or(others.validator),
        }
    }

    /// The text of the constraints and of the assertions.
    pub(crate) fn as_text(&self, dialect: Dialect) -> (Option<String>, Option<String>) {
        let script = |all: &Arc<Assertions>| {
            dialect.statements(&all.text).map(|own| format!("{};\n", own.text)).collect()
        };
        (self.constraints.as_ref().map(|own| own.text.clone()), self.assertions.as_ref().map(script))
    }

    /// The files that they were read from, or the names that their texts were given.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> + Clone {
        let assertions = self.assertions.as_ref().map(|all| &all.file);
        self.constraints.as_ref().map(|own| &own.name).into_iter().chain(assertions).map(Path::new)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.assertions.is_none() && !self.see_whole_rows()
    }

    pub(crate) fn see_whole_rows(&self) -> bool {
        self.constraints.is_some() || self.validator.is_some()
    }

    /// Checks the rules against the database that they are meant for.
    pub(crate) fn vet(&self, source: &Source) -> Result<Vec<VettedAssertion>> {
        if let Some(constraints) = &self.constraints {
            constraints.check_names(source)?;
        }
        let Some(Assertions { file, text, readings }) = self.assertions.as_deref() else {
            return Ok(Vec::new());
        };
        let (dialect, mut line, mut counted) = (source.dialect(), 1, 0);
        let vet = |statement: tokens::Statement<'_>| {
            line += tokens::line_of(&text[counted..], statement.start - counted) - 1;
            counted = statement.start;
            let query = source.vet(statement.text).map_err(|failure| Error::at_line(file, line, failure))?;
            let mut readings = readings.lock().unwrap_or_else(PoisonError::into_inner);
            let reading =
                readings.entry(query.sql.clone()).or_insert_with_key(|sql| Reading::of(dialect, sql)).clone();
            Ok(VettedAssertion { reason: format!("assertion at line {line}"), query, reading })
        };
        dialect.statements(text).map(vet).collect()
    }

    /// Why the JSON Schema or the callback rejects these tables, if one does.
    pub(crate) fn objection(&self, scope: &Scope, tables: &[TableRows]) -> Option<String> {
        let by_callback = || Some(format!("validator: {}", self.validator.as_ref()?(tables).err()?));
        self.constraints
            .as_ref()
            .and_then(|constraints| constraints.objection(scope, tables))
            .or_else(by_callback)
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Rules")
            .field("constraints", &self.constraints.is_some())
            .field("assertions", &self.assertions.is_some())
            .field("validator", &self.validator.is_some())
            .finish()
    }
}
