//! The settings under which a routine or a trigger was made. It keeps them, whatever those of its caller are.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::text;
use crate::data::state::Output;
use crate::engine::mysql::settings::{self, COLLATION, SQL_MODE};
use crate::engine::server::settings::Settings;
use crate::sql::dialect::Dialect;

/// How the statements start that set the collation of a routine's parameters and variables.
pub const RECOLLATING: &str = "ALTER DATABASE COLLATE";

struct Origin {
    mode: String,
    connection_collation: String,
    database_collation: String,
}

/// By the kind and the name of each program.
#[derive(Default)]
pub struct Origins(FxHashMap<(String, String), Origin>);

/// The kind, in upper case, and the name of what a CREATE makes.
pub fn subject(sql: &str) -> Option<(String, String)> {
    let (kind, name) = Dialect::Mysql.scan(sql).skip(1).next_tuple()?;
    Some((kind.text.to_ascii_uppercase(), name.unquoted().into_owned()))
}

impl Origins {
    /// `shown` is the row that SHOW CREATE gives for a program.
    pub fn note(&mut self, sql: &str, shown: &Output) {
        if let (Some(subject), [_, mode, _, _, connection, database, ..]) = (subject(sql), &shown.values[..])
        {
            let [mode, connection_collation, database_collation] = [mode, connection, database].map(text);
            self.0.insert(subject, Origin { mode, connection_collation, database_collation });
        }
    }

    /// A CREATE, between the statements that let it make the same thing under these settings, if it needs any.
    pub fn making(&self, sql: &str, settings: &Settings) -> Vec<String> {
        let (mut before, mut after, collation) = (Vec::new(), Vec::new(), settings.get(COLLATION));
        let origin = subject(sql).and_then(|subject| self.0.get(&subject));
        let has_zero_date = sql.starts_with("CREATE TABLE") && sql.contains("DEFAULT '0000-00-00");
        let mode = origin.map(|own| own.mode.as_str()).filter(|&mode| mode != settings.get(SQL_MODE));
        if let Some(mode) = mode.or(has_zero_date.then_some("")) {
            before.push(format!("SET @mode = @@sql_mode, sql_mode = {}", settings::text(mode)));
            after.push("SET sql_mode = @mode".to_owned());
        }
        if let Some(own) = origin.map(|own| &own.connection_collation).filter(|&own| own != collation) {
            before.push(format!("SET {}", settings::assignment(COLLATION, own)));
            after.push(format!("SET {}", settings::assignment(COLLATION, collation)));
        }
        // A fixture is loaded into a database with the stock collation, whatever the setting is.
        let is_stock = |own: &String| own == collation && settings.changed(COLLATION).is_none();
        if let Some(own) = origin.map(|own| &own.database_collation).filter(|own| !is_stock(own)) {
            before.push(format!("{RECOLLATING} {}", settings::text(own)));
            after.push(format!("{RECOLLATING} {}", settings::text(collation)));
        }
        [before, vec![sql.to_owned()], after].concat()
    }
}
