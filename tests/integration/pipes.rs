//! The two translators.

use isitright::{Case, Database, Options, Ordering, Status, pipe_from_sql, pipe_to_sql};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::common::{BINARY, Folder, Run, in_project};
use crate::generated::Maker;
use crate::public_data::data_folder;

pub fn schema_path() -> String {
    in_project("tests/cases/pipe_schema.sql")
}

fn database() -> Database {
    Database::from_script_file(schema_path()).unwrap()
}

fn rows_in_order(schema_path: &str, sql: &str) -> Vec<Json> {
    let connection = Connection::open_in_memory().unwrap();
    connection.execute_batch(&std::fs::read_to_string(schema_path).unwrap()).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    let width = statement.column_count();
    let cell = |value: ValueRef<'_>| match value {
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        other => json!(other.as_str().ok()),
    };
    statement
        .query_map([], |row| (0..width).map(|at| row.get_ref(at).map(cell)).collect())
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

/// Returns what the search made of the round trip, which may be no firm difference.
#[track_caller]
fn round_trip(database: &Database, sql: &str, options: Options) -> Status {
    let pipe = pipe_from_sql(database, sql).unwrap_or_else(|error| panic!("{error}\n{sql}"));
    assert!(pipe.lines().all(|line| line.matches("|>").count() <= 1), "{pipe}");
    let back = pipe_to_sql(database, &pipe).unwrap_or_else(|error| panic!("{error}\n{sql}\n{pipe}"));
    let report =
        isitright::check(database, &Case::new(sql, &back), &options.ordering(Ordering::Reference)).unwrap();
    assert!(
        report.status != Status::CounterexampleFound && report.error.is_none(),
        "{}\n{sql}\n{pipe}\n{back}",
        report.headline
    );
    report.status
}

#[test]
fn awkward_queries_keep_their_meaning() {
    let (database, text) =
        (database(), std::fs::read_to_string(in_project("tests/cases/round_trips.sql")).unwrap());
    let statuses: Vec<_> =
        text.split_terminator(";\n").map(|sql| round_trip(&database, sql, Options::new())).collect();
    assert!(statuses.len() > 70 && !statuses.contains(&Status::Inconclusive));
}

#[test]
fn generated_queries_keep_their_meaning() {
    let mut agreements = 0;
    for seed in 0..300 {
        let mut maker = Maker::new(seed);
        let database = Database::from_script("generated", &maker.schema()).unwrap();
        let status = round_trip(&database, &maker.query(), Options::new().max_states(500));
        agreements += usize::from(status == Status::AgreementOnTestedStates);
    }
    assert!(agreements > 260, "only {agreements} of 300 were exercised");
}

#[test]
fn a_pipe_reads_as_a_person_would_write_it() {
    for (sql, pipe) in [
        ("select count(*) from rider", "FROM rider\n|> AGGREGATE COUNT(*)"),
        (
            "SELECT t.city, name FROM rider r, team t WHERE t.id = team_id AND name <> \"it's\" GROUP BY t.city HAVING max(age) > 9 ORDER BY count(*) DESC LIMIT 1",
            "FROM rider AS r\n|> CROSS JOIN team AS t\n|> WHERE t.id = r.team_id AND r.name != 'it\\'s'\n\
             |> AGGREGATE ANY_VALUE(r.name HAVING MAX r.age) AS name, MAX(r.age) AS max_age, COUNT(*) AS count GROUP BY t.city\n\
             |> WHERE max_age > 9\n|> ORDER BY count DESC\n|> LIMIT 1\n|> SELECT city, name",
        ),
        (
            "SELECT team FROM team WHERE id IN (SELECT age % 2 FROM rider) UNION SELECT 'x'",
            "FROM team\n|> WHERE id IN (\n  FROM rider\n  |> SELECT MOD(age, 2))\n|> SELECT team.team\n|> UNION DISTINCT (SELECT 'x')",
        ),
    ] {
        assert_eq!(pipe_from_sql(&database(), sql).unwrap(), pipe);
    }
}

#[test]
fn what_has_no_pipe_is_named() {
    for (sql, construct) in [
        ("SELECT sum(age) OVER (ORDER BY id ROWS 1 PRECEDING EXCLUDE TIES) FROM rider", "EXCLUDE"),
        ("SELECT (SELECT max(age) FROM team) FROM rider", "an outer query's columns"),
        ("SELECT 1 FROM (rider JOIN team USING (id)) AS pair", "an alias for a join"),
        ("SELECT name FROM rider ORDER BY random()", "random()"),
        ("SELECT \"age+1\" FROM (SELECT age+1 FROM rider)", "a column that has no alias"),
        ("SELECT name FROM rider LIMIT 'two'", "a whole number"),
        ("DELETE FROM rider", "not a read-only query"),
        ("SELECT nickname FROM rider", "no such column"),
    ] {
        let error = pipe_from_sql(&database(), sql).unwrap_err().to_string();
        assert!(error.contains(construct), "{error}");
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    pipe: String,
    rows: Option<Vec<Json>>,
    error: Option<String>,
}

#[test]
fn written_pipes_give_their_rows_or_their_error() {
    let text = std::fs::read_to_string(in_project("tests/cases/pipes.yaml")).unwrap();
    let database = database();
    for Written { pipe, rows, error } in serde_norway::from_str::<Vec<_>>(&text).unwrap() {
        match pipe_to_sql(&database, &pipe) {
            Ok(sql) => assert_eq!(Some(rows_in_order(&schema_path(), &sql)), rows, "{pipe}\n{sql}"),
            Err(refusal) => {
                assert!(error.is_some_and(|part| refusal.to_string().contains(&part)), "{pipe}\n{refusal}")
            }
        }
    }
}

#[test]
fn googles_own_answers_are_never_contradicted() {
    let Some(data) = data_folder() else { return };
    let (tables, mut declined) = (data.join("pipe/tables.sql"), 0);
    let database = Database::from_script_file(&tables).unwrap();
    for line in std::fs::read_to_string(data.join("pipe/conformance.jsonl")).unwrap().lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let Ok(sql) = pipe_to_sql(&database, case["pipe_sql"].as_str().unwrap()) else {
            declined += usize::from(case["invalid"] != true);
            continue;
        };
        let mut both =
            [rows_in_order(tables.to_str().unwrap(), &sql), case["rows"].as_array().expect(line).clone()];
        both.iter_mut()
            .filter(|_| case["ordered"] != true)
            .for_each(|rows| rows.sort_by_key(Json::to_string));
        assert_eq!(both[0], both[1], "{line}");
    }
    assert!(declined <= 2);
}

fn translate(command: &str, file: &[&str], stdin: &str) -> Run {
    let folder = Folder::new();
    folder.write("query.sql", "\u{feff}SELECT a\r\nFROM one; -- all\r\n");
    Run::of(folder.command(BINARY).args(["pipe", command, "--schema", &schema_path()]).args(file), stdin)
}

#[test]
fn the_commands_read_a_file_or_standard_input() {
    assert_eq!(translate("from-sql", &["query.sql"], "").exits(0).stdout, "FROM one\n");
    assert_eq!(
        translate("to-sql", &["-"], "FROM one |> LIMIT 1").exits(0).stdout,
        "SELECT a FROM one LIMIT 1\n"
    );
    assert_eq!(translate("to-sql", &[], "FROM one |> DROP b").exits(2).says("operator 2").stdout, "");
    translate("to-sql", &["query.sql"], "").exits(2).says("query.sql");
}

#[test]
fn huge_pipes_are_translated_or_refused() {
    let doubling = format!("FROM one {}", "|> SET a = a + a ".repeat(60));
    assert!(translate("to-sql", &[], &doubling).exits(0).stdout.len() < 100_000);
    translate("to-sql", &[], &format!("SELECT {}1", "(".repeat(50_000))).exits(2).says("nesting");
    translate("to-sql", &[], &format!("FROM one |> WHERE a{}", " AND a".repeat(50_000)))
        .exits(2)
        .says("nesting");
    translate("to-sql", &[], &format!("FROM one {}", "|> DISTINCT ".repeat(5000))).exits(2).says("operators");
    let many = |part: &str| [part; 3000].join(",");
    for (pipe, cause) in [
        (format!("FROM (FROM one{})", " |> SELECT *, *".repeat(30)), "columns"),
        (format!("FROM one |> EXTEND a IN ({}) AS x |> WHERE 1 IN ({})", many("1"), many("x")), "size"),
        (format!("FROM rider |> PIVOT({} FOR age IN ({}))", many("sum(id)"), many("1")), "size"),
        (
            format!("FROM one |> SELECT {} WINDOW w AS (PARTITION BY {})", many("sum(a) OVER w"), many("a")),
            "WINDOW",
        ),
    ] {
        translate("to-sql", &[], &pipe).exits(2).says(cause);
    }
}
