//! Mistakes in the clauses of a query: joins, filters, grouping, order, limits and set operations.

use super::MistakeKind::{self, Column, Distinct, Grouping, JoinKey, Limit, Order, Predicate, SetOperation};
use super::exprs::of_node;
use super::rewrites::filtered;
use super::sources::{Sources, qualify};
use super::{Variants, edited, placed, rewrites};
use crate::data::line;
use crate::data::value::Value;
use crate::sql::closure::Catalog;
use crate::sql::query::tree::{
    Binary, Constraint, Core, Expr, Item, Join, JoinKind, Query, Select, SetOp, Source,
};

/// How many of a SELECT's neighbouring tables are joined to it without need.
const NEEDLESS_JOINS: usize = 3;

pub fn of_query(database: &dyn Catalog, query: &Query) -> Variants<Query> {
    let mut variants = set_operations(query);
    for (at, core) in query.cores().enumerate() {
        let Core::Select(select) = core else { continue };
        let sources = Sources::of(database, select);
        variants.extend(placed(query, of_select(&sources, select), |copy, select| {
            if let Some(core) = copy.cores_mut().nth(at) {
                *core = Core::Select(Box::new(select));
            }
        }));
        if at == 0 {
            variants.extend(order_and_limit(&sources, query));
            variants.extend(rewrites::of_query(&sources, query, select));
        }
    }
    for (at, cte) in query.with.iter().enumerate() {
        variants
            .extend(placed(query, of_query(database, &cte.query), |copy, inner| copy.with[at].query = inner));
    }
    variants
}

fn set_operations(query: &Query) -> Variants<Query> {
    let mut variants = Vec::new();
    for (at, (op, _)) in query.rest.iter().enumerate() {
        let others: &[SetOp] = match op {
            SetOp::Union => &[SetOp::UnionAll, SetOp::Intersect],
            SetOp::Intersect => &[SetOp::Union, SetOp::Except],
            SetOp::UnionAll | SetOp::Except => &[SetOp::Union],
            SetOp::IntersectAll => &[SetOp::Intersect],
            SetOp::ExceptAll => &[SetOp::Except],
        };
        variants.extend(others.iter().map(|&other| edited(query, |copy| copy.rest[at].0 = other)));
        variants.push(edited(query, |copy| drop(copy.rest.remove(at))));
    }
    variants.into_iter().map(|query| (SetOperation, query)).collect()
}

fn order_and_limit(sources: &Sources<'_>, query: &Query) -> Variants<Query> {
    let mut variants = Vec::new();
    for (at, sort) in query.order.iter().enumerate() {
        variants.push((Order, edited(query, |copy| copy.order[at].descending ^= true)));
        variants.push((Order, edited(query, |copy| copy.order[at].nulls_first = Some(sort.descending))));
        variants.extend(placed(query, of_expr(sources, &sort.key), |copy, key| copy.order[at].key = key));
    }
    if let Some(limit) = &query.limit {
        let Expr::Literal(count) = limit else { return variants };
        let others =
            [line::moved(count, 1.0), line::moved(count, -1.0).filter(|less| *less != Value::Integer(0))];
        let others = others.into_iter().flatten().map(|count| (Limit, Expr::Literal(count))).collect();
        variants.extend(placed(query, others, |copy, count| copy.limit = Some(count)));
        variants.push((Limit, edited(query, |copy| (copy.limit, copy.offset) = (None, None))));
    } else if !query.order.is_empty() {
        variants.push((Limit, edited(query, |copy| copy.limit = Some(Expr::integer(1)))));
    }
    variants
}

/// Each expression that stands directly in a SELECT, and whether it is a join's condition.
fn slots(select: &mut Select) -> Vec<(&mut Expr, bool)> {
    let items = select.items.iter_mut().filter_map(|item| match item {
        Item::Expr(expr, _) => Some(expr),
        Item::All(_) => None,
    });
    let conditions = select.from.iter_mut().filter_map(|join| match &mut join.constraint {
        Constraint::On(condition) => Some((condition, true)),
        _ => None,
    });
    let others = items.chain(&mut select.filter).chain(&mut select.group).chain(&mut select.having);
    others.map(|expr| (expr, false)).chain(conditions).collect()
}

fn of_select(sources: &Sources<'_>, select: &Select) -> Variants<Select> {
    let mut variants = [results(sources, select), grouping(sources, select), joins(sources, select)].concat();
    variants.push((Predicate, edited(select, |copy| copy.filter = None)));
    variants.push((Predicate, edited(select, |copy| copy.having = None)));
    variants.extend(rewrites::of_select(sources, select));
    for (at, (expr, is_join)) in slots(&mut select.clone()).into_iter().enumerate() {
        let named = |(kind, expr)| (if is_join && kind == Column { JoinKey } else { kind }, expr);
        let inner = of_expr(sources, expr).into_iter().map(named).collect();
        variants.extend(placed(select, inner, |copy, expr| *slots(copy)[at].0 = expr));
    }
    variants
}

fn results(sources: &Sources<'_>, select: &Select) -> Variants<Select> {
    let mut variants = vec![(Distinct, edited(select, |copy| copy.distinct ^= true))];
    if select.items.len() > 1 {
        variants.push((Column, edited(select, |copy| copy.items.swap(0, 1))));
    }
    let is_nullable =
        |expr: &&Expr| sources.find(expr).is_some_and(|(used, at)| used.table.columns[at].nullable);
    for column in select.values().chain(&select.group).filter(is_nullable) {
        let is_known = Expr::binary(Binary::IsNot, column.clone(), Expr::Literal(Value::Null));
        variants.push((Predicate, filtered(select, is_known)));
    }
    variants
}

fn grouping(sources: &Sources<'_>, select: &Select) -> Variants<Select> {
    let mut groups: Vec<Vec<Expr>> = Vec::new();
    let keys = sources.used.iter().filter_map(|used| Some(vec![used.column(used.key()?)]));
    if !select.group.is_empty() {
        groups
            .extend((0..select.group.len()).map(|at| edited(&select.group, |group| drop(group.remove(at)))));
        groups.push(select.values().filter(|value| !value.any(Expr::is_aggregate)).cloned().collect());
        groups.extend(select.group.iter().filter_map(|key| Some(vec![sources.other_identity(key)?])));
        groups.extend(keys);
    } else if select.from.len() > 1 && !select.is_one_group() {
        // One row for each of a table's own, as IN or EXISTS in place of the join would give.
        groups.extend(keys);
    }
    placed(select, groups.into_iter().map(|group| (Grouping, group)).collect(), |copy, group| {
        copy.group = group
    })
}

fn joins(sources: &Sources<'_>, select: &Select) -> Variants<Select> {
    let mut variants = Vec::new();
    for (at, join) in select.from.iter().enumerate() {
        let mut others = Vec::new();
        if let Source::Query(query) = &join.source {
            let inner = of_query(sources.database, query);
            others = placed(join, inner, |copy, inner| copy.source = Source::Query(Box::new(inner)));
        }
        if at > 0 {
            let kinds: &[JoinKind] =
                if join.kind.is_outer() { &[JoinKind::Inner] } else { &[JoinKind::Left, JoinKind::Right] };
            others.extend(kinds.iter().map(|&kind| (MistakeKind::JoinKind, Join { kind, ..join.clone() })));
            others.push((JoinKey, Join { constraint: Constraint::None, ..join.clone() }));
        }
        variants.extend(placed(select, others, |copy, join| copy.from[at] = join));
        if select.from.len() > 1 {
            let without = edited(select, |copy| {
                copy.from.remove(at);
                copy.from[0].constraint = Constraint::None;
            });
            variants.push((MistakeKind::JoinKind, without));
        }
    }
    let has_star = select.items.contains(&Item::All(None));
    for (table, condition) in
        sources.neighbours("extra").into_iter().filter(|_| !has_star).take(NEEDLESS_JOINS)
    {
        let mut copy = select.clone();
        // The new table may have columns of the same names.
        slots(&mut copy).into_iter().for_each(|(expr, _)| qualify(sources, expr));
        let join = Join::of(Source::Table(table), Some("extra".to_owned()));
        copy.from.push(Join { kind: JoinKind::Inner, constraint: Constraint::On(condition), ..join });
        variants.push((MistakeKind::JoinKind, copy));
    }
    variants
}

fn of_expr(sources: &Sources<'_>, expr: &Expr) -> Variants<Expr> {
    let mut variants = of_node(sources, expr);
    for (at, child) in expr.children().into_iter().enumerate() {
        variants
            .extend(placed(expr, of_expr(sources, child), |copy, child| *copy.children_mut()[at] = child));
    }
    if let Some(query) = expr.subquery() {
        let inner = of_query(sources.database, query);
        variants.extend(placed(expr, inner, |copy, inner| {
            if let Some(query) = copy.subquery_mut() {
                *query = inner;
            }
        }));
    }
    variants
}
