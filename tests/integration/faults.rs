//! What the machine can do to a run. No half-written report passes for whole, and no source changes.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::common::{BINARY, DIFFERING, Folder, Run, TABLE};

const SUITE: [&str; 7] =
    ["suite", "--database", "source/a.sqlite", "--cases", "cases.jsonl", "--output-dir", "out"];

fn with_suite(cases: usize) -> Folder {
    let folder = Folder::new();
    drop(folder.database("source/a.sqlite", TABLE));
    let case = |id| json!({"case_id": id, "reference_sql": DIFFERING[1], "candidate_sql": DIFFERING[3]});
    folder.write_lines("cases.jsonl", &(0..cases).map(case).collect::<Vec<_>>());
    folder
}

/// A report that is there has every file that it names.
#[track_caller]
fn assert_whole_or_absent(folder: &Folder) -> bool {
    let is_there = folder.path("out/suite_report.json").exists();
    let report = if is_there { folder.json("out/suite_report.json") } else { json!({"cases": []}) };
    for case in report["cases"].as_array().unwrap() {
        let path =
            folder.path("out").join(case["fixture"].as_str().unwrap()).with_file_name("case_report.json");
        assert!(isitright::replay(path, None).unwrap().reproduced);
    }
    is_there
}

#[test]
fn a_kill_at_any_moment() {
    let folder = with_suite(60);
    folder.run(&SUITE).exits(0);
    let (source, whole) = (folder.snapshot("source"), folder.untimed("out"));
    for milliseconds in (0..300).step_by(15) {
        let mut run = folder.command(BINARY).args(SUITE).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        run.kill().and_then(|()| run.wait()).unwrap();
        assert_whole_or_absent(&folder);
    }
    folder.write("out/.isitright-draft-left", "{").run(&[&SUITE[..], &["--resume"]].concat()).exits(0);
    assert!(folder.untimed("out") == whole && folder.snapshot("source") == source);
}

#[test]
fn a_disk_that_fills_up() {
    let folder = with_suite(10);
    // A limit on the size of files makes a write fail part of the way, as a full disk does.
    let codes = ["0", "4", "16", "36", "100000"].map(|blocks| {
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let run = Run::of(folder.command("sh").args(["-c", &limited, "sh", BINARY]).args(SUITE), "");
        assert_eq!(assert_whole_or_absent(&folder), run.code == 0);
        assert!(run.code == 0 || run.stderr.contains("cannot write"), "{}", run.stderr);
        assert!(!folder.snapshot("out").iter().any(|(path, _)| path.to_string_lossy().contains("draft")));
        run.code
    });
    assert_eq!(codes, [2, 2, 2, 2, 0]);
}

#[test]
fn a_folder_that_cannot_be_written() {
    let folder = with_suite(1);
    // Permissions would not stop root.
    for output in ["cases.jsonl/out", "/proc/self"] {
        folder
            .check(&["--database", "source/a.sqlite", "--output-dir", output])
            .exits(2)
            .says("cannot write");
        folder.run(&[&SUITE[..6], &[output]].concat()).exits(2).says("cannot write");
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_one_is() {
    let folder = with_suite(3);
    for flags in [&[][..], &["--json"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(BINARY);
        command.args(SUITE).args(flags).stderr(writer.try_clone().unwrap());
        assert_eq!(command.stdout(writer).status().unwrap().code(), Some(0));
        assert_eq!(
            command.stdout(std::fs::File::create("/dev/full").unwrap()).status().unwrap().code(),
            Some(2)
        );
        assert!(assert_whole_or_absent(&folder));
    }
}

#[test]
fn two_runs_on_one_folder_leave_the_files_of_one() {
    let folder = with_suite(20);
    for round in 0..5 {
        let checks = (0..4).map(|number| {
            let candidate = format!("SELECT a FROM t WHERE a <> {}", 10 * round + number);
            let flags =
                ["--reference-sql", "SELECT a FROM t WHERE a NOT NULL", "--candidate-sql", &candidate];
            let mut command = folder.command(BINARY);
            command.args(["check", "--database", "source/a.sqlite", "--output-dir", "out"]).args(flags);
            command
        });
        let suites = [(); 2].map(|()| {
            let mut command = folder.command(BINARY);
            command.args(SUITE);
            command
        });
        let runs: Vec<_> = checks
            .chain(suites)
            .map(|mut own| own.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
            .collect();
        for run in runs.into_iter().map(|run| run.wait_with_output().unwrap()) {
            let said = String::from_utf8_lossy(&run.stderr);
            assert!(run.status.success() || said.contains("another run is writing"), "{said}");
        }
        folder.run(&["replay", "--report", "out/case_report.json"]).exits(0);
        assert!(assert_whole_or_absent(&folder));
    }
}

#[test]
fn a_corrupt_source_is_named_and_left_as_it_is() {
    let folder = Folder::new();
    let rows = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) INSERT INTO t SELECT i FROM n";
    drop(folder.database("source/a.sqlite", &format!("{TABLE} {rows}")));
    let whole = std::fs::read(folder.path("source/a.sqlite")).unwrap();
    let overwritten = |from: usize| [&whole[..from], &vec![0xFF; whole.len() - from]].concat();
    for damaged in
        [whole[..5000].to_vec(), overwritten(100), overwritten(4096), overwritten(whole.len() - 4096)]
    {
        let before = folder.write("source/a.sqlite", damaged).snapshot("source");
        folder.check(&["--database", "source/a.sqlite"]).exits(2).says("source/a.sqlite");
        folder.run(&["mine", "--database", "source/a.sqlite"]).exits(2).says("source/a.sqlite");
        assert!(folder.snapshot("source") == before);
    }
}

#[test]
fn both_queries_see_one_moment_of_a_source_that_is_being_written() {
    let (folder, is_done) = (Folder::new(), AtomicBool::new(false));
    let rows = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) INSERT INTO t SELECT i FROM n";
    let writer = folder.database(
        "a.sqlite",
        &format!("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {TABLE} {rows}"),
    );
    let pair = ["--reference-sql", "SELECT sum(a) FROM t", "--candidate-sql", "SELECT sum(+a) FROM t"];
    let runs: Vec<Run> = std::thread::scope(|scope| {
        let is_done = &is_done;
        scope.spawn(move || {
            while !is_done.load(Ordering::Relaxed) {
                writer.execute("UPDATE t SET a = a + 1 WHERE rowid = 1", []).unwrap();
                std::thread::sleep(Duration::from_micros(200));
            }
        });
        let runs = (0..10)
            .map(|_| folder.run(&[&["check", "--database", "a.sqlite", "--json"], &pair[..]].concat()))
            .collect();
        is_done.store(true, Ordering::Relaxed);
        runs
    });
    let matches: Json =
        runs.into_iter().map(|run| run.exits(0).json()["original_state"]["outputs_match"].take()).collect();
    assert_eq!(matches, json!(vec![true; 10]));
}

#[test]
fn a_killed_run_leaves_no_copy_of_a_source() {
    let folder = Folder::new();
    let _writer =
        folder.database("a.sqlite", &format!("PRAGMA journal_mode = WAL; {TABLE} INSERT INTO t VALUES (1)"));
    for suffix in ["", "-wal"] {
        let [from, to] = ["a", "copy"].map(|name| folder.path(&format!("{name}.sqlite{suffix}")));
        std::fs::copy(from, to).unwrap();
    }
    let mut command = folder.write("temporary/none", "").command(BINARY);
    command.args(["serve", "--port", "0", "--database", "copy.sqlite", "--gold", "gold.sql"]);
    folder.write("gold.sql", "SELECT a FROM t WHERE a > 0\n");
    let mut server = command.env("TMPDIR", folder.path("temporary")).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = line.split_whitespace().find_map(|word| word.strip_prefix("http://")).unwrap();
    let mut connection = TcpStream::connect(address).unwrap();
    connection.write_all(b"POST /reset?seed=1 HTTP/1.0\r\n\r\n").unwrap();
    assert!(std::io::read_to_string(connection).unwrap().contains("endless-1"));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(folder.snapshot("temporary").len(), 1);
}
