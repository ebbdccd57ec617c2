//! Copies a live database's definitions and a sample of its rows into a script, in one read-only transaction.
//!
//! Only the catalog and plain tables are read. No view, function or query under test runs there.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::catalog::{self, Ask, Definitions, Listing, Relation};
use super::client::{self, Address, Listener, Step};
use super::fixture::{defining, ended};
use super::server::{admit_version, text};
use super::settings::{ICU_LOCALE, LOCALE, SEARCH_PATH, STOCK};
use crate::data::state::{Row, TableRows};
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;

/// How many of each table's first rows are read.
pub const SAMPLE_ROWS: usize = 1000;
/// How many generations of their parents are then looked up.
const GENERATIONS: usize = 12;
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

pub struct Copy {
    pub script: String,
    pub settings: Vec<(String, String)>,
    /// Whether some rows were left behind.
    pub is_sample: bool,
}

pub fn database_named_by(url: &str) -> Option<String> {
    Address::parse(url).ok().map(|address| address.database).filter(|name| !name.is_empty())
}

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
    let mut samples: Vec<Sample<'_>> =
        tables.iter().map(|table| Sample::first(&definitions, table, ask)).try_collect()?;
    for _ in 0..GENERATIONS {
        if !add_parents(&definitions, &mut samples, ask)? {
            break;
        }
    }
    ask(&[Step::once("ROLLBACK")])?;

    let mut script = defining(&definitions, &definitions.every_id());
    let [dropped, added] = definitions.listing.unproven_checks();
    script += &ended(dropped);
    script.extend(samples.iter().map(Sample::inserts));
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
        SEARCH_PATH => "(SELECT string_agg(quote_ident(name), ', ') FROM unnest(current_schemas(false)) AS name)".to_owned(),
        _ => format!("current_setting('{name}')"),
    }
    };
    let values = STOCK.map(|(name, _)| value(name)).join(", ");
    let row =
        ask(&[Step::once(format!("SELECT {values} FROM pg_database d WHERE datname = current_database()"))])?
            .swap_remove(0);
    Ok(STOCK
        .iter()
        .zip(&row.values)
        .filter_map(|((name, _), value)| Some(((*name).to_owned(), value.as_str()?.to_owned())))
        .collect())
}

/// Some rows of one table, with each value as its text.
struct Sample<'d> {
    relation: &'d Relation,
    rows: TableRows,
    source: String,
    is_whole: bool,
    /// The conditions by which rows have been looked up.
    sought: BTreeSet<String>,
}

impl<'d> Sample<'d> {
    fn first(definitions: &Definitions, relation: &'d Relation, ask: Ask<'_>) -> Result<Self, Failure> {
        let stored =
            definitions.listing.columns_of(relation.id).iter().filter(|own| own.generation.is_empty());
        let columns = stored.map(|own| own.name.clone()).collect_vec();
        let listed = columns.iter().map(|name| format!("{}::text", tokens::quote(name))).join(", ");
        let source = format!(
            "SELECT {listed} FROM {}{}",
            if relation.kind == 'r' { "ONLY " } else { "" },
            relation.written
        );
        let is_local = definitions.listing.family(relation).iter().all(|own| own.kind != 'f');
        let is_readable = relation.is_readable && is_local && !columns.is_empty();
        let mut rows = if is_readable {
            ask(&[Step::once(format!("{source} LIMIT {}", SAMPLE_ROWS + 1))])?[0].to_rows()
        } else {
            Vec::new()
        };
        let is_whole = is_readable && rows.len() <= SAMPLE_ROWS;
        rows.truncate(SAMPLE_ROWS);
        let rows = TableRows { name: relation.written.clone(), columns, rows };
        Ok(Self { relation, rows, source, is_whole, sought: BTreeSet::new() })
    }

    /// Each row's values in some columns, as a row of literals, unless one is NULL.
    fn keys(&self, names: &[&str]) -> BTreeSet<String> {
        let places =
            names.iter().map(|name| self.rows.columns.iter().position(|own| own == name)).collect_vec();
        let key =
            |row: &Row| places.iter().map(|&at| row[at?].as_str().map(text)).collect::<Option<Vec<_>>>();
        self.rows.rows.iter().filter_map(key).map(|key| format!("({})", key.join(", "))).collect()
    }

    fn inserts(&self) -> String {
        let TableRows { name, columns, rows } = &self.rows;
        let head = format!(
            "INSERT INTO {name} ({}) OVERRIDING SYSTEM VALUE VALUES",
            tokens::quote_all(columns.iter().map(String::as_str))
        );
        let row =
            |row: &Row| format!("({})", row.iter().map(|value| Dialect::Postgres.literal(value)).join(", "));
        ended(rows.chunks(SAMPLE_ROWS).map(|rows| format!("{head}\n{}", rows.iter().map(row).join(",\n"))))
    }
}

/// Looks up the parents that the samples lack. Returns whether it found any.
fn add_parents(definitions: &Definitions, samples: &mut [Sample<'_>], ask: Ask<'_>) -> Result<bool, Failure> {
    let (listing, mut has_grown) = (&definitions.listing, false);
    for child in 0..samples.len() {
        for (owner, key) in definitions.foreign_keys(samples[child].relation) {
            let is_parent = |own: &Sample<'_>| {
                listing.relation(key.parent).is_some_and(|parent| parent.root == own.relation.id)
            };
            let Some(parent) =
                samples.iter().position(|own| is_parent(own) && !own.is_whole && !own.rows.rows.is_empty())
            else {
                continue;
            };
            let names = |id, numbers: &[i32]| {
                numbers.iter().filter_map(|&own| listing.column_name(id, own)).collect_vec()
            };
            let (wanted, targets) =
                (samples[child].keys(&names(owner.id, &key.columns)), names(key.parent, &key.targets));
            let (parent, columns) = (&mut samples[parent], tokens::quote_all(targets.iter().copied()));
            let known = parent.keys(&targets);
            let missing = wanted
                .difference(&known)
                .filter(|key| parent.sought.insert(format!("{columns} {key}")))
                .collect_vec();
            for keys in missing.chunks(SAMPLE_ROWS) {
                let found = ask(&[Step::once(format!(
                    "{} WHERE ({columns}) IN ({})",
                    parent.source,
                    keys.iter().join(", ")
                ))])?;
                // A child may spell its key in another way than a parent that is here already.
                let new = found[0]
                    .to_rows()
                    .into_iter()
                    .filter(|row| !parent.rows.rows.contains(row))
                    .collect_vec();
                has_grown |= !new.is_empty();
                parent.rows.rows.extend(new);
            }
        }
    }
    Ok(has_grown)
}
