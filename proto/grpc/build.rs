use prost::Message;
use prost_types::FileDescriptorSet;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    tonic_prost_build::configure()
        .extern_path(".tarn.v1", "::tarn_proto")
        .compile_fds(FileDescriptorSet::decode(tarn_proto::DESCRIPTORS)?)?;
    Ok(())
}
