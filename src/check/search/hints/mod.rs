//! Works an expression backwards, from the constants that it is compared with to values for its columns.
//!
//! Hints are guesses. A wrong one costs a state, since the engine judges them all.

mod clocks;
pub mod documents;
pub mod fragments;
mod patterns;

use crate::check::search::tuning::Tuning;
use jiff::Unit;

use super::probes::Probes;
use crate::data::calendar::{DATE_FUNCTIONS, Moment};
use crate::data::line;
use crate::data::timestamp::Timestamp;
use crate::data::value::Value;
use crate::sql::query::{Binary, Call, Expr, Op, Slot};

const JULIAN_DAY_OF_2000: f64 = 2_451_544.5;
const UNIX_TIME_OF_2000: f64 = 946_684_800.0;
/// A cut before this many characters shows on the texts that are tried anyway.
const LONGEST_USUAL_TEXT: f64 = 12.0;
const LONGEST_TEXT: f64 = 5000.0;
/// Nested functions multiply their guesses. Past this many steps for one expression, we stop.
const STEP_LIMIT: usize = 20_000;
/// They can multiply a text's length too, so it costs one more step for each so many bytes.
const BYTES_A_STEP: usize = 64;

/// What a column's text is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Number,
    Date,
    /// A document, or a date in a format of its own. Plain text would make the query fail.
    Structured,
}

#[derive(Default)]
pub struct Hints {
    /// Text may have holes.
    pub values: Vec<(Slot, Value)>,
    pub usages: Vec<(Slot, Usage)>,
}

impl Hints {
    /// Puts the values of each slot together, in the order in which they came.
    pub fn sort(&mut self) {
        self.values.sort_by_key(|(slot, _)| (slot.instance, slot.column));
    }

    pub fn of(expr: &Expr, probes: &Probes<'_>) -> Self {
        let mut reader = Reader { probes, hints: Self::default(), steps_left: STEP_LIMIT };
        expr.walk(&mut |part| reader.hints.values.extend(clocks::turning_points(part, probes)));
        probes.dialect().familiar(expr).walk(&mut |part| reader.read(part));
        reader.hints.sort();
        reader.hints
    }
}

/// Values for a literal whose use is unknown, because its query did not parse.
pub fn of_stray_literal(literal: &Value) -> Vec<Value> {
    let mut values = around(literal);
    for (operator, wildcard) in [("LIKE", '%'), ("GLOB", '*')] {
        let pattern = literal.as_str().filter(|text| text.contains(wildcard));
        values.extend(
            pattern.iter().flat_map(|pattern| patterns::examples(operator, pattern, None)).map(Value::text),
        );
    }
    values
}

/// A constant, and the values on either side of it.
fn around(value: &Value) -> Vec<Value> {
    let mut values = vec![value.clone()];
    let steps: &[f64] = match value {
        Value::Integer(_) => &[1.0, -1.0, 2.0, -2.0, 0.25, -0.25],
        Value::Real(_) => &[1.0, -1.0, 0.001, -0.001],
        _ => &[1.0, -1.0],
    };
    values.extend(steps.iter().filter_map(|&by| line::moved(value, by)));
    if let Value::Real(number) = value {
        values.extend([number.floor(), number.ceil()].map(Value::number));
    }
    if let Value::Blob(bytes) = value {
        values.push(Value::Blob([bytes, &[1][..]].concat().into()));
    }
    if let Some(text) = value.as_str() {
        let seconds = Timestamp::parse(text)
            .into_iter()
            .flat_map(|at| [1, -1].map(|by| at.clone().shifted(Unit::Second, by)));
        values.extend(seconds.flatten().map(|moment| Value::text(moment.to_string())));
        values.extend(line::other_case(text).map(Value::text));
        values.push(Value::text(format!("{text}x")));
    }
    values
}

/// The number that arithmetic would read in a value.
fn leading_number(value: &Value) -> Option<f64> {
    let digits = |text: &str| text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok();
    value.to_number().and_then(|number| number.as_f64()).or_else(|| digits(value.as_str()?))
}

fn days_after_2000(days: f64) -> Option<Value> {
    let start = if days.fract() == 0.0 { "2000-01-01" } else { "2000-01-01 00:00:00" };
    line::moved(&Value::text(start), days)
}

struct Reader<'a> {
    probes: &'a Probes<'a>,
    hints: Hints,
    steps_left: usize,
}

impl Reader<'_> {
    fn constant(&self, expr: Option<&Expr>) -> Option<Value> {
        self.probes.constant(expr?).filter(|value| !value.is_null())
    }

    fn text(&self, expr: Option<&Expr>) -> Option<String> {
        Some(self.constant(expr)?.to_text()?.into_owned())
    }

    fn number(&self, expr: Option<&Expr>) -> Option<f64> {
        leading_number(&self.constant(expr)?)
    }

    fn note_usage(&mut self, expr: &Expr, usage: Usage) {
        match expr {
            Expr::Cell(slot) => self.hints.usages.push((*slot, usage)),
            // Text whose start is read as a date is one.
            Expr::Call(call)
                if usage == Usage::Date
                    && call.name.starts_with("substr")
                    && call.arguments.get(1) == Some(&Expr::integer(1)) =>
            {
                self.note_usage(&call.arguments[0], usage);
            }
            _ => {}
        }
    }

    fn read(&mut self, expr: &Expr) {
        match expr {
            Expr::Apply(Op::Binary(op), sides) if op.is_comparison() => {
                self.read_comparison(&sides[0], &sides[1])
            }
            Expr::Apply(Op::Between | Op::InList, operands) => {
                operands[1..].iter().for_each(|other| self.read_comparison(&operands[0], other));
            }
            Expr::Apply(Op::Pattern(operator), operands) => self.read_pattern(operator, operands),
            Expr::Apply(Op::Binary(Binary::Json | Binary::JsonText), sides) => {
                self.read_json(expr, &sides[0])
            }
            Expr::Apply(Op::Binary(Binary::And | Binary::Or | Binary::Concat), _) => {}
            Expr::Apply(Op::Binary(op), sides) => {
                sides.iter().for_each(|side| self.note_usage(side, Usage::Number));
                if let Some(divisor) = self.constant(sides.get(1)).filter(|_| *op != Binary::Multiply) {
                    self.aim_all(&sides[0], around(&divisor).into_iter().take(3));
                }
            }
            Expr::Apply(Op::Cast(name), operand) if name.to_ascii_uppercase().starts_with("JSON") => {
                self.note_usage(&operand[0], Usage::Structured);
            }
            Expr::Apply(Op::Cast(name), operand) if !self.probes.dialect().casts_to_text(name) => {
                self.note_usage(&operand[0], Usage::Number);
            }
            Expr::Call(call) => self.read_call(expr, call),
            _ => {}
        }
    }

    fn read_comparison(&mut self, left: &Expr, right: &Expr) {
        if let (Expr::Apply(Op::Row, left), Expr::Apply(Op::Row, right)) = (left, right) {
            return left.iter().zip(right).for_each(|(left, right)| self.read_comparison(left, right));
        }
        for (subject, other) in [(left, right), (right, left)] {
            if let Some(constant) = self.constant(Some(other)) {
                if constant.as_str().and_then(Moment::parse).is_some() {
                    self.note_usage(subject, Usage::Date);
                } else if constant.as_f64().is_some() {
                    self.note_usage(subject, Usage::Number);
                }
                self.aim_all(subject, around(&constant));
            } else if let Expr::Apply(Op::Cast(_), operand) = subject {
                // The first integers that a real cannot tell apart.
                let firsts = self.probes.dialect().real_precisions().iter().map(|bits| 1 << bits);
                self.aim_all(&operand[0], firsts.flat_map(|first| [first, first + 1]).map(Value::Integer));
            }
        }
    }

    fn read_pattern(&mut self, operator: &str, operands: &[Expr]) {
        if let Some(pattern) = self.text(operands.get(1)) {
            let escape = self.text(operands.get(2)).and_then(|escape| escape.chars().next());
            let escape = escape.or(self.probes.dialect().default_escape());
            self.aim_all(
                &operands[0],
                patterns::examples(operator, &pattern, escape).into_iter().map(Value::text),
            );
        } else {
            let subject = self.constant(operands.first());
            self.aim_all(&operands[1], subject.into_iter().chain(["%", "_", "ab"].map(Value::text)));
        }
    }

    fn read_json(&mut self, expr: &Expr, document: &Expr) {
        self.note_usage(document, Usage::Structured);
        self.aim_all(expr, [Value::Integer(1), Value::text("a"), Value::Integer(2), Value::Null]);
    }

    /// Values that make a function do something, whatever its result is compared with.
    fn read_call(&mut self, expr: &Expr, call: &Call) {
        let Some(first) = call.arguments.first() else { return };
        match call.name.as_str() {
            name if DATE_FUNCTIONS.contains(&name) => {
                let dates = call.arguments.iter().skip(usize::from(name == "strftime"));
                dates
                    .take(if name == "timediff" { 2 } else { 1 })
                    .for_each(|date| self.note_usage(date, Usage::Date));
            }
            "json_extract" => self.read_json(expr, first),
            "to_date" | "to_timestamp" if call.arguments.len() == 2 => {
                self.note_usage(first, Usage::Structured);
                self.aim_all(expr, ["2000-01-02", "2000-02-01", "2001-01-01"].map(Value::text));
            }
            "json" | "json_valid" | "json_type" | "json_array_length" => {
                self.note_usage(first, Usage::Structured);
                self.aim_all(first, ["[1]", "[]", "[1,2]", "{}", r#"{"a":1}"#].map(Value::text));
            }
            "instr" | "replace" | "trim" | "ltrim" | "rtrim" | "split_part" => {
                let part = self.text(call.arguments.get(1)).unwrap_or_else(|| " ".to_owned());
                let texts = [
                    format!("1{part}2"),
                    format!("{part}a"),
                    format!("a{part}"),
                    format!("3{part}45{part}6"),
                ];
                self.aim_all(
                    first,
                    line::other_case(&part).into_iter().chain([part]).chain(texts).map(Value::text),
                );
            }
            "substr" | "substring" | "length" => {
                self.aim_all(first, ["abcdefghijkl", "123456789", "ab"].map(Value::text));
                let end: f64 =
                    (1..3).filter_map(|at| self.number(call.arguments.get(at))).map(f64::abs).sum();
                let longer = (LONGEST_USUAL_TEXT..LONGEST_TEXT)
                    .contains(&end)
                    .then(|| ('a'..='z').cycle().take(end as usize + 1));
                self.aim_all(first, longer.map(|letters| Value::text(letters.collect::<String>())));
            }
            "upper" | "lower" => self.aim_all(first, ["A", "a"].map(Value::text)),
            "round" | "floor" | "ceil" | "ceiling" | "abs" => {
                self.note_usage(first, Usage::Number);
                self.aim_all(first, [1.75, -1.25, 0.123_456_7, 2.5].map(Value::Real));
            }
            "coalesce" | "ifnull" | "nullif" | "min" | "max" => {
                call.arguments[1..].iter().for_each(|other| self.read_comparison(first, other));
            }
            "like" | "glob" if call.arguments.len() > 1 => {
                let mut operands = call.arguments.clone();
                operands.swap(0, 1);
                self.read_pattern(&call.name.to_ascii_uppercase(), &operands);
            }
            _ => {}
        }
    }

    fn aim_all(&mut self, expr: &Expr, targets: impl IntoIterator<Item = Value>) {
        targets.into_iter().for_each(|target| self.aim(expr, &target));
    }

    /// Adds values for the columns of `expr` that may make it equal `target`.
    fn aim(&mut self, expr: &Expr, target: &Value) {
        let cost = 1 + target.as_str().map_or(0, str::len) / BYTES_A_STEP;
        let Some(left) = self.steps_left.checked_sub(cost) else { return };
        self.steps_left = left;
        match expr {
            Expr::Cell(slot) if !target.is_null() => self.hints.values.push((*slot, target.clone())),
            Expr::Apply(Op::Binary(Binary::Json | Binary::JsonText), sides) => self.aim_json(sides, target),
            Expr::Apply(Op::Binary(Binary::Concat), sides) => self.aim_concatenation(sides, target),
            Expr::Apply(Op::Binary(op), sides) if !expr.is_test() => self.aim_arithmetic(*op, sides, target),
            Expr::Apply(Op::Prefix('-'), operand) => {
                self.aim_all(&operand[0], leading_number(target).map(|number| Value::number(-number)));
            }
            Expr::Apply(Op::Cast(_) | Op::Collate(_) | Op::Prefix(_) | Op::Case { .. }, operands) => {
                operands.iter().for_each(|operand| self.aim(operand, target));
            }
            Expr::Call(call) if !call.arguments.is_empty() => self.aim_call(call, target),
            _ => {}
        }
    }

    fn aim_json(&mut self, arguments: &[Expr], target: &Value) {
        if let Some(path) = self.constant(arguments.get(1)) {
            self.aim_all(&arguments[0], documents::holding(&path, &fragments::filled(target)));
        }
    }

    fn aim_concatenation(&mut self, sides: &[Expr], target: &Value) {
        let Some(text) = target.to_text() else { return };
        let separator = match &sides[0] {
            Expr::Apply(Op::Binary(Binary::Concat), earlier) => self.text(earlier.get(1)),
            other => self.text(Some(other)),
        };
        let split = match (separator, self.text(sides.get(1))) {
            (_, Some(suffix)) => text.strip_suffix(&suffix).map(str::len),
            (Some(separator), _) => text.rfind(&separator).map(|at| at + separator.len()),
            _ => text.chars().next().map(char::len_utf8),
        };
        let (left, right) = split.map_or((&*text, &*text), |at| text.split_at(at));
        self.aim(&sides[0], &Value::text(left));
        self.aim(&sides[1], &Value::text(right));
    }

    fn aim_arithmetic(&mut self, op: Binary, sides: &[Expr], target: &Value) {
        if let Some((side, solution)) = clocks::solve(op, sides, target, self.probes) {
            return self.aim(&sides[side], &solution);
        }
        let Some(goal) = leading_number(target) else { return };
        let (side, solutions) = match (op, self.number(sides.first()), self.number(sides.get(1))) {
            (Binary::Add, _, Some(other)) => (0, vec![goal - other]),
            (Binary::Add, Some(other), _) => (1, vec![goal - other]),
            (Binary::Subtract | Binary::Remainder, _, Some(other)) => (0, vec![goal + other]),
            (Binary::Subtract, Some(other), _) => (1, vec![other - goal]),
            (Binary::Multiply, _, Some(other)) => (0, vec![goal / other, (goal / other).round()]),
            (Binary::Multiply, Some(other), _) => (1, vec![goal / other, (goal / other).round()]),
            (Binary::Divide, _, Some(other)) => (0, vec![goal * other, goal * other + 1.0]),
            (Binary::Divide, Some(other), _) => (1, vec![other / goal]),
            (Binary::Multiply, None, None) => {
                let divisors = Tuning::DIVISORS
                    .map(f64::from)
                    .filter(|divisor| goal % divisor == 0.0)
                    .take(Tuning::FACTORINGS);
                let factors: Vec<f64> = divisors.flat_map(|divisor| [divisor, goal / divisor]).collect();
                self.aim_all(&sides[1], factors.iter().copied().map(Value::number));
                (0, factors)
            }
            _ => (0, vec![goal]),
        };
        self.aim_all(
            &sides[side],
            solutions.into_iter().filter(|number| number.is_finite()).map(Value::number),
        );
    }

    fn aim_call(&mut self, call: &Call, target: &Value) {
        let (first, text) = (&call.arguments[0], target.to_text().unwrap_or_default());
        let count =
            target.as_f64().filter(|count| (0.0..=LONGEST_TEXT).contains(count)).map(|count| count as usize);
        match call.name.as_str() {
            name if DATE_FUNCTIONS.contains(&name) => self.aim_date(call, target),
            "json_extract" => self.aim_json(&call.arguments, target),
            "to_date" | "to_timestamp" if call.arguments.len() == 2 => {
                self.aim_all(first, clocks::formatted(target, &call.arguments[1], self.probes));
            }
            "json_array_length" => {
                let Some(array) = count.map(documents::array) else { return };
                self.aim(first, &array);
                self.aim_json(&call.arguments, &array);
            }
            "substr" | "substring" => {
                let start =
                    self.constant(call.arguments.get(1)).and_then(|start| start.as_f64()).unwrap_or(1.0);
                let length = self.number(call.arguments.get(2)).filter(|_| target.as_f64().is_some());
                let padded = format!(
                    "{text:0>width$}",
                    width = length.unwrap_or(0.0).min(Tuning::MOST_DIGITS) as usize
                );
                self.aim_all(first, fragments::of_substr(start as i64, &padded).into_iter().map(Value::text));
            }
            "length" => self.aim_all(first, count.map(|count| Value::text(fragments::holes(count)))),
            "instr" => {
                let placed = count.zip(self.text(call.arguments.get(1)));
                self.aim_all(
                    first,
                    placed.map(|(at, part)| Value::text(fragments::holes(at.max(1) - 1) + &part)),
                );
            }
            "replace" => {
                let [from, to] = [1, 2].map(|at| self.text(call.arguments.get(at)).unwrap_or_default());
                let most = LONGEST_TEXT as usize / from.len().max(1);
                let restored =
                    if to.is_empty() { format!("{from}{text}") } else { text.replacen(&to, &from, most) };
                self.aim_all(first, [target.clone(), Value::text(restored)]);
            }
            "split_part" => {
                let separator = self.text(call.arguments.get(1)).unwrap_or_default();
                let place =
                    self.constant(call.arguments.get(2)).and_then(|place| place.as_f64()).unwrap_or(1.0);
                self.aim_all(first, fragments::of_split(&separator, place as i64, &text).map(Value::text));
            }
            "trim" | "ltrim" | "rtrim" => {
                self.aim_all(
                    first,
                    [target.clone(), Value::text(format!(" {text}")), Value::text(format!("{text} "))],
                );
            }
            "abs" => {
                self.aim_all(first, target.as_f64().into_iter().flat_map(|n| [n, -n]).map(Value::number))
            }
            "typeof" | "json_type" | "json_valid" => {}
            _ => call.arguments.iter().for_each(|argument| self.aim(argument, target)),
        }
    }

    fn aim_date(&mut self, call: &Call, target: &Value) {
        let format = match call.name.as_str() {
            "strftime" => self.text(call.arguments.first()).unwrap_or_default(),
            "julianday" => "%J".to_owned(),
            "unixepoch" => "%s".to_owned(),
            "time" => "%T".to_owned(),
            _ => "%F %T".to_owned(),
        };
        let Some(date) = call.arguments.get(usize::from(call.name == "strftime")) else { return };
        let number = leading_number(target);
        let wanted = match format.as_str() {
            "%J" => number.and_then(|day| days_after_2000(day - JULIAN_DAY_OF_2000)),
            "%s" => {
                number.and_then(|second| days_after_2000((second - UNIX_TIME_OF_2000) / line::SECONDS_A_DAY))
            }
            // 2000 began on a Saturday.
            "%w" | "%u" => number.and_then(|weekday| days_after_2000(weekday + 1.0)),
            "%j" => number.and_then(|day| days_after_2000(day - 1.0)),
            "%W" => number.and_then(|week| days_after_2000(week * 7.0 - 5.0)),
            _ => target.to_text().and_then(|text| fragments::of_strftime(&format, &text)).map(Value::text),
        };
        self.aim_all(date, wanted);
    }
}
