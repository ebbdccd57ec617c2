//! Values, types, states and schemas, and comparing results.

pub mod calendar;
pub mod compare;
pub mod line;
pub mod regular;
pub mod schema;
pub mod state;
pub mod value;
