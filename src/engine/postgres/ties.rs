//! Collects the other results that a query may legally return on PostgreSQL.
//!
//! Each place that leaves a choice gets a last sort key, whose values we script. Where a choice cannot be reached in
//! that way, the answer is that the results are unknown.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::bench::{Bench, Errand};
use super::catalog::Definitions;
use super::client::Step;
use super::instruments::SCRIPT_TIES;
use crate::data::schema::{Scope, Shape};
use crate::data::state::State;
use crate::data::value::Value;
use crate::engine::sandbox::{Asked, Collector, Effort, Handle, Reach};
use crate::sql::dialect::Dialect;
use crate::sql::query::choices::Choices;
use crate::sql::query::level;

/// The built-in aggregates whose results depend on the order of their rows.
const ORDERED_AGGREGATES: [&str; 4] = ["string_agg", "array_agg", "xmlagg", "any_value"];
/// How many orders of loading are tried where no sort key reaches a choice.
const LOAD_ORDERS: usize = 6;

pub fn choices(definitions: &Definitions, sql: &str, order_matters: bool) -> Choices {
    let keeps_order = |name: &str| {
        let mut own = definitions.named(name).iter().filter_map(|&id| definitions.listing.function(id));
        ORDERED_AGGREGATES.contains(&name)
            || (name.starts_with("json") && name.contains("agg"))
            || own.any(|function| function.is_aggregate && function.sql.is_some())
    };
    Choices::of(sql, order_matters, &keeps_order)
}

/// One query under test.
#[derive(Default)]
struct Copies {
    /// With our tie-breaks, if it or a view of its has a choice.
    tied: Option<Handle>,
    /// With an aggregate over DISTINCT values in the other order.
    reversed: Vec<Handle>,
    /// Whether the tie-breaks only show that rows tie, and not what may then come of it.
    is_inexact: bool,
    has_hidden_choice: bool,
    /// Whether a function picks among rows as they come.
    follows_loading: bool,
}

pub struct Ties {
    queries: Vec<Copies>,
    /// The statements that give the views our tie-breaks.
    views: Vec<String>,
}

impl Ties {
    pub fn new(bench: &mut Bench<'_>) -> Self {
        let (loaded, limits, asked) = (bench.loaded, bench.plan.limits, bench.plan.queries.clone());
        let (mut views, mut open_views) = (Vec::new(), Vec::new());
        for view in &bench.plan.scope.views {
            let Some((_, body)) = Dialect::Postgres.view_parts(&view.sql) else { continue };
            let found = choices(&loaded.definitions, body, false);
            if !found.is_empty() {
                let head = view.sql[..view.sql.len() - body.len()].replacen("CREATE", "CREATE OR REPLACE", 1);
                let replaced = bench.runnable(&(head + &level::apply(body, &found.edits)));
                open_views.push((
                    &view.name,
                    found.is_inexact,
                    replaced.is_err() || !found.reversals.is_empty(),
                ));
                views.extend(replaced);
            }
        }
        let copies = |(at, query): (usize, Asked<'_>)| {
            let Ok(examined) = loaded.examine(query.sql, &limits) else {
                return Copies { has_hidden_choice: true, ..Copies::default() };
            };
            let (vetted, found) =
                (&examined.vetted, choices(&loaded.definitions, query.sql, query.order_matters));
            let own_views = open_views
                .iter()
                .filter(|(name, ..)| vetted.reads.iter().any(|(read, _)| read == *name))
                .collect_vec();
            let blurred = [&found.blurs[..], &found.edits].concat();
            let mut prepare = |edits: &[level::Edit]| bench.prepare(&level::apply(query.sql, edits)).ok();
            let tied = match found.edits.is_empty() {
                true => (!own_views.is_empty()).then_some(Handle(at)),
                false => prepare(&blurred).or_else(|| prepare(&found.edits)),
            };
            let reversed = found.reversals.chunks(1).filter_map(prepare).collect_vec();
            Copies {
                is_inexact: found.is_inexact
                    || !reversed.is_empty()
                    || own_views.iter().any(|(_, is_inexact, _)| *is_inexact),
                has_hidden_choice: (tied.is_none() && !found.edits.is_empty())
                    || reversed.len() < found.reversals.len()
                    || own_views.iter().any(|(.., is_hidden)| *is_hidden)
                    || vetted.routines.iter().any(|body| {
                        Dialect::Postgres
                            .statements(body)
                            .any(|own| !choices(&loaded.definitions, own.text, false).is_empty())
                    }),
                follows_loading: examined.reads_in_functions,
                tied,
                reversed,
            }
        };
        let queries = asked.into_iter().enumerate().map(copies).collect();
        Self { queries, views }
    }

    pub fn collect(
        &self,
        bench: &Bench<'_>,
        state: &State,
        effort: Effort,
        results: &mut dyn Collector,
    ) -> Vec<Reach> {
        let has_twins = has_twins(bench.plan.scope, state);
        let reach = |(at, copies): (usize, &Copies)| {
            let mut sampler =
                Sampler { bench, views: &self.views, state, query: at, results: &mut *results, last_news: 0 };
            let mut reach = if copies.has_hidden_choice { None } else { Some(Reach::All) };
            if let Some(tied) = copies.tied.filter(|_| !sampler.results.is_settled()) {
                reach = reach.min(sampler.break_ties(tied, effort));
            }
            for &reversed in &copies.reversed {
                reach = reach.min(sampler.run(state, reversed, &[Value::text("{0}")]).map(|_| Reach::All));
            }
            if has_twins || copies.follows_loading {
                reach = reach.min(sampler.reload());
            }
            reach.filter(|_| !(copies.is_inexact && results.varies(at))).unwrap_or(Reach::Unknown)
        };
        self.queries.iter().enumerate().map(reach).collect()
    }
}

/// Whether the state may have values that are equal and print differently. DISTINCT and its kin keep either of those.
fn has_twins(scope: &Scope, state: &State) -> bool {
    let is_loose = |id: &_| {
        let column = scope.column(*id);
        column.collation.is_some()
            || column.shape().is_some_and(|shape| shape.ignores_case() || *shape == Shape::Interval)
    };
    scope
        .column_ids()
        .filter(is_loose)
        .flat_map(|id| state.values(id))
        .filter(|value| !value.is_null())
        .unique()
        .count()
        > 1
}

/// Each of its methods gives `None` if a limit or a refusal got in the way.
struct Sampler<'s> {
    bench: &'s Bench<'s>,
    views: &'s [String],
    state: &'s State,
    query: usize,
    results: &'s mut dyn Collector,
    /// The number, from 1, of the last script that brought a new result.
    last_news: usize,
}

impl Sampler<'_> {
    fn break_ties(&mut self, tied: Handle, effort: Effort) -> Option<Reach> {
        let script = |seed: usize, ranks: &[usize]| {
            Value::text(format!("{{{}}}", [seed].iter().chain(ranks).join(",")))
        };
        let asked = self.run(self.state, tied, &[script(0, &[])])?;
        if asked <= effort.permuted() {
            let scripts = (0..asked)
                .permutations(asked)
                .filter(|_| asked > 1)
                .map(|ranks| script(0, &ranks))
                .collect_vec();
            if self.run(self.state, tied, &scripts)? <= asked {
                return Some(Reach::All);
            }
        }
        let trials = effort.trials(self.state.row_count().max(asked / 4));
        // Rows as they come, and backwards: extremes that shuffling many would hardly reach.
        let extremes = [(0..asked).collect_vec(), (0..asked).rev().collect()].map(|ranks| script(0, &ranks));
        let scripts = extremes.into_iter().chain((1..trials - 1).map(|seed| script(seed, &[]))).collect_vec();
        self.last_news = 0;
        self.run(self.state, tied, &scripts).map(|_| Reach::of_sample(trials, self.last_news))
    }

    fn reload(&mut self) -> Option<Reach> {
        let (mut random, mut state) = (ChaCha8Rng::seed_from_u64(0), self.state.clone());
        for order in 0..LOAD_ORDERS {
            state
                .tables
                .iter_mut()
                .for_each(|rows| if order == 0 { rows.reverse() } else { rows.shuffle(&mut random) });
            let errand = Errand::new(&state, vec![self.bench.step(Handle(self.query))]);
            let mut run = self.bench.fly(&[errand], self.bench.plan.limits.steps).0.swap_remove(0);
            self.results.add(self.query, run.outputs.pop()?);
        }
        Some(if self.results.varies(self.query) { Reach::Open } else { Reach::Saturated })
    }

    /// Runs a statement once under each script. Returns the most tie-breaks that a run asked for.
    fn run(&mut self, state: &State, statement: Handle, scripts: &[Value]) -> Option<usize> {
        self.bench.loaded.emptied(&self.bench.plan.limits).ok()?.needs_instruments = true;
        let (mut done, mut most_asked, mut has_result) = (0, 0, scripts.is_empty());
        while done < scripts.len() {
            let set = |script| Step::kept(SCRIPT_TIES).with([script]);
            let runs = scripts[done..].iter().flat_map(|script| [set(script), self.bench.step(statement)]);
            let errand = Errand {
                changes: self.views,
                ..Errand::new(state, runs.chain([set(&scripts[0])]).collect())
            };
            let run = self.bench.fly(&[errand], self.bench.plan.limits.steps).0.swap_remove(0);
            for (at, output) in run.outputs.into_iter().enumerate().skip(1) {
                if at % 2 == 0 {
                    most_asked = most_asked.max(output.values.first()?.as_f64()? as usize);
                    continue;
                }
                let known = self.results.count();
                self.results.add(self.query, output);
                (done, has_result) = (done + 1, true);
                self.last_news = if self.results.count() > known { done } else { self.last_news };
            }
            match run.failure {
                Some(failure) if failure.category.is_limit() || !run.is_loaded => return None,
                // In another order, a query may reach a row on which it fails. That is no result.
                Some(_) => done += 1,
                None => {}
            }
        }
        has_result.then_some(most_asked)
    }
}
