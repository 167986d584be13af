//! What can go wrong with a store, in words that name the way out.

use std::io;
use std::path::PathBuf;

use crate::server::core::rows::FORMAT;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// Another server may lead by now. Forget what was loaded, and open the store again.
    #[error("this server may no longer be the leader")]
    Deposed,

    #[error("another server is using the store at {0}; stop that one first")]
    InUse(String),

    #[error(
        "the store at {location} has format {format}, and this fleetcoord reads up to format \
         {FORMAT}; upgrade fleetcoord"
    )]
    Newer { location: String, format: u32 },

    #[error(
        "the store at {location} is damaged: {cause}; bring back a backup with \
         `fleetcoord restore FILE`"
    )]
    Damaged { location: String, cause: String },

    #[error("cannot use the store at {}: {cause}; {}", directory.display(), remedy(cause))]
    Disk { directory: PathBuf, cause: io::Error },

    #[error("cannot use the database at {location}: {cause}; {remedy}")]
    Database { location: String, cause: String, remedy: &'static str },

    #[error("cannot use the store's URL: {0}")]
    Url(String),
}

fn remedy(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "free some space and try again",
        PermissionDenied | ReadOnlyFilesystem => {
            "let this user write there, or choose another home"
        }
        _ => "check the path and its disk, and try again",
    }
}
