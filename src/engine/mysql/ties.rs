//! Where a query leaves a choice on MySQL, and how it is run under our tie-breaks.

use super::bench::{Bench, Errand};
use super::instruments;
use super::session::{Step, WITH_INDEXES, WITHOUT_INDEXES};
use super::settings::has_mode;
use crate::data::schema::Kind;
use crate::data::state::{Output, State};
use crate::engine::sandbox::{Asked, Handle, Plan, Run};
use crate::engine::scripts::Script;
use crate::engine::server::ties::{Copies, Sampler};
use crate::sql::dialect::Dialect;
use crate::sql::query::blurs::Blurrer;
use crate::sql::query::choices::Choices;
use crate::sql::query::level;
use crate::sql::statements;

const ADDING: [&str; 9] =
    ["sum", "avg", "std", "stddev", "stddev_pop", "stddev_samp", "variance", "var_pop", "var_samp"];

pub fn copies(bench: &mut Bench<'_>) -> Vec<Copies> {
    let (loaded, scope, limits, asked) =
        (bench.loaded, bench.plan.scope, bench.plan.limits, bench.plan.queries.clone());
    let takes_bare_columns = !has_mode(&loaded.session.borrow().settings, "ONLY_FULL_GROUP_BY");
    let has_reals = scope
        .column_ids()
        .any(|id| scope.column(id).kind == Kind::Real && scope.tables[id.table].read[id.column]);
    let of_query = |query: Asked<'_>| {
        let Ok(vetted) = loaded.examine(query.sql, &limits) else {
            return Copies { has_hidden_choice: true, ..Copies::default() };
        };
        // A view may hold no variable, so no tie-break of ours reaches into one.
        let views = scope.views.iter().filter(|view| vetted.reads.iter().any(|(read, _)| *read == view.name));
        let bodies = views.filter_map(|view| Some(statements::view_parts(Dialect::Mysql, &view.sql)?.1));
        let routines =
            vetted.routines.iter().flat_map(|sql| Dialect::Mysql.statements(sql)).map(|own| own.text);
        let has_inner_choice =
            bodies.chain(routines).any(|sql| !Choices::in_mysql(sql, false, takes_bare_columns).is_empty());
        let found = Choices::in_mysql(query.sql, query.order_matters, takes_bare_columns);
        let columns_of = |sql: &str| Some(loaded.examine(sql, &limits).ok()?.columns);
        // Decimals are exact, so only keys that may be computed from reals are rounded.
        let blurs = if has_reals {
            found.blurs(&Blurrer::new(Dialect::Mysql, query.sql, false, &columns_of))
        } else {
            Vec::new()
        };
        let own =
            Copies::prepared(&found, &blurs, |edits| bench.prepare(&level::apply(query.sql, edits)).ok());
        Copies {
            has_hidden_choice: own.has_hidden_choice || has_inner_choice,
            follows_loading: found.follows_loading || !vetted.routines.is_empty(),
            shows_noise: has_reals && Dialect::Mysql.any_mentions(scope, &[query.sql], &ADDING),
            ..own
        }
    };
    asked.into_iter().map(of_query).collect()
}

impl Sampler for Bench<'_> {
    const DIALECT: Dialect = Dialect::Mysql;

    fn plan(&self) -> &Plan<'_> {
        &self.plan
    }

    fn run_in_order(&self, state: &State, statement: Handle) -> Option<Output> {
        // An index would hand over the rows in its own order.
        let texts = [
            format!("SET {WITHOUT_INDEXES}"),
            self.statements[statement.0].clone(),
            format!("SET {WITH_INDEXES}"),
        ];
        self.fly_one(Errand { keeps_order: true, ..Errand::new(state, texts.map(Step::once).into()) })
            .outputs
            .pop()
    }

    fn fly_scripted(&self, state: &State, statement: Handle, scripts: &[Script]) -> Option<Run> {
        let steps = |own| {
            [Step::once(instruments::scripting(own)), self.step(statement), Step::once(instruments::CALLS)]
        };
        Some(self.fly_one(Errand::new(state, scripts.iter().flat_map(steps).collect())))
    }
}
