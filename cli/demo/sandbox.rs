//! A real server in a temporary directory.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, anyhow, bail};
use fleetcoord::client::{Client, Home, Options};
use fleetcoord::proto::GetStatusRequest;
use rustix::process::Signal;
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::sleep;

use super::workspace;
use crate::run::Group;

/// Dropping it kills the server and removes the directory.
pub struct Sandbox {
    pub client: Client,
    program: PathBuf,
    config: PathBuf,
    server: Option<Group>,
    dir: TempDir,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        let dir = TempDir::with_prefix("fleetcoord-").context("cannot make a temporary home")?;
        let config = workspace::write(dir.path())?;
        let home = Home::new(dir.path().join("home"));
        let client = Client::new(Options {
            addr: Some(format!("unix:{}", home.socket().display())),
            home: Some(home.path().into()),
            ..Options::default()
        })?;
        Ok(Self { client, program: env::current_exe()?, config, server: None, dir })
    }

    pub fn directory(&self) -> &Path {
        self.dir.path()
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// This program, cut off from any real fleet that the user's environment names.
    pub fn command(&self) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        let ours = |name: &OsString| name.as_encoded_bytes().starts_with(b"FLEETCOORD_");
        for name in env::vars_os().map(|(name, _)| name).filter(ours) {
            command.env_remove(name);
        }
        let log = File::options().create(true).append(true).open(self.log_file())?;
        command.env("FLEETCOORD_HOME", self.client.home().path());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        Ok(command)
    }

    /// Returns once the server answers.
    pub async fn start_server(&mut self, flags: &[OsString]) -> Result<()> {
        let mut command = self.command()?;
        command.arg("serve").arg("--config").arg(&self.config).args(flags);
        let server = self.server.insert(Group::spawn(command)?);
        let answering = async {
            while self.client.get_status(GetStatusRequest {}).await.is_err() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::select! {
            () = answering => Ok(()),
            code = server.wait() => bail!("the server exited with code {}", code?),
        }
    }

    /// `kill -9`.
    pub async fn kill_server(&mut self) -> Result<()> {
        if let Some(mut server) = self.server.take() {
            server.signal(Signal::KILL);
            server.wait().await?;
            server.finish(None).await;
        }
        Ok(())
    }

    /// Stops the server. If the demo failed, its error gains the end of the log.
    pub async fn close<T>(mut self, result: Result<T>) -> Result<T> {
        let log = self.log();
        self.kill_server().await?;
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(20)..].join("\n");
        result.map_err(|error| anyhow!("the demo stopped: {error:#}\n{tail}"))
    }

    /// What the server and the sessions wrote to stderr.
    pub fn log(&self) -> String {
        fs::read_to_string(self.log_file()).unwrap_or_default()
    }

    fn log_file(&self) -> PathBuf {
        self.dir.path().join("log")
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // The server must be dead before its directory goes, or it could write there again.
        self.server.iter().for_each(|server| server.signal(Signal::KILL));
    }
}
