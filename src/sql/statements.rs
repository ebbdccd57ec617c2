//! What stands around a query in an application's files.

use itertools::Itertools;

use super::dialect::Dialect;
use super::tokens::{self, Token};

/// What may follow a view's query.
const ENDINGS: [&[&str]; 5] = [
    &["WITH", "CHECK", "OPTION"],
    &["WITH", "LOCAL", "CHECK", "OPTION"],
    &["WITH", "CASCADED", "CHECK", "OPTION"],
    &["WITH", "DATA"],
    &["WITH", "NO", "DATA"],
];

pub struct View<'a> {
    /// In lower case, and without its schema.
    pub name: String,
    pub query: &'a str,
    /// The names that it gives the query's columns, if it lists any.
    columns: &'a str,
    /// Whether it gives way to a view that has its name already.
    pub is_optional: bool,
}

impl View<'_> {
    /// A query that returns what the view does. Keeping the names that it lists hides its order of rows.
    pub fn as_query(&self, keeps_names: bool) -> String {
        match self.columns {
            names if keeps_names && !names.is_empty() => {
                format!("WITH isitright_view ({names}) AS ({}) SELECT * FROM isitright_view", self.query)
            }
            _ => self.query.to_owned(),
        }
    }
}

/// The names after VIEW, up to the first word that is none.
fn view_names(tokens: &[Token<'_>]) -> Option<Vec<String>> {
    let is_other =
        |own: &Token<'_>| own.is_any(&["VIEW", "TABLE", "TRIGGER", "FUNCTION", "PROCEDURE", "INDEX", "AS"]);
    let at = tokens.iter().position(is_other).filter(|&at| tokens[at].is("VIEW"))?;
    let rest = tokens[at + 1..].iter().skip_while(|own| own.is_any(&["IF", "NOT", "EXISTS"])).copied();
    let listed =
        rest.take_while(|own| !own.is_any(&["AS", "(", "WITH", "CASCADE", "RESTRICT"])).collect_vec();
    let name = |parts: &[Token<'_>]| Some(parts.last()?.unquoted().to_lowercase());
    Some(tokens::split_at_commas(&listed).into_iter().filter_map(name).collect())
}

/// `None` unless the text is one CREATE VIEW.
pub fn view(dialect: Dialect, text: &str) -> Option<View<'_>> {
    dialect.scan(text).next().filter(|first| first.is("CREATE"))?;
    let sql = dialect.statements(text).exactly_one().ok()?.text;
    let tokens = dialect.tokenize(sql);
    let name = view_names(&tokens)?.pop()?;
    let (columns, query) = parts_in(sql, &tokens)?;
    let is_optional = tokens.iter().take_while(|own| !own.is("AS")).any(|own| own.is("EXISTS"));
    Some(View { name, columns, is_optional, query })
}

/// The list of names that a CREATE VIEW gives its columns, which may be empty, and its query.
pub fn view_parts(dialect: Dialect, sql: &str) -> Option<(&str, &str)> {
    parts_in(sql, &dialect.tokenize(sql))
}

fn parts_in<'a>(sql: &'a str, tokens: &[Token<'_>]) -> Option<(&'a str, &'a str)> {
    let (start, _) = tokens::outermost(tokens).find(|(_, own)| own.is("AS"))?;
    let body = Some(&tokens[start + 1..]).filter(|own| !own.is_empty())?;
    let ends = |words: &&[&str]| {
        words.len() < body.len() && words.iter().rev().zip(body.iter().rev()).all(|(word, own)| own.is(word))
    };
    let opens_list = |&at: &usize| {
        tokens[at].is("(") && !tokens[..at].last().is_some_and(|own| own.is_any(&["WITH", "CURRENT_USER"]))
    };
    Some((
        (0..start).find(opens_list).map_or("", |open| tokens::span(sql, tokens::enclosed(tokens, open))),
        tokens::span(sql, &body[..body.len() - ENDINGS.into_iter().find(ends).map_or(0, <[_]>::len)]),
    ))
}

/// The views that a statement drops.
pub fn dropped_views(dialect: Dialect, sql: &str) -> Vec<String> {
    let is_drop = dialect.scan(sql).next().is_some_and(|first| first.is("DROP"));
    is_drop.then(|| view_names(&dialect.tokenize(sql))).flatten().unwrap_or_default()
}

/// With each `database.schema.table` as the engine names that table. `None` if there is no such name.
pub fn without_databases(dialect: Dialect, sql: &str) -> Option<String> {
    // Most queries end here, before they are cut into tokens.
    sql.split_whitespace().find(|word| word.matches('.').count() > 1)?;
    let tokens = dialect.tokenize(sql);
    let is_chain = |at: &usize| {
        matches!(&tokens[*at..], [a, dot, b, second, c, ..] if [a, b, c].iter().all(|own| own.is_name()) && dot.is(".") && second.is("."))
            && !tokens[at.saturating_sub(1)].is(".")
    };
    let chains = (1..tokens.len()).filter(is_chain).collect_vec();
    let sources = chains.iter().filter(|&&at| tokens::opens_clause(&tokens, at - 1, &["FROM", "JOIN"]));
    let databases = sources.map(|&at| tokens[at].unquoted()).collect_vec();
    // PostgreSQL has schemas of its own.
    let kept = if dialect == Dialect::Postgres { 2 } else { 4 };
    let named = chains.iter().filter(|&&at| databases.contains(&tokens[at].unquoted()));
    let cuts = named.map(|&at| (tokens[at].start..tokens[at + kept].start, ""));
    (!databases.is_empty()).then(|| tokens::spliced(sql, cuts))
}

/// With each `sqlc.embed(t)` as the columns that it stands for. `None` if there is none.
pub fn without_embeds(dialect: Dialect, sql: &str) -> Option<String> {
    let tokens = sql.contains("sqlc.embed").then(|| dialect.tokenize(sql))?;
    let calls =
        tokens.windows(4).positions(|own| own.iter().zip(["sqlc", ".", "embed", "("]).all(|(a, b)| a.is(b)));
    let star = |at: usize| {
        let table = tokens::enclosed(&tokens, at + 3);
        let range = tokens[at].start..tokens.get(at + 4 + table.len())?.end();
        // Padded, so that the place of an error stays.
        let star = format!("{}.*", tokens::span(sql, table));
        let padding = " ".repeat(range.len().saturating_sub(star.len()));
        Some((range, star + &padding))
    };
    Some(tokens::spliced(sql, calls.filter_map(star)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_view_without_a_query_is_none() {
        assert!(super::view(super::Dialect::Sqlite, "CREATE VIEW v AS ;").is_none());
    }
}
