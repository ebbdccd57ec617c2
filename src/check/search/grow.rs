//! Multiplies some rows of a state into a group, many groups or a chain of a given size.

use itertools::Itertools;
use rand::prelude::*;
use rustc_hash::FxHashSet;

use super::Random;
use super::guide::Guide;
use crate::data::line;
use crate::data::state::{Cell, ColumnId, State};
use crate::data::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Growth {
    /// Any row, with any of its values changing from copy to copy.
    Free,
    /// A parent with all that joins it: more rows that come out, side by side.
    Rivals,
    /// One child row, under the same parents.
    Partners,
}

/// The rows to copy, and the cells that get a new value in each copy.
struct Pattern {
    rows: Vec<(usize, usize)>,
    /// Cells with one value that must stay equal, and the distance between two copies of it.
    runs: Vec<(Vec<Cell>, i64)>,
    varied: FxHashSet<Cell>,
    copies: usize,
    /// Whether a row is copied along with a row that it joins, and not only with its child.
    spreads: bool,
}

impl Pattern {
    fn varies(&self, cell: Cell) -> bool {
        self.varied.contains(&cell)
    }
}

/// A distance at which copies of these values do not run into each other.
fn stride_over<'v>(values: impl Iterator<Item = &'v Value>) -> i64 {
    let span = values.filter_map(line::position).minmax().into_option().map(|(least, most)| most - least);
    span.filter(|&span| span < 1e6).map_or(1, |span| span as i64 + 1)
}

impl Guide<'_> {
    pub(super) fn some_row(&self, state: &State, random: &mut Random) -> Option<(usize, usize)> {
        let has_rows = |&table: &usize| self.scope.tables[table].queried && !state.tables[table].is_empty();
        let table = (0..state.tables.len()).filter(has_rows).choose(random)?;
        Some((table, random.random_range(0..state.tables[table].len())))
    }

    /// Adds copies of a row, and of the rows that its new keys and values then call for.
    pub(super) fn multiply(&self, state: &mut State, copies: usize, growth: Growth, random: &mut Random) {
        let Some(mut first) = self.some_row(state, random) else { return };
        if growth != Growth::Free {
            // Parents come before their children.
            let other = self.some_row(state, random).unwrap_or(first);
            first = if growth == Growth::Rivals { first.min(other) } else { first.max(other) };
        }
        let mut pattern = Pattern {
            rows: vec![first],
            runs: Vec::new(),
            varied: FxHashSet::default(),
            copies,
            spreads: growth != Growth::Free || random.random_bool(0.7),
        };
        let variety = match growth {
            Growth::Free => [0.0, 0.0, 0.3, 0.6, 1.0][random.random_range(0..5)],
            Growth::Rivals => [0.0, 1.0, 1.0][random.random_range(0..3)],
            Growth::Partners => 0.0,
        };
        let mut next = 0;
        while let Some(&(table, row)) = pattern.rows.get(next) {
            let (scoped, cell) = (&self.scope.tables[table], |column| Cell { table, row, column });
            for column in (0..scoped.active.len()).filter(|&column| scoped.read[column]) {
                if random.random_bool(variety) && !pattern.varies(cell(column)) {
                    self.vary(state, cell(column), &mut pattern, random);
                }
            }
            for key in &scoped.keys {
                let mut cells: Vec<Cell> = key.iter().map(|&column| cell(column)).collect();
                cells.shuffle(random);
                if growth == Growth::Partners {
                    cells.sort_by_key(|cell| self.is_joined(cell.column_id()));
                }
                if !cells.iter().any(|&cell| pattern.varies(cell) || state[cell].is_null()) {
                    cells.iter().any(|&cell| self.vary(state, cell, &mut pattern, random));
                }
            }
            next += 1;
        }
        for copy in 1..=copies as i64 {
            for &(table, row) in &pattern.rows {
                let mut values = state.tables[table][row].clone();
                for (cells, stride) in &pattern.runs {
                    for &cell in cells.iter().filter(|cell| (cell.table, cell.row) == (table, row)) {
                        let stepped = self.stepped(&state[cells[0]], cell, copy * stride);
                        stepped.into_iter().for_each(|value| values[cell.column] = value);
                    }
                }
                state.tables[table].push(values);
            }
        }
    }

    /// Adds copies of a whole state, apart from one another. What was one large group becomes many.
    pub(super) fn replicate(&self, state: &mut State, copies: usize, random: &mut Random) {
        let (scope, original) = (self.scope, state.clone());
        let is_key = |id: ColumnId| scope.tables[id.table].keys.iter().any(|key| key.contains(&id.column));
        let variety = [0.0, 0.5, 1.0][random.random_range(0..3)];
        let varies = |&id: &ColumnId| {
            let is_filtered = self.filters.iter().any(|(column, _)| *column == id);
            self.is_unique(id) || (!is_filtered && (is_key(id) || random.random_bool(variety)))
        };
        let varied: FxHashSet<usize> =
            scope.column_ids().filter(varies).map(|id| self.domains[id].class).collect();
        let stride_of = |id: ColumnId| {
            let class = Some(self.domains[id].class).filter(|class| varied.contains(class))?;
            let columns = self.domains.members(class).iter().copied();
            Some((id, stride_over(columns.flat_map(|other| original.values(other)))))
        };
        let strides: Vec<(ColumnId, i64)> = scope.column_ids().filter_map(stride_of).collect();
        for copy in 1..=copies as i64 {
            let mut shifted = original.clone();
            for &(id, stride) in &strides {
                for cell in (0..original.tables[id.table].len()).map(|row| id.in_row(row)) {
                    self.stepped(&original[cell], cell, copy * stride)
                        .into_iter()
                        .for_each(|value| shifted[cell] = value);
                }
            }
            state.tables.iter_mut().zip(shifted.tables).for_each(|(rows, more)| rows.extend(more));
        }
    }

    fn stepped(&self, value: &Value, cell: Cell, distance: i64) -> Option<Value> {
        self.domain(cell).admit(&line::successor(value, distance)?)
    }

    /// Makes a cell differ in each copy, if it can without changing what the filters make of it.
    fn vary(&self, state: &State, cell: Cell, pattern: &mut Pattern, random: &mut Random) -> bool {
        let twins = self.twins(state, cell);
        let is_needed = |twin: &Cell| {
            let is_parent = self
                .scope
                .links_to(twin.table)
                .any(|link| link.pairs.iter().any(|&(_, target)| target == twin.column));
            *twin == cell || (twin.column_id() != cell.column_id() && (pattern.spreads || is_parent))
        };
        let mut cells: Vec<Cell> =
            twins.into_iter().filter(is_needed).filter(|&twin| !pattern.varies(twin)).collect();
        cells.sort_by_key(|&twin| twin != cell);
        let stride = stride_over(state.values(cell.column_id()));
        let mut strides = vec![stride, -stride, 1, -1];
        if self.domain(cell).meant.is_dated() && random.random_bool(0.4) {
            strides.insert(0, [31, 366][random.random_range(0..2)]);
        } else if !self.is_unique(cell.column_id()) && random.random_bool(0.3) {
            strides.swap(0, 1);
        }
        let keeps_filters = |&stride: &i64| {
            cells.iter().all(|&twin| {
                let last = self.stepped(&state[cell], twin, stride * pattern.copies as i64);
                last.is_some_and(|last| self.is_filtered_alike(twin.column_id(), &state[twin], &last))
            })
        };
        let Some(stride) = strides.into_iter().find(keeps_filters) else { return false };
        for twin in &cells {
            if !pattern.rows.contains(&(twin.table, twin.row)) {
                pattern.rows.push((twin.table, twin.row));
            }
        }
        pattern.varied.extend(&cells);
        pattern.runs.push((cells, stride));
        true
    }

    /// Whether every predicate on this column alone that holds for `old` holds for `new`.
    pub(super) fn is_filtered_alike(&self, id: ColumnId, old: &Value, new: &Value) -> bool {
        let mut own = self.filters.iter().filter(|(column, _)| *column == id);
        own.all(|&(_, at)| {
            self.probes.truth(at, &|_| old) != Some(true) || self.probes.truth(at, &|_| new) == Some(true)
        })
    }

    /// Adds rows that each point at the one before, for recursive queries and self-joins.
    pub(super) fn chain(&self, state: &mut State, copies: usize, random: &mut Random) -> bool {
        let Some((table, row)) = self.some_row(state, random) else { return false };
        let scoped = &self.scope.tables[table];
        let cells = (0..scoped.active.len()).map(|column| Cell { table, row, column });
        let can_link = |&(back, own): &(Cell, Cell)| {
            back != own
                && self.domain(back).class == self.domain(own).class
                && !self.is_unique(back.column_id())
        };
        let pairs = itertools::iproduct!(cells.clone(), cells.clone()).filter(can_link);
        let Some((back, own)) = pairs.choose(random) else { return false };
        let highest = cells
            .clone()
            .filter(|&cell| cell == back || cell == own)
            .flat_map(|cell| state.values(cell.column_id()));
        let Some(highest) = highest.max_by(|a, b| a.sql_cmp(b)).cloned() else { return false };
        let mut previous = state[own].clone();
        for copy in 1..=copies as i64 {
            let mut values = state.tables[table][row].clone();
            for cell in cells.clone().filter(|&cell| cell == own || self.is_unique(cell.column_id())) {
                let start = if cell == own { &highest } else { &state[cell] };
                self.stepped(start, cell, copy).into_iter().for_each(|value| values[cell.column] = value);
            }
            self.domain(back).admit(&previous).into_iter().for_each(|value| values[back.column] = value);
            previous = values[own.column].clone();
            state.tables[table].push(values);
        }
        true
    }
}
