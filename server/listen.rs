//! The socket in the home directory.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use futures_util::stream;
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;
use tonic::transport::Server;

use super::connections;
use super::routes::Routes;
use crate::client::Home;

/// A home's socket, and the lock that makes it this server's. Dropping it removes the socket.
pub struct Socket {
    path: PathBuf,
    _lock: File,
}

impl Socket {
    pub fn bind(home: &Home) -> Result<(Self, UnixListener)> {
        let (path, lock) = (home.socket(), lock_home(home)?);
        // With the lock held, a socket that is there was left by a server that died.
        _ = fs::remove_file(&path);
        let listener = UnixListener::bind(&path)
            .with_context(|| format!("cannot listen on {}", path.display()))?;
        Ok((Self { path, _lock: lock }, listener))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
    }
}

/// Creates the home, and keeps every server out of it while the file is open.
pub fn lock_home(home: &Home) -> Result<File> {
    home.create()?;
    let shown = home.path().display();
    let lock = File::create(home.path().join("serve.lock"))
        .with_context(|| format!("cannot write in {shown}"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!("another server is running on {shown}: stop it, or use another --home")
        }
        locked => locked.with_context(|| format!("cannot lock {shown}")).map(|()| lock),
    }
}

pub async fn serve_unix(routes: Routes, listener: UnixListener, stop: CancellationToken) {
    let incoming = stream::unfold(listener, async |listener| {
        Some((std::io::Result::Ok(connections::next(|| listener.accept()).await), listener))
    });
    let served = Server::builder().serve_with_incoming_shutdown(routes, incoming, stop.cancelled());
    if let Err(error) = served.await {
        tracing::error!("cannot serve the socket: {error}");
        stop.cancel();
    }
}
