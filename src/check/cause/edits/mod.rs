//! The single edits that each bring one part of the candidate in line with the reference.

mod conditions;
mod exprs;
mod sources;

use itertools::Itertools;

use super::Cause;
use crate::sql::query::tree::{Core, Expr, Item, Query, Select, Sort};
use crate::sql::query::{Clause, Printer};

/// Two long queries can differ in thousands of places. Then no one of them is the cause.
const MOST_PLACES: usize = 64;

/// How little an edit changes. Of several that remove a difference, the least says most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// One name, constant or direction.
    Exact,
    /// One keyword, operator or condition.
    Small,
    /// A whole expression or clause.
    Broad,
}

pub struct Edit {
    pub cause: Cause,
    pub clause: Clause,
    pub precision: Precision,
    /// What the reference has there, and what the candidate has. Either may be empty.
    pub texts: [String; 2],
}

/// Walks both queries side by side, and makes one of the edits that it passes.
struct Editor {
    printer: Printer<'static>,
    /// How many to pass first.
    skipped: usize,
    made: Option<Edit>,
}

/// Both queries are [aligned](crate::sql::query::aligned). Each edit comes with the candidate after it.
pub fn between(reference: &Query, candidate: &Query, printer: Printer<'static>) -> Vec<(Edit, Query)> {
    let nth = |skipped: usize| {
        let (mut editor, mut edited) = (Editor { printer, skipped, made: None }, candidate.clone());
        editor.query(reference, &mut edited);
        Some((editor.made?, edited))
    };
    (0..MOST_PLACES).map_while(nth).collect()
}

impl Editor {
    /// Returns whether this is the edit to make.
    fn offer(
        &mut self,
        (cause, precision): (Cause, Precision),
        clause: Clause,
        texts: impl FnOnce(Printer<'_>) -> [String; 2],
    ) -> bool {
        let is_due = self.made.is_none() && self.skipped == 0;
        self.skipped = self.skipped.saturating_sub(1);
        if is_due {
            self.made = Some(Edit { cause, clause, precision, texts: texts(self.printer) });
        }
        is_due
    }

    /// Offers to put the reference's part in the place of the candidate's, if they differ.
    fn copy<T: Clone + PartialEq>(
        &mut self,
        kind: (Cause, Precision),
        clause: Clause,
        (theirs, own): (&T, &mut T),
        text: impl Fn(Printer<'_>, &T) -> String,
    ) {
        if theirs != own && self.offer(kind, clause, |printer| [text(printer, theirs), text(printer, own)]) {
            own.clone_from(theirs);
        }
    }

    fn query(&mut self, theirs: &Query, own: &mut Query) {
        for (at, cte) in own.with.iter_mut().enumerate() {
            let partner = theirs.with.iter().find(|other| other.name == cte.name).or(theirs.with.get(at));
            partner.into_iter().for_each(|other| self.query(&other.query, &mut cte.query));
        }
        for ((other, _), (op, _)) in theirs.rest.iter().zip(&mut own.rest) {
            self.copy((Cause::Operator, Precision::Small), Clause::SetOperation, (other, op), |_, op| {
                op.words().to_owned()
            });
        }
        for cores in theirs.cores().zip(own.cores_mut()) {
            if let (Core::Select(other), Core::Select(select)) = cores {
                self.select(other, select);
            }
        }
        self.sorts(&theirs.order, &mut own.order, Clause::OrderBy);
        if (&theirs.limit, &theirs.offset, theirs.keeps_ties) != (&own.limit, &own.offset, own.keeps_ties)
            && self.offer((Cause::Limit, Precision::Exact), Clause::Limit, |printer| {
                [theirs, own].map(|query| printer.limit(query).trim().to_owned())
            })
        {
            (own.limit, own.offset, own.keeps_ties) =
                (theirs.limit.clone(), theirs.offset.clone(), theirs.keeps_ties);
        }
    }

    fn sorts(&mut self, theirs: &Vec<Sort>, own: &mut Vec<Sort>, clause: Clause) {
        let text = |printer: Printer<'_>, sorts: &[Sort]| {
            if sorts.is_empty() { String::new() } else { format!("ORDER BY {}", printer.sorts(sorts)) }
        };
        for (other, sort) in theirs.iter().zip(own.iter_mut()) {
            self.root(&other.key, &mut sort.key, clause);
            if other.descending != sort.descending
                && self.offer((Cause::Direction, Precision::Exact), clause, |printer| {
                    [other, sort].map(|sort| text(printer, std::slice::from_ref(sort)))
                })
            {
                (sort.descending, sort.nulls_first) = (other.descending, other.nulls_first);
            }
        }
        self.copy((Cause::SortKey, Precision::Small), clause, (theirs, own), |printer, sorts| {
            text(printer, sorts)
        });
    }

    fn select(&mut self, theirs: &Select, own: &mut Select) {
        let word = |_: Printer<'_>, &is_distinct: &bool| if is_distinct { "DISTINCT" } else { "" }.to_owned();
        self.copy(
            (Cause::Duplicate, Precision::Small),
            Clause::Distinct,
            (&theirs.distinct, &mut own.distinct),
            word,
        );
        self.results(theirs, own);
        self.sources(theirs, own);
        self.conditions(theirs.filter.as_ref(), &mut own.filter, Clause::Where);
        self.conditions(theirs.having.as_ref(), &mut own.having, Clause::Having);
        let text = |printer: Printer<'_>, keys: &Vec<Expr>| {
            if keys.is_empty() { String::new() } else { format!("GROUP BY {}", printer.list(keys)) }
        };
        self.copy(
            (Cause::Grouping, Precision::Small),
            Clause::GroupBy,
            (&theirs.group, &mut own.group),
            text,
        );
        self.copy(
            (Cause::Grouping, Precision::Small),
            Clause::Distinct,
            (&theirs.distinct_on, &mut own.distinct_on),
            |printer, keys| printer.list(keys),
        );
    }

    fn results(&mut self, theirs: &Select, own: &mut Select) {
        let written = |item: &Item| match item {
            Item::Expr(expr, _) => self.printer.expr(expr),
            Item::All(table) => table.iter().map(|table| format!("{table}.")).join("") + "*",
        };
        let lists = [theirs, own].map(|select| select.items.iter().map(written).collect_vec());
        let has_star = lists.iter().flatten().any(|own| own.ends_with('*'));
        let kind = match lists[1].len().cmp(&lists[0].len()) {
            _ if lists[0] == lists[1] => return,
            _ if lists[0].iter().sorted().eq(lists[1].iter().sorted()) => {
                (Cause::ColumnOrder, Precision::Exact)
            }
            _ if has_star => (Cause::Column, Precision::Broad),
            std::cmp::Ordering::Less => (Cause::MissingColumn, Precision::Small),
            std::cmp::Ordering::Greater => (Cause::ExtraColumn, Precision::Small),
            std::cmp::Ordering::Equal => (Cause::Column, Precision::Broad),
        };
        for items in theirs.items.iter().zip(&mut own.items).filter(|_| kind.0 == Cause::Column) {
            if let (Item::Expr(other, _), Item::Expr(expr, _)) = items {
                self.root(other, expr, Clause::Select);
            }
        }
        let only = |side: usize| {
            lists[side]
                .iter()
                .filter(|own| kind.0 == Cause::ColumnOrder || !lists[1 - side].contains(own))
                .join(", ")
        };
        if self.offer(kind, Clause::Select, |_| [0, 1].map(only)) {
            own.items.clone_from(&theirs.items);
        }
    }
}
