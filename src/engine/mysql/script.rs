//! Runs a schema script, such as a dump, as its client would. What belongs to the server that it came from is left out.

use super::client::{Connection, Fault, Listener};
use crate::engine::limits::Limits;
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token};

/// The openings of statements that say nothing of tables or rows, or that need a privilege.
const SKIPPED: [&[&str]; 17] = [
    &["USE"],
    &["DROP", "DATABASE"],
    &["DROP", "SCHEMA"],
    &["GRANT"],
    &["REVOKE"],
    &["FLUSH"],
    &["LOCK"],
    &["UNLOCK"],
    &["CREATE", "USER"],
    &["CREATE", "ROLE"],
    &["CREATE", "EVENT"],
    &["DROP", "EVENT"],
    &["DROP", "USER"],
    &["ALTER", "USER"],
    &["SET", "GLOBAL"],
    &["SET", "@@GLOBAL.GTID_PURGED"],
    &["SET", "@@SESSION.SQL_LOG_BIN"],
];
/// They cannot roll back, which every state needs.
const OTHER_STORAGE: [&str; 6] = ["MyISAM", "MEMORY", "HEAP", "ARCHIVE", "CSV", "Aria"];
/// So many go out together. Those after one that is refused still run, in a database that is then dropped.
const STATEMENTS_A_FLIGHT: usize = 200;

/// The statement without `DEFINER = user@host`, a login that our server lacks.
pub fn without_definer(sql: &str) -> String {
    let tokens: Vec<Token<'_>> = Dialect::Mysql
        .scan(sql)
        .take_while(|own| {
            !own.is_any(&["VIEW", "TRIGGER", "FUNCTION", "PROCEDURE", "EVENT", "TABLE", "SQL", "INTO"])
        })
        .collect();
    let definer =
        tokens.iter().position(|own| own.is("DEFINER")).filter(|_| tokens[0].is_any(&["CREATE", "ALTER"]));
    tokens::spliced(sql, definer.zip(tokens.last()).map(|(at, last)| (tokens[at].start..last.end(), "")))
}

/// `databases` are those that the script has named. All stand for our one.
fn adapted(sql: &str, databases: &mut Vec<String>) -> Option<String> {
    let sql = without_definer(sql);
    let head: Vec<Token<'_>> = Dialect::Mysql.scan(&sql).take(2).collect();
    let opens =
        |words: &[&str]| words.len() <= head.len() && words.iter().zip(&head).all(|(word, own)| own.is(word));
    let defines = |kinds: &[&str]| matches!(&head[..], [verb, kind] if verb.is_any(&["CREATE", "ALTER"]) && kind.is_any(kinds));
    let is_database = defines(&["DATABASE", "SCHEMA"]);
    if is_database || opens(&["USE"]) {
        let tokens = Dialect::Mysql.tokenize(&sql);
        let at = tokens.iter().position(|own| {
            !own.is_any(&["USE", "CREATE", "ALTER", "DATABASE", "SCHEMA", "IF", "NOT", "EXISTS"])
        })?;
        if tokens[at].is_any(&["CHARACTER", "CHARSET", "COLLATE", "DEFAULT"]) {
            return Some(sql.clone());
        }
        databases.push(tokens[at].unquoted().into_owned());
        let options: Vec<&str> = tokens[at + 1..].iter().map(|own| own.text).collect();
        return (!options.is_empty()).then(|| format!("ALTER DATABASE {}", options.join(" ")));
    }
    if SKIPPED.iter().any(|words| opens(words)) {
        return None;
    }
    // Rows are most of a dump, and only the name before them may need a change.
    let tokens: Vec<Token<'_>> =
        Dialect::Mysql.scan(&sql).take_while(|own| !(opens(&["INSERT"]) && own.is("VALUES"))).collect();
    let splice = |(at, own): (usize, &Token<'_>)| {
        let next = tokens.get(at + 1);
        let is_set_as = |option: &str| {
            defines(&["TABLE", "TEMPORARY"])
                && tokens[..at].iter().rfind(|own| !own.is("=")).is_some_and(|own| own.is(option))
        };
        let is_table = |own: &String| {
            tokens
                .windows(2)
                .any(|pair| pair[0].is_any(&["FROM", "JOIN", "TABLE", "ON"]) && pair[1].names(own))
                && !tokens.get(at + 3).is_some_and(|own| own.is("."))
        };
        match next.filter(|next| next.is(".") && own.is_name()) {
            Some(dot)
                if databases.iter().any(|name| {
                    *name == own.unquoted()
                        && (!is_table(name)
                            || tokens[at - 1].is_any(&[
                                "FROM",
                                "JOIN",
                                "TABLE",
                                "ON",
                                "INTO",
                                "VIEW",
                                "EXISTS",
                                "REFERENCES",
                            ]))
                }) =>
            {
                Some((own.start..dot.end(), ""))
            }
            // Only those other storages have it.
            _ if own.is("FIXED") && is_set_as("ROW_FORMAT") => Some((own.range(), "DYNAMIC")),
            _ => (own.is_any(&OTHER_STORAGE) && is_set_as("ENGINE")).then(|| (own.range(), "InnoDB")),
        }
    };
    Some(tokens::spliced(&sql, tokens.iter().enumerate().skip(1).filter_map(splice)))
}

/// Whether the definition of a table holds a character of four bytes.
pub fn defines_wide_characters(script: &str) -> bool {
    let is_wide =
        |sql: &str| !sql.is_ascii() && sql.chars().any(|own| own.len_utf8() == char::MAX.len_utf8());
    let is_of_a_table = |sql: &str| Dialect::Mysql.scan(sql).nth(1).is_some_and(|kind| kind.is("TABLE"));
    is_wide(script)
        && Dialect::Mysql.statements(script).any(|own| is_of_a_table(own.text) && is_wide(own.text))
}

/// The statements that are run, each with its offset.
pub fn pieces(script: &str) -> impl Iterator<Item = (usize, String)> {
    let mut databases = Vec::new();
    Dialect::Mysql
        .statements(script)
        .filter_map(move |own| Some((own.start, adapted(own.text, &mut databases)?)))
}

/// An error comes with the offset of its statement.
pub fn run(connection: &mut Connection, script: &str, limits: Limits) -> Result<(), (usize, Fault)> {
    let opening = (0, "SET autocommit = 1, foreign_key_checks = 1, sql_mode = replace(@@sql_mode, 'NO_AUTO_VALUE_ON_ZERO', '')".to_owned());
    let mut statements =
        [opening].into_iter().chain(pieces(script)).chain([(script.len(), "COMMIT".to_owned())]).peekable();
    while statements.peek().is_some() {
        let (starts, texts): (Vec<usize>, Vec<String>) =
            statements.by_ref().take(STATEMENTS_A_FLIGHT).unzip();
        let mut faults = starts
            .into_iter()
            .zip(connection.fly(&texts, &mut Listener::new(limits)))
            .filter_map(|(start, reply)| Some((start, reply.err()?)))
            .collect::<Vec<_>>();
        // If the connection was given up, its caller must know.
        if let Some(fault) =
            faults.pop_if(|(_, last)| !matches!(last, Fault::Refused(_))).or(faults.into_iter().next())
        {
            return Err(fault);
        }
    }
    Ok(())
}
