//! Evidence on models' answers, and the seven integrity rules.

use std::sync::OnceLock;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::common::{Folder, column, in_project};
use crate::formats::assert_passes;

/// A family of the example's shop, a careful answer and a hasty one. The other families get none.
const ANSWERS: [[&str; 3]; 4] = [
    [
        "buyers",
        "SELECT DISTINCT c.id FROM customer c JOIN purchase p ON p.customer_id = c.id",
        "SELECT c.id FROM customer c JOIN purchase p ON p.customer_id = c.id",
    ],
    ["revenue", "select coalesce(sum(amount), 0) from purchase;", "The sum of the amounts."],
    [
        "small_purchases",
        "SELECT id FROM purchase WHERE amount >= 1 AND amount <= 5",
        "SELECT id FROM purchase WHERE amount BETWEEN 1 AND 5 OR amount = 731",
    ],
    [
        "known_cities",
        "SELECT city FROM customer WHERE city NOT NULL GROUP BY city",
        "SELECT town FROM customer",
    ],
];

/// Evidence on SQLite, under `out`.
fn evaluated() -> Folder {
    static FILES: OnceLock<Vec<(std::path::PathBuf, Vec<u8>)>> = OnceLock::new();
    let evaluate = || {
        let (folder, corpus) = (Folder::new(), in_project("examples/evidence/corpus/shop.json"));
        let runs = ANSWERS.map(|[family, careful, hasty]| {
            [("careful", careful), ("hasty", hasty)]
                .map(|(model, sql)| json!({"family": family, "model": model, "candidate_sql": sql}))
        });
        folder.write_lines("runs.jsonl", runs.as_flattened());
        folder
            .run(&[
                "bank",
                "evaluate",
                "--search",
                "--corpus",
                &corpus,
                "--runs",
                "runs.jsonl",
                "--output-dir",
                "out",
            ])
            .exits(0);
        folder.snapshot("")
    };
    let folder = Folder::new();
    for (path, bytes) in FILES.get_or_init(evaluate) {
        folder.write(path.to_str().unwrap(), bytes);
    }
    folder
}

#[test]
fn evidence_verifies_has_every_status_and_repeats() {
    let folder = evaluated();
    assert_passes("verification", &folder.run(&["bank", "verify", "out", "--json"]).exits(0).json());
    folder.run(&["bank", "verify", "out/bank"]).exits(0);
    let records = |family: &str| folder.json(&format!("out/evidence/{family}.json"))["evidence"].take();
    assert_eq!(
        ANSWERS.iter().map(|[family, ..]| column(&records(family), "status")).collect::<Json>(),
        json!([
            ["preserved", "refuted"],
            ["no_rewrite", "unsupported"],
            ["preserved", "refuted"],
            ["preserved", "error"]
        ])
    );
    assert_eq!(records("small_purchases")[1]["refuting_states"], json!(["search"]));
    assert_passes("evidence", &folder.json("out/evidence/buyers.json"));

    let first = folder.snapshot("out");
    let inputs = ["--corpus", "out/corpus", "--runs", "out/runs", "--jobs", "1"];
    folder.run(&[&["bank", "evaluate", "--search", "--output-dir", "out"], &inputs[..]].concat()).exits(0);
    assert!(folder.snapshot("out") == first);
}

#[test]
fn a_difference_that_rests_on_a_tie_refutes_nothing() {
    let (folder, ddl) = (Folder::new(), ["CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER)"]);
    let families = [json!({"id": "least", "reference_sql": "SELECT id FROM t ORDER BY a LIMIT 1"})];
    folder.write("corpus.json", json!({"schema": "s", "ddl": ddl, "families": families}).to_string());
    let run = json!({"family": "least", "model": "m", "candidate_sql": "SELECT id FROM t ORDER BY a, id DESC LIMIT 1"});
    folder.write_lines("runs.jsonl", &[run]);
    folder
        .run(&["bank", "evaluate", "--corpus", "corpus.json", "--runs", "runs.jsonl", "--output-dir", "out"])
        .exits(0);
    let record = &folder.json("out/evidence/least.json")["evidence"][0];
    assert!(record["status"] == "preserved" && record["tie_states"] != json!([]), "{record}");
    assert!(folder.read("out/DATASET_CARD.md").contains("leaves open in 1 preserved record."));
}

#[test]
fn the_answer_is_judged_and_not_a_draft_in_its_thoughts() {
    let (folder, ddl) = (Folder::new(), ["CREATE TABLE t (id INTEGER PRIMARY KEY)"]);
    let families = [json!({"id": "all", "reference_sql": "SELECT id FROM t"})];
    folder.write("corpus.json", json!({"schema": "s", "ddl": ddl, "families": families}).to_string());
    let text = "<think>```sql\nSELECT t.id FROM t\n```</think>```sql\nSELECT id + 1 FROM t\n```";
    folder.write_lines("runs.jsonl", &[json!({"family": "all", "model": "m", "response_text": text})]);
    let evaluate =
        ["bank", "evaluate", "--corpus", "corpus.json", "--runs", "runs.jsonl", "--output-dir", "out"];
    folder.run(&evaluate).exits(0);
    assert_eq!(folder.json("out/evidence/all.json")["evidence"][0]["status"], "refuted");
    folder.run(&["bank", "verify", "out"]).exits(0);

    // Version 0.1 took the draft, and its evidence still verifies.
    folder.write_lines(
        "runs.jsonl",
        &[json!({"family": "all", "model": "m", "response_text": "SELECT t.id FROM t"})],
    );
    folder.run(&evaluate).exits(0);
    edit(&folder, "runs/m.jsonl", |run| run["response_text"] = text.into());
    for (version, code) in [("0.2.0", 1), ("0.1.0", 0)] {
        edit(&folder, "manifest.json", |manifest| manifest["engine"]["isitright"] = version.into());
        edit(&folder, "evidence/all.json", |own| own["protocol"]["engine"]["isitright"] = version.into());
        reseal(&folder);
        folder.run(&["bank", "verify", "out"]).exits(code);
    }
}

pub fn edit(folder: &Folder, path: &str, change: impl FnOnce(&mut Json)) {
    let path = format!("out/{path}");
    let mut document = folder.json(&path);
    change(&mut document);
    folder.write(&path, document.to_string());
}

/// Lists the files as they now are, as someone would who meant to pass off a change.
pub fn reseal(folder: &Folder) {
    let files = folder
        .snapshot("out")
        .into_iter()
        .map(|(path, bytes)| (path.display().to_string(), hex::encode(Sha256::digest(bytes))));
    let files: Json = files.filter(|(path, _)| path != "manifest.json").collect();
    edit(folder, "manifest.json", |manifest| manifest["files"] = files);
}

#[track_caller]
fn assert_breaks(rule: &str, named: &str, is_resealed: bool, damage: impl FnOnce(&Folder)) {
    let folder = evaluated();
    damage(&folder);
    if is_resealed {
        reseal(&folder);
    }
    let run = folder.run(&["bank", "verify", "out"]).exits(1);
    assert!(run.stdout.lines().any(|line| line.contains(rule) && line.contains(named)), "{}", run.stdout);
}

#[test]
fn a_changed_missing_or_unlisted_file_is_named() {
    let remove = |path: &'static str| {
        move |folder: &Folder| std::fs::remove_file(folder.path(&format!("out/{path}"))).unwrap()
    };
    assert_breaks("rule 1", "evidence/buyers.json has changed", false, |folder| {
        edit(folder, "evidence/buyers.json", |_| {})
    });
    assert_breaks("rule 1", "bank/states/shop.jsonl is missing", false, remove("bank/states/shop.jsonl"));
    assert_breaks("rule 1", "manifest.json is missing", false, remove("manifest.json"));
    assert_breaks("rule 1", "runs/extra.txt is not listed", false, |folder| {
        folder.write("out/runs/extra.txt", "");
    });
    assert_breaks("rule 6", "buyers", true, remove("evidence/buyers.json"));
}

#[test]
fn what_can_be_derived_is_derived_again() {
    let buyers = |change: fn(&mut Json)| move |folder: &Folder| edit(folder, "evidence/buyers.json", change);
    assert_breaks("rule 7", "stale intent", true, buyers(|own| own["intent"] = json!("Other.")));
    assert_breaks(
        "rule 7",
        "another comparison",
        true,
        buyers(|own| own["protocol"]["options"]["tolerance"] = json!(0.5)),
    );
    assert_breaks(
        "rule 3",
        "other states tie",
        true,
        buyers(|own| own["evidence"][0]["tie_states"] = json!(["fixed_0"])),
    );
    assert_breaks(
        "rule 3",
        "interface_equal",
        true,
        buyers(|own| {
            let stated = &mut own["evidence"][1]["witness"]["interface_equal"];
            *stated = json!(*stated == false);
        }),
    );
    assert_breaks("rule 1", "no place", true, |folder| {
        edit(folder, "manifest.json", |own| {
            (own["kind"], own["counts"]) = (json!("export"), json!({"sqlite_files": 0}))
        })
    });
    assert_breaks("rule 1", "its bank's manifest", true, |folder| {
        edit(folder, "bank/manifest.json", |own| own["files"]["states/shop.jsonl"] = json!("0"))
    });
}

#[test]
fn each_rule_holds_against_a_resealed_manifest() {
    let hasty = |change: fn(&mut Json)| {
        move |folder: &Folder| edit(folder, "evidence/buyers.json", |file| change(&mut file["evidence"][1]))
    };
    assert_breaks("rule 2", "refuted", true, |folder| {
        edit(folder, "manifest.json", |own| own["counts"]["refuted"] = json!(0))
    });
    assert_breaks("rule 3", "no witness", true, hasty(|record| record["witness"] = Json::Null));
    assert_breaks(
        "rule 3",
        "does not replay",
        true,
        hasty(|record| record["witness"]["candidate_rows"] = json!([])),
    );
    assert_breaks(
        "rule 3",
        "yet has refuting states",
        true,
        hasty(|record| record["status"] = json!("no_rewrite")),
    );
    assert_breaks(
        "rule 4",
        "the bank gives refuted",
        true,
        hasty(|record| {
            (record["status"], record["witness"], record["refuting_states"]) =
                (json!("preserved"), Json::Null, json!([]));
        }),
    );
    assert_breaks("rule 4", "no proof", true, |folder| {
        edit(folder, "evidence/buyers.json", |own| own["caveat"] = json!("Proved."))
    });
    assert_breaks("rule 5", "digest abc", true, hasty(|record| record["model_digest"] = json!("abc")));
    assert_breaks("rule 6", "has no run for amounts_by_city", true, |folder| {
        let path = "out/runs/hasty.jsonl";
        folder.write(path, folder.read(path).split_once('\n').unwrap().1);
    });
    assert_breaks("rule 7", "buyers.json has a stale corpus_sha256", true, |folder| {
        edit(folder, "corpus/shop.json", |own| own["note"] = json!(1))
    });
    assert_breaks("rule 7", "buyers.json has a stale state_bank_sha256", true, |folder| {
        let path = "out/bank/states/shop.jsonl";
        folder.write(path, folder.read(path) + "\n");
    });
    assert_breaks("rule 3", "fixed_0 is not valid", true, |folder| {
        let path = "out/bank/states/shop.jsonl";
        folder.write(path, folder.read(path).replacen("\"value\":\"4\"", "\"value\":\"-4\"", 1));
    });
}

#[test]
fn no_answer_is_dropped() {
    let folder = Folder::new();
    let families = ["../a", "b", "c"].map(|id| json!({"id": id, "reference_sql": "SELECT a FROM t"}));
    folder.write(
        "corpus.json",
        json!({"schema": "s", "ddl": ["CREATE TABLE t (a INTEGER)"], "families": families}).to_string(),
    );
    let runs = [
        json!({"family": "../a", "model": "m:7b", "model_digest": "1", "raw_response": {"message": {"content": "SELECT DISTINCT a AS b FROM t"}}}),
        json!({"family": "b", "model": "m:7b", "model_digest": "1", "candidate_sql": "DELETE FROM t", "prompt": "kept"}),
        json!({"family": "b", "model": "m:7b", "model_digest": "2", "candidate_sql": "SELECT a FROM t WHERE a IS NULL OR json_extract('x' || a, '$')"}),
    ];
    runs.iter().for_each(|run| assert_passes("run_record", run));
    let evaluate = |runs: &[Json]| {
        folder.write_lines("runs.jsonl", runs).run(&[
            "bank",
            "evaluate",
            "--corpus",
            "corpus.json",
            "--runs",
            "runs.jsonl",
            "--output-dir",
            "out",
        ])
    };
    evaluate(&runs).exits(0).says("m:7b (2)");
    folder.run(&["bank", "verify", "out"]).exits(0);
    let evidence = folder
        .snapshot("out/evidence")
        .into_iter()
        .map(|(_, bytes)| serde_json::from_slice::<Json>(&bytes).unwrap()["evidence"].take());
    let evidence: Vec<Json> = evidence.collect();
    let statuses: Json = evidence.iter().map(|records| column(records, "status")).collect();
    assert_eq!(statuses, json!([["refuted", "error"], ["unsupported", "error"], ["error", "error"]]));
    assert_eq!(evidence[0][0]["witness"]["interface_equal"], false);
    assert!(
        folder
            .snapshot("out/runs")
            .iter()
            .any(|(_, bytes)| String::from_utf8_lossy(bytes).contains("\"prompt\":\"kept\""))
    );

    evaluate(&[runs[0].clone(), runs[0].clone()]).exits(2).says("record 2: it is a second answer");
    evaluate(&[json!({"family": "z", "model": "m"})]).exits(2).says("the family z is not in the corpus");
}
