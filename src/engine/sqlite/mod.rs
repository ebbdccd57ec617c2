//! The only user of SQLite: guarded connections, introspection, loading a state and running a query.

mod absent;
#[allow(unsafe_code, reason = "the safe wrapper of the authorizer panics on a name that is not UTF-8")]
mod authorizer;
#[allow(unsafe_code, reason = "the safe wrapper copies each text that it binds")]
mod binding;
mod catalog;
mod collations;
mod ddl;
mod denial;
mod errors;
mod file;
mod fixture;
mod foreign;
mod holding;
mod instruments;
mod keys;
mod math;
mod older;
mod prepared;
#[allow(unsafe_code, reason = "SQLite's allocator, clock and test hooks have no safe wrapper")]
mod process;
mod quadratic;
mod random;
#[allow(unsafe_code, reason = "the methods of an open file have no safe wrapper")]
mod raw_file;
mod regexp;
mod registry;
mod replica;
mod sandbox;
mod script;
mod script_file;
mod session;
mod source;
mod stage;
mod ties;
mod versions;

pub use raw_file::RawFile;
pub use registry::{register_collation, register_function};
#[cfg(feature = "measure")]
pub use replica::Flavor;
pub use script_file::read_script;
pub use source::Sqlite;

pub fn version() -> &'static str {
    rusqlite::version()
}
