//! Everything that the search knows about a pair before it tries a state.

use std::rc::Rc;

use itertools::Itertools;
use rand::prelude::*;
use rustc_hash::FxHashSet;

use super::domain::{Domain, Domains, Sources};
use super::hints::Hints;
use super::parting::Parting;
use super::probes::Probes;
use super::tuning::Tuning;
use crate::check::oracle::Problem;
use crate::check::realism::Norms;
use crate::check::samples::Samples;
use crate::data::schema::Scope;
use crate::data::state::{Cell, Cells, ColumnId, State};
use crate::data::value::Value;
use crate::sql::query::tree::Query;
use crate::sql::query::{Atom, Binary, Clause, Expr, Law, Model, Op, Slot, aligned};

const SHOWN_COLUMNS: usize = 16;

#[derive(Clone)]
pub struct Guide<'a> {
    pub scope: &'a Scope,
    pub model: &'a Model,
    pub domains: Domains,
    /// If set, states are made ordinary, and a witness is kept as ordinary as it is.
    pub norms: Option<Rc<Norms>>,
    pub(super) probes: Rc<Probes<'a>>,
    pub(super) atoms: Rc<[AtomGuide]>,
    /// The columns that the queries read, in order. Those at which they part are listed more often.
    pub(super) focus: Vec<ColumnId>,
    /// The columns that are selected, grouped or sorted by, but for keys and those that join.
    pub shown: Vec<ColumnId>,
    /// The keys among those that may be NULL. Rows that lack one fall into one group, though no value repeats.
    pub(super) shown_keys: Vec<ColumnId>,
    /// The columns that only one of the queries names.
    pub(super) named_by_one: Vec<ColumnId>,
    pub(super) parting: Rc<Parting>,
    /// For each law, the hints of all its atoms.
    pub(super) law_hints: Rc<[Vec<(Slot, Value)>]>,
    /// Columns without a key that one row joins many times over. A repeated value there multiplies at each join.
    pub(super) hubs: Vec<ColumnId>,
    /// Whether the queries are long and read alike but for one short stretch.
    pub(super) is_small_edit: bool,
    /// Whether the queries sort in different ways.
    pub(super) sorts_apart: bool,
    /// Each different predicate that reads one column, with that column.
    pub(super) filters: Vec<(ColumnId, usize)>,
    /// Two columns of one row that a query joins as text, and the text between them.
    pub(super) seams: Vec<([ColumnId; 2], String)>,
    joined: Vec<ColumnId>,
    /// For each table, how many rows the rules ask for.
    pub(super) least_rows: Vec<usize>,
    /// The tables that need more under some condition, and how many.
    pub(super) conditional_rows: Vec<(usize, usize)>,
}

pub(super) struct AtomGuide {
    pub hints: Hints,
    pub is_parting: bool,
    /// Whether the values of single rows decide it, as they do not decide `COUNT(*) > 5`.
    pub is_solvable: bool,
    /// For each thing that may be wanted of it, how often the solver has failed since it last succeeded.
    pub failures: [std::cell::Cell<u32>; 4],
}

impl<'a> Guide<'a> {
    pub fn new(problem: &'a Problem<'a>, model: &'a Model, samples: &Samples) -> Self {
        Self::of(problem, model, samples, false)
    }

    /// For states that can be published where the supplied rows cannot.
    pub fn with_private_samples(problem: &'a Problem<'a>, model: &'a Model, samples: &Samples) -> Self {
        Self::of(problem, model, samples, true)
    }

    /// Both queries, spelled alike.
    pub fn aligned_trees(&self, problem: &Problem<'_>) -> [Option<Query>; 2] {
        let tree = |side: usize| self.model.trees[side].as_ref();
        [0, 1].map(|side| Some(aligned(problem.dialect_of(side), problem.scope_of(side), tree(side)?)))
    }

    fn of(problem: &'a Problem<'a>, model: &'a Model, samples: &Samples, are_samples_private: bool) -> Self {
        let (scope, constraints) = (&problem.scope, problem.rules.constraints.as_ref());
        let probes = Probes::new(problem, model);
        let atom_hints: Vec<Hints> = model
            .atoms
            .iter()
            .enumerate()
            .map(|(at, atom)| Hints::of(&atom.expr, probes.of_atom(at)))
            .collect();
        let domains = Domains::new(&Sources {
            scope,
            pairing: problem.pairing.as_ref(),
            model,
            probes: &probes,
            atom_hints: &atom_hints,
            samples,
            are_samples_private,
            constraints,
        });
        let hints_of_law = |law: &Law| {
            let values = atom_hints[law.atoms.clone()].iter().flat_map(|own| own.values.clone());
            let mut hints = Hints { values: values.collect(), ..Hints::default() };
            hints.sort();
            hints.values
        };
        let (law_hints, parting) = (model.laws.iter().map(hints_of_law).collect(), Parting::new(model));
        let atoms: Vec<AtomGuide> = std::iter::zip(&model.atoms, atom_hints)
            .enumerate()
            .map(|(at, (atom, hints))| AtomGuide {
                hints,
                is_parting: parting.is_fork(at),
                is_solvable: has_own_cell(&atom.expr),
                failures: Default::default(),
            })
            .collect();
        let (mut least_rows, mut conditional_rows) = (vec![0; scope.tables.len()], Vec::new());
        for (name, rows) in constraints.into_iter().flat_map(|constraints| constraints.row_counts()) {
            let (Some(table), (least, most)) = (scope.table_named(name), rows.into_inner()) else { continue };
            least_rows[table] = least;
            conditional_rows.extend((most > least).then_some((table, most)));
        }
        let named_by_one = named_by_one(problem);
        let focus = focus(problem, model, &parting, &named_by_one);
        let solvable = model.atoms.iter().enumerate().filter(|&(at, _)| atoms[at].is_solvable);
        let filters = solvable.filter(|(_, atom)| atom.slots.len() == 1).unique_by(|(_, atom)| &atom.key);
        let filters = filters.map(|(at, atom)| (model.column_of(atom.slots[0]), at)).collect();
        let equalities = model
            .atoms
            .iter()
            .filter_map(Atom::as_equality)
            .map(|slots| slots.map(|slot| model.column_of(slot)));
        let joined = equalities.filter(|[a, b]| a != b).flatten().collect();
        let mut guide = Self {
            scope,
            model,
            domains,
            norms: None,
            probes: probes.into(),
            atoms: atoms.into(),
            focus,
            shown: Vec::new(),
            shown_keys: Vec::new(),
            named_by_one,
            is_small_edit: is_small_edit(problem.statements()),
            sorts_apart: parting.has_sorted_window
                || (model.port.is_some() && model.has(Clause::OrderBy))
                || (0..2)
                    .flat_map(|side| model.parting_parts(side))
                    .any(|part| part.clause == Clause::OrderBy),
            parting: parting.into(),
            law_hints,
            hubs: Vec::new(),
            filters,
            seams: seams(model),
            joined,
            least_rows,
            conditional_rows,
        };
        guide.hubs = hubs(model).filter(|&id| !guide.is_unique(id)).collect();
        let shown = model.values.iter().flat_map(Expr::slots).map(|slot| model.column_of(slot)).unique();
        let (keys, others): (Vec<_>, Vec<_>) =
            shown.filter(|&id| !guide.is_joined(id)).partition(|&id| guide.is_unique(id));
        guide.shown = others.into_iter().take(SHOWN_COLUMNS).collect();
        guide.shown_keys = keys.into_iter().filter(|&id| guide.domains[id].nullable).collect();
        for id in guide.focus.iter().copied().dedup().filter(|_| tracing::enabled!(tracing::Level::DEBUG)) {
            let (domain, name) = (
                &guide.domains[id],
                format!("{}.{}", scope.tables[id.table].table.name, scope.column(id).name),
            );
            let [plain, hinted] = [&domain.plain, &domain.hinted].map(|values| values.iter().join(", "));
            tracing::debug!("values for {name:?}: {plain:?}, and from the queries {hinted:?}");
        }
        guide
    }

    /// A guide to ordinary states, with values like the user's own.
    pub fn ordinary(&self, norms: Norms) -> Self {
        let mut guide = Self { domains: self.domains.ordinary(&norms), ..self.clone() };
        norms.tables.iter().for_each(|&table| guide.least_rows[table] = guide.least_rows[table].max(1));
        guide.shown_keys.retain(|&id| guide.domains[id].nullable);
        Self { norms: Some(norms.into()), ..guide }
    }

    pub fn domain(&self, cell: Cell) -> &Domain {
        &self.domains[cell.column_id()]
    }

    /// Stores the value if it suits the cell's column.
    pub fn set(&self, state: &mut State, cell: Cell, value: &Value) -> bool {
        self.domain(cell).admit(value).map(|value| state[cell] = value).is_some()
    }

    /// The cells of the same class that hold the same value as `cell`, itself included.
    pub fn twins(&self, state: &State, cell: Cell) -> Cells {
        let (class, value) = (self.domain(cell).class, &state[cell]);
        if value.is_null() {
            return Cells::from_slice(&[cell]);
        }
        let mut twins = Cells::new();
        for &id in self.domains.members(class) {
            let stored = self.domains[id].admit(value).unwrap_or_else(|| value.clone());
            let rows = state.values(id).enumerate().filter(|(_, other)| **other == stored || *other == value);
            twins.extend(rows.map(|(row, _)| id.in_row(row)));
        }
        twins
    }

    pub(super) fn some_row(&self, state: &State, random: &mut impl Rng) -> Option<(usize, usize)> {
        let has_rows = |&table: &usize| self.scope.tables[table].queried && !state.tables[table].is_empty();
        let table = (0..state.tables.len()).filter(has_rows).choose(random)?;
        Some((table, random.random_range(0..state.tables[table].len())))
    }

    /// Whether every predicate on this column alone that holds for `old` holds for `new`.
    pub(super) fn is_filtered_alike(&self, id: ColumnId, old: &Value, new: &Value) -> bool {
        let mut own = self.filters.iter().filter(|(column, _)| *column == id);
        own.all(|&(_, at)| {
            self.probes.truth(at, &|_| old) != Some(true) || self.probes.truth(at, &|_| new) == Some(true)
        })
    }

    /// A cell that the queries read, most likely one at which they part.
    pub(super) fn some_cell(&self, state: &State, random: &mut impl Rng) -> Option<Cell> {
        let id = self.focus.choose(random)?;
        Some(id.in_row((0..state.tables[id.table].len()).choose(random)?))
    }

    /// Whether a query equates the column with another.
    pub(super) fn is_joined(&self, id: ColumnId) -> bool {
        self.joined.contains(&id)
    }

    pub(super) fn is_group_key(&self, id: ColumnId) -> bool {
        self.model.group_keys.iter().any(|&slot| self.model.column_of(slot) == id)
    }

    /// Whether its rows get different values, by a key or by our choice.
    pub(super) fn is_kept_apart(&self, id: ColumnId) -> bool {
        self.is_unique(id) || self.hubs.contains(&id)
    }

    /// Whether the column alone is a unique key.
    pub fn is_unique(&self, id: ColumnId) -> bool {
        self.scope.tables[id.table].keys.iter().any(|key| key[..] == [id.column])
    }
}

fn has_own_cell(expr: &Expr) -> bool {
    match expr {
        Expr::Cell(_) => true,
        Expr::Apply(Op::Tally, _) => false,
        _ => expr.children().into_iter().any(has_own_cell),
    }
}

fn is_small_edit([reference, candidate]: [&str; 2]) -> bool {
    let opening = reference.bytes().zip(candidate.bytes()).take_while(|(a, b)| a == b).count();
    let ending = reference.bytes().rev().zip(candidate.bytes().rev()).take_while(|(a, b)| a == b).count();
    let length = reference.len().max(candidate.len());
    reference != candidate
        && length > Tuning::LONG_QUERY_BYTES
        && length <= opening + ending + Tuning::SMALL_EDIT_BYTES
}

fn hubs(model: &Model) -> impl Iterator<Item = ColumnId> {
    let ends = model.atoms.iter().filter_map(Atom::as_equality).flat_map(|[a, b]| [(a, b), (b, a)]);
    let spokes =
        ends.map(|(centre, end)| (centre.instance, model.column_of(end), end.instance)).sorted().dedup();
    let counts = spokes.map(|(centre, column, _)| (centre, column)).dedup_with_count();
    counts.filter(|(count, _)| *count >= Tuning::HUB_JOINS).map(|(_, (_, column))| column).unique()
}

fn seams(model: &Model) -> Vec<([ColumnId; 2], String)> {
    fn pieces(expr: &Expr) -> Vec<&Expr> {
        match expr {
            Expr::Apply(Op::Binary(Binary::Concat), sides) => sides.iter().flat_map(pieces).collect(),
            other => vec![other],
        }
    }
    let mut seams = Vec::new();
    for expr in model.values.iter().chain(model.atoms.iter().map(|atom| &atom.expr)) {
        expr.walk(&mut |part| {
            let (left, between, right) = match pieces(part)[..] {
                [.., Expr::Cell(left), Expr::Cell(right)] => (left, "", right),
                [.., Expr::Cell(left), Expr::Literal(between), Expr::Cell(right)] => {
                    (left, between.as_str().unwrap_or(""), right)
                }
                _ => return,
            };
            if left.instance == right.instance {
                seams.push(([model.column_of(*left), model.column_of(*right)], between.to_owned()));
            }
        });
    }
    seams
}

fn named_by_one(problem: &Problem<'_>) -> Vec<ColumnId> {
    let scope = &problem.scope;
    let reads = problem.queries.each_ref().map(|query| {
        query.reads.iter().map(|(table, column)| (table.as_str(), column.as_str())).collect::<FxHashSet<_>>()
    });
    let is_parting = |id: &ColumnId| {
        let is_read_by = |side: usize| {
            let (own, pairing) = (problem.scope_of(side), problem.pairing.as_ref().filter(|_| side == 1));
            let id = pairing.map_or(Some(*id), |pairing| pairing.partner(*id));
            id.is_some_and(|id| {
                reads[side].contains(&(&own.tables[id.table].table.name, &own.column(id).name))
            })
        };
        scope.tables[id.table].named[id.column] && is_read_by(0) != is_read_by(1)
    };
    scope.column_ids().filter(is_parting).collect()
}

fn focus(
    problem: &Problem<'_>,
    model: &Model,
    parting: &Parting,
    named_by_one: &[ColumnId],
) -> Vec<ColumnId> {
    let scope = &problem.scope;
    let slots = parting
        .forks
        .iter()
        .flat_map(|fork| &model.atoms[fork.atom].slots)
        .chain(parting.inputs.iter().flatten());
    let at_parting: FxHashSet<ColumnId> =
        slots.map(|&slot| model.column_of(slot)).chain(named_by_one.iter().copied()).collect();
    let weight = |id: ColumnId| {
        let scoped = &scope.tables[id.table];
        let decides_uniqueness = || {
            let table = &scoped.table;
            model
                .dialect
                .unique_conditions(table)
                .any(|sql| model.dialect.columns_in(table, sql).contains(&scoped.active[id.column]))
        };
        match () {
            _ if at_parting.contains(&id) => Tuning::PARTING_FOCUS,
            _ if scoped.named[id.column] || (scoped.queried && decides_uniqueness()) => Tuning::NAMED_FOCUS,
            // Triggers and assertions make columns matter that no query reads.
            _ => usize::from(
                scoped.read[id.column] || !scoped.table.triggers.is_empty() || !problem.assertions.is_empty(),
            ),
        }
    };
    scope.column_ids().flat_map(|id| std::iter::repeat_n(id, weight(id))).collect()
}
