//! INSERT, UPDATE and DELETE, cut into their clauses. The engine has accepted the text, so only its outline is read.

mod shadow;

pub use shadow::{Guidance, Shadow, is_ours};

use itertools::Itertools;

use super::dialect::Dialect;
use super::tokens::{self, QUERY_STARTS, Token};
use crate::data::schema::Table;

type Tokens<'t> = &'t [Token<'t>];

pub const VERBS: [&str; 4] = ["INSERT", "REPLACE", "UPDATE", "DELETE"];
/// What may follow the name of a table, other than an alias.
const NO_ALIASES: [&str; 17] = [
    "ON",
    "USING",
    "JOIN",
    "INNER",
    "LEFT",
    "RIGHT",
    "CROSS",
    "NATURAL",
    "STRAIGHT_JOIN",
    "USE",
    "FORCE",
    "IGNORE",
    "INDEXED",
    "NOT",
    "PARTITION",
    "FULL",
    "LATERAL",
];

/// A table that a statement names.
#[derive(Clone, Copy)]
struct Reference<'t> {
    /// With its schema and the dots.
    name: Tokens<'t>,
    /// What its columns are qualified by.
    alias: Token<'t>,
}

struct Assignment<'t> {
    owner: Option<Token<'t>>,
    /// `None` if only a part of a column is set, or several at once by a subquery.
    column: Option<Token<'t>>,
    /// Every name on its left side.
    left: Tokens<'t>,
    value: Tokens<'t>,
}

impl Assignment<'_> {
    /// The column of that table that it sets, if it sets one.
    fn column_of(&self, table: &Table, alias: &Token<'_>) -> Option<usize> {
        let column = self.column.filter(|_| self.owner.is_none_or(|owner| owner.names(&alias.unquoted())))?;
        table.column_named(&column.unquoted())
    }
}

enum Rows<'t> {
    Listed(Vec<Vec<Tokens<'t>>>),
    Queried(Tokens<'t>),
}

/// What an INSERT adds.
struct Insertion<'t> {
    /// `None` if it lists none.
    columns: Option<Vec<Token<'t>>>,
    rows: Rows<'t>,
    /// MySQL's name for the new row.
    alias: Option<Token<'t>>,
}

#[derive(Default)]
struct Write<'t> {
    deletes: bool,
    /// The tables that it may change. Of those in an UPDATE, only the ones whose columns it sets.
    targets: Vec<Reference<'t>>,
    /// Together they are the FROM of a query over the same rows.
    sources: Vec<Tokens<'t>>,
    insertion: Option<Insertion<'t>>,
    /// Those of an UPDATE or an upsert.
    assignments: Vec<Assignment<'t>>,
    conditions: Vec<Tokens<'t>>,
    /// ORDER BY and LIMIT.
    ending: Tokens<'t>,
    returning: Tokens<'t>,
}

/// The WITH clause, and what follows it.
fn split_off_with<'t>(tokens: Tokens<'t>) -> (Tokens<'t>, Tokens<'t>) {
    let is_main = |&(at, own): &(usize, &Token<'_>)| {
        at > 0 && tokens[at - 1].is(")") && (own.is_any(&VERBS) || own.is_any(&QUERY_STARTS))
    };
    let has_with = tokens.first().is_some_and(|first| first.is("WITH"));
    tokens.split_at(tokens::outermost(tokens).filter(|_| has_with).find(is_main).map_or(0, |(at, _)| at))
}

/// The query or the write inside each part of a WITH clause, with the position of its opening parenthesis.
fn bodies<'t>(with: Tokens<'t>) -> impl Iterator<Item = (usize, Tokens<'t>)> {
    let opens = tokens::outermost(with)
        .filter(|&(at, own)| at > 0 && own.is("(") && with[at - 1].is_any(&["AS", "MATERIALIZED"]));
    opens.map(|(at, _)| (at, tokens::enclosed(with, at)))
}

fn starts_a_write(tokens: Tokens<'_>) -> bool {
    split_off_with(tokens).1.first().is_some_and(|first| first.is_any(&VERBS))
}

/// Whether the first statement of a text is a write, or has one in its WITH clause.
pub fn is_write(dialect: Dialect, text: &str) -> bool {
    if !dialect
        .scan(text)
        .find(|own| !own.is(";"))
        .is_some_and(|first| first.is("WITH") || first.is_any(&VERBS))
    {
        return false;
    }
    let tokens = dialect.tokenize(dialect.statements(text).next().map_or("", |first| first.text));
    starts_a_write(&tokens) || bodies(split_off_with(&tokens).0).any(|(_, body)| starts_a_write(body))
}

/// Where the first of some keywords opens a clause, or else the end.
fn position(tokens: Tokens<'_>, words: &[&str]) -> usize {
    tokens::clause_start(tokens, words).unwrap_or(tokens.len())
}

/// What stands before a keyword, and what follows it.
fn around<'t>(tokens: Tokens<'t>, word: &str) -> (Tokens<'t>, Tokens<'t>) {
    let (before, rest) = tokens.split_at(position(tokens, &[word]));
    (before, rest.get(1..).unwrap_or_default())
}

fn skipping<'t>(tokens: Tokens<'t>, words: &[&str]) -> Tokens<'t> {
    &tokens[tokens.iter().take_while(|own| own.is_any(words)).count()..]
}

/// The words that may follow a verb. After another verb or on another engine, some of them can name a table.
fn modifiers(dialect: Dialect, verb: &Token<'_>) -> &'static [&'static str] {
    match dialect {
        Dialect::Mysql if verb.is("DELETE") => &["LOW_PRIORITY", "QUICK", "IGNORE"],
        Dialect::Mysql => &["LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE"],
        _ => &[],
    }
}

/// A name with its dots, and the rest.
fn dotted<'t>(tokens: Tokens<'t>) -> Option<(Tokens<'t>, Tokens<'t>)> {
    tokens.first().filter(|first| first.is_name())?;
    let parts =
        tokens[1..].chunks(2).take_while(|pair| matches!(pair, [dot, name] if dot.is(".") && name.is_name()));
    Some(tokens.split_at(1 + 2 * parts.count()))
}

fn reference<'t>(tokens: Tokens<'t>) -> Option<Reference<'t>> {
    let (name, rest) = dotted(tokens)?;
    let alias = skipping(rest, &["*", "AS"]).first().filter(|own| own.is_name() && !own.is_any(&NO_ALIASES));
    Some(Reference { name, alias: *alias.or(name.last())? })
}

/// The tables of a FROM clause, but for those of its subqueries.
fn references<'t>(tokens: Tokens<'t>) -> Vec<Reference<'t>> {
    let (mut found, mut waiting) = (Vec::new(), vec![tokens]);
    while let Some(tokens) = waiting.pop() {
        let later = tokens::outermost(tokens).filter(|(_, own)| own.is_any(&[",", "JOIN", "STRAIGHT_JOIN"]));
        for at in [0].into_iter().chain(later.map(|(at, _)| at + 1)) {
            match skipping(&tokens[at..], &["ONLY"]) {
                rest @ [open, first, ..]
                    if open.is("(") && (first.is("(") || !first.is_any(&QUERY_STARTS)) =>
                {
                    waiting.push(tokens::enclosed(rest, 0))
                }
                rest => found.extend(reference(rest)),
            }
        }
    }
    found.sort_by_key(|own| own.alias.start);
    found
}

fn assignments<'t>(dialect: Dialect, tokens: Tokens<'t>) -> Vec<Assignment<'t>> {
    let mut all = Vec::new();
    for part in tokens::split_at_commas(tokens) {
        let Some((at, _)) = tokens::outermost(part).find(|(_, own)| own.is_any(&["=", ":="])) else {
            continue;
        };
        let (left, value) = (&part[..at], &part[at + 1..]);
        let whole = |owner, column, value| Assignment { owner, column, left, value };
        match (left, skipping(value, &["ROW"])) {
            ([column], _) => all.push(whole(None, Some(*column), value)),
            ([.., owner, dot, column], _) if dot.is(".") && dialect == Dialect::Mysql => {
                all.push(whole(Some(*owner), Some(*column), value));
            }
            ([open, ..], row @ [_, first, ..]) if open.is("(") && !first.is_any(&["SELECT", "WITH"]) => {
                let pairs = tokens::listed(left).into_iter().zip(tokens::listed(row));
                all.extend(pairs.map(|(name, value)| whole(None, name.first().copied(), value)));
            }
            _ => all.push(whole(None, None, value)),
        }
    }
    all
}

/// The rows after VALUES, and what follows them.
fn listed_rows<'t>(mut rest: Tokens<'t>) -> (Vec<Vec<Tokens<'t>>>, Tokens<'t>) {
    let mut rows = Vec::new();
    while let row @ [open, ..] = skipping(rest, &[",", "ROW"])
        && open.is("(")
    {
        let inside = tokens::enclosed(row, 0);
        rows.push(tokens::split_at_commas(inside));
        rest = row.get(inside.len() + 2..).unwrap_or_default();
    }
    (rows, rest)
}

impl<'t> Write<'t> {
    /// `tokens` has no WITH clause.
    fn parse(dialect: Dialect, tokens: Tokens<'t>) -> Option<Self> {
        let (verb, rest) = tokens.split_first().filter(|(verb, _)| verb.is_any(&VERBS))?;
        let rest = if rest.first()?.is("OR") { rest.get(2..)? } else { rest };
        let (rest, returning) =
            around(skipping(skipping(rest, modifiers(dialect, verb)), &["INTO"]), "RETURNING");
        if verb.is_any(&["INSERT", "REPLACE"]) {
            return Some(Self { returning, ..Self::insert(dialect, rest)? });
        }
        let (rest, ending) = rest.split_at(position(rest, &["ORDER", "LIMIT"]));
        let (rest, condition) = around(rest, "WHERE");
        let mut write =
            if verb.is("UPDATE") { Self::update(dialect, rest) } else { Self::delete(dialect, rest) };
        write.sources.retain(|own| !own.is_empty());
        Some(Self { conditions: vec![condition], ending, returning, ..write })
    }

    fn update(dialect: Dialect, tokens: Tokens<'t>) -> Self {
        let (tables, rest) = around(tokens, "SET");
        let (set, others) = around(rest, "FROM");
        let (targets, assignments) = (references(tables), assignments(dialect, set));
        Self { targets, sources: vec![tables, others], assignments, ..Self::default() }
    }

    fn delete(dialect: Dialect, tokens: Tokens<'t>) -> Self {
        let (before, rest) = around(tokens, "FROM");
        // MySQL names the tables that lose rows apart from those that it reads.
        let (named, sources) = match around(rest, "USING") {
            _ if !before.is_empty() => (before, vec![rest]),
            (named, all @ [_, ..]) if dialect == Dialect::Mysql => (named, vec![all]),
            (table, others) => (&[][..], vec![table, others]),
        };
        let mut targets = references(sources[0]);
        targets.retain(|own| named.is_empty() || named.iter().any(|name| name.names(&own.alias.unquoted())));
        Self { deletes: true, targets, sources, ..Self::default() }
    }

    fn insert(dialect: Dialect, tokens: Tokens<'t>) -> Option<Self> {
        let (name, rest) = dotted(tokens)?;
        let (table, rest) =
            tokens.split_at(name.len() + if rest.first()?.is("AS") { 2.min(rest.len()) } else { 0 });
        let has_list = rest.first()?.is("(") && !rest.get(1)?.is_any(&QUERY_STARTS);
        let list = has_list.then(|| tokens::enclosed(rest, 0));
        let mut columns =
            list.map(|list| tokens::split_at_commas(list).iter().map(|own| own[0]).collect_vec());
        let rest = rest.get(list.map_or(0, |list| list.len() + 2)..)?;
        let rest = if rest.first()?.is("OVERRIDING") { rest.get(3..)? } else { rest };
        let opens_upsert = |&(at, own): &(usize, &Token<'_>)| {
            own.is("ON") && rest.get(at + 1).is_some_and(|next| next.is_any(&["CONFLICT", "DUPLICATE"]))
        };
        let starts =
            tokens::outermost(rest).filter(opens_upsert).map(|(at, _)| at).chain([rest.len()]).collect_vec();
        let (first, given) = rest[..starts[0]].split_first()?;
        let (rows, after) = match listed_rows(given) {
            _ if first.is("DEFAULT") => {
                columns = Some(Vec::new());
                (Rows::Listed(vec![Vec::new()]), &[][..])
            }
            _ if first.is("SET") => {
                let (set, alias) = around(given, "AS");
                let set = assignments(dialect, set);
                columns = Some(set.iter().filter_map(|own| own.column).collect());
                (Rows::Listed(vec![set.iter().map(|own| own.value).collect()]), alias)
            }
            (rows, after)
                if first.is_any(&["VALUES", "VALUE"]) && after.first().is_none_or(|own| own.is("AS")) =>
            {
                (Rows::Listed(rows), skipping(after, &["AS"]))
            }
            _ => (Rows::Queried(&rest[..starts[0]]), &[][..]),
        };
        let mut write = Self {
            targets: vec![Reference { name, alias: *table.last()? }],
            sources: vec![table],
            insertion: Some(Insertion { columns, rows, alias: after.first().copied() }),
            ..Self::default()
        };
        for (&start, &end) in starts.iter().tuple_windows() {
            let (set, condition) = around(skipping(around(&rest[start..end], "UPDATE").1, &["SET"]), "WHERE");
            write.assignments.extend(assignments(dialect, set));
            write.conditions.push(condition);
        }
        Some(write)
    }
}
