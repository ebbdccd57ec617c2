//! A denied column is refused however it is reached, and its neighbours are not.

use isitright::{Case, Database, Options, Status};

use crate::common::{Folder, TABLE};

const SCHEMA: &str = "
    CREATE TABLE person (id INTEGER PRIMARY KEY, name TEXT, email TEXT, host AS (substr(email, 5)), loud AS (upper(host)) STORED, initial AS (substr(name, 1, 1)));
    CREATE INDEX by_email ON person (email);
    CREATE INDEX by_name ON person (name);
    CREATE TABLE letter (email TEXT, pages INTEGER);
    CREATE TABLE site (host TEXT);
    CREATE TABLE badge (id INTEGER, colour TEXT);
    CREATE VIEW contact AS SELECT name, email AS address FROM person;
    CREATE VIEW reached AS SELECT pages FROM letter NATURAL JOIN person;
    CREATE VIEW roster AS SELECT id, name FROM person;
    CREATE VIRTUAL TABLE finder USING fts5 (name, email, content = 'person', content_rowid = 'id');";

fn status(denied: &str, candidate: &str) -> Status {
    let (database, options) =
        (Database::from_script("people", SCHEMA).unwrap(), Options::new().deny(denied).max_states(20));
    let report = isitright::check(&database, &Case::new("SELECT 1", candidate), &options).unwrap();
    assert!(report.error.is_none() || report.status == Status::Refused, "{candidate}: {}", report.headline);
    report.status
}

#[test]
fn every_way_to_the_column_is_refused() {
    for candidate in [
        "SELECT p.EMAIL AS e FROM person p WHERE 0",
        "SELECT * FROM person",
        "SELECT address FROM contact",
        "SELECT 1 FROM badge WHERE EXISTS (SELECT 1 FROM person WHERE upper(email) = colour)",
        "WITH c AS (SELECT email AS x FROM main.person) SELECT x FROM c",
        "SELECT pages FROM letter JOIN person USING (email)",
        "SELECT email FROM letter JOIN person USING ('email')",
        "SELECT count(*) FROM person NATURAL JOIN letter",
        "SELECT count(*) FROM person NATURAL JOIN (SELECT 'a@b' AS email)",
        "SELECT pages FROM reached",
        "SELECT name FROM person ORDER BY email",
        "SELECT host FROM person",
        "SELECT loud FROM person",
        "SELECT count(*) FROM site JOIN person USING (host)",
        "SELECT id FROM person INDEXED BY by_email",
        "SELECT name FROM finder WHERE finder MATCH 'ada'",
    ] {
        assert_eq!(status("Person.Email", candidate), Status::Refused, "{candidate}");
    }
    assert_eq!(status("person.id", "SELECT rowid FROM person"), Status::Refused);
    assert_eq!(status("person.id", "SELECT colour FROM badge NATURAL JOIN person"), Status::Refused);
    assert_eq!(status("contact.address", "SELECT address FROM contact"), Status::Refused);
}

#[test]
fn its_neighbours_are_not() {
    for candidate in [
        "SELECT name AS email, 'email', initial FROM person ORDER BY email",
        "SELECT count(*) FROM person",
        "SELECT * FROM roster",
        "SELECT email FROM letter",
        "SELECT colour FROM badge JOIN person USING (id)",
        "SELECT colour FROM badge NATURAL JOIN person",
        "SELECT name FROM person, letter a JOIN (SELECT email FROM letter) b ON a.email = b.email",
        "SELECT id FROM person INDEXED BY by_name",
    ] {
        assert_ne!(status("person.email", candidate), Status::Refused, "{candidate}");
    }
}

#[test]
fn a_refusal_is_no_error_and_a_misspelt_column_is() {
    let folder = Folder::new();
    folder
        .write("s.sql", TABLE)
        .check(&["--schema", "s.sql", "--deny", "t.a"])
        .exits(0)
        .says("Refused: the candidate reads the denied column t.a");
    folder.check(&["--schema", "s.sql", "--deny", "t.b"]).exits(2).says("no database has the column t.b");
    folder.write(
        "c.jsonl",
        r#"{"reference_sql": "SELECT 1", "candidate_sql": "SELECT a FROM t", "options": {"deny": []}}"#,
    );
    folder
        .run(&["suite", "--schema", "s.sql", "--cases", "c.jsonl", "--deny", "t.a"])
        .exits(0)
        .says("REFUSED");
    folder.run(&["suite", "--schema", "s.sql", "--cases", "c.jsonl", "--deny", "a"]).exits(2);
}
