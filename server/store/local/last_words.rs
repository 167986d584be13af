//! sled panics at some kinds of damage, and in a release build a panic aborts the process before
//! anyone can return an error. So the way out is told from the panic hook.

use std::cell::RefCell;
use std::sync::Once;
use std::{panic, process};

thread_local! {
    static LAST_WORDS: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`. If a panic in it is going to abort the process, prints `message` and exits.
pub fn on_abort<T>(message: String, work: impl FnOnce() -> T) -> T {
    static HOOK: Once = Once::new();
    if cfg!(panic = "abort") {
        HOOK.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |info| match LAST_WORDS.take() {
                Some(message) => {
                    eprintln!("error: {message}");
                    process::exit(1)
                }
                None => usual(info),
            }));
        });
    }
    LAST_WORDS.set(Some(message));
    let result = work();
    LAST_WORDS.set(None);
    result
}
