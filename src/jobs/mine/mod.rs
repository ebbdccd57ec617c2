//! Rules that the supplied rows pass and the schema does not declare, written out for a person to review.

mod columns;
mod relations;
mod shape;
mod survey;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde_json::{Map, Value as Json, json};

use crate::check::Database;
use crate::check::evidence::counted;
use crate::check::options::Options;
use crate::data::schema::Storage;
use crate::data::value::printable;
use crate::engine::{Deadline, Limits};
use crate::support::error::{Error, Result};
use relations::Relations;
use survey::Surveyed;

/// With this many rows behind it, a rule that one row in seven breaks has had a 95% chance to show it.
pub const DEFAULT_MIN_ROWS: NonZeroUsize = NonZeroUsize::new(20).unwrap();

const REVIEW: &str = "Mined by isitright. Each rule holds for the rows that it was mined from, which does not make it \
                      true of all that may come: delete those that are not. It can hold values of those rows.";

pub struct Mined {
    pub constraints: Json,
    pub assertions: String,
    /// How many rules there are of each kind.
    pub counts: BTreeMap<&'static str, usize>,
    pub warnings: Vec<String>,
}

pub fn mine(database: &Database, min_rows: usize, options: &Options) -> Result<Mined> {
    let source = database.source();
    let unreadable = |cause: String| Error::input(source.name(), cause);
    // Our own queries end, and take as long as the tables are large.
    source.allow(Limits { deadline: Deadline::Never, ..options.limits()? })?;
    source.limit_steps(u64::MAX / 2).map_err(Error::internal)?;
    let mut tables = Vec::new();
    for table in source.table_names().into_iter().filter_map(|name| source.table(name)) {
        let table = table.map_err(unreadable)?;
        if table.storage == Storage::Ordinary {
            let named = |failure| unreadable(format!("the table {}: {failure}", table.name));
            tables.push(Surveyed::of(&source, table.clone()).map_err(named)?);
        }
    }
    let relations =
        Relations::find(&source, &tables, min_rows).map_err(|failure| unreadable(failure.message))?;

    let mut counts = BTreeMap::new();
    let mut properties = Map::new();
    for (at, table) in tables.iter().enumerate() {
        let rules = columns::rules(table, |column| relations.role(at, column), min_rows, &mut counts);
        if !rules.is_empty() {
            properties.insert(table.table.name.clone(), json!({"items": {"properties": rules}}));
        }
    }
    let mut assertions = format!("-- {}\n", REVIEW.replace(": ", ":\n-- "));
    for rule in &relations.rules {
        *counts.entry(rule.kind).or_default() += 1;
        let support = counted(rule.support, "row");
        assertions += &format!("\n-- {}. Supported by {support}.\n{};\n", printable(&rule.claim), rule.sql);
    }
    if relations.rules.is_empty() {
        assertions +=
            "\n-- No assertion was mined. This one always holds, so that the file can be given as it is.\n";
        assertions += "SELECT NULL WHERE 0 = 1;\n";
    }
    let small = tables.iter().filter(|table| table.rows < min_rows).count();
    let too_few = (small > 0).then(|| {
        format!(
            "no rule was mined for {} with fewer than {min_rows} rows (--min-rows)",
            counted(small, "table")
        )
    });
    let constraints = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "description": REVIEW,
        "properties": properties,
    });
    Ok(Mined {
        constraints,
        assertions,
        counts,
        warnings: too_few.into_iter().chain(relations.warnings).collect(),
    })
}
