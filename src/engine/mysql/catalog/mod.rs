//! A database's definitions, as its server prints them.

mod columns;
mod geometry;
mod origins;
mod tables;

use std::sync::Arc;

use itertools::Itertools;

pub use origins::{Origins, RECOLLATING, subject};
pub use tables::{Parts, bench_table, shared_table};

use super::script::without_definer;
use crate::data::schema::{Definition, Storage, Table};
use crate::data::state::Output;
use crate::data::value::Value;
use crate::engine::failure::Failure;
use crate::sql::dialect::Dialect;

pub type Ask<'a> = &'a mut dyn FnMut(&[String]) -> Result<Vec<Output>, Failure>;

const NAMES: [&str; 3] = [
    "SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = database() ORDER BY table_name",
    "SELECT routine_name, routine_type FROM information_schema.routines WHERE routine_schema = database() ORDER BY 1, 2",
    "SELECT trigger_name, action_timing, event_manipulation, event_object_table
        FROM information_schema.triggers WHERE trigger_schema = database() ORDER BY event_object_table, action_order, 1",
];

#[derive(Default)]
pub struct Definitions {
    pub tables: Vec<Arc<Table>>,
    /// Each comes after those that it reads.
    pub views: Vec<Definition>,
    /// Functions and procedures.
    pub routines: Vec<Definition>,
    pub triggers: Vec<Trigger>,
    pub origins: Origins,
}

pub struct Trigger {
    pub table: String,
    pub is_on_insert: bool,
    pub definition: Definition,
}

fn text(value: &Value) -> String {
    match value {
        Value::Text(bytes) | Value::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        _ => String::new(),
    }
}

/// What SHOW CREATE VIEW prints, without its owner, its algorithm and the name of its database.
pub fn plain_view(shown: &Output, database: &str) -> String {
    let sql = shown
        .values
        .get(1)
        .map(text)
        .unwrap_or_default()
        .replace(&format!("{}.", Dialect::Mysql.quote(database)), "");
    let start = Dialect::Mysql.scan(&sql).find(|own| own.is("VIEW")).map_or(0, |own| own.start);
    format!("CREATE {}", &sql[start..])
}

impl Definitions {
    /// Reads those of the current database, which has that name. `has_wide_characters` is whether its script is known to
    /// hold a character of four bytes.
    pub fn read(database: &str, has_wide_characters: bool, ask: Ask<'_>) -> Result<Self, Failure> {
        let (quote, mut definitions) = (|name: &str| Dialect::Mysql.quote(name), Self::default());
        let listed = ask(&NAMES.map(str::to_owned))?;
        let [relations, routines, triggers] =
            [0, 1, 2].map(|at| listed[at].rows().map(|row| row.iter().map(text).collect_vec()).collect_vec());
        let show = |row: &Vec<String>| {
            format!("SHOW CREATE {} {}", row[1].trim_start_matches("BASE "), quote(&row[0]))
        };
        for (row, shown) in routines.iter().zip(ask(&routines.iter().map(show).collect_vec())?) {
            // A login that may not see the body gets NULL.
            let sql =
                shown.values.get(2).map(|own| without_definer(&text(own))).filter(|sql| !sql.is_empty());
            sql.iter().for_each(|sql| definitions.origins.note(sql, &shown));
            definitions.routines.extend(sql.map(|sql| Definition { name: row[0].clone(), sql }));
        }
        let shown =
            ask(&triggers.iter().map(|row| format!("SHOW CREATE TRIGGER {}", quote(&row[0]))).collect_vec())?;
        for ((name, timing, event, table), shown) in
            triggers.iter().filter_map(|row| row.iter().collect_tuple()).zip(shown)
        {
            // The body that `information_schema` gives has lost the escapes of its strings.
            let whole = shown.values.get(2).map(text).unwrap_or_default();
            let start = Dialect::Mysql
                .scan(&whole)
                .tuple_windows()
                .find(|(each, row)| each.is("EACH") && row.is("ROW"));
            let body = whole[start.map_or(0, |(_, row)| row.end())..].trim_start();
            let sql = format!(
                "CREATE TRIGGER {} {timing} {event} ON {} FOR EACH ROW {body}",
                quote(name),
                quote(table)
            );
            definitions.origins.note(&sql, &shown);
            let definition = Definition { name: name.clone(), sql };
            definitions.triggers.push(Trigger {
                table: table.clone(),
                is_on_insert: event == "INSERT",
                definition,
            });
        }
        let mut views = Vec::new();
        for (row, shown) in relations.iter().zip(ask(&relations.iter().map(show).collect_vec())?) {
            if row[1] == "VIEW" {
                views.push(Definition { name: row[0].clone(), sql: plain_view(&shown, database) });
                continue;
            }
            let mut table = tables::read(&row[0], &shown.values.get(1).map(text).unwrap_or_default());
            if tables::is_misprinted(&table, has_wide_characters) {
                table.storage = Storage::Closed(
                    "the server prints a character of its rules as a question mark".to_owned(),
                );
            }
            [table.triggers, table.on_write.triggers] = [true, false].map(|is_on_insert| {
                let own = definitions
                    .triggers
                    .iter()
                    .filter(|own| own.is_on_insert == is_on_insert && own.table == row[0]);
                own.map(|own| definitions.with_bodies(&own.definition)).collect()
            });
            definitions.tables.push(table.into());
        }
        while !views.is_empty() {
            let waits = |view: &Definition| {
                views.iter().any(|other| {
                    other.name != view.name && Dialect::Mysql.mentions(&view.sql, &[&other.name])
                })
            };
            definitions.views.push(views.remove(views.iter().position(|view| !waits(view)).unwrap_or(0)));
        }
        Ok(definitions)
    }

    /// The tables that a trigger may touch are found by their names in this text.
    fn with_bodies(&self, trigger: &Definition) -> Definition {
        let bodies = self.routines_reached(&[&trigger.sql]).into_iter().map(|own| &own.sql);
        Definition { name: trigger.name.clone(), sql: [&trigger.sql].into_iter().chain(bodies).join(";\n") }
    }

    /// Those that the texts may call, and those that these may.
    pub fn routines_reached<'d>(&'d self, texts: &[&str]) -> Vec<&'d Definition> {
        let (mut reached, mut unread): (Vec<&Definition>, Vec<&str>) = (Vec::new(), texts.to_vec());
        while let Some(sql) = unread.pop().filter(|_| !self.routines.is_empty()) {
            let calls = Dialect::Mysql.scan(sql).tuple_windows().filter_map(|(own, next)| {
                if own.is("CALL") { Some(next) } else { next.is("(").then_some(own) }
            });
            for (call, routine) in calls.cartesian_product(&self.routines) {
                if call.names(&routine.name) && !reached.iter().any(|own| own.sql == routine.sql) {
                    reached.push(routine);
                    unread.push(&routine.sql);
                }
            }
        }
        reached
    }

    /// Names differ by their case, but the rules and the search may spell them in any.
    pub fn table(&self, name: &str) -> Option<&Arc<Table>> {
        let loosely = || {
            self.tables
                .iter()
                .find(|own| own.name.eq_ignore_ascii_case(name))
                .filter(|_| self.views.iter().all(|own| own.name != name))
        };
        self.tables.iter().find(|own| own.name == name).or_else(loosely)
    }

    pub fn view(&self, name: &str) -> Option<&Definition> {
        let loosely = || {
            self.views
                .iter()
                .find(|own| own.name.eq_ignore_ascii_case(name))
                .filter(|_| self.table(name).is_none())
        };
        self.views.iter().find(|own| own.name == name).or_else(loosely)
    }
}
