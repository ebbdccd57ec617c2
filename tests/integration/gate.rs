//! What a team's CI needs of a check: migrations, files, and a result that cannot pass by accident.

use serde_json::{Value as Json, json};

use crate::common::{Folder, Run, column};

const TABLE: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER NOT NULL, r DOUBLE PRECISION);";
const UNIQUE: &str = "CREATE UNIQUE INDEX u ON t (a)";
const DROP: &str = "DROP INDEX u;";
/// They agree only while `a` is unique.
const PAIR: [&str; 4] = ["--reference-sql", "SELECT a FROM t", "--candidate-sql", "SELECT DISTINCT a FROM t"];

fn checked(reference: &str, candidate: &str, flags: &[&str]) -> Json {
    let pair =
        ["check", "--json", "--schema", "s.sql", "--reference-sql", reference, "--candidate-sql", candidate];
    let folder = Folder::new();
    let report = folder.write("s.sql", TABLE).run(&[&pair[..], flags].concat()).json();
    if report["fixture"].is_string() {
        folder.run(&["replay", "--report", "isitright-output/case_report.json"]).exits(0);
    }
    report
}

#[test]
fn migrations_run_in_order_without_their_down_halves() {
    let goose = format!("-- +goose Up\n{UNIQUE};\n-- +goose Down\n{DROP}");
    let dbmate = format!("-- migrate:up\r\n{UNIQUE};\r\n-- migrate:down\r\n{DROP}");
    let layouts: [&[(&str, &str)]; 6] = [
        &[("9_t.sql", TABLE), ("10_u.sql", &goose)],
        &[("20240109_t.sql", TABLE), ("20240110_u.sql", &dbmate)],
        &[("1_t.up.sql", TABLE), ("2_u.up.sql", UNIQUE), ("2_u.down.sql", DROP)],
        &[("V2__t.sql", TABLE), ("V10__u.sql", UNIQUE), ("U10__u.sql", DROP)],
        &[("2024-01-09_t/up.sql", TABLE), ("2024-01-10_u/up.sql", UNIQUE), ("2024-01-10_u/down.sql", DROP)],
        &[("0_init/migration.sql", TABLE), ("1_u/migration.sql", UNIQUE), ("migration_lock.toml", "x = 1")],
    ];
    for files in layouts {
        let folder = Folder::new();
        for (name, text) in files {
            folder.write(&format!("db/{name}"), text);
        }
        folder.run(&[&["check", "--schema", "db"], &PAIR[..]].concat()).exits(0).says("No difference found");
    }
}

#[test]
fn several_scripts_run_as_given_and_an_error_names_its_own() {
    let folder = Folder::new();
    folder.write("t.sql", TABLE).write("u.sql", UNIQUE).write("bad.sql", "\nCREATE TABEL x (a);");
    let check =
        |second| folder.run(&[&["check", "--schema", "t.sql", "--schema", second], &PAIR[..]].concat());
    check("u.sql").exits(0).says("No difference found");
    check("bad.sql").exits(2).says("bad.sql, line 2");
    folder.write("db/1_u.sql", UNIQUE).write("db/2_fill.go", "package migrations");
    check("db").exits(2).says("2_fill.go");
}

#[test]
fn one_input_may_be_standard_input() {
    let folder = Folder::new();
    folder.write("s.sql", TABLE);
    let piped = |flags: &[&str], text| {
        Run::of(folder.command(env!("CARGO_BIN_EXE_isitright")).arg("check").args(flags), text)
    };
    piped(&[&["--schema", "-", "--fail-on", "any-counterexample"], &PAIR[..]].concat(), TABLE).exits(3);
    let flags = ["--schema", "s.sql", "--candidate", "-"];
    piped(&[&flags[..], &PAIR[..2]].concat(), "SELECT a + 0 FROM t").exits(0).says("No difference found");
    piped(&[&flags[..], &["--reference", "-"]].concat(), PAIR[1]).exits(2).says("only one input");
}

#[test]
fn a_file_that_a_case_names_is_never_standard_input() {
    let folder = Folder::new();
    let case =
        json!({"schema": TABLE, "reference_sql": PAIR[1], "candidate_sql": PAIR[3], "assertions": "-"});
    folder.write("-", "SELECT 1 FROM t WHERE a < 0").write_lines("c.jsonl", &[case]);
    let mut command = folder.command(env!("CARGO_BIN_EXE_isitright"));
    let report = Run::of(command.args(["suite", "--json", "--cases", "c.jsonl"]), "").exits(0).json();
    assert_eq!(report["cases"][0]["validity"], "DOMAIN_VALIDATED");
}

#[test]
fn a_case_points_to_files_and_the_summary_names_what_was_not_checked() {
    let folder = Folder::new();
    folder.write("app/db/1.sql", TABLE).write("app/old.sql", PAIR[1]).write("app/new.sql", PAIR[3]);
    folder.write("app/typo.sql", "SELECT id,\n  aa FROM t");
    let case = |name: &str| json!({"case_id": name, "schema_path": "db", "reference_file": "old.sql", "candidate_file": format!("{name}.sql")});
    folder.write_lines("app/cases.jsonl", &[case("new"), case("typo")]);
    let run = folder.run(&["suite", "--cases", "app/cases.jsonl"]).exits(0);
    run.says("Not checked\n  typo: Query error").says("no such column: aa (line 2, column 3)");
    let report = folder.json("isitright-output/suite_report.json");
    assert_eq!(column(&report["cases"], "status"), json!(["COUNTEREXAMPLE_FOUND", "QUERY_ERROR"]));
}

#[test]
fn names_and_small_absolute_differences_count_when_asked() {
    let renamed = |flags: &[&str]| checked("SELECT a FROM t", "SELECT a AS b FROM t", flags);
    assert_eq!(renamed(&[])["status"], "AGREEMENT_ON_TESTED_STATES");
    assert_eq!(renamed(&["--column-names"])["difference"]["kind"], "column_names");
    assert_eq!(
        checked("SELECT a FROM t", "SELECT t.a AS a FROM t", &["--column-names"])["status"],
        "AGREEMENT_ON_TESTED_STATES"
    );

    let status =
        |candidate, flag| checked("SELECT 1000.5 FROM t", candidate, &[flag, "0.01"])["status"].clone();
    assert_eq!(status("SELECT 1001.5 FROM t", "--tolerance"), "AGREEMENT_ON_TESTED_STATES");
    assert_eq!(status("SELECT 1001.5 FROM t", "--absolute-tolerance"), "COUNTEREXAMPLE_FOUND");
    assert_eq!(status("SELECT 1000.505 FROM t", "--absolute-tolerance"), "AGREEMENT_ON_TESTED_STATES");
}

#[test]
fn a_lost_tie_break_is_warned_of() {
    let [whole, loose] = ["a, id", "a"].map(|keys| format!("SELECT id FROM t ORDER BY {keys} LIMIT 10"));
    let is_warned = |report: Json| report["warnings"].to_string().contains("several legal results");
    assert!(is_warned(checked(&whole, &loose, &[])));
    assert!(!is_warned(checked(&loose, &whole, &[])));
    assert!(!is_warned(checked(&loose, &loose, &[])));
}

#[test]
fn views_and_compiled_models_are_compared_as_their_queries() {
    for engine in ["sqlite", "postgres"] {
        let status = |[old, new]: [String; 2]| checked(&old, &new, &["--engine", engine])["status"].clone();
        for shape in ["CREATE VIEW v AS SELECT id FROM t", r#"SELECT id FROM "warehouse"."public"."t""#] {
            assert_eq!(
                status(["> 3", ">= 3"].map(|test| format!("{shape} WHERE a {test}"))),
                "COUNTEREXAMPLE_FOUND"
            );
            assert_eq!(
                status(["> 3", ">= 4"].map(|test| format!("{shape} WHERE id {test}"))),
                "AGREEMENT_ON_TESTED_STATES"
            );
        }
        let error = &checked(PAIR[1], "-- the same\nSELECT 'é', aa FROM t", &["--engine", engine])["error"];
        assert_eq!((&error["line"], &error["column"]), (&json!(2), &json!(13)));
    }
}
