//! Statements with parameters. Values are chosen for them, and for each choice the rows are searched, with those
//! values written as literals. So every engine, the search and the fixture meet only plain queries.

mod choices;
mod marked;
mod neighbours;
mod partners;
mod values;

use std::time::Instant;

use itertools::Itertools;

use crate::check::evidence::{self, CaseReport, Parameter, QueryError, Status, Timing, Validity};
use crate::check::options::Options;
use crate::check::realism::{Need, Realism};
use crate::check::search::{Shortfall, Side, Stop};
use crate::check::{Case, setup};
use crate::data::value::{Value, printable};
use crate::engine::{Category, Failure, Source};
use crate::sql::parameters::{self, Bound};
use crate::support::error::Result;
use marked::Marked;
use values::Unknown;

/// Each choice after the first has one in this many of the states. Most are one step from that one.
const SHARE_OF_STATES: usize = 4;

/// Checks a case whose queries have no parameters.
pub type Examine<'a, T> = &'a dyn Fn(&Case, &Options) -> Result<(CaseReport, T)>;

/// How much a report says, among those on the same pair. Findings rank as they do within one search.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    NotRun,
    Untested,
    Agreement,
    Unconfirmed,
    CandidateFailure,
    Tie,
    ObservedOnly,
    EdgeCase,
    Ordinary,
}

fn weight(report: &CaseReport) -> Weight {
    let has_differed =
        report.search.stopped == Stop::Unconfirmed || report.original_state.outputs_match == Some(false);
    match report.status {
        Status::CounterexampleFound if report.validity == Some(Validity::ObservedOnly) => {
            Weight::ObservedOnly
        }
        Status::CounterexampleFound if report.realism == Some(Realism::Ordinary) => Weight::Ordinary,
        Status::CounterexampleFound => Weight::EdgeCase,
        Status::TieDependent => Weight::Tie,
        Status::QueryError if report.fixture.is_some() => Weight::CandidateFailure,
        Status::Inconclusive if has_differed => Weight::Unconfirmed,
        Status::AgreementOnTestedStates => Weight::Agreement,
        Status::Inconclusive => Weight::Untested,
        _ => Weight::NotRun,
    }
}

pub fn examine<T>(
    source: &Source,
    case: &Case,
    options: &Options,
    plain: Examine<'_, T>,
) -> Result<(CaseReport, T)> {
    let (start, dialects) = (Instant::now(), source.dialects());
    let is_short = case.queries.iter().all(|sql| sql.len() <= options.max_query_bytes);
    let has_marks = |side: usize| !parameters::marks(dialects[side], &case.queries[side]).is_empty();
    if !is_short || !(0..2).any(has_marks) || setup::abstention(&case.queries[1]).is_some() {
        return plain(case, options);
    }
    for side in 0..2 {
        source.of_side(side).allow(options.limits()?)?;
    }
    let marks = [0, 1].map(|side| source.of_side(side).marks(&case.queries[side]));
    let (limits, marked) = (options.limits()?, Marked::new(source, case, marks, options)?);
    if let Some(reason) = marked.unpaired() {
        let (mut report, rest) = plain(case, options)?;
        let error = QueryError::new(None, Failure::new(Category::Parameter, reason));
        (report.status, report.error) = (Status::Unsupported, Some(error));
        report.headline = evidence::headline(&report);
        return Ok((report, rest));
    }

    let unknowns = marked.unknowns(options)?;
    let (mut best, mut counts, mut is_cut_short) = (None::<(CaseReport, T)>, [0; 3], false);
    let choices = choices::of(&unknowns);
    for choice in &choices {
        let mut options = options.clone();
        if let Some((best, _)) = &best {
            // A NULL makes an edge case, and there is one already.
            let is_in_vain = weight(best) == Weight::EdgeCase && choice.iter().zip(&unknowns).any(is_odd);
            if weight(best) == Weight::Ordinary || is_in_vain {
                continue;
            }
            let left = options.timeout.map(|whole| whole - start.elapsed().as_secs_f64());
            is_cut_short = limits.is_overdue() || left.is_some_and(|left| left <= 0.0);
            if is_cut_short {
                break;
            }
            (options.timeout, options.max_states) = (left, options.max_states.div_ceil(SHARE_OF_STATES));
        }
        let bound = marked.bound(&unknowns, choice);
        let (mut report, rest) =
            plain(&Case { queries: bound.each_ref().map(|own| own.sql.clone()), ..case.clone() }, &options)?;
        counts = [
            counts[0] + 1,
            counts[1] + report.search.states_tested,
            counts[2] + report.search.states_with_rows,
        ];
        record(&mut report, &marked, &unknowns, choice);
        report.error.iter_mut().for_each(|error| place(error, case, &bound));
        if best.as_ref().is_none_or(|(best, _)| weight(&report) > weight(best)) {
            best = Some((report, rest));
        }
    }

    let (mut report, rest) = best.map_or_else(|| plain(case, options), Ok)?;
    [report.reference_sql, report.candidate_sql] = case.queries.clone();
    let search = &mut report.search;
    [search.parameter_choices, search.states_tested, search.states_with_rows] = counts;
    search.max_states = options.max_states;
    // They are those of one choice, and another may have shown the other side.
    search.one_sided_predicates.retain(|_| counts[0] == 1);
    if is_cut_short && report.status != Status::CounterexampleFound {
        search.stopped = Stop::Deadline;
        let has_missed_most = 2 * counts[0] < choices.len() && case.queries[0] != case.queries[1];
        if has_missed_most && report.status == Status::AgreementOnTestedStates {
            (report.status, search.shortfall) = (Status::Inconclusive, Some(Shortfall::Limits));
        }
        report
            .warnings
            .push("the time limit passed before every choice of parameters was tried (--timeout)".to_owned());
    }
    report.warnings.extend(marked.unused_values());
    report.warnings.extend(marked.renaming().filter(|_| report.fixture.is_some()));
    (report.headline, report.timing) = (evidence::headline(&report), Timing::since(start));
    Ok((report, rest))
}

/// Whether it is a NULL that nothing expects.
fn is_odd((value, unknown): (&Value, &Unknown)) -> bool {
    value.is_null() && !unknown.expects_null
}

/// Puts the values beside the witness.
fn record(report: &mut CaseReport, marked: &Marked<'_>, unknowns: &[Unknown], choice: &[Value]) {
    let Some(script) = &mut report.fixture_sql else { return };
    let searched = unknowns.iter().zip(choice).map(|(own, value)| Parameter {
        name: own.name.clone(),
        side: None,
        value: value.clone(),
    });
    report.parameters = searched.chain(marked.given()).collect();
    let line = |own: &Parameter| format!("--   {}\n", printable(&format!("{} = {}", own.label(), own.value)));
    let lines = format!(
        "\n-- These parameters are written into the queries above:\n{}",
        report.parameters.iter().map(line).join("")
    );
    [script].into_iter().chain(&mut report.candidate_fixture_sql).for_each(|script| *script += &lines);
    if report.realism.is_some() && choice.iter().zip(unknowns).any(is_odd) {
        report.realism = Some(Realism::EdgeCase);
        report.needs = report.needs.iter().copied().chain([Need::Null]).sorted().dedup().collect();
    }
}

/// Moves an error's column to the text as it was given. No literal has a line break, so its line stays.
fn place(error: &mut QueryError, case: &Case, bound: &[Bound; 2]) {
    let (Some(side), Some(line), Some(column)) =
        (error.side.map(|own: Side| own as usize), error.line, error.column)
    else {
        return;
    };
    let (sql, bound) = (&case.queries[side], &bound[side]);
    let start: usize = bound.sql.split_inclusive('\n').take(line - 1).map(str::len).sum();
    let offset = start + bound.sql[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>();
    error.column = sql
        .get(..bound.origin(offset))
        .and_then(|before| Some(before.rsplit('\n').next()?.chars().count() + 1));
}
