//! The sentences under a report's tables, for the terminal and for Markdown alike.

use itertools::Itertools;

use crate::check::evidence::{self, CaseReport, Status, TieBreaks, Validity, counted};
use crate::check::realism::Realism;
use crate::check::search::{Side, Stop};
use crate::data::compare::Compare;
use crate::jobs::suite::{Funnel, SuiteCase, SuiteReport};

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
    let summary = &report.summary;
    let graded = |grade| summary.realism.get(&grade).copied().unwrap_or(0);
    let (ordinary, cases) = (graded(Realism::Ordinary), counted(summary.cases, "case"));
    let funnels =
        summary.systems.iter().filter_map(|system| system.overall(&summary.ranked_by)).collect_vec();
    let total = |count: fn(&Funnel) -> usize| funnels.iter().copied().map(count).sum::<usize>();
    // The shards of the first release have no grades.
    let is_graded = !summary.realism.is_empty();
    let mut text = format!("{} in {cases}", counted(found, "counterexample"));
    if is_graded && report.is_audit() {
        text = format!(
            "{} among the {} that {}'s score passes, and {}",
            counted(total(|own| own.ordinary), "ordinary counterexample"),
            counted(total(|own| own.official.count), "answer"),
            if summary.ranked_by == "bird" { "BIRD" } else { "Spider" },
            counted(total(|own| own.edge_case), "edge case"),
        );
    } else {
        let hidden = Some(summary.hidden_by_supplied_rows).filter(|&hidden| hidden > 0);
        text.extend(hidden.map(|hidden| format!("; the supplied rows hide {hidden} of them")));
        text.extend(is_graded.then(|| {
            format!("; {ordinary} ordinary and {}", counted(graded(Realism::EdgeCase), "edge case"))
        }));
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
pub fn gist(case: &CaseReport) -> String {
    match (
        case.difference.as_ref().filter(|_| case.status == Status::CounterexampleFound),
        evidence::grade(case),
    ) {
        (Some(difference), Some(grade)) => {
            format!("{}{}. {}", grade[..1].to_uppercase(), &grade[1..], difference.summary)
        }
        (Some(difference), None) => difference.summary.clone(),
        (None, _) => case.headline.clone(),
    }
}

/// Which rule the search compared by, as far as the cases have it in common.
pub fn rule(report: &SuiteReport) -> String {
    let rules = report.cases.iter().map(|case| case.comparison.rule).dedup().collect_vec();
    let words = match rules[..] {
        [Compare::Bird] => "BIRD's rule: as sets of rows, with columns by position",
        [Compare::Spider] => "Spider's rule: with every DISTINCT deleted, and columns in any order",
        [_] => "the strict rule: as multisets of rows, with columns by position",
        _ => "each case's own rule",
    };
    format!("Results are compared by {words}.")
}
