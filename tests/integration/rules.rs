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
