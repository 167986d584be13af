//! The dashboard's flags, which `serve` and `demo` share.

use std::ffi::OsString;
use std::path::PathBuf;

use fleetcoord::server::web::Options;

#[derive(clap::Args)]
#[command(next_help_heading = "Dashboard")]
pub struct WebFlags {
    /// Serve the dashboard and /metrics at HOST:PORT, or at PORT on loopback
    #[arg(long, value_name = "ADDR")]
    web: Option<String>,
    /// Answer to this host name too; can be repeated
    #[arg(long, value_name = "NAME", requires = "web", value_delimiter = ',')]
    web_host: Vec<String>,
    /// Ask viewers for the token in this file; required beyond loopback
    #[arg(long, value_name = "FILE", requires = "web")]
    web_token_file: Option<PathBuf>,
}

impl WebFlags {
    pub fn options(self) -> Option<Options> {
        Some(Options { address: self.web?, hosts: self.web_host, token_file: self.web_token_file })
    }

    /// The same flags, for another process.
    pub fn arguments(self) -> Option<Vec<OsString>> {
        let Options { address, hosts, token_file } = self.options()?;
        let hosts = hosts.into_iter().map(|host| ["--web-host".into(), host.into()]);
        let token = token_file.map(|file| ["--web-token-file".into(), file.into()]);
        Some(
            [["--web".into(), address.into()]]
                .into_iter()
                .chain(hosts)
                .chain(token)
                .flatten()
                .collect(),
        )
    }
}
