//! Connecting, finding the leader, and trying again.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, sleep, timeout};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Response, Status};

use super::address::{HANDSHAKE, SILENCE};
use super::error::root_cause;
use super::options::Settings;
use super::{Error, Home, Options, Result};
use crate::proto::GetCalmRequest;
use crate::proto::fleet_service_client::FleetServiceClient;

/// How long a server may take over an answer, beyond any wait that was asked for.
pub(super) const ANSWER: Duration = Duration::from_secs(30);
/// How long a call that is cut off keeps trying: enough for a restart or a failover.
const RESTART: Duration = Duration::from_secs(30);
/// How long standbys are asked again before they are all dialled afresh.
const TAKEOVER: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 64 << 20;

/// The generated client, on a connection to the leader.
pub type Stub = FleetServiceClient<InterceptedService<Channel, Bearer>>;

/// Adds the bearer token, if there is one, to each request.
#[derive(Debug, Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(header) = &self.0 {
            request.metadata_mut().insert("authorization", header.clone());
        }
        Ok(request)
    }
}

/// A handle on a fleet's server. It connects on its first call, and clones share the connection.
#[derive(Debug, Clone)]
pub struct Client(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    settings: Settings,
    endpoints: Vec<Endpoint>,
    stub: Mutex<Option<Stub>>,
}

/// How long a call goes on without an answer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Patience {
    /// How long the server may hold the request. A call also waits this long for a server.
    pub wait: Duration,
    /// How long to keep trying after a call is cut off.
    pub restart: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self { wait: Duration::ZERO, restart: RESTART }
    }
}

impl Client {
    pub fn new(options: Options) -> Result<Self> {
        let settings = Settings::resolve(options)?;
        let endpoints = (settings.addresses.iter())
            .map(|address| address.endpoint(|| settings.tls()))
            .collect::<Result<_>>()?;
        settings.authorization()?;
        Ok(Self(Arc::new(Shared { settings, endpoints, stub: Mutex::default() })))
    }

    /// Finds the server as the command line does with no flags.
    pub fn from_env() -> Result<Self> {
        Self::new(Options::default())
    }

    pub fn home(&self) -> &Home {
        &self.settings().home
    }

    /// The variables to set, or with `None` to unset, for a child to reach the same server.
    pub fn environment(&self) -> impl Iterator<Item = (&'static str, Option<OsString>)> {
        self.settings().environment().into_iter()
    }

    /// Makes any call that is safe to repeat. With no server it fails at once; if it is cut off,
    /// it is sent again for as long as a restart may take.
    pub async fn call<T, F>(&self, send: impl Fn(Stub) -> F) -> Result<T>
    where
        F: Future<Output = Result<Response<T>, Status>>,
    {
        let attempt = |stub| {
            let reply = send(stub);
            async { Ok(reply.await?.into_inner()) }
        };
        self.persist(Patience::default(), attempt).await
    }

    pub(super) async fn persist<T, F>(
        &self,
        patience: Patience,
        attempt: impl Fn(Stub) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let started = Instant::now();
        let mut backoff = Backoff::default();
        let mut cut_off = None;
        let (mut warned, mut was_denied) = (false, false);
        loop {
            let wait = patience.wait.saturating_sub(started.elapsed());
            let once = async { attempt(self.ready().await?).await };
            let error = match timeout(wait.saturating_add(ANSWER), once).await {
                Ok(Err(error)) if error.is_unreachable() => error,
                // The token's file may have changed since the connection was made.
                Ok(Err(Error::Denied(_))) if !std::mem::replace(&mut was_denied, true) => {
                    self.disconnect();
                    continue;
                }
                Ok(result) => return result,
                Err(_) => {
                    self.disconnect();
                    return Err(silence(ANSWER));
                }
            };
            self.disconnect();
            if matches!(error, Error::NoAnswer(_)) {
                cut_off.get_or_insert_with(Instant::now);
            }
            let restarting = cut_off.is_some_and(|at| at.elapsed() < patience.restart);
            if !restarting && started.elapsed() >= patience.wait {
                // An earlier attempt may have arrived, so `NoServer` would promise too much.
                return Err(match error {
                    Error::NoServer { cause, .. } if cut_off.is_some() => Error::NoAnswer(cause),
                    error => error,
                });
            }
            if cut_off.is_none() && !std::mem::replace(&mut warned, true) {
                self.warn(&format!("{error} Waiting for it."));
            }
            backoff.pause().await;
        }
    }

    /// A connection on which every report that was waiting has been delivered.
    pub(super) async fn ready(&self) -> Result<Stub> {
        let kept = self.kept_stub().clone();
        let stub = match kept {
            Some(stub) => stub,
            None => {
                // Boxed, as its state is several times the size of a call's.
                let stub = Box::pin(self.connect()).await?;
                self.kept_stub().insert(stub).clone()
            }
        };
        self.deliver_spool(&stub).await?;
        Ok(stub)
    }

    /// Makes the next call look for the leader afresh.
    pub(super) fn disconnect(&self) {
        *self.kept_stub() = None;
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(super) fn warn(&self, warning: &str) {
        (self.settings().warn)(warning);
    }

    fn kept_stub(&self) -> MutexGuard<'_, Option<Stub>> {
        self.0.stub.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks all addresses at once, so that a frozen server delays nothing.
    async fn connect(&self) -> Result<Stub> {
        if let [only] = &self.0.endpoints[..] {
            return self.dial(only).await;
        }
        let mut probes: FuturesUnordered<_> =
            self.0.endpoints.iter().map(|endpoint| self.probe(endpoint)).collect();
        // While a frozen server keeps the round open, another may take over.
        let mut standbys = FuturesUnordered::new();
        let mut errors = Vec::new();
        loop {
            tokio::select! {
                Some(leader) = standbys.next() => return Ok(leader),
                probe = probes.next() => match probe {
                    Some(Ok(leader)) => return Ok(leader),
                    Some(Err((error, standby))) => {
                        errors.push(error);
                        standbys.extend(standby.map(until_leading));
                    }
                    None => break,
                },
            }
        }
        // A refusal says most, and a standby's answer means that a leader may be on its way.
        let rank =
            |error: &Error| (error.is_unreachable(), matches!(error, Error::NoServer { .. }));
        match errors.into_iter().min_by_key(rank).expect("there are several addresses") {
            // Asking on these connections spares the next leader a handshake for every attempt.
            error @ Error::NoAnswer(_) => {
                timeout(TAKEOVER, standbys.next()).await.ok().flatten().ok_or(error)
            }
            error => Err(error),
        }
    }

    /// The leader, or else why not, with the connection if it is worth asking again.
    async fn probe(&self, endpoint: &Endpoint) -> Result<Stub, (Error, Option<Stub>)> {
        let later = || self.stub_on(endpoint.connect_lazy()).ok();
        let mut stub = self.dial(endpoint).await.map_err(|error| (error, later()))?;
        match confirm_leading(&mut stub).await {
            Ok(()) => Ok(stub),
            Err(error) if error.is_unreachable() => Err((error, Some(stub))),
            Err(error) => Err((error, None)),
        }
    }

    async fn dial(&self, endpoint: &Endpoint) -> Result<Stub> {
        // A server that is slow to shake hands is there all the same, and worth trying again.
        let connected =
            timeout(HANDSHAKE, endpoint.connect()).await.map_err(|_| silence(HANDSHAKE))?;
        self.stub_on(connected.map_err(|error| self.settings().no_server(root_cause(&error)))?)
    }

    fn stub_on(&self, channel: Channel) -> Result<Stub> {
        // Read for each connection, so that a session outlives the rotation of its token.
        let bearer = Bearer(self.settings().authorization()?);
        Ok(FleetServiceClient::with_interceptor(channel, bearer)
            .max_decoding_message_size(LARGEST_REPLY))
    }
}

/// Any read will do: only the leader answers one.
async fn confirm_leading(stub: &mut Stub) -> Result<()> {
    let probe = timeout(SILENCE, stub.get_calm(GetCalmRequest::default()));
    probe.await.map_err(|_| silence(SILENCE))??;
    Ok(())
}

async fn until_leading(mut standby: Stub) -> Stub {
    loop {
        sleep(Backoff::LONGEST.mul_f64(rand::random_range(1.0..2.0))).await;
        if confirm_leading(&mut standby).await.is_ok() {
            return standby;
        }
    }
}

pub(super) fn silence(length: Duration) -> Error {
    Error::NoAnswer(format!("nothing came for {length:?}"))
}

/// Pauses between attempts. They stay short, since a restarted server gives a lease only one TTL.
#[derive(Debug)]
pub(super) struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(Duration::from_millis(10))
    }
}

impl Backoff {
    pub const LONGEST: Duration = Duration::from_millis(250);

    pub async fn pause(&mut self) {
        self.pause_at_most(Self::LONGEST).await;
    }

    pub async fn pause_at_most(&mut self, longest: Duration) {
        sleep(self.0.min(longest).mul_f64(rand::random_range(0.5..1.0))).await;
        self.0 = (self.0 * 2).min(Self::LONGEST);
    }
}
