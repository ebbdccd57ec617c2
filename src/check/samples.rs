//! What the search learns from the supplied rows: a few of them, and each column's habits.

use std::sync::Arc;

use crate::check::oracle::Problem;
use crate::data::habits::Habits;
use crate::data::schema::Scope;
use crate::data::state::{ColumnId, State};
use crate::support::error::Result;

/// How many of each table's first rows lend their values to the search.
const SAMPLE_ROWS: usize = 16;

pub struct Samples {
    pub rows: State,
    /// For each table, those of its active columns, unless they could not be read.
    habits: Vec<Vec<Arc<Habits>>>,
    none: Habits,
}

impl Samples {
    /// Rows that say nothing of what is usual.
    pub fn of(rows: State) -> Self {
        Self { rows, habits: Vec::new(), none: Habits::default() }
    }

    pub fn none(scope: &Scope) -> Self {
        Self::of(scope.empty_state())
    }

    pub fn read(problem: &Problem<'_>) -> Result<Self> {
        let (source, mut samples) = (problem.source, Self::of(State::default()));
        for table in &problem.scope.tables {
            let rows = source.unless_storage(source.first_rows(table, SAMPLE_ROWS))?.unwrap_or_default();
            samples
                .habits
                .push(source.unless_storage(source.habits(table, &rows, SAMPLE_ROWS))?.unwrap_or_default());
            samples.rows.tables.push(rows);
        }
        Ok(samples)
    }

    pub fn habits(&self, id: ColumnId) -> &Habits {
        self.habits.get(id.table).and_then(|own| own.get(id.column)).map_or(&self.none, |own| own)
    }
}
