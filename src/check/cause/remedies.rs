//! Edits that each take away one way in which engines differ, by making a query behave as the others do.

use itertools::Itertools;

use crate::data::calendar::Moment;
use crate::data::schema::{Column, Kind, Scope, Shape};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;
use crate::sql::query::tree::{Editor, Query, Select, Sort};
use crate::sql::query::{Binary, Expr, Op};

/// A quotient of this type has more decimals than any tolerance sees.
const LONG_DECIMAL: &str = "DECIMAL(45, 20)";
const NULL: Expr = Expr::Literal(Value::Null);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    LongDecimals,
    /// Long decimals too.
    Remainders,
    NullsLowest,
    NullsSpread,
    Characters,
    /// Where a text meets a number, the number becomes a text.
    CompareAsText,
    /// Where a text meets a number or a moment, the text becomes one.
    CompareAsValues,
    /// A constant is rounded as the column of single precision that it meets was.
    CompareAsSingles,
    NoRounding,
    /// Whatever is computed from a date is NULL.
    NoDates,
}

struct Remedying<'a> {
    remedy: Remedy,
    dialect: Dialect,
    scope: &'a Scope,
}

impl Remedy {
    pub fn applied(self, dialect: Dialect, scope: &Scope, query: &Query) -> Query {
        let mut query = query.clone();
        query.edit(&mut Remedying { remedy: self, dialect, scope });
        query
    }
}

fn wrap(expr: &mut Expr, around: impl FnOnce(Expr) -> Expr) {
    *expr = around(std::mem::replace(expr, NULL));
}

fn cast(expr: &mut Expr, name: &str) {
    wrap(expr, |own| Expr::cast(own, name));
}

impl Remedying<'_> {
    /// That of a literal or a column.
    fn kind(&self, expr: &Expr) -> Option<Kind> {
        match expr {
            Expr::Literal(Value::Text(_)) => Some(Kind::Text),
            Expr::Literal(literal) => literal.as_f64().map(|_| Kind::Number),
            _ => Some(self.column(expr)?.kind),
        }
    }

    /// The first with that name.
    fn column(&self, expr: &Expr) -> Option<&Column> {
        let Expr::Name(name) = expr else { return None };
        self.scope.tables.iter().find_map(|own| Some(own.column(own.active_named(&name.column)?)))
    }

    fn divide(&self, expr: &mut Expr) {
        let (is_mysql, keeps_remainders) =
            (self.dialect == Dialect::Mysql, self.remedy == Remedy::Remainders);
        if keeps_remainders
            && let Expr::Apply(op, _) = expr
            && *op == Op::Operator("DIV".to_owned())
        {
            *op = Op::Binary(Binary::Divide);
        }
        match expr {
            Expr::Apply(Op::Binary(Binary::Divide), sides) if is_mysql => cast(&mut sides[0], LONG_DECIMAL),
            Expr::Apply(Op::Binary(Binary::Divide), sides) if keeps_remainders => {
                wrap(&mut sides[0], |own| {
                    Expr::binary(Binary::Multiply, own, Expr::Literal(Value::Real(1.0)))
                });
            }
            Expr::Call(call) if is_mysql && call.name == "avg" => {
                call.arguments.iter_mut().for_each(|own| cast(own, LONG_DECIMAL));
            }
            _ => {}
        }
    }

    fn spread_nulls(expr: &mut Expr) {
        let Expr::Call(call) = expr else { return };
        if ["concat", "greatest", "least"].contains(&call.name.as_str()) {
            let tests = call.arguments.iter().map(|own| Expr::binary(Binary::Is, own.clone(), NULL));
            if let Some(has_null) = tests.reduce(|a, b| Expr::binary(Binary::Or, a, b)) {
                wrap(expr, |own| Expr::Apply(Op::Case { has_subject: false }, vec![has_null, NULL, own]));
            }
        }
    }

    fn compare(&self, operands: &mut [Expr]) {
        let kinds = operands.iter().map(|own| self.kind(own)).collect_vec();
        let has = |test: fn(Kind) -> bool| kinds.iter().flatten().copied().any(test);
        let (has_text, has_number) = (has(|own| own == Kind::Text), has(Kind::is_numeric));
        let has_single =
            operands.iter().any(|own| self.column(own).and_then(Column::shape) == Some(&Shape::Single));
        for (operand, kind) in operands.iter_mut().zip(&kinds) {
            match (self.remedy, self.dialect, *kind) {
                (Remedy::CompareAsText, Dialect::Mysql, Some(own)) if own.is_numeric() && has_text => {
                    cast(operand, "CHAR")
                }
                (Remedy::CompareAsSingles, dialect, Some(Kind::Number)) if has_single => {
                    cast(operand, if dialect == Dialect::Mysql { "FLOAT" } else { "REAL" });
                }
                (Remedy::CompareAsValues, Dialect::Sqlite, Some(Kind::Text)) if has_number => {
                    cast(operand, "NUMERIC")
                }
                (Remedy::CompareAsValues, Dialect::Sqlite, Some(own))
                    if is_dated(own, operand) && has(Kind::is_dated) =>
                {
                    wrap(operand, |own| Expr::call("datetime", vec![own]));
                }
                _ => {}
            }
        }
    }

    fn unround(&self, expr: &mut Expr) {
        let operand = match expr {
            Expr::Call(call) if ["round", "trunc", "truncate"].contains(&call.name.as_str()) => {
                call.arguments.first()
            }
            Expr::Apply(Op::Cast(name), operand) => {
                let name = name.to_ascii_uppercase();
                let rounds = name.contains("INT") || name.contains("SIGNED") || name.contains(',');
                operand.first().filter(|own| rounds && self.kind(own) != Some(Kind::Text))
            }
            _ => None,
        };
        if let Some(operand) = operand.cloned() {
            *expr = operand;
        }
    }

    fn drop_dates(&self, expr: &mut Expr) {
        let computes = match &*expr {
            Expr::Call(call) => !call.is_aggregate() && call.over.is_none(),
            other => {
                matches!(other, Expr::Apply(Op::Binary(Binary::Add | Binary::Subtract) | Op::Cast(_), _))
            }
        };
        // The inner ones are gone already.
        if computes
            && expr
                .children()
                .into_iter()
                .any(|own| *own == NULL || self.kind(own).is_some_and(Kind::is_dated))
        {
            *expr = NULL;
        }
    }

    /// MySQL cannot say where NULL goes, and puts it lowest.
    fn sorts<'s>(&self, sorts: impl IntoIterator<Item = &'s mut Sort>) {
        if self.remedy == Remedy::NullsLowest && self.dialect != Dialect::Mysql {
            sorts.into_iter().for_each(|sort| sort.nulls_first = Some(!sort.descending));
        }
    }
}

fn is_dated(kind: Kind, expr: &Expr) -> bool {
    kind.is_dated() || matches!(expr, Expr::Literal(own) if own.as_str().and_then(Moment::parse).is_some())
}

impl Editor for Remedying<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        match (self.remedy, &mut *expr) {
            (Remedy::LongDecimals | Remedy::Remainders, _) => self.divide(expr),
            (Remedy::NullsLowest, Expr::Call(call)) => {
                self.sorts(&mut call.order);
                self.sorts(call.over.iter_mut().flat_map(|over| &mut over.order));
            }
            (Remedy::NullsSpread, _) if self.dialect != Dialect::Mysql => Self::spread_nulls(expr),
            (Remedy::Characters, Expr::Call(call))
                if self.dialect == Dialect::Mysql && call.name == "length" =>
            {
                "char_length".clone_into(&mut call.name);
            }
            (
                Remedy::CompareAsText | Remedy::CompareAsValues | Remedy::CompareAsSingles,
                Expr::Apply(op, operands),
            ) if matches!(op, Op::Between | Op::InList)
                || matches!(&*op, Op::Binary(own) if own.is_comparison()) =>
            {
                self.compare(operands);
            }
            (Remedy::NoRounding, _) => self.unround(expr),
            (Remedy::NoDates, _) => self.drop_dates(expr),
            _ => {}
        }
    }

    fn select(&mut self, select: &mut Select) {
        self.sorts(select.windows.iter_mut().flat_map(|(_, window)| &mut window.order));
    }

    fn query(&mut self, query: &mut Query) {
        self.sorts(&mut query.order);
    }
}
