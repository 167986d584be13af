//! A harness for tests that drive the real binary.
//!
//! Use it with `#[path = "../support/mod.rs"] mod support;`. Command lines are split as a shell
//! would split them, and `fleetcoord` is on the `PATH` of whatever they run.
//!
//! ```ignore
//! let mut fleet = Fleet::new().with_task("fix-ci", "state: todo").started();
//! assert_eq!(fleet.json("select")["work"]["key"], "task:fix-ci");
//! fleet.restart();
//! fleet.cli("select").expect(66);
//! ```

#![allow(dead_code, reason = "each test target uses a part")]

mod process;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fleetcoord::client::{Client, Home, Options};
use serde_json::Value;
use tempfile::TempDir;

#[allow(unused_imports, reason = "each test target uses a part")]
pub use process::{Output, Process, Signal, is_alive};

pub const BINARY: &str = env!("CARGO_BIN_EXE_fleetcoord");

/// Far more than anything takes, even on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `probe` gives a value, and panics if it never does.
#[track_caller]
pub fn until_some<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep((started.elapsed() / 4).clamp(Duration::from_millis(2), PATIENCE / 600));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    until_some(what, || holds().then_some(()));
}

/// A temporary workspace with a home in it, and perhaps a server. Dropping it removes them all.
pub struct Fleet {
    server: Option<Process>,
    serve_flags: String,
    variables: Vec<(String, String)>,
    dir: TempDir,
}

impl Fleet {
    /// No tasks, lanes or arms, and no server yet.
    pub fn new() -> Self {
        let dir = TempDir::with_prefix("fleet").unwrap();
        fs::create_dir(dir.path().join("tasks")).unwrap();
        let serve_flags = "--config fleet.toml".into();
        Self { server: None, serve_flags, variables: Vec::new(), dir }.with_config("lanes = {}")
    }

    /// Makes `fleet.toml` the line `tasks = "tasks"` followed by `rest`.
    pub fn with_config(self, rest: &str) -> Self {
        self.write_config(rest);
        self
    }

    pub fn with_task(self, id: &str, front_matter: &str) -> Self {
        self.write_task(id, front_matter);
        self
    }

    /// Adds ready tasks named `t000`, `t001` and so on.
    pub fn with_tasks(self, count: usize) -> Self {
        (0..count).fold(self, |fleet, n| fleet.with_task(&format!("t{n:03}"), "state: todo"))
    }

    /// Replaces the flags of `serve`, which are `--config fleet.toml`.
    pub fn with_serve_flags(mut self, flags: &str) -> Self {
        self.serve_flags = flags.into();
        self
    }

    /// Sets a variable for the server and every command.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn started(mut self) -> Self {
        self.start();
        self
    }

    /// A path in the workspace, where every command runs.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn home(&self) -> Home {
        Home::new(self.path("home"))
    }

    /// Replaces a file atomically.
    pub fn write(&self, name: &str, text: &str) {
        let (draft, path) = (self.path(".draft"), self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, text).unwrap();
        fs::rename(draft, path).unwrap();
    }

    pub fn write_config(&self, rest: &str) {
        self.write("fleet.toml", &format!("tasks = \"tasks\"\n{rest}\n"));
    }

    pub fn write_task(&self, id: &str, front_matter: &str) {
        self.write(&format!("tasks/{id}.md"), &format!("---\n{front_matter}\n---\n# Do {id}\n"));
    }

    /// Returns once the server answers. That delivers no kept report.
    #[track_caller]
    pub fn start(&mut self) {
        self.launch();
        let mut probe = self.command("status --home probe");
        probe.env("FLEETCOORD_ADDR", format!("unix:{}", self.home().socket().display()));
        Process::spawn(probe).wait().expect(0);
    }

    /// Returns once the server listens. Calls then wait until it has loaded.
    #[track_caller]
    pub fn launch(&mut self) {
        assert!(self.server.is_none(), "the server is running already");
        let mut server = self.spawn(&format!("serve {}", self.serve_flags));
        until("the server listens", || {
            assert!(server.is_running(), "the server exited: {}", server.stderr());
            UnixStream::connect(self.home().socket()).is_ok()
        });
        self.server = Some(server);
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.stop_with(Signal::KILL);
    }

    /// Signals the server and waits for it to exit.
    pub fn stop_with(&mut self, signal: Signal) -> Output {
        let server = self.server.take().expect("a running server");
        server.signal(signal);
        server.wait()
    }

    /// `kill -9`, then a start on the same home.
    pub fn restart(&mut self) {
        self.kill();
        self.start();
    }

    pub fn server(&self) -> &Process {
        self.server.as_ref().expect("a running server")
    }

    /// Any program, set to run in the workspace and to reach this fleet and no other.
    pub fn program(&self, program: &str) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let binaries = Path::new(BINARY).parent().unwrap().to_owned();
        let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&inherited)));
        let mut command = Command::new(program);
        command.current_dir(self.dir.path()).stdin(Stdio::null()).env_clear();
        command.env("PATH", path.unwrap()).env("HOME", self.dir.path());
        command.env("FLEETCOORD_HOME", self.home().path()).envs(self.variables.clone());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(line).expect("balanced quotes"));
        command
    }

    /// Starts `fleetcoord LINE`.
    pub fn spawn(&self, line: &str) -> Process {
        Process::spawn(self.command(line))
    }

    /// Runs `fleetcoord LINE` to its end.
    #[track_caller]
    pub fn cli(&self, line: &str) -> Output {
        self.spawn(line).wait()
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.cli(&format!("--json {line}")).expect(0).json()
    }

    /// The items of a list command that must succeed.
    #[track_caller]
    pub fn list(&self, line: &str) -> Vec<Value> {
        serde_json::from_value(self.json(line)).expect("an array")
    }

    /// Runs a shell script to its end.
    #[track_caller]
    pub fn sh(&self, script: &str) -> Output {
        let mut command = self.program("/bin/sh");
        command.args(["-c", script]);
        Process::spawn(command).wait()
    }

    pub fn client(&self) -> Client {
        let addr = Some(format!("unix:{}", self.home().socket().display()));
        Client::new(Options { home: Some(self.path("home")), addr, ..Options::default() }).unwrap()
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        if let Some(server) = self.server.as_ref().filter(|_| thread::panicking()) {
            eprintln!("--- the server's log\n{}", server.stderr());
        }
    }
}
