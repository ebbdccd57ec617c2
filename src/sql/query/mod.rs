//! The only user of sqlparser: a query's tree, its text, and what it asks of the rows.
//!
//! The user's own text is what runs. Trees only guide the search and explain its findings, so a query
//! that does not parse here is still checked.

mod aligned;
pub mod arms;
pub mod blurs;
pub mod choices;
mod familiar;
mod feeds;
pub mod google;
pub mod instruments;
pub mod level;
pub mod limits;
mod lower;
pub mod mirrors;
mod model;
mod operators;
mod picks;
pub mod places;
mod print;
mod resolve;
pub mod tree;
pub mod variants;
mod walk;
pub mod watch;

pub use aligned::aligned;
pub use lower::{parse, parse_in};
pub use model::{Atom, Clause, Formula, Law, Model, Part, is_tally};
pub use print::Printer;
pub use tree::{Binary, Call, Expr, Op, Slot};
pub use walk::Visitor;
