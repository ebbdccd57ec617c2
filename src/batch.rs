//! The one parallel runner. Results come back in the order of their items, whatever the number of workers.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::cancel::{self, Cancellation};
use crate::error::{Error, Result};

/// Queries are parsed and printed recursively, and SQLite takes them a thousand levels deep.
pub const STACK_BYTES: usize = 256 << 20;

pub fn every_core() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// For a job that never stops early.
pub fn counting<'a, Item, Done>(
    count: &'a (dyn Fn() + Sync),
) -> impl Fn(&Item, &Done) -> ControlFlow<()> + 'a {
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
    on_each: &(dyn Fn(&Item, &Result<Done>) -> ControlFlow<()> + Sync),
) -> Result<Vec<Result<Done>>> {
    let (next, cancellation) = (AtomicUsize::new(0), Cancellation::current());
    let worker = || {
        cancellation.adopt();
        let (mut scratch, mut finished) = (Scratch::default(), Vec::new());
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { return finished };
            let result = catch_unwind(AssertUnwindSafe(|| work(&mut scratch, item))).unwrap_or_else(|_| {
                scratch = Scratch::default();
                Err(Error::Internal("the check panicked".to_owned()))
            });
            if on_each(item, &result).is_break() || cancel::is_cancelled() {
                next.fetch_max(items.len(), Ordering::Relaxed);
            }
            finished.push((at, result));
        }
    };
    let mut finished = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker);
        let threads =
            (0..workers.clamp(1, items.len().max(1))).map(spawn).collect::<std::io::Result<Vec<_>>>();
        let threads = threads
            .map_err(|cause| Error::input("jobs", format!("a thread could not be started: {cause}")))?;
        let joined = threads
            .into_iter()
            .map(|thread| thread.join().map_err(|_| Error::Internal("a worker panicked".to_owned())));
        itertools::process_results(joined, |lists| lists.flatten().collect::<Vec<_>>())
    })?;
    finished.sort_unstable_by_key(|&(at, _)| at);
    Ok(finished.into_iter().map(|(_, result)| result).collect())
}
