//! The sentences under a report's tables, for the terminal and for Markdown alike.

use itertools::Itertools;

use crate::check::evidence::{CaseReport, Status, TieBreaks, Validity, counted};
use crate::check::search::{Side, Stop};
use crate::jobs::suite::{SuiteCase, SuiteReport};

const PREDICATES_SHOWN: usize = 8;

pub fn of_case(report: &CaseReport) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(difference) = &report.difference {
        notes.push(difference.summary.clone());
        for (side, text) in difference
            .clause
            .iter()
            .flat_map(|parting| Side::BOTH.into_iter().zip([&parting.reference, &parting.candidate]))
        {
            notes.extend(text.iter().map(|text| format!("Only the {side} has: {text}")));
        }
    }
    if let Some(ties) = report.ties.as_ref().filter(|ties| !ties.ambiguous.is_empty()) {
        let tried = if ties.tie_breaks == TieBreaks::Exhaustive { "all tried" } else { "sampled" };
        notes.push(format!(
            "More than one result is legal here for the {}; the tie-breaks were {tried}.",
            ties.ambiguous.iter().join(" and the ")
        ));
    }
    let sentences = [
        (report.validity == Some(Validity::DomainValidated), "These rows pass the schema and your rules."),
        (
            report.validity == Some(Validity::SchemaValidOnly),
            "These rows pass the schema. No rules were given.",
        ),
        (
            report.validity == Some(Validity::ObservedOnly),
            "These rows break the schema or your rules, and no valid state was found to differ.",
        ),
        (
            report.minimization_complete == Some(false),
            "Shrinking ran out of budget, so a smaller database may do.",
        ),
        (report.original_state.outputs_match == Some(true), "On the supplied rows the outputs match."),
        (report.original_state.outputs_match == Some(false), "On the supplied rows the results differ."),
        (report.status == Status::CounterexampleFound, "Either query may be the wrong one."),
        (
            report.status == Status::AgreementOnTestedStates,
            "A database that was not tested may still tell the queries apart.",
        ),
    ];
    notes.push(sentences.into_iter().filter(|(applies, _)| *applies).map(|(_, sentence)| sentence).join(" "));
    if report.status != Status::CounterexampleFound {
        notes.extend(thoroughness(report));
    }
    notes.retain(|note| !note.is_empty());
    notes
}

fn thoroughness(report: &CaseReport) -> Vec<String> {
    let search = &report.search;
    let stopped = match search.stopped {
        Stop::NothingNew => Some("The search stopped when nothing new appeared; --max-states buys more."),
        Stop::MaxStates => Some("The search used all of its states; --max-states buys more."),
        Stop::MaxSteps => Some("The search used all of its steps; --max-steps buys more."),
        Stop::SameProgram => {
            Some("The search was short, because the engine makes the same program of both queries.")
        }
        _ => None,
    };
    let rejected = search
        .rejections
        .iter()
        .map(|(reason, count)| format!("Rejected {}: {reason}", counted(*count, "state")));
    let one_sided = search.one_sided_predicates.iter().take(PREDICATES_SHOWN).map(|one| {
        let never = one.only.map_or("true or false", |only| if only { "false" } else { "true" });
        format!("Never seen {never} in the {}: {}", one.side, one.predicate)
    });
    let unlisted = search.one_sided_predicates.len().saturating_sub(PREDICATES_SHOWN);
    let more = (unlisted > 0)
        .then(|| format!("The JSON report lists {}.", counted(unlisted, "more such predicate")));
    stopped.map(str::to_owned).into_iter().chain(rejected).chain(one_sided).chain(more).collect()
}

pub fn suite_headline(report: &SuiteReport) -> String {
    let found = report.summary.statuses.get(&Status::CounterexampleFound).copied().unwrap_or(0);
    let mut text =
        format!("{} in {}", counted(found, "counterexample"), counted(report.summary.cases, "case"));
    if report.summary.hidden_by_supplied_rows > 0 {
        text += &format!("; the supplied rows hide {} of them", report.summary.hidden_by_supplied_rows);
    }
    if report.cases.iter().any(|case| case.in_baseline.is_some()) {
        let is_new =
            |case: &&SuiteCase| case.status == Status::CounterexampleFound && case.in_baseline == Some(false);
        text += &format!("; {} not in the baseline", report.cases.iter().filter(is_new).count());
    }
    text.extend(report.run.shard.map(|shard| format!("; this is shard {}/{}", shard.number, shard.count)));
    if !report.run.complete {
        text += "; the run was interrupted";
    }
    if !report.bad_lines.is_empty() {
        text += &format!("; {} could not be checked", counted(report.bad_lines.len(), "line"));
    }
    text
}

/// What there is to say about a case in one line of a list.
pub fn gist(case: &CaseReport) -> &str {
    case.difference
        .as_ref()
        .filter(|_| case.status == Status::CounterexampleFound)
        .map_or(&case.headline, |difference| &difference.summary)
}
