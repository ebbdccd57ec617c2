//! What a declared type leads one to expect in a column. SQLite itself would store nearly anything.

use crate::data::calendar::{self, Moment};
use crate::data::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Real,
    /// NUMERIC, DECIMAL and other types with numeric affinity.
    Number,
    Boolean,
    Text,
    /// STRING, UUID and the like: meant as text, though SQLite gives them numeric affinity.
    Label,
    Date,
    DateTime,
    Time,
    Blob,
    Any,
    /// An enforced type that is none of these, such as an enum or an array.
    Other,
}

impl Kind {
    /// The first four tests are SQLite's own affinity rules, in its order.
    pub fn of(declared: &str) -> Self {
        let declared = declared.to_ascii_uppercase();
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match declared.as_str() {
            _ if has(&["INT"]) => Self::Integer,
            _ if has(&["CHAR", "CLOB", "TEXT"]) => Self::Text,
            _ if has(&["BLOB"]) => Self::Blob,
            _ if has(&["REAL", "FLOA", "DOUB"]) => Self::Real,
            "" | "ANY" => Self::Any,
            "DATE" => Self::Date,
            "TIME" => Self::Time,
            _ if has(&["DATE", "TIME"]) => Self::DateTime,
            _ if has(&["BOOL"]) || declared == "BIT" => Self::Boolean,
            _ if has(&["STRING", "JSON", "UUID", "GUID", "ENUM", "XML"]) => Self::Label,
            _ => Self::Number,
        }
    }

    /// A type name with the same affinity.
    pub fn affinity(self) -> &'static str {
        match self {
            Self::Integer => "INTEGER",
            Self::Real => "REAL",
            Self::Text => "TEXT",
            Self::Blob | Self::Any => "BLOB",
            _ => "NUMERIC",
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Real | Self::Number | Self::Boolean)
    }

    pub fn is_dated(self) -> bool {
        matches!(self, Self::Date | Self::DateTime)
    }

    /// The value as such a column would store it, if it then suits the type. NULL suits every type.
    pub fn fit(self, value: &Value) -> Option<Value> {
        let kept_if = |suits: bool| suits.then(|| value.clone());
        let narrowed = || match value.to_number()? {
            Value::Real(real) => Some(Value::number(real)),
            integer => Some(integer),
        };
        match (self, value) {
            (_, Value::Null) | (Self::Integer, Value::Integer(_)) => Some(value.clone()),
            // Most texts are told from a date before they are read as UTF-8.
            (_, Value::Text(bytes))
                if bytes.contains(&b'-') && value.as_str().is_some_and(calendar::is_impossible_date) =>
            {
                None
            }
            (Self::Blob | Self::Any | Self::Other, _) | (Self::Text, Value::Text(_)) => Some(value.clone()),
            (Self::Integer, _) => narrowed().filter(|number| matches!(number, Value::Integer(_))),
            (Self::Real, _) => value.to_number()?.as_f64().map(Value::Real),
            (Self::Number | Self::Boolean, _) => narrowed(),
            (Self::Text, _) => value.to_text().map(Value::text),
            (Self::Label, _) => narrowed().or_else(|| kept_if(matches!(value, Value::Text(_)))),
            (Self::Date, _) => kept_if(Moment::parse(value.as_str()?)?.time.is_none()),
            (Self::DateTime, _) => kept_if(Moment::parse(value.as_str()?).is_some()),
            (Self::Time, _) => kept_if(calendar::parse_time(value.as_str()?).is_some()),
        }
    }

    /// The `nth` plainest value of this kind, from 0.
    pub fn plain(self, nth: usize) -> Value {
        let count = nth as i64;
        match self {
            Self::Boolean if nth < 2 => Value::Integer(1 - count),
            Self::Boolean => Value::Integer(count),
            Self::Integer | Self::Number | Self::Any => Value::Integer(count + 1),
            Self::Real => Value::Real(nth as f64 + 1.0),
            Self::Text | Self::Label | Self::Other => Value::text(letters(nth)),
            Self::Blob => Value::Blob(letters(nth).as_bytes().into()),
            Self::Time => Value::text(format!("{:02}:{:02}:{:02}", nth % 24, nth / 24 % 60, nth / 1440 % 60)),
            Self::Date | Self::DateTime => {
                let first = Moment { date: jiff::civil::date(2000, 1, 1), time: None };
                Value::text(first.shifted(jiff::Unit::Day, count).unwrap_or(first).to_string())
            }
        }
    }
}

/// `a` to `z`, then `aa` and so on.
fn letters(nth: usize) -> String {
    let last = char::from(b'a' + (nth % 26) as u8);
    if nth < 26 { last.to_string() } else { format!("{}{last}", letters(nth / 26 - 1)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ill_typed_values_do_not_fit() {
        let cases = [
            ("INT", Value::text("x")),
            ("BIGINT", Value::Real(1.5)),
            ("DECIMAL(5,2)", Value::text("")),
            ("DATE", Value::text("2020-01-01 10:00:00")),
            ("TIMESTAMP", Value::text("2020")),
            ("TEXT", Value::text("2021-02-31")),
        ];
        for (declared, value) in cases {
            assert_eq!(Kind::of(declared).fit(&value), None, "{value} in {declared}");
        }
    }

    #[test]
    fn values_fit_as_they_would_be_stored() {
        assert_eq!(Kind::of("int").fit(&Value::text("7")), Some(Value::Integer(7)));
        assert_eq!(Kind::of("varchar(3)").fit(&Value::Integer(7)), Some(Value::text("7")));
        assert_eq!(Kind::of("numeric").fit(&Value::Real(7.0)), Some(Value::Integer(7)));
    }
}
