//! Text of which only some positions matter, such as what SUBSTR or STRFTIME asks for.

use crate::check::search::tuning::Tuning;
use crate::data::calendar::{self, DATE_LENGTH, Moment};
use crate::data::value::Value;

/// Stands for any character.
pub const HOLE: char = '\u{1}';

const CALENDAR_BASE: &str = "2000-01-01 00:00:00";
const FARTHEST_PART: u64 = 50;

pub fn holes(count: usize) -> String {
    String::from(HOLE).repeat(count)
}

/// `base` with the fragment's characters written over it.
pub fn overlay(base: &str, fragment: &str) -> String {
    let (mut under, mut text) = (base.chars(), String::new());
    for character in fragment.chars() {
        let covered = under.next().unwrap_or('1');
        text.push(if character == HOLE { covered } else { character });
    }
    text + under.as_str()
}

/// The value with its holes filled.
pub fn filled(value: &Value) -> Value {
    match value.as_str() {
        Some(fragment) if fragment.contains(HOLE) => Value::text(overlay("", fragment)),
        _ => value.clone(),
    }
}

/// Real dates that a value could be meant as, or be a part of: the first and last days of a year or month,
/// or a day with and without a time.
pub fn as_dates(value: &Value) -> Vec<Value> {
    let Some(text) = value.to_text().map(|text| with_iso_separators(&text)) else { return Vec::new() };
    let length = text.chars().count();
    let bases: &[&str] = match length {
        0..4 => &[],
        4..DATE_LENGTH => &[
            "2000-01-01",
            "2000-12-31",
            "2000-06-15",
            "2000-04-30",
            "2000-02-29",
            "2000-02-28",
            "2000-12-31 12:00:00",
        ],
        DATE_LENGTH => &["2000-01-01", CALENDAR_BASE, "2000-01-01 12:00:00"],
        _ => &[CALENDAR_BASE],
    };
    let mut dates: Vec<String> = bases.iter().map(|base| overlay(base, &text)).collect();
    dates.extend(
        dates
            .first()
            .filter(|_| length > DATE_LENGTH)
            .and_then(|timed| timed.get(..DATE_LENGTH))
            .map(String::from),
    );
    dates.into_iter().filter(|date| Moment::parse(date).is_some()).map(Value::text).collect()
}

/// Reads `2020/1/5`, `20200105` and `2020-01-05T10:00` as the dates that they are meant to be.
fn with_iso_separators(text: &str) -> String {
    if text.len() == 8 && calendar::has_shape(text, "00000000") {
        return format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]);
    }
    match text.split(['/', '-', '.']).collect::<Vec<_>>()[..] {
        [year, month, day] if year.len() == 4 && day.len() <= 2 => format!("{year}-{month:0>2}-{day:0>2}"),
        _ => text.replacen('T', " ", 1),
    }
}

/// The parts of a date that make `strftime(format, date)` give `target`.
pub fn of_strftime(format: &str, target: &str) -> Option<String> {
    let mut fragment: Vec<char> = holes(4).chars().collect();
    let format = format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("%R", "%H:%M");
    let (mut format, mut rest) = (format.chars(), target);
    while let Some(character) = format.next().filter(|_| !rest.is_empty()) {
        if character != '%' {
            rest = rest.strip_prefix(character).unwrap_or(rest);
            continue;
        }
        let (start, width) = match format.next()? {
            'Y' => (0, 4),
            'm' => (5, 2),
            'd' | 'e' => (8, 2),
            'H' => (11, 2),
            'M' => (14, 2),
            'S' | 'f' => (17, 2),
            _ => return None,
        };
        let digits = rest.bytes().take(width).take_while(u8::is_ascii_digit).count();
        fragment.resize(fragment.len().max(start + width), HOLE);
        fragment.splice(start..start + width, format!("{:0>width$}", &rest[..digits]).chars());
        rest = &rest[digits..];
    }
    for (own, base) in
        fragment.iter_mut().zip(CALENDAR_BASE.chars()).filter(|(_, base)| !base.is_ascii_digit())
    {
        *own = base;
    }
    Some(fragment.into_iter().collect())
}

/// Text in which `substr(text, start)` opens with `target`.
pub fn of_substr(start: i64, target: &str) -> Vec<String> {
    let distance = start.unsigned_abs().min(Tuning::FARTHEST_START) as usize;
    if start >= 0 {
        let placed = holes(distance.saturating_sub(1)) + target;
        return vec![placed.clone(), placed + &holes(2)];
    }
    let tail = target.to_owned() + &holes(distance.saturating_sub(target.chars().count()));
    [1, DATE_LENGTH.saturating_sub(distance)].map(|before| holes(before) + &tail).into()
}

/// Text whose part at a place, counted from 1 or back from -1, is `target`: with no part beyond it, and with one.
pub fn of_split(separator: &str, place: i64, target: &str) -> [String; 2] {
    [0, 1].map(|beyond| {
        let before = vec!["a"; place.unsigned_abs().clamp(1, FARTHEST_PART) as usize - 1];
        let mut parts = [before, vec![target], vec!["b"; beyond]].concat();
        if place < 0 {
            parts.reverse();
        }
        parts.join(separator)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_becomes_its_first_and_last_days() {
        let dates = as_dates(&Value::text(of_strftime("%m", "2").unwrap()));
        assert!(dates.contains(&Value::text("2000-02-01")) && dates.contains(&Value::text("2000-02-29")));
        assert!(!dates.contains(&Value::text("2000-02-31")));
    }

    #[test]
    fn fragments_add_up() {
        assert_eq!(overlay("2012", &of_substr(5, "09")[0]), "201209");
    }
}
