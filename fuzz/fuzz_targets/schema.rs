//! A schema script, a reference and a candidate.
#![no_main]

use isitright::{Case, Database};
use isitright_fuzz::{accepted, checked, parts};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([script, reference, candidate]) = parts(input) else { return };
    let Some(database) = accepted(Database::from_script("the script", script)) else { return };
    checked(&database, &Case::new(reference, candidate));
    checked(&database, &Case::new(candidate, candidate));
});
