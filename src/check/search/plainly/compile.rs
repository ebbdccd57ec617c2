//! Turns a predicate into a test that we can evaluate, if it is one of those.

use itertools::Itertools;

use super::{Operand, Test};
use crate::data::schema::{Column, Kind, Pairing, Scope, Shape};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;
use crate::sql::query::{Binary, Expr, Model, Op, Slot};

/// How the names of the types with fractions begin.
const REAL_TYPES: [&str; 3] = ["REAL", "FLOAT", "DOUBLE"];
const WHOLE_TYPES: [&str; 4] = ["INT", "INTEGER", "BIGINT", "INT8"];

/// The columns of a model, as one side's engine has them.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub dialect: Dialect,
    pub scope: &'a Scope,
    pub pairing: Option<&'a Pairing>,
    pub model: &'a Model,
}

impl<'a> View<'a> {
    pub fn column(self, slot: Slot) -> &'a Column {
        let id = self.model.column_of(slot);
        self.pairing.and_then(|pairing| pairing.column(id)).unwrap_or(self.scope.column(id))
    }
}

pub struct Compiler<'a> {
    pub view: View<'a>,
    /// The value of an expression, if it depends on no row.
    pub constant: &'a dyn Fn(&Expr) -> Option<Value>,
}

impl Compiler<'_> {
    pub fn test(&self, expr: &Expr) -> Option<Test> {
        if let Some((op, left, right)) = expr.as_comparison() {
            return self.comparison(op, left, right);
        }
        let Expr::Apply(op, operands) = expr else { return None };
        match (op, &operands[..]) {
            (Op::Not, [inner]) => Some(Test::Not(Box::new(self.test(inner)?))),
            (Op::Binary(op @ (Binary::And | Binary::Or)), sides) => Some(Test::Joined {
                parts: sides.iter().map(|side| self.test(side)).collect::<Option<_>>()?,
                decisive: *op == Binary::Or,
            }),
            (Op::InList, [subject, listed @ ..]) => self.among(subject, listed).or_else(|| {
                let parts = listed.iter().map(|own| self.comparison(Binary::Equal, subject, own));
                Some(Test::Joined { parts: parts.collect::<Option<_>>()?, decisive: true })
            }),
            (Op::Between, [subject, low, high]) => {
                let low = self.comparison(Binary::GreaterOrEqual, subject, low)?;
                let high = self.comparison(Binary::LessOrEqual, subject, high)?;
                Some(Test::Joined { parts: vec![low, high], decisive: false })
            }
            (Op::Pattern("LIKE"), [subject, pattern]) => self.like(subject, pattern),
            _ => None,
        }
    }

    fn comparison(&self, op: Binary, left: &Expr, right: &Expr) -> Option<Test> {
        let sides = [self.side(left, right)?, self.side(right, left)?];
        Some(Test::Compare { op, sides, are_dated: self.is_dated(left) || self.is_dated(right) })
    }

    /// One side of a comparison, as it is seen beside the other.
    fn side(&self, own: &Expr, other: &Expr) -> Option<Operand> {
        let is_padded = matches!(self.shape(other), Some(Shape::Text { is_padded: true, .. }));
        let operand = match self.operand(own)? {
            // Letters and digits sort there as they do in lower case.
            Operand::Cell { slot, .. } if self.ignores_case(own) => {
                Operand::Folded(Box::new(Operand::Cell { slot, is_plain: true }), str::to_ascii_lowercase)
            }
            Operand::Constant(text) if self.ignores_case(other) && !text.is_null() => Operand::Constant(
                Value::text(text.as_str().filter(|own| own.is_ascii())?.to_ascii_lowercase()),
            ),
            operand => operand,
        };
        match operand {
            Operand::Constant(text) if is_padded && !text.is_null() => {
                Some(Operand::Constant(Value::text(text.as_str()?.trim_end_matches(' '))))
            }
            operand => Some(operand),
        }
    }

    fn among(&self, subject: &Expr, listed: &[Expr]) -> Option<Test> {
        let constant =
            |own| if let Operand::Constant(value) = self.side(own, subject)? { Some(value) } else { None };
        let mut values: Vec<Value> = listed.iter().map(constant).collect::<Option<_>>()?;
        values.sort_by(Value::sql_cmp);
        let is_of_one_class = !values.first()?.is_null() && values.iter().map(Value::class_rank).all_equal();
        (is_of_one_class && !self.is_dated(subject))
            .then_some(Test::Among(self.side(subject, &listed[0])?, values))
    }

    fn like(&self, subject: &Expr, pattern: &Expr) -> Option<Test> {
        let ignores_case = self.view.dialect.like_ignores_case() || self.ignores_case(subject);
        let is_plain =
            ignores_case || matches!(self.shape(subject), Some(Shape::Text { is_padded: false, .. }));
        let Operand::Constant(pattern) = self.operand(pattern)? else { return None };
        let pattern = pattern.as_str().filter(|pattern| is_plain && !pattern.contains(['_', '\\']))?;
        let pattern = if ignores_case { pattern.to_ascii_lowercase() } else { pattern.to_owned() };
        Some(Test::Like { subject: self.side(subject, subject)?, pattern, ignores_case })
    }

    fn operand(&self, expr: &Expr) -> Option<Operand> {
        let is_special = |part: &Expr| matches!(part, Expr::Apply(Op::Collate(_), _) | Expr::Keyword(_));
        if let Some(value) = (self.constant)(expr) {
            return (!expr.any(is_special)).then_some(Operand::Constant(value));
        }
        let boxed = |inner: &Expr| self.operand(inner).map(Box::new);
        match expr {
            Expr::Cell(slot) => {
                let column = self.column(expr)?;
                let is_known = self.is_dated(expr)
                    || matches!(column.shape(), Some(Shape::Text { ignores_case: false, .. }));
                let is_plain = column.compares_plainly() || (is_known && column.collation.is_none());
                Some(Operand::Cell { slot: *slot, is_plain })
            }
            Expr::Apply(Op::Tally, inner) => self.operand(&inner[0]),
            Expr::Apply(
                Op::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide)),
                sides,
            ) => {
                let (left, right) = (self.operand(&sides[0])?, self.operand(&sides[1])?);
                // A typed column may hold a whole number, and still divide with a fraction.
                let has_fraction = |part: &Expr| {
                    self.column(part).is_some_and(|own| own.typed.is_some() && own.kind != Kind::Integer)
                };
                let left = if *op == Binary::Divide
                    && (self.view.dialect.divides_exactly() || expr.any(has_fraction))
                {
                    Operand::Real(Box::new(left))
                } else {
                    left
                };
                Some(Operand::Arithmetic(*op, Box::new([left, right])))
            }
            Expr::Apply(Op::Cast(name), inner)
                if REAL_TYPES.iter().any(|own| name.to_ascii_uppercase().starts_with(own)) =>
            {
                boxed(&inner[0]).map(Operand::Real)
            }
            Expr::Apply(Op::Case { has_subject: false }, operands) => {
                // BETWEEN and IN repeat their subject, which would double the work with each level.
                let is_case = |part: &Expr| matches!(part, Expr::Apply(Op::Case { .. }, _));
                if operands.iter().tuples().any(|(when, _)| when.any(is_case)) {
                    return None;
                }
                let branches =
                    operands.iter().tuples().map(|(when, then)| self.test(when).zip(self.operand(then)));
                Some(Operand::Case(branches.collect::<Option<_>>()?, boxed(operands.last()?)?))
            }
            Expr::Apply(Op::Cast(name), inner)
                if WHOLE_TYPES.iter().any(|own| name.eq_ignore_ascii_case(own)) =>
            {
                boxed(&inner[0]).map(Operand::Whole)
            }
            Expr::Call(call) => self.call(&call.name, &call.arguments),
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Expr]) -> Option<Operand> {
        let boxed = |inner: &Expr| self.operand(inner).map(Box::new);
        let count = |expr: &Expr| {
            if let Expr::Literal(Value::Integer(count)) = expr { usize::try_from(*count).ok() } else { None }
        };
        match (name, arguments) {
            ("abs", [number]) => boxed(number).map(Operand::Magnitude),
            ("lower", [text]) => Some(Operand::Folded(boxed(text)?, str::to_ascii_lowercase)),
            ("upper", [text]) => Some(Operand::Folded(boxed(text)?, str::to_ascii_uppercase)),
            ("substr" | "substring", [text, start, length]) => {
                let start = count(start)?.checked_sub(1)?;
                Some(Operand::Part(boxed(text)?, start..start.checked_add(count(length)?)?))
            }
            ("coalesce" | "ifnull", _) => {
                arguments.iter().map(|own| self.operand(own)).collect::<Option<_>>().map(Operand::FirstKnown)
            }
            _ => None,
        }
    }

    fn column(&self, expr: &Expr) -> Option<&Column> {
        let Expr::Cell(slot) = expr else { return None };
        Some(self.view.column(*slot))
    }

    fn shape(&self, expr: &Expr) -> Option<&Shape> {
        self.column(expr)?.shape()
    }

    /// MySQL also compares an ENUM as its text.
    fn ignores_case(&self, expr: &Expr) -> bool {
        let is_blind = |shape: &Shape| shape.ignores_case() || matches!(shape, Shape::Enum(_));
        self.view.dialect.has_blind_collations() && self.shape(expr).is_some_and(is_blind)
    }

    fn is_dated(&self, expr: &Expr) -> bool {
        matches!(self.shape(expr), Some(Shape::Date | Shape::Timestamp { .. }))
    }
}
