//! Everything that the search knows about a pair before it tries a state.

use super::domain::{Domain, Domains, Sources};
use super::hints::Hints;
use super::probes::Probes;
use crate::oracle::Problem;
use crate::query::{Expr, Model, Op};
use crate::rules::Constraints;
use crate::schema::Scope;
use crate::state::{Cell, ColumnId, State};
use crate::value::Value;

pub struct Guide<'a> {
    pub scope: &'a Scope,
    pub model: &'a Model,
    pub domains: Domains,
    pub(super) probes: Probes<'a>,
    pub(super) atoms: Vec<AtomGuide>,
    /// The columns that the queries read. Those at which they part are listed more often.
    pub(super) focus: Vec<ColumnId>,
    /// For each table, how many rows the rules ask for.
    pub(super) least_rows: Vec<usize>,
    constraints: Option<&'a Constraints>,
}

pub(super) struct AtomGuide {
    pub hints: Hints,
    pub is_parting: bool,
    /// Whether the values of single rows decide it, as they do not decide `COUNT(*) > 5`.
    pub is_solvable: bool,
}

impl<'a> Guide<'a> {
    /// `samples` are some of the supplied rows.
    pub fn new(problem: &'a Problem<'a>, model: &'a Model, samples: &State) -> Self {
        let (scope, constraints) = (&problem.scope, problem.rules.constraints.as_deref());
        let probes = Probes::new(scope, model, problem.limits);
        let atom_hints: Vec<Hints> = model.atoms.iter().map(|atom| Hints::of(&atom.expr, &probes)).collect();
        let domains = Domains::new(&Sources {
            scope,
            model,
            probes: &probes,
            atom_hints: &atom_hints,
            samples,
            constraints,
        });
        let atoms: Vec<AtomGuide> = std::iter::zip(&model.atoms, atom_hints)
            .map(|(atom, hints)| AtomGuide {
                hints,
                is_parting: model.is_parting(atom),
                is_solvable: has_own_cell(&atom.expr),
            })
            .collect();
        let mut least_rows = vec![0; scope.tables.len()];
        for (name, rows) in constraints.into_iter().flat_map(Constraints::least_rows) {
            scope.table_named(name).into_iter().for_each(|table| least_rows[table] = rows);
        }
        let focus = focus(problem, model, &atoms);
        Self { scope, model, domains, probes, atoms, focus, least_rows, constraints }
    }

    pub fn domain(&self, cell: Cell) -> &Domain {
        &self.domains[cell.column_id()]
    }

    /// Stores the value if it suits the cell's column.
    pub fn set(&self, state: &mut State, cell: Cell, value: &Value) -> bool {
        self.domain(cell).admit(value).map(|value| state[cell] = value).is_some()
    }

    /// Whether the user's JSON Schema allows the value in that column.
    pub(super) fn rules_allow(&self, id: ColumnId, value: &Value) -> bool {
        let (table, column) = (&self.scope.tables[id.table].table.name, &self.scope.column(id).name);
        self.constraints.is_none_or(|constraints| constraints.allows(table, column, value))
    }

    /// The cells of the same class that hold the same value as `cell`, itself included.
    pub fn twins(&self, state: &State, cell: Cell) -> Vec<Cell> {
        let (class, value) = (self.domain(cell).class, &state[cell]);
        if value.is_null() {
            return vec![cell];
        }
        let mut twins = Vec::new();
        for id in self.scope.column_ids().filter(|&id| self.domains[id].class == class) {
            let stored = self.domains[id].admit(value).unwrap_or_else(|| value.clone());
            let rows = state.values(id).enumerate().filter(|(_, other)| **other == stored || *other == value);
            twins.extend(rows.map(|(row, _)| id.in_row(row)));
        }
        twins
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

fn focus(problem: &Problem<'_>, model: &Model, atoms: &[AtomGuide]) -> Vec<ColumnId> {
    let scope = &problem.scope;
    let weight = |id: ColumnId| {
        let scoped = &scope.tables[id.table];
        let is_read_by = |side: usize| {
            let reads = &problem.queries[side].reads;
            reads
                .iter()
                .any(|(table, column)| *table == scoped.table.name && *column == scope.column(id).name)
        };
        let is_parting = std::iter::zip(&model.atoms, atoms).any(|(atom, guide)| {
            guide.is_parting && atom.slots.iter().any(|&slot| model.column_of(slot) == id)
        });
        match () {
            _ if is_parting || (scoped.named[id.column] && is_read_by(0) != is_read_by(1)) => 6,
            _ if scoped.named[id.column] => 3,
            // Triggers and assertions make columns matter that no query reads.
            _ => usize::from(
                scoped.read[id.column] || !scoped.table.triggers.is_empty() || !problem.assertions.is_empty(),
            ),
        }
    };
    scope.column_ids().flat_map(|id| std::iter::repeat_n(id, weight(id))).collect()
}
