//! The calls under the API's path.

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{
    Flavor, Seen, create,
    estate::Estate,
    kind::{Kind, split_name, version_name},
    paging,
    refusal::{Refusal, no_endpoint},
    render,
};

pub fn answer(estate: &mut Estate, seen: &Seen, body: &[u8]) -> Response {
    let flavor = estate.flavor;
    route(estate, seen, body).unwrap_or_else(|refusal| refusal.response(flavor))
}

fn route(estate: &mut Estate, seen: &Seen, body: &[u8]) -> Result<Response, Refusal> {
    let flavor = estate.flavor;
    let segments: Vec<&str> = seen.path.split('/').collect();
    let Some(kind) = Kind::of_collection(segments[0]) else { return Ok(no_endpoint(flavor)) };
    let is_writable = !matches!(kind, Kind::Function | Kind::Model);
    let reply = match (seen.method.as_str(), kind, &segments[1..]) {
        ("GET", _, []) => list(estate, kind, &listed_parent(flavor, kind, seen)?, seen)?,
        ("GET", _, [name]) => render::whole(flavor, kind, find(estate, kind, name)?),
        ("GET", Kind::Model, [model, "versions"]) => list(estate, Kind::Version, model, seen)?,
        ("GET", Kind::Model, [model, "versions", number]) => {
            let number = number.parse::<i64>().map_err(|_| Refusal::invalid(flavor, "Invalid version"))?;
            version(estate, model, number, seen)?
        }
        ("GET", Kind::Model, [model, "aliases", alias]) if flavor == Flavor::Databricks => {
            version(estate, model, aliased(estate, model, alias)?, seen)?
        }
        ("POST", _, []) if is_writable => {
            let (full_name, fields) = create::checked(estate, kind, &parse(flavor, body)?)?;
            render::whole(flavor, kind, &estate.put(kind, &full_name, fields))
        }
        ("PATCH", Kind::Catalog | Kind::Schema, [name]) => update(estate, kind, name, &parse(flavor, body)?)?,
        ("DELETE", _, [name]) if is_writable => {
            delete(estate, kind, name, seen.param("force") == "true")?;
            if flavor == Flavor::OpenSource {
                return Ok("200 OK".into_response());
            }
            json!({})
        }
        _ => return Ok(no_endpoint(flavor)),
    };
    Ok(Json(reply).into_response())
}

fn parse(flavor: Flavor, body: &[u8]) -> Result<Value, Refusal> {
    let parsed = serde_json::from_slice::<Value>(body).ok().filter(Value::is_object);
    parsed.ok_or_else(|| Refusal::invalid(flavor, "The body is not a JSON object"))
}

/// The error names the outermost part that is missing.
pub fn find<'a>(estate: &'a Estate, kind: Kind, full_name: &str) -> Result<&'a Value, Refusal> {
    if !kind.fits(full_name) {
        return Err(Refusal::invalid(estate.flavor, format!("Invalid {} name: {full_name}", kind.word())));
    }
    if let Some(above) = kind.parent() {
        find(estate, above, split_name(full_name).0)?;
    }
    estate.get(kind, full_name).ok_or_else(|| Refusal::missing(estate.flavor, kind, full_name))
}

fn listed_parent(flavor: Flavor, kind: Kind, seen: &Seen) -> Result<String, Refusal> {
    if let Some(key) = kind.parent_keys().iter().find(|key| seen.param(key).is_empty()) {
        return Err(Refusal::invalid(flavor, format!("Mandatory parameter/header is missing: {key}")));
    }
    Ok(kind.parent_keys().iter().map(|key| seen.param(key)).collect::<Vec<&str>>().join("."))
}

fn list(estate: &Estate, kind: Kind, parent: &str, seen: &Seen) -> Result<Value, Refusal> {
    let flavor = estate.flavor;
    if let Some(above) = kind.parent() {
        find(estate, above, parent)?;
    }
    let omitted: Vec<&str> = ["columns", "properties"]
        .into_iter()
        .filter(|key| kind == Kind::Table && seen.param(&format!("omit_{key}")) == "true")
        .collect();
    let all = estate.children(kind, parent);
    let page = paging::cut(flavor, kind, &estate.fold(parent), &all, seen)?;
    let entries: Vec<Value> =
        page.objects.iter().map(|object| render::listed(flavor, kind, object, &omitted)).collect();
    Ok(render::page(flavor, kind, entries, page.next_token))
}

/// A model's `aliases` field lists `{alias_name, version_num}`.
fn aliases(model: &Value) -> Vec<Value> {
    model["aliases"].as_array().cloned().unwrap_or_default()
}

fn aliased(estate: &Estate, model: &str, alias: &str) -> Result<i64, Refusal> {
    let found = aliases(find(estate, Kind::Model, model)?).into_iter().find(|it| it["alias_name"] == alias);
    found
        .and_then(|it| it["version_num"].as_i64())
        .ok_or_else(|| Refusal::missing(estate.flavor, Kind::Version, &format!("{model}@{alias}")))
}

fn version(estate: &Estate, model: &str, number: i64, seen: &Seen) -> Result<Value, Refusal> {
    let mut aliases = aliases(find(estate, Kind::Model, model)?);
    let mut object = estate
        .get(Kind::Version, &version_name(model, number))
        .cloned()
        .ok_or_else(|| Refusal::missing(estate.flavor, Kind::Version, &format!("{model}/{number}")))?;
    if seen.param("include_aliases") == "true" {
        aliases.retain(|alias| alias["version_num"] == number);
        object["aliases"] = Value::Array(aliases);
    }
    Ok(render::whole(estate.flavor, Kind::Version, &object))
}

fn update(estate: &mut Estate, kind: Kind, full_name: &str, body: &Value) -> Result<Value, Refusal> {
    let flavor = estate.flavor;
    find(estate, kind, full_name)?;
    if !body["new_name"].is_null() {
        return Err(Refusal::new(501, "NOT_IMPLEMENTED", "The fake does not rename."));
    }
    let mut fields = json!({});
    if body["comment"].is_string() {
        fields["comment"] = body["comment"].clone();
    }
    if let Some(properties) = body["properties"].as_object() {
        if properties.values().any(Value::is_null) {
            return Err(match flavor {
                Flavor::OpenSource => Refusal::new(500, "INTERNAL", "A property's value is null"),
                Flavor::Databricks => Refusal::invalid(flavor, "A property's value is null"),
            });
        }
        // The map is replaced whole, but the open-source server takes an empty one for no change.
        if flavor == Flavor::Databricks || !properties.is_empty() {
            fields["properties"] = body["properties"].clone();
        }
    }
    Ok(render::whole(flavor, kind, &estate.put(kind, full_name, fields)))
}

fn delete(estate: &mut Estate, kind: Kind, full_name: &str, force: bool) -> Result<(), Refusal> {
    find(estate, kind, full_name)?;
    for &below in kind.children() {
        if !force && !estate.children(below, full_name).is_empty() {
            return Err(Refusal::not_empty(estate.flavor, kind, full_name, below));
        }
    }
    estate.remove(kind, full_name);
    Ok(())
}
