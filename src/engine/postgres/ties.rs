//! Where a query leaves a choice on PostgreSQL, and how it is run under our tie-breaks.

use itertools::Itertools;

use super::bench::{Bench, Errand};
use super::catalog::Definitions;
use super::client::Step;
use super::instruments::SCRIPT_TIES;
use crate::data::schema::Shape;
use crate::data::state::{Output, State};
use crate::data::value::Value;
use crate::engine::sandbox::{Asked, Collector, Effort, Handle, Plan, Reach, Run};
use crate::engine::scripts::Script;
use crate::engine::server::ties::{self, Copies, Sampler};
use crate::sql::dialect::Dialect;
use crate::sql::query::blurs::Blurrer;
use crate::sql::query::choices::Choices;
use crate::sql::query::level;
use crate::sql::statements;

/// The built-in aggregates whose results depend on the order of their rows.
const ORDERED_AGGREGATES: [&str; 4] = ["string_agg", "array_agg", "xmlagg", "any_value"];

pub fn choices(definitions: &Definitions, sql: &str, order_matters: bool) -> Choices {
    let keeps_order = |name: &str| {
        let mut own = definitions.named(name).iter().filter_map(|&id| definitions.listing.function(id));
        ORDERED_AGGREGATES.contains(&name)
            || (name.starts_with("json") && name.contains("agg"))
            || own.any(|function| function.is_aggregate && function.sql.is_some())
    };
    Choices::in_postgres(sql, order_matters, &keeps_order)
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
            let Some((_, body)) = statements::view_parts(Dialect::Postgres, &view.sql) else { continue };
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
            let columns_of = |sql: &str| Some(loaded.examine(sql, &limits).ok()?.vetted.columns.clone());
            let blurs = found.blurs(&Blurrer::new(Dialect::Postgres, query.sql, false, &columns_of));
            let own =
                Copies::prepared(&found, &blurs, |edits| bench.prepare(&level::apply(query.sql, edits)).ok());
            Copies {
                tied: own
                    .tied
                    .or((found.edits_of(0).is_empty() && !own_views.is_empty()).then_some(Handle(at))),
                is_inexact: own.is_inexact || own_views.iter().any(|(_, is_inexact, _)| *is_inexact),
                has_hidden_choice: own.has_hidden_choice
                    || own_views.iter().any(|(.., is_hidden)| *is_hidden)
                    || vetted.routines.iter().any(|body| {
                        Dialect::Postgres
                            .statements(body)
                            .any(|own| !choices(&loaded.definitions, own.text, false).is_empty())
                    }),
                follows_loading: examined.reads_in_functions,
                shows_noise: examined.adds_reals,
                ..own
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
        ties::collect(&Tied { bench, views: &self.views }, &self.queries, state, effort, results)
    }
}

struct Tied<'s> {
    bench: &'s Bench<'s>,
    views: &'s [String],
}

impl Sampler for Tied<'_> {
    const DIALECT: Dialect = Dialect::Postgres;

    fn plan(&self) -> &Plan<'_> {
        &self.bench.plan
    }

    /// `1 day` equals `24:00:00`, and DISTINCT and its kin keep either.
    fn has_other_spellings(&self, state: &State) -> bool {
        let scope = self.bench.plan.scope;
        let columns = scope.column_ids().filter(|&id| scope.column(id).shape() == Some(&Shape::Interval));
        columns.flat_map(|id| state.values(id)).filter(|value| !value.is_null()).unique().count() > 1
    }

    fn run_in_order(&self, state: &State, statement: Handle) -> Option<Output> {
        let errand = Errand::new(state, vec![self.bench.step(statement)]);
        self.bench.fly(&[errand], self.bench.plan.limits.steps).0.swap_remove(0).outputs.pop()
    }

    fn fly_scripted(&self, state: &State, statement: Handle, scripts: &[Script]) -> Option<Run> {
        let written =
            |own: &Script| Value::text(format!("{{{}}}", [own.seed].iter().chain(&own.ranks).join(",")));
        let scripts = scripts.iter().map(written).collect_vec();
        self.bench.loaded.emptied(&self.bench.plan.limits).ok()?.needs_instruments = true;
        // Setting a script returns how many ranks the run before it asked for.
        let set = |script| Step::kept(SCRIPT_TIES).with([script]);
        let runs = scripts.iter().flat_map(|script| [set(script), self.bench.step(statement)]);
        let errand =
            Errand { changes: self.views, ..Errand::new(state, runs.chain([set(&scripts[0])]).collect()) };
        let mut run = self.bench.fly(&[errand], self.bench.plan.limits.steps).0.swap_remove(0);
        run.outputs.drain(..run.outputs.len().min(1));
        Some(run)
    }
}
