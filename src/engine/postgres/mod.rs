//! The only user of PostgreSQL: its server, its catalog, and states tried in transactions that are rolled back.

mod bench;
mod catalog;
mod client;
mod clock;
mod fixture;
mod instruments;
mod live;
mod loaded;
mod pool;
mod private;
mod programs;
mod sandbox;
mod script;
mod server;
mod session;
mod settings;
mod source;
mod ties;
mod upkeep;
mod vet;

pub use live::database_named_by;
pub use pool::{keep_servers, reach};
pub use script::read_script;
pub use source::Postgres;
