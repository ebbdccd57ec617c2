//! SQL that never ends, explodes or writes, wherever SQL can stand. The limits are lowered to keep this short.

use serde_json::json;

use crate::common::{BINARY, Folder, Run, column};

const SCHEMA: &str = "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1), (2), (3);\n";
const LIMITS: [&str; 4] = ["--max-steps", "20000", "--max-memory", "32"];
const SOUND: &str = "SELECT a FROM t";

/// Each with what its refusal must say.
fn hostile() -> Vec<(String, &'static str)> {
    let counting = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n";
    let doubling =
        (0..30).fold("SELECT a x FROM t".to_owned(), |inner, _| format!("SELECT x + x x FROM ({inner})"));
    let long = |bytes: usize| format!("printf('%.{bytes}c', 'a')");
    vec![
        (format!("{counting}) SELECT max(i) FROM n"), "--max-steps"),
        (format!("{counting} LIMIT 1000) SELECT count(*) FROM n a, n b, n c, n d"), "--max-steps"),
        (format!("{counting}) SELECT {} || i FROM n", long(90_000)), "--max-memory"),
        ("WITH RECURSIVE s (x) AS (SELECT 'a' UNION ALL SELECT x || x FROM s) SELECT max(length(x)) FROM s".to_owned(), "--max-"),
        (format!("SELECT instr({}, {} || 'b')", long(3_000_000), long(1_000_000)), "--max-value-bytes"),
        (format!("SELECT {} LIKE '%' || {} || 'b'", long(90_000), long(40_000)), "--max-value-bytes"),
        (doubling, "--max-memory"),
        (format!("SELECT {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "nesting"),
        (format!("SELECT 1 WHERE 1{}", " AND 1 < a".repeat(200_000)), "--max-query-bytes"),
        ("ATTACH 'stray.sqlite' AS other".to_owned(), "not a read-only query"),
        ("VACUUM INTO 'stray.sqlite'".to_owned(), "not a read-only query"),
        ("PRAGMA temp_store_directory = '.'".to_owned(), "not a read-only query"),
        ("WITH w AS (SELECT 1) DELETE FROM t".to_owned(), "not a read-only query"),
    ]
}

/// Under a gigabyte of address space.
#[track_caller]
fn run(folder: &Folder, arguments: &[&str]) -> Run {
    let mut command = folder.command("sh");
    let run = Run::of(
        command.args(["-c", "ulimit -v 1048576; exec \"$@\"", "sh", BINARY]).args(arguments).args(LIMITS),
        "",
    );
    assert!(run.code <= 2 && !run.stderr.contains("internal failure"), "{arguments:?}: {}", run.stderr);
    assert!(!folder.path("stray.sqlite").exists());
    run
}

#[test]
fn as_a_query_it_is_refused_by_name_and_other_cases_are_unharmed() {
    let folder = Folder::new();
    let case = |candidate: &str| json!({"reference_sql": SOUND, "candidate_sql": candidate});
    let cases: Vec<_> =
        hostile().iter().flat_map(|(sql, _)| [case(sql), case("SELECT DISTINCT a FROM t")]).collect();
    folder.write("s.sql", SCHEMA).write_lines("cases.jsonl", &cases);
    let report =
        run(&folder, &["suite", "--schema", "s.sql", "--cases", "cases.jsonl", "--jobs", "2", "--json"])
            .exits(0)
            .json();
    let mut cases = report["cases"].as_array().unwrap().clone();
    cases.sort_by_key(|case| case["line"].as_u64());
    for (pair, (_, refusal)) in cases.chunks(2).zip(hostile()) {
        let said = json!([pair[0]["headline"], pair[0]["warnings"]]).to_string();
        assert!(said.contains(refusal), "{refusal}: {said}");
        assert_eq!(pair[1]["status"], "COUNTEREXAMPLE_FOUND");
    }
    assert!(
        !column(&report["cases"], "status")
            .as_array()
            .unwrap()
            .contains(&json!("AGREEMENT_ON_TESTED_STATES"))
    );
}

#[test]
fn every_other_command_comes_to_an_end() {
    let folder = Folder::new();
    let corpus = json!({"schema": "s", "ddl": [SCHEMA], "families": [{"id": "f", "reference_sql": SOUND}]});
    folder.write("s.sql", SCHEMA).write("corpus.json", corpus.to_string());
    for (sql, _) in hostile() {
        folder.write("q.sql", &sql).write_lines("gold.jsonl", &[json!({"query": sql})]);
        folder.write_lines("runs.jsonl", &[json!({"family": "f", "model": "m", "candidate_sql": sql})]);
        run(&folder, &["lint", "--schema", "s.sql", "--query", "q.sql"]).exits(2);
        run(&folder, &["pipe", "from-sql", "--schema", "s.sql", "q.sql"]);
        run(&folder, &["pipe", "to-sql", "--schema", "s.sql", "q.sql"]);
        let trip =
            run(&folder, &["roundtrip", "--schema", "s.sql", "--dataset", "gold.jsonl", "--json"]).json();
        assert_ne!(trip[0]["outcome"], "MATCH");
        run(
            &folder,
            &["bank", "distill", "--schema", "s.sql", "--gold", "gold.jsonl", "--output-dir", "bank"],
        )
        .says("has no mistakes");
        let evaluate = [
            "bank",
            "evaluate",
            "--corpus",
            "corpus.json",
            "--runs",
            "runs.jsonl",
            "--output-dir",
            "evidence",
            "--json",
        ];
        assert_eq!(run(&folder, &evaluate).exits(0).json()["counts"]["preserved"], 0);
    }
}

#[test]
fn in_a_script_a_view_a_trigger_an_assertion_or_a_fixture() {
    let folder = Folder::new();
    folder.write("s.sql", SCHEMA).check(&["--schema", "s.sql", "--output-dir", "found"]).exits(0);
    for (sql, refusal) in hostile() {
        let is_query = !refusal.contains("read-only");
        let check = |script: String, candidate: &str, flags: &[&str]| {
            folder.write("hostile.sql", format!("{SCHEMA}{script};"));
            let common =
                ["check", "--schema", "hostile.sql", "--reference-sql", SOUND, "--candidate-sql", candidate];
            run(&folder, &[&common, flags].concat())
        };
        assert!(check(sql.clone(), SOUND, &[]).code == 2 || !is_query);
        let replay =
            run(&folder, &["replay", "--report", "found/case_report.json", "--fixture", "hostile.sql"]);
        assert_eq!(replay.code, 1);
        let viewed = check(format!("CREATE VIEW v AS {sql}"), "SELECT * FROM v", &[]);
        assert!(!viewed.stdout.contains("No difference found"));
        check(format!("CREATE TRIGGER g AFTER INSERT ON t BEGIN {sql}; END"), SOUND, &[]);
        run(&folder, &["bank", "freeze", "--schema", "hostile.sql", "--output-dir", "bank"]).exits(2);
        folder.write("rule.sql", &sql);
        let ruled = check(String::new(), "SELECT DISTINCT a FROM t", &["--assertions", "rule.sql"]);
        assert!(!ruled.stdout.contains("Counterexample found"));
    }
}

#[test]
fn slow_calls_with_few_steps_between_them_meet_the_time_limit() {
    let folder = Folder::new();
    // Left to run, its one row would take a quarter of an hour.
    let trims = vec!["length(trim(x, y))"; 1500].join(", ");
    let slow = format!(
        "SELECT {trims} FROM (SELECT printf('%.99000c', 'a') x, printf('%.2000c', 'b') || 'a' y LIMIT 1)"
    );
    folder.write("s.sql", SCHEMA).write_lines("gold.jsonl", &[json!({"query": slow})]);
    let common = ["--schema", "s.sql", "--timeout", "1", "--json"];
    for command in [
        &["check", "--reference-sql", SOUND, "--candidate-sql", &slow][..],
        &["roundtrip", "--no-pipes", "--dataset", "gold.jsonl"],
    ] {
        let ended = run(&folder, &[command, &common].concat());
        assert!(ended.stdout.contains("the time limit passed (--timeout)"), "{}", ended.stdout);
    }
}

#[test]
fn a_gold_whose_mistakes_would_be_costly_is_skipped() {
    let folder = Folder::new();
    let large =
        (0..12).fold("SELECT a x FROM t".to_owned(), |inner, _| format!("SELECT x + x x FROM ({inner})"));
    let endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM t CROSS JOIN n WHERE a > 7";
    folder
        .write("s.sql", SCHEMA)
        .write_lines("gold.jsonl", &[large.as_str(), endless, SOUND].map(|sql| json!({"query": sql})));
    run(&folder, &["bank", "distill", "--schema", "s.sql", "--gold", "gold.jsonl", "--output-dir", "bank"])
        .exits(0);
    let skipped =
        |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["skipped"].to_string();
    let reasons: Vec<String> = folder.read("bank/mistakes.jsonl").lines().map(skipped).collect();
    assert!(
        reasons[0].contains("--max-memory") && reasons[1].contains("unfinished") && reasons[2] == "null",
        "{reasons:?}"
    );
}

#[test]
fn large_values_of_the_users_own_are_still_read() {
    let folder = Folder::new();
    drop(folder.database(
        "large.sqlite",
        "CREATE TABLE t (a TEXT); INSERT INTO t VALUES (printf('%.300000c', 'a') || 'b')",
    ));
    let pair = [
        "--reference-sql",
        "SELECT instr(a, 'b') FROM t WHERE a LIKE '%B'",
        "--candidate-sql",
        "SELECT length(a) FROM t",
    ];
    let report = folder.run(&[&["check", "--database", "large.sqlite", "--json"], &pair[..]].concat()).json();
    assert_eq!(
        report["original_state"],
        json!({"outputs_match": true, "reference_rows": 1, "candidate_rows": 1})
    );
}

#[test]
fn a_file_or_a_script_that_is_too_large_names_its_flag() {
    let folder = Folder::new();
    folder.write("s.sql", format!("{SCHEMA}{}", " ".repeat(2 << 20)));
    for (file, megabytes, code) in [("s.sql", "1", 2), ("/dev/zero", "1", 2), ("s.sql", "3", 0)] {
        let run = folder.check(&["--schema", file, "--max-file-size", megabytes]).exits(code);
        assert_eq!(run.stderr.contains("--max-file-size"), code == 2);
    }
    folder.write("s.sql", format!("{SCHEMA}{}", "INSERT INTO t VALUES (zeroblob(90000));".repeat(200)));
    folder.check(&["--schema", "s.sql", "--max-memory", "8"]).exits(2).says("--max-memory");
    folder.write("cases.jsonl", "[".repeat(100_000));
    folder.run(&["suite", "--schema", "s.sql", "--cases", "cases.jsonl"]).exits(2).says("recursion limit");
}

#[test]
fn a_name_cannot_lead_out_of_its_folder() {
    let folder = Folder::new();
    drop(folder.database("secret.sqlite", SCHEMA));
    folder
        .write("databases/none", "")
        .write("s.sql", SCHEMA)
        .check(&["--schema", "s.sql", "--output-dir", "found"])
        .exits(0);
    for db_id in ["../secret".to_owned(), folder.path("secret").display().to_string()] {
        folder.write_lines(
            "cases.jsonl",
            &[json!({"db_id": db_id, "reference_sql": SOUND, "candidate_sql": SOUND})],
        );
        folder
            .run(&["suite", "--database-dir", "databases", "--cases", "cases.jsonl"])
            .exits(2)
            .says("not a plain name");
    }
    std::fs::rename(folder.path("found/counterexample.sql"), folder.path("moved.sql")).unwrap();
    std::os::unix::fs::symlink("../moved.sql", folder.path("found/link.sql")).unwrap();
    let mut report = folder.json("found/case_report.json");
    for fixture in ["../moved.sql", "link.sql", folder.path("moved.sql").to_str().unwrap()] {
        report["fixture"] = json!(fixture);
        folder.write("found/case_report.json", report.to_string());
        folder.run(&["replay", "--report", "found/case_report.json"]).exits(2).says("outside its folder");
    }
    folder.run(&["replay", "--report", "found/case_report.json", "--fixture", "moved.sql"]).exits(0);
}

#[test]
fn a_deep_query_needs_no_deep_stack_of_the_callers() {
    let checking = || {
        let database = isitright::Database::from_script("s", SCHEMA).unwrap();
        let deep = format!("SELECT a FROM t WHERE a{}", " AND a".repeat(900));
        isitright::check(&database, &isitright::Case::new(SOUND, deep), &isitright::Options::new())
            .unwrap()
            .status
    };
    let status = std::thread::Builder::new().stack_size(128 << 10).spawn(checking).unwrap().join().unwrap();
    assert_eq!(status, isitright::Status::CounterexampleFound);
}

#[test]
fn a_translation_fits_whatever_stack_its_caller_has() {
    let views: String =
        (0..990).map(|at| format!("CREATE VIEW v{} AS SELECT a FROM v{at};", at + 1)).collect();
    let script = format!("{SCHEMA}; CREATE VIEW v0 AS SELECT a FROM t; {views}");
    let database = isitright::Database::from_script("s", &script).unwrap();
    let queries = [
        "SELECT a FROM v990".to_owned(),
        format!("SELECT {}a FROM t", "~ ".repeat(100)),
        format!("SELECT a FROM {}t{}", "(SELECT a FROM ".repeat(30), " LIMIT 1)".repeat(30)),
    ];
    let translate = || {
        for sql in &queries {
            let pipe = isitright::pipe_from_sql(&database, sql).unwrap();
            assert!(isitright::pipe_to_sql(&database, &pipe).unwrap().starts_with("SELECT"));
        }
    };
    for kilobytes in [128, 2_048, 4_500, 8_192, 12_000] {
        let thread = std::thread::Builder::new().stack_size(kilobytes << 10);
        std::thread::scope(|scope| thread.spawn_scoped(scope, translate).unwrap().join().unwrap());
    }
}

#[test]
fn rules_that_explode_as_they_are_read() {
    let folder = Folder::new();
    let twice = |at: usize| {
        (format!("d{at}"), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/d{}", at + 1)}); 2]}))
    };
    let definitions: serde_json::Value =
        (0..40).map(twice).chain([("d40".to_owned(), json!(false))]).collect();
    folder
        .write("s.sql", SCHEMA)
        .write("rules.json", json!({"$ref": "#/$defs/d0", "$defs": definitions}).to_string());
    folder.write("rules.yaml", format!("a: {}", "[".repeat(1_000_000)));
    for (file, limit) in [("rules.json", "100 times its size"), ("rules.yaml", "128 levels")] {
        let pair = ["--reference-sql", SOUND, "--candidate-sql", SOUND];
        run(&folder, &[&["check", "--schema", "s.sql", "--constraints", file], &pair[..]].concat())
            .exits(2)
            .says(limit);
    }
}

#[test]
fn a_finding_under_a_raised_limit_says_how_to_replay_it() {
    let folder = Folder::new();
    let pair = [
        "--reference-sql",
        SOUND,
        "--candidate-sql",
        &format!("{SOUND} WHERE a LIKE '{}'", "%".repeat(2500) + "1"),
    ];
    let found = folder
        .write("s.sql", SCHEMA)
        .run(&[&["check", "--schema", "s.sql", "--max-value-bytes", "200000"], &pair[..]].concat());
    let command = found.stdout.split_once("Replay it: isitright ").unwrap().1;
    folder.run(&command.split_whitespace().collect::<Vec<_>>()).exits(0);
}

#[test]
fn many_slow_calls_in_one_row_answer_the_time_limit() {
    let folder = Folder::new();
    folder.write("s.sql", SCHEMA);
    // Unless it is stopped between two calls, this one row takes many minutes.
    let calls = (0..1900).map(|nth| format!("long LIKE pattern || '{nth}'")).collect::<Vec<_>>().join(", ");
    let values = "printf('%.30000c', 'a') || a AS long, '%' || printf('%.1900c', 'a') || 'b' AS pattern";
    let slow = format!("WITH v AS MATERIALIZED (SELECT {values} FROM t) SELECT {calls} FROM v");
    let flags = ["--reference-sql", &slow, "--candidate-sql", &slow, "--timeout", "1", "--json"];
    let report = run(&folder, &[&["check", "--schema", "s.sql"], &flags[..]].concat()).json();
    assert!(report["warnings"].to_string().contains("--timeout"), "{}", report["headline"]);
}

#[test]
fn nesting_does_not_multiply_the_searchs_own_work() {
    let nested = |depth: usize, inner: &str, around: &str| {
        (0..depth).fold(inner.to_owned(), |inner, _| around.replace('_', &inner))
    };
    let conditions = [
        format!("s ->> '${}' = 1", "[0]".repeat(40)),
        nested(8, "s", "_ -> '$[0][0][0][0][0][0]'") + " = '1'",
        nested(12, "s", "replace(_, '          ', ' ')") + " = 'a b'",
        nested(30, "a", "CASE WHEN _ BETWEEN 1 AND 2 THEN 1 ELSE 0 END") + " = 1",
    ];
    let folder = Folder::new();
    folder.write("s.sql", "CREATE TABLE t (a INTEGER, s TEXT)");
    for condition in conditions {
        let reference = format!("SELECT a FROM t WHERE {condition}");
        let flags = ["--reference-sql", &reference, "--candidate-sql", "SELECT a FROM t", "--json"];
        let report = run(&folder, &[&["check", "--schema", "s.sql"], &flags[..]].concat()).json();
        assert_eq!(report["status"], "COUNTEREXAMPLE_FOUND", "{condition}");
    }
}
