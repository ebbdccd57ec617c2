//! What translating a query costs, and a round trip with the deep check beside a suite.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use isitright::{Database, pipe_from_sql, pipe_to_sql};

use crate::{Result, SETS, cpu_time, median, pairs_file};

const ROUNDS: usize = 5;

/// The whole command on one thread, with its files written.
fn milliseconds_each(data: &Path, arguments: &[&str], input: &Path, count: usize) -> Result<f64> {
    let once = |_| {
        let (folder, start) = (tempfile::tempdir()?, Instant::now());
        let mut command = Command::new(env!("CARGO_BIN_EXE_isitright"));
        command.args(arguments).arg(input).args(["--jobs", "1", "--database-dir"]).arg(data.join(SETS[0].1));
        let status = command.arg("--output-dir").arg(folder.path()).stdout(Stdio::null()).status()?;
        if status.success() {
            Ok(1000.0 * start.elapsed().as_secs_f64() / count as f64)
        } else {
            Err(status.to_string().into())
        }
    };
    (0..ROUNDS).map(once).collect::<Result<_>>().map(median)
}

pub fn measure(data: &Path) -> Result<()> {
    let dataset = data.join("spider/dev_gold.sql");
    let gold = std::fs::read_to_string(&dataset)?;
    let queries: Vec<(&str, &str)> = gold.lines().filter_map(|line| line.rsplit_once('\t')).collect();
    let mut databases = HashMap::new();
    for (_, id) in &queries {
        databases.insert(id, Database::open(data.join(format!("{}/{id}/{id}.sqlite", SETS[0].1)))?);
    }
    let once = |_| {
        let start = cpu_time();
        for (sql, id) in &queries {
            pipe_to_sql(&databases[id], &pipe_from_sql(&databases[id], sql)?)?;
        }
        Ok(1000.0 * (cpu_time() - start).as_secs_f64() / queries.len() as f64)
    };
    println!(
        "both translations: {:.3} CPU ms a query",
        median((0..ROUNDS).map(once).collect::<Result<_>>()?)
    );

    let pairs = pairs_file(data, SETS[0].0);
    let count = std::fs::read_to_string(&pairs)?.lines().count();
    let suite = milliseconds_each(data, &["suite", "--ordering", "unordered", "--cases"], &pairs, count)?;
    let roundtrip = milliseconds_each(data, &["roundtrip", "--dataset"], &dataset, queries.len())?;
    println!("with the deep check: {roundtrip:.1} ms a query, against the suite's {suite:.1} ms a pair");
    Ok(())
}
