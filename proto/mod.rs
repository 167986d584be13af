//! The messages and stubs of `fleetcoord.v1`.
//!
//! Every message serializes to the JSON that the command line prints: times in RFC 3339,
//! durations in seconds and enums as lower-case words.

mod codec;
mod time;
mod words;

#[allow(clippy::all, reason = "generated")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/fleetcoord.v1.rs"));
}

pub use codec::Codec;
pub use generated::*;
pub use time::{Duration, Timestamp};
pub(crate) use words::word;

/// The API's encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
