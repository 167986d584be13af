//! An ext4 file system in an image file, mounted through a loop device.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::process::Command;

use rustix::fs::{major, minor};
use tempfile::TempDir;

use crate::run;

const BLOCK_BYTES: usize = 4096;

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

    /// Has the device hold `old` again where a file now holds `new`, and tells in how many blocks.
    /// The kernel's cache keeps `new` and takes it for written, as it does after a sync has failed.
    pub fn undo_on_device(&self, mut old: Vec<u8>, mut new: Vec<u8>) -> usize {
        new.resize(new.len().next_multiple_of(BLOCK_BYTES), 0);
        old.resize(new.len(), 0);
        let pairs = new.chunks(BLOCK_BYTES).zip(old.chunks(BLOCK_BYTES));
        let changed: HashMap<_, _> = pairs.filter(|(new, old)| new != old).collect();

        let path = self.0.path().join("image");
        let (image, mut undone) = (File::options().write(true).open(&path).unwrap(), 0);
        for (index, block) in fs::read(path).unwrap().chunks(BLOCK_BYTES).enumerate() {
            if let Some(old) = changed.get(block) {
                image.write_all_at(old, (index * BLOCK_BYTES) as u64).unwrap();
                undone += 1;
            }
        }
        undone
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
