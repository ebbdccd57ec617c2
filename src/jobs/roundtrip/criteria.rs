//! Whether a translator is ready for harder data: tier 1 is Spider, and tier 2 is BIRD.

use super::history::{History, Past};
use super::record::{Outcome, Record};
use super::tally::{Share, by_difficulty};
use crate::check::evidence::counted;
use crate::jobs::scores::is_bird_level;

const LEVEL_TARGETS: [(&str, f64); 4] = [("easy", 99.0), ("medium", 97.0), ("hard", 93.0), ("extra", 88.0)];
const CORPUS_SIZE: usize = 900;

pub struct Criterion {
    pub wording: String,
    pub is_met: bool,
    /// The figure, or why there is none.
    pub finding: String,
}

fn criterion(wording: impl Into<String>, (is_met, finding): (bool, String)) -> Criterion {
    Criterion { wording: wording.into(), is_met, finding }
}

fn unmeasured(reason: &str) -> (bool, String) {
    (false, format!("not measured: {reason}"))
}

fn at_least(percent: f64, share: Share) -> (bool, String) {
    (share.percent().is_some_and(|own| own >= percent), share.to_string())
}

fn is_bird(run: &[Past]) -> bool {
    run.iter().any(|past| is_bird_level(&past.difficulty))
}

/// Each list of criteria under its title. The last run of `history` is that of `records`.
pub fn criteria(records: &[Record], history: &History) -> [(&'static str, Vec<Criterion>); 3] {
    let runs: Vec<_> = history.0.iter().map(|(_, run)| run).zip(history.progress()).collect();
    let is_tier_2 = runs.last().is_some_and(|(run, _)| is_bird(run));
    let of_tier = |tier_2: bool| runs.iter().rev().filter(move |(run, _)| is_bird(run) == tier_2);
    let only_on = |tier_2: bool, result| match tier_2 {
        _ if tier_2 == is_tier_2 => result,
        true => unmeasured("this dataset has no BIRD difficulties"),
        false => unmeasured("this dataset has BIRD's difficulties"),
    };
    let is_steady = |tier_2: bool, count: usize| {
        let compared: Vec<_> =
            of_tier(tier_2).take(count).filter(|(_, progress)| progress.compared > 0).collect();
        let regressions = compared.iter().map(|(_, progress)| progress.regressions.len()).sum();
        match compared.len() == count || regressions > 0 {
            true => (regressions == 0, counted(regressions, "regression")),
            false => unmeasured("too few earlier runs"),
        }
    };

    let runnable = || records.iter().filter(|record| record.is_runnable());
    let without =
        |left_out: &'static [Outcome]| runnable().filter(move |record| !left_out.contains(&record.outcome));
    let matched = Share::of(runnable(), Outcome::is_golden);
    let errors = Share::of(without(&[Outcome::DecompileFail]), |outcome| outcome == Outcome::Error);
    let mismatches = Share::of(records, |outcome| outcome == Outcome::Mismatch).part;
    let corpus = records.iter().filter_map(Record::golden_pair).count();
    let was_seen =
        |kind| of_tier(false).flat_map(|(run, _)| run.iter()).any(|past| past.mismatch_type == Some(kind));
    let new_kinds =
        records.iter().filter_map(|record| record.mismatch_type).filter(|&kind| !was_seen(kind)).count();
    let levels = by_difficulty(records);
    let level = |(name, percent): (&str, f64)| {
        let share = levels.iter().find(|(level, _)| *level == name);
        let result = share
            .map_or_else(|| unmeasured("there is no such query"), |&(_, share)| at_least(percent, share));
        criterion(format!("{percent}% of the {name} queries match"), result)
    };
    let bird_matches = || criterion("90% of BIRD's queries match", only_on(true, at_least(90.0, matched)));

    let mut success = vec![
        criterion(
            "95% of the decompiled queries match",
            at_least(95.0, Share::of(without(&[Outcome::DecompileFail]), Outcome::is_golden)),
        ),
        criterion(
            "90% of the queries decompile",
            at_least(90.0, Share::of(runnable(), |outcome| outcome != Outcome::DecompileFail)),
        ),
        criterion(
            "97% match, leaving out known issues and what does not decompile",
            at_least(
                97.0,
                Share::of(without(&[Outcome::DecompileFail, Outcome::KnownIssue]), Outcome::is_golden),
            ),
        ),
        criterion("No regression", is_steady(is_tier_2, 1)),
        criterion(
            "At most 3% of the decompiled queries end in an error",
            (errors.percent().is_some_and(|own| own <= 3.0), errors.to_string()),
        ),
    ];
    success.extend(LEVEL_TARGETS.map(level).into_iter().chain([bird_matches()]));
    let tier_1 = [
        ("95% of the queries match".to_owned(), at_least(95.0, matched)),
        (
            "Every mismatch is fixed or a known issue".to_owned(),
            (mismatches == 0, format!("{mismatches} left")),
        ),
        ("No regression in two runs in a row".to_owned(), is_steady(false, 2)),
        (format!("{CORPUS_SIZE} golden pairs"), (corpus >= CORPUS_SIZE, corpus.to_string())),
    ];
    let (is_spider_steady, spider) = is_steady(false, 1);
    let tier_2 = vec![
        bird_matches(),
        criterion(
            "No type of mismatch that tier 1 did not have",
            only_on(true, (new_kinds == 0, format!("{new_kinds} of a new type"))),
        ),
        criterion(
            "BIRD's mismatches are fixed, and the last Spider run has no regression",
            only_on(
                true,
                (mismatches == 0 && is_spider_steady, format!("{mismatches} left; Spider: {spider}")),
            ),
        ),
    ];
    [
        ("Success criteria", success),
        (
            "Graduation from tier 1 (Spider)",
            tier_1.map(|(wording, result)| criterion(wording, only_on(false, result))).into(),
        ),
        ("Graduation from tier 2 (BIRD)", tier_2),
    ]
}
