//! One state in, one verdict out: admit it, run both queries, compare, and test the ties.
//!
//! The search, the shrinker and the confirmation all ask here, so they cannot disagree about what a finding is.

mod order;
mod problem;
mod rehearsal;
mod ties;

pub use order::is_tie_order;
pub use problem::Problem;
pub use ties::{Firmness, Grade, may_be_spelling};

use std::cell::Cell;
use std::ops::Range;

use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use crate::data::schema::ScopedTable;
use crate::data::state::{Output, State, TableRows};
pub use crate::engine::Effort;
use crate::engine::{
    Asked, Category, Failure, Fairness, Handle, Limit, Plan, Port, Run, Sandbox, Sighting, Trial,
};
use rehearsal::Rehearsal;

/// One for each state that is tried at once. SQLite takes a single state, which then needs no allocation.
pub type Batch<T> = SmallVec<[T; 1]>;

/// A candidate that must finish has this many steps on a state of up to [`FAIR_ROWS`].
const FAIRNESS: Fairness = Fairness { steps: 500_000, share_of_first: 50 };
const FAIR_ROWS: u64 = 24;
/// A look at a state that decides nothing gets one in this many of the steps of a run.
const SHARE_FOR_A_LOOK: u64 = 10;
const QUERIES: [Handle; 2] = [Handle(0), Handle(1)];

/// Which states are admitted. Only the supplied rows are ever judged with less than full rigor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rigor {
    /// Not even foreign keys and CHECKs must hold.
    AsObserved,
    /// The schema must hold, but not the rules or the triggers.
    SchemaOnly,
    Full,
}

#[derive(Debug)]
pub enum Verdict {
    Rejected(Rejection),
    Same([Output; 2]),
    /// The outputs differ as they came. Whether that is firm is for [`Oracle::firmness`] to say.
    Differs([Output; 2]),
    /// The reference's output, and why the candidate has none.
    CandidateFails(Output, Failure),
}

#[derive(Debug)]
pub enum Rejection {
    Invalid(String),
    ReferenceFails(Failure),
    /// A limit stopped a run, or an integer overflowed.
    Unfinished(Failure),
    /// The difference would not show on other versions of the engine.
    VersionDependent,
}

/// What the reason starts with, in a report, where a limit stopped a state.
pub const UNFINISHED: &str = "unfinished: ";

impl std::fmt::Display for Rejection {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid(reason) => out.write_str(reason),
            Self::ReferenceFails(failure) => write!(out, "reference fails: {failure}"),
            Self::Unfinished(failure) => write!(out, "{UNFINISHED}{failure}"),
            Self::VersionDependent => out.write_str("the difference depends on the version of SQLite"),
        }
    }
}

fn is_unfinished(failure: &Failure) -> bool {
    failure.category.is_limit() || failure.category == Category::Overflow
}

/// On a larger state an honest query may compare each row with each other.
fn fairness(problem: &Problem<'_>, state: &State) -> Option<Fairness> {
    let times = (state.row_count() as u64).div_ceil(FAIR_ROWS).max(1).pow(2);
    let steps = FAIRNESS.steps.saturating_mul(times).min(problem.limits.steps.max(FAIRNESS.steps));
    problem.candidate_must_finish.then_some(Fairness { steps, ..FAIRNESS })
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        if is_unfinished(&failure) {
            Self::Unfinished(failure)
        } else {
            Self::Invalid(format!("schema: {failure}"))
        }
    }
}

/// What the engine made of a state, before anything is compared.
pub struct Attempt {
    run: Result<Run, Rejection>,
    /// What each statement was allowed.
    pub allowed_steps: u64,
    pub spent_steps: u64,
}

impl Attempt {
    pub fn is_out_of_steps(&self) -> bool {
        let failure = self.run.as_ref().ok().and_then(|run| run.failure.as_ref());
        failure.is_some_and(|failure| failure.limit == Some(Limit::Steps))
    }
}

pub struct Oracle<'a> {
    pub problem: &'a Problem<'a>,
    pub rigor: Rigor,
    sandbox: Box<dyn Sandbox + 'a>,
    /// Set for writes. The sandbox then has their shadows.
    rehearsal: Option<Rehearsal<'a>>,
    has_triggers: bool,
    /// Whether they have turned a state away, or changed one.
    pub triggers_have_acted: bool,
    /// What the triggers made of the last state.
    triggered_rows: Option<State>,
    as_written: Vec<Handle>,
    /// The assertions, and then a query for each scoped table that the rules are shown whole.
    rule_queries: Vec<Handle>,
    order_probes: order::Probes,
}

impl<'a> Oracle<'a> {
    pub fn new(problem: &'a Problem<'a>, rigor: Rigor) -> Result<Self, Failure> {
        let scope = &problem.scope;
        let has_own_triggers = [0, 1].map(|side| problem.scope_of(side).triggers().next().is_some());
        let has_triggers = rigor == Rigor::Full && has_own_triggers.contains(&true);
        let is_bystander = |scoped: &ScopedTable| {
            let is_plain =
                scoped.table.checks.is_empty() && scoped.table.indexes.iter().all(|index| !index.unique);
            is_plain && !scoped.queried && !has_triggers && problem.rules.is_empty()
        };
        let asked = |side: usize| Asked {
            sql: &problem.queries[side].sql,
            order_matters: problem.comparison.order_compared && problem.sorted[side],
        };
        let sandbox_for = |sides: Range<usize>| {
            let (source, scope) = (problem.source.of_side(sides.start), problem.scope_of(sides.start));
            source.sandbox(Plan {
                scope,
                queries: sides.map(asked).collect(),
                bystanders: scope.tables.iter().map(is_bystander).collect(),
                is_lax: rigor == Rigor::AsObserved,
                limits: problem.limits,
            })
        };
        let mut sandbox = match &problem.pairing {
            None => sandbox_for(0..2)?,
            Some(pairing) => {
                let sides = [sandbox_for(0..1)?, sandbox_for(1..2)?];
                Box::new(Port::new(sides, pairing, has_own_triggers[0], problem.limits.steps))
            }
        };
        let as_written = problem.as_written.iter().flatten().enumerate();
        let as_written = as_written.map(|(side, query)| sandbox.prepare_beside(side, &query.sql));
        let as_written = as_written.collect::<Result<_, _>>()?;
        let whole = scope.tables.iter().filter(|_| problem.rules.see_whole_rows()).map(|scoped| {
            problem
                .dialect()
                .select_all(&scoped.table, scoped.table.columns.iter().map(|column| &*column.name))
        });
        let rule_texts = problem.assertions.iter().map(|assertion| assertion.query.sql.clone()).chain(whole);
        let rule_queries = rule_texts.filter(|_| rigor == Rigor::Full).map(|sql| sandbox.prepare(&sql));
        let rule_queries = rule_queries.collect::<Result<_, _>>()?;
        let (triggered_rows, order_probes) = Default::default();
        let rehearsal =
            problem.writes.as_ref().map(|own| Rehearsal::new(problem, own, rigor == Rigor::AsObserved));
        Ok(Self {
            problem,
            rigor,
            sandbox,
            rehearsal: rehearsal.transpose()?,
            has_triggers,
            triggers_have_acted: false,
            triggered_rows,
            as_written,
            rule_queries,
            order_probes,
        })
    }

    /// How many states are worth attempting at once.
    pub fn batch_size(&self) -> usize {
        if self.has_triggers { 1 } else { self.sandbox.batch_size() }
    }

    pub fn judge(&mut self, state: &State) -> Verdict {
        let attempt = self.attempt(&[(state, self.problem.limits.steps)]).swap_remove(0);
        self.verdict(state, attempt)
    }

    /// Runs both queries on each state that the rules admit, with that many steps. There may be a batch of them.
    pub fn attempt(&mut self, states: &[(&State, u64)]) -> Batch<Attempt> {
        let objections = self.objections(states);
        let admitted = states.iter().zip(&objections).filter(|(_, objection)| objection.is_none());
        let trials = admitted.map(|(&(state, steps), _)| Trial {
            fairness: fairness(self.problem, state),
            ..Trial::of(self.triggered_rows.as_ref().unwrap_or(state), steps)
        });
        let trials: Batch<Trial<'_>> = trials.collect();
        let runs = match &mut self.rehearsal {
            Some(rehearsal) => rehearsal.run(&trials),
            None => self.sandbox.run(&trials, &QUERIES),
        };
        let mut runs = runs.into_iter();
        let attempt = |(&(_, allowed_steps), objection): (&(&State, u64), Option<Rejection>)| {
            let run = objection.map_or_else(|| Ok(runs.next().unwrap_or_default()), Err);
            Attempt { spent_steps: run.as_ref().map_or(0, |run| run.steps), run, allowed_steps }
        };
        states.iter().zip(objections).map(attempt).collect()
    }

    pub fn verdict(&mut self, state: &State, attempt: Attempt) -> Verdict {
        let verdict = attempt.run.and_then(|run| self.compare(state, run, attempt.allowed_steps));
        // States are built with their foreign keys whole, so only those that could be findings are checked.
        let checked = verdict.and_then(|verdict| match verdict {
            Verdict::Same(_) => Ok(verdict),
            _ => self.admit_whole(state).map(|()| verdict),
        });
        checked.unwrap_or_else(Verdict::Rejected)
    }

    /// Whether a state is valid, whatever the queries make of it.
    pub fn validate(&mut self, state: &State) -> Result<(), Rejection> {
        let steps = self.problem.limits.steps;
        self.objections(&[(state, steps)]).swap_remove(0).map_or(Ok(()), Err)?;
        self.run(state, steps, &[])?;
        self.admit_whole(state)
    }

    /// The rows that the queries saw when `state` was last judged.
    pub fn rows_at_rest<'s>(&'s self, state: &'s State) -> &'s State {
        self.triggered_rows.as_ref().unwrap_or(state)
    }

    /// What the reference returns on an empty database, valid or not, if it is a query.
    pub fn idle_reference(&mut self) -> Option<Output> {
        let empty = self.rehearsal.is_none().then(|| self.problem.scope.empty_state())?;
        self.sandbox.run_one(Trial::of(&empty, self.problem.limits.steps), &QUERIES[..1]).outputs.pop()
    }

    /// Takes text made from the query of that side.
    pub fn prepare(&mut self, side: usize, sql: &str) -> Result<Handle, Failure> {
        self.sandbox.prepare_beside(side, sql)
    }

    /// Runs other statements on the state that was last judged.
    pub fn run(&mut self, state: &State, steps: u64, statements: &[Handle]) -> Result<Vec<Output>, Failure> {
        let trial = Trial::of(self.triggered_rows.as_ref().unwrap_or(state), steps);
        self.sandbox.run_one(trial, statements).into_result()
    }

    /// Runs other queries on any state, as it is. Each comes with the side that it stands for.
    pub fn run_texts(&mut self, state: &State, texts: &[(usize, &str)]) -> Result<Vec<Output>, Failure> {
        let statements =
            texts.iter().map(|&(side, sql)| self.prepare(side, sql)).collect::<Result<Vec<_>, _>>()?;
        self.sandbox.run_one(Trial::of(state, self.problem.limits.steps), &statements).into_result()
    }

    /// What the predicates of watched statements do on the state that was last judged.
    pub fn watch(&mut self, state: &State, steps: u64, statements: &[Handle]) -> Option<Vec<Sighting>> {
        self.sandbox.watch(Trial::of(self.triggered_rows.as_ref().unwrap_or(state), steps), statements)
    }

    /// The same on any state, as it is.
    pub fn watch_as_it_is(&mut self, state: &State, statements: &[Handle]) -> Option<Vec<Sighting>> {
        self.sandbox.watch(Trial::of(state, self.problem.limits.steps / SHARE_FOR_A_LOOK), statements)
    }

    pub fn watching_cost(&self) -> usize {
        self.sandbox.watching_cost()
    }

    /// How firm the difference is that [`Oracle::judge`] has just found on `state`.
    pub fn firmness(
        &mut self,
        state: &State,
        outputs: &[Output; 2],
        effort: Effort,
    ) -> Result<Firmness, Rejection> {
        let firmness = self.test_ties(state, outputs, effort);
        let is_excused = firmness.grade > Grade::Tie
            && match self.problem.candidate_must_finish {
                true => self.reference_gives_way(state, &outputs[0]),
                false => !self.holds_on_other_versions(state),
            };
        if is_excused {
            return Err(Rejection::VersionDependent);
        }
        Ok(firmness)
    }

    fn test_ties(&mut self, state: &State, outputs: &[Output; 2], effort: Effort) -> Firmness {
        let at_rest = self.triggered_rows.as_ref().unwrap_or(state);
        match &mut self.rehearsal {
            Some(rehearsal) => {
                Firmness::of_writes(rehearsal.leave_choices(&mut *self.sandbox, at_rest, effort))
            }
            None => ties::test(self.problem, &mut *self.sandbox, at_rest, outputs, effort),
        }
    }

    /// Whether the queries agree on another version because the reference returns something else there. What the
    /// candidate alone does there, by failing or by changing, excuses nothing.
    fn reference_gives_way(&mut self, state: &State, here: &Output) -> bool {
        let (comparison, gives_way) = (&self.problem.comparison, Cell::new(false));
        self.sandbox.holds_on_other_versions(self.triggered_rows.as_ref().unwrap_or(state), &|there| {
            gives_way.set(comparison.same(&there[0], &there[1]) && !comparison.whole().same(here, &there[0]));
            !gives_way.get()
        });
        gives_way.get()
    }

    /// Queries must differ there too. The shadows of writes must return what they do here.
    fn holds_on_other_versions(&mut self, state: &State) -> bool {
        let (at_rest, comparison) = (self.triggered_rows.as_ref().unwrap_or(state), &self.problem.comparison);
        let trial = Trial::of(at_rest, self.problem.limits.steps);
        let shadows = self.rehearsal.is_some().then(|| self.sandbox.run_one(trial, &QUERIES).outputs);
        self.sandbox.holds_on_other_versions(at_rest, &|there| match &shadows {
            Some(here) => here.iter().zip(there).all(|(a, b)| comparison.whole().same(a, b)),
            None => !comparison.same(&there[0], &there[1]),
        })
    }

    /// Whether the queries agree on a state, though only the reference has just one legal result there.
    pub fn is_looser_on(&mut self, state: &State) -> bool {
        let Verdict::Same(outputs) = self.judge(state) else { return false };
        self.test_ties(state, &outputs, Effort::Quick).is_looser
    }

    /// Why a constraint refused only the reference's write on some state, if one did.
    pub fn lone_refusal(&self) -> Option<&Failure> {
        self.rehearsal.as_ref()?.lone_refusal.as_ref()
    }

    /// Whether the outputs are known to agree once any one row of a table is gone.
    pub fn needs_each_row(&mut self, state: &State, table: usize) -> bool {
        let agree = |outputs: &[Output]| self.problem.comparison.same(&outputs[0], &outputs[1]);
        !self.has_triggers
            && self.rehearsal.is_none()
            && self.sandbox.holds_without_each_row(state, table, &agree)
    }

    pub fn is_same_program(&mut self) -> bool {
        let words = |sql| self.problem.dialect().scan(sql).map(|token| token.text).collect_vec();
        match &self.problem.writes {
            Some(writes) => writes.texts().into_iter().map(words).all_equal(),
            None => self.sandbox.is_same_program(),
        }
    }

    pub fn steps_spent(&self) -> u64 {
        self.sandbox.steps_spent() + self.rehearsal.as_ref().map_or(0, Rehearsal::steps_spent)
    }

    /// Why the triggers or the rules turn each state away, if they do.
    fn objections(&mut self, states: &[(&State, u64)]) -> Batch<Option<Rejection>> {
        if let ([(state, _)], true) = (states, self.has_triggers) {
            let settled = self.sandbox.settle(state);
            let is_kept = |at_rest: &State| {
                at_rest.tables.iter().zip(&state.tables).all(|(a, b)| a.iter().counts() == b.iter().counts())
            };
            self.triggers_have_acted = self.triggers_have_acted
                || settled
                    .as_ref()
                    .map_or_else(|_| self.sandbox.admit_whole(state).is_ok(), |at_rest| !is_kept(at_rest));
            match settled {
                Ok(at_rest) => self.triggered_rows = Some(at_rest),
                Err(failure) => return smallvec![Some(failure.into())],
            }
        }
        if self.rigor < Rigor::Full || self.problem.rules.is_empty() {
            return states.iter().map(|_| None).collect();
        }
        let trials = states
            .iter()
            .map(|&(state, steps)| Trial::of(self.triggered_rows.as_ref().unwrap_or(state), steps));
        let runs = self.sandbox.run(&trials.collect::<Vec<_>>(), &self.rule_queries);
        runs.into_iter().map(|run| self.objection(run)).collect()
    }

    fn objection(&self, run: Run) -> Option<Rejection> {
        let assertions = &self.problem.assertions;
        let broken = |at: usize| Some(Rejection::Invalid(assertions[at].reason.clone()));
        if let Some(at) = run.outputs.iter().take(assertions.len()).position(|breaches| !breaches.is_empty())
        {
            return broken(at);
        }
        match run.failure {
            Some(failure)
                if run.is_loaded && run.outputs.len() < assertions.len() && !is_unfinished(&failure) =>
            {
                broken(run.outputs.len())
            }
            Some(failure) => Some(failure.into()),
            None if self.problem.rules.see_whole_rows() => self
                .problem
                .rules
                .objection(&self.problem.scope, &self.whole_tables(&run.outputs[assertions.len()..]))
                .map(Rejection::Invalid),
            None => None,
        }
    }

    fn whole_tables(&self, listings: &[Output]) -> Vec<TableRows> {
        let scope = &self.problem.scope;
        let whole = |name: &String| {
            let mut whole = TableRows { name: name.clone(), columns: Vec::new(), rows: Vec::new() };
            if let Some(at) = scope.tables.iter().position(|scoped| scoped.table.name == *name) {
                whole.columns =
                    scope.tables[at].table.columns.iter().map(|column| column.name.clone()).collect();
                whole.rows = listings[at].to_rows();
            }
            whole
        };
        self.problem.table_names.iter().map(whole).collect()
    }

    fn compare(&mut self, state: &State, mut run: Run, steps: u64) -> Result<Verdict, Rejection> {
        let comparison = &self.problem.comparison;
        let outputs = match (run.failure, run.outputs.pop(), run.outputs.pop()) {
            (None, Some(candidate), Some(reference)) => [reference, candidate],
            (Some(failure), Some(reference), _)
                if !is_unfinished(&failure)
                    || (self.problem.candidate_must_finish && failure.category != Category::Deadline) =>
            {
                return Ok(Verdict::CandidateFails(reference, failure));
            }
            (Some(failure), ..) if run.is_loaded && !is_unfinished(&failure) => {
                return Err(Rejection::ReferenceFails(failure));
            }
            (failure, ..) => {
                return Err(failure.map_or(Rejection::Invalid("it was not run".to_owned()), Rejection::from));
            }
        };
        let trial = Trial::of(self.triggered_rows.as_ref().unwrap_or(state), steps);
        let agree_as_written = |sandbox: &mut (dyn Sandbox + 'a)| {
            !self.as_written.is_empty()
                && matches!(&sandbox.run_one(trial, &self.as_written).outputs[..], [a, b] if comparison.same(a, b))
        };
        let is_same = comparison.same(&outputs[0], &outputs[1])
            || (comparison.order_compared
                && self.order_probes.excuse(self.problem, &mut *self.sandbox, trial, &outputs))
            || agree_as_written(&mut *self.sandbox);
        Ok(if is_same { Verdict::Same(outputs) } else { Verdict::Differs(outputs) })
    }

    fn admit_whole(&mut self, state: &State) -> Result<(), Rejection> {
        Ok(self.sandbox.admit_whole(self.triggered_rows.as_ref().unwrap_or(state))?)
    }
}
