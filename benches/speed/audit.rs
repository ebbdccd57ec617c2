//! A whole audit of one system's Spider predictions, with every file written.

use std::path::Path;
use std::time::Instant;

use isitright::Suite;

use crate::{Result, SETS, median};

pub fn measure(data: &Path) -> Result<()> {
    let suite = Suite::audit(data.join("spider/dev.json"), [data.join("spider/predictions/dail-sql.txt")])
        .database_dir(data.join(SETS[0].1));
    let once = |_| {
        let (start, folder) = (Instant::now(), tempfile::tempdir()?);
        suite.run()?.write_to(&folder)?;
        Ok(start.elapsed().as_secs_f64())
    };
    println!(
        "the audit of DAIL-SQL's predictions: {:.1} s on every core",
        median((0..3).map(once).collect::<Result<_>>()?)
    );
    Ok(())
}
