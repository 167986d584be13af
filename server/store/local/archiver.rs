//! The thread that moves journal files into the archive.
//!
//! It lasts as long as the store. With a new one for each file, sled's pages would move from one
//! arena of the allocator to the next, and each arena would stay as large as it had been.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::Fault;
use super::archive::Archive;
use crate::server::core::rows::Row;

/// After an error it must not be used again.
pub struct Archiver {
    /// The archive or what went wrong with it, unless the thread has it.
    at_hand: Option<Result<Archive, Fault>>,
    /// The archive, and the last commit that it is to take in. Dropping this ends the thread.
    orders: Option<Sender<(Archive, u64)>>,
    results: Receiver<Result<Archive, Fault>>,
}

impl Archiver {
    pub fn start(directory: &Path, archive: Archive) -> io::Result<Self> {
        let ((orders, ordered), (done, results)) = (mpsc::channel(), mpsc::channel());
        let directory = directory.to_owned();
        thread::Builder::new().name("archive".into()).spawn(move || {
            for (archive, last) in ordered {
                _ = done.send(carry_out(archive, &directory, last));
            }
        })?;
        Ok(Self { at_hand: Some(Ok(archive)), orders: Some(orders), results })
    }

    /// Waits until all that was ordered is archived.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.at_hand = Some(Ok(self.take()?));
        Ok(())
    }

    /// Starts on the commits up to number `last`, in a file that is no longer written to.
    pub fn order(&mut self, last: u64) -> Result<(), Fault> {
        let order = (self.take()?, last);
        self.orders.as_ref().and_then(|orders| orders.send(order).ok()).ok_or_else(panicked)
    }

    pub fn is_busy(&mut self) -> bool {
        self.at_hand = self.at_hand.take().or_else(|| self.results.try_recv().ok());
        self.at_hand.is_none()
    }

    /// The rows, once all that was ordered is archived.
    pub fn rows(&mut self) -> Result<Vec<Row>, Fault> {
        let archive = self.take()?;
        let rows = archive.rows();
        self.at_hand = Some(Ok(archive));
        rows
    }

    fn take(&mut self) -> Result<Archive, Fault> {
        self.at_hand.take().or_else(|| self.results.recv().ok()).ok_or_else(panicked)?
    }
}

impl Drop for Archiver {
    fn drop(&mut self) {
        // The next server must not find sled in use. If archiving failed, it will try again.
        self.orders = None;
        self.results.iter().for_each(drop);
    }
}

fn carry_out(mut archive: Archive, directory: &Path, last: u64) -> Result<Archive, Fault> {
    archive.catch_up(directory, last)?;
    if archive.last() < last {
        return Err(Fault::damaged("its journal was altered"));
    }
    Ok(archive)
}

fn panicked() -> Fault {
    io::Error::other("the archive's thread panicked").into()
}
