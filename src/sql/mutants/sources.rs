//! The tables of one SELECT, and the columns that one of theirs could be mistaken for.

use std::sync::Arc;

use itertools::Itertools;

use crate::data::schema::{Kind, Table};
use crate::sql::closure::Catalog;
use crate::sql::query::tree::{self, Expr, Name, Select};

pub struct Used {
    pub alias: String,
    pub table: Arc<Table>,
}

pub struct Sources<'a> {
    pub database: &'a dyn Catalog,
    pub used: Vec<Used>,
}

impl Used {
    pub fn column(&self, at: usize) -> Expr {
        Expr::named(Some(&self.alias), &self.table.columns[at].name)
    }

    /// The column that tells its rows apart.
    pub fn key(&self) -> Option<usize> {
        self.table.keys.iter().find(|key| key.len() == 1).map(|key| key[0])
    }

    /// The column by which a person would know a row.
    pub fn label(&self) -> Option<usize> {
        let mut columns = self.table.columns.iter().enumerate();
        columns.position(|(at, column)| column.kind == Kind::Text && Some(at) != self.key())
    }

    fn parent_of(&self, column: usize) -> Option<&str> {
        let mut keys = self.table.foreign_keys.iter();
        keys.find(|key| key.columns == [column]).map(|key| key.parent.as_str())
    }
}

impl<'a> Sources<'a> {
    pub fn of(database: &'a dyn Catalog, select: &Select) -> Self {
        let used = select.from.iter().filter_map(|join| {
            let tree::Source::Table(name) = &join.source else { return None };
            let alias = join.alias.as_ref().unwrap_or(name).clone();
            Some(Used { alias, table: database.table(name)?.ok()? })
        });
        Self { database, used: used.collect() }
    }

    pub fn find(&self, expr: &Expr) -> Option<(&Used, usize)> {
        let Expr::Name(Name { table, column, .. }) = expr else { return None };
        let fits = |used: &&Used| table.as_ref().is_none_or(|table| table.eq_ignore_ascii_case(&used.alias));
        self.used.iter().filter(fits).find_map(|used| Some((used, used.table.column_named(column)?)))
    }

    /// A string constant, in either kind of quotes.
    pub fn text<'e>(&self, expr: &'e Expr) -> Option<&'e str> {
        match expr {
            Expr::Literal(value) => value.as_str(),
            Expr::Name(Name { table: None, column, quote: Some('"') }) if self.find(expr).is_none() => {
                Some(column)
            }
            _ => None,
        }
    }

    /// Another key to the same parent, the same name in another table, and the next column of the same kind.
    pub fn lookalikes(&self, expr: &Expr) -> Vec<Expr> {
        let Some((used, at)) = self.find(expr) else { return Vec::new() };
        let columns = &used.table.columns;
        let others = || (at + 1..columns.len()).chain(0..at);
        let is_sibling =
            |&other: &usize| used.parent_of(at).is_some_and(|parent| used.parent_of(other) == Some(parent));
        let is_alike = |&other: &usize| columns[other].kind.affinity() == columns[at].kind.affinity();
        let namesakes = self
            .used
            .iter()
            .filter(|other| other.alias != used.alias)
            .filter_map(|other| Some(other.column(other.table.column_named(&columns[at].name)?)));
        let own = others().find(is_sibling).into_iter().chain(others().find(is_alike).or(others().next()));
        own.unique().map(|other| used.column(other)).chain(namesakes.take(1)).collect()
    }

    /// A row's key in place of another of its columns, or its label in place of its key.
    pub fn other_identity(&self, expr: &Expr) -> Option<Expr> {
        let (used, at) = self.find(expr)?;
        Some(used.column(if used.key() == Some(at) { used.label()? } else { used.key()? }))
    }

    /// Tables that a foreign key joins to one of these, each with its condition.
    pub fn neighbours(&self, alias: &str) -> Vec<(String, Expr)> {
        let unused = self
            .database
            .table_names()
            .into_iter()
            .filter(|name| !self.used.iter().any(|used| used.table.name == *name))
            .filter_map(|name| {
                Some(Used { alias: alias.to_owned(), table: self.database.table(name)?.ok()? })
            });
        let joined = |child: &Used, parent: &Used| {
            let mut keys = child.table.foreign_keys.iter();
            let key = keys.find(|key| key.parent.eq_ignore_ascii_case(&parent.table.name))?;
            let to = parent.column(key.targets_in(&parent.table)?.into_iter().exactly_one().ok()?);
            Some(Expr::binary(tree::Binary::Equal, child.column(key.columns[0]), to))
        };
        let with_condition = |other: Used| {
            let condition =
                self.used.iter().find_map(|used| joined(&other, used).or_else(|| joined(used, &other)));
            Some((other.table.name.clone(), condition?))
        };
        unused.filter_map(with_condition).collect()
    }
}

pub fn qualify(sources: &Sources<'_>, expr: &mut Expr) {
    if let Some((used, at)) = sources.find(expr) {
        *expr = used.column(at);
    }
    expr.children_mut().into_iter().for_each(|child| qualify(sources, child));
}
