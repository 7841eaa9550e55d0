//! Which RPC a path names.

use std::{collections::HashMap, sync::LazyLock};

use prost_reflect::MethodDescriptor;
use tarn_grpc::DESCRIPTOR_POOL;

static BY_PATH: LazyLock<HashMap<String, MethodDescriptor>> = LazyLock::new(|| {
    let mut by_path = HashMap::new();
    for service in DESCRIPTOR_POOL.services() {
        for method in service.methods() {
            by_path.insert(format!("/{}/{}", service.full_name(), method.name()), method);
        }
    }
    by_path
});

pub fn method_at(path: &str) -> Option<&'static MethodDescriptor> {
    BY_PATH.get(path)
}
