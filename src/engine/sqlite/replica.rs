//! A private database with a scope's tables, into which one state after another is loaded.

use itertools::Itertools;

use super::ddl;
use super::holding::Holding;
use super::instruments::Instruments;
use super::older;
use super::prepared::Prepared;
use super::random::seed_randomness;
use crate::data::schema::{FEW_COLUMNS, Scope, ScopedTable, Storage};
use crate::data::state::{Output, State};
use crate::data::value::Value;
use crate::engine::failure::Failure;
use crate::engine::sandbox::{Handle, Plan};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, quote};

/// How a replica departs from the user's own definitions.
#[derive(Clone, Copy, Debug)]
pub enum Flavor<'a> {
    /// The tables, indexes and views as written, without triggers.
    Faithful,
    /// With the triggers too.
    Triggered,
    /// Every scan that may run backwards does.
    Reversed,
    /// No keys or indexes, so that scans follow the order of insertion.
    Keyless,
    /// With these views for the scope's own.
    Viewed { views: &'a [String] },
    /// Computes what `queries` ask as other versions of SQLite might.
    Older { queries: &'a [&'a str], rounds_up: bool },
}

impl Flavor<'_> {
    pub fn definitions(self, scope: &Scope) -> Vec<String> {
        let tables = scope.tables.iter().map(|scoped| &*scoped.table);
        let views: Vec<&String> = match self {
            Self::Viewed { views } => views.iter().collect(),
            _ => scope.views.iter().map(|view| &view.sql).collect(),
        };
        let opening = ddl::encoding_pragma(scope).into_iter();
        if let Self::Keyless = self {
            return opening
                .chain(tables.map(|table| ddl::keyless(table, true)))
                .chain(views.into_iter().cloned())
                .collect();
        }
        let indexes = tables.clone().flat_map(|table| &table.indexes).map(|index| &index.sql);
        let triggers = scope.triggers().filter(|_| matches!(self, Self::Triggered));
        let named = views.into_iter().chain(triggers.map(|trigger| &trigger.sql));
        opening.chain(tables.map(|table| &table.sql).chain(indexes).chain(named).cloned()).collect()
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
                    tokens::quote_all(scoped.names()),
                    vec!["?"; width].join(", ")
                )
            }
        }
    }
}

pub struct Replica {
    prepared: Prepared,
    pub instruments: Instruments,
    /// None for a table that takes no rows.
    tables: Vec<Option<Holding>>,
    /// Whether a table can be emptied and filled by itself. Otherwise each load starts with a rollback.
    keeps_tables_apart: bool,
    rebuilds: Vec<Handle>,
    /// BEGIN and ROLLBACK, once a state has been loaded.
    bounds: Option<[Handle; 2]>,
}

impl Replica {
    pub fn new(plan: &Plan<'_>, flavor: Flavor<'_>) -> Result<Self, Failure> {
        let (scope, mut prepared) = (plan.scope, Prepared::new(plan.limits)?);
        let session = prepared.session();
        if scope.tables.iter().any(|scoped| scoped.active.len() > FEW_COLUMNS) {
            // SQLite walks a row's chain of overflow pages for each column that it reads.
            session.execute("PRAGMA page_size = 16384")?;
        }
        let instruments = Instruments::attach(session)?;
        match flavor {
            Flavor::Faithful | Flavor::Viewed { .. } => {}
            Flavor::Triggered => seed_randomness(session, 0)?,
            Flavor::Reversed => session.execute("PRAGMA reverse_unordered_selects = ON")?,
            Flavor::Keyless => session.execute("PRAGMA automatic_index = OFF")?,
            Flavor::Older { queries, rounds_up } => {
                let tables = scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
                let generated = tables.filter_map(|column| column.generated.as_deref());
                let views = scope.views.iter().map(|view| view.sql.as_str());
                older::imitate(
                    session,
                    &views.chain(generated).chain(queries.iter().copied()).collect_vec(),
                    rounds_up,
                )?;
            }
        }
        if plan.is_lax {
            session.execute("PRAGMA ignore_check_constraints = ON")?;
        }
        for sql in flavor.definitions(scope) {
            session.execute(&sql)?;
        }
        let (mut tables, mut rebuilds) = (Vec::new(), Vec::new());
        for scoped in &scope.tables {
            let insert =
                scoped.table.takes_rows().then(|| prepared.prepare(&flavor.insert_statement(scoped)));
            tables.push(insert.transpose()?.map(|insert| Holding::new(&scoped.table.name, insert)));
            rebuilds.extend(rebuild_statement(scoped).map(|sql| prepared.prepare(&sql)).transpose()?);
        }
        // An emptied table may remember its highest rowid, and a module or a trigger writes elsewhere too.
        let keeps_tables_apart = !matches!(flavor, Flavor::Triggered)
            && scope.tables.iter().all(|scoped| scoped.table.storage == Storage::Ordinary)
            && !plan.reads_rowids();
        Ok(Self { prepared, instruments, tables, keeps_tables_apart, rebuilds, bounds: None })
    }

    fn has_rows(&self) -> bool {
        !self.prepared.session().connection.is_autocommit()
    }

    /// Replaces whatever rows were loaded before.
    pub fn load(&mut self, state: &State) -> Result<(), Failure> {
        self.load_only(state, |_| true)
    }

    /// The tables that are not wanted may be left with any rows.
    pub fn load_only(&mut self, state: &State, is_wanted: impl Fn(usize) -> bool) -> Result<(), Failure> {
        let wanted = || state.tables.iter().enumerate().filter(|&(table, _)| is_wanted(table));
        let is_held = |own: &Self| {
            wanted().all(|(table, rows)| own.tables[table].as_ref().is_none_or(|own| own.holds(rows)))
        };
        // Some failures roll the rows back.
        if !self.has_rows() || !(self.keeps_tables_apart || is_held(self)) {
            self.start_over()?;
        } else if !self.keeps_tables_apart {
            return Ok(());
        }
        for (table, rows) in wanted() {
            self.tables[table].as_mut().map_or(Ok(()), |own| own.fill(&mut self.prepared, rows))?;
        }
        self.rebuilds.iter().try_for_each(|&rebuild| self.prepared.run(rebuild, &[]).map(drop))
    }

    fn start_over(&mut self) -> Result<(), Failure> {
        let [begin, rollback] = match self.bounds {
            Some(bounds) => bounds,
            None => [self.prepare("BEGIN")?, self.prepare("ROLLBACK")?],
        };
        self.bounds = Some([begin, rollback]);
        if self.has_rows() {
            self.run(rollback)?;
        }
        self.tables.iter_mut().flatten().for_each(Holding::note_emptied);
        self.run(begin).map(drop)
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
        let mut without = |id: Value| {
            self.prepared.run(delete, &[id]).ok()?;
            let has_held = holds(self);
            self.run(restore).ok().map(|_| has_held)
        };
        let verdict = ids.into_iter().map(&mut without).find(|verdict| *verdict != Some(true));
        self.start_over().ok()?;
        verdict.unwrap_or(Some(true))
    }

    pub fn prepare(&mut self, sql: &str) -> Result<Handle, Failure> {
        self.prepared.prepare(sql)
    }

    /// The names of a query's results, if it can be prepared.
    pub fn columns_of(&self, sql: &str) -> Option<Vec<String>> {
        Some(self.prepared.session().vet(sql, |_| false).ok()?.columns)
    }

    pub fn run(&mut self, handle: Handle) -> Result<Output, Failure> {
        self.prepared.run(handle, &[])
    }

    pub fn run_with(&mut self, handle: Handle, parameters: &[Value]) -> Result<Output, Failure> {
        self.prepared.run(handle, parameters)
    }

    pub fn run_all(&mut self, handles: &[Handle]) -> Result<Vec<Output>, Failure> {
        handles.iter().map(|&handle| self.run(handle)).collect()
    }

    pub fn query(&self, sql: &str) -> Result<Output, Failure> {
        self.prepared.session().query(sql, &[])
    }

    /// The rows that the tables now hold, which triggers may have changed.
    pub fn read_back(&self, scope: &Scope) -> Result<State, Failure> {
        let rows_of = |scoped: &ScopedTable| match scoped.table.takes_rows() {
            true => {
                Ok(scoped.rows_in(&self.query(&Dialect::Sqlite.select_all(&scoped.table, scoped.names()))?))
            }
            false => Ok(Vec::new()),
        };
        Ok(State { tables: scope.tables.iter().map(rows_of).collect::<Result<_, Failure>>()? })
    }

    pub fn limit_steps(&self, steps: u64) {
        self.prepared.session().limit_steps(steps);
    }

    pub fn steps_spent(&self) -> u64 {
        self.prepared.session().steps_spent()
    }
}

/// The statement that fills a full-text index from its content table.
pub fn rebuild_statement(scoped: &ScopedTable) -> Option<String> {
    let name = quote(&scoped.table.name);
    matches!(scoped.table.storage, Storage::IndexOf(_))
        .then(|| format!("INSERT INTO {name} ({name}) VALUES ('rebuild')"))
}

impl Plan<'_> {
    pub(super) fn mentions(&self, words: &[&str]) -> bool {
        Dialect::Sqlite.any_mentions(self.scope, &self.texts(), words)
    }

    pub(super) fn reads_rowids(&self) -> bool {
        self.mentions(&tokens::ROWID_NAMES)
    }
}
