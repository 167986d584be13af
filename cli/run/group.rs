//! A child in a process group of its own, which cannot outlive this process.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpgid,
};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStdout, Command};
use tokio::time::{Instant, sleep, timeout};

/// How long what a child leaves behind gets to end by itself, as a `tee` on its output will.
const DRAIN: Duration = Duration::from_millis(200);
/// How long it then gets between SIGTERM and SIGKILL.
const LEFTOVER_GRACE: Duration = Duration::from_secs(1);
const WATCHDOG_ANSWER: Duration = Duration::from_millis(500);

/// Dropping it kills the child and its descendants.
pub struct Group {
    child: Child,
    id: Pid,
    /// A shell, not this program, so that killing every `fleetcoord` by name does not reach it.
    watchdog: Child,
    /// The watchdog's input. It acts when this closes.
    leash: PipeWriter,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let (collar, leash) = io::pipe()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh"), "watchdog"])
            .env_clear()
            .stdin(collar)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        announce_before_exec(&mut command, leash.try_clone()?);
        let child = command.process_group(0).spawn()?;
        let id = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        Ok(Self { child, id: id.expect("it has not been waited for"), watchdog, leash })
    }

    pub fn id(&self) -> Pid {
        self.id
    }

    pub fn take_stdout(&mut self) -> Option<ChildStdout> {
        self.child.stdout.take()
    }

    /// The child's exit code, or 128 plus the signal that ended it.
    pub async fn wait(&mut self) -> io::Result<i32> {
        let status = self.child.wait().await?;
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1))
    }

    pub fn signal(&self, signal: Signal) {
        // It fails only if nobody is left to signal.
        let _ = kill_process_group(self.id, signal);
    }

    /// Sends a signal that is meant to end the group.
    pub async fn ask_to_end(&mut self, signal: Signal) {
        // Without the watchdog's note, only descendants outside the group could escape.
        let _ = timeout(WATCHDOG_ANSWER, self.note_descendants()).await;
        // In a container nobody may reap its orphans, and the group would never look empty.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        self.signal(signal);
        // A stopped process acts on no signal until it goes on.
        self.signal(Signal::CONT);
    }

    /// Once the child has been waited for, clears away whatever outlived it.
    /// If they were asked to end already, `kill_at` is
    /// when their time is up.
    pub async fn finish(mut self, kill_at: Option<Instant>) {
        if let Some(kill_at) = kill_at {
            self.empties_by(kill_at).await;
        } else if !self.empties_by(Instant::now() + DRAIN).await {
            self.signal(Signal::TERM);
            self.empties_by(Instant::now() + LEFTOVER_GRACE).await;
        }
        self.signal(Signal::KILL);
        drop(self.leash);
        let _ = self.watchdog.wait().await;
    }

    async fn empties_by(&self, deadline: Instant) -> bool {
        loop {
            while let Ok(Some(_reaped)) = waitpgid(self.id, WaitOptions::NOHANG) {}
            if test_kill_process_group(self.id).is_err() {
                return true;
            }
            if Instant::now() >= deadline {
                return false;
            }
            sleep(Duration::from_millis(5)).await;
        }
    }

    async fn note_descendants(&mut self) -> io::Result<()> {
        writeln!(self.leash)?;
        self.watchdog.stdout.as_mut().expect("it is piped").read_u8().await.map(drop)
    }
}

/// Has the child give its own id. If the parent did, it could be killed before it had.
#[allow(unsafe_code, reason = "there is no safe way to act between fork and exec")]
fn announce_before_exec(command: &mut Command, mut pipe: PipeWriter) {
    // SAFETY: this calls only `getpid` and `write`, and formats a number without allocating.
    unsafe { command.pre_exec(move || writeln!(pipe, "{}", std::process::id())) };
}
