//! Reads a JSON Schema for the tables and columns that it names, and for values that it is likely to allow.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value as Json;

use super::references::target_of;
use crate::data::regular::matches_of;
use crate::data::value::Value;

/// Text longer than this is not worth suggesting.
const LONGEST: u64 = 5_000;
/// No state is built with more rows than this in a table.
const MOST_ROWS: u64 = 5_000;

#[derive(Default)]
pub struct Outline {
    pub tables: BTreeMap<String, TableOutline>,
}

#[derive(Default)]
pub struct TableOutline {
    /// How many rows every valid state has there.
    pub least_rows: usize,
    /// The most that any part of the rules speaks of, which may be under a condition or a `not`.
    pub mentioned_rows: usize,
    pub columns: BTreeMap<String, ColumnOutline>,
}

#[derive(Default)]
pub struct ColumnOutline {
    pub suggestions: Vec<Value>,
    /// Whether its rules speak of `true` and `false`, which a column holds as something else.
    pub wants_booleans: bool,
    /// Whether they speak of numbers, so that 1 and 0 must be shown to them as they are.
    pub wants_numbers: bool,
    pub wants_rfc_3339: bool,
}

/// What a subschema describes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject<'a> {
    State,
    Table(&'a str),
    Row(&'a str),
    Cell(&'a str, &'a str),
}

impl Outline {
    pub fn of(document: &Json) -> Result<Self, String> {
        let mut outline = Self::default();
        // With each part comes whether it must always hold.
        let (mut pending, mut seen) = (vec![(document, Subject::State, true)], HashSet::new());
        while let Some((schema, subject, is_binding)) = pending.pop() {
            if !seen.insert((std::ptr::from_ref(schema), subject, is_binding)) {
                continue;
            }
            let joined = under(schema, &["allOf"]).chain(target_of(schema, document));
            pending.extend(joined.map(|inner| (inner, subject, is_binding)));
            let dependent = members(&schema["dependentSchemas"]).map(|(_, inner)| inner);
            let conditional =
                under(schema, &["anyOf", "oneOf", "not", "if", "then", "else"]).chain(dependent);
            pending.extend(conditional.map(|inner| (inner, subject, false)));
            let mut below = Vec::new();
            outline.read(schema, subject, is_binding, &mut below)?;
            pending.extend(below.into_iter().map(|(inner, subject)| (inner, subject, is_binding)));
        }
        Ok(outline)
    }

    fn table(&mut self, name: &str) -> &mut TableOutline {
        self.tables.entry(name.to_owned()).or_default()
    }

    fn read<'a>(
        &mut self,
        schema: &'a Json,
        subject: Subject<'a>,
        is_binding: bool,
        pending: &mut Vec<(&'a Json, Subject<'a>)>,
    ) -> Result<(), String> {
        let required = under(schema, &["required"]).filter_map(Json::as_str).map(|name| (name, &Json::Null));
        let named = members(&schema["properties"]).chain(required);
        match subject {
            Subject::State => pending.extend(named.map(|(table, inner)| (inner, Subject::Table(table)))),
            Subject::Table(table) => {
                if schema.get("properties").is_some() {
                    return Err(format!(
                        "the table {table} is an array of rows: its columns go under \"items\""
                    ));
                }
                let contained = schema.get("contains").map(|_| schema["minContains"].as_u64().unwrap_or(1));
                let rows = schema["minItems"].as_u64().max(contained).unwrap_or(0).min(MOST_ROWS) as usize;
                let own = self.table(table);
                own.mentioned_rows = own.mentioned_rows.max(rows);
                own.least_rows = own.least_rows.max(if is_binding { rows } else { 0 });
                pending.extend(
                    under(schema, &["items", "prefixItems", "contains"])
                        .map(|row| (row, Subject::Row(table))),
                );
            }
            Subject::Row(table) => {
                pending.extend(named.map(|(column, inner)| (inner, Subject::Cell(table, column))))
            }
            Subject::Cell(table, column) => {
                let own = self.table(table).columns.entry(column.to_owned()).or_default();
                let has_type =
                    |names: &[&str]| under(schema, &["type"]).any(|own| names.iter().any(|name| own == name));
                own.suggestions.extend(suggestions(schema));
                own.wants_booleans |=
                    has_type(&["boolean"]) || under(schema, &["enum", "const"]).any(Json::is_boolean);
                own.wants_numbers |= has_type(&["integer", "number"])
                    || under(schema, &["enum", "const"]).any(Json::is_number);
                own.wants_rfc_3339 |= schema["format"] == "date-time";
            }
        }
        Ok(())
    }
}

fn members(object: &Json) -> impl Iterator<Item = (&str, &Json)> {
    object.as_object().into_iter().flatten().map(|(name, inner)| (name.as_str(), inner))
}

/// What stands under each of some keywords, singly or in a list.
fn under<'a>(schema: &'a Json, keywords: &'static [&str]) -> impl Iterator<Item = &'a Json> {
    let listed = |found: &'a Json| found.as_array().map_or(std::slice::from_ref(found), Vec::as_slice);
    keywords.iter().filter_map(|keyword| schema.get(keyword)).flat_map(listed)
}

fn suggestions(schema: &Json) -> Vec<Value> {
    let mut values: Vec<Value> =
        under(schema, &["enum", "const", "examples", "default"]).filter_map(as_value).collect();
    values.extend(
        under(schema, &["type"])
            .filter(|own| *own == "boolean")
            .flat_map(|_| [Value::Integer(1), Value::Integer(0), Value::text("true"), Value::text("false")]),
    );
    let bounds = under(schema, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]);
    let bounds: Vec<&Json> = bounds.collect();
    // A real has too few digits to step from a large integer.
    for large in
        bounds.iter().filter_map(|bound| bound.as_i64()).filter(|bound| bound.unsigned_abs() > 1 << 52)
    {
        values.extend([0, 1, -1, 2, -2].map(|steps| Value::Integer(large.saturating_add(steps))));
    }
    let bounds: Vec<f64> = bounds.into_iter().filter_map(Json::as_f64).collect();
    let step = schema["multipleOf"].as_f64();
    let middle = (bounds.len() == 2).then(|| bounds[0].midpoint(bounds[1]));
    for anchor in bounds.iter().copied().chain(middle).chain(step.map(|_| 0.0)) {
        let anchor = step.map_or(anchor, |step| (anchor / step).round() * step);
        values.extend(
            [0.0, 1.0, -1.0, 2.0, -2.0].map(|steps| Value::number(anchor + steps * step.unwrap_or(1.0))),
        );
    }
    let lengths: Vec<u64> = under(schema, &["minLength", "maxLength"]).filter_map(Json::as_u64).collect();
    for &length in lengths.iter().filter(|&&length| length <= LONGEST) {
        values.extend(["a", "b", "c"].map(|letter| Value::text(letter.repeat(length as usize))));
    }
    let least = schema["minLength"].as_u64().unwrap_or(0).min(LONGEST) as u32;
    let patterns = [schema["pattern"].as_str(), schema["format"].as_str().and_then(pattern_of_format)];
    values.extend(patterns.into_iter().flatten().flat_map(|pattern| matches_of(pattern, least)));
    values
}

fn as_value(json: &Json) -> Option<Value> {
    match json {
        Json::Number(number) => number.as_i64().map(Value::Integer).or(number.as_f64().map(Value::Real)),
        Json::Bool(truth) => Some(Value::Integer((*truth).into())),
        Json::String(text) => Some(Value::text(text)),
        _ => None,
    }
}

fn pattern_of_format(format: &str) -> Option<&'static str> {
    Some(match format {
        "date" => "20[0-2][0-9]-0[1-9]-[01][1-9]",
        "time" => "[01][0-9]:[0-5][0-9]:00Z",
        "date-time" => "20[0-2][0-9]-0[1-9]-[01][1-9]T[01][0-9]:00:00Z",
        "duration" => "P[1-9]D",
        "email" | "idn-email" => "[a-z]{1,3}@example\\.com",
        "hostname" | "idn-hostname" => "[a-z]{1,3}\\.example\\.com",
        "uri" | "iri" | "uri-reference" | "iri-reference" => "https://example\\.com/[a-z]{1,3}",
        "ipv4" => "192\\.0\\.2\\.[1-9][0-9]",
        "ipv6" => "2001:db8::[1-9][0-9]",
        "uuid" => "00000000-0000-4000-8000-000000000[0-9]{3}",
        "json-pointer" => "/[a-z]{1,3}",
        _ => return None,
    })
}
