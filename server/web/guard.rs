//! Who may look, and what a browser may do with what it is sent.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::*;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::Options;
use crate::server::secret::Secret;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Guard {
    /// A page on another site can point its own name at this address, but not change `Host`.
    hosts: Vec<String>,
    token: Option<Secret>,
}

impl Guard {
    pub fn new(options: &Options, host: &str, ip: IpAddr) -> Result<Self> {
        ensure!(
            ip.to_canonical().is_loopback() || options.token_file.is_some(),
            "--web {} is beyond loopback, so it needs --web-token-file FILE",
            options.address
        );
        let names = ["localhost", "127.0.0.1", "[::1]", host].into_iter();
        let hosts = names.chain(options.hosts.iter().map(String::as_str)).map(|name| {
            host_of(name.trim()).with_context(|| {
                format!("--web-host {name:?} is no name such as fleet.example.org")
            })
        });
        let token = options.token_file.as_deref().map(|file| {
            Secret::read(file)
                .with_context(|| format!("cannot use the token in {}", file.display()))
        });
        Ok(Self { hosts: hosts.collect::<Result<_>>()?, token: token.transpose()? })
    }

    fn knows_host(&self, headers: &HeaderMap) -> bool {
        let host = headers.get(HOST).and_then(|host| host_of(host.to_str().ok()?));
        host.is_some_and(|host| self.hosts.contains(&host))
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        self.token.is_none_or(|token| {
            offered_token(headers)
                .is_some_and(|offered| Secret::of(offered.trim().as_bytes()) == token)
        })
    }
}

/// Leaves out the port, which a tunnel or a proxy changes.
fn host_of(authority: &str) -> Option<String> {
    let authority: Authority = authority.parse().ok()?;
    Some(authority.host().trim_end_matches('.').to_lowercase())
}

/// Prometheus sends a bearer token. A browser asks for a password, and sends that.
fn offered_token(headers: &HeaderMap) -> Option<String> {
    let (scheme, credentials) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match &*scheme.to_lowercase() {
        "bearer" => Some(credentials.into()),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(credentials.trim()).ok()?).ok()?;
            Some(pair.split_once(':')?.1.into())
        }
        _ => None,
    }
}

pub async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let response = if !guard.knows_host(request.headers()) {
        let message = "This server was not told of that host name. Add it with --web-host NAME.\n";
        (StatusCode::FORBIDDEN, message).into_response()
    } else if !guard.admits(request.headers()) {
        let message = "This needs the token from --web-token-file: as the password, with any user \
            name, or as a bearer token.\n";
        let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="fleetcoord""#)];
        (StatusCode::UNAUTHORIZED, challenge, message).into_response()
    } else {
        next.run(request).await
    };
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
    ];
    (headers, response).into_response()
}
