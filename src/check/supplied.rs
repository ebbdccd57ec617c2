//! The rows that the database came with: what the queries make of them, and a witness among them.

use std::fmt::Display;

use rand::SeedableRng;

use super::finding::Finding;
use super::samples::Samples;
use crate::check::evidence::{OriginalState, counted};
use crate::check::oracle::{self, Grade, Oracle, Problem, Rigor, Verdict};
use crate::check::search::Repairer;
use crate::check::search::{Guide, Random, Side};
use crate::check::shrink::Aim;
use crate::data::state::{Output, State};
use crate::engine::{Category, Failure, Slices, Vetted};
use crate::sql::query::variants;
use crate::support::error::Result;

/// Up to this many rows are shrunk as they are. More are first narrowed down inside the source.
const SMALL_ROWS: usize = 300;
/// A difference that needs more rows than this gets no witness.
const LARGEST_ROWS: usize = 100_000;
/// Up to this many are copied to a candidate's own database.
const PORTED_ROWS: usize = 2000;
const NARROWING_RUNS: usize = 200;

pub type Results = [std::result::Result<Output, Failure>; 2];

pub struct Supplied {
    pub samples: Samples,
    pub warnings: Vec<String>,
    /// `None` if the queried tables have no rows.
    pub results: Option<Results>,
    aim: Option<Aim>,
    /// All of the rows, if there is an aim and they are few.
    whole: Option<State>,
}

fn run_both(problem: &Problem<'_>) -> Results {
    let mut outcomes = problem.source.query_together(&problem.texts());
    [outcomes.swap_remove(0), outcomes.swap_remove(0)]
}

fn is_real(failure: &Failure) -> bool {
    !failure.category.is_limit() && failure.category != Category::Overflow
}

/// What a witness among the rows should show, if the results are not the same.
pub fn aim_of(problem: &Problem<'_>, results: &Results) -> Option<Aim> {
    let source = problem.source;
    let outputs = match results {
        [Ok(reference), Ok(candidate)] if !problem.comparison.same(reference, candidate) => {
            [reference.clone(), candidate.clone()]
        }
        [Ok(_), Err(failure)] => return is_real(failure).then_some(Aim::CandidateFailure),
        _ => return None,
    };
    let tie_sorted = |side: usize| {
        let texts = variants::with_ties_sorted(
            problem.dialect(),
            &problem.queries[side].sql,
            outputs[side].width,
            &[],
        );
        Some([source.query(&texts[0]).ok()?, source.query(&texts[1]).ok()?])
    };
    let is_excused = problem.comparison.order_compared && oracle::is_tie_order(problem, &outputs, tie_sorted);
    let agree_as_written = |written: &[Vetted; 2]| matches!(written.each_ref().map(|query| source.query(&query.sql)), [Ok(a), Ok(b)] if problem.comparison.same(&a, &b));
    (!is_excused && !problem.as_written.as_ref().is_some_and(agree_as_written))
        .then_some(Aim::Difference(Grade::Tie))
}

impl Supplied {
    /// Only the values that guide the search.
    pub fn sampled(problem: &Problem<'_>) -> Result<Self> {
        Ok(Self {
            samples: Samples::read(problem)?,
            warnings: Vec::new(),
            results: None,
            aim: None,
            whole: None,
        })
    }

    pub fn read(problem: &Problem<'_>) -> Result<Self> {
        let (source, scope, mut supplied) = (problem.source, &problem.scope, Self::sampled(problem)?);
        if !scope
            .tables
            .iter()
            .zip(&supplied.samples.rows.tables)
            .any(|(table, rows)| table.queried && !rows.is_empty())
        {
            return Ok(supplied);
        }
        if problem.pairing.is_some() || problem.writes.is_some() {
            return supplied.on_a_copy(problem);
        }
        let [reference, candidate] = run_both(problem).map(|result| source.unless_storage(result));
        let results = [reference?, candidate?];
        for (side, result) in Side::BOTH.into_iter().zip(&results) {
            supplied.warnings.extend(
                result
                    .as_ref()
                    .err()
                    .map(|failure| format!("on the supplied rows, the {side} does not finish: {failure}")),
            );
        }
        for link in &scope.links {
            if let Ok(count @ 1..) = source.unless_storage(source.count_orphans(scope, link))? {
                supplied.warnings.push(format!(
                    "the foreign key {} is broken by {}",
                    scope.describe(link),
                    counted(count, "supplied row")
                ));
            }
        }
        supplied.aim = aim_of(problem, &results);
        supplied.whole = supplied.aim.and_then(|_| source.state(scope, SMALL_ROWS).ok()?);
        // Only the oracle tells rows that are out of order by rounding noise in their keys.
        let is_reordered = || matches!(&results, [Ok(a), Ok(b)] if problem.comparison.same_bag(a, b));
        let is_noise = |rows: &State| {
            Oracle::new(problem, Rigor::AsObserved)
                .is_ok_and(|mut own| matches!(own.judge(rows), Verdict::Same(_)))
        };
        if supplied.whole.as_ref().filter(|_| is_reordered()).is_some_and(is_noise) {
            (supplied.aim, supplied.whole) = (None, None);
        }
        supplied.results = Some(results);
        Ok(supplied)
    }

    /// Writes never run on the user's database, and of a port only the reference's rows count. So they are tried as a state is.
    fn on_a_copy(mut self, problem: &Problem<'_>) -> Result<Self> {
        let (most, rigor, place) = match problem.writes {
            Some(_) => (SMALL_ROWS, Rigor::SchemaOnly, "for a write"),
            None => (PORTED_ROWS, Rigor::AsObserved, "to the candidate's database"),
        };
        let state = problem.source.unless_storage(problem.source.state(&problem.scope, most))?;
        let judged = |state: &State| Ok(Oracle::new(problem, rigor)?.judge(state));
        let verdict = state.clone().and_then(|state| state.as_ref().map(judged).transpose());
        let untried = |reason: &dyn Display| format!("the supplied rows only guided the search: {reason}");
        match verdict {
            Ok(Some(Verdict::Same(outputs))) => self.results = Some(outputs.map(Ok)),
            Ok(Some(Verdict::Differs(outputs))) => {
                (self.results, self.aim) = (Some(outputs.map(Ok)), Some(Aim::Difference(Grade::Tie)));
            }
            Ok(Some(Verdict::CandidateFails(output, failure))) => {
                (self.results, self.aim) = (Some([Ok(output), Err(failure)]), Some(Aim::CandidateFailure));
            }
            Ok(Some(Verdict::Rejected(reason))) => self.warnings.push(untried(&reason)),
            Ok(None) => self.warnings.push(untried(&format_args!("at most {most} are copied {place}"))),
            Err(failure) => self.warnings.push(untried(&failure)),
        }
        self.whole = self.aim.and(state.ok().flatten());
        Ok(self)
    }

    pub fn summary(&self, problem: &Problem<'_>) -> OriginalState {
        let [reference_rows, candidate_rows] =
            [0, 1].map(|side| Some(self.results.as_ref()?[side].as_ref().ok()?.len()));
        let is_known = self.aim.is_some() || reference_rows.and(candidate_rows).is_some();
        OriginalState {
            outputs_match: is_known.then_some(self.aim.is_none()),
            reference_rows: reference_rows.filter(|_| problem.writes.is_none()),
            candidate_rows: candidate_rows.filter(|_| problem.writes.is_none()),
        }
    }

    /// All of the rows, if there are some and they are few.
    pub fn few_rows(&self, problem: &Problem<'_>) -> Option<State> {
        self.results.as_ref().and_then(|_| problem.source.state(&problem.scope, SMALL_ROWS).ok()?)
    }

    pub fn is_small(&self) -> bool {
        self.whole.is_some()
    }

    pub fn failure(&self, side: Side) -> Option<Failure> {
        let results =
            self.results.as_ref().filter(|results| side == Side::Reference || results[0].is_ok())?;
        results[side as usize].as_ref().err().filter(|failure| is_real(failure)).cloned()
    }

    /// Whether both queries ran on the rows, and returned something else than they do on none.
    pub fn gave_rows(&self, oracle: &mut Oracle<'_>) -> bool {
        let Some([Ok(output), Ok(_)]) = &self.results else { return false };
        let idle = oracle.judge(&oracle.problem.scope.empty_state());
        !output.is_empty() && !matches!(idle, Verdict::Same([idle, _]) if idle == *output)
    }

    /// Rows on which the queries differ, or only the candidate fails.
    pub fn telling_rows(&self, problem: &Problem<'_>) -> Option<State> {
        let aim = self.aim?;
        self.whole.clone().or_else(|| narrowed(problem, aim))
    }

    /// The best witness among those rows: a valid one if possible, else one as it was observed.
    pub fn finding(&self, oracle: &mut Oracle<'_>, guide: &Guide<'_>, rows: &State) -> Option<Finding> {
        let (problem, aim) = (oracle.problem, self.aim?);
        let mut parented = rows.clone();
        problem.scope.drop_orphans(&mut parented);
        let establish = |oracle: &mut Oracle<'_>, state: &State| {
            let firm = (aim != Aim::CandidateFailure)
                .then(|| Finding::establish(oracle, guide, state, Aim::Difference(Grade::Weak)));
            firm.flatten().or_else(|| Finding::establish(oracle, guide, state, aim))
        };
        let mut best = establish(oracle, &parented);
        for (rigor, state) in [(Rigor::SchemaOnly, &parented), (Rigor::AsObserved, rows)] {
            if best.as_ref().is_some_and(Finding::is_conclusive) {
                break;
            }
            let Some(observed) =
                Oracle::new(problem, rigor).ok().and_then(|mut lenient| establish(&mut lenient, state))
            else {
                continue;
            };
            // The few rows that matter may be valid by themselves, or lack only their parents.
            let mut mended = observed.witness.state.clone();
            Repairer::new(guide).repair(&mut mended, &mut Random::seed_from_u64(0));
            best = Finding::better(
                Finding::better(best, establish(oracle, &mended)),
                Some(observed).filter(|_| !problem.source.is_sample()),
            );
        }
        best
    }
}

/// Hides ever more of a large source while its results still differ, and reads what is left.
fn narrowed(problem: &Problem<'_>, aim: Aim) -> Option<State> {
    let (source, scope) = (problem.source, &problem.scope);
    let all_of = |table| Some(Vec::from_iter(Some(0..source.count_rows(table).ok()?)));
    let mut slices: Slices = scope.tables.iter().map(all_of).collect::<Option<_>>()?;
    let size = |slices: &Slices| slices.iter().flatten().map(|range| range.len()).sum::<usize>();
    let (mut length, mut runs_left) = (size(&slices).next_power_of_two(), NARROWING_RUNS);
    while size(&slices) > SMALL_ROWS && length > 1 && runs_left > 0 {
        length /= 2;
        // Children first: once they are few, most of their parents can go.
        for table in (0..slices.len()).rev() {
            let pieces = |range: &std::ops::Range<usize>| {
                let end = range.end;
                range.clone().step_by(length).map(move |start| start..end.min(start + length))
            };
            slices[table] = slices[table].iter().flat_map(pieces).collect();
            for at in (0..slices[table].len()).rev() {
                if runs_left == 0 || slices[table][at].len() * 2 <= length {
                    continue;
                }
                runs_left -= 1;
                let piece = slices[table].remove(at);
                let mut shown = None;
                let hidden =
                    source.sliced(scope, &slices, &mut || shown = aim_of(problem, &run_both(problem)));
                if hidden.is_err() || shown != Some(aim) {
                    slices[table].insert(at, piece);
                }
            }
        }
    }
    let mut left = None;
    source.sliced(scope, &slices, &mut || left = source.state(scope, LARGEST_ROWS).ok().flatten()).ok()?;
    left
}
