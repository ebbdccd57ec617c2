//! The seam between the search and the engines. Each engine's folder is the only user of its driver.

mod denial;
mod exhibit;
mod failure;
mod kind;
mod limits;
mod mysql;
mod port;
mod postgres;
mod sandbox;
mod scripts;
mod server;
mod source;
pub mod spellings;
pub mod sqlite;
mod stage;

use std::ops::Range;

pub use denial::Denied;
pub use exhibit::{Exhibit, Rebuilt};
pub use failure::{Category, Failure, Limit};
pub use kind::{EngineInfo, EngineKind, Setup};
pub use limits::{Deadline, Limits};
#[cfg(feature = "measure")]
pub use mysql::pieces as mysql_pieces;
pub use port::Port;
#[cfg(feature = "measure")]
pub use postgres::pieces as postgres_pieces;
pub use sandbox::{Asked, Collector, Effort, Fairness, Handle, Plan, Reach, Run, Sandbox, Sighting, Trial};
pub use scripts::load_orders;
pub use server::address::database_named_by;
pub use server::pool::keep_servers;
pub use source::Source;
pub use stage::{Act, Stage};

use crate::data::schema::{Link, Scope, Typed};
use crate::data::state::Output;
use crate::data::value::Value;
use crate::sql::closure::Catalog;
use crate::support::error;

pub type Outcome = Result<Output, Failure>;

/// For each scoped table, the stretches of its rows to keep, by position.
pub type Slices = Vec<Vec<Range<usize>>>;

/// A query that the engine prepares and that only reads.
#[derive(Clone, Debug, Default)]
pub struct Vetted {
    /// The statement without the comments and semicolons around it.
    pub sql: String,
    pub columns: Vec<String>,
    /// Tables or views, and their columns. The column is empty for `COUNT(*)`.
    pub reads: Vec<(String, String)>,
    /// The bodies of the schema's own functions that it calls.
    pub routines: Vec<String>,
    /// Whether it returns a number of single precision, or aggregates into one.
    pub has_singles: bool,
    /// The memory that it holds once prepared, if that is ours.
    pub prepared_bytes: usize,
}

/// The scripts that make a scope again.
pub struct Scripts {
    /// The tables, indexes and views.
    pub definitions: String,
    pub triggers: String,
    /// What must follow the rows.
    pub after_rows: String,
}

/// The user's database on one engine: its definitions and the rows that it came with. It is only ever read.
pub trait Engine: Catalog + Send {
    /// What errors call the database.
    fn name(&self) -> &str;
    fn info(&self) -> EngineInfo;
    fn view_names(&self) -> Vec<&str>;
    /// The name of a table or a view as SQL.
    fn written(&self, name: &str) -> String;

    /// The same database anew, if another program has changed it since it was opened.
    fn reopened(&self) -> Option<Box<dyn Engine>> {
        None
    }

    /// Gives its rows their share of these limits. Returns them with the time that its size calls for.
    fn allow(&self, limits: Limits) -> error::Result<Limits> {
        let limits = limits.with_time_for(self.supplied_bytes());
        self.start_afresh(limits.for_supplied_rows(self.supplied_bytes())).map_err(error::Error::internal)?;
        Ok(limits)
    }
    /// About how much room its rows take.
    fn supplied_bytes(&self) -> usize;
    /// Sets the limits of the next check, and forgets the statements of the last.
    fn start_afresh(&self, limits: Limits) -> Result<(), Failure>;
    fn limits(&self) -> Limits;
    fn set_limits(&self, limits: Limits) -> Result<(), Failure>;
    fn steps_spent(&self) -> u64;

    /// Checks that untrusted text is one query, which reads only tables that a state can fill.
    fn vet(&self, text: &str) -> Result<Vetted, Failure>;
    /// Checks that the engine prepares an untrusted write. What it reads and calls is vetted through its shadow.
    fn admit_write(&self, sql: &str) -> Result<(), Failure>;
    /// Those that the engine gives the parameters of a statement. Empty if it gives none.
    fn parameter_types(&self, _sql: &str) -> Vec<Typed> {
        Vec::new()
    }
    /// Fails if the query reaches a denied column in a way that its reads do not show.
    fn admit_hidden_reads(&self, _denied: &Denied, _query: &Vetted) -> Result<(), Failure> {
        Ok(())
    }
    /// What a report on these queries should warn of.
    fn caveats(&self, queries: &[&str]) -> Vec<String>;
    /// False if it is known to have none.
    fn may_have_rows(&self) -> bool {
        true
    }
    /// Whether its rows are only some of the user's. What they break, the whole may not.
    fn is_sample(&self) -> bool {
        false
    }

    /// Runs our own text, or text made from a query that has been vetted.
    fn query(&self, sql: &str) -> Outcome;
    /// Runs several on one snapshot, whatever another process writes meanwhile.
    fn query_together(&self, texts: &[&str]) -> Vec<Outcome> {
        texts.iter().map(|sql| self.query(sql)).collect()
    }
    /// Hands over each row of our own query as it comes, however many there are.
    fn each_row(&self, sql: &str, visit: &mut dyn FnMut(&[Value])) -> Result<(), Failure>;
    /// How many supplied rows break a foreign key.
    fn count_orphans(&self, scope: &Scope, link: &Link) -> Result<usize, Failure>;
    /// Runs `work` while every row outside `slices` is hidden, and so are the children of those rows.
    fn sliced(&self, scope: &Scope, slices: &Slices, work: &mut dyn FnMut()) -> Result<(), Failure>;

    fn sandbox<'e>(&'e self, plan: Plan<'e>) -> Result<Box<dyn Sandbox + 'e>, Failure>;

    /// Scripts for the stock client that build the witness, the plainest first.
    fn fixtures(&self, exhibit: Exhibit<'_>) -> Vec<String>;
    /// Runs the queries in a fresh database built by one of those scripts. Fails if its rows are not valid there.
    fn rebuild(&self, exhibit: Exhibit<'_>, script: &str, limits: Limits) -> Result<Rebuilt, Failure>;
    /// A fresh database built by one of those scripts. Writes run nowhere else.
    fn stage(&self, script: &str, limits: Limits) -> Result<Box<dyn Stage>, Failure>;
    fn scripts(&self, scope: &Scope) -> Scripts;
}
