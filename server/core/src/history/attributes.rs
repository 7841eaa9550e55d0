//! Comparing all of two definitions but their columns.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use tarn_proto::{Asset, Detail, Difference, DifferenceType, metadata};

use crate::index::is_volatile;

const LONGEST_TEXT: usize = 16 << 10;

/// The change itself says where the asset is and when it changed. Properties are taken one by one.
const NOT_COMPARED: [&str; 4] = ["catalog", "schema", "updated_at", "properties"];
/// Beside a new native id, these are noise.
const INCIDENTAL: [&str; 2] = ["created_at", "warnings"];
/// What a function's callers rely on.
const BREAKING: [&str; 2] = ["parameters", "return_type"];

pub(super) fn difference(kind: DifferenceType, before: &str, after: &str) -> Difference {
    let cut = |text: &str| match text.floor_char_boundary(LONGEST_TEXT) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    };
    Difference { r#type: kind.into(), before: cut(before), after: cut(after), ..Difference::default() }
}

pub(super) fn changed(attribute: &str, before: &str, after: &str) -> Difference {
    Difference { attribute: attribute.into(), ..difference(DifferenceType::AttributeChanged, before, after) }
}

/// Properties whose keys start with one of `volatile` are left out.
pub(super) fn compare(before: &Asset, after: &Asset, volatile: &[&str]) -> Vec<Difference> {
    let (old, new) = (attributes(before, volatile), attributes(after, volatile));
    let mut keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    keys.retain(|key| before.native_id == after.native_id || !INCIDENTAL.contains(&key.as_str()));
    let describe = |key: &String| Difference {
        breaking: BREAKING.contains(&key.as_str()),
        ..changed(key, old.get(key).map_or("", String::as_str), new.get(key).map_or("", String::as_str))
    };
    keys.into_iter().filter(|&key| old.get(key) != new.get(key)).map(describe).collect()
}

/// Under the keys that `tarn export` uses, where it has one.
fn attributes(asset: &Asset, volatile: &[&str]) -> BTreeMap<String, String> {
    let noun = asset.kind().family().word();
    let identity = [format!("{noun}_name"), format!("{noun}_id")];
    let mut all: BTreeMap<String, String> = metadata::of_asset(asset)
        .into_iter()
        .filter(|(key, _)| !NOT_COMPARED.contains(&key.as_str()) && !identity.contains(key))
        .map(|(key, value)| (key, plain(&value)))
        .collect();
    let own = [
        ("kind", asset.kind().word().to_owned()),
        ("native_id", asset.native_id.clone()),
        ("warnings", asset.warnings.join("; ")),
    ];
    let further = own.into_iter().chain(details(asset)).filter(|(_, value)| !value.is_empty());
    all.extend(further.map(|(key, value)| (key.to_owned(), value)));
    for (key, value) in &asset.properties {
        if !is_volatile(key, volatile) {
            all.insert(format!("properties.{key}"), value.clone());
        }
    }
    all
}

/// What the export leaves out.
fn details(asset: &Asset) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    match &asset.detail {
        Some(Detail::Table(table)) => {
            let transformed = table.partitioning.iter().filter(|field| !field.transform.is_empty());
            let transforms: Vec<String> =
                transformed.map(|field| format!("{}({})", field.transform, field.column)).collect();
            details.push(("partition_transforms", transforms.join(", ")));
            if let Some(hive) = &table.hive {
                details.push(("serde", hive.serde.clone()));
                details.push(("bucket_columns", hive.bucket_columns.join(", ")));
                details.push(("bucket_count", hive.bucket_count.to_string()));
            }
            if let Some(iceberg) = &table.iceberg {
                details.push(("format_version", iceberg.format_version.to_string()));
            }
        }
        Some(Detail::Topic(topic)) => {
            details
                .extend(topic.key_schema.as_ref().map(|it| ("key_schema_version", it.version.to_string())));
            details.extend(
                topic.value_schema.as_ref().map(|it| ("value_schema_version", it.version.to_string())),
            );
        }
        Some(Detail::Function(function)) => {
            details.push(("overload_count", function.overloads.len().to_string()))
        }
        _ => {}
    }
    details
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use tarn_proto::{AssetKind, time};

    use super::*;

    #[test]
    fn a_creation_time_and_warnings_show_unless_the_asset_was_rebuilt() {
        let before = Asset { native_id: "first".into(), ..Asset::new(AssetKind::View, "v") };
        let mut after = Asset {
            create_time: Some(time::from_millis(1000)),
            warnings: vec!["it cannot be read".into()],
            ..before.clone()
        };
        let found = |after: &Asset| -> Vec<String> {
            compare(&before, after, &[])
                .iter()
                .map(|it| format!("{} {}", it.attribute, it.breaking))
                .collect()
        };
        assert_eq!(found(&after), ["created_at false", "warnings false"]);
        after.native_id = "second".into();
        assert_eq!(found(&after), ["native_id false"]);
    }
}
