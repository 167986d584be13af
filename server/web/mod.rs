//! The read-only dashboard and `/metrics`.
//!
//! It holds no rules: [`source`] asks the views that the command line asks, and the rest draws
//! their answers. It has a thread of its own, so that no page is rendered on the event loop that
//! serves Select.

mod cache;
mod charts;
mod format;
mod gauges;
mod guard;
mod pages;
mod routes;
mod source;
mod timeline;

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::{io, thread};

use anyhow::{Context, Result};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::guard::Guard;
use self::source::Source;
use super::core::limits;
use super::writer::Writer;
use super::{connections, metrics};

/// What the log says before the URL.
pub const ANNOUNCEMENT: &str = "the dashboard is at ";

#[derive(Debug)]
pub struct Options {
    /// `HOST:PORT`, or a port on loopback.
    pub address: String,
    /// Further names by which it is reached.
    pub hosts: Vec<String>,
    pub token_file: Option<PathBuf>,
}

/// Binds the listener, and serves it until `stop`.
pub fn start(options: &Options, writer: Writer, stop: CancellationToken) -> Result<SocketAddr> {
    let (host, address) = resolve(&options.address).with_context(|| {
        format!("--web {:?} is no address such as 127.0.0.1:8080", options.address)
    })?;
    let guard = Guard::new(options, host, address.ip())?;
    let listener = std::net::TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}"))?;
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    tracing::info!("{ANNOUNCEMENT}{}", url(address));
    if !address.ip().to_canonical().is_loopback() {
        tracing::warn!(
            "the dashboard is plain HTTP: off a private network, put TLS in front of it"
        );
    }

    let router = routes::router(Source::new(writer, metrics::enable()), guard);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    thread::Builder::new().name("web".into()).spawn(move || {
        if let Some(Err(error)) =
            runtime.block_on(stop.run_until_cancelled(serve(listener, router)))
        {
            tracing::error!("cannot serve the dashboard: {error}");
        }
    })?;
    Ok(address)
}

/// The host as it was written, and the address that it stands for.
fn resolve(address: &str) -> Result<(&str, SocketAddr)> {
    let (host, port) = address.trim().rsplit_once(':').unwrap_or(("", address.trim()));
    let host = if host.is_empty() { "127.0.0.1" } else { host };
    let found = format!("{host}:{port}").to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    Ok((host, found.context("the name has no address")?))
}

fn url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}/")
}

/// Connections are few and idle ones are closed, as the agents need the process's descriptors.
async fn serve(listener: std::net::TcpListener, router: Router) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    let places = Arc::new(Semaphore::new(limits::WEB_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let stream = connections::next(|| listener.accept()).await;
        let connection = (http1::Builder::new().timer(TokioTimer::new()))
            .header_read_timeout(limits::WEB_IDLE)
            .max_buf_size(limits::WEB_REQUEST_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            _ = connection.await;
            drop(place);
        });
    }
    Ok(())
}
