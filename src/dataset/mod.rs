//! Reads the files that list cases, and finds the databases that they name.

mod cases;
mod origin;

pub use cases::{BadLine, Entry, read_cases};
pub use origin::{Databases, Origin, Shelf};
