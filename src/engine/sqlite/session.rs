//! One connection, and the limits under which everything on it runs.

use std::cell::Cell;
use std::ffi::c_int;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit as Length;
use rusqlite::{Connection, OpenFlags, Statement, StatementStatus};

use super::authorizer::{Findings, Governed, Policy};
use super::binding::{self, Bound, cell, owned};
use super::errors;
use super::{math, process, quadratic, regexp, registry};
use crate::data::state::{Output, Row};
use crate::data::value::Value;
use crate::engine::Vetted;
use crate::engine::failure::{Category, Failure, Limit};
use crate::engine::limits::{ALLOCATION_BYTES, Deadline, Limits};
use crate::sql::dialect::Dialect;
use crate::sql::tokens;

pub const PAGE_BYTES: usize = 512;
const STEPS_A_TICK: u64 = 100;
/// Most results of a search have no more rows than this, and then need no second allocation.
const FIRST_ROWS: usize = 6;

thread_local! {
    static TICKS_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
}

fn bind(statement: &mut Statement<'_>, values: &[Value]) -> rusqlite::Result<()> {
    values.iter().enumerate().try_for_each(|(at, value)| statement.raw_bind_parameter(at + 1, Bound(value)))
}

fn should_interrupt() -> bool {
    TICKS_LEFT.set(TICKS_LEFT.get().saturating_sub(1));
    TICKS_LEFT.get() == 0 || process::is_out_of_time()
}

pub struct Session {
    pub(super) connection: Governed,
    limits: Cell<Limits>,
    steps_spent: Cell<u64>,
    /// Whether a text so far names a function whose time is quadratic.
    names_slow_calls: Cell<bool>,
    /// How long a value may be while a query runs and those functions are not guarded.
    safe_length: Cell<usize>,
    is_guarded: Cell<bool>,
}

impl Session {
    pub fn in_memory(limits: Limits) -> Result<Self, Failure> {
        let session = Self::open(":memory:", OpenFlags::SQLITE_OPEN_READ_WRITE, limits)?;
        session.execute(&format!("PRAGMA page_size = {}", PAGE_BYTES))?;
        Ok(session)
    }

    pub fn open(uri: &str, access: OpenFlags, limits: Limits) -> Result<Self, Failure> {
        process::initialize();
        let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags_and_vfs(uri, flags, process::VFS)?;
        // ATTACH and VACUUM INTO both need a second database.
        connection.set_limit(Length::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DDL, true)?;
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        math::register(&connection)?;
        regexp::register(&connection)?;
        registry::install(&connection)?;
        rusqlite::vtab::series::load_module(&connection)?;
        connection.progress_handler(STEPS_A_TICK as c_int, Some(should_interrupt))?;
        let session = Self {
            connection: Governed::new(connection),
            limits: Cell::new(limits),
            steps_spent: Cell::new(0),
            names_slow_calls: Cell::new(false),
            safe_length: Cell::new(usize::MAX),
            is_guarded: Cell::new(false),
        };
        session.set_limits(limits)?;
        Ok(session)
    }

    pub fn limits(&self) -> Limits {
        self.limits.get()
    }

    pub fn set_limits(&self, limits: Limits) -> Result<(), Failure> {
        self.limits.set(limits);
        self.set_length(
            Length::SQLITE_LIMIT_LENGTH,
            if self.is_guarded.get() { limits.largest_value() } else { limits.value_bytes },
        )?;
        self.set_length(Length::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, limits.pattern_bytes())
    }

    fn set_length(&self, limit: Length, bytes: usize) -> Result<(), Failure> {
        Ok(self.connection.set_limit(limit, i32::try_from(bytes).unwrap_or(i32::MAX)).map(drop)?)
    }

    /// Takes note of a text that may be run, by itself or as a view.
    pub(super) fn note_text(&self, sql: &str) {
        self.names_slow_calls.set(self.names_slow_calls.get() || quadratic::may_be_called(sql));
    }

    /// Guards the quadratic functions, and lets values grow to their full limit. Returns whether they now may be longer.
    pub(super) fn allow_large_values(&self) -> Result<bool, Failure> {
        let limits = self.limits.get();
        if limits.largest_value() <= limits.value_bytes.min(self.safe_length.get())
            || self.is_guarded.replace(true)
        {
            return Ok(false);
        }
        self.safe_length.set(usize::MAX);
        quadratic::guard(&self.connection)?;
        self.set_limits(limits).map(|()| true)
    }

    /// A guarded LIKE can use no index. So that one check's plans do not depend on those before it, this ends the guard.
    pub(super) fn start_afresh(&self, limits: Limits) -> Result<(), Failure> {
        self.safe_length.set(usize::MAX);
        if self.is_guarded.replace(false) {
            self.connection.execute_batch("PRAGMA case_sensitive_like = OFF")?;
        }
        self.set_limits(limits)
    }

    /// Tries once more if it was a value's length that stopped the work, and longer ones can be allowed.
    fn with_room<T>(&self, mut work: impl FnMut() -> Result<T, Failure>) -> Result<T, Failure> {
        let was_in_transaction = !self.connection.is_autocommit();
        match work() {
            // A write that fails in this way takes its whole transaction with it.
            Err(failure) if was_in_transaction && self.connection.is_autocommit() => Err(failure),
            Err(failure) if failure.limit == Some(Limit::ValueBytes) && self.allow_large_values()? => work(),
            result => result,
        }
    }

    pub fn limit_steps(&self, steps: u64) {
        self.limits.set(Limits { steps, ..self.limits.get() });
    }

    pub fn steps_spent(&self) -> u64 {
        self.steps_spent.get()
    }

    /// Runs `work` under the limits, and names the one that stops it.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
        let limits = self.limits.get();
        let ticks = limits.steps.div_ceil(STEPS_A_TICK);
        let deadline = if let Deadline::EachRun(allowed) = limits.deadline {
            Deadline::by_the_wall(allowed)
        } else {
            limits.deadline
        };
        let (limits, outer) = (Limits { deadline, ..limits }, TICKS_LEFT.replace(ticks));
        let result = process::confined(&limits, work).map_err(|failure| match TICKS_LEFT.get() {
            0 => limits.failure(Limit::Steps),
            _ => errors::named(&limits, failure),
        });
        self.steps_spent.set(self.steps_spent.get() + (ticks - TICKS_LEFT.replace(outer)) * STEPS_A_TICK);
        result
    }

    /// Prepares untrusted text with only reading allowed. Nothing is run.
    pub fn vet(&self, text: &str, is_in_a_view: impl Fn(&str) -> bool) -> Result<Vetted, Failure> {
        let (sql, has_more) = self.limits.get().first_statement(Dialect::Sqlite, text)?;
        if tokens::scan(sql).next().is_some_and(|first| first.is_any(&OTHER_STATEMENTS)) {
            return Err(Failure::not_a_query());
        }
        if has_more {
            return Err(Failure::several_statements());
        }
        let (prepared, policy) =
            self.connection.under(Policy::Query(Findings::default()), || self.prepare(sql));
        let findings = if let Policy::Query(findings) = policy { findings } else { Findings::default() };
        if let Some(name) =
            findings.unrepeatable.iter().find(|name| tokens::mentions(sql, &[name]) || is_in_a_view(name))
        {
            return Err(Failure::new(
                Category::Nondeterministic,
                format!("{name}() depends on more than the rows"),
            ));
        }
        let statement = findings.denial.map_or(prepared, Err)?;
        if !statement.readonly() {
            return Err(Failure::not_a_query());
        }
        if statement.parameter_count() > 0 {
            let name = statement.parameter_name(statement.parameter_count()).unwrap_or("?");
            return Err(Failure::new(Category::Parameter, format!("the parameter {name} has no value")));
        }
        let columns = statement.column_names().map(str::to_owned).collect();
        let prepared_bytes = statement.get_status(StatementStatus::MemUsed) as usize;
        Ok(Vetted {
            sql: sql.to_owned(),
            columns,
            reads: findings.reads,
            prepared_bytes,
            ..Vetted::default()
        })
    }

    pub(super) fn prepare(&self, sql: &str) -> Result<Statement<'_>, Failure> {
        self.note_text(sql);
        let statement = self.with_room(|| self.guarded(|| Ok(self.connection.prepare(sql)?)));
        let statement = statement.map_err(Failure::while_preparing)?;
        // Many short calls in one row take as long as one long call.
        if self.names_slow_calls.get() && !self.is_guarded.get() && statement.readonly() {
            let length = quadratic::safe_length(statement.get_status(StatementStatus::MemUsed) as usize);
            self.safe_length.set(self.safe_length.get().min(length));
        }
        Ok(statement)
    }

    /// Runs one statement of ours, or one that has been vetted.
    pub fn query(&self, sql: &str, parameters: &[Value]) -> Result<Output, Failure> {
        self.run(&mut self.prepare(sql)?, parameters)
    }

    pub fn each_row(&self, sql: &str, mut visit: impl FnMut(&[Value])) -> Result<(), Failure> {
        self.allow_large_values()?;
        let mut statement = self.prepare(sql)?;
        let (width, mut values) = (statement.column_count(), Vec::new());
        self.guarded(|| {
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                values.clear();
                for column in 0..width {
                    values.push(owned(cell(row, column)?));
                }
                visit(&values);
            }
            Ok(())
        })
    }

    pub fn execute(&self, sql: &str) -> Result<(), Failure> {
        self.query(sql, &[]).map(drop)
    }

    pub(super) fn run(&self, statement: &mut Statement<'_>, parameters: &[Value]) -> Result<Output, Failure> {
        self.with_room(|| {
            let (length, whole) = (self.safe_length.get(), self.limits.get().value_bytes);
            if length >= whole || !statement.readonly() {
                return self.run_once(statement, parameters);
            }
            self.set_length(Length::SQLITE_LIMIT_LENGTH, length)?;
            let result = self.run_once(statement, parameters);
            self.set_length(Length::SQLITE_LIMIT_LENGTH, whole).and(result)
        })
    }

    pub(super) fn run_for_each(&self, statement: &mut Statement<'_>, rows: &[Row]) -> Result<(), Failure> {
        statement.reset_status(StatementStatus::VmStep);
        self.guarded(|| Ok(binding::execute_for_each(statement, rows)?))
    }

    fn run_once(&self, statement: &mut Statement<'_>, parameters: &[Value]) -> Result<Output, Failure> {
        let limits = self.limits.get();
        let mut output = Output { width: statement.column_count(), values: Vec::new() };
        // SQLite spaces its calls to the progress handler by this counter, so a limit repeats only from zero.
        statement.reset_status(StatementStatus::VmStep);
        self.guarded(|| {
            bind(statement, parameters)?;
            let (mut rows, mut bytes) = (statement.raw_query(), 0);
            while let Some(row) = rows.next()? {
                if bytes == 0 {
                    output.values = Vec::with_capacity(output.width * FIRST_ROWS);
                }
                for column in 0..output.width {
                    let value = cell(row, column)?;
                    bytes += size_of::<Value>()
                        + value.as_bytes().map_or(0, |bytes| ALLOCATION_BYTES + bytes.len());
                    output.values.push(owned(value));
                }
                limits.admit_result(output.len(), bytes)?;
            }
            Ok(())
        })?;
        Ok(output)
    }
}

/// How every statement but a query begins. SQLite acts on some pragmas as it prepares them.
const OTHER_STATEMENTS: [&str; 20] = [
    "ALTER",
    "ANALYZE",
    "ATTACH",
    "BEGIN",
    "COMMIT",
    "CREATE",
    "DELETE",
    "DETACH",
    "DROP",
    "END",
    "EXPLAIN",
    "INSERT",
    "PRAGMA",
    "REINDEX",
    "RELEASE",
    "REPLACE",
    "ROLLBACK",
    "SAVEPOINT",
    "UPDATE",
    "VACUUM",
];
