//! `/api/v1/catalog/{name}`: renaming and deleting a label.

use axum::extract::Request;
use http::{StatusCode, Uri};
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    DeleteLabelRequest, LabelDeleteMode, LabelItem, LabelItemFailure, LabelItemKind, RenameLabelRequest,
    names::last_part,
};

use super::{
    body,
    face::{Catalog, Reply, call, invalid, query, reply},
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deletion {
    mode: String,
    confirm: String,
}

pub fn name_of(item: &LabelItem) -> String {
    if item.kind() == LabelItemKind::Flow { item.full_name.clone() } else { last_part(&item.name) }
}

pub fn names(items: &[LabelItem]) -> Value {
    items.iter().map(name_of).collect()
}

pub fn failures(failed: &[LabelItemFailure]) -> Value {
    failed.iter().map(|it| json!({"name": it.item.as_ref().map(name_of), "error": it.error})).collect()
}

fn with_failures(mut shown: Value, failed: &[LabelItemFailure], affected_keys: &[String]) -> Value {
    shown["failed"] = failures(failed);
    shown["affectedKeys"] = affected_keys.iter().map(|key| last_part(key)).collect();
    shown
}

fn wholly_or_in_part(shown: Value) -> Reply {
    let is_whole = shown["failed"].as_array().is_some_and(Vec::is_empty);
    reply(if is_whole { StatusCode::OK } else { StatusCode::MULTI_STATUS }, shown)
}

pub async fn renamed(Catalog { face, name, .. }: Catalog, new_label_id: String) -> Result<Value> {
    let done = call!(face.rename_label(RenameLabelRequest { name, new_label_id, etag: String::new() }))?;
    let shown =
        json!({"catalog": done.label.map(|label| last_part(&label.name)), "renamed": names(&done.renamed)});
    Ok(with_failures(shown, &done.failed, &done.affected_keys))
}

pub async fn deleted(
    Catalog { face, name, .. }: Catalog,
    mode: LabelDeleteMode,
    confirm: String,
) -> Result<Value> {
    let request = DeleteLabelRequest { name, mode: mode.into(), confirm, etag: String::new() };
    let done = call!(face.delete_label(request))?;
    let shown = if mode == LabelDeleteMode::Cascade {
        let warnings: Value = done.warnings.iter().map(|warning| json!({"message": warning})).collect();
        json!({"deleted": names(&done.deleted), "warnings": warnings})
    } else {
        json!({"detached": names(&done.detached)})
    };
    Ok(with_failures(shown, &done.failed, &done.affected_keys))
}

pub async fn rename(catalog: Catalog, request: Request) -> Reply {
    let new_name = body::required_text(&body::object(request).await?, "newName")?;
    wholly_or_in_part(renamed(catalog, new_name).await?)
}

pub async fn delete(catalog: Catalog, uri: Uri) -> Reply {
    let Deletion { mode, confirm } = query(&uri)?;
    let mode = match mode.trim().to_ascii_lowercase().as_str() {
        "" | "detach" => LabelDeleteMode::Detach,
        "cascade" => LabelDeleteMode::Cascade,
        _ => return Err(invalid("`mode` is `detach` or `cascade`").into()),
    };
    wholly_or_in_part(deleted(catalog, mode, confirm).await?)
}
