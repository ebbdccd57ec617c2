//! Errors, threads and text files: what any program needs.

pub mod error;
pub mod json_names;
pub mod text_file;
pub mod worker;
