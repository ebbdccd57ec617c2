//! Spells a query in one way, so that two which differ only in aliases, case and the place of a join's condition are equal.

use super::tree::{
    Binary, Constraint, Core, Expr, Item, Join, JoinKind, Name, Op, Query, Select, Sort, Source,
};
use crate::data::schema::{Scope, Table};
use crate::sql::dialect::Dialect;

/// One source of a FROM clause.
struct Visible<'a> {
    written: String,
    alias: String,
    /// `None` if we do not know its columns.
    table: Option<&'a Table>,
}

struct Aligner<'a> {
    scope: &'a Scope,
    dialect: Dialect,
    ctes: Vec<String>,
    /// The sources of each SELECT around the place, the innermost last.
    frames: Vec<Vec<Visible<'a>>>,
}

/// Each table is called by its own name, and each column by its table's.
pub fn aligned(dialect: Dialect, scope: &Scope, query: &Query) -> Query {
    let mut query = query.clone();
    Aligner { scope, dialect, ctes: Vec::new(), frames: Vec::new() }.query(&mut query);
    query
}

impl Aligner<'_> {
    fn folded(&self, name: &str) -> String {
        if self.dialect == Dialect::Sqlite { name.to_ascii_lowercase() } else { name.to_owned() }
    }

    fn query(&mut self, query: &mut Query) {
        let known = self.ctes.len();
        for cte in &mut query.with {
            cte.name = self.folded(&cte.name);
            self.ctes.push(cte.name.clone());
            self.query(&mut cte.query);
        }
        // The sort keys of a compound query can only name its results.
        let mut order = if query.rest.is_empty() { std::mem::take(&mut query.order) } else { Vec::new() };
        for core in query.cores_mut() {
            if let Core::Select(select) = core {
                self.select(select, &mut order);
            }
        }
        query.order.append(&mut order);
        self.ctes.truncate(known);
    }

    fn select(&mut self, select: &mut Select, order: &mut [Sort]) {
        self.frames.push(Vec::new());
        self.joins(&mut select.from);
        for key in order.iter_mut().map(|sort| &mut sort.key).chain(&mut select.group) {
            select_result(&select.items, key);
        }
        let items = select.items.clone();
        for item in &mut select.items {
            match item {
                Item::Expr(expr, _) => self.expr(expr, &[]),
                Item::All(table) => table.iter_mut().for_each(|table| *table = self.alias_of(table)),
            }
        }
        let clauses = select
            .filter
            .iter_mut()
            .chain(&mut select.group)
            .chain(&mut select.having)
            .chain(&mut select.distinct_on);
        clauses.chain(order.iter_mut().map(|sort| &mut sort.key)).for_each(|expr| self.expr(expr, &items));
        if !select.from.iter().any(|join| join.kind.is_outer()) {
            let taken = |join: &mut Join| match std::mem::replace(&mut join.constraint, Constraint::None) {
                Constraint::On(condition) => {
                    join.kind = JoinKind::Comma;
                    Some(condition)
                }
                other => {
                    join.constraint = other;
                    None
                }
            };
            select.filter =
                Expr::all_of(select.from.iter_mut().filter_map(taken).chain(select.filter.take()));
        }
        self.frames.pop();
    }

    fn joins(&mut self, joins: &mut [Join]) {
        for join in joins {
            let (name, table) = match &mut join.source {
                Source::Table(name) => {
                    *name = self.folded(name);
                    let table = self.scope.table_named(name).filter(|_| !self.ctes.contains(name));
                    (name.clone(), table.map(|at| &*self.scope.tables[at].table))
                }
                Source::Function(name, arguments) => {
                    arguments.iter_mut().for_each(|argument| self.expr(argument, &[]));
                    (join.alias.clone().unwrap_or(name.clone()), None)
                }
                Source::Query(query) => {
                    self.query(query);
                    ("subquery".to_owned(), None)
                }
                Source::Nested(inner) => {
                    self.joins(inner);
                    (String::new(), None)
                }
            };
            if !name.is_empty() {
                let is_free = |alias: &String| self.frames.iter().flatten().all(|own| own.alias != *alias);
                let alias = [name.clone()]
                    .into_iter()
                    .chain((2..).map(|nth| format!("{name}_{nth}")))
                    .find(is_free)
                    .unwrap_or_default();
                let is_own_name = matches!(&join.source, Source::Table(table) if *table == alias);
                let written =
                    std::mem::replace(&mut join.alias, (!is_own_name).then(|| alias.clone())).unwrap_or(name);
                self.frames.last_mut().into_iter().for_each(|frame| {
                    frame.push(Visible { written: written.clone(), alias: alias.clone(), table })
                });
            }
            if let Constraint::On(condition) = &mut join.constraint {
                self.expr(condition, &[]);
            }
        }
    }

    fn alias_of(&self, written: &str) -> String {
        let mut sources = self.frames.iter().rev().flatten();
        sources
            .find(|own| own.written.eq_ignore_ascii_case(written))
            .map_or(written, |own| &own.alias)
            .to_owned()
    }

    /// `items` are the results whose aliases it may use.
    fn expr(&mut self, expr: &mut Expr, items: &[Item]) {
        if let Expr::Apply(Op::Mark(_), operand) = expr {
            *expr = operand.remove(0);
        }
        if let Expr::Name(name) = expr {
            match self.column(name) {
                Some(column) => *expr = column,
                None if select_result(items, expr) => self.expr(expr, &[]),
                None => *expr = self.unknown(expr),
            }
            return;
        }
        expr.children_mut().into_iter().for_each(|child| self.expr(child, items));
        expr.subquery_mut().into_iter().for_each(|query| self.query(query));
        match expr {
            Expr::Apply(Op::Cast(name), _) => name.make_ascii_uppercase(),
            Expr::Apply(Op::Binary(Binary::Equal | Binary::NotEqual), sides) => match &sides[..] {
                [Expr::Name(a), Expr::Name(b)] if (&a.table, &a.column) > (&b.table, &b.column) => {
                    sides.swap(0, 1)
                }
                [Expr::Literal(_), Expr::Name(_)] => sides.swap(0, 1),
                _ => {}
            },
            _ => {}
        }
    }

    fn qualified(&self, table: String, column: String) -> Expr {
        let quote = (self.dialect.name(&column) != column).then_some('"');
        Expr::Name(Name { table: Some(table), column, quote })
    }

    fn column(&self, name: &Name) -> Option<Expr> {
        let column = if self.dialect == Dialect::Postgres {
            name.column.clone()
        } else {
            name.column.to_ascii_lowercase()
        };
        if let Some(table) = &name.table {
            return Some(self.qualified(self.alias_of(table), column));
        }
        for frame in self.frames.iter().rev() {
            let owner =
                frame.iter().find(|own| own.table.is_some_and(|table| table.column_named(&column).is_some()));
            if owner.is_some() || frame.iter().any(|own| own.table.is_none()) {
                return Some(self.qualified(owner?.alias.clone(), column));
            }
        }
        None
    }

    /// A column of a subquery, or else text in double quotes.
    fn unknown(&self, expr: &Expr) -> Expr {
        let may_be_column = !self.dialect.takes_names_for_text()
            || self.frames.iter().flatten().any(|own| own.table.is_none());
        match expr {
            Expr::Name(Name { column, quote: Some('"'), .. }) if !may_be_column => Expr::text(column),
            Expr::Name(Name { column, quote: None, .. }) => Expr::named(None, &self.folded(column)),
            other => other.clone(),
        }
    }
}

/// Puts a result in the place of its number or its alias. Returns whether it did.
fn select_result(items: &[Item], key: &mut Expr) -> bool {
    let select = Select { items: items.to_vec(), ..Select::default() };
    select.result_named_by(key).map(|result| *key = result.clone()).is_some()
}
