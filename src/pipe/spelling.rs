//! The functions, types and operators that the two dialects spell differently. Each call respells one node.

use super::refusal::{Translated, invalid, unsupported};
use super::tables::same_name;
use crate::data::schema::Kind;
use crate::data::value::Value;
use crate::sql::query::tree::{Binary, Call, Expr, Op};

/// Each part of a CONCAT nests the result one level deeper.
const MOST_PARTS: usize = 50;

/// SQLite's name and GoogleSQL's. `mod` is taken for `%`, so SQLite's own `mod`, which keeps fractions, is `FMOD`.
const FUNCTIONS: [(&str, &str); 3] = [("iif", "if"), ("group_concat", "string_agg"), ("mod", "fmod")];
const TYPES: [(&str, &str); 5] = [
    ("INTEGER", "INT64"),
    ("REAL", "FLOAT64"),
    ("TEXT", "STRING"),
    ("BLOB", "BYTES"),
    ("NUMERIC", "NUMERIC"),
];
const COLLATIONS: [(&str, &str); 3] = [("NOCASE", "und:ci"), ("BINARY", "binary"), ("RTRIM", "rtrim")];
const DATE_PARTS: [(&str, &str); 7] = [
    ("%Y", "YEAR"),
    ("%m", "MONTH"),
    ("%d", "DAY"),
    ("%j", "DAYOFYEAR"),
    ("%H", "HOUR"),
    ("%M", "MINUTE"),
    ("%S", "SECOND"),
];

fn in_google(pairs: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    pairs.iter().find(|(sqlite, _)| same_name(sqlite, name)).map(|pair| pair.1)
}

fn in_sqlite(pairs: &[(&'static str, &str)], name: &str) -> Option<&'static str> {
    pairs.iter().find(|(_, google)| same_name(google, name)).map(|pair| pair.0)
}

pub fn to_google(expr: Expr) -> Expr {
    match expr {
        Expr::Apply(Op::Binary(Binary::Remainder), operands) => Expr::call("mod", operands),
        // SQLite has a function of each of these names, so they need no operator.
        Expr::Apply(Op::Binary(op @ (Binary::Json | Binary::JsonText)), operands) => {
            Expr::call(op.symbol(), operands)
        }
        Expr::Apply(Op::Pattern(word), mut operands) if word != "LIKE" || operands.len() > 2 => {
            operands.swap(0, 1);
            Expr::call(&word.to_ascii_lowercase(), operands)
        }
        // GoogleSQL takes no literal NULL in a comparison, which is NULL whatever its other side.
        Expr::Apply(Op::Binary(op), operands)
            if op.is_comparison()
                && !matches!(op, Binary::Is | Binary::IsNot)
                && operands.contains(&Expr::Literal(Value::Null)) =>
        {
            Expr::call("nullif", vec![Expr::Keyword("TRUE".to_owned()); 2])
        }
        Expr::Apply(Op::InList, operands) if operands.len() == 1 => Expr::Keyword("FALSE".to_owned()),
        Expr::Apply(Op::Cast(name), operands) => {
            let affinity = if name.is_empty() { "NUMERIC" } else { Kind::of(&name).affinity() };
            // Unlike a column of that type, a cast to ANY is numeric.
            let affinity = if same_name(&name, "ANY") { "NUMERIC" } else { affinity };
            Expr::Apply(Op::Cast(in_google(&TYPES, affinity).unwrap_or(affinity).to_owned()), operands)
        }
        Expr::Apply(Op::Collate(name), operands) => {
            Expr::Apply(Op::Collate(in_google(&COLLATIONS, &name).unwrap_or(&name).to_owned()), operands)
        }
        Expr::Call(call) => call_to_google(call),
        other => other,
    }
}

fn call_to_google(mut call: Box<Call>) -> Expr {
    let name = match (call.name.as_str(), call.arguments.len()) {
        ("min", 2..) => "least",
        ("max", 2..) => "greatest",
        ("iif" | "if", count) if count != 3 => {
            call.arguments.resize(count | 1, Expr::Literal(Value::Null));
            return Expr::Apply(Op::Case { has_subject: false }, call.arguments);
        }
        ("count", 0) if call.filter.is_some() => {
            call.arguments.extend(call.filter.take());
            "countif"
        }
        (name, _) => in_google(&FUNCTIONS, name).unwrap_or(name),
    };
    call.name = name.to_owned();
    Expr::Call(call)
}

pub fn to_sqlite(expr: Expr) -> Translated<Expr> {
    Ok(match expr {
        Expr::Apply(Op::Cast(name), mut operands) => match name.as_str() {
            "INT" | "INTEGER" | "BIGINT" | "SMALLINT" | "INT32" => Expr::cast(operands.remove(0), "INTEGER"),
            "DOUBLE" | "FLOAT" => Expr::cast(operands.remove(0), "REAL"),
            "DECIMAL" | "BIGNUMERIC" | "BIGDECIMAL" => Expr::cast(operands.remove(0), "NUMERIC"),
            "DATE" | "TIME" | "DATETIME" => Expr::call(&name.to_ascii_lowercase(), operands),
            "TIMESTAMP" => Expr::call("datetime", operands),
            _ => match (in_sqlite(&TYPES, &name), in_google(&TYPES, &name)) {
                (Some(name), _) => Expr::cast(operands.remove(0), name),
                (_, Some(spelled)) => {
                    return invalid(format!("GoogleSQL has no type {name}; write {spelled}"));
                }
                _ => return unsupported(format!("a CAST to {name}")),
            },
        },
        Expr::Apply(Op::Collate(name), operands) => match in_sqlite(&COLLATIONS, &name) {
            Some(name) => Expr::Apply(Op::Collate(name.to_owned()), operands),
            None => return unsupported(format!("the collation {name}")),
        },
        Expr::Call(call) => return call_to_sqlite(call),
        other => other,
    })
}

fn call_to_sqlite(mut call: Box<Call>) -> Translated<Expr> {
    let is_plain = !call.distinct && call.filter.is_none() && call.order.is_empty() && call.over.is_none();
    if let Some(scalar) = scalar_to_sqlite(&call.name, &call.arguments).filter(|_| is_plain) {
        return scalar;
    }
    let name = match (call.name.as_str(), call.arguments.len()) {
        ("min" | "max", 2..) => return invalid("MIN and MAX take one argument; write LEAST or GREATEST"),
        ("least", 2..) => "min",
        ("greatest", 2..) => "max",
        ("strpos", 2) => "instr",
        ("char_length" | "character_length", 1) => "length",
        ("countif", 1) if !call.distinct => {
            call.filter = Expr::all_of(call.arguments.pop().into_iter().chain(call.filter.take()));
            "count"
        }
        ("logical_and", 1) => "min",
        ("logical_or", 1) => "max",
        // SQLite takes no separator after DISTINCT, and this one is its default.
        ("string_agg", 2) if call.distinct && call.arguments[1] == Expr::text(",") => {
            call.arguments.pop();
            "group_concat"
        }
        (name, _) => in_sqlite(&FUNCTIONS, name).unwrap_or(name),
    };
    call.name = name.to_owned();
    Ok(Expr::Call(call))
}

/// The functions that become something other than a call with the same arguments.
fn scalar_to_sqlite(name: &str, arguments: &[Expr]) -> Option<Translated<Expr>> {
    let binary = |op, left: &Expr, right: &Expr| Expr::binary(op, left.clone(), right.clone());
    let length = |text: &Expr| Expr::call("length", vec![text.clone()]);
    let start = |text: &Expr, count| Expr::call("substr", vec![text.clone(), Expr::integer(1), count]);
    let end = |text: &Expr, count: Expr| {
        Expr::call("substr", vec![text.clone(), Expr::Apply(Op::Prefix('-'), vec![count.clone()]), count])
    };
    Some(Ok(match (name, arguments) {
        ("mod", [a, b]) => binary(Binary::Remainder, a, b),
        ("->", [a, b]) => binary(Binary::Json, a, b),
        ("->>", [a, b]) => binary(Binary::JsonText, a, b),
        ("div", [a, b]) => Expr::cast(binary(Binary::Divide, a, b), "INTEGER"),
        ("safe_divide", [a, b]) => binary(Binary::Divide, &Expr::cast(a.clone(), "REAL"), b),
        ("least" | "greatest", [only]) => only.clone(),
        ("glob", [pattern, text]) => Expr::Apply(Op::Pattern("GLOB"), vec![text.clone(), pattern.clone()]),
        ("match", [pattern, text]) => Expr::Apply(Op::Pattern("MATCH"), vec![text.clone(), pattern.clone()]),
        ("like", [pattern, text, escape]) => {
            Expr::Apply(Op::Pattern("LIKE"), vec![text.clone(), pattern.clone(), escape.clone()])
        }
        ("left", [text, count]) => start(text, count.clone()),
        ("right", [text, count]) => end(text, count.clone()),
        ("starts_with", [text, part]) => binary(Binary::Equal, &start(text, length(part)), part),
        ("ends_with", [text, part]) => binary(Binary::Equal, &end(text, length(part)), part),
        // This is SQLite's own concat(), in a form that its older versions run too.
        ("concat", [_, _, ..]) if arguments.len() < MOST_PARTS => {
            let or_empty = |part: &Expr| match part {
                Expr::Literal(Value::Text(_)) => part.clone(),
                _ => Expr::call("ifnull", vec![part.clone(), Expr::text("")]),
            };
            arguments.iter().map(or_empty).reduce(|left, right| Expr::binary(Binary::Concat, left, right))?
        }
        ("extract", [Expr::Literal(part), date]) => match in_sqlite(&DATE_PARTS, part.as_str()?) {
            Some(format) => {
                Expr::cast(Expr::call("strftime", vec![Expr::text(format), date.clone()]), "INTEGER")
            }
            None => return Some(unsupported(format!("EXTRACT of {}", part.as_str()?))),
        },
        _ => return None,
    }))
}
