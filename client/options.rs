//! How a client finds its server and proves who it is.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, ClientTlsConfig};

use super::address::Address;
use super::home::SOCKET_NAME;
use super::{Error, Home, Result};

/// What is left out comes from the environment, where an empty variable counts as unset.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Else `FLEETCOORD_HOME`, else the user's state directory.
    pub home: Option<PathBuf>,
    /// `unix:PATH` or `https://HOST:PORT`, several separated by commas. Else `FLEETCOORD_ADDR`,
    /// else the socket in the home.
    pub addr: Option<String>,
    /// A file with the bearer token for TCP. Else `FLEETCOORD_TOKEN_FILE`.
    pub token_file: Option<PathBuf>,
    /// A PEM file of the authorities to trust. Else `FLEETCOORD_CA_FILE`, else the system's.
    pub ca_file: Option<PathBuf>,
    /// Hears of trouble that does not fail a call. By default, `tracing` does.
    pub on_warning: Option<fn(&str)>,
}

/// [`Options`] with the gaps filled and the paths made absolute.
#[derive(Debug)]
pub(super) struct Settings {
    pub home: Home,
    pub addresses: Vec<Address>,
    token_file: Option<PathBuf>,
    ca_file: Option<PathBuf>,
    pub warn: fn(&str),
}

impl Settings {
    pub fn resolve(options: Options) -> Result<Self> {
        let addr =
            options.addr.or_else(|| Some(variable("FLEETCOORD_ADDR")?.display().to_string()));
        let addresses = addr.as_deref().map(Address::list).transpose()?;
        let home = (options.home.or_else(|| variable("FLEETCOORD_HOME").map(PathBuf::from)))
            .or_else(|| home_around(addresses.as_deref()?));
        let home = Home::resolve(home).map_err(|error| Error::Setup(error.to_string()))?;
        let file = |given: Option<PathBuf>, name| {
            let path = given.or_else(|| variable(name).map(PathBuf::from))?;
            Some(path::absolute(&path).unwrap_or(path))
        };
        Ok(Self {
            addresses: addresses.unwrap_or_else(|| vec![Address::Socket(home.socket())]),
            home,
            token_file: file(options.token_file, "FLEETCOORD_TOKEN_FILE"),
            ca_file: file(options.ca_file, "FLEETCOORD_CA_FILE"),
            warn: options.on_warning.unwrap_or(|warning| tracing::warn!("{warning}")),
        })
    }

    /// Whether the server is on this machine, where no partition can hide it.
    pub fn is_local(&self) -> bool {
        matches!(self.addresses[..], [Address::Socket(_)])
    }

    fn uses_home_socket(&self) -> bool {
        self.addresses == [Address::Socket(self.home.socket())]
    }

    fn address_list(&self) -> String {
        self.addresses.iter().map(Address::to_string).collect::<Vec<_>>().join(",")
    }

    pub fn authorization(&self) -> Result<Option<AsciiMetadataValue>> {
        let Some(file) = self.token_file.as_deref().filter(|_| !self.is_local()) else {
            return Ok(None);
        };
        let text = read("token", file)?;
        let token = text.trim_start_matches('\u{feff}').trim();
        match format!("Bearer {token}").parse::<AsciiMetadataValue>() {
            Ok(mut header) if !token.is_empty() => {
                header.set_sensitive(true);
                Ok(Some(header))
            }
            _ => Err(Error::Setup(format!("{} must hold one token on one line", file.display()))),
        }
    }

    pub fn tls(&self) -> Result<ClientTlsConfig> {
        let tls = ClientTlsConfig::new();
        Ok(match &self.ca_file {
            Some(file) => tls.ca_certificate(Certificate::from_pem(read("CA", file)?)),
            None => tls.with_native_roots(),
        })
    }

    pub fn no_server(&self, cause: String) -> Error {
        let advice = if !self.uses_home_socket() {
            "Check --addr or FLEETCOORD_ADDR, and that `fleetcoord serve` is running there.".into()
        } else if Home::resolve(None).is_ok_and(|usual| usual == self.home) {
            "Start one with `fleetcoord serve`.".into()
        } else {
            format!("Start one with `fleetcoord serve --home {}`.", self.home.path().display())
        };
        Error::NoServer { address: self.address_list(), cause, advice }
    }

    pub fn environment(&self) -> [(&'static str, Option<OsString>); 4] {
        [
            ("FLEETCOORD_HOME", Some(self.home.path().into())),
            ("FLEETCOORD_ADDR", (!self.uses_home_socket()).then(|| self.address_list().into())),
            ("FLEETCOORD_TOKEN_FILE", self.token_file.clone().map(Into::into)),
            ("FLEETCOORD_CA_FILE", self.ca_file.clone().map(Into::into)),
        ]
    }
}

/// The home that a lone socket lies in. Reports must wait where that server looks for them.
fn home_around(addresses: &[Address]) -> Option<PathBuf> {
    let [address] = addresses else { return None };
    address.socket().filter(|socket| socket.ends_with(SOCKET_NAME))?.parent().map(Path::to_owned)
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn read(what: &str, file: &Path) -> Result<String> {
    fs::read_to_string(file).map_err(|error| {
        Error::Setup(format!("cannot read the {what} file {}: {error}", file.display()))
    })
}
