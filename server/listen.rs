//! The socket, and the gRPC services behind it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use futures_util::stream;
use tokio::net::UnixListener;
use tokio_util::sync::CancellationToken;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use super::connections;
use super::core::limits;
use super::rpc::Service;
use crate::client::Home;
use crate::proto::DESCRIPTORS;
use crate::proto::fleet_service_server::FleetServiceServer;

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

/// The standard health service. It says SERVING only while this server leads.
pub struct Health(HealthReporter);

impl Health {
    pub async fn set(&self, status: ServingStatus) {
        for service in ["", FleetServiceServer::<Service>::NAME] {
            self.0.set_service_status(service, status).await;
        }
    }
}

pub async fn routes(service: Service) -> (Routes, Health) {
    let (reporter, health_service) = tonic_health::server::health_reporter();
    let health = Health(reporter);
    health.set(ServingStatus::NotServing).await;

    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let routes = Routes::new(
        FleetServiceServer::new(service).max_decoding_message_size(limits::REQUEST_BYTES),
    )
    .add_service(health_service)
    .add_service(reflection().build_v1().expect("the descriptors are ours"))
    .add_service(reflection().build_v1alpha().expect("the descriptors are ours"));
    (routes, health)
}

pub async fn serve_unix(routes: Routes, listener: UnixListener, stop: CancellationToken) {
    let incoming = stream::unfold(listener, async |listener| {
        Some((std::io::Result::Ok(connections::next(|| listener.accept()).await), listener))
    });
    let router = Server::builder().add_routes(routes);
    if let Err(error) = router.serve_with_incoming_shutdown(incoming, stop.cancelled()).await {
        tracing::error!("cannot serve the socket: {error}");
        stop.cancel();
    }
}
