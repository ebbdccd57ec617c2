//! Rules mined from the rows, and the search within them.

use serde_json::{Value as Json, json};

use crate::common::{Folder, column, rows_of};

/// It declares no key, and has a rule of each kind.
const UNDECLARED: &str = "
    CREATE TABLE cities (id INT, code TEXT, \"the region\" TEXT, country TEXT);
    CREATE TABLE trip (trip_no INT, city_id INT, kind TEXT, km INT, note TEXT, leaves TEXT, returns TEXT);
    CREATE TABLE tiny (a INT);
    INSERT INTO tiny VALUES (1), (2);
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
    INSERT INTO cities SELECT i, printf('C-%03d', i), 'r' || (i % 20), iif(i % 20 < 10, 'north', 'south') FROM n;
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 90)
    INSERT INTO trip SELECT i, 1 + i * 7 % 40, iif(i % 3, 'work', 'rest'), 100 + i * 37 % 800, iif(i % 7, NULL, 'late'),
        date('2024-01-01', (i * 3) || ' days'), date('2024-01-01', (i * 3 + i % 5) || ' days') FROM n;";

const RULES: [&str; 4] = ["--constraints", "rules/constraints.json", "--assertions", "rules/assertions.sql"];

fn mined(script: &str) -> Folder {
    let folder = Folder::new();
    let source = folder.database("source.sqlite", script);
    folder.run(&["mine", "--database", "source.sqlite", "--output-dir", "rules"]).exits(0);
    for assertion in folder.read("rules/assertions.sql").lines().filter(|line| line.starts_with("SELECT")) {
        assert!(rows_of(&source, assertion).is_empty(), "{assertion}");
    }
    folder
}

#[test]
fn a_moment_in_any_style_gets_a_date_rule() {
    let folder = mined(
        "CREATE TABLE log (zulu DATETIME, fine TEXT);
        WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30) INSERT INTO log
        SELECT strftime('%FT%TZ', '2024-01-01', i || ' days'), strftime('%F %H:%M:%f', '2023-01-01', i || ' days') FROM n;",
    );
    let rules = &folder.json("rules/constraints.json")["properties"]["log"]["items"]["properties"];
    assert_eq!(rules["zulu"]["format"], "date-time");
    assert!(rules["fine"]["description"].as_str().unwrap().contains("date shape"));
    let pair =
        ["--reference-sql", "SELECT fine FROM log", "--candidate-sql", "SELECT DISTINCT fine FROM log"];
    folder
        .run(&[&["check", "--database", "source.sqlite"], &pair[..], &RULES].concat())
        .exits(0)
        .says("pass the schema and your rules");
}

#[test]
fn each_kind_of_rule_is_mined_with_its_support() {
    let folder = mined(UNDECLARED);
    let (constraints, assertions) =
        (folder.json("rules/constraints.json"), folder.read("rules/assertions.sql"));
    let rule = |table: &str, column: &str| &constraints["properties"][table]["items"]["properties"][column];
    assert_eq!(rule("trip", "kind")["enum"], json!(["rest", "work"]));
    assert_eq!(rule("trip", "km")["description"], "Supported by 90 rows: never NULL, range.");
    assert_eq!(rule("trip", "leaves")["format"], "date");
    assert_eq!(rule("cities", "code")["pattern"], "^[A-Z]-[0-9]{3}$");
    assert!(rule("trip", "note").is_null() && rule("tiny", "a").is_null());
    for claim in [
        "cities (id) is unique. Supported by 60 rows",
        "trip (trip_no) is unique",
        "trip.city_id points at cities.id. Supported by 90 rows",
        "in cities, \"the region\" decides country",
        "in trip, leaves is at most returns",
    ] {
        assert!(assertions.contains(claim), "{claim}\n{assertions}");
    }
    assert!(!assertions.contains("(km)") && !assertions.contains("trip_no points"), "{assertions}");

    let source = rusqlite::Connection::open(folder.path("source.sqlite")).unwrap();
    let listing = "SELECT json_object('cities', (SELECT json_group_array(json_object('id', id, 'code', code, 'country', country, 'the region', \"the region\")) FROM cities),
        'trip', (SELECT json_group_array(json_object('trip_no', trip_no, 'kind', kind, 'km', km, 'leaves', leaves, 'returns', returns)) FROM trip))";
    let rows: Json =
        serde_json::from_str(&source.query_row(listing, [], |row| row.get::<_, String>(0)).unwrap()).unwrap();
    jsonschema::validate(&constraints, &rows).unwrap();
}

#[test]
fn the_search_generates_within_mined_rules() {
    let folder = mined(UNDECLARED);
    let pairs = [
        ("SELECT km FROM trip WHERE km > 500", "SELECT km FROM trip WHERE km >= 500"),
        (
            "SELECT c.code FROM trip t JOIN cities c ON c.id = t.city_id",
            "SELECT code FROM cities WHERE id IN (SELECT city_id FROM trip)",
        ),
        ("SELECT count(*) FROM trip", "SELECT count(km) FROM trip WHERE km > 0 AND kind IN ('rest', 'work')"),
        ("SELECT count(*) FROM trip", "SELECT count(*) FROM trip t JOIN cities c ON c.id = t.city_id"),
        ("SELECT code FROM cities", "SELECT DISTINCT code FROM cities"),
        ("SELECT trip_no FROM trip", "SELECT trip_no FROM trip WHERE leaves <= returns"),
        (
            "SELECT count(DISTINCT \"the region\") FROM cities",
            "SELECT count(DISTINCT \"the region\" || '/' || country) FROM cities",
        ),
    ];
    folder.write_lines(
        "cases.jsonl",
        &pairs.map(|(reference, candidate)| json!({"reference_sql": reference, "candidate_sql": candidate})),
    );
    let suite = ["suite", "--database", "source.sqlite", "--cases", "cases.jsonl", "--json"];
    assert_eq!(folder.run(&suite).exits(0).json()["summary"]["statuses"], json!({"COUNTEREXAMPLE_FOUND": 7}));
    let report = folder.run(&[&suite[..], &RULES].concat()).exits(0).json();
    assert_eq!(report["summary"]["validities"], json!({"DOMAIN_VALIDATED": 2}));
    assert_eq!(column(&report["cases"], "line"), json!([1, 2, 3, 4, 5, 6, 7]));
    for case in &report["cases"].as_array().unwrap()[2..] {
        let rejected: u64 =
            case["search"]["rejections"].as_object().unwrap().values().filter_map(Json::as_u64).sum();
        assert_eq!(case["status"], "AGREEMENT_ON_TESTED_STATES");
        assert!(10 * rejected < case["search"]["states_tested"].as_u64().unwrap(), "{}", case["search"]);
    }
}

#[test]
fn too_few_rows_give_files_that_forbid_nothing_and_reviewed_ones_stay() {
    let folder = mined("CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1), (2), (3)");
    folder
        .check(&[&["--database", "source.sqlite"], &RULES[..]].concat())
        .exits(0)
        .says("Counterexample found");
    let mine = ["mine", "--database", "source.sqlite", "--output-dir", "rules"];
    folder.run(&mine).exits(0).says("Mined 0 rules").says("fewer than 20 rows");
    folder.write("rules/assertions.sql", "SELECT a FROM t WHERE a < 0").run(&mine).exits(2).says("--force");
    folder.run(&[&mine[..], &["--force", "--min-rows", "3"]].concat()).exits(0).says("never NULL");
}

#[test]
fn a_bank_has_rows_under_rules_for_values_that_do_not_suit_their_types() {
    let folder = mined(
        "CREATE TABLE t (is_open BOOLEAN, at DATETIME, day DATE, serial INTEGER, note TEXT);
        WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 28)
        INSERT INTO t SELECT iif(i % 2, 't', 'f'), printf('2020-03-%02dT10:00:00', i), printf('%02d/03/2020', i),
            1234567890123456789 + i, '{' FROM n;
        ALTER TABLE t ADD failing AS (json(iif(day LIKE '28%', note, '1')));",
    );
    folder
        .run(
            &[&["bank", "freeze", "--database", "source.sqlite", "--output-dir", "bank"], &RULES[..]]
                .concat(),
        )
        .exits(0);
    folder.run(&["bank", "verify", "bank"]).exits(0);
    let fixed: Json =
        serde_json::from_str(folder.read("bank/states/source.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!((&fixed["unmet"], fixed["tables"][0]["rows"].as_array().unwrap().len()), (&Json::Null, 3));
}
