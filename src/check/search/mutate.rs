//! Small changes to a state. Each family is one function; a change that does not apply returns `None`.

use rand::prelude::*;

use super::Random;
use super::grow::{Grower, Growth};
use super::guide::Guide;
use super::repair::Repairer;
use super::stamp::{Manner, Stamper};
use super::telling::telling_value;
use super::tuning::{Tuning, one_of};
use crate::data::line;
use crate::data::state::{Cell, Cells, State};
use crate::data::value::Value;
use crate::sql::query::is_tally;

type Mutation = fn(&Guide<'_>, &mut State, &mut Random) -> Option<()>;

const FAMILIES: [(Mutation, u32); 14] = [
    (tell_apart, Tuning::TELL_APART_WEIGHT),
    (move_seam, Tuning::MOVE_SEAM_WEIGHT),
    (redraw, Tuning::REDRAW_WEIGHT),
    (boundary, Tuning::BOUNDARY_WEIGHT),
    (null, Tuning::NULL_WEIGHT),
    (tie, Tuning::TIE_WEIGHT),
    (rename, Tuning::RENAME_WEIGHT),
    (duplicate, Tuning::DUPLICATE_WEIGHT),
    (remove, Tuning::REMOVE_WEIGHT),
    (lone_row, Tuning::LONE_ROW_WEIGHT),
    (repoint, Tuning::REPOINT_WEIGHT),
    (swap, Tuning::SWAP_WEIGHT),
    (pass_filters, Tuning::PASS_FILTERS_WEIGHT),
    (fail_one_filter, Tuning::FAIL_ONE_FILTER_WEIGHT),
];

/// Makes one small change at a time.
pub struct Mutator<'a> {
    guide: &'a Guide<'a>,
}

impl<'a> Mutator<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide }
    }

    pub fn mutate(&self, state: &mut State, random: &mut Random) {
        for _ in 0..Tuning::MUTATION_TRIES {
            let mut roll = random.random_range(0..FAMILIES.iter().map(|(_, weight)| weight).sum::<u32>());
            let family = FAMILIES
                .iter()
                .find(|(_, weight)| roll.checked_sub(*weight).map(|rest| roll = rest).is_none());
            if family.and_then(|(mutation, _)| mutation(self.guide, state, random)).is_some() {
                return;
            }
        }
    }

    /// Moves a cell of one predicate's columns by some multiple of what that predicate misses its boundary by.
    pub(super) fn close_in(
        &self,
        state: &mut State,
        mark: usize,
        gap: f64,
        random: &mut Random,
    ) -> Option<()> {
        let atom = self.guide.model.atoms.iter().filter(|atom| atom.mark == Some(mark)).choose(random)?;
        // A count or a share of rows moves with the number of rows.
        if atom.expr.any(is_tally) && random.random_bool(Tuning::CLOSER_BY_ROWS) {
            let copies = random.random_range(1..=state.row_count().clamp(1, Tuning::MOST_CLOSER_COPIES));
            Grower::new(self.guide).multiply(state, copies, Growth::Partners, random);
            return Some(());
        }
        let id = self.guide.model.column_of(*atom.slots.choose(random)?);
        let rows = state.tables[id.table].len();
        let cell = id.in_row((0..rows).choose(random)?);
        // One value moves a comparison by as much, an average by less, and a sum of its copies by more.
        let scale = match random.random_range(0..6) {
            0 | 1 => 1.0,
            2 => rows as f64,
            3 => 1.0 / rows as f64,
            _ => 2_f64.powi(random.random_range(Tuning::GAP_POWERS)),
        };
        let distance = gap * scale * if random.random_bool(Tuning::AGAINST_THE_GAP) { -1.0 } else { 1.0 };
        let whole = distance.abs().round().max(1.0).copysign(distance);
        let mut values = [distance, whole].map(|by| line::moved(&state[cell], by)).into_iter().flatten();
        values.any(|value| self.guide.set(state, cell, &value)).then_some(())
    }
}

/// Gives a cell a value on which the two queries' predicates disagree.
fn tell_apart(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let fork = guide.parting.forks.choose(random)?;
    let (id, (_, value)) = (fork.column(guide.model)?, telling_value(fork, guide, random)?);
    let cell = id.in_row((0..state.tables[id.table].len()).choose(random)?);
    let cells = if guide.is_joined(id) { guide.twins(state, cell) } else { Cells::from_slice(&[cell]) };
    cells.into_iter().all(|cell| guide.set(state, cell, &value)).then_some(())
}

fn redraw(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let cell = guide.some_cell(state, random)?;
    state[cell] = guide.domain(cell).pick(random);
    Some(())
}

fn boundary(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let cell = guide.some_cell(state, random)?;
    let (far, mirrored) = (
        f64::from(random.random_range(-Tuning::FAR_STEP..Tuning::FAR_STEP)),
        state[cell].as_f64().map(|at| -2.0 * at),
    );
    let step = *[1.0, -1.0, 1.0, -1.0, Tuning::SMALL_STEP, Tuning::LONG_STEP, far, mirrored.unwrap_or(far)]
        .choose(random)?;
    let value = line::moved(&state[cell], step)
        .or_else(|| line::other_case(state[cell].as_str()?).map(Value::text))?;
    guide.set(state, cell, &value).then_some(())
}

fn null(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let cell = guide.some_cell(state, random)?;
    let rows = if random.random_bool(Tuning::NULL_COLUMN) {
        0..state.tables[cell.table].len()
    } else {
        cell.row..cell.row + 1
    };
    rows.into_iter().all(|row| guide.set(state, Cell { row, ..cell }, &Value::Null)).then_some(())
}

/// Gives a cell the value of another, in its own column or in one that it could be mistaken for.
fn tie(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let to = guide.some_cell(state, random)?;
    let from = match random.random_bool(Tuning::TIE_IN_COLUMN) {
        true => {
            Cell { row: (0..state.tables[to.table].len()).filter(|&row| row != to.row).choose(random)?, ..to }
        }
        false => guide.some_cell(state, random)?,
    };
    let value = state[from].clone();
    (value != state[to] && guide.set(state, to, &value)).then_some(())
}

/// Changes a value wherever it joins, so that the joins hold.
fn rename(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let cell = guide.some_cell(state, random)?;
    let value = Some(guide.domain(cell).pick(random)).filter(|value| !value.is_null())?;
    for twin in guide.twins(state, cell) {
        guide.set(state, twin, &value);
    }
    Some(())
}

fn duplicate(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let copies = *Tuning::COPY_COUNTS.choose(random)?;
    if !(random.random_bool(Tuning::CHAINED_COPY) && Grower::new(guide).chain(state, copies, random)) {
        Grower::new(guide).multiply(state, copies, Growth::Free, random);
    }
    Some(())
}

/// Takes a row away, and its children with it or only their link to it.
fn remove(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let (table, row) = guide.some_row(state, random)?;
    let removed = state.tables[table].remove(row);
    if random.random_bool(Tuning::UNLINKED_CHILDREN) {
        Repairer::new(guide).unlink_children(state, table, &removed);
    }
    guide.scope.drop_orphans(state);
    Some(())
}

/// A row that nothing asked for, such as a parent without children.
fn lone_row(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let tables = guide.scope.tables.iter().enumerate();
    let (table, _) = tables.filter(|(_, scoped)| scoped.table.takes_rows()).choose(random)?;
    Repairer::new(guide).push_lawful_row(state, table, &[], random);
    Some(())
}

fn repoint(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let link = guide.scope.links.choose(random)?;
    let parent = state.tables[link.parent].choose(random)?.clone();
    Repairer::new(guide).point(link, state.tables[link.child].choose_mut(random)?, &parent);
    Some(())
}

/// Exchanges two values of a column, which changes what sorts first.
fn swap(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let a = guide.some_cell(state, random)?;
    let b = Cell { row: (0..state.tables[a.table].len()).filter(|&row| row != a.row).choose(random)?, ..a };
    (state[a], state[b]) = (state[b].clone(), state[a].clone());
    Some(())
}

/// Makes two rows whose columns differ but read the same once they are joined: `aa` and `a`, `a` and `aa`.
fn move_seam(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    let (columns, between) = guide.seams.choose(random)?;
    let rows: [usize; 2] = (0..state.tables[columns[0].table].len()).sample(random, 2).try_into().ok()?;
    let short = state[columns[0].in_row(rows[0])].to_text()?.into_owned();
    let (long, short) = (Value::text(format!("{short}{between}{short}")), Value::text(short));
    let mut cells = itertools::iproduct!(0..2, 0..2);
    let set = |(row, column): (usize, usize)| {
        guide.set(state, columns[column].in_row(rows[row]), if row == column { &long } else { &short })
    };
    cells.all(set).then_some(())
}

fn pass_filters(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    Stamper::new(guide).stamp(
        state,
        Manner { deviates: false, is_aimed: false, ..random_manner(guide, random) },
        random,
    );
    Some(())
}

fn fail_one_filter(guide: &Guide<'_>, state: &mut State, random: &mut Random) -> Option<()> {
    Stamper::new(guide).stamp(state, Manner { deviates: true, ..random_manner(guide, random) }, random);
    Some(())
}

pub fn random_manner(guide: &Guide<'_>, random: &mut Random) -> Manner {
    Manner {
        side: random.random_range(0..2),
        reuse: one_of(Tuning::REUSES, random),
        overwrites: random.random_bool(Tuning::OVERWRITING_PATH),
        deviates: random.random_bool(Tuning::DEVIATING_PATH),
        is_aimed: guide.parting.is_known() && random.random_bool(Tuning::AIMED_PATH),
    }
}
