//! A server from the `PATH`, with a directory of its own.

use std::env;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::support::harness::{Process, until};
use crate::support::measure::timed;

/// It stops when it is dropped.
pub struct Peer {
    process: Process,
    pub address: String,
    _directory: TempDir,
}

impl Peer {
    /// Returns once it listens at `address`, which `flags` must tell it.
    pub fn start(name: &str, flags: &str, address: String) -> Result<Self> {
        let (mut command, directory) = (Command::new(program(name)?), TempDir::new()?);
        command.args(flags.split_whitespace()).current_dir(&directory).env_clear();
        let mut process = Process::spawn(command);
        until("the peer listens", || {
            assert!(process.is_running(), "{name}: {}{}", process.stdout(), process.stderr());
            TcpStream::connect(&address).is_ok()
        });
        Ok(Self { process, address, _directory: directory })
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }
}

pub fn program(name: &str) -> Result<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|place| place.join(name)).find(|it| it.is_file());
    found.with_context(|| format!("{name} is not on the PATH; see docs/performance.md"))
}

pub fn version(name: &str) -> Result<String> {
    let (_, printed) = timed(Command::new(program(name)?).arg("--version"))?;
    Ok(String::from_utf8_lossy(&printed).lines().next().unwrap_or_default().into())
}
