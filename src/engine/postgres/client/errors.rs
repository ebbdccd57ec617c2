//! What can go wrong on a connection, and the kind of failure that each SQLSTATE is.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::ErrorFields;

use crate::engine::failure::{Category, Failure, Limit};
use crate::engine::limits::Limits;
use crate::engine::server::fault;

pub type Fault = fault::Fault<Box<Message>>;

/// An error or a notice.
#[derive(Debug, Default, thiserror::Error)]
#[error("{text}")]
pub struct Message {
    pub code: String,
    pub text: String,
    pub detail: String,
    /// The server's function that raised it.
    routine: String,
    /// The number of the character at which the statement fails, from 1.
    position: String,
}

impl Message {
    pub(super) fn read(mut fields: ErrorFields<'_>) -> io::Result<Self> {
        let mut message = Self::default();
        while let Some(field) = fields.next()? {
            *match field.type_() {
                b'C' => &mut message.code,
                b'M' => &mut message.text,
                b'D' => &mut message.detail,
                b'P' => &mut message.position,
                b'R' => &mut message.routine,
                _ => continue,
            } = String::from_utf8_lossy(field.value_bytes()).into_owned();
        }
        Ok(message)
    }

    fn into_failure(self, limits: &Limits) -> Failure {
        let category = match (&*self.code, self.code.get(..2).unwrap_or_default()) {
            ("57014", _) => return limits.failure(Limit::Steps),
            ("53200" | "53400", _) => return limits.failure(Limit::Memory),
            ("XX000", _) if self.routine.contains("alloc") || self.routine.contains("SizeFailure") => {
                return limits.failure(Limit::Memory);
            }
            ("42601", _) => Category::Syntax,
            ("42P01" | "3F000", _) => Category::UnknownTable,
            ("42703", _) => Category::UnknownColumn,
            ("42883", _) if self.routine != "op_error" => Category::UnknownFunction,
            ("42702", _) => Category::AmbiguousColumn,
            ("42P02" | "42P18", _) => Category::Parameter,
            ("22003", _) => Category::Overflow,
            ("25006", _) => Category::Write,
            (_, "42" | "0A") => Category::Invalid,
            (_, "23") => Category::Constraint,
            (_, "54") => Category::Limit,
            (_, "08" | "28" | "3D" | "53" | "57" | "58") => Category::Storage,
            _ => Category::Runtime,
        };
        Failure::new(category, self.text)
    }
}

impl Fault {
    /// The SQLSTATE, or nothing.
    pub fn code(&self) -> &str {
        if let Self::Refused(message) = self { &message.code } else { "" }
    }

    /// How many bytes into the statement it lies.
    pub fn offset_in(&self, sql: &str) -> Option<usize> {
        let Self::Refused(message) = self else { return None };
        let starts = sql.char_indices().map(|(at, _)| at);
        starts.chain([sql.len()]).nth(message.position.parse::<usize>().ok()?.checked_sub(1)?)
    }

    pub fn into_failure(self, limits: &Limits) -> Failure {
        self.failure_by(|message| message.into_failure(limits))
    }
}
