//! Hints for engines that have types for time: sums with intervals, and the moments at which a day or a zone turns.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::check::search::probes::Probes;
use crate::data::calendar::Moment;
use crate::data::schema::Kind;
use crate::data::value::Value;
use crate::sql::query::{Binary, Expr, Op, Slot};

/// The start of a year in which every zone that has summer time had it.
const SOME_YEAR: Timestamp = Timestamp::constant(1_262_304_000, 0);
/// A Sunday's and a Monday's first second, the last of a quarter, and a late and an early hour of one day.
const TURNS: [&str; 5] = [
    "2000-01-02 00:00:00",
    "2000-01-03 00:00:00",
    "2000-03-31 23:59:59",
    "2000-01-01 23:30:00",
    "2000-01-01 00:30:00",
];

fn cast(type_name: &str, value: Value) -> Expr {
    Expr::Apply(Op::Cast(type_name.to_owned()), vec![Expr::Literal(value)])
}

/// A moment as the text that a format reads.
pub fn formatted(moment: &Value, format: &Expr, probes: &Probes<'_>) -> Option<Value> {
    Moment::parse(moment.as_str()?)?;
    probes.constant(&Expr::call("to_char", vec![cast("timestamp", moment.clone()), format.clone()]))
}

/// Which side of a sum or a difference is unknown, and what it must be, if the other is a moment or an interval.
pub fn solve(op: Binary, sides: &[Expr], target: &Value, probes: &Probes<'_>) -> Option<(usize, Value)> {
    if !probes.dialect().has_time_types() {
        return None;
    }
    let Some((known, value)) = (0..2).find_map(|side| Some((side, probes.constant(&sides[side])?))) else {
        // Two columns lie that far apart if the earlier has its plainest value.
        let interval = cast("interval", target.as_str().filter(|_| op == Binary::Subtract).map(Value::text)?);
        return Some((
            0,
            probes.constant(&Expr::binary(
                Binary::Add,
                cast("timestamp", Kind::DateTime.plain(0)),
                interval,
            ))?,
        ));
    };
    let is_moment = |value: &Value| value.as_str().and_then(Moment::parse).is_some();
    let type_name = match (is_moment(target), is_moment(&value)) {
        (true, _) if value.as_f64().is_some() => "date",
        (true, _) => "timestamp",
        (false, true) if target.as_f64().is_some() => "integer",
        (false, true) => "interval",
        (false, false) => return None,
    };
    let (goal, other) = (cast(type_name, target.clone()), sides[known].clone());
    let solution = match (op, known) {
        (Binary::Add, _) => Expr::binary(Binary::Subtract, goal, other),
        (Binary::Subtract, 1) => Expr::binary(Binary::Add, goal, other),
        (Binary::Subtract, _) => Expr::binary(Binary::Subtract, other, goal),
        _ => return None,
    };
    Some((1 - known, probes.constant(&solution)?))
}

/// Moments on both sides of where a call cuts time, whatever its result is compared with.
pub fn turning_points(expr: &Expr, probes: &Probes<'_>) -> Vec<(Slot, Value)> {
    let Expr::Call(call) = expr else { return Vec::new() };
    let ("date_trunc" | "timezone", [_, moment, ..]) = (call.name.as_str(), &call.arguments[..]) else {
        return Vec::new();
    };
    let names = call.arguments.iter().filter_map(|argument| probes.constant(argument));
    let zones = names.filter_map(|name| TimeZone::get(name.as_str()?).ok());
    let moments: Vec<String> =
        zones.flat_map(|zone| around_changes(&zone)).chain(TURNS.map(str::to_owned)).collect();
    itertools::iproduct!(moment.slots(), &moments).map(|(slot, moment)| (slot, Value::text(moment))).collect()
}

/// Half an hour before and after a zone's clocks change, twice in a year, and around midnight in the season after.
fn around_changes(zone: &TimeZone) -> Vec<String> {
    let mut moments = Vec::new();
    for change in zone.following(SOME_YEAR).take(2) {
        let (at, offset) = (change.timestamp(), SignedDuration::from_secs(change.offset().seconds().into()));
        let later = (at + SignedDuration::from_hours(48)).to_zoned_datetime(zone.clone());
        let midnight = later.start_of_day().map_or(at, |start| start.timestamp());
        for (point, minutes) in itertools::iproduct!([at, at + offset, midnight], [-30, 30]) {
            moments.push((point + SignedDuration::from_mins(minutes)).strftime("%F %T").to_string());
        }
    }
    moments
}
