//! One table of a replica, and the rows that it holds. The next state often has the same rows there, or those and some more.

use super::prepared::Prepared;
use crate::data::state::Row;
use crate::data::value::Value;
use crate::engine::failure::{Category, Failure};
use crate::engine::sandbox::Handle;
use crate::sql::tokens::quote;

/// So many rows share one allowance of steps, since setting the limits takes as long as a small INSERT.
const ROWS_TO_AN_ALLOWANCE: usize = 8;

pub struct Holding {
    name: String,
    insert: Handle,
    delete: Option<Handle>,
    /// How many rows it holds. After a failure that is not known.
    count: Option<usize>,
    /// One row after another. What lies past those that it holds is left there to be written over.
    values: Vec<Value>,
}

impl Holding {
    pub fn new(name: &str, insert: Handle) -> Self {
        Self { name: quote(name), insert, delete: None, count: Some(0), values: Vec::new() }
    }

    /// How many of these rows it holds, if it holds nothing but the first of them.
    fn start_of(&self, rows: &[Row]) -> Option<usize> {
        let are_held = |rows: &[Row]| {
            rows.iter().enumerate().all(|(at, row)| self.values[at * row.len()..].starts_with(row))
        };
        self.count.filter(|&count| rows.get(..count).is_some_and(are_held))
    }

    pub fn holds(&self, rows: &[Row]) -> bool {
        self.start_of(rows) == Some(rows.len())
    }

    pub fn note_emptied(&mut self) {
        self.count = Some(0);
    }

    pub fn fill(&mut self, prepared: &mut Prepared, rows: &[Row]) -> Result<(), Failure> {
        let kept = match self.start_of(rows) {
            Some(kept) => kept,
            None => self.empty(prepared).map(|()| 0)?,
        };
        self.count = None;
        for some in rows[kept..].chunks(ROWS_TO_AN_ALLOWANCE) {
            prepared.run_for_each(self.insert, some).map_err(|failure| match failure.category {
                // Whatever else stops an INSERT, such as a CHECK that raises, also forbids the row.
                Category::Limit | Category::Deadline | Category::Overflow => failure,
                _ => Failure { category: Category::Constraint, ..failure },
            })?;
        }
        let width = rows.first().map_or(0, Vec::len);
        self.values.resize(self.values.len().max(rows.len() * width), Value::Null);
        for (at, row) in rows.iter().enumerate().skip(kept) {
            self.values[at * width..][..width].clone_from_slice(row);
        }
        self.count = Some(rows.len());
        Ok(())
    }

    fn empty(&mut self, prepared: &mut Prepared) -> Result<(), Failure> {
        let delete = match self.delete {
            Some(delete) => delete,
            None => *self.delete.insert(prepared.prepare(&format!("DELETE FROM {}", self.name))?),
        };
        self.count = None;
        prepared.run_for_each(delete, &[Row::new()]).map(|()| self.note_emptied())
    }
}
