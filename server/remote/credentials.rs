//! The tokens and the certificate: read from their files, checked, and replaced on a reload.

use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use anyhow::{Context, Result, bail, ensure};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::server::config::read_text;
use crate::server::core::names::Agent;
use crate::server::core::policy::{ListenPolicy, Role, TokenPolicy};
use crate::server::secret::Secret;

/// What a listener accepts just now.
pub struct Keyring {
    is_loopback: bool,
    current: RwLock<Credentials>,
}

/// One reading of the files.
pub struct Credentials {
    passes: Vec<Pass>,
    tls: Option<TlsAcceptor>,
}

/// What one token allows. The token itself is not kept.
#[derive(Clone)]
pub struct Pass {
    digest: Secret,
    pub role: Role,
    pub agent: Option<Agent>,
    pub revoked: CancellationToken,
}

impl Keyring {
    pub(super) fn new(address: IpAddr, policy: &ListenPolicy) -> Result<Self> {
        let is_loopback = address.to_canonical().is_loopback();
        Ok(Self { is_loopback, current: Credentials::read(policy, is_loopback)?.into() })
    }

    /// Reads and checks the files, and changes nothing. This blocks.
    pub fn read(&self, policy: &ListenPolicy) -> Result<Credentials> {
        Credentials::read(policy, self.is_loopback)
    }

    /// Revokes each token that is gone or allows something else now, which ends its open calls.
    pub fn replace(&self, mut new: Credentials) {
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        for old in &current.passes {
            let is_same = |pass: &&mut Pass| {
                (pass.digest, pass.role, &pass.agent) == (old.digest, old.role, &old.agent)
            };
            match new.passes.iter_mut().find(is_same) {
                Some(kept) => kept.revoked = old.revoked.clone(),
                None => old.revoked.cancel(),
            }
        }
        tracing::info!(tokens = new.passes.len(), "read the listener's credentials again");
        *current = new;
    }

    /// Compares with every token in constant time, and does not stop at a match.
    pub(super) fn pass_for(&self, token: &[u8]) -> Option<Pass> {
        let (shown, current) = (Secret::of(token), self.current());
        let keep_match = |found, pass: &Pass| {
            if pass.digest == shown { Some(pass.clone()) } else { found }
        };
        current.passes.iter().fold(None, keep_match)
    }

    pub(super) fn tls(&self) -> Option<TlsAcceptor> {
        self.current().tls.clone()
    }

    fn current(&self) -> RwLockReadGuard<'_, Credentials> {
        self.current.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Credentials {
    fn read(policy: &ListenPolicy, is_loopback: bool) -> Result<Self> {
        ensure!(
            !policy.tokens.is_empty(),
            "TCP needs a token: add a [[listen.tokens]] table, with a `file` and a `role`, to \
             fleet.toml"
        );
        let tls = match policy.cert_file.as_ref().zip(policy.key_file.as_ref()) {
            Some((cert_file, key_file)) => Some(tls(cert_file, key_file)?),
            None if is_loopback => None,
            None => bail!(
                "beyond loopback, TCP needs TLS: set `cert_file` and `key_file` under [listen] in \
                 fleet.toml"
            ),
        };
        let mut passes: Vec<Pass> = Vec::new();
        for TokenPolicy { file, role, agent } in &policy.tokens {
            let shown = file.display();
            let digest =
                Secret::read(file).with_context(|| format!("cannot use the token in {shown}"))?;
            if let Some(twin) = passes.iter().position(|pass| pass.digest == digest) {
                let twin = policy.tokens[twin].file.display();
                bail!("{twin} and {shown} hold the same token: give each entry its own");
            }
            let revoked = CancellationToken::new();
            passes.push(Pass { digest, role: *role, agent: agent.clone(), revoked });
        }
        Ok(Self { passes, tls })
    }
}

fn tls(cert_file: &Path, key_file: &Path) -> Result<TlsAcceptor> {
    let (cert_shown, key_shown) = (cert_file.display(), key_file.display());
    let chain = CertificateDer::pem_file_iter(cert_file)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .with_context(|| format!("cannot read a PEM certificate from {cert_shown}"))?;
    ensure!(!chain.is_empty(), "there is no PEM certificate in {cert_shown}");
    let key = PrivateKeyDer::from_pem_slice(
        read_text(key_file).with_context(|| format!("cannot read {key_shown}"))?.as_bytes(),
    )
    // The parser's error can quote the file.
    .ok()
    .with_context(|| format!("there is no unencrypted PEM private key in {key_shown}"))?;

    #[allow(deprecated, reason = "ring is the provider that the client uses too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .with_context(|| format!("cannot use {cert_shown} with the key in {key_shown}"))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}
