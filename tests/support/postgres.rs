//! A PostgreSQL cluster of a test's own, in a temporary directory and on loopback.

use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use tokio::net::TcpSocket;

pub const USER: &str = "fleet";
pub const PASSWORD: &str = "open-sesame";

/// It stops when dropped.
pub struct Cluster {
    directory: TempDir,
    port: u16,
    /// Bound but not listening, which keeps other tests off the port while the cluster is down.
    _reservation: TcpSocket,
    /// PostgreSQL refuses to run as root, so root runs it as this user and group.
    owner: Option<(u32, u32)>,
}

impl Cluster {
    /// A new cluster, running.
    pub fn new() -> Self {
        let cluster = Self::stopped();
        cluster.start();
        cluster
    }

    /// A new cluster, for a test to configure and start.
    pub fn stopped() -> Self {
        let id = |flag| run(Command::new("id").args([flag, "postgres"])).parse().unwrap();
        let owner = rustix::process::geteuid().is_root().then(|| (id("-u"), id("-g")));
        let _reservation = TcpSocket::new_v4().unwrap();
        _reservation.set_reuseaddr(true).unwrap();
        _reservation.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let port = _reservation.local_addr().unwrap().port();
        let cluster = Self { directory: TempDir::new().unwrap(), port, _reservation, owner };
        cluster.hand_over(cluster.directory.path());
        cluster.write("password", PASSWORD);
        let options = "-D data --no-sync --no-locale --auth=scram-sha-256 --pwfile=password";
        run(cluster.command("initdb").args(options.split(' ')).args(["-U", USER]));
        cluster.configure(&format!(
            "listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = '{}'",
            cluster.directory.path().display()
        ));
        cluster
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The directory of its Unix socket, and of the files given to [`Self::write`].
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn url(&self) -> String {
        format!("postgres://{USER}:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Adds lines to `postgresql.conf`, for the next start.
    pub fn configure(&self, lines: &str) {
        let name = "data/postgresql.conf";
        let settings = fs::read_to_string(self.directory().join(name)).unwrap();
        self.write(name, &format!("{settings}\n{lines}\n"));
    }

    /// Writes a file that only the database's user may read. Its own files are under `data/`.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.directory().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        self.hand_over(&path);
        path
    }

    pub fn start(&self) {
        let status = self.control().args(["start", "--log=log"]).status().unwrap();
        let log = fs::read_to_string(self.directory().join("log")).unwrap_or_default();
        assert!(status.success(), "PostgreSQL did not start:\n{log}");
    }

    pub fn stop(&self) {
        run(self.control().args(["stop", "--mode=fast"]));
    }

    /// Stops without a checkpoint, so that the next start has to recover.
    pub fn crash(&self) {
        run(self.control().args(["stop", "--mode=immediate"]));
    }

    pub fn restart(&self) {
        self.stop();
        self.start();
    }

    /// Runs SQL in `psql`, and returns what it printed.
    pub fn sql(&self, statements: &str) -> String {
        run(self.command("psql").args(["-XAtq", "-c", statements, &self.url()]))
    }

    fn control(&self) -> Command {
        let mut command = self.command("pg_ctl");
        command.args(["-D", "data", "--wait", "--silent"]);
        command
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name));
        command.current_dir(self.directory()).env("HOME", self.directory());
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    fn hand_over(&self, path: &Path) {
        if let Some((user, group)) = self.owner {
            chown(path, Some(user), Some(group)).unwrap();
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // It may have been stopped already.
        let _ = self.control().args(["stop", "--mode=immediate"]).output();
    }
}

/// Debian keeps the server's programs off the `PATH`.
fn program(name: &str) -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let debian = debian.map(|version| version.unwrap().path().join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = debian.chain(env::split_paths(&path));
    let place = places.find(|place| place.join("initdb").exists());
    place.expect("PostgreSQL is not installed; .ci/postgres installs it").join(name)
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}
