//! The gRPC clients and servers of Tarn's API, and its JSON form.

use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage, ReflectMessage, SerializeOptions};

include!(concat!(env!("OUT_DIR"), "/tarn.v1.rs"));

/// The domain of every `ErrorInfo` that Tarn sends.
pub const ERROR_DOMAIN: &str = "tarn";

/// The largest request that a server accepts.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;

/// Every service and message of the API, without their comments.
pub static DESCRIPTOR_POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    const BARE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bare_descriptors.bin"));
    DescriptorPool::decode(BARE).expect("the build wrote valid descriptors")
});

/// A message in protobuf's JSON mapping, with the protos' own field names. Zeros and empty lists
/// are written out, so that scripts need no special case for them. Maps are sorted by key.
pub fn to_json(message: &DynamicMessage) -> serde_json::Result<serde_json::Value> {
    let options = SerializeOptions::new().use_proto_field_name(true).skip_default_fields(false);
    let mut json = message.serialize_with_options(serde_json::value::Serializer, &options)?;
    tarn_proto::json::sort_maps(&mut json, message.descriptor().full_name());
    Ok(json)
}
