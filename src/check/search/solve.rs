//! Changes a few cells until some predicates have the wanted truth values, or nearly.

use rand::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::Random;
use super::guide::Guide;
use super::hints::fragments;
use super::tuning::Tuning;
use crate::data::line;
use crate::data::state::{Cell, State};
use crate::data::value::Value;
use crate::sql::query::Slot;

pub type Cells = SmallVec<[Cell; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    True,
    False,
    Null,
    /// The two sides of a comparison are equal.
    Edge,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Atom(usize, Want),
    /// The row does not break this law.
    Law(usize),
}

pub struct Goal {
    pub test: Test,
    /// The cell for each of the test's slots.
    pub cells: Cells,
}

pub struct Solver<'a> {
    guide: &'a Guide<'a>,
    pub goals: Vec<Goal>,
    /// Cells that must hold one value.
    groups: Vec<Cells>,
    /// Cells that must keep their values.
    pub frozen: Vec<Cell>,
}

/// Lower is better: the weight of the goals that fail, then the distance from a wanted edge.
type Score = (usize, f64);

impl<'a> Solver<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide, goals: Vec::new(), groups: Vec::new(), frozen: Vec::new() }
    }

    /// Adds the laws of a row's table.
    pub fn obey_laws(&mut self, table: usize, row: usize) {
        let model = self.guide.model;
        for (at, law) in
            model.laws.iter().enumerate().filter(|(_, law)| model.instances[law.instance] == table)
        {
            let cells = law.slots.iter().map(|slot| Cell { table, row, column: slot.column }).collect();
            self.goals.push(Goal { test: Test::Law(at), cells });
        }
    }

    pub fn unite(&mut self, a: Cell, b: Cell) {
        let mut united = Cells::new();
        for cell in [a, b] {
            match self.groups.iter().position(|group| group.contains(&cell)) {
                Some(at) => united.extend(self.groups.swap_remove(at)),
                None if united.contains(&cell) => {}
                None => united.push(cell),
            }
        }
        self.groups.push(united);
    }

    pub fn groups(&self) -> &[Cells] {
        &self.groups
    }

    pub fn group_of(&self, cell: Cell) -> Cells {
        self.groups.iter().find(|group| group.contains(&cell)).cloned().unwrap_or_else(|| smallvec![cell])
    }

    pub fn is_constrained(&self, cell: Cell) -> bool {
        let by_atom = |goal: &Goal| matches!(goal.test, Test::Atom(..)) && goal.cells.contains(&cell);
        self.goals.iter().any(by_atom) || self.groups.iter().any(|group| group.contains(&cell))
    }

    /// Gives every cell of a group the value, if it suits them all.
    pub fn assign(&self, state: &mut State, group: &[Cell], value: &Value) -> bool {
        let stored: Option<SmallVec<[Value; 4]>> =
            group.iter().map(|&cell| self.guide.domain(cell).admit(value)).collect();
        let Some(stored) = stored.filter(|_| group.len() == 1 || !value.is_null()) else { return false };
        group.iter().zip(stored).for_each(|(&cell, value)| state[cell] = value);
        true
    }

    pub fn solve(&self, state: &mut State, random: &mut Random) {
        for _ in 0..Tuning::SOLVER_PASSES {
            let mut changed = false;
            for goal in &self.goals {
                if !self.is_met(goal, state) {
                    changed |= self.improve(goal, state, random);
                }
            }
            if !changed {
                return;
            }
        }
    }

    fn slots(&self, goal: &Goal) -> &'a [Slot] {
        match goal.test {
            Test::Atom(atom, _) => &self.guide.model.atoms[atom].slots,
            Test::Law(law) => &self.guide.model.laws[law].slots,
        }
    }

    fn reader<'s>(&'s self, goal: &'s Goal, state: &'s State) -> impl Fn(Slot) -> &'s Value {
        let slots = self.slots(goal);
        move |slot| &state[goal.cells[slots.iter().position(|&known| known == slot).unwrap_or(0)]]
    }

    fn is_met(&self, goal: &Goal, state: &State) -> bool {
        let (probes, read) = (&self.guide.probes, self.reader(goal, state));
        match goal.test {
            Test::Atom(atom, Want::Edge) => probes.gap(atom, &read) == Some(0.0),
            Test::Atom(atom, Want::Null) => probes.truth(atom, &read).is_none(),
            Test::Atom(atom, want) => probes.truth(atom, &read) == Some(want == Want::True),
            Test::Law(law) => probes.holds(&self.guide.model.laws[law].breach, &read) != Some(true),
        }
    }

    fn gap(&self, goal: &Goal, state: &State) -> Option<f64> {
        let atom = match goal.test {
            Test::Atom(atom, _) => atom,
            Test::Law(law) => self.guide.model.laws[law].atoms.clone().next_back()?,
        };
        self.guide.probes.gap(atom, &self.reader(goal, state))
    }

    /// The goal in hand outweighs any one other predicate, so that the search moves, but never a law.
    fn score(&self, goal: &Goal, group: &[Cell], state: &State) -> Score {
        let touches = |other: &&Goal| other.cells.iter().any(|cell| group.contains(cell));
        let weight = |other: &Goal| match other.test {
            Test::Law(_) => 4,
            Test::Atom(..) => 2 + usize::from(std::ptr::eq(goal, other)),
        };
        let failing =
            self.goals.iter().filter(touches).filter(|other| !self.is_met(other, state)).map(weight).sum();
        let is_edge = matches!(goal.test, Test::Atom(_, Want::Edge)) && failing > 0;
        (failing, if is_edge { self.gap(goal, state).map_or(f64::MAX, f64::abs) } else { 0.0 })
    }

    /// Tries other values in each cell of a goal that fails. Returns whether it changed any.
    fn improve(&self, goal: &Goal, state: &mut State, random: &mut Random) -> bool {
        let (first, mut changed) = (random.random_range(0..goal.cells.len().max(1)), false);
        for at in (first..goal.cells.len()).chain(0..first) {
            let group = self.group_of(goal.cells[at]);
            if group.iter().any(|cell| self.frozen.contains(cell)) {
                continue;
            }
            changed |= self.improve_cell(goal, at, &group, state, random);
            if self.is_met(goal, state) {
                break;
            }
        }
        changed
    }

    fn improve_cell(
        &self,
        goal: &Goal,
        at: usize,
        group: &[Cell],
        state: &mut State,
        random: &mut Random,
    ) -> bool {
        let cell = goal.cells[at];
        let original: SmallVec<[Value; 4]> = group.iter().map(|&cell| state[cell].clone()).collect();
        let restore = |state: &mut State| {
            group.iter().zip(&original).for_each(|(&cell, value)| state[cell] = value.clone())
        };
        let mut best: (Score, Option<Value>) = (self.score(goal, group, state), None);
        for stage in 0..5 {
            restore(state);
            let candidates = match stage {
                0 => self.hinted(goal, at, random),
                1 => self.nearby(goal, cell, state, random),
                2 => self.computed(goal, state),
                3 => self.combined(goal, at, &state[cell], random),
                _ => self.by_secant(goal, cell, group, state),
            };
            for value in candidates {
                if !self.assign(state, group, &value) {
                    continue;
                }
                let score = self.score(goal, group, state);
                if score.0 == 0 {
                    return true;
                } else if score < best.0 {
                    best = (score, Some(value));
                }
            }
        }
        restore(state);
        best.1.is_some_and(|value| self.assign(state, group, &value))
    }

    fn some_hints(
        &self,
        goal: &Goal,
        at: usize,
        random: &mut Random,
    ) -> SmallVec<[&'a Value; Tuning::HINTS_A_TRY]> {
        let atoms = match goal.test {
            Test::Atom(atom, _) => atom..atom + 1,
            Test::Law(law) => self.guide.model.laws[law].atoms.clone(),
        };
        let slot = self.slots(goal)[at];
        let all = self.guide.atoms[atoms].iter().flat_map(|atom| &atom.hints.values);
        let mut hints: SmallVec<_> =
            all.filter(|(hinted, _)| *hinted == slot).map(|(_, value)| value).collect();
        // The constant itself comes first, and is the likeliest to satisfy the other query too.
        let kept = usize::from(hints.len() > 1 && random.random_bool(Tuning::CONSTANT_FIRST));
        hints[kept..].shuffle(random);
        hints.truncate(Tuning::HINTS_A_TRY);
        hints
    }

    fn hinted(&self, goal: &Goal, at: usize, random: &mut Random) -> Vec<Value> {
        if matches!(goal.test, Test::Atom(_, Want::Null)) {
            return vec![Value::Null];
        }
        let domain = self.guide.domain(goal.cells[at]);
        self.some_hints(goal, at, random)
            .into_iter()
            .filter_map(|hint| domain.reading(hint, random))
            .collect()
    }

    /// The values of the goal's other cells, their neighbours, and some of the column's own.
    fn nearby(&self, goal: &Goal, cell: Cell, state: &State, random: &mut Random) -> Vec<Value> {
        let domain = self.guide.domain(cell);
        let mut values =
            vec![domain.pick(random), domain.pick(random), domain.nth(random.random_range(0..6))];
        for other in goal.cells.iter().filter(|&&other| other != cell).take(3).map(|&other| &state[other]) {
            values.extend([1, -1].into_iter().filter_map(|nth| line::successor(other, nth)));
            values.push(other.clone());
        }
        values.shuffle(random);
        values.extend([domain.nth(0), Value::Null, Value::Integer(0)]);
        values
    }

    /// What the other side makes of the other cells, for `a = b || '_1'`.
    fn computed(&self, goal: &Goal, state: &State) -> Vec<Value> {
        match goal.test {
            Test::Atom(atom, Want::True | Want::Edge) if goal.cells.len() > 1 => {
                self.guide.probes.sides(atom, &self.reader(goal, state))
            }
            _ => Vec::new(),
        }
    }

    /// Text that keeps what the cell has and gains what the goal asks, for two patterns on one column.
    fn combined(&self, goal: &Goal, at: usize, current: &Value, random: &mut Random) -> Vec<Value> {
        let Some(current) = current.to_text() else { return Vec::new() };
        let combine = |hint: &str| {
            let whole = fragments::overlay("", hint);
            [fragments::overlay(&current, hint), format!("{current}{whole}"), format!("{whole}{current}")]
        };
        self.some_hints(goal, at, random)
            .into_iter()
            .filter_map(Value::as_str)
            .flat_map(combine)
            .map(Value::text)
            .collect()
    }

    /// Values near where the comparison's sides meet, found by measuring how the gap follows the cell.
    fn by_secant(&self, goal: &Goal, cell: Cell, group: &[Cell], state: &mut State) -> Vec<Value> {
        let start = if state[cell].is_null() { self.guide.domain(cell).nth(0) } else { state[cell].clone() };
        let mut gap_at = |distance: f64| {
            let is_set = self.assign(state, group, &line::moved(&start, distance)?);
            self.gap(goal, state).filter(|_| is_set).map(|gap| (distance, gap))
        };
        let Some(mut last) = gap_at(0.0) else { return Vec::new() };
        let mut steps = Tuning::SECANT_STEPS.into_iter().filter_map(&mut gap_at);
        let Some(mut next) = steps.find(|&(_, gap)| gap != last.1) else { return Vec::new() };
        let mut root = 0.0;
        for _ in 0..Tuning::SECANT_ROUNDS {
            root = next.0 - next.1 * (next.0 - last.0) / (next.1 - last.1);
            match gap_at(root.round()).filter(|&(_, gap)| gap != next.1) {
                Some(point) => (last, next) = (next, point),
                None => break,
            }
        }
        let distances = [root, root.floor(), root.ceil(), root.floor() - 1.0, root.ceil() + 1.0, root * 2.0];
        distances.into_iter().filter_map(|distance| line::moved(&start, distance)).collect()
    }
}
