//! A panic anywhere ends a server. Its memory may then be ahead of its store, and a task that died
//! alone would leave files unwatched or gates unpolled.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::process;

thread_local! {
    static IS_CAUGHT: Cell<bool> = const { Cell::new(false) };
}

pub fn make_fatal() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !IS_CAUGHT.get() {
            usual(info);
            process::abort()
        }
    }));
}

/// Runs `work` in a library that panics where it should fail. Gives nothing if it did.
pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outer = IS_CAUGHT.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CAUGHT.set(outer);
    result.ok()
}
