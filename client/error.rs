//! What can go wrong with a call. "No work", "held" and "lease lost" are results, not errors.

use std::error::Error as _;
use std::io;

use tonic::{Code, Status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The home, the address, the token file or the CA file cannot be used.
    #[error("{0}")]
    Setup(String),
    /// Nothing is listening. The request was not sent.
    #[error("no server at {address}: {cause}\n{advice}")]
    NoServer { address: String, cause: String, advice: String },
    /// The server went away or did not answer. The request may have been applied, and it is safe
    /// to send again.
    #[error("the server did not answer: {0}\nCheck that it is running, and try again.")]
    NoAnswer(String),
    /// The request is wrong. Nothing changed.
    #[error("{0}")]
    Invalid(String),
    /// There is no such session, task, lane or arm.
    #[error("{0}")]
    NotFound(String),
    /// Not possible in the present state. Nothing changed.
    #[error("{0}")]
    Conflict(String),
    /// A stated limit was reached. Nothing changed.
    #[error("{0}")]
    Limit(String),
    /// The bearer token is missing, wrong or of too low a role.
    #[error("{0}\nName the right token's file with --token-file or FLEETCOORD_TOKEN_FILE.")]
    Denied(String),
    /// An answer that this client does not know, as from a server of another version.
    #[error("unexpected answer from the server: {0}")]
    Unexpected(String),
    /// A report could be neither delivered nor kept.
    #[error("the report could not be delivered, nor kept in the home directory")]
    Spool(#[source] io::Error),
}

impl Error {
    /// Whether the same request could succeed once a server is there.
    pub fn is_unreachable(&self) -> bool {
        matches!(self, Self::NoServer { .. } | Self::NoAnswer(_))
    }

    /// Whether the server judged the request itself, so that sending it again is of no use.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::NotFound(_) | Self::Conflict(_) | Self::Limit(_))
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        // Only a status that tonic made from a transport failure has a source. Its code can be
        // almost anything.
        if let Some(source) = status.source() {
            return Self::NoAnswer(root_cause(source));
        }
        let message = status.message().to_owned();
        match status.code() {
            Code::InvalidArgument => Self::Invalid(message),
            Code::NotFound => Self::NotFound(message),
            Code::FailedPrecondition => Self::Conflict(message),
            Code::ResourceExhausted | Code::OutOfRange => Self::Limit(message),
            Code::Unauthenticated | Code::PermissionDenied => Self::Denied(message),
            Code::Unavailable
            | Code::Cancelled
            | Code::DeadlineExceeded
            | Code::Unknown
            | Code::Internal => Self::NoAnswer(message),
            code => Self::Unexpected(format!("{code:?} {message}")),
        }
    }
}

/// The innermost error. Those around it say only "transport error".
pub(super) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
