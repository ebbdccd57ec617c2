//! SQLite's values: their order, their SQL text and their encoding in reports.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A whole real below this fits an integer, whose limit is a little higher.
pub const INTEGER_BOUND: f64 = 9e18;

/// A value of one of SQLite's five storage classes.
///
/// Equality is identity: `Integer(1)` is not `Real(1.0)`, though a comparison of outputs lets them match.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(into = "Encoded", try_from = "Encoded")]
#[schemars(with = "Encoded")]
pub enum Value {
    /// SQL's NULL.
    Null,
    /// A 64-bit integer.
    Integer(i64),
    /// A float. It may be infinite, and is never NaN.
    Real(f64),
    /// Text as SQLite holds it: usually UTF-8, but not always.
    Text(Arc<[u8]>),
    /// Bytes.
    Blob(Arc<[u8]>),
}

impl Value {
    pub(crate) fn text(text: impl AsRef<str>) -> Self {
        Self::Text(text.as_ref().as_bytes().into())
    }

    /// Whether this is NULL.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The text, if this is text in valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(bytes) => std::str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The number, if this is an integer or a real.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            _ => None,
        }
    }

    /// An integer where that loses nothing, else a real.
    pub(crate) fn number(number: f64) -> Self {
        if number.is_nan() {
            Self::Null
        } else if number.fract() == 0.0 && number.abs() < INTEGER_BOUND {
            Self::Integer(number as i64)
        } else {
            Self::Real(number)
        }
    }

    /// The number that the whole of `text` spells in decimal.
    pub(crate) fn parse_number(text: &str) -> Option<Self> {
        let text = text.trim_ascii();
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
            return None;
        }
        text.parse().map(Self::Integer).or_else(|_| text.parse().map(Self::Real)).ok()
    }

    /// This number, or the number that this text spells.
    pub(crate) fn to_number(&self) -> Option<Self> {
        match self {
            Self::Integer(_) | Self::Real(_) => Some(self.clone()),
            _ => Self::parse_number(self.as_str()?),
        }
    }

    /// This text, or this number as text.
    pub(crate) fn to_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Integer(_) | Self::Real(_) => Some(self.to_string().into()),
            _ => self.as_str().map(Cow::Borrowed),
        }
    }

    /// SQLite's order under the binary collation, in which `1` and `1.0` are equal.
    pub(crate) fn sql_cmp(&self, other: &Self) -> Ordering {
        let integer_to_real = |integer: i64, real: f64| {
            let roughly = (integer as f64).partial_cmp(&real).unwrap_or(Ordering::Equal);
            roughly.then_with(|| i128::from(integer).cmp(&(real as i128)))
        };
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(b),
            (Self::Real(a), Self::Real(b)) => a.partial_cmp(b).unwrap_or(Ordering::Equal),
            (Self::Integer(a), Self::Real(b)) => integer_to_real(*a, *b),
            (Self::Real(a), Self::Integer(b)) => integer_to_real(*b, *a).reverse(),
            (Self::Text(a), Self::Text(b)) | (Self::Blob(a), Self::Blob(b)) => a.cmp(b),
            _ => self.class_rank().cmp(&other.class_rank()),
        }
    }

    pub(crate) fn class_rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Integer(_) | Self::Real(_) => 1,
            Self::Text(_) => 2,
            Self::Blob(_) => 3,
        }
    }
}

impl Clone for Value {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Null => Self::Null,
            Self::Integer(number) => Self::Integer(*number),
            Self::Real(number) => Self::Real(*number),
            Self::Text(bytes) => Self::Text(bytes.clone()),
            Self::Blob(bytes) => Self::Blob(bytes.clone()),
        }
    }

    /// One state is often written over another with the same texts, and counting their owners is slow.
    #[inline]
    fn clone_from(&mut self, source: &Self) {
        if !matches!((&*self, source), (Self::Text(own), Self::Text(other)) if Arc::ptr_eq(own, other)) {
            *self = source.clone();
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Real(a), Self::Real(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Blob(a), Self::Blob(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Null => hasher.write_u8(0),
            Self::Integer(number) => number.hash(hasher),
            // Adding zero turns -0.0 into 0.0, which it equals.
            Self::Real(number) => (number + 0.0).to_bits().hash(hasher),
            Self::Text(bytes) | Self::Blob(bytes) => bytes.hash(hasher),
        }
    }
}

/// Writes a SQL literal on one line, with no character that a terminal or a comment would act on.
impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Null => out.write_str("NULL"),
            Self::Integer(number) => write!(out, "{number}"),
            Self::Real(number) if number.is_infinite() => write!(out, "{}e999", number.signum() * 9.0),
            Self::Real(number) => write!(out, "{number:?}"),
            Self::Text(bytes) => match self.as_str().filter(|text| !text.chars().any(is_unprintable)) {
                Some(text) => write!(out, "'{}'", text.replace('\'', "''")),
                None => write!(out, "CAST(x'{}' AS TEXT)", hex::encode(bytes)),
            },
            Self::Blob(bytes) => write!(out, "x'{}'", hex::encode(bytes)),
        }
    }
}

/// Control characters, line separators and the marks that reorder text on screen.
pub(crate) fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Text on one line, with an escape for each character that a terminal or a comment would act on.
pub(crate) fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\t' => "    ".to_owned(),
        _ if is_unprintable(character) => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(shown).collect()
}

/// A value with its kind. Numbers are strings, so that a JavaScript reader loses no digit.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
#[schemars(rename = "Value")]
enum Encoded {
    Null,
    /// Decimal digits.
    Integer(String),
    /// The shortest decimal that reads back exactly, or `Infinity` or `-Infinity`.
    Real(String),
    Text(String),
    /// Text that is not valid UTF-8, in hexadecimal.
    TextBytes(String),
    /// Hexadecimal.
    Blob(String),
}

impl From<Value> for Encoded {
    fn from(value: Value) -> Self {
        match &value {
            Value::Null => Self::Null,
            Value::Integer(number) => Self::Integer(number.to_string()),
            Value::Real(number) => Self::Real(format!("{number:?}").replace("inf", "Infinity")),
            Value::Text(bytes) => match value.as_str() {
                Some(text) => Self::Text(text.to_owned()),
                None => Self::TextBytes(hex::encode(bytes)),
            },
            Value::Blob(bytes) => Self::Blob(hex::encode(bytes)),
        }
    }
}

impl TryFrom<Encoded> for Value {
    type Error = &'static str;

    fn try_from(encoded: Encoded) -> Result<Self, Self::Error> {
        let bytes = |digits: String| hex::decode(digits).map(Arc::from).map_err(|_| "bad hexadecimal");
        match encoded {
            Encoded::Null => Ok(Self::Null),
            Encoded::Integer(digits) => digits.parse().map(Self::Integer).map_err(|_| "bad integer"),
            Encoded::Real(digits) => {
                digits.parse().ok().filter(|real: &f64| !real.is_nan()).map(Self::Real).ok_or("bad real")
            }
            Encoded::Text(text) => Ok(Self::text(text)),
            Encoded::TextBytes(digits) => bytes(digits).map(Self::Text),
            Encoded::Blob(digits) => bytes(digits).map(Self::Blob),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_survives_json() {
        let bytes: Arc<[u8]> = Arc::from([0x47, 0xFC].as_slice());
        let values = [
            Value::Null,
            Value::Integer(i64::MIN),
            Value::Real(0.1 + 0.2),
            Value::Real(f64::NEG_INFINITY),
            Value::text("é\n"),
            Value::Text(bytes.clone()),
            Value::Blob(bytes),
        ];
        let json = serde_json::to_string(&values).unwrap();
        assert!(json.contains(r#"{"kind":"integer","value":"-9223372036854775808"}"#));
        assert!(json.contains(r#"{"kind":"real","value":"-Infinity"}"#));
        assert_eq!(serde_json::from_str::<Vec<Value>>(&json).unwrap(), values);
    }

    #[test]
    fn literals_stay_on_one_line() {
        assert_eq!(Value::text("it's").to_string(), "'it''s'");
        assert_eq!(Value::text("a\n").to_string(), "CAST(x'610a' AS TEXT)");
        assert_eq!(Value::Real(f64::NEG_INFINITY).to_string(), "-9e999");
    }

    #[test]
    fn large_integers_are_not_rounded_to_compare() {
        let (exact, rounded) = (Value::Integer((1 << 53) + 1), Value::Real((1_i64 << 53) as f64));
        assert_eq!(exact.sql_cmp(&rounded), Ordering::Greater);
    }
}
