//! Values, types, states and schemas, and comparing results.

pub mod calendar;
pub mod compare;
pub mod convention;
pub mod habits;
pub mod line;
pub mod regular;
pub mod schema;
pub mod state;
pub mod timestamp;
pub mod value;
