//! Accepting connections without running the process out of file descriptors, and ending them.

use std::io;
use std::os::fd::AsRawFd;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::time::sleep;

use super::core::limits;

const MOST_FILES: u64 = limits::CONNECTIONS + limits::SPARE_FILES;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(100);

/// Each session has a connection, and the usual soft limit is 1,024 open files.
pub fn raise_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(MOST_FILES, |maximum| maximum.min(MOST_FILES));
    if current.is_some_and(|current| current < wanted) {
        _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// The next connection for which there is room. The others are closed at once.
pub async fn next<S: AsRawFd, A, F>(accept: impl Fn() -> F) -> S
where
    F: Future<Output = io::Result<(S, A)>>,
{
    let mut has_warned = false;
    loop {
        let files = getrlimit(Resource::Nofile).current.map_or(MOST_FILES, |it| it.min(MOST_FILES));
        match accept().await {
            // A new descriptor has the lowest free number, so this keeps the highest ones spare.
            Ok((stream, _)) if stream.as_raw_fd() as u64 + limits::SPARE_FILES < files => {
                return stream;
            }
            Ok(_) if std::mem::replace(&mut has_warned, true) => {}
            Ok(_) => tracing::warn!(
                "turning connections away: the server can have {files} files open (`ulimit -Hn`)"
            ),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}

/// Waits for `ending`, but polls it only when it has woken its task itself. A connection or a stream
/// is polled several times for each message, and a look at a cancellation token takes two locks.
pub async fn quietly_until(ending: impl Future) {
    FuturesUnordered::from_iter([ending]).next().await;
}
