//! Real databases and model-written queries, from the folder that `ISITRIGHT_DATA` names.

use std::path::PathBuf;

use isitright::{Options, Ordering, Status, Suite};

use crate::common::{Folder, in_stock_shell, say_skipped};

pub fn data_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("ISITRIGHT_DATA").map(PathBuf::from);
    if folder.is_none() {
        say_skipped("ISITRIGHT_DATA is not set");
    }
    folder
}

#[test]
fn known_differences_are_found_and_replay() {
    let Some(data) = data_folder() else { return };
    for (pairs, databases) in [("spider", "spider/database"), ("bird", "bird/dev_databases")] {
        let suite = Suite::new(data.join(format!("pairs/{pairs}.jsonl"))).database_dir(data.join(databases));
        let report = suite.options(Options::new().ordering(Ordering::Unordered)).run().unwrap();
        assert_eq!(report.bad_lines, []);
        let known: Vec<_> = report
            .cases
            .iter()
            .filter(|case| case.metadata.get("known_to_differ") == Some(&true.into()))
            .collect();
        let found = known.iter().filter(|case| case.status == Status::CounterexampleFound).count();
        assert!(found > 0 && 100 * found >= 99 * known.len(), "{pairs}: {found} of {}", known.len());

        let folder = Folder::new();
        report.write_to(folder.path("")).unwrap();
        for case in report.cases.iter().filter(|case| case.fixture.is_some()).step_by(5) {
            let path = folder.path(case.fixture.as_ref().unwrap()).with_file_name("case_report.json");
            assert!(isitright::replay(path, None).unwrap().reproduced, "{}", case.case_id);
            in_stock_shell(case.fixture_sql().unwrap());
        }
    }
}
