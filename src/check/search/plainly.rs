//! Evaluates the commonest predicates without the engine, which on a server saves a round trip for each value.
//!
//! It answers only where no conversion or collation is involved. Its answers steer the search, and judge nothing.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::data::calendar::Moment;
use crate::data::schema::{Column, Scope, Shape};
use crate::data::value::Value;
use crate::sql::query::{Binary, Expr, Model, Op, Slot};

pub trait Constants {
    /// The value of an expression, if it depends on no row.
    fn value_of(&self, expr: &Expr) -> Option<Value>;
}

/// In each result, the outer `None` leaves the question to the engine, and an inner one is NULL.
pub struct Plainly<'s, 'v> {
    pub scope: &'s Scope,
    pub model: &'s Model,
    pub read: &'s dyn Fn(Slot) -> &'v Value,
    pub constants: &'s dyn Constants,
}

impl<'s, 'v: 's> Plainly<'s, 'v> {
    pub fn truth(&self, expr: &'s Expr) -> Option<Option<bool>> {
        if let Some((op, left, right)) = expr.as_comparison() {
            return self.compared(op, left, right);
        }
        // One part with the decisive truth decides. Without one, a NULL makes the whole NULL.
        let joined = |parts: &mut dyn Iterator<Item = Option<Option<bool>>>, decisive: bool| {
            let mut whole = Some(!decisive);
            for part in parts {
                match part? {
                    Some(truth) if truth == decisive => return Some(Some(decisive)),
                    truth => whole = whole.and(truth),
                }
            }
            Some(whole)
        };
        let Expr::Apply(op, operands) = expr else { return None };
        match (op, &operands[..]) {
            (Op::Not, [inner]) => Some(self.truth(inner)?.map(|truth| !truth)),
            (Op::InList, [subject, listed @ ..]) => {
                joined(&mut listed.iter().map(|own| self.compared(Binary::Equal, subject, own)), true)
            }
            (Op::Between, [subject, low, high]) => {
                let ends = [(Binary::GreaterOrEqual, low), (Binary::LessOrEqual, high)];
                joined(&mut ends.into_iter().map(|(op, end)| self.compared(op, subject, end)), false)
            }
            (Op::Pattern("LIKE"), [subject, pattern]) => self.like(subject, pattern),
            _ => None,
        }
    }

    /// The two sides of a comparison, as it sees them.
    pub fn sides(&self, left: &'s Expr, right: &'s Expr) -> Option<[Cow<'s, Value>; 2]> {
        let is_padded = |side| matches!(self.shape(side), Some(Shape::Text { is_padded: true, .. }));
        let side = |own: &'s Expr, other: &'s Expr| match self.value(own)? {
            value if is_padded(other) && self.column(own).is_none() && !value.is_null() => {
                Some(Cow::Owned(Value::text(value.as_str()?.trim_end_matches(' '))))
            }
            value => Some(value),
        };
        Some([side(left, right)?, side(right, left)?])
    }

    fn column(&self, expr: &Expr) -> Option<&'s Column> {
        let Expr::Cell(slot) = expr else { return None };
        Some(self.scope.column(self.model.column_of(*slot)))
    }

    fn shape(&self, expr: &Expr) -> Option<&'s Shape> {
        self.column(expr)?.shape()
    }

    fn value(&self, expr: &'s Expr) -> Option<Cow<'s, Value>> {
        match expr {
            Expr::Literal(value) => Some(Cow::Borrowed(value)),
            Expr::Cell(slot) => {
                let column = self.column(expr)?;
                let is_known = matches!(
                    column.shape(),
                    Some(Shape::Date | Shape::Timestamp { .. } | Shape::Text { ignores_case: false, .. })
                );
                let value = (self.read)(*slot);
                let is_plain = column.compares_plainly() || (is_known && column.collation.is_none());
                (is_plain || value.is_null()).then_some(Cow::Borrowed(value))
            }
            Expr::Apply(Op::Binary(op @ (Binary::Add | Binary::Subtract | Binary::Multiply)), sides) => {
                let whole = |side| match *self.value(side)? {
                    Value::Integer(number) => i16::try_from(number).ok(),
                    _ => None,
                };
                // What the narrowest integers hold overflows nowhere.
                let result = whole(&sides[0]).zip(whole(&sides[1])).and_then(|(left, right)| match op {
                    Binary::Add => left.checked_add(right),
                    Binary::Subtract => left.checked_sub(right),
                    _ => left.checked_mul(right),
                });
                result
                    .map(|number| Value::Integer(number.into()))
                    .or_else(|| self.constant(expr))
                    .map(Cow::Owned)
            }
            _ => self.constant(expr).map(Cow::Owned),
        }
    }

    fn constant(&self, expr: &Expr) -> Option<Value> {
        self.constants
            .value_of(expr)
            .filter(|_| !expr.any(|part| matches!(part, Expr::Apply(Op::Collate(_), _) | Expr::Keyword(_))))
    }

    fn compared(&self, op: Binary, left: &'s Expr, right: &'s Expr) -> Option<Option<bool>> {
        let [a, b] = self.sides(left, right)?;
        if a.is_null() || b.is_null() {
            let both = a.is_null() && b.is_null();
            return Some(matches!(op, Binary::Is | Binary::IsNot).then_some(both == (op == Binary::Is)));
        }
        let is_dated = |side| matches!(self.shape(side), Some(Shape::Date | Shape::Timestamp { .. }));
        let order = if is_dated(left) || is_dated(right) {
            let moment = |value: &Value| {
                Moment::parse(value.as_str()?).map(|own| (own.date, own.time.unwrap_or_default()))
            };
            moment(&a)?.cmp(&moment(&b)?)
        } else {
            (a.class_rank() == b.class_rank()).then(|| a.sql_cmp(&b))?
        };
        let wanted: fn(Ordering) -> bool = match op {
            Binary::Equal | Binary::Is => Ordering::is_eq,
            Binary::Less => Ordering::is_lt,
            Binary::LessOrEqual => Ordering::is_le,
            Binary::Greater => Ordering::is_gt,
            Binary::GreaterOrEqual => Ordering::is_ge,
            _ => Ordering::is_ne,
        };
        Some(Some(wanted(order)))
    }

    /// Only for a typed column, whose LIKE minds case, and for a pattern whose only wildcard is `%`.
    fn like(&self, subject: &'s Expr, pattern: &'s Expr) -> Option<Option<bool>> {
        self.shape(subject).filter(|shape| matches!(shape, Shape::Text { is_padded: false, .. }))?;
        let (text, pattern) = (self.value(subject)?, self.value(pattern)?);
        if text.is_null() {
            return Some(None);
        }
        let pattern = pattern.as_str().filter(|pattern| !pattern.contains(['_', '\\']))?;
        Some(Some(is_like(text.as_str()?, pattern)))
    }
}

fn is_like(text: &str, pattern: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('%') else { return text == pattern };
    let (middle, last) = rest.rsplit_once('%').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('%').try_fold(inner, |left, part| Some(left.split_once(part)?.1)))
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::is_like;

    #[test]
    fn the_parts_of_a_pattern_come_in_order_and_do_not_overlap() {
        let cases = [
            ("abc", "a%c", true),
            ("a", "a%a", false),
            ("xbay", "%a%b%", false),
            ("", "%%", true),
            ("ab", "a", false),
        ];
        for (text, pattern, expected) in cases {
            assert_eq!(is_like(text, pattern), expected, "{text} LIKE {pattern}");
        }
    }
}
