//! Columns that no query may read. It goes by what the engine resolves, never by a query's spelling, and fails closed.

use super::failure::{Category, Failure};
use super::{Engine, Vetted};
use crate::data::schema::Table;
use crate::sql::dialect::Dialect;
use crate::support::error::{self, Error};

/// Each table or view and its column, as the schema spells them.
pub struct Denied(Vec<(String, String)>);

pub(super) fn refusal(how: &str, table: &str, column: &str) -> Failure {
    Failure::new(Category::Denied, format!("{how} the denied column {table}.{column}"))
}

impl Denied {
    /// `names` are `table.column`. Those that this database lacks are left out.
    pub fn new(source: &dyn Engine, names: &[String]) -> Self {
        let mut denied = Vec::new();
        for (name, (dot, _)) in
            names.iter().flat_map(|name| name.match_indices('.').map(move |dot| (name, dot)))
        {
            let (owner, column) = (&name[..dot], &name[dot + 1..]);
            if let Some(Ok(table)) = source.table(owner) {
                let mut places = Vec::from_iter(table.column_named(column));
                // A generated column gives its inputs away.
                while let Some(next) = (0..table.columns.len())
                    .find(|at| !places.contains(at) && is_made_from(source.dialect(), &table, *at, &places))
                {
                    places.push(next);
                }
                denied.extend(
                    places.into_iter().map(|at| (table.name.clone(), table.columns[at].name.clone())),
                );
            } else if let Some(view) = source.view(owner) {
                let columns = source
                    .vet(&format!("SELECT * FROM {}", source.written(&view.name)))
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

    pub(super) fn find(&self, table: &str, is_meant: impl Fn(&str) -> bool) -> Option<&(String, String)> {
        self.0.iter().find(|(owner, column)| owner.eq_ignore_ascii_case(table) && is_meant(column))
    }

    pub(super) fn admit_read(&self, table: &str, column: &str) -> Result<(), Failure> {
        self.find(table, |own| own.eq_ignore_ascii_case(column))
            .map_or(Ok(()), |(table, column)| Err(refusal("reads", table, column)))
    }

    /// [`Engine::vet`], for a query that may read none of these columns.
    pub fn vet(&self, source: &dyn Engine, text: &str) -> Result<Vetted, Failure> {
        let query = source.vet(text)?;
        self.admit(source, &query).map(|()| query)
    }

    fn admit(&self, source: &dyn Engine, query: &Vetted) -> Result<(), Failure> {
        if self.is_empty() {
            return Ok(());
        }
        query.reads.iter().try_for_each(|(table, column)| self.admit_read(table, column))?;
        source.admit_hidden_reads(self, query)
    }
}

fn is_made_from(dialect: Dialect, table: &Table, column: usize, inputs: &[usize]) -> bool {
    table.columns[column]
        .generated
        .iter()
        .flat_map(|sql| dialect.columns_in(table, sql))
        .any(|input| inputs.contains(&input))
}
