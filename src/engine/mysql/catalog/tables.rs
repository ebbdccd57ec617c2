//! Reads the CREATE TABLE that the server prints, and writes it again with changes.

use itertools::Itertools;

use super::columns;
use crate::data::schema::{Column, ForeignKey, Index, Table};
use crate::sql::dialect::Dialect;
use crate::sql::tokens::{self, Token, TokenKind};

/// How the names of the types end that a MEMORY table cannot hold.
const LONG_TYPES: [&str; 8] =
    ["text", "blob", "json", "geometry", "point", "linestring", "polygon", "collection"];

/// A statement in its pieces.
pub struct Parts<'a> {
    sql: &'a str,
    /// Up to the first parenthesis.
    head: &'a str,
    /// Columns, keys and constraints.
    lines: Vec<&'a str>,
    options: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(sql: &'a str) -> Self {
        let tokens = Dialect::Mysql.tokenize(sql);
        let mut ends = tokens::outermost(&tokens).map(|(_, own)| own).filter(|own| own.is_any(&["(", ")"]));
        let [open, close] = [(); 2].map(|()| ends.next().map_or(sql.len(), |own| own.start));
        // A line may end in a versioned comment, whose end is no token.
        let lines = tokens::listed(&tokens)
            .iter()
            .filter_map(|own| own.first())
            .map(|own| own.start)
            .chain([close])
            .collect_vec();
        let lines = lines
            .iter()
            .tuple_windows()
            .map(|(&start, &end)| sql[start..end].trim_end().trim_end_matches(','));
        Self {
            sql,
            head: &sql[..open],
            lines: lines.collect(),
            options: sql.get(close + 1..).unwrap_or_default(),
        }
    }

    fn written(&self, lines: impl IntoIterator<Item = impl std::fmt::Display>, options: &str) -> String {
        format!("{}(\n  {}\n){options}", self.head, lines.into_iter().join(",\n  "))
    }

    /// With only those foreign keys whose parent passes the test.
    pub fn with_keys_to(&self, is_kept: impl Fn(&str) -> bool) -> String {
        let stays =
            |line: &&&str| parent(&Dialect::Mysql.tokenize(line)).is_none_or(|(name, _)| is_kept(&name));
        self.written(self.lines.iter().filter(stays), self.options)
    }

    /// Without foreign keys or a column that numbers itself, and with the primary key as a unique one.
    fn keyless_lines(&self) -> impl Iterator<Item = String> {
        self.lines.iter().filter_map(|line| {
            let tokens = Dialect::Mysql.tokenize(line);
            let splice = |own: &Token<'_>| match () {
                _ if own.is("PRIMARY") => Some((own.range(), "UNIQUE")),
                _ => own.is("AUTO_INCREMENT").then(|| (own.range(), "")),
            };
            parent(&tokens).is_none().then(|| tokens::spliced(line, tokens.iter().filter_map(splice)))
        })
    }

    /// Partitions are left out, since each key would need their columns.
    fn text_options(&self) -> String {
        ["CHARSET", "COLLATE"]
            .iter()
            .filter_map(|name| Some(format!(" {name}={}", self.option(name)?)))
            .join("")
    }

    fn option(&self, name: &str) -> Option<&'a str> {
        Dialect::Mysql
            .scan(self.options)
            .tuple_windows()
            .find(|(own, sign, _)| own.is(name) && sign.is("="))
            .map(|(.., value)| value.text)
    }
}

/// The table that a foreign key points at, and where its columns are listed. One in another database has a dot in its name.
fn parent(line: &[Token<'_>]) -> Option<(String, usize)> {
    let at = line.iter().position(|own| own.is("REFERENCES"))? + 1;
    Some((line[at..].iter().take_while(|own| !own.is("(")).map(Token::unquoted).collect(), at))
}

fn names(tokens: &[Token<'_>]) -> Vec<String> {
    tokens::listed(tokens)
        .iter()
        .filter_map(|part| part.first())
        .map(|own| own.unquoted().into_owned())
        .collect()
}

pub fn read(name: &str, shown: &str) -> Table {
    // The next number depends on the rows, and would show in fixtures.
    let counter = Parts::of(shown).option("AUTO_INCREMENT").map(|next| format!(" AUTO_INCREMENT={next} "));
    let sql = counter.map_or(shown.to_owned(), |counter| shown.replacen(&counter, " ", 1));
    // Our server keeps every table there, and prints that for each partition. No server takes it back.
    let sql = sql.replace(" TABLESPACE = `innodb_system`", "");
    let parts = Parts::of(&sql);
    let collation = parts.option("COLLATE").or(parts.option("CHARSET")).unwrap_or_default();
    let mut table = Table {
        name: name.to_owned(),
        written: Dialect::Mysql.name(name).into_owned(),
        sql: parts.sql.to_owned(),
        ..Table::default()
    };
    for &line in &parts.lines {
        let tokens = Dialect::Mysql.tokenize(line);
        let positions = |table: &Table| {
            names(&tokens).iter().map(|own| table.column_named(own)).collect::<Option<Vec<_>>>()
        };
        match &tokens[..] {
            [first, ..] if first.kind == TokenKind::Quoted => {
                let is_counted = tokens.iter().any(|own| own.is("AUTO_INCREMENT"));
                table.on_write.counters.extend(is_counted.then_some(table.columns.len()));
                table.columns.push(columns::read(line, &tokens, collation));
            }
            [first, ..] if first.is_any(&["PRIMARY", "UNIQUE"]) => {
                // Rows that are alike in a column are alike in its start too.
                table.keys.extend(positions(&table));
                if first.is("PRIMARY") {
                    table.primary_key = positions(&table).unwrap_or_default();
                } else if positions(&table).is_none() {
                    table.indexes.push(Index { sql: line.to_owned(), unique: true });
                }
            }
            [_, _, kind, rest @ ..]
                if kind.is("CHECK") && !rest.last().is_some_and(|own| own.is("ENFORCED")) =>
            {
                table.checks.push(columns::plain(tokens::span(line, tokens::enclosed(rest, 0))));
            }
            _ => {
                let Some(((parent, at), columns)) = parent(&tokens).zip(positions(&table)) else { continue };
                table.foreign_keys.push(ForeignKey { columns, parent, targets: names(&tokens[at..]) });
            }
        }
    }
    table
}

/// Whether its rules may have held a character of four bytes. The server prints a question mark for each of its bytes in
/// an expression, and a single one in the label of an ENUM or a SET.
pub fn is_misprinted(table: &Table, has_wide_characters: bool) -> bool {
    let mut expressions = table.checks.iter().chain(table.columns.iter().flat_map(|own| &own.generated));
    expressions.any(|sql| sql.contains("????"))
        || (has_wide_characters && table.columns.iter().any(|own| own.declared.contains('?')))
}

/// The table for states. A hidden key keeps its rows in the order of their loading, and its own key becomes unique.
/// Its indexes are invisible, so that a session can choose to read no table by one.
pub fn bench_table(table: &Table) -> String {
    let parts = Parts::of(&table.sql);
    let line = |line: &str| format!("{line}{}", if is_index(line) { " INVISIBLE" } else { "" });
    let hidden = "isitright_row BIGINT AUTO_INCREMENT INVISIBLE PRIMARY KEY".to_owned();
    parts.written(parts.keyless_lines().map(|own| line(&own)).chain([hidden]), &parts.text_options())
}

/// A table of that name for the rows of many states, each with its state's number in `number`.
pub fn shared_table(table: &Table, name: &str, number: &str) -> String {
    let parts = Parts { head: &format!("CREATE TABLE {name} "), ..Parts::of(&table.sql) };
    let line = |line: String| match &Dialect::Mysql.tokenize(&line)[..] {
        [first, rest @ ..] if first.is("UNIQUE") => {
            let open = rest.iter().find(|own| own.is("("))?;
            Some(format!("UNIQUE ({number}, {}", &line[open.end()..]))
        }
        // A constraint's name may stand only once in a database.
        [first, _, check, ..] if first.is("CONSTRAINT") => Some(line[check.start..].to_owned()),
        _ => (!is_index(&line)).then(|| line.clone()),
    };
    let is_short =
        |own: &Column| !LONG_TYPES.iter().any(|end| own.declared.ends_with(end)) && own.generated.is_none();
    let storage = if table.columns.iter().all(is_short) { " ENGINE=MEMORY" } else { "" };
    let own = [format!("{number} INT NOT NULL"), format!("KEY ({number})")];
    parts.written(parts.keyless_lines().filter_map(line).chain(own), &(parts.text_options() + storage))
}

fn is_index(line: &str) -> bool {
    Dialect::Mysql.scan(line).next().is_some_and(|own| own.is_any(&["UNIQUE", "KEY", "FULLTEXT", "SPATIAL"]))
}
