//! Tests of the library and the command from outside. They share one binary, which is linked once.

mod bad_input;
mod cases;
mod common;
mod examples;
mod formats;
mod generated;
mod pipes;
mod properties;
mod public_data;
mod replay;
mod roundtrip;
mod rules;
mod sources;
mod suite;
