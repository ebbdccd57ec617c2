//! One SELECT under construction. An operator is merged into it where SQL's clause order allows; otherwise
//! the block is sealed as a subquery and a new one starts on top of it.

use itertools::Itertools;

use crate::data::value::Value;
use crate::pipe::portability::Type;
use crate::pipe::tables::{UniqueNames, same_name};
use crate::sql::query::tree::{Binary, Core, Expr, Item, Join, Name, Op, Query, Select, Sort, Source};
use crate::sql::tokens::quote_if_needed;

/// A column is written out at each use, so one with more nodes than this is given a subquery of its own.
const INLINED_NODES: usize = 60;

#[derive(Clone)]
pub struct Column {
    pub name: Option<String>,
    /// In terms of the block's sources.
    pub value: Expr,
    pub kind: Type,
}

/// A table alias of the pipe.
#[derive(Clone)]
pub struct Range {
    pub name: String,
    pub columns: Vec<Column>,
    /// The SQL alias of the stored table whose rowid it still has.
    pub stored: Option<String>,
}

#[derive(Clone, Default)]
pub struct Block {
    pub columns: Vec<Column>,
    pub ranges: Vec<Range>,
    pub from: Vec<Join>,
    pub filter: Option<Expr>,
    /// Empty for one group of all the rows.
    pub group: Option<Vec<Expr>>,
    pub having: Option<Expr>,
    /// The min or max that picks the row of the bare columns, and so must stay in the SELECT.
    pub extreme: Option<Expr>,
    pub has_windows: bool,
    pub is_distinct: bool,
    pub order: Vec<Sort>,
    pub limit: Option<(Expr, Option<Expr>)>,
}

impl Column {
    pub fn unnamed(value: Expr) -> Self {
        Self { name: None, value, kind: Type::Unknown }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|own| same_name(own, name))
    }

    pub fn is_stored(&self) -> bool {
        matches!(self.value, Expr::Name(_))
    }
}

pub fn column_of(table: Option<&str>, column: &str) -> Expr {
    let quote = (quote_if_needed(column) != column).then_some('"');
    Expr::Name(Name { table: table.map(str::to_owned), column: column.to_owned(), quote })
}

pub fn require(clause: &mut Option<Expr>, condition: Expr) {
    *clause = Expr::all_of(clause.take().into_iter().chain([condition]));
}

/// An integer that has been written into a key would read as an ordinal. Any other constant does as well.
pub fn as_key(key: Expr) -> Expr {
    fn is_number(key: &Expr) -> bool {
        match key {
            Expr::Apply(Op::Prefix(_) | Op::Collate(_), operand) => is_number(&operand[0]),
            other => matches!(other, Expr::Literal(Value::Integer(_))),
        }
    }
    if is_number(&key) { Expr::Literal(Value::Null) } else { key }
}

/// A name of its own for each column. SQLite renames those called TRUE or FALSE.
pub fn unique_names(columns: &[Column]) -> Vec<String> {
    let mut names = UniqueNames::default();
    let _reserved = ["true", "false"].map(|word| names.fresh(word));
    let name = |column: &Column| {
        let own = if let Expr::Name(name) = &column.value { &name.column } else { "computed" };
        names.fresh(column.name.as_deref().unwrap_or(own))
    };
    columns.iter().map(name).collect()
}

impl Block {
    /// All the rows of a source, whose columns SQL knows by `sql_names`.
    pub fn over(join: Join, mut columns: Vec<Column>, sql_names: &[String]) -> Self {
        for (column, name) in columns.iter_mut().zip(sql_names) {
            column.value = column_of(join.alias.as_deref(), name);
        }
        Self { columns, from: vec![join], ..Self::default() }
    }

    /// Whether a WHERE or a join could still come first.
    pub fn is_plain(&self) -> bool {
        self.group.is_none() && !self.has_windows && !self.is_distinct && self.limit.is_none()
    }

    pub fn every_column(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().chain(self.ranges.iter().flat_map(|range| &range.columns))
    }

    pub fn is_bulky(&self) -> bool {
        self.columns.iter().filter(|column| !column.is_stored()).any(|column| {
            let mut nodes = 0;
            column.value.visit(&mut |_: &Expr| nodes += 1);
            nodes > INLINED_NODES
        })
    }

    /// Starts a new block on top of this one, with the same columns, table aliases and order.
    pub fn seal(&mut self, alias: String) {
        let mut inner = std::mem::take(self);
        if inner.is_plain() && inner.is_bulky() {
            // Without an OFFSET, SQLite would merge the subquery and write its columns out again.
            inner.limit = Some((Expr::integer(-1), Some(Expr::integer(0))));
        }
        let (mut columns, mut ranges, mut order) =
            (inner.columns.clone(), std::mem::take(&mut inner.ranges), inner.order.clone());
        let mut export = |column: &Column| {
            let known = inner.columns.iter().position(|own| own.value == column.value);
            known.unwrap_or_else(|| {
                inner.columns.push(column.clone());
                inner.columns.len() - 1
            })
        };
        let mut places = (0..columns.len()).collect_vec();
        places.extend(ranges.iter().flat_map(|range| &range.columns).map(&mut export));
        places.extend(order.iter().map(|sort| export(&Column::unnamed(sort.key.clone()))));
        let names = unique_names(&inner.columns);
        let values = columns
            .iter_mut()
            .chain(ranges.iter_mut().flat_map(|range| &mut range.columns))
            .map(|column| &mut column.value);
        for (value, at) in values.chain(order.iter_mut().map(|sort| &mut sort.key)).zip(places) {
            *value = column_of(Some(&alias), &names[at]);
        }
        ranges.iter_mut().for_each(|range| range.stored = None);
        let from = vec![Join::of(Source::Query(Box::new(inner.into_table())), Some(alias))];
        *self = Self { columns, ranges, from, order, ..Self::default() };
    }

    /// As a query whose columns have their [`unique_names`].
    pub fn into_table(mut self) -> Query {
        let names = unique_names(&self.columns);
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = Some(name));
        self.into_query()
    }

    pub fn into_query(mut self) -> Query {
        let shows =
            |wanted: &dyn Fn(&Expr) -> bool| self.columns.iter().any(|column| column.value.any(wanted));
        // Without an aggregate among its results, SQL would not make one group of the rows.
        if self.group.as_ref().is_some_and(Vec::is_empty) && !shows(&Expr::is_aggregate) {
            self.columns.push(Column::unnamed(Expr::call("count", Vec::new())));
            self.order.clear();
            self.seal("one group".to_owned());
            self.columns.pop();
        } else if let Some(extreme) = self.extreme.take() {
            let is_extreme = |part: &Expr| *part == extreme;
            let mut others = self.having.iter().chain(self.order.iter().map(|sort| &sort.key));
            if !self.columns.iter().any(|column| column.value.any(is_extreme))
                && !others.any(|other| other.any(is_extreme))
            {
                require(&mut self.having, Expr::binary(Binary::Is, extreme.clone(), extreme));
            }
        }
        let (limit, offset) = self.limit.take().map_or((None, None), |(limit, offset)| (Some(limit), offset));
        if let Some(compound) = self.as_compound() {
            return Query { limit, offset, ..compound };
        }
        let item = |Column { name, value, .. }| {
            let alias = name.filter(|name| !matches!(&value, Expr::Name(own) if own.column == *name));
            Item::Expr(value, alias)
        };
        let Self { is_distinct: distinct, from, filter, having, order, .. } = self;
        let (items, group) = (self.columns.into_iter().map(item).collect(), self.group.unwrap_or_default());
        Query {
            order,
            limit,
            offset,
            ..Query::selecting(Select { distinct, items, from, filter, group, having, ..Select::default() })
        }
    }

    /// The set operation that this block reads, if it adds no more than an order by its columns.
    fn as_compound(&self) -> Option<Query> {
        let [Join { source: Source::Query(query), .. }] = &self.from[..] else { return None };
        let Core::Select(first) = &query.first else { return None };
        let is_open = !query.rest.is_empty()
            && query.with.is_empty()
            && query.order.is_empty()
            && query.limit.is_none();
        let is_same = |(column, item): (&Column, &Item)| {
            let name = result_name(item);
            matches!(&column.value, Expr::Name(own) if Some(&*own.column) == name && own.table == self.from[0].alias)
                && (column.name.is_none() || column.name.as_deref() == name)
        };
        let is_whole =
            self.columns.len() == first.items.len() && self.columns.iter().zip(&first.items).all(is_same);
        (is_open && is_whole && self.is_plain() && self.filter.is_none()).then_some(())?;
        let by_number = |sort: &Sort| {
            let at = self.columns.iter().position(|column| column.value == sort.key)?;
            Some(Sort { key: Expr::integer(at as i64 + 1), ..*sort })
        };
        Some(Query { order: self.order.iter().map(by_number).collect::<Option<_>>()?, ..(**query).clone() })
    }
}

pub fn result_name(item: &Item) -> Option<&str> {
    match item {
        Item::Expr(_, Some(alias)) => Some(alias),
        Item::Expr(Expr::Name(name), None) => Some(&name.column),
        _ => None,
    }
}
