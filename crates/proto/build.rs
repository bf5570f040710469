//! Makes the stubs, with protox in place of protoc.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use prost::Message;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(["nivid/v1/nivid.proto"], ["proto"])?;
    let directory = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(
        directory.join("descriptors.bin"),
        descriptors.encode_to_vec(),
    )?;
    tonic_prost_build::configure()
        .build_transport(false)
        .btree_map(".")
        .extern_path(".nivid.v1.Batch", "crate::Batch")
        .compile_fds(descriptors)?;
    Ok(())
}
