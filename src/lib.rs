#![deny(unsafe_code)]
mod calendar;
mod compare;
mod engine;
mod error;
mod oracle;
mod query;
mod rules;
mod schema;
mod state;
mod text_file;
mod tokens;
mod value;
