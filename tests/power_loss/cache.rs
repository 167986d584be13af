//! What a device may hold after a cut that loses part of its own cache.
//!
//! A loop device keeps every write that it was sent. A real one may keep any of the sectors
//! written to a file since its last sync, and may forget what a directory gained or lost since its.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rand::RngExt;
use rand::rngs::StdRng;
use tempfile::TempDir;

/// A directory's files, and what is sure to be on the device.
pub struct Cached {
    directory: TempDir,
    /// Its entries at its last sync.
    listed: Vec<(PathBuf, File)>,
    /// By inode, each file's bytes at its last sync. It is kept open so that the inode is not reused.
    synced: HashMap<u64, (Vec<u8>, File)>,
}

impl Cached {
    /// All that `directory` holds now is on the device.
    pub fn new(directory: TempDir) -> Self {
        let listed = entries(directory.path());
        let paths = Vec::from_iter(listed.iter().map(|(name, _)| directory.path().join(name)));
        let mut cached = Self { directory, listed, synced: HashMap::new() };
        paths.iter().for_each(|path| cached.sync(path));
        cached
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Notes a sync of the directory or of one of its files.
    pub fn sync(&mut self, path: &Path) {
        if path.ends_with(self.path().file_name().unwrap()) {
            self.listed = entries(self.path());
        } else if path.is_file() {
            let file = File::open(path).unwrap();
            self.synced.insert(inode(&file), (contents(&file), file));
        }
    }

    pub fn after_power_cut(&self, rng: &mut StdRng) -> TempDir {
        let current = entries(self.path());
        directory_of(if rng.random() { &current } else { &self.listed }, |file| {
            let synced = self.synced.get(&inode(file)).map_or(&[][..], |(bytes, _)| bytes);
            mixture(synced, &contents(file), rng)
        })
    }
}

pub fn copy_of(directory: &Path) -> TempDir {
    directory_of(&entries(directory), contents)
}

fn mixture(synced: &[u8], written: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut bytes = synced.to_vec();
    bytes.resize(if rng.random() { written.len() } else { synced.len() }, 0);
    let unit = [512, 4096, 65_536][rng.random_range(0..3)];
    let kept = rng.random_range(0.3..1.0);
    for (old, new) in bytes.chunks_mut(unit).zip(written.chunks(unit)) {
        if rng.random_bool(kept) {
            let length = old.len().min(new.len());
            old[..length].copy_from_slice(&new[..length]);
        }
    }
    bytes
}

fn directory_of(entries: &[(PathBuf, File)], mut bytes: impl FnMut(&File) -> Vec<u8>) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, file) in entries {
        fs::write(directory.path().join(name), bytes(file)).unwrap();
    }
    directory
}

fn entries(directory: &Path) -> Vec<(PathBuf, File)> {
    let mut paths = Vec::from_iter(fs::read_dir(directory).unwrap().map(|it| it.unwrap().path()));
    paths.retain(|path| path.is_file());
    paths.sort();
    paths.iter().map(|path| (path.file_name().unwrap().into(), File::open(path).unwrap())).collect()
}

fn inode(file: &File) -> u64 {
    file.metadata().unwrap().ino()
}

fn contents(file: &File) -> Vec<u8> {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    bytes
}
