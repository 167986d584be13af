//! Reports that wait in the home directory for a server.
//!
//! Each is one file, `spool/NANOS-RANDOM.report`, holding a `ReportRequest` in protobuf. NANOS is
//! the Unix time in 20 digits, so names sort by time. A file is written and synced elsewhere in
//! the home and then renamed in. `spool/` goes when it is empty, so that looking costs one failed
//! `open`. What can never be delivered is moved to `refused/`.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use prost::Message;

use super::Home;
use crate::proto::ReportRequest;

const EXTENSION: &str = "report";

/// The undelivered reports of one home.
#[derive(Debug, Clone)]
pub struct Spool {
    home: Home,
    dir: PathBuf,
}

/// A report in the spool. It stays there until it is removed or set aside.
#[derive(Debug)]
pub struct Spooled {
    pub report: ReportRequest,
    path: PathBuf,
}

impl Spool {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone(), dir: home.path().join("spool") }
    }

    /// Keeps a report durably, and tells in which file.
    pub fn keep(&self, report: &ReportRequest) -> io::Result<PathBuf> {
        self.home.make_private()?;
        let mut file = tempfile::NamedTempFile::new_in(self.home.path())?;
        file.write_all(&report.encode_to_vec())?;
        file.as_file().sync_all()?;

        let (nanos, random) = (jiff::Timestamp::now().as_nanosecond(), rand::random::<u32>());
        let path = self.dir.join(format!("{nanos:020}-{random:08x}.{EXTENSION}"));
        // Another process may remove the directory, as empty, between the two steps.
        loop {
            fs::create_dir_all(&self.dir)?;
            match file.persist(&path) {
                Ok(_) => break,
                Err(failed)
                    if failed.error.kind() == ErrorKind::NotFound
                        && failed.file.path().exists() =>
                {
                    file = failed.file;
                }
                Err(failed) => return Err(failed.error),
            }
        }
        for dir in [&self.dir, self.home.path()] {
            unless_gone(File::open(dir).and_then(|dir| dir.sync_all()))?;
        }
        Ok(path)
    }

    /// The waiting reports, oldest first. A file that is not a report is set aside.
    pub fn pending(&self) -> io::Result<Vec<Spooled>> {
        self.pending_or(|warning| tracing::warn!("{warning}"))
    }

    pub(super) fn pending_or(&self, warn: impl Fn(&str)) -> io::Result<Vec<Spooled>> {
        let Some(entries) = unless_gone(fs::read_dir(&self.dir))? else { return Ok(Vec::new()) };
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        paths.sort();

        let mut pending = Vec::new();
        for path in paths {
            let Some(bytes) = unless_gone(fs::read(&path))? else { continue };
            match ReportRequest::decode(&*bytes) {
                Ok(report) => pending.push(Spooled { report, path }),
                Err(error) => {
                    warn(&format!("{} is not a report: {error}", set_aside(&path)?.display()));
                }
            }
        }
        Ok(pending)
    }
}

impl Spooled {
    /// Forgets a report that the server has recorded.
    pub fn remove(self) -> io::Result<()> {
        unless_gone(fs::remove_file(&self.path))?;
        remove_spool_if_empty(&self.path);
        Ok(())
    }

    /// Moves a report that the server refused for good out of the way, and tells where to.
    pub fn set_aside(self) -> io::Result<PathBuf> {
        set_aside(&self.path)
    }
}

fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let refused = path.parent().expect("it is in the spool").with_file_name("refused");
    fs::create_dir_all(&refused)?;
    let moved = refused.join(path.file_name().expect("it is a file"));
    unless_gone(fs::rename(path, &moved))?;
    remove_spool_if_empty(path);
    Ok(moved)
}

fn remove_spool_if_empty(file: &Path) {
    // This fails, as it should, while other reports wait.
    let _ = fs::remove_dir(file.parent().expect("it is in the spool"));
}

/// Any process may deliver any report, so a file can go at any moment.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(session: &str) -> ReportRequest {
        ReportRequest { session: session.into(), reward: Some(0.0), ..Default::default() }
    }

    #[test]
    fn reports_come_back_in_order_and_leave_nothing_behind() {
        let dir = tempfile::tempdir().unwrap();
        let spool = Spool::new(&Home::new(dir.path().into()));
        let reports = ["c", "a", "b"].map(report);
        for report in &reports {
            spool.keep(report).unwrap();
        }
        let pending = spool.pending().unwrap();
        assert!(pending.iter().map(|spooled| &spooled.report).eq(&reports));
        pending.into_iter().for_each(|spooled| spooled.remove().unwrap());
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_damaged_file_is_set_aside_and_does_not_block_the_rest() {
        let dir = tempfile::tempdir().unwrap();
        let spool = Spool::new(&Home::new(dir.path().into()));
        fs::write(spool.keep(&report("a")).unwrap(), [0xff]).unwrap();
        spool.keep(&report("b")).unwrap();
        let pending = spool.pending().unwrap();
        assert!(pending.iter().map(|spooled| &spooled.report).eq([&report("b")]));
        assert_eq!(fs::read_dir(dir.path().join("refused")).unwrap().count(), 1);
    }
}
