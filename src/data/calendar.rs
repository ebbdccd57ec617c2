//! Dates and times as SQLite stores them in text.

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, Unit};

pub const DATE_LENGTH: usize = "2000-01-01".len();
/// SQLite's functions that read a date.
pub const DATE_FUNCTIONS: [&str; 7] =
    ["date", "datetime", "time", "julianday", "strftime", "unixepoch", "timediff"];
/// The functions of a server that only read the clock.
pub const CLOCK_FUNCTIONS: [&str; 4] =
    ["now", "transaction_timestamp", "statement_timestamp", "clock_timestamp"];

/// A real date, with the time of day if its text had one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub date: Date,
    pub time: Option<Time>,
}

impl Moment {
    /// Reads `YYYY-MM-DD`, alone or before ` HH:MM:SS` and an optional fraction, which is dropped.
    pub fn parse(text: &str) -> Option<Self> {
        let [year, month, day] = date_fields(text)?;
        let date = Date::new(year, month as i8, day as i8).ok().filter(|_| year > 0)?;
        let time = match &text[10..] {
            "" => None,
            rest => Some(parse_time(rest.strip_prefix(' ')?)?),
        };
        Some(Self { date, time })
    }

    pub fn shifted(self, unit: Unit, by: i64) -> Option<Self> {
        let span = match unit {
            Unit::Year => Span::new().try_years(by),
            Unit::Month => Span::new().try_months(by),
            Unit::Day => Span::new().try_days(by),
            _ => Span::new().try_seconds(by),
        };
        let moved = self.date.to_datetime(self.time.unwrap_or_default()).checked_add(span.ok()?).ok()?;
        let timed = self.time.is_some() || unit < Unit::Day;
        (moved.year() > 0).then(|| Self { date: moved.date(), time: timed.then(|| moved.time()) })
    }
}

impl From<DateTime> for Moment {
    fn from(moment: DateTime) -> Self {
        Self { date: moment.date(), time: Some(moment.time()) }
    }
}

impl std::fmt::Display for Moment {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}", self.date)?;
        self.time.map_or(Ok(()), |time| write!(out, " {time:.0}"))
    }
}

/// Reads `HH:MM:SS` and an optional fraction, which is dropped.
pub fn parse_time(text: &str) -> Option<Time> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    if whole.len() != 8 || !has_shape(whole, "00:00:00") {
        return None;
    }
    if fraction.is_empty() || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Time::new(whole[..2].parse().ok()?, whole[3..5].parse().ok()?, whole[6..].parse().ok()?, 0).ok()
}

/// Whether text opens with a day that its month lacks, which SQLite versions read differently.
pub fn is_impossible_date(text: &str) -> bool {
    date_fields(text).is_some_and(|[year, month, day]| {
        (1..=12).contains(&month)
            && (29..=31).contains(&day)
            && Date::new(year, month as i8, day as i8).is_err()
    })
}

fn date_fields(text: &str) -> Option<[i16; 3]> {
    if !has_shape(text, "0000-00-00") {
        return None;
    }
    Some([text[..4].parse().ok()?, text[5..7].parse().ok()?, text[8..10].parse().ok()?])
}

/// Whether `text` opens like `shape`, in which `0` stands for any digit.
pub fn has_shape(text: &str, shape: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_dates_parse() {
        assert!(Moment::parse("2024-02-29 23:59:59.5").is_some());
        for text in ["2023-02-29", "0000-01-01", "2024-1-1", "2024-01-01T00:00:00", "2024-01-01 24:00:00"] {
            assert_eq!(Moment::parse(text), None, "{text}");
        }
        assert!(is_impossible_date("2023-02-29 noon") && !is_impossible_date("2024-02-29"));
    }

    #[test]
    fn a_shift_stays_on_the_calendar() {
        let moment = Moment::parse("2023-01-31").unwrap();
        assert_eq!(moment.shifted(Unit::Month, 1).unwrap().to_string(), "2023-02-28");
        assert_eq!(moment.shifted(Unit::Second, -1).unwrap().to_string(), "2023-01-30 23:59:59");
        assert_eq!(moment.shifted(Unit::Year, 9000), None);
    }
}
