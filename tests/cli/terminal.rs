//! `run` on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::{ffi, thread};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;

use crate::support::{Fleet, until};
use crate::{newest_session, small_fleet};

/// A shell script that has a new terminal to itself.
struct Console {
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    shell: Child,
}

impl Console {
    fn run(fleet: &Fleet, script: &str) -> Self {
        let master =
            openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let device =
            File::options().read(true).write(true).open(ffi::OsStr::from_bytes(name.as_bytes()));
        let (device, keyboard) = (device.unwrap(), File::from(master));
        let mut shell = fleet.program("setsid");
        shell.args(["-c", "sh", "-c", script]).stdin(device.try_clone().unwrap());
        let shell = shell.stdout(device.try_clone().unwrap()).stderr(device).spawn().unwrap();

        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let (mut output, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        thread::spawn(move || {
            let mut bytes = [0; 256];
            while let Ok(length @ 1..) = output.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..length]);
            }
        });
        Self { keyboard, screen, shell }
    }

    #[track_caller]
    fn type_after(&mut self, shown: &str, keys: &str) {
        until(shown, || String::from_utf8_lossy(&self.screen.lock().unwrap()).contains(shown));
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

#[test]
fn a_child_can_read_the_terminal_and_the_script_has_it_back_afterwards() {
    for rest in ["", "| cat"] {
        let fleet = small_fleet();
        let child = "sh -c 'echo first?; read a; echo got $a'";
        let script =
            format!("fleetcoord run -- {child} {rest}; echo second?; read b; echo then $b");
        let mut console = Console::run(&fleet, &script);
        console.type_after("first?", "one\n");
        console.type_after("got one", "");
        console.type_after("second?", "two\n");
        console.type_after("then two", "");
    }
}

#[test]
fn ctrl_z_is_refused_and_ctrl_c_ends_the_session_with_no_outcome() {
    let fleet = small_fleet();
    let child = "sh -c 'read a; echo reading; read b'";
    let mut console = Console::run(&fleet, &format!("fleetcoord run -- {child}; echo code $?"));
    console.type_after("", "\n");
    console.type_after("reading", "\x1a");
    console.type_after("cannot be suspended", "\x03");
    console.type_after("code 130", "");
    assert_eq!(newest_session(&fleet)["outcome"], Value::Null);
}
