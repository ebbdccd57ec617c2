//! What MySQL's own functions and operators are like.

use super::written;
use crate::data::line::SECONDS_A_DAY;
use crate::data::value::Value;
use crate::sql::query::tree::{Binary, Call, Expr, Op};

/// Each function that gives a field of a date, and that field's code in `strftime`.
const DATE_FIELDS: [(&str, &str); 12] = [
    ("year", "%Y"),
    ("month", "%m"),
    ("day", "%d"),
    ("dayofmonth", "%d"),
    ("dayofyear", "%j"),
    ("dayofweek", "%w"),
    ("weekday", "%w"),
    ("week", "%W"),
    ("weekofyear", "%W"),
    ("hour", "%H"),
    ("minute", "%M"),
    ("second", "%S"),
];
/// The codes of `date_format` that `strftime` spells in another way.
const FORMAT_CODES: [(&str, &str); 5] =
    [("%c", "%m"), ("%e", "%d"), ("%k", "%H"), ("%i", "%M"), ("%s", "%S")];
/// About how many days each unit has. The solver closes in on the rest.
const UNITS: [(&str, f64); 8] = [
    ("SECOND", 1.0 / SECONDS_A_DAY),
    ("MINUTE", 1.0 / 1440.0),
    ("HOUR", 1.0 / 24.0),
    ("DAY", 1.0),
    ("WEEK", 7.0),
    ("MONTH", 30.4375),
    ("QUARTER", 91.3125),
    ("YEAR", 365.25),
];

fn like(name: &str, arguments: &[&Expr]) -> Expr {
    Expr::call(name, arguments.iter().copied().cloned().collect())
}

fn days_in(unit: &str) -> Option<Expr> {
    UNITS.iter().find(|(name, _)| *name == unit).map(|(_, days)| Expr::Literal(Value::Real(*days)))
}

fn days_between(later: &Expr, earlier: &Expr) -> Expr {
    Expr::binary(Binary::Subtract, like("julianday", &[later]), like("julianday", &[earlier]))
}

pub fn familiar(expr: &Expr) -> Option<Expr> {
    let is_interval = |side: &Expr| matches!(side, Expr::Apply(Op::Interval(_), _));
    match expr {
        Expr::Call(call) => familiar_call(call),
        Expr::Apply(Op::Operator(word), sides) if word == "DIV" => {
            Some(Expr::Apply(Op::Binary(Binary::Divide), sides.clone()))
        }
        Expr::Apply(Op::Pattern("REGEXP"), sides) => Some(Expr::Apply(Op::Pattern("~*"), sides.clone())),
        Expr::Apply(Op::Binary(Binary::Add | Binary::Subtract), sides) if sides.iter().any(is_interval) => {
            Some(like("datetime", &[sides.iter().find(|side| !is_interval(side))?]))
        }
        _ => None,
    }
}

fn familiar_call(call: &Call) -> Option<Expr> {
    Some(match (call.name.as_str(), &call.arguments[..]) {
        (name, [date, ..]) if let Some((_, code)) = DATE_FIELDS.iter().find(|own| own.0 == name) => {
            like("strftime", &[&Expr::text(code), date])
        }
        ("quarter", [date]) => {
            Expr::binary(Binary::Divide, like("strftime", &[&Expr::text("%m"), date]), Expr::integer(3))
        }
        ("date_format", [date, format]) => {
            let coded = FORMAT_CODES
                .iter()
                .fold(written(format)?.to_owned(), |own, (from, to)| own.replace(from, to));
            like("strftime", &[&Expr::text(coded), date])
        }
        ("datediff", [later, earlier]) => days_between(later, earlier),
        ("timestampdiff", [Expr::Keyword(unit), earlier, later]) => {
            Expr::binary(Binary::Divide, days_between(later, earlier), days_in(unit)?)
        }
        (
            "date_add" | "date_sub" | "adddate" | "subdate" | "last_day" | "to_days" | "dayname"
            | "monthname" | "yearweek" | "str_to_date",
            [date, ..],
        )
        | ("timestampadd", [_, _, date]) => like("datetime", &[date]),
        ("unix_timestamp", [date]) => like("unixepoch", &[date]),
        ("locate", [part, whole, ..]) => like("instr", &[whole, part]),
        ("substring_index", [whole, separator, count]) => like("split_part", &[whole, separator, count]),
        ("find_in_set", [member, list]) => Expr::binary(Binary::Equal, list.clone(), member.clone()),
        ("mid", _) => Expr::call("substr", call.arguments.clone()),
        ("lcase" | "ucase", [whole]) => like("lower", &[whole]),
        ("truncate" | "format", [number, ..]) => like("round", &[number]),
        ("json_unquote", [value]) => value.clone(),
        ("json_value", [document, path]) => like("json_extract", &[document, path]),
        ("json_length", [document]) => like("json_array_length", &[document]),
        ("concat_ws", [separator, parts @ ..]) => {
            let join = |a: Expr, b: Expr| {
                Expr::binary(Binary::Concat, Expr::binary(Binary::Concat, a, separator.clone()), b)
            };
            parts.iter().cloned().reduce(join)?
        }
        _ => return None,
    })
}
