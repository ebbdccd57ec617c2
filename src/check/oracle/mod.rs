//! One state in, one verdict out: admit it, run both queries, compare, and test the ties.
//!
//! The search, the shrinker and the confirmation all ask here, so they cannot disagree about what a finding is.

mod order;
mod ties;
mod versions;

pub use order::is_tie_order;
pub use ties::{Effort, Firmness, Grade};

use crate::check::rules::{Rules, VettedAssertion};
use crate::data::compare::Comparison;
use crate::data::schema::{Scope, ScopedTable};
use crate::data::state::{Output, State, TableRows};
use crate::engine::{self, Category, Failure, Flavor, Handle, Limits, Sandbox, Vetted};
use crate::sql::query::Model;
use crate::sql::tokens;

/// A candidate that must finish has this many steps on a state of up to this many rows, and more if the reference
/// needs many. On larger states an honest query may be slow.
const FAIR_STEPS: u64 = 500_000;
const FAIR_ROWS: usize = 24;
const STEPS_OF_REFERENCE: u64 = 50;

/// Everything that is fixed while one pair of queries is checked.
pub struct Problem<'a> {
    pub scope: Scope,
    pub queries: [Vetted; 2],
    /// The user's own queries, if the rule of comparison edited them. A difference must show in these too.
    pub as_written: Option<[Vetted; 2]>,
    /// Whether each query has a top-level ORDER BY.
    pub sorted: [bool; 2],
    pub comparison: Comparison,
    pub rules: &'a Rules,
    pub assertions: Vec<VettedAssertion>,
    /// Every table of the database, which is what rules are shown.
    pub table_names: Vec<String>,
    pub limits: Limits,
    /// Whether it counts as a failure of the candidate if it alone overflows or passes a limit on a small state.
    pub candidate_must_finish: bool,
}

impl Problem<'_> {
    pub fn texts(&self) -> [&str; 2] {
        self.queries.each_ref().map(|query| query.sql.as_str())
    }

    pub fn model(&self) -> Model {
        let assertions: Vec<&str> =
            self.assertions.iter().map(|assertion| assertion.query.sql.as_str()).collect();
        Model::new(&self.scope, self.texts(), &assertions)
    }

    /// Whether either query, or a view or generated column that they may use, has one of `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let views = self.scope.views.iter().map(|view| view.sql.as_str());
        let columns = self.scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
        let generated = columns.filter_map(|column| column.generated.as_deref());
        views.chain(generated).chain(self.texts()).any(|sql| tokens::mentions(sql, words))
    }

    fn reads_rowids(&self) -> bool {
        self.mentions(&["rowid", "_rowid_", "oid"])
    }

    fn has_collations(&self) -> bool {
        let mut columns = self.scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
        columns.any(|column| column.collation.is_some()) || self.mentions(&["COLLATE"])
    }
}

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
    /// The difference would not show on other versions of SQLite.
    VersionDependent,
}

impl std::fmt::Display for Rejection {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid(reason) => out.write_str(reason),
            Self::ReferenceFails(failure) => write!(out, "reference fails: {failure}"),
            Self::Unfinished(failure) => write!(out, "unfinished: {failure}"),
            Self::VersionDependent => out.write_str("the difference depends on the version of SQLite"),
        }
    }
}

fn is_unfinished(failure: &Failure) -> bool {
    failure.category.is_limit() || failure.category == Category::Overflow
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

/// A sandbox with both queries prepared.
struct Runner {
    sandbox: Sandbox,
    queries: [Handle; 2],
}

impl Runner {
    fn new(problem: &Problem<'_>, flavor: Flavor<'_>, rigor: Rigor) -> Result<Self, Failure> {
        let mut sandbox = Sandbox::new(&problem.scope, flavor, rigor == Rigor::AsObserved, problem.limits)?;
        let [reference, candidate] = problem.texts().map(|sql| sandbox.prepare(sql));
        Ok(Self { sandbox, queries: [reference?, candidate?] })
    }

    fn run_both(&mut self) -> [Result<Output, Failure>; 2] {
        self.queries.map(|query| self.sandbox.run(query))
    }

    /// The same, with the candidate under a limit of its own.
    fn run_fairly(&mut self) -> [Result<Output, Failure>; 2] {
        let (limit, before) = (self.sandbox.step_limit(), self.sandbox.steps_spent());
        let reference = self.sandbox.run(self.queries[0]);
        let own = if reference.is_ok() {
            FAIR_STEPS + STEPS_OF_REFERENCE * (self.sandbox.steps_spent() - before)
        } else {
            limit
        };
        self.sandbox.limit_steps(own);
        let candidate = self.sandbox.run(self.queries[1]);
        self.sandbox.limit_steps(limit);
        [reference, candidate]
    }
}

pub struct Oracle<'a> {
    pub problem: &'a Problem<'a>,
    pub rigor: Rigor,
    main: Runner,
    triggered: Option<Sandbox>,
    /// What the triggers made of the last state.
    triggered_rows: Option<State>,
    as_written: Vec<Handle>,
    assertions: Vec<Handle>,
    orphan_queries: Vec<Handle>,
    /// For each table, whether it is only there to hold parents, so that it is only loaded for a difference.
    is_deferred: Vec<bool>,
    order_probes: order::Probes,
    tie_labs: ties::Labs,
    older: versions::Older,
}

impl<'a> Oracle<'a> {
    pub fn new(problem: &'a Problem<'a>, rigor: Rigor) -> Result<Self, Failure> {
        let mut main = Runner::new(problem, Flavor::Faithful, rigor)?;
        let has_triggers = rigor == Rigor::Full && problem.scope.triggers().next().is_some();
        let triggered =
            has_triggers.then(|| Sandbox::new(&problem.scope, Flavor::Triggered, false, problem.limits));
        let as_written = problem.as_written.iter().flatten().map(|query| main.sandbox.prepare(&query.sql));
        let as_written = as_written.collect::<Result<_, _>>()?;
        let assertions =
            problem.assertions.iter().map(|assertion| main.sandbox.prepare(&assertion.query.sql));
        let is_bystander = |scoped: &ScopedTable| {
            let is_plain =
                scoped.table.checks.is_empty() && scoped.table.indexes.iter().all(|index| !index.unique);
            is_plain && !scoped.queried && !has_triggers && problem.rules.is_empty()
        };
        Ok(Self {
            problem,
            rigor,
            as_written,
            assertions: assertions.collect::<Result<_, _>>()?,
            main,
            triggered: triggered.transpose()?,
            triggered_rows: None,
            orphan_queries: Vec::new(),
            is_deferred: problem.scope.tables.iter().map(is_bystander).collect(),
            order_probes: order::Probes::default(),
            tie_labs: ties::Labs::default(),
            older: versions::Older::default(),
        })
    }

    pub fn judge(&mut self, state: &State) -> Verdict {
        let verdict = self.admit(state).and_then(|()| self.compare(state));
        // States are built with their foreign keys whole, so SQLite only checks those that could be findings.
        let checked = verdict.and_then(|verdict| match verdict {
            Verdict::Same(_) => Ok(verdict),
            _ => self.check_whole(state).map(|()| verdict),
        });
        checked.unwrap_or_else(Verdict::Rejected)
    }

    /// Whether a state is valid, whatever the queries make of it.
    pub fn validate(&mut self, state: &State) -> Result<(), Rejection> {
        self.admit(state).and_then(|()| self.check_whole(state))
    }

    /// The sandbox that holds the state last judged, for a closer look at it.
    pub fn sandbox(&mut self) -> &mut Sandbox {
        &mut self.main.sandbox
    }

    /// The rows that the queries saw when `state` was last judged.
    pub fn rows_at_rest<'s>(&'s self, state: &'s State) -> &'s State {
        self.triggered_rows.as_ref().unwrap_or(state)
    }

    /// How firm the difference is that [`Oracle::judge`] has just found on `state`.
    pub fn firmness(
        &mut self,
        state: &State,
        outputs: &[Output; 2],
        effort: Effort,
    ) -> Result<Firmness, Rejection> {
        let at_rest = self.triggered_rows.as_ref().unwrap_or(state);
        let firmness = self.tie_labs.test(self.problem, self.rigor, at_rest, outputs, effort);
        if firmness.grade > Grade::Tie && !self.older.confirm(self.problem, self.rigor, at_rest) {
            return Err(Rejection::VersionDependent);
        }
        Ok(firmness)
    }

    /// Whether the outputs agree once any one row of a table is gone. It saves loading a large state for each row.
    pub fn needs_each_row(&mut self, state: &State, table: usize) -> bool {
        let (problem, queries) = (self.problem, self.main.queries);
        let agree = |sandbox: &mut Sandbox| {
            !problem.limits.is_overdue()
                && matches!(queries.map(|query| sandbox.run(query)), [Ok(a), Ok(b)] if problem.comparison.same(&a, &b))
        };
        self.triggered.is_none()
            && !problem.reads_rowids()
            && self.main.sandbox.load(state).is_ok()
            && self.main.sandbox.without_each_row(&problem.scope.tables[table].table.name, agree)
                == Some(true)
    }

    /// Whether SQLite compiles both queries to the same instructions.
    pub fn is_same_program(&self) -> bool {
        let [reference, candidate] =
            self.problem.texts().map(|sql| self.main.sandbox.query(&format!("EXPLAIN {sql}")).ok());
        // The listing shows a blob only up to its first zero byte.
        let is_whole =
            |listing: &Output| listing.rows().all(|row| row[1].as_str() != Some("Blob") || row[5].is_null());
        reference.as_ref().is_some_and(is_whole) && reference == candidate
    }

    pub fn steps_spent(&self) -> u64 {
        self.main.sandbox.steps_spent() + self.tie_labs.steps_spent()
    }

    fn admit(&mut self, state: &State) -> Result<(), Rejection> {
        if let Some(triggered) = &mut self.triggered {
            triggered.load(state)?;
            self.triggered_rows = Some(triggered.read_back(&self.problem.scope)?);
        }
        self.main
            .sandbox
            .load_only(self.triggered_rows.as_ref().unwrap_or(state), |table| !self.is_deferred[table])?;
        if self.rigor < Rigor::Full {
            return Ok(());
        }
        for (&handle, assertion) in self.assertions.iter().zip(&self.problem.assertions) {
            match self.main.sandbox.run(handle) {
                Ok(breaches) if breaches.is_empty() => {}
                Err(failure) if is_unfinished(&failure) => return Err(Rejection::Unfinished(failure)),
                _ => return Err(Rejection::Invalid(assertion.reason.clone())),
            }
        }
        if self.problem.rules.see_whole_rows() {
            let objection = self.problem.rules.objection(&self.whole_tables()?);
            return objection.map_or(Ok(()), |reason| Err(Rejection::Invalid(reason)));
        }
        Ok(())
    }

    fn whole_tables(&self) -> Result<Vec<TableRows>, Failure> {
        let scope = &self.problem.scope;
        let whole = |name: &String| {
            let mut whole = TableRows { name: name.clone(), columns: Vec::new(), rows: Vec::new() };
            if let Some(table) = scope.table_named(name).map(|at| &scope.tables[at].table) {
                whole.columns = table.columns.iter().map(|column| column.name.clone()).collect();
                whole.rows = self.main.sandbox.query(&engine::select_all(name, &whole.columns))?.to_rows();
            }
            Ok(whole)
        };
        self.problem.table_names.iter().map(whole).collect()
    }

    fn compare(&mut self, state: &State) -> Result<Verdict, Rejection> {
        let comparison = &self.problem.comparison;
        let must_finish = self.problem.candidate_must_finish && state.row_count() <= FAIR_ROWS;
        let outputs = match if must_finish { self.main.run_fairly() } else { self.main.run_both() } {
            [Ok(reference), Ok(candidate)] => [reference, candidate],
            [Ok(reference), Err(failure)] if must_finish && failure.category != Category::Deadline => {
                return Ok(Verdict::CandidateFails(reference, failure));
            }
            [Err(failure), _] | [_, Err(failure)] if is_unfinished(&failure) => {
                return Err(Rejection::Unfinished(failure));
            }
            [Err(failure), _] => return Err(Rejection::ReferenceFails(failure)),
            [Ok(reference), Err(failure)] => return Ok(Verdict::CandidateFails(reference, failure)),
        };
        let is_same = comparison.same(&outputs[0], &outputs[1])
            || (comparison.order_compared
                && self.order_probes.excuse(self.problem, &mut self.main.sandbox, &outputs))
            || self.agree_as_written();
        Ok(if is_same { Verdict::Same(outputs) } else { Verdict::Differs(outputs) })
    }

    fn agree_as_written(&mut self) -> bool {
        let outputs: Vec<_> = self.as_written.iter().map(|&query| self.main.sandbox.run(query)).collect();
        matches!(&outputs[..], [Ok(reference), Ok(candidate)] if self.problem.comparison.same(reference, candidate))
    }

    /// Loads the tables that were left out, and checks the foreign keys.
    fn check_whole(&mut self, state: &State) -> Result<(), Rejection> {
        self.main.sandbox.add_tables(state, |table| self.is_deferred[table])?;
        let scope = &self.problem.scope;
        for (at, link) in scope.links.iter().enumerate().filter(|_| self.rigor > Rigor::AsObserved) {
            if self.orphan_queries.len() == at {
                self.orphan_queries.push(self.main.sandbox.prepare(&engine::orphan_query(scope, link))?);
            }
            if !self.main.sandbox.run(self.orphan_queries[at])?.is_empty() {
                return Err(Rejection::Invalid(format!("schema: foreign key {}", scope.describe(link))));
            }
        }
        Ok(())
    }
}
