//! The one table from errors to gRPC status codes.

use tonic::{Code, Status};

use crate::server::core::error::Error;
use crate::server::writer::Unavailable;

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) => Code::InvalidArgument,
            Error::NotFound(_) => Code::NotFound,
            Error::Conflict(_) => Code::FailedPrecondition,
            Error::Limit(_) => Code::ResourceExhausted,
            Error::Denied(_) => Code::PermissionDenied,
        };
        Self::new(code, shortened(error.to_string()))
    }
}

impl From<Unavailable> for Status {
    fn from(error: Unavailable) -> Self {
        Self::unavailable(error.to_string())
    }
}

/// A message travels in a header, which clients limit to 8 KiB, and may quote the request.
fn shortened(mut message: String) -> String {
    const LONGEST: usize = 2000;
    if message.len() > LONGEST {
        message.truncate(message.floor_char_boundary(LONGEST));
        message.push('…');
    }
    message
}
