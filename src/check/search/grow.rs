//! Multiplies some rows of a state into a group, many groups or a chain of a given size.

use itertools::Itertools;
use rand::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::Random;
use super::guide::Guide;
use super::tuning::{Tuning, one_of};
use crate::data::line;
use crate::data::state::{Cell, Cells, ColumnId, State};
use crate::data::value::Value;

const LONGEST_MONTH: i64 = 31;
const LONGEST_YEAR: i64 = 366;
/// They add up to 1 in an exact type, and to 0 as reals.
const NEARLY_OPPOSITE: [i64; 2] = [(1 << f64::MANTISSA_DIGITS) + 1, -(1 << f64::MANTISSA_DIGITS)];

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
    rows: SmallVec<[(usize, usize); 4]>,
    /// Cells with one value that must stay equal, and the distance between two copies of it.
    runs: SmallVec<[(Cells, i64); 4]>,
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
    span.filter(|&span| span < Tuning::WIDEST_STRIDE).map_or(1, |span| span as i64 + 1)
}

/// Adds copies of rows.
pub struct Grower<'a> {
    guide: &'a Guide<'a>,
}

impl<'a> Grower<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide }
    }

    /// Adds copies of a row, and of the rows that its new keys and values then call for.
    pub(super) fn multiply(&self, state: &mut State, copies: usize, growth: Growth, random: &mut Random) {
        let Some(mut first) = self.guide.some_row(state, random) else { return };
        if growth != Growth::Free {
            // Parents come before their children.
            let other = self.guide.some_row(state, random).unwrap_or(first);
            first = if growth == Growth::Rivals { first.min(other) } else { first.max(other) };
        }
        self.multiply_row(state, first, copies, growth, random);
    }

    /// The same for one row, which is given by its table and its position there.
    pub(super) fn multiply_row(
        &self,
        state: &mut State,
        first: (usize, usize),
        copies: usize,
        growth: Growth,
        random: &mut Random,
    ) {
        let mut pattern = Pattern {
            rows: smallvec![first],
            runs: SmallVec::new(),
            varied: FxHashSet::default(),
            copies,
            spreads: growth != Growth::Free || random.random_bool(Tuning::SPREADING_COPY),
        };
        let variety = match growth {
            Growth::Free => one_of(Tuning::FREE_VARIETIES, random),
            Growth::Rivals => one_of(Tuning::RIVAL_VARIETIES, random),
            Growth::Partners => 0.0,
        };
        let mut next = 0;
        while let Some(&(table, row)) = pattern.rows.get(next) {
            let (scoped, cell) = (&self.guide.scope.tables[table], |column| Cell { table, row, column });
            for column in (0..scoped.active.len()).filter(|&column| scoped.read[column]) {
                if random.random_bool(variety) && !pattern.varies(cell(column)) {
                    self.vary(state, cell(column), &mut pattern, random);
                }
            }
            for key in &scoped.keys {
                let mut cells: Cells = key.iter().map(|&column| cell(column)).collect();
                cells.shuffle(random);
                if growth == Growth::Partners {
                    // Of the joined columns, one that is grouped by makes the copy a group of its own.
                    let splits = random.random_bool(Tuning::SPLITTING_PARTNER);
                    cells.sort_by_key(|cell| {
                        (
                            self.guide.is_joined(cell.column_id()),
                            !(splits && self.guide.is_group_key(cell.column_id())),
                        )
                    });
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

    /// Adds a copy or two of a row under the same parents. Some of these columns get another value in the first.
    pub(super) fn add_partners(
        &self,
        state: &mut State,
        (table, row): (usize, usize),
        columns: impl Iterator<Item = usize>,
        random: &mut Random,
    ) {
        let copy = state.tables[table].len();
        self.multiply_row(
            state,
            (table, row),
            one_of(Tuning::PARTNER_COUNTS, random),
            Growth::Partners,
            random,
        );
        for id in columns.map(|column| ColumnId { table, column }).filter(|&id| !self.guide.is_joined(id)) {
            let domain = &self.guide.domains[id];
            if self.guide.parting.adds_casts == [true; 2]
                && random.random_bool(Tuning::CANCELLING_PARTNER)
                && let [Some(large), Some(opposite)] =
                    NEARLY_OPPOSITE.map(|own| domain.admit(&Value::Integer(own)))
            {
                (state[id.in_row(row)], state[id.in_row(copy)]) = (large, opposite);
                continue;
            }
            let is_null = domain.nullable && random.random_bool(Tuning::NULL_PARTNER);
            let value = if is_null { Value::Null } else { domain.pick(random) };
            if is_null
                || self.guide.is_filtered_alike(id, &state[id.in_row(row)], &value)
                || random.random_bool(Tuning::UNLIKE_PARTNER)
            {
                state[id.in_row(copy)] = value;
            }
        }
    }

    /// Adds copies of a whole state, apart from one another. What was one large group becomes many.
    pub(super) fn replicate(&self, state: &mut State, copies: usize, random: &mut Random) {
        let (scope, original) = (self.guide.scope, state.clone());
        let is_key = |id: ColumnId| scope.tables[id.table].keys.iter().any(|key| key.contains(&id.column));
        let variety = one_of(Tuning::REPLICA_VARIETIES, random);
        let varies = |&id: &ColumnId| {
            let is_filtered = self.guide.filters.iter().any(|(column, _)| *column == id);
            self.guide.is_unique(id) || (!is_filtered && (is_key(id) || random.random_bool(variety)))
        };
        let varied: FxHashSet<usize> =
            scope.column_ids().filter(varies).map(|id| self.guide.domains[id].class).collect();
        let stride_of = |id: ColumnId| {
            let class = Some(self.guide.domains[id].class).filter(|class| varied.contains(class))?;
            let columns = self.guide.domains.members(class).iter().copied();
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
        self.guide.domain(cell).admit(&line::successor(value, distance)?)
    }

    /// Makes a cell differ in each copy, if it can without changing what the filters make of it.
    fn vary(&self, state: &State, cell: Cell, pattern: &mut Pattern, random: &mut Random) -> bool {
        let mut cells = self.guide.twins(state, cell);
        let is_needed = |twin: &Cell| {
            let is_parent = self
                .guide
                .scope
                .links_to(twin.table)
                .any(|link| link.pairs.iter().any(|&(_, target)| target == twin.column));
            *twin == cell || (twin.column_id() != cell.column_id() && (pattern.spreads || is_parent))
        };
        cells.retain(|twin| is_needed(twin) && !pattern.varies(*twin));
        cells.sort_by_key(|&twin| twin != cell);
        let stride = stride_over(state.values(cell.column_id()));
        let mut strides = SmallVec::<[i64; 5]>::from_slice(&[stride, -stride, 1, -1]);
        if self.guide.domain(cell).meant.is_dated() && random.random_bool(Tuning::CALENDAR_STRIDE) {
            strides.insert(0, one_of([LONGEST_MONTH, LONGEST_YEAR], random));
        } else if !self.guide.is_unique(cell.column_id()) && random.random_bool(Tuning::FALLING_COPIES) {
            strides.swap(0, 1);
        }
        let keeps_filters = |&stride: &i64| {
            cells.iter().all(|&twin| {
                let last = self.stepped(&state[cell], twin, stride * pattern.copies as i64);
                last.is_some_and(|last| self.guide.is_filtered_alike(twin.column_id(), &state[twin], &last))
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

    /// Adds rows that each point at the one before, for recursive queries and self-joins.
    pub(super) fn chain(&self, state: &mut State, copies: usize, random: &mut Random) -> bool {
        let Some((table, row)) = self.guide.some_row(state, random) else { return false };
        let scoped = &self.guide.scope.tables[table];
        let cells = (0..scoped.active.len()).map(|column| Cell { table, row, column });
        let can_link = |&(back, own): &(Cell, Cell)| {
            back != own
                && self.guide.domain(back).class == self.guide.domain(own).class
                && !self.guide.is_unique(back.column_id())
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
            for cell in cells.clone().filter(|&cell| cell == own || self.guide.is_unique(cell.column_id())) {
                let start = if cell == own { &highest } else { &state[cell] };
                self.stepped(start, cell, copy).into_iter().for_each(|value| values[cell.column] = value);
            }
            self.guide
                .domain(back)
                .admit(&previous)
                .into_iter()
                .for_each(|value| values[back.column] = value);
            previous = values[own.column].clone();
            state.tables[table].push(values);
        }
        true
    }
}
