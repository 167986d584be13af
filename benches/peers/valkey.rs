//! Valkey with every write synced, used as its documentation says to use it for a lock.

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::peer::Peer;
use crate::support::load::Worker;
use crate::support::{free_address, sessions};

pub fn start() -> Result<Peer> {
    let address = free_address()?;
    let (host, port) = address.split_once(':').context("an address has a port")?;
    let flags = format!("--bind {host} --port {port} --appendonly yes --appendfsync always --save");
    Peer::start("valkey-server", &flags, address)
}

pub struct Claimer {
    connection: BufReader<TcpStream>,
    claim: String,
    release: String,
}

impl Claimer {
    pub async fn connect(valkey: &Peer, number: usize) -> Result<Self> {
        let connection = TcpStream::connect(&valkey.address).await?;
        connection.set_nodelay(true)?;
        let (key, owner) = (sessions::key(number), fleetcoord::client::new_session_id());
        Ok(Self {
            connection: BufReader::new(connection),
            claim: command(&["SET", &key, &owner, "NX", "EX", "3600"]),
            // Since Valkey 9.0.
            release: command(&["DELIFEQ", &key, &owner]),
        })
    }

    pub async fn set(&mut self, key: &str, value: &str) -> Result<()> {
        exchange(&mut self.connection, &command(&["SET", key, value]), "+OK\r\n").await
    }
}

impl Worker for Claimer {
    async fn take(&mut self) -> Result<()> {
        exchange(&mut self.connection, &self.claim, "+OK\r\n").await
    }

    async fn give_back(&mut self) -> Result<()> {
        exchange(&mut self.connection, &self.release, ":1\r\n").await
    }
}

fn command(words: &[&str]) -> String {
    let strings = words.iter().map(|word| format!("${}\r\n{word}\r\n", word.len()));
    format!("*{}\r\n{}", words.len(), strings.collect::<String>())
}

async fn exchange(peer: &mut BufReader<TcpStream>, command: &str, expected: &str) -> Result<()> {
    peer.write_all(command.as_bytes()).await?;
    let mut reply = String::new();
    peer.read_line(&mut reply).await?;
    ensure!(reply == expected, "Valkey answered {reply:?} to {command:?}");
    Ok(())
}
