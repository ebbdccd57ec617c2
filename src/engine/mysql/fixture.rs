//! Writes a witness as a script for the stock `mysql`, and tries that script in a database without rows.

use itertools::Itertools;

use super::catalog::{Definitions, Parts, RECOLLATING};
use super::client::Listener;
use super::instruments;
use super::loaded::Loaded;
use super::server::Room;
use super::session::{Place, Step};
use super::settings::{self, COLLATION, SQL_MODE, TIME_ZONE};
use crate::data::schema::Scope;
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::engine::server::keys;
use crate::engine::server::settings::Settings;
use crate::engine::{Exhibit, Rebuilt};
use crate::sql::dialect::Dialect;

pub const UNCHECKED: &str = "SET foreign_key_checks = 0";
const CHECKED: &str = "SET foreign_key_checks = 1";

/// The statement as the client needs it, which would cut a body at its semicolons.
pub fn ended(sql: &str) -> String {
    match Dialect::Mysql.scan(sql).any(|own| own.is(";")) {
        true => format!("\nDELIMITER $$\n{sql}\n$$\nDELIMITER ;\n"),
        false => format!("\n{sql};\n"),
    }
}

/// The part of a script that makes one thing under these settings.
pub fn making(definitions: &Definitions, sql: &str, settings: &Settings) -> String {
    definitions.origins.making(sql, settings).iter().map(|own| ended(own)).collect()
}

/// The statements that make the routines that some texts or a scope's views may call, and then those views.
pub fn programs<'l>(
    loaded: &'l Loaded,
    scope: &Scope,
    texts: &[&str],
) -> impl Iterator<Item = &'l str> + use<'l> {
    let views = loaded
        .definitions
        .views
        .iter()
        .filter(|view| scope.views.iter().any(|own| own.name == view.name))
        .collect_vec();
    let texts = views.iter().map(|own| own.sql.as_str()).chain(texts.iter().copied()).collect_vec();
    loaded.definitions.routines_reached(&texts).into_iter().chain(views).map(|own| own.sql.as_str())
}

/// With `checks_rows` off, rows may point at each other in a circle.
pub fn script(loaded: &Loaded, exhibit: Exhibit<'_>, checks_rows: bool) -> String {
    let (session, scope) = (loaded.session.borrow(), exhibit.scope);
    let mut script =
        String::from("-- Load it into an empty database with: mysql DATABASE < counterexample.sql\n");
    script += "SET NAMES utf8mb4;\n";
    let has = |word: &str| {
        scope.tables.iter().any(|own| Dialect::Mysql.scan(&own.table.sql).any(|token| token.is(word)))
    };
    let is_telling = |name: &str| match name {
        _ if session.settings.changed(name).is_some() => true,
        SQL_MODE => has("AUTO_INCREMENT"),
        TIME_ZONE => has("timestamp"),
        // Builds of the client differ in theirs.
        _ => name == COLLATION,
    };
    script.extend(
        session
            .settings
            .all()
            .filter(|(name, _)| is_telling(name))
            .map(|(name, value)| format!("SET {};\n", settings::assignment(name, value))),
    );
    let made = |sql: &str| making(&loaded.definitions, sql, &session.settings);
    let looks_ahead = scope.links.iter().any(|link| link.parent > link.child);
    script.extend((looks_ahead || !checks_rows).then(|| format!("{UNCHECKED};\n")));
    for (at, scoped) in scope.tables.iter().enumerate() {
        let is_linked =
            |parent: &str| scope.links_from(at).any(|link| scope.tables[link.parent].table.name == parent);
        script += &made(&Parts::of(&scoped.table.sql).with_keys_to(is_linked));
    }
    let is_armed = |name: &str| {
        !exhibit.writes.is_empty()
            && scope.tables.iter().any(|own| own.table.name == name && !own.table.triggers.is_empty())
    };
    let triggers = loaded.definitions.triggers.iter().filter(|own| is_armed(&own.table));
    let triggers = triggers.map(|own| own.definition.sql.as_str()).collect_vec();
    script.extend(programs(loaded, scope, &[exhibit.queries, exhibit.writes, &triggers].concat()).map(made));
    script.extend((looks_ahead && checks_rows).then(|| format!("{CHECKED};\n")));
    script += "\n";
    script.extend(exhibit.inserts(Dialect::Mysql));
    if !exhibit.writes.is_empty() {
        script.extend(triggers.into_iter().map(made));
        script += &format!("\n{};\n", arming(&session.settings));
    }
    script
}

/// Gives a write the foreign keys, and the application's own meaning of a 0 in a column that numbers itself.
pub fn arming(settings: &Settings) -> String {
    format!("{CHECKED}, {SQL_MODE} = {}", settings::text(settings.get(SQL_MODE)))
}

pub fn rebuild(
    loaded: &Loaded,
    exhibit: Exhibit<'_>,
    script: &str,
    limits: &Limits,
) -> Result<Rebuilt, Failure> {
    let scope = exhibit.scope;
    // Each program gets its collation as it is furnished, and that statement would commit the rows.
    let statements =
        Dialect::Mysql.statements(script).map(|own| own.text).filter(|sql| !sql.starts_with(RECOLLATING));
    let (definitions, rest): (Vec<&str>, Vec<&str>) = statements.partition(|sql| sql.starts_with("CREATE"));
    loaded.furnish(Room::Fixture, definitions.into_iter().map(instruments::runnable), limits)?;
    let is_checked = rest.iter().rfind(|sql| [CHECKED, UNCHECKED].contains(sql)) != Some(&UNCHECKED);
    let mut steps = [CHECKED].into_iter().chain(rest).chain([UNCHECKED]).map(Step::once).collect_vec();
    let unchecked = scope.links.iter().filter(|_| !is_checked && !exhibit.is_lax).collect_vec();
    let loading = steps.len();
    steps.extend(unchecked.iter().map(|link| Step::once(keys::orphan_query(Dialect::Mysql, scope, link))));
    steps.extend(exhibit.listings(Dialect::Mysql).into_iter().map(Step::once));
    let queries = exhibit.queries.iter().map(|sql| Step::once(instruments::runnable(sql))).collect_vec();

    let (mut outcomes, mut built, place) =
        (Vec::new(), Vec::new(), Place { room: Room::Fixture, steps: limits.steps });
    // A query that costs the connection ends the transaction, so those after it need the rows again.
    while outcomes.len() < queries.len() {
        let flight = [&steps[..], &queries[outcomes.len()..], &[Step::once("ROLLBACK")]].concat();
        let mut replies =
            loaded.session.borrow_mut().fly(&flight, place, &mut Listener::new(*limits)).into_iter();
        built = replies.by_ref().take(steps.len()).try_collect()?;
        outcomes.extend(replies.take(queries.len() - outcomes.len()));
    }
    let (orphans, listed) = built[loading..].split_at(unchecked.len());
    if let Some((link, _)) = unchecked.iter().zip(orphans).find(|(_, orphans)| !orphans.is_empty()) {
        return Err(Failure::orphan(scope, link));
    }
    Ok(Rebuilt { outcomes, tables: Some(exhibit.read_back(listed)) })
}
