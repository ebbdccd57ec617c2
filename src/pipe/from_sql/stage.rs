//! The columns that a pipe has between two operators, and how GoogleSQL lets each be named.

use itertools::Itertools;

use crate::pipe::tables::{fresh_name, same_name};
use crate::sql::query::tree::Expr;

#[derive(Clone)]
pub struct Column {
    /// The part of the SQL query whose value it has.
    pub holds: Expr,
    pub range: Option<String>,
    pub name: Option<String>,
    /// A rowid is not part of `*`.
    pub is_hidden: bool,
}

impl Column {
    pub fn new(holds: Expr, name: Option<String>) -> Self {
        Self { holds, range: None, name, is_hidden: false }
    }
}

#[derive(Default)]
pub struct Stage<'a> {
    pub columns: Vec<Column>,
    pub outer: Option<&'a Stage<'a>>,
}

pub enum Reference {
    Named(Expr),
    /// A nearer name is in the way.
    Shadowed,
    Absent,
}

fn is_called(own: &Option<String>, name: &str) -> bool {
    own.as_ref().is_some_and(|own| same_name(own, name))
}

impl<'a> Stage<'a> {
    pub fn within(outer: Option<&'a Self>) -> Self {
        Self { columns: Vec::new(), outer }
    }

    pub fn visible(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !column.is_hidden)
    }

    pub fn holds(&self, expr: &Expr) -> bool {
        self.columns.iter().any(|column| column.holds == *expr)
    }

    pub fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |stage| stage.outer)
    }

    pub fn has_range(&self, name: &str) -> bool {
        self.columns.iter().any(|column| is_called(&column.range, name))
    }

    pub fn claims(&self, name: &str) -> bool {
        self.has_range(name) || self.columns.iter().any(|column| is_called(&column.name, name))
    }

    pub fn unclaimed(&self, base: &str) -> String {
        fresh_name(base, |name| self.claims(name))
    }

    /// Whether the bare name means one column here. A table's alias would come first.
    pub fn is_unique(&self, name: &str) -> bool {
        !self.has_range(name)
            && self.columns.iter().filter(|column| is_called(&column.name, name)).count() == 1
    }

    pub fn has_one_range(&self) -> bool {
        self.columns.iter().filter_map(|column| column.range.as_ref()).all_equal()
    }

    /// Of an outer pipe, only the cells count: its `COUNT(*)` is not this one's.
    pub fn refer_to(&self, expr: &Expr) -> Reference {
        let reach = if matches!(expr, Expr::Cell(_)) { usize::MAX } else { 1 };
        for (level, stage) in self.outward().take(reach).enumerate() {
            let mut holders = stage.columns.iter().filter(|column| column.holds == *expr);
            let Some((column, name)) = holders.find_map(|column| Some((column, column.name.as_deref()?)))
            else {
                continue;
            };
            let gets_through = |name: &str| !self.outward().take(level).any(|inner| inner.claims(name));
            let bare = (stage.is_unique(name) && gets_through(name)).then(|| Expr::named(None, name));
            let qualified = column
                .range
                .as_deref()
                .filter(|range| gets_through(range))
                .map(|range| Expr::named(Some(range), name));
            let chosen =
                if level == 0 && stage.has_one_range() { bare.or(qualified) } else { qualified.or(bare) };
            return chosen.map_or(Reference::Shadowed, Reference::Named);
        }
        Reference::Absent
    }
}
