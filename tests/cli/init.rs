//! `init` writes a whole policy or none.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::Fleet;

fn without_policy() -> Fleet {
    let fleet = Fleet::new();
    fs::remove_file(fleet.path("fleet.toml")).unwrap();
    fleet
}

#[test]
fn its_policy_is_an_ordinary_file_that_can_be_served() {
    let fleet = without_policy().with_tasks(1);
    fleet.sh("umask 022 && fleetcoord init").expect(0).prints("Wrote fleet.toml");
    let mode = fs::metadata(fleet.path("fleet.toml")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o644);
    assert_eq!(fleet.started().json("select")["work"]["key"], "task:t000");
}

#[test]
fn it_keeps_a_policy_that_is_there() {
    let fleet = Fleet::new();
    let before = fs::read(fleet.path("fleet.toml")).unwrap();
    fleet.cli("init").expect(1).says("already here");
    assert_eq!(fs::read(fleet.path("fleet.toml")).unwrap(), before);
}

#[test]
fn a_write_that_finds_no_room_leaves_nothing_behind() {
    let fleet = without_policy();
    let script = "trap '' XFSZ && ulimit -f 1 && fleetcoord init";
    fleet.sh(script).expect(1).says("cannot write fleet.toml");
    assert_eq!(fleet.sh("ls -A").expect(0).stdout, "tasks\n");
    fleet.cli("init").expect(0);
}
