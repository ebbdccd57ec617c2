//! Statements with parameters, on each engine and in each spelling.

use serde_json::{Value as Json, json};

use crate::common::{Folder, column, in_stock_shell};

const SCHEMA: &str = "CREATE TABLE task (id INTEGER PRIMARY KEY, title VARCHAR(40) NOT NULL, due INTEGER, made DATE NOT NULL, \
                      done BOOLEAN NOT NULL, state VARCHAR(9) NOT NULL CHECK (state IN ('open', 'shut')));";
/// What follows `SELECT id FROM task` in the reference and in the candidate, and how they compare.
const PAIRS: [(&str, &str, &str); 17] = [
    (
        "WHERE id = (SELECT id FROM task ORDER BY id LIMIT 1) AND length(title) = length(trim(:t))",
        "WHERE id = (SELECT id FROM task ORDER BY id LIMIT 1) AND length(title) = length(replace(:t, 'a', ''))",
        "ordinary",
    ),
    ("WHERE title = :x AND length(:x) > 0", "WHERE title = :x AND length(title) > 0", "agree"),
    ("WHERE id IN %(ids)s", "WHERE id NOT IN %(ids)s", "ordinary"),
    ("WHERE due > :a", "WHERE due >= :a", "ordinary"),
    ("WHERE due BETWEEN ? AND ?", "WHERE due >= ? AND due <= ?", "agree"),
    ("WHERE due BETWEEN %s AND %s", "WHERE due > %s AND due <= %s", "ordinary"),
    ("WHERE due >= @low AND due <= @high", "WHERE due >= @high AND due <= @low", "ordinary"),
    ("WHERE made < %(day)s", "WHERE made <= %(day)s", "ordinary"),
    ("WHERE done = :d AND state = :s", "WHERE state = :s AND done = :d", "agree"),
    ("WHERE done = :d AND state = :s AND id > 3", "WHERE done = :d AND state = :s", "ordinary"),
    ("WHERE title LIKE :t", "WHERE title = :t", "ordinary"),
    ("WHERE length(title) > :n", "WHERE length(title) >= :n", "ordinary"),
    ("WHERE (made, id) > (:day, :id)", "WHERE made > :day", "ordinary"),
    ("WHERE due > :a", "WHERE due > 1", "ordinary"),
    ("ORDER BY id LIMIT :n OFFSET :skip", "WHERE id > :skip ORDER BY id LIMIT :n", "ordinary"),
    (
        "WHERE id <> :a",
        "WHERE NOT EXISTS (SELECT 1 FROM task t WHERE t.id = task.id AND t.id = :a)",
        "edge_case",
    ),
    ("WHERE sqlc.narg(a) IS NULL OR id = sqlc.narg(a)", "WHERE id = sqlc.narg(a)", "ordinary"),
];

fn holds_on(engine: &str, schema: &str, pairs: &[(&str, &str, &str)]) {
    let folder = Folder::new();
    let case = |(at, (reference, candidate, _)): (usize, &(&str, &str, &str))| {
        let [reference, candidate] = [reference, candidate].map(|rest| format!("SELECT id FROM task {rest}"));
        json!({"case_id": at, "schema": schema, "reference_sql": reference, "candidate_sql": candidate})
    };
    folder.write_lines("cases.jsonl", &pairs.iter().enumerate().map(case).collect::<Vec<_>>());
    let flags = ["suite", "--json", "--cases", "cases.jsonl", "--engine", engine];
    let (report, mut replays) = (folder.run(&flags).exits(0).json(), 0);
    for case in report["cases"].as_array().unwrap() {
        let pair = pairs[case["line"].as_u64().unwrap() as usize - 1];
        let verdict =
            case["realism"].as_str().or((case["status"] == "AGREEMENT_ON_TESTED_STATES").then_some("agree"));
        assert_eq!(verdict, Some(pair.2), "{pair:?}: {} {}", case["headline"], case["parameters"]);
        // Each replay on a server starts one.
        let Some(fixture) = case["fixture"].as_str().filter(|_| engine == "sqlite" || replays == 0) else {
            continue;
        };
        let fixture = format!("isitright-output/{fixture}");
        folder
            .run(&["replay", "--report", &fixture.replace("counterexample.sql", "case_report.json")])
            .exits(0);
        replays += 1;
        if engine == "sqlite" {
            let script = folder.read(&fixture);
            let [reference, candidate] = ["reference", "candidate"].map(|side| {
                let sql =
                    script.split_once(&format!("-- The {side}:\n--")).unwrap().1.lines().next().unwrap();
                in_stock_shell(&format!("{script}\n{sql}"))
            });
            assert_ne!(reference, candidate, "{script}");
        }
    }
    assert!(replays > 0);
}

#[test]
fn on_mysql() {
    if !crate::mysql::is_missing() {
        holds_on("mysql", SCHEMA, &PAIRS);
    }
}

#[test]
fn on_sqlite() {
    let own = [
        ("WHERE lower(title) = lower(:t)", "WHERE lower(title) = :t", "ordinary"),
        ("WHERE made >= :d AND :d <> ''", "WHERE julianday(made) >= julianday(:d) AND :d <> ''", "agree"),
        ("WHERE done = :f", "WHERE done = (:f <> 0)", "agree"),
    ];
    holds_on("sqlite", SCHEMA, &[&PAIRS[..], &own].concat());
}

#[test]
fn on_postgres() {
    holds_on("postgres", SCHEMA, &PAIRS);
}

#[test]
fn postgres_has_more_types() {
    let schema = "CREATE TYPE mood AS ENUM ('calm', 'wild'); \
                  CREATE TABLE task (id int PRIMARY KEY, owner uuid NOT NULL, mood mood NOT NULL, seen timestamptz NOT NULL, ratio real)";
    let pairs = [
        ("WHERE owner = $1 AND mood = $2", "WHERE owner = $1 AND mood <= $2", "ordinary"),
        ("WHERE id = ANY($1::int[])", "WHERE id = ALL($1::int[])", "ordinary"),
        ("WHERE seen > now() - $1::interval", "WHERE seen >= now() - $1::interval", "ordinary"),
        ("WHERE date_trunc('day', seen) = $1", "WHERE seen = $1", "ordinary"),
        ("WHERE mood = $1; -- As a file ends it.", "WHERE mood > $1;", "ordinary"),
        ("WHERE $1 <> '' AND mood = $1::mood", "WHERE $1 <> '' AND mood <> $1::mood", "ordinary"),
        ("WHERE ratio > $1 AND ratio > 0.1", "WHERE ratio > $1::real AND ratio > 0.1", "agree"),
        ("WHERE ($1::bool OR id > 2)", "WHERE $1::bool", "ordinary"),
    ];
    holds_on("postgres", schema, &pairs);
}

fn checked(reference: &str, candidate: &str, flags: &[&str]) -> Json {
    let pair =
        ["check", "--json", "--schema", "s.sql", "--reference-sql", reference, "--candidate-sql", candidate];
    Folder::new().write("s.sql", SCHEMA).run(&[&pair[..], flags].concat()).json()
}

#[test]
fn a_given_value_is_kept_and_stays_text() {
    let (reference, candidate) =
        ("SELECT id FROM task WHERE title = :t", "SELECT id FROM task WHERE title = 'it''s; --'");
    assert_eq!(
        checked(reference, candidate, &["--param", r#"t="it's; --""#])["status"],
        "AGREEMENT_ON_TESTED_STATES"
    );
    let report = checked(reference, candidate, &["--param", r#":t="x""#, "--param", "tt=1"]);
    assert_eq!(
        report["parameters"],
        json!([{"name": "t", "side": "reference", "value": {"kind": "text", "value": "x"}}])
    );
    assert_eq!(report["reference_sql"], reference);
    assert!(report["warnings"].to_string().contains("parameter tt"));
}

#[test]
fn a_value_for_one_side_holds_for_the_other() {
    let case = |mark: &str, values: Json| {
        json!({"schema": SCHEMA, "reference_params": values, "reference_sql": format!("SELECT id FROM task WHERE due = {mark}"),
               "candidate_sql": format!("SELECT id FROM task WHERE {mark} = due")})
    };
    let cases = [case(":x", json!({"x": 5})), case("?", json!([5]))];
    let report =
        Folder::new().write_lines("c.jsonl", &cases).run(&["suite", "--json", "--cases", "c.jsonl"]).json();
    assert_eq!(report["summary"]["statuses"]["AGREEMENT_ON_TESTED_STATES"], 2);
}

#[test]
fn a_finding_tells_of_a_parameter_that_may_be_renamed() {
    let report = checked("SELECT id FROM task WHERE due = :a", "SELECT id FROM task WHERE due = :b", &[]);
    assert!(report["warnings"].to_string().contains("the parameter a, and only the candidate b"), "{report}");
}

#[test]
fn a_valid_finding_is_sought_past_one_on_rows_that_break_a_rule() {
    let folder = Folder::new();
    folder.write("s.sql", "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1);");
    folder.write("rule.sql", "SELECT 1 FROM t WHERE a % 2 = 1");
    let queries = [
        "--reference-sql",
        "SELECT a FROM t WHERE a >= :p",
        "--candidate-sql",
        "SELECT a FROM t WHERE a > :p",
    ];
    let flags = ["check", "--json", "--schema", "s.sql", "--assertions", "rule.sql"];
    assert_eq!(folder.run(&[&flags[..], &queries].concat()).json()["validity"], "DOMAIN_VALIDATED");
}

#[test]
fn bare_marks_of_unequal_counts_need_their_values() {
    let folder = Folder::new();
    let case = |reference: Json, candidate: Json| {
        json!({"schema": SCHEMA, "reference_sql": "SELECT id FROM task WHERE due = ?", "reference_params": reference,
               "candidate_sql": "SELECT id FROM task WHERE due >= ? AND due <= ?", "candidate_params": candidate})
    };
    let cases =
        [case(json!([4]), json!([4, 5])), case(Json::Null, Json::Null), case(json!([4]), json!([4, 4]))];
    let mut report =
        folder.write_lines("c.jsonl", &cases).run(&["suite", "--json", "--cases", "c.jsonl"]).exits(0).json();
    report["cases"].as_array_mut().unwrap().sort_by_key(|case| case["line"].as_u64());
    assert_eq!(
        column(&report["cases"], "status"),
        json!(["COUNTEREXAMPLE_FOUND", "UNSUPPORTED", "AGREEMENT_ON_TESTED_STATES"])
    );
}

#[test]
fn an_error_is_placed_in_the_text_as_given() {
    let error = &checked("SELECT 1", "SELECT id FROM task WHERE id = :a_long_name AND deu = 1", &[])["error"];
    assert_eq!((&error["side"], &error["column"]), (&json!("candidate"), &json!(49)));
}
