//! A cases file: its fields, its bad lines, its files and its gates.

use serde_json::{Value as Json, json};

use crate::common::{Folder, TABLE, column, in_project};

const REPORT: &str = "isitright-output/suite_report.json";

fn case(fields: Json) -> Json {
    let mut case = json!({"reference_sql": "SELECT a FROM t", "candidate_sql": "SELECT DISTINCT a FROM t"});
    case.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    case
}

#[test]
fn bad_lines_are_reported_and_the_others_still_run() {
    let folder = Folder::new();
    folder.database("dbs/flat.sqlite", TABLE);
    folder.database("dbs/deep/deep.sqlite", TABLE);
    let lines = [
        case(json!({"db_id": "flat"})),
        json!({"db_id": "flat", "reference_sql": "SELECT 1"}),
        case(json!({"db_id": "gone"})),
        case(json!({"db_id": "../dbs/flat"})),
        case(json!({"schema": "CREATE TABEL"})),
        case(json!({"db_id": "flat", "options": {"ordring": "auto"}})),
        case(json!({"db_id": "deep"})),
    ];
    folder.write_lines("c.jsonl", &lines).write("c.jsonl", folder.read("c.jsonl") + "{oops\n");
    let flags = ["suite", "--cases", "c.jsonl", "--database-dir", "dbs"];
    folder
        .run(&flags)
        .exits(2)
        .says("c.jsonl, line 2: it has no candidate_sql")
        .says("gone.sqlite")
        .says("ordring");
    let report = folder.json(REPORT);
    assert_eq!(column(&report["bad_lines"], "line"), json!([2, 3, 4, 5, 6, 8]));
    assert_eq!(column(&report["cases"], "case_id"), json!(["line-1", "line-7"]));
    folder.run(&[&flags[..], &["--fail-on", "any-counterexample"]].concat()).exits(3);
}

#[test]
fn cases_are_ranked_and_bring_their_own_rules_options_and_metadata() {
    let folder = Folder::new();
    let lines = [
        case(
            json!({"case_id": "agrees", "candidate_sql": "SELECT a FROM t ORDER BY a", "options": {"ordering": "unordered"}}),
        ),
        case(json!({"case_id": "fails", "candidate_sql": "SELECT b FROM t"})),
        case(
            json!({"case_id": "ties", "reference_sql": "SELECT a FROM t LIMIT 1", "candidate_sql": "SELECT a FROM t ORDER BY rowid DESC LIMIT 1", "options": {"ordering": "unordered"}}),
        ),
        case(json!({"case_id": "differs", "model": {"name": "m"}})),
        case(json!({"case_id": "validated", "assertions": "rules.sql"})),
    ];
    folder
        .write("s.sql", TABLE)
        .write("in/rules.sql", "SELECT * FROM t WHERE a < 0")
        .write_lines("in/c.jsonl", &lines);
    let report =
        folder.run(&["suite", "--cases", "in/c.jsonl", "--schema", "s.sql", "--json"]).exits(0).json();
    assert_eq!(
        column(&report["cases"], "case_id"),
        json!(["validated", "differs", "ties", "fails", "agrees"])
    );
    assert_eq!(report["cases"][1]["metadata"], json!({"model": {"name": "m"}}));
    assert_eq!(report, folder.json(REPORT));
}

#[test]
fn each_gate_fires_on_its_own_results() {
    let folder = Folder::new();
    folder.write("s.sql", TABLE);
    let gates = ["none", "domain-counterexample", "any-counterexample", "any-problem"];
    for (candidate, codes) in [
        ("SELECT a FROM t LIMIT 1", [0, 0, 0, 0]),
        ("SELECT a FROM t ORDER BY rowid DESC LIMIT 1", [0, 0, 0, 3]),
        ("SELECT 5 FROM t LIMIT 1", [0, 0, 3, 3]),
    ] {
        let line = json!({"reference_sql": "SELECT a FROM t LIMIT 1", "candidate_sql": candidate});
        folder.write_lines("c.jsonl", &[line]);
        for (gate, code) in gates.into_iter().zip(codes) {
            let run = folder
                .run(&["suite", "--cases", "c.jsonl", "--schema", "s.sql", "--fail-on", gate])
                .exits(code);
            assert_eq!(run.stderr.contains("can never fire"), gate == "domain-counterexample");
        }
    }
}

#[test]
fn an_id_is_never_a_path_and_a_repeated_one_loses_nothing() {
    let folder = Folder::new();
    let ids = ["../../escape", "/escape", "same", "same", "SAME"];
    folder.write_lines("c.jsonl", &ids.map(|id| case(json!({"case_id": id, "schema": TABLE}))));
    folder.run(&["suite", "--cases", "c.jsonl"]).exits(0).says("line 4 repeats");
    assert_eq!(folder.snapshot("isitright-output/cases").len(), 3 * ids.len());
    for case in folder.json(REPORT)["cases"].as_array().unwrap() {
        let fixture = folder.path("isitright-output").join(case["fixture"].as_str().unwrap());
        assert!(isitright::replay(fixture.with_file_name("case_report.json"), None).unwrap().reproduced);
    }
}

#[test]
fn a_rerun_removes_its_own_stale_files_only() {
    let folder = Folder::new();
    folder
        .write_lines("c.jsonl", &[case(json!({"schema": TABLE}))])
        .run(&["suite", "--cases", "c.jsonl"])
        .exits(0);
    folder.write("isitright-output/cases/0001-line-1/notes.txt", "mine");
    folder.write_lines("c.jsonl", &[case(json!({"schema": "CREATE TABLE t (a INTEGER PRIMARY KEY)"}))]);
    folder.run(&["suite", "--cases", "c.jsonl"]).exits(0);
    assert_eq!(
        folder.snapshot("isitright-output/cases"),
        [("0001-line-1/notes.txt".into(), b"mine".to_vec())]
    );
}

#[test]
fn any_number_of_jobs_writes_the_same_bytes_apart_from_timing() {
    let folder = Folder::new();
    let (cases, schema) = (in_project("examples/shop/cases.jsonl"), in_project("examples/shop/shop.sql"));
    let [one, three] = ["1", "3"].map(|jobs| {
        folder
            .run(&["suite", "--cases", &cases, "--schema", &schema, "--jobs", jobs, "--output-dir", jobs])
            .exits(0);
        folder.untimed(jobs)
    });
    assert_eq!(one.len(), 4 + 3 * 4);
    assert_eq!(one, three);
}
