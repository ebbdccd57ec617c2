//! Why SQLite would not run a statement.

use rusqlite::ErrorCode;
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
    /// SQLite refuses to prepare it for another reason, such as a misused aggregate.
    Invalid,
    /// It fails on the rows, as `json_extract` does on malformed JSON.
    Runtime,
    /// An integer overflows.
    Overflow,
    /// A row breaks a constraint.
    Constraint,
    /// The database file is locked or damaged.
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
}

impl Failure {
    pub fn new(category: Category, message: impl Into<String>) -> Self {
        Self { category, message: message.into() }
    }

    /// The same failure, met before any row was read.
    pub(super) fn while_preparing(mut self) -> Self {
        if self.category == Category::Runtime {
            self.category = Category::Invalid;
        }
        self
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let message = match &error {
            rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
            other => other.to_string(),
        };
        let category = match error.sqlite_error_code() {
            Some(ErrorCode::ConstraintViolation | ErrorCode::TypeMismatch) => Category::Constraint,
            Some(ErrorCode::OperationInterrupted | ErrorCode::OutOfMemory | ErrorCode::TooBig) => {
                Category::Limit
            }
            Some(
                ErrorCode::DatabaseBusy
                | ErrorCode::DatabaseLocked
                | ErrorCode::DatabaseCorrupt
                | ErrorCode::NotADatabase
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen,
            ) => Category::Storage,
            _ => category_of(&message),
        };
        Self { category, message }
    }
}

/// SQLite gives all of these one error code, so only the message tells them apart.
fn category_of(message: &str) -> Category {
    let openings = [
        ("no such table", Category::UnknownTable),
        ("no such column", Category::UnknownColumn),
        ("no such function", Category::UnknownFunction),
        ("no such collation", Category::UnknownFunction),
        ("no such module", Category::VirtualTable),
        ("ambiguous column", Category::AmbiguousColumn),
        ("near ", Category::Syntax),
        ("incomplete input", Category::Syntax),
        ("unrecognized token", Category::Syntax),
        ("integer overflow", Category::Overflow),
    ];
    let found = openings.into_iter().find(|(opening, _)| message.starts_with(opening));
    found.map_or(Category::Runtime, |(_, category)| category)
}
