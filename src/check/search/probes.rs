//! Evaluates one predicate on a few values, without loading a state.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::data::line;
use crate::data::schema::{Kind, Scope};
use crate::data::value::Value;
use crate::engine::{Handle, Limits, Prepared};
use crate::sql::query::{Binary, Expr, Formula, Model, Op, Printer, Slot};
use crate::sql::tokens;

const REMEMBERED_ANSWERS: usize = 4096;

/// A predicate, and a value for each of its slots.
type Question = (usize, SmallVec<[Value; 2]>);

pub struct Probes<'a> {
    scope: &'a Scope,
    model: &'a Model,
    limits: Limits,
    calculator: RefCell<Calculator>,
}

/// Most predicates never need SQLite, so the connection and each statement wait until one does.
struct Calculator {
    connection: Option<Prepared>,
    statements: Vec<Option<Option<Handle>>>,
    constants: Vec<(Expr, Option<Value>)>,
    /// Domains are small, so the solver asks about the same values again and again.
    answers: FxHashMap<Question, Option<Rc<[Value]>>>,
}

impl Calculator {
    fn connection(&mut self, limits: Limits) -> Option<&mut Prepared> {
        if self.connection.is_none() {
            self.connection = Prepared::new(limits).ok();
        }
        self.connection.as_mut()
    }
}

impl<'a> Probes<'a> {
    pub fn new(scope: &'a Scope, model: &'a Model, limits: Limits) -> Self {
        let statements = vec![None; model.atoms.len()];
        let (connection, constants, answers) = Default::default();
        let calculator = RefCell::new(Calculator { connection, statements, constants, answers });
        Self { scope, model, limits, calculator }
    }

    /// The value of an expression that depends on no row.
    pub fn constant(&self, expr: &Expr) -> Option<Value> {
        if let Expr::Literal(value) = expr {
            return Some(value.clone());
        }
        if expr.any(|part| matches!(part, Expr::Cell(_) | Expr::Apply(Op::Tally, _))) {
            return None;
        }
        let mut calculator = self.calculator.borrow_mut();
        if let Some((_, known)) = calculator.constants.iter().find(|(known, _)| known == expr) {
            return known.clone();
        }
        let value = calculator.connection(self.limits)?.evaluate(&Printer::PLAIN.expr(expr));
        calculator.constants.push((expr.clone(), value.clone()));
        value
    }

    /// `None` if the predicate is NULL or fails.
    pub fn truth<'v>(&self, atom: usize, read: &dyn Fn(Slot) -> &'v Value) -> Option<bool> {
        self.plain_truth(atom, read).unwrap_or_else(|| Some(self.run(atom, read)?.first()?.as_f64()? != 0.0))
    }

    /// How far a comparison's left side lies above its right.
    pub fn gap<'v>(&self, atom: usize, read: &dyn Fn(Slot) -> &'v Value) -> Option<f64> {
        let between = |left: &Value, right: &Value| match line::position(left).zip(line::position(right)) {
            Some((left, right)) => Some(left - right).filter(|gap| gap.is_finite()),
            None => (left == right && !left.is_null()).then_some(0.0),
        };
        let (_, left, right) = self.model.atoms[atom].expr.as_comparison()?;
        if let Some((left, right)) = self.plain_value(left, read).zip(self.plain_value(right, read)) {
            return between(left, right);
        }
        let results = self.run(atom, read)?;
        between(results.get(1)?, results.get(2)?)
    }

    /// What a comparison's two sides come to.
    pub fn sides<'v>(&self, atom: usize, read: &dyn Fn(Slot) -> &'v Value) -> Vec<Value> {
        self.run(atom, read).map(|results| results[1..].to_vec()).unwrap_or_default()
    }

    /// Three-valued logic over predicates. What needs other rows is unknown.
    pub fn holds<'v>(&self, formula: &Formula, read: &dyn Fn(Slot) -> &'v Value) -> Option<bool> {
        let decided_by = |parts: &[Formula], decisive: bool| {
            let mut known = true;
            for part in parts {
                match self.holds(part, read) {
                    Some(truth) if truth == decisive => return Some(decisive),
                    truth => known &= truth.is_some(),
                }
            }
            known.then_some(!decisive)
        };
        match formula {
            Formula::Atom(atom) => self.truth(*atom, read),
            Formula::All(parts) => decided_by(parts, false),
            Formula::Any(parts) => decided_by(parts, true),
            Formula::Not(inner) => self.holds(inner, read).map(|truth| !truth),
            Formula::Either(_) => Some(true),
            Formula::Given(needs, test) if needs.iter().all(|need| matches!(need, Formula::Either(_))) => {
                self.holds(test, read)
            }
            _ => None,
        }
    }

    fn plain_value<'v: 'e, 'e>(&self, expr: &'e Expr, read: &dyn Fn(Slot) -> &'v Value) -> Option<&'e Value> {
        match expr {
            Expr::Literal(value) => Some(value),
            Expr::Cell(slot) if self.scope.column(self.model.column_of(*slot)).collation.is_none() => {
                Some(read(*slot))
            }
            _ => None,
        }
    }

    /// The truth of a comparison that involves no conversion, which is most of them.
    fn plain_truth<'v>(&self, atom: usize, read: &dyn Fn(Slot) -> &'v Value) -> Option<Option<bool>> {
        let (op, left, right) = self.model.atoms[atom].expr.as_comparison()?;
        let (left, right) = (self.plain_value(left, read)?, self.plain_value(right, read)?);
        if left.is_null() || right.is_null() {
            let both = left.is_null() && right.is_null();
            return Some(matches!(op, Binary::Is | Binary::IsNot).then_some(both == (op == Binary::Is)));
        }
        let wanted: fn(Ordering) -> bool = match op {
            Binary::Equal | Binary::Is => Ordering::is_eq,
            Binary::Less => Ordering::is_lt,
            Binary::LessOrEqual => Ordering::is_le,
            Binary::Greater => Ordering::is_gt,
            Binary::GreaterOrEqual => Ordering::is_ge,
            _ => Ordering::is_ne,
        };
        (left.class_rank() == right.class_rank()).then(|| Some(wanted(left.sql_cmp(right))))
    }

    /// The predicate's truth and, for a comparison, its two sides.
    fn run<'v>(&self, atom: usize, read: &dyn Fn(Slot) -> &'v Value) -> Option<Rc<[Value]>> {
        let mut calculator = self.calculator.borrow_mut();
        let question = (atom, self.model.atoms[atom].slots.iter().map(|&slot| read(slot).clone()).collect());
        if let Some(answer) = calculator.answers.get(&question) {
            return answer.clone();
        }
        if calculator.statements[atom].is_none() {
            let handle = calculator.connection(self.limits)?.prepare(&self.statement(atom)).ok();
            calculator.statements[atom] = Some(handle);
        }
        let handle = calculator.statements[atom]??;
        let output = calculator.connection(self.limits)?.run(handle, &question.1);
        let answer = output.ok().map(|output| Rc::from(output.values));
        if calculator.answers.len() == REMEMBERED_ANSWERS {
            calculator.answers.clear();
        }
        calculator.answers.insert(question, answer.clone());
        answer
    }

    fn statement(&self, atom: usize) -> String {
        let atom = &self.model.atoms[atom];
        let parameter = |slot: Slot| {
            let number = 1 + atom.slots.iter().position(|&known| known == slot).unwrap_or(0);
            let column = self.scope.column(self.model.column_of(slot));
            // A CAST lends its affinity as a column would, but would also turn a date into its year.
            let typed = match column.kind.is_numeric() || column.kind == Kind::Text {
                true => format!("CAST(?{number} AS {})", column.kind.affinity()),
                false => format!("?{number}"),
            };
            match &column.collation {
                Some(collation) => format!("({typed} COLLATE {})", tokens::quote(collation)),
                None => typed,
            }
        };
        let sides = atom.expr.as_comparison().into_iter().flat_map(|(_, left, right)| [left, right]);
        let printer = Printer { cell: &parameter, ..Printer::PLAIN };
        format!(
            "SELECT NOT NOT ({}){}",
            printer.expr(&atom.expr),
            sides.map(|side| format!(", {}", printer.expr(side))).join("")
        )
    }
}
