//! The rules for one column at a time, as JSON Schema.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::relations::Role;
use super::survey::{CATEGORIES, Surveyed};
use crate::check::evidence::counted;
use crate::check::rules::as_json;
use crate::data::timestamp::Style;
use crate::data::value::Value;

/// A set of categories is taken to be whole only if they have this many rows each, on average.
const ROWS_A_CATEGORY: usize = 5;
const EXAMPLES: usize = 4;

pub fn rules(
    table: &Surveyed,
    role: impl Fn(usize) -> Role,
    min_rows: usize,
    counts: &mut BTreeMap<&'static str, usize>,
) -> Map<String, Json> {
    let mut rules = Map::new();
    for at in table.supported(min_rows) {
        let (kinds, mut rule) = rule(table, at, role(at));
        if !kinds.is_empty() {
            let support = counted(table.columns[at].filled, "row");
            rule.insert(
                "description".to_owned(),
                format!("Supported by {support}: {}.", kinds.join(", ")).into(),
            );
            rules.insert(table.table.columns[at].name.clone(), rule.into());
        }
        kinds.into_iter().for_each(|kind| *counts.entry(kind).or_default() += 1);
    }
    rules
}

/// The kinds of rule that hold, and their keywords.
fn rule(table: &Surveyed, at: usize, role: Role) -> (Vec<&'static str>, Map<String, Json>) {
    let (survey, mut kinds, mut rule) = (&table.columns[at], Vec::new(), Map::new());
    let mut set = |keyword: &str, value: Json| rule.insert(keyword.to_owned(), value);
    let has_null = survey.filled < table.rows;
    let types = [
        ("integer", survey.integers > 0 && survey.reals == 0),
        ("number", survey.reals > 0),
        ("string", survey.integers + survey.reals < survey.filled),
        ("null", has_null),
    ];
    set("type", types.into_iter().filter(|(_, is_seen)| *is_seen).map(|(name, _)| name).collect());
    if !has_null && table.table.columns[at].nullable {
        kinds.push("never NULL");
    }
    // Which values a foreign key has is for its parent to say, and a key's next value lies beyond its last.
    if role == Role::Reference || survey.is_unwieldy {
        return (kinds, rule);
    }
    let tally = &survey.tally;
    let is_category = tally.len() <= CATEGORIES
        && survey.reals == 0
        && survey.dates == 0
        && survey.filled >= ROWS_A_CATEGORY * tally.len()
        && tally.values().all(|&count| count > 1);
    match (&survey.range, survey.shape.pattern().filter(|_| survey.is_text())) {
        _ if is_category => {
            let values = tally.keys().sorted_by(|a, b| a.sql_cmp(b)).chain(has_null.then_some(&Value::Null));
            set("enum", values.map(as_json).collect());
            kinds.push("categories");
            return (kinds, rule);
        }
        (Some([least, most]), _) if survey.is_numeric() => {
            set("minimum", as_json(least));
            if role == Role::Plain {
                set("maximum", as_json(most));
            }
            kinds.push("range");
            return (kinds, rule);
        }
        _ if survey.is_dated() && survey.styles.len() <= CATEGORIES => {
            let styles = &survey.styles;
            if !styles.iter().any(Style::has_time) {
                set("format", json!("date"));
            } else if styles.iter().all(Style::is_rfc_3339) {
                set("format", json!("date-time"));
            } else {
                let times = styles.iter().map(Style::pattern).join("|");
                let times = if styles.len() > 1 { format!("({times})") } else { times };
                set("pattern", format!("^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}{times}$").into());
            }
            kinds.push("date shape");
        }
        (_, Some(pattern)) if !survey.is_dated() => {
            set("pattern", pattern.into());
            kinds.push("text shape");
        }
        _ => return (kinds, rule),
    }
    set("examples", table.sampled(at).unique().take(EXAMPLES).map(as_json).collect());
    (kinds, rule)
}
