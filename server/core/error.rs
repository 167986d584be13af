//! Why a command was refused. A refused command has changed nothing.

use super::names::Invalid;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0}")]
    NotFound(String),
    /// Valid, but not in the present state.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Limit(String),
    /// Not for this caller to do.
    #[error("{0}")]
    Denied(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Refuses a command that would make more than `limit` of something.
pub fn within(count: usize, limit: usize, what: &str) -> Result<()> {
    if count > limit {
        return Err(Error::Limit(format!("there can be at most {limit} {what}")));
    }
    Ok(())
}
