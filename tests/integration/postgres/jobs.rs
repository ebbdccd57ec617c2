//! Every job on PostgreSQL.

use serde_json::json;

use super::ENGINE;
use crate::common::{Folder, Run, column, in_project};

const SCHEMA: &str = "CREATE TABLE owner (id int PRIMARY KEY, name text NOT NULL, secret text);
    CREATE TABLE pet (id int PRIMARY KEY, owner int NOT NULL REFERENCES owner, born date, kind text);
    INSERT INTO owner SELECT n, 'name ' || n FROM generate_series(1, 30) n;
    INSERT INTO pet SELECT n, n, date '2020-01-01' + n, (ARRAY['cat', 'dog'])[n % 2 + 1] FROM generate_series(1, 30) n;";
const GOLD: &str = "SELECT count(*) FROM pet WHERE born >= '2020-01-01'::date";
const WRONG: &str = "SELECT count(*) FROM pet WHERE born > '2020-01-01'::date";

fn pets() -> Folder {
    let folder = Folder::new();
    folder.write("databases/pets.sql", SCHEMA);
    folder
}

#[track_caller]
fn run(folder: &Folder, words: &str, more: &[&str]) -> Run {
    folder.run(&[&words.split(' ').collect::<Vec<_>>()[..], more, &ENGINE].concat())
}

#[test]
fn reports_repeat_at_any_number_of_jobs() {
    let folder = Folder::copy_of(in_project("examples/postgres").as_ref(), "");
    for jobs in ["1", "3"] {
        run(&folder, "suite --schema clinic.sql --cases cases.jsonl --output-dir", &[jobs, "--jobs", jobs])
            .exits(0);
    }
    let reports = |name| {
        folder
            .untimed(name)
            .into_iter()
            .filter(|(path, _)| path.extension().unwrap() != "csv")
            .collect::<Vec<_>>()
    };
    assert_eq!(reports("1"), reports("3"));
}

#[test]
fn an_audit_reads_mini_devs_files_and_defogs() {
    let folder = pets();
    let question = |id: usize| json!({"question_id": id, "db_id": "pets", "question": "How many?", "SQL": GOLD, "difficulty": "simple"});
    let answer = |sql: &str| format!("{sql}\t----- bird -----\tpets");
    folder.write("mini_dev_postgresql.json", json!([question(0), question(1)]).to_string());
    folder.write("predicted.json", json!({"0": answer(GOLD), "1": answer(WRONG)}).to_string());
    let row = format!("How many?,\"{GOLD}\",pets,dates\n");
    folder.write("questions_gen_postgres.csv", format!("question,query,db_name,query_category\n{row}{row}"));
    folder.write("predicted.txt", format!("{GOLD}\n{WRONG}\n"));
    for files in
        [["mini_dev_postgresql.json", "predicted.json"], ["questions_gen_postgres.csv", "predicted.txt"]]
    {
        let report = run(
            &folder,
            "suite --json --database-dir databases --gold",
            &[files[0], "--predictions", files[1]],
        )
        .exits(0)
        .json();
        assert_eq!(
            column(&report["cases"], "status"),
            json!(["COUNTEREXAMPLE_FOUND", "AGREEMENT_ON_TESTED_STATES"])
        );
        assert_eq!(report["cases"][0]["original_state"]["outputs_match"], true);
    }
}

#[test]
fn a_denied_column_is_refused_however_it_is_reached() {
    let folder = pets();
    let reaching = ["secret", "*", "o", "to_jsonb(o)", "(SELECT max(secret) FROM public.owner)", "name"];
    let case = |value: &str| json!({"reference_sql": "SELECT name FROM owner", "candidate_sql": format!("SELECT {value} FROM owner o")});
    folder.write_lines("cases.jsonl", &reaching.map(case));
    let report =
        run(&folder, "suite --json --schema databases/pets.sql --cases cases.jsonl --deny owner.secret", &[])
            .json();
    let refused = report["cases"].as_array().unwrap().iter().filter(|case| case["status"] == "REFUSED");
    assert_eq!(refused.count(), reaching.len() - 1);
}

#[test]
fn mined_rules_hold_and_steer() {
    let folder = pets();
    run(&folder, "mine --schema databases/pets.sql --output-dir rules", &[]).exits(0);
    let check = |flags: &str| {
        let pair = [
            "--reference-sql",
            "SELECT id FROM pet WHERE kind <> 'cat'",
            "--candidate-sql",
            "SELECT id FROM pet WHERE kind = 'dog'",
        ];
        run(&folder, &format!("check --json --schema databases/pets.sql{flags}"), &pair).exits(0).json()
    };
    assert_eq!(check("")["status"], "COUNTEREXAMPLE_FOUND");
    let ruled = check(" --constraints rules/constraints.json --assertions rules/assertions.sql");
    assert_eq!((&ruled["status"], &ruled["warnings"]), (&json!("AGREEMENT_ON_TESTED_STATES"), &json!([])));
}

#[test]
fn a_table_without_columns_is_mined_too() {
    let folder = Folder::new();
    folder.write(
        "s.sql",
        format!("{SCHEMA}; CREATE TABLE bare (); INSERT INTO bare SELECT FROM generate_series(1, 30);"),
    );
    run(&folder, "mine --schema s.sql --output-dir rules", &[]).exits(0);
    assert!(folder.read("rules/constraints.json").contains("kind"));
}

#[test]
fn lint_shows_a_choice() {
    let folder = pets();
    folder.write("q.sql", "SELECT DISTINCT ON (kind) kind, born FROM pet");
    let report = run(&folder, "lint --json --schema databases/pets.sql --query q.sql", &[]).exits(0);
    assert!(
        report.stdout.contains("counterexample.sql") || report.stdout.contains("\"witness\""),
        "{}",
        report.stdout
    );
}

#[test]
fn a_bank_is_built_used_and_verified() {
    let folder = pets();
    folder.write_lines("gold.jsonl", &[json!({"db_id": "pets", "query": GOLD})]);
    folder.write_lines(
        "cases.jsonl",
        &[json!({"db_id": "pets", "reference_sql": GOLD, "candidate_sql": WRONG})],
    );
    run(&folder, "bank freeze --database-dir databases --output-dir frozen", &[]).exits(0);
    run(&folder, "bank distill --database-dir databases --gold gold.jsonl --output-dir bank", &[]).exits(0);
    for bank in ["frozen", "bank"] {
        folder.run(&["bank", "verify", bank]).exits(0);
    }
    run(&folder, "suite --database-dir databases --cases cases.jsonl --bank bank --max-states 0", &[])
        .says("1 counterexample");
}

#[test]
fn pipes_and_the_built_in_tasks_say_that_they_stay_on_sqlite() {
    let folder = pets();
    folder.write("q.sql", GOLD).write_lines("gold.jsonl", &[json!({"query": GOLD})]);
    for command in [
        "pipe from-sql --schema databases/pets.sql q.sql",
        "roundtrip --schema databases/pets.sql --dataset gold.jsonl",
        "serve",
    ] {
        run(&folder, command, &[]).exits(2).says("only on SQLite");
    }
}

#[test]
fn verbose_traces_a_search() {
    let run = run(
        &pets(),
        "check --verbose --schema databases/pets.sql --reference-sql",
        &[GOLD, "--candidate-sql", WRONG],
    );
    assert!(
        run.stderr.contains("values for \"pet.born\"") && run.stderr.contains("different (Strong)"),
        "{}",
        run.stderr
    );
}

#[test]
fn candidates_are_clustered() {
    crate::clusters::groups_by_meaning(&Folder::new(), &ENGINE);
}
