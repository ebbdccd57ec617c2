//! Reads the files that list cases, and finds the databases that they name.

mod cases;
mod gold;
mod json_lines;
mod origin;

#[cfg(test)]
pub use cases::CaseLine;
pub use cases::{BadLine, Entry, read_cases};
pub use gold::{Question, QuestionId, read_questions};
pub use origin::{Databases, Origin, Shelf};
