//! A reference and a candidate.
#![no_main]

use isitright::Case;
use isitright_fuzz::{checked, database, parts};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([reference, candidate]) = parts(input) else { return };
    let database = database();
    checked(&database, &Case::new(reference, candidate));
    checked(&database, &Case::new(candidate, candidate));
});
