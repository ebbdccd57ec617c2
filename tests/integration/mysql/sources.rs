//! Dumps, live databases and scratch servers.

use serde_json::{Value as Json, json};

use super::{ENGINE, Server, is_missing};
use crate::common::{Folder, TABLE, column, in_project};

const DEPOT: &str = "examples/mysql/depot.sql";

fn dump(server: &Server, database: &str) -> Vec<u8> {
    let dumped = server
        .client("mysqldump")
        .args(["--skip-dump-date", "--routines", "--databases", database])
        .output()
        .unwrap();
    assert!(dumped.status.success(), "{dumped:?}");
    dumped.stdout
}

fn log_of(server: &Server) -> String {
    String::from_utf8_lossy(&std::fs::read(server.folder.path("log")).unwrap()).into_owned()
}

fn verdicts(folder: &Folder, flags: &[&str]) -> Json {
    let cases = in_project("examples/mysql/cases.jsonl");
    let report = folder.run(&[&["suite", "--json", "--cases", &cases], flags].concat()).exits(0).json();
    json!(["case_id", "status", "original_state"].map(|field| column(&report["cases"], field)))
}

#[test]
fn a_dump_a_live_database_and_a_scratch_server_agree_and_nothing_is_changed() {
    if is_missing() {
        return;
    }
    let (server, folder) = (Server::start(), Folder::new());
    let bytes = "CREATE TABLE photo (bytes BLOB); INSERT INTO photo VALUES (x'ff00270a');";
    let database = server.load(&(std::fs::read_to_string(in_project(DEPOT)).unwrap() + bytes));
    let before = dump(&server, &database);
    assert!(
        ["DELIMITER ;;", "DEFINER=", "/*!50001", "_binary '\u{FFFD}"]
            .iter()
            .all(|part| String::from_utf8_lossy(&before).contains(part))
    );
    let dumped = verdicts(folder.write("dump.sql", &before), &["--schema", "dump.sql"]);
    assert_eq!(dumped[1].as_array().unwrap().iter().filter(|own| *own == "COUNTEREXAMPLE_FOUND").count(), 3);

    let known = log_of(&server).len();
    assert_eq!(verdicts(&folder, &["--database", &server.url("reader", &database)]), dumped);
    let log = log_of(&server).split_off(known);
    assert!(log.contains("READ ONLY") && log.contains("FROM parcel"), "{log}");
    for part in ["BINARY", "DATEDIFF", "'large'", "INSERT INTO", "FROM waiting"] {
        assert!(!log.contains(part), "{part}");
    }
    for (path, bytes) in folder.snapshot("isitright-output") {
        assert!(!String::from_utf8_lossy(&bytes).contains("w0rd"), "{}", path.display());
    }

    let listing = "SHOW DATABASES; SELECT user FROM mysql.user";
    server.mysql("mysql", "CREATE DATABASE isitright_mine");
    let things = server.mysql("mysql", listing);
    assert_eq!(
        verdicts(&folder, &["--schema", &in_project(DEPOT), "--server", &server.url("maker", "")]),
        dumped
    );
    assert!(log_of(&server).contains("DATEDIFF"));
    assert_eq!((server.mysql("mysql", listing), dump(&server, &database)), (things, before));
}

#[test]
fn a_live_database_lends_its_settings_and_a_failed_login_never_shows_the_password() {
    if is_missing() {
        return;
    }
    let (server, folder) = (Server::start(), Folder::new());
    let url = server.url("reader", &server.load(&format!("{TABLE} SET GLOBAL div_precision_increment = 7;")));
    let verified = format!("{url}?ssl-mode=VERIFY_CA&ssl-ca={}", server.folder.path("data/ca.pem").display());
    let report = folder.check(&["--json", "--database", &verified]).exits(0).json();
    assert_eq!(report["engine"]["settings"]["div_precision_increment"], "7");
    for (url, cause) in [
        (url.replace("w0rd", "w0rdy"), "Access denied"),
        (format!("{url}?ssl-mode=VERIFY_IDENTITY"), "certificate"),
        (format!("{url}_gone"), "Unknown database"),
    ] {
        let run = folder.check(&["--database", &url]).exits(2).says(cause);
        assert!(!run.stderr.contains("w0rd"), "{}", run.stderr);
    }
}

#[test]
fn a_live_function_keeps_its_mode() {
    if is_missing() {
        return;
    }
    let (server, folder) = (Server::start(), Folder::new());
    let function = "CREATE FUNCTION f(x int) RETURNS text DETERMINISTIC RETURN x || '1';";
    let database = server.load(&format!("{TABLE} SET sql_mode = 'PIPES_AS_CONCAT'; {function}"));
    let queries =
        ["--reference-sql", "SELECT f(a) FROM t", "--candidate-sql", "SELECT concat(a, '1') FROM t"];
    let flags = ["check", "--json", "--database", &server.url("reader", &database)];
    let report = folder.run(&[&flags[..], &queries].concat()).exits(0).json();
    assert_eq!(report["status"], "AGREEMENT_ON_TESTED_STATES", "{}", report["headline"]);
}

#[test]
fn what_is_missing_or_misplaced_gets_a_hint() {
    let folder = Folder::new();
    folder.write("s.sql", TABLE).check(&["--schema", &in_project(DEPOT)]).exits(2).says("--engine mysql");
    let on_mysql = |flags: &[&str]| folder.check(&[&["--schema", "s.sql"], flags, &ENGINE].concat()).exits(2);
    on_mysql(&["--engine-bin", "."]).says("mysqld");
    on_mysql(&["--setting", "sort_buffer_size=1"]).says("sql_mode");
    on_mysql(&["--setting", "sql_mode=ANSI_QUOTES"]).says("ANSI_QUOTES is not supported");
    if !is_missing() {
        folder.write("s.sql", "CREATE TABLE t (a int);\nCREATE TABLE u (b nothing);");
        on_mysql(&[]).says("line 2");
    }
}
