//! Adds rows that take one path through a query's joins and filters, or that miss it by one predicate.

use rand::prelude::*;

use super::Random;
use super::guide::Guide;
use super::repair::Repairer;
use super::solve::{Cells, Goal, Solver, Test, Want};
use super::tuning::Tuning;
use crate::data::state::{Cell, State};
use crate::sql::query::{Formula, Slot};

/// How a stamp treats the rows that are already there.
#[derive(Clone, Copy)]
pub struct Manner {
    pub side: usize,
    /// The chance that a table's use falls on an existing row.
    pub reuse: f64,
    /// Whether existing rows may be changed to fit.
    pub overwrites: bool,
    /// Whether one predicate should fail or sit on its boundary, or one row be missing.
    pub deviates: bool,
}

/// The rows and truth values of one path through a formula.
#[derive(Default)]
struct Path {
    instances: Vec<usize>,
    wants: Vec<(usize, Want)>,
}

impl Path {
    fn follow(&mut self, formula: &Formula, holds: bool, random: &mut Random) {
        match formula {
            Formula::Row(instance) => self.instances.push(*instance),
            Formula::Atom(atom) => self.wants.push((*atom, if holds { Want::True } else { Want::False })),
            Formula::Not(inner) => self.follow(inner, !holds, random),
            Formula::All(parts) if holds => parts.iter().for_each(|part| self.follow(part, true, random)),
            Formula::Any(parts) if !holds => parts.iter().for_each(|part| self.follow(part, false, random)),
            // One part decides, and the others mostly stay out of its way.
            Formula::All(parts) | Formula::Any(parts) => {
                let can_decide = |&at: &usize| !matches!(parts[at], Formula::Row(_) | Formula::Either(_));
                let decisive = (0..parts.len()).filter(can_decide).choose(random);
                for (at, part) in parts.iter().enumerate() {
                    let agrees = Some(at) == decisive || random.random_bool(Tuning::SECOND_DECIDER);
                    self.follow(part, holds == agrees, random);
                }
            }
            Formula::Exists(inner) if holds || random.random_bool(Tuning::NEAR_MISS) => {
                self.follow(inner, holds || random.random_bool(Tuning::STRAY_MATCH), random);
            }
            Formula::Exists(_) => {}
            Formula::Given(needs, test) => {
                needs.iter().for_each(|need| self.follow(need, true, random));
                self.follow(test, holds, random);
            }
            Formula::Either(inner) if random.random_bool(Tuning::OPTIONAL_PART) => {
                self.follow(inner, random.random_bool(Tuning::OPTIONAL_PART_HOLDS), random)
            }
            Formula::Either(_) => {}
        }
    }

    fn deviate(&mut self, guide: &Guide<'_>, random: &mut Random) {
        if self.instances.len() > 1 && random.random_bool(Tuning::MISSING_ROW) {
            self.instances.remove(random.random_range(0..self.instances.len()));
            return;
        }
        let weight = |&(atom, _): &(usize, Want)| {
            if guide.atoms[atom].is_parting { Tuning::PARTING_DEVIATION } else { 1 }
        };
        let Ok((atom, want)) = self.wants.choose_weighted_mut(random, weight) else { return };
        let predicate = &guide.model.atoms[*atom];
        let is_range = predicate.is_range() && predicate.expr.as_comparison().is_some();
        *want = match random.random_range(0..10) {
            roll if roll < Tuning::NULL_TENTHS => Want::Null,
            roll if is_range && roll < Tuning::NULL_TENTHS + Tuning::EDGE_TENTHS => Want::Edge,
            _ if *want == Want::True => Want::False,
            _ => Want::True,
        };
    }
}

/// Adds the rows of one path at a time.
pub struct Stamper<'a> {
    guide: &'a Guide<'a>,
}

impl<'a> Stamper<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide }
    }

    /// The state may then lack parents; [`Repairer::repair`] adds them.
    pub(super) fn stamp(&self, state: &mut State, manner: Manner, random: &mut Random) {
        let mut path = Path::default();
        if let Some(goal) = self.guide.model.goals[manner.side].choose(random) {
            path.follow(goal, true, random);
        }
        path.instances.truncate(Tuning::INSTANCE_LIMIT);
        path.wants.retain(|&(atom, _)| self.guide.atoms[atom].is_solvable);
        if manner.deviates {
            path.deviate(self.guide, random);
        }
        let old_rows: Vec<usize> = state.tables.iter().map(Vec::len).collect();
        let is_old = |cell: &Cell| cell.row < old_rows[cell.table];
        let mut solver = Solver::new(self.guide);
        let rows = self.place(&path, manner, state, &mut solver, random);
        for &(atom, want) in &path.wants {
            let cell = |slot: &Slot| {
                rows.iter()
                    .find(|(instance, _)| *instance == slot.instance)
                    .map(|&(_, row)| self.guide.model.column_of(*slot).in_row(row))
            };
            let Some(cells) = self.guide.model.atoms[atom].slots.iter().map(cell).collect::<Option<Cells>>()
            else {
                continue;
            };
            match cells[..] {
                [a, b] if want == Want::True && self.guide.model.atoms[atom].as_equality().is_some() => {
                    solver.unite(a, b)
                }
                _ => solver.goals.push(Goal { test: Test::Atom(atom, want), cells }),
            }
        }
        self.unite_rows_with_one_key(state, &old_rows, &mut solver);
        for group in solver.groups() {
            self.seed_group(state, group, &is_old, &solver, random);
        }
        if !manner.overwrites {
            let cells =
                solver.goals.iter().flat_map(|goal| &goal.cells).chain(solver.groups().iter().flatten());
            solver.frozen = cells.copied().filter(is_old).collect();
        }
        solver.solve(state, random);
        self.merge_new_rows(state, &old_rows, &solver, manner.overwrites);
    }

    /// Finds or adds a row for each of the path's instances.
    fn place(
        &self,
        path: &Path,
        manner: Manner,
        state: &mut State,
        solver: &mut Solver<'_>,
        random: &mut Random,
    ) -> Vec<(usize, usize)> {
        let mut rows = Vec::new();
        for &instance in &path.instances {
            let table = self.guide.model.instances[instance];
            if !self.guide.scope.tables[table].table.takes_rows() {
                continue;
            }
            let count = state.tables[table].len();
            let row = match count > 0 && random.random_bool(manner.reuse) {
                true => random.random_range(0..count),
                false => Repairer::new(self.guide).push_row(state, table, random),
            };
            solver.obey_laws(table, row);
            rows.push((instance, row));
        }
        rows
    }

    /// Two new rows that must share a key are one row, so every goal of either binds both.
    fn unite_rows_with_one_key(&self, state: &State, old_rows: &[usize], solver: &mut Solver<'_>) {
        for (table, scoped) in self.guide.scope.tables.iter().enumerate().rev() {
            for later in old_rows[table] + 1..state.tables[table].len() {
                let cells = |column: usize, row: usize| [row, later].map(|row| Cell { table, row, column });
                let shares = |row: usize, key: &Vec<usize>| {
                    key.iter().map(|&column| cells(column, row)).all(|[a, b]| solver.group_of(a).contains(&b))
                };
                let twin =
                    (old_rows[table]..later).find(|&row| scoped.keys.iter().any(|key| shares(row, key)));
                for [a, b] in twin
                    .into_iter()
                    .flat_map(|row| (0..scoped.active.len()).map(move |column| cells(column, row)))
                {
                    if solver.is_constrained(a) && solver.is_constrained(b) {
                        solver.unite(a, b);
                    }
                }
            }
        }
    }

    /// Gives joined cells one value: an existing row's if there is one, else a key's, which is unused.
    fn seed_group(
        &self,
        state: &mut State,
        group: &[Cell],
        is_old: &dyn Fn(&Cell) -> bool,
        solver: &Solver<'_>,
        random: &mut Random,
    ) {
        let mut leaders = Cells::from_slice(group);
        leaders.shuffle(random);
        leaders.sort_by_key(|cell| (!is_old(cell), !self.guide.is_unique(cell.column_id())));
        let mut offers = leaders.iter().map(|&cell| state[cell].clone()).collect::<Vec<_>>().into_iter();
        if !offers.any(|value| solver.assign(state, group, &value)) {
            let nth = random.random_range(0..Tuning::COMMON_VALUES);
            leaders.iter().any(|&cell| solver.assign(state, group, &self.guide.domain(cell).nth(nth)));
        }
    }

    /// A new row whose key is taken hands what was asked of it to the row that has that key.
    fn merge_new_rows(&self, state: &mut State, old_rows: &[usize], solver: &Solver<'_>, overwrites: bool) {
        for (table, scoped) in self.guide.scope.tables.iter().enumerate() {
            for row in (old_rows[table]..state.tables[table].len()).rev() {
                let rows = &state.tables[table];
                let collides = |&other: &usize| {
                    scoped.keys.iter().any(|key| scoped.collide(key, &rows[other], &rows[row]))
                };
                let Some(owner) = (0..row).find(collides) else { continue };
                let values = state.tables[table].remove(row);
                for (column, value) in values.into_iter().enumerate() {
                    let [from, to] = [row, owner].map(|row| Cell { table, row, column });
                    if solver.is_constrained(from)
                        && !solver.is_constrained(to)
                        && (overwrites || owner >= old_rows[table])
                    {
                        state[to] = value;
                    }
                }
            }
        }
    }
}
