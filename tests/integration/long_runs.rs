//! Runs that are interrupted, resumed, split and joined.

use std::process::{Child, Stdio};

use serde_json::json;

use crate::common::{BINARY, Folder, Run, TABLE, column};

const CASES: usize = 120;
const SUITE: [&str; 5] = ["suite", "--database", "t.sqlite", "--cases", "c.jsonl"];

fn with_cases() -> Folder {
    let folder = Folder::new();
    folder.database("t.sqlite", TABLE);
    let case = |number: usize| {
        let candidate = format!("SELECT a FROM t WHERE a >= {}", number + number % 2);
        json!({"reference_sql": format!("SELECT a FROM t WHERE a > {number}"), "candidate_sql": candidate, "weight": 0.1 * number as f64})
    };
    folder.write_lines("c.jsonl", &(0..CASES).map(case).chain([json!("no case")]).collect::<Vec<_>>());
    folder
}

fn suite(folder: &Folder, output: &str, flags: &[&str]) -> Run {
    folder.run(&[&SUITE[..], &["--output-dir", output, "--max-states", "20000"], flags].concat())
}

/// A run that has journalled some of its cases, and has most still to do.
fn under_way(folder: &Folder) -> Child {
    let mut command = folder.command(BINARY);
    command.args(SUITE).args(["--output-dir", "out", "--max-states", "20000", "--jobs", "1"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !std::fs::read_to_string(folder.path("out/journal.jsonl"))
        .is_ok_and(|journal| journal.lines().count() > 5)
    {
        assert!(child.try_wait().unwrap().is_none(), "the run ended before it could be stopped");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child
}

fn signal(folder: &Folder, name: &str, child: &Child) {
    Run::of(folder.command("sh").args(["-c", &format!("kill -{name} {}", child.id())]), "").exits(0);
}

#[test]
fn cases_too_large_to_hold_are_reported_whole() {
    let folder = with_cases();
    let lines: Vec<String> = folder.read("c.jsonl").lines().take(12).map(str::to_owned).collect();
    let ballast = format!(r#"{{"question": "Which?", "ballast": "{}", "#, "x".repeat(4 << 20));
    let heavy = lines
        .iter()
        .enumerate()
        .map(|(at, line)| if at < 5 { line.replacen('{', &ballast, 1) } else { line.clone() } + "\n");
    folder.write("c.jsonl", heavy.collect::<String>());
    suite(&folder, "half", &["--shard", "2/2"]).exits(0);
    suite(&folder, "out", &["--baseline", "half", "--junit", "out/junit.xml"]).exits(3);
    // A merge holds every case in memory.
    folder
        .run(&["merge", "out", "--output-dir", "held", "--baseline", "half", "--junit", "held/junit.xml"])
        .exits(3);
    assert!(folder.untimed("out") == folder.untimed("held"));
    let report = folder.json("out/suite_report.json");
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(cases.iter().filter(|case| case["in_baseline"] == true).count(), 6);
    assert!(cases.iter().all(|case| case["candidate_sql"] != "" && case["metadata"]["weight"].is_number()));
}

#[test]
fn a_killed_run_resumes_to_the_same_files_unless_its_inputs_changed() {
    let folder = with_cases();
    suite(&folder, "plain", &[]).exits(2);
    let mut child = under_way(&folder);
    signal(&folder, "STOP", &child);
    suite(&folder, "out", &[]).exits(2).says("another run is writing");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(!folder.path("out/suite_report.json").exists());
    let journal = folder.read("out/journal.jsonl");
    folder.write("out/journal.jsonl", &journal[..journal.len() - 40]);

    suite(&folder, "out", &["--resume", "--seed", "1"]).exits(2).says("cannot be resumed: the options");
    suite(&folder, "out", &["--resume", "--shard", "1/2"]).exits(2).says("cannot be resumed: the shard");
    let cases = folder.read("c.jsonl");
    suite(folder.write("c.jsonl", cases.replace("> 7", "> 8")), "out", &["--resume"])
        .exits(2)
        .says("the cases file c.jsonl is not the same");
    suite(folder.write("c.jsonl", cases), "out", &["--resume"])
        .exits(2)
        .says("60 counterexamples in 120 cases");
    assert_eq!(folder.untimed("out"), folder.untimed("plain"));
    // The first case was not run again.
    let first: serde_json::Value = serde_json::from_str(journal.lines().nth(1).unwrap()).unwrap();
    assert_eq!(folder.json("out/suite_report.json")["cases"][0]["timing"], first[0]["timing"]);

    suite(&folder, "out", &["--resume"]).exits(2).says("120 cases");
    assert_eq!(folder.untimed("out"), folder.untimed("plain"));
    rusqlite::Connection::open(folder.path("t.sqlite"))
        .unwrap()
        .execute_batch("INSERT INTO t VALUES (1)")
        .unwrap();
    suite(&folder, "out", &["--resume"]).exits(2).says("the database file t.sqlite is not the same");
}

#[test]
fn an_edited_journal_writes_nothing_outside_its_folder() {
    let folder = with_cases();
    let mut child = under_way(&folder);
    child.kill().and_then(|()| child.wait()).unwrap();
    let journal = folder.read("out/journal.jsonl");
    assert!(journal.contains(r#""fixture":"cases/"#));
    folder.write("out/journal.jsonl", journal.replace(r#""fixture":"cases/"#, r#""fixture":"../other/"#));
    suite(&folder, "out", &["--resume"]).exits(2).says("60 counterexamples in 120 cases");
    assert!(!folder.path("other").exists());
}

#[test]
fn a_case_is_nested_only_as_deep_as_its_report_can_be_read() {
    let folder = with_cases();
    let case = |levels: usize| {
        let nest = (1..levels).fold(json!(0), |inner, _| json!([inner]));
        json!({"reference_sql": "SELECT a FROM t", "candidate_sql": "SELECT 1 FROM t", "nest": nest})
    };
    folder.write_lines("c.jsonl", &[case(124), case(125), case(2)]);
    suite(&folder, "out", &[]).exits(2).says("nested more than 124").says("2 counterexamples");
    folder.run(&["merge", "out", "--output-dir", "again"]).exits(2).says("2 counterexamples");
    assert_eq!(folder.untimed("again"), folder.untimed("out"));
}

#[test]
fn an_edited_shard_is_refused_or_stays_text() {
    let folder = with_cases();
    folder.run(&[&SUITE[..], &["--output-dir", "out"]].concat()).exits(2);
    let original = folder.json("out/suite_report.json");
    let merged = |edit: &dyn Fn(&mut Vec<serde_json::Value>)| {
        let mut report = original.clone();
        edit(report["cases"].as_array_mut().unwrap());
        folder.write("out/suite_report.json", report.to_string()).run(&[
            "merge",
            "out",
            "--output-dir",
            "new",
        ])
    };
    merged(&|cases| drop(cases.remove(0))).exits(2).says("it lists 119 cases, and its summary counts 120");
    merged(&|cases| cases[0] = cases[1].clone()).exits(2).says("is listed twice");

    let fixture = original["cases"][0]["fixture"].as_str().unwrap();
    merged(&|cases| cases[0]["now"] = "<img src=x>".into()).says("120 cases");
    let page = folder.read(&format!("new/{}", fixture.replace("counterexample.sql", "case_report.md")));
    assert!(page.contains("frozen at &lt;img"), "{page}");

    let link = folder.path("out").join(fixture);
    std::fs::remove_file(&link)
        .and_then(|()| std::os::unix::fs::symlink(folder.path("c.jsonl"), link))
        .unwrap();
    merged(&|_| ()).exits(2).says("lies outside its folder");
}

#[test]
fn ctrl_c_writes_what_is_done() {
    let folder = with_cases();
    let mut child = under_way(&folder);
    signal(&folder, "INT", &child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let report = folder.json("out/suite_report.json");
    assert!(
        report["run"]["complete"] == false && (5..CASES).contains(&report["cases"].as_array().unwrap().len())
    );
    folder.run(&["merge", "out"]).exits(2).says("it was interrupted");
    assert_eq!(suite(&folder, "out", &["--resume", "--json"]).json()["summary"]["cases"], CASES);
}

#[test]
fn three_shards_merge_to_the_files_of_one_run() {
    let folder = with_cases();
    suite(&folder, "plain", &[]).exits(2);
    for (number, code) in [("1", 2), ("2", 0), ("3", 0)] {
        suite(&folder, number, &["--shard", &format!("{number}/3")]).exits(code).says("in 40 cases");
    }
    folder
        .run(&[
            "merge",
            "3",
            "1/suite_report.json",
            "2",
            "--output-dir",
            "whole",
            "--fail-on",
            "any-counterexample",
        ])
        .exits(3);
    assert_eq!(folder.untimed("whole"), folder.untimed("plain"));

    folder.run(&["merge", "1", "3"]).exits(2).says("shard 2/3 is missing");
    folder.run(&["merge", "1", "2", "2", "3"]).exits(2).says("named twice");
    folder.run(&["merge", "1", "2", "3", "--output-dir", "2"]).exits(2).says("would replace");
    suite(&folder, "2", &["--shard", "2/3", "--seed", "1"]).exits(0);
    folder.run(&["merge", "1", "2", "3"]).exits(2).says("from another run");
    suite(&folder, "0", &["--shard", "0/3"]).exits(2).says("K from 1 to N");
}

#[test]
fn answers_to_one_reference_share_their_witnesses_in_any_order_of_work() {
    let folder = Folder::new();
    folder.database("t.sqlite", "CREATE TABLE t (a INTEGER NOT NULL)");
    // Only the second names the value, of which the first and the last hold the square's remainder.
    let filters = ["a * a % 1000003 <> 486397", "a <> 48213", "a = a", "a * a % 1000003 - 486397 <> 0"];
    let cases = filters.map(|filter| {
        json!({"reference_sql": "SELECT a FROM t", "candidate_sql": format!("SELECT a FROM t WHERE {filter}")})
    });
    let run =
        |output: &str, flags: &[&str]| folder.run(&[&SUITE[..], &["--output-dir", output], flags].concat());
    let statuses =
        |output: &str| column(&folder.json(&format!("{output}/suite_report.json"))["cases"], "status");
    let (found, agreed) = ("COUNTEREXAMPLE_FOUND", "AGREEMENT_ON_TESTED_STATES");

    folder.write_lines("c.jsonl", &cases[..1]);
    run("alone", &[]).exits(0);
    assert_eq!(statuses("alone"), json!([agreed]));

    folder.write_lines("c.jsonl", &cases);
    run("one", &["--jobs", "1"]).exits(0);
    assert_eq!(statuses("one"), json!([found, found, found, agreed]));
    run("four", &["--jobs", "4"]).exits(0);
    run("odd", &["--shard", "1/2"]).exits(0);
    run("even", &["--shard", "2/2"]).exits(0);
    folder.run(&["merge", "odd", "even", "--output-dir", "merged"]).exits(0);
    assert_eq!(folder.untimed("four"), folder.untimed("one"));
    assert_eq!(folder.untimed("merged"), folder.untimed("one"));
}
