//! The user's database: its definitions and the rows that it came with. It is only ever read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use tempfile::TempDir;

use super::catalog::Definitions;
use super::failure::{Category, Failure};
use super::limits::Limits;
use super::session::{PAGE_BYTES, Session, Vetted};
use super::{file, sandbox, script};
use crate::data::schema::{Definition, Link, Scope, ScopedTable, Storage, Table};
use crate::data::state::{Output, Row, State};
use crate::data::value::Value;
use crate::sql::closure::Catalog;
use crate::sql::tokens::{self, quote};
use crate::support::error::{self, Error};

/// For each scoped table, the stretches of its rows to keep, by position.
pub type Slices = Vec<Vec<Range<usize>>>;

pub struct Source {
    pub name: String,
    session: Session,
    definitions: Definitions,
    /// How large it is.
    bytes: usize,
    orphan_counts: RefCell<HashMap<String, usize>>,
    /// Declared last, so that it is removed after the connection closes.
    _private_copy: Option<TempDir>,
}

impl Source {
    pub fn open(path: &Path, limits: Limits) -> error::Result<Self> {
        let bytes = path.metadata().map_or(0, |file| file.len() as usize);
        let (session, private_copy) = file::open(path, limits.with_time_for(bytes).for_supplied_rows(bytes))?;
        Self::new(path.display().to_string(), session, bytes, private_copy)
    }

    pub fn from_script(name: &str, text: &str, limits: Limits) -> error::Result<Self> {
        let internal = |failure: Failure| Error::Internal(failure.message);
        let limits = limits.with_time_for(text.len()).for_supplied_rows(text.len());
        let session = Session::in_memory(limits).map_err(internal)?;
        script::make_randomness_repeatable(&session).map_err(internal)?;
        script::run(&session, text).map_err(|(line, failure)| Error::at_line(name, line, failure))?;
        let pages = session.query("PRAGMA page_count", &[]).map_err(internal)?;
        let bytes = pages.values.first().and_then(Value::as_f64).unwrap_or(0.0) as usize * PAGE_BYTES;
        Self::new(name.to_owned(), session, bytes, None)
    }

    fn new(
        name: String,
        session: Session,
        bytes: usize,
        private_copy: Option<TempDir>,
    ) -> error::Result<Self> {
        let definitions = Definitions::read(&session).map_err(|failure| Error::input(&name, failure))?;
        Ok(Self {
            name,
            session,
            definitions,
            bytes,
            orphan_counts: RefCell::default(),
            // Unix lets the open files go now, so that a kill leaves no copy behind.
            _private_copy: private_copy.filter(|_| !cfg!(unix)),
        })
    }

    /// Gives its rows their share of these limits. Returns them with the time that its size calls for.
    pub fn allow(&self, limits: Limits) -> error::Result<Limits> {
        let limits = limits.with_time_for(self.bytes);
        self.session
            .set_limits(limits.for_supplied_rows(self.bytes))
            .map_err(Error::internal)
            .map(|()| limits)
    }

    pub fn limit_steps(&self, steps: u64) {
        self.session.limit_steps(steps);
    }

    /// Gives each statement the time that all of them had.
    pub fn time_each_run(&self) -> Result<(), Failure> {
        self.session.set_limits(self.session.limits().for_many_runs())
    }

    /// Runs `work` on one snapshot, whatever another process writes meanwhile.
    pub fn at_one_moment<T>(&self, work: impl FnOnce() -> T) -> T {
        let connection = &self.session.connection;
        let is_begun = connection.is_autocommit() && connection.execute_batch("BEGIN").is_ok();
        let result = work();
        // A failure may have ended it already.
        if is_begun && !connection.is_autocommit() {
            let _ = connection.execute_batch("COMMIT");
        }
        result
    }

    pub fn view_names(&self) -> impl Iterator<Item = &str> {
        self.definitions.view_names()
    }

    /// Checks that untrusted text is one query, which reads only tables that a state can fill.
    pub fn vet(&self, text: &str) -> Result<Vetted, Failure> {
        // A virtual table runs statements of its own when first used, which vetting would blame on the query.
        for table in self.definitions.virtual_tables() {
            let _ = self.session.prepare(&format!("SELECT 1 FROM {}", quote(&table.name)));
        }
        let vetted = self.session.vet(text)?;
        let is_built_in = |name: &str| {
            let name = name.to_ascii_lowercase();
            let reserved = name.starts_with("sqlite_") || name.starts_with("pragma_") || name == "dbstat";
            reserved && !self.definitions.has_table(&name) && self.definitions.view(&name).is_none()
        };
        match vetted.reads.iter().find(|(table, _)| is_built_in(table)) {
            Some((table, _)) => {
                let message = format!("{table} describes the database itself and cannot be given rows");
                Err(Failure::new(Category::VirtualTable, message))
            }
            None => Ok(vetted),
        }
    }

    /// Runs our own text, or text made from a query that has been vetted.
    pub fn query(&self, sql: &str) -> Result<Output, Failure> {
        self.session.query(sql, &[])
    }

    /// Hands over each row of our own query as it comes, however many there are.
    pub fn each_row(&self, sql: &str, visit: impl FnMut(&[Value])) -> Result<(), Failure> {
        self.session.each_row(sql, visit)
    }

    pub fn steps_spent(&self) -> u64 {
        self.session.steps_spent()
    }

    /// The bytes of a SQLite file that holds the same.
    pub fn into_file_bytes(mut self) -> Result<Vec<u8>, Failure> {
        Ok(self.session.connection.serialize(rusqlite::MAIN_DB)?.to_vec())
    }

    pub fn vet_and_run(&self, text: &str) -> Result<Output, Failure> {
        self.query(&self.vet(text)?.sql)
    }

    pub fn limits(&self) -> Limits {
        self.session.limits()
    }

    pub fn count(&self, sql: &str) -> Result<usize, Failure> {
        let counted = self.query(&format!("SELECT count(*) FROM ({sql})"))?;
        Ok(counted.values.first().and_then(Value::as_f64).unwrap_or(0.0) as usize)
    }

    pub fn count_rows(&self, table: &ScopedTable) -> Result<usize, Failure> {
        if table.table.takes_rows() {
            self.count(&format!("SELECT 1 FROM {}", quote(&table.table.name)))
        } else {
            Ok(0)
        }
    }

    /// The active columns of a table's first rows.
    pub fn first_rows(&self, table: &ScopedTable, limit: usize) -> Result<Vec<Row>, Failure> {
        if !table.table.takes_rows() {
            return Ok(Vec::new());
        }
        let listed = self.query(&format!("{} LIMIT {limit}", sandbox::select_active(table)))?;
        Ok(sandbox::active_rows(table, &listed))
    }

    /// The supplied rows of a scope, if there are no more than `limit`.
    pub fn state(&self, scope: &Scope, limit: usize) -> Result<Option<State>, Failure> {
        let mut state = State::default();
        for table in &scope.tables {
            state.tables.push(self.first_rows(table, limit + 1 - state.row_count())?);
            if state.row_count() > limit {
                return Ok(None);
            }
        }
        Ok(Some(state))
    }

    /// How many supplied rows break a foreign key.
    pub fn count_orphans(&self, scope: &Scope, link: &Link) -> Result<usize, Failure> {
        let sql = sandbox::orphan_query(scope, link);
        if let Some(&count) = self.orphan_counts.borrow().get(&sql) {
            return Ok(count);
        }
        let count = self.count(&sql)?;
        self.orphan_counts.borrow_mut().insert(sql, count);
        Ok(count)
    }

    /// What `PRAGMA integrity_check` objects to, if anything.
    pub fn integrity_fault(&self) -> Result<Option<String>, Failure> {
        let verdict = self.query("PRAGMA integrity_check(1)")?;
        Ok(verdict.values.first().and_then(Value::as_str).filter(|&text| text != "ok").map(str::to_owned))
    }

    /// Runs `work` while temporary views hide every row outside `slices`, and the children of those rows.
    /// The views live in this connection's memory; the file is not touched.
    pub fn sliced<T>(&self, scope: &Scope, slices: &Slices, work: impl FnOnce() -> T) -> Result<T, Failure> {
        let mut shadows: Vec<(&str, String)> = Vec::new();
        for (at, scoped) in
            scope.tables.iter().enumerate().filter(|(_, t)| t.table.storage == Storage::Ordinary)
        {
            shadows.push((&scoped.table.name, self.slicing_view(scope, at, &slices[at])?));
        }
        // A stored view would go on reading the whole tables.
        for view in &scope.views {
            shadows.push((&view.name, view.sql.replacen("CREATE", "CREATE TEMP", 1)));
        }
        let created = shadows.iter().try_for_each(|(_, sql)| self.session.execute(sql));
        let result = created.map(|()| work());
        let limits = self.session.limits();
        self.time_each_run()?;
        for (name, _) in &shadows {
            self.session.execute(&format!("DROP VIEW IF EXISTS temp.{}", quote(name)))?;
        }
        self.session.set_limits(limits)?;
        result
    }

    fn slicing_view(&self, scope: &Scope, table: usize, kept: &[Range<usize>]) -> Result<String, Failure> {
        let name = quote(&scope.tables[table].table.name);
        let stretch = |range: &Range<usize>| {
            format!("SELECT * FROM (SELECT * FROM main.{name} LIMIT {} OFFSET {})", range.len(), range.start)
        };
        let rows =
            if kept.is_empty() { stretch(&(0..0)) } else { kept.iter().map(stretch).join(" UNION ALL ") };
        let mut conditions = vec!["1".to_owned()];
        for link in scope.links.iter().filter(|link| link.child == table && link.parent < table) {
            if self.count_orphans(scope, link)? == 0 {
                let from = tokens::quote_all(link.names.iter().map(|(from, _)| from.as_str()));
                let to = tokens::quote_all(link.names.iter().map(|(_, to)| to.as_str()));
                let unset =
                    link.names.iter().map(|(from, _)| format!("{} IS NULL", quote(from))).join(" OR ");
                let parent = quote(&scope.tables[link.parent].table.name);
                conditions.push(format!("({unset} OR ({from}) IN (SELECT {to} FROM {parent}))"));
            }
        }
        Ok(format!("CREATE TEMP VIEW {name} AS SELECT * FROM ({rows}) WHERE {}", conditions.join(" AND ")))
    }
}

impl Catalog for Source {
    fn table_names(&self) -> Vec<&str> {
        let names = self.definitions.table_names.iter().map(String::as_str);
        names.filter(|name| !self.definitions.is_shadow(name)).collect()
    }

    fn table(&self, name: &str) -> Option<Result<Arc<Table>, String>> {
        let described = self.definitions.table(&self.session, name)?;
        Some(described.map_err(|failure| format!("the table {name} cannot be read: {failure}")))
    }

    fn view(&self, name: &str) -> Option<Definition> {
        self.definitions.view(name).cloned()
    }
}
