//! Banks and evidence on the servers, and the same evidence on a second engine.

use serde_json::{Value as Json, json};

use crate::common::{Folder, Run, column, say_skipped};
use crate::evidence::{edit, reseal};
use crate::formats::assert_passes;
use crate::postgres::Server;

const DDL: &str = "CREATE TABLE Item (id INTEGER PRIMARY KEY, name VARCHAR(9) UNIQUE, size INTEGER)";

/// A family, its reference and the answer.
const PAIRS: [[&str; 3]; 5] = [
    ["everywhere", "SELECT size FROM Item", "SELECT DISTINCT size FROM Item"],
    ["halves", "SELECT size / 2 FROM Item", "SELECT size * 0.5 FROM Item"],
    [
        "nulls_first",
        "SELECT size FROM Item ORDER BY size",
        "SELECT size FROM Item ORDER BY size IS NOT NULL, size",
    ],
    ["rare", "SELECT id FROM Item WHERE size = 731", "SELECT id FROM Item WHERE size = 732"],
    ["spelling", "SELECT coalesce(size, 0) FROM Item", "SELECT ifnull(size, 0) FROM Item"],
];

pub fn has_mysql() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_there = std::env::split_paths(&path).any(|folder| folder.join("mysqld").is_file());
    if !is_there {
        say_skipped("there is no mysqld on PATH");
    }
    is_there
}

fn inputs(change: impl FnOnce(&mut Json)) -> Folder {
    let families = PAIRS.map(|[id, sql, _]| json!({"id": id, "reference_sql": sql}));
    let (folder, mut corpus) = (Folder::new(), json!({"schema": "s", "ddl": [DDL], "families": families}));
    change(&mut corpus);
    folder.write("corpus.json", corpus.to_string());
    folder.write_lines(
        "runs.jsonl",
        &PAIRS.map(|[id, _, sql]| json!({"family": id, "model": "m", "candidate_sql": sql})),
    );
    let states = [json!([[0, "a", 3], [1, "b", 3], [2, null, null]]), json!([[1, "a", 2], [2, "A", 4]])];
    let states = ["plain", "cased"].into_iter().zip(states);
    let states: Json =
        states.map(|(id, rows)| json!({"family": "rare", "profile": id, "rows": {"Item": rows}})).collect();
    folder.write("states.json", json!({"states": states}).to_string());
    folder
}

fn run(folder: &Folder, words: &str) -> Run {
    folder.run(&words.split_whitespace().collect::<Vec<_>>())
}

fn evaluate(folder: &Folder, flags: &str) -> Run {
    run(folder, &format!("bank evaluate --corpus corpus.json --runs runs.jsonl --output-dir out {flags}"))
}

fn differences(folder: &Folder) -> Json {
    let listed = folder.json("out/cross_check.json")["differences"].take();
    listed
        .as_array()
        .unwrap()
        .iter()
        .map(|own| json!([own["family"], own["first_status"], own["second_status"]]))
        .collect()
}

fn banks_pin_their_server(engine: &str) {
    let folder = inputs(|_| {});
    folder.write("s.sql", DDL).write_lines("gold.jsonl", &[json!({"query": PAIRS[3][1]})]);
    run(&folder, &format!("bank freeze --schema s.sql --output-dir frozen --engine {engine}")).exits(0);
    run(
        &folder,
        &format!("bank distill --schema s.sql --gold gold.jsonl --output-dir distilled --engine {engine}"),
    )
    .exits(0);
    evaluate(&folder, "--bank distilled").exits(0);
    for name in ["frozen", "distilled", "out"] {
        let server = &folder.json(&format!("{name}/manifest.json"))["engine"]["server"];
        assert!(
            server["name"] == engine && server["version"].as_str().unwrap().starts_with(char::is_numeric),
            "{server}"
        );
        run(&folder, &format!("bank verify {name}")).exits(0);
    }
    let rare = folder.json("out/evidence/rare.json");
    assert_passes("evidence", &rare);
    assert_eq!(
        [&rare["protocol"]["engine"]["server"]["name"], &rare["evidence"][0]["status"]],
        [engine, "refuted"]
    );
}

#[test]
fn banks_pin_postgres() {
    banks_pin_their_server("postgres");
}

#[test]
fn banks_pin_mysql() {
    if has_mysql() {
        banks_pin_their_server("mysql");
    }
}

#[test]
fn a_cross_check_lists_each_status_that_differs() {
    let folder = inputs(|_| {});
    evaluate(&folder, "--states states.json --search --cross-check postgres").exits(0).says("2 of 5 records");
    assert_eq!(
        differences(&folder),
        json!([["nulls_first", "preserved", "refuted"], ["spelling", "preserved", "error"]])
    );
    let cross_check = folder.json("out/cross_check.json");
    assert_passes("cross_check", &cross_check);
    assert_eq!(cross_check["evidence"]["rare"][0]["refuting_states"], json!(["search"]));
    assert!(
        folder
            .read("out/DATASET_CARD.md")
            .contains("| spelling | m | preserved | error | the candidate cannot")
    );
    assert_eq!(run(&folder, "bank verify out --json").exits(0).json()["witnesses_replayed"], 3 + 4);
}

#[test]
fn a_cross_check_can_use_a_scratch_server() {
    let (folder, server) = (inputs(|_| {}), Server::start());
    let flags = format!(
        "--states states.json --cross-check postgres --cross-check-server {}",
        server.url("postgres")
    );
    evaluate(&folder, &flags).exits(0).says("2 of 5 records");
    assert!(server.folder.read("log").contains("size = 732"));
}

#[test]
fn mysql_divides_in_its_own_way_and_turns_a_state_away() {
    if !has_mysql() {
        return;
    }
    let trigger = "CREATE TRIGGER kept BEFORE INSERT ON Item FOR EACH ROW BEGIN SET new.id = new.id; END";
    let numbered = DDL.replace("PRIMARY KEY", "PRIMARY KEY AUTO_INCREMENT");
    let folder = inputs(|corpus| corpus["ddl_by_engine"] = json!({"mysql": [numbered, trigger]}));
    evaluate(&folder, "--states states.json --cross-check mysql").exits(0);
    assert_eq!(differences(&folder), json!([["halves", "refuted", "preserved"]]));
    assert_eq!(column(&folder.json("out/cross_check.json")["left_out"], "state"), json!(["cased"]));
    run(&folder, "bank verify out").exits(0);
}

#[test]
fn a_cross_check_is_replayed_and_not_believed() {
    let folder = inputs(|_| {});
    evaluate(&folder, "--states states.json --cross-check postgres").exits(0);
    let honest = folder.read("out/cross_check.json");
    let breaks = |cause: &str, change: fn(&mut Json)| {
        folder.write("out/cross_check.json", &honest);
        edit(&folder, "cross_check.json", change);
        reseal(&folder);
        run(&folder, "bank verify out").exits(1).says(cause);
    };
    breaks("lists other differences", |own| own["differences"] = json!([]));
    breaks("stale inputs", |own| own["inputs"]["corpus/s.json"] = json!("0"));
    breaks("another engine", |own| own["engine"]["server"]["name"] = json!("mysql"));
    breaks("other families", |own| drop(own["evidence"].as_object_mut().unwrap().remove("rare")));
    breaks("leaves out other states", |own| {
        own["left_out"] = json!([{"schema": "s", "state": "plain", "reason": ""}])
    });
    breaks("does not replay", |own| own["evidence"]["halves"][0]["witness"]["candidate_rows"] = json!([]));
    breaks("it is preserved, and the bank gives error", |own| {
        let record = &mut own["evidence"]["spelling"][0];
        (record["status"], record["reason"]) = (json!("preserved"), Json::Null);
    });
    std::fs::remove_file(folder.path("out/cross_check.json")).unwrap();
    reseal(&folder);
    run(&folder, "bank verify out").exits(1).says("cross_check.json is missing");
}

#[test]
fn another_version_gets_a_note_and_another_engine_does_not_verify() {
    let folder = Folder::new();
    run(folder.write("s.sql", DDL), "bank freeze --schema s.sql --engine postgres --output-dir out").exits(0);
    assert_eq!(run(&folder, "bank verify out --json").exits(0).json()["notes"], json!([]));
    run(&folder, "bank verify out --engine-bin .").exits(2).says("does not hold PostgreSQL's");
    edit(&folder, "manifest.json", |own| own["engine"]["server"]["version"] = json!("15.0"));
    run(&folder, "bank verify out").exits(0).says("with PostgreSQL 15.0, and is replayed by");
    edit(&folder, "schemas/s.json", |own| own["engine"] = json!("sqlite"));
    reseal(&folder);
    run(&folder, "bank verify out").exits(1).says("s is on SQLite, and manifest.json has PostgreSQL");
}

#[test]
fn a_second_engine_can_have_its_own_ddl() {
    let ported = |ddl: String| {
        inputs(|corpus| {
            (corpus["ddl"], corpus["ddl_by_engine"]) =
                (json!([format!("{DDL} WITHOUT ROWID")]), json!({"postgres": [ddl]}))
        })
    };
    let flags = "--states states.json --cross-check postgres";
    evaluate(&ported(DDL.to_owned()), flags).exits(0).says("2 of 5 records");
    evaluate(&ported(DDL.replace("size", "weight")), flags).exits(2).says("there is no column item.size");
    let unported = inputs(|corpus| corpus["ddl"] = json!([format!("{DDL} WITHOUT ROWID")]));
    evaluate(&unported, flags).exits(2).says("ddl_by_engine.postgres");
    evaluate(&inputs(|corpus| corpus["ddl_by_engine"] = json!({"other": []})), "")
        .exits(2)
        .says("other in ddl_by_engine");
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let folder = inputs(|_| {});
    evaluate(&folder, "--cross-check sqlite").exits(2).says("on SQLite 3");
    evaluate(&folder, "--cross-check-bin .").exits(2).says("--cross-check <NAME>");
    run(folder.write("s.sql", DDL), "bank freeze --schema s.sql --output-dir bank").exits(0);
    for flag in ["--engine postgres", "--setting TimeZone=UTC"] {
        evaluate(&folder, &format!("--bank bank {flag}"))
            .exits(2)
            .says(&format!("made on SQLite, without {flag}"));
    }
}
