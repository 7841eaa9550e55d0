//! What the audit log says of an RPC. Only names are taken from its request.

use prost::Name;
use prost_reflect::{DynamicMessage, ReflectMessage, Value};
use tarn_core::{Call, Caller, Target};
use tarn_grpc::DESCRIPTOR_POOL;
use tarn_proto::{Asset, Schema, names};

pub fn call_of<T: Name + 'static>(caller: &Caller, request: &T) -> Call {
    let (action, encoded) = (T::NAME.trim_end_matches("Request"), request.encode_to_vec());
    Call::new(caller.clone(), action, move || {
        let descriptor = DESCRIPTOR_POOL.get_message_by_name(&T::full_name());
        let request = descriptor.and_then(|it| DynamicMessage::decode(it, encoded.as_slice()).ok());
        request.map(|request| target_of(action, &request)).unwrap_or_default()
    })
}

fn text(message: &DynamicMessage, field: &str) -> Option<String> {
    let value = message.get_field_by_name(field)?;
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The first of these fields that holds a resource name.
fn resource_name(message: &DynamicMessage, fields: &[&str]) -> Option<String> {
    fields.iter().filter_map(|field| text(message, field)).find(|name| name.starts_with("metalakes/"))
}

/// The field such as `catalog_id` or `new_catalog_id`: what stands before `_id`, and its value.
fn given_id(request: &DynamicMessage) -> Option<(String, String)> {
    request.fields().find_map(|(field, value)| {
        Some((field.name().strip_suffix("_id")?.to_owned(), value.as_str()?.to_owned()))
    })
}

fn collection_of(noun: &str) -> String {
    match noun {
        "api_key" => "apiKeys".into(),
        "policy" => "policies".into(),
        _ => format!("{noun}s"),
    }
}

/// What a create adds to its parent's name.
fn created(request: &DynamicMessage) -> Option<String> {
    if let Some((noun, id)) = given_id(request) {
        return Some(format!("{}/{}", collection_of(&noun), names::escape(&id)));
    }
    let body = request.fields().find_map(|(_, value)| value.as_message())?;
    match body.descriptor().name() {
        "Schema" => {
            let path = body.transcode_to::<Schema>().ok()?.path;
            let levels: Vec<String> = path.iter().map(|level| names::escape(level).to_string()).collect();
            Some(format!("schemas/{}", levels.join(".")))
        }
        "Asset" => {
            let asset = body.transcode_to::<Asset>().ok()?;
            Some(format!("{}s/{}", asset.kind().word(), names::escape(&asset.short_name)))
        }
        _ => None,
    }
}

/// For a call that takes many objects and was given one.
fn only_object(request: &DynamicMessage) -> Option<String> {
    let list = request.get_field_by_name("objects").or_else(|| request.get_field_by_name("targets"))?;
    match list.as_list()? {
        [Value::String(name)] => Some(name.clone()),
        [Value::Message(target)] => text(target, "object"),
        _ => None,
    }
}

fn target_of(action: &str, request: &DynamicMessage) -> Target {
    let is_creation = action.starts_with("Create") || action.starts_with("Declare");
    let name = match (resource_name(request, &["parent"]), is_creation.then(|| created(request)).flatten()) {
        (Some(parent), Some(child)) => Some(format!("{parent}/{child}")),
        (Some(parent), None) => {
            let object = only_object(request).filter(|name| name.starts_with(&format!("{parent}/")));
            Some(object.unwrap_or(parent))
        }
        (None, Some(child)) if child.starts_with("metalakes/") => Some(child),
        (None, _) => resource_name(request, &["name", "object", "item", "from"]).or_else(|| {
            request.fields().find_map(|(_, value)| resource_name(value.as_message()?, &["name"]))
        }),
    };
    let new_name = given_id(request).filter(|(noun, _)| noun.starts_with("new_")).map(|(_, id)| id);
    let detail = new_name.or_else(|| resource_name(request, &["to"])).map(|name| format!("to {name}"));
    Target { name: name.unwrap_or_default(), detail: detail.unwrap_or_default() }
}
