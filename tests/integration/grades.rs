//! Audits by grade, rules for each database, and gates on grades.

use serde_json::{Value as Json, json};

use crate::audit::{CLUB, audit, club, judged};
use crate::common::{Folder, column};

const OLDER: &str = "SELECT id FROM member WHERE age > 25";

#[test]
fn each_score_splits_what_is_refuted_by_its_own_rule() {
    let pairs = [
        (json!(OLDER), "SELECT id FROM member WHERE age >= 25"),
        (json!("SELECT count(*) FROM member"), "SELECT count(age) FROM member"),
        (json!("SELECT id, age FROM member"), "SELECT age, id FROM member"),
        (json!("SELECT age FROM member"), "SELECT DISTINCT age FROM member"),
        // The first witness shows only the order of the columns, which hides the real mistake.
        (json!("SELECT id, age FROM member WHERE age > 25"), "SELECT age, id FROM member WHERE age > 26"),
        (json!(OLDER), "SELECT id FROM member WHERE age > 25 ORDER BY id DESC"),
    ];
    let (cases, summary) = judged(&club(), &pairs, &[]);
    assert_eq!(cases[5]["outcome"], "survived");
    let all = summary["systems"][0]["levels"].as_array().unwrap().last().unwrap();
    let split =
        |score: &str| json!(["ordinary", "edge_case", "forgiven", "refuted"].map(|part| &all[score][part]));
    assert_eq!(split("spider"), json!([2, 1, 2, 5]));
    assert_eq!(split("spider_keep_distinct"), json!([3, 1, 1, 5]));
    assert_eq!(split("bird"), json!([1, 1, 1, 3]));
    assert_eq!(all["spider"]["standing"]["count"], 4);
    assert_eq!(judged(&club(), &pairs[5..], &["--ordering", "auto"]).0[0]["outcome"], "refuted");
}

#[test]
fn the_closest_of_several_golds_decides() {
    let golds = json!(["SELECT count(*) + (max(age) > 99) FROM member", "SELECT count(*) FROM member"]);
    let (cases, _) = judged(&club(), &[(golds.clone(), "SELECT count(age) FROM member")], &[]);
    assert_eq!(
        [&cases[0]["reference_sql"], &cases[0]["refutations"]["bird"]],
        [&golds[1], &json!("edge_case")]
    );
}

#[test]
fn systems_are_tested_in_pairs_and_the_headline_counts_ordinary_findings() {
    let folder = club();
    folder
        .write("gold.sql", format!("{OLDER}\tclub\n").repeat(6))
        .write("right.txt", format!("{OLDER}\n").repeat(6));
    folder.write("lucky.txt", "SELECT id FROM member WHERE age > 26\n".repeat(6));
    let report = audit(&folder, "gold.sql", "right.txt", &["--predictions", "lucky.txt"]).exits(0).json();
    let test = &report["summary"]["paired_tests"][0];
    assert_eq!(json!([test["systems"], test["wins"]]), json!([["right", "lucky"], [6, 0]]));
    assert!((test["p_value"].as_f64().unwrap() - 2.0 / 64.0).abs() < 1e-12);
    assert!(
        folder
            .read("isitright-output/suite_report.md")
            .contains("6 ordinary counterexamples among the 12 answers that")
    );
}

#[test]
fn rules_come_from_a_folder_or_from_the_gold_file() {
    let folder = club();
    let pair = |gold: Json| [(gold, "SELECT id FROM member WHERE age > 25 AND age < 90")];
    let outcome = |gold: Json, flags: &[&str]| judged(&folder, &pair(gold), flags).0[0]["outcome"].clone();
    assert_eq!(outcome(json!(OLDER), &[]), "refuted");
    folder.run(&["mine", "--database-dir", "dbs", "--min-rows", "3", "--output-dir", "rules"]).exits(0);
    assert!(folder.path("rules/other/assertions.sql").exists());
    assert_eq!(outcome(json!(OLDER), &["--rules-dir", "rules"]), "survived");
    folder.write("young.sql", "SELECT * FROM member WHERE age >= 90");
    assert_eq!(outcome(json!({"query": OLDER, "assertions": "young.sql"}), &[]), "survived");
    audit(&folder, "gold.sql", "answers.txt", &["--rules-dir", "gone"]).exits(2).says("gone");
    audit(&folder, "gold.sql", "answers.txt", &["--rules-dir", "dbs"]).exits(0).says("has none for club");
}

#[test]
fn a_gate_takes_several_results_and_a_suite_ranks_by_grade() {
    let folder = Folder::new();
    let case = |candidate: &str| json!({"schema": CLUB, "reference_sql": "SELECT count(*) FROM member", "candidate_sql": candidate});
    let run = |cases: &[Json], gate: &[&str]| {
        folder
            .write_lines("c.jsonl", cases)
            .run(&[&["suite", "--cases", "c.jsonl", "--json", "--fail-on"], gate].concat())
    };
    let [edge, ordinary, broken, unsteady] = ["count(age)", "max(id)", "nothing_here", "random()"]
        .map(|own| case(&format!("SELECT {own} FROM member")));
    run(&[edge.clone(), broken.clone()], &["ordinary-counterexample,unsupported"]).exits(0);
    run(&[broken], &["ordinary-counterexample", "query-error"]).exits(3);
    run(&[unsteady], &["unsupported", "--fail-on", "inconclusive"]).exits(3);
    let report = run(&[edge, ordinary], &["ordinary-counterexample"]).exits(3).json();
    assert_eq!(column(&report["cases"], "realism"), json!(["ordinary", "edge_case"]));
}
