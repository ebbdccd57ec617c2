//! Writes a witness as a script for the stock `psql`, and tries that script in an empty database.

use itertools::Itertools;

use super::catalog::{self, Definitions, Id, Relation, Trigger};
use super::client::{Listener, Step};
use super::clock;
use super::loaded::Loaded;
use super::server::text;
use super::session::{Pace, Planning, REORDERING_PLANS, Session};
use super::settings::{self, ICU_LOCALE, LOCALE};
use super::ties;
use crate::data::schema::Scope;
use crate::engine::failure::Failure;
use crate::engine::limits::Limits;
use crate::engine::{Exhibit, Rebuilt};
use crate::sql::dialect::Dialect;

/// Each fixture leaves dead rows in the catalog, which slow the next.
const FIXTURES_A_VACUUM: usize = 200;
/// The server does not say which of these a text uses, so a fixture has them all.
const UNREPORTED: [&str; 2] = ["CREATE CAST", "CREATE TEXT SEARCH"];

/// An empty database, in which fixtures are tried and rolled back.
pub struct Spare {
    pub session: Session,
    pub uses: usize,
}

pub fn ended(statements: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    statements.into_iter().map(|sql| format!("{sql};\n")).collect()
}

/// The statements that make some things and all that they need.
pub fn defining(definitions: &Definitions, wanted: &[Id]) -> String {
    let statements = definitions.statements(wanted);
    // A body may name what comes after it.
    let has_bodies = statements.iter().any(|(id, _)| definitions.listing.function(*id).is_some());
    let opening = has_bodies.then(|| "SET check_function_bodies = off".to_owned());
    opening
        .into_iter()
        .chain(statements.into_iter().map(|(_, sql)| sql))
        .map(|sql| format!("\n{sql};\n"))
        .collect()
}

/// They come after the rows, which may then point at each other in a circle.
pub fn foreign_keys(definitions: &Definitions, scope: &Scope, is_lax: bool) -> String {
    let (listing, mut statements) = (&definitions.listing, Vec::new());
    for link in &scope.links {
        let [child, parent] =
            [link.child, link.parent].map(|at| definitions.relation(&scope.tables[at].table.name));
        for (owner, key) in child.into_iter().flat_map(|child| definitions.foreign_keys(child)) {
            let names = key.columns.iter().filter_map(|&number| listing.column_name(owner.id, number));
            if listing.relation(key.parent).map(|own| own.root) == parent.map(|own| own.id)
                && names.eq(link.names.iter().map(|(from, _)| from))
            {
                statements.push(catalog::add_foreign_key(owner, key, is_lax));
            }
        }
    }
    ended(statements.into_iter().unique())
}

fn wanted(loaded: &Loaded, exhibit: Exhibit<'_>, limits: &Limits) -> Vec<Id> {
    let examined = exhibit.queries.iter().filter_map(|sql| loaded.examine(sql, limits).ok()).collect_vec();
    let tables = exhibit.scope.tables.iter().map(|scoped| &scoped.table.name);
    let read = examined.iter().flat_map(|own| &own.vetted.reads).map(|(name, _)| name);
    let relations = tables.chain(read).filter_map(|name| Some(loaded.definitions.entry(name)?.id));
    let of_queries = relations.chain(examined.iter().flat_map(|own| own.needs.iter().copied()));
    let is_unreported = |sql: &str| UNREPORTED.iter().any(|opening| sql.starts_with(opening));
    let others = loaded.definitions.listing.others.iter();
    let unreported = others.filter(|own| is_unreported(&own.sql) && !loaded.definitions.is_implied(own.id));
    unreported
        .map(|own| own.id)
        .chain(of_queries)
        .chain(wanted_by_writes(&loaded.definitions, exhibit))
        .collect()
}

fn triggers<'d>(definitions: &'d Definitions, exhibit: Exhibit<'_>) -> Vec<&'d Trigger> {
    let armed = exhibit
        .scope
        .tables
        .iter()
        .filter(|own| !exhibit.writes.is_empty() && !own.table.triggers.is_empty());
    let tables = armed.filter_map(|scoped| definitions.relation(&scoped.table.name));
    tables.flat_map(|table| definitions.triggers(table)).map(|(_, trigger)| trigger).collect()
}

/// What the writes and the triggers call. The server does not say which sequence a text draws on.
fn wanted_by_writes(definitions: &Definitions, exhibit: Exhibit<'_>) -> Vec<Id> {
    let bodies = exhibit.scope.triggers().filter(|_| !exhibit.writes.is_empty()).map(|own| own.sql.as_str());
    let tokens = exhibit
        .writes
        .iter()
        .copied()
        .chain(bodies)
        .flat_map(|sql| Dialect::Postgres.scan(sql))
        .collect_vec();
    let calls = tokens.iter().tuple_windows().filter(|(_, next)| next.is("(")).map(|(own, _)| own.unquoted());
    let called = calls
        .flat_map(|name| definitions.named(&name))
        .filter(|&&id| definitions.listing.function(id).is_some());
    let draws = tokens.iter().any(|own| own.names("nextval"));
    let sequences =
        definitions.listing.others.iter().filter(|own| draws && own.sql.starts_with("CREATE SEQUENCE"));
    let fired = triggers(definitions, exhibit).into_iter().map(|trigger| trigger.function);
    called.copied().chain(fired).chain(sequences.map(|own| own.id)).collect()
}

/// The statements that make each sequence go on after the numbers that these tables hold.
pub fn counting_on<'d>(
    definitions: &'d Definitions,
    tables: impl Iterator<Item = &'d Relation>,
) -> Vec<String> {
    let counted = tables.flat_map(|table| {
        definitions.listing.columns_of(table.id).iter().filter_map(move |column| {
            let numbers =
                format!("SELECT {} AS n FROM {}", Dialect::Postgres.name(&column.name), table.written);
            let is_reached = definitions
                .listing
                .numbering_of(column)
                .map_or("> 0".to_owned(), |own| format!("BETWEEN {} AND {}", own.start, own.most));
            Some(((column.counter(table)?, is_reached), numbers))
        })
    });
    let setting = |((sequence, is_reached), numbers): ((String, String), Vec<String>)| {
        format!(
            "SELECT setval({sequence}, max(n)) FROM ({}) AS used HAVING max(n) {is_reached}",
            numbers.join(" UNION ")
        )
    };
    counted.into_group_map().into_iter().sorted().map(setting).collect()
}

pub fn script(loaded: &Loaded, exhibit: Exhibit<'_>, limits: &Limits) -> String {
    let (definitions, settings, scope) = (&loaded.definitions, &loaded.settings, exhibit.scope);
    let mut script = String::from(
        "-- Load it into an empty database with: psql -v ON_ERROR_STOP=1 -f counterexample.sql\n",
    );
    for name in [LOCALE, ICU_LOCALE] {
        script.extend(
            settings
                .changed(name)
                .map(|value| format!("-- That database's {name} must be {}.\n", text(value))),
        );
    }
    let columns = scope.tables.iter().flat_map(|scoped| &scoped.table.columns);
    let is_zoned = columns
        .filter_map(|own| own.typed.as_ref())
        .any(|own| own.sql.contains("with time zone") || own.sql.contains("tstz"));
    let telling = settings::of_session(settings)
        .filter(|(name, _)| settings.changed(name).is_some() || (is_zoned && *name == "TimeZone"));
    script += &ended(telling.map(|(name, value)| match name {
        "TimeZone" => format!("SET {name} = {}", text(value)),
        _ => format!("SELECT set_config('{name}', {}, false)", text(value)),
    }));
    let views = scope.views.iter().map(|view| view.sql.as_str());
    if exhibit
        .queries
        .iter()
        .copied()
        .chain(views)
        .any(|sql| !ties::choices(definitions, sql, false).is_empty())
    {
        script += "-- With these off, rows are read in the order in which they are inserted, and ties fall as shown.\n";
        script += &format!("{};\n", REORDERING_PLANS.map(|name| format!("SET {name} = off")).join("; "));
    }
    script += &defining(definitions, &wanted(loaded, exhibit, limits));
    script += "\n";
    script.extend(exhibit.inserts(Dialect::Postgres));
    let mut ending = foreign_keys(definitions, scope, exhibit.is_lax);
    if !exhibit.writes.is_empty() {
        let tables = scope.tables.iter().filter_map(|scoped| definitions.relation(&scoped.table.name));
        ending += &ended(counting_on(definitions, tables));
        ending += &ended(triggers(definitions, exhibit).iter().map(|trigger| &trigger.sql));
    }
    if ending.is_empty() { script } else { format!("{script}\n{ending}") }
}

pub fn rebuild(
    loaded: &Loaded,
    spare: &mut Spare,
    exhibit: Exhibit<'_>,
    script: &str,
    limits: &Limits,
) -> Result<Rebuilt, Failure> {
    let (session, pace) = (&mut spare.session, Pace { steps: limits.steps, planning: Planning::InOrder });
    spare.uses += 1;
    if spare.uses.is_multiple_of(FIXTURES_A_VACUUM) {
        session.run(&[Step::once("VACUUM")], Pace::CHORES, &limits.for_chores())?;
    }
    let made = loaded.definitions.statements(&wanted(loaded, exhibit, limits));
    let redefinitions = made.iter().filter_map(|(id, _)| loaded.redefinitions.get(id)).flatten();
    let frozen =
        |sql: &str| Ok(Step::once(clock::frozen(sql, &mut *loaded.emptied(limits)?, limits).into_owned()));
    let mut building = vec![Step::once("BEGIN READ WRITE")];
    building.extend(Dialect::Postgres.statements(script).map(|statement| Step::once(statement.text)));
    building.extend(redefinitions.map(|sql| frozen(sql)).collect::<Result<Vec<_>, Failure>>()?);
    building.extend(["SET CONSTRAINTS ALL IMMEDIATE", "SET TRANSACTION READ ONLY"].map(Step::once));
    let loading = building.len();
    building.extend(exhibit.listings(Dialect::Postgres).into_iter().map(Step::once));
    let queries = exhibit.queries.iter().map(|sql| frozen(sql)).collect::<Result<Vec<_>, Failure>>()?;

    let (mut outcomes, mut tables) = (Vec::new(), None);
    // A query that fails ends the transaction, so those after it need the script again.
    while outcomes.len() < queries.len() {
        let mut landing = session.fly(
            &[&building[..], &queries[outcomes.len()..]].concat(),
            pace,
            &mut Listener::new(*limits),
        );
        let failure = landing.fault.map(|fault| fault.into_failure(limits));
        if let Some(failure) = failure.as_ref().filter(|_| landing.outputs.len() < building.len()) {
            return Err(failure.clone());
        }
        outcomes.extend(landing.outputs.drain(building.len()..).map(Ok).chain(failure.map(Err)));
        tables = Some(exhibit.read_back(&landing.outputs[loading..]));
    }
    Ok(Rebuilt { outcomes, tables })
}
