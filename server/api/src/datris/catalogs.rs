//! `/api/v1/catalog/{name}`: renaming and deleting a label.

use axum::extract::Request;
use http::{StatusCode, Uri};
use serde::Deserialize;
use serde_json::{Value, json};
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

fn name_of(item: &LabelItem) -> String {
    if item.kind() == LabelItemKind::Flow { item.full_name.clone() } else { last_part(&item.name) }
}

fn names(items: &[LabelItem]) -> Value {
    items.iter().map(name_of).collect()
}

fn with_failures(mut shown: Value, failed: &[LabelItemFailure], affected_keys: &[String]) -> Reply {
    let failure = |it: &LabelItemFailure| json!({"name": it.item.as_ref().map(name_of), "error": it.error});
    shown["failed"] = failed.iter().map(failure).collect();
    shown["affectedKeys"] = affected_keys.iter().map(|key| last_part(key)).collect();
    reply(if failed.is_empty() { StatusCode::OK } else { StatusCode::MULTI_STATUS }, shown)
}

pub async fn rename(Catalog { face, name, .. }: Catalog, request: Request) -> Reply {
    let body = body::object(request).await?;
    let new_label_id = body::required_text(&body, "newName")?;
    let done = call!(face.rename_label(RenameLabelRequest { name, new_label_id, etag: String::new() }))?;
    let shown =
        json!({"catalog": done.label.map(|label| last_part(&label.name)), "renamed": names(&done.renamed)});
    with_failures(shown, &done.failed, &done.affected_keys)
}

pub async fn delete(Catalog { face, name, .. }: Catalog, uri: Uri) -> Reply {
    let Deletion { mode, confirm } = query(&uri)?;
    let mode = match mode.trim().to_ascii_lowercase().as_str() {
        "" | "detach" => LabelDeleteMode::Detach,
        "cascade" => LabelDeleteMode::Cascade,
        _ => return Err(invalid("`mode` is `detach` or `cascade`").into()),
    };
    let done = call!(face.delete_label(DeleteLabelRequest {
        name,
        mode: mode.into(),
        confirm,
        etag: String::new()
    }))?;
    let shown = if mode == LabelDeleteMode::Cascade {
        let warnings: Value = done.warnings.iter().map(|warning| json!({"message": warning})).collect();
        json!({"deleted": names(&done.deleted), "warnings": warnings})
    } else {
        json!({"detached": names(&done.detached)})
    };
    with_failures(shown, &done.failed, &done.affected_keys)
}
