//! Lets whoever started some work stop it. To the work, it is as if its deadline had passed.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

thread_local! {
    static CURRENT: RefCell<Cancellation> = RefCell::default();
}

impl Cancellation {
    /// That of this thread, for the threads that it starts.
    pub fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub fn adopt(&self) {
        CURRENT.set(self.clone());
    }

    #[cfg(feature = "python")]
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn is_cancelled() -> bool {
    CURRENT.with_borrow(|current| current.0.load(Ordering::Relaxed))
}
