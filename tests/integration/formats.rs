//! What the product reads and writes passes the schemas under `schemas/`.

use serde_json::{Value as Json, json};

use crate::common::{Folder, in_project};

#[track_caller]
pub fn assert_passes(name: &str, document: &Json) {
    let text = std::fs::read_to_string(in_project(&format!("schemas/{name}.schema.json"))).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(&text).unwrap()).unwrap();
    validator.validate(document).unwrap();
    assert!(!validator.is_valid(&json!({})));
}

#[test]
fn the_example_and_its_reports_pass_their_schemas() {
    let folder = Folder::new();
    let (cases, schema) = (in_project("examples/shop/cases.jsonl"), in_project("examples/shop/shop.sql"));
    for line in std::fs::read_to_string(&cases).unwrap().lines() {
        assert_passes("case_line", &serde_json::from_str(line).unwrap());
    }
    folder.run(&["suite", "--cases", &cases, "--schema", &schema, "--output-dir", "."]).exits(0);
    let report = "cases/0001-fan-out-revenue/case_report.json";
    assert_passes("suite_report", &folder.json("suite_report.json"));
    assert_passes("case_report", &folder.json(report));
    assert_passes("replay", &folder.run(&["replay", "--report", report, "--json"]).json());
}
