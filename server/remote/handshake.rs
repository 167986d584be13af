//! TLS handshakes, on a thread of their own. After a failover the whole fleet connects at once,
//! and that much signing would hold up the writer until it lost its term.

use std::future::pending;
use std::sync::LazyLock;
use std::thread;

use anyhow::Result;
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// It needs no drivers: a stream stays registered with the runtime that accepted it.
static THREAD: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().build().expect("it opens nothing");
    let handle = runtime.handle().clone();
    thread::spawn(move || runtime.block_on(pending::<()>()));
    handle
});

pub async fn handshake(tls: TlsAcceptor, stream: TcpStream) -> Result<TlsStream<TcpStream>> {
    // Dropping the set ends the task, and so closes the connection.
    let mut task = JoinSet::new();
    task.spawn_on(tls.accept(stream), &THREAD);
    Ok(task.join_next().await.expect("it has one task")??)
}
