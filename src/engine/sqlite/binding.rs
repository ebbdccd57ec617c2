//! What the functions that we give to SQLite share: values both ways, and the locks on their state.

use super::process;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::functions::Context;
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Row, Statement, ffi};

use crate::data::value::Value;

/// Nothing behind the engine's locks is left half-changed by a panic.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets a value be bound or returned without making rusqlite's traits part of our public API.
pub(super) struct Bound<V>(pub V);

impl<V: std::borrow::Borrow<Value>> ToSql for Bound<V> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let borrowed = match self.0.borrow() {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Real(number) => ValueRef::Real(*number),
            Value::Text(bytes) => ValueRef::Text(bytes),
            Value::Blob(bytes) => ValueRef::Blob(bytes),
        };
        borrowed.to_sql(assign)
    }
}

/// A value whose text SQLite reads where it lies. Copying it takes a tenth of the time of a small INSERT.
struct Lent<'v>(&'v Value);

impl ToSql for Lent<'_> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        match self.0 {
            Value::Integer(number) => assign.assign_int(*number),
            // SAFETY: only `execute_for_each` lends, and it takes every value back while it still has the rows.
            Value::Text(bytes) => unsafe { assign.assign_text_slice(&bytes[..], ffi::SQLITE_STATIC()) },
            other => Bound(other).to_sql(assign),
        }
    }
}

pub(super) fn execute_for_each(statement: &mut Statement<'_>, rows: &[Vec<Value>]) -> rusqlite::Result<()> {
    let result = rows.iter().try_for_each(|row| {
        (1..)
            .zip(row)
            .try_for_each(|(at, value)| statement.raw_bind_parameter::<usize, _>(at, Lent(value)))?;
        statement.raw_execute().map(drop)
    });
    statement.clear_bindings();
    result
}

pub(super) fn owned(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => Value::Text(bytes.into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}

pub(super) fn cell<'r>(row: &'r Row<'_>, column: usize) -> rusqlite::Result<ValueRef<'r>> {
    process::on_credit(|| row.get_ref(column))
}

pub(super) fn argument<'c>(context: &'c Context<'_>, at: usize) -> ValueRef<'c> {
    process::on_credit(|| context.get_raw(at))
}
