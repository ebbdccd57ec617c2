//! Copies a live database's definitions and a sample of its rows into a script, in one read-only transaction.
//!
//! Only the catalog and plain tables are read. No view, function or query under test runs there.

use itertools::Itertools;

use super::catalog::{self, Ask, Definitions, Listing, Relation};
use super::client::{self, Listener, Step};
use super::fixture::{defining, ended};
use super::server::admit_version;
use super::settings::{ICU_LOCALE, LOCALE, SEARCH_PATH, SEARCHED_SCHEMAS, STOCK};
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::engine::server::address::Address;
use crate::engine::server::sample::{self, Copy, Key, Sample};
use crate::sql::dialect::Dialect;
use crate::sql::tokens;

/// So that the copy reads values back as they were, and neither waits long for a lock nor runs a policy's functions.
const READING: [&str; 8] = [
    "SET LOCAL DateStyle = ISO",
    "SET LOCAL IntervalStyle = iso_8601",
    "SET LOCAL extra_float_digits = 3",
    "SET LOCAL standard_conforming_strings = on",
    "SET LOCAL bytea_output = hex",
    "SET LOCAL synchronize_seqscans = off",
    "SET LOCAL max_parallel_workers_per_gather = 0",
    "SET LOCAL lock_timeout = '10s'",
];

pub fn copy(address: &Address, limits: Limits) -> Result<Copy, Failure> {
    let limits = limits.for_chores();
    let unreachable = |cause: String| Failure::new(Category::Storage, cause);
    let mut connection = client::connect(address, &[("application_name", "isitright")], limits)
        .map_err(|fault| unreachable(fault.to_string()))?;
    admit_version(&connection.version).map_err(unreachable)?;
    let ask: Ask<'_> = &mut |steps| {
        connection
            .fly(steps, &mut Listener::new(limits))
            .into_result()
            .map_err(|fault| unreachable(fault.to_string()))
    };
    ask(&[Step::once("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")])?;
    let settings = settings(ask)?;
    ask(&READING.map(Step::once))?;
    let definitions = Definitions::new(Listing::read(ask)?, Vec::new());
    let tables = definitions.entries.iter().filter(|own| !own.is_view && !definitions.is_implied(own.id));
    let tables = tables
        .filter_map(|own| definitions.listing.relation(own.id))
        .filter(|own| own.kind != 'f')
        .collect_vec();
    let ask_one: sample::Ask<'_> = &mut |sql| Ok(ask(&[Step::once(sql)])?.swap_remove(0));
    let mut samples: Vec<Sample> =
        tables.iter().map(|table| first_rows(&definitions, table, ask_one)).try_collect()?;
    sample::add_parents(&mut samples, &keys_among(&definitions, &tables), ask_one)?;
    ask(&[Step::once("ROLLBACK")])?;

    let mut script = defining(&definitions, &definitions.every_id());
    let [dropped, added] = definitions.listing.unproven_checks();
    script += &ended(dropped);
    script.extend(samples.iter().map(|sample| sample.inserts("OVERRIDING SYSTEM VALUE")));
    script += &ended(added);
    script += &ended(
        tables
            .iter()
            .flat_map(|own| definitions.foreign_keys(own))
            .map(|(owner, key)| catalog::add_foreign_key(owner, key, true)),
    );
    script += &ended(definitions.listing.triggers.iter().map(|trigger| &trigger.sql));
    Ok(Copy { script, settings, is_sample: samples.iter().any(|sample| !sample.is_whole) })
}

fn settings(ask: Ask<'_>) -> Result<Vec<(String, String)>, Failure> {
    let value = |name: &str| {
        match name {
        LOCALE => "datcollate::text".to_owned(),
        ICU_LOCALE => "CASE datlocprovider WHEN 'i' THEN coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale') END".to_owned(),
        SEARCH_PATH => format!("({SEARCHED_SCHEMAS})"),
        _ => format!("current_setting('{name}')"),
    }
    };
    let values = STOCK.map(|(name, _)| value(name)).join(", ");
    let row =
        ask(&[Step::once(format!("SELECT {values} FROM pg_database d WHERE datname = current_database()"))])?
            .swap_remove(0);
    Ok(sample::settings(&STOCK, &row.values))
}

/// Each value is read as its text.
fn first_rows(
    definitions: &Definitions,
    relation: &Relation,
    ask: sample::Ask<'_>,
) -> Result<Sample, Failure> {
    let stored = definitions.listing.columns_of(relation.id).iter().filter(|own| own.generation.is_empty());
    let columns = stored.map(|own| own.name.clone()).collect_vec();
    let listed = columns.iter().map(|name| format!("{}::text", tokens::quote(name))).join(", ");
    let source = format!(
        "SELECT {listed} FROM {}{}",
        if relation.kind == 'r' { "ONLY " } else { "" },
        relation.written
    );
    let is_local = definitions.listing.family(relation).iter().all(|own| own.kind != 'f');
    let is_readable = relation.is_readable && is_local && !columns.is_empty();
    Sample::first(Dialect::Postgres, &relation.written, columns, is_readable.then_some(source), ask)
}

fn keys_among<'d>(definitions: &'d Definitions, tables: &[&'d Relation]) -> Vec<Key<'d>> {
    let (listing, mut keys) = (&definitions.listing, Vec::new());
    let names =
        |id, numbers: &[i32]| numbers.iter().filter_map(|&own| listing.column_name(id, own)).collect_vec();
    for (child, table) in tables.iter().enumerate() {
        for (owner, key) in definitions.foreign_keys(table) {
            let root = listing.relation(key.parent).map(|parent| parent.root);
            keys.extend(tables.iter().position(|own| Some(own.id) == root).map(|parent| Key {
                child,
                parent,
                columns: names(owner.id, &key.columns),
                targets: names(key.parent, &key.targets),
            }));
        }
    }
    keys
}
