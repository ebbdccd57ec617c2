//! The search beside a loop that only loads the same states and runs both queries.

use std::path::Path;

use isitright::measure::{self, Trace};
use isitright::{Case, Database, Value};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ToSql, ValueRef};

use crate::{Result, SETS, cpu_time, options, pairs_file};

struct Bound<'a>(&'a Value);

impl ToSql for Bound<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self.0 {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Real(number) => ValueRef::Real(*number),
            Value::Text(bytes) => ValueRef::Text(bytes),
            Value::Blob(bytes) => ValueRef::Blob(bytes),
        }
        .to_sql(assign)
    }
}

fn bare_seconds(trace: &Trace) -> rusqlite::Result<f64> {
    let connection = Connection::open_in_memory()?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, true)?;
    connection
        .execute_batch("PRAGMA page_size = 512; PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = OFF")?;
    trace.definitions.iter().try_for_each(|sql| connection.execute_batch(sql))?;
    let prepare_all = |texts: &[String]| {
        texts.iter().map(|sql| connection.prepare(sql)).collect::<rusqlite::Result<Vec<_>>>()
    };
    let (mut inserts, mut queries) = (prepare_all(&trace.inserts)?, prepare_all(&trace.queries)?);
    let (mut begin, mut rollback) = (connection.prepare("BEGIN")?, connection.prepare("ROLLBACK")?);
    let start = cpu_time();
    for state in &trace.states {
        begin.execute([])?;
        let is_valid = inserts.iter_mut().zip(state).all(|(insert, rows)| {
            rows.iter().all(|row| insert.execute(rusqlite::params_from_iter(row.iter().map(Bound))).is_ok())
        });
        for query in queries.iter_mut().filter(|_| is_valid) {
            let mut rows = query.raw_query();
            while let Ok(Some(_)) = rows.next() {}
        }
        rollback.execute([])?;
    }
    Ok((cpu_time() - start).as_secs_f64())
}

/// How many states a pair's search loaded, its seconds, and the bare loop's.
pub type Timing = (usize, f64, f64);

fn time_pair(databases: &Path, line: &str) -> Result<Option<Timing>> {
    let pair: serde_json::Value = serde_json::from_str(line)?;
    let [id, reference, candidate] =
        ["db_id", "reference_sql", "candidate_sql"].map(|name| pair[name].as_str().unwrap_or(""));
    let database = Database::open(databases.join(format!("{id}/{id}.sqlite")))?;
    let trace = measure::trace(&database, &Case::new(reference, candidate), &options(), cpu_time);
    // The bare loop lacks the math functions that some queries need.
    Ok(trace
        .and_then(|trace| Some((trace.states.len(), trace.time.as_secs_f64(), bare_seconds(&trace).ok()?))))
}

pub fn print(name: &str, timings: &[Timing]) {
    let (states, searched, bare) =
        timings.iter().fold((0.0, 0.0, 0.0), |sum, one| (sum.0 + one.0 as f64, sum.1 + one.1, sum.2 + one.2));
    println!(
        "{name}: {:.0} states a CPU second, the bare loop {:.0}: {:.1}% over {} pairs",
        states / searched,
        states / bare,
        100.0 * bare / searched,
        timings.len(),
    );
}

pub fn compare(data: &Path) -> Result<()> {
    let mut all = Vec::new();
    for (set, databases) in SETS {
        let first = all.len();
        for line in std::fs::read_to_string(pairs_file(data, set))?.lines() {
            all.extend(time_pair(&data.join(databases), line)?);
        }
        print(set, &all[first..]);
    }
    print("all", &all);
    Ok(())
}
