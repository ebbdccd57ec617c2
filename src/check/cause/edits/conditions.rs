//! The edits to a list of conditions, whose order does not count.

use itertools::Itertools;

use super::{Cause, Editor, Precision};
use crate::sql::query::tree::{Binary, Expr, Name, Op};
use crate::sql::query::{Clause, Printer};

/// Whether it equates columns of two tables.
pub fn is_join(condition: &Expr) -> bool {
    matches!(condition.as_comparison(), Some((Binary::Equal, Expr::Name(a), Expr::Name(b))) if a.table != b.table)
}

pub fn names(expr: &Expr) -> Vec<&Name> {
    let mut names = Vec::new();
    expr.walk(&mut |part| names.extend(if let Expr::Name(name) = part { Some(name) } else { None }));
    names
}

/// What AND and OR put together.
fn leaves(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Apply(Op::Binary(Binary::And | Binary::Or), sides) => sides.iter().flat_map(leaves).collect(),
        other => vec![other],
    }
}

/// Whether one could be a mistaken form of the other: they share a column, or all but their columns.
fn are_related(a: &Expr, b: &Expr) -> bool {
    let same_but_for_a_name = match (a, b) {
        (Expr::Apply(op, operands), Expr::Apply(other, others)) => {
            op == other && operands.get(1..) == others.get(1..)
        }
        _ => false,
    };
    same_but_for_a_name
        || (is_join(a) && is_join(b))
        || (is_join(a) == is_join(b)
            && (names(a).is_empty()
                || names(b).is_empty()
                || names(a).iter().any(|name| names(b).contains(name))))
}

impl Editor {
    pub(super) fn conditions(&mut self, theirs: Option<&Expr>, own: &mut Option<Expr>, clause: Clause) {
        if theirs == own.as_ref() || self.made.is_some() {
            return;
        }
        let (wanted, mut held) = (
            theirs.map(Expr::conjuncts).unwrap_or_default(),
            own.iter().flat_map(Expr::conjuncts).cloned().collect_vec(),
        );
        let missing = wanted.iter().copied().filter(|condition| !held.contains(condition)).collect_vec();
        let extra = held.iter().positions(|condition| !wanted.contains(&condition)).collect_vec();
        let place = |condition: &Expr| {
            if clause == Clause::Where && is_join(condition) { Clause::On } else { clause }
        };

        let [a, b] = [missing.clone(), extra.iter().map(|&at| &held[at]).collect()]
            .map(|all| all.into_iter().flat_map(leaves).collect_vec());
        let is_regrouped = !a.is_empty() && a.len() == b.len() && a.iter().all(|leaf| b.contains(leaf));
        let list = |printer: Printer<'_>, all: &mut dyn Iterator<Item = &Expr>| {
            all.map(|own| printer.expr(own)).join(" AND ")
        };
        let both = |printer: Printer<'_>| {
            [
                list(printer, &mut missing.iter().copied()),
                list(printer, &mut extra.iter().map(|&at| &held[at])),
            ]
        };
        let whole = match (&missing[..], &extra[..]) {
            _ if is_regrouped => Some((Cause::Operator, Precision::Exact)),
            ([_, _, ..], []) => Some((Cause::MissingFilter, Precision::Broad)),
            ([], [_, _, ..]) => Some((Cause::ExtraFilter, Precision::Broad)),
            ([_, ..], [_, ..]) => Some((Cause::Expression, Precision::Broad)),
            _ => None,
        };
        if whole.is_some_and(|kind| self.offer(kind, clause, both)) {
            return own.clone_from(&theirs.cloned());
        }

        let pairs = itertools::iproduct!(&missing, &extra)
            .filter(|(other, at)| are_related(other, &held[**at]))
            .collect_vec();
        for &(other, &at) in &pairs {
            if is_join(other) && is_join(&held[at]) {
                self.copy(
                    (Cause::JoinKey, Precision::Exact),
                    Clause::On,
                    (*other, &mut held[at]),
                    |printer, own| printer.expr(own),
                );
            } else {
                self.root(other, &mut held[at], clause);
            }
        }
        for &other in missing.iter().filter(|other| !pairs.iter().any(|pair| pair.0 == *other)) {
            let cause = if is_join(other) { Cause::JoinKey } else { Cause::MissingFilter };
            if self.offer((cause, Precision::Small), place(other), |printer| {
                [printer.expr(other), String::new()]
            }) {
                held.push(other.clone());
            }
        }
        let is_dropped = |&at: &usize| {
            let cause = if is_join(&held[at]) { Cause::JoinKey } else { Cause::ExtraFilter };
            self.offer((cause, Precision::Small), place(&held[at]), |printer| {
                [String::new(), printer.expr(&held[at])]
            })
        };
        if let Some(at) =
            extra.iter().copied().filter(|at| !pairs.iter().any(|pair| pair.1 == at)).find(is_dropped)
        {
            held.remove(at);
        }
        if self.made.is_some() {
            *own = Expr::all_of(held);
        }
    }
}
