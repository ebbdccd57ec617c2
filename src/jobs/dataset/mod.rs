//! Reads the files that list cases, and finds the databases that they name.

mod about;
mod bank;
mod cases;
mod choices;
mod entry;
mod gold;
mod json_lines;
mod layout;
pub mod manifest;
mod origin;
mod porting;
mod predictions;
mod rulebook;
mod table;

pub use about::About;
pub use bank::{Bank, BankDatabase, BankSchema, states_path};
#[cfg(test)]
pub use cases::CaseLine;
pub use cases::{CandidatesLine, parse_cases, read_candidates, read_cases};
pub use entry::{BadLine, Defaults, Entry, check_denied, read_audit};
pub use gold::{Question, QuestionId, read_questions};
pub use json_lines::Parsed;
pub use layout::{Layout, Reading};
pub use origin::{Databases, Origin, Shelf, is_plain_name};
pub use porting::Porting;
pub use predictions::{answer_in, unfenced};
pub use rulebook::{RULE_FILES, Rulebook};
