//! What the engines that run on a server have in common.

pub mod address;
pub mod fault;
pub mod keys;
pub mod pool;
pub mod private;
pub mod programs;
pub mod remembered;
pub mod sample;
pub mod settings;
pub mod site;
pub mod ties;
pub mod tls;
pub mod watching;
pub mod wire;

use std::time::Duration;

use crate::data::value::Value;

/// A server counts no steps, so each is taken for a tenth of a microsecond.
pub const STEPS_A_MILLISECOND: u64 = 10_000;
/// Another case's crash drops every connection, so a flight gets this many tries.
pub const TRIES: usize = 3;
/// A server takes this many times as long as SQLite to run a script of some length.
pub const SLOWER_LOADING: usize = 16;
/// How long a private server may take to start, or to recover from a crash.
pub const STARTING_TIME: Duration = Duration::from_secs(30);
/// How long a query gets to heed a request to end.
pub const ENDING_TIME: Duration = Duration::from_millis(500);
/// The pause between two looks at a server that is starting, or at a query that is ending.
pub const GLANCE: Duration = Duration::from_millis(5);

/// The time limit that stands for so many steps.
pub fn milliseconds(steps: u64) -> u64 {
    steps.div_ceil(STEPS_A_MILLISECOND).min(i32::MAX as u64)
}

/// A decimal as a server prints it, if its fraction is all zeros.
pub fn whole_number(text: &str) -> Option<Value> {
    let (digits, fraction) = text.split_once('.').unwrap_or((text, ""));
    digits.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0')).map(Value::Integer)
}
