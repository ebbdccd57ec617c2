//! Some rows of each table of a live database, with their parents.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::data::state::{Row, TableRows};
use crate::data::value::Value;
use crate::engine::Outcome;
use crate::engine::failure::Failure;
use crate::sql::dialect::Dialect;

/// How many of each table's first rows are read.
const SAMPLE_ROWS: usize = 1000;
/// How many generations of their parents are then looked up.
const GENERATIONS: usize = 12;

pub type Ask<'a> = &'a mut dyn FnMut(&str) -> Outcome;

pub struct Copy {
    pub script: String,
    pub settings: Vec<(String, String)>,
    /// Whether some rows were left behind.
    pub is_sample: bool,
}

pub struct Sample {
    dialect: Dialect,
    /// Its name is SQL.
    rows: TableRows,
    /// The query for all of the table's rows.
    source: String,
    pub is_whole: bool,
    /// The conditions by which rows have been looked up.
    sought: BTreeSet<String>,
}

/// A foreign key between two samples.
pub struct Key<'a> {
    pub child: usize,
    pub parent: usize,
    pub columns: Vec<&'a str>,
    pub targets: Vec<&'a str>,
}

/// The values that a live database gave for an engine's settings, under their names.
pub fn settings(stock: &[(&str, &str)], values: &[Value]) -> Vec<(String, String)> {
    let given = stock.iter().zip(values);
    given.filter_map(|((name, _), value)| Some(((*name).to_owned(), value.as_str()?.to_owned()))).collect()
}

pub fn warning() -> String {
    format!(
        "the supplied rows are a sample: up to {SAMPLE_ROWS} of each table that may be read, and their parents"
    )
}

impl Sample {
    /// `source` is `None` for a table that may not be read.
    pub fn first(
        dialect: Dialect,
        name: &str,
        columns: Vec<String>,
        source: Option<String>,
        ask: Ask<'_>,
    ) -> Result<Self, Failure> {
        let listed =
            source.as_ref().map(|source| ask(&format!("{source} LIMIT {}", SAMPLE_ROWS + 1))).transpose()?;
        let mut rows = listed.unwrap_or_default().to_rows();
        let is_whole = source.is_some() && rows.len() <= SAMPLE_ROWS;
        rows.truncate(SAMPLE_ROWS);
        let rows = TableRows { name: name.to_owned(), columns, rows };
        Ok(Self { dialect, rows, source: source.unwrap_or_default(), is_whole, sought: BTreeSet::new() })
    }

    /// Each row's values in some columns, as a row of literals, unless one is NULL.
    fn keys(&self, names: &[&str]) -> BTreeSet<String> {
        let places =
            names.iter().map(|name| self.rows.columns.iter().position(|own| own == name)).collect_vec();
        let literal = |row: &Row, at: Option<usize>| {
            Some(&row[at?]).filter(|own| !own.is_null()).map(|own| self.dialect.literal(own))
        };
        let key = |row: &Row| places.iter().map(|&at| literal(row, at)).collect::<Option<Vec<_>>>();
        self.rows.rows.iter().filter_map(key).map(|key| format!("({})", key.join(", "))).collect()
    }

    /// `words` stand before VALUES.
    pub fn inserts(&self, words: &str) -> String {
        let TableRows { name, columns, rows } = &self.rows;
        let listed = columns.iter().map(|column| self.dialect.quote(column)).join(", ");
        let row = |row: &Row| format!("({})", row.iter().map(|value| self.dialect.literal(value)).join(", "));
        let insert = |rows: &[Row]| {
            format!("INSERT INTO {name} ({listed}) {words} VALUES\n{};\n", rows.iter().map(row).join(",\n"))
        };
        rows.chunks(SAMPLE_ROWS).map(insert).collect()
    }
}

/// Looks up the parents that the samples lack, and then theirs.
pub fn add_parents(samples: &mut [Sample], keys: &[Key<'_>], ask: Ask<'_>) -> Result<(), Failure> {
    for _ in 0..GENERATIONS {
        let mut has_grown = false;
        for key in keys {
            let (wanted, parent) = (samples[key.child].keys(&key.columns), &mut samples[key.parent]);
            if parent.is_whole || parent.rows.rows.is_empty() {
                continue;
            }
            let (known, columns) = (
                parent.keys(&key.targets),
                key.targets.iter().map(|name| parent.dialect.quote(name)).join(", "),
            );
            let missing = wanted
                .difference(&known)
                .filter(|key| parent.sought.insert(format!("{columns} {key}")))
                .collect_vec();
            for keys in missing.chunks(SAMPLE_ROWS) {
                let mut found =
                    ask(&format!("{} WHERE ({columns}) IN ({})", parent.source, keys.iter().join(", ")))?
                        .to_rows();
                // A child may spell its key in another way than a parent that is here already.
                found.retain(|row| !parent.rows.rows.contains(row));
                has_grown |= !found.is_empty();
                parent.rows.rows.extend(found);
            }
        }
        if !has_grown {
            break;
        }
    }
    Ok(())
}
