//! The files of other benchmarks than Spider and BIRD, files that need a word from their user, and the evaluators' quirks.

use serde_json::{Value as Json, json};

use crate::audit::{ANSWERS, CLUB, GOLD, audit, club, in_order, judged};
use crate::common::{Folder, column};

fn outcomes(folder: &Folder, gold: &str, predictions: &str, flags: &[&str]) -> Json {
    column(&in_order(&audit(folder, gold, predictions, flags).exits(0).json()), "outcome")
}

fn clean() -> Json {
    json!(["refuted", "failed", "survived"])
}

#[test]
fn blank_lines_part_the_dialogues_in_both_files() {
    let (folder, [a, b, c]) = (club(), GOLD);
    let dialogue = |turns: &[&str]| json!({"database_id": "club", "interaction": turns.iter().map(|sql| json!({"query": sql})).collect::<Json>()});
    folder.write("g.txt", format!("{a}\tclub\n{b}\tclub\n\n{c}\tclub\n\n"));
    folder.write("g.json", json!([dialogue(&[a, b]), dialogue(&[c])]).to_string());
    folder.write("p.txt", format!("{}\n\n\n{}\n\n", ANSWERS[0], ANSWERS[2]));
    for gold in ["g.txt", "g.json"] {
        assert_eq!(outcomes(&folder, gold, "p.txt", &[]), clean());
        assert_eq!(outcomes(&folder, gold, "answers.txt", &[]), clean());
    }
    audit(folder.write("p.txt", format!("{a}\n\n{b}\n{c}\n")), "g.txt", "p.txt", &[])
        .exits(2)
        .says("4 predictions for 3");
}

#[test]
fn missing_predictions_count_as_wrong_only_when_asked() {
    let folder = club();
    folder.write("p.json", json!({"0": ANSWERS[0], "2": ANSWERS[2]}).to_string());
    audit(&folder, "gold.sql", "p.json", &[]).exits(2).says("--missing-as-wrong");
    assert_eq!(outcomes(&folder, "gold.sql", "p.json", &["--missing-as-wrong"]), clean());
    folder.write("p.json", json!({"0": GOLD[0]}).to_string());
    audit(&folder, "gold.sql", "p.json", &["--missing-as-wrong"])
        .exits(0)
        .says("2 in all, from question 1 on");
    // Without ids, nothing says which are missing.
    audit(folder.write("p.txt", GOLD[1]), "gold.sql", "p.txt", &["--missing-as-wrong"]).exits(2);
}

#[test]
fn ids_from_one_are_never_shifted() {
    let folder = club();
    let write = |ids: &[usize]| {
        let lines: Vec<_> = ids.iter().map(|&id| json!({"id": id, "sql": ANSWERS[id - 1]})).collect();
        folder.write_lines("p.jsonl", &lines)
    };
    assert_eq!(outcomes(write(&[3, 1, 2]), "gold.sql", "p.jsonl", &[]), clean());
    assert_eq!(outcomes(write(&[1, 3]), "gold.sql", "p.jsonl", &["--missing-as-wrong"]), clean());
    audit(write(&[1, 2]), "gold.sql", "p.jsonl", &["--missing-as-wrong"]).exits(2).says("from 0 or from 1");
}

#[test]
fn an_indented_prediction_is_whole() {
    let folder = club();
    folder.write("p.txt", ANSWERS.map(|sql| format!("\t{sql}\tclub\n")).concat());
    assert_eq!(outcomes(&folder, "gold.sql", "p.txt", &[]), clean());
}

#[test]
fn a_gold_file_without_a_header_is_read_once_its_columns_are_named() {
    let folder = club();
    for (format, line) in [("sql,db_id", "\"#\",club"), ("sql;db_id", "#;club"), ("db_id\\tsql", "club\t#")] {
        folder.write("g.txt", GOLD.map(|sql| line.replace('#', sql) + "\n").concat());
        let unnamed =
            ["suite", "--database", "dbs/other.sqlite", "--gold", "g.txt", "--predictions", "answers.txt"];
        assert!(!folder.run(&unnamed).exits(2).says("--gold-format").stdout.contains("0.0%"));
        audit(&folder, "g.txt", "answers.txt", &[]).exits(2).says("--gold-format");
        assert_eq!(outcomes(&folder, "g.txt", "answers.txt", &["--gold-format", format]), clean());
    }
    audit(&folder, "g.txt", "answers.txt", &["--gold-format", "xml"])
        .exits(2)
        .says("json, jsonl, csv, lines");
    folder.write("p.csv", ANSWERS.join("\n"));
    assert_eq!(outcomes(&folder, "gold.sql", "p.csv", &["--predictions-format", "lines"]), clean());
}

#[test]
fn a_fence_around_a_file_is_taken_off() {
    let folder = club();
    let gold: Json = GOLD.iter().map(|sql| json!({"db_id": "club", "query": sql})).collect();
    folder.write("g.md", format!("The questions:\n\n```json\n{gold:#}\n```\n"));
    for fenced in
        [format!("```\r\n{:#}\r\n```", json!(ANSWERS)), format!("```sql\n{}\n```\n", ANSWERS.join("\n"))]
    {
        assert_eq!(outcomes(folder.write("p.txt", fenced), "g.md", "p.txt", &[]), clean());
    }
}

#[test]
fn a_json_array_is_a_cases_file() {
    let folder = Folder::new();
    let cases = json!([{"reference_sql": GOLD[0], "candidate_sql": ANSWERS[0]}, 7]);
    let flags = ["suite", "--schema", "s.sql", "--cases", "c.json", "--json"];
    let report =
        folder.write("s.sql", CLUB).write("c.json", format!("{cases:#}")).run(&flags).exits(2).json();
    assert_eq!(
        [column(&report["cases"], "outcome"), column(&report["bad_lines"], "line")],
        [json!(["refuted"]), json!([2])]
    );
    folder.write("c.json", "[\n{},\n{oops}\n]").run(&flags).exits(2).says("line 3: not valid JSON");
}

#[test]
fn shards_in_which_no_gold_runs_merge_to_bad_input() {
    let folder = club();
    folder.write("g.txt", "SELECT a FROM gone\tclub\n".repeat(3));
    for part in ["1", "2"] {
        audit(&folder, "g.txt", "answers.txt", &["--shard", &format!("{part}/2"), "--output-dir", part])
            .exits(0);
    }
    folder.run(&["merge", "1", "2"]).exits(2).says("none of its queries can be run");
}

#[test]
fn any_of_defogs_choices_is_right() {
    let gold = json!("SELECT {id, name}, count(*) FROM member GROUP BY {};SELECT max(age) FROM member;");
    let answers =
        ["SELECT name, count(*) FROM member GROUP BY name", "SELECT max(age) FROM member", "SELECT 1"];
    let (cases, _) = judged(&club(), &answers.map(|sql| (gold.clone(), sql)), &[]);
    assert_eq!(column(&cases, "outcome"), json!(["survived", "survived", "refuted"]));
}

#[test]
fn only_the_condition_cols_count() {
    let folder = club();
    let gold = |columns: Json, ignore_order: bool| json!({"query": "SELECT name, id, age FROM member ORDER BY age", "condition_cols": columns, "ignore_order": ignore_order});
    let (pairs, wanted): (Vec<_>, Vec<_>) = [
        (gold(json!([1, 2]), false), "SELECT 0, age, 1, id FROM member ORDER BY age, id DESC", "survived"),
        (gold(json!([1]), true), "SELECT id FROM member", "survived"),
        (gold(json!([1]), false), "SELECT id FROM member ORDER BY age DESC", "refuted"),
        (gold(json!([[1]]), true), "SELECT name, id FROM member WHERE age > 0", "refuted"),
        (gold(json!([]), true), "SELECT * FROM member", "survived"),
        (gold(json!([]), true), "SELECT id, age FROM member", "refuted"),
    ]
    .into_iter()
    .map(|(gold, answer, outcome)| ((gold, answer), outcome))
    .unzip();
    let (cases, _) = judged(&folder, &pairs, &[]);
    assert_eq!(column(&cases, "outcome"), json!(wanted));
    let report = cases[3]["fixture"].as_str().unwrap().replace("counterexample.sql", "case_report.json");
    folder.run(&["replay", "--report", &format!("isitright-output/{report}")]).exits(0);
    let beyond = json!([{"db_id": "club", "query": GOLD[0], "condition_cols": [1]}]);
    folder.write("g.json", beyond.to_string()).write("p.txt", GOLD[0]);
    audit(&folder, "g.json", "p.txt", &[]).exits(2).says("has no column 1");
}

#[test]
fn the_scores_fail_what_the_evaluators_fail() {
    for (gold, answer, wanted) in [
        ("SELECT 10, 100", "SELECT 10.0, 100", [false, false, true]),
        ("SELECT 10, 200", "SELECT 10.0, 200", [true, true, true]),
        ("SELECT 1", "SELECT 1;;", [true, false, false]),
        ("SELECT 1", "SELECT 1; -- done", [true, true, true]),
        ("SELECT 2020 FROM member", "SELECT YEAR(CURDATE()) FROM member", [false, false, false]),
        ("SELECT 2020", "SELECT year( curdate() ) + 0", [true, true, false]),
        ("SELECT 9007199254740993", "SELECT 9007199254740993.0", [false, false, false]),
    ] {
        let (cases, _) = judged(&club(), &[(json!(gold), answer)], &[]);
        assert_eq!(
            ["spider", "spider_keep_distinct", "bird"].map(|name| cases[0]["scores"][name] == true),
            wanted,
            "{answer}"
        );
    }
}

#[test]
fn ci_sees_each_case_under_its_own_name_and_declining_by_whether_it_was_right() {
    let folder = club();
    let case = |id: &str, unanswerable: bool, answer: &str| json!({"case_id": id, "db_id": "club", "reference_sql": GOLD[0], "unanswerable": unanswerable, "candidate_sql": answer});
    let flags = [
        "suite",
        "--database-dir",
        "dbs",
        "--cases",
        "c.jsonl",
        "--junit",
        "j.xml",
        "--fail-on",
        "any-problem",
    ];
    folder.write_lines("c.jsonl", &[case("q", true, "CANNOT ANSWER: no such data")]).run(&flags).exits(0);
    assert!(folder.read("j.xml").contains(r#"tests="1" failures="0" errors="0" skipped="0""#));
    let lines = [case("q", false, GOLD[0]), case("q", true, GOLD[0]), case("q", false, "CANNOT ANSWER")];
    folder.write_lines("c.jsonl", &lines).run(&flags).exits(3).says("repeats");
    let written = folder.read("j.xml");
    for part in [r#"failures="2""#, r#"name="q"/>"#, r#"name="q (line 2)">"#, r#"name="q (line 3)">"#] {
        assert!(written.contains(part), "{written}");
    }
}

#[test]
fn a_thought_in_a_prediction_is_not_its_answer() {
    let said = |thought: &str, answer: &str| {
        format!("<think>```sql\n{thought}\n```</think><answer>{answer}</answer>")
    };
    let (wrong, right) = (said(GOLD[0], "SELECT 7"), said("SELECT 7", GOLD[0]));
    let (cases, _) = judged(&club(), &[(json!(GOLD[0]), &wrong), (json!(GOLD[0]), &right)], &[]);
    assert_eq!(column(&cases, "outcome"), json!(["refuted", "survived"]));
}

#[test]
fn a_no_break_space_in_an_answer_is_named() {
    let folder = club();
    folder.write("p.txt", GOLD.map(|sql| sql.replacen(' ', "\u{a0}", 1)).join("\n"));
    audit(&folder, "gold.sql", "p.txt", &[]).exits(0).says("no-break space").says("3 in all");
}
