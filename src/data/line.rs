//! Numbers, numerals, dates and times as points on a line, so that they can be moved by a distance.

use jiff::Unit;

use crate::data::calendar;
use crate::data::timestamp::Timestamp;
use crate::data::value::{INTEGER_BOUND, Value};

pub const SECONDS_A_DAY: f64 = 86_400.0;

/// Where a value lies: a number as itself, a date in days, a time of day in seconds.
pub fn position(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return value.as_f64() };
    let seconds = |time: jiff::civil::Time| time.duration_since(jiff::civil::Time::MIN).as_secs_f64();
    if let Some(Timestamp { moment, .. }) = Timestamp::parse(text) {
        let midnight = moment.date.duration_since(jiff::civil::Date::ZERO).as_secs_f64();
        return Some((midnight + moment.time.map_or(0.0, seconds)) / SECONDS_A_DAY);
    }
    calendar::parse_time(text).map(seconds).or_else(|| value.to_number()?.as_f64())
}

/// The value `by` further along, in the same form. Other text has its last digits counted on.
pub fn moved(value: &Value, by: f64) -> Option<Value> {
    if !by.is_finite() {
        return None;
    }
    match value {
        Value::Integer(number) if by.fract() == 0.0 && by.abs() < INTEGER_BOUND => {
            number.checked_add(by as i64).map(Value::Integer)
        }
        Value::Integer(_) | Value::Real(_) => Some(Value::Real(tidy(value.as_f64()? + by))),
        _ => moved_text(value.as_str()?, by).map(Value::text),
    }
}

/// Drops the noise that adding decimals leaves in the last digits.
fn tidy(number: f64) -> f64 {
    if number.abs() < 1e6 { (number * 1e9).round() / 1e9 } else { number }
}

fn moved_text(text: &str, by: f64) -> Option<String> {
    if let Some(moment) = Timestamp::parse(text) {
        let shifted = match moment.moment.time {
            Some(_) => moment.shifted(Unit::Second, (by * SECONDS_A_DAY).round() as i64),
            None => moment.shifted(Unit::Day, by.round() as i64),
        };
        return shifted.map(|moment| moment.to_string());
    }
    if let Some(time) = calendar::parse_time(text) {
        return Some(format!("{:.0}", time.checked_add(jiff::SignedDuration::from_secs(by as i64)).ok()?));
    }
    let is_padded = text.len() > 1 && text.starts_with('0') && !text.contains('.');
    if let Some(number) = Value::parse_number(text).filter(|_| !is_padded) {
        return Some(moved(&number, by)?.to_string());
    }
    let end = text.rfind(|character: char| character.is_ascii_digit())? + 1;
    let start = text[..end].trim_end_matches(|character: char| character.is_ascii_digit()).len();
    let counted = text[start..end].parse::<u64>().ok()?.checked_add_signed(by as i64)?;
    let zeros = "0".repeat((end - start).saturating_sub(counted.to_string().len()));
    Some(format!("{}{zeros}{counted}{}", &text[..start], &text[end..]))
}

/// The `nth` of a run of different values that starts at `value`. Negative runs sort lower where they can.
pub fn successor(value: &Value, nth: i64) -> Option<Value> {
    moved(value, nth as f64).or_else(|| match value {
        Value::Text(_) if nth < 0 => Some(Value::text(format!("{}{}", -nth, value.as_str()?))),
        Value::Text(_) => Some(Value::text(format!("{}{nth}", value.as_str()?))),
        Value::Blob(bytes) => Some(Value::Blob([bytes, nth.to_string().as_bytes()].concat().into())),
        _ => None,
    })
}

/// Text with each ASCII letter in its other case, if it has any.
pub fn other_case(text: &str) -> Option<String> {
    let flip = |letter: char| match letter.is_ascii_lowercase() {
        true => letter.to_ascii_uppercase(),
        false => letter.to_ascii_lowercase(),
    };
    Some(text.chars().map(flip).collect::<String>()).filter(|flipped| flipped != text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_value_keeps_its_form() {
        let cases = [("2024-02-28", "2024-02-29"), ("09", "10"), ("TR007_x", "TR008_x"), ("1.5", "2.5")];
        for (from, to) in cases {
            assert_eq!(moved(&Value::text(from), 1.0), Some(Value::text(to)));
        }
        assert_eq!(moved(&Value::Integer(i64::MAX), 1.0), None);
        assert_eq!(moved(&Value::Real(0.1), 0.2), Some(Value::Real(0.3)));
    }
}
