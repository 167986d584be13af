//! An ext4 file system in an image file, mounted through a loop device.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::fs::{major, minor};
use tempfile::TempDir;

use crate::run;

/// It is unmounted when dropped.
pub struct Disk(TempDir);

impl Disk {
    pub fn new(megabytes: u64) -> Self {
        Self::mount(|image| {
            File::create(&image).unwrap().set_len(megabytes << 20).unwrap();
            let options = "-q -b 4096 -m 0 -E lazy_itable_init=0,lazy_journal_init=0";
            run(Command::new("mkfs.ext4").args(options.split(' ')).arg(image));
        })
    }

    /// What a power cut would leave: all that reached the device, and nothing that is only in the
    /// kernel's memory. Nothing may be writing meanwhile.
    pub fn after_power_cut(&self) -> Self {
        let original = self.0.path().join("image");
        Self::mount(|image| run(Command::new("cp").arg(original).arg(image)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("mount").join(name)
    }

    /// How many times the device was told to empty its cache, also by earlier users.
    pub fn flushes(&self) -> usize {
        let device = fs::metadata(self.path("")).unwrap().dev();
        let statistics = format!("/sys/dev/block/{}:{}/stat", major(device), minor(device));
        fs::read_to_string(statistics).unwrap().split_whitespace().nth(15).unwrap().parse().unwrap()
    }

    fn mount(make_image: impl FnOnce(PathBuf)) -> Self {
        let disk = Self(TempDir::new().unwrap());
        let image = disk.0.path().join("image");
        make_image(image.clone());
        fs::create_dir(disk.path("")).unwrap();
        // ext4 would otherwise commit its journal every 5 s, and hide a missing sync.
        run(Command::new("mount").args(["-o", "loop,commit=600"]).arg(image).arg(disk.path("")));
        disk
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        // Lazily, since sled's threads keep its log open for a moment.
        let _ = Command::new("umount").arg("--lazy").arg(self.path("")).status();
    }
}
