//! Collects the other results that a query may legally return on SQLite.
//!
//! Each place that leaves a choice gets a key of ours, whose values we script, so the plan no longer decides. Where a
//! collation may merge two spellings, the rows are also loaded in other orders into tables without keys.

use itertools::Itertools;

use super::replica::{Flavor, Replica};
use crate::data::state::State;
use crate::engine::sandbox::{Asked, Collector, Effort, Handle, Plan, Reach};
use crate::engine::scripts::{self, Round, Script};
use crate::engine::spellings::{self, Respelling, Twins};
use crate::sql::dialect::Dialect;
use crate::sql::query::blurs::Blurrer;
use crate::sql::query::choices::Choices;
use crate::sql::query::{level, mirrors};
use crate::sql::statements;

/// How many orders of loading are tried, where no key reaches a choice.
const LOAD_ORDERS: usize = 12;
/// What can bring integers and reals together, and what then treats them differently.
const MIXING: [&str; 9] = ["UNION", "INTERSECT", "CASE", "iif", "coalesce", "ifnull", "nullif", "min", "max"];
const TYPED: [&str; 8] =
    ["/", "||", "typeof", "length", "TEXT", "group_concat", "json_group_array", "concat"];

/// One query under test.
#[derive(Default)]
struct Copies {
    /// With our tie-breaks. Each reaches some of the legal results, and together they reach all.
    tied: Vec<Handle>,
    /// Whether the tie-breaks only show that rows tie, and not what may then come of it.
    is_inexact: bool,
    has_hidden_choice: bool,
    /// Whether it picks among rows as they come, at a place that takes no key.
    follows_loading: bool,
    /// Whether a collation may make it keep one of two spellings.
    may_respell: bool,
    /// Whether it may keep either of 1 and 1.0, and then do something that tells them apart.
    may_retype: bool,
}

/// A replica whose scans follow the order of loading, with each query and its mirror images.
struct Keyless {
    replica: Replica,
    queries: Vec<Vec<Handle>>,
}

pub struct Ties {
    queries: Vec<Copies>,
    /// Takes the place of the main replica, if a view leaves a choice.
    viewed: Option<Replica>,
    keyless: Option<Option<Keyless>>,
}

impl Ties {
    pub fn new(plan: &Plan<'_>, main: &mut Replica) -> Self {
        let may_collate = Dialect::Sqlite.may_collate(plan.scope, &plan.texts());
        let (mut views, mut open_views) = (Vec::new(), Vec::new());
        for view in &plan.scope.views {
            let body = statements::view_parts(Dialect::Sqlite, &view.sql).map_or("", |(_, body)| body);
            let found = Choices::in_sqlite(body, false, may_collate);
            views.push(
                view.sql[..view.sql.len() - body.len()].to_owned() + &level::apply(body, &found.edits_of(0)),
            );
            open_views.extend((!found.is_empty()).then_some((view.name.as_str(), found)));
        }
        let mut viewed = (!open_views.is_empty())
            .then(|| Replica::new(plan, Flavor::Viewed { views: &views }).ok())
            .flatten();
        let lacks_views = viewed.is_none() && !open_views.is_empty();
        let replica = viewed.as_mut().unwrap_or(main);
        let copies = |query: &Asked<'_>| {
            let found = Choices::in_sqlite(query.sql, query.order_matters, may_collate);
            let own_views = open_views
                .iter()
                .filter(|(name, _)| reads_view(plan, query.sql, name))
                .map(|(_, own)| own)
                .collect_vec();
            let turns = if found.is_empty() && own_views.is_empty() { 0 } else { found.turns() };
            let columns_of = |sql: &str| replica.columns_of(sql);
            let blurs = found.blurs(&Blurrer::new(Dialect::Sqlite, query.sql, !may_collate, &columns_of));
            let mut prepare = |turn: usize| {
                let edits = found.edits_of(turn);
                let blurred = replica.prepare(&level::apply(query.sql, &[&blurs[..], &edits].concat()));
                blurred.or_else(|_| replica.prepare(&level::apply(query.sql, &edits))).ok()
            };
            let (tied, all) = ((0..turns).filter_map(&mut prepare).collect_vec(), || {
                own_views.iter().copied().chain([&found])
            });
            Copies {
                has_hidden_choice: tied.len() < turns
                    || all().any(|own| own.is_hidden)
                    || (lacks_views && !own_views.is_empty()),
                is_inexact: all().any(|own| own.is_inexact),
                follows_loading: all().any(|own| own.follows_loading)
                    || own_views.iter().any(|own| own.turns() > 1),
                may_retype: Dialect::Sqlite.any_mentions(plan.scope, &[query.sql], &MIXING)
                    && Dialect::Sqlite.scan(query.sql).any(|token| token.is_any(&TYPED))
                    && spellings::merges(Dialect::Sqlite, plan.scope, query.sql),
                may_respell: may_collate && spellings::merges(Dialect::Sqlite, plan.scope, query.sql),
                tied,
            }
        };
        Self { queries: plan.queries.iter().map(copies).collect(), viewed, keyless: None }
    }

    pub fn steps_spent(&self) -> u64 {
        let keyless = self.keyless.iter().flatten().map(|own| &own.replica);
        self.viewed.iter().chain(keyless).map(Replica::steps_spent).sum()
    }

    /// `main` holds the state.
    pub fn collect(
        &mut self,
        plan: &Plan<'_>,
        main: &mut Replica,
        state: &State,
        effort: Effort,
        results: &mut dyn Collector,
    ) -> Vec<Reach> {
        let is_loaded = self.viewed.as_mut().is_none_or(|own| own.load(state).is_ok());
        let replica = self.viewed.as_mut().unwrap_or(main);
        let reach = |(at, copies): (usize, &Copies)| {
            let twins = match copies.may_respell {
                true => Twins::of(Dialect::Sqlite, plan.scope, plan.queries[at].sql, state),
                false => Twins::default(),
            };
            let results = &mut Respelling::new(&mut *results, &twins, copies.may_respell);
            let mut reach = (is_loaded && !copies.has_hidden_choice).then_some(Reach::All);
            for &tied in &copies.tied {
                reach = reach.min(scripts::break_ties(effort, &mut |scripts| {
                    run(replica, (at, tied), scripts, results)
                }));
            }
            if copies.follows_loading || copies.may_respell {
                let keyless = self.keyless.get_or_insert_with(|| Keyless::new(plan)).as_mut();
                reach = reach.min(keyless.and_then(|own| {
                    own.reload(at, copies.follows_loading || !twins.is_empty(), state, results)
                }));
            }
            if copies.may_retype && effort == Effort::Full {
                let (known, keyless) =
                    (results.count(), self.keyless.get_or_insert_with(|| Keyless::new(plan)));
                let reloaded = keyless.as_mut().and_then(|own| own.reload(at, true, state, results));
                reach = if results.count() > known { reach.min(reloaded) } else { reach };
            }
            let is_unsure = copies.is_inexact || copies.follows_loading;
            reach
                .min(results.reach())
                .filter(|_| !(is_unsure && results.varies(at)))
                .unwrap_or(Reach::Unknown)
        };
        self.queries.iter().enumerate().map(reach).collect()
    }
}

/// Whether a query may reach a view, by itself or through others.
fn reads_view(plan: &Plan<'_>, sql: &str, name: &str) -> bool {
    let others = plan.scope.views.iter().filter(|view| view.name != name).map(|view| view.sql.as_str());
    others.chain([sql]).any(|text| Dialect::Sqlite.mentions(text, &[name]))
}

fn run(
    replica: &mut Replica,
    (query, tied): (usize, Handle),
    scripts: &mut dyn Iterator<Item = Script>,
    results: &mut dyn Collector,
) -> Option<Round> {
    let mut round = Round::default();
    for (done, script) in scripts.enumerate() {
        if results.is_settled() {
            return None;
        }
        let known = results.count();
        replica.instruments.script_ties(script);
        match replica.run(tied) {
            Ok(output) => results.add(query, output),
            Err(failure) if failure.category.is_limit() => return None,
            // In another order, a query may reach a row on which it fails. That is no result.
            Err(_) => {}
        }
        round.asked = round.asked.max(replica.instruments.ranks_asked());
        round.last_news = if results.count() > known { done + 1 } else { round.last_news };
    }
    Some(round)
}

impl Keyless {
    fn new(plan: &Plan<'_>) -> Option<Self> {
        // Without its key, a table's rowid is no longer its id. And only its module knows how to search its text.
        let open = |flavor| {
            let mut replica = Replica::new(plan, flavor).ok()?;
            let mut copies = |query: &Asked<'_>| {
                let plain = replica.prepare(query.sql).ok()?;
                let images =
                    mirrors::of(query.sql).into_iter().filter_map(|image| replica.prepare(&image).ok());
                Some([plain].into_iter().chain(images).collect())
            };
            Some(Self { queries: plan.queries.iter().map(&mut copies).collect::<Option<_>>()?, replica })
        };
        (!plan.reads_rowids()).then(|| open(Flavor::Keyless)).flatten().or_else(|| open(Flavor::Reversed))
    }

    fn reload(
        &mut self,
        query: usize,
        follows_order: bool,
        state: &State,
        results: &mut dyn Collector,
    ) -> Option<Reach> {
        let is_order_open = state.row_count() > 1 && follows_order;
        for state in scripts::load_orders(state).take(if is_order_open { LOAD_ORDERS } else { 1 }) {
            self.replica.load(&state).ok()?;
            self.replica
                .run_all(&self.queries[query])
                .ok()?
                .into_iter()
                .for_each(|output| results.add(query, output));
        }
        Some(if is_order_open { Reach::Saturated } else { Reach::All })
    }
}
