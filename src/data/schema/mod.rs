//! Tables, their columns and keys, and the part of a database that one check needs.

mod kind;
pub mod names;
mod pairing;
mod scope;
mod typed;
pub mod uuid;

pub use kind::Kind;
pub use pairing::Pairing;
pub use scope::{Link, Scope, ScopedTable};
pub use typed::{Shape, Typed, as_member};

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::data::line;
use crate::data::value::Value;

/// A table with more is wide.
pub const FEW_COLUMNS: usize = 64;

/// A named statement of the schema: an index, a view or a trigger.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub sql: String,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// With its schema and a dot before it, if a query needs them.
    pub name: String,
    /// That name as SQL.
    pub written: String,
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
    /// Why a trigger that may forbid rows cannot run, if one cannot.
    pub missing_trigger: Option<String>,
    /// What a report should say of how it departs from the user's own.
    pub caveats: Vec<String>,
    pub on_write: OnWrite,
    /// Whether an INSERT must insist, to give a value to a column that numbers itself.
    pub numbers_itself: bool,
    /// Whether a query of it also reads the tables that inherit from it.
    pub has_heirs: bool,
    /// The columns by their names in lower case, made when one of a wide table is first looked up.
    pub positions: OnceLock<FxHashMap<String, usize>>,
}

/// What matters of a table only where the statements under test are writes.
#[derive(Clone, Debug, Default)]
pub struct OnWrite {
    /// Those that are not among the table's own, since no loading of rows fires them.
    pub triggers: Vec<Definition>,
    pub caveats: Vec<String>,
    /// Why a write to it cannot be checked, if it cannot.
    pub refusal: Option<String>,
    /// The columns that get the next number when an INSERT leaves them out.
    pub counters: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Ordinary,
    /// A full-text or R-tree table that stores the rows given to it.
    Virtual,
    /// A full-text index of the named table's rows, which takes none of its own.
    IndexOf(String),
    /// A table that cannot be given rows, and why not.
    Closed(String),
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub declared: String,
    pub kind: Kind,
    /// Its type, on an engine that enforces types.
    pub typed: Option<Arc<Typed>>,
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

impl ForeignKey {
    /// The columns of its parent that it points at, if there is one for each of its own.
    pub fn targets_in(&self, parent: &Table) -> Option<Vec<usize>> {
        let targets = match &self.targets[..] {
            [] => parent.primary_key.clone(),
            names => names.iter().map(|name| parent.column_named(name)).collect::<Option<_>>()?,
        };
        (targets.len() == self.columns.len()).then_some(targets)
    }
}

impl Table {
    pub fn column_named(&self, name: &str) -> Option<usize> {
        // Where types are enforced, names that differ only in case are different columns.
        if self.columns.first().is_some_and(|first| first.typed.is_some())
            && let Some(exact) = self.columns.iter().position(|column| column.name == name)
        {
            return Some(exact);
        }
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
    pub fn shape(&self) -> Option<&Shape> {
        self.typed.as_ref().map(|typed| &typed.shape)
    }

    /// The value as the column would store it, if it then suits the type. NULL suits every type.
    pub fn fit(&self, value: &Value) -> Option<Value> {
        self.shape().map_or_else(|| self.kind.fit(value), |shape| shape.fit(value))
    }

    /// [`Column::fit`], if that only spells the value in another way, and neither rounds nor cuts it.
    pub fn holding(&self, value: &Value) -> Option<Value> {
        if let Some([dashed, digits, bytes]) = uuid::spellings(value) {
            match self.shape() {
                Some(Shape::Uuid) => return Some(dashed),
                Some(Shape::Bytes) if self.declared_sizes() == [uuid::BYTES] => return Some(bytes),
                _ if self.fit(value).is_none() => return self.fit(&digits),
                _ => {}
            }
        }
        self.fit(value).filter(|held| match self.shape() {
            Some(Shape::Boolean | Shape::Bytes) => true,
            _ if self.kind.is_dated() => line::position(held) == line::position(value),
            _ => {
                held.sql_cmp(value).is_eq() || held.to_text().is_some_and(|own| Some(own) == value.to_text())
            }
        })
    }

    /// The numbers in the parentheses of its type, such as a length, or the digits in all and after the point.
    pub fn declared_sizes(&self) -> Vec<usize> {
        let sizes = self.declared.split(['(', ')']).nth(1).unwrap_or_default();
        sizes.split(',').filter_map(|size| size.trim().parse().ok()).collect()
    }

    /// Whether the engine orders its values as [`Value::sql_cmp`] does.
    pub fn compares_plainly(&self) -> bool {
        let is_plain = |shape: &Shape| match shape {
            Shape::Text { is_padded, ignores_case, .. } => !is_padded && !ignores_case,
            Shape::Single => false,
            _ => self.kind.is_numeric(),
        };
        self.collation.is_none() && self.shape().is_none_or(is_plain)
    }

    /// Whether the column's keys and foreign keys take two values for the same.
    pub fn same(&self, a: &Value, b: &Value) -> bool {
        match (a, b, self.collation.as_deref()) {
            (Value::Text(a), Value::Text(b), Some("NOCASE")) => a.eq_ignore_ascii_case(b),
            (Value::Text(a), Value::Text(b), Some("RTRIM")) => a.trim_ascii_end() == b.trim_ascii_end(),
            (Value::Text(a), Value::Text(b), _) if self.shape().is_some_and(Shape::ignores_case) => {
                a.eq_ignore_ascii_case(b)
            }
            _ => a.sql_cmp(b).is_eq(),
        }
    }
}
