//! The stages of a check, in order. It returns a report and writes nothing.

use std::time::Instant;

use super::case::{Case, Database};
use super::finding::Finding;
use super::ordinary::Ordinary;
use super::realism::Realism;
use super::supplied::{self, Supplied};
use super::{parameters, setup, statements, triggers};
use crate::check::evidence::{self, CaseReport, QueryError, Status, Timing};
use crate::check::options::Options;
use crate::check::oracle::{Grade, Oracle, Problem, Rigor};
use crate::check::search::{Guide, SIZE_LIMIT, Search, Shortfall, Side, Stop};
use crate::check::shrink::Aim;
use crate::data::state::State;
use crate::engine::{Category, Denied, Source};
use crate::sql::query::{Clause, Model, Part};
use crate::support::error::Result;
use crate::support::worker;

/// Differences that look firm and then fail a closer look are given up on after this many.
const CLOSER_LOOKS: usize = 12;
const LOOSER: &str = "the candidate has several legal results on a state where the reference has one, so they agree only while the engine breaks its ties as it does now";

/// Searches for a small valid state of `database` on which the case's two queries differ.
///
/// A query that cannot be run gives a report with that status. Only bad rules, bad options or a
/// database that cannot be read give an error.
pub fn check(database: &Database, case: &Case, options: &Options) -> Result<CaseReport> {
    Denied::check_names(&options.deny, |name| database.has_column(name))?;
    worker::deep(|| examine_statements(database, case, options)).map(|(report, _)| report)
}

/// What a check learns beyond its report.
#[derive(Default)]
pub struct Workings {
    /// The results on the supplied rows, if the queried tables have any.
    pub supplied: Option<supplied::Results>,
    /// For each query, the clauses that the other lacks.
    pub parting: [Vec<Part>; 2],
    /// Whether the finding is an edge case only as far as a search that was cut short could tell.
    pub may_be_ordinary: bool,
    /// The numbers of rows at which the reference changes what it does.
    pub reference_sizes: Vec<usize>,
    /// The queries as they ran, if they were an application's statements.
    pub texts: Option<[String; 2]>,
}

/// [`examine`] for an application's statements, which may be views or writes, or have parameters. No benchmark's evaluator takes those.
pub fn examine_statements(
    database: &Database,
    case: &Case,
    options: &Options,
) -> Result<(CaseReport, Workings)> {
    database.reading(|source| {
        let plain = |case: &Case, options: &Options| {
            let (report, workings) = examine_on(source, case, options, setup::problem_of_statements)?;
            Ok((report, Workings { texts: Some(case.queries.clone()), ..workings }))
        };
        parameters::examine(source, &*statements::as_queries(source, case, options)?, options, &plain)
    })
}

pub fn examine(database: &Database, case: &Case, options: &Options) -> Result<(CaseReport, Workings)> {
    database.reading(|source| examine_on(source, case, options, setup::problem))
}

fn examine_on(
    source: &Source,
    case: &Case,
    options: &Options,
    pose: for<'a> fn(&'a Source, &'a Case, &Options) -> setup::Posed<'a>,
) -> Result<(CaseReport, Workings)> {
    let start = Instant::now();
    let (mut report, mut workings) = (setup::blank_report(Some(source), case, options)?, Workings::default());
    match pose(source, case, options)? {
        _ if report.abstention.is_some() => report.status = Status::Abstained,
        Ok(problem) => {
            workings = investigate(&problem, Supplied::read(&problem)?, case, options, &mut report);
        }
        Err(error) => record_error(&mut report, error),
    }
    report.headline = evidence::headline(&report);
    report.timing = Timing::since(start);
    Ok((report, workings))
}

fn record_error(report: &mut CaseReport, error: QueryError) {
    report.status = match error.category {
        Category::Denied => Status::Refused,
        category if category.is_unsupported() || error.side.is_none() => Status::Unsupported,
        _ => Status::QueryError,
    };
    report.error = Some(error);
}

pub fn investigate(
    problem: &Problem<'_>,
    supplied: Supplied,
    case: &Case,
    options: &Options,
    report: &mut CaseReport,
) -> Workings {
    let mut oracle = match Oracle::new(problem, Rigor::Full) {
        Ok(oracle) => oracle,
        Err(failure) if failure.category == Category::Deadline => {
            (report.status, report.warnings) = (Status::Inconclusive, supplied.warnings);
            (report.search.stopped, report.search.shortfall) = (Stop::Deadline, Some(Shortfall::Limits));
            return Workings::default();
        }
        Err(failure) => {
            record_error(report, QueryError::new(None, failure));
            return Workings::default();
        }
    };

    report.comparison = problem.comparison;
    report.original_state = supplied.summary(problem);
    report.warnings = [setup::warnings(problem), supplied.warnings.clone()].concat();

    let model = problem.model();
    let guide = Guide::new(problem, &model, &supplied.samples);
    let mut search = Search::new(&guide, options.seed, options.max_states);
    if let Some(bank) = &case.bank {
        search.start_with(&mut oracle, bank.iter().map(|state| problem.scope.project(&state.tables)));
    }

    let ordinary = Ordinary::new(&guide, &supplied.samples, options);
    let establish = |oracle: &mut Oracle<'_>, state: &State, aim: Aim| {
        let guide = ordinary.guide(oracle);
        Finding::establish(oracle, guide, state, aim)
    };
    let among_supplied = |oracle: &mut Oracle<'_>, search: &Search<'_>| {
        let (rows, guide) = (supplied.telling_rows(problem)?, ordinary.guide(oracle));
        let found = supplied.finding(oracle, guide, &rows)?;
        let is_edge_case = found.is_conclusive() && !found.is_ordinary();
        is_edge_case.then(|| ordinary.seek(oracle, search, &found.witness.state)).flatten().or(Some(found))
    };

    // Many supplied rows take longer to shrink than a generated witness takes to find.
    let mut best = supplied.is_small().then(|| among_supplied(&mut oracle, &search)).flatten();
    let mut has_differed = false;
    for _ in 0..CLOSER_LOOKS {
        if best.as_ref().is_some_and(Finding::is_conclusive) {
            break;
        }
        let Some(state) = search.next_difference(&mut oracle) else { break };
        let found = ordinary.seek(&mut oracle, &search, &state);
        best = Finding::better(
            best,
            found.or_else(|| establish(&mut oracle, &state, Aim::Difference(Grade::Weak))),
        );
        search.note_tie(&state);
        has_differed = true;
    }
    // The user's own rows are ordinary, unless the reference finds nothing there or they tie under a LIMIT.
    let has_result = matches!(&supplied.results, Some([Ok(output), _]) if !output.is_empty());
    let may_do_better = problem.seeks_ordinary && has_result && !model.has(Clause::Limit);
    let is_settled = |best: &Finding| best.is_conclusive() && (best.is_ordinary() || !may_do_better);
    if !supplied.is_small() && !best.as_ref().is_some_and(is_settled) {
        best = Finding::better(best, among_supplied(&mut oracle, &search));
    }
    for (state, aim) in
        [(&search.tie, Aim::Difference(Grade::Tie)), (&search.candidate_failure, Aim::CandidateFailure)]
    {
        if let Some(state) = state.as_ref().filter(|_| !best.as_ref().is_some_and(|best| best.settles(aim))) {
            best = Finding::better(best, establish(&mut oracle, state, aim));
        }
    }

    if problem.differs_in_names() && !best.as_ref().is_some_and(Finding::is_conclusive) {
        let empty = problem.scope.empty_state();
        let mut states = [&empty].into_iter().chain(search.kept_states());
        best = states.find_map(|state| Finding::of_names(&mut oracle, state)).or(best);
    }

    report.search = search.summary(best.as_ref().is_some_and(Finding::is_conclusive));
    // What the search saw may have lacked only the time to be confirmed.
    has_differed |= (search.tie.is_some() || search.candidate_failure.is_some()) && problem.limits.is_past();
    if has_differed && best.is_none() {
        report.search.stopped = Stop::Unconfirmed;
    }
    ordinary.count_in(&mut report.search);
    match best {
        Some(finding) => finding.record(&mut oracle, &guide, report),
        None => record_no_finding(&mut oracle, &supplied, &search, report),
    }
    if report.status == Status::AgreementOnTestedStates && search.leaves_more_open(&mut oracle) {
        report.warnings.push(LOOSER.to_owned());
    }
    if report.status == Status::AgreementOnTestedStates && oracle.triggers_have_acted {
        report.warnings.push(triggers::warning(&problem.scope));
    }
    if report.status != Status::CounterexampleFound {
        report.warnings.extend(oracle.lone_refusal().map(|failure| {
            format!("on some states only the reference is refused ({failure}), and those are not compared")
        }));
        report.warnings.extend(gaps(&model, report.search.stopped));
    }
    let may_be_ordinary = report.realism == Some(Realism::EdgeCase) && ordinary.was_cut_short();
    report
        .warnings
        .extend(may_be_ordinary.then(|| "a limit cut the search for an ordinary witness short".to_owned()));
    drop(ordinary);
    Workings {
        may_be_ordinary,
        reference_sizes: model.own_sizes[0].clone(),
        texts: None,
        supplied: supplied.results,
        parting: [0, 1].map(|side| model.parting_parts(side).cloned().collect()),
    }
}

fn record_no_finding(
    oracle: &mut Oracle<'_>,
    supplied: &Supplied,
    search: &Search<'_>,
    report: &mut CaseReport,
) {
    let summary = &report.search;
    let is_admitted = summary.states_tested > 0 || summary.rejections.is_empty();
    let has_rows = summary.states_with_rows > 0 || (is_admitted && supplied.gave_rows(oracle));
    let has_differed =
        report.original_state.outputs_match == Some(false) || summary.stopped == Stop::Unconfirmed;
    let reference_failure =
        supplied.failure(Side::Reference).or(search.reference_failure.clone().filter(|_| !is_admitted));
    match (reference_failure.filter(|_| !has_rows), supplied.failure(Side::Candidate)) {
        (Some(failure), _) => record_error(report, QueryError::new(Some(Side::Reference), failure)),
        (_, Some(failure)) => record_error(report, QueryError::new(Some(Side::Candidate), failure)),
        _ if has_differed || oracle.problem.differs_in_names() => report.status = Status::Inconclusive,
        _ => {
            let problem = oracle.problem;
            let shortfall = search.shortfall(oracle, || supplied.few_rows(problem));
            // Where no row came out at all, only a limit says more than that.
            report.search.shortfall = shortfall.filter(|&own| has_rows || own == Shortfall::Limits);
            let is_earned = has_rows && shortfall.is_none();
            report.status = if is_earned { Status::AgreementOnTestedStates } else { Status::Inconclusive };
        }
    }
}

/// What the search could not cover.
fn gaps(model: &Model, stopped: Stop) -> Vec<String> {
    let too_large = model.sizes.iter().filter(|&&size| size > SIZE_LIMIT).map(|size| {
        format!("the queries may change at {size} rows, and the search builds groups of at most {SIZE_LIMIT}")
    });
    let unparsed = Side::BOTH.into_iter().zip(&model.trees).filter(|(_, tree)| tree.is_none());
    let unparsed = unparsed.map(|(side, _)| {
        format!("the {side}'s structure could not be read, so only its literals guided the search")
    });
    let overdue =
        (stopped == Stop::Deadline).then(|| "the time limit cut the search short (--timeout)".to_owned());
    too_large.chain(unparsed).chain(overdue).collect()
}
