//! Lends the terminal to a child, which in a process group of its own could not read it.

use std::fs::File;
use std::io::{self, IsTerminal};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpgrp, kill_process_group, waitid};
use rustix::termios::{tcgetpgrp, tcsetpgrp};

use super::signals::set_ignored;
use crate::output;

/// The controlling terminal. Dropping it takes it back.
pub struct Terminal {
    device: File,
    child: Pid,
}

impl Terminal {
    /// A child that is plainly interactive gets the terminal now. Any other gets it when it asks,
    /// since the rest of a pipeline or a script may need it more.
    pub fn share_with(child: Pid) -> Option<Self> {
        let terminal = Self { device: File::open("/dev/tty").ok()?, child };
        if io::stdin().is_terminal() && io::stdout().is_terminal() {
            terminal.lend();
        }
        Some(terminal)
    }

    /// Whether Ctrl-C goes to the child alone.
    pub fn is_lent(&self) -> bool {
        tcgetpgrp(&self.device) == Ok(self.child)
    }

    /// Gets a child going again that the terminal has stopped.
    pub fn attend(&self) {
        let peek = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(self.child), peek).ok().flatten();
        match status.and_then(|status| Signal::from_named_raw(status.stopping_signal()?)) {
            Some(Signal::TTIN | Signal::TTOU) => self.lend(),
            Some(Signal::TSTP) => {
                refuse_suspension();
                self.wake_child();
            }
            _ => {}
        }
    }

    fn lend(&self) {
        if tcgetpgrp(&self.device) == Ok(getpgrp()) {
            // From the background, writing a warning or taking the terminal back would stop us.
            set_ignored(Signal::TTOU, true);
            let _ = tcsetpgrp(&self.device, self.child);
        }
        if self.is_lent() {
            self.wake_child();
        }
    }

    fn wake_child(&self) {
        let _ = kill_process_group(self.child, Signal::CONT);
    }
}

/// Each step fails only on a terminal that has hung up, where nothing is left to do.
impl Drop for Terminal {
    fn drop(&mut self) {
        if self.is_lent() {
            let _ = tcsetpgrp(&self.device, getpgrp());
        }
        set_ignored(Signal::TTOU, false);
    }
}

pub fn refuse_suspension() {
    output::warn("a session cannot be suspended, as its lease would run out; Ctrl-C ends it");
}
