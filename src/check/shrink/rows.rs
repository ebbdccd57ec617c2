//! Passes that take rows away.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{FEW_ROWS, Shrinker};
use crate::check::oracle::Rigor;
use crate::check::search::Repairer;
use crate::data::schema::Scope;
use crate::data::state::{ColumnId, Row, State};

/// A large table is left alone after this many stretches in a row had to stay, until [`each_row`].
const PATIENCE: usize = 4;

pub fn fewer(shrinker: &mut Shrinker<'_, '_>) {
    loop {
        let before = shrinker.state.row_count();
        drop_stretches(shrinker);
        if shrinker.state.row_count() == before && shrinker.oracle.rigor == Rigor::Full {
            if before <= FEW_ROWS { drop_parents(shrinker) } else { merge_partners(shrinker) }
        }
        if shrinker.state.row_count() == before {
            return;
        }
    }
}

/// Whether the witness holds without these rows.
fn drop_rows(shrinker: &mut Shrinker<'_, '_>, table: usize, rows: Range<usize>) -> bool {
    let (scope, cascades) = (shrinker.guide.scope, shrinker.oracle.rigor > Rigor::AsObserved);
    shrinker.attempt(|state| remove(scope, state, table, rows, cascades))
}

/// A large table was mostly built to a size, and then has only a few rows to spare. Taking those out one by one tells so
/// much sooner than halving does.
fn has_many_spare_rows(shrinker: &mut Shrinker<'_, '_>, table: usize) -> bool {
    (0..PATIENCE).all(|_| {
        let count = shrinker.state.tables[table].len();
        let drop_row = |row: usize| drop_rows(shrinker, table, row..row + 1);
        count <= FEW_ROWS || [count - 1, count / 2, 0].into_iter().any(drop_row)
    })
}

/// Whole tables, then halves and so on, down to single rows.
fn drop_stretches(shrinker: &mut Shrinker<'_, '_>) {
    let scope = shrinker.guide.scope;
    let mut length = shrinker.state.tables.iter().map(Vec::len).max().unwrap_or(0).next_power_of_two();
    let loose = (0..scope.tables.len()).filter(|&table| has_many_spare_rows(shrinker, table)).collect_vec();
    while length > 0 {
        for &table in &loose {
            let (mut end, mut failures) = (shrinker.state.tables[table].len(), 0);
            // Shorter stretches of a small table come in their turn.
            while end > length / 2 && !shrinker.is_spent() {
                if failures == PATIENCE && shrinker.state.tables[table].len() > FEW_ROWS {
                    end = end.min(length);
                }
                let stretch = end.saturating_sub(length)..end;
                end = stretch.start;
                let is_gone = drop_rows(shrinker, table, stretch);
                failures = if is_gone { 0 } else { failures + 1 };
                end = end.min(shrinker.state.tables[table].len());
            }
        }
        length /= 2;
    }
}

/// Tries every single row of a state in which [`fewer`] may have skipped some.
pub fn each_row(shrinker: &mut Shrinker<'_, '_>) {
    let scope = shrinker.guide.scope;
    if shrinker.state.tables.iter().all(|rows| rows.len() <= FEW_ROWS) {
        return;
    }
    drop_odd_rows(shrinker);
    for table in 0..scope.tables.len() {
        if shrinker.oracle.rigor > Rigor::AsObserved && has_only_parents(scope, &shrinker.state, table) {
            continue;
        }
        // A run of both queries costs about a fifth of loading the rows.
        let cost = shrinker.state.tables[table].len() * shrinker.state.row_count() / 5;
        if cost < shrinker.rows_left
            && !shrinker.is_spent()
            && shrinker.oracle.needs_each_row(&shrinker.state, table)
        {
            shrinker.rows_left -= cost;
            continue;
        }
        for row in (0..shrinker.state.tables[table].len()).rev() {
            if row < shrinker.state.tables[table].len() {
                drop_rows(shrinker, table, row..row + 1);
            }
        }
    }
}

/// Whether a row of another table points at each of this one's, so that none can go by itself.
fn has_only_parents(scope: &Scope, state: &State, table: usize) -> bool {
    let mut links = scope.links_to(table).filter(|link| link.child != table && !link.pairs.is_empty());
    links.any(|link| {
        let keys: FxHashSet<Vec<_>> = state.tables[link.child]
            .iter()
            .map(|child| link.pairs.iter().map(|&(from, _)| &child[from]).collect())
            .collect();
        let mut targets = state.tables[table]
            .iter()
            .map(|parent| link.pairs.iter().map(|&(_, to)| &parent[to]).collect_vec());
        let is_key =
            scope.tables[table].keys.iter().any(|key| key.iter().eq(link.pairs.iter().map(|(_, to)| to)));
        is_key && targets.all(|own| !own.iter().any(|value| value.is_null()) && keys.contains(&own))
    })
}

/// A row that is not like the others is the likeliest to be spare, and trying every row may use up the budget.
fn drop_odd_rows(shrinker: &mut Shrinker<'_, '_>) {
    let scope = shrinker.guide.scope;
    for id in scope.column_ids() {
        let counts = shrinker.state.values(id).counts();
        let odd = shrinker.state.values(id).positions(|value| counts[value] == 1).collect_vec();
        for &row in odd.iter().rev().filter(|_| odd.len() <= PATIENCE) {
            if row < shrinker.state.tables[id.table].len() {
                drop_rows(shrinker, id.table, row..row + 1);
            }
        }
    }
}

fn remove(scope: &Scope, state: &mut State, table: usize, stretch: Range<usize>, cascades: bool) {
    let mut removed: Vec<(usize, Vec<Row>)> = vec![(table, state.tables[table].drain(stretch).collect())];
    while let Some((table, parents)) = removed.pop().filter(|_| cascades) {
        for link in scope.links_to(table).filter(|_| !parents.is_empty()) {
            let is_bereft = |child: &Row| {
                parents.iter().any(|parent| scope.points_at(link, child, parent))
                    && scope.is_orphan(link, child, state)
            };
            let bereft: Vec<bool> = state.tables[link.child].iter().map(is_bereft).collect();
            let mut bereft = bereft.into_iter();
            removed.push((
                link.child,
                state.tables[link.child].extract_if(.., |_| bereft.next() == Some(true)).collect(),
            ));
        }
    }
}

/// Takes a parent away and keeps its children, under another parent or under none.
fn drop_parents(shrinker: &mut Shrinker<'_, '_>) {
    let guide = shrinker.guide;
    for table in guide.scope.links.iter().map(|link| link.parent).unique() {
        for row in (0..shrinker.state.tables[table].len()).rev() {
            let heirs = (0..shrinker.state.tables[table].len() - 1).take(3).map(Some);
            heirs.chain([None]).any(|heir| {
                shrinker.attempt(|state| {
                    let removed = state.tables[table].remove(row);
                    match heir.map(|heir| state.tables[table][heir].clone()) {
                        Some(heir) => Repairer::new(guide).repoint_children(state, table, &removed, &heir),
                        None => Repairer::new(guide).unlink_children(state, table, &removed),
                    }
                })
            });
        }
    }
}

/// Keeps the first one or two rows of a table, and gives the last of them all that joined the others.
fn merge_partners(shrinker: &mut Shrinker<'_, '_>) {
    let guide = shrinker.guide;
    for table in 0..guide.scope.tables.len() {
        let joins = |&own: &ColumnId, &other: &ColumnId| {
            other.table != table && guide.domains[own].class == guide.domains[other].class
        };
        let own = guide.scope.column_ids().filter(|id| id.table == table);
        let pairs = own
            .flat_map(|own| {
                guide
                    .scope
                    .column_ids()
                    .filter(move |other| joins(&own, other))
                    .map(move |other| (own, other))
            })
            .collect_vec();
        (1..shrinker.state.tables[table].len().min(3)).any(|kept| {
            shrinker.attempt(|state| {
                let removed = state.tables[table].split_off(kept);
                for &(own, other) in &pairs {
                    let heir = state[own.in_row(kept - 1)].clone();
                    let gone: FxHashSet<_> = removed
                        .iter()
                        .filter_map(|row| guide.domains[other].admit(&row[own.column]))
                        .collect();
                    for cell in (0..state.tables[other.table].len()).map(|row| other.in_row(row)) {
                        if gone.contains(&state[cell]) {
                            guide.set(state, cell, &heir);
                        }
                    }
                }
            })
        });
    }
}
