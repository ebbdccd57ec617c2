//! Collects the other results that a query may legally return on SQLite.
//!
//! Rows are loaded in other orders into tables without keys, which changes bare columns and `group_concat`.
//! Copies of the queries with a last sort key of ours change what LIMIT and ROW_NUMBER do with ties.

use itertools::Itertools;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::replica::{Flavor, Replica};
use crate::data::schema::Scope;
use crate::data::state::State;
use crate::engine::sandbox::{Collector, Effort, Handle, Plan, Reach};
use crate::sql::dialect::Dialect;
use crate::sql::query::level::{self, Edit};
use crate::sql::query::{rivals, variants};

/// A join without indexes takes quadratic time, so past this many steps the indexed tables take over.
fn keyless_steps(effort: Effort) -> u64 {
    if effort == Effort::Quick { 300_000 } else { 5_000_000 }
}

/// One query as written, with our tie-break where it takes one, and with other winners.
struct Copies {
    plain: Option<Handle>,
    tied: Option<Handle>,
    rivals: Vec<Handle>,
}

/// A replica whose scans can take another order, with the copies of each query.
struct Reordering {
    replica: Replica,
    queries: Vec<Copies>,
}

impl Reordering {
    fn new(plan: &Plan<'_>, flavor: Flavor<'_>) -> Option<Self> {
        let mut replica = Replica::new(plan, flavor).ok()?;
        let keeps_collations = Dialect::Sqlite.may_collate(plan.scope, &plan.texts());
        let queries = plan.queries.iter().map(|query| {
            let plain = replica.prepare(query.sql).ok();
            let edits = variants::tie_edits(query.sql, query.order_matters, keeps_collations);
            let tied = prepare_edited(&mut replica, query.sql, edits).or(plain);
            let rivals = rivals::of(query.sql, keeps_collations);
            Copies {
                plain,
                tied,
                rivals: rivals.iter().filter_map(|rival| replica.prepare(rival).ok()).collect(),
            }
        });
        Some(Self { queries: queries.collect(), replica })
    }

    fn keyless(plan: &Plan<'_>) -> Option<Self> {
        // Without its key, a table's rowid is no longer its id.
        if plan.reads_rowids() {
            return None;
        }
        let keeps_collations = Dialect::Sqlite.may_collate(plan.scope, &plan.texts());
        let views = plan.scope.views.iter().map(|view| view.sql.clone()).collect_vec();
        let cut_views = views.iter().map(|sql| with_tied_body(sql, keeps_collations)).collect_vec();
        let works = |own: &Self| own.queries.iter().all(|query| query.plain.is_some());
        [cut_views, views]
            .iter()
            .dedup()
            .find_map(|views| Self::new(plan, Flavor::Keyless { views }).filter(works))
    }

    /// Adds what the queries return on `state`. Returns how many rows asked for a tie-break, or `None`
    /// if a limit got in the way.
    fn sample(&mut self, state: &State, permuted: usize, results: &mut dyn Collector) -> Option<usize> {
        let Self { replica, queries } = self;
        replica.load(state).ok()?;
        let mut most_asked = 0;
        for (at, query) in queries.iter().enumerate() {
            let mut run = |statement: Handle, ranks: &[usize]| {
                replica.instruments.script_ties(ranks);
                match replica.run(statement) {
                    Ok(output) => results.add(at, output),
                    Err(failure) if failure.category.is_limit() => return None,
                    // In another order, a query may reach a row on which it fails. That is no result.
                    Err(_) => {}
                }
                Some(replica.instruments.ranks_asked())
            };
            let asked = run(query.tied?, &[])?;
            most_asked = most_asked.max(asked);
            if query.tied != query.plain {
                run(query.plain?, &[])?;
            }
            for &rival in &query.rivals {
                run(rival, &[])?;
            }
            if (2..=permuted).contains(&asked) {
                for ranks in (0..asked).permutations(asked) {
                    most_asked = most_asked.max(run(query.tied?, &ranks)?);
                }
            }
        }
        Some(most_asked)
    }
}

fn with_tied_body(view: &str, keeps_collations: bool) -> String {
    let Some((_, body)) = Dialect::Sqlite.view_parts(view) else { return view.to_owned() };
    let head = &view[..view.len() - body.len()];
    format!("{head}{}", level::apply(body, &variants::tie_edits(body, false, keeps_collations)))
}

/// Prepares the query with as many of the edits as SQLite takes, if there are any.
fn prepare_edited(replica: &mut Replica, sql: &str, edits: Vec<Edit>) -> Option<Handle> {
    if edits.is_empty() {
        return None;
    }
    replica.prepare(&level::apply(sql, &edits)).ok().or_else(|| {
        let (mut kept, mut handle) = (Vec::new(), None);
        for edit in edits {
            kept.push(edit);
            match replica.prepare(&level::apply(sql, &kept)) {
                Ok(prepared) => handle = Some(prepared),
                Err(_) => drop(kept.pop()),
            }
        }
        handle
    })
}

/// Each is built when it is first needed.
#[derive(Default)]
pub struct Reorderings {
    keyless: Option<Option<Reordering>>,
    reversed: Option<Option<Reordering>>,
}

impl Reorderings {
    pub fn steps_spent(&self) -> u64 {
        [&self.keyless, &self.reversed]
            .into_iter()
            .flatten()
            .flatten()
            .map(|own| own.replica.steps_spent())
            .sum()
    }

    pub fn collect(
        &mut self,
        plan: &Plan<'_>,
        state: &State,
        effort: Effort,
        results: &mut dyn Collector,
    ) -> Reach {
        let trials = effort.trials(state.row_count());
        let every_order = all_orders(state, effort.permuted());
        let mut exhaustive = every_order.is_some();
        let orders = every_order.unwrap_or_else(|| telling_orders(plan.scope, state, effort));
        let (mut random, mut last_news, mut finished) = (ChaCha8Rng::seed_from_u64(0), 0, true);
        let (mut use_keyless, keyless_steps) = (true, self.steps_spent() + keyless_steps(effort));
        let mut trial = 0;
        while trial < orders.len() + if exhaustive { 0 } else { trials } {
            let shuffled = orders.get(trial).cloned().unwrap_or_else(|| shuffled(state, &mut random));
            let (known, permuted) = (results.count(), if exhaustive { effort.permuted() } else { 0 });
            use_keyless &= self.steps_spent() < keyless_steps;
            let keyless = self
                .keyless
                .get_or_insert_with(|| Reordering::keyless(plan))
                .as_mut()
                .filter(|_| use_keyless);
            let mut asked = keyless.and_then(|own| own.sample(&shuffled, permuted, results));
            // Without indexes, a large join can pass the step limit.
            use_keyless = asked.is_some();
            if !use_keyless {
                let reversed = self.reversed.get_or_insert_with(|| Reordering::new(plan, Flavor::Reversed));
                asked = reversed.as_mut().and_then(|own| own.sample(&shuffled, permuted, results));
            }
            finished &= asked.is_some();
            exhaustive &= use_keyless && asked.is_some_and(|asked| asked <= permuted);
            trial += 1;
            if results.count() > known {
                last_news = trial;
            }
            if !finished || results.is_settled() {
                break;
            }
        }
        match () {
            _ if !finished => Reach::Unknown,
            _ if exhaustive => Reach::All,
            _ => Reach::of_sample(trial, last_news),
        }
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
fn telling_orders(scope: &Scope, state: &State, effort: Effort) -> Vec<State> {
    let mut backwards = state.clone();
    backwards.tables.iter_mut().for_each(|rows| rows.reverse());
    let mut orders = vec![backwards];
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
