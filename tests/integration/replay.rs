//! A fixture replays without its source, and an edited one does not.

use serde_json::json;

use crate::common::{Folder, TABLE};

const REPORT: &str = "isitright-output/case_report.json";
const FIXTURE: &str = "isitright-output/counterexample.sql";

fn with_finding() -> Folder {
    let folder = Folder::new();
    folder
        .write("s.sql", TABLE)
        .check(&["--schema", "s.sql"])
        .exits(0)
        .says(&format!("isitright replay --report {REPORT}"));
    std::fs::remove_file(folder.path("s.sql")).unwrap();
    folder
}

#[test]
fn a_finding_replays_without_its_source() {
    let run = with_finding().run(&["replay", "--report", REPORT, "--json"]).exits(0);
    assert_eq!(run.json()["reproduced"], true);
}

#[test]
fn an_edited_fixture_does_not_reproduce() {
    let folder = with_finding();
    for (edit, mismatch) in [
        ("INSERT INTO t VALUES (99);", "does not return its recorded output"),
        ("DELETE FROM t;", "does not hold its recorded rows"),
        ("DROP TABLE t;", "the reference fails"),
        ("ATTACH 'other.sqlite' AS other;", "does not load"),
    ] {
        folder.write("edited.sql", folder.read(FIXTURE) + edit);
        folder.run(&["replay", "--report", REPORT, "--fixture", "edited.sql"]).exits(1).says(mismatch);
    }
    assert!(!folder.path("other.sqlite").exists());
}

#[test]
fn an_edited_report_does_not_reproduce() {
    let folder = with_finding();
    let mut report = folder.json(REPORT);
    report["candidate_sql"] = report["reference_sql"].clone();
    report["candidate_output"] = report["reference_output"].clone();
    folder
        .write(REPORT, report.to_string())
        .run(&["replay", "--report", REPORT])
        .exits(1)
        .says("do not differ");
}

#[test]
fn empty_tables_and_names_that_count_are_replayed_too() {
    let folder = Folder::new();
    let check = |candidate: &str| {
        let queries = ["--reference-sql", "SELECT a FROM t", "--candidate-sql", candidate];
        folder.run(&[&["check", "--schema", "s.sql", "--column-names"], &queries[..]].concat()).exits(0);
        folder.run(&["replay", "--report", REPORT]).exits(0);
    };
    folder.write("s.sql", "CREATE TABLE t (a INTEGER NOT NULL); CREATE TABLE u (a INTEGER NOT NULL)");
    check("SELECT a FROM t WHERE a IN (SELECT a FROM u)");
    folder.write("edited.sql", folder.read(FIXTURE) + "INSERT INTO u VALUES (987654);");
    folder
        .run(&["replay", "--report", REPORT, "--fixture", "edited.sql"])
        .exits(1)
        .says("the table u does not");

    check("SELECT a AS b FROM t");
    let mut report = folder.json(REPORT);
    report["candidate_output"]["columns"][0] = "c".into();
    folder.write(REPORT, report.to_string());
    folder.run(&["replay", "--report", REPORT]).exits(1).says("the candidate does not return its recorded");
}

#[test]
fn a_report_that_cannot_be_replayed_is_bad_input() {
    let folder = with_finding();
    let original = folder.json(REPORT);
    let value = json!({"kind": "null"});
    let short = json!([[value, value], [value]]);
    for (field, value, cause) in [
        ("fixture", "../s.sql".into(), "outside its folder"),
        ("fixture", "gone.sql".into(), "gone.sql"),
        ("fixture", serde_json::Value::Null, "nothing to replay"),
        ("schema_version", "9.0".into(), "version 9.0"),
        ("status", "FINE".into(), "not a case report"),
        ("witness", json!([{"name": "t", "columns": ["a", "b"], "rows": short}]), "row 2 of t does not have"),
        (
            "reference_output",
            json!({"columns": ["a", "b"], "rows": short}),
            "row 2 of an output does not have",
        ),
    ] {
        let mut report = original.clone();
        report[field] = value;
        folder.write(REPORT, report.to_string()).run(&["replay", "--report", REPORT]).exits(2).says(cause);
    }
}

#[test]
fn the_clock_is_replayed_and_every_kind_of_value_survives() {
    let folder = Folder::new();
    let reference =
        "SELECT datetime('now'), 9223372036854775807, -1e999, x'00ff', CAST(x'ff' AS TEXT), 2.0, NULL FROM t";
    let flags = ["--reference-sql", reference, "--candidate-sql", "SELECT 1 FROM t", "--now", "1999-12-31"];
    folder.write("s.sql", TABLE).run(&[&["check", "--schema", "s.sql"], &flags[..]].concat()).exits(0);
    assert_eq!(folder.json(REPORT)["reference_output"]["rows"][0][0]["value"], "1999-12-31 00:00:00");
    folder.run(&["replay", "--report", REPORT]).exits(0);
}
