//! Looks for a valid state on which two queries differ: aim well, try many, and let the engine judge.

mod contest;
mod coverage;
mod domain;
mod generator;
mod grow;
mod guide;
mod hints;
mod homing;
pub mod merge;
mod mutate;
mod parting;
mod path;
mod plainly;
mod probes;
mod repair;
mod shortfall;
mod solve;
mod stamp;
mod summary;
mod telling;
mod tuning;
mod watching;

pub use guide::Guide;
pub use mutate::Mutator;
pub use repair::Repairer;
pub use summary::{OneSidedPredicate, SearchSummary, Shortfall, Side, Stop};
pub use tuning::SIZE_LIMIT;

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rand::SeedableRng;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::check::options::DEFAULT_MAX_STATES;
use crate::check::oracle::{Attempt, Batch, Effort, Grade, Oracle, Rejection, UNFINISHED, Verdict};
use crate::data::state::{Cell, Output, State};
use crate::engine::{Failure, Limit};
use crate::sql::query::{Clause, Expr, Op};
use crate::sql::writes;
use coverage::Coverage;
use generator::Generator;
use homing::Homing;
use tuning::Tuning;
use watching::Watching;

pub type Random = rand_chacha::ChaCha8Rng;

pub struct Search<'a> {
    guide: &'a Guide<'a>,
    generator: Generator<'a>,
    homing: Homing<'a>,
    /// How many times it has been used, and after how many states it is next.
    homings: usize,
    next_homing: usize,
    coverage: Coverage,
    summary: SearchSummary,
    /// States to try before any is generated, the next one last.
    stock: Vec<State>,
    /// States that have been run and not yet looked at. One that was tried before has no attempt.
    pending: VecDeque<(State, Option<Attempt>)>,
    generated: usize,
    last_news: usize,
    watching: Watching,
    /// How many states may go by with nothing new.
    patience: usize,
    /// Fingerprints of the states already tried.
    tried: FxHashSet<u64>,
    /// The outputs on the empty state, which an aggregate also gives when no row reaches it.
    idle_outputs: Option<[Output; 2]>,
    is_same_program: Option<bool>,
    allowance: u64,
    cut_short: usize,
    /// After how many states that were cut short one may next get all the steps.
    next_whole_run: usize,
    /// How many states a limit or an overflow stopped.
    unfinished: usize,
    weak: Option<(State, usize)>,
    /// The smallest state whose difference rests on a tie.
    pub tie: Option<State>,
    /// The smallest state on which only the candidate fails.
    pub candidate_failure: Option<State>,
    pub reference_failure: Option<Failure>,
    /// If set, it collects every state that is loaded.
    #[cfg(feature = "measure")]
    pub trace: Option<Vec<State>>,
}

fn keep_smaller(kept: &mut Option<State>, state: &State) {
    if kept.as_ref().is_none_or(|kept| state.row_count() < kept.row_count()) {
        *kept = Some(state.clone());
    }
}

fn effort(max_states: usize) -> f64 {
    max_states as f64 / DEFAULT_MAX_STATES as f64
}

/// More tables, predicates, computations and clauses leave more room for a difference to hide.
fn patience(guide: &Guide<'_>, max_states: usize) -> usize {
    // Such an edit seldom keeps the meaning, however hard that is to show. Engines can part where the queries do not.
    if guide.is_small_edit || guide.model.port.is_some() {
        return max_states;
    }
    let model = guide.model;
    let mut computations = 0;
    for expr in model.values.iter().chain(model.atoms.iter().map(|atom| &atom.expr)) {
        expr.walk(&mut |part| {
            computations +=
                usize::from(matches!(part, Expr::Call(_) | Expr::Apply(Op::Binary(_), _)) && !part.is_test())
        });
    }
    let clauses = Tuning::CLAUSE_BREADTHS.into_iter().filter(|&(clause, _)| model.has(clause));
    let breadth = model.instances.len()
        + model.atoms.len()
        + Tuning::COMPUTATION_BREADTH * computations
        + clauses.map(|(_, breadth)| breadth).sum::<usize>();
    let share = match model.trees.iter().any(Option::is_none) {
        true => Tuning::BLIND_PATIENCE,
        false => (Tuning::LEAST_PATIENCE + breadth as f64 / Tuning::WHOLE_BREADTH).min(Tuning::MOST_PATIENCE),
    };
    (max_states as f64 * share) as usize
}

impl<'a> Search<'a> {
    pub fn new(guide: &'a Guide<'a>, seed: u64, max_states: usize) -> Self {
        Self {
            guide,
            generator: Generator::new(guide, seed, effort(max_states).min(Tuning::MOST_EFFORT)),
            homing: Homing::new(guide),
            homings: 0,
            next_homing: Tuning::FIRST_HOMING,
            coverage: Coverage::default(),
            summary: SearchSummary { seed, max_states, ..SearchSummary::default() },
            stock: Vec::new(),
            pending: VecDeque::new(),
            generated: 0,
            last_news: 0,
            watching: Watching::default(),
            patience: patience(guide, max_states),
            tried: FxHashSet::default(),
            idle_outputs: None,
            is_same_program: None,
            allowance: Tuning::FIRST_ALLOWANCE,
            cut_short: 0,
            next_whole_run: 0,
            unfinished: 0,
            weak: None,
            tie: None,
            candidate_failure: None,
            reference_failure: None,
            #[cfg(feature = "measure")]
            trace: None,
        }
    }

    /// Sets states to try first. They do not count against the budget.
    pub fn start_with(&mut self, oracle: &mut Oracle<'_>, states: impl DoubleEndedIterator<Item = State>) {
        self.stock = states.rev().collect();
        let idle = oracle.judge(&self.guide.scope.empty_state());
        if let Verdict::Same(outputs) | Verdict::Differs(outputs) = idle {
            self.idle_outputs = Some(outputs);
        }
    }

    /// For a search that follows another: it gets what that one has left of the budget, and starts from a state that
    /// differed there.
    pub fn follow(&mut self, earlier: &Self, lead: &State) {
        self.summary.max_states -= earlier.generated;
        self.idle_outputs.clone_from(&earlier.idle_outputs);
        self.generator.forget_sizes_above(lead.row_count());
        self.stock.clone_from(&earlier.stock);
        if self.summary.max_states > 0 {
            let mut mended = lead.clone();
            Repairer::new(self.guide).conform(&mut mended, &mut Random::seed_from_u64(self.summary.seed));
            self.generator.keep(&mended, true);
            self.stock.push(mended);
        }
        self.stock.push(lead.clone());
    }

    fn is_overdue(&self, oracle: &Oracle<'_>) -> bool {
        let limits = oracle.problem.limits;
        if self.guide.norms.is_some() { limits.is_late() } else { limits.is_overdue() }
    }

    /// The next state whose difference looks firm. If a closer look finds that it is not, ask again.
    pub fn next_difference(&mut self, oracle: &mut Oracle<'_>) -> Option<State> {
        let found = loop {
            if let Some(mut state) = self.stock.pop().filter(|_| !self.is_overdue(oracle)) {
                self.summary.bank_states += 1;
                let cells: Vec<Cell> = state.cells().collect();
                let mut conform = |cell: Cell| {
                    self.guide.domain(cell).conformed(&state[cell]).map(|value| state[cell] = value)
                };
                if !cells.into_iter().all(|cell| conform(cell).is_some()) {
                    self.reject(
                        Rejection::Invalid("schema: a value does not suit its column".to_owned()),
                        false,
                    );
                } else if let Some(attempt) =
                    self.attempt(oracle, std::slice::from_ref(&state)).swap_remove(0)
                    && self.is_strong_difference(oracle, &state, attempt)
                {
                    break Ok(state);
                }
                continue;
            }
            let stop = self.reason_to_stop(oracle);
            let is_due = |(_, since): &mut (State, usize)| {
                stop.is_some() || self.generated >= *since + Tuning::STATES_AFTER_WEAK
            };
            if let Some((weak, _)) = self.weak.take_if(is_due) {
                break Ok(weak);
            } else if let Some(stop) = stop {
                break Err(stop);
            }
            if self.pending.is_empty() {
                self.run_batch(oracle);
            }
            self.generated += 1;
            let Some((state, attempt)) = self.pending.pop_front() else { continue };
            if attempt.is_some_and(|attempt| self.is_strong_difference(oracle, &state, attempt)) {
                break Ok(state);
            }
            self.generator.spent = state;
        };
        tracing::debug!(
            "after {} states: {}",
            self.generated,
            found.as_ref().map_or_else(
                |stop| format!("stopped, {stop:?}"),
                |state| format!("a difference on {} rows", state.row_count())
            )
        );
        self.summary.stopped = *found.as_ref().err().unwrap_or(&Stop::Found);
        found.ok()
    }

    fn reason_to_stop(&mut self, oracle: &mut Oracle<'_>) -> Option<Stop> {
        let (limits, max_states) = (oracle.problem.limits, self.summary.max_states);
        let has_rows = self.summary.states_with_rows > 0;
        let is_stale = self.generated > self.last_news + self.patience
            && !self.generator.has_sizes_left()
            && (self.homings >= Tuning::PATIENT_HOMINGS
                || !self.homing.has_untouched_boundary(&self.coverage));
        match () {
            _ if oracle.problem.candidate_must_finish
                && self.candidate_failure.is_some()
                && self.guide.norms.is_none() =>
            {
                Some(Stop::Found)
            }
            _ if self.generated >= max_states => Some(Stop::MaxStates),
            _ if self.is_overdue(oracle) => Some(Stop::Deadline),
            _ if oracle.steps_spent() as f64
                > limits.steps as f64 * Tuning::RUNS_OF_STEPS * effort(max_states).max(1.0) =>
            {
                Some(Stop::MaxSteps)
            }
            _ if self.generated > 0 && self.guide.scope.tables.is_empty() && self.cut_short == 0 => {
                Some(Stop::NothingNew)
            }
            _ if (has_rows || self.guide.norms.is_some()) && is_stale => Some(Stop::NothingNew),
            _ if has_rows && self.generated >= Tuning::UNWATCHED_STATES => self
                .is_same_program
                .get_or_insert_with(|| oracle.is_same_program())
                .then_some(Stop::SameProgram),
            _ => None,
        }
    }

    /// The first batches are small, since most differences show at once and each state learns from those before.
    fn run_batch(&mut self, oracle: &mut Oracle<'_>) {
        if self.generated >= self.next_homing && !self.homing.is_idle() {
            self.homings += 1;
            self.next_homing =
                self.generated + Tuning::HOMING_INTERVAL + self.homings * oracle.watching_cost().isqrt();
            self.generator.home_in(&self.homing, &mut self.coverage, oracle);
        }
        let size = oracle
            .batch_size()
            .min(Tuning::FIRST_BATCH + self.generated / 2)
            .min(self.summary.max_states - self.generated);
        let states: Batch<State> =
            (0..size).map(|_| self.generator.next(&self.coverage.approaches)).collect();
        let attempts = self.attempt(oracle, &states);
        self.pending.extend(states.into_iter().zip(attempts));
    }

    /// Runs those of the states that have not been tried.
    fn attempt(&mut self, oracle: &mut Oracle<'_>, states: &[State]) -> Batch<Option<Attempt>> {
        let is_wanted =
            |state: &State| self.guide.norms.as_ref().is_none_or(|norms| norms.of_rows(state).is_empty());
        let is_new = |state: &State| {
            is_wanted(state) && (self.tried.insert(FxBuildHasher.hash_one(state)) || self.cut_short > 0)
        };
        let are_new: SmallVec<[bool; 32]> = states.iter().map(is_new).collect();
        let new = || states.iter().zip(&are_new).filter(|(_, is_new)| **is_new).map(|(state, _)| state);
        #[cfg(feature = "measure")]
        self.trace.iter_mut().for_each(|trace| trace.extend(new().cloned()));
        let allowed = |rows: u64| {
            (self.allowance + rows * (Tuning::STEPS_A_ROW + Tuning::STEPS_A_PAIR_OF_ROWS * rows))
                .min(oracle.problem.limits.steps)
        };
        let asked: Batch<_> = new().map(|state| (state, allowed(state.row_count() as u64))).collect();
        let mut attempts = if asked.is_empty() { Batch::new() } else { oracle.attempt(&asked) }.into_iter();
        are_new.iter().map(|&is_new| is_new.then(|| attempts.next()).flatten()).collect()
    }

    /// Where most states are cut short, one gets all the steps. If it then ends, the work is the query's own and not a
    /// cycle in the rows, so the others get more too.
    fn given_more_steps(&mut self, oracle: &mut Oracle<'_>, state: &State, attempt: Attempt) -> Attempt {
        let whole = oracle.problem.limits.steps;
        let is_due = self.cut_short >= self.summary.states_tested.max(self.next_whole_run);
        if !(is_due && attempt.is_out_of_steps() && attempt.allowed_steps < whole) {
            return attempt;
        }
        let again = oracle.attempt(&[(state, whole)]).swap_remove(0);
        if again.is_out_of_steps() {
            self.next_whole_run = (self.cut_short + 1) * Tuning::WHOLE_RUN_SLOWING;
        } else {
            self.allowance =
                self.allowance.saturating_mul(Tuning::ALLOWANCE_GROWTH).max(2 * again.spent_steps);
        }
        again
    }

    fn is_strong_difference(&mut self, oracle: &mut Oracle<'_>, state: &State, attempt: Attempt) -> bool {
        let attempt = self.given_more_steps(oracle, state, attempt);
        let (steps, spent) = (attempt.allowed_steps, attempt.spent_steps);
        let graded = match oracle.verdict(state, attempt) {
            Verdict::Same(outputs) => Ok((outputs, None)),
            Verdict::Differs(outputs) => {
                self.grade(oracle, state, &outputs).map(|grade| (outputs, Some(grade)))
            }
            Verdict::CandidateFails(_, failure) => {
                tracing::debug!("state {}: the candidate fails: {:?}", self.generated, failure.message);
                self.summary.states_tested += 1;
                keep_smaller(&mut self.candidate_failure, state);
                return false;
            }
            Verdict::Rejected(rejection) => Err(rejection),
        };
        let Ok((outputs, grade)) =
            graded.map_err(|rejection| self.reject(rejection, steps < oracle.problem.limits.steps))
        else {
            return false;
        };
        tracing::debug!(
            "state {}: {} rows in, {} and {} out, {}",
            self.generated,
            state.row_count(),
            outputs[0].len(),
            outputs[1].len(),
            grade.map_or("the same".to_owned(), |grade| format!("different ({grade:?})"))
        );
        match grade {
            Some(Grade::Weak) if self.weak.is_none() => self.weak = Some((state.clone(), self.generated)),
            Some(Grade::Tie) => self.note_tie(state),
            _ => {}
        }
        // A watched predicate can use no index, which makes a large join quadratic.
        self.learn(oracle, (state, (Tuning::WATCHING_STEPS + 2 * spent).min(steps)), outputs, grade);
        grade == Some(Grade::Strong)
    }

    /// Where only an ordinary witness will do, any other counts for as little as a tie.
    fn grade(
        &self,
        oracle: &mut Oracle<'_>,
        state: &State,
        outputs: &[Output; 2],
    ) -> Result<Grade, Rejection> {
        let norms = self.guide.norms.as_ref();
        if norms.is_some_and(|norms| norms.is_idle(oracle.rows_at_rest(state), &outputs[0])) {
            return Ok(Grade::Tie);
        }
        let firmness = oracle.firmness(state, outputs, Effort::Quick)?;
        let is_wanted = norms
            .is_none_or(|norms| norms.of_witness(oracle.rows_at_rest(state), outputs, &firmness).is_empty());
        Ok(if is_wanted { firmness.grade } else { Grade::Tie })
    }

    /// Counts a rejected state. `had_less` is whether its runs had fewer steps than the user allows.
    fn reject(&mut self, rejection: Rejection, had_less: bool) {
        let mut reason = rejection.to_string();
        tracing::debug!("state {}: rejected: {reason:?}", self.generated);
        self.unfinished += usize::from(matches!(rejection, Rejection::Unfinished(_)));
        match rejection {
            Rejection::Unfinished(failure) if had_less && failure.limit == Some(Limit::Steps) => {
                reason = format!("{UNFINISHED}it takes far more steps than its rows explain");
                self.cut_short += 1;
            }
            Rejection::ReferenceFails(failure) => drop(self.reference_failure.get_or_insert(failure)),
            // A state that the rules turn away says nothing about whether the search has run dry.
            Rejection::Invalid(_) => self.last_news += 1,
            _ => {}
        }
        *self.summary.rejections.entry(reason).or_default() += 1;
    }

    /// Keeps a state that shows something new, and now and then any that gives rows.
    fn learn(
        &mut self,
        oracle: &mut Oracle<'_>,
        (state, steps): (&State, u64),
        outputs: [Output; 2],
        grade: Option<Grade>,
    ) {
        self.summary.states_tested += 1;
        let (model, reads_nothing) = (self.guide.model, self.guide.scope.tables.is_empty());
        let are_writes = oracle.problem.writes.is_some();
        let is_idle = |side: usize| match &self.idle_outputs {
            _ if outputs[side].is_empty() => true,
            // An INSERT does on any state what it does on none.
            _ if are_writes => false,
            Some(idle) if !reads_nothing => idle[side] == outputs[side],
            _ => state.row_count() == 0 && !reads_nothing,
        };
        let is_affordable = self.generated
            > Tuning::UNWATCHED_STATES.min(self.summary.max_states / Tuning::UNWATCHED_SHARE)
            && self.watching.is_affordable(self.generated, oracle);
        let is_live = !(is_idle(0) && is_idle(1))
            || (is_affordable
                && self.summary.states_with_rows == 0
                && self.coverage.has_passage(model, oracle, (state, steps)));
        self.summary.states_with_rows += usize::from(is_live);
        if grade == Some(Grade::Strong) {
            return;
        }
        if !(is_idle(0) && is_idle(1)) {
            self.generator.note_rows(state);
        }
        let is_new_shape = is_live && self.coverage.add_output(state, &outputs[0]);
        let mut is_news = is_live && self.coverage.add_length(&outputs[0]);
        let is_open =
            self.coverage.has_one_sided_predicate() && state.row_count() < Tuning::OFTEN_WATCHED_ROWS;
        let interval = if is_open {
            Tuning::FIRST_WATCH_INTERVAL + self.generated / Tuning::WATCH_SLOWING
        } else {
            Tuning::IDLE_WATCH_INTERVAL
        };
        if is_affordable && (is_new_shape || self.watching.is_due(self.generated, interval)) {
            let before = oracle.steps_spent();
            let has_learned = !model.predicates.is_empty()
                && self.coverage.watch(self.guide, oracle, (state, steps), is_live);
            self.watching.note(self.generated, oracle.steps_spent() - before, has_learned);
            is_news |= has_learned;
        }
        if is_news {
            self.last_news = self.generated;
        }
        let is_rare =
            is_live && self.summary.states_with_rows * Tuning::RARE_ROWS < self.summary.states_tested;
        if is_news
            || is_new_shape
            || is_rare
            || ((is_live || grade.is_some()) && self.generated.is_multiple_of(Tuning::KEEP_INTERVAL))
        {
            self.generator.keep(state, is_live);
        }
        if state.row_count() == 0 {
            self.idle_outputs.get_or_insert(outputs);
        }
    }

    /// Those that gave rows come first.
    pub fn kept_states(&self) -> impl Iterator<Item = &State> {
        self.generator.kept_states()
    }

    /// Whether the candidate leaves a choice to the engine that the reference settles, as when it loses a last sort key.
    pub fn leaves_more_open(&self, oracle: &mut Oracle<'_>) -> bool {
        let (model, limits) = (self.guide.model, oracle.problem.limits);
        let may_part =
            self.guide.sorts_apart || model.parting_parts(1).any(|part| part.clause == Clause::Limit);
        let states = self.kept_states().filter(|state| state.row_count() > 1).take(Tuning::LOOSENESS_LOOKS);
        may_part && states.take_while(|_| !limits.is_overdue()).any(|state| oracle.is_looser_on(state))
    }

    /// Remembers a state that differs, in case none proves firm.
    pub fn note_tie(&mut self, state: &State) {
        keep_smaller(&mut self.tie, state);
        self.generator.note_tie(state);
    }

    pub fn summary(&self, has_finding: bool) -> SearchSummary {
        let mut summary = self.summary.clone();
        if summary.stopped == Stop::Found && !has_finding {
            summary.stopped = Stop::Unconfirmed;
        }
        if has_finding || summary.stopped == Stop::SameProgram {
            return summary;
        }
        let model = self.guide.model;
        for (mark, seen) in self.coverage.sightings.iter().enumerate() {
            let side = usize::from(mark >= model.reference_predicates);
            if self.coverage.is_watched(side)
                && !writes::is_ours(&model.predicates[mark])
                && !(seen.was_true && seen.was_false)
            {
                summary.one_sided_predicates.push(OneSidedPredicate {
                    side: Side::BOTH[side],
                    predicate: model.predicates[mark].clone(),
                    only: (seen.was_true || seen.was_false).then_some(seen.was_true),
                });
            }
        }
        summary
    }
}
