//! Works out a scope: what the queries read, what the rules name, and the parents of both.

use std::collections::BTreeSet;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};

use crate::data::schema::{Definition, ForeignKey, Link, Scope, ScopedTable, Storage, Table};
use crate::data::value::Value;
use crate::sql::dialect::Dialect;
use crate::sql::tokens;

/// Where definitions come from. Names are matched without regard to ASCII case.
pub trait Catalog {
    fn dialect(&self) -> Dialect;
    /// `None` if there is no such table, and an error if it cannot be read.
    fn table(&self, name: &str) -> Option<Result<Arc<Table>, String>>;
    fn view(&self, name: &str) -> Option<Definition>;
    /// Every table that holds the user's own rows, in the order of their creation.
    fn table_names(&self) -> Vec<&str>;
    /// How it encodes text, if not as UTF-8.
    fn encoding(&self) -> Option<&str> {
        None
    }
}

/// What the queries and the rules ask for.
#[derive(Clone, Default)]
pub struct Needs<'a> {
    /// Tables and columns that the engine saw the queries read. The column is empty for `COUNT(*)`.
    pub reads: Vec<(String, String)>,
    pub queries: Vec<&'a str>,
    /// Tables and columns that get values though no query reads them. Those that there are not are passed over.
    pub filled: Vec<(String, String)>,
    /// Assertions, each with a table without whose rows it holds, if that is known. The tables and columns
    /// that they name are needed once that table is.
    pub rule_texts: Vec<(&'a str, Option<&'a str>)>,
    /// Tables that the rules do not allow to be empty.
    pub rule_tables: Vec<String>,
    /// Whether the rules look at whole rows.
    pub every_column: bool,
}

impl Scope {
    /// Fails with the reason why a needed table cannot be given rows.
    pub fn new(catalog: &dyn Catalog, needs: &Needs<'_>) -> Result<Self, String> {
        let mut closure = Closure::new(catalog, needs.every_column);
        for sql in &needs.queries {
            closure.add_views(sql);
        }
        needs.reads.iter().for_each(|(name, _)| closure.add_view(name));
        let view_texts: Vec<String> = closure.views.iter().map(|view| view.sql.clone()).collect();
        let texts: Vec<&str> =
            needs.queries.iter().copied().chain(view_texts.iter().map(String::as_str)).collect();
        for (table, column) in &needs.reads {
            if let Some(at) = closure.add_table(table)? {
                closure.entries[at].queried = true;
                closure.mark_read(at, column);
            }
        }
        closure.add_join_columns(&texts)?;

        for (table, column) in &needs.filled {
            if let Some(at) = closure.add_table(table)?
                && let Some(column) = closure.entries[at].table.column_named(column)
            {
                closure.activate(at, column);
            }
        }
        for table in &needs.rule_tables {
            closure.add_table(table)?;
        }
        let mut waiting = needs.rule_texts.clone();
        loop {
            closure.follow_foreign_keys()?;
            let is_due = |(_, subject): &mut (&str, Option<&str>)| {
                subject.is_none_or(|name| closure.position(name).is_some() || catalog.table(name).is_none())
            };
            let due: Vec<_> = waiting.extract_if(.., is_due).collect();
            if due.is_empty() {
                return Ok(closure.into_scope(&texts));
            }
            due.into_iter().try_for_each(|(sql, _)| closure.add_whole_tables(sql))?;
        }
    }
}

struct Entry {
    table: Arc<Table>,
    active: BTreeSet<usize>,
    read: BTreeSet<usize>,
    queried: bool,
}

/// A foreign key in terms of entries and whole-table column positions.
struct Edge {
    child: usize,
    parent: usize,
    pairs: Vec<(usize, usize)>,
}

/// A scope while it grows.
struct Closure<'a> {
    catalog: &'a dyn Catalog,
    dialect: Dialect,
    every_column: bool,
    entries: Vec<Entry>,
    views: Vec<Definition>,
    edges: Vec<Edge>,
    warnings: Vec<String>,
}

impl<'a> Closure<'a> {
    fn new(catalog: &'a dyn Catalog, every_column: bool) -> Self {
        let (entries, views, edges, warnings) = Default::default();
        Self { catalog, dialect: catalog.dialect(), every_column, entries, views, edges, warnings }
    }

    fn add_views(&mut self, sql: &str) {
        self.dialect.scan(sql).for_each(|token| self.add_view(&token.unquoted()));
    }

    fn add_view(&mut self, name: &str) {
        let is_new = |view: &Definition| !self.views.iter().any(|known| known.name == view.name);
        if let Some(view) = self.catalog.view(name).filter(is_new) {
            self.views.push(view.clone());
            self.add_views(&view.sql);
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        let position = |name: &str| self.entries.iter().position(|entry| entry.table.name == name);
        position(name).or_else(|| position(&self.catalog.table(name)?.ok()?.name))
    }

    fn add_table(&mut self, name: &str) -> Result<Option<usize>, String> {
        if let Some(at) = self.position(name) {
            return Ok(Some(at));
        }
        let Some(table) = self.catalog.table(name).transpose()? else { return Ok(None) };
        if let Storage::Closed(reason) = &table.storage {
            let kind = if table.sql.starts_with("CREATE VIRTUAL") { "virtual table" } else { "table" };
            return Err(format!("the {kind} {} cannot be given rows: {reason}", table.name));
        }
        if let Some(reason) = &table.missing_trigger {
            return Err(format!("{reason}; --no-triggers searches without it"));
        }
        self.warnings.extend(table.caveats.iter().cloned());
        let (at, dialect) = (self.entries.len(), self.dialect);
        let (active, read) = Default::default();
        self.entries.push(Entry { table: table.clone(), active, read, queried: false });
        // A full-text search reads every column, and a trigger may read or set any.
        let whole = self.every_column || table.storage != Storage::Ordinary || !table.triggers.is_empty();
        for column in
            (0..table.columns.len()).filter(|&column| whole || needs_a_value(dialect, &table, column))
        {
            self.activate(at, column);
        }
        for trigger in &table.triggers {
            self.add_whole_tables(&trigger.sql)?;
        }
        if let Storage::IndexOf(content) = &table.storage {
            self.add_whole_tables(&tokens::quote(content))?;
        }
        Ok(Some(at))
    }

    /// Adds every table and view that `sql` could be naming, with all of their columns.
    fn add_whole_tables(&mut self, sql: &str) -> Result<(), String> {
        let (known_views, dialect) = (self.views.len(), self.dialect);
        self.add_views(sql);
        let views: Vec<String> = self.views[known_views..].iter().map(|view| view.sql.clone()).collect();
        for token in views.iter().map(String::as_str).chain([sql]).flat_map(|sql| dialect.scan(sql)) {
            if token.is_name()
                && let Some(at) = self.add_table(&token.unquoted())?
            {
                (0..self.entries[at].table.columns.len()).for_each(|column| self.activate(at, column));
            }
        }
        Ok(())
    }

    /// The authorizer misses the columns of USING and NATURAL, and so tables read only through them.
    fn add_join_columns(&mut self, texts: &[&str]) -> Result<(), String> {
        let dialect = self.dialect;
        let natural = texts.iter().any(|sql| dialect.mentions(sql, &["NATURAL"]));
        if !natural && !texts.iter().any(|sql| dialect.mentions(sql, &["USING"])) {
            return Ok(());
        }
        for token in texts.iter().flat_map(|sql| dialect.scan(sql)) {
            if let Some(at) = self.add_table(&token.unquoted())? {
                self.entries[at].queried = true;
            }
        }
        let tables: Vec<Arc<Table>> = self.entries.iter().map(|entry| entry.table.clone()).collect();
        for (at, table) in tables.iter().enumerate() {
            let named: Vec<usize> = texts.iter().flat_map(|sql| dialect.columns_in(table, sql)).collect();
            for (position, column) in table.columns.iter().enumerate() {
                if natural || named.contains(&position) {
                    self.mark_read(at, &column.name);
                }
            }
        }
        Ok(())
    }

    fn mark_read(&mut self, at: usize, name: &str) {
        let (table, dialect) = (self.entries[at].table.clone(), self.dialect);
        if let Storage::IndexOf(content) = &table.storage {
            if let Some(entry) = self.position(content).map(|content| &mut self.entries[content]) {
                entry.queried = true;
                entry.read.extend(0..entry.table.columns.len());
            }
        } else if table.storage == Storage::Virtual {
            self.entries[at].read.extend(0..table.columns.len());
        }
        let Some(column) = table.column_named(name) else { return };
        self.activate(at, column);
        if self.entries[at].read.insert(column) {
            let inputs =
                table.columns[column].generated.iter().flat_map(|sql| dialect.columns_in(&table, sql));
            inputs.for_each(|input| self.mark_read(at, &table.columns[input].name));
        }
    }

    fn activate(&mut self, at: usize, column: usize) {
        let (table, dialect) = (self.entries[at].table.clone(), self.dialect);
        if self.entries[at].active.insert(column) {
            let inputs =
                table.columns[column].generated.iter().flat_map(|sql| dialect.columns_in(&table, sql));
            inputs.for_each(|input| self.activate(at, input));
        }
    }

    /// Brings in the parent of each key that a state can fill. One left at NULL needs none.
    fn follow_foreign_keys(&mut self) -> Result<(), String> {
        let mut followed = BTreeSet::new();
        loop {
            let open = self.entries.iter().enumerate().find_map(|(at, entry)| {
                let is_filled = |key: &ForeignKey| key.columns.iter().all(|c| entry.active.contains(c));
                let mut keys = entry.table.foreign_keys.iter().enumerate();
                keys.find(|&(nth, key)| is_filled(key) && !followed.contains(&(at, nth)))
                    .map(|(nth, _)| (at, nth))
            });
            let Some((child, nth)) = open else { return Ok(()) };
            followed.insert((child, nth));
            let table = self.entries[child].table.clone();
            let key = &table.foreign_keys[nth];
            let parent = self.catalog.table(&key.parent).transpose()?;
            let Some(targets) = parent.and_then(|parent| key.targets_in(&parent)) else {
                let columns: Vec<&str> = key.columns.iter().map(|&at| &*table.columns[at].name).collect();
                let (from, to) = (columns.join(", "), key.targets.join(", "));
                let target = if to.is_empty() { key.parent.clone() } else { format!("{}({to})", key.parent) };
                self.warnings.push(format!(
                    "the foreign key {}({from}) is ignored: its target, {target}, is missing",
                    table.name
                ));
                continue;
            };
            if let Some(parent) = self.add_table(&key.parent)? {
                targets.iter().for_each(|&target| self.activate(parent, target));
                let pairs = key.columns.iter().copied().zip(targets).collect();
                self.edges.push(Edge { child, parent, pairs });
            }
        }
    }

    fn parents_first(&self) -> Vec<usize> {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: Vec<NodeIndex> = self.entries.iter().map(|_| graph.add_node(())).collect();
        graph.extend_with_edges(self.edges.iter().map(|edge| (nodes[edge.child], nodes[edge.parent])));
        petgraph::algo::tarjan_scc(&graph).into_iter().flatten().map(NodeIndex::index).collect()
    }

    fn into_scope(self, texts: &[&str]) -> Scope {
        let order = self.parents_first();
        let tables: Vec<ScopedTable> =
            order.iter().map(|&at| scoped(self.dialect, &self.entries[at], texts)).collect();
        let link = |edge: &Edge| {
            let child = order.iter().position(|&at| at == edge.child)?;
            let parent = order.iter().position(|&at| at == edge.parent)?;
            let name = |table: usize, column: usize| tables[table].table.columns[column].name.clone();
            let active =
                |table: usize, column: usize| tables[table].active.iter().position(|&at| at == column);
            let names = edge.pairs.iter().map(|&(from, to)| (name(child, from), name(parent, to))).collect();
            let pairs = edge.pairs.iter().map(|&(from, to)| active(child, from).zip(active(parent, to)));
            Some(Link { child, parent, names, pairs: pairs.collect::<Option<_>>().unwrap_or_default() })
        };
        let links: Vec<Link> = self.edges.iter().filter_map(link).collect();
        let mut scope = Scope::of(tables, self.views, links, self.warnings);
        scope.encoding = self.catalog.encoding().map(str::to_owned);
        scope
    }
}

/// Whether leaving the column at its default could make a row invalid.
fn needs_a_value(dialect: Dialect, table: &Table, at: usize) -> bool {
    let column = &table.columns[at];
    let unique_indexes = table.indexes.iter().filter(|index| index.unique).map(|index| &index.sql);
    let constrained =
        table.checks.iter().chain(unique_indexes).any(|sql| dialect.columns_in(table, sql).contains(&at));
    let keyed = || {
        let foreign = table.foreign_keys.iter().map(|key| &key.columns);
        table.keys.iter().chain(foreign).any(|key| key.contains(&at))
    };
    match &column.default {
        // A generated column's inputs decide whether it is NULL, unique and well typed.
        _ if column.generated.is_some() => true,
        None => true,
        Some(Value::Null) => constrained,
        Some(_) => constrained || keyed(),
    }
}

fn scoped(dialect: Dialect, entry: &Entry, texts: &[&str]) -> ScopedTable {
    let table = &entry.table;
    let is_stored = |&at: &usize| table.takes_rows() && table.columns[at].generated.is_none();
    let active: Vec<usize> = entry.active.iter().copied().filter(is_stored).collect();
    let read: Vec<bool> = active.iter().map(|at| entry.read.contains(at)).collect();
    let spelled: BTreeSet<usize> = texts.iter().flat_map(|sql| dialect.columns_in(table, sql)).collect();
    let named = active.iter().zip(&read).map(|(at, &read)| read && spelled.contains(at)).collect();
    let as_active = |key: &Vec<usize>| key.iter().map(|at| active.binary_search(at).ok()).collect();
    let keys = table.keys.iter().filter_map(as_active).collect();
    ScopedTable { table: table.clone(), active, read, named, queried: entry.queried, keys }
}
