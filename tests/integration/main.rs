//! Tests of the library and the command from outside. They share one binary, which is linked once.

mod api;
mod audit;
mod bad_input;
mod banks;
mod cases;
mod common;
mod denial;
mod evidence;
mod examples;
mod faults;
mod formats;
mod generated;
mod hostile;
mod lint;
mod long_runs;
mod mine;
mod pipes;
mod promises;
mod properties;
mod public_data;
mod replay;
mod reports;
mod roundtrip;
mod rules;
mod sources;
mod suite;
