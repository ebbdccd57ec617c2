//! What a statement may use, and for how long the work may go on.

use std::time::{Duration, Instant};

use super::failure::{Category, Failure};
use crate::support::worker;

const MEGABYTE: f64 = (1 << 20) as f64;
/// The search stops at this share of the time, which leaves the rest to confirm what it has found.
const SEARCHING_SHARE: f64 = 0.75;

/// What one run of one statement may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub steps: u64,
    pub rows: usize,
    pub value_bytes: usize,
    /// Values may grow to this size too, once the functions whose time is quadratic in it are guarded.
    pub guarded_value_bytes: usize,
    pub memory_bytes: usize,
    pub query_bytes: usize,
    /// The frozen instant, in milliseconds since 1970.
    pub now: i64,
    pub deadline: Deadline,
}

#[derive(Clone, Copy, Debug)]
pub enum Deadline {
    Never,
    /// For a job of many runs: each has this long by itself.
    EachRun(Duration),
    /// With `processor`, the thread's own clock at the start, it is that clock that counts. A busy machine then
    /// changes no result.
    After {
        start: Instant,
        processor: Option<Duration>,
        allowed: Duration,
    },
}

#[cfg(unix)]
fn processor_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok()
}

#[cfg(not(unix))]
fn processor_time() -> Option<Duration> {
    None
}

impl Deadline {
    pub fn by_the_wall(allowed: Duration) -> Self {
        Self::After { start: Instant::now(), processor: None, allowed }
    }

    pub fn by_the_processor(allowed: Duration) -> Self {
        Self::After { start: Instant::now(), processor: processor_time(), allowed }
    }

    pub(super) fn is_past(self, share: f64) -> bool {
        let is_past = match self {
            // The processor's clock is slow to read, and never ahead of the wall's.
            Self::After { start, processor, allowed } => {
                let is_over = |spent: Duration| spent.as_secs_f64() >= allowed.as_secs_f64() * share;
                is_over(start.elapsed())
                    && processor
                        .zip(processor_time())
                        .is_none_or(|(start, now)| is_over(now.saturating_sub(start)))
            }
            _ => false,
        };
        is_past || worker::is_cancelled()
    }
}

impl Limits {
    /// More rows take longer to read. A time that the user has set stays as it is.
    pub(super) fn with_time_for(mut self, source_bytes: usize) -> Self {
        if let Deadline::After { processor: Some(_), allowed, .. } = &mut self.deadline {
            *allowed = allowed.mul_f64((1.0 + source_bytes as f64 / MEGABYTE / 4.0).min(20.0));
        }
        self
    }

    /// The user's own rows may be many and large, but each query runs on them only once.
    pub(super) fn for_supplied_rows(self, source_bytes: usize) -> Self {
        Self {
            steps: self.steps.saturating_mul((10.0 + 10.0 * source_bytes as f64 / MEGABYTE).min(50.0) as u64),
            rows: self.rows.saturating_mul(20),
            guarded_value_bytes: self.value_bytes.saturating_mul(200),
            ..self
        }
    }

    pub fn for_many_runs(self) -> Self {
        match self.deadline {
            Deadline::After { allowed, .. } => Self { deadline: Deadline::EachRun(allowed), ..self },
            _ => self,
        }
    }

    pub fn admit_query(&self, text: &str) -> Result<(), Failure> {
        if text.len() > self.query_bytes {
            Err(passes(format!("{} bytes in a query (--max-query-bytes)", self.query_bytes)))
        } else {
            Ok(())
        }
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_past(SEARCHING_SHARE)
    }

    /// A result is held several times over while it is compared.
    pub(super) fn result_bytes(&self) -> usize {
        self.memory_bytes / 4
    }

    /// LIKE takes the length of its pattern times that of its text.
    pub(super) fn pattern_bytes(&self) -> usize {
        (self.value_bytes / 50).max(500)
    }

    /// SQLite's own message for a limit, as one that names the limit and what raises it.
    pub(super) fn named(&self, failure: Failure) -> Failure {
        let megabytes = self.memory_bytes >> 20;
        match failure.message.as_str() {
            "out of memory" if !self.deadline.is_past(1.0) => {
                passes(format!("{megabytes} MB of memory (--max-memory)"))
            }
            "interrupted" | "out of memory" => {
                Failure::new(Category::Deadline, "the time limit passed (--timeout)")
            }
            "database or disk is full" => passes("memory for a script's rows (--max-memory)"),
            TOO_BIG => passes(format!(
                "{} bytes in a value (--max-value-bytes)",
                self.value_bytes.max(self.guarded_value_bytes)
            )),
            "LIKE or GLOB pattern too complex" => passes(format!(
                "{} bytes in a pattern, a fiftieth of --max-value-bytes",
                self.pattern_bytes()
            )),
            message
                if message.starts_with("Expression tree is too large") || message == "Recursion limit" =>
            {
                passes(
                    "nesting that is built into SQLite, which no flag raises: 1000 operators or 2500 open parts",
                )
            }
            _ => failure,
        }
    }
}

pub(super) const TOO_BIG: &str = "string or blob too big";

pub(super) fn passes(limit: impl std::fmt::Display) -> Failure {
    Failure::new(Category::Limit, format!("it passes the limit of {limit}"))
}
