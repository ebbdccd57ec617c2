//! Reads the files that list cases, and finds the databases that they name.

mod cases;
mod origin;

#[cfg(test)]
pub use cases::CaseLine;
pub use cases::{BadLine, Entry, read_cases};
pub use origin::{Databases, Origin, Shelf};
