//! The TCP listener. It serves the same routes as the socket, behind TLS and bearer tokens.

mod credentials;
mod guard;
mod handshake;
mod roles;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use tokio::sync::SetOnce;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

pub use self::credentials::{Credentials, Keyring};
use self::guard::Guard;
use self::handshake::handshake;
use super::connections;
use super::core::limits;
use super::core::policy::ListenPolicy;
use super::routes::Routes;

/// Room for a whole fleet to reconnect at once after a failover.
const BACKLOG: u32 = 4096;
/// How long a stranger is safe from being closed to make room for the next.
const FAIR_CHANCE: Duration = Duration::from_secs(1);
/// A peer that has vanished is asked after this long, and given up on after as long again.
const SILENCE: Duration = Duration::from_secs(60);

pub struct Listener {
    listener: TcpListener,
    keyring: Arc<Keyring>,
}

impl Listener {
    /// Binds only if `policy` makes it safe to listen on `address`.
    pub async fn bind(address: &str, policy: &ListenPolicy) -> Result<Self> {
        let bind = async {
            let resolved = lookup_host(address).await.and_then(|mut found| {
                found.next().ok_or_else(|| std::io::ErrorKind::NotFound.into())
            });
            let resolved = resolved.context("write HOST:PORT, such as 0.0.0.0:7443")?;
            let keyring = Arc::new(Keyring::new(resolved.ip(), policy)?);
            anyhow::Ok(Self { listener: listen(resolved)?, keyring })
        };
        let this = bind.await.with_context(|| format!("cannot listen on {address}"))?;

        let scheme = if this.keyring.tls().is_some() { "https" } else { "http" };
        tracing::info!("listening on {scheme}://{}", this.listener.local_addr()?);
        Ok(this)
    }

    pub fn keyring(&self) -> Arc<Keyring> {
        self.keyring.clone()
    }

    /// Accepts connections until `stop`, and then waits for their last replies.
    pub async fn serve(self, routes: Routes, stop: CancellationToken) {
        let (mut connections, mut strangers) = (JoinSet::new(), Strangers::default());
        while let Some(stream) = stop.run_until_cancelled(self.accept(&mut strangers)).await {
            while connections.try_join_next().is_some() {}
            let guard = Guard::new(routes.clone(), self.keyring.clone());
            let admitted = guard.admitted();
            let task = connections.spawn(connection(stream, guard, stop.clone()));
            strangers.0.push_back(Stranger { since: Instant::now(), admitted, task });
        }
        drop(self);
        while connections.join_next().await.is_some() {}
    }

    async fn accept(&self, strangers: &mut Strangers) -> TcpStream {
        strangers.make_room().await;
        connections::next(|| self.listener.accept()).await
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Connections that have not shown a valid token yet, oldest first.
#[derive(Default)]
struct Strangers(VecDeque<Stranger>);

struct Stranger {
    since: Instant,
    admitted: Arc<SetOnce<CancellationToken>>,
    task: AbortHandle,
}

impl Strangers {
    /// The oldest gives way, so that connections which only sit there keep nobody out.
    async fn make_room(&mut self) {
        loop {
            self.0.retain(|it| !it.admitted.initialized() && !it.task.is_finished());
            if self.0.len() < limits::HANDSHAKES {
                return;
            }
            let deadline = self.0[0].since + FAIR_CHANCE;
            if deadline <= Instant::now() {
                return self.0.pop_front().expect("it is full").task.abort();
            }
            sleep_until(deadline.min(Instant::now() + FAIR_CHANCE / 100)).await;
        }
    }
}

/// Serves one connection. It has a short time to show a token, and lasts while that one is valid.
async fn connection(stream: TcpStream, guard: Guard, stop: CancellationToken) {
    let (peer, admitted) = (stream.peer_addr().ok(), guard.admitted());
    let revoked = async { admitted.wait().await.cancelled().await };
    let ending = connections::quietly_until(stop.run_until_cancelled(revoked));
    let mut served = pin!(async {
        stream.set_nodelay(true)?;
        match guard.keyring().tls() {
            Some(tls) => speak(handshake(tls, stream).await?, guard, ending).await,
            None => speak(stream, guard, ending).await,
        }
    });
    let result = match tokio::time::timeout(limits::HANDSHAKE_TIME, &mut served).await {
        Ok(result) => result,
        Err(_) if admitted.initialized() => served.await,
        Err(_) => Err(anyhow::anyhow!("it showed no token in time")),
    };
    if let Err(error) = result {
        tracing::debug!(?peer, "a connection ended: {error:#}");
    }
}

async fn speak(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    guard: Guard,
    ending: impl Future<Output = ()>,
) -> Result<()> {
    let mut http = http2::Builder::new(TokioExecutor::new());
    http.timer(TokioTimer::new()).keep_alive_interval(SILENCE).keep_alive_timeout(SILENCE);
    http.max_concurrent_streams(limits::STREAMS_PER_CONNECTION).auto_date_header(false);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), guard));
    tokio::select! {
        biased;
        result = &mut connection => return Ok(result?),
        () = ending => connection.as_mut().graceful_shutdown(),
    }
    Ok(connection.await?)
}
