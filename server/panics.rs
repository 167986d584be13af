//! A panic anywhere ends a server. Its memory may then be ahead of its store, and a task that died
//! alone would leave files unwatched or gates unpolled.

use std::cell::RefCell;
use std::{panic, process};

thread_local! {
    static LAST_WORDS: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub fn make_fatal() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if let Some(message) = LAST_WORDS.take() {
            eprintln!("error: {message}");
            process::exit(1)
        }
        usual(info);
        process::abort()
    }));
}

/// Runs `work`, whose panics have a known cause. A fatal one is reported as `message`.
pub(super) fn explained_by<T>(message: String, work: impl FnOnce() -> T) -> T {
    LAST_WORDS.set(Some(message));
    let result = work();
    LAST_WORDS.set(None);
    result
}
