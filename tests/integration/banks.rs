//! Frozen and distilled banks, their export, and a suite that tries them first.

use rusqlite::Connection;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::common::{Folder, column, files_below, in_project, rows_of};
use crate::formats::assert_passes;

const AWKWARD: &str = "
    CREATE TABLE team (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE CHECK (length(code) = 3),
        captain INTEGER REFERENCES \"the player\" (id));
    CREATE TABLE \"the player\" (id INTEGER PRIMARY KEY, team INTEGER NOT NULL REFERENCES team, born DATE NOT NULL,
        low INTEGER NOT NULL, high INTEGER NOT NULL, span AS (high - low), CHECK (low < high));
    CREATE TABLE log (player INTEGER NOT NULL) STRICT;
    CREATE TRIGGER logged AFTER INSERT ON \"the player\" BEGIN INSERT INTO log VALUES (new.id); END;
    CREATE VIEW codes AS SELECT code FROM team;
    CREATE VIRTUAL TABLE words USING fts5 (code, content = team, content_rowid = id);";

fn states(folder: &Folder, file: &str) -> Json {
    folder.read(file).lines().map(|line| serde_json::from_str::<Json>(line).unwrap()).collect()
}

fn freeze(folder: &Folder, script: &str, flags: &[&str]) -> Json {
    folder
        .write("s.sql", script)
        .run(&[&["bank", "freeze", "--schema", "s.sql", "--output-dir", "bank"], flags].concat())
        .exits(0);
    folder.run(&["bank", "verify", "bank"]).exits(0);
    states(folder, "bank/states/s.jsonl")
}

fn exported(folder: &Folder) -> Vec<Connection> {
    folder.run(&["bank", "export", "bank", "--output-dir", "suite"]).exits(0);
    folder.run(&["bank", "verify", "suite"]).exits(0);
    let files =
        files_below(&folder.path("suite")).into_iter().filter(|file| file.extension().unwrap() == "sqlite");
    files.map(|file| Connection::open(file).unwrap()).collect()
}

#[test]
fn a_frozen_bank_has_28_valid_states_and_repeats() {
    let folder = Folder::new();
    let states = freeze(&folder, AWKWARD, &[]);
    let ids = column(&states, "id");
    let designed =
        ["fixed", "empty", "no_rows", "multiplicity", "zero_value", "nullable", "boundary", "ties"];
    let expected = designed
        .iter()
        .map(|name| format!("{name}_0"))
        .chain((0..20).map(|seed| format!("random_uniform_{seed}")));
    assert_eq!(ids, expected.collect::<Json>());
    assert_eq!(column(&states[0]["tables"], "name").as_array().unwrap().len(), 3);
    assert_passes("bank_state", &states[0]);
    assert_passes("bank_schema", &folder.json("bank/schemas/s.json"));
    assert_passes("manifest", &folder.json("bank/manifest.json"));

    let first = folder.snapshot("bank");
    freeze(&folder, AWKWARD, &["--jobs", "1"]);
    assert_eq!(folder.snapshot("bank"), first);

    let databases = exported(&folder);
    assert_eq!(databases.len(), 29);
    for database in databases {
        assert_eq!(
            database.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(),
            "ok"
        );
        let faults = [
            "PRAGMA foreign_key_check",
            "SELECT 1 FROM \"the player\" WHERE date(born) IS NOT born OR id NOT IN log",
            "SELECT code FROM codes WHERE code GLOB '[a-z][a-z][a-z]' AND code NOT IN (SELECT code FROM words (codes.code))",
        ];
        faults.iter().for_each(|sql| assert!(rows_of(&database, sql).is_empty(), "{sql}"));
    }
}

#[test]
fn a_profile_that_the_schema_or_the_rules_forbid_says_so() {
    let folder = Folder::new();
    folder.write(
        "rules.json",
        json!({"properties": {"t": {"minItems": 1, "items": {"properties": {"a": {"minimum": 5}}}}}})
            .to_string(),
    );
    let states = freeze(&folder, "CREATE TABLE t (a INTEGER NOT NULL)", &["--constraints", "rules.json"]);
    let unmet = states.as_array().unwrap().iter().filter(|state| !state["unmet"].is_null());
    assert_eq!(
        column(&unmet.cloned().collect(), "profile"),
        json!(["empty", "no_rows", "zero_value", "nullable"])
    );
    for database in exported(&folder) {
        assert!(rows_of(&database, "SELECT count(*) FROM t HAVING count(*) = 0 OR min(a) < 5").is_empty());
    }
    folder.write("never.sql", "SELECT 1");
    folder
        .run(&["bank", "freeze", "--schema", "s.sql", "--assertions", "never.sql", "--output-dir", "none"])
        .exits(2)
        .says("no valid state was found");
}

#[test]
fn no_file_of_the_users_is_replaced() {
    let folder = Folder::new();
    freeze(&folder, "CREATE TABLE t (a INTEGER)", &[]);
    drop(folder.database("own/s/s.sqlite", "CREATE TABLE precious (a)"));
    drop(exported(&folder));
    std::fs::copy(folder.path("own/s/s.sqlite"), folder.path("suite/s/s.sqlite")).unwrap();
    for name in ["own", "suite"] {
        let before = folder.snapshot(name);
        folder.run(&["bank", "export", "bank", "--output-dir", name]).exits(2).says("s/s.sqlite");
        assert_eq!(folder.snapshot(name), before);
    }
}

fn distilled() -> Folder {
    let folder = Folder::new();
    drop(folder.database(
        "databases/shop/shop.sqlite",
        &std::fs::read_to_string(in_project("examples/shop/shop.sql")).unwrap(),
    ));
    let gold = "SELECT name FROM customer WHERE id IN (SELECT customer_id FROM purchase WHERE cents > 731)\tshop\n\
                SELECT c.city, count(*) FROM customer c JOIN purchase p ON p.customer_id = c.id GROUP BY c.city ORDER BY 2 DESC LIMIT 1\tshop\n\
                SELECT name FROM customer WHERE city = 'Oslo' EXCEPT SELECT name FROM customer WHERE id < 2\tshop\n\
                SELECT nothing\tshop\n";
    folder.write("gold.sql", gold);
    let distill =
        ["bank", "distill", "--gold", "gold.sql", "--database-dir", "databases", "--output-dir", "bank"];
    folder.run(&distill).exits(0).says("question 3 has no mistakes");
    let first = folder.snapshot("bank");
    folder.run(&[&distill[..], &["--jobs", "1"]].concat()).exits(0);
    assert_eq!(folder.snapshot("bank"), first);
    folder
}

#[test]
fn a_distilled_bank_tells_gold_queries_from_their_mistakes() {
    let folder = distilled();
    folder.run(&["bank", "verify", "bank"]).exits(0);
    drop(exported(&folder));
    let (golds, source) = (
        states(&folder, "bank/mistakes.jsonl"),
        Connection::open(folder.path("databases/shop/shop.sqlite")).unwrap(),
    );
    let mut kinds = std::collections::BTreeSet::new();
    for gold in golds.as_array().unwrap() {
        assert_passes("gold_mistakes", gold);
        for mistake in
            gold["mistakes"].as_array().unwrap().iter().filter(|mistake| !mistake["state"].is_null())
        {
            let differs = |database: &Connection| {
                rows_of(database, gold["gold_sql"].as_str().unwrap())
                    != rows_of(database, mistake["sql"].as_str().unwrap())
            };
            let state =
                folder.path(&format!("suite/shop/shop_{}.sqlite", mistake["state"].as_str().unwrap()));
            assert!(differs(&Connection::open(state).unwrap()), "{mistake}");
            assert_eq!(mistake["exposed_by_supplied_rows"], differs(&source), "{mistake}");
            kinds.insert(mistake["kind"].as_str().unwrap().to_owned());
        }
    }
    assert_eq!(kinds.len(), 13, "{kinds:?}");
    let counts = &folder.json("bank/manifest.json")["counts"];
    assert!(counts["states"].as_u64() < Some(15) && counts["mistakes"].as_u64() > Some(50), "{counts}");
    assert!(counts["surviving_mistakes"] != 0 && counts["hidden_by_supplied_rows"] != 0);
}

#[test]
fn a_suite_tries_the_bank_and_shrinks_what_it_finds() {
    let folder = distilled();
    let reference =
        "SELECT name FROM customer WHERE id IN (SELECT customer_id FROM purchase WHERE cents > 731)";
    let candidates = [reference.replace("> 731", "> 730"), reference.replace("> 731", ">= 732")];
    folder.write_lines(
        "cases.jsonl",
        &candidates.map(|sql| json!({"db_id": "shop", "reference_sql": reference, "candidate_sql": sql})),
    );
    let suite = |flags: &[&str]| {
        let common =
            ["suite", "--cases", "cases.jsonl", "--database-dir", "databases", "--max-states", "0", "--json"];
        folder.run(&[&common, flags].concat())
    };
    assert_eq!(suite(&[]).exits(0).json()["summary"]["statuses"], json!({"AGREEMENT_ON_TESTED_STATES": 2}));
    let cases = &suite(&["--bank", "bank"]).exits(0).json()["cases"];
    assert_eq!(column(cases, "status"), json!(["COUNTEREXAMPLE_FOUND", "AGREEMENT_ON_TESTED_STATES"]));
    assert_eq!(cases[1]["search"]["bank_states"], folder.json("bank/manifest.json")["counts"]["states"]);
    assert_eq!(
        folder
            .read(&format!("isitright-output/{}", cases[0]["fixture"].as_str().unwrap()))
            .matches("INSERT")
            .count(),
        2
    );

    folder.write("other.sql", "CREATE TABLE customer (id INTEGER)");
    folder
        .run(&["suite", "--cases", "cases.jsonl", "--schema", "other.sql", "--bank", "bank"])
        .exits(2)
        .says("which the database lacks");
    folder.write("bank/states/shop.jsonl", "");
    suite(&["--bank", "bank"]).exits(2).says("states/shop.jsonl has changed");
}

#[test]
fn a_table_that_can_have_no_row_is_named() {
    let states = freeze(
        &Folder::new(),
        "CREATE TABLE t (a INT); CREATE TABLE shut (a INT NOT NULL CHECK (a <> a))",
        &[],
    );
    assert_eq!(states[0]["unmet"], "no valid row was found for shut");
}

#[test]
fn rounding_noise_on_the_boundaries_refutes_nothing() {
    let folder = Folder::new();
    freeze(&folder, "CREATE TABLE t (r REAL)", &[]);
    folder.write_lines("cases.jsonl", &[json!({"reference_sql": "SELECT sum(r * 1.1) FROM t", "candidate_sql": "SELECT sum(r) * 1.1 FROM t"})]);
    let suite =
        ["suite", "--schema", "s.sql", "--cases", "cases.jsonl", "--bank", "bank", "--max-states", "0"];
    folder.run(&suite).exits(0).says("0 counterexamples");
}

#[test]
fn a_folder_of_one_kind_is_not_replaced_by_another() {
    let folder = Folder::new();
    freeze(&folder, "CREATE TABLE t (a INT)", &[]);
    folder.run(&["bank", "export", "bank", "--output-dir", "bank"]).exits(2).says("frozen_bank");
    folder.run(&["bank", "verify", "bank"]).exits(0);
}

#[test]
fn an_ill_typed_state_neither_verifies_nor_refutes() {
    let folder = Folder::new();
    freeze(&folder, "CREATE TABLE t (a INT)", &[]);
    let states =
        folder.read("bank/states/s.jsonl").replacen(r#""integer","value":"1""#, r#""text","value":"x""#, 1);
    let mut manifest = folder.json("bank/manifest.json");
    manifest["files"]["states/s.jsonl"] = json!(hex::encode(Sha256::digest(&states)));
    folder.write("bank/states/s.jsonl", states).write("bank/manifest.json", manifest.to_string());
    folder.run(&["bank", "verify", "bank"]).exits(1).says("'x' does not suit t.a");
    folder.write_lines(
        "cases.jsonl",
        &[json!({"reference_sql": "SELECT a FROM t", "candidate_sql": "SELECT a + 0 FROM t"})],
    );
    let suite =
        ["suite", "--schema", "s.sql", "--cases", "cases.jsonl", "--bank", "bank", "--max-states", "0"];
    folder.run(&suite).exits(0).says("0 counterexamples");
}

#[test]
fn names_that_only_unicode_folds_together_are_two_tables() {
    let states = freeze(&Folder::new(), "CREATE TABLE É (a INT); CREATE TABLE é (a INT)", &[]);
    assert_eq!(states[0]["tables"].as_array().unwrap().len(), 2);
}
