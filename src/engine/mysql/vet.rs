//! Checks an untrusted query by its tokens, and by what the server makes of it as a view. Nothing is run.

use itertools::Itertools;

use super::catalog::{self, Definitions};
use super::client::Listener;
use super::server::Room;
use super::session::{Place, Session, Step};
use crate::data::schema::Shape;
use crate::engine::Vetted;
use crate::engine::failure::{Category, Failure};
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{Token, TokenKind, Words, mysql};

/// The functions whose results depend on more than their arguments and the clock, or that wait.
static UNSTEADY: Words = Words::new(
    "RAND UUID UUID_SHORT RANDOM_BYTES SLEEP BENCHMARK GET_LOCK RELEASE_LOCK RELEASE_ALL_LOCKS IS_FREE_LOCK IS_USED_LOCK \
    CONNECTION_ID LAST_INSERT_ID ROW_COUNT FOUND_ROWS DATABASE SCHEMA USER CURRENT_USER SESSION_USER SYSTEM_USER CURRENT_ROLE \
    ROLES_GRAPHML VERSION ICU_VERSION LOAD_FILE MASTER_POS_WAIT SOURCE_POS_WAIT WAIT_FOR_EXECUTED_GTID_SET \
    PS_CURRENT_THREAD_ID PS_THREAD_ID VALIDATE_PASSWORD_STRENGTH",
);
const SERVER_SCHEMAS: [&str; 2] = ["information_schema", "performance_schema"];
/// Our logins can read nothing there, so a text may give these names to tables of its own.
const CLOSED_SCHEMAS: [&str; 2] = ["mysql", "sys"];
const WRITES: [&str; 5] = ["INSERT", "UPDATE", "DELETE", "REPLACE", "PREPARE"];

/// Refuses what no query, view or function under test may hold.
fn admit_tokens(sql: &str) -> Result<(), Failure> {
    let tokens = Dialect::Mysql.tokenize(sql);
    let is_declared = |name: &&str| {
        (0..tokens.len())
            .any(|at| tokens[at].names(name) && !tokens.get(at + 1).is_some_and(|next| next.is(".")))
    };
    let schemas =
        CLOSED_SCHEMAS.into_iter().filter(|name| !is_declared(name)).chain(SERVER_SCHEMAS).collect_vec();
    for (at, token) in tokens.iter().enumerate() {
        let precedes = |word: &str| tokens.get(at + 1).is_some_and(|next| next.is(word));
        let follows = |word: &str| at > 0 && tokens[at - 1].is(word);
        match token.kind {
            TokenKind::Parameter if token.text.starts_with("@@") => {
                return Err(Failure::unsteady(token.text));
            }
            TokenKind::Parameter => {
                return Err(Failure::new(
                    Category::Parameter,
                    format!("the parameter {} has no value", token.text),
                ));
            }
            _ if !token.is_name() || follows(".") => {}
            _ if token.is("CURRENT_USER") || (precedes("(") && UNSTEADY.has(&token.unquoted())) => {
                return Err(Failure::unsteady(format_args!("{}()", token.unquoted().to_lowercase())));
            }
            _ if precedes(".")
                && (schemas.iter().any(|own| token.names(own))
                    || token.unquoted().starts_with("isitright_")) =>
            {
                return Err(Failure::about_the_server());
            }
            _ if (follows("FOR") && token.is_any(&["UPDATE", "SHARE"]))
                || (token.is("LOCK") && precedes("IN")) =>
            {
                return Err(Failure::locking());
            }
            _ if token.is("AGAINST") && follows(")") => {
                return Err(Failure::new(
                    Category::VirtualTable,
                    "MATCH sees only committed rows, and a state is never committed",
                ));
            }
            _ if token.is("PARTITION") && precedes("(") => {
                return Err(Failure::new(
                    Category::VirtualTable,
                    "it names a partition, and states are tried on whole tables",
                ));
            }
            _ if token.is_any(&WRITES) && !precedes("(") => return Err(Failure::not_a_query()),
            _ => {}
        }
    }
    Ok(())
}

/// The server acts on two kinds of comment, and either could lift a limit.
fn admit_comments(sql: &str) -> Result<(), Failure> {
    for (_, comment, _) in mysql::pieces(sql).filter(|(kind, ..)| kind.is_none()) {
        let sets = || {
            ["SET_VAR", "MAX_EXECUTION_TIME", "RESOURCE_GROUP"]
                .iter()
                .any(|own| comment.to_ascii_uppercase().contains(own))
        };
        if comment.starts_with("/*!") || (comment.starts_with("/*+") && sets()) {
            return Err(Failure::new(
                Category::Write,
                "it has a comment that the server would run, or a hint that changes a setting",
            ));
        }
    }
    Ok(())
}

/// A syntax error ends with the text from its place on, and with that place's line.
fn offset_near(message: &str, sql: &str) -> Option<usize> {
    let (rest, line) = message.split_once(" near '")?.1.rsplit_once("' at line ")?;
    let skipped: usize =
        sql.split_inclusive('\n').take(line.parse::<usize>().ok()?.checked_sub(1)?).map(str::len).sum();
    // It is cut short only where it is long.
    if sql.ends_with(rest) {
        Some(sql.len() - rest.len())
    } else {
        Some(skipped + sql[skipped..].find(rest)?)
    }
}

fn placed(failure: Failure, sql: &str) -> Failure {
    Failure { offset: offset_near(&failure.message, sql).and_then(|own| own.try_into().ok()), ..failure }
}

pub fn admit_write(sql: &str, session: &mut Session, limits: &Limits) -> Result<(), Failure> {
    admit_comments(sql)?;
    let described = session.describe(sql, Place { room: Room::Supplied, steps: limits.steps }, limits);
    described.map(drop).map_err(|failure| placed(failure, sql))
}

pub fn examine(
    text: &str,
    definitions: &Definitions,
    session: &mut Session,
    limits: &Limits,
) -> Result<Vetted, Failure> {
    let (sql, has_more) = limits.first_statement(Dialect::Mysql, text)?;
    admit_comments(sql)?;
    let place = Place { room: Room::Supplied, steps: limits.steps };
    let is_query = Dialect::Mysql.starts_a_query(sql);
    if is_query {
        Dialect::Mysql
            .scan(sql)
            .find(|own| own.is("INTO"))
            .map_or(Ok(()), |_| Err(Failure::not_a_query()))?;
        admit_tokens(sql)?;
    }
    let description = match session.describe(sql, place, limits) {
        Err(failure) if is_query || failure.category == Category::Syntax => {
            return Err(placed(failure, sql));
        }
        Ok(description) if is_query && !description.names.is_empty() => description,
        _ => return Err(Failure::not_a_query()),
    };
    if has_more {
        return Err(Failure::several_statements());
    }
    let columns = (0..description.names.len()).map(|at| format!("c{at}")).join(", ");
    let steps = [
        format!("CREATE OR REPLACE VIEW isitright_query ({columns}) AS {sql}\n"),
        "SHOW CREATE VIEW isitright_query".to_owned(),
    ]
    .map(Step::once);
    let shown: Result<Vec<_>, _> = session
        .fly(&steps, place, &mut Listener::new(Limits { deadline: limits.deadline, ..limits.for_chores() }))
        .into_iter()
        .collect();
    let mut reader = Reader { definitions, vetted: Vetted::default(), followed: Vec::new() };
    match shown {
        Ok(shown) => {
            reader.read(&catalog::plain_view(&shown[1], &Room::Supplied.of(&session.login.name)), true)?
        }
        Err(failure) if failure.category == Category::Deadline => return Err(failure),
        // A view may not hold all that a query may.
        Err(_) => reader.read(sql, false)?,
    }
    let Vetted { reads, routines, has_singles, .. } = reader.vetted;
    let (reads, has_singles) = (reads.into_iter().unique().collect(), has_singles || description.has_singles);
    Ok(Vetted {
        sql: sql.to_owned(),
        columns: description.names,
        reads,
        routines,
        has_singles,
        prepared_bytes: 0,
    })
}

struct Reader<'a> {
    definitions: &'a Definitions,
    vetted: Vetted,
    /// The views and the routines that have been looked into.
    followed: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    /// In what the server has printed, each column follows the name of its source. In other text, a table is read whole.
    fn read(&mut self, sql: &str, is_printed: bool) -> Result<(), Failure> {
        let (definitions, tokens) = (self.definitions, Dialect::Mysql.tokenize(sql));
        let is_dot = |own: Option<&Token<'_>>| own.is_some_and(|own| own.is("."));
        let cells = tokens
            .iter()
            .tuple_windows()
            .filter(|(_, dot, _)| dot.is("."))
            .map(|(source, _, column)| (source.unquoted(), column.unquoted()))
            .into_group_map();
        for (at, token) in tokens.iter().enumerate().filter(|(_, own)| own.is_name()) {
            let is_source = at > 0
                && tokens[at - 1].is_any(&["from", "join", "straight_join", "(", "table"])
                && token.kind == TokenKind::Quoted;
            if is_dot(tokens.get(at + 1)) || (is_printed && !is_source) {
                continue;
            }
            let (name, alias) = (
                token.unquoted(),
                tokens[at + 1..]
                    .iter()
                    .take(1)
                    .find(|own| own.kind == TokenKind::Quoted)
                    .unwrap_or(token)
                    .unquoted(),
            );
            let named = cells.get(&alias).map_or(&[][..], Vec::as_slice);
            if let Some(table) = definitions.tables.iter().find(|own| own.name == name) {
                let is_whole = !is_printed
                    || tokens
                        .get(at + 1)
                        .is_some_and(|own| own.is_any(&["PARTITION", "USE", "FORCE", "IGNORE"]))
                        && named.is_empty();
                let columns = table
                    .columns
                    .iter()
                    .filter(|own| is_whole || named.iter().any(|name| name.eq_ignore_ascii_case(&own.name)));
                // What is computed from a single keeps its noise when it is widened.
                self.vetted.has_singles |= columns.clone().any(|own| own.shape() == Some(&Shape::Single));
                self.vetted.reads.extend(
                    columns
                        .map(|own| own.name.as_str())
                        .chain([""])
                        .map(|own| (table.name.clone(), own.to_owned())),
                );
            } else if let Some(view) = definitions.views.iter().find(|own| own.name == name) {
                self.vetted.reads.extend(
                    named.iter().map(|own| &**own).chain([""]).map(|own| (view.name.clone(), own.to_owned())),
                );
                self.follow(&view.sql, true)?;
            }
        }
        for routine in definitions.routines_reached(&[sql]) {
            if !self.followed.contains(&routine.sql.as_str()) {
                self.vetted.routines.push(routine.sql.clone());
            }
            self.follow(&routine.sql, false).map_err(|failure| Failure {
                message: format!("in {}(): {failure}", routine.name),
                ..failure
            })?;
        }
        Ok(())
    }

    fn follow(&mut self, sql: &'a str, is_printed: bool) -> Result<(), Failure> {
        if self.followed.contains(&sql) {
            return Ok(());
        }
        self.followed.push(sql);
        admit_tokens(sql)?;
        self.read(sql, is_printed)
    }
}
