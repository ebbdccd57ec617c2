//! What stands beside a parameter in an expression. A token, which is a text of our own, holds the parameter's place.

use crate::data::value::Value;
use crate::sql::query::{Binary, Expr, Op};

/// Functions whose later arguments are like their first. Those of any other are taken for numbers first.
const ALIKE: [&str; 11] = [
    "coalesce", "ifnull", "nullif", "greatest", "least", "min", "max", "concat", "replace", "instr", "strpos",
];

/// A double has no more decimals to round away.
const MOST_DECIMALS: i64 = 12;
/// The length of the usual VARCHAR.
const LONGEST_TEXT: i64 = 255;

/// The innermost expression without a token that `token` is compared or combined with. `Some(None)` for a number.
pub fn partner<'e>(
    expr: &'e Expr,
    token: &Value,
    is_known: &dyn Fn(&Expr) -> bool,
) -> Option<Option<&'e Expr>> {
    let (operands, holds) = (expr.children(), |own: &Expr| holds(own, token));
    let at = operands.iter().position(|own| holds(own))?;
    let other = operands.iter().copied().find(|own| is_known(own));
    if let Expr::Apply(Op::Row, parts) = operands[at]
        && let Some(Expr::Apply(Op::Row, partners)) = other
    {
        return Some(partners.get(parts.iter().position(holds)?));
    }
    // What stands in `lower(:a) = lower(b)` is like `b`.
    if let (Expr::Call(call), Some(Expr::Call(twin))) = (operands[at], other)
        && call.name == twin.name
        && let Some(argument @ Expr::Cell(_)) =
            call.arguments.iter().position(holds).and_then(|at| twin.arguments.get(at))
    {
        return Some(Some(argument));
    }
    partner(operands[at], token, is_known).or(match expr {
        Expr::Apply(Op::Binary(Binary::And | Binary::Or | Binary::Concat), _) => None,
        // The test of a parameter for NULL tells nothing of its type.
        _ if expr.is_test() || matches!(expr, Expr::Apply(Op::Case { has_subject: true }, _)) => {
            other.map(Some)
        }
        Expr::Call(call) if ALIKE.contains(&call.name.as_str()) => {
            other.filter(|own| !own.slots().is_empty()).map(Some)
        }
        Expr::Apply(Op::Binary(_) | Op::Interval(_), _) => Some(None),
        Expr::Call(_) if at > 0 => Some(None),
        _ => None,
    })
}

fn is_token(expr: &Expr, token: &Value) -> bool {
    match expr {
        Expr::Apply(Op::Cast(_), operands) => is_token(&operands[0], token),
        _ => matches!(expr, Expr::Literal(value) if value == token),
    }
}

pub fn holds(expr: &Expr, token: &Value) -> bool {
    expr.any(|part| is_token(part, token))
}

/// Whether `expr` compares the token itself with `other`, and not something that is computed from it.
pub fn compares(expr: &Expr, token: &Value, other: &Expr) -> bool {
    expr.any(|part| {
        let operands = part.children();
        part.is_test() && operands.contains(&other) && operands.iter().any(|own| is_token(own, token))
    })
}

/// Values of any type that a function which takes the token and a number may cut: as a bound, as decimals or as a length.
pub fn cut_by_calls(expr: &Expr, token: &Value) -> Vec<Value> {
    let mut values = Vec::new();
    expr.walk(&mut |part| {
        let Expr::Call(call) = part else { return };
        let arguments =
            call.arguments.iter().filter(|_| call.arguments.iter().any(|own| is_token(own, token)));
        for argument in arguments.rev() {
            let &Expr::Literal(Value::Integer(number)) = argument else { continue };
            values.extend(
                (0..=MOST_DECIMALS)
                    .contains(&number)
                    .then(|| Value::Real(1.0 + 1.0 / 10_f64.powi(number as i32 + 1))),
            );
            values.extend(
                (0..=LONGEST_TEXT).contains(&number).then(|| Value::text("a".repeat(number as usize + 1))),
            );
            values.extend([number.saturating_add(1), number.saturating_sub(1)].map(Value::Integer));
        }
    });
    values
}
