const PUBLIC_PROTOS: &str = "../../../proto";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=tarn");
    println!("cargo:rerun-if-changed={PUBLIC_PROTOS}/tarn");
    tonic_prost_build::configure()
        .extern_path(".tarn.v1", "::tarn_proto")
        .btree_map(".")
        .skip_debug([".tarn.worker.v1.Database", ".tarn.worker.v1.Fetcher", ".tarn.worker.v1.Location"])
        .compile_fds(protox::compile(["tarn/worker/v1/worker.proto"], [".", PUBLIC_PROTOS])?)?;
    Ok(())
}
