//! Changes a few cells until some predicates have the wanted truth values, or nearly.

use std::cmp::Reverse;

use rand::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::Random;
use super::guide::Guide;
use super::hints::{documents, fragments};
use super::tuning::Tuning;
use crate::data::line;
use crate::data::state::{Cell, Cells, State};
use crate::data::value::Value;
use crate::sql::query::Slot;

/// How many ways of proposing a value there are, and how many of them come before the costly ones.
const STAGES: usize = 5;
const CHEAP_STAGES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    True,
    False,
    Null,
    /// The two sides of a comparison are equal.
    Edge,
}

impl Want {
    pub fn of(truth: bool) -> Self {
        if truth { Self::True } else { Self::False }
    }
}

/// What a goal is worth, where not all can be met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It is tried once, after those that matter, and never at the cost of another.
    Optional,
    /// The same, but before the optional ones.
    Preferred,
    /// No row comes out without it.
    Needed,
    /// A law, or what the state is made to show. Nothing is gained at its cost.
    Aimed,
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
    pub priority: Priority,
}

pub struct Solver<'a> {
    guide: &'a Guide<'a>,
    pub goals: SmallVec<[Goal; 4]>,
    /// Cells that must hold one value.
    groups: SmallVec<[Cells; 2]>,
    /// Cells that must keep their values.
    pub frozen: Cells,
}

/// The goals that a change to some cells may break.
type Bystanders<'g> = SmallVec<[&'g Goal; 4]>;

/// Lower is better: the weight of the goals that fail, then the distance from a wanted edge.
type Score = (usize, f64);

const PERFECT: Score = (0, 0.0);

impl<'a> Solver<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide, goals: SmallVec::new(), groups: SmallVec::new(), frozen: Cells::new() }
    }

    /// Adds the laws of a row's table.
    pub fn obey_laws(&mut self, table: usize, row: usize) {
        let model = self.guide.model;
        for (at, law) in
            model.laws.iter().enumerate().filter(|(_, law)| model.instances[law.instance] == table)
        {
            let cells = law.slots.iter().map(|slot| Cell { table, row, column: slot.column }).collect();
            self.goals.push(Goal { test: Test::Law(at), cells, priority: Priority::Aimed });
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

    pub fn are_united(&self, a: Cell, b: Cell) -> bool {
        self.groups.iter().any(|group| group.contains(&a) && group.contains(&b))
    }

    pub fn is_constrained(&self, cell: Cell) -> bool {
        let by_atom = |goal: &Goal| matches!(goal.test, Test::Atom(..)) && goal.cells.contains(&cell);
        self.goals.iter().any(by_atom) || self.groups.iter().any(|group| group.contains(&cell))
    }

    /// Gives every cell of a group the value, if it suits them all.
    pub fn assign(&self, state: &mut State, group: &[Cell], value: &Value) -> bool {
        if let [cell] = *group {
            return self.guide.set(state, cell, value);
        }
        let stored: Option<SmallVec<[Value; 4]>> =
            group.iter().map(|&cell| self.guide.domain(cell).admit(value)).collect();
        let Some(stored) = stored.filter(|_| !value.is_null()) else { return false };
        group.iter().zip(stored).for_each(|(&cell, value)| state[cell] = value);
        true
    }

    pub fn solve(&self, state: &mut State, random: &mut Random) {
        let (mut kept, mut optional): (SmallVec<[&Goal; 16]>, SmallVec<[&Goal; 16]>) =
            self.goals.iter().partition(|goal| goal.priority >= Priority::Needed);
        for _ in 0..Tuning::SOLVER_PASSES {
            let mut is_disturbed = false;
            for goal in &kept {
                is_disturbed |= !self.is_met(goal, state) && self.improve(goal, &kept, state, random);
            }
            if !is_disturbed {
                break;
            }
        }
        if optional.is_empty() {
            return;
        }
        optional.shuffle(random);
        optional.sort_by_key(|goal| Reverse(goal.priority));
        kept.retain(|goal| self.is_met(goal, state));
        for goal in optional {
            if self.is_met(goal, state)
                || (!self.improve(goal, &kept, state, random) && self.is_met(goal, state))
            {
                kept.push(goal);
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

    /// The goal in hand outweighs any one other that is merely needed, so that the search moves. `None` if the score
    /// is no better than `best`.
    fn score(&self, goal: &Goal, others: &[&Goal], state: &State, best: Score) -> Option<Score> {
        // Each kind of goal outweighs those below it, and the goal in hand its equals.
        let weight = |own: &Goal, is_in_hand: bool| match own.priority {
            _ if self.is_met(own, state) => 0,
            Priority::Aimed => 4,
            Priority::Needed => 2 + usize::from(is_in_hand),
            _ => 1,
        };
        let (mut failing, is_edge) = (weight(goal, true), matches!(goal.test, Test::Atom(_, Want::Edge)));
        let is_beaten = |failing: usize| failing > best.0 || (failing == best.0 && !is_edge);
        for other in others {
            if is_beaten(failing) {
                return None;
            }
            failing += weight(other, false);
        }
        let distance =
            if is_edge && failing > 0 { self.gap(goal, state).map_or(f64::MAX, f64::abs) } else { 0.0 };
        Some((failing, distance)).filter(|score| *score < best)
    }

    /// Tries other values in each cell of a goal that fails. Returns whether it settled for one that leaves a goal unmet.
    fn improve(&self, goal: &Goal, kept: &[&Goal], state: &mut State, random: &mut Random) -> bool {
        // What has failed many times running is seldom tried again. It may need several rows, or be impossible.
        let own = std::cell::Cell::new(0);
        let failures = match goal.test {
            Test::Atom(atom, want) => &self.guide.atoms[atom].failures[want as usize],
            Test::Law(_) => &own,
        };
        if failures.get() > Tuning::SOLVER_TRIES
            && !random.random_ratio(Tuning::SOLVER_TRIES, failures.get() * 2)
        {
            return false;
        }
        failures.set(failures.get() + 1);
        let (first, mut has_settled) = (random.random_range(0..goal.cells.len().max(1)), false);
        for at in (first..goal.cells.len()).chain(0..first) {
            let group = self.group_of(goal.cells[at]);
            let is_touched = |other: &&Goal| {
                !std::ptr::eq(*other, goal) && other.cells.iter().any(|cell| group.contains(cell))
            };
            let others: Bystanders<'_> = kept.iter().copied().filter(is_touched).collect();
            let pins = |other: &&Goal| matches!(other.test, Test::Atom(atom, Want::True) if self.guide.model.atoms[atom].pins_a_cell());
            if group.iter().any(|cell| self.frozen.contains(cell))
                || (goal.priority < Priority::Needed && others.iter().any(pins))
            {
                continue;
            }
            match self.improve_cell(goal, (at, &group), &others, state, random) {
                Some((0, _)) => {
                    failures.set(0);
                    break;
                }
                Some(_) if self.is_met(goal, state) => return true,
                score => has_settled |= score.is_some(),
            }
        }
        has_settled
    }

    /// The score that the cell was changed for, if it was.
    fn improve_cell(
        &self,
        goal: &Goal,
        (at, group): (usize, &[Cell]),
        others: &[&Goal],
        state: &mut State,
        random: &mut Random,
    ) -> Option<Score> {
        let cell = goal.cells[at];
        let original: SmallVec<[Value; 4]> = group.iter().map(|&cell| state[cell].clone()).collect();
        let restore = |state: &mut State| {
            group.iter().zip(&original).for_each(|(&cell, value)| state[cell] = value.clone())
        };
        let is_optional = goal.priority < Priority::Needed;
        // An optional goal takes only a value with which nothing fails.
        let start = if is_optional { (1, 0.0) } else { self.score(goal, others, state, (usize::MAX, 0.0))? };
        let mut best: (Score, Option<Value>) = (start, None);
        let mut is_perfect = |state: &mut State, value: Value| {
            if let Some(score) =
                self.assign(state, group, &value).then(|| self.score(goal, others, state, best.0)).flatten()
            {
                best = (score, Some(value));
            }
            best.0.0 == 0
        };
        // One that shares its cell with others seldom gains by the costly stages.
        for stage in 0..if is_optional && !others.is_empty() { CHEAP_STAGES } else { STAGES } {
            let candidates = match stage {
                0 if matches!(goal.test, Test::Atom(_, Want::Null)) => vec![Value::Null],
                0 => {
                    // The first hint mostly does it, so the others are not read before their turn.
                    for hint in self.some_hints(goal, at, random) {
                        let reading = self.guide.domain(cell).reading(hint, random);
                        if reading.is_some_and(|value| is_perfect(state, value)) {
                            return Some(PERFECT);
                        }
                    }
                    Vec::new()
                }
                1 => self.nearby(goal, cell, state, random),
                2 => self.computed(goal, state),
                3 => self.combined(goal, at, &state[cell], random),
                _ => self.by_secant(goal, cell, group, state),
            };
            if candidates.into_iter().any(|value| is_perfect(state, value)) {
                return Some(PERFECT);
            }
            restore(state);
        }
        best.1.filter(|value| self.assign(state, group, value)).map(|_| best.0)
    }

    /// The constant itself often comes first, since it is the likeliest to satisfy the other query too.
    fn some_hints(
        &self,
        goal: &Goal,
        at: usize,
        random: &mut Random,
    ) -> SmallVec<[&'a Value; Tuning::HINTS_A_TRY]> {
        let slot = self.slots(goal)[at];
        let hints = match goal.test {
            Test::Atom(atom, _) => &self.guide.atoms[atom].hints.values[..],
            Test::Law(law) => &self.guide.law_hints[law][..],
        };
        // They are sorted by their slots.
        let key = |slot: Slot| (slot.instance, slot.column);
        let hints = &hints[hints.partition_point(|(own, _)| key(*own) < key(slot))..];
        let hints = &hints[..hints.partition_point(|(own, _)| *own == slot)];
        let mut some: SmallVec<[&'a Value; Tuning::HINTS_A_TRY]> = match hints.len() > Tuning::HINTS_A_TRY {
            true => (0..Tuning::HINTS_A_TRY)
                .filter_map(|_| hints.choose(random))
                .map(|(_, value)| value)
                .collect(),
            false => hints.iter().map(|(_, value)| value).collect(),
        };
        some.shuffle(random);
        if some.len() > 1 && random.random_bool(Tuning::CONSTANT_FIRST) {
            let place = some.iter().position(|own| std::ptr::eq(*own, &hints[0].1)).unwrap_or(0);
            some[place] = some[0];
            some[0] = &hints[0].1;
        }
        some
    }

    /// The values of the goal's other cells, their neighbours, and some of the column's own.
    fn nearby(&self, goal: &Goal, cell: Cell, state: &State, random: &mut Random) -> Vec<Value> {
        let domain = self.guide.domain(cell);
        let mut values = vec![
            domain.pick(random),
            domain.pick(random),
            domain.nth(random.random_range(0..Tuning::SOLVER_PLAIN_VALUES)),
        ];
        for other in goal
            .cells
            .iter()
            .filter(|&&other| other != cell)
            .take(Tuning::SOLVER_NEIGHBOURS)
            .map(|&other| &state[other])
        {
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

    /// Text that keeps what the cell has and gains what the goal asks, for two patterns or JSON paths on one column.
    fn combined(&self, goal: &Goal, at: usize, current: &Value, random: &mut Random) -> Vec<Value> {
        let Some(current) = current
            .to_text()
            .filter(|_| !self.guide.scope.column(goal.cells[at].column_id()).kind.is_numeric())
        else {
            return Vec::new();
        };
        let combine = |hint: &str| {
            let whole = fragments::overlay("", hint);
            match documents::merged(&current, hint) {
                Some(document) => vec![document],
                None => vec![
                    fragments::overlay(&current, hint),
                    format!("{current}{whole}"),
                    format!("{whole}{current}"),
                ],
            }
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
