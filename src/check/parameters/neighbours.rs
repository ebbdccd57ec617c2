//! The values that the columns, constants and computations beside a parameter suggest for it.

use itertools::Itertools;

use super::partners;
use crate::check::search::Guide;
use crate::data::line;
use crate::data::schema::{Column, Kind, Shape};
use crate::data::state::ColumnId;
use crate::data::value::Value;
use crate::engine::Source;
use crate::sql::query::{Expr, Model, Printer};

/// So many of a column's plain values come before those at the edges of the queries' own constants.
pub const PLAIN: usize = 3;
pub const MOST_VALUES: usize = 10;

pub struct Neighbours<'a> {
    pub source: &'a Source,
    /// Of the statements with a token in each parameter's place.
    pub model: &'a Model,
    pub guide: &'a Guide<'a>,
    pub tokens: &'a [Value],
}

/// As an engine with types reads it: a truth is no number there.
fn spelled(column: &Column, value: &Value) -> Value {
    match value {
        Value::Integer(truth) if column.shape() == Some(&Shape::Boolean) => {
            Value::text((*truth != 0).to_string())
        }
        Value::Integer(_) | Value::Real(_) if column.kind == Kind::Other => Value::text(value.to_string()),
        _ => value.clone(),
    }
}

impl Neighbours<'_> {
    pub fn values_near(&self, token: &Value) -> Vec<Value> {
        let model = self.model;
        let is_known = |own: &Expr| {
            *own != Expr::Literal(Value::Null) && !self.tokens.iter().any(|token| partners::holds(own, token))
        };
        let all = model
            .atoms
            .iter()
            .map(|atom| &atom.expr)
            .chain(&model.values)
            .chain(model.computations.iter().map(|own| &own.expr));
        let partners =
            all.clone().filter_map(|expr| partners::partner(expr, token, &is_known)).flatten().collect_vec();
        // A column that it is compared with as it stands gives it its type.
        let columns = || partners.iter().copied().filter(|own| self.column_of(own).is_some());
        let typing = columns()
            .filter(|own| all.clone().any(|expr| partners::compares(expr, token, own)))
            .collect_vec();
        let of_partner = |partner: &&Expr| {
            let typed_by =
                typing.first().filter(|_| !typing.contains(partner)).and_then(|own| self.column_of(own));
            let values = self.values_of(partner).into_iter();
            values
                .filter(|value| typed_by.is_none_or(|id| self.unchanged_in(id, value).is_some()))
                .collect_vec()
        };
        // A column says more than a constant does.
        let mut lists =
            partners.iter().sorted_by_key(|own| own.slots().is_empty()).map(of_partner).collect_vec();
        if let Some(id) = typing.iter().copied().chain(columns()).find_map(|own| self.column_of(own)) {
            let cut = all.flat_map(|expr| partners::cut_by_calls(expr, token));
            lists.push(cut.filter(|value| self.unchanged_in(id, value).is_some()).collect());
        }
        let turns = (0..MOST_VALUES).cartesian_product(&lists).filter_map(|(nth, own)| own.get(nth).cloned());
        turns.filter(|own| !own.is_null()).unique().collect()
    }

    fn column_of(&self, expr: &Expr) -> Option<ColumnId> {
        if let Expr::Cell(slot) = expr { Some(self.model.column_of(*slot)) } else { None }
    }

    /// The value as the column holds it, if it is of the column's kind and loses nothing there.
    fn unchanged_in(&self, id: ColumnId, value: &Value) -> Option<Value> {
        let domain = &self.guide.domains[id];
        let is_alike = value.as_str().is_some() == domain.plain[0].as_str().is_some();
        domain.admit(value).filter(|fitted| is_alike && fitted.sql_cmp(value).is_eq())
    }

    fn values_of(&self, partner: &Expr) -> Vec<Value> {
        match partner {
            Expr::Literal(value) => {
                let other = value.as_f64().map_or(Value::text("a"), |own| Value::number(own + 1.0));
                [value.clone(), other].into_iter().chain(line::successor(value, 1)).collect()
            }
            Expr::Cell(slot) => self.values_in(self.model.column_of(*slot)),
            _ => self.results_of(partner),
        }
    }

    fn values_in(&self, id: ColumnId) -> Vec<Value> {
        let (domain, column) = (&self.guide.domains[id], self.guide.scope.column(id));
        let numbers = [Value::Integer(0), Value::Integer(-1), Value::Real(1.5)];
        let edges = numbers.into_iter().chain(["", "%", "A", " a"].map(Value::text));
        let edges = edges.filter_map(|own| self.unchanged_in(id, &own));
        let values =
            domain.plain.iter().take(PLAIN).cloned().chain(domain.hinted.iter().cloned().interleave(edges));
        values
            .filter(|own| {
                column.kind != Kind::Boolean || !matches!(own, Value::Integer(..0 | 2..) | Value::Real(_))
            })
            .map(|own| if self.source.dialect().is_strictly_typed() { spelled(column, &own) } else { own })
            .collect()
    }

    /// What the engine makes of an expression on plain values of its columns.
    fn results_of(&self, expr: &Expr) -> Vec<Value> {
        let (dialect, model, guide) = (self.source.dialect(), self.model, self.guide);
        let result = |nth: usize| {
            let cell = |slot| {
                let id = model.column_of(slot);
                let (plain, column) = (&guide.domains[id].plain, guide.scope.column(id));
                let literal = dialect.literal_for(column, &plain[nth % plain.len()]);
                let typed = column.typed.as_ref().filter(|_| dialect.is_strictly_typed());
                typed.map_or(format!("({literal})"), |typed| format!("CAST({literal} AS {})", typed.sql))
            };
            let sql = format!("SELECT {}", Printer { cell: &cell, ..model.printer() }.expr(expr));
            self.source.vet_and_run(&sql).ok()?.values.pop()
        };
        let mut values = (0..PLAIN).filter_map(result).unique().collect_vec();
        // A count of one row is always 1, and so is the length of a plain text.
        if let Some(Value::Integer(first)) = values.first().cloned() {
            values.extend([first.saturating_add(1), first.saturating_add(2), 0].map(Value::Integer));
        }
        values
    }
}
