//! The user's database is read whole, and neither it nor its folder changes.

use crate::common::{Folder, TABLE, in_stock_shell};

const ROWS: &str = "INSERT INTO t VALUES (7), (7), (8);";

fn supplied_rows(folder: &Folder, file: &str) -> serde_json::Value {
    let before = folder.snapshot("source");
    let report = folder.check(&["--database", file, "--json"]).exits(0).json();
    assert!(before == folder.snapshot("source"), "the source's folder changed");
    report["original_state"]["reference_rows"].clone()
}

#[test]
fn a_file_whose_name_looks_like_a_uri() {
    let folder = Folder::new();
    folder.database("source/a?mode=rw#%41 é.sqlite", &format!("{TABLE} {ROWS}"));
    assert_eq!(supplied_rows(&folder, "source/a?mode=rw#%41 é.sqlite"), 3);
}

#[test]
fn a_closed_database_with_a_write_ahead_log() {
    let folder = Folder::new();
    folder.database("source/a.sqlite", &format!("PRAGMA journal_mode = WAL; {TABLE} {ROWS}"));
    assert_eq!(supplied_rows(&folder, "source/a.sqlite"), 3);
}

#[test]
fn rows_that_are_still_in_the_log() {
    let folder = Folder::new();
    let _writer = folder.database("source/a.sqlite", &format!("PRAGMA journal_mode = WAL; {TABLE} {ROWS}"));
    for suffix in ["", "-wal"] {
        let [from, to] = ["a", "copy"].map(|name| folder.path(&format!("source/{name}.sqlite{suffix}")));
        std::fs::copy(from, to).unwrap();
    }
    assert_eq!(supplied_rows(&folder, "source/a.sqlite"), 3);
    assert_eq!(supplied_rows(&folder, "source/copy.sqlite"), 3);
}

#[test]
fn a_utf16_database() {
    let folder = Folder::new();
    folder.database("source/a.sqlite", &format!("PRAGMA encoding = 'UTF-16le'; {TABLE} {ROWS}"));
    assert_eq!(supplied_rows(&folder, "source/a.sqlite"), 3);
}

#[test]
fn queries_that_write_change_nothing() {
    let folder = Folder::new();
    folder.database("source/a.sqlite", &format!("{TABLE} {ROWS}"));
    let before = folder.snapshot("source");
    for candidate in [
        "WITH x AS (SELECT 1) DELETE FROM t RETURNING a",
        "VACUUM INTO 'source/b.sqlite'",
        "ATTACH 'source/b.sqlite' AS b",
        "PRAGMA journal_mode = WAL",
        "SELECT a FROM t; DROP TABLE t",
    ] {
        let flags = [
            "check",
            "--database",
            "source/a.sqlite",
            "--reference-sql",
            "SELECT a FROM t",
            "--candidate-sql",
            candidate,
        ];
        folder.run(&flags).exits(2).says("Unsupported");
    }
    assert!(before == folder.snapshot("source"));
}

#[test]
fn a_dump_and_a_schema_listing_are_scripts() {
    let folder = Folder::new();
    let others = "CREATE TABLE u (id INTEGER PRIMARY KEY AUTOINCREMENT); INSERT INTO u DEFAULT VALUES;
                  CREATE VIRTUAL TABLE note USING fts5 (body); INSERT INTO note VALUES ('a; b'); ANALYZE;";
    for (command, rows) in [(".dump", Some(3)), (".schema", None)] {
        folder.write("s.sql", in_stock_shell(&format!("{TABLE} {ROWS} {others}\n{command}\n")));
        let report = folder.check(&["--schema", "s.sql", "--json"]).exits(0).json();
        assert_eq!(report["original_state"]["reference_rows"].as_u64(), rows);
        assert_eq!(report["status"], "COUNTEREXAMPLE_FOUND");
    }
}

#[test]
fn a_script_may_not_change_what_like_means() {
    let folder = Folder::new();
    for (setting, code) in [("ON", 2), ("1", 2), ("'off'", 0)] {
        folder.write("s.sql", format!("PRAGMA case_sensitive_like = {setting}; {TABLE}"));
        let run = folder.check(&["--schema", "s.sql"]).exits(code);
        assert_eq!(run.stderr.contains("case_sensitive_like is not supported"), code == 2);
    }
}
