//! Renews a lease in the background, and tells when it is lost.

use std::time::Duration;
use std::{fmt, mem};

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use super::attach::closed;
use super::connection::{ANSWER, Backoff, Patience, silence};
use super::{Attached, Client, Losses, Result, Stub};
use crate::proto::{RenewRequest, SessionState};

const RENEWALS_PER_TTL: u32 = 4;
/// The share of a TTL after which a lease that may be running out unseen counts as lost. The rest
/// is the holder's time to stop.
const TRUSTED_SHARE: f64 = 5.0 / 6.0;

/// Keeps one session's lease until it is dropped.
#[derive(Debug)]
pub struct Keeper {
    loss: watch::Receiver<Option<Loss>>,
    task: JoinHandle<()>,
}

/// How a lease was lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// The server said that the session has ended.
    Ended(SessionState),
    /// No renewal got through in time. From `expires` on, the work may be granted again.
    CutOff { expires: Instant },
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ended(SessionState::Lapsed) => "the lease ran out",
            Self::Ended(SessionState::Cancelled) => "the session was cancelled",
            Self::Ended(SessionState::TimedOut) => "the maximum runtime passed",
            Self::Ended(SessionState::Reported) => "the session has reported",
            Self::Ended(SessionState::Released) => "the session was released",
            Self::Ended(_) => "the server knows no session with that id",
            Self::CutOff { .. } => "the server could not be reached in time to renew the lease",
        })
    }
}

impl Client {
    /// Renews a session now, and from then on in the background, through any restart.
    ///
    /// On a Unix socket an unreachable server grants nothing, so the lease stands. Over TCP the
    /// server may only be cut off, and a standby may have taken over from it, so in those cases
    /// the lease counts as lost before it could run out.
    pub async fn keep(&self, session: &str) -> Result<Keeper> {
        let first = self.persist(Patience::default(), |stub| subscribe(stub, session)).await?;
        let (lost, loss) = watch::channel(first.standing.err());
        let (client, session) = (self.clone(), session.to_owned());
        let task = tokio::spawn(async move {
            if let Ok(term) = first.standing {
                let mut renewer = Renewer { client, session, stream: Some(first.stream), term };
                lost.send_replace(Some(renewer.until_lost().await));
            }
        });
        Ok(Keeper { loss, task })
    }
}

impl Keeper {
    /// How the lease was lost, if it has been.
    pub fn loss(&self) -> Option<Loss> {
        *self.loss.borrow()
    }

    /// Resolves when the lease is lost.
    pub async fn lost(&self) -> Loss {
        let loss = self.loss.clone().wait_for(Option::is_some).await.ok().and_then(|loss| *loss);
        loss.expect("the renewer ends only with a loss")
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// What the last renewal promised.
#[derive(Debug, Clone, Copy)]
struct Term {
    /// When it was sent. The server started the TTL no earlier.
    from: Instant,
    ttl: Duration,
    has_standbys: bool,
}

type Standing = Result<Term, Loss>;

struct Subscription {
    stream: (Attached, Losses),
    standing: Standing,
}

/// Renewing on a stream is also what asks for word of the session's end.
async fn subscribe(stub: Stub, session: &str) -> Result<Subscription> {
    let stream = Attached::open(stub).await?;
    let standing = renew(&stream.0, session).await?;
    Ok(Subscription { stream, standing })
}

async fn renew(attached: &Attached, session: &str) -> Result<Standing> {
    let from = Instant::now();
    let reply = attached.renew(RenewRequest { session: session.into() }).await?;
    let ttl = reply.ttl.and_then(|ttl| ttl.try_into().ok());
    Ok(match (reply.state(), ttl) {
        (SessionState::Running, Some(ttl)) => {
            Ok(Term { from, ttl, has_standbys: reply.has_standbys })
        }
        (state, _) => Err(Loss::Ended(state)),
    })
}

struct Renewer {
    client: Client,
    session: String,
    stream: Option<(Attached, Losses)>,
    term: Term,
}

impl Renewer {
    async fn until_lost(&mut self) -> Loss {
        loop {
            let Term { from, ttl, has_standbys } = self.term;
            let standing = if self.client.settings().is_local() && !has_standbys {
                self.next_standing().await
            } else {
                let renewed = timeout_at(from + ttl.mul_f64(TRUSTED_SHARE), self.next_standing());
                renewed.await.unwrap_or(Err(Loss::CutOff { expires: from + ttl }))
            };
            match standing {
                Ok(term) => self.term = term,
                Err(loss) => return loss,
            }
        }
    }

    /// Tries until the server answers.
    async fn next_standing(&mut self) -> Standing {
        let (mut backoff, mut warned) = (Backoff::default(), false);
        loop {
            let answer = match self.stream.take() {
                Some(stream) => self.renew_when_due(stream).await,
                None => self.reconnect().await,
            };
            match answer {
                Ok(Subscription { stream, standing }) => {
                    self.stream = Some(stream);
                    return standing;
                }
                Err(error) if !error.is_unreachable() && !mem::replace(&mut warned, true) => {
                    self.client.warn(&format!("cannot renew the lease just now: {error}"));
                }
                Err(_) => {}
            }
            self.client.disconnect();
            backoff.pause_at_most(self.term.ttl / RENEWALS_PER_TTL).await;
        }
    }

    async fn renew_when_due(&self, mut stream: (Attached, Losses)) -> Result<Subscription> {
        let standing = tokio::select! {
            loss = stream.1.recv() => Err(Loss::Ended(loss.ok_or_else(closed)?.state())),
            () = sleep_until(self.term.from + self.term.ttl / RENEWALS_PER_TTL) => {
                in_time(renew(&stream.0, &self.session)).await?
            }
        };
        Ok(Subscription { stream, standing })
    }

    async fn reconnect(&self) -> Result<Subscription> {
        in_time(async { subscribe(self.client.ready().await?, &self.session).await }).await
    }
}

async fn in_time<T>(call: impl Future<Output = Result<T>>) -> Result<T> {
    timeout(ANSWER, call).await.map_err(|_| silence(ANSWER))?
}
