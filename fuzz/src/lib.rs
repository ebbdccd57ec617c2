//! What every target asserts. An input of several parts has a line of `====` between them.

use std::time::Duration;

use isitright::{Case, CaseReport, Category, Database, Error, Options, Status};

pub const SCHEMA: &str = include_str!("schema.sql");

pub fn parts<const N: usize>(input: &[u8]) -> Option<[&str; N]> {
    std::str::from_utf8(input).ok()?.splitn(N, "\n====\n").collect::<Vec<_>>().try_into().ok()
}

pub fn database() -> Database {
    Database::from_script("the schema", SCHEMA).unwrap()
}

/// A small budget, for many inputs a second.
pub fn options() -> Options {
    Options::new()
        .max_states(40)
        .max_steps(20_000)
        .max_rows(500)
        .max_memory(64)
        .timeout(Duration::from_secs(5))
}

/// Bad input may be refused, but never as a fault of ours.
pub fn accepted<T>(result: isitright::Result<T>) -> Option<T> {
    assert!(!matches!(result, Err(Error::Internal(_))), "{:?}", result.err());
    result.ok()
}

pub fn assert_replays(report: &CaseReport) {
    let failure = report.error.as_ref().map(|error| error.category);
    if report.fixture.is_some() && failure != Some(Category::Deadline) {
        let folder = tempfile::tempdir().unwrap();
        report.write_to(&folder).unwrap();
        let replay = isitright::replay(folder.path().join("case_report.json"), None).unwrap();
        assert!(replay.reproduced, "{:?}\n{}", replay.mismatches, report.fixture_sql().unwrap());
    }
}

/// Checks a pair: a finding must replay, and a query must not differ from itself.
pub fn checked(database: &Database, case: &Case) -> Option<CaseReport> {
    let report = accepted(isitright::check(database, case, &options()))?;
    assert_replays(&report);
    let differs = matches!(report.status, Status::CounterexampleFound | Status::TieDependent);
    assert!(!differs || report.reference_sql != report.candidate_sql, "{}", report.fixture_sql().unwrap());
    Some(report)
}
