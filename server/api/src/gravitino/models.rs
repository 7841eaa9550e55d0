//! Models and their versions. Gravitino counts versions from 0, and Tarn from 1.

use serde_json::{Value, json};
use tarn_core::{Code, Error, Result};
use tarn_proto::{
    AlterModelVersionRequest, Asset, Audit, CreateModelVersionRequest, DeleteModelVersionRequest, Detail,
    GetModelVersionRequest, ListModelVersionsRequest, ModelVersion, ModelVersionChange, Properties,
};

use super::{
    Refusal, Reply,
    assets::{self, Sole},
    at::{At, all, peek},
    refusal::{already_exists, not_found, unsupported},
    shown::{self, or_null},
    updates::{Edits, updates},
};
use crate::face::{call, invalid};

const URI: Sole = Sole { single: "uri", by_name: "uris", name_property: "default-uri-name" };

fn reply(asset: &Asset) -> Reply {
    // In Gravitino this is one more than the newest version's number, which is that version's number in Tarn.
    let latest = match &asset.detail {
        Some(Detail::Model(model)) => model.versions.keys().next_back().copied().unwrap_or(0),
        _ => 0,
    };
    let mut shown = shown::asset(asset);
    shown["latestVersion"] = json!(latest);
    Ok(json!({"model": shown}))
}

pub async fn get(at: &At) -> Reply {
    reply(&assets::get(at).await?)
}

pub async fn create(at: &At) -> Reply {
    reply(&assets::create(at, assets::given(at)?).await?)
}

pub async fn alter(at: &At) -> Reply {
    let altered = assets::alter(at, assets::common_alterations(at)?).await?;
    // Only a get has the versions.
    reply(&assets::get_named(at, altered.name).await?)
}

fn number(version: &ModelVersion) -> i64 {
    version.version.saturating_sub(1)
}

fn show_version(version: &ModelVersion) -> Value {
    let (uri_name, made) =
        (URI.name(&version.properties), Audit { create_time: version.create_time, ..Audit::default() });
    json!({
        "version": number(version),
        "comment": or_null(&version.comment),
        "aliases": version.aliases,
        "uri": version.uri,
        "uris": {uri_name: version.uri},
        "properties": version.properties,
        "audit": shown::audit(Some(&made)),
    })
}

/// The resource name of the version in the path.
fn version_name(at: &At) -> Result<String> {
    match (at.part("alias"), at.part("version").parse::<u32>()) {
        ("", Ok(number)) => Ok(at.asset().model_version(&(u64::from(number) + 1).to_string())),
        ("", Err(_)) => Err(invalid("a version is a whole number, from 0")),
        // Tarn would take it for a version's number.
        (alias, _) if alias.parse::<i64>().is_ok() => Err(invalid("an alias cannot be a number")),
        (alias, _) => Ok(at.asset().model_version(alias)),
    }
}

/// Core's message has Tarn's number.
fn reworded(at: &At, error: Error) -> Error {
    if error.code != Code::NotFound || at.part("version").is_empty() {
        return error;
    }
    not_found(format!("version {} of model {} does not exist", at.part("version"), at.asset().full_name()))
}

async fn version(at: &At) -> Result<ModelVersion> {
    let request = GetModelVersionRequest { name: version_name(at)? };
    call!(at.get_model_version(request)).map_err(|error| reworded(at, error))
}

fn check_uri_name(asked: &str, version: &ModelVersion) -> Result<(), Refusal> {
    let checked = URI.check_name(asked, &version.properties);
    checked.map_err(|error| Refusal::named("NoSuchModelVersionURINameException", error))
}

pub async fn list_versions(at: &At) -> Reply {
    let versions = all!(
        at.list_model_versions(ListModelVersionsRequest { parent: at.asset().to_string() }).model_versions
    )?;
    if at.flag("details")? {
        return Ok(json!({"infos": versions.iter().map(show_version).collect::<Value>()}));
    }
    Ok(json!({"versions": versions.iter().map(number).collect::<Value>()}))
}

pub async fn get_version(at: &At) -> Reply {
    let version = version(at).await?;
    Ok(json!({"modelVersion": show_version(&version)}))
}

pub async fn uri(at: &At) -> Reply {
    let version = version(at).await?;
    check_uri_name(at.parameter("uriName"), &version)?;
    Ok(json!({"uri": version.uri}))
}

pub async fn link_version(at: &At) -> Reply {
    let (body, model) = (at.body()?, at.asset());
    let (aliases, mut properties): (Vec<String>, Properties) =
        (body.optional("aliases")?, body.optional("properties")?);
    let uri = URI.given(at, &mut properties)?;
    // Tarn would move the alias, where Gravitino's clients count on a refusal.
    for alias in &aliases {
        let request = GetModelVersionRequest { name: model.model_version(alias) };
        if peek!(at.get_model_version(request)).is_ok_and(|holder| holder.aliases.contains(alias)) {
            let taken =
                already_exists(format!("a version of {} already has the alias {alias}", model.full_name()));
            return Err(Refusal::named("ModelVersionAliasesAlreadyExistException", taken));
        }
    }
    let wanted = ModelVersion {
        uri,
        aliases,
        properties,
        comment: body.optional("comment")?,
        ..ModelVersion::default()
    };
    call!(at.create_model_version(CreateModelVersionRequest {
        parent: model.to_string(),
        model_version: Some(wanted)
    }))?;
    Ok(json!({}))
}

pub async fn alter_version(at: &At) -> Reply {
    let (mut change, mut edits, asked) = (ModelVersionChange::default(), Edits::default(), updates(at)?);
    for update in &asked {
        let fields = update.fields;
        match update.kind.as_str() {
            "updateUri" => {
                if let Some(name) = fields.given::<String>("uriName")? {
                    check_uri_name(&name, &version(at).await?)?;
                }
                change.uri = Some(fields.text("newUri")?);
            }
            "updateAliases" => {
                let (added, removed): (Vec<String>, Vec<String>) =
                    (fields.optional("aliasesToAdd")?, fields.optional("aliasesToRemove")?);
                change.add_aliases.retain(|alias| !removed.contains(alias));
                change.remove_aliases.extend(removed);
                change.remove_aliases.retain(|alias| !added.contains(alias));
                change.add_aliases.extend(added);
            }
            "addUri" | "removeUri" => {
                return Err(unsupported("in Tarn a version has one URI; use updateUri").into());
            }
            "rename" => return Err(update.unsupported().into()),
            _ => edits.add(update)?,
        }
    }
    let change = ModelVersionChange {
        comment: edits.comment,
        set_properties: edits.set,
        remove_properties: edits.removed,
        ..change
    };
    let request = AlterModelVersionRequest { name: version_name(at)?, change: Some(change) };
    let altered = call!(at.alter_model_version(request)).map_err(|error| reworded(at, error))?;
    Ok(json!({"modelVersion": show_version(&altered)}))
}

pub async fn delete_version(at: &At) -> Reply {
    let request = DeleteModelVersionRequest { name: version_name(at)? };
    at.dropped(call!(at.delete_model_version(request))).await
}
