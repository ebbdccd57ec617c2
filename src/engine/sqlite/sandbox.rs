//! SQLite's side of the seam: one replica for the search, and others that are built when a question needs them.

use super::keys::orphan_query;
use super::replica::{Flavor, Replica};
use super::ties::Ties;
use super::versions::Older;
use crate::data::state::{Output, State};
use crate::engine::failure::Failure;
use crate::engine::sandbox::{Collector, Effort, Handle, Plan, Reach, Run, Sandbox, Sighting, Trial};

pub struct SqliteSandbox<'a> {
    plan: Plan<'a>,
    main: Replica,
    /// For each handle that we gave out, the replica's own. The queries under test come first.
    statements: Vec<Handle>,
    triggered: Option<Replica>,
    orphan_queries: Vec<Handle>,
    ties: Option<Ties>,
    older: Older,
}

impl<'a> SqliteSandbox<'a> {
    pub fn new(plan: Plan<'a>) -> Result<Self, Failure> {
        let mut main = Replica::new(&plan, Flavor::Faithful)?;
        let statements =
            plan.queries.iter().map(|query| main.prepare(query.sql)).collect::<Result<_, _>>()?;
        let (triggered, orphan_queries, ties, older) = Default::default();
        Ok(Self { plan, main, statements, triggered, orphan_queries, ties, older })
    }

    fn hold(&mut self, state: &State) -> Result<(), Failure> {
        if state.tables.is_empty() {
            Ok(())
        } else {
            self.main.load_only(state, |table| !self.plan.bystanders[table])
        }
    }

    fn attempt(&mut self, trial: &Trial<'_>, statements: &[Handle], run: &mut Run) -> Result<(), Failure> {
        self.main.limit_steps(trial.steps);
        self.hold(trial.state)?;
        (run.is_loaded, run.outputs) = (true, Vec::with_capacity(statements.len()));
        for &statement in statements {
            let before = self.main.steps_spent();
            run.outputs.push(self.main.run_with(self.statements[statement.0], trial.parameters)?);
            if let Some(fairness) = trial.fairness.filter(|_| run.outputs.len() == 1) {
                self.main.limit_steps(
                    fairness.steps + fairness.share_of_first * (self.main.steps_spent() - before),
                );
            }
        }
        Ok(())
    }
}

impl Sandbox for SqliteSandbox<'_> {
    fn prepare(&mut self, sql: &str) -> Result<Handle, Failure> {
        self.statements.push(self.main.prepare(sql)?);
        Ok(Handle(self.statements.len() - 1))
    }

    fn batch_size(&self) -> usize {
        1
    }

    fn run(&mut self, trials: &[Trial<'_>], statements: &[Handle]) -> Vec<Run> {
        let run = |trial: &Trial<'_>| {
            let (mut run, before) = (Run::default(), self.main.steps_spent());
            run.failure = self.attempt(trial, statements, &mut run).err();
            Run { steps: self.main.steps_spent() - before, ..run }
        };
        trials.iter().map(run).collect()
    }

    fn settle(&mut self, state: &State) -> Result<State, Failure> {
        let triggered = match &mut self.triggered {
            Some(triggered) => triggered,
            none => none.insert(Replica::new(&self.plan, Flavor::Triggered)?),
        };
        triggered.load(state)?;
        triggered.read_back(self.plan.scope)
    }

    fn admit_whole(&mut self, state: &State) -> Result<(), Failure> {
        self.main.limit_steps(self.plan.limits.steps);
        self.main.load(state)?;
        let scope = self.plan.scope;
        for (at, link) in scope.links.iter().enumerate().filter(|_| !self.plan.is_lax) {
            if self.orphan_queries.len() == at {
                self.orphan_queries.push(self.main.prepare(&orphan_query(scope, link))?);
            }
            if !self.main.run(self.orphan_queries[at])?.is_empty() {
                return Err(Failure::orphan(scope, link));
            }
        }
        Ok(())
    }

    fn watch(&mut self, trial: Trial<'_>, statements: &[Handle]) -> Option<Vec<Sighting>> {
        for &statement in statements {
            // What was seen before a failure still counts.
            let _ = self.attempt(&trial, &[statement], &mut Run::default());
        }
        Some(self.main.instruments.take_sightings())
    }

    fn watching_cost(&self) -> usize {
        1
    }

    fn alternatives(&mut self, state: &State, effort: Effort, results: &mut dyn Collector) -> Vec<Reach> {
        self.main.limit_steps(self.plan.limits.steps);
        if self.hold(state).is_err() {
            return vec![Reach::Unknown; self.plan.queries.len()];
        }
        let ties = self.ties.get_or_insert_with(|| Ties::new(&self.plan, &mut self.main));
        ties.collect(&self.plan, &mut self.main, state, effort, results)
    }

    fn holds_on_other_versions(&mut self, state: &State, test: &dyn Fn(&[Output]) -> bool) -> bool {
        self.older.confirm(&self.plan, state, test)
    }

    fn holds_without_each_row(
        &mut self,
        state: &State,
        table: usize,
        test: &dyn Fn(&[Output]) -> bool,
    ) -> bool {
        let (plan, queries) = (&self.plan, &self.statements[..self.plan.queries.len()]);
        let holds = |replica: &mut Replica| {
            !plan.limits.is_overdue() && replica.run_all(queries).is_ok_and(|all| test(&all))
        };
        self.main.limit_steps(plan.limits.steps);
        !plan.reads_rowids()
            && self.main.load(state).is_ok()
            && self.main.without_each_row(&plan.scope.tables[table].table.name, holds) == Some(true)
    }

    fn is_same_program(&mut self) -> bool {
        let mut listings =
            self.plan.queries.iter().map(|query| self.main.query(&format!("EXPLAIN {}", query.sql)).ok());
        // The listing shows a blob only up to its first zero byte.
        let is_whole =
            |listing: &Output| listing.rows().all(|row| row[1].as_str() != Some("Blob") || row[5].is_null());
        let first = listings.next().flatten().filter(is_whole);
        first.is_some() && listings.all(|other| other == first)
    }

    fn steps_spent(&self) -> u64 {
        self.main.steps_spent() + self.ties.as_ref().map_or(0, Ties::steps_spent)
    }
}
