//! Finds a small valid SQLite database on which two SQL queries differ.
//!
//! ```text
//! schema, queries, rules
//!     │ vet       only reads, one statement, which tables and columns are needed
//!     │ compare   both queries on the supplied rows
//!     │ search    states aimed at the queries' joins, filters and constants
//!     │ shrink    the fewest rows, then the plainest values
//!     │ confirm   from the fixture's own text, in a fresh database
//!     ▼
//! report, counterexample.sql
//! ```
//!
//! A finding is always real. Agreement only means that none was found. The database is never changed.
//!
//! ```
//! use isitright::{Case, Cause, Database, Options, Status};
//!
//! let database = Database::from_script("shop", "CREATE TABLE product (id INTEGER PRIMARY KEY, cents INTEGER)")?;
//! let case = Case::new("SELECT count(*) FROM product", "SELECT count(cents) FROM product");
//! let report = isitright::check(&database, &case, &Options::new())?;
//!
//! assert_eq!(report.status, Status::CounterexampleFound);
//! assert!(report.fixture_sql().unwrap().contains("INSERT INTO product (id, cents) VALUES (1, NULL);"));
//! assert_eq!(report.difference.unwrap().cause, Some(Cause::Null));
//! # Ok::<(), isitright::Error>(())
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

mod bank;
mod batch;
mod calendar;
mod cause;
mod check;
mod cli;
mod compare;
mod dataset;
mod engine;
mod environment;
mod error;
mod evidence;
#[cfg(test)]
mod formats;
mod grade;
mod lint;
#[cfg(feature = "measure")]
#[doc(hidden)]
pub mod measure;
mod mine;
mod mutants;
mod options;
mod oracle;
mod output;
mod pipe;
#[cfg(feature = "python")]
mod python;
mod query;
mod roundtrip;
mod rules;
mod schema;
mod scores;
mod search;
mod server;
mod shrink;
mod state;
mod suite;
mod text_file;
mod tokens;
mod value;
mod worker;

pub use cause::{Cause, PartingClause};
pub use check::{Case, Database, check};
#[doc(hidden)]
pub use cli::run_command_line;
pub use compare::{Compare, Comparison, DifferenceKind, Ordering};
pub use dataset::BadLine;
pub use engine::Category;
pub use error::{Error, Result};
pub use evidence::{
    Attribution, CaseReport, Difference, OriginalState, QueryError, QueryOutput, Replay, Status, TieBreaks,
    Ties, Timing, Validity, replay,
};
pub use options::Options;
pub use pipe::{pipe_from_sql, pipe_to_sql};
pub use query::Clause;
pub use rules::Rules;
pub use scores::Scores;
pub use search::{OneSidedPredicate, SearchSummary, Side, Stop};
pub use state::TableRows;
pub use suite::{Outcome, Suite, SuiteCase, SuiteReport, SuiteSummary};
pub use value::Value;
