//! What a check costs as its source grows, beside what it costs just to query and check the supplied rows.

use std::path::Path;

use isitright::{Case, Database};
use rusqlite::Connection;

use crate::{Result, cpu_time, median, options};

const PURCHASES: usize = 10_000;
const SENT: &str = "SELECT sum(cents) FROM purchase WHERE id IN (SELECT purchase_id FROM parcel)";
const CANDIDATES: [(&str, &str); 3] = [
    (
        "agreement",
        "SELECT sum(cents) FROM purchase WHERE EXISTS (SELECT 1 FROM parcel WHERE purchase_id = purchase.id)",
    ),
    ("hidden difference", "SELECT sum(cents) FROM purchase JOIN parcel ON purchase_id = purchase.id"),
    ("supplied difference", "SELECT sum(cents) FROM purchase"),
];
const ORPHANS: &str = "SELECT count(*) FROM parcel c LEFT JOIN purchase p ON p.id = +c.purchase_id WHERE c.purchase_id NOT NULL AND p.id IS NULL";

fn build(path: &Path, purchases: usize) -> Result<()> {
    Ok(Connection::open(path)?.execute_batch(&format!(
        "CREATE TABLE purchase (id INTEGER PRIMARY KEY, cents INTEGER NOT NULL);
         CREATE TABLE parcel (id INTEGER PRIMARY KEY, purchase_id INTEGER NOT NULL REFERENCES purchase);
         CREATE INDEX parcel_of_purchase ON parcel (purchase_id);
         WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {purchases})
         INSERT INTO purchase SELECT id, 100 + id % 977 FROM n;
         INSERT INTO parcel SELECT id, id FROM purchase WHERE id % 2 = 0;"
    ))?)
}

/// The median of several runs.
fn milliseconds(work: impl Fn() -> Result<()>) -> Result<f64> {
    let once = |_| {
        let start = cpu_time();
        work().map(|()| 1000.0 * (cpu_time() - start).as_secs_f64())
    };
    (0..9).map(once).collect::<Result<_>>().map(median)
}

pub fn measure(_: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    for purchases in [PURCHASES, 10 * PURCHASES, 100 * PURCHASES] {
        let path = folder.path().join(format!("{purchases}.sqlite"));
        build(&path, purchases)?;
        for (name, candidate) in CANDIDATES {
            let case = Case::new(SENT, candidate);
            let (whole, supplied) = (
                milliseconds(|| Ok(isitright::check(&Database::open(&path)?, &case, &options()).map(drop)?))?,
                milliseconds(|| {
                    let connection = Connection::open(&path)?;
                    Ok([SENT, candidate, ORPHANS]
                        .iter()
                        .try_for_each(|sql| connection.query_row(sql, [], |_| Ok(())))?)
                })?,
            );
            println!(
                "{purchases} purchases, {name}: {whole:.1} CPU ms, of which the supplied rows take {supplied:.1}"
            );
        }
    }
    Ok(())
}
