//! The directory that holds a server's store and socket, and reports that wait for it.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::SocketAddr;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use etcetera::BaseStrategy;

pub(super) const SOCKET_NAME: &str = "fleetcoord.sock";
const OWNER_ONLY: u32 = 0o700;

/// A fleet's home directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    /// The `given` directory, else `FLEETCOORD_HOME`, else `fleetcoord` in the user's state
    /// directory, which unlike the runtime directory is also there under cron.
    pub fn resolve(given: Option<PathBuf>) -> io::Result<Self> {
        let from_env = || env::var_os("FLEETCOORD_HOME").filter(|path| !path.is_empty());
        if let Some(path) = given.or_else(|| from_env().map(PathBuf::from)) {
            return path::absolute(path).map(Self);
        }
        let user = etcetera::choose_base_strategy().map_err(|_| {
            io::Error::other("this user has no home directory: set --home or FLEETCOORD_HOME")
        })?;
        Ok(Self(user.state_dir().unwrap_or_else(|| user.data_dir()).join("fleetcoord")))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join(SOCKET_NAME)
    }

    /// Makes the directory, or closes an existing one to everyone but its owner. Fails first if
    /// no socket could be bound in it.
    pub fn create(&self) -> io::Result<()> {
        check_socket_path(&self.socket())?;
        self.make_private().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot use {}: {error}", self.0.display()))
        })
    }

    pub(super) fn make_private(&self) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(&self.0)?;
        let mode = fs::metadata(&self.0)?.permissions().mode();
        // The sticky bit marks a directory such as /tmp, which is not ours to close.
        if mode & 0o1000 != 0 {
            return Err(io::Error::other("it is shared with other users: name a directory in it"));
        }
        if mode & 0o777 != OWNER_ONLY {
            fs::set_permissions(&self.0, Permissions::from_mode(OWNER_ONLY))?;
        }
        Ok(())
    }
}

pub(super) fn check_socket_path(path: &Path) -> io::Result<()> {
    SocketAddr::from_pathname(path).map(drop).map_err(|error| {
        let (shown, length) = (path.display(), path.as_os_str().len());
        let message = format!(
            "the socket path {shown} has {length} bytes, and the system allows about 100: \
             choose a shorter --home or FLEETCOORD_HOME"
        );
        io::Error::new(error.kind(), message)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_open_directory_is_closed_to_others() {
        let dir = tempfile::tempdir().unwrap();
        fs::set_permissions(dir.path(), Permissions::from_mode(0o755)).unwrap();
        Home::new(dir.path().into()).create().unwrap();
        assert_eq!(fs::metadata(dir.path()).unwrap().permissions().mode() & 0o777, 0o700);
    }

    #[test]
    fn a_home_too_deep_for_a_socket_is_refused_before_it_is_made() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path().join("x".repeat(120)));
        assert!(home.create().unwrap_err().to_string().contains("shorter --home"));
        assert!(!home.path().exists());
    }
}
