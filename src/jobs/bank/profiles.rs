//! What each frozen state is meant to have, and the rows that give it that.

use itertools::Itertools;
use rand::prelude::*;

use crate::check::search::Repairer;
use crate::check::search::{Guide, Random};
use crate::data::schema::{Link, Scope};
use crate::data::state::{ColumnId, Row, State};
use crate::data::value::Value;

/// Enough for a first, a last and one between.
const USUAL_ROWS: usize = 3;
/// A column that is no key takes turns among so many, so that its values also turn up in other columns.
const ORDINARY_VALUES: usize = 4;

/// Most random rows have a parent, so that joins give rows.
const PARENT_CHANCE: f64 = 0.9;

pub const RANDOM_STATES: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Fixed,
    Empty,
    NoRows,
    Multiplicity,
    ZeroValue,
    Nullable,
    Boundary,
    Ties,
    Random,
}

pub const DESIGNED: [Profile; 8] = {
    use Profile::*;
    [Fixed, Empty, NoRows, Multiplicity, ZeroValue, Nullable, Boundary, Ties]
};

fn is_child(scope: &Scope, table: usize) -> bool {
    scope.links_from(table).any(|link| link.parent != table)
}

/// Whether the column is neither part of a key nor of a foreign key.
fn is_free(scope: &Scope, id: ColumnId) -> bool {
    let links = |link: &Link| link.pairs.iter().any(|&(from, _)| from == id.column);
    !scope.tables[id.table].keys.iter().flatten().contains(&id.column)
        && !scope.links_from(id.table).any(links)
}

fn is_zero(value: &Value) -> bool {
    value.as_f64() == Some(0.0) || value.as_str() == Some("")
}

impl Profile {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Empty => "empty",
            Self::NoRows => "no_rows",
            Self::Multiplicity => "multiplicity",
            Self::ZeroValue => "zero_value",
            Self::Nullable => "nullable",
            Self::Boundary => "boundary",
            Self::Ties => "ties",
            Self::Random => "random_uniform",
        }
    }

    pub fn rows_for(self, scope: &Scope, table: usize, random: &mut Random) -> usize {
        match self {
            _ if !scope.tables[table].table.takes_rows() => 0,
            Self::Empty => 0,
            Self::NoRows if is_child(scope, table) => 0,
            Self::Multiplicity | Self::Ties => USUAL_ROWS + 1,
            Self::Random => random.random_range(usize::from(!is_child(scope, table))..=2 * USUAL_ROWS),
            _ => USUAL_ROWS,
        }
    }

    fn value(self, guide: &Guide<'_>, id: ColumnId, row: usize, random: &mut Random) -> Value {
        let (domain, is_unique) = (&guide.domains[id], guide.is_unique(id));
        let is_quantity = domain.meant.is_numeric() || domain.meant.is_dated();
        // Columns start at different values, so that one is not easily taken for another.
        let ordinary =
            |nth: usize| domain.nth(if is_unique { nth } else { (nth + id.column) % ORDINARY_VALUES });
        let special = match self {
            Self::Nullable if row > 0 => domain.admit(&Value::Null),
            Self::Random if !is_unique => Some(domain.pick(random)),
            _ if is_unique => None,
            Self::Multiplicity => Some(ordinary(row / 3)),
            Self::Ties if is_quantity => Some(ordinary(row / 2)),
            Self::ZeroValue if row < 2 => {
                domain.admit(&if is_quantity { Value::Integer(0) } else { Value::text("") })
            }
            Self::Boundary => domain.edges().into_iter().nth(row),
            _ => None,
        };
        special.unwrap_or_else(|| ordinary(row))
    }

    /// Which of `parents` rows a row points at, if any.
    fn parent(self, row: usize, parents: usize, random: &mut Random) -> Option<usize> {
        let wanted = match self {
            Self::Multiplicity | Self::ZeroValue => row / 3,
            Self::Ties => row / 2,
            Self::Nullable => (row < 2).then_some(0)?,
            Self::Random => {
                random.random_bool(PARENT_CHANCE).then(|| random.random_range(0..parents.max(1)))?
            }
            _ => row,
        };
        wanted.checked_rem(parents)
    }

    pub fn push_row(self, guide: &Guide<'_>, state: &mut State, table: usize, random: &mut Random) {
        let (scope, at) = (guide.scope, state.tables[table].len());
        let scoped = &scope.tables[table];
        let ids = (0..scoped.active.len()).map(|column| ColumnId { table, column });
        let mut row: Row = ids.map(|id| self.value(guide, id, at, random)).collect();
        for link in scope.links_from(table) {
            let (parents, nothing) =
                (&state.tables[link.parent], vec![Value::Null; scope.tables[link.parent].active.len()]);
            let parent = self.parent(at, parents.len(), random).map(|at| &parents[at]);
            // The first is for a key that may not be NULL.
            for parent in [parents.first(), parent.or(Some(&nothing))].into_iter().flatten() {
                Repairer::new(guide).point(link, &mut row, parent);
            }
        }
        for key in &scoped.keys {
            let is_taken =
                |row: &Row| state.tables[table].iter().any(|other| scoped.collide(key, other, row));
            for &column in key.iter().rev() {
                let id = ColumnId { table, column };
                if is_taken(&row) {
                    row[column] = guide.domains[id].fresh(0, state.values(id));
                }
            }
        }
        state.tables[table].push(row);
    }

    /// What the state lacks of this profile, if anything.
    pub fn unmet(self, scope: &Scope, state: &State) -> Option<String> {
        let tables = scope.tables.iter().zip(&state.tables);
        let mut bare =
            tables.filter(|(scoped, rows)| scoped.table.takes_rows() && rows.is_empty()).peekable();
        if self == Self::Fixed && bare.peek().is_some() {
            return Some(format!(
                "no valid row was found for {}",
                bare.map(|(scoped, _)| &scoped.table.name).join(", ")
            ));
        }
        let any_value = |test: fn(&Value) -> bool| state.cells().any(|cell| test(&state[cell]));
        let repeats = |id: ColumnId| !state.values(id).filter(|value| !value.is_null()).all_unique();
        let children = || (0..scope.tables.len()).filter(|&table| is_child(scope, table));
        let (is_met, lack) = match self {
            Self::Empty => (state.row_count() == 0, "the rules allow no empty database"),
            Self::NoRows if children().next().is_none() => (false, "no table has a foreign key to another"),
            Self::NoRows => (
                state.row_count() > 0 && children().all(|table| state.tables[table].is_empty()),
                "no valid state was found with parents and no child rows",
            ),
            Self::Multiplicity => (scope.column_ids().any(repeats), "no column may repeat a value"),
            Self::ZeroValue => (any_value(is_zero), "no column outside a key may be zero or empty"),
            Self::Nullable => (any_value(Value::is_null), "no column may be NULL"),
            Self::Ties => (
                scope.column_ids().any(|id| {
                    let kind = scope.column(id).kind;
                    (kind.is_numeric() || kind.is_dated()) && repeats(id)
                }),
                "no number or date may repeat",
            ),
            Self::Boundary => (
                scope.column_ids().any(|id| is_free(scope, id) && !state.tables[id.table].is_empty()),
                "every column is part of a key",
            ),
            Self::Fixed | Self::Random => (state.row_count() > 0, "no valid state with rows was found"),
        };
        (!is_met).then(|| lack.to_owned())
    }
}
