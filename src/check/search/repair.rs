//! Makes new rows, and makes a changed state valid again: CHECKs, unique keys, parents, and the rows that rules demand.

use itertools::Itertools;
use rand::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Random;
use super::guide::Guide;
use super::solve::Solver;
use super::tuning::Tuning;
use crate::data::line;
use crate::data::schema::Link;
use crate::data::state::{Cell, ColumnId, Row, State};
use crate::data::value::Value;

/// Keeps states valid.
pub struct Repairer<'a> {
    guide: &'a Guide<'a>,
}

impl<'a> Repairer<'a> {
    pub fn new(guide: &'a Guide<'a>) -> Self {
        Self { guide }
    }

    /// Adds a row with unused keys that mostly points at existing parents. Returns its position.
    pub(super) fn push_row(&self, state: &mut State, table: usize, random: &mut Random) -> usize {
        let (scoped, count) = (&self.guide.scope.tables[table], state.tables[table].len());
        let value = |column: usize| {
            let id = ColumnId { table, column };
            let domain = &self.guide.domains[id];
            let is_key = || scoped.keys.iter().any(|key| key.contains(&column));
            match () {
                _ if self.guide.is_kept_apart(id)
                    && !(domain.nullable && random.random_bool(Tuning::NULLABLE_KEY_DRAWN)) =>
                {
                    let start = if count < Tuning::FEW_ROWS {
                        random.random_range(0..Tuning::COMMON_VALUES)
                    } else {
                        count
                    };
                    domain.fresh(start, state.values(id))
                }
                _ if !scoped.read[column] && is_key() => domain.fresh(count, state.values(id)),
                _ if self.guide.focus.binary_search(&id).is_ok() => domain.pick(random),
                _ => domain.plain[0].clone(),
            }
        };
        let mut row: Row = (0..scoped.active.len()).map(value).collect();
        for link in self.guide.scope.links_from(table) {
            let is_exclusive =
                link.pairs.iter().any(|&(column, _)| self.guide.is_unique(ColumnId { table, column }));
            let is_read = link.pairs.iter().any(|&(from, _)| scoped.read[from]);
            if let Some(parent) = state.tables[link.parent].choose(random)
                && (!is_exclusive || count == 0)
                && (!is_read || random.random_bool(Tuning::SHARED_PARENT))
            {
                self.point(link, &mut row, parent);
            }
        }
        state.tables[table].push(row);
        count
    }

    pub fn point(&self, link: &Link, child: &mut Row, parent: &Row) {
        for &(column, target) in &link.pairs {
            if let Some(value) =
                self.guide.domains[ColumnId { table: link.child, column }].admit(&parent[target])
            {
                child[column] = value;
            }
        }
    }

    /// Sets the keys that point at a removed row to NULL, where they may be.
    pub fn unlink_children(&self, state: &mut State, table: usize, removed: &Row) {
        let nothing = vec![Value::Null; removed.len()];
        self.repoint_children(state, table, removed, &nothing);
    }

    pub fn repoint_children(&self, state: &mut State, table: usize, removed: &Row, heir: &Row) {
        for link in self.guide.scope.links_to(table) {
            let children = state.tables[link.child].iter_mut();
            children
                .filter(|child| self.guide.scope.points_at(link, child, removed))
                .for_each(|child| self.point(link, child, heir));
        }
    }

    /// Adds a row that obeys its table's CHECKs, with these values in some columns.
    pub fn push_lawful_row(
        &self,
        state: &mut State,
        table: usize,
        given: &[(usize, Value)],
        random: &mut Random,
    ) {
        let row = self.push_row(state, table, random);
        let mut solver = Solver::new(self.guide);
        for (column, value) in given {
            state.tables[table][row][*column] = value.clone();
        }
        solver.obey_laws(table, row);
        if !solver.goals.is_empty() {
            solver.frozen = given.iter().map(|&(column, _)| Cell { table, row, column }).collect();
            solver.solve(state, random);
        }
    }

    pub fn repair(&self, state: &mut State, random: &mut Random) {
        // Only the validator can tell whether a condition holds, so some states get those rows and some do not.
        let conditional =
            self.guide.conditional_rows.iter().copied().filter(|_| random.random()).collect_vec();
        for (table, least) in self.guide.least_rows.iter().copied().enumerate().chain(conditional) {
            (state.tables[table].len()..least).for_each(|_| self.push_lawful_row(state, table, &[], random));
        }
        for &id in self.guide.hubs.iter().filter(|_| !random.random_bool(Tuning::REPEATING_HUB)) {
            self.mend_repeats(state, id);
        }
        for _ in 0..Tuning::REPAIR_ROUNDS {
            self.guide
                .norms
                .iter()
                .flat_map(|norms| norms.unrepeated())
                .for_each(|id| self.mend_repeats(state, id));
            for table in 0..state.tables.len() {
                self.mend_laws(state, table, random);
                self.mend_dependencies(state, table);
                self.drop_repeated_keys(state, table);
            }
            let mut changed = false;
            for link in self.guide.scope.links.iter().filter(|link| !link.pairs.is_empty()) {
                changed |= self.add_parents(state, link, random);
            }
            if !changed {
                return;
            }
        }
        (0..state.tables.len()).for_each(|table| self.drop_repeated_keys(state, table));
        self.guide.scope.drop_orphans(state);
    }

    /// Gives each repeat in a column a value of its own, and one that passes the same filters if there is one.
    pub fn mend_repeats(&self, state: &mut State, id: ColumnId) {
        if self.guide.is_unique(id) || state.values(id).all_unique() {
            return;
        }
        let (domain, mut seen) = (&self.guide.domains[id], FxHashSet::default());
        let mut taken: FxHashSet<Value> = state.values(id).cloned().collect();
        let mut plain = (0..2 * state.tables[id.table].len()).map(|nth| domain.nth(nth));
        for row in &mut state.tables[id.table] {
            let old = &row[id.column];
            if old.is_null() || seen.insert(old.clone()) {
                continue;
            }
            let near = line::successor(old, taken.len() as i64).and_then(|value| domain.admit(&value));
            let mut alike = domain
                .plain
                .iter()
                .chain(domain.hinted.iter().take(Tuning::HINTS_A_TRY))
                .cloned()
                .chain(near);
            let new = alike.find(|new| !taken.contains(new) && self.guide.is_filtered_alike(id, old, new));
            if let Some(new) = new.or_else(|| plain.find(|new| !taken.contains(new))) {
                taken.insert(new.clone());
                row[id.column] = new;
            }
        }
    }

    /// Replaces each value that its domain lacks, such as a NULL in an ordinary one.
    pub fn conform(&self, state: &mut State, random: &mut Random) {
        for cell in state.cells().collect_vec() {
            if self.guide.domain(cell).admit(&state[cell]).is_none() {
                state[cell] = self.guide.domain(cell).nth(cell.row);
            }
        }
        self.repair(state, random);
    }

    fn mend_laws(&self, state: &mut State, table: usize, random: &mut Random) {
        if !self.guide.model.laws.iter().any(|law| self.guide.model.instances[law.instance] == table) {
            return;
        }
        let mut solver = Solver::new(self.guide);
        for row in 0..state.tables[table].len() {
            solver.goals.clear();
            solver.obey_laws(table, row);
            solver.solve(state, random);
        }
    }

    /// Gives each row the dependent values of the first that shares what decides them.
    fn mend_dependencies(&self, state: &mut State, table: usize) {
        let (scoped, rows) = (&self.guide.scope.tables[table], &mut state.tables[table]);
        let dependencies = &scoped.table.dependencies;
        // One change can call for another, along a chain of dependencies.
        for _ in 0..dependencies.len().min(Tuning::REPAIR_ROUNDS) {
            let mut changed = false;
            for pair in dependencies {
                let [Ok(from), Ok(to)] = pair.map(|column| scoped.active.binary_search(&column)) else {
                    continue;
                };
                let mut decided = FxHashMap::default();
                for row in rows.iter_mut().filter(|row| !row[from].is_null() && !row[to].is_null()) {
                    let first: &Value = decided.entry(row[from].clone()).or_insert_with(|| row[to].clone());
                    changed |= std::mem::replace(&mut row[to], first.clone()) != *first;
                }
            }
            if !changed {
                return;
            }
        }
    }

    fn drop_repeated_keys(&self, state: &mut State, table: usize) {
        let (scoped, rows) = (&self.guide.scope.tables[table], &mut state.tables[table]);
        for key in &scoped.keys {
            if rows.len() > Tuning::FEW_ROWS {
                let mut seen = FxHashSet::default();
                rows.retain(|row| {
                    let values: Row = key.iter().map(|&column| row[column].clone()).collect();
                    values.contains(&Value::Null) || seen.insert(values)
                });
                continue;
            }
            for row in (1..rows.len()).rev() {
                if rows[..row].iter().any(|earlier| scoped.collide(key, earlier, &rows[row])) {
                    rows.remove(row);
                }
            }
        }
    }

    fn add_parents(&self, state: &mut State, link: &Link, random: &mut Random) -> bool {
        let (mut changed, mut last_found) = (false, 0);
        for row in 0..state.tables[link.child].len() {
            let (child, parents) = (&state.tables[link.child][row], &state.tables[link.parent]);
            if link.pairs.iter().any(|&(from, _)| child[from].is_null()) {
                continue;
            }
            // In a grown state, children come in the order of their parents.
            let mut candidates = (last_found..parents.len()).chain(0..last_found);
            if let Some(found) = candidates.find(|&at| self.guide.scope.points_at(link, child, &parents[at]))
            {
                last_found = found;
                continue;
            }
            let target = |&(from, column): &(usize, usize)| {
                Some((
                    column,
                    self.guide.domains[ColumnId { table: link.parent, column }].admit(&child[from])?,
                ))
            };
            let given: Option<Vec<_>> = link.pairs.iter().map(target).collect();
            self.push_lawful_row(state, link.parent, given.as_deref().unwrap_or_default(), random);
            if let Some(parent) = state.tables[link.parent].last().filter(|_| given.is_none()).cloned() {
                self.point(link, &mut state.tables[link.child][row], &parent);
            }
            changed = true;
        }
        changed
    }
}
