//! A relay in front of a cluster, which can fail as a network or a frozen process does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::postgres::Cluster;

/// The message that ends a statement's transaction, in PostgreSQL's protocol.
const SYNC: &[u8] = b"S\0\0\0\x04";

pub struct Relay {
    pub url: String,
    freezes: Arc<AtomicBool>,
}

impl Relay {
    /// Relays one connection.
    pub async fn new(cluster: &Cluster) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (port, database) = (listener.local_addr().unwrap().port(), cluster.port());
        let url = cluster.url().replace(&format!(":{database}/"), &format!(":{port}/"));
        let freezes = Arc::new(AtomicBool::new(false));
        tokio::spawn(relay(listener, database, freezes.clone()));
        Self { url, freezes }
    }

    /// Lets the next statement run and take its locks, and then passes nothing more either way.
    pub fn freeze_before_next_sync(&self) {
        self.freezes.store(true, Ordering::SeqCst);
    }
}

async fn relay(listener: TcpListener, database: u16, freezes: Arc<AtomicBool>) -> io::Result<()> {
    let (mut client, _) = listener.accept().await?;
    let mut server = TcpStream::connect(("127.0.0.1", database)).await?;
    let ((mut requests, mut to_client), (mut answers, mut to_server)) =
        (client.split(), server.split());
    let forward = async {
        let mut bytes = Vec::with_capacity(64 * 1024);
        while requests.read_buf(&mut bytes).await? > 0 {
            match bytes.strip_suffix(SYNC).filter(|_| freezes.load(Ordering::SeqCst)) {
                Some(statement) => return to_server.write_all(statement).await,
                None => to_server.write_all(&std::mem::take(&mut bytes)).await?,
            }
            bytes.reserve(64 * 1024);
        }
        Ok(())
    };
    tokio::select! {
        result = forward => result?,
        result = io::copy(&mut answers, &mut to_client) => drop(result?),
    }
    std::future::pending().await
}
