//! `cluster`.

use itertools::Itertools;
use rusqlite::Connection;
use serde_json::{Value as Json, json};

use crate::common::{Folder, column, rows_of};
use crate::formats::assert_passes;

const SCHEMA: &str = "CREATE TABLE team (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL);
    CREATE TABLE player (id INTEGER PRIMARY KEY, team_id INTEGER NOT NULL, age INTEGER, FOREIGN KEY (team_id) REFERENCES team (id));
    INSERT INTO team VALUES (1, 'Owls'); INSERT INTO player VALUES (1, 1, 25), (2, 1, 31);";
const CANDIDATES: [&str; 9] = [
    "SELECT count(*) FROM player WHERE age >= 30",
    "SELECT count(*) FROM player WHERE age > 30",
    "SELECT missing FROM player",
    "SELECT count(*) FROM player JOIN team ON team.id = team_id WHERE 30 < age",
    "SELECT count(DISTINCT team_id) FROM player WHERE age > 30",
    "SELECT count(*) FROM player WHERE age > 30 OR age IS NULL AND age = age",
    "DELETE FROM player",
    "SELECT count(*)\nFROM player WHERE age >= 30; -- again",
    "SELECT count(*) FROM player WHERE age > 30 AND team_id IN (SELECT id FROM team WHERE name <> 'Jays')",
];

fn clustered(folder: &Folder, candidates: &[&str], flags: &[&str]) -> Json {
    folder.write_lines("c.jsonl", &[json!({"schema": SCHEMA, "candidates": candidates, "model": "m"})]);
    let report = folder.run(&[&["cluster", "--cases", "c.jsonl", "--json"], flags].concat()).exits(0).json();
    assert_passes("cluster_report", &report);
    assert_eq!(report, folder.json("isitright-output/cluster_report.json"));
    report["cases"][0].clone()
}

pub fn groups_by_meaning(folder: &Folder, engine: &[&str]) -> Json {
    let case = clustered(folder, &CANDIDATES, engine);
    assert_eq!(column(&case["clusters"], "members"), json!([[1, 3, 5], [0, 7], [4], [8]]));
    assert_eq!((&case["choice"], &case["failed"]), (&json!(1), &json!([2, 6])));
    assert!(
        case["clusters"].as_array().unwrap().iter().map(|own| own["output"]["rows"].to_string()).all_unique()
    );
    case
}

#[test]
fn one_database_tells_all_the_groups_apart() {
    let folder = Folder::new();
    let case = groups_by_meaning(&folder, &[]);
    assert_eq!((&case["alike_on_fixture"], &case["metadata"]), (&json!([]), &json!({"model": "m"})));
    let fixture = Connection::open_in_memory().unwrap();
    fixture
        .execute_batch(&folder.read(&format!("isitright-output/{}", case["fixture"].as_str().unwrap())))
        .unwrap();
    assert!([1, 0, 4, 8].map(|at| rows_of(&fixture, CANDIDATES[at])).iter().all_unique());
    assert!(rows_of(&fixture, "PRAGMA foreign_key_check").is_empty());
    assert!(rows_of(&fixture, "SELECT * FROM player").len() <= 8);
}

#[test]
fn only_an_ordinary_difference_splits_by_default() {
    let (folder, counts) = (Folder::new(), ["SELECT count(*) FROM player", "SELECT count(age) FROM player"]);
    let joined = clustered(&folder, &counts, &[]);
    assert_eq!((column(&joined["clusters"], "members"), &joined["fixture"]), (json!([[0, 1]]), &Json::Null));
    let split = clustered(&folder, &counts, &["--split-on-edge-cases"]);
    assert_eq!(column(&split["clusters"], "members"), json!([[0], [1]]));
}

#[test]
fn a_tie_splits_nothing_and_hides_no_other_difference() {
    let oldest = ["age DESC", "-age", "age DESC, id", "age DESC, id DESC"]
        .map(|keys| format!("SELECT id FROM player ORDER BY {keys} LIMIT 1"));
    let case = clustered(&Folder::new(), &oldest.each_ref().map(String::as_str), &[]);
    assert_eq!(column(&case["clusters"], "members"), json!([[0, 1, 2], [3]]));
}

#[test]
fn a_bad_line_is_named_and_the_others_are_clustered() {
    let folder = Folder::new();
    let lines = [
        json!({"candidates": "SELECT 1"}),
        json!({"candidates": []}),
        json!({"candidates": [null, "nonsense"]}),
        json!({"candidates": ["SELECT 1"], "ordered": "often"}),
    ];
    folder.write("s.sql", SCHEMA).write_lines("c.jsonl", &lines);
    let run = folder.run(&["cluster", "--schema", "s.sql", "--cases", "c.jsonl"]).exits(2);
    run.says("line 1: candidates must be a list")
        .says("line 2: candidates: there must be from 1")
        .says("line 4: ordered must be true or false");
    let case = &folder.json("isitright-output/cluster_report.json")["cases"][0];
    assert_eq!((&case["failed"], &case["choice"]), (&json!([0, 1]), &Json::Null));
}

#[test]
fn a_query_without_end_fails_and_joins_no_group() {
    let endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
    let flags = ["--max-steps", "100000"];
    let case = clustered(&Folder::new(), &[endless, CANDIDATES[0], CANDIDATES[1], CANDIDATES[3]], &flags);
    assert_eq!((&case["choice"], &case["failed"]), (&json!(2), &json!([0])));
    assert_eq!(clustered(&Folder::new(), &[endless], &flags)["choice"], Json::Null);
}

#[test]
fn an_input_among_the_last_runs_files_is_kept() {
    let folder = Folder::new();
    folder.write_lines("c.jsonl", &[json!({"candidates": ["SELECT 1"]})]);
    for (own, command) in
        [("clusters", ["cluster", "--cases", "c.jsonl"]), ("witnesses", ["lint", "--sql", "SELECT 1"])]
    {
        let schema = format!("isitright-output/{own}/0001-x/counterexample.sql");
        folder.write(&schema, SCHEMA).run(&[&command[..], &["--schema", &schema]].concat()).exits(2);
        assert_eq!(folder.read(&schema), SCHEMA);
    }
}
