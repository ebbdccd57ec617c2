//! Dumps, live databases and scratch servers.

use serde_json::{Value as Json, json};

use super::server::PASSWORD;
use super::{ENGINE, Server};
use crate::common::{DIFFERING, Folder, Run, TABLE, column, in_project};

const GRANTS: &str = "GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest;";

fn clinic(server: &Server) -> String {
    server.load(&(std::fs::read_to_string(in_project("examples/postgres/clinic.sql")).unwrap() + GRANTS))
}

/// Without the lines that a dump makes up anew each time.
fn dump(server: &Server, database: &str) -> (String, String) {
    let whole = Run::of(&mut server.client("pg_dump", database), "").exits(0).stdout;
    let steady = whole.lines().filter(|line| !line.contains("restrict ")).collect();
    (whole, steady)
}

fn verdicts(folder: &Folder, flags: &[&str]) -> Json {
    let cases = in_project("examples/postgres/cases.jsonl");
    let report = folder.run(&[&["suite", "--json", "--cases", &cases], flags].concat()).exits(0).json();
    json!(["case_id", "status", "original_state"].map(|field| column(&report["cases"], field)))
}

#[test]
fn a_dump_and_its_live_database_agree_and_the_live_one_is_only_read() {
    let (server, folder) = (Server::start(), Folder::new());
    let database = clinic(&server);
    let (whole, before) = dump(&server, &database);
    assert!(whole.contains("COPY public.visit") && whole.contains("OWNER TO"));
    let dumped = verdicts(folder.write("dump.sql", whole), &["--schema", "dump.sql"]);
    assert_eq!(dumped[1].as_array().unwrap().iter().filter(|own| *own == "COUNTEREXAMPLE_FOUND").count(), 3);

    let known = server.folder.read("log").len();
    assert_eq!(verdicts(&folder, &["--database", &server.url(&database)]), dumped);
    let log = server.folder.read("log").split_off(known);
    assert!(log.contains("READ ONLY") && log.contains("FROM ONLY visit"), "{log}");
    for part in
        ["max(paid_at)", "DISTINCT ON (patient_id)", "'soon'", "'latex'", "visit a JOIN", "INSERT INTO"]
    {
        assert!(!log.contains(part), "{part}");
    }
    assert_eq!(dump(&server, &database).1, before);
    for (path, bytes) in folder.snapshot("isitright-output") {
        assert!(!String::from_utf8_lossy(&bytes).contains("w0rd"), "{}", path.display());
    }
}

#[test]
fn a_live_database_lends_its_settings() {
    let server = Server::start();
    let database = server.load(&format!("CREATE TABLE t (at timestamptz); {GRANTS}"));
    server.psql(&database, &format!("ALTER DATABASE {database} SET TimeZone = 'Asia/Tokyo'"));
    let pair = [
        "--reference-sql",
        "SELECT at::date FROM t",
        "--candidate-sql",
        "SELECT timezone('UTC', at)::date FROM t",
    ];
    let report = Folder::new()
        .run(&[&["check", "--json", "--database", &server.url(&database)], &pair[..]].concat())
        .json();
    assert_eq!(report["status"], "COUNTEREXAMPLE_FOUND");
    assert_eq!(report["engine"]["settings"]["TimeZone"], "Asia/Tokyo");
}

#[test]
fn a_live_row_may_be_older_than_its_check() {
    let server = Server::start();
    let database = server.load(&format!(
        "{TABLE} INSERT INTO t (a) VALUES (-1); ALTER TABLE t ADD CHECK (a > 0) NOT VALID; {GRANTS}"
    ));
    Folder::new().check(&["--database", &server.url(&database)]).exits(0).says("Counterexample found");
}

#[test]
fn a_login_that_fails_names_its_cause_and_never_the_password() {
    let (server, folder) = (Server::start(), Folder::new());
    let url = server.url(&server.load(&format!("{TABLE} {GRANTS}")));
    let verified =
        format!("{url}?sslmode=verify-full&sslrootcert={}", server.folder.path("data/server.crt").display());
    folder.check(&["--database", &verified]).exits(0).says("Counterexample found");
    for (url, cause) in [
        (url.replace("w0rd", "w0rdy"), "password authentication failed"),
        (format!("{url}?sslmode=disable"), "no encryption"),
        (format!("{url}?sslmode=verify-full"), "certificate"),
        (verified.replace("localhost", "127.0.0.1"), "certificate"),
        (format!("{url}_gone"), "does not exist"),
        (url.replace("postgres:", "oracle:"), "must start with postgres://"),
    ] {
        let run = folder.check(&["--database", &url]).exits(2).says(cause);
        assert!(!run.stderr.contains("w0rd") && !run.stderr.contains(PASSWORD), "{}", run.stderr);
    }
}

#[test]
fn a_scratch_server_is_left_as_it_was() {
    let (server, folder) = (Server::start(), Folder::new());
    server.psql("postgres", "CREATE DATABASE isitright_mine OWNER guest");
    let listing = "SELECT datname FROM pg_database UNION ALL SELECT rolname FROM pg_roles ORDER BY 1";
    let (before, schema) = (server.psql("postgres", listing), in_project("examples/postgres/clinic.sql"));
    let scratch = verdicts(&folder, &["--schema", &schema, "--server", &server.url("postgres")]);
    assert!(server.folder.read("log").contains("max(paid_at)"));
    assert_eq!(server.psql("postgres", listing), before);
    assert_eq!(scratch, verdicts(&folder, &["--schema", &schema]));
}

#[test]
fn what_is_missing_or_misplaced_gets_a_hint() {
    let folder = Folder::new();
    folder.write("s.sql", TABLE).write("pg.sql", "CREATE TYPE mood AS ENUM ('a'); CREATE TABLE t (a mood);");
    folder.check(&["--schema", "pg.sql"]).exits(2).says("--engine postgres");
    folder
        .write("a.dump", b"PGDMP\x01\x0f\xff")
        .check(&[&["--schema", "a.dump"][..], &ENGINE].concat())
        .exits(2)
        .says("pg_restore");
    let cast = [
        "check",
        "--schema",
        "s.sql",
        "--reference-sql",
        "SELECT a::text FROM t",
        "--candidate-sql",
        "SELECT 1",
    ];
    folder.run(&cast).exits(2).says("--engine postgres");
    let on_postgres =
        |flags: &[&str]| folder.check(&[&["--schema", "s.sql"], flags, &ENGINE].concat()).exits(2);
    on_postgres(&["--engine-bin", "."]).says("initdb");
    on_postgres(&["--setting", "work_mem=1TB"]).says("TimeZone");
    on_postgres(&["--setting", "TimeZone=Nowhere"]).says("Nowhere");
    folder.write("bad.sql", "CREATE TABLE t (a int);\nCREATE TABLE u (b nothing);");
    folder
        .run(&[&["check", "--schema", "bad.sql"], &ENGINE[..], &DIFFERING].concat())
        .exits(2)
        .says("line 2");
}

#[test]
fn a_case_cannot_name_a_program_or_a_host() {
    let folder = Folder::new();
    for options in [json!({"engine_bin": "."}), json!({"server": "postgres://127.0.0.1:1/none"})] {
        let case = json!({"engine": "postgres", "schema": TABLE, "reference_sql": "SELECT 1", "candidate_sql": "SELECT 2", "options": options});
        folder
            .write_lines("cases.jsonl", &[case])
            .run(&["suite", "--cases", "cases.jsonl"])
            .exits(2)
            .says("may not set");
    }
}
