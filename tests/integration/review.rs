//! `review`, in real git repositories.

use serde_json::json;

use crate::common::{Folder, Run, column};

const TABLE: &str = "CREATE TABLE task (id INTEGER PRIMARY KEY, due INTEGER NOT NULL, title TEXT);";
const LATE: &str = "SELECT id, title\nFROM task\nWHERE due > 5;\n";

fn git(folder: &Folder, arguments: &[&str]) {
    let mut command = folder.command("git");
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").args(["-c", "user.name=test", "-c", "user.email="]);
    Run::of(command.args(arguments), "").exits(0);
}

fn commit(folder: &Folder) {
    git(folder, &["add", "db", "queries"]);
    git(folder, &["commit", "--message", "A step"]);
}

fn repository(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    git(&folder, &["init"]);
    folder.write("db/1_task.sql", TABLE).write("queries/late.sql", LATE);
    for (name, text) in files {
        folder.write(name, text);
    }
    commit(&folder);
    folder
}

fn review_with(folder: &Folder, flags: &[&str], is_on_github: bool) -> Run {
    let mut command = folder.command(env!("CARGO_BIN_EXE_isitright"));
    command
        .env("GITHUB_ACTIONS", is_on_github.to_string())
        .env("GITHUB_STEP_SUMMARY", folder.path("step.md"));
    Run::of(command.args(["review", "--base", "HEAD", "--schema", "db"]).args(flags), "")
}

fn review(folder: &Folder, flags: &[&str]) -> Run {
    review_with(folder, flags, false)
}

#[test]
fn a_sound_rewrite_passes_and_each_mistake_fails() {
    let folder = repository(&[]);
    review(&folder, &[]).exits(0);
    for (new, code) in [
        ("SELECT t.id, t.title FROM task t WHERE NOT (due <= 5)", 0),
        ("SELECT id, title FROM task WHERE due >= 5", 3),
        ("SELECT id, title FROM task", 3),
        ("SELECT id, titel FROM task WHERE due > 5", 3),
        ("SELEC id, title FROM task WHERE due > 5", 3),
    ] {
        review(folder.write("queries/late.sql", new), &[]).exits(code);
        review(&folder, &["--fail-on", "none", "queries"]).exits(0);
    }
}

#[test]
fn a_query_that_moves_is_not_compared_with_the_one_in_its_place() {
    let folder = repository(&[]);
    folder.write("queries/moved.sql", LATE).write("queries/late.sql", "SELECT count(*) FROM task");
    review(&folder, &[]).exits(0).says("Added: queries/late.sql");
}

#[test]
fn a_comment_on_a_column_names_no_query() {
    let (folder, remarked) = (repository(&[]), LATE.replace(" title", "\n-- name: as printed\ntitle"));
    review(folder.write("queries/late.sql", &remarked), &[]).exits(0);
    commit(&folder);
    review(folder.write("queries/late.sql", remarked.replace('>', ">=")), &[])
        .exits(3)
        .says("1 counterexample");
}

#[test]
fn named_queries_are_followed_through_renames_and_moves() {
    let (first, count) = (
        "SELECT min(id), max(due), min(title) FROM task WHERE due > 1 AND id > 0",
        "SELECT count(*) FROM task",
    );
    let old = format!(
        "-- name: First :one\n{first};\n\n-- name: count-all\n{count}\n-- name: Gone :many\nSELECT DISTINCT title FROM task;"
    );
    let folder = repository(&[("queries/named.sql", &old)]);
    folder.write(
        "queries/named.sql",
        format!("/* name: Earliest :one */\n{};\n-- name: Fresh\nSELECT 2", first.replace("> 1", "> 2")),
    );
    folder.write("queries/counts.sql", "-- name: count-all\nSELECT count(title) FROM task");
    git(&folder, &["mv", "queries/late.sql", "queries/overdue.sql"]);
    folder.write("queries/overdue.sql", format!("-- Only a comment is new.\n{LATE}"));
    let run = review(&folder, &[]).exits(3);
    assert!(
        run.stdout.ends_with("Added: queries/named.sql Fresh\nRemoved: queries/named.sql Gone\n"),
        "{}",
        run.stdout
    );
    let report = folder.json("isitright-output/suite_report.json");
    assert_eq!(
        column(&report["cases"], "case_id"),
        json!(["queries/named.sql Earliest", "queries/counts.sql count-all"])
    );
    review(&folder, &["queries/overdue.sql"]).exits(0);
}

#[test]
fn a_view_is_compared_with_its_last_definition_among_the_migrations() {
    let folder = repository(&[("db/2_view.sql", &format!("CREATE VIEW late AS {LATE}"))]);
    for (test, code) in [("5 < due", 0), ("due >= 5", 3)] {
        let up = format!("DROP VIEW late; CREATE VIEW late AS SELECT id, title FROM task WHERE {test};");
        folder.write(
            "db/3_again.sql",
            format!("-- +goose Up\n{up}\n-- +goose Down\nDROP VIEW late; CREATE VIEW late AS {LATE}"),
        );
        let report = review(&folder, &["--json", "queries"]).exits(code).json();
        assert_eq!(column(&report["cases"], "case_id"), json!(["db/3_again.sql view late"]));
    }
}

#[test]
fn a_marker_or_a_baseline_accepts_one_change() {
    let folder = repository(&[]);
    let marked =
        |from: &str, to: &str| format!("-- isitright: accept, the day counts\n{}", LATE.replace(from, to));
    review(folder.write("queries/late.sql", marked("title", "titel")), &[]).exits(3);
    review(folder.write("queries/late.sql", marked(">", ">=")), &[])
        .exits(0)
        .says("Accepted: queries/late.sql:2");
    commit(&folder);
    review(folder.write("queries/late.sql", marked(">", "<")), &[]).exits(3);
    folder.write("known.json", folder.read("isitright-output/suite_report.json"));
    review(&folder, &["--baseline", "known.json"]).exits(0);
    review(folder.write("queries/late.sql", marked(">", "=")), &["--baseline", "known.json"]).exits(3);
}

#[test]
fn only_the_new_text_has_to_run() {
    let folder = repository(&[("queries/old.sql", "SELECT lost FROM task")]);
    review(folder.write("queries/old.sql", "SELECT due FROM task"), &[]).exits(0).says("Not checked");
    review(&folder, &["--fail-on", "any-problem"]).exits(3);
    review(folder.write("queries/old.sql", "SELECT deu FROM task"), &[]).exits(3).says("Cannot be run");
    folder.write("queries/old.sql", "SELECT lost FROM task").write("queries/new.sql", "SELECT 1 + nowhere");
    review(&folder, &[]).exits(3).says("Cannot be run: queries/new.sql:1");
}

#[test]
fn github_gets_annotations_and_a_summary() {
    let folder = repository(&[("queries/a,b%<i>.sql", "SELECT 7 FROM task")]);
    folder
        .write("queries/a,b%<i>.sql", "\nSELECT 8 FROM task")
        .write("queries/late.sql", LATE.replace("due", "deu"));
    let run = review_with(&folder, &[], true).exits(3);
    run.says("\n::error file=queries/a%2Cb%25<i>.sql,line=2,")
        .says("\n::error file=queries/late.sql,line=3,");
    let summary = folder.read("step.md");
    assert!(
        summary.contains("## queries/a,b%&lt;i>.sql:2") && summary.contains("no such column: deu"),
        "{summary}"
    );
    assert_eq!(summary, folder.read("isitright-output/review.md"));
}

#[test]
fn a_wrong_revision_path_or_schema_is_no_pass() {
    let folder = repository(&[]);
    review(&folder, &["querys"]).exits(2).says("querys");
    folder
        .run(&["review", "--base", "mian", "--schema", "db"])
        .exits(2)
        .says("mian: git knows no such commit");
    review(folder.write("db/2.sql", "CREATE TABEL x (a)"), &[]).exits(2).says("2.sql, line 1");
    Folder::new()
        .write("db", TABLE)
        .run(&["review", "--base", "HEAD", "--schema", "db"])
        .exits(2)
        .says("git");
}

#[test]
fn a_write_with_parameters_is_reviewed_by_the_command_and_the_library() {
    let named = |sql: &str| format!("-- name: One\nSELECT 1;\n\n-- name: Purge :exec\n{sql};");
    let folder = repository(&[("queries/purge.sqlc", &named("DELETE FROM task WHERE due < :day"))]);
    for (new, code) in [
        ("DELETE FROM task WHERE NOT (due >= :day)", 0),
        ("DELETE FROM task WHERE due <= :day", 3),
        ("DELETE FROM task WHERE deu < :day", 3),
        ("DELETE FROM task", 3),
    ] {
        review(folder.write("queries/purge.sqlc", named(new)), &["queries/purge.sqlc"]).exits(code);
    }
    let review = isitright::Review::new("HEAD").repository(folder.path("")).schema(folder.path("db"));
    let review = review.path(folder.path("queries/purge.sqlc"));
    assert_eq!(review.run().unwrap().failing, ["queries/purge.sqlc Purge"]);
    let marked = named("DELETE FROM task").replace("-- name: Purge", "-- isitright: accept\n-- name: Purge");
    folder.write("queries/purge.sqlc", marked);
    let report = review.run().unwrap();
    assert_eq!((report.failing.len(), report.accepted.len()), (0, 1));
}

#[test]
fn a_view_keeps_the_names_that_it_lists_and_may_give_way() {
    let folder = repository(&[("db/2_view.sql", "CREATE VIEW late (day) AS SELECT due FROM task")]);
    folder.write("db/3_again.sql", "CREATE VIEW IF NOT EXISTS late AS SELECT 1");
    review(&folder, &[]).exits(0);
    for (definition, code) in [("late AS SELECT due AS day", 0), ("late (night) AS SELECT due", 3)] {
        folder.write("db/3_again.sql", format!("DROP VIEW late; CREATE VIEW {definition} FROM task"));
        review(&folder, &["--column-names"]).exits(code);
    }
}

#[test]
fn a_view_that_lists_names_keeps_its_order() {
    let view = "CREATE VIEW late (number) AS SELECT id FROM task ORDER BY id";
    let folder = repository(&[("db/2_view.sql", view)]);
    review(folder.write("db/3_again.sql", format!("DROP VIEW late; {view} DESC")), &[]).exits(3);
}
