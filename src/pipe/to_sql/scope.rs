//! What an expression in a pipe means, by GoogleSQL's rules for names.

use std::cell::Cell;

use itertools::Itertools;

use super::block::{Block, Column, column_of};
use super::{Compiler, NODE_LIMIT};
use crate::pipe::portability::Type;
use crate::pipe::refusal::{Translated, invalid, unsupported};
use crate::pipe::spelling;
use crate::pipe::tables::same_name;
use crate::sql::query::tree::{Binary, Expr, Join, Name, Op, Source};
use crate::sql::tokens::ROWID_NAMES;

pub struct Scope<'a> {
    pub block: &'a Block,
    pub outer: Option<&'a Scope<'a>>,
    /// A standard SELECT's results, which come before its columns outside aggregates.
    pub results: &'a [Column],
    /// Set when a computed column would change its meaning if it were written out: an aggregate in a subquery, or a
    /// COLLATE in an operand, where it would overrule the other side as a column's collation does not.
    pub needs_sealing: Cell<bool>,
}

/// What an operator's expressions may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allowed {
    Scalars,
    Windows,
    Aggregates,
    Both,
}

pub fn only_one<'c>(columns: &'c [Column], name: &str) -> Translated<Option<&'c Column>> {
    let found = columns.iter().filter(|column| column.is_called(name)).at_most_one();
    found.or_else(|_| invalid(format!("the column name {name} is ambiguous")))
}

impl<'a> Scope<'a> {
    pub fn new(block: &'a Block, outer: Option<&'a Self>) -> Self {
        Self { block, outer, results: &[], needs_sealing: Cell::new(false) }
    }

    pub fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| scope.outer)
    }

    fn own_column(&self, Name { table, column, .. }: &Name) -> Translated<Option<Column>> {
        let ranges = &self.block.ranges;
        let range = |name: &str| ranges.iter().find(|range| same_name(&range.name, name));
        let (columns, stored) = match (table, range(table.as_ref().unwrap_or(column))) {
            (Some(_), Some(range)) => (&range.columns, range.stored.as_deref()),
            (Some(table), None) if self.block.columns.iter().any(|own| own.is_called(table)) => {
                return invalid(format!("{table} is a column here, and has no field {column}"));
            }
            (Some(_), None) => return Ok(None),
            (None, Some(_)) => {
                return invalid(format!("{column} is a table here; name its column as {column}.{column}"));
            }
            (None, None) => (
                &self.block.columns,
                ranges.iter().exactly_one().ok().and_then(|range| range.stored.as_deref()),
            ),
        };
        let rowid = stored.filter(|_| ROWID_NAMES.iter().any(|rowid| same_name(rowid, column)));
        let rowid = rowid.map(|stored| Column::unnamed(column_of(Some(stored), column)));
        match (only_one(columns, column)?.cloned().or(rowid), table) {
            (None, Some(table)) => invalid(format!("{table} has no column {column}")),
            (found, _) => Ok(found),
        }
    }

    fn resolve(&self, name: &Name) -> Translated<Column> {
        if let Some(result) = only_one(self.results, &name.column)?.filter(|_| name.table.is_none()) {
            return Ok(result.clone());
        }
        for (level, scope) in self.outward().enumerate() {
            if let Some(column) = scope.own_column(name)? {
                scope.needs_sealing.set(scope.needs_sealing.get() || (level > 0 && !column.is_stored()));
                return Ok(column);
            }
        }
        match &name.table {
            Some(table) => invalid(format!(
                "there is no table {table} here; aliases end at SELECT, AGGREGATE and set operations"
            )),
            None => invalid(format!("there is no column {} here", name.column)),
        }
    }

    /// Whether a bound name is one of this block's.
    pub fn owns(&self, name: &Expr) -> bool {
        fn is_among(joins: &[Join], table: &Option<String>) -> bool {
            joins.iter().any(|join| {
                if let Source::Nested(inner) = &join.source {
                    is_among(inner, table)
                } else {
                    join.alias == *table
                }
            })
        }
        matches!(name, Expr::Name(name) if is_among(&self.block.from, &name.table))
    }

    /// SQLite would give an aggregate that reads only an outer pipe's columns to that pipe.
    fn reads_only_outer_columns(&self, aggregate: &Expr) -> bool {
        let mut names = Vec::new();
        aggregate.visit(&mut |part| names.extend(matches!(part, &Expr::Name(_)).then_some(part)));
        let is_read = |scope: &Self| names.iter().any(|name| scope.owns(name));
        self.outward().skip(1).any(is_read) && !is_read(self)
    }
}

impl Compiler<'_> {
    pub fn bind(&mut self, expr: &Expr, scope: &Scope<'_>, allowed: Allowed) -> Translated<Column> {
        let name = if let Expr::Name(name) = expr { Some(name.column.clone()) } else { None };
        let mut value = expr.clone();
        let kind = self.rewrite(&mut value, scope, allowed)?;
        Ok(Column { name, value, kind })
    }

    pub fn condition(&mut self, condition: &Expr, scope: &Scope<'_>, allowed: Allowed) -> Translated<Expr> {
        let bound = self.bind(condition, scope, allowed)?;
        self.portability.require(Type::Boolean, [bound.kind]);
        Ok(bound.value)
    }

    fn rewrite(&mut self, expr: &mut Expr, scope: &Scope<'_>, allowed: Allowed) -> Translated<Type> {
        self.spend(1)?;
        match expr {
            Expr::Name(name) => {
                let column = scope.resolve(name)?;
                if column.name.is_none() {
                    self.portability.note("rowid", "GoogleSQL has no rowid");
                }
                self.spend(column.value.size())?;
                *expr = column.value;
                return Ok(column.kind);
            }
            // A column may be called TRUE.
            Expr::Keyword(word) if !word.starts_with("CURRENT") => {
                *expr = Expr::integer((word == "TRUE").into());
                return Ok(Type::Boolean);
            }
            Expr::Apply(Op::Binary(Binary::Is | Binary::IsNot), sides)
                if matches!(sides[1], Expr::Keyword(_)) =>
            {
                return self.rewrite(&mut sides[0], scope, allowed).map(|_| Type::Boolean);
            }
            _ => {}
        }
        let name = if let Expr::Call(call) = expr { call.name.to_ascii_uppercase() } else { String::new() };
        let aggregates =
            !expr.is_window() && !name.is_empty() && spelling::to_sqlite(expr.clone())?.is_aggregate();
        let inside = match allowed {
            Allowed::Scalars | Allowed::Windows if aggregates => {
                return invalid(format!(
                    "the aggregate {name} may stand only in AGGREGATE, and not inside another"
                ));
            }
            Allowed::Scalars | Allowed::Aggregates if expr.is_window() => {
                return invalid(format!("the window function {name} may not stand here"));
            }
            Allowed::Both if expr.is_window() => Allowed::Aggregates,
            _ if aggregates || expr.is_window() => Allowed::Scalars,
            _ => allowed,
        };
        let without_results = Scope::new(scope.block, scope.outer);
        let scope = if aggregates && !scope.results.is_empty() { &without_results } else { scope };
        let (sets_collation, mut types) = (matches!(expr, Expr::Apply(Op::Collate(_), _)), Vec::new());
        for child in expr.children_mut() {
            let is_column = matches!(child, Expr::Name(_));
            types.push(self.rewrite(child, scope, inside)?);
            if is_column && !sets_collation && child.written_collation().is_some() {
                scope.needs_sealing.set(true);
            }
        }
        let kind = if expr.subquery().is_some() {
            self.subquery(expr, &types, scope)?
        } else {
            self.portability.type_of(expr, &types)
        };
        if aggregates && scope.reads_only_outer_columns(expr) {
            return unsupported("an aggregate of an outer query's columns");
        }
        *expr = spelling::to_sqlite(std::mem::replace(expr, Expr::integer(0)))?;
        // Some functions repeat an argument, so a nest of them doubles at each level.
        if !name.is_empty() && expr.size() > NODE_LIMIT {
            return unsupported("a query of this size");
        }
        Ok(kind)
    }

    fn subquery(&mut self, expr: &mut Expr, subject: &[Type], scope: &Scope<'_>) -> Translated<Type> {
        let (is_tested, is_scalar) = (matches!(expr, Expr::Exists(_)), matches!(expr, Expr::Scalar(_)));
        let Some(query) = expr.subquery_mut() else { return Ok(Type::Unknown) };
        let (mut block, with) = self.pipe(query, Some(scope))?;
        let kind = block.columns[0].kind;
        match &mut block.columns[..] {
            _ if is_tested && (block.is_distinct || block.group.is_some()) => {}
            _ if is_tested => block.columns = vec![Column::unnamed(Expr::integer(1))],
            [Column { value: Expr::Apply(Op::Row, parts), .. }] => {
                block.columns = parts.drain(..).map(Column::unnamed).collect()
            }
            [_] => {}
            several => {
                return invalid(format!(
                    "a subquery in an expression must give one column, not {}",
                    several.len()
                ));
            }
        }
        let gives_one_row = block.group.as_ref().is_some_and(Vec::is_empty)
            || block.from.is_empty()
            || block.limit.as_ref().is_some_and(|(limit, _)| *limit == Expr::integer(1));
        if is_scalar && !gives_one_row {
            self.portability.note(
                "scalar_subquery",
                "GoogleSQL fails if a scalar subquery gives several rows, where SQLite takes the first",
            );
        }
        self.portability.require(kind, subject.iter().copied());
        *query = super::finish((block, with));
        Ok(if is_scalar { kind } else { Type::Boolean })
    }
}
