//! Adds rows that take one path through a query's joins and filters, or that miss it by one predicate.

use rand::prelude::*;
use smallvec::SmallVec;

use super::Random;
use super::guide::Guide;
use super::path::{Path, Wish};
use super::repair::Repairer;
use super::solve::{Goal, Priority, Solver, Test, Want};
use super::telling::telling_value;
use super::tuning::Tuning;
use crate::data::state::{Cell, Cells, State};
use crate::data::value::Value;
use crate::sql::query::Slot;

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
    /// Whether the path leads through a place where the queries part. That place then decides the side.
    pub is_aimed: bool,
}

/// The row that each instance of a path fell on.
pub type Placement = SmallVec<[(usize, usize); 8]>;

/// What an aimed path asks of a fork's counterpart, on the same cells.
struct Contrast {
    atom: usize,
    counterpart: usize,
    want: Want,
    /// A value that is known to do it.
    value: Option<Value>,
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
    pub(super) fn stamp(&self, state: &mut State, manner: Manner, random: &mut Random) -> Placement {
        let (mut path, contrast) = match manner.is_aimed {
            true => self.aimed_path(manner.side, random),
            false => (Path::through(self.guide, manner.side, None, random), None),
        };
        if manner.deviates && !manner.is_aimed {
            path.deviate(self.guide, random);
        }
        let old_rows: SmallVec<[usize; 16]> = state.tables.iter().map(Vec::len).collect();
        let is_old = |cell: &Cell| cell.row < old_rows[cell.table];
        let mut solver = Solver::new(self.guide);
        solver.goals.reserve(path.wishes.len());
        let rows = self.place(&path, manner, state, &mut solver, random);
        let cells_of = |atom: usize| {
            let cell = |slot: &Slot| {
                let (_, row) = rows.iter().find(|(instance, _)| *instance == slot.instance)?;
                Some(self.guide.model.column_of(*slot).in_row(*row))
            };
            self.guide.model.atoms[atom].slots.iter().map(cell).collect::<Option<Cells>>()
        };
        for &Wish { atom, want, priority } in &path.wishes {
            let Some(cells) = cells_of(atom) else { continue };
            match cells[..] {
                [a, b] if want == Want::True && self.guide.model.atoms[atom].as_equality().is_some() => {
                    solver.unite(a, b)
                }
                _ => solver.goals.push(Goal { test: Test::Atom(atom, want), cells, priority }),
            }
        }
        self.unite_rows_with_one_key(state, &old_rows, &mut solver);
        for group in solver.groups() {
            self.seed_group(state, group, &is_old, &solver, random);
        }
        if let Some((Contrast { counterpart, want, value, .. }, cells)) =
            contrast.and_then(|own| cells_of(own.atom).map(|cells| (own, cells)))
        {
            let value = value.filter(|_| manner.overwrites || !is_old(&cells[0]));
            value.iter().for_each(|value| _ = solver.assign(state, &solver.group_of(cells[0]), value));
            solver.goals.push(Goal { test: Test::Atom(counterpart, want), cells, priority: Priority::Aimed });
        }
        if !manner.overwrites {
            let cells =
                solver.goals.iter().flat_map(|goal| &goal.cells).chain(solver.groups().iter().flatten());
            solver.frozen = cells.copied().filter(is_old).collect();
        }
        solver.solve(state, random);
        self.merge_new_rows(state, &old_rows, &solver, manner.overwrites);
        rows
    }

    /// A path on which a fork decides, or else one that feeds the computations at which the queries part.
    fn aimed_path(&self, side: usize, random: &mut Random) -> (Path, Option<Contrast>) {
        let parting = &self.guide.parting;
        let has_inputs = parting.inputs.iter().any(|inputs| !inputs.is_empty());
        let fork = parting
            .forks
            .choose(random)
            .filter(|_| !(has_inputs && random.random_bool(Tuning::AIM_AT_COMPUTATION)));
        let side = fork.map_or(side, |fork| fork.side);
        let feeders = &parting.feeders[side];
        let decider = fork.map(|fork| fork.atom).or_else(|| feeders.choose(random).copied());
        let mut path = Path::through(self.guide, side, decider, random);
        path.wishes.retain(|wish| {
            Some(wish.atom) == decider
                || wish.priority > Priority::Optional
                || feeders.binary_search(&wish.atom).is_err()
        });
        let fed = feeders.iter().filter(|&&atom| {
            Some(atom) != decider
                && self.guide.atoms[atom].is_solvable
                && random.random_bool(Tuning::FEEDER_HOLDS)
        });
        path.wishes.extend(fed.map(|&atom| Wish { atom, want: Want::True, priority: Priority::Preferred }));
        let wish = path.wishes.iter_mut().find(|wish| Some(wish.atom) == decider);
        let Some((fork, wish)) = fork.zip(wish) else { return (path, None) };
        wish.priority = Priority::Aimed;
        let mut contrast = None;
        if let Some((counterpart, value)) = telling_value(fork, self.guide, random) {
            let holds = self.guide.probes.truth(fork.atom, &|_| &value) == Some(true);
            wish.want = Want::of(holds);
            contrast =
                Some(Contrast { atom: fork.atom, counterpart, want: Want::of(!holds), value: Some(value) });
        } else if let Some(&counterpart) = fork.counterparts.choose(random)
            && fork.column(self.guide.model).is_none()
            && random.random_bool(Tuning::CONTRASTED_FORK)
        {
            contrast = Some(Contrast {
                atom: fork.atom,
                counterpart,
                want: Want::of(wish.want != Want::True),
                value: None,
            });
        } else if random.random_bool(Tuning::TURNED_FORK) {
            wish.turn(self.guide, random);
        }
        (path, contrast)
    }

    /// Finds or adds a row for each of the path's instances.
    fn place(
        &self,
        path: &Path,
        manner: Manner,
        state: &mut State,
        solver: &mut Solver<'_>,
        random: &mut Random,
    ) -> Placement {
        let mut rows = Placement::new();
        for &instance in &path.instances {
            let table = self.guide.model.instances[instance];
            if !self.guide.scope.tables[table].table.takes_rows() {
                continue;
            }
            let count = state.tables[table].len();
            let reuse =
                if self.guide.hubs.is_empty() { manner.reuse } else { manner.reuse.max(Tuning::HUB_REUSE) };
            let row = match count > 0 && random.random_bool(reuse) {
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
                    key.iter().map(|&column| cells(column, row)).all(|[a, b]| solver.are_united(a, b))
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
        leaders.sort_by_key(|cell| (!is_old(cell), !self.guide.is_kept_apart(cell.column_id())));
        let mut spread = |cell: Cell| {
            let value = state[cell].clone();
            solver.assign(state, group, &value)
        };
        if !leaders.iter().any(|&cell| spread(cell)) {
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
