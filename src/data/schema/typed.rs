//! The types of an engine that enforces them. A value of one is held as a number, or as the text that the engine reads.

use itertools::Itertools;
use serde_json::Value as Json;

use super::Kind;
use crate::data::calendar::{self, DATE_LENGTH, Moment};
use crate::data::line;
use crate::data::value::Value;

const TIMESTAMP_LENGTH: usize = "2000-01-01 00:00:00".len();

#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    pub shape: Shape,
    /// Its name in a CAST, without any domain's rules.
    pub sql: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Integer {
        bits: u32,
    },
    /// The whole numbers from one to another, such as those of an unsigned type. Past 63 bits they are held as reals.
    Span(i128, i128),
    /// With its digits in all and after the point, if they are limited.
    Decimal(Option<(i32, i32)>),
    Single,
    Double,
    Boolean,
    Text {
        length: Option<usize>,
        is_padded: bool,
        ignores_case: bool,
    },
    Bytes,
    Date,
    /// One with a zone is held as the time in the session's zone.
    Timestamp {
        has_fraction: bool,
    },
    Time,
    Interval,
    Uuid,
    Json,
    Enum(Vec<String>),
    Array(Box<Shape>),
    Range(Box<Shape>),
    /// Known only by some of its values. The engine judges any other.
    Examples(Vec<String>),
    /// The same for a type that is written as bytes, such as a geometry. There is at least one.
    ByteExamples(Vec<Value>),
}

impl Shape {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Integer { .. } | Self::Span(..) => Kind::Integer,
            Self::Decimal(_) => Kind::Number,
            Self::Single | Self::Double => Kind::Real,
            Self::Boolean => Kind::Boolean,
            Self::Text { .. } => Kind::Text,
            Self::Bytes => Kind::Blob,
            Self::Date => Kind::Date,
            Self::Timestamp { .. } => Kind::DateTime,
            Self::Time => Kind::Time,
            _ => Kind::Other,
        }
    }

    pub fn ignores_case(&self) -> bool {
        matches!(self, Self::Text { ignores_case: true, .. })
    }

    /// The value as a column of this type would hold it, if it would. NULL suits every type.
    pub fn fit(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (_, Value::Null) | (Self::Bytes, Value::Blob(_)) => Some(value.clone()),
            (Self::Bytes, Value::Text(bytes)) => Some(Value::Blob(bytes.clone())),
            (Self::ByteExamples(_), Value::Blob(bytes)) => (!bytes.is_empty()).then(|| value.clone()),
            (Self::Bytes | Self::ByteExamples(_), _) => None,
            (Self::Integer { bits }, _) => {
                let fits = |number: &Value| matches!(number, Value::Integer(own) if matches!(own >> (bits - 1), 0 | -1));
                Kind::Integer.fit(value).filter(fits)
            }
            (Self::Span(low, high), _) => {
                let is_vast = |own: &Value| own.as_f64().is_some_and(|own| own >= i64::MAX as f64);
                let number = Kind::Integer.fit(value).or_else(|| value.to_number().filter(is_vast))?;
                let whole =
                    if let Value::Integer(own) = number { own.into() } else { number.as_f64()? as i128 };
                (*low..=*high).contains(&whole).then_some(number)
            }
            (Self::Decimal(None), _) => Kind::Number.fit(value),
            (Self::Decimal(Some((digits, scale))), _) => {
                let number = Kind::Number.fit(value)?;
                let scaled = (number.as_f64()? * 10_f64.powi(*scale)).round();
                let is_whole = matches!(number, Value::Integer(_)) && *scale >= 0;
                let rounded = if is_whole { number } else { Value::number(scaled / 10_f64.powi(*scale)) };
                (scaled.abs() < 10_f64.powi(*digits)).then_some(rounded)
            }
            (Self::Single, _) => {
                (value.to_number()?.as_f64()? as f32).to_string().parse().ok().map(Value::Real)
            }
            (Self::Double | Self::Date | Self::Time, _) => self.kind().fit(value),
            (Self::Boolean, _) => match &*value.to_text()?.to_ascii_lowercase() {
                "1" | "t" | "true" => Some(Value::Integer(1)),
                "0" | "f" | "false" => Some(Value::Integer(0)),
                _ => None,
            },
            _ => {
                let text = value.to_text().filter(|text| !text.contains('\0'))?;
                let fitted = self.fit_text(&text)?;
                Some(if value.as_str() == Some(&fitted) { value.clone() } else { Value::text(fitted) })
            }
        }
    }

    fn fit_text<'t>(&self, text: &'t str) -> Option<std::borrow::Cow<'t, str>> {
        let kept_if = |suits: bool| suits.then_some(text.into());
        match self {
            Self::Text { length, is_padded, .. } => {
                let text = if *is_padded { text.trim_end_matches(' ') } else { text };
                length.is_none_or(|length| text.chars().count() <= length).then_some(text.into())
            }
            Self::Timestamp { has_fraction } => {
                let offset =
                    text.get(DATE_LENGTH..)?.find(['+', '-']).map_or(text.len(), |at| DATE_LENGTH + at);
                let text = &text[..offset];
                Some(match Moment::parse(text)?.time {
                    None => format!("{text} 00:00:00").into(),
                    Some(_) => if *has_fraction { text } else { &text[..TIMESTAMP_LENGTH] }.into(),
                })
            }
            Self::Interval => kept_if(
                text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
                    && !text.ends_with('x')
                    && Moment::parse(text).is_none(),
            ),
            Self::Uuid => {
                let shaped = text.replace(|digit: char| digit.is_ascii_hexdigit(), "0");
                (shaped.len() == UUID.len() && calendar::has_shape(&shaped, UUID))
                    .then(|| text.to_lowercase().into())
            }
            Self::Json => kept_if(serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()),
            Self::Enum(labels) if labels.iter().any(|label| label == text) => kept_if(true),
            Self::Enum(labels) => {
                labels.iter().find(|label| label.eq_ignore_ascii_case(text)).map(|label| label.clone().into())
            }
            Self::Array(_) if text.starts_with('{') => kept_if(text.ends_with('}') && !text.contains("\":")),
            Self::Array(element) => {
                let members = match serde_json::from_str(text) {
                    Ok(Json::Array(members)) => members.iter().map(member).collect(),
                    _ => vec![Value::text(text)],
                };
                // Where only their number matters, the members are numbers whatever the type.
                let fitted = members.iter().enumerate().map(|(at, own)| match own {
                    Value::Integer(_) => element.fit(own).or_else(|| Some(element.plain(at))),
                    _ => element.fit(own),
                });
                Some(array(&fitted.collect::<Option<Vec<_>>>()?).into())
            }
            Self::Range(_) if text == "empty" || text.starts_with(['[', '(']) => {
                kept_if(text == "empty" || text.ends_with([']', ')']))
            }
            Self::Range(element) => {
                let low = element.fit(&Value::text(text))?;
                Some(range(&low, &line::moved(&low, 1.0)?).into())
            }
            _ => kept_if(true),
        }
    }

    /// The `nth` plainest value, from 0.
    pub fn plain(&self, nth: usize) -> Value {
        Value::text(match self {
            Self::Span(low @ 2.., high) => {
                return Value::Integer((low + (high - low) / 2 + nth as i128) as i64);
            }
            Self::Interval if nth == 0 => "1 day".to_owned(),
            Self::Interval => format!("{} days", nth + 1),
            Self::Uuid => format!("00000000-0000-4000-8000-{:012}", nth + 1),
            Self::Json if nth == 0 => "{}".to_owned(),
            Self::Json => format!("{{\"a\": {nth}}}"),
            Self::Enum(listed) | Self::Examples(listed) => match listed.get(nth).or(listed.last()) {
                Some(example) => example.clone(),
                None => return Value::Null,
            },
            Self::ByteExamples(listed) => return listed[nth.min(listed.len() - 1)].clone(),
            Self::Array(element) => array(&[element.plain(nth)]),
            Self::Range(element) => range(&element.plain(2 * nth), &element.plain(2 * nth + 1)),
            _ => return self.fit(&self.kind().plain(nth)).unwrap_or_else(|| self.kind().plain(nth)),
        })
    }

    /// The values at which this type, more than others of its kind, tends to surprise.
    pub fn rare(&self) -> Vec<Value> {
        let texts = |texts: &[&str]| texts.iter().map(Value::text).collect();
        match self {
            // The first that the signed type of its size does not hold.
            Self::Span(0, high) => vec![Value::number((high / 2 + 1) as f64)],
            Self::Timestamp { .. } => texts(&["2000-01-01 23:59:59.5"]),
            Self::Interval => texts(&["00:00:00", "01:30:00", "1 mon", "-1 days", "00:00:01"]),
            Self::Json => texts(&["null", "[]", "[1]", "1", "\"a\"", "{\"a\": null}"]),
            Self::Enum(listed) | Self::Examples(listed) => listed.iter().map(Value::text).collect(),
            Self::Array(element) => {
                let [a, b] = [0, 1].map(|nth| element.plain(nth));
                let lists: [&[&Value]; 5] = [&[], &[&a, &b], &[&b, &a], &[&a, &a], &[&a, &Value::Null]];
                lists.map(|list| Value::text(array(&list.iter().copied().cloned().collect_vec()))).into()
            }
            Self::Range(element) => {
                let at = |nth| element.plain(nth);
                let ends = [(at(0), at(3)), (at(1), at(2)), (at(0), Value::Null), (Value::Null, at(1))];
                ends.iter()
                    .map(|(low, high)| range(low, high))
                    .chain(["empty".to_owned()])
                    .map(Value::text)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Values that lie closer to this one than the steps of its kind would reach.
    pub fn neighbours(&self, value: &Value) -> Vec<Value> {
        match (self, self.fit(value)) {
            (Self::Decimal(Some((_, scale @ 1..))), Some(number)) => [1.0, -1.0]
                .into_iter()
                .filter_map(|sign| line::moved(&number, sign / 10_f64.powi(*scale)))
                .collect(),
            (Self::Timestamp { has_fraction: true }, Some(moment)) => {
                let last_second =
                    moment.as_str().filter(|text| text.len() == TIMESTAMP_LENGTH && text.ends_with(":59"));
                last_second
                    .into_iter()
                    .flat_map(|text| [".5", ".9995"].map(|end| Value::text(format!("{text}{end}"))))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

const UUID: &str = "00000000-0000-0000-0000-000000000000";

fn member(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::String(text) => Value::text(text),
        other => Value::parse_number(&other.to_string()).unwrap_or_else(|| Value::text(other.to_string())),
    }
}

/// A value as it is written inside an array, a range or a row.
pub fn as_member(value: &Value) -> String {
    let text = match value {
        Value::Blob(bytes) => format!("\\x{}", hex::encode(bytes)).into(),
        _ => value.to_text().unwrap_or_default(),
    };
    let is_plain = text.chars().all(|own| own.is_alphanumeric() || "-._:".contains(own));
    match value {
        Value::Null => String::new(),
        _ if is_plain && !text.is_empty() && !text.eq_ignore_ascii_case("null") => text.into_owned(),
        _ => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

fn array(members: &[Value]) -> String {
    let written = |member: &Value| if member.is_null() { "NULL".to_owned() } else { as_member(member) };
    format!("{{{}}}", members.iter().map(written).join(","))
}

fn range(low: &Value, high: &Value) -> String {
    format!("{}{},{})", if low.is_null() { '(' } else { '[' }, as_member(low), as_member(high))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_fit_as_the_engine_would_hold_them() {
        let words = Shape::Text { length: Some(3), is_padded: false, ignores_case: false };
        let cases = [
            (Shape::Integer { bits: 16 }, Value::Integer(32768), None),
            (Shape::Integer { bits: 16 }, Value::Integer(-32768), Some(Value::Integer(-32768))),
            (Shape::Decimal(Some((3, 2))), Value::Real(1.756), Some(Value::Real(1.76))),
            (Shape::Decimal(Some((3, 2))), Value::Integer(10), None),
            (Shape::Boolean, Value::Integer(2), None),
            (words.clone(), Value::text("abcd"), None),
            (
                Shape::Timestamp { has_fraction: true },
                Value::text("2020-01-02"),
                Some(Value::text("2020-01-02 00:00:00")),
            ),
            (
                Shape::Array(Box::new(words)),
                Value::text(r#"["a b", null]"#),
                Some(Value::text(r#"{"a b",NULL}"#)),
            ),
            (
                Shape::Range(Box::new(Shape::Date)),
                Value::text("2020-01-31"),
                Some(Value::text("[2020-01-31,2020-02-01)")),
            ),
        ];
        for (shape, value, expected) in cases {
            assert_eq!(shape.fit(&value), expected, "{value} as {shape:?}");
        }
    }
}
