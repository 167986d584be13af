//! Tokens and a certificate for a [`Fleet`], and the ways to reach it over TCP.
//!
//! Use it beside `support`. A token's name is its file's: `admin`, `read`, `alice` and `bob`, the
//! last two tied to the agents of those names.

#![allow(dead_code, reason = "each test target uses a part")]

use std::net::TcpListener;

use fleetcoord::client::{Client, Options};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tonic::Request;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};

use crate::support::{Fleet, Process, until_some};

pub const TLS: &str = "[listen]\ncert_file = 'server.crt'\nkey_file = 'server.key'\n";
pub const TOKENS: &str = "
    [[listen.tokens]]\nfile = 'admin.token'\nrole = 'admin'
    [[listen.tokens]]\nfile = 'read.token'\nrole = 'read'
    [[listen.tokens]]\nfile = 'alice.token'\nrole = 'agent'\nagent = 'alice'
    [[listen.tokens]]\nfile = 'bob.token'\nrole = 'agent'\nagent = 'Bob'
";

/// A fleet with `config`, that will listen with TLS on a free port of loopback.
pub fn fleet(config: &str) -> Fleet {
    let fleet = Fleet::new().with_config(&format!("{config}\n{TLS}{TOKENS}"));
    for name in ["admin", "read", "alice", "bob"] {
        fleet.write(&format!("{name}.token"), &format!("{}\n", token(name)));
    }
    issue_certificate(&fleet);
    fleet.with_serve_flags("--listen 127.0.0.1:0")
}

/// Has each start of the server listen on one port. It is below those that the system hands out,
/// so other tests do not take it while the server is down.
pub fn on_lasting_port(fleet: Fleet) -> Fleet {
    let address = until_some("a port is free", || {
        TcpListener::bind(("127.0.0.1", rand::random_range(12_000..32_000))).ok()?.local_addr().ok()
    });
    fleet.with_serve_flags(&format!("--listen {address}"))
}

pub fn token(name: &str) -> String {
    format!("secret-{name:-<40}")
}

/// Writes a new `ca.crt`, and a `server.crt` and `server.key` for loopback that it vouches for.
pub fn issue_certificate(fleet: &Fleet) {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    fleet.write("ca.crt", &authority.pem());
    fleet.write("server.crt", &params.signed_by(&key, &authority).unwrap().pem());
    fleet.write("server.key", &key.serialize_pem());
}

/// The address that a server's log says it listens on.
#[track_caller]
pub fn address(server: &Process) -> String {
    until_some("the server listens on TCP", || {
        Some(server.stderr().split_once("listening on ")?.1.split_once('\n')?.0.into())
    })
}

/// The flags of a command on another host, which has a home of its own.
pub fn flags(address: &str, name: &str) -> String {
    format!("--home away --addr {address} --token-file {name}.token --ca-file ca.crt")
}

pub fn client(fleet: &Fleet, address: &str, name: &str) -> Client {
    Client::new(Options {
        home: Some(fleet.path("away")),
        addr: Some(address.into()),
        token_file: Some(fleet.path(&format!("{name}.token"))),
        ca_file: Some(fleet.path("ca.crt")),
        on_warning: None,
    })
    .unwrap()
}

/// A bare connection, which neither retries nor adds a token.
pub async fn channel(fleet: &Fleet, address: &str) -> Channel {
    let authority = Certificate::from_pem(std::fs::read(fleet.path("ca.crt")).unwrap());
    let tls = ClientTlsConfig::new().ca_certificate(authority);
    let endpoint = Endpoint::from_shared(address.to_owned()).unwrap();
    endpoint.tls_config(tls).unwrap().connect().await.unwrap()
}

pub fn signed<T>(name: &str, message: T) -> Request<T> {
    let mut request = Request::new(message);
    let header = format!("Bearer {}", token(name)).parse().unwrap();
    request.metadata_mut().insert("authorization", header);
    request
}
