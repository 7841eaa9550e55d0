//! Users and groups, and the roles that they hold.

use std::collections::HashMap;

use serde_json::{Value, json};
use tarn_core::{Code, Result};
use tarn_proto::{
    AssignRoleRequest, Audit, CreateGroupRequest, CreateUserRequest, DeleteGroupRequest, DeleteUserRequest,
    GetGroupRequest, GetRoleRequest, GetUserRequest, Group, ListGroupsRequest, ListRoleHoldersRequest,
    ListRolesRequest, ListUsersRequest, UnassignRoleRequest, User,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, Subject, all, is_missing, peek},
    shown,
};
use crate::face::{call, invalid};

/// A user or a group.
struct Principal {
    /// Its resource name.
    name: String,
    audit: Option<Audit>,
}

impl From<User> for Principal {
    fn from(user: User) -> Self {
        Self { name: user.name, audit: user.audit }
    }
}

impl From<Group> for Principal {
    fn from(group: Group) -> Self {
        Self { name: group.name, audit: group.audit }
    }
}

/// The own names of roles, by the resource name of who holds them.
type HeldRoles = HashMap<String, Vec<String>>;

fn is_user(at: &At) -> bool {
    at.subject == Subject::User
}

fn name_in_path(at: &At) -> String {
    at.member(if is_user(at) { Collection::Users } else { Collection::Groups })
}

/// Tarn lists holders by role, so this goes through the roles that the caller sees.
async fn held_roles(at: &At) -> Result<HeldRoles> {
    let roles = all!(at.list_roles(ListRolesRequest { parent: at.parent() }).roles)?;
    let mut held = HeldRoles::new();
    for role in roles {
        let holders =
            all!(at.list_role_holders(ListRoleHoldersRequest { parent: role.name.clone() }).holders);
        // It may have been deleted since it was listed.
        if !is_missing(&holders) {
            for holder in holders? {
                held.entry(holder.name).or_default().push(last_part(&role.name));
            }
        }
    }
    Ok(held)
}

fn show(principal: &Principal, held: &HeldRoles) -> Value {
    let roles = held.get(&principal.name).map(Vec::as_slice).unwrap_or_default();
    let audit = shown::audit(principal.audit.as_ref());
    json!({"name": last_part(&principal.name), "roles": roles, "audit": audit})
}

fn reply(at: &At, principal: &Principal, held: &HeldRoles) -> Reply {
    let key = if is_user(at) { "user" } else { "group" };
    Ok(json!({key: show(principal, held)}))
}

pub async fn list(at: &At) -> Reply {
    let (key, principals): (&str, Vec<Principal>) = if is_user(at) {
        let users = all!(at.list_users(ListUsersRequest { parent: at.parent() }).users)?;
        ("users", users.into_iter().map(Principal::from).collect())
    } else {
        let groups = all!(at.list_groups(ListGroupsRequest { parent: at.parent() }).groups)?;
        ("groups", groups.into_iter().map(Principal::from).collect())
    };
    if !at.flag("details")? {
        return Ok(shown::names(principals.iter().map(|principal| &principal.name)));
    }
    let held = held_roles(at).await?;
    Ok(json!({key: principals.iter().map(|principal| show(principal, &held)).collect::<Value>()}))
}

pub async fn get(at: &At) -> Reply {
    let name = name_in_path(at);
    let principal = if is_user(at) {
        Principal::from(call!(at.get_user(GetUserRequest { name }))?)
    } else {
        Principal::from(call!(at.get_group(GetGroupRequest { name }))?)
    };
    reply(at, &principal, &held_roles(at).await?)
}

pub async fn create(at: &At) -> Reply {
    let (parent, name) = (at.parent(), at.body()?.text("name")?);
    let created = if is_user(at) {
        Principal::from(call!(at.create_user(CreateUserRequest { parent, user_id: name, user: None }))?)
    } else {
        Principal::from(call!(at.create_group(CreateGroupRequest { parent, group_id: name, group: None }))?)
    };
    reply(at, &created, &HeldRoles::new())
}

pub async fn delete(at: &At) -> Reply {
    let (name, etag) = (name_in_path(at), String::new());
    let outcome = if is_user(at) {
        call!(at.delete_user(DeleteUserRequest { name, etag }))
    } else {
        call!(at.delete_group(DeleteGroupRequest { name, etag }))
    };
    let removed = at.was_there(outcome).await?;
    Ok(json!({"removed": removed}))
}

/// Their resource names. Each is a call of its own, so a missing one is found before any is made.
async fn named_roles(at: &At) -> Result<Vec<String>, Refusal> {
    let given: Vec<String> = at.body()?.optional("roleNames")?;
    if given.is_empty() {
        return Err(invalid("`roleNames` must list at least one").into());
    }
    let names: Vec<String> = given.iter().map(|role| Collection::Roles.name(&at.metalake, role)).collect();
    for name in &names {
        let found = peek!(at.get_role(GetRoleRequest { name: name.clone() }));
        if let Err(error) = found
            && error.code == Code::NotFound
            && at.missing_container().await.is_none()
        {
            return Err(Refusal::named("IllegalRoleException", invalid(error.message)));
        }
    }
    Ok(names)
}

/// Whoever manages a role may give it to someone whom they cannot see, and is then sent only the name.
async fn reply_after_change(at: &At) -> Reply {
    let name = name_in_path(at);
    let seen = if is_user(at) {
        peek!(at.get_user(GetUserRequest { name: name.clone() })).map(Principal::from)
    } else {
        peek!(at.get_group(GetGroupRequest { name: name.clone() })).map(Principal::from)
    };
    let principal = seen.unwrap_or(Principal { name, audit: None });
    reply(at, &principal, &held_roles(at).await?)
}

pub async fn grant(at: &At) -> Reply {
    for name in named_roles(at).await? {
        call!(at.assign_role(AssignRoleRequest { name, holders: vec![name_in_path(at)] }))?;
    }
    reply_after_change(at).await
}

pub async fn revoke(at: &At) -> Reply {
    for name in named_roles(at).await? {
        call!(at.unassign_role(UnassignRoleRequest { name, holders: vec![name_in_path(at)] }))?;
    }
    reply_after_change(at).await
}
