//! The single writer: the one task that owns the core, with group commit.
//!
//! It applies every request that has queued up, commits all that they changed at once, and only
//! then sends their replies. Reads and refusals wait too, so nobody sees what a crash could undo.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio::task::yield_now;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::core::events::Event;
use super::core::names::SessionId;
use super::core::rows::Change;
use super::core::sessions::{EndCause, Ticket};
use super::core::time::Now;
use super::core::{Fleet, limits};
use super::metrics;
use super::store::{Store, StoreError};

/// The longest that the writer sleeps. A store that can be lost needs to hear from it this often.
pub(super) const TICK: Duration = Duration::from_millis(250);
/// After a silence this long the process was stopped or starved, and no holder could have renewed.
const STALL: Duration = Duration::from_millis(750);
const LARGEST_BATCH: usize = 1024;
/// However slow commits are, a batch is not kept open for longer than this.
const LONGEST_GATHERING: Duration = Duration::from_millis(2);

type Reply = Box<dyn FnOnce() + Send>;
type LostLeases = Arc<[(SessionId, EndCause)]>;

enum Job {
    Call(Box<dyn FnOnce(&mut Fleet) -> Reply + Send>),
    WakeWhenAnswered(Ticket, oneshot::Sender<()>),
}

/// Why a request got no answer. It may have been applied, and is safe to send again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unavailable {
    #[error("the server is overloaded; try again shortly")]
    Overloaded,
    #[error("this server is stopping or standing by")]
    NotLeading,
}

/// What is shed first under overload.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// New work, and reads.
    Usual,
    /// Keeps or ends a session that is already running.
    Vital,
}

/// A handle for sending commands to the writer.
#[derive(Clone)]
pub struct Writer {
    jobs: mpsc::Sender<Job>,
    latest_event: watch::Sender<u64>,
    lost_leases: broadcast::Sender<LostLeases>,
    commits: broadcast::Sender<Arc<[Change]>>,
    term: watch::Sender<CancellationToken>,
}

/// The writer's own end.
pub struct Inbox {
    jobs: mpsc::Receiver<Job>,
    writer: Writer,
    started: Instant,
}

pub fn channel() -> (Writer, Inbox) {
    let (sender, jobs) = mpsc::channel(limits::QUEUED_REQUESTS);
    let (latest_event, lost_leases) = (watch::Sender::new(0), broadcast::Sender::new(256));
    let (commits, term) = (broadcast::Sender::new(256), Default::default());
    let writer = Writer { jobs: sender, latest_event, lost_leases, commits, term };
    (writer.clone(), Inbox { jobs, writer, started: Instant::now() })
}

impl Writer {
    /// Queues a command at once, so that calls are applied in the order in which they are made.
    /// The future gives its result when that is durable.
    pub fn call<R, C>(
        &self,
        urgency: Urgency,
        command: C,
    ) -> impl Future<Output = Result<R, Unavailable>> + use<R, C>
    where
        R: Send + 'static,
        C: FnOnce(&mut Fleet) -> R + Send + 'static,
    {
        let (sender, receiver) = oneshot::channel();
        let queued = self.send(
            urgency,
            Job::Call(Box::new(|fleet| {
                let result = command(fleet);
                Box::new(|| _ = sender.send(result))
            })),
        );
        async move {
            queued?;
            receiver.await.map_err(|_| Unavailable::NotLeading)
        }
    }

    /// Waits until a claim has left the queue of waiters.
    pub async fn until_answered(&self, ticket: Ticket) -> Result<(), Unavailable> {
        let (sender, receiver) = oneshot::channel();
        self.send(Urgency::Vital, Job::WakeWhenAnswered(ticket, sender))?;
        receiver.await.map_err(|_| Unavailable::NotLeading)
    }

    /// Changes whenever a commit has added events.
    pub fn latest_event(&self) -> watch::Receiver<u64> {
        self.latest_event.subscribe()
    }

    /// A listener that lags misses some, and learns of them when it next renews.
    pub fn lost_leases(&self) -> broadcast::Receiver<LostLeases> {
        self.lost_leases.subscribe()
    }

    /// Is cancelled when this server stops leading. On a standby it already is.
    pub fn term(&self) -> CancellationToken {
        self.term.borrow().clone()
    }

    /// The changes of each commit from now on. They come before that commit's replies.
    pub fn commits(&self) -> broadcast::Receiver<Arc<[Change]>> {
        self.commits.subscribe()
    }

    fn send(&self, urgency: Urgency, job: Job) -> Result<(), Unavailable> {
        if urgency == Urgency::Usual && self.jobs.capacity() < limits::QUEUED_REQUESTS / 2 {
            return Err(Unavailable::Overloaded);
        }
        self.jobs.try_send(job).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => Unavailable::Overloaded,
            mpsc::error::TrySendError::Closed(_) => Unavailable::NotLeading,
        })
    }
}

impl Inbox {
    pub fn now(&self) -> Now {
        Now { wall: Timestamp::now(), monotonic: self.started.elapsed() }
    }

    /// Ends the term and turns every request away, as a standby does, until `elected` resolves.
    pub async fn stand_by_until<T>(&mut self, elected: impl Future<Output = T>) -> T {
        self.writer.term().cancel();
        let refuse_all = async { while self.jobs.recv().await.is_some() {} };
        let outcome = tokio::select! {
            outcome = elected => outcome,
            () = refuse_all => unreachable!("the inbox has a sender of its own"),
        };
        self.writer.term.send_replace(CancellationToken::new());
        outcome
    }

    /// Serves until `stop`. If a commit fails, memory is ahead of the store: drop the fleet.
    pub async fn run(
        &mut self,
        fleet: &mut Fleet,
        store: &mut dyn Store,
        stop: &CancellationToken,
    ) -> Result<(), StoreError> {
        let (mut batch, mut pace) = (Batch::default(), Pace::default());
        let mut timer = std::pin::pin!(sleep_until(Instant::now()));
        let mut stopped = std::pin::pin!(stop.cancelled());
        fleet.forgive_stall(self.now().monotonic);
        self.writer.latest_event.send_replace(fleet.events().latest());

        loop {
            tokio::select! {
                biased;
                () = &mut stopped => return Ok(()),
                _ = self.jobs.recv_many(&mut batch.jobs, LARGEST_BATCH) => {}
                () = &mut timer => {}
            }
            batch.apply(fleet, self.now());
            self.gather(fleet, &mut batch, pace).await;

            let changes = fleet.take_changes();
            let copy = (self.writer.commits.receiver_count() > 0).then(|| changes[..].into());
            let committing = Instant::now();
            metrics::commit(changes.len(), store.commit(changes)).await?;
            let callers = batch.replies.len() + self.jobs.len();
            pace = Pace { callers, commit_time: committing.elapsed() };
            copy.map(|copy| self.writer.commits.send(copy));
            batch.answer(fleet);
            self.publish(fleet);

            // Moving a timer is dear, and one that fires early costs only an empty turn.
            let wait = fleet.next_deadline().unwrap_or(TICK).min(TICK);
            let deadline = self.started + fleet.now().monotonic + wait;
            if timer.is_elapsed() || deadline < timer.deadline() {
                timer.as_mut().reset(deadline);
            }
        }
    }

    /// Applies further requests for as long as they keep coming, so that one commit does for all.
    async fn gather(&mut self, fleet: &mut Fleet, batch: &mut Batch, pace: Pace) {
        if pace.callers.max(batch.replies.len()) <= 1 {
            return;
        }
        let until = Instant::now() + LONGEST_GATHERING;
        // How long it may stand idle, in all. Another commit would cost more.
        let mut patience = pace.commit_time / 4;
        while let turn = Instant::now()
            && turn < until
            && batch.replies.len() < LARGEST_BATCH
        {
            // The wait is too short for a timer. One yield polls the sockets, and the next reads them.
            yield_now().await;
            yield_now().await;
            let room = LARGEST_BATCH - batch.replies.len();
            batch.jobs.extend(std::iter::from_fn(|| self.jobs.try_recv().ok()).take(room));
            if !batch.jobs.is_empty() {
                batch.apply(fleet, self.now());
            } else if batch.replies.len() < pace.callers && !patience.is_zero() {
                // Busy callers ask again as soon as they are answered.
                patience = patience.saturating_sub(turn.elapsed());
            } else {
                break;
            }
        }
    }

    fn publish(&self, fleet: &mut Fleet) {
        let lost = fleet.take_lost_leases();
        if !lost.is_empty() {
            _ = self.writer.lost_leases.send(lost.into());
        }
        let (logged, latest) = (*self.writer.latest_event.borrow(), fleet.events().latest());
        if logged != latest {
            fleet.events().after(logged).for_each(|(_, event)| log(event));
            self.writer.latest_event.send_replace(latest);
        }
    }
}

/// How the last commit went.
#[derive(Clone, Copy, Default)]
struct Pace {
    callers: usize,
    commit_time: Duration,
}

/// The requests of one commit.
#[derive(Default)]
struct Batch {
    jobs: Vec<Job>,
    replies: Vec<Reply>,
    /// Claims that wait for their turn, through any number of commits.
    waiting: HashMap<Ticket, oneshot::Sender<()>>,
}

impl Batch {
    fn apply(&mut self, fleet: &mut Fleet, now: Now) {
        let silence = now.monotonic - fleet.now().monotonic;
        if silence > STALL {
            tracing::warn!(?silence, "the server stalled, so every lease has its full TTL again");
            fleet.forgive_stall(now.monotonic);
        }
        fleet.apply(now, |_| ());
        for job in self.jobs.drain(..) {
            match job {
                Job::Call(command) => self.replies.push(fleet.apply(now, command)),
                Job::WakeWhenAnswered(ticket, waker) if fleet.is_waiting(ticket) => {
                    self.waiting.retain(|_, waker| !waker.is_closed());
                    self.waiting.insert(ticket, waker);
                }
                Job::WakeWhenAnswered(_, waker) => {
                    self.replies.push(Box::new(|| _ = waker.send(())))
                }
            }
        }
    }

    /// Sends the replies, once all that was applied is durable.
    fn answer(&mut self, fleet: &mut Fleet) {
        self.replies.drain(..).for_each(|reply| reply());
        for (ticket, _) in fleet.take_answers() {
            self.waiting.remove(&ticket).map(|waker| waker.send(()));
        }
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.writer.term().cancel();
    }
}

fn log(event: &Event) {
    let Event { kind, subject, session, detail, .. } = event;
    metrics::event(*kind);
    let session = session.as_ref().map(tracing::field::display);
    if kind.is_routine() {
        tracing::debug!(%subject, session, "{kind} {detail}");
    } else {
        tracing::info!(%subject, session, "{kind} {detail}");
    }
}
