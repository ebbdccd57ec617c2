//! The benchmarks' own measures.

mod hardness;

pub use hardness::hardness;
