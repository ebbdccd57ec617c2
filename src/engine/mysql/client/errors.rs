//! What can go wrong on a connection, and the kind of failure that each of the server's errors is.

use super::fields::Fields;
use crate::engine::failure::{Category, Failure, Limit};
use crate::engine::limits::Limits;
use crate::engine::server::fault;

const ERROR: u8 = 0xFF;

pub type Fault = fault::Fault<Refusal>;

#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub struct Refusal {
    code: u64,
    state: String,
    text: String,
}

impl Fault {
    /// Passes on any message that is not an error.
    pub(super) fn unless_error(message: Fields<'_>) -> Result<Fields<'_>, Self> {
        let [ERROR, rest @ ..] = message.0 else { return Ok(message) };
        let mut fields = Fields(rest);
        let code = fields.integer(2)?;
        let state = if fields.0.starts_with(b"#") { &fields.bytes("#42000".len())?[1..] } else { &[] };
        let [state, text] = [state, fields.0].map(|own| String::from_utf8_lossy(own).into_owned());
        Err(Self::Refused(Refusal { code, state, text }))
    }

    /// After this, the server may be unable to take another connection.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, Self::Refused(Refusal { code: 5 | 1037 | 1041 | 1135 | 3044, .. }))
    }

    pub fn into_failure(self, limits: &Limits) -> Failure {
        match self.is_out_of_memory() {
            true => limits.failure(Limit::Memory),
            false => self.failure_by(|refusal| refusal.into_failure(limits)),
        }
    }
}

impl Refusal {
    /// The codes are those of the manual's "Server Error Message Reference".
    fn into_failure(self, limits: &Limits) -> Failure {
        let Self { code, state, text } = self;
        let category = match (code, state.get(..2).unwrap_or_default()) {
            (3024, _) => return limits.failure(Limit::Steps),
            (1038 | 1114 | 1116 | 1436 | 1456 | 1473 | 3636 | 3698 | 3699, _) => Category::Limit,
            (1064 | 1149, _) => Category::Syntax,
            (1142, _) if text.starts_with("SELECT") => {
                return Failure::new(
                    Category::UnknownTable,
                    format!("{text}; name tables without their database"),
                );
            }
            (1044 | 1049 | 1051 | 1109 | 1142 | 1146, _) => Category::UnknownTable,
            (1054, _) => Category::UnknownColumn,
            (1273 | 1305 | 1370 | 1630, _) => Category::UnknownFunction,
            (1052, _) => Category::AmbiguousColumn,
            // A difference that only falls below zero is an everyday failure, and no matter of size.
            (1690, _) if text.contains("UNSIGNED") && text.contains('-') => Category::Runtime,
            (1264 | 1690, _) => Category::Overflow,
            (1364 | 1406 | 1644 | 3819, _) | (_, "23") => Category::Constraint,
            (_, "42" | "0A") => Category::Invalid,
            (_, "08" | "28") => Category::Storage,
            _ => Category::Runtime,
        };
        Failure::new(category, text)
    }
}
