//! Roles and their privileges. What Gravitino has no name for is not shown, and is left as it is.

use serde_json::{Value, json};
use tarn_core::{Error, Result};
use tarn_proto::{
    ChangeRoleGrantsRequest, CreateRoleRequest, DeleteRoleRequest, GetRoleRequest, Grant,
    ListObjectGrantsRequest, ListRolesRequest, Privilege, Properties, Role,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, all, is_missing, peek},
    fields::Fields,
    objects::{self, Object},
    shown,
};
use crate::face::{call, invalid};

const PRIVILEGE_PREFIX: &str = "PRIVILEGE_";
const ILLEGAL_PRIVILEGE: &str = "IllegalPrivilegeException";
const COMMENT: &str = "comment";

/// Tarn's own privileges come before and after these in the enum.
fn is_gravitinos(privilege: Privilege) -> bool {
    (Privilege::CreateCatalog..=Privilege::CreateRole).contains(&privilege)
}

pub fn read_privilege(word: &str) -> Result<Privilege> {
    let privilege = match word.to_ascii_uppercase().as_str() {
        // Their names in earlier releases.
        "CREATE_MODEL" => Some(Privilege::RegisterModel),
        "CREATE_MODEL_VERSION" => Some(Privilege::LinkModelVersion),
        name => Privilege::from_str_name(&format!("{PRIVILEGE_PREFIX}{name}")),
    };
    let unknown = || invalid(format!("`{word:.100}` is not a privilege that both Gravitino and Tarn have"));
    privilege.filter(|privilege| is_gravitinos(*privilege)).ok_or_else(unknown)
}

fn read_grant(object: &str, fields: Fields<'_>) -> Result<Grant> {
    let deny = match fields.word("condition")?.as_str() {
        "allow" => false,
        "deny" => true,
        _ => return Err(invalid("`condition` is allow or deny")),
    };
    let privilege = read_privilege(&fields.text("name")?)?.into();
    Ok(Grant { object: object.to_owned(), privilege, deny, full_name: String::new() })
}

fn read_grants(object: Object, holder: Fields<'_>) -> Result<Vec<Grant>, Refusal> {
    let (object, privileges) = (object.unless_column()?, holder.some_objects("privileges")?);
    let grants: Result<Vec<Grant>> =
        privileges.into_iter().map(|fields| read_grant(&object, fields)).collect();
    grants.map_err(|error| Refusal::named(ILLEGAL_PRIVILEGE, error))
}

async fn read_securables(at: &At, key: &str) -> Result<Vec<Grant>, Refusal> {
    let (securables, mut grants) = (at.body()?.objects(key)?, Vec::new());
    for securable in securables {
        let (kind, full_name) = (securable.text("type")?, securable.text("fullName")?);
        grants.extend(read_grants(Object::named(at, &kind, &full_name).await?, securable)?);
    }
    Ok(grants)
}

/// A role in Tarn has only a comment, which is the property `comment`, or else all properties as JSON.
fn comment_of(properties: &Properties) -> String {
    let plain = properties.get(COMMENT).cloned().unwrap_or_default();
    if properties_of(&plain) == *properties { plain } else { json!(properties).to_string() }
}

fn properties_of(comment: &str) -> Properties {
    serde_json::from_str(comment).unwrap_or_else(|_| {
        let mut properties = Properties::new();
        shown::add_property(&mut properties, COMMENT, comment);
        properties
    })
}

fn is_shown(grant: &Grant) -> bool {
    is_gravitinos(grant.privilege()) && objects::show(&grant.object, "").is_some()
}

fn show_privilege(grant: &Grant) -> Value {
    let name = grant.privilege().as_str_name().trim_start_matches(PRIVILEGE_PREFIX).to_ascii_lowercase();
    let condition = if grant.deny { "deny" } else { "allow" };
    json!({"name": name, "condition": condition})
}

/// Takes grants that are all on one object.
fn show_securable(grants: &[Grant]) -> Option<Value> {
    let mut securable = objects::show(&grants.first()?.object, "")?;
    securable["privileges"] = grants.iter().map(show_privilege).collect();
    Some(securable)
}

fn reply(mut role: Role) -> Reply {
    role.grants.retain(is_shown);
    let securables: Value =
        role.grants.chunk_by(|a, b| a.object == b.object).filter_map(show_securable).collect();
    Ok(json!({"role": {
        "name": last_part(&role.name),
        "properties": properties_of(&role.comment),
        "securableObjects": securables,
        "audit": shown::audit(role.audit.as_ref()),
    }}))
}

/// For a call that saves grants: a privilege may not suit its object.
fn misfit_or_other(error: Error) -> Refusal {
    if error.violations.iter().any(|violation| violation.field == "grants") {
        return Refusal::named(ILLEGAL_PRIVILEGE, error);
    }
    error.into()
}

pub async fn list(at: &At) -> Reply {
    let roles = all!(at.list_roles(ListRolesRequest { parent: at.parent() }).roles)?;
    Ok(shown::names(roles.iter().map(|role| &role.name)))
}

pub async fn get(at: &At) -> Reply {
    reply(call!(at.get_role(GetRoleRequest { name: at.member(Collection::Roles) }))?)
}

pub async fn create(at: &At) -> Reply {
    let body = at.body()?;
    let (role_id, comment) = (body.text("name")?, comment_of(&body.optional::<Properties>("properties")?));
    let grants = read_securables(at, "securableObjects").await?;
    let role = Some(Role { comment, grants, ..Role::default() });
    let outcome = call!(at.create_role(CreateRoleRequest { parent: at.parent(), role_id, role }));
    let lacks_object = is_missing(&outcome) && at.missing_container().await.is_none();
    match outcome {
        Ok(created) => reply(created),
        Err(error) if lacks_object => {
            Err(Refusal::named("IllegalMetadataObjectException", invalid(error.message)))
        }
        Err(error) => Err(misfit_or_other(error)),
    }
}

pub async fn delete(at: &At) -> Reply {
    let request = DeleteRoleRequest { name: at.member(Collection::Roles), etag: String::new() };
    at.dropped(call!(at.delete_role(request))).await
}

async fn change(at: &At, additions: Vec<Grant>, removals: Vec<Grant>, etag: String) -> Reply {
    let name = at.member(Collection::Roles);
    let outcome = call!(at.change_role_grants(ChangeRoleGrantsRequest {
        name: name.clone(),
        additions,
        removals,
        etag
    }));
    let lacks_object = is_missing(&outcome) && !is_missing(&peek!(at.get_role(GetRoleRequest { name })));
    match outcome {
        Ok(changed) => reply(changed),
        Err(error) if lacks_object => Err(Refusal::named("NoSuchMetadataObjectException", error)),
        Err(error) => Err(misfit_or_other(error)),
    }
}

pub async fn grant(at: &At) -> Reply {
    let grants = read_grants(Object::in_path(at).await?, at.body()?)?;
    change(at, grants, Vec::new(), String::new()).await
}

pub async fn revoke(at: &At) -> Reply {
    let grants = read_grants(Object::in_path(at).await?, at.body()?)?;
    change(at, Vec::new(), grants, String::new()).await
}

pub async fn replace(at: &At) -> Reply {
    // An empty list takes everything away, which a misspelt key must not.
    at.body()?.required_value("overrides")?;
    let wanted = read_securables(at, "overrides").await?;
    let mut role = call!(at.get_role(GetRoleRequest { name: at.member(Collection::Roles) }))?;
    role.grants.retain(is_shown);
    change(at, wanted, role.grants, role.etag).await
}

/// The roles that have a privilege on the object itself.
pub async fn list_on_object(at: &At) -> Reply {
    let name = Object::in_path(at).await?.unless_column()?;
    let mut grants = all!(at.list_object_grants(ListObjectGrantsRequest { object: name }).grants)?;
    grants.retain(|grant| !grant.inherited);
    grants.dedup_by(|a, b| a.role == b.role);
    Ok(shown::names(grants.iter().map(|grant| &grant.role)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_properties_survive_as_a_comment() {
        let of = |pairs: &[(&str, &str)]| -> Properties {
            pairs.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect()
        };
        assert_eq!(comment_of(&of(&[])), "");
        assert_eq!(comment_of(&of(&[(COMMENT, "Analysts")])), "Analysts");
        for properties in [of(&[("team", "bi")]), of(&[(COMMENT, "")]), of(&[(COMMENT, r#"{"a": "b"}"#)])] {
            assert_eq!(properties_of(&comment_of(&properties)), properties);
        }
    }

    #[test]
    fn only_gravitinos_privileges_are_read() {
        assert_eq!(read_privilege("select_table").unwrap(), Privilege::SelectTable);
        assert_eq!(read_privilege("CREATE_MODEL").unwrap(), Privilege::RegisterModel);
        for word in ["all", "unspecified", "create_connection", "run_job", ""] {
            assert!(read_privilege(word).is_err(), "{word}");
        }
    }
}
