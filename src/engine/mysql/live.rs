//! Copies a live database's definitions and a sample of its rows into a script, in one read-only transaction.
//!
//! Only the catalog and plain tables are read. No view, function or query under test runs there.

use itertools::Itertools;

use super::catalog::{Definitions, Parts, RECOLLATING};
use super::client;
use super::fixture::{self, UNCHECKED, ended};
use super::settings::{COLLATION, SQL_MODE, STOCK, TIME_ZONE, text};
use crate::data::schema::{Definition, Shape, Table};
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::engine::server::address::Address;
use crate::engine::server::sample::{self, Copy, Key, Sample};
use crate::engine::server::settings::Settings;
use crate::sql::dialect::Dialect;

/// So that the copy reads values back as they were. The rows need not pass the mode that they are copied under.
const COPYING: &str = "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', time_zone = '+00:00'";

pub fn copy(address: &Address, limits: Limits) -> Result<Copy, Failure> {
    let (limits, unreachable) =
        (limits.for_chores(), |cause: client::Fault| Failure::new(Category::Storage, cause.to_string()));
    if address.database.is_empty() {
        return Err(Failure::new(Category::Storage, "the URL names no database"));
    }
    let mut connection = client::connect(address, limits).map_err(unreachable)?;
    let mut ask = |statements: &[String]| connection.run(statements, limits).map_err(unreachable);
    let value = |name: &str| {
        match name {
        COLLATION => "if(@@character_set_database = 'utf8mb4', @@collation_database, NULL)".to_owned(),
        // A private server has no table of zones, so the zone's present offset stands for it.
        TIME_ZONE => "if(now() < utc_timestamp(), time_format(timediff(utc_timestamp(), now()), '-%H:%i'), time_format(timediff(now(), utc_timestamp()), '+%H:%i'))".to_owned(),
        _ => format!("concat(@@{name})"),
    }
    };
    let opening = [
        format!("SELECT {}", STOCK.map(|(name, _)| value(name)).join(", ")),
        format!("{COPYING}, lock_wait_timeout = 10, sql_quote_show_create = 1"),
        "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT".to_owned(),
    ];
    let values = ask(&opening)?.swap_remove(0).values;
    let settings = sample::settings(&STOCK, &values);
    let definitions = Definitions::read(&address.database, false, &mut ask)?;
    let ask_one: sample::Ask<'_> = &mut |sql| Ok(ask(&[sql.to_owned()])?.swap_remove(0));
    let mut samples: Vec<Sample> =
        definitions.tables.iter().map(|table| first_rows(table, ask_one)).try_collect()?;
    sample::add_parents(&mut samples, &keys(&definitions), ask_one)?;
    ask_one("ROLLBACK")?;

    let stock = Settings::stock(&STOCK);
    let made = |own: &Definition| fixture::making(&definitions, &own.sql, &stock);
    let mut script = format!("{COPYING};\n{UNCHECKED};\n");
    script.extend(
        definitions.tables.iter().map(|own| {
            ended(&Parts::of(&own.sql).with_keys_to(|parent| definitions.table(parent).is_some()))
        }),
    );
    script.extend(samples.iter().map(|sample| sample.inserts("")));
    // Each program departs from the stock settings to its own.
    let [mode, collation] = [SQL_MODE, COLLATION].map(|name| text(stock.get(name)));
    script +=
        &format!("SET sql_mode = {mode}, collation_connection = {collation};\n{RECOLLATING} {collation};\n");
    let triggers = definitions.triggers.iter().map(|own| &own.definition);
    script.extend(definitions.routines.iter().chain(&definitions.views).chain(triggers).map(made));
    Ok(Copy { script, settings, is_sample: samples.iter().any(|sample| !sample.is_whole) })
}

/// A decimal is read as its text, which keeps all its digits.
fn first_rows(table: &Table, ask: sample::Ask<'_>) -> Result<Sample, Failure> {
    let stored = table.columns.iter().filter(|own| own.generated.is_none());
    let mut listed = stored.clone().map(|own| match own.shape() {
        Some(Shape::Decimal(_) | Shape::Span(..)) if !own.declared.starts_with("bit") => {
            format!("CAST({} AS CHAR)", Dialect::Mysql.quote(&own.name))
        }
        _ => Dialect::Mysql.quote(&own.name),
    });
    let source = format!("SELECT {} FROM {}", listed.join(", "), table.written);
    let is_readable = ask(&format!("{source} LIMIT 0")).is_ok();
    Sample::first(
        Dialect::Mysql,
        &table.written,
        stored.map(|own| own.name.clone()).collect(),
        is_readable.then_some(source),
        ask,
    )
}

fn keys(definitions: &Definitions) -> Vec<Key<'_>> {
    let mut keys = Vec::new();
    for (child, table) in definitions.tables.iter().enumerate() {
        for key in &table.foreign_keys {
            keys.extend(definitions.tables.iter().position(|own| own.name == key.parent).map(|parent| Key {
                child,
                parent,
                columns: key.columns.iter().map(|&at| table.columns[at].name.as_str()).collect(),
                targets: key.targets.iter().map(String::as_str).collect(),
            }));
        }
    }
    keys
}
