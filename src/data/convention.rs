//! The one way in which a column keeps its moments or its truth values, where the type itself does not say.

use itertools::Itertools;

use super::schema::{Column, Kind, names};
use super::timestamp::{Style, Timestamp};
use super::value::Value;

/// Seconds since 1970, from 1973 to 2103. Numbers outside it are seldom meant as moments.
const EPOCH_SECONDS: std::ops::Range<f64> = 1e8..4.2e9;
/// From 2001 to 2039, with ten digits. Numbers that all lie here are moments, whatever their column is called.
const RECENT_SECONDS: std::ops::Range<f64> = 1e9..2.2e9;
const FLAGS: [[&str; 2]; 10] = [
    ["t", "f"],
    ["T", "F"],
    ["y", "n"],
    ["Y", "N"],
    ["true", "false"],
    ["True", "False"],
    ["TRUE", "FALSE"],
    ["yes", "no"],
    ["Yes", "No"],
    ["YES", "NO"],
];

#[derive(Clone, Debug, PartialEq)]
pub enum Convention {
    /// Text in one of these styles, the commonest first.
    Timestamps(Vec<Style>),
    /// A count of seconds or of their parts.
    Epoch { per_second: i64, is_whole: bool, least_seconds: f64 },
    /// The words for true and for false.
    Flags([&'static str; 2]),
}

/// The truth that a flag's word stands for.
pub fn truth_of(word: &str) -> Option<bool> {
    FLAGS.iter().find_map(|words| words.iter().position(|own| *own == word)).map(|at| at == 0)
}

fn takes_timestamps(column: &Column) -> bool {
    matches!(column.kind, Kind::Text | Kind::Label | Kind::Any)
        || (column.typed.is_none() && column.kind.is_dated())
}

/// The few other values are odd ones, which do not end a convention.
fn mostly(values: &[Value], test: impl Fn(&Value) -> bool) -> bool {
    2 * values.iter().filter(|value| test(value)).count() > values.len()
}

impl Convention {
    /// `values` are some that the column holds, and none is NULL.
    pub fn of(column: &Column, values: &[Value]) -> Option<Self> {
        values.first()?;
        Self::timestamps(column, values)
            .or_else(|| Self::epoch(column, values))
            .or_else(|| Self::flags(column, values))
    }

    /// From values that a rule suggests, which may have only the shape of a moment.
    pub fn suggested(column: &Column, values: &[Value]) -> Option<Self> {
        let styles = values.iter().filter_map(|value| Style::of(value.as_str()?)).unique().collect_vec();
        (takes_timestamps(column) && !styles.is_empty()).then_some(Self::Timestamps(styles))
    }

    fn timestamps(column: &Column, values: &[Value]) -> Option<Self> {
        let style = |value: &Value| Some(Timestamp::parse(value.as_str()?)?.style);
        if !takes_timestamps(column)
            || !(column.kind.is_dated() || mostly(values, |value| style(value).is_some()))
        {
            return None;
        }
        let all = values.iter().filter_map(style).collect_vec();
        let counts = all.iter().counts();
        let styles =
            all.iter().unique().sorted_by_key(|own| std::cmp::Reverse(counts[own])).cloned().collect_vec();
        (!styles.is_empty()).then_some(Self::Timestamps(styles))
    }

    fn epoch(column: &Column, values: &[Value]) -> Option<Self> {
        let is_dated = (column.typed.is_none() && column.kind.is_dated())
            || (column.kind.is_numeric() && names::is_of_a_moment(&column.name));
        let are_within = |range: &std::ops::Range<f64>, per_second: i64| {
            mostly(values, |value| {
                value
                    .to_number()
                    .and_then(|own| own.as_f64())
                    .is_some_and(|own| range.contains(&(own / per_second as f64)))
            })
        };
        let range = if is_dated { EPOCH_SECONDS } else { RECENT_SECONDS };
        let per_second =
            [1, 1000, 1_000_000].into_iter().find(|&per_second| are_within(&range, per_second))?;
        let is_whole = !values.iter().any(|value| matches!(value.to_number(), Some(Value::Real(_))));
        // As text, a count with fewer digits would sort after the others.
        let least_seconds =
            if column.kind == Kind::Text { RECENT_SECONDS.start } else { EPOCH_SECONDS.start };
        (is_dated || !names::is_identifying(&column.name)).then_some(Self::Epoch {
            per_second,
            is_whole,
            least_seconds,
        })
    }

    fn flags(column: &Column, values: &[Value]) -> Option<Self> {
        let suits = |words: &[&str; 2]| {
            // In a column of text, one word alone may be anything.
            let has_both =
                || words.iter().all(|word| values.iter().any(|value| value.as_str() == Some(word)));
            let is_flag = (column.typed.is_none() && column.kind == Kind::Boolean)
                || (column.kind == Kind::Text && has_both());
            is_flag && mostly(values, |value| value.as_str().is_some_and(|own| words.contains(&own)))
        };
        FLAGS.into_iter().find(suits).map(Self::Flags)
    }

    /// A moment that is later than this one by less than a second, if the column can tell them apart.
    pub fn just_after(&self, value: &Value) -> Option<Value> {
        Timestamp::parse(self.fit(value)?.as_str()?)?
            .at_last_fraction()
            .map(|own| Value::text(own.to_string()))
    }

    /// The kind that its values are meant as.
    pub fn kind(&self) -> Kind {
        if matches!(self, Self::Flags(_)) { Kind::Boolean } else { Kind::DateTime }
    }

    /// The value as it is written under this convention, if it can be.
    pub fn fit(&self, value: &Value) -> Option<Value> {
        match (self, value) {
            (_, Value::Null) => Some(Value::Null),
            (Self::Timestamps(styles), _) => {
                let own = Timestamp::parse(value.as_str()?)?;
                let alike = styles.iter().find(|style| style.has_time() == own.style.has_time());
                Some(match styles.contains(&own.style) {
                    true => value.clone(),
                    false => Value::text(own.in_style(alike.unwrap_or(&styles[0])).to_string()),
                })
            }
            (Self::Epoch { per_second, .. }, Value::Text(_)) if value.to_number().is_none() => {
                let moment = Timestamp::parse(value.as_str()?)?.moment;
                let since = moment
                    .date
                    .to_datetime(moment.time.unwrap_or_default())
                    .duration_since(jiff::civil::date(1970, 1, 1).into());
                self.fit(&Value::Integer(since.as_secs() * per_second))
            }
            (Self::Epoch { per_second, is_whole, least_seconds }, _) => {
                let number = if *is_whole { Kind::Integer } else { Kind::Number }.fit(value)?;
                (*least_seconds..EPOCH_SECONDS.end)
                    .contains(&(number.as_f64()? / *per_second as f64))
                    .then_some(number)
            }
            (Self::Flags([yes, no]), Value::Integer(truth @ (0 | 1))) => {
                Some(Value::text(if *truth == 1 { yes } else { no }))
            }
            (Self::Flags(words), _) => words.contains(&value.as_str()?).then(|| value.clone()),
        }
    }
}
