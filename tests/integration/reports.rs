//! The CSV, JUnit XML and the baseline.

use serde_json::{Value as Json, json};

use crate::common::{Folder, Run, TABLE, column};

const HOSTILE: &str =
    "=1+1 </script><img src=x onerror=\"document.title='broken'\"><!-- ]]> & \u{1b}[2J\u{ffff}";

pub fn case(id: &str, candidate: &str) -> Json {
    json!({"case_id": id, "db_id": id, "question": HOSTILE, "schema": TABLE, "reference_sql": "SELECT a FROM t", "candidate_sql": candidate})
}

pub fn cases() -> Vec<Json> {
    vec![
        case("merged", "SELECT DISTINCT a FROM t"),
        case("filtered", "SELECT a FROM t WHERE a = a"),
        case("same", "SELECT a FROM t"),
        case("broken", "SELECT b"),
    ]
}

pub fn suite(folder: &Folder, cases: &[Json], flags: &[&str]) -> Run {
    folder
        .write_lines("c.jsonl", cases)
        .run(&[&["suite", "--cases", "c.jsonl", "--output-dir", "out"], flags].concat())
}

#[test]
fn the_csv_has_a_row_for_each_case_and_no_formula() {
    let folder = Folder::new();
    suite(&folder, &cases(), &[]).exits(0);
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_path(folder.path("out/suite_report.csv"))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect();
    let rows = json!(rows);
    assert_eq!(
        json!([column(&rows, "case_id"), column(&rows, "bird")]),
        json!([["merged", "filtered", "same", "broken"], ["true", "true", "true", "false"]])
    );
    assert_eq!(rows[0]["question"], format!("'{HOSTILE}"));
}

/// Each test's verdict, as a real XML parser reads them.
fn junit_verdicts(folder: &Folder) -> Json {
    let script = "import json, xml.etree.ElementTree as x; root = x.parse('ci/junit.xml').getroot(); \
                  print(json.dumps([root.get('failures')] + [t[0].tag if len(t) else None for t in root.iter('testcase')]))";
    Run::of(folder.command("python3").args(["-c", script]), "").exits(0).json()
}

#[test]
fn junit_and_the_baseline_fail_only_on_what_is_new() {
    let (folder, mut cases) = (Folder::new(), cases());
    suite(&folder, &cases, &["--junit", "c.jsonl"]).exits(2).says("would replace this input");
    suite(&folder, &cases, &["--junit", "ci/junit.xml"]).exits(0);
    assert_eq!(junit_verdicts(&folder), json!(["2", "failure", "failure", null, "error"]));
    folder.write("base.json", folder.read("out/suite_report.json"));
    let gated = ["--baseline", "base.json", "--junit", "ci/junit.xml"];
    suite(&folder, &cases, &gated).exits(0).says("0 not in the baseline");
    suite(&folder, &cases, &[&gated[..], &["--fail-on", "any-problem"]].concat()).exits(0);

    cases[2]["candidate_sql"] = "SELECT a FROM t LIMIT 1".into();
    suite(&folder, &cases, &gated).exits(3).says("1 not in the baseline");
    assert_eq!(junit_verdicts(&folder), json!(["1", "skipped", "skipped", "failure", "skipped"]));
    suite(&folder, &cases, &[&gated[..], &["--fail-on", "none"]].concat()).exits(0);
    suite(&folder, &cases, &["--baseline", "c.jsonl"]).exits(2).says("not a suite's report");
}

#[test]
fn junit_replaces_no_input_and_no_report() {
    let folder = Folder::new();
    let mut own = case("one", "SELECT a FROM t");
    own["assertions"] = json!("rule.sql");
    folder.write("rule.sql", "SELECT 1 WHERE 0").write_lines("cases.jsonl", &[own]);
    let suite = ["suite", "--cases", "cases.jsonl", "--output-dir"];
    folder.run(&[&suite[..], &["base"]].concat()).exits(0);
    let before = folder.snapshot("");
    for junit in ["rule.sql", "base/suite_report.json", "out/suite_report.json"] {
        folder
            .run(&[&suite[..], &["out", "--baseline", "base", "--junit", junit]].concat())
            .exits(2)
            .says(junit);
    }
    assert!(folder.snapshot("") == before);
}
