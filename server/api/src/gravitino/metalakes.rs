//! Metalakes.

use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{
    CreateMetalakeRequest, DeleteMetalakeRequest, DisableMetalakeRequest, EnableMetalakeRequest,
    GetMetalakeRequest, ListMetalakesRequest, Metalake, Properties, RenameMetalakeRequest,
    UpdateMetalakeRequest, names::last_part,
};

use super::{
    Reply,
    at::{At, all},
    shown,
    updates::Edits,
};
use crate::face::{call, invalid};

const IN_USE: &str = "in-use";

fn show(mut metalake: Metalake) -> Value {
    metalake.properties.insert(IN_USE.into(), metalake.in_use.to_string());
    shown::described(
        &last_part(&metalake.name),
        &metalake.comment,
        &metalake.properties,
        metalake.audit.as_ref(),
    )
}

fn unreserved(properties: Properties) -> Result<Properties> {
    if properties.contains_key(IN_USE) {
        return Err(invalid("the property `in-use` is reserved; enable or disable the metalake instead"));
    }
    Ok(properties)
}

pub async fn list(at: &At) -> Reply {
    let metalakes = all!(at.list_metalakes(ListMetalakesRequest {}).metalakes)?;
    Ok(json!({"metalakes": metalakes.into_iter().map(show).collect::<Value>()}))
}

pub async fn get(at: &At) -> Reply {
    let metalake = call!(at.get_metalake(GetMetalakeRequest { name: at.parent() }))?;
    Ok(json!({"metalake": show(metalake)}))
}

pub async fn create(at: &At) -> Reply {
    let body = at.body()?;
    let (comment, properties) = (body.optional("comment")?, unreserved(body.optional("properties")?)?);
    let metalake = Some(Metalake { comment, properties, ..Metalake::default() });
    let request = CreateMetalakeRequest { metalake_id: body.text("name")?, metalake };
    let created = call!(at.create_metalake(request))?;
    Ok(json!({"metalake": show(created)}))
}

pub async fn alter(at: &At) -> Reply {
    let (edits, mut altered) = (Edits::of(at)?, Metalake::default());
    if let Some(mask) = edits.mask() {
        let (comment, properties) = (edits.comment.unwrap_or_default(), unreserved(edits.set)?);
        let metalake = Some(Metalake { name: at.parent(), comment, properties, ..Metalake::default() });
        altered = call!(at.update_metalake(UpdateMetalakeRequest { metalake, update_mask: Some(mask) }))?;
    }
    if let Some(new_metalake_id) = edits.new_name {
        let request = RenameMetalakeRequest { name: at.parent(), new_metalake_id, etag: altered.etag };
        altered = call!(at.rename_metalake(request))?;
    }
    Ok(json!({"metalake": show(altered)}))
}

pub async fn set_in_use(at: &At) -> Reply {
    let (name, in_use) = (at.parent(), at.body()?.required::<bool>("inUse")?);
    let outcome = if in_use {
        call!(at.enable_metalake(EnableMetalakeRequest { name }))
    } else {
        call!(at.disable_metalake(DisableMetalakeRequest { name }))
    };
    match outcome {
        // In Gravitino, disabling twice is no error.
        Err(error) if error.reason != "METALAKE_DISABLED" => Err(error.into()),
        _ => Ok(json!({})),
    }
}

pub async fn delete(at: &At) -> Reply {
    let request = DeleteMetalakeRequest { name: at.parent(), force: at.flag("force")?, etag: String::new() };
    at.dropped(call!(at.delete_metalake(request))).await
}
