//! An archive's zip file, and the paths in it.

#![no_main]
#![allow(dead_code, reason = "it includes whole files of other crates")]

#[path = "../../../server/core/src/archives/package.rs"]
mod package;
mod refusal;

use std::fmt::Display;

use refusal::{Error, Result};

fn invalid_archive(cause: impl Display) -> Error {
    Error(cause.to_string())
}

fn too_large(limit: impl Display) -> Error {
    Error(limit.to_string())
}

fn check_inside(path: &str) {
    assert!(!path.starts_with('/') && !path.contains(['\\', '\0']), "{path:?}");
    assert!(path.split('/').all(|part| part != ".."), "{path:?}");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(path) = package::enclosed(&String::from_utf8_lossy(bytes)) {
        check_inside(&path);
    }
    if let Ok(files) = package::unpack(bytes) {
        assert!(files.contains_key(package::MANIFEST));
        files.keys().for_each(|path| check_inside(path));
    }
});
