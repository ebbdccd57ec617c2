//! This run beside the earlier ones in its folder.

use std::collections::HashMap;

use serde::Deserialize;

use super::diagnosis::MismatchType;
use super::record::{Outcome, Record};
use crate::jobs::dataset::QuestionId;

/// As much of a [`Record`] as later runs need.
#[derive(Clone, Deserialize)]
pub struct Past {
    pub question_id: QuestionId,
    pub db_id: Option<String>,
    gold_sql: Option<String>,
    through_pipes: bool,
    pub difficulty: String,
    pub outcome: Outcome,
    pub mismatch_type: Option<MismatchType>,
}

impl From<&Record> for Past {
    fn from(record: &Record) -> Self {
        let Record { through_pipes, outcome, mismatch_type, .. } = *record;
        let (question_id, db_id, gold_sql) =
            (record.question_id.clone(), record.db_id.clone(), record.gold_sql.clone());
        Self {
            question_id,
            db_id,
            gold_sql,
            through_pipes,
            difficulty: record.difficulty.clone(),
            outcome,
            mismatch_type,
        }
    }
}

pub struct Change<'a> {
    pub now: &'a Past,
    pub before: Outcome,
    /// The folder of the run that `before` is from.
    pub since: &'a str,
}

/// Each query of a run against the last run that had it.
#[derive(Default)]
pub struct Progress<'a> {
    pub compared: usize,
    pub regressions: Vec<Change<'a>>,
    pub improvements: Vec<Change<'a>>,
}

/// Each run's folder and records, the oldest first.
#[derive(Default)]
pub struct History(pub Vec<(String, Vec<Past>)>);

fn standing(outcome: Outcome) -> u8 {
    u8::from(outcome.is_golden()) + u8::from(outcome == Outcome::Match)
}

impl History {
    /// For each run.
    pub fn progress(&self) -> Vec<Progress<'_>> {
        fn key(past: &Past) -> impl std::hash::Hash + Eq {
            (&past.question_id, &past.db_id, &past.gold_sql, past.through_pipes)
        }
        let (mut latest, mut all) = (HashMap::new(), Vec::new());
        for (name, records) in &self.0 {
            let mut progress = Progress::default();
            for now in records {
                let Some(&(before, since)) = latest.get(&key(now)) else { continue };
                progress.compared += 1;
                match standing(now.outcome).cmp(&standing(before)) {
                    std::cmp::Ordering::Less => progress.regressions.push(Change { now, before, since }),
                    std::cmp::Ordering::Greater => progress.improvements.push(Change { now, before, since }),
                    std::cmp::Ordering::Equal => {}
                }
            }
            latest.extend(records.iter().map(|past| (key(past), (past.outcome, name.as_str()))));
            all.push(progress);
        }
        all
    }
}
