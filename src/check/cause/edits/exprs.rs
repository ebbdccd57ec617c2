//! The edits within one expression.

use super::{Cause, Editor, Precision};
use crate::sql::query::tree::{Call, Expr, Op};
use crate::sql::query::{Clause, Printer};

impl Editor {
    /// A whole result, condition or sort key. An edit anywhere in it is shown with all of it, unless it is in a subquery.
    pub(super) fn root(&mut self, theirs: &Expr, own: &mut Expr, clause: Clause) {
        if theirs == own || self.made.is_some() {
            return;
        }
        let before = own.clone();
        self.expr(theirs, own, clause);
        if let Some(made) = self.made.as_mut().filter(|made| made.texts.iter().all(String::is_empty)) {
            made.texts = [theirs, &before].map(|expr| self.printer.expr(expr));
        }
    }

    fn part<T: Clone + PartialEq>(
        &mut self,
        kind: (Cause, Precision),
        clause: Clause,
        theirs: &T,
        own: &mut T,
    ) {
        self.copy(kind, clause, (theirs, own), |_: Printer<'_>, _| String::new());
    }

    fn expr(&mut self, theirs: &Expr, own: &mut Expr, mut clause: Clause) {
        if theirs == own {
            return;
        }
        let broad = if clause == Clause::OrderBy { Cause::SortKey } else { Cause::Expression };
        let is_constant =
            |expr: &Expr| !expr.any(|part| !matches!(part, Expr::Literal(_) | Expr::Apply(Op::Prefix(_), _)));
        let mut whole = (broad, Precision::Broad);
        match (theirs, &mut *own) {
            (Expr::Name(_), Expr::Name(_)) => {
                whole = (if clause == Clause::On { Cause::JoinKey } else { Cause::Column }, Precision::Exact)
            }
            (_, own) if is_constant(theirs) && is_constant(own) => {
                whole = (Cause::Constant, Precision::Exact)
            }
            (Expr::Call(other), Expr::Call(call)) if other.arguments.len() == call.arguments.len() => {
                self.call(other, call, clause)
            }
            (Expr::Call(other), Expr::Call(call)) if other.is_aggregate() && call.is_aggregate() => {
                clause = if other.distinct == call.distinct { clause } else { Clause::Distinct };
                whole = (Cause::Aggregate, Precision::Small)
            }
            (Expr::Apply(other, others), Expr::Apply(op, operands)) if others.len() == operands.len() => {
                // Under another operator, an operand means something else.
                others
                    .iter()
                    .zip(operands)
                    .filter(|_| other == op)
                    .for_each(|(other, operand)| self.expr(other, operand, clause));
                let cause = if matches!(other, Op::Cast(_) | Op::Collate(_)) {
                    Cause::Expression
                } else {
                    Cause::Operator
                };
                self.part((cause, Precision::Small), clause, other, op);
            }
            (Expr::Apply(Op::InList, others), Expr::Apply(Op::InList, operands))
                if others[0] == operands[0] =>
            {
                whole = (Cause::Constant, Precision::Small)
            }
            (Expr::In(other, their_query), Expr::In(subject, query)) => {
                self.expr(other, subject, clause);
                self.query(their_query, query);
            }
            (Expr::Scalar(other), Expr::Scalar(query)) | (Expr::Exists(other), Expr::Exists(query)) => {
                self.query(other, query)
            }
            (_, own)
                if theirs.is_aggregate() != own.is_aggregate()
                    && (theirs.children() == [&*own] || own.children() == [theirs]) =>
            {
                whole = (Cause::Aggregate, Precision::Small)
            }
            _ => {}
        }
        self.part(whole, clause, theirs, own);
    }

    fn call(&mut self, theirs: &Call, own: &mut Call, clause: Clause) {
        theirs
            .arguments
            .iter()
            .zip(&mut own.arguments)
            .for_each(|(other, argument)| self.expr(other, argument, clause));
        let kind = if theirs.is_aggregate() && own.is_aggregate() {
            (Cause::Aggregate, Precision::Exact)
        } else {
            (Cause::Expression, Precision::Small)
        };
        self.part(kind, clause, &theirs.name, &mut own.name);
        self.part(
            (Cause::Duplicate, Precision::Small),
            Clause::Distinct,
            &theirs.distinct,
            &mut own.distinct,
        );
        self.conditions(theirs.filter.as_ref(), &mut own.filter, clause);
        self.sorts(&theirs.order, &mut own.order, clause);
        if let (Some(other), Some(window)) = (&theirs.over, &mut own.over) {
            self.sorts(&other.order, &mut window.order, clause);
            self.part((Cause::Grouping, Precision::Small), clause, &other.partition, &mut window.partition);
        }
    }
}
