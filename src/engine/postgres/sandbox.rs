//! PostgreSQL's side of the seam for states.

use super::bench::Bench;
use super::loaded::Loaded;
use super::ties::Ties;
use crate::data::state::State;
use crate::engine::failure::Failure;
use crate::engine::sandbox::{Collector, Effort, Handle, Plan, Reach, Run, Sandbox, Sighting, Trial};
use crate::engine::server::watching::WATCHING_COST;
use crate::sql::dialect::Dialect;

/// More states to a flight save little, and each learns less from those before it.
const BATCH_SIZE: usize = 25;

pub struct PostgresSandbox<'a> {
    bench: Bench<'a>,
    ties: Option<Ties>,
}

impl<'a> PostgresSandbox<'a> {
    pub fn new(loaded: &'a Loaded, plan: Plan<'a>) -> Result<Self, Failure> {
        Ok(Self { bench: Bench::new(loaded, plan)?, ties: None })
    }
}

impl Sandbox for PostgresSandbox<'_> {
    fn prepare(&mut self, sql: &str) -> Result<Handle, Failure> {
        self.bench.prepare(sql)
    }

    fn batch_size(&self) -> usize {
        BATCH_SIZE
    }

    fn run(&mut self, trials: &[Trial<'_>], statements: &[Handle]) -> Vec<Run> {
        self.bench.run(trials, statements)
    }

    fn settle(&mut self, state: &State) -> Result<State, Failure> {
        self.bench.settle(state)
    }

    fn admit_whole(&mut self, state: &State) -> Result<(), Failure> {
        self.bench.admit_whole(state)
    }

    fn watch(&mut self, trial: Trial<'_>, statements: &[Handle]) -> Option<Vec<Sighting>> {
        self.bench.watch(trial, statements)
    }

    fn watching_cost(&self) -> usize {
        WATCHING_COST
    }

    fn alternatives(&mut self, state: &State, effort: Effort, results: &mut dyn Collector) -> Vec<Reach> {
        self.ties.get_or_insert_with(|| Ties::new(&mut self.bench)).collect(
            &self.bench,
            state,
            effort,
            results,
        )
    }

    fn is_same_program(&mut self) -> bool {
        self.bench.plan.has_same_tokens(Dialect::Postgres)
    }

    fn steps_spent(&self) -> u64 {
        self.bench.steps_spent
    }
}
