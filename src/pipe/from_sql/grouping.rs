//! Writes AGGREGATE, which must list all that later operators will need.

use itertools::Itertools;

use super::bind::{constant_key, is_literal};
use super::clauses::{alias_for, aliased, follows_from, is_used};
use super::stage::{Column, Stage};
use super::suggested_name;
use super::writer::{Flow, Writer};
use crate::pipe::refusal::{Translated, unsupported};
use crate::pipe::tables::{UniqueNames, fresh_name};
use crate::sql::query::tree::steps::{ANY_VALUE, Aliased, Step};
use crate::sql::query::tree::{Call, Expr, Sort};

/// A part of the SQL query, and the aggregate that gives it.
type Total = (Expr, Expr);

fn without_repeats<'e>(exprs: impl Iterator<Item = &'e Expr>) -> Vec<Expr> {
    let mut kept = Vec::new();
    exprs.for_each(|expr| kept.extend((!kept.contains(expr)).then(|| expr.clone())));
    kept
}

/// Lists the aggregates in an expression, and the columns that are neither in one nor keys.
fn collect<'e>(expr: &'e Expr, keys: &[Expr], stage: &Stage<'_>, needed: &mut Vec<&'e Expr>) {
    let is_bare = |part: &Expr| matches!(part, Expr::Cell(_)) && stage.holds(part) && !keys.contains(part);
    if expr.is_aggregate() || is_bare(expr) {
        needed.push(expr);
    } else if !keys.contains(expr) {
        if let Some(query) = expr.subquery() {
            query.visit(&mut |part: &'e Expr| needed.extend(is_bare(part).then_some(part)));
        }
        expr.children().into_iter().for_each(|child| collect(child, keys, stage, needed));
    }
}

/// In SQLite, an aggregate that reads only an outer query's columns is that query's.
fn belongs_outside(aggregate: &Expr, stage: &Stage<'_>) -> bool {
    let (mut reads_own, mut reads_outer) = (false, false);
    aggregate.visit(&mut |part: &Expr| {
        if matches!(part, Expr::Cell(_)) {
            reads_own |= stage.holds(part);
            reads_outer |= stage.outward().skip(1).any(|outer| outer.holds(part));
        }
    });
    reads_outer && !reads_own
}

/// Beside a single min or max, SQLite takes a bare column from the row that has that extreme.
fn deciding_extreme(needed: &[Expr]) -> Option<Sort> {
    let mut extremes = needed.iter().filter_map(|expr| match expr {
        Expr::Call(call) if expr.is_extreme() => Some(call),
        _ => None,
    });
    let only = extremes
        .next()
        .filter(|call| extremes.next().is_none() && !call.distinct && call.filter.is_none())?;
    Some(Sort { key: only.arguments[0].clone(), descending: only.name == "max", nulls_first: None })
}

fn any_value(value: &Expr, extreme: Option<Sort>) -> Total {
    let call = Call {
        name: ANY_VALUE.to_owned(),
        arguments: vec![value.clone()],
        order: Vec::from_iter(extreme),
        ..Call::default()
    };
    (value.clone(), Expr::Call(Box::new(call)))
}

impl Writer<'_> {
    /// `uses` are what HAVING and ORDER BY will compute.
    pub fn group(
        &mut self,
        flow: &mut Flow<'_>,
        keys: &[Expr],
        results: &[Aliased],
        uses: &[&Expr],
    ) -> Translated<()> {
        let (keys, mut needed) = (without_repeats(keys.iter()), Vec::new());
        for whole in results.iter().map(|(value, _)| value).chain(uses.iter().copied()) {
            collect(whole, &keys, &flow.stage, &mut needed);
        }
        let needed = without_repeats(needed.into_iter());
        if needed.iter().any(|aggregate| belongs_outside(aggregate, &flow.stage)) {
            return unsupported("an aggregate of an outer query's columns");
        }
        let extreme = deciding_extreme(&needed);
        let total = |expr: Expr| {
            if expr.is_aggregate() { (expr.clone(), expr) } else { any_value(&expr, extreme.clone()) }
        };
        self.aggregate(flow, keys, needed.into_iter().map(total).collect(), results, uses)
    }

    /// DISTINCT under an ORDER BY that the results do not decide. SQLite sorts each by one of the rows that it merged.
    pub fn merge_repeats(
        &mut self,
        flow: &mut Flow<'_>,
        results: &[Aliased],
        order: &[&Expr],
    ) -> Translated<()> {
        let mut keys =
            without_repeats(results.iter().map(|(value, _)| value).filter(|value| !is_literal(value)));
        keys.extend(keys.is_empty().then(constant_key));
        let hidden = without_repeats(order.iter().copied().filter(|key| !follows_from(key, results)));
        self.aggregate(flow, keys, hidden.iter().map(|key| any_value(key, None)).collect(), results, order)
    }

    fn aggregate(
        &mut self,
        flow: &mut Flow<'_>,
        keys: Vec<Expr>,
        totals: Vec<Total>,
        results: &[Aliased],
        uses: &[&Expr],
    ) -> Translated<()> {
        let held = keys.iter().chain(totals.iter().map(|(holds, _)| holds)).collect_vec();
        let is_result = held.iter().copied().eq(results.iter().map(|(value, _)| value));
        let (mut columns, mut written) = (Vec::<Column>::new(), Vec::new());
        let mut names = UniqueNames::default();
        for (at, holds) in held.into_iter().enumerate() {
            let alias = alias_for(holds, results);
            let needs_name =
                !is_result || alias.is_some() || matches!(holds, Expr::Cell(_)) || is_used(holds, uses);
            let name = needs_name
                .then(|| names.fresh(&alias.unwrap_or_else(|| suggested_name(holds, self.instances))));
            let value = match at.checked_sub(keys.len()) {
                Some(total) => self.total(&totals[total].1, &flow.stage)?,
                None => self.expr(holds, &flow.stage)?,
            };
            written.push(aliased(value, &name));
            columns.push(Column::new(holds.clone(), name));
        }
        flow.steps.push(Step::Aggregate { totals: written.split_off(keys.len()), keys: written });
        flow.stage.columns = columns;
        if self.renames {
            let range = fresh_name("grouped", |name| flow.stage.outward().any(|stage| stage.claims(name)));
            flow.stage.columns.iter_mut().for_each(|column| column.range = Some(range.clone()));
            flow.steps.push(Step::As(range));
        }
        Ok(())
    }
}
