//! A SQLite file or script, behind the seam.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use super::catalog::Definitions;
use super::collations::Unindexed;
use super::keys::orphan_query;
use super::random::seed_randomness;
use super::replica::{Flavor, rebuild_statement};
use super::sandbox::SqliteSandbox;
use super::session::{PAGE_BYTES, Session};
use super::stage::SqliteStage;
use super::{absent, denial, file, fixture, foreign, registry, script};
use crate::data::schema::{Definition, Link, Scope, Storage, Table};
use crate::data::state::Output;
use crate::data::value::Value;
use crate::engine::{
    Category, Denied, Engine, EngineInfo, EngineKind, Exhibit, Failure, Limits, Outcome, Plan, Rebuilt,
    Sandbox, Scripts, Slices, Stage, Vetted,
};
use crate::sql::closure::Catalog;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, TokenKind, quote};
use crate::support::error::{self, Error};

/// All that a query's result depends on: its text, the state of the file, the instant, and the limits on its size.
type Occasion = (String, Option<Output>, i64, u64, [usize; 3]);

/// A larger result is not worth holding on to.
const REMEMBERED_VALUES: usize = 100_000;

pub struct Sqlite {
    name: String,
    session: Session,
    definitions: Definitions,
    unindexed: Option<Unindexed>,
    /// How large it is.
    bytes: usize,
    encoding: Option<String>,
    /// What a report should say of how its script was run.
    caveats: Vec<String>,
    orphan_counts: RefCell<HashMap<String, usize>>,
    /// What the first of the last queries returned. The answers to one reference often come one after another.
    last_reference: RefCell<Option<(Occasion, Output)>>,
    is_sliced: Cell<bool>,
    /// Declared last, so that a private copy is removed after the connection closes.
    file: Option<file::Opened>,
}

impl Sqlite {
    pub fn open(path: &Path, limits: Limits) -> error::Result<Self> {
        let bytes = path.metadata().map_or(0, |file| file.len() as usize);
        let (session, file) = file::open(path, limits)?;
        Self::new(path.display().to_string(), session, bytes, Some(file))
    }

    pub fn from_script(name: &str, text: &str, limits: Limits) -> error::Result<Self> {
        let internal = |failure: Failure| Error::Internal(failure.message);
        let limits = limits.with_time_for(text.len()).for_supplied_rows(text.len());
        let session = Session::in_memory(limits).map_err(internal)?;
        seed_randomness(&session, 0).map_err(internal)?;
        // Inside a transaction, a long value gets no second try.
        if text.len() > limits.value_bytes {
            session.allow_large_values().map_err(internal)?;
        }
        let caveats =
            script::run(&session, text).map_err(|(line, failure)| Error::at_line(name, line, failure))?;
        let pages = session.query("PRAGMA page_count", &[]).map_err(internal)?;
        let bytes = pages.values.first().and_then(Value::as_f64).unwrap_or(0.0) as usize * PAGE_BYTES;
        Ok(Self { caveats, ..Self::new(name.to_owned(), session, bytes, None)? })
    }

    fn new(name: String, session: Session, bytes: usize, file: Option<file::Opened>) -> error::Result<Self> {
        let definitions = Definitions::read(&session).map_err(|failure| Error::input(&name, failure))?;
        let views = definitions.view_names().filter_map(|view| definitions.view(view));
        views.for_each(|view| session.note_text(&view.sql));
        let encoding =
            session.query("PRAGMA encoding", &[]).map_err(|failure| Error::input(&name, failure))?;
        Ok(Self {
            unindexed: Unindexed::of(&session, &definitions)
                .map_err(|failure| Error::input(&name, failure))?,
            encoding: encoding
                .values
                .first()
                .and_then(Value::as_str)
                .filter(|&own| own != "UTF-8")
                .map(str::to_owned),
            name,
            session,
            definitions,
            bytes,
            caveats: Vec::new(),
            orphan_counts: RefCell::default(),
            last_reference: RefCell::default(),
            is_sliced: Cell::new(false),
            file,
        })
    }

    /// The bytes of a SQLite file that holds the same.
    pub fn into_file_bytes(mut self) -> Result<Vec<u8>, Failure> {
        Ok(self.session.connection.file_bytes()?)
    }

    fn unless_torn<T>(&self, read: Result<T, Failure>) -> Result<T, Failure> {
        self.file.iter().try_for_each(file::Opened::admit_read).and(read)
    }

    fn reference(&self, sql: &str) -> Outcome {
        let (Limits { now, steps, rows, value_bytes, memory_bytes, .. }, version) =
            (self.limits(), self.query("PRAGMA data_version").ok());
        let occasion = (sql.to_owned(), version, now, steps, [rows, value_bytes, memory_bytes]);
        if let Some((_, output)) =
            self.last_reference.borrow().as_ref().filter(|(known, _)| *known == occasion)
        {
            return Ok(output.clone());
        }
        let output = self.query(sql)?;
        let is_kept = occasion.1.is_some() && output.values.len() <= REMEMBERED_VALUES;
        self.last_reference.replace(is_kept.then(|| (occasion, output.clone())));
        Ok(output)
    }

    /// Fails if the rows break a constraint or a foreign key.
    fn admit_rows(&self, exhibit: Exhibit<'_>) -> Result<(), Failure> {
        let verdict = self.query("PRAGMA integrity_check(1)")?;
        let fault =
            verdict.values.first().and_then(Value::as_str).filter(|&text| text != "ok").map(str::to_owned);
        for link in exhibit.scope.links.iter().filter(|link| !exhibit.tables[link.child].rows.is_empty()) {
            if self.count_orphans(exhibit.scope, link)? > 0 {
                return Err(Failure::orphan(exhibit.scope, link));
            }
        }
        fault.map_or(Ok(()), |fault| Err(Failure::new(Category::Constraint, fault)))
    }

    fn slicing_view(&self, scope: &Scope, table: usize, kept: &[Range<usize>]) -> Result<String, Failure> {
        let name = quote(&scope.tables[table].table.name);
        let stretch = |range: &Range<usize>| {
            format!("SELECT * FROM (SELECT * FROM main.{name} LIMIT {} OFFSET {})", range.len(), range.start)
        };
        let rows =
            if kept.is_empty() { stretch(&(0..0)) } else { kept.iter().map(stretch).join(" UNION ALL ") };
        let mut conditions = vec!["1".to_owned()];
        for link in scope.links_back_from(table) {
            if self.count_orphans(scope, link)? == 0 {
                conditions.push(Dialect::Sqlite.has_parent(scope, link));
            }
        }
        Ok(format!("CREATE TEMP VIEW {name} AS SELECT * FROM ({rows}) WHERE {}", conditions.join(" AND ")))
    }
}

fn may_count_down(sql: &str) -> bool {
    let tokens = tokens::tokenize(sql);
    let mut calls = tokens.windows(2).positions(|pair| pair[0].names("generate_series") && pair[1].is("("));
    calls.any(|at| {
        let step = tokens::split_at_commas(tokens::enclosed(&tokens, at + 1)).get(2).copied();
        step.is_some_and(|step| !matches!(step, [only] if only.text.parse::<u32>().is_ok_and(|own| own > 0)))
    })
}

impl Engine for Sqlite {
    fn name(&self) -> &str {
        &self.name
    }

    fn info(&self) -> EngineInfo {
        EngineInfo {
            name: EngineKind::Sqlite,
            version: super::version().to_owned(),
            settings: BTreeMap::new(),
        }
    }

    fn view_names(&self) -> Vec<&str> {
        self.definitions.view_names().collect()
    }

    fn written(&self, name: &str) -> String {
        quote(name)
    }

    fn supplied_bytes(&self) -> usize {
        self.bytes
    }

    fn start_afresh(&self, limits: Limits) -> Result<(), Failure> {
        self.session.start_afresh(limits)
    }

    fn reopened(&self) -> Option<Box<dyn Engine>> {
        let file = self.file.as_ref().filter(|file| file.has_changed())?;
        let fresh = Self::open(&file.path, file.limits.for_many_runs()).ok()?;
        Some(Box::new(Self { name: self.name.clone(), ..fresh }))
    }

    fn limits(&self) -> Limits {
        self.session.limits()
    }

    fn set_limits(&self, limits: Limits) -> Result<(), Failure> {
        self.session.set_limits(limits)
    }

    fn steps_spent(&self) -> u64 {
        self.session.steps_spent()
    }

    fn vet(&self, text: &str) -> Result<Vetted, Failure> {
        // A virtual table runs statements of its own when first used, which vetting would blame on the query.
        for table in self.definitions.virtual_tables() {
            let _ = self.session.prepare(&format!("SELECT 1 FROM {}", quote(&table.name)));
        }
        let _ = self.session.prepare("SELECT 1 FROM generate_series(1, 1)");
        let explained = |mut failure: Failure| {
            let user = absent::named_by(&failure).and_then(|name| self.definitions.user_of(name, text));
            failure.message.extend(user.map(|own| format!(", which {own} uses")));
            foreign::hinted(failure, text)
        };
        let is_in_a_view = |name: &str| {
            let mut views = self.definitions.view_names().filter_map(|own| self.definitions.view(own));
            views.any(|view| tokens::mentions(&view.sql, &[name]))
        };
        let vetted = self.session.vet(text, is_in_a_view).map_err(explained)?;
        self.unindexed.iter().try_for_each(|own| own.admit(&vetted.sql, &self.session)).map_err(explained)?;
        if vetted.reads.iter().any(|(table, _)| table == "generate_series") && may_count_down(&vetted.sql) {
            let message = "the step of generate_series must be a positive number, since versions of the shell differ on others";
            return Err(Failure::new(Category::VirtualTable, message));
        }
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

    fn admit_write(&self, sql: &str) -> Result<(), Failure> {
        match self.session.prepare(sql) {
            // A stage does without what only the schema's triggers and indexes need.
            Err(failure) if absent::named_by(&failure).is_none_or(|name| tokens::mentions(sql, &[name])) => {
                Err(foreign::hinted(failure, sql))
            }
            _ => Ok(()),
        }
    }

    fn admit_hidden_reads(&self, denied: &Denied, query: &Vetted) -> Result<(), Failure> {
        denial::admit(denied, self, query)
    }

    fn caveats(&self, queries: &[&str]) -> Vec<String> {
        let mut strings =
            queries.iter().flat_map(|sql| tokens::scan(sql)).filter(|token| token.kind == TokenKind::String);
        let is_zoned = strings.any(|token| token.names("localtime") || token.names("utc"));
        let zoned = "a query converts to or from local time, so its result depends on the time zone";
        self.caveats
            .iter()
            .cloned()
            .chain(is_zoned.then(|| zoned.to_owned()))
            .chain(registry::caveats(queries))
            .collect()
    }

    fn query(&self, sql: &str) -> Outcome {
        self.unless_torn(self.session.query(sql, &[]))
    }

    fn query_together(&self, texts: &[&str]) -> Vec<Outcome> {
        let connection = &self.session.connection;
        let is_begun = connection.is_autocommit() && connection.execute_batch("BEGIN").is_ok();
        let run = |(at, sql): (usize, &&str)| {
            if at == 0 && !self.is_sliced.get() { self.reference(sql) } else { self.query(sql) }
        };
        let result = texts.iter().enumerate().map(run).collect();
        // A failure may have ended it already.
        if is_begun && !connection.is_autocommit() {
            let _ = connection.execute_batch("COMMIT");
        }
        result
    }

    fn each_row(&self, sql: &str, visit: &mut dyn FnMut(&[Value])) -> Result<(), Failure> {
        self.unless_torn(self.session.each_row(sql, visit))
    }

    fn count_orphans(&self, scope: &Scope, link: &Link) -> Result<usize, Failure> {
        let sql = orphan_query(scope, link);
        if let Some(&count) = self.orphan_counts.borrow().get(&sql) {
            return Ok(count);
        }
        let count =
            self.query(&format!("SELECT count(*) FROM ({sql})"))?.values[0].as_f64().unwrap_or(0.0) as usize;
        self.orphan_counts.borrow_mut().insert(sql, count);
        Ok(count)
    }

    /// Temporary views do the hiding. They live in this connection's memory; the file is not touched.
    fn sliced(&self, scope: &Scope, slices: &Slices, work: &mut dyn FnMut()) -> Result<(), Failure> {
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
        self.is_sliced.set(true);
        let result = created.map(|()| work());
        self.is_sliced.set(false);
        let limits = self.session.limits();
        self.session.set_limits(limits.for_many_runs())?;
        for (name, _) in &shadows {
            self.session.execute(&format!("DROP VIEW IF EXISTS temp.{}", quote(name)))?;
        }
        self.session.set_limits(limits)?;
        result
    }

    fn sandbox<'e>(&'e self, plan: Plan<'e>) -> Result<Box<dyn Sandbox + 'e>, Failure> {
        Ok(Box::new(SqliteSandbox::new(plan)?))
    }

    /// Other indexes matter only where they decide the plan, and the plan decides the output.
    fn fixtures(&self, exhibit: Exhibit<'_>) -> Vec<String> {
        let has_others =
            exhibit.scope.tables.iter().flat_map(|scoped| &scoped.table.indexes).any(|index| !index.unique);
        [false]
            .into_iter()
            .chain(has_others.then_some(true))
            .map(|every_index| fixture::script(exhibit, every_index))
            .collect()
    }

    fn rebuild(&self, exhibit: Exhibit<'_>, script: &str, limits: Limits) -> Result<Rebuilt, Failure> {
        let fresh = Self::from_script("the fixture", script, limits);
        let fresh = fresh.map_err(|error| Failure::new(Category::Constraint, error.to_string()))?;
        if !exhibit.is_lax {
            fresh.admit_rows(exhibit)?;
        }
        Ok(Rebuilt { outcomes: exhibit.queries.iter().map(|sql| fresh.query(sql)).collect(), tables: None })
    }

    fn stage(&self, script: &str, limits: Limits) -> Result<Box<dyn Stage>, Failure> {
        Ok(Box::new(SqliteStage::new(script, limits)?))
    }

    fn scripts(&self, scope: &Scope) -> Scripts {
        let script =
            |statements: &mut dyn Iterator<Item = String>| statements.map(|sql| sql + ";\n").collect();
        Scripts {
            definitions: script(&mut Flavor::Faithful.definitions(scope).into_iter()),
            triggers: script(&mut scope.triggers().map(|trigger| trigger.sql.clone())),
            after_rows: script(&mut scope.tables.iter().filter_map(rebuild_statement)),
        }
    }
}

impl Catalog for Sqlite {
    fn encoding(&self) -> Option<&str> {
        self.encoding.as_deref()
    }

    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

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
