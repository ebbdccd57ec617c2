//! Reads the files that list cases, and finds the databases that they name.

mod cases;
mod entry;
mod gold;
mod json_lines;
mod origin;
mod predictions;
mod table;

#[cfg(test)]
pub use cases::CaseLine;
pub use cases::read_cases;
pub use entry::{BadLine, Defaults, Entry, check_denied, read_audit};
pub use gold::{Question, QuestionId, read_questions};
pub use origin::{Databases, Origin, Shelf};
