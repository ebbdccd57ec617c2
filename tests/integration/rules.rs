//! Rules keep states out, steer the search, and are counted when they reject one.

use isitright::{Case, CaseReport, Database, EngineKind, Options, Rules, Status, Validity, Value};

const SCHEMA: &str = "
    CREATE TABLE member (id INTEGER PRIMARY KEY, age INTEGER, code TEXT, mail TEXT, months AS (age * 12));
    CREATE TABLE unrelated (note TEXT);";
const ADULTS: [&str; 2] = ["SELECT id FROM member", "SELECT id FROM member WHERE age >= 18"];

fn check(schema: &str, [reference, candidate]: [&str; 2], rules: Rules) -> CaseReport {
    let database = Database::from_script("club", schema).unwrap();
    isitright::check(&database, &Case::new(reference, candidate).rules(rules), &Options::new()).unwrap()
}

fn on_members(columns: &str) -> Rules {
    let text = format!("properties:\n  member:\n    items:\n      properties: {columns}");
    Rules::new().constraints("rules.yaml", &text).unwrap()
}

fn cell<'r>(report: &'r CaseReport, column: &str) -> &'r Value {
    let table = report.witness.iter().find(|table| table.name == "member").unwrap();
    &table.rows[0][table.columns.iter().position(|name| name == column).unwrap()]
}

#[test]
fn a_range_clears_a_finding_or_leaves_a_validated_one() {
    let cleared = check(SCHEMA, ADULTS, on_members("{age: {type: integer, minimum: 18}}"));
    assert_eq!(cleared.status, Status::AgreementOnTestedStates);
    let kept = check(SCHEMA, ADULTS, on_members("{age: {type: integer, minimum: 17}}"));
    assert_eq!(kept.validity, Some(Validity::DomainValidated));
    assert_eq!(*cell(&kept, "age"), Value::Integer(17));
}

#[test]
fn moments_and_truth_values_are_made_as_their_rules_ask() {
    let microseconds = r"{type: string, pattern: '^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}$'}";
    let pair =
        ["SELECT ok FROM member WHERE at >= '2021-03-04'", "SELECT ok FROM member WHERE at >= '2021-03-05'"];
    for (engine, rule, day) in [
        (EngineKind::Sqlite, "{type: string, format: date-time}", "2021-03-04T00:00:00Z"),
        (EngineKind::Sqlite, microseconds, "2021-03-04 00:00:00.000000"),
        (EngineKind::Postgres, "{type: string, format: date-time}", "2021-03-04 00:00:00"),
    ] {
        let options = Options::new().engine(engine);
        let database =
            Database::from_script_with("club", "CREATE TABLE member (at TIMESTAMP, ok BOOLEAN)", &options)
                .unwrap();
        let case =
            Case::new(pair[0], pair[1]).rules(on_members(&format!("{{at: {rule}, ok: {{type: boolean}}}}")));
        let report = isitright::check(&database, &case, &options).unwrap();
        assert_eq!(report.validity, Some(Validity::DomainValidated), "{}", report.headline);
        assert_eq!(cell(&report, "at").as_str(), Some(day));
    }
}

#[test]
fn patterns_and_formats_steer_columns_that_no_query_reads() {
    let rules =
        on_members("{code: {type: string, pattern: '^ZX[0-9]{6}$'}, mail: {type: string, format: email}}");
    let report = check(SCHEMA, ADULTS, rules);
    let code = cell(&report, "code").as_str().unwrap();
    assert!(code.starts_with("ZX") && code.len() == 8, "{code}");
    assert!(cell(&report, "mail").as_str().unwrap().contains('@'));
}

#[test]
fn a_rule_sees_generated_columns() {
    let report = check(SCHEMA, ADULTS, on_members("{months: {type: integer, minimum: 216}}"));
    assert_eq!(report.status, Status::AgreementOnTestedStates);
    assert!(report.search.rejections.keys().any(|reason| reason.contains("months")));
}

#[test]
fn a_rule_may_demand_rows_of_a_table_that_no_query_reads() {
    let rules =
        Rules::new().constraints("r.json", r#"{"properties": {"unrelated": {"minItems": 2}}}"#).unwrap();
    let report = check(SCHEMA, ADULTS, rules);
    assert_eq!(report.witness.iter().find(|table| table.name == "unrelated").unwrap().rows.len(), 2);
}

#[test]
fn assertions_and_the_validator_are_counted_by_reason() {
    let pair = ["SELECT age FROM member", "SELECT DISTINCT age FROM member WHERE age NOT NULL"];
    let rules = Rules::new().assertions("rules", "\nSELECT age FROM member GROUP BY age HAVING count(*) > 1");
    let rules = rules.unwrap().validator(|tables| {
        assert_eq!(tables.len(), 2);
        if tables[0].rows.iter().any(|row| row[1].is_null()) { Err("no age".to_owned()) } else { Ok(()) }
    });
    let report = check(SCHEMA, pair, rules);
    assert_eq!(report.status, Status::AgreementOnTestedStates);
    assert!(report.search.rejections["assertion at line 2"] > 0);
    assert!(report.search.rejections["validator: no age"] > 0);
}

#[test]
fn supplied_rows_that_break_a_rule_are_only_observed() {
    let schema = format!("{SCHEMA} INSERT INTO member (age) VALUES (40), (3);");
    let report = check(&schema, ADULTS, on_members("{age: {type: integer, minimum: 18}}"));
    assert_eq!((report.status, report.validity), (Status::CounterexampleFound, Some(Validity::ObservedOnly)));
}

#[test]
fn rules_that_admit_nothing_are_no_agreement() {
    let report = check(SCHEMA, ADULTS, Rules::new().validator(|_| Err("never".to_owned())));
    assert_eq!(report.status, Status::Inconclusive);
    assert!(report.headline.contains("never"));
}

#[test]
fn an_assertion_about_some_rows_is_no_key_of_all() {
    let schema = "CREATE TABLE p (id INTEGER PRIMARY KEY); CREATE TABLE t (a INTEGER NOT NULL, c INTEGER);";
    for (breach, candidate) in [
        ("GROUP BY a HAVING count(*) > 1", "SELECT DISTINCT a FROM t"),
        ("AND a NOT IN (SELECT id FROM p)", "SELECT a FROM t JOIN p ON p.id = a"),
    ] {
        let status_where = |guarded: &str| {
            let assertion = format!("SELECT a FROM t WHERE {guarded} IS NOT NULL {breach}");
            check(
                schema,
                ["SELECT a FROM t", candidate],
                Rules::new().assertions("a.sql", &assertion).unwrap(),
            )
            .status
        };
        assert_eq!(
            ["a", "c"].map(status_where),
            [Status::AgreementOnTestedStates, Status::CounterexampleFound]
        );
    }
}

#[test]
fn rows_that_are_asked_for_under_a_condition_may_be_missing() {
    let pair = ["SELECT sum(id) FROM member", "SELECT coalesce(sum(id), 0) FROM member"];
    let status =
        |text: &str, pair| check(SCHEMA, pair, Rules::new().constraints("r.yaml", text).unwrap()).status;
    let conditional =
        "{if: {properties: {member: {minItems: 1}}}, then: {properties: {unrelated: {minItems: 9}}}}";
    for text in [
        "properties: {member: {not: {contains: {properties: {age: {const: -5}}}}}}",
        "properties: {member: {contains: {properties: {age: {const: 1}}}, minContains: 0, maxContains: 1}}",
        conditional,
    ] {
        assert_eq!(status(text, pair), Status::CounterexampleFound, "{text}");
    }
    assert_eq!(status(conditional, ADULTS), Status::CounterexampleFound);
    assert_eq!(
        status("allOf: [{properties: {member: {minItems: 1}}}]", pair),
        Status::AgreementOnTestedStates
    );
}

#[test]
fn a_misspelt_column_is_found_behind_any_reference() {
    let database = Database::from_script("club", SCHEMA).unwrap();
    for (reference, name) in
        [("#/$defs/a%20row", "title: row"), ("#row", "$anchor: row"), ("urn:club:row", "$id: 'urn:club:row'")]
    {
        let row = format!("{{{name}, properties: {{Age: {{minimum: 18}}}}}}");
        let text =
            format!("properties: {{member: {{items: {{$ref: '{reference}'}}}}}}\n$defs: {{a row: {row}}}");
        let case = Case::new(ADULTS[0], ADULTS[1]).rules(Rules::new().constraints("r.yaml", &text).unwrap());
        let error = isitright::check(&database, &case, &Options::new()).unwrap_err();
        assert!(error.to_string().contains("member.Age is spelled age"), "{reference}: {error}");
    }
}
