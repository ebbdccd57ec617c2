//! Columns that no query may read. It goes by what SQLite resolves, never by a query's spelling, and fails closed.

use std::collections::HashMap;

use super::failure::{Category, Failure};
use super::session::{Session, Vetted};
use super::source::Source;
use crate::data::schema::{Scope, Storage, Table};
use crate::sql::closure::{Catalog, Needs};
use crate::sql::ddl;
use crate::sql::tokens::{self, quote};
use crate::support::error::{self, Error};

/// Each table or view and its column, as the schema spells them.
pub struct Denied(Vec<(String, String)>);

fn refusal(how: &str, table: &str, column: &str) -> Failure {
    Failure::new(Category::Denied, format!("{how} the denied column {table}.{column}"))
}

impl Denied {
    /// `names` are `table.column`. Those that this database lacks are left out.
    pub fn new(source: &Source, names: &[String]) -> Self {
        let mut denied = Vec::new();
        for (name, (dot, _)) in
            names.iter().flat_map(|name| name.match_indices('.').map(move |dot| (name, dot)))
        {
            let (owner, column) = (&name[..dot], &name[dot + 1..]);
            if let Some(Ok(table)) = source.table(owner) {
                let mut places = Vec::from_iter(table.column_named(column));
                // A generated column gives its inputs away.
                while let Some(next) = (0..table.columns.len())
                    .find(|at| !places.contains(at) && is_made_from(&table, *at, &places))
                {
                    places.push(next);
                }
                denied.extend(
                    places.into_iter().map(|at| (table.name.clone(), table.columns[at].name.clone())),
                );
            } else if let Some(view) = source.view(owner) {
                let columns = source
                    .vet(&format!("SELECT * FROM {}", quote(owner)))
                    .map(|star| star.columns)
                    .unwrap_or_default();
                denied.extend(
                    columns
                        .into_iter()
                        .find(|own| own.eq_ignore_ascii_case(column))
                        .map(|own| (view.name, own)),
                );
            }
        }
        Self(denied)
    }

    /// A misspelt name would deny nothing.
    pub fn check_names(names: &[String], exists: impl Fn(&str) -> bool) -> error::Result<()> {
        names.iter().try_for_each(|name| match exists(name) {
            true => Ok(()),
            false => Err(Error::input(
                "deny",
                format!("no database has the column {name}; name it as table.column"),
            )),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn find(&self, table: &str, is_meant: impl Fn(&str) -> bool) -> Option<&(String, String)> {
        self.0.iter().find(|(owner, column)| owner.eq_ignore_ascii_case(table) && is_meant(column))
    }

    fn admit_read(&self, table: &str, column: &str) -> Result<(), Failure> {
        self.find(table, |own| own.eq_ignore_ascii_case(column))
            .map_or(Ok(()), |(table, column)| Err(refusal("reads", table, column)))
    }

    /// [`Source::vet`], for a query that may read none of these columns.
    pub fn vet(&self, source: &Source, text: &str) -> Result<Vetted, Failure> {
        let query = source.vet(text)?;
        self.admit(source, &query).map(|()| query)
    }

    fn admit(&self, source: &Source, query: &Vetted) -> Result<(), Failure> {
        if self.is_empty() {
            return Ok(());
        }
        query.reads.iter().try_for_each(|(table, column)| self.admit_read(table, column))?;
        let needs = Needs { reads: query.reads.clone(), queries: vec![&query.sql], ..Needs::default() };
        let scope =
            Scope::new(source, &needs).map_err(|reason| Failure::new(Category::VirtualTable, reason))?;
        let mentions = |words: &[&str]| {
            scope
                .views
                .iter()
                .map(|view| &view.sql)
                .chain([&query.sql])
                .any(|sql| tokens::mentions(sql, words))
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
                Storage::Ordinary => self.find(&table.name, is_forced),
                Storage::IndexOf(content) => self
                    .find(&table.name, |_| true)
                    .or(self.find(content, |column| table.column_named(column).is_some())),
                _ => self.find(&table.name, |_| true),
            };
            reached.map_or(Ok(()), |(table, column)| Err(refusal("reaches", table, column)))?;
        }
        if mentions(&["USING", "NATURAL"]) { self.admit_joins(source, &scope, query) } else { Ok(()) }
    }

    /// The authorizer is not told of the columns of USING and NATURAL. Over plain tables, the program shows them.
    fn admit_joins(&self, source: &Source, scope: &Scope, query: &Vetted) -> Result<(), Failure> {
        let possible = |name: &String| {
            self.find(name, |_| true).map(|(table, column)| refusal("may join on", table, column))
        };
        scope.views.iter().find_map(|view| possible(&view.name)).map_or(Ok(()), Err)?;
        let Some(doubt) = scope.tables.iter().find_map(|scoped| possible(&scoped.table.name)) else {
            return Ok(());
        };
        let reads = columns_in_program(source, scope, &query.sql).map_err(|_| doubt)?;
        reads.iter().try_for_each(|(table, column)| self.admit_read(table, column))
    }
}

fn is_made_from(table: &Table, column: usize, inputs: &[usize]) -> bool {
    table.columns[column]
        .generated
        .iter()
        .flat_map(|sql| table.columns_in(sql))
        .any(|input| inputs.contains(&input))
}

fn columns_in_program<'s>(
    source: &Source,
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
