//! The threads that do the work: each has a deep stack, and can be cancelled by whoever started it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, Scope, ScopedJoinHandle};

use crate::support::error::{Error, Result};

/// Queries are parsed and printed recursively, and SQLite takes them a thousand levels deep.
pub const STACK_BYTES: usize = 48 << 20;
const STACK_BYTES_A_TOKEN: usize = 24 << 10;
/// However short a query is, the views that it reads may nest a thousand deep.
const STACK_BYTES_FOR_VIEWS: usize = 4 << 20;

/// To the work, a cancellation is as if its deadline had passed.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

thread_local! {
    static CURRENT: RefCell<Cancellation> = RefCell::default();
    static IS_WORKER: Cell<bool> = const { Cell::new(false) };
}

impl Cancellation {
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    #[cfg(feature = "python")]
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn is_cancelled() -> bool {
    CURRENT.with_borrow(|current| current.0.load(Ordering::Relaxed))
}

pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    cancellation: Cancellation,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let spawned = Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
        CURRENT.set(cancellation);
        IS_WORKER.set(true);
        work()
    });
    spawned.map_err(|cause| Error::input("jobs", format!("a thread could not be started: {cause}")))
}

/// Runs `work` on a worker, since a caller's own stack may be small. A panic comes back to the caller.
pub fn deep<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if IS_WORKER.get() {
        return work();
    }
    std::thread::scope(|scope| {
        spawn(scope, Cancellation::current(), work)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// As [`deep`], for work that takes less time than starting a thread: it stays on the caller's stack if that
/// has room for a text of this many tokens.
pub fn deep_enough<T: Send>(token_count: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let needed = token_count.saturating_mul(STACK_BYTES_A_TOKEN).saturating_add(STACK_BYTES_FOR_VIEWS);
    if stacker::remaining_stack().is_some_and(|left| left >= needed) { work() } else { deep(work) }
}
