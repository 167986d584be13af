//! TLS to the database, as libpq defines `sslmode` and its companions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// The parameters of a URL that are read here.
pub const PARAMETERS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
enum Roots {
    None,
    System,
    File(PathBuf),
}

#[derive(Clone)]
pub struct Tls {
    mode: Mode,
    roots: Roots,
    /// The files of this client's certificate and key.
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub fn new(parameters: &BTreeMap<&str, String>, over_tcp: bool) -> Result<Self, String> {
        let get = |name| parameters.get(name).map(String::as_str).filter(|text| !text.is_empty());
        let usual_roots = std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
        let roots = match get("sslrootcert") {
            Some("system") => Roots::System,
            Some(path) => Roots::File(path.into()),
            None => usual_roots.filter(|path| path.exists()).map_or(Roots::None, Roots::File),
        };
        let mode = match get("sslmode").map(str::to_lowercase).as_deref() {
            None if matches!(roots, Roots::System) => Mode::VerifyFull,
            Some("disable") => Mode::Disable,
            Some("allow") => Mode::Allow,
            None | Some("prefer") => Mode::Prefer,
            Some("require") => Mode::Require,
            Some("verify-ca") => Mode::VerifyCa,
            Some("verify-full") => Mode::VerifyFull,
            Some(_) => {
                Err("sslmode must be disable, allow, prefer, require, verify-ca or verify-full")?
            }
        };
        let identity = match (get("sslcert"), get("sslkey")) {
            (Some(certificate), Some(key)) => Some((certificate.into(), key.into())),
            (None, None) => None,
            _ => Err("give both sslcert and sslkey, or neither")?,
        };
        match roots {
            _ if !over_tcp || mode == Mode::Disable => {
                Ok(Self { mode: Mode::Disable, roots: Roots::None, identity: None })
            }
            Roots::System if mode < Mode::VerifyFull => {
                Err("sslrootcert=system needs sslmode=verify-full".into())
            }
            Roots::None if mode >= Mode::VerifyCa => {
                Err("to verify the database, add sslrootcert=FILE or sslrootcert=system".into())
            }
            roots => Ok(Self { mode, roots, identity }),
        }
    }

    /// How to connect, and how to try again if that is refused.
    pub fn attempts(&self) -> (SslMode, Option<SslMode>) {
        match self.mode {
            Mode::Disable => (SslMode::Disable, None),
            Mode::Allow => (SslMode::Disable, Some(SslMode::Require)),
            Mode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => (SslMode::Require, None),
        }
    }

    /// Reads the files anew, so that each connection has the latest certificates.
    pub fn connector(&self) -> Result<MakeRustlsConnect, String> {
        #[allow(deprecated, reason = "ring is the provider that gRPC uses too")]
        let provider = crypto::ring::default_provider();
        let verifier = Verifier {
            roots: self.roots.read()?,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let builder = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match &self.identity {
            None => builder.with_no_client_auth(),
            Some((chain, key)) => {
                let secret = PrivateKeyDer::from_pem_file(key).map_err(|e| unreadable(key, e))?;
                let config = builder.with_client_auth_cert(certificates(chain)?, secret);
                config.map_err(|error| unreadable(key, error))?
            }
        };
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(config))
    }
}

impl Roots {
    fn read(&self) -> Result<Option<RootCertStore>, String> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match self {
            Self::None => return Ok(None),
            Self::System => rustls_native_certs::load_native_certs().certs,
            Self::File(path) => certificates(path)?,
        });
        if roots.is_empty() {
            Err("sslrootcert has no certificate".into())
        } else {
            Ok(Some(roots))
        }
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    certificates.map_err(|error| unreadable(path, error))
}

fn unreadable(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot read {}: {error}", path.display())
}

/// rustls always checks both a certificate's issuer and its name. libpq checks the issuer if it
/// has roots, and the name for `verify-full` alone.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if let Some(roots) = &self.roots {
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
