//! A bearer token, of which only a digest is kept.

use std::path::Path;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::config::read_text;
use super::core::limits;

/// Comparing two takes the same time whatever their tokens are, and however long.
#[derive(Clone, Copy)]
pub struct Secret([u128; 2]);

impl Secret {
    pub fn of(token: &[u8]) -> Self {
        let bytes = Sha256::digest(token);
        let (halves, _) = bytes.as_chunks();
        Self([u128::from_ne_bytes(halves[0]), u128::from_ne_bytes(halves[1])])
    }

    pub fn read(file: &Path) -> Result<Self> {
        let text = read_text(file)?;
        let token = text.trim_start_matches('\u{feff}').trim();
        let (shortest, longest) = limits::BEARER_TOKEN_BYTES.into_inner();
        ensure!(
            token.bytes().all(|byte| byte.is_ascii_graphic())
                && limits::BEARER_TOKEN_BYTES.contains(&token.len()),
            "it must be one word of {shortest} to {longest} ASCII characters; \
             `openssl rand -hex 32` makes one"
        );
        Ok(Self::of(token.as_bytes()))
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}
