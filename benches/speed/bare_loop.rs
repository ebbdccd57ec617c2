//! The search beside a loop that only loads the same states and runs both queries.

use std::path::Path;

use isitright::measure::{self, Trace};
use isitright::{Case, Database, Value};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ToSql, ValueRef};

use crate::{Result, SETS, cpu_time, median, options, pairs_file};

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

pub fn compare(data: &Path) -> Result<()> {
    for (set, databases) in SETS {
        let (mut states, mut searched, mut bare, mut shares) = (0, 0.0, 0.0, Vec::new());
        for line in std::fs::read_to_string(pairs_file(data, set))?.lines() {
            let pair: serde_json::Value = serde_json::from_str(line)?;
            let [id, reference, candidate] =
                ["db_id", "reference_sql", "candidate_sql"].map(|name| pair[name].as_str().unwrap_or(""));
            let database = Database::open(data.join(format!("{databases}/{id}/{id}.sqlite")))?;
            let trace = measure::trace(&database, &Case::new(reference, candidate), &options(), cpu_time);
            // The bare loop lacks the math functions that a few queries need.
            let Some((Ok(seconds), trace)) = trace.map(|trace| (bare_seconds(&trace), trace)) else {
                continue;
            };
            states += trace.states.len();
            searched += trace.time.as_secs_f64();
            bare += seconds;
            shares.push(100.0 * seconds / trace.time.as_secs_f64());
        }
        println!(
            "{set}: {:.0} states a CPU second, the bare loop {:.0}: {:.0}% (median of {} pairs {:.0}%)",
            states as f64 / searched,
            states as f64 / bare,
            100.0 * bare / searched,
            shares.len(),
            median(shares),
        );
    }
    Ok(())
}
