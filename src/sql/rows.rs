//! The statements that add a table's rows and that list them, in each dialect.

use itertools::Itertools;

use super::dialect::Dialect;
use crate::data::schema::{Column, Link, Scope, ScopedTable, Table};
use crate::data::state::{Row, TableRows};
use crate::data::value::Value;

impl Dialect {
    /// A line of SQL for each row.
    pub fn inserts<'r>(self, table: &'r Table, given: &'r TableRows) -> impl Iterator<Item = String> + 'r {
        let listed = given.columns.iter().map(|column| self.name(column)).join(", ");
        let columns =
            given.columns.iter().map(|name| Some(&table.columns[table.column_named(name)?])).collect_vec();
        let forced = if table.numbers_itself { " OVERRIDING SYSTEM VALUE" } else { "" };
        given.rows.iter().map(move |row| {
            let written = |(value, column): (&Value, &Option<&Column>)| match column {
                Some(column) => self.literal_for(column, value),
                None => self.literal(value),
            };
            match row.iter().zip(&columns).map(written).join(", ") {
                _ if row.is_empty() && self != Self::Mysql => {
                    format!("INSERT INTO {} DEFAULT VALUES;\n", table.written)
                }
                values => format!("INSERT INTO {} ({listed}){forced} VALUES ({values});\n", table.written),
            }
        })
    }

    /// As few statements as add the rows, without semicolons.
    pub fn insert_all(self, scoped: &ScopedTable, rows: &[Row]) -> Vec<String> {
        let table = &scoped.table;
        if rows.is_empty() || (scoped.active.is_empty() && self != Self::Mysql) {
            return vec![format!("INSERT INTO {} DEFAULT VALUES", table.written); rows.len()];
        }
        let row = |row: &Row| {
            format!(
                "({})",
                scoped.columns().zip(row).map(|(own, value)| self.literal_for(own, value)).join(",")
            )
        };
        let forced = if table.numbers_itself { " OVERRIDING SYSTEM VALUE" } else { "" };
        let listed = scoped.names().map(|name| self.quote(name)).join(",");
        vec![format!(
            "INSERT INTO {} ({listed}){forced} VALUES {}",
            table.written,
            rows.iter().map(row).join(",")
        )]
    }

    /// A query for some columns of every row, in the table's own order. With no columns, it selects NULL.
    pub fn select_all<'c>(self, table: &Table, columns: impl IntoIterator<Item = &'c str>) -> String {
        // A qualified name is never taken for a string.
        let listed = columns.into_iter().map(|column| format!("t.{}", self.quote(column))).join(", ");
        format!("SELECT {} FROM {}", if listed.is_empty() { "NULL" } else { &listed }, self.own_rows(table))
    }

    /// A condition on a row of a link's child: that it has its parent, or needs none.
    pub fn has_parent(self, scope: &Scope, link: &Link) -> String {
        let (from, to): (Vec<_>, Vec<_>) =
            link.names.iter().map(|(from, to)| (self.quote(from), self.quote(to))).unzip();
        let unset = from.iter().map(|name| format!("{name} IS NULL")).join(" OR ");
        let parent = &scope.tables[link.parent].table.written;
        format!("({unset} OR ({}) IN (SELECT {} FROM {parent}))", from.join(", "), to.join(", "))
    }

    /// A source, named `t`, with the table's own rows in the order in which they lie.
    pub fn own_rows(self, table: &Table) -> String {
        match self {
            Self::Sqlite => format!("{} t NOT INDEXED", table.written),
            Self::Postgres if table.has_heirs => format!("ONLY {} t", table.written),
            Self::Postgres | Self::Mysql => format!("{} t", table.written),
        }
    }
}
