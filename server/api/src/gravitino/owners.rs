//! Who owns an object.

use serde_json::json;
use tarn_proto::{
    GetOwnerRequest, SetOwnerRequest,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, is_missing, peek},
    objects::Object,
};
use crate::face::{call, invalid};

/// Gravitino gives only an object's own owner, never one from above it.
pub async fn get(at: &At) -> Reply {
    let object = Object::in_path(at).await?.unless_column()?;
    let found = call!(at.get_owner(GetOwnerRequest { object }))?;
    if found.inherited || found.owner.is_empty() {
        return Ok(json!({"owner": null}));
    }
    let kind = if Collection::Groups.parse(&found.owner).is_ok() { "group" } else { "user" };
    Ok(json!({"owner": {"name": last_part(&found.owner), "type": kind}}))
}

pub async fn set(at: &At) -> Reply {
    let (body, object) = (at.body()?, Object::in_path(at).await?.unless_column()?);
    let (collection, no_such_owner) = match body.word("type")?.as_str() {
        "user" => (Collection::Users, "NoSuchUserException"),
        "group" => (Collection::Groups, "NoSuchGroupException"),
        _ => return Err(invalid("`type` is user or group").into()),
    };
    let owner = collection.name(&at.metalake, &body.text("name")?);
    let outcome = call!(at.set_owner(SetOwnerRequest { object: object.clone(), owner }));
    let lacks_owner = is_missing(&outcome) && peek!(at.get_owner(GetOwnerRequest { object })).is_ok();
    match outcome {
        Ok(_) => Ok(json!({"set": true})),
        Err(error) if lacks_owner => Err(Refusal::named(no_such_owner, error)),
        Err(error) => Err(error.into()),
    }
}
