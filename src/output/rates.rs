//! A round trip's summary and regression report, as plain text.

use itertools::Itertools;

use crate::check::evidence::counted;
use crate::data::value::printable;
use crate::jobs::roundtrip::{self, Change, Criterion, History, Outcome, Progress, Record, Share};

const EXAMPLES: usize = 5;
const OUTCOMES: [Outcome; 7] = [
    Outcome::Match,
    Outcome::Tie,
    Outcome::Mismatch,
    Outcome::KnownIssue,
    Outcome::DecompileFail,
    Outcome::Error,
    Outcome::Untested,
];

/// Nothing, if there is no line.
fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    let lines: String = lines.into_iter().map(|line| format!("  {}\n", printable(&line))).collect();
    if lines.is_empty() { lines } else { format!("\n{title}\n{lines}") }
}

pub fn summary(records: &[Record], history: &History) -> String {
    let runnable = Share::of(records.iter().filter(|record| record.is_runnable()), Outcome::is_golden);
    let route = if records.iter().all(|record| record.through_pipes) {
        "through pipes"
    } else {
        "parsed and printed, without pipes"
    };
    let mut text = format!("MATCH or TIE: {runnable} of the queries whose gold runs, {route}.\n");
    text += "A match means that no difference was found. It is no proof that there is none.\n";

    let outcome =
        |outcome: Outcome| format!("{:<16}{}", outcome.to_string(), Share::of(records, |own| own == outcome));
    text += &section("Outcomes", OUTCOMES.map(outcome));
    let levels =
        roundtrip::by_difficulty(records).into_iter().map(|(level, share)| format!("{level:<16}{share}"));
    text += &section("MATCH or TIE, by difficulty", levels);

    let passed_as_sets = || records.iter().filter(|record| record.set_verdict == Some(Outcome::Match));
    let failed_as_sets = records.iter().filter(|record| record.set_verdict == Some(Outcome::Mismatch));
    let is_different = |outcome| matches!(outcome, Outcome::Mismatch | Outcome::KnownIssue);
    let added = [
        format!(
            "Equal as sets on the supplied rows, but shown to differ: {}",
            Share::of(passed_as_sets(), is_different)
        ),
        format!(
            "Unequal as sets, but only by a tie-break: {}",
            Share::of(failed_as_sets, |outcome| outcome == Outcome::Tie)
        ),
    ];
    text += &section("What the deep check adds", added);
    let tally = |names: Vec<String>| {
        names.into_iter().sorted().dedup_with_count().map(|(count, name)| format!("{name:<20}{count}"))
    };
    text += &section(
        "Mismatches, by type",
        tally(records.iter().filter_map(|record| Some(record.mismatch_type?.to_string())).collect()),
    );
    text += &section(
        "Errors, by category",
        tally(records.iter().filter_map(|record| Some(record.error_category?.to_string())).collect()),
    );
    let tags = records
        .iter()
        .filter(|record| record.outcome.is_golden())
        .flat_map(|record| record.not_portable.iter().map(|reason| reason.tag.clone()).dedup());
    text += &section("Golden pairs that are not portable to GoogleSQL, by tag", tally(tags.collect()));

    let fixes = roundtrip::fixes(records).into_iter().enumerate().map(|(at, fix)| {
        let severity = ["low", "medium", "high"][usize::from(fix.severity) - 1];
        let examples = fix.records.iter().take(EXAMPLES).map(|record| &record.question_id).join(", ");
        format!(
            "{}. {}: {}, {severity} severity, such as {examples}",
            at + 1,
            fix.subject,
            counted(fix.records.len(), "question")
        )
    });
    text += &section("What to fix first", fixes);
    for (title, criteria) in roundtrip::criteria(records, history) {
        let line = |Criterion { wording, is_met, finding }| {
            format!("{:<9}{wording}: {finding}", if is_met { "met" } else { "not met" })
        };
        text += &section(title, criteria.into_iter().map(line));
    }
    text
}

pub fn regressions(progress: &Progress<'_>) -> String {
    let (worse, better) = (progress.regressions.len(), progress.improvements.len());
    let line = |Change { now, before, since }: &Change<'_>| {
        format!(
            "{} ({}): {before} in {since}, now {}",
            now.question_id,
            now.db_id.as_deref().unwrap_or("no db_id"),
            now.outcome
        )
    };
    format!(
        "{}: {} and {} among the {} that an earlier run had too. Net change: {:+}.\n{}{}",
        if worse == 0 { "Accepted" } else { "Rejected" },
        counted(worse, "regression"),
        counted(better, "improvement"),
        counted(progress.compared, "question"),
        better as i64 - worse as i64,
        section("Regressions", progress.regressions.iter().map(line)),
        section("Improvements", progress.improvements.iter().map(line)),
    )
}
