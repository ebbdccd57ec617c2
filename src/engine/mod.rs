//! The only user of SQLite: guarded connections, introspection, loading a state and running a query.

mod authorizer;
mod binding;
mod catalog;
mod denial;
mod failure;
mod file;
mod instruments;
mod limits;
mod math;
mod older;
mod prepared;
#[allow(unsafe_code, reason = "SQLite's allocator, clock and test hooks have no safe wrapper")]
mod process;
mod quadratic;
mod sandbox;
mod script;
mod script_file;
mod session;
mod source;

pub use denial::Denied;
pub use failure::{Category, Failure};
pub use instruments::Sighting;
pub use limits::{Deadline, Limits};
pub use prepared::{Handle, Prepared};
pub use sandbox::{Flavor, Sandbox, orphan_query, rebuild_statement, select_all};
pub use script_file::read_script;
pub use session::Vetted;
pub use source::{Slices, Source};

pub fn sqlite_version() -> &'static str {
    rusqlite::version()
}
