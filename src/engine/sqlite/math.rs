//! SQLite's math functions. The bundled build leaves them out, and a build flag would not survive `cargo install`.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};

use super::binding::{Bound, argument, owned};
use crate::data::value::Value;

pub const PURE: FunctionFlags = FunctionFlags::SQLITE_UTF8
    .union(FunctionFlags::SQLITE_DETERMINISTIC)
    .union(FunctionFlags::SQLITE_INNOCUOUS);

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 20] = [
    ("acos", f64::acos),
    // The square of a larger number would overflow, and the 1 beside it no longer counts.
    ("acosh", |x| if x > 1e150 { x.ln() + std::f64::consts::LN_2 } else { x.acosh() }),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", |x| x * (180.0 / std::f64::consts::PI)),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

/// These return an integer unchanged.
const ROUNDING: [(&str, Unary); 4] =
    [("ceil", f64::ceil), ("ceiling", f64::ceil), ("floor", f64::floor), ("trunc", f64::trunc)];

const BINARY: [(&str, Binary); 5] = [
    ("atan2", f64::atan2),
    ("log", |base, x| if base == 1.0 { f64::NAN } else { positive(x).ln() / positive(base).ln() }),
    ("mod", |a, b| a % b),
    ("pow", f64::powf),
    ("power", f64::powf),
];

/// The names of those that give a real for an integer too.
pub fn making_reals() -> impl Iterator<Item = &'static str> {
    UNARY.map(|(name, _)| name).into_iter().chain(BINARY.map(|(name, _)| name)).chain(["pi"])
}

/// SQLite turns NaN into NULL, which is what its logarithms give outside their domain.
fn positive(number: f64) -> f64 {
    if number > 0.0 { number } else { f64::NAN }
}

pub fn number(context: &Context<'_>, at: usize) -> Option<Value> {
    owned(argument(context, at)).to_number()
}

fn real(context: &Context<'_>, at: usize) -> Option<f64> {
    number(context, at)?.as_f64()
}

pub fn register(connection: &Connection) -> rusqlite::Result<()> {
    for (name, function) in UNARY {
        connection.create_scalar_function(
            name,
            1,
            PURE,
            move |context| Ok(real(context, 0).map(function)),
        )?;
    }
    for (name, function) in ROUNDING {
        connection.create_scalar_function(name, 1, PURE, move |context| {
            Ok(Bound(match number(context, 0) {
                Some(Value::Real(number)) => Value::Real(function(number)),
                other => other.unwrap_or(Value::Null),
            }))
        })?;
    }
    for (name, function) in BINARY {
        connection.create_scalar_function(name, 2, PURE, move |context| {
            Ok(real(context, 0).zip(real(context, 1)).map(|(a, b)| function(a, b)))
        })?;
    }
    connection.create_scalar_function("pi", 0, PURE, |_| Ok(std::f64::consts::PI))
}
