//! A private database with a scope's tables, into which one state after another is loaded.

use itertools::Itertools;

use super::failure::{Category, Failure};
use super::instruments::Instruments;
use super::limits::Limits;
use super::prepared::{Handle, Prepared};
use super::{older, script};
use crate::data::schema::{FEW_COLUMNS, Link, Scope, ScopedTable, Storage};
use crate::data::state::{Output, Row, State};
use crate::sql::ddl;
use crate::sql::tokens::{self, quote};

/// How a sandbox departs from the user's own definitions.
#[derive(Clone, Copy, Debug)]
pub enum Flavor<'a> {
    /// The tables, indexes and views as written, without triggers.
    Faithful,
    /// With the triggers too.
    Triggered,
    /// Every scan that may run backwards does.
    Reversed,
    /// No keys or indexes, so that scans follow the order of insertion, and these views for the scope's own.
    Keyless { views: &'a [String] },
    /// Computes what `queries` ask as other versions of SQLite might.
    Older { queries: [&'a str; 2], rounds_up: bool },
}

impl Flavor<'_> {
    pub fn definitions(self, scope: &Scope) -> Vec<String> {
        let tables = scope.tables.iter().map(|scoped| &*scoped.table);
        if let Self::Keyless { views } = self {
            return tables.map(|table| ddl::keyless(table, true)).chain(views.iter().cloned()).collect();
        }
        let indexes = tables.clone().flat_map(|table| &table.indexes).map(|index| &index.sql);
        let triggers = scope.triggers().filter(|_| matches!(self, Self::Triggered));
        let named = scope.views.iter().chain(triggers).map(|definition| &definition.sql);
        tables.map(|table| &table.sql).chain(indexes).chain(named).cloned().collect()
    }

    pub fn insert_statement(self, scoped: &ScopedTable) -> String {
        // OR ABORT keeps a table's ON CONFLICT clause from dropping a row unseen, but it would also
        // override the clauses inside triggers. Their result is loaded again without them.
        let verb = if matches!(self, Self::Triggered) { "INSERT" } else { "INSERT OR ABORT" };
        let name = quote(&scoped.table.name);
        match scoped.active.len() {
            0 => format!("{verb} INTO {name} DEFAULT VALUES"),
            width => {
                format!(
                    "{verb} INTO {name} ({}) VALUES ({})",
                    active_names(scoped),
                    vec!["?"; width].join(", ")
                )
            }
        }
    }
}

pub struct Sandbox {
    prepared: Prepared,
    pub instruments: Instruments,
    inserts: Vec<Option<Handle>>,
    rebuilds: Vec<Handle>,
    begin: Handle,
    rollback: Handle,
}

impl Sandbox {
    /// `lax` turns CHECKs off, for supplied rows that break them.
    pub fn new(scope: &Scope, flavor: Flavor<'_>, lax: bool, limits: Limits) -> Result<Self, Failure> {
        let mut prepared = Prepared::new(limits)?;
        let session = prepared.session();
        if scope.tables.iter().any(|scoped| scoped.active.len() > FEW_COLUMNS) {
            // SQLite walks a row's chain of overflow pages for each column that it reads.
            session.execute("PRAGMA page_size = 16384")?;
        }
        let instruments = Instruments::attach(session)?;
        match flavor {
            Flavor::Faithful => {}
            Flavor::Triggered => script::make_randomness_repeatable(session)?,
            Flavor::Reversed => session.execute("PRAGMA reverse_unordered_selects = ON")?,
            Flavor::Keyless { .. } => session.execute("PRAGMA automatic_index = OFF")?,
            Flavor::Older { queries, rounds_up } => {
                let tables = scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
                let generated = tables.filter_map(|column| column.generated.as_deref());
                let views = scope.views.iter().map(|view| view.sql.as_str());
                older::imitate(session, &views.chain(generated).chain(queries).collect_vec(), rounds_up)?;
            }
        }
        if lax {
            session.execute("PRAGMA ignore_check_constraints = ON")?;
        }
        for sql in flavor.definitions(scope) {
            session.execute(&sql)?;
        }
        let (mut inserts, mut rebuilds) = (Vec::new(), Vec::new());
        for scoped in &scope.tables {
            let insert =
                scoped.table.takes_rows().then(|| prepared.prepare(&flavor.insert_statement(scoped)));
            inserts.push(insert.transpose()?);
            rebuilds.extend(rebuild_statement(scoped).map(|sql| prepared.prepare(&sql)).transpose()?);
        }
        let (begin, rollback) = (prepared.prepare("BEGIN")?, prepared.prepare("ROLLBACK")?);
        Ok(Self { prepared, instruments, inserts, rebuilds, begin, rollback })
    }

    /// Replaces whatever rows were loaded before.
    pub fn load(&mut self, state: &State) -> Result<(), Failure> {
        self.load_only(state, |_| true)
    }

    pub fn load_only(&mut self, state: &State, is_wanted: impl Fn(usize) -> bool) -> Result<(), Failure> {
        if !self.prepared.session().connection.is_autocommit() {
            self.prepared.run(self.rollback, &[])?;
        }
        self.prepared.run(self.begin, &[])?;
        self.add_tables(state, is_wanted)?;
        self.rebuilds.iter().try_for_each(|&rebuild| self.prepared.run(rebuild, &[]).map(drop))
    }

    /// Adds the rows of tables that were left out of the last load.
    pub fn add_tables(&mut self, state: &State, is_wanted: impl Fn(usize) -> bool) -> Result<(), Failure> {
        for (table, rows) in state.tables.iter().enumerate() {
            let Some(insert) = self.inserts[table].filter(|_| is_wanted(table)) else { continue };
            for row in rows {
                self.prepared.run(insert, row).map_err(|failure| match failure.category {
                    // Whatever else stops an INSERT, such as a CHECK that raises, also forbids the row.
                    Category::Limit | Category::Deadline | Category::Overflow => failure,
                    _ => Failure { category: Category::Constraint, ..failure },
                })?;
            }
        }
        Ok(())
    }

    /// Whether `holds` with each one row of a table taken out in turn. `None` if they cannot be taken out as they lie.
    pub fn without_each_row(
        &mut self,
        table: &str,
        mut holds: impl FnMut(&mut Self) -> bool,
    ) -> Option<bool> {
        let name = self.rebuilds.is_empty().then(|| quote(table))?;
        let ids = self.query(&format!("SELECT _rowid_ FROM {name}")).ok()?.values;
        let delete = self.prepare(&format!("DELETE FROM {name} WHERE _rowid_ = ?")).ok()?;
        let restore = self.prepare("ROLLBACK TO whole").ok()?;
        self.query("SAVEPOINT whole").ok()?;
        for id in ids {
            self.prepared.run(delete, &[id]).ok()?;
            let has_held = holds(self);
            self.run(restore).ok()?;
            if !has_held {
                return Some(false);
            }
        }
        Some(true)
    }

    pub fn prepare(&mut self, sql: &str) -> Result<Handle, Failure> {
        self.prepared.prepare(sql)
    }

    pub fn run(&mut self, handle: Handle) -> Result<Output, Failure> {
        self.prepared.run(handle, &[])
    }

    pub fn query(&self, sql: &str) -> Result<Output, Failure> {
        self.prepared.session().query(sql, &[])
    }

    /// The rows that the tables now hold, which triggers may have changed.
    pub fn read_back(&self, scope: &Scope) -> Result<State, Failure> {
        let rows_of = |scoped: &ScopedTable| match scoped.table.takes_rows() {
            true => Ok(active_rows(scoped, &self.query(&select_active(scoped))?)),
            false => Ok(Vec::new()),
        };
        Ok(State { tables: scope.tables.iter().map(rows_of).collect::<Result<_, Failure>>()? })
    }

    pub fn step_limit(&self) -> u64 {
        self.prepared.session().limits().steps
    }

    pub fn limit_steps(&self, steps: u64) {
        self.prepared.session().limit_steps(steps);
    }

    pub fn steps_spent(&self) -> u64 {
        self.prepared.session().steps_spent()
    }
}

fn active_names(scoped: &ScopedTable) -> String {
    tokens::quote_all(scoped.columns().map(|column| column.name.as_str()))
}

/// The statement that fills a full-text index from its content table.
pub fn rebuild_statement(scoped: &ScopedTable) -> Option<String> {
    let name = quote(&scoped.table.name);
    matches!(scoped.table.storage, Storage::IndexOf(_))
        .then(|| format!("INSERT INTO {name} ({name}) VALUES ('rebuild')"))
}

pub(super) fn select_active(scoped: &ScopedTable) -> String {
    select_all(&scoped.table.name, &scoped.columns().map(|column| column.name.clone()).collect_vec())
}

/// A query for some columns of every row, in the table's own order. With no columns, it selects NULL.
pub fn select_all(table: &str, columns: &[String]) -> String {
    // A qualified name is never taken for a string.
    let listed = columns.iter().map(|column| format!("t.{}", quote(column))).join(", ");
    format!(
        "SELECT {} FROM {} t NOT INDEXED",
        if columns.is_empty() { "NULL" } else { &listed },
        quote(table)
    )
}

pub(super) fn active_rows(scoped: &ScopedTable, listed: &Output) -> Vec<Row> {
    listed.rows().map(|row| row[..scoped.active.len()].to_vec()).collect()
}

/// A query with one row for each child row whose parent is missing. It works for keys to columns that
/// are not unique, on which `PRAGMA foreign_key_check` raises.
pub fn orphan_query(scope: &Scope, link: &Link) -> String {
    let [child, parent] = [link.child, link.parent].map(|table| quote(&scope.tables[table].table.name));
    let each = |condition: fn(String, String) -> String| {
        link.names.iter().map(|(from, to)| condition(quote(from), quote(to))).join(" AND ")
    };
    // The plus sign makes the parent's affinity and collation decide, as they do for a foreign key.
    let matched = each(|from, to| format!("p.{to} = +c.{from}"));
    let unmatched = each(|from, to| format!("c.{from} NOT NULL AND p.{to} IS NULL"));
    format!("SELECT 1 FROM {child} c LEFT JOIN {parent} p ON {matched} WHERE {unmatched}")
}
