//! Compiles `proto/` with protox, so that nobody needs protoc, and says how to link the binary.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;
use protox::prost_reflect::prost_types::field_descriptor_proto::Type;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto/fleetcoord");
    link_for_a_quick_start()?;
    compile_protos()
}

/// Loading is most of what a command costs. At a fixed address the binary needs no relocating, and
/// with the unwinder inside it, one library fewer.
fn link_for_a_quick_start() -> Result<(), Box<dyn Error>> {
    if env::var("TARGET")?.ends_with("-linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    }
    Ok(())
}

fn compile_protos() -> Result<(), Box<dyn Error>> {
    let descriptors = protox::compile(["fleetcoord/v1/fleet.proto"], ["proto"])?;
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out_dir.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let mut builder = tonic_prost_build::configure()
        .build_server(env::var_os("CARGO_FEATURE_SERVER").is_some())
        .codec_path("crate::proto::Codec")
        .btree_map(".")
        .compile_well_known_types(true)
        .extern_path(".google.protobuf.Timestamp", "crate::proto::Timestamp")
        .extern_path(".google.protobuf.Duration", "crate::proto::Duration")
        .type_attribute(".fleetcoord", "#[derive(serde::Serialize)]");

    // prost holds an enum as a number. In JSON it is a word.
    let ours = descriptors.file.iter().filter(|file| file.package() == "fleetcoord.v1");
    for message in ours.flat_map(|file| &file.message_type) {
        for field in message.field.iter().filter(|field| field.r#type() == Type::Enum) {
            let enumeration = field.type_name().trim_start_matches(".fleetcoord.v1.");
            builder = builder.field_attribute(
                format!(".fleetcoord.v1.{}.{}", message.name(), field.name()),
                format!("#[serde(serialize_with = \"crate::proto::word::<{enumeration}, _>\")]"),
            );
        }
    }
    Ok(builder.compile_fds(descriptors)?)
}
