//! A case report and its fixture.
#![no_main]

use isitright_fuzz::{accepted, parts};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some([report, fixture]) = parts(input) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("case_report.json");
    std::fs::write(&path, report).unwrap();
    std::fs::write(folder.path().join("counterexample.sql"), fixture).unwrap();
    if let Some(replay) = accepted(isitright::replay(&path, None)) {
        assert_eq!(replay.reproduced, replay.mismatches.is_empty());
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "a replay wrote a file");
});
