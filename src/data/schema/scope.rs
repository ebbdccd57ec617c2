//! The tables and columns that one check needs. The rest of the database is never looked at.

use std::sync::Arc;

use super::{Column, Definition, Table};
use crate::data::state::{ColumnId, Output, Row, State, TableRows};
use crate::data::value::Value;

#[derive(Debug, Default)]
pub struct Scope {
    /// Parents come before their children, but for cycles.
    pub tables: Vec<ScopedTable>,
    pub views: Vec<Definition>,
    pub links: Vec<Link>,
    /// For each table, the positions of the links from it, and of those to it.
    ends: Vec<[Vec<usize>; 2]>,
    pub warnings: Vec<String>,
    /// How the database encodes text, if not as UTF-8.
    pub encoding: Option<String>,
}

/// A table with its active columns: those that a state gives values. The others keep their defaults.
#[derive(Debug)]
pub struct ScopedTable {
    pub table: Arc<Table>,
    /// Positions in `table.columns`.
    pub active: Vec<usize>,
    /// For each active column, whether the queries read it.
    pub read: Vec<bool>,
    /// For each active column, whether the queries spell out its name, as `*` does not.
    pub named: Vec<bool>,
    /// Whether the queries read the table at all.
    pub queried: bool,
    /// The unique keys, as positions in `active`.
    pub keys: Vec<Vec<usize>>,
}

/// A foreign key between scoped tables.
#[derive(Debug)]
pub struct Link {
    pub child: usize,
    pub parent: usize,
    /// The names of each child column and its target.
    pub names: Vec<(String, String)>,
    /// The same as active positions; empty if one is generated, since only SQLite can then check the key.
    pub pairs: Vec<(usize, usize)>,
}

impl ScopedTable {
    pub fn column(&self, active: usize) -> &Column {
        &self.table.columns[self.active[active]]
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.active.iter().map(|&at| &self.table.columns[at])
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns().map(|column| column.name.as_str())
    }

    /// The rows that a query for its active columns returned, with each value spelled as a state spells it.
    pub fn rows_in(&self, listed: &Output) -> Vec<Row> {
        let spelled = |(column, value): (&Column, &Value)| {
            column.shape().and_then(|shape| shape.fit(value)).unwrap_or_else(|| value.clone())
        };
        listed.rows().map(|row| self.columns().zip(row).map(spelled).collect()).collect()
    }

    /// Some columns of its rows, under their names.
    pub fn labelled(&self, rows: &[Row], is_kept: impl Fn(usize) -> bool) -> TableRows {
        let kept: Vec<usize> = (0..self.active.len()).filter(|&column| is_kept(column)).collect();
        TableRows {
            name: self.table.name.clone(),
            columns: kept.iter().map(|&column| self.column(column).name.clone()).collect(),
            rows: rows.iter().map(|row| kept.iter().map(|&column| row[column].clone()).collect()).collect(),
        }
    }

    /// Whether two rows would break a unique key together.
    pub fn collide(&self, key: &[usize], a: &Row, b: &Row) -> bool {
        key.iter().all(|&at| match (&a[at], &b[at]) {
            (Value::Integer(a), Value::Integer(b)) => a == b,
            (a, b) => !a.is_null() && self.column(at).same(a, b),
        })
    }
}

impl Scope {
    pub fn of(
        tables: Vec<ScopedTable>,
        views: Vec<Definition>,
        links: Vec<Link>,
        warnings: Vec<String>,
    ) -> Self {
        let mut ends = vec![[Vec::new(), Vec::new()]; tables.len()];
        for (at, link) in links.iter().enumerate() {
            ends[link.child][0].push(at);
            ends[link.parent][1].push(at);
        }
        Self { tables, views, links, ends, warnings, encoding: None }
    }

    pub fn column(&self, id: ColumnId) -> &Column {
        self.tables[id.table].column(id.column)
    }

    pub fn column_ids(&self) -> impl Iterator<Item = ColumnId> {
        self.tables.iter().enumerate().flat_map(|(table, scoped)| {
            (0..scoped.active.len()).map(move |column| ColumnId { table, column })
        })
    }

    pub fn table_named(&self, name: &str) -> Option<usize> {
        let position = |is_same: fn(&str, &str) -> bool| {
            self.tables.iter().position(|own| is_same(&own.table.name, name))
        };
        position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case))
    }

    pub fn links_from(&self, child: usize) -> impl Iterator<Item = &Link> {
        self.ends[child][0].iter().map(|&at| &self.links[at])
    }

    /// Those to a table that comes before the child.
    pub fn links_back_from(&self, child: usize) -> impl Iterator<Item = &Link> {
        self.links_from(child).filter(move |link| link.parent < child)
    }

    pub fn links_to(&self, parent: usize) -> impl Iterator<Item = &Link> {
        self.ends[parent][1].iter().map(|&at| &self.links[at])
    }

    pub fn triggers(&self) -> impl Iterator<Item = &Definition> {
        self.tables.iter().flat_map(|scoped| &scoped.table.triggers)
    }

    /// A foreign key as `child(columns) → parent`.
    pub fn describe(&self, link: &Link) -> String {
        let columns: Vec<&str> = link.names.iter().map(|(from, _)| from.as_str()).collect();
        let [child, parent] = [link.child, link.parent].map(|table| &self.tables[table].table.name);
        format!("{child}({}) → {parent}", columns.join(", "))
    }

    pub fn empty_state(&self) -> State {
        State::empty(self.tables.len())
    }

    /// The tables of a state that have rows.
    pub fn labelled(&self, state: &State) -> Vec<TableRows> {
        let filled = self.tables.iter().zip(&state.tables).filter(|(_, rows)| !rows.is_empty());
        filled.map(|(scoped, rows)| scoped.labelled(rows, |_| true)).collect()
    }

    /// What this scope sees of some tables. A column that they lack has its default.
    pub fn project(&self, tables: &[TableRows]) -> State {
        let mut state = self.empty_state();
        for TableRows { name, columns, rows } in tables {
            let Some(at) = self.table_named(name) else { continue };
            let place = |column: &Column| {
                let exact = columns.iter().position(|name| *name == column.name);
                exact.or_else(|| columns.iter().position(|name| name.eq_ignore_ascii_case(&column.name)))
            };
            let places: Vec<_> =
                self.tables[at].columns().map(|column| (place(column), &column.default)).collect();
            let projected = |row: &Row| {
                let values = places
                    .iter()
                    .map(|&(place, default)| place.and_then(|at| row.get(at)).or(default.as_ref()));
                values.map(|value| value.cloned().unwrap_or(Value::Null)).collect()
            };
            state.tables[at] = rows.iter().map(projected).collect();
        }
        state
    }

    /// Whether `child` points at `parent` through `link`.
    pub fn points_at(&self, link: &Link, child: &Row, parent: &Row) -> bool {
        link.pairs.iter().all(|&(from, to)| {
            let (value, target) = (&child[from], &parent[to]);
            if let (Value::Integer(value), Value::Integer(target)) = (value, target) {
                return value == target;
            }
            let column = self.tables[link.parent].column(to);
            if value.class_rank() == target.class_rank() {
                !value.is_null() && column.same(value, target)
            } else {
                column.fit(value).is_some_and(|stored| column.same(&stored, target))
            }
        })
    }

    pub fn is_orphan(&self, link: &Link, child: &Row, state: &State) -> bool {
        !link.pairs.is_empty()
            && link.pairs.iter().all(|&(from, _)| !child[from].is_null())
            && !state.tables[link.parent].iter().any(|parent| self.points_at(link, child, parent))
    }

    /// The SQL of its views and its generated columns.
    pub fn formulas(&self) -> impl Iterator<Item = &str> {
        let columns = self.tables.iter().flat_map(|scoped| &scoped.table.columns);
        let generated = columns.filter_map(|column| column.generated.as_deref());
        self.views.iter().map(|view| view.sql.as_str()).chain(generated)
    }

    /// Removes rows whose parent is missing, and then their own children.
    pub fn drop_orphans(&self, state: &mut State) {
        loop {
            let before = state.row_count();
            for link in &self.links {
                // One by one, so that a chain of rows goes in one pass.
                let mut at = 0;
                while let Some(row) = state.tables[link.child].get(at) {
                    match self.is_orphan(link, row, state) {
                        true => drop(state.tables[link.child].remove(at)),
                        false => at += 1,
                    }
                }
            }
            if state.row_count() == before {
                return;
            }
        }
    }
}
