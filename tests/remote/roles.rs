//! Who may call what. The RPCs come from the descriptors, so a new one is tested at once.

use fleetcoord::proto::DESCRIPTORS;
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::client::Grpc;
use tonic::transport::Channel;
use tonic::{Code, Request};
use tonic_prost::ProstCodec;

use crate::{Away, remote};

const FOR_AGENTS: [&str; 8] =
    ["Select", "Claim", "Renew", "Release", "Report", "Attach", "Grade", "SetSupply"];

fn every_rpc() -> Vec<String> {
    let sets = [
        DESCRIPTORS,
        tonic_health::pb::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
        tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
    ];
    let mut paths = Vec::new();
    for file in sets.into_iter().flat_map(|set| FileDescriptorSet::decode(set).unwrap().file) {
        for service in &file.service {
            let service_path = format!("/{}.{}", file.package(), service.name());
            paths.extend(service.method.iter().map(|it| format!("{service_path}/{}", it.name())));
        }
    }
    assert!(paths.contains(&"/fleetcoord.v1.FleetService/Reload".into()));
    paths
}

/// Sends one empty message, which every RPC can decode, and tells how the call began.
async fn call(channel: &Channel, path: &str, authorization: Option<&str>) -> Code {
    let mut request = Request::new(tokio_stream::once(()));
    if let Some(header) = authorization {
        request.metadata_mut().insert("authorization", header.parse().unwrap());
    }
    let mut grpc = Grpc::new(channel.clone());
    grpc.ready().await.unwrap();
    let codec = ProstCodec::<(), ()>::default();
    let response = grpc.streaming(request, path.parse().unwrap(), codec).await;
    response.map_or_else(|status| status.code(), |_| Code::Ok)
}

#[tokio::test]
async fn every_rpc_refuses_a_missing_or_wrong_token() {
    let fleet = remote::fleet("").started();
    let channel = remote::channel(&fleet, &fleet.address()).await;
    let right = remote::token("admin");
    let wrong = [
        format!("Bearer {}", remote::token("nobody")),
        format!("Bearer {}", &right[..right.len() - 1]),
        format!("Bearer {right}-"),
        format!("Bearer {}", right.to_uppercase()),
        format!("Basic {right}"),
        "Bearer ".into(),
        right.clone(),
    ];
    // A good call first: what one call showed must not carry over to the next on its connection.
    let status = "/fleetcoord.v1.FleetService/GetStatus";
    assert_eq!(call(&channel, status, Some(&format!("bearer  {right}"))).await, Code::Ok);
    for path in every_rpc() {
        for header in wrong.iter().map(|header| Some(header.as_str())).chain([None]) {
            assert_eq!(call(&channel, &path, header).await, Code::Unauthenticated, "{path}");
        }
    }
}

#[tokio::test]
async fn every_rpc_needs_its_role_and_no_more() {
    let fleet = remote::fleet("").started();
    let channel = remote::channel(&fleet, &fleet.address()).await;
    for path in every_rpc() {
        let method = path.rsplit_once('/').unwrap().1;
        let is_view = path.starts_with("/grpc.")
            || ["Check", "Why", "WatchEvents"].contains(&method)
            || ["Get", "List"].iter().any(|verb| method.starts_with(verb));
        let is_for_agents = is_view || FOR_AGENTS.contains(&method);
        for (name, may) in [("read", is_view), ("bob", is_for_agents), ("admin", true)] {
            let header = format!("Bearer {}", remote::token(name));
            let code = call(&channel, &path, Some(&header)).await;
            assert_eq!(code != Code::PermissionDenied, may, "{name} got {code:?} from {path}");
            assert_ne!(code, Code::Unauthenticated, "{path}");
        }
    }
}

#[tokio::test]
async fn an_rpc_that_the_table_does_not_name_is_for_admins() {
    let fleet = remote::fleet("").started();
    let channel = remote::channel(&fleet, &fleet.address()).await;
    for path in ["/fleetcoord.v1.FleetService/GetNew", "/other.Service/GetStatus", "/"] {
        for (name, code) in [("bob", Code::PermissionDenied), ("admin", Code::Unimplemented)] {
            let header = format!("Bearer {}", remote::token(name));
            assert_eq!(call(&channel, path, Some(&header)).await, code, "{path}");
        }
    }
}

#[test]
fn a_refused_command_names_the_cause_and_changes_nothing() {
    let fleet = remote::fleet("").started();
    fleet.cli_as("bob", "pause").expect(1).says("needs the admin role");
    fleet.cli_as("read", "claim a").expect(1).says("needs the agent role");
    let no_token = format!("--addr {} --ca-file ca.crt pause", fleet.address());
    fleet.cli(&no_token).expect(1).says("needs a bearer token").says("--token-file");

    assert_eq!(fleet.json("status")["paused"], false);
    assert!(fleet.list("claims").is_empty());
    fleet.cli_as("admin", "pause").expect(0);
    assert_eq!(fleet.json("status")["paused"], true);
}
