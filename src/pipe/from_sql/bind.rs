//! Takes out of a query all that SQLite leaves implicit: names become cells, and stars, USING, ordinals,
//! result aliases, named windows and VALUES are written out.

use std::collections::HashMap;

use itertools::Itertools;

use super::names::{self, Names, Range, find};
use super::{Instance, suggested_name};
use crate::data::value::Value;
use crate::engine;
use crate::pipe::named_windows::NamedWindows;
use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::pipe::tables::{self, Columns, UniqueNames, fresh_name, same_name};
use crate::sql::dialect::Dialect;
use crate::sql::query::Printer;
use crate::sql::query::tree::{
    Constraint, Core, Cte, Expr, Item, Join, JoinKind, Op, Query, Select, SetOp, Slot, Sort, Source,
};

/// Each row becomes an arm of a compound query, of which SQLite takes no more.
const MOST_ARMS: usize = 500;

/// Each use of a result's alias copies its expression, which can double the query at each level.
const NODE_LIMIT: usize = 200_000;

/// For each column of a query, SQLite's name and the unique one that it gets in the pipe.
type Heading = Vec<(String, String)>;

/// Whether anything refers to a query's columns by name.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    ByPosition,
    AsTable,
    /// Its name in the query and in the pipe, and those that it gives its columns.
    AsCte([&'a str; 2], &'a [String]),
}

pub struct Binder<'a> {
    source: &'a engine::Source,
    pub instances: Vec<Instance>,
    /// A construct whose meaning the tree does not fully show.
    pub doubt: Option<String>,
    /// Each with its name in the query, and in the pipe.
    ctes: Vec<(String, String, Heading)>,
    /// Those that the columns of stored tables declare.
    collations: HashMap<Slot, String>,
    nodes: usize,
}

/// A sort or grouping key without its COLLATE.
pub fn term(key: &mut Expr) -> &mut Expr {
    match key {
        Expr::Apply(Op::Collate(_), operand) => term(&mut operand[0]),
        other => other,
    }
}

/// The position, from 0, that a key names by number.
pub fn ordinal(term: &Expr) -> Option<usize> {
    fn signed(term: &Expr) -> Option<i64> {
        match term {
            Expr::Literal(Value::Integer(number)) => Some(*number),
            Expr::Apply(Op::Prefix('+'), operand) => signed(&operand[0]),
            Expr::Apply(Op::Prefix('-'), operand) => signed(&operand[0])?.checked_neg(),
            _ => None,
        }
    }
    usize::from(u16::try_from(signed(term)?).ok()?).checked_sub(1)
}

pub fn is_literal(expr: &Expr) -> bool {
    matches!(expr, Expr::Literal(_) | Expr::Keyword(_))
}

/// Stands for any literal as a key, which GoogleSQL refuses or takes for an ordinal.
pub fn constant_key() -> Expr {
    Expr::cast(Expr::text(""), "TEXT")
}

fn without_values(query: &mut Query) -> Translated<()> {
    let as_selects = |rows: &mut Vec<Vec<Expr>>| {
        let select = |(nth, row): (usize, Vec<Expr>)| {
            let item = |(at, value)| Item::Expr(value, (nth == 0).then(|| format!("column{}", at + 1)));
            Core::Select(Box::new(Select {
                items: row.into_iter().enumerate().map(item).collect(),
                ..Select::default()
            }))
        };
        rows.drain(..).enumerate().map(select).collect_vec()
    };
    let mut arms = Vec::new();
    let first = (SetOp::UnionAll, std::mem::replace(&mut query.first, Core::Values(Vec::new())));
    for (op, core) in [first].into_iter().chain(query.rest.drain(..)) {
        match core {
            Core::Values(mut rows) if op == SetOp::UnionAll || rows.len() == 1 => {
                arms.extend(as_selects(&mut rows).into_iter().map(|core| (op, core)))
            }
            Core::Values(_) => {
                let whole = Select::all_of(Source::Query(Box::new(Query::of(core))));
                arms.push((op, Core::Select(Box::new(whole))));
            }
            other => arms.push((op, other)),
        }
    }
    if arms.len() > MOST_ARMS {
        return unsupported(format!("VALUES with more than {MOST_ARMS} rows"));
    }
    (query.first, query.rest) = (arms.remove(0).1, arms);
    Ok(())
}

impl<'a> Binder<'a> {
    pub fn new(source: &'a engine::Source) -> Self {
        Self {
            source,
            instances: Vec::new(),
            doubt: None,
            ctes: Vec::new(),
            collations: HashMap::new(),
            nodes: 0,
        }
    }

    pub fn query(
        &mut self,
        query: &mut Query,
        outer: Option<&Names<'_>>,
        usage: Use<'_>,
    ) -> Translated<Heading> {
        let visible = self.ctes.len();
        self.with(&mut query.with, outer)?;
        without_values(query)?;
        let is_compound = !query.rest.is_empty();
        let mut heading = Heading::new();
        for core in std::iter::once(&mut query.first).chain(query.rest.iter_mut().map(|(_, core)| core)) {
            let Core::Select(select) = core else { continue };
            let names = self.select(select, &mut query.order, is_compound, outer)?;
            if !heading.is_empty() {
                continue;
            }
            let is_named = !matches!(usage, Use::ByPosition) || (is_compound && !query.order.is_empty());
            let given = if let Use::AsCte(_, given) = usage { given } else { &[] };
            heading = self.heading(select, names, given, is_named);
            if let Use::AsCte([name, in_pipe], _) = usage {
                self.ctes.push((name.to_owned(), in_pipe.to_owned(), heading.clone()));
            }
        }
        for bound in query.limit.iter_mut().chain(&mut query.offset) {
            self.expr(bound, &Names::default())?;
            self.fold(bound)?;
        }
        self.ctes.truncate(visible);
        Ok(heading)
    }

    /// SQLite takes anything for a LIMIT that comes to a whole number, and GoogleSQL only the number.
    fn fold(&self, bound: &mut Expr) -> Translated<()> {
        if bound.has_subquery() || matches!(bound, Expr::Literal(Value::Integer(_))) {
            return Ok(());
        }
        let given = Printer::SQLITE.expr(bound);
        let is_whole = self.source.query(&format!("SELECT 1 LIMIT {given}"));
        let counted =
            is_whole.and_then(|_| self.source.query(&format!("SELECT CAST(({given}) + 0 AS INTEGER)")));
        match counted.map(|mut output| output.values.pop()) {
            Ok(Some(number)) => *bound = Expr::Literal(number),
            _ => return invalid(format!("LIMIT and OFFSET take a whole number, and not {given}")),
        }
        Ok(())
    }

    /// If `is_named`, each result gets the alias that it needs to have a name of its own.
    fn heading(&self, select: &mut Select, names: Vec<String>, given: &[String], is_named: bool) -> Heading {
        let (mut heading, mut in_pipe) = (Heading::new(), UniqueNames::default());
        for (at, (item, name)) in select.items.iter_mut().zip(names).enumerate() {
            let Item::Expr(value, alias) = item else { continue };
            let wanted = given
                .get(at)
                .or(alias.as_ref())
                .cloned()
                .unwrap_or_else(|| suggested_name(value, &self.instances));
            let unique = in_pipe.fresh(&wanted);
            if is_named {
                *alias = Some(unique.clone());
            }
            let name = names::in_subquery(given.get(at).unwrap_or(&name), at, |name| {
                heading.iter().any(|(taken, _)| same_name(taken, name))
            });
            heading.push((name, unique));
        }
        heading
    }

    /// SQLite lets a CTE read a later one, and GoogleSQL does not, so they are put in order.
    fn with(&mut self, ctes: &mut [Cte], outer: Option<&Names<'_>>) -> Translated<()> {
        let taken =
            ctes.iter().map(|cte| &cte.name).chain(self.ctes.iter().map(|own| &own.1)).cloned().collect_vec();
        for done in 0..ctes.len() {
            let is_ready = |&at: &usize| {
                (done..ctes.len()).all(|other| other == at || !ctes[at].query.reads_table(&ctes[other].name))
            };
            let next = (done..ctes.len()).find(is_ready).unwrap_or(done);
            ctes[done..=next].rotate_right(1);
            let Cte { name, columns, query, is_recursive } = &mut ctes[done];
            *is_recursive = query.reads_table(name);
            if *is_recursive && (query.limit.is_some() || !query.order.is_empty()) {
                return unsupported("ORDER BY or LIMIT in a recursive CTE");
            }
            // A pipe has no `main.` by which to reach the table that a CTE hides.
            let in_pipe = fresh_name(name, |own| {
                tables::exists(self.source, own)
                    || (own != name && taken.iter().any(|other| same_name(other, own)))
            });
            let heading = self.query(query, outer, Use::AsCte([name, &in_pipe], columns))?;
            self.ctes.push((std::mem::replace(name, in_pipe.clone()), in_pipe, heading));
        }
        Ok(())
    }

    /// Returns SQLite's name for each result. A compound's sort keys become ordinals.
    fn select(
        &mut self,
        select: &mut Select,
        order: &mut [Sort],
        is_compound: bool,
        outer: Option<&Names<'_>>,
    ) -> Translated<Vec<String>> {
        let mut names = self.sources(&mut select.from, outer)?;
        let mut windows = NamedWindows::new(&select.windows);
        // A sort key may name a result that has an alias, or that a star gives.
        let (mut results, mut are_named) = (Vec::new(), Vec::new());
        for item in std::mem::take(&mut select.items) {
            let is_named = !matches!(item, Item::Expr(_, None));
            match item {
                Item::All(None) => results
                    .extend(names.columns.iter().map(|(name, value)| (name.clone(), value.clone(), None))),
                Item::All(Some(table)) => {
                    let columns = names.ranges_named(Some(&table)).flat_map(|range| &range.columns);
                    results.extend(columns.map(|(name, value)| (name.clone(), value.clone(), None)));
                }
                Item::Expr(mut value, alias) => {
                    let name = alias.clone().unwrap_or_else(|| match term(&mut value) {
                        Expr::Name(name) => name.column.clone(),
                        _ => Printer::SQLITE.expr(&value),
                    });
                    windows.inline(&mut value)?;
                    self.expr(&mut value, &names)?;
                    results.push((name, value, alias));
                }
            }
            are_named.resize(results.len(), is_named);
        }
        names.aliases =
            results.iter().filter_map(|(_, value, alias)| Some((alias.clone()?, value.clone()))).collect();
        self.conditions(&mut select.from, &names)?;
        for condition in select.filter.iter_mut().chain(&mut select.having) {
            self.expr(condition, &names)?;
        }
        let values = results.iter().map(|(_, value, _)| value).collect_vec();
        select.group.iter_mut().try_for_each(|key| self.key(term(key), &values, &names))?;
        for key in order.iter_mut().map(|sort| term(&mut sort.key)) {
            // Only here does an alias come before a column.
            if let Expr::Name(name) = key
                && let Some(at) = results.iter().zip(&are_named).position(|((own, ..), &is_named)| {
                    is_named && name.table.is_none() && same_name(own, &name.column)
                })
            {
                *key = Expr::integer(at as i64 + 1);
            }
            windows.inline(key)?;
            if !is_compound {
                self.key(key, &values, &names)?;
            } else if ordinal(key).is_none() {
                let mut bound = key.clone();
                let at = self
                    .expr(&mut bound, &names)
                    .ok()
                    .and_then(|()| values.iter().position(|value| **value == bound));
                at.into_iter().for_each(|at| *key = Expr::integer(at as i64 + 1));
            }
        }
        let sqlite_names;
        (sqlite_names, select.items) =
            results.into_iter().map(|(name, value, alias)| (name, Item::Expr(value, alias))).unzip();
        Ok(sqlite_names)
    }

    fn key(&mut self, key: &mut Expr, results: &[&Expr], names: &Names<'_>) -> Translated<()> {
        match ordinal(key).and_then(|at| results.get(at)) {
            Some(&result) => key.clone_from(result),
            None => self.expr(key, names)?,
        }
        if is_literal(key) {
            *key = constant_key();
        }
        Ok(())
    }

    fn conditions(&mut self, joins: &mut [Join], names: &Names<'_>) -> Translated<()> {
        joins.iter_mut().try_for_each(|join| match &mut join.constraint {
            Constraint::On(condition) => self.expr(condition, names),
            _ => Ok(()),
        })
    }

    /// An ON may name later sources and results, so it is left for [`Self::conditions`].
    fn sources<'n>(&mut self, joins: &mut Vec<Join>, outer: Option<&'n Names<'n>>) -> Translated<Names<'n>> {
        while let Some(Join { source: Source::Nested(inner), alias: None, .. }) = joins.first_mut() {
            let inner = std::mem::take(inner);
            joins.splice(..1, inner);
        }
        let mut names = Names::within(outer);
        for join in joins {
            let right = self.source(join, &names)?;
            let shared = match &join.constraint {
                Constraint::Using(shared) => shared.clone(),
                Constraint::Natural => right
                    .columns
                    .iter()
                    .map(|(name, _)| name.clone())
                    .filter(|name| find(&names.columns, name).is_some())
                    .collect(),
                _ => Vec::new(),
            };
            if join.kind == JoinKind::Full && !shared.is_empty() {
                self.doubt = Some("this use of the column that a FULL JOIN shares".to_owned());
            }
            let condition = names.join(right, join.kind, &shared, &self.collations)?;
            if !matches!(join.constraint, Constraint::On(_)) {
                join.constraint = condition.map_or(Constraint::None, Constraint::On);
            }
        }
        Ok(names)
    }

    fn source<'n>(&mut self, join: &mut Join, left: &Names<'n>) -> Translated<Names<'n>> {
        let same = |columns: Columns| columns.into_iter().map(|(name, _)| (name.clone(), name)).collect();
        let mut has_rowid = false;
        let (own_name, heading, is_stored): (_, Heading, _) = match &mut join.source {
            Source::Nested(inner) if inner.len() == 1 => {
                let inner = inner.remove(0);
                (join.source, join.alias) = (inner.source, join.alias.take().or(inner.alias));
                return self.source(join, left);
            }
            Source::Nested(_) if join.alias.is_some() => {
                return unsupported("an alias for a join in parentheses");
            }
            Source::Nested(inner) => {
                let names = self.sources(inner, left.outer)?;
                return self.conditions(inner, &names).map(|()| names);
            }
            Source::Query(query) => (None, self.query(query, left.outer, Use::AsTable)?, false),
            Source::Function(name, arguments) => {
                let Some(columns) = tables::columns_of_function(name) else {
                    return unsupported(format!("the table-valued function {name}"));
                };
                arguments.iter_mut().try_for_each(|argument| self.expr(argument, left))?;
                (Some(name.clone()), same(columns), false)
            }
            Source::Table(name) => match self
                .ctes
                .iter()
                .rfind(|(own, ..)| join.details.schema.is_none() && same_name(own, name))
            {
                Some((_, in_pipe, heading)) => {
                    (Some(std::mem::replace(name, in_pipe.clone())), heading.clone(), false)
                }
                None => {
                    let declared = self.source.table(name).and_then(Result::ok);
                    has_rowid = declared.as_ref().is_some_and(|table| Dialect::Sqlite.has_rowid(table));
                    let columns = declared.iter().flat_map(|table| table.columns.iter().enumerate());
                    let slot = |column| Slot { instance: self.instances.len(), column };
                    self.collations
                        .extend(columns.filter_map(|(at, own)| Some((slot(at), own.collation.clone()?))));
                    (Some(name.clone()), same(tables::columns_of(self.source, name).or_else(invalid)?), true)
                }
            },
        };
        let (name, instance) = (join.alias.clone().or(own_name), self.instances.len());
        let (sqlite_names, pipe_names): (Vec<_>, Vec<_>) = heading.into_iter().unzip();
        let cell = |(column, name)| (name, Expr::Cell(Slot { instance, column }));
        let columns = sqlite_names.into_iter().enumerate().map(cell).collect_vec();
        let rowid = has_rowid.then_some(Slot { instance, column: columns.len() });
        join.instance = instance;
        self.instances.push(Instance { name: name.clone(), columns: pipe_names });
        Ok(Names {
            columns: columns.clone(),
            ranges: vec![Range { name, columns, is_stored, rowid }],
            ..Names::within(left.outer)
        })
    }

    fn expr(&mut self, expr: &mut Expr, names: &Names<'_>) -> Translated<()> {
        if let Expr::Name(name) = expr {
            let resolved = names.resolve(name)?;
            // SQLite calls a computed column by its text as it was typed, which the tree does not keep.
            if names.has_computed_name() && resolved == Expr::text(&name.column) {
                self.doubt = Some(format!("the name \"{}\" for a column that has no alias", name.column));
            }
            *expr = resolved;
            expr.visit(&mut |_: &Expr| self.nodes += 1);
            return if self.nodes > NODE_LIMIT {
                unsupported("a query whose aliases expand to this size")
            } else {
                Ok(())
            };
        }
        let is_tested = matches!(expr, Expr::Exists(_));
        if let Some(query) = expr.subquery_mut() {
            // Several columns come out as one row value, which is made of their names.
            let is_wide = matches!(&query.first, Core::Select(select) if !matches!(select.items[..], [Item::Expr(..)]))
                || matches!(&query.first, Core::Values(_));
            self.query(
                query,
                Some(names),
                if is_wide && !is_tested { Use::AsTable } else { Use::ByPosition },
            )?;
        }
        expr.children_mut().into_iter().try_for_each(|child| self.expr(child, names))
    }
}
