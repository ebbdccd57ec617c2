//! One connection, and the limits under which everything on it runs.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rusqlite::config::DbConfig;
use rusqlite::hooks::AuthContext;
use rusqlite::limits::Limit;
use rusqlite::types::{Assign, ToSql, ValueRef};
use rusqlite::{Connection, OpenFlags, Statement, StatementStatus};

use super::authorizer::{self, Findings, Policy};
use super::failure::{Category, Failure};
use super::{math, process};
use crate::state::Output;
use crate::value::Value;
use crate::{cancel, tokens};

const STEPS_A_TICK: u64 = 100;

/// What one run of one statement may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u64,
    pub rows: usize,
    pub value_bytes: usize,
    pub memory_bytes: usize,
    /// The frozen instant, in milliseconds since 1970.
    pub now: i64,
    pub deadline: Option<Instant>,
}

impl Limits {
    /// The user's own rows are many and may be large, but each query runs on them only once.
    pub fn for_supplied_rows(self) -> Self {
        Self {
            steps: self.steps.saturating_mul(50),
            rows: self.rows.saturating_mul(20),
            value_bytes: self.value_bytes.saturating_mul(200),
            ..self
        }
    }

    pub fn is_overdue(&self) -> bool {
        is_past(self.deadline)
    }
}

/// A query that SQLite prepares and that only reads.
#[derive(Clone, Debug)]
pub struct Vetted {
    /// The statement without the comments and semicolons around it.
    pub sql: String,
    pub columns: Vec<String>,
    pub reads: Vec<(String, String)>,
}

thread_local! {
    static TICKS_LEFT: Cell<u64> = const { Cell::new(u64::MAX) };
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline) || cancel::is_cancelled()
}

fn should_interrupt() -> bool {
    TICKS_LEFT.set(TICKS_LEFT.get().saturating_sub(1));
    TICKS_LEFT.get() == 0 || is_past(DEADLINE.get())
}

pub struct Session {
    pub(super) connection: Connection,
    policy: Arc<Mutex<Policy>>,
    limits: Cell<Limits>,
    steps_spent: Cell<u64>,
}

impl Session {
    pub fn in_memory(limits: Limits) -> Result<Self, Failure> {
        let session = Self::open(":memory:", OpenFlags::SQLITE_OPEN_READ_WRITE, limits)?;
        session.execute("PRAGMA page_size = 512")?;
        Ok(session)
    }

    pub fn open(uri: &str, access: OpenFlags, limits: Limits) -> Result<Self, Failure> {
        process::initialize();
        let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags_and_vfs(uri, flags, process::VFS)?;
        // ATTACH and VACUUM INTO both need a second database.
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, true)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DDL, true)?;
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        math::register(&connection)?;
        let policy = Arc::<Mutex<Policy>>::default();
        let shared = policy.clone();
        connection.authorizer(Some(move |context: AuthContext<'_>| locked(&shared).decide(context)))?;
        connection.progress_handler(STEPS_A_TICK as c_int, Some(should_interrupt))?;
        let session = Self { connection, policy, limits: Cell::new(limits), steps_spent: Cell::new(0) };
        session.set_limits(limits)?;
        Ok(session)
    }

    pub fn limits(&self) -> Limits {
        self.limits.get()
    }

    pub fn set_limits(&self, limits: Limits) -> Result<(), Failure> {
        self.limits.set(limits);
        let value_bytes = i32::try_from(limits.value_bytes).unwrap_or(i32::MAX);
        self.connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, value_bytes)?;
        Ok(())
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
        let outer = (TICKS_LEFT.replace(ticks), DEADLINE.replace(limits.deadline));
        let result = process::confined(limits.now, limits.memory_bytes, work).map_err(|failure| {
            let past =
                |limit: String| Failure::new(Category::Limit, format!("it passes the limit of {limit}"));
            match failure.message.as_str() {
                _ if TICKS_LEFT.get() == 0 => past(format!("{} steps (--max-steps)", limits.steps)),
                "interrupted" => Failure::new(Category::Deadline, "the time limit passed (--timeout)"),
                "out of memory" => past(format!("{} MB of memory (--max-memory)", limits.memory_bytes >> 20)),
                "string or blob too big" => {
                    past(format!("{} bytes in a value (--max-value-bytes)", limits.value_bytes))
                }
                _ => failure,
            }
        });
        self.steps_spent.set(self.steps_spent.get() + (ticks - TICKS_LEFT.replace(outer.0)) * STEPS_A_TICK);
        DEADLINE.set(outer.1);
        result
    }

    pub(super) fn under<T>(&self, policy: Policy, work: impl FnOnce() -> T) -> (T, Policy) {
        *locked(&self.policy) = policy;
        let result = work();
        (result, std::mem::take(&mut *locked(&self.policy)))
    }

    /// Prepares untrusted text with only reading allowed. Nothing is run.
    pub fn vet(&self, text: &str) -> Result<Vetted, Failure> {
        let mut statements = tokens::statements(text);
        let sql = statements.next().ok_or_else(|| Failure::new(Category::Syntax, "the query is empty"))?.text;
        if text.contains('\0') {
            return Err(Failure::new(Category::Syntax, "the query holds a NUL character"));
        }
        if tokens::scan(sql).next().is_some_and(|first| first.is_any(&OTHER_STATEMENTS)) {
            return Err(authorizer::not_a_query());
        }
        if statements.next().is_some() {
            return Err(Failure::new(Category::MultipleStatements, "there is more than one statement"));
        }
        let (prepared, policy) = self.under(Policy::Query(Findings::default()), || self.prepare(sql));
        let findings = if let Policy::Query(findings) = policy { findings } else { Findings::default() };
        let statement = findings.denial.map_or(prepared, Err)?;
        if !statement.readonly() {
            return Err(authorizer::not_a_query());
        }
        if statement.parameter_count() > 0 {
            let name = statement.parameter_name(statement.parameter_count()).unwrap_or("?");
            return Err(Failure::new(Category::Parameter, format!("the parameter {name} has no value")));
        }
        let columns = statement.column_names().map(str::to_owned).collect();
        Ok(Vetted { sql: sql.to_owned(), columns, reads: findings.reads })
    }

    pub(super) fn prepare(&self, sql: &str) -> Result<Statement<'_>, Failure> {
        self.guarded(|| Ok(self.connection.prepare(sql)?)).map_err(Failure::while_preparing)
    }

    /// Runs one statement of ours, or one that has been vetted.
    pub fn query(&self, sql: &str, parameters: &[Value]) -> Result<Output, Failure> {
        self.run(&mut self.prepare(sql)?, parameters)
    }

    pub fn each_row(&self, sql: &str, mut visit: impl FnMut(&[Value])) -> Result<(), Failure> {
        let mut statement = self.prepare(sql)?;
        let (width, mut values) = (statement.column_count(), Vec::new());
        self.guarded(|| {
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                values.clear();
                for column in 0..width {
                    values.push(owned(row.get_ref(column)?));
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
        let limits = self.limits.get();
        let mut output = Output { width: statement.column_count(), values: Vec::new() };
        // SQLite spaces its calls to the progress handler by this counter, so a limit repeats only from zero.
        statement.reset_status(StatementStatus::VmStep);
        self.guarded(|| {
            for (at, value) in parameters.iter().enumerate() {
                statement.raw_bind_parameter(at + 1, Bound(value))?;
            }
            let (mut rows, mut bytes) = (statement.raw_query(), 0);
            while let Some(row) = rows.next()? {
                for column in 0..output.width {
                    let value = row.get_ref(column)?;
                    bytes += size_of::<Value>() + value.as_bytes().map_or(0, <[u8]>::len);
                    output.values.push(owned(value));
                }
                if output.len() > limits.rows {
                    let message = format!("it passes the limit of {} rows (--max-rows)", limits.rows);
                    return Err(Failure::new(Category::Limit, message));
                }
                if bytes > limits.memory_bytes {
                    return Err(Failure::new(Category::Limit, "out of memory"));
                }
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

/// Nothing behind the engine's locks is left half-changed by a panic.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lets a value be bound or returned without making rusqlite's traits part of our public API.
pub(super) struct Bound<V>(pub V);

impl<V: std::borrow::Borrow<Value>> ToSql for Bound<V> {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        let borrowed = match self.0.borrow() {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Real(number) => ValueRef::Real(*number),
            Value::Text(bytes) => ValueRef::Text(bytes),
            Value::Blob(bytes) => ValueRef::Blob(bytes),
        };
        borrowed.to_sql(assign)
    }
}

pub(super) fn owned(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => Value::Text(bytes.into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}
