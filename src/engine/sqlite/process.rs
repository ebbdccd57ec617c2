//! What SQLite only lets us set for the whole process: its allocator and its clock.
//!
//! Both read thread-local settings, so each worker has its own memory budget and its own frozen instant.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::sync::{Once, OnceLock};

use rusqlite::{Connection, ffi};

use crate::engine::limits::{Deadline, Limits};

/// The default file system, with a clock that stands still.
pub const VFS: &CStr = c"isitright";

const UNIX_EPOCH_IN_JULIAN_MILLISECONDS: i64 = 210_866_760_000_000;
/// Bounds all of SQLite when the host program started it before we could install the allocator.
const FALLBACK_HEAP_LIMIT: i64 = 4 << 30;

static SYSTEM_ALLOCATOR: OnceLock<Allocator> = OnceLock::new();

struct Allocator {
    allocate: unsafe extern "C" fn(c_int) -> *mut c_void,
    reallocate: unsafe extern "C" fn(*mut c_void, c_int) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    size: unsafe extern "C" fn(*mut c_void) -> c_int,
}

thread_local! {
    static BYTES_LEFT: Cell<i64> = const { Cell::new(UNBOUNDED) };
    static NOW: Cell<i64> = const { Cell::new(0) };
    static DEADLINE: Cell<Option<Deadline>> = const { Cell::new(None) };
}

const UNBOUNDED: i64 = i64::MAX / 2;
const LARGE_BLOCK: c_int = 32 << 10;

/// Runs `work` with the frozen instant, the memory and the deadline of `limits`.
pub fn confined<T>(limits: &Limits, work: impl FnOnce() -> T) -> T {
    NOW.set(limits.now);
    let bytes = i64::try_from(limits.memory_bytes).map_or(UNBOUNDED, |bytes| bytes.min(UNBOUNDED));
    let outer = (BYTES_LEFT.replace(bytes), DEADLINE.replace(Some(limits.deadline)));
    let result = work();
    BYTES_LEFT.set(outer.0);
    DEADLINE.set(outer.1);
    result
}

pub fn is_out_of_time() -> bool {
    DEADLINE.get().is_some_and(|deadline| deadline.is_past(1.0))
}

pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if !install_allocator() {
            // SAFETY: takes and returns plain integers; a negative argument only reads the limit.
            unsafe {
                if ffi::sqlite3_hard_heap_limit64(-1) == 0 {
                    ffi::sqlite3_hard_heap_limit64(FALLBACK_HEAP_LIMIT);
                }
            }
        }
        install_clock();
    });
}

/// `hard_heap_limit` would make one worker's runaway query fail the others, and takes a lock on every call.
fn install_allocator() -> bool {
    // SAFETY: each option gets the arguments that SQLite documents for it, and SQLite copies the methods.
    // Once SQLite is running it refuses these options and changes nothing.
    unsafe {
        let mut methods: ffi::sqlite3_mem_methods = std::mem::zeroed();
        if ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods) != ffi::SQLITE_OK {
            return false;
        }
        let (Some(allocate), Some(reallocate), Some(free), Some(size)) =
            (methods.xMalloc, methods.xRealloc, methods.xFree, methods.xSize)
        else {
            return false;
        };
        SYSTEM_ALLOCATOR.get_or_init(|| Allocator { allocate, reallocate, free, size });
        methods.xMalloc = Some(budgeted_allocate);
        methods.xRealloc = Some(budgeted_reallocate);
        methods.xFree = Some(budgeted_free);
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0 as c_int);
        // Without this each temporary table takes and returns a block large enough to make glibc trim its heap.
        ffi::sqlite3_config(
            ffi::SQLITE_CONFIG_PAGECACHE,
            std::ptr::null_mut::<c_void>(),
            0 as c_int,
            0 as c_int,
        );
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods) == ffi::SQLITE_OK
    }
}

/// Takes `bytes` from this thread's budget, or gives them back if negative.
fn charge(bytes: c_int) -> bool {
    // SQLite asks about the time only between rows, and one row's work on large values can be long.
    if bytes > LARGE_BLOCK && is_out_of_time() {
        return false;
    }
    let left = BYTES_LEFT.get() - i64::from(bytes);
    if left >= 0 {
        BYTES_LEFT.set(left);
    }
    left >= 0
}

unsafe extern "C" fn budgeted_allocate(bytes: c_int) -> *mut c_void {
    match SYSTEM_ALLOCATOR.get() {
        // SAFETY: SQLite's own allocator, called as SQLite would call it.
        Some(system) if charge(bytes) => unsafe { (system.allocate)(bytes) },
        _ => std::ptr::null_mut(),
    }
}

unsafe extern "C" fn budgeted_reallocate(block: *mut c_void, bytes: c_int) -> *mut c_void {
    let Some(system) = SYSTEM_ALLOCATOR.get() else { return std::ptr::null_mut() };
    // SAFETY: SQLite only passes live blocks that came from `system`.
    unsafe {
        if charge(bytes - (system.size)(block)) {
            (system.reallocate)(block, bytes)
        } else {
            std::ptr::null_mut()
        }
    }
}

unsafe extern "C" fn budgeted_free(block: *mut c_void) {
    let Some(system) = SYSTEM_ALLOCATOR.get() else { return };
    // SAFETY: SQLite only passes live blocks that came from `system`.
    unsafe {
        charge(-(system.size)(block));
        (system.free)(block);
    }
}

fn install_clock() {
    unsafe extern "C" fn frozen_time(_: *mut ffi::sqlite3_vfs, time: *mut ffi::sqlite3_int64) -> c_int {
        // SAFETY: SQLite passes a place for one integer.
        unsafe { *time = NOW.get() + UNIX_EPOCH_IN_JULIAN_MILLISECONDS };
        ffi::SQLITE_OK
    }
    // SAFETY: the default file system lives as long as the process, and so does the leaked copy.
    unsafe {
        if let Some(default) = ffi::sqlite3_vfs_find(std::ptr::null()).as_ref() {
            let frozen =
                ffi::sqlite3_vfs { zName: VFS.as_ptr(), xCurrentTimeInt64: Some(frozen_time), ..*default };
            ffi::sqlite3_vfs_register(Box::leak(Box::new(frozen)), 0);
        }
    }
}

/// Makes a connection write reals as text with 15 digits, as older versions of SQLite do.
pub fn use_fifteen_digits(connection: &Connection) {
    // SAFETY: the handle is open, and the option takes a connection, a count and an optional out-pointer.
    unsafe {
        let unused = std::ptr::null_mut::<c_int>();
        ffi::sqlite3_test_control(ffi::SQLITE_TESTCTRL_FP_DIGITS, connection.handle(), 15 as c_int, unused);
    }
}
