//! A pipe, or a query. The round trip of its SQL must keep its rows.
#![no_main]

use isitright::{Case, Options, Ordering, Status, pipe_from_sql, pipe_to_sql};
use isitright_fuzz::{accepted, database, options, parts};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([text]) = parts(input) else { return };
    let database = database();
    let sql = accepted(pipe_to_sql(&database, text)).unwrap_or_else(|| text.to_owned());
    let Some(pipe) = accepted(pipe_from_sql(&database, &sql)) else { return };
    let Some(back) = accepted(pipe_to_sql(&database, &pipe)) else { return };
    let options: Options = options().ordering(Ordering::Reference);
    let report = isitright::check(&database, &Case::new(&sql, &back), &options).unwrap();
    assert_ne!(report.status, Status::CounterexampleFound, "\n{sql}\n{pipe}\n{back}");
});
