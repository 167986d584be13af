//! The life of a server process: bind, take the store, lead, stop.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::LocalBoxFuture;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

use super::config::Config;
use super::leader::Leader;
use super::listen::{self, Socket};
use super::poller::Poller;
use super::remote::Listener;
use super::routes::Routes;
use super::rpc::Service;
use super::store::{self, Location, StoreError};
use super::{connections, web, writer};
use crate::client::Home;

/// How long replies that are on their way get to leave when the server stops.
const TIME_TO_DRAIN: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Options {
    pub home: Home,
    pub config: Config,
    /// `HOST:PORT` to listen on, beside the socket.
    pub listen: Option<String>,
    pub web: Option<web::Options>,
    /// A PostgreSQL URL. Without one, the store is sled in the home directory.
    pub store: Option<String>,
    pub seed: Option<u64>,
    /// The home's workspace has moved to this task directory.
    pub moved: bool,
}

/// Serves until SIGTERM or SIGINT.
///
/// Boxing it has the server compiled here, and not among its caller's code. Each then pages in less.
pub fn serve(options: Options) -> LocalBoxFuture<'static, Result<()>> {
    Box::pin(run(options))
}

async fn run(options: Options) -> Result<()> {
    connections::raise_file_limit();
    let stop = CancellationToken::new();
    let mut policy = options.config.load()?;
    let location = Location::new(options.store.as_deref(), options.home.path())?;
    let stands_by = !matches!(location, Location::Sled(_));
    let (writer, mut inbox) = writer::channel();
    let poller = Arc::new(Poller::new(writer.clone()));
    let (socket, listener) = Socket::bind(&options.home)?;
    let remote = match &options.listen {
        Some(address) => Some(Listener::bind(address, &policy.listen).await?),
        None => None,
    };
    if let Some(web) = &options.web {
        web::start(web, writer.clone(), stop.clone())?;
    }
    let keyring = remote.as_ref().map(Listener::keyring);
    let service =
        Service::new(writer.clone(), options.config.clone(), poller.clone(), keyring, stands_by);
    handle_signals(service.clone(), stop.clone()).context("cannot handle signals")?;

    // Requests wait in the inbox until the fleet is loaded, so a restart only looks slow.
    let routes = Routes::new(service.clone()).await;
    let mut serving = JoinSet::new();
    if let Some(remote) = remote {
        serving.spawn(remote.serve(routes.clone(), stop.clone()));
    }
    serving.spawn(listen::serve_unix(routes.clone(), listener, stop.clone()));

    let result = loop {
        let opened = stop.run_until_cancelled(store::open(&location));
        let opened = if stands_by { inbox.stand_by_until(opened).await } else { opened.await };
        let mut store = match opened {
            Some(Ok(store)) => store,
            Some(Err(error)) => break Err(error.into()),
            None => break Ok(()),
        };
        if stands_by {
            policy = service.read_afresh().await.unwrap_or_else(|refusal| {
                tracing::error!("keeping the policy that was last read: {}", refusal.message());
                policy
            });
        }

        let result = async {
            let leader = Leader::take_over(&options, policy.clone(), &mut *store, &inbox).await?;
            routes.set_health(ServingStatus::Serving).await;
            tracing::info!(socket = %socket.path().display(), store = %location, "serving");
            leader.lead(&mut inbox, &mut *store, &writer, &poller, &stop).await
        }
        .await;
        routes.set_health(ServingStatus::NotServing).await;
        match result {
            Err(error) if matches!(error.downcast_ref(), Some(StoreError::Deposed)) => {
                tracing::warn!("standing by: {error}");
            }
            result => {
                store.close().await;
                break result;
            }
        }
    };

    stop.cancel();
    drop((socket, inbox));
    _ = tokio::time::timeout(TIME_TO_DRAIN, serving.join_all()).await;
    result.inspect(|()| tracing::info!("stopped"))
}

fn handle_signals(service: Service, stop: CancellationToken) -> std::io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => stop.cancel(),
            _ = interrupt.recv() => stop.cancel(),
        }
    });
    tokio::spawn(async move {
        while hangup.recv().await.is_some() {
            if let Err(refusal) = service.reload_policy(false).await {
                tracing::error!("the policy stays as it was: {}", refusal.message());
            }
        }
    });
    Ok(())
}
