//! The only user of sqlparser: a query's tree, its text, and what it asks of the rows.
//!
//! The user's own text is what runs. Trees only guide the search and explain its findings, so a query
//! that does not parse here is still checked.

mod dialect;
mod lower;
mod model;
mod print;
mod resolve;
mod tree;
pub mod variants;
pub mod watch;

pub use model::{Atom, Clause, Formula, Model, is_tally};
pub use print::Printer;
pub use tree::{Binary, Call, Expr, Op, Slot};
