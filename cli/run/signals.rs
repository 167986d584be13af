//! The signals that a wrapper takes on its child's behalf.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind};

/// Those that tell a session to end.
const ENDING: [Signal; 4] = [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT];
const OTHERS: [Signal; 4] = [Signal::USR1, Signal::USR2, Signal::WINCH, Signal::TSTP];

pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    /// From now on these signals no longer end or suspend this process. Call it once.
    pub fn catch() -> io::Result<Self> {
        // Catching a SIGHUP that was ignored would undo `nohup`, for the child too.
        let under_nohup = set_ignored(Signal::HUP, true);
        let wanted = ENDING.into_iter().chain(OTHERS);
        wanted
            .filter(|signal| *signal != Signal::HUP || !under_nohup)
            .map(|signal| Ok((signal, unix::signal(SignalKind::from_raw(signal.as_raw()))?)))
            .collect::<io::Result<_>>()
            .map(Self)
    }

    pub async fn next(&mut self) -> Signal {
        poll_fn(|cx| {
            let mut streams = self.0.iter_mut();
            let caught =
                streams.find_map(|(signal, s)| s.poll_recv(cx).is_ready().then_some(*signal));
            caught.map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    pub async fn next_ending(&mut self) {
        while !ends_a_session(self.next().await) {}
    }
}

pub fn ends_a_session(signal: Signal) -> bool {
    ENDING.contains(&signal)
}

/// Makes a signal that is not being caught ignored or not, and tells whether it was before.
#[allow(unsafe_code, reason = "neither std, tokio nor rustix can ignore a signal")]
pub fn set_ignored(signal: Signal, ignored: bool) -> bool {
    let disposition = if ignored { libc::SIG_IGN } else { libc::SIG_DFL };
    // SAFETY: neither disposition runs any code.
    unsafe { libc::signal(signal.as_raw(), disposition) == libc::SIG_IGN }
}
