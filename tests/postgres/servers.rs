//! Several real servers on one database, each with a checkout and a home of its own.

use std::fs;
use std::time::Duration;

use fleetcoord::client::Client;
use tokio::runtime::Runtime;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::postgres::Cluster;
use crate::remote;
use crate::support::{Fleet, Output, until, until_some};

pub struct Servers {
    /// Commands run in the first one's workspace.
    pub hosts: Vec<Fleet>,
    pub addresses: Vec<String>,
    pub database: Cluster,
    pub runtime: Runtime,
}

impl Servers {
    /// Starts them in order, so the first leads. Each comes from [`remote::fleet`].
    pub fn start(hosts: impl IntoIterator<Item = Fleet>) -> Self {
        let (database, runtime) = (Cluster::new(), Runtime::new().unwrap());
        let mut this = Self { hosts: Vec::new(), addresses: Vec::new(), database, runtime };
        for host in hosts {
            let url = this.database.url();
            let mut host = remote::on_lasting_port(host).with_variable("FLEETCOORD_STORE", &url);
            if let Some(first) = this.hosts.first() {
                for file in ["ca.crt", "server.crt", "server.key"] {
                    fs::copy(first.path(file), host.path(file)).unwrap();
                }
            }
            host.launch();
            this.addresses.push(remote::address(host.server()));
            this.hosts.push(host);
            this.leader();
        }
        for standby in &this.hosts[1..] {
            until("it stands by", || standby.server().stderr().contains("standing by"));
        }
        this
    }

    /// The flags of a command that is given every address.
    pub fn flags(&self, name: &str) -> String {
        remote::flags(&self.addresses.join(","), name)
    }

    #[track_caller]
    pub fn cli(&self, name: &str, line: &str) -> Output {
        self.hosts[0].cli(&format!("{} {line}", self.flags(name)))
    }

    pub fn client(&self, name: &str) -> Client {
        remote::client(&self.hosts[0], &self.addresses.join(","), name)
    }

    pub async fn channel(&self, host: usize) -> Channel {
        remote::channel(&self.hosts[0], &self.addresses[host]).await
    }

    /// What a running server's health service says, unless it is slow to.
    pub fn health(&self, host: usize) -> Option<ServingStatus> {
        let check = async {
            let request = remote::signed("read", HealthCheckRequest::default());
            let reply = HealthClient::new(self.channel(host).await).check(request).await;
            reply.unwrap().into_inner().status()
        };
        let limit = Duration::from_secs(5);
        self.runtime.block_on(async { tokio::time::timeout(limit, check).await.ok() })
    }

    /// Waits until one server says that it leads, and all others that they do not.
    #[track_caller]
    pub fn leader(&self) -> usize {
        until_some("there is one leader", || {
            let all: Option<Vec<_>> = (0..self.hosts.len()).map(|host| self.health(host)).collect();
            let leads = |(_, health): &(usize, ServingStatus)| *health == ServingStatus::Serving;
            match all?.into_iter().enumerate().filter(leads).collect::<Vec<_>>()[..] {
                [(leader, _)] => Some(leader),
                _ => None,
            }
        })
    }

    /// Starts a killed server again, on its old address.
    pub fn revive(&mut self, host: usize) {
        self.hosts[host].launch();
        assert_eq!(remote::address(self.hosts[host].server()), self.addresses[host]);
    }
}
