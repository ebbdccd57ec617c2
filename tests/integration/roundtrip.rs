//! The `roundtrip` command, with our translators and with faulty ones.

use serde_json::{Value as Json, json};

use crate::common::{Folder, Run, column, in_project};
use crate::formats::assert_passes;
use crate::pipes::schema_path;
use crate::public_data::data_folder;

fn with_queries(queries: &[&str]) -> Folder {
    let folder = Folder::new();
    let entries: Json =
        queries.iter().map(|sql| json!({"db_id": "race", "query": sql, "question": "Who?"})).collect();
    folder.write("dev.json", entries.to_string());
    folder.database("dbs/race/race.sqlite", &std::fs::read_to_string(schema_path()).unwrap());
    folder
}

fn run(folder: &Folder, flags: &[&str]) -> Run {
    folder.run(
        &[&["roundtrip", "--dataset", "dev.json", "--database-dir", "dbs", "--output-dir", "out"], flags]
            .concat(),
    )
}

/// A translator that gives these answers to the queries that hold these words.
fn scripted(folder: &Folder, answers: Json) -> String {
    folder.write("answers.json", answers.to_string());
    format!("python3 '{}' answers.json", in_project("tests/scripted_translator.py"))
}

#[test]
fn a_gold_that_fails_is_a_query_error() {
    let folder = with_queries(&["SELECT name FROM rider", "SELECT nickname FROM rider"]);
    run(&folder, &["--fail-on", "query-error"]).exits(3);
}

#[test]
fn every_outcome_and_every_file() {
    let folder = with_queries(&[
        "SELECT name FROM rider WHERE name LIKE 'a%' AND age / 2 > 3",
        "SELECT DISTINCT age FROM rider ORDER BY name LIMIT 2",
        "SELECT name FROM rider WHERE age = 1 AND age = 2",
        "SELECT (SELECT max(age) FROM team) FROM rider",
        "SELECT nickname FROM rider",
    ]);
    let mut entries = folder.json("dev.json");
    entries.as_array_mut().unwrap().extend([
        json!({"db_id": "gone", "query": "SELECT 1"}),
        json!({"db_id": "race"}),
        json!(7),
    ]);
    folder.write("dev.json", entries.to_string());
    let records = run(&folder, &["--json"]).exits(0).says("4 questions could not be tried").json();
    assert_eq!(
        column(&records, "outcome"),
        json!(["MATCH", "TIE", "UNTESTED", "DECOMPILE_FAIL", "ERROR", "ERROR", "ERROR", "ERROR"])
    );
    assert_eq!(records, folder.json("out/iteration_001/results.json"));
    assert_passes("roundtrip_results", &records);
    let errors = folder.json("out/iteration_001/errors.json");
    assert_eq!(
        column(&errors, "error_category"),
        json!(["GOLD_SQL_FAIL", "NO_DATABASE", "BAD_ENTRY", "BAD_ENTRY"])
    );
    assert_eq!(column(&folder.json("out/iteration_001/decompile_fails.json"), "question_id"), json!([3]));
    assert_eq!(folder.json("out/iteration_001/mismatches.json"), json!([]));

    let pairs: Json = folder
        .read("out/iteration_001/golden_pairs.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Json>(line).unwrap())
        .collect();
    assert_passes("golden_pair", &pairs[0]);
    assert_eq!(column(&pairs, "validation"), json!(["MATCH", "TIE"]));
    assert_eq!(column(&pairs[0]["not_portable"], "tag"), json!(["integer_division", "like"]));
    assert_eq!(
        json!([pairs[0]["question"], pairs[0]["difficulty"], pairs[1]["not_portable"]]),
        json!(["Who?", "medium", []])
    );

    let summary = folder.read("out/iteration_001/summary.txt");
    assert!(
        summary.contains("MATCH or TIE: 2 of 4")
            && summary.contains("not met  90% of the queries decompile: 3 of 4"),
        "{summary}"
    );
    assert!(!folder.path("out/iteration_001/regression_report.txt").exists());
    run(&folder, &["--fail-on", "any-counterexample"]).exits(0).says("met      No regression: 0 regressions");
    assert!(folder.read("out/iteration_002/regression_report.txt").starts_with("Accepted"));
    run(&folder, &["--fail-on", "any-problem"])
        .exits(3)
        .says("met      No regression in two runs in a row: 0");
}

#[test]
fn planted_faults_are_caught_named_and_trip_the_regression_guard() {
    let folder = with_queries(&[
        "SELECT DISTINCT name FROM rider",
        "SELECT r.name, t.id FROM rider r LEFT JOIN team t ON t.id = r.team_id WHERE r.id < 4",
        "SELECT name FROM rider WHERE age > 25",
        "SELECT id FROM (SELECT id, age FROM rider ORDER BY id LIMIT 2) WHERE age < 99",
    ]);
    run(&folder, &[]).exits(0).says("4 of 4");
    let faulty = scripted(
        &folder,
        json!({
            "DISTINCT": "FROM rider |> SELECT name",
            "LEFT": "FROM rider AS r |> JOIN team AS t ON t.id = r.team_id |> WHERE r.id < 4 |> SELECT r.name, t.id",
            "25": "FROM rider |> WHERE age >= 25 |> SELECT name",
            "LIMIT": "FROM rider |> WHERE age < 99 |> ORDER BY id |> LIMIT 2 |> SELECT id",
        }),
    );
    run(&folder, &["--decompiler", &faulty])
        .exits(3)
        .says("Rejected: 4 regressions")
        .says("1. where_rule: 2 questions, high severity");
    let mismatches = folder.json("out/iteration_002/mismatches.json");
    assert_passes("roundtrip_results", &mismatches);
    let expected = [
        ("DUPLICATE_DIFF", "terminal_rule", "DISTINCT dropped"),
        ("MISSING_ROWS", "join_rule", "JOIN type changed: LEFT JOIN → inner joins only"),
        ("EXTRA_ROWS", "where_rule", "WHERE changed: age > 25 → age >= 25"),
        ("EXTRA_ROWS", "where_rule", "WHERE moved across LIMIT: it is now applied before it"),
    ];
    for (at, (kind, rule, change)) in expected.into_iter().enumerate() {
        let (record, diagnostics) = (&mismatches[at], &mismatches[at]["diagnostics"]);
        assert_eq!(
            json!([record["set_verdict"], diagnostics["shown_by_supplied_rows"]]),
            json!(["MATCH", false])
        );
        assert_eq!(json!([record["mismatch_type"], diagnostics["suspected_rules"][0]]), json!([kind, rule]));
        assert!(diagnostics["ast_diff"][0].as_str().unwrap().starts_with(change), "{diagnostics}");
        let fixture = folder.path("out/iteration_002").join(record["fixture"].as_str().unwrap());
        assert!(isitright::replay(fixture.with_file_name("case_report.json"), None).unwrap().reproduced);
    }
    assert!(
        folder
            .read("out/iteration_002/regression_report.txt")
            .contains("3 (race): MATCH in iteration_001, now MISMATCH")
    );
    run(&folder, &[]).exits(0);
    assert!(folder.read("out/iteration_003/regression_report.txt").contains("4 improvements"));
}

#[test]
fn each_type_of_mismatch_and_of_error() {
    let cases = [
        ("SELECT id, name FROM rider", "SELECT name, id FROM rider", "REORDER"),
        ("SELECT id FROM rider ORDER BY id", "SELECT id FROM rider ORDER BY id DESC", "ROW_ORDER"),
        ("SELECT id + 1 FROM rider", "SELECT CAST(id + 1 AS TEXT) FROM rider", "TYPE_DIFF"),
        ("SELECT id + 2 FROM rider", "SELECT id, id FROM rider", "COL_COUNT"),
        ("SELECT age + 3 FROM rider", "SELECT ifnull(age, 0) + 3 FROM rider", "NULL_DIFF"),
        ("SELECT id + 4 FROM rider", "SELECT 'a' FROM rider UNION ALL SELECT 'b' FROM rider", "ROW_SWAP"),
        ("SELECT id + 5 FROM rider", "SELECT id - 5 FROM rider", "WRONG_VALUES"),
        ("SELECT 'a'", "FROM rider |> SELECT 1", "SYNTAX"),
        ("SELECT 'b'", "SELECT * FROM __tmp1", "NO_SUCH_TABLE"),
        ("SELECT 'c'", "SELECT t1.name FROM rider", "NO_SUCH_COLUMN"),
        ("SELECT 'd'", "SELECT array_agg(1)", "NO_SUCH_FUNCTION"),
        ("SELECT 'e'", "SELECT id FROM rider, team", "AMBIGUOUS_COLUMN"),
        ("SELECT 'f'", "SELECT 1 FROM rider WHERE count(*)", "TYPE_ERROR"),
        ("SELECT 'g'", "WITH n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n", "TIMEOUT"),
    ];
    let folder = with_queries(&cases.map(|(gold, ..)| gold));
    let printer = scripted(&folder, cases.iter().map(|(gold, back, _)| (*gold, *back)).collect());
    let records = run(&folder, &["--no-pipes", "--transpiler", &printer, "--json", "--max-steps", "100000"])
        .exits(0)
        .json();
    for (at, (.., expected)) in cases.into_iter().enumerate() {
        assert_eq!(
            records[at]["mismatch_type"].as_str().or(records[at]["error_category"].as_str()),
            Some(expected)
        );
    }
    assert_eq!(folder.read("out/iteration_001/golden_pairs.jsonl"), "");
    run(&folder, &["--no-pipes"]).exits(0).says("14 of 14");
}

#[test]
fn a_translator_that_misbehaves_costs_one_case() {
    let words = ["crash", "fine", "hang", "fine", "rubbish", "fine", "refuse", "bad pipe", "fine"];
    let queries = words.map(|word| format!("SELECT '{word}'"));
    let folder = with_queries(&queries.each_ref().map(String::as_str));
    let mut answers: Json = words.iter().map(|word| (*word, *word)).collect();
    (answers["fine"], answers["bad pipe"]) =
        (json!("SELECT 'fine'"), json!("FROM one\n|> LIMIT 1\n|> SELECT b\n|> DROP c"));
    let flags =
        ["--decompiler", &scripted(&folder, answers), "--translator-timeout", "5", "--jobs", "1", "--json"];
    let records = run(&folder, &flags).exits(0).json();
    let failed = "DECOMPILE_FAIL";
    assert_eq!(
        column(&records, "outcome"),
        json!([failed, "MATCH", "ERROR", "MATCH", failed, "MATCH", failed, "ERROR", "MATCH"])
    );
    assert!(records[0]["error_msg"].as_str().unwrap().contains("last words"));
    assert_eq!(records[2]["error_category"], "TIMEOUT");
    assert_eq!(records[7]["bad_operator"], json!({"number": 3, "text": "|> SELECT b"}));
    run(&folder, &["--transpiler", "./no-such-program"])
        .exits(2)
        .says("--transpiler: the command cannot be started");
}

#[test]
fn a_known_issue_excuses_only_an_outside_translator() {
    let folder = with_queries(&["SELECT min(id, age) FROM rider", "SELECT age, 'LEAST(a, b)' FROM rider"]);
    let ours = run(&folder, &["--json"]).exits(0).json();
    assert_eq!(
        json!([column(&ours, "outcome"), column(&ours, "known_issues")]),
        json!([["MATCH", "MATCH"], [["LEAST_2ARG_BUG"], []]])
    );
    let transpiler = scripted(&folder, json!({"LEAST": "SELECT id FROM rider"}));
    assert_eq!(
        column(&run(&folder, &["--transpiler", &transpiler, "--json"]).json(), "outcome"),
        json!(["KNOWN_ISSUE", "MISMATCH"])
    );
}

#[test]
fn birds_json_and_a_gold_file_are_read_as_they_are() {
    let folder = with_queries(&[]);
    run(&folder, &[]).exits(2).says("no question");
    let entry = json!({"question_id": 71, "db_id": "race", "SQL": "SELECT a FROM one", "evidence": "e", "difficulty": "simple"});
    for text in [format!("[{entry}]"), format!("{entry}\n")] {
        let record = &run(folder.write("dev.json", text), &["--json"]).exits(0).json()[0];
        assert_eq!(
            json!([record["question_id"], record["evidence"], record["difficulty"], record["outcome"]]),
            json!([71, "e", "simple", "MATCH"])
        );
    }
    let records = run(folder.write("dev.json", "SELECT a\tFROM one\trace\r\n\r\nSELECT 2\r\n"), &["--json"])
        .exits(0)
        .json();
    assert_eq!(
        json!([column(&records, "outcome"), column(&records, "question_id")]),
        json!([["MATCH", "ERROR"], [0, 1]])
    );
    run(folder.write("dev.json", "[{"), &[]).exits(2).says("dev.json: not valid JSON");
    folder.write("dev.json", entry.to_string()).write("out/iteration_001/results.json", "[");
    run(&folder, &[]).exits(2).says("results.json");
}

#[test]
fn the_sqlglot_adapter_translates_and_reprints() {
    let folder = with_queries(&["SELECT name FROM rider WHERE age > 25"]);
    if Run::of(folder.command("python3").args(["-c", "import sqlglot"]), "").code != 0 {
        return crate::common::say_skipped("sqlglot is not installed");
    }
    let adapter = format!("python3 '{}'", in_project("examples/pipes/sqlglot_adapter.py"));
    run(&folder, &["--transpiler", &adapter]).exits(0).says("MATCH or TIE: 1 of 1");
    run(&folder, &["--transpiler", &adapter, "--no-pipes"]).exits(0).says("MATCH or TIE: 1 of 1");
}

#[test]
fn spider_dev_survives_and_its_hardness_is_the_official_one() {
    let Some(data) = data_folder() else { return };
    let [dataset, databases] =
        ["spider/dev.json", "spider/database"].map(|path| data.join(path).display().to_string());
    let records = Folder::new()
        .run(&["roundtrip", "--dataset", &dataset, "--database-dir", &databases, "--json"])
        .exits(0)
        .json();
    let official = std::fs::read_to_string(data.join("spider/predictions/dail-sql.official.jsonl")).unwrap();
    for (at, line) in official.lines().enumerate() {
        // A gold that asks for 't' where the column holds T and F can return no row.
        let is_idle = records[at]["outcome"] == "UNTESTED" && records[at]["result_a_rows"] == 0;
        assert!(
            records[at]["outcome"] == "MATCH" || records[at]["outcome"] == "TIE" || is_idle,
            "{}",
            records[at]
        );
        assert_eq!(records[at]["difficulty"], serde_json::from_str::<Json>(line).unwrap()["hardness"]);
    }
}
