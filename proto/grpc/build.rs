use std::{env, error::Error, fs, path::Path};

use prost::Message;
use prost_types::FileDescriptorSet;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=build.rs");
    let mut descriptors = FileDescriptorSet::decode(tarn_proto::DESCRIPTORS)?;
    tonic_prost_build::configure()
        .extern_path(".tarn.v1", "::tarn_proto")
        .compile_fds(descriptors.clone())?;
    // Comments and positions would be more than half of the pool's memory, and of the time to build it.
    descriptors.file.iter_mut().for_each(|file| file.source_code_info = None);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("bare_descriptors.bin"), descriptors.encode_to_vec())?;
    Ok(())
}
