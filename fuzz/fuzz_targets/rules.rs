//! A JSON Schema, in JSON or YAML, and assertions.
#![no_main]

use isitright::{Case, Rules, Validity};
use isitright_fuzz::{accepted, checked, database, parts};

const JOINED: &str = "SELECT t.a, t.s, t.r, t.d FROM t JOIN u ON u.t_id = t.id WHERE u.b > 1";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([constraints, assertions]) = parts(input) else { return };
    let rules =
        Rules::new().constraints("rules", constraints).and_then(|own| own.assertions("rules", assertions));
    let Some(rules) = accepted(rules) else { return };
    for candidate in [JOINED.replace("> 1", "> 2"), JOINED.to_owned()] {
        let report = checked(&database(), &Case::new(JOINED, candidate).rules(rules.clone()));
        assert_ne!(report.and_then(|report| report.validity), Some(Validity::SchemaValidOnly));
    }
});
