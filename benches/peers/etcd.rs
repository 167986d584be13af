//! etcd, used as its own lock recipe uses it: one lease for each client, and one transaction to
//! take a key or to give it back.

use std::process::Command;

use anyhow::{Result, ensure};
use fleetcoord::proto::Codec;
use prost::{Message, Oneof};
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::transport::{Channel, Endpoint};

use crate::peer::{self, Peer};
use crate::support::load::Worker;
use crate::support::{free_address, sessions};

pub fn start() -> Result<Peer> {
    let (address, cluster) = (free_address()?, free_address()?);
    let flags = format!(
        "--data-dir data --log-level error \
         --listen-client-urls http://{address} --advertise-client-urls http://{address} \
         --listen-peer-urls http://{cluster} --initial-advertise-peer-urls http://{cluster} \
         --initial-cluster default=http://{cluster}"
    );
    Peer::start("etcd", &flags, address)
}

pub fn etcdctl_put(etcd: &Peer) -> Result<Command> {
    let mut command = Command::new(peer::program("etcdctl")?);
    command.env_clear().args(["--endpoints", &etcd.address, "put", "greeting", "hello"]);
    Ok(command)
}

pub struct Claimer {
    grpc: Grpc<Channel>,
    key: String,
    owner: String,
    lease: i64,
    revision: i64,
}

impl Claimer {
    pub async fn connect(etcd: &Peer, number: usize) -> Result<Self> {
        let channel = Endpoint::from_shared(format!("http://{}", etcd.address))?.connect().await?;
        let (key, owner) = (sessions::key(number), fleetcoord::client::new_session_id());
        let mut claimer = Self { grpc: Grpc::new(channel), key, owner, lease: 0, revision: 0 };
        let request = LeaseGrantRequest { ttl: 3600 };
        let granted: LeaseGrantResponse =
            claimer.call("/etcdserverpb.Lease/LeaseGrant", request).await?;
        Ok(Self { lease: granted.id, ..claimer })
    }

    pub async fn put(&mut self, key: String, value: String) -> Result<()> {
        self.call("/etcdserverpb.KV/Put", PutRequest { key, value, lease: 0 }).await
    }

    async fn write_if(&mut self, target: Target, then: RequestOp) -> Result<()> {
        let kind = match target {
            Target::CreateRevision(_) => 1,
            Target::Value(_) => 3,
        };
        let compare = Compare { kind, key: self.key.clone(), target: Some(target) };
        let request = TxnRequest { compare: vec![compare], success: vec![then] };
        let reply: TxnResponse = self.call("/etcdserverpb.KV/Txn", request).await?;
        ensure!(reply.succeeded && reply.header.revision > self.revision, "{reply:?}");
        self.revision = reply.header.revision;
        Ok(())
    }

    async fn call<A: Message + Default + 'static>(
        &mut self,
        path: &'static str,
        request: impl Message + 'static,
    ) -> Result<A> {
        self.grpc.ready().await?;
        let (request, path) = (tonic::Request::new(request), PathAndQuery::from_static(path));
        Ok(self.grpc.unary(request, path, Codec::default()).await?.into_inner())
    }
}

impl Worker for Claimer {
    async fn take(&mut self) -> Result<()> {
        let put =
            PutRequest { key: self.key.clone(), value: self.owner.clone(), lease: self.lease };
        self.write_if(Target::CreateRevision(0), RequestOp { put: Some(put), delete: None }).await
    }

    async fn give_back(&mut self) -> Result<()> {
        let delete = Some(DeleteRangeRequest { key: self.key.clone() });
        self.write_if(Target::Value(self.owner.clone()), RequestOp { put: None, delete }).await
    }
}

// The fields of etcd's `rpc.proto` that are used here. Its client crate would need protoc.

#[derive(Message)]
struct LeaseGrantRequest {
    #[prost(int64, tag = 1)]
    ttl: i64,
}

#[derive(Message)]
struct LeaseGrantResponse {
    #[prost(int64, tag = 2)]
    id: i64,
}

#[derive(Message)]
struct TxnRequest {
    #[prost(message, repeated, tag = 1)]
    compare: Vec<Compare>,
    #[prost(message, repeated, tag = 2)]
    success: Vec<RequestOp>,
}

/// A test for equality.
#[derive(Message)]
struct Compare {
    #[prost(int32, tag = 2)]
    kind: i32,
    #[prost(string, tag = 3)]
    key: String,
    #[prost(oneof = "Target", tags = "5, 7")]
    target: Option<Target>,
}

#[derive(Oneof)]
enum Target {
    #[prost(int64, tag = 5)]
    CreateRevision(i64),
    #[prost(string, tag = 7)]
    Value(String),
}

#[derive(Message)]
struct RequestOp {
    #[prost(message, optional, tag = 2)]
    put: Option<PutRequest>,
    #[prost(message, optional, tag = 3)]
    delete: Option<DeleteRangeRequest>,
}

#[derive(Message)]
struct PutRequest {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 2)]
    value: String,
    #[prost(int64, tag = 3)]
    lease: i64,
}

#[derive(Message)]
struct DeleteRangeRequest {
    #[prost(string, tag = 1)]
    key: String,
}

#[derive(Message)]
struct TxnResponse {
    #[prost(message, required, tag = 1)]
    header: ResponseHeader,
    #[prost(bool, tag = 2)]
    succeeded: bool,
}

#[derive(Message)]
struct ResponseHeader {
    #[prost(int64, tag = 3)]
    revision: i64,
}
