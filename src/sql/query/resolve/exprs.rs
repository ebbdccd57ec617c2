//! Conditions and values, down to predicates over base columns.

use itertools::Itertools;

use super::{Names, Resolver, UNKNOWN, either, exists};
use crate::data::schema::Kind;
use crate::data::value::Value;
use crate::sql::query::model::{Atom, Clause, Computation, Formula, flattened, is_tally};
use crate::sql::query::tree::{Binary, Call, Expr, Name, Op, Window};

/// A name that stands for a larger expression is taken as unknown.
const NODE_LIMIT: usize = 400;

impl Resolver<'_> {
    pub(super) fn conjuncts(
        &mut self,
        clause: Clause,
        word: &str,
        condition: &Expr,
        names: &Names<'_>,
    ) -> Vec<Formula> {
        let printer = self.model.printer();
        let resolve = |conjunct: &Expr| {
            let first_atom = self.model.atoms.len();
            let formula = self.condition(conjunct, names);
            let key = format!(
                "{} {}",
                shape(conjunct),
                self.model.atoms[first_atom..].iter().map(|atom| &atom.key).join("; ")
            );
            self.note_part(clause, key, || format!("{word} {}", printer.expr(conjunct)));
            formula
        };
        condition.conjuncts().into_iter().map(resolve).collect()
    }

    pub(super) fn condition(&mut self, expr: &Expr, names: &Names<'_>) -> Formula {
        let mark = if let Expr::Apply(Op::Mark(mark), _) = expr { Some(*mark) } else { None };
        let mut needs = Vec::new();
        let test = match expr.unmarked() {
            Expr::Apply(Op::Binary(op @ (Binary::And | Binary::Or)), sides) => {
                // In one list, each part of a chain is as likely to be the one that decides.
                let parts = sides.iter().flat_map(|side| match (op, self.condition(side, names)) {
                    (Binary::And, Formula::All(parts)) | (Binary::Or, Formula::Any(parts)) => parts,
                    (_, part) => vec![part],
                });
                if *op == Binary::And { Formula::All(parts.collect()) } else { Formula::Any(parts.collect()) }
            }
            Expr::Apply(Op::Not, operand) => Formula::Not(Box::new(self.condition(&operand[0], names))),
            Expr::Exists(query) => exists(self.query(query, Some(names)).needs),
            Expr::In(subject, query) => {
                let subjects = match self.value(subject, names, &mut needs) {
                    Expr::Apply(Op::Row, parts) => parts,
                    single => vec![single],
                };
                let mut relation = self.query(query, Some(names));
                for (subject, (_, column)) in subjects.into_iter().zip(relation.columns) {
                    relation.needs.push(self.atom(&Expr::binary(Binary::Equal, subject, column), None));
                }
                exists(relation.needs)
            }
            test => {
                let resolved = match self.operands(test, names, &mut needs) {
                    // The one row of a subquery stands for them all.
                    Expr::Apply(Op::Operator(words), sides)
                        if test.children().last().is_some_and(|listed| listed.subquery().is_some())
                            && let Some(op) =
                                words.split_once(' ').and_then(|(op, _)| Binary::spelled(op)) =>
                    {
                        Expr::Apply(Op::Binary(op), sides)
                    }
                    resolved => resolved,
                };
                self.atom(&resolved, mark)
            }
        };
        if needs.is_empty() { test } else { Formula::Given(needs, Box::new(test)) }
    }

    pub(super) fn atom(&mut self, resolved: &Expr, mark: Option<usize>) -> Formula {
        let (expr, key) = (flattened(resolved), self.model.key_of(resolved));
        if expr.children().into_iter().any(is_tally) {
            expr.children().into_iter().for_each(|side| self.note_size(side));
        } else if expr.any(is_tally) {
            expr.children().into_iter().for_each(|side| self.note_likely_size(side));
        }
        let is_aggregated = resolved.any(|part| part.is_aggregate() || part.is_window());
        self.model.atoms.push(Atom { slots: expr.slots(), expr, key, mark, side: self.side, is_aggregated });
        Formula::Atom(self.model.atoms.len() - 1)
    }

    /// The expression over base columns. What its subqueries and branches ask goes to `needs`.
    pub(super) fn value(&mut self, expr: &Expr, names: &Names<'_>, needs: &mut Vec<Formula>) -> Expr {
        let resolved = match expr.unmarked() {
            Expr::Exists(_) | Expr::In(..) => {
                needs.push(either(self.condition(expr, names)));
                return Expr::integer(1);
            }
            Expr::Apply(Op::Binary(Binary::And), _)
                if expr.conjuncts().iter().all(|part| part.unmarked().is_test()) =>
            {
                // Wanted as a whole, a conjunction comes out true as often as false.
                let mut branches = Vec::new();
                let resolved = self.operands(expr, names, &mut branches);
                let tests = branches
                    .into_iter()
                    .map(|need| if let Formula::Either(test) = need { *test } else { need });
                needs.push(either(Formula::All(tests.collect())));
                resolved
            }
            other => self.operands(other, names, needs),
        };
        if expr.unmarked().is_test() {
            let mark = if let Expr::Apply(Op::Mark(mark), _) = expr { Some(*mark) } else { None };
            needs.push(either(self.atom(&resolved, mark)));
        }
        resolved
    }

    fn operands(&mut self, expr: &Expr, names: &Names<'_>, needs: &mut Vec<Formula>) -> Expr {
        let mut resolved = match expr {
            Expr::Name(name) => return column(name, names),
            Expr::Scalar(query) => {
                let relation = self.query(query, Some(names));
                needs.extend(relation.needs);
                return relation.columns.into_iter().next().map_or(UNKNOWN, |(_, first)| first);
            }
            other => other.clone(),
        };
        for child in resolved.children_mut() {
            *child = self.value(child, names, needs);
        }
        match &resolved {
            // A server writes out the casts between its types of text, which change nothing.
            Expr::Apply(Op::Cast(name), operand)
                if name.eq_ignore_ascii_case("text") && self.is_typed_text(&operand[0]) =>
            {
                return operand[0].clone();
            }
            Expr::Call(call) => self.note_call(call),
            Expr::Apply(Op::Case { has_subject: true }, operands) => {
                for (when, _) in operands[1..].iter().tuples() {
                    needs.push(either(
                        self.atom(&Expr::binary(Binary::Equal, operands[0].clone(), when.clone()), None),
                    ));
                }
            }
            _ => {}
        }
        let is_computation = matches!(resolved, Expr::Call(_) | Expr::Apply(Op::Case { .. }, _));
        if let Some(side) = self.side.filter(|_| is_computation) {
            let key = self.model.key_of(&resolved);
            self.model.computations.push(Computation { side, key, expr: resolved.clone() });
        }
        resolved
    }

    fn is_typed_text(&self, resolved: &Expr) -> bool {
        let Expr::Cell(slot) = resolved else { return false };
        let column = self.scope.column(self.model.column_of(*slot));
        column.typed.is_some() && column.kind == Kind::Text && column.compares_plainly()
    }

    fn note_call(&mut self, call: &Call) {
        let Some(window) = &call.over else { return };
        self.note_frame(window);
        let distance = call.arguments.get(usize::from(call.name != "ntile"));
        distance.into_iter().for_each(|distance| self.note_size(distance));
    }

    pub(super) fn note_frame(&mut self, window: &Window) {
        let distances =
            window.frame.iter().flat_map(|frame| &frame.ends).filter_map(|(distance, _)| distance.as_ref());
        for distance in distances {
            if let Expr::Literal(Value::Integer(rows)) = distance {
                self.note_size(&Expr::integer(rows.saturating_add(1)));
            }
        }
    }
}

fn column(name: &Name, names: &Names<'_>) -> Expr {
    let mut nodes = 0;
    match names.lookup(name).inspect(|found| found.walk(&mut |_| nodes += 1)) {
        Some(found) if nodes <= NODE_LIMIT => found.clone(),
        None if name.quote == Some('"') => Expr::text(&name.column),
        None if ["true", "false"].iter().any(|word| name.column.eq_ignore_ascii_case(word)) => {
            Expr::Keyword(name.column.to_ascii_uppercase())
        }
        _ => UNKNOWN,
    }
}

/// How a condition combines its predicates, which their keys alone do not tell.
fn shape(condition: &Expr) -> String {
    match condition.unmarked() {
        Expr::Apply(Op::Not, operand) => format!("!{}", shape(&operand[0])),
        Expr::Apply(Op::Binary(op @ (Binary::And | Binary::Or)), sides) => {
            format!("({} {} {})", shape(&sides[0]), op.symbol(), shape(&sides[1]))
        }
        Expr::Exists(_) => "exists".to_owned(),
        Expr::In(..) => "in".to_owned(),
        _ => String::new(),
    }
}
