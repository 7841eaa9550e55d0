//! The parts that many replies share.

use serde_json::{Value, json};
use tarn_proto::{Asset, Audit, Properties, names::last_part, time::rfc3339};

/// Gravitino has null where Tarn has an empty text.
pub fn or_null(text: &str) -> Value {
    if text.is_empty() { Value::Null } else { text.into() }
}

/// Clients refuse an object without one, but each of its fields may be null.
pub fn audit(audit: Option<&Audit>) -> Value {
    let unknown = Audit::default();
    let audit = audit.unwrap_or(&unknown);
    json!({
        "creator": or_null(&audit.creator),
        "createTime": audit.create_time.as_ref().map(rfc3339),
        "lastModifier": or_null(&audit.updater),
        "lastModifiedTime": audit.update_time.as_ref().map(rfc3339),
    })
}

/// The fields that nearly every object has.
pub fn described(name: &str, comment: &str, properties: &Properties, made: Option<&Audit>) -> Value {
    json!({"name": name, "comment": or_null(comment), "properties": properties, "audit": audit(made)})
}

/// The same for an asset. Its owner in the source stands for its creator.
pub fn asset(asset: &Asset) -> Value {
    let made = Audit {
        creator: asset.owner.clone(),
        create_time: asset.create_time,
        updater: String::new(),
        update_time: asset.update_time,
    };
    described(&asset.short_name, &asset.comment, &asset.properties, Some(&made))
}

/// Gravitino keeps among the properties what Tarn has fields for. The source's own property wins.
pub fn add_property(properties: &mut Properties, key: &str, value: &str) {
    if !value.is_empty() {
        properties.entry(key.to_owned()).or_insert_with(|| value.to_owned());
    }
}

pub fn identifiers(namespace: &[&str], names: impl IntoIterator<Item = String>) -> Value {
    let each: Value = names.into_iter().map(|name| json!({"namespace": namespace, "name": name})).collect();
    json!({"identifiers": each})
}

/// The own names of these resources.
pub fn names<'a>(resource_names: impl IntoIterator<Item = &'a String>) -> Value {
    let own: Value = resource_names.into_iter().map(|name| last_part(name)).collect();
    json!({"names": own})
}
