//! The results of an earlier run, which do not trip a gate again.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::saved;
use crate::check::evidence::{CaseReport, Status};
use crate::support::error::Result;

#[derive(Deserialize)]
pub struct Baseline {
    schema_version: String,
    cases: HashSet<Known>,
}

/// Ids are left out of it, since they may be no more than line numbers.
#[derive(PartialEq, Eq, Hash, Deserialize)]
struct Known {
    db_id: Option<String>,
    reference_sql: String,
    candidate_sql: String,
    status: Status,
}

impl Baseline {
    /// `path` is a report or its folder.
    pub fn read(path: &Path) -> Result<Self> {
        saved::read(path, |own: &Self| &own.schema_version)
    }

    pub fn has(&self, case: &CaseReport) -> bool {
        self.cases.contains(&Known {
            db_id: case.db_id.clone(),
            reference_sql: case.reference_sql.clone(),
            candidate_sql: case.candidate_sql.clone(),
            status: case.status,
        })
    }
}
