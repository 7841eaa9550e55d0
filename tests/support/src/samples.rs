//! Files that others wrote, which are not kept in the repository.

use std::path::{Path, PathBuf};

/// A path under `TARN_TEST_SAMPLES`, or else under `shared` beside the checkout.
pub fn sample(path: &str) -> PathBuf {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let found = std::env::var_os("TARN_TEST_SAMPLES").map_or(beside, PathBuf::from).join(path);
    assert!(found.exists(), "set TARN_TEST_SAMPLES to a folder that holds {path}");
    found
}
