//! An application's own functions, collations and triggers, and what the stock shell adds to SQLite.

use serde_json::Value as Json;

use crate::common::{Folder, in_stock_shell};

const BOUNDARY: [&str; 2] = ["SELECT id FROM t WHERE n > 4", "SELECT id FROM t WHERE n >= 4"];
const FOUND: &str = "COUNTEREXAMPLE_FOUND";

fn checked(schema: &str, [reference, candidate]: [&str; 2], flags: &[&str]) -> Json {
    let folder = Folder::new();
    let pair =
        ["check", "--json", "--schema", "s.sql", "--reference-sql", reference, "--candidate-sql", candidate];
    let report = folder.write("s.sql", schema).run(&[&pair[..], flags].concat()).json();
    if report["status"] == FOUND && !flags.contains(&"postgres") {
        let script = folder.read("isitright-output/counterexample.sql");
        assert_ne!(
            in_stock_shell(&format!("{script}\n{reference};")),
            in_stock_shell(&format!("{script}\n{candidate};"))
        );
    }
    report
}

#[test]
fn what_a_check_does_not_need_does_not_stop_it() {
    let table = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, s TEXT);";
    let rows = "INSERT INTO t (id, n) VALUES (1, 9);";
    for (schema, warning) in [
        (table.replace("TEXT", "TEXT COLLATE LOCALIZED"), ""),
        (table.replace("TEXT", "TEXT UNIQUE COLLATE unicase"), "UNICASE"),
        (
            format!("{table} CREATE INDEX i ON t (sort_key(s)); CREATE INDEX j ON t (s COLLATE icu);"),
            "sort_key",
        ),
        (
            format!(
                "{table} CREATE TABLE other (a CHECK (is_isbn(a))); CREATE VIEW v AS SELECT rank_of(n) FROM t;"
            ),
            "",
        ),
        (
            format!("{table} CREATE TRIGGER g AFTER INSERT ON t BEGIN UPDATE t SET s = sort_key(n); END;"),
            "the trigger g calls the function sort_key",
        ),
    ] {
        let report = checked(&format!("{schema}{rows}"), BOUNDARY, &[]);
        assert_eq!(report["status"], FOUND, "{schema}: {}", report["headline"]);
        let warnings = report["warnings"].to_string();
        assert!(
            warnings.contains(warning) && (warnings == "[]") == warning.is_empty(),
            "{schema}: {warnings}"
        );
    }
}

#[test]
fn a_file_needs_them_no_more_than_a_script() {
    let folder = Folder::new();
    let made = folder.database("app.db", "");
    made.create_collation("LOCALIZED", |a, b| b.cmp(a)).unwrap();
    made.execute_batch("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, s TEXT NOT NULL COLLATE LOCALIZED); CREATE INDEX i ON t (s, n); INSERT INTO t VALUES (1, 4, 'x')").unwrap();
    drop(made);
    let pair = ["--reference-sql", BOUNDARY[0], "--candidate-sql", BOUNDARY[1]];
    folder
        .run(&[&["check", "--database", "app.db"], &pair[..]].concat())
        .exits(0)
        .says("Counterexample found");
}

#[test]
fn what_it_needs_is_named_with_its_user() {
    let guard =
        "CREATE TRIGGER g BEFORE INSERT ON t WHEN is_late(NEW.n) BEGIN SELECT RAISE(ABORT, 'late'); END";
    let guarded = format!("CREATE TABLE t (id, n INTEGER); {guard}");
    for (schema, query, words) in [
        ("CREATE TABLE t (id, n TEXT COLLATE icu)", BOUNDARY[0], "icu, which the table t uses"),
        (
            "CREATE TABLE t (id, n CHECK (is_even(n)))",
            BOUNDARY[0],
            "a CHECK of it calls the function is_even",
        ),
        (
            "CREATE TABLE t (id, n); CREATE VIEW v AS SELECT twice(n) FROM t",
            "SELECT * FROM v",
            "twice, which the view v uses",
        ),
        (&guarded, BOUNDARY[0], "the trigger g calls the function is_late"),
    ] {
        let headline = checked(schema, [query; 2], &[])["headline"].to_string();
        assert!(headline.contains(words), "{headline}");
    }
    assert_eq!(checked(&guarded, BOUNDARY, &["--no-triggers"])["status"], FOUND);
    let folder = Folder::new();
    folder.write("s.sql", "CREATE TABLE t (a);\nINSERT INTO t VALUES (twice(2));");
    folder.check(&["--schema", "s.sql"]).exits(2).says("line 2: no such function: twice");
}

#[test]
fn an_agreement_names_the_triggers_that_it_may_rest_on() {
    let table = "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);";
    let on_sqlite =
        "CREATE TRIGGER no_four BEFORE INSERT ON t WHEN NEW.n = 4 BEGIN SELECT RAISE(ABORT, 'four'); END";
    let on_postgres = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.n := nullif(NEW.n, 4); RETURN NEW; END $$; \
                       CREATE TRIGGER no_four BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()";
    for (engine, trigger) in [("sqlite", on_sqlite), ("postgres", on_postgres)] {
        let (schema, flags) =
            (format!("{table}{trigger}"), ["--engine", engine, "--max-states", "200", "--no-triggers"]);
        let report = checked(&schema, BOUNDARY, &flags[..4]);
        assert!(report["warnings"].to_string().contains("no_four"), "{report}");
        assert_eq!(checked(&schema, BOUNDARY, &flags)["status"], FOUND);
    }
    let idle = format!("{table}{}", on_sqlite.replace("NEW.n = 4", "0"));
    assert_eq!(
        checked(&idle, [BOUNDARY[0], "SELECT id FROM t WHERE n >= 5"], &[])["warnings"].to_string(),
        "[]"
    );
}

#[test]
fn regexp_and_series_give_what_the_stock_shell_gives() {
    let table = "CREATE TABLE t (s TEXT)";
    let patterns = [r"^ab+c$", r"a.c", r"^\d{2}\w\s", r"[^a-c&]", r"\bé|x\.", r"(a|b)*c$", r"[\]x]"];
    let texts = ["'abbc'", "'a' || char(10) || 'c'", "'12_ '", "'é'", "'x.'", "'&'", "']'", "12", "NULL"];
    let tests =
        patterns.iter().flat_map(|pattern| texts.map(|text| format!("quote(({text}) REGEXP '{pattern}')")));
    let series = "(SELECT group_concat(value) FROM generate_series(2, 9, 3))".to_owned();
    let sql = format!("SELECT {}", tests.chain([series]).collect::<Vec<_>>().join(" || "));
    let report = checked(table, [&sql, "SELECT 'other'"], &[]);
    assert_eq!(report["reference_output"]["rows"][0][0]["value"], in_stock_shell(&format!("{sql};")).trim());
    assert_eq!(
        checked(
            table,
            ["SELECT s FROM t WHERE s REGEXP '^ab+c$'", "SELECT s FROM t WHERE s REGEXP '^ab*c$'"],
            &[]
        )["status"],
        FOUND
    );
    assert_eq!(checked(table, ["SELECT 'a' REGEXP '(?i)A'", "SELECT 0"], &[])["status"], "QUERY_ERROR");
    assert_eq!(
        checked(table, ["SELECT value FROM generate_series(9, 1, -1)", "SELECT 0"], &[])["status"],
        "UNSUPPORTED"
    );
}

#[test]
fn a_pattern_that_the_shell_reads_otherwise_is_refused() {
    for pattern in ["^a|b", "[a-]", "a*?b"] {
        let report =
            checked("CREATE TABLE t (s TEXT)", [&format!("SELECT 'xb' REGEXP '{pattern}'"), "SELECT 2"], &[]);
        assert_eq!(report["status"], "QUERY_ERROR");
    }
}

#[test]
fn a_column_with_a_random_default_can_be_read() {
    let schema = "CREATE TABLE t (id TEXT PRIMARY KEY DEFAULT (hex(randomblob(8))), n INTEGER)";
    assert_eq!(checked(schema, BOUNDARY, &[])["status"], FOUND);
    assert_eq!(checked(schema, [BOUNDARY[0], "SELECT randomblob(1) FROM t"], &[])["status"], "UNSUPPORTED");
}

#[test]
fn a_program_can_register_its_own() {
    use isitright::{Case, Database, Options, Status, Value};
    let halved = |arguments: &[Value]| match arguments {
        [Value::Integer(number)] => Ok(Value::Integer(number / 2)),
        _ => Ok(Value::Null),
    };
    isitright::register_function("test_halved", 1, halved).unwrap();
    isitright::register_collation("test_backwards", |a, b| b.cmp(a)).unwrap();
    let schema =
        "CREATE TABLE t (n INTEGER CHECK (test_halved(n) <> 2), s TEXT NOT NULL COLLATE test_backwards)";
    let database = Database::from_script("own", schema).unwrap();
    let status = |reference: &str, candidate: &str| {
        isitright::check(&database, &Case::new(reference, candidate), &Options::new()).unwrap().status
    };
    let agreement = Status::AgreementOnTestedStates;
    assert_eq!(status("SELECT n FROM t WHERE n > 4", "SELECT n FROM t WHERE n >= 4"), agreement);
    assert_eq!(status("SELECT max(s) FROM t", "SELECT min(s COLLATE BINARY) FROM t"), agreement);
    assert_eq!(status("SELECT test_halved(n) FROM t", "SELECT n FROM t"), Status::CounterexampleFound);
}

#[test]
fn a_collation_that_only_a_key_has_stops_no_query() {
    let schema = "CREATE TABLE t (s TEXT COLLATE unicase PRIMARY KEY, id INTEGER, n INTEGER) WITHOUT ROWID; INSERT INTO t VALUES ('a', 1, 9)";
    assert_eq!(checked(schema, BOUNDARY, &[])["status"], FOUND);
    let report = checked(schema, ["SELECT id FROM t WHERE s = 'a'"; 2], &[]);
    assert!(
        report["error"]["message"].as_str().unwrap().contains("unicase, which the table t uses"),
        "{report}"
    );
}
