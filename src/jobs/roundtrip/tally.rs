//! Counts over a run's records: rates, and what to fix first.

use std::cmp::Reverse;

use itertools::Itertools;

use super::record::{Outcome, Record};
use crate::jobs::scores::rank_of_level;

#[derive(Clone, Copy)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl Share {
    pub fn of<'r>(records: impl IntoIterator<Item = &'r Record>, is_part: impl Fn(Outcome) -> bool) -> Self {
        let add = |share: Self, record: &Record| Self {
            part: share.part + usize::from(is_part(record.outcome)),
            whole: share.whole + 1,
        };
        records.into_iter().fold(Self { part: 0, whole: 0 }, add)
    }

    pub fn percent(self) -> Option<f64> {
        (self.whole > 0).then(|| 100.0 * self.part as f64 / self.whole as f64)
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} of {}", self.part, self.whole)?;
        self.percent().map_or(Ok(()), |percent| write!(out, " ({percent:.1}%)"))
    }
}

/// The share of MATCH and TIE among the runnable queries of each difficulty.
pub fn by_difficulty(records: &[Record]) -> Vec<(&str, Share)> {
    let groups = records
        .iter()
        .filter(|record| record.is_runnable())
        .into_group_map_by(|record| record.difficulty.as_str());
    let shares = groups.into_iter().map(|(level, group)| (level, Share::of(group, Outcome::is_golden)));
    shares.sorted_by_key(|&(level, _)| (rank_of_level(level), level)).collect()
}

/// One rule of a translator, or one kind of error, and the queries that it seems to break.
pub struct Fix<'a> {
    pub subject: String,
    pub records: Vec<&'a Record>,
    /// From 1 to 3.
    pub severity: u8,
}

/// The most queries first, then the most severe. Known issues come last, since they lie outside the translator's rules.
pub fn fixes(records: &[Record]) -> Vec<Fix<'_>> {
    let subject = |record: &Record| match (record.outcome, &record.diagnostics) {
        (Outcome::KnownIssue, _) => record.known_issues.first().map(|tag| format!("known issue {tag}")),
        (Outcome::Mismatch, Some(diagnostics)) => diagnostics.suspected_rules.first().cloned(),
        (Outcome::Error, _) if record.is_runnable() => {
            record.error_category.map(|category| format!("error {category}"))
        }
        (Outcome::DecompileFail, _) => Some("queries that do not decompile".to_owned()),
        _ => None,
    };
    let groups = records.iter().filter_map(|record| Some((subject(record)?, record))).into_group_map();
    // A failure is at least loud, so it is less severe than any wrong row.
    let severity = |records: &[&Record]| {
        records.iter().filter_map(|record| Some(record.mismatch_type?.severity())).max().unwrap_or(1)
    };
    let fixes =
        groups.into_iter().map(|(subject, records)| Fix { subject, severity: severity(&records), records });
    let rank = |fix: &Fix<'_>| {
        (
            fix.records[0].outcome == Outcome::KnownIssue,
            Reverse((fix.records.len(), fix.severity)),
            fix.subject.clone(),
        )
    };
    fixes.sorted_by_key(rank).collect()
}
