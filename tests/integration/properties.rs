//! What must hold for any schema and queries. Findings are checked with SQLite alone.

use isitright::{Case, CaseReport, Database, Options, Ordering, Status};
use rusqlite::Connection;

use crate::common::{Folder, rows_of};
use crate::generated::Maker;

fn check(schema: &str, reference: &str, candidate: &str, options: Options) -> CaseReport {
    let database = Database::from_script("generated", schema).unwrap();
    isitright::check(&database, &Case::new(reference, candidate), &options).unwrap()
}

#[test]
fn a_query_never_differs_from_itself() {
    let mut agreements = 0;
    for seed in 0..150 {
        let mut maker = Maker::new(seed);
        let (schema, query) = (maker.schema(), maker.query());
        // The second compiles to another program, so it gets the whole search.
        let wrapped = format!("WITH same AS MATERIALIZED ({query}) SELECT * FROM same");
        for (candidate, ordering) in [(&query, Ordering::Auto), (&wrapped, Ordering::Unordered)] {
            let report = check(
                &schema,
                &query,
                candidate,
                Options::new().seed(seed).ordering(ordering).max_states(500),
            );
            let is_agreement = report.status == Status::AgreementOnTestedStates;
            assert!(
                is_agreement || report.status == Status::Inconclusive,
                "{}\n{schema}{candidate}",
                report.headline
            );
            agreements += usize::from(is_agreement);
        }
    }
    assert!(agreements > 260, "only {agreements} of 300 were exercised");
}

/// The inserts in the whole schema, if they leave it valid.
fn valid_database(schema: &str, inserts: &[&str]) -> Option<Connection> {
    let connection = Connection::open_in_memory().unwrap();
    connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {schema}{}", inserts.concat())).ok()?;
    let ill_typed = "typeof(up) NOT IN ('integer', 'null') OR typeof(n) NOT IN ('integer', 'null')
        OR typeof(r) NOT IN ('real', 'null') OR typeof(s) NOT IN ('text', 'null') OR d IS NOT date(d, '+0 days')";
    let mut faults = (0..3)
        .map(|table| format!("SELECT 1 FROM t{table} WHERE {ill_typed}"))
        .chain(["PRAGMA foreign_key_check".to_owned()]);
    faults.all(|sql| rows_of(&connection, &sql).is_empty()).then_some(connection)
}

#[test]
fn every_finding_is_valid_replays_and_needs_each_row() {
    let (folder, mut findings) = (Folder::new(), 0);
    for seed in 0..400 {
        let mut maker = Maker::new(seed);
        let (schema, reference) = (maker.schema(), maker.query());
        let candidate = maker.mistaken(&reference);
        let report =
            check(&schema, &reference, &candidate, Options::new().seed(seed).ordering(Ordering::Unordered));
        assert_eq!(report.error, None, "{schema}{reference}\n{candidate}");
        let Some(fixture) = report.fixture_sql() else { continue };
        assert_eq!(report.status, Status::CounterexampleFound, "{fixture}");
        findings += 1;

        let differs_on = |inserts: &[&str]| {
            valid_database(&schema, inserts)
                .is_some_and(|rows| rows_of(&rows, &reference) != rows_of(&rows, &candidate))
        };
        let inserts: Vec<&str> = fixture.lines().filter(|line| line.starts_with("INSERT")).collect();
        assert!(differs_on(&inserts), "{fixture}");
        // An ordinary witness also keeps the rows without which a table or the reference's result would be empty.
        let is_ordinary = |inserts: &[&str]| {
            let is_filled = |name: &String| {
                !(reference.contains(name) || candidate.contains(name))
                    || inserts.iter().any(|own| own.contains(name))
            };
            let [rows, idle] =
                [inserts, &[]].map(|inserts| rows_of(&valid_database(&schema, inserts).unwrap(), &reference));
            (0..3).all(|table| is_filled(&format!("t{table}"))) && !rows.is_empty() && rows != idle
        };
        for row in 0..inserts.len() {
            let fewer = [&inserts[..row], &inserts[row + 1..]].concat();
            let can_go = differs_on(&fewer) && (!report.needs.is_empty() || is_ordinary(&fewer));
            assert!(!can_go, "row {row} can go:\n{fixture}");
        }
        report.write_to(folder.path("")).unwrap();
        assert!(isitright::replay(folder.path("case_report.json"), None).unwrap().reproduced, "{fixture}");
    }
    assert!(findings > 280, "only {findings} findings");
}
