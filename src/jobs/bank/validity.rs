//! Whether the states that a folder brings are valid. They may have been written by anyone.

use crate::check::options::Options;
use crate::check::oracle::{Oracle, Problem, Rigor};
use crate::check::setup;
use crate::data::state::TableRows;
use crate::data::value::Value;
use crate::jobs::dataset::BankSchema;
use crate::support::error::{Error, Result};

/// For each state, why it is not valid, if it is not.
pub fn objections<'a>(
    schema: &BankSchema,
    states: impl Iterator<Item = &'a Vec<TableRows>>,
    options: &Options,
) -> Result<Vec<Option<String>>> {
    let (empty, rules) = (schema.open(false, options)?, schema.rules()?);
    let source = empty.source();
    let problem = setup::whole_database(&source, &rules, options)?;
    let mut oracle =
        Oracle::new(&problem, Rigor::Full).map_err(|failure| Error::input(&schema.db_id, failure))?;
    let objection = |tables: &Vec<TableRows>| {
        let misfit = tables.iter().find_map(|rows| misfit(schema, &problem, rows));
        misfit.or_else(|| Some(oracle.validate(&problem.scope.project(tables)).err()?.to_string()))
    };
    Ok(states.map(objection).collect())
}

/// A name that the schema lacks, or a value that does not suit its column and that no rule or trigger accounts for.
fn misfit(schema: &BankSchema, problem: &Problem<'_>, given: &TableRows) -> Option<String> {
    let Some(table) = problem.scope.table_named(&given.name).map(|at| &problem.scope.tables[at].table) else {
        return Some(format!("there is no table {}", given.name));
    };
    given.columns.iter().enumerate().find_map(|(at, name)| {
        let Some(column) = table.column_named(name).map(|own| &table.columns[own]) else {
            return Some(format!("there is no column {}.{name}", table.name));
        };
        let constraints = problem.rules.constraints.as_ref();
        let mut asked = constraints.into_iter().flat_map(|own| own.suggestions(&table.name, &column.name));
        let is_excused = !schema.triggers.is_empty() || asked.any(|value| column.fit(value).is_none());
        let suits =
            |value: &Value| if value.is_null() { column.nullable } else { column.fit(value).is_some() };
        let unfit =
            given.rows.iter().filter_map(|row| row.get(at)).find(|value| !is_excused && !suits(value))?;
        Some(format!("{unfit} does not suit {}.{name}", table.name))
    })
}
