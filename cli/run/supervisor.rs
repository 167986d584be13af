//! Sees one process through to its end: passes signals on, and stops it when it must.

use std::future::pending;
use std::io;
use std::pin::pin;
use std::time::Duration;

use fleetcoord::client::Loss;
use rustix::process::Signal;
use tokio::time::{Instant, sleep, sleep_until};

use super::Group;
use super::signals::{Signals, ends_a_session};
use super::terminal::{Terminal, refuse_suspension};

/// How often to look whether the child is waiting for the terminal.
const TERMINAL_POLL: Duration = Duration::from_millis(100);

/// Why a process did not end by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    Signalled,
    OutOfTime,
    Lost(Loss),
}

pub struct Ended {
    pub code: i32,
    pub runtime: Duration,
    /// The first cause, if there were several.
    pub stop: Option<Stop>,
}

pub struct Supervisor {
    pub signals: Signals,
    /// The time between SIGTERM and SIGKILL.
    pub grace: Duration,
}

impl Supervisor {
    /// Returns once the whole group is gone.
    pub async fn watch(
        &mut self,
        mut group: Group,
        deadline: Option<Instant>,
        lost: impl Future<Output = Loss>,
    ) -> io::Result<Ended> {
        let started = Instant::now();
        let terminal = Terminal::share_with(group.id());
        let mut lost = pin!(lost);
        let (mut deadline, mut lease_held) = (deadline, true);
        let (mut stop, mut kill_at) = (None, None);

        let code = loop {
            let (cause, signal) = tokio::select! {
                biased;
                code = group.wait() => break code?,
                () = at(kill_at) => {
                    group.signal(Signal::KILL);
                    break group.wait().await?;
                }
                loss = &mut lost, if lease_held => {
                    lease_held = false;
                    (Stop::Lost(loss), Signal::TERM)
                }
                () = at(deadline) => {
                    deadline = None;
                    (Stop::OutOfTime, Signal::TERM)
                }
                signal = self.signals.next() => match signal {
                    _ if ends_a_session(signal) => (Stop::Signalled, signal),
                    Signal::TSTP => {
                        refuse_suspension();
                        continue;
                    }
                    _ => {
                        group.signal(signal);
                        continue;
                    }
                },
                () = sleep(TERMINAL_POLL), if terminal.is_some() => {
                    terminal.iter().for_each(Terminal::attend);
                    continue;
                }
            };
            stop.get_or_insert(cause);
            // After any other signal the child may choose to go on.
            if signal == Signal::TERM {
                kill_at = kill_at.into_iter().chain([self.kill_time(cause)]).min();
            }
            group.ask_to_end(signal).await;
        };

        let runtime = started.elapsed();
        if code == 128 + Signal::INT.as_raw() && terminal.as_ref().is_some_and(Terminal::is_lent) {
            stop.get_or_insert(Stop::Signalled);
        }
        drop(terminal);
        group.finish(kill_at).await;
        Ok(Ended { code, runtime, stop })
    }

    fn kill_time(&self, cause: Stop) -> Instant {
        let now = Instant::now();
        match cause {
            // The child must be gone well before the server could grant its work again.
            Stop::Lost(Loss::CutOff { expires }) => now + self.grace.min((expires - now) / 2),
            _ => now + self.grace,
        }
    }
}

async fn at(time: Option<Instant>) {
    match time {
        Some(time) => sleep_until(time).await,
        None => pending().await,
    }
}
