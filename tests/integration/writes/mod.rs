//! INSERT, UPDATE and DELETE, on each engine and in its own spelling.

mod pairs;
mod properties;

use serde_json::{Value as Json, json};

use crate::common::Folder;
use pairs::Pair;

const TABLES: &str = "
CREATE TABLE list (id @key, owner VARCHAR(20) NOT NULL UNIQUE);
CREATE TABLE task (id @key, list_id INTEGER NOT NULL, title VARCHAR(20) NOT NULL, due INTEGER,
    done INTEGER NOT NULL DEFAULT 0 CHECK (done IN (0, 1)), FOREIGN KEY (list_id) REFERENCES list (id) ON DELETE CASCADE);
CREATE TABLE stock (sku VARCHAR(20) PRIMARY KEY, n INTEGER NOT NULL, note VARCHAR(20));
CREATE TABLE visit (id @key, token @token, seen TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, n INTEGER,
    state VARCHAR(9) NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'shut')), score INTEGER CHECK (score > 50));
CREATE TABLE purse (id INTEGER PRIMARY KEY, cents INTEGER NOT NULL);
CREATE TABLE quick (id @key, n INTEGER, toss INTEGER DEFAULT (@toss));
CREATE TABLE trail (id @key, was INTEGER NOT NULL);
";
const AMPLE_TIME: [&str; 2] = ["--timeout", "120"];
const KEEP: &str = "INSERT INTO trail (was) VALUES (OLD.cents)";

fn schema(engine: &str) -> String {
    let opening = "CREATE TRIGGER kept AFTER UPDATE ON purse FOR EACH ROW";
    let (key, token, trigger) = match engine {
        "sqlite" => ("INTEGER", "TEXT NOT NULL DEFAULT (hex(randomblob(16)))", format!("{opening} BEGIN {KEEP}; END;")),
        "mysql" => ("INT AUTO_INCREMENT", "CHAR(36) NOT NULL DEFAULT (uuid())", format!("{opening} {KEEP};")),
        _ => (
            "serial",
            "uuid NOT NULL DEFAULT gen_random_uuid()",
            format!(
                "CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {KEEP}; RETURN NEW; END $$;
                {opening} EXECUTE FUNCTION keep();"
            ),
        ),
    };
    let toss = match engine {
        "sqlite" => "random() & 1",
        "mysql" => "floor(rand() * 2)",
        _ => "floor(random() * 2)",
    };
    TABLES.replace("@toss", toss).replace("@key", &format!("{key} PRIMARY KEY")).replace("@token", token)
        + &trigger
}

/// The reports of a suite, in the order of its pairs.
fn reports(folder: &Folder, schema: &str, pairs: &[[&str; 2]], flags: &[&str]) -> Vec<Json> {
    let case = |(at, [reference, candidate]): (usize, &[&str; 2])| json!({"case_id": at, "schema": schema, "reference_sql": reference, "candidate_sql": candidate});
    folder.write_lines("cases.jsonl", &pairs.iter().enumerate().map(case).collect::<Vec<_>>());
    let report =
        folder.run(&[&["suite", "--json", "--cases", "cases.jsonl"], flags].concat()).exits(0).json();
    let mut cases = report["cases"].as_array().unwrap().clone();
    cases.sort_by_key(|case| case["line"].as_u64());
    assert_eq!(cases.len(), pairs.len());
    cases
}

fn holds_on(engine: &str, pairs: &[Pair]) {
    // A search ends at an ordinary finding, so those pairs can have all the time that a slow machine needs.
    let (found, others): (Vec<&Pair>, Vec<&Pair>) = pairs.iter().partition(|pair| pair.2 == "ordinary");
    let checked = |pairs: &[&Pair], flags: &[&str]| {
        let texts: Vec<_> = pairs.iter().map(|pair| [pair.0, pair.1]).collect();
        reports(&Folder::new(), &schema(engine), &texts, &[&["--engine", engine], flags].concat())
    };
    let reports = [checked(&found, &AMPLE_TIME), checked(&others, &[])].concat();
    for (pair, report) in found.iter().chain(&others).zip(reports) {
        let verdict = match report["status"].as_str().unwrap() {
            "AGREEMENT_ON_TESTED_STATES" => "agree",
            "TIE_DEPENDENT" => "tie",
            status => report["realism"].as_str().unwrap_or(status),
        };
        assert_eq!(verdict, pair.2, "{pair:?}: {}", report["headline"]);
    }
}

#[test]
fn on_sqlite() {
    holds_on("sqlite", &[&pairs::EVERYWHERE[..], &pairs::STANDARD, &pairs::SQLITE].concat());
}

#[test]
fn on_postgres() {
    holds_on("postgres", &[&pairs::EVERYWHERE[..], &pairs::STANDARD, &pairs::POSTGRES].concat());
}

#[test]
fn a_fixture_keeps_how_each_sequence_counts() {
    let schema = "CREATE SEQUENCE tens START 100 INCREMENT 10 MINVALUE 100;
        CREATE TABLE a (id int DEFAULT nextval('tens') PRIMARY KEY, n int);
        CREATE TABLE b (id int GENERATED ALWAYS AS IDENTITY (START 500 INCREMENT 5) PRIMARY KEY, n int);";
    let pairs = [
        ["INSERT INTO a (n) VALUES (1)", "INSERT INTO a (n) VALUES (2)"],
        ["INSERT INTO b (n) VALUES (1)", "INSERT INTO b (n) VALUES (2)"],
        ["UPDATE a SET n = 1 WHERE id < 9", "UPDATE a SET n = 2 WHERE id < 9"],
    ];
    let folder = Folder::new();
    let cases = reports(&folder, schema, &pairs, &[&["--engine", "postgres"][..], &AMPLE_TIME].concat());
    assert!(cases.iter().all(|case| case["status"] == "COUNTEREXAMPLE_FOUND"), "{cases:?}");
    let files = folder.snapshot("isitright-output");
    let written: String = files.iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();
    assert!(
        written.contains("tens START 100 INCREMENT 10")
            && written.contains("IDENTITY (START 500 INCREMENT 5")
    );
}

#[test]
fn on_mysql() {
    if !crate::mysql::is_missing() {
        holds_on("mysql", &[&pairs::EVERYWHERE[..], &pairs::MYSQL].concat());
    }
}

#[test]
fn a_finding_shows_what_each_left_and_the_database_stays() {
    let folder = Folder::new();
    let rows = "INSERT INTO list VALUES (1, 'home'); INSERT INTO task VALUES (1, 1, 'sweep', NULL, 0);";
    drop(folder.database("db/own.sqlite", &(schema("sqlite") + rows)));
    let before = folder.snapshot("db");
    let pair = ["--reference-sql", "DELETE FROM task", "--candidate-sql", "DELETE FROM list"];
    let run = folder.run(&[&["check", "--database", "db/own.sqlite"], &pair[..]].concat()).exits(0);
    for title in
        ["list: 1 row", "The reference leaves list with 1 row", "The candidate leaves task with 0 rows"]
    {
        assert!(run.stdout.contains(title), "{}", run.stdout);
    }
    assert_eq!(folder.snapshot("db"), before);

    let mut report = folder.json("isitright-output/case_report.json");
    assert_eq!(report["original_state"]["outputs_match"], false);
    assert_eq!(report["difference"]["kind"], "tables");
    let replay = ["replay", "--report", "isitright-output/case_report.json"];
    folder.run(&replay).exits(0);
    report["candidate_tables"] = report["reference_tables"].clone();
    let run = folder.write(replay[2], report.to_string()).run(&replay);
    assert!(run.code != 0 && run.stdout.contains("does not leave its recorded rows"), "{}", run.stdout);
}

#[test]
fn triggers_can_be_left_out_and_a_lone_refusal_is_named() {
    let pairs = [
        ["UPDATE purse SET cents = 5", "UPDATE purse SET cents = 5 WHERE cents <> 5"],
        ["INSERT INTO stock VALUES ('a', 1, NULL)", "INSERT OR IGNORE INTO stock VALUES ('a', 1, NULL)"],
    ];
    let reports = reports(&Folder::new(), &schema("sqlite"), &pairs, &["--no-triggers"]);
    assert!(reports.iter().all(|own| own["status"] == "AGREEMENT_ON_TESTED_STATES"), "{reports:?}");
    assert!(reports[1]["warnings"].to_string().contains("only the reference is refused (UNIQUE"));
}

#[test]
fn a_write_reads_no_denied_column_and_no_view_is_written_to() {
    let schema = schema("sqlite")
        + "CREATE VIEW owners AS SELECT owner FROM list;
        CREATE TRIGGER through INSTEAD OF DELETE ON owners BEGIN DELETE FROM list; END;";
    let pairs = [["UPDATE task SET due = (SELECT max(n) FROM stock)"; 2], ["DELETE FROM owners"; 2]];
    let reports = reports(&Folder::new(), &schema, &pairs, &["--deny", "stock.n"]);
    assert_eq!([&reports[0]["status"], &reports[1]["status"]], ["REFUSED", "UNSUPPORTED"]);
}
