//! Each warning where it is due, and close by where it is not.

use serde_json::{Value as Json, json};

use crate::common::{Folder, column};
use crate::formats::assert_passes;

const SCHEMA: &str = "
    CREATE TABLE crate (id INTEGER PRIMARY KEY, kilos INTEGER NOT NULL, port TEXT NOT NULL, packed DATE);
    CREATE TABLE label (id INTEGER PRIMARY KEY, crate_id INTEGER REFERENCES crate, cents INTEGER NOT NULL);
    CREATE TABLE unused (a INTEGER);
    CREATE VIEW recent AS SELECT id FROM crate WHERE packed < date();
    INSERT INTO crate VALUES (1, 10, 'Oslo', '2020-01-01'), (2, 30, 'Oslo', NULL), (3, 5, 'Riga', NULL);
    INSERT INTO label VALUES (1, 1, 7), (2, 1, 8), (3, 1, 9), (4, 2, 7);";

#[test]
fn warnings_fire_where_they_are_due() {
    let expected: [(&str, &[&str]); 26] = [
        ("SELECT sum(kilos) FROM crate JOIN label ON crate_id = crate.id", &["fan_out"]),
        (
            "SELECT port FROM crate c, label l WHERE l.crate_id = c.id GROUP BY 1 HAVING avg(c.kilos) > 1",
            &["fan_out"],
        ),
        ("SELECT count(crate.id) FROM crate JOIN label ON crate_id = crate.id", &["fan_out"]),
        (
            "SELECT sum(cents), sum(kilos * cents), count(DISTINCT port), max(kilos) FROM crate JOIN label ON crate_id = crate.id",
            &[],
        ),
        (
            "SELECT crate.id, count(crate.id) FROM crate JOIN label ON crate_id = crate.id GROUP BY crate.id",
            &[],
        ),
        ("SELECT sum(kilos) FROM crate JOIN label ON crate_id = crate.id GROUP BY label.id", &[]),
        ("SELECT id FROM crate ORDER BY kilos LIMIT 1", &["tie"]),
        ("SELECT cents FROM label WHERE crate_id IN (SELECT id FROM crate ORDER BY port LIMIT 1)", &["tie"]),
        ("SELECT port, max(kilos) FROM crate", &["tie"]),
        ("SELECT id, row_number() OVER (ORDER BY port) FROM crate", &["tie"]),
        ("SELECT kilos FROM crate ORDER BY kilos LIMIT 1", &[]),
        ("SELECT * FROM crate ORDER BY kilos, id LIMIT 2", &[]),
        ("SELECT port, kilos, count(*) FROM crate GROUP BY port", &["bare_column"]),
        ("SELECT * FROM crate GROUP BY port", &["bare_column"]),
        ("SELECT port, count(*) FROM crate JOIN label ON crate_id = crate.id GROUP BY crate.id", &[]),
        ("SELECT kilos % 2 AS odd, crate.kilos % 2 + count(*) FROM crate GROUP BY odd", &[]),
        ("SELECT id FROM crate WHERE id NOT IN (SELECT crate_id FROM label)", &["not_in_null"]),
        (
            "SELECT id FROM crate WHERE id NOT IN (SELECT crate_id FROM label WHERE crate_id > 0) AND id NOT IN (SELECT cents FROM label)",
            &[],
        ),
        ("SELECT id FROM crate WHERE port = 'oslo'", &["empty_result"]),
        ("SELECT a FROM unused", &[]),
        ("SELECT (SELECT c.kilos - sum(cents) FROM label WHERE crate_id = c.id) FROM crate c", &[]),
        ("SELECT (SELECT kilos - sum(cents) FROM label WHERE crate_id = c.id) FROM crate c", &[]),
        ("SELECT julianday('now') - julianday(packed) FROM crate", &["clock"]),
        ("SELECT id FROM recent", &["clock"]),
        ("SELECT 'now', date(packed) FROM crate", &[]),
        ("SELECT sum(kilos) OVER (ORDER BY id ROWS 1 PRECEDING EXCLUDE TIES) FROM crate", &["not_parsed"]),
    ];
    let folder = Folder::new();
    folder.write("s.sql", SCHEMA).write("gold.sql", expected.map(|(sql, _)| sql).join("\n"));
    let report = folder
        .run(&["lint", "--schema", "s.sql", "--gold", "gold.sql", "--json", "--output-dir", "."])
        .exits(0)
        .json();
    assert_passes("lint_report", &report);
    for (at, (sql, kinds)) in expected.into_iter().enumerate() {
        let warnings = &report["queries"][at]["warnings"];
        assert_eq!(column(warnings, "kind"), json!(kinds), "{sql}");
        if kinds.iter().any(|kind| ["fan_out", "tie", "bare_column", "not_in_null"].contains(kind)) {
            let witness =
                folder.path(warnings[0]["fixture"].as_str().unwrap()).with_file_name("case_report.json");
            assert!(isitright::replay(witness, None).unwrap().reproduced, "{sql}");
        }
    }
    let first = |at: usize| -> &Json { &report["queries"][at]["warnings"][0] };
    assert_eq!(
        json!([first(0)["factor"], first(0)["on_supplied_rows"], first(6)["on_supplied_rows"]]),
        json!([1.5, true, false])
    );
}

#[test]
fn one_query_and_its_exit_codes() {
    let folder = Folder::new();
    folder.write("s.sql", SCHEMA).write("q.sql", "SELECT CURRENT_DATE;");
    let lint = |flags: &[&str]| folder.run(&[&["lint", "--schema", "s.sql"], flags].concat());
    lint(&["--query", "q.sql"]).exits(0).says("reads the clock");
    lint(&["--query", "q.sql", "--fail-on", "any-problem"]).exits(3);
    lint(&["--sql", "SELECT 1", "--fail-on", "any-problem"]).exits(0).says("Warnings on 0 of 1");
    lint(&["--query", "q.sql", "--fail-on", "domain-counterexample"]).exits(0).says("can never fire");
    lint(&["--sql", "SELECT gone FROM crate"]).exits(2).says("no such column");
}
