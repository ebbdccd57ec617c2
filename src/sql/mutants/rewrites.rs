//! Rewrites that look sound and are not: they part from the query on ties, NULLs, duplicates or no rows.

use itertools::Itertools;

use super::MistakeKind::{Aggregate, Column, SetOperation, Subquery};
use super::sources::{Sources, qualify};
use super::{Variants, edited};
use crate::data::value::Value;
use crate::sql::query::tree::{
    Binary, Constraint, Core, Cte, Expr, Item, Join, JoinKind, Op, Query, Select, SetOp, Sort, Source,
};

fn lone_select(query: &Query) -> Option<&Select> {
    match &query.first {
        Core::Select(select) if query.rest.is_empty() => Some(select),
        _ => None,
    }
}

fn with_select(query: &Query, select: Select) -> Query {
    Query { first: Core::Select(Box::new(select)), ..query.clone() }
}

fn selecting(select: &Select, value: Expr) -> Select {
    Select { items: vec![Item::Expr(value, None)], ..select.clone() }
}

fn lone_value(select: &Select) -> Option<&Expr> {
    select.values().next().filter(|_| select.items.len() == 1)
}

/// IN and `=` for one another, IN blind to NULL as EXISTS is, and IN on another identity of the same rows.
pub fn of_test(sources: &Sources<'_>, expr: &Expr) -> Variants<Expr> {
    let mut variants = Vec::new();
    if let Some((Binary::Equal, subject, Expr::Scalar(query))) = expr.as_comparison() {
        variants.push((Subquery, Expr::In(Box::new(subject.clone()), query.clone())));
    }
    if let Expr::In(subject, query) = expr {
        variants
            .push((Subquery, Expr::binary(Binary::Equal, (**subject).clone(), Expr::Scalar(query.clone()))));
        variants.push((Subquery, Expr::call("ifnull", vec![expr.clone(), Expr::Literal(Value::Integer(0))])));
        let by_other_identity = lone_select(query).and_then(|select| {
            let inner = Sources::of(sources.database, select).other_identity(lone_value(select)?)?;
            let query = with_select(query, selecting(select, inner));
            Some(Expr::In(Box::new(sources.other_identity(subject)?), Box::new(query)))
        });
        variants.extend(by_other_identity.map(|other| (Column, other)));
    }
    variants
}

/// A join in place of IN, and a scalar subquery in place of a join to a filtered table.
pub fn of_select(sources: &Sources<'_>, select: &Select) -> Variants<Select> {
    let conjuncts = select.filter.iter().flat_map(Expr::conjuncts).collect_vec();
    let mut variants = Vec::new();
    for (at, conjunct) in conjuncts.iter().enumerate() {
        let Expr::In(subject, query) = conjunct else { continue };
        let Some(inner) = lone_select(query).filter(|_| !select.items.contains(&Item::All(None))) else {
            continue;
        };
        let Some(value) = lone_value(inner) else { continue };
        let items = vec![Item::Expr(value.clone(), Some("listed_value".to_owned()))];
        let listed = Source::Query(Box::new(with_select(query, Select { items, ..inner.clone() })));
        let condition = Expr::binary(Binary::Equal, (**subject).clone(), Expr::named(None, "listed_value"));
        let join =
            Join { kind: JoinKind::Inner, constraint: Constraint::On(condition), ..Join::of(listed, None) };
        let others = conjuncts.iter().enumerate().filter(|&(other, _)| other != at);
        let filter = Expr::all_of(others.map(|(_, other)| (*other).clone()));
        variants.push(edited(select, |copy| {
            copy.from.push(join);
            copy.filter = filter;
        }));
    }
    for used in sources.used.iter().filter(|_| sources.used.len() > 1) {
        let is_own = |expr: &Expr| sources.find(expr).map(|(owner, _)| owner.alias == used.alias);
        let own = conjuncts.iter().filter(|test| {
            test.any(|part| is_own(part) == Some(true)) && !test.any(|part| is_own(part) == Some(false))
        });
        let Some((key, filter)) = used.key().zip(Expr::all_of(own.map(|test| (*test).clone()))) else {
            continue;
        };
        let from = vec![Join::of(Source::Table(used.table.name.clone()), Some(used.alias.clone()))];
        let lookup = selecting(&Select { from, filter: Some(filter), ..Select::default() }, used.column(key));
        let first = Expr::Scalar(Box::new(Query::selecting(lookup)));
        variants.push(filtered(select, Expr::binary(Binary::Equal, used.column(key), first)));
    }
    variants.into_iter().map(|select| (Subquery, select)).collect()
}

pub fn of_query(sources: &Sources<'_>, query: &Query, select: &Select) -> Variants<Query> {
    match &query.rest[..] {
        [] => [top_as_extreme(sources, query, select), extreme_as_top(query, select)].concat(),
        [(op @ (SetOp::Except | SetOp::Intersect), Core::Select(right))] => {
            let as_test = set_as_test(query, *op, [select, right]).map(|query| (Subquery, query));
            as_test
                .into_iter()
                .chain(set_by_key(sources, query, *op, [select, right]).map(|query| (SetOperation, query)))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// `ORDER BY x LIMIT 1` as every row that ties for first place, and as `min(x)`.
fn top_as_extreme(sources: &Sources<'_>, query: &Query, select: &Select) -> Variants<Query> {
    let ([sort], true) = (&query.order[..], query.limit == Some(Expr::integer(1))) else { return Vec::new() };
    let mut key = select.result_named_by(&sort.key).unwrap_or(&sort.key).clone();
    qualify(sources, &mut key);
    let unsorted =
        |select| Query { order: Vec::new(), limit: None, offset: None, ..with_select(query, select) };
    let order = vec![Sort { key: key.clone(), ..sort.clone() }];
    let best = Query { with: Vec::new(), order, ..with_select(query, selecting(select, key.clone())) };
    let is_best = Expr::binary(Binary::Equal, key.clone(), Expr::Scalar(Box::new(best)));
    if !select.group.is_empty() {
        let having = Expr::all_of(select.having.iter().cloned().chain([is_best]));
        return vec![(Subquery, unsorted(Select { having, ..select.clone() }))];
    }
    let extreme = Expr::call(if sort.descending { "max" } else { "min" }, vec![key.clone()]);
    let aggregated = edited(select, |copy| {
        for item in &mut copy.items {
            if matches!(item, Item::Expr(value, _) if edited(value, |value| qualify(sources, value)) == key) {
                *item = Item::Expr(extreme.clone(), None);
            }
        }
    });
    let aggregated = aggregated.is_one_group().then(|| (Aggregate, unsorted(aggregated)));
    [(Subquery, unsorted(filtered(select, is_best)))].into_iter().chain(aggregated).collect()
}

/// `min(x)` as `ORDER BY x LIMIT 1`, and one of the rows that equal an extreme for all of them.
fn extreme_as_top(query: &Query, select: &Select) -> Variants<Query> {
    let first_of = |query: Query| Query { limit: Some(Expr::integer(1)), ..query };
    let mut variants = Vec::new();
    for (at, item) in select.items.iter().enumerate().filter(|_| select.is_one_group()) {
        if let Item::Expr(value @ Expr::Call(call), alias) = item
            && value.is_extreme()
        {
            let key = call.arguments[0].clone();
            let bare = edited(select, |copy| copy.items[at] = Item::Expr(key.clone(), alias.clone()));
            let order = vec![Sort { key, descending: call.name == "max", nulls_first: None }];
            variants.push((Aggregate, first_of(Query { order, ..with_select(query, bare) })));
        }
    }
    let is_lookup = |test: &Expr| matches!(test.as_comparison(), Some((Binary::Equal, _, Expr::Scalar(_))));
    if query.limit.is_none() && select.filter.iter().chain(&select.having).any(|filter| filter.any(is_lookup))
    {
        variants.push((Subquery, first_of(query.clone())));
    }
    variants
}

/// EXCEPT as NOT IN, and INTERSECT as IN.
fn set_as_test(query: &Query, op: SetOp, [left, right]: [&Select; 2]) -> Option<Query> {
    let subject = lone_value(left).filter(|value| !value.any(Expr::is_aggregate))?;
    let test = Expr::In(Box::new(subject.clone()), Box::new(Query::selecting(right.clone())));
    let test = if op == SetOp::Except { Expr::Apply(Op::Not, vec![test]) } else { test };
    Some(Query { rest: Vec::new(), ..with_select(query, filtered(left, test)) })
}

/// The same operation on whole rows, which keeps apart two that share a value.
fn set_by_key(sources: &Sources<'_>, query: &Query, op: SetOp, arms: [&Select; 2]) -> Option<Query> {
    let keyed = |select: &Select| {
        let key = Sources::of(sources.database, select).other_identity(select.values().next()?)?;
        Some(Core::Select(Box::new(edited(select, |copy| copy.items.push(Item::Expr(key, None))))))
    };
    let inner = Query { rest: vec![(op, keyed(arms[1])?)], ..Query::of(keyed(arms[0])?) };
    let columns = (0..=arms[0].items.len()).map(|at| format!("c{at}")).collect_vec();
    let items =
        columns.iter().dropping_back(1).map(|name| Item::Expr(Expr::named(None, name), None)).collect();
    let outer = Select { items, ..Select::all_of(Source::Table("keyed".to_owned())) };
    let keyed = Cte { name: "keyed".to_owned(), columns, query: inner, is_recursive: false };
    Some(Query { with: query.with.iter().cloned().chain([keyed]).collect(), ..Query::selecting(outer) })
}

pub fn filtered(select: &Select, condition: Expr) -> Select {
    edited(select, |copy| copy.filter = Expr::all_of(copy.filter.take().into_iter().chain([condition])))
}
