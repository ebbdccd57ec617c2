//! Why an engine would not run a statement.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The kind of a query's failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ErrorCategory")]
#[non_exhaustive]
pub enum Category {
    /// The text is empty or is not SQL.
    Syntax,
    /// No such table or view.
    UnknownTable,
    /// No such column.
    UnknownColumn,
    /// No such function or collation.
    UnknownFunction,
    /// A name fits more than one column.
    AmbiguousColumn,
    /// The engine refuses to prepare it for another reason, such as a misused aggregate.
    Invalid,
    /// It fails on the rows, as `json_extract` does on malformed JSON.
    Runtime,
    /// An integer overflows.
    Overflow,
    /// A row breaks a constraint.
    Constraint,
    /// The database file is locked or damaged, or the server cannot be reached.
    Storage,
    /// It needs more steps, rows, bytes or memory than the limits allow.
    Limit,
    /// The time limit passed.
    Deadline,
    /// It is not a read-only query.
    Write,
    /// There is more than one statement.
    MultipleStatements,
    /// Its result depends on more than the rows, as with `random()`.
    Nondeterministic,
    /// It has a parameter with no value.
    Parameter,
    /// It reads a table that cannot be given rows.
    VirtualTable,
    /// It reads a denied column.
    Denied,
}

impl Category {
    pub(crate) fn is_unsupported(self) -> bool {
        use Category::*;
        matches!(self, Write | MultipleStatements | Nondeterministic | Parameter | VirtualTable)
    }

    pub(crate) fn is_limit(self) -> bool {
        matches!(self, Self::Limit | Self::Deadline)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub category: Category,
    pub message: String,
    /// The limit that it passed, if a flag raises that one.
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Rows,
    ValueBytes,
    Memory,
    QueryBytes,
}

impl Failure {
    pub fn new(category: Category, message: impl Into<String>) -> Self {
        Self { category, message: message.into(), limit: None }
    }

    pub(super) fn not_a_query() -> Self {
        Self::new(Category::Write, "it is not a read-only query (SELECT, VALUES, or WITH before either)")
    }

    /// The same failure, met before any row was read.
    pub(super) fn while_preparing(mut self) -> Self {
        if self.category == Category::Runtime {
            self.category = Category::Invalid;
        }
        self
    }
}
