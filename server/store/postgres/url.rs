//! A database's URL, read as libpq reads it.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, TargetSessionAttrs};

use super::tls::{self, Tls};
use crate::server::store::StoreError;

const DEFAULT_PORT: u16 = 5432;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// Where a PostgreSQL database is, and how to connect to it. It never shows the password.
#[derive(Clone)]
pub struct Database {
    pub(super) config: Config,
    pub(super) tls: Tls,
}

impl Database {
    /// No error quotes `url`, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, StoreError> {
        let is_postgres =
            |scheme: &str| ["postgres", "postgresql"].contains(&&*scheme.to_lowercase());
        let Some((_, rest)) = url.trim().split_once("://").filter(|(s, _)| is_postgres(s)) else {
            return Err(refusal("it must look like postgres://USER@HOST/DATABASE"));
        };
        // The parser would take part of such a password for a name, and it would be shown.
        if rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(['@', '/', '?'])) {
            return Err(refusal("in a name or password, write @ as %40, / as %2F and ? as %3F"));
        }

        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (tls_parameters, query) = split_query(query);
        let mut config: Config = format!("postgres://{address}?{query}").parse().map_err(
            |error: tokio_postgres::Error| refusal(error.source().unwrap_or(&error).to_string()),
        )?;
        apply_defaults(&mut config);
        if config.get_hosts().is_empty() {
            return Err(refusal("it names no host; for a Unix socket add ?host=/run/postgresql"));
        }
        let over_tcp = config.get_hosts().iter().any(|host| matches!(host, Host::Tcp(_)));
        Ok(Self { config, tls: Tls::new(&tls_parameters, over_tcp).map_err(refusal)? })
    }
}

/// Takes the parameters that [`Tls`] reads, decoded, out of a query.
fn split_query(query: &str) -> (BTreeMap<&str, String>, String) {
    let mut taken = BTreeMap::new();
    let mut left = Vec::new();
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        match parameter.split_once('=') {
            Some((name, value)) if tls::PARAMETERS.contains(&name) => {
                taken.insert(name, percent_decode_str(value).decode_utf8_lossy().into_owned());
            }
            _ => left.push(parameter),
        }
    }
    (taken, left.join("&"))
}

fn apply_defaults(config: &mut Config) {
    // Of several hosts, only the primary is of any use.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    if config.get_hosts().is_empty() {
        for address in config.get_hostaddrs().to_vec() {
            config.host(address.to_string());
        }
    }
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    if config.get_application_name().is_none() {
        config.application_name("fleetcoord");
    }
}

fn refusal(cause: impl Into<String>) -> StoreError {
    StoreError::Url(cause.into())
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports();
        let hosts = self.config.get_hosts().iter().enumerate().map(|(position, host)| {
            let port = ports.get(position).or(ports.first()).unwrap_or(&DEFAULT_PORT);
            match host {
                Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
                Host::Tcp(name) => format!("{name}:{port}"),
                Host::Unix(path) => format!("{}:{port}", path.display()),
            }
        });
        let user = self.config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        let name = self.config.get_dbname().unwrap_or_default();
        write!(f, "postgres://{user}{}/{name}", hosts.collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
