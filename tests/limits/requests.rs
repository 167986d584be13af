//! Fuzzes every RPC of the real server, with messages made from the API's own descriptors.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fleetcoord::proto::DESCRIPTORS;
use futures_util::{StreamExt, stream};
use prost::Message;
use prost::bytes::{Buf, BufMut};
use prost::encoding::{self as wire, DecodeContext, WireType};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use crate::seeded;
use crate::support::Fleet;

const POLICY: &str = r#"
failures = { rest = "0s", block_for = "0s" }
arms."a:1" = { account = "x", aliases = ["a:one"] }
arms."b:1" = {}
lanes.research = { supply = true, refill = "Find topics." }
lanes.chores = { max_running = 50 }
"#;

const ODD_TEXTS: [&str; 18] = [
    "",
    " ",
    ":",
    "#",
    "\0",
    "\x1b[2J",
    "é",
    "İ",
    "\u{202e}",
    "task:",
    "lane:",
    "lane:chores/",
    "arm:",
    "account:",
    "research:",
    "bob#0",
    "-1",
    "18446744073709551615",
];
const ODD_NUMBERS: [i64; 10] = [
    0,
    -1,
    999_999_999,
    i32::MAX as i64,
    u32::MAX as i64,
    253_402_207_200,
    -377_705_023_201,
    316_224_000,
    i64::MAX,
    i64::MIN,
];
const ODD_FLOATS: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e9, f64::MAX, f64::INFINITY, f64::NAN];

/// Bytes that are sent as they are.
#[derive(Debug)]
struct Raw(Vec<u8>);

impl Message for Raw {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        buffer.put_slice(&self.0);
    }

    fn merge_field(
        &mut self,
        _: u32,
        _: WireType,
        _: &mut impl Buf,
        _: DecodeContext,
    ) -> Result<(), prost::DecodeError> {
        unreachable!("it is only sent")
    }

    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

struct Fuzzer {
    rng: StdRng,
    messages: BTreeMap<String, DescriptorProto>,
    made: u32,
}

impl Fuzzer {
    /// Most fields make sense, or no request would get past the first check.
    fn message(&mut self, name: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for field in self.messages[name].field.clone() {
            let count = match field.label() {
                Label::Repeated => self.rng.random_range(0..3),
                _ if field.proto3_optional() || field.r#type() == Type::Message => {
                    self.rng.random_range(0..2)
                }
                _ => 1,
            };
            (0..count).for_each(|_| self.field(&field, &mut bytes));
        }
        bytes
    }

    fn field(&mut self, field: &FieldDescriptorProto, bytes: &mut Vec<u8>) {
        let (tag, is_odd) = (field.number() as u32, self.rng.random_ratio(1, 8));
        match field.r#type() {
            Type::Message => wire::bytes::encode(tag, &self.message(field.type_name()), bytes),
            Type::String | Type::Bytes => {
                let text = if is_odd { self.odd_text() } else { self.text(field.name()) };
                wire::string::encode(tag, &text, bytes);
            }
            Type::Double if is_odd => wire::double::encode(tag, &self.pick(&ODD_FLOATS), bytes),
            Type::Double => wire::double::encode(tag, &self.rng.random(), bytes),
            Type::Bool => wire::bool::encode(tag, &self.rng.random_ratio(1, 5), bytes),
            _ if is_odd => wire::int64::encode(tag, &self.pick(&ODD_NUMBERS), bytes),
            _ => wire::int64::encode(tag, &self.rng.random_range(1..=3), bytes),
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn odd_text(&mut self) -> String {
        let times = self.pick(&[1, 1, 1, 43, 64, 128, 256, 10_000]);
        self.pick(&ODD_TEXTS).repeat(times)
    }

    fn text(&mut self, field: &str) -> String {
        let keys = ["k", "t000", "task:t001", "task:t002", "research:x", "lane:chores", "arm:a:1"];
        let choices: &[&str] = match field {
            "session" | "id" => {
                return format!("s{}", self.made / 100 + self.rng.random_range(0..4));
            }
            "key" | "keys" | "subject" => &keys,
            "task" => &["t000", "T001", "task:t002", "held", "held"],
            "arm" | "arms" | "ran" => &["a:1", "a:one", "b:1"],
            "agent" => &["bob", "Eve"],
            "lane" => &["research"],
            "pool" | "page_token" => &[""],
            "only" => &["todo", "ready"],
            _ => &["code", "x", "research"],
        };
        self.pick(choices).into()
    }
}

async fn call(channel: Channel, rpc: &str, request: Vec<u8>) -> Result<(), Status> {
    let mut grpc = tonic::client::Grpc::new(channel);
    grpc.ready().await.unwrap();
    let path = format!("/fleetcoord.v1.FleetService/{rpc}").parse().unwrap();
    let codec = tonic_prost::ProstCodec::<Raw, ()>::default();
    let request = Request::new(stream::iter([Raw(request)]));
    grpc.streaming(request, path, codec).await?.into_inner().message().await.map(drop)
}

#[test]
fn no_request_panics_the_server_or_leaves_a_store_that_it_cannot_load() {
    let fleet = Fleet::new().with_config(POLICY).with_tasks(20);
    let mut fleet = fleet.with_task("held", "state: waiting").started();
    let files = FileDescriptorSet::decode(DESCRIPTORS).unwrap().file;
    let rpcs: Vec<_> =
        files.iter().flat_map(|file| &file.service).flat_map(|it| &it.method).collect();
    let messages = files.iter().flat_map(|file| {
        let named =
            |it: &DescriptorProto| (format!(".{}.{}", file.package(), it.name()), it.clone());
        file.message_type.iter().map(named)
    });
    let mut fuzzer = Fuzzer { rng: seeded(), messages: messages.collect(), made: 0 };

    let socket = Endpoint::new(format!("unix:{}", fleet.home().socket().display())).unwrap();
    let served: BTreeSet<&str> = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let channel = socket.connect().await.unwrap();
        let calls = (0..6000).map(|_| {
            // The calls that a session makes come first, and have the most to go wrong.
            let among = if fuzzer.rng.random() { 7 } else { rpcs.len() };
            let rpc = fuzzer.pick(&rpcs[..among]);
            fuzzer.made += 1;
            let call = call(channel.clone(), rpc.name(), fuzzer.message(rpc.input_type()));
            // A call may have asked to wait for years.
            async move {
                match tokio::time::timeout(Duration::from_secs(3), call).await.ok()? {
                    Ok(()) => Some(rpc.name()),
                    Err(status) => {
                        let is_fault = matches!(status.code(), Code::Internal | Code::Unknown);
                        assert!(!is_fault, "{}: {status}", rpc.name());
                        (status.code() == Code::Unimplemented).then_some(rpc.name())
                    }
                }
            }
        });
        stream::iter(calls).buffer_unordered(32).filter_map(async |rpc| rpc).collect().await
    });
    assert_eq!(served, rpcs.iter().map(|rpc| rpc.name()).collect(), "some were always refused");

    fleet.cli("status").expect(0);
    fleet.restart();
    for view in ["sessions", "arms", "health", "events", "cooldown list"] {
        fleet.cli(view).expect(0);
    }
}
