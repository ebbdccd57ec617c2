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
use crate::engine::scripts::{self, Round, Script};
use crate::engine::spellings::{self, Respelling, Twins};
use crate::sql::dialect::Dialect;
use crate::sql::query::choices::Choices;
use crate::sql::query::level;

/// The built-in aggregates whose results depend on the order of their rows.
const ORDERED_AGGREGATES: [&str; 4] = ["string_agg", "array_agg", "xmlagg", "any_value"];
/// How many orders of loading are tried where no sort key reaches a choice.
const LOAD_ORDERS: usize = 6;
/// Two reals add up to the same in either order.
const LEAST_NOISY_ROWS: usize = 3;

pub fn choices(definitions: &Definitions, sql: &str, order_matters: bool) -> Choices {
    let keeps_order = |name: &str| {
        let mut own = definitions.named(name).iter().filter_map(|&id| definitions.listing.function(id));
        ORDERED_AGGREGATES.contains(&name)
            || (name.starts_with("json") && name.contains("agg"))
            || own.any(|function| function.is_aggregate && function.sql.is_some())
    };
    Choices::in_postgres(sql, order_matters, &keeps_order)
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
    /// Whether a sum has rounding noise, which a comparison or a cast to text may turn into a difference.
    shows_noise: bool,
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
                let replaced = bench.runnable(&(head + &level::apply(body, &found.edits_of(0))));
                open_views.push((
                    &view.name,
                    found.is_inexact,
                    replaced.is_err() || found.is_hidden || !found.reversals.is_empty(),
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
            let edits = found.edits_of(0);
            let blurred = [&found.blurs[..], &edits].concat();
            let mut prepare = |edits: &[level::Edit]| bench.prepare(&level::apply(query.sql, edits)).ok();
            let tied = match edits.is_empty() {
                true => (!own_views.is_empty()).then_some(Handle(at)),
                false => prepare(&blurred).or_else(|| prepare(&edits)),
            };
            let reversed = found.reversals.chunks(1).filter_map(prepare).collect_vec();
            Copies {
                is_inexact: found.is_inexact
                    || !reversed.is_empty()
                    || own_views.iter().any(|(_, is_inexact, _)| *is_inexact),
                has_hidden_choice: (tied.is_none() && !edits.is_empty())
                    || found.is_hidden
                    || reversed.len() < found.reversals.len()
                    || own_views.iter().any(|(.., is_hidden)| *is_hidden)
                    || vetted.routines.iter().any(|body| {
                        Dialect::Postgres
                            .statements(body)
                            .any(|own| !choices(&loaded.definitions, own.text, false).is_empty())
                    }),
                follows_loading: examined.reads_in_functions,
                shows_noise: examined.adds_reals,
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
        let has_intervals = has_intervals(bench.plan.scope, state);
        let reach = |(at, copies): (usize, &Copies)| {
            let (scope, sql) = (bench.plan.scope, bench.plan.queries[at].sql);
            let twins = Twins::of(Dialect::Postgres, scope, sql, state);
            let may_respell =
                (has_intervals || !twins.is_empty()) && spellings::merges(Dialect::Postgres, scope, sql);
            let mut results = Respelling::new(&mut *results, &twins, may_respell);
            let mut sampler = Sampler { bench, views: &self.views, state, query: at, results: &mut results };
            let mut reach = if copies.has_hidden_choice { None } else { Some(Reach::All) };
            if let Some(tied) = copies.tied.filter(|_| !sampler.results.is_settled()) {
                reach = reach.min(scripts::break_ties(effort, &mut |scripts| sampler.run(tied, scripts)));
            }
            for &reversed in &copies.reversed {
                reach = reach
                    .min(sampler.run(reversed, &mut [Script::default()].into_iter()).map(|_| Reach::All));
            }
            let is_open = may_respell || copies.follows_loading;
            if is_open || (copies.shows_noise && state.row_count() >= LEAST_NOISY_ROWS) {
                let (known, reloaded) = (sampler.results.count(), sampler.reload());
                let has_moved = if is_open { results.varies(at) } else { results.count() > known };
                reach = reach.min(reloaded.map(|()| if has_moved { Reach::Open } else { Reach::Saturated }));
            }
            reach
                .min(results.reach())
                .filter(|_| !(copies.is_inexact && results.varies(at)))
                .unwrap_or(Reach::Unknown)
        };
        self.queries.iter().enumerate().map(reach).collect()
    }
}

/// `1 day` equals `24:00:00`, and DISTINCT and its kin keep either.
fn has_intervals(scope: &Scope, state: &State) -> bool {
    let columns = scope.column_ids().filter(|&id| scope.column(id).shape() == Some(&Shape::Interval));
    columns.flat_map(|id| state.values(id)).filter(|value| !value.is_null()).unique().count() > 1
}

/// Each of its methods gives `None` if a limit or a refusal got in the way.
struct Sampler<'s> {
    bench: &'s Bench<'s>,
    views: &'s [String],
    state: &'s State,
    query: usize,
    results: &'s mut dyn Collector,
}

impl Sampler<'_> {
    fn reload(&mut self) -> Option<()> {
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
        Some(())
    }

    /// Runs a statement once under each script.
    fn run(&mut self, statement: Handle, scripts: &mut dyn Iterator<Item = Script>) -> Option<Round> {
        let written =
            |own: Script| Value::text(format!("{{{}}}", [own.seed].iter().chain(&own.ranks).join(",")));
        let (state, scripts, mut last_news) = (self.state, scripts.map(written).collect_vec(), 0);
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
                last_news = if self.results.count() > known { done } else { last_news };
            }
            match run.failure {
                Some(failure) if failure.category.is_limit() || !run.is_loaded => return None,
                // In another order, a query may reach a row on which it fails. That is no result.
                Some(_) => done += 1,
                None => {}
            }
        }
        has_result.then_some(Round { asked: most_asked, last_news })
    }
}
