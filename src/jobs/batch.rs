//! The one parallel runner. Results come back in the order of their items, whatever the number of workers.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::support::error::{Error, Result};
use crate::support::worker::{self, Cancellation};

pub fn every_core() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// For a job that never stops early.
pub fn counting<'a, Item, Done>(
    count: &'a (dyn Fn() + Sync),
) -> impl Fn(&Item, &mut Done) -> ControlFlow<()> + 'a {
    move |_, _| {
        count();
        ControlFlow::Continue(())
    }
}

/// Each worker has its own `Scratch`. An item that panics fails alone. Once `on_each` breaks, the
/// items in hand are finished and the rest are left out.
pub fn run<Item: Sync, Scratch: Default, Done: Send>(
    items: &[Item],
    workers: usize,
    work: impl Fn(&mut Scratch, &Item) -> Result<Done> + Sync,
    on_each: &(dyn Fn(&Item, &mut Result<Done>) -> ControlFlow<()> + Sync),
) -> Result<Vec<Result<Done>>> {
    let next = AtomicUsize::new(0);
    let finished = Mutex::new(items.iter().map(|_| None).collect::<Vec<_>>());
    let work_through = || {
        let mut scratch = Scratch::default();
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return };
            let mut result =
                catch_unwind(AssertUnwindSafe(|| work(&mut scratch, item))).unwrap_or_else(|_| {
                    scratch = Scratch::default();
                    Err(Error::Internal("the check panicked".to_owned()))
                });
            if on_each(item, &mut result).is_break() || worker::is_cancelled() {
                next.fetch_max(items.len(), Ordering::Relaxed);
            }
            finished.lock().unwrap_or_else(PoisonError::into_inner)[at] = Some(result);
        }
    };
    std::thread::scope(|scope| {
        let spawn = |_| worker::spawn(scope, Cancellation::current(), work_through);
        let threads = (0..workers.clamp(1, items.len().max(1))).map(spawn).collect::<Result<Vec<_>>>()?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().map_err(|_| Error::internal("a worker panicked")))
    })?;
    Ok(finished
        .into_inner()
        .unwrap_or_else(PoisonError::into_inner)
        .into_iter()
        .map_while(|result| result)
        .collect())
}
