//! Finds out whether a difference is firm, by collecting the other results that each query may legally return.
//!
//! Rows are loaded in other orders into tables without keys, which changes bare columns and `group_concat`.
//! Copies of the queries with a last sort key of ours change what LIMIT and ROW_NUMBER do with ties.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashSet;

use super::{Problem, Rigor};

use crate::data::state::{Output, State};
use crate::engine::{Flavor, Handle, Sandbox};
use crate::sql::ddl;
use crate::sql::query::rivals;
use crate::sql::query::variants::{self, Edit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// Some legal results agree, or there are too many to be sure that none do.
    Tie,
    /// The reference has one legal result. The candidate returned another, but could have returned that one.
    Weak,
    /// No legal result of one is a legal result of the other.
    Strong,
}

#[derive(Clone, Copy, Debug)]
pub struct Firmness {
    pub grade: Grade,
    /// Whether each query has more than one legal result.
    pub ambiguous: [bool; 2],
    /// Whether every order of the rows and every tie-break was tried.
    pub exhaustive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Enough to steer by. It stops at the first sign of a tie.
    Quick,
    /// Enough to report.
    Full,
}

impl Effort {
    fn trials(self, rows: usize) -> usize {
        match self {
            Self::Quick if rows > 200 => 4,
            Self::Quick => 12,
            // A rare tie-break gets rarer with more rows, until the cost of each trial takes over.
            Self::Full => (16 * rows).clamp(32, 256).min((50_000 / rows.max(1)).max(32)),
        }
    }

    /// A join without indexes takes quadratic time, so past this many steps the indexed tables take over.
    fn keyless_steps(self) -> u64 {
        if self == Self::Quick { 300_000 } else { 5_000_000 }
    }

    /// Up to how many things every order is tried.
    fn permuted(self) -> usize {
        if self == Self::Quick { 3 } else { 4 }
    }
}

/// A sandbox with each query as written and with our tie-break, where it takes them.
struct Lab {
    sandbox: Sandbox,
    plain: [Option<Handle>; 2],
    tied: [Option<Handle>; 2],
    rivals: [Vec<Handle>; 2],
}

impl Lab {
    fn new(problem: &Problem<'_>, flavor: Flavor<'_>, rigor: Rigor) -> Option<Self> {
        let mut sandbox =
            Sandbox::new(&problem.scope, flavor, rigor == Rigor::AsObserved, problem.limits).ok()?;
        let plain = problem.texts().map(|sql| sandbox.prepare(sql).ok());
        let keeps_collations = problem.has_collations();
        let tied = [0, 1].map(|side| {
            let (sql, order_matters) =
                (&problem.queries[side].sql, problem.comparison.order_compared && problem.sorted[side]);
            prepare_edited(&mut sandbox, sql, variants::tie_edits(sql, order_matters, keeps_collations))
                .or(plain[side])
        });
        let rivals = problem.texts().map(|sql| {
            rivals::of(sql, keeps_collations).iter().filter_map(|rival| sandbox.prepare(rival).ok()).collect()
        });
        Some(Self { sandbox, plain, tied, rivals })
    }

    fn keyless(problem: &Problem<'_>, rigor: Rigor) -> Option<Self> {
        // Without its key, a table's rowid is no longer its id.
        if problem.reads_rowids() {
            return None;
        }
        let views = problem.scope.views.iter().map(|view| view.sql.clone()).collect_vec();
        let cut_views = views.iter().map(|sql| with_tied_body(sql, problem.has_collations())).collect_vec();
        let works = |lab: &Self| lab.plain.iter().all(Option::is_some);
        [cut_views, views]
            .iter()
            .dedup()
            .find_map(|views| Self::new(problem, Flavor::Keyless { views }, rigor).filter(works))
    }

    /// Adds what both queries return on `state`. Returns how many rows asked for a tie-break, or `None`
    /// if a limit got in the way.
    fn sample(&mut self, state: &State, permuted: usize, legal: &mut Legal<'_>) -> Option<usize> {
        self.sandbox.load(state).ok()?;
        let mut most_asked = 0;
        for side in 0..2 {
            let asked = self.run(side, self.tied[side]?, &[], legal)?;
            most_asked = most_asked.max(asked);
            if self.tied[side] != self.plain[side] {
                self.run(side, self.plain[side]?, &[], legal)?;
            }
            for rival in self.rivals[side].clone() {
                self.run(side, rival, &[], legal)?;
            }
            if (2..=permuted).contains(&asked) {
                for ranks in (0..asked).permutations(asked) {
                    most_asked = most_asked.max(self.run(side, self.tied[side]?, &ranks, legal)?);
                }
            }
        }
        Some(most_asked)
    }

    fn run(&mut self, side: usize, query: Handle, ranks: &[usize], legal: &mut Legal<'_>) -> Option<usize> {
        self.sandbox.instruments.script_ties(ranks);
        match self.sandbox.run(query) {
            Ok(output) => legal.add(side, output),
            Err(failure) if failure.category.is_limit() => return None,
            // In another order, a query may reach a row on which it fails. That is no result.
            Err(_) => {}
        }
        Some(self.sandbox.instruments.ranks_asked())
    }
}

fn with_tied_body(view: &str, keeps_collations: bool) -> String {
    let Some((_, body)) = ddl::view_parts(view) else { return view.to_owned() };
    let head = &view[..view.len() - body.len()];
    format!("{head}{}", variants::apply(body, &variants::tie_edits(body, false, keeps_collations)))
}

/// Prepares the query with as many of the edits as SQLite takes, if there are any.
fn prepare_edited(sandbox: &mut Sandbox, sql: &str, edits: Vec<Edit>) -> Option<Handle> {
    if edits.is_empty() {
        return None;
    }
    sandbox.prepare(&variants::apply(sql, &edits)).ok().or_else(|| {
        let (mut kept, mut handle) = (Vec::new(), None);
        for edit in edits {
            kept.push(edit);
            match sandbox.prepare(&variants::apply(sql, &kept)) {
                Ok(prepared) => handle = Some(prepared),
                Err(_) => drop(kept.pop()),
            }
        }
        handle
    })
}

/// Each lab is built when it is first needed.
#[derive(Default)]
pub struct Labs {
    keyless: Option<Option<Lab>>,
    reversed: Option<Option<Lab>>,
}

impl Labs {
    pub fn steps_spent(&self) -> u64 {
        [&self.keyless, &self.reversed]
            .into_iter()
            .flatten()
            .flatten()
            .map(|lab| lab.sandbox.steps_spent())
            .sum()
    }

    pub fn test(
        &mut self,
        problem: &Problem<'_>,
        rigor: Rigor,
        state: &State,
        actual: &[Output; 2],
        effort: Effort,
    ) -> Firmness {
        let mut legal = Legal::new(problem, actual);
        let trials = effort.trials(state.row_count());
        let every_order = all_orders(state, effort.permuted());
        let mut exhaustive = every_order.is_some();
        let orders = every_order.unwrap_or_else(|| telling_orders(problem, state, effort));
        let (mut random, mut last_news, mut finished) = (ChaCha8Rng::seed_from_u64(0), 0, true);
        let (mut use_keyless, keyless_steps) = (true, self.steps_spent() + effort.keyless_steps());
        let mut trial = 0;
        while trial < orders.len() + if exhaustive { 0 } else { trials } {
            let shuffled = orders.get(trial).cloned().unwrap_or_else(|| shuffled(state, &mut random));
            let (known, permuted) = (legal.count(), if exhaustive { effort.permuted() } else { 0 });
            use_keyless &= self.steps_spent() < keyless_steps;
            let keyless = self
                .keyless
                .get_or_insert_with(|| Lab::keyless(problem, rigor))
                .as_mut()
                .filter(|_| use_keyless);
            let mut asked = keyless.and_then(|lab| lab.sample(&shuffled, permuted, &mut legal));
            // Without indexes, a large join can pass the step limit.
            use_keyless = asked.is_some();
            if !use_keyless {
                let reversed =
                    self.reversed.get_or_insert_with(|| Lab::new(problem, Flavor::Reversed, rigor));
                asked = reversed.as_mut().and_then(|lab| lab.sample(&shuffled, permuted, &mut legal));
            }
            finished &= asked.is_some();
            exhaustive &= use_keyless && asked.is_some_and(|asked| asked <= permuted);
            trial += 1;
            if legal.count() > known {
                last_news = trial;
            }
            if !finished || (effort == Effort::Quick && legal.grade(true) == Grade::Tie) {
                break;
            }
        }
        let grade = if finished { legal.grade(exhaustive || last_news * 2 <= trial) } else { Grade::Tie };
        Firmness { grade, ambiguous: legal.ambiguous(), exhaustive }
    }
}

/// The state in every order of its rows, if those are no more than the orders of `permuted` things.
fn all_orders(state: &State, permuted: usize) -> Option<Vec<State>> {
    let orders_of = |count: usize| (1..=count.min(10)).product::<usize>();
    let orders =
        state.tables.iter().try_fold(1_usize, |orders, rows| orders.checked_mul(orders_of(rows.len())))?;
    let tables = state.tables.iter().map(|rows| rows.iter().cloned().permutations(rows.len()));
    (orders <= orders_of(permuted))
        .then(|| tables.multi_cartesian_product().map(|tables| State { tables }).collect())
}

/// The state backwards, and sorted by each column: extremes that shuffling many rows would hardly reach.
fn telling_orders(problem: &Problem<'_>, state: &State, effort: Effort) -> Vec<State> {
    let mut backwards = state.clone();
    backwards.tables.iter_mut().for_each(|rows| rows.reverse());
    let mut orders = vec![backwards];
    let scope = &problem.scope;
    let varied = scope
        .column_ids()
        .filter(|&id| scope.tables[id.table].named[id.column] && !state.values(id).all_equal());
    for id in varied.take(if effort == Effort::Full { 12 } else { 0 }) {
        let mut sorted = state.clone();
        sorted.tables[id.table].sort_by(|a, b| a[id.column].sql_cmp(&b[id.column]));
        orders.push(sorted.clone());
        sorted.tables[id.table].reverse();
        orders.push(sorted);
    }
    orders
}

fn shuffled(state: &State, random: &mut ChaCha8Rng) -> State {
    let mut copy = state.clone();
    copy.tables.iter_mut().for_each(|rows| rows.shuffle(random));
    copy
}

/// How the legal results seen so far compare, as bags or as sequences.
#[derive(Default)]
struct View {
    results: [Vec<Output>; 2],
    known: [FxHashSet<Output>; 2],
    varies: [bool; 2],
    meets: bool,
}

impl View {
    fn add(&mut self, side: usize, output: Output, same: impl Fn(&Output, &Output) -> bool) {
        if self.known[side].contains(&output) {
            return;
        }
        self.known[side].insert(output.clone());
        // Results that differ only by rounding noise are one result.
        if self.results[side].first().is_some_and(|first| same(first, &output)) {
            return;
        }
        self.varies[side] = !self.results[side].is_empty();
        self.meets = self.meets || self.results[1 - side].iter().any(|other| same(other, &output));
        self.results[side].push(output);
    }

    /// Whether the sizes alone keep the sides apart, however many results are still unseen.
    fn differs_in_shape(&self) -> bool {
        let shape = |output: &Output| (output.len(), if output.is_empty() { 0 } else { output.width });
        let [reference, candidate] =
            self.results.each_ref().map(|results| results.iter().map(shape).all_equal_value().ok());
        reference.zip(candidate).is_some_and(|(reference, candidate)| reference != candidate)
    }

    fn grade(&self, saw_all: bool, reference_is_determined: bool) -> Grade {
        match () {
            _ if !self.meets && (saw_all || self.differs_in_shape()) => Grade::Strong,
            _ if reference_is_determined && !self.varies[0] => Grade::Weak,
            _ => Grade::Tie,
        }
    }
}

struct Legal<'a> {
    problem: &'a Problem<'a>,
    bags: View,
    sequences: View,
    /// Whether the results as they came have the same rows, and so differ only in order.
    is_reordered: bool,
}

impl<'a> Legal<'a> {
    fn new(problem: &'a Problem<'a>, actual: &[Output; 2]) -> Self {
        let comparison = &problem.comparison;
        let is_reordered = comparison.same_bag(&actual[0], &actual[1]);
        let mut legal = Self { problem, bags: View::default(), sequences: View::default(), is_reordered };
        for (side, output) in actual.iter().enumerate() {
            legal.sequences.add(side, output.clone(), |a, b| comparison.same_sequence(a, b));
            legal.add(side, output.clone());
        }
        legal
    }

    fn add(&mut self, side: usize, output: Output) {
        let comparison = &self.problem.comparison;
        self.bags.add(side, comparison.canonical(&output), |a, b| comparison.same_bag(a, b));
        // A query without ORDER BY promises no order, so it gets no credit for a lucky one.
        if self.is_reordered && self.problem.sorted[side] {
            self.sequences.add(side, output, |a, b| comparison.same_sequence(a, b));
        }
    }

    fn view(&self) -> &View {
        if self.is_reordered { &self.sequences } else { &self.bags }
    }

    fn count(&self) -> usize {
        self.view().results.iter().map(Vec::len).sum()
    }

    fn grade(&self, saw_all: bool) -> Grade {
        match self.problem.sorted {
            [false, false] if self.is_reordered => Grade::Tie,
            [reference_is_sorted, _] => self.view().grade(saw_all, reference_is_sorted || !self.is_reordered),
        }
    }

    fn ambiguous(&self) -> [bool; 2] {
        [0, 1].map(|side| self.view().varies[side] || (self.is_reordered && !self.problem.sorted[side]))
    }
}
