//! Gets a scope's tables ready for states, writes the INSERTs that load one, and clears away the rows rolled back.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::catalog::{Definitions, Relation};
use super::client::Step;
use super::session::{Pace, Session};
use crate::data::schema::{Scope, ScopedTable};
use crate::data::state::Row;
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::sql::tokens;

/// Every scan passes over the rows of earlier states until they are cleared, and clearing takes about a millisecond.
const MOST_DEAD_ROWS: usize = 1200;
/// How many rows an INSERT may have. Each size is one more statement to prepare.
const INSERT_SIZES: [usize; 5] = [1, 2, 3, 4, 24];

/// What has been done to the tables of one database. Each is known by its name as SQL.
#[derive(Default)]
pub struct Upkeep {
    opened: BTreeSet<String>,
    dirty: BTreeSet<String>,
    dead_rows: usize,
}

/// The statements that turn a table's INSERT triggers on or off.
pub fn switch_triggers<'d>(
    definitions: &'d Definitions,
    table: &'d Relation,
    verb: &'d str,
) -> impl Iterator<Item = String> {
    let triggers = definitions.triggers(table).filter(|(_, trigger)| trigger.is_on_insert);
    triggers.map(move |(owner, trigger)| {
        format!("ALTER TABLE {} {verb} TRIGGER {}", owner.written, tokens::quote(&trigger.name))
    })
}

impl Upkeep {
    /// Takes the foreign keys and triggers off the tables. They are left clean, so that no plan depends on an earlier case.
    pub fn open(
        &mut self,
        scope: &Scope,
        definitions: &Definitions,
        session: &mut Session,
        limits: &Limits,
    ) -> Result<(), Failure> {
        let tables = scope.tables.iter().map(|scoped| &scoped.table);
        let new = tables.clone().filter(|table| !self.opened.contains(&table.written)).collect_vec();
        let mut statements = Vec::new();
        for table in new.iter().filter_map(|table| definitions.relation(&table.name)) {
            statements.extend(definitions.foreign_keys(table).map(|(owner, key)| {
                format!(
                    "ALTER TABLE {} DROP CONSTRAINT IF EXISTS {}",
                    owner.written,
                    tokens::quote(&key.name)
                )
            }));
            statements.extend(switch_triggers(definitions, table, "DISABLE"));
        }
        session.alter(&statements, limits)?;
        self.opened.extend(new.iter().map(|table| table.written.clone()));
        self.dirty.extend(new.iter().map(|table| table.written.clone()));
        self.clear(scope, session, limits)
    }

    pub fn note_rows(&mut self, table: &ScopedTable, count: usize) {
        self.dead_rows += count;
        if count > 0 && !self.dirty.contains(&table.table.written) {
            self.dirty.insert(table.table.written.clone());
        }
    }

    pub fn clear_if_due(
        &mut self,
        scope: &Scope,
        session: &mut Session,
        limits: &Limits,
    ) -> Result<(), Failure> {
        if self.dead_rows < MOST_DEAD_ROWS { Ok(()) } else { self.clear(scope, session, limits) }
    }

    fn clear(&mut self, scope: &Scope, session: &mut Session, limits: &Limits) -> Result<(), Failure> {
        if scope.tables.is_empty() {
            return Ok(());
        }
        self.dead_rows = 0;
        let tables =
            scope.tables.iter().filter_map(|scoped| self.dirty.take(&scoped.table.written)).join(", ");
        let vacuum = Vec::from_iter(
            (!tables.is_empty()).then(|| Step::once(format!("VACUUM (PROCESS_TOAST false) {tables}"))),
        );
        session.run(&vacuum, Pace::CHORES, &limits.for_chores()).map(drop)
    }
}

/// The INSERTs of one table, from the smallest, each with its number of rows.
pub struct Inserts(Vec<(usize, String)>);

impl Inserts {
    pub fn new(scoped: &ScopedTable) -> Self {
        let (table, width) = (&scoped.table.written, scoped.active.len());
        if width == 0 {
            return Self(vec![(1, format!("INSERT INTO {table} DEFAULT VALUES"))]);
        }
        let head = format!(
            "INSERT INTO {table} ({}) OVERRIDING SYSTEM VALUE VALUES",
            tokens::quote_all(scoped.names())
        );
        let row = |row: usize| {
            format!("({})", (1..=width).map(|column| format!("${}", row * width + column)).join(", "))
        };
        let sizes = INSERT_SIZES.into_iter().filter(|size| size * width <= i16::MAX as usize);
        Self(sizes.map(|size| (size, format!("{head} {}", (0..size).map(row).join(", ")))).collect())
    }

    pub fn add_steps<'s>(&'s self, mut rows: &'s [Row], steps: &mut Vec<Step<'s>>) {
        while let Some((size, sql)) = self.0.iter().rfind(|(size, _)| *size <= rows.len()) {
            steps.push(Step::kept(sql).with(rows[..*size].iter().flatten()));
            rows = &rows[*size..];
        }
    }
}
