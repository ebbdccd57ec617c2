//! The ways to reach a denied column that SQLite's authorizer does not report.

use std::collections::HashMap;

use super::ddl;
use super::session::Session;
use crate::data::schema::{Scope, Storage};
use crate::engine::denial::{Denied, refusal};
use crate::engine::failure::{Category, Failure};
use crate::engine::{Engine, Vetted};
use crate::sql::closure::Needs;
use crate::sql::tokens;

pub fn admit(denied: &Denied, source: &dyn Engine, query: &Vetted) -> Result<(), Failure> {
    let needs = Needs { reads: query.reads.clone(), queries: vec![&query.sql], ..Needs::default() };
    let scope = Scope::new(source, &needs).map_err(|reason| Failure::new(Category::VirtualTable, reason))?;
    let mentions = |words: &[&str]| {
        scope.views.iter().map(|view| &view.sql).chain([&query.sql]).any(|sql| tokens::mentions(sql, words))
    };
    for table in scope.tables.iter().filter(|scoped| scoped.queried).map(|scoped| &scoped.table) {
        // A full-text search looks at every column, and an index puts the rows in its columns' order.
        let is_forced = |column: &str| {
            let named = |sql: &String| {
                tokens::scan(sql)
                    .take_while(|token| !token.is("ON"))
                    .last()
                    .is_some_and(|name| mentions(&[&name.unquoted()]))
            };
            mentions(&["INDEXED"])
                && table
                    .indexes
                    .iter()
                    .any(|index| tokens::mentions(&index.sql, &[column]) && named(&index.sql))
        };
        let reached = match &table.storage {
            Storage::Ordinary => denied.find(&table.name, is_forced),
            Storage::IndexOf(content) => denied
                .find(&table.name, |_| true)
                .or(denied.find(content, |column| table.column_named(column).is_some())),
            _ => denied.find(&table.name, |_| true),
        };
        reached.map_or(Ok(()), |(table, column)| Err(refusal("reaches", table, column)))?;
    }
    if mentions(&["USING", "NATURAL"]) { admit_joins(denied, source, &scope, query) } else { Ok(()) }
}

/// The authorizer is not told of the columns of USING and NATURAL. Over plain tables, the program shows them.
fn admit_joins(denied: &Denied, source: &dyn Engine, scope: &Scope, query: &Vetted) -> Result<(), Failure> {
    let possible = |name: &String| {
        denied.find(name, |_| true).map(|(table, column)| refusal("may join on", table, column))
    };
    scope.views.iter().find_map(|view| possible(&view.name)).map_or(Ok(()), Err)?;
    let Some(doubt) = scope.tables.iter().find_map(|scoped| possible(&scoped.table.name)) else {
        return Ok(());
    };
    let reads = columns_in_program(source, scope, &query.sql).map_err(|_| doubt)?;
    reads.iter().try_for_each(|(table, column)| denied.admit_read(table, column))
}

fn columns_in_program<'s>(
    source: &dyn Engine,
    scope: &'s Scope,
    sql: &str,
) -> Result<Vec<(&'s str, &'s str)>, Failure> {
    let plain = Session::in_memory(source.limits())?;
    plain.execute("PRAGMA automatic_index = OFF")?;
    scope.tables.iter().try_for_each(|scoped| plain.execute(&ddl::keyless(&scoped.table, false)))?;
    scope.views.iter().try_for_each(|view| plain.execute(&view.sql))?;
    let pages = plain.query("SELECT rootpage, name FROM sqlite_schema WHERE type = 'table'", &[])?;
    let table_at = |page| {
        Some(&scope.tables[scope.table_named(pages.rows().find(|row| row[0] == page)?[1].as_str()?)?].table)
    };
    let program = plain.query(&format!("EXPLAIN {sql}"), &[])?;
    let steps = |opcode: &'static str| program.rows().filter(move |step| step[1].as_str() == Some(opcode));
    let cursors: HashMap<_, _> =
        steps("OpenRead").filter_map(|step| Some((&step[2], table_at(step[3].clone())?))).collect();
    let read = |step: &[crate::data::value::Value]| {
        let table = *cursors.get(&step[2])?;
        Some((table.name.as_str(), table.columns.get(step[3].as_f64()? as usize)?.name.as_str()))
    };
    Ok(steps("Column").filter_map(read).collect())
}
