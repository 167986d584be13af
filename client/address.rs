//! Where a server listens.

use std::fmt;
use std::net::IpAddr;
use std::path::{self, Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use tonic::transport::{ClientTlsConfig, Endpoint, Uri};

use super::error::root_cause;
use super::home::check_socket_path;
use super::{Error, Result};

/// Over TCP, silence for this long means that the peer is frozen or cut off.
pub(super) const SILENCE: Duration = Duration::from_secs(3);

/// How long a server that has accepted a connection may take to get to it. Beginning again sooner
/// would only add to its queue.
pub(super) const HANDSHAKE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Address {
    Socket(PathBuf),
    Tls(Uri),
    Loopback(Uri),
}

impl Address {
    pub fn list(text: &str) -> Result<Vec<Self>> {
        text.trim().trim_end_matches(',').split(',').map(str::parse).collect()
    }

    pub fn socket(&self) -> Option<&Path> {
        match self {
            Self::Socket(path) => Some(path),
            _ => None,
        }
    }

    /// `tls` is asked only for an address that needs it, as roots are slow to load.
    pub fn endpoint(&self, tls: impl FnOnce() -> Result<ClientTlsConfig>) -> Result<Endpoint> {
        let tcp = |uri: &Uri| {
            Endpoint::from(uri.clone())
                .connect_timeout(SILENCE)
                .http2_keep_alive_interval(SILENCE / 2)
                .keep_alive_timeout(SILENCE)
        };
        let endpoint = match self {
            Self::Socket(path) => {
                check_socket_path(path).map_err(|error| Error::Setup(error.to_string()))?;
                Endpoint::from_shared(format!("unix://{}", path.display()))
            }
            Self::Tls(uri) => {
                tcp(uri).tls_config(tls()?.domain_name(host(uri)).timeout(2 * HANDSHAKE))
            }
            Self::Loopback(uri) => Ok(tcp(uri)),
        };
        endpoint.map_err(|error| Error::Setup(format!("cannot use {self}: {}", root_cause(&error))))
    }
}

fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

impl FromStr for Address {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let unreadable = || {
            Error::Setup(format!(
                "{text:?} is not an address: write unix:PATH or https://HOST:PORT"
            ))
        };
        if let Some(path) = text.strip_prefix("unix://").or(text.strip_prefix("unix:")) {
            return path::absolute(path).map(Self::Socket).map_err(|_| unreadable());
        }
        let uri: Uri = text.parse().map_err(|_| unreadable())?;
        match uri.scheme_str() {
            Some("https") => Ok(Self::Tls(uri)),
            Some("http") if is_loopback(host(&uri)) => Ok(Self::Loopback(uri)),
            Some("http") => Err(Error::Setup(format!(
                "{text} would send the token in the clear: beyond loopback, use https://"
            ))),
            _ => Err(unreadable()),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Socket(path) => write!(f, "unix:{}", path.display()),
            Self::Tls(uri) | Self::Loopback(uri) => {
                f.write_str(uri.to_string().trim_end_matches('/'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_as_people_type_it() {
        let list = Address::list(" unix:///run/f.sock, HTTPS://a.example:7/ ,http://[::1]:7,");
        let shown: Vec<_> = list.unwrap().iter().map(Address::to_string).collect();
        assert_eq!(shown, ["unix:/run/f.sock", "https://a.example:7", "http://[::1]:7"]);
    }

    #[test]
    fn plain_http_is_only_for_loopback() {
        for text in ["http://a.example:7", "http://127.0.0.1.example:7", "http://192.0.2.1:7"] {
            assert!(Address::list(text).unwrap_err().to_string().contains("use https://"));
        }
    }

    #[test]
    fn anything_else_is_told_the_forms() {
        for text in ["", "host:7", "/run/f.sock", "unix:", "ftp://host"] {
            assert!(Address::list(text).unwrap_err().to_string().contains("unix:PATH"), "{text}");
        }
    }
}
