//! Tables, their columns and keys, and the part of a database that one check needs.

mod kind;
mod scope;

pub use kind::Kind;
pub use scope::{Link, Scope, ScopedTable};

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::data::value::Value;

/// A table with more is wide.
pub const FEW_COLUMNS: usize = 64;

/// A named statement of the schema: an index, a view or a trigger.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub sql: String,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub sql: String,
    pub storage: Storage,
    pub columns: Vec<Column>,
    pub primary_key: Vec<usize>,
    /// The primary key and every unique index that covers all rows and only plain columns.
    pub keys: Vec<Vec<usize>>,
    pub indexes: Vec<Index>,
    pub foreign_keys: Vec<ForeignKey>,
    /// Pairs of columns of which the first decides the second. Only rules say so.
    pub dependencies: Vec<[usize; 2]>,
    /// The expression of each CHECK.
    pub checks: Vec<String>,
    pub triggers: Vec<Definition>,
    /// The columns by their names in lower case, made when one of a wide table is first looked up.
    pub positions: OnceLock<FxHashMap<String, usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Storage {
    Ordinary,
    /// A full-text or R-tree table that stores the rows given to it.
    Virtual,
    /// A full-text index of the named table's rows, which takes none of its own.
    IndexOf(String),
    /// A virtual table that cannot be given rows, and why not.
    Closed(String),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub declared: String,
    pub kind: Kind,
    /// False for NOT NULL columns and primary keys.
    pub nullable: bool,
    /// What a row gets when an INSERT leaves the column out, if that is a constant that suits it.
    pub default: Option<Value>,
    pub collation: Option<String>,
    /// The expression of a generated column.
    pub generated: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Index {
    pub sql: String,
    pub unique: bool,
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub columns: Vec<usize>,
    pub parent: String,
    /// Empty when the key points at the parent's primary key.
    pub targets: Vec<String>,
}

impl Table {
    pub fn column_named(&self, name: &str) -> Option<usize> {
        if self.columns.len() <= FEW_COLUMNS {
            return self.columns.iter().position(|column| column.name.eq_ignore_ascii_case(name));
        }
        let positions =
            || self.columns.iter().map(|column| column.name.to_ascii_lowercase()).zip(0..).collect();
        self.positions.get_or_init(positions).get(&name.to_ascii_lowercase()).copied()
    }

    pub fn takes_rows(&self) -> bool {
        matches!(self.storage, Storage::Ordinary | Storage::Virtual)
    }
}

impl Column {
    /// Whether the column's keys and foreign keys take two values for the same.
    pub fn same(&self, a: &Value, b: &Value) -> bool {
        match (a, b, self.collation.as_deref()) {
            (Value::Text(a), Value::Text(b), Some("NOCASE")) => a.eq_ignore_ascii_case(b),
            (Value::Text(a), Value::Text(b), Some("RTRIM")) => a.trim_ascii_end() == b.trim_ascii_end(),
            _ => a.sql_cmp(b).is_eq(),
        }
    }
}
