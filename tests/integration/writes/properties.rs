//! What must hold for any write and any parameters. Findings are tried again in each engine's stock client.

use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use serde_json::Value as Json;

use super::{AMPLE_TIME, reports, schema};
use crate::common::{Folder, in_stock_shell};

const SWAPS: [(&str, &str); 7] = [
    (" > ", " >= "),
    (" <= ", " < "),
    (" <> ", " = "),
    (" OR ", " AND "),
    (" + ", " - "),
    ("NOT ", ""),
    ("max(", "min("),
];
/// Of each table, the columns that are the same on every run.
const LISTED: [(&str, &str); 6] = [
    ("list", "id, owner"),
    ("task", "id, list_id, title, due, done"),
    ("stock", "sku, n, note"),
    ("visit", "id, n"),
    ("purse", "id, cents"),
    ("trail", "id, was"),
];

/// A statement with one legal outcome, in three texts: as it is, spelled otherwise, and with a small mistake.
fn statement(seed: u64, engine: &str) -> [String; 3] {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let upsert = match engine {
        "mysql" => "ON DUPLICATE KEY UPDATE n = stock.n + VALUES(n)",
        _ => "ON CONFLICT (sku) DO UPDATE SET n = stock.n + excluded.n",
    };
    let forms = [
        ("DELETE FROM task WHERE ?".to_owned(), "due"),
        ("DELETE FROM list WHERE ?".to_owned(), "id"),
        ("UPDATE task SET due = due + :step WHERE ?".to_owned(), "due"),
        ("UPDATE task SET due = (SELECT max(n) FROM stock), title = :title WHERE ?".to_owned(), "list_id"),
        ("UPDATE purse SET cents = cents + 2 WHERE ?".to_owned(), "cents"),
        ("INSERT INTO visit (n) SELECT max(n) + :step FROM stock WHERE ?".to_owned(), "n"),
        (format!("INSERT INTO stock (sku, n) SELECT owner, id FROM list WHERE ? {upsert}"), "id"),
        ("SELECT id, due + :step FROM task WHERE ?".to_owned(), "due"),
    ];
    let (form, column) = &forms[seed as usize % forms.len()];
    let tests =
        ["@ > :bound", "@ <= 7", "@ <> :other", "@ NOT IN (SELECT was FROM trail)", "(@ > 3 OR @ = :other)"];
    let test = tests.choose(random).unwrap().replace('@', column);
    let [plain, respelled] = [test.clone(), format!("1 = 1 AND ({test})")].map(|own| form.replace('?', &own));
    let (from, to) = SWAPS.iter().filter(|(from, _)| plain.contains(from)).choose(random).unwrap();
    [plain.clone(), respelled, plain.replacen(from, to, 1)]
}

/// `in_client` runs a script in a fresh database, and gives what the stock client prints.
fn hold_on(engine: &str, seeds: u64, server: &[&str], in_client: &dyn Fn(&str) -> String) {
    let (folder, statements) =
        (Folder::new(), (0..seeds).map(|seed| statement(seed, engine)).collect::<Vec<_>>());
    let flags = [&["--engine", engine, "--max-states", "200"], &AMPLE_TIME[..], server].concat();
    let paired = |other: usize| statements.iter().map(|own| [&*own[0], &*own[other]]).collect::<Vec<_>>();
    for report in reports(&folder, &schema(engine), &paired(1), &flags) {
        assert_eq!(report["status"], "AGREEMENT_ON_TESTED_STATES", "{}", report["candidate_sql"]);
    }

    let reports = reports(&folder, &schema(engine), &paired(2), &flags);
    let findings: Vec<&Json> = reports.iter().filter(|own| own["status"] == "COUNTEREXAMPLE_FOUND").collect();
    assert!(
        findings.len() as u64 * 10 >= seeds * 9,
        "only {} of {seeds} mistakes were found",
        findings.len()
    );
    for report in findings {
        let fixture = format!("isitright-output/{}", report["fixture"].as_str().unwrap());
        let saved = fixture.replace("counterexample.sql", "case_report.json");
        folder.run(&[&["replay", "--report", &saved], server].concat()).exits(0);
        let script = folder.read(&fixture);
        let is_changed = |name: &str| {
            report["reference_tables"].as_array().is_some_and(|all| all.iter().any(|own| own["name"] == name))
        };
        let listings = LISTED.iter().filter(|(name, _)| is_changed(name));
        let listings: String =
            listings.map(|(name, columns)| format!("SELECT {columns} FROM {name} ORDER BY 1;")).collect();
        let [reference, candidate] = ["reference", "candidate"].map(|side| {
            let sql = script.split_once(&format!("-- The {side}:\n--")).unwrap().1.lines().next().unwrap();
            in_client(&format!("{script}\n{sql}\n{listings}"))
        });
        assert_ne!(reference, candidate, "{script}");
    }
}

#[test]
fn on_sqlite() {
    hold_on("sqlite", 120, &[], &in_stock_shell);
}

#[test]
fn on_postgres() {
    let server = crate::postgres::Server::start();
    let in_client = |script: &str| server.psql(&server.load(""), script);
    hold_on("postgres", 24, &["--server", &server.url("postgres")], &in_client);
}

#[test]
fn on_mysql() {
    if !crate::mysql::is_missing() {
        let server = crate::mysql::Server::start();
        let in_client = |script: &str| server.mysql(&server.load(""), script);
        hold_on("mysql", 24, &["--server", &server.url("maker", "")], &in_client);
    }
}
