//! Rows as SQL.

use itertools::Itertools;

use crate::data::state::TableRows;
use crate::sql::tokens::quote_if_needed;

impl TableRows {
    /// A line of SQL for each row.
    pub(crate) fn inserts(&self) -> impl Iterator<Item = String> {
        let name = quote_if_needed(&self.name);
        let listed = self.columns.iter().map(|column| quote_if_needed(column)).join(", ");
        self.rows.iter().map(move |row| match row.is_empty() {
            true => format!("INSERT INTO {name} DEFAULT VALUES;\n"),
            false => format!("INSERT INTO {name} ({listed}) VALUES ({});\n", row.iter().join(", ")),
        })
    }
}
