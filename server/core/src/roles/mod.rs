//! Roles with their grants and holders, owners, and the reasons for a decision.

mod authority;
mod explain;
mod grants;
mod holders;
mod meaning;
mod object_grants;
mod owners;
mod scopes;

use tarn_proto::{
    CreateRoleRequest, DeleteRoleRequest, GetRoleRequest, ListRolesRequest, ListRolesResponse, Metalake,
    Privilege, Role, UpdateRoleRequest, names::Collection,
};

use self::{
    authority::{knows, manages, require_management, require_power_over},
    grants::Known,
};
use crate::{
    Caller, Core, Result,
    access::{Place, SavedRole},
    db::Db,
    members::Members,
    record::{Record, check_name},
    update_mask::Replaced,
};

/// Every role in a reply comes through here, which leaves out what the caller may not know.
fn present(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake: &Record<Metalake>,
    role: Record<SavedRole>,
) -> Result<Role> {
    let rights = db.rights(caller, metalake.id)?;
    let scopes = scopes::of_grants(db, metalake, &role.body.grants)?;
    let is_seen = knows(&rights, &role.place());
    let is_shown = if is_seen { knows } else { manages };
    let (mut grants, mut has_hidden_grants) = (Vec::new(), false);
    for grant in &role.body.grants {
        match scopes.get(&grant.scope_id).filter(|scope| !scope.is_displaced) {
            Some(scope) if is_shown(&rights, &scope.place) => grants.push(scope.present(grant)),
            Some(_) => has_hidden_grants = true,
            None => {}
        }
    }
    grants.sort_by(|a, b| (&a.object, a.privilege, a.deny).cmp(&(&b.object, b.privilege, b.deny)));
    let bare = Role { name: Collection::Roles.name(&metalake.name, &role.name), grants, ..Role::default() };
    if !is_seen {
        return Ok(bare);
    }
    let (id, etag) = (role.id.to_string(), role.etag());
    Ok(Role { id, etag, has_hidden_grants, comment: role.body.comment, audit: role.body.audit, ..bare })
}

/// The role that a resource name names, if the caller manages it.
fn managed(db: &mut Db<'_>, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Record<SavedRole>)> {
    db.checked_member(caller, Collection::Roles, name, require_management)
}

/// Whoever takes a role from its holders lifts its denials.
fn require_power_to_lift(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake: &Record<Metalake>,
    role: &Record<SavedRole>,
) -> Result<()> {
    let scopes = scopes::of_grants(db, metalake, &role.body.grants)?;
    let rights = db.rights(caller, metalake.id)?;
    require_power_over(&rights, &role.name, &scopes, role.body.grants.iter().filter(|grant| grant.is_denial))
}

fn parent_for_new_role(db: &mut Db<'_>, caller: &Caller, parent: &str) -> Result<Record<Metalake>> {
    let metalake = db.parent(caller, parent)?;
    let what = format!("metalake {}", metalake.name);
    db.rights(caller, metalake.id)?.require(Privilege::CreateRole, &Place::Metalake, &what)?;
    Ok(metalake)
}

impl Core {
    pub async fn list_roles(&self, caller: Caller, request: ListRolesRequest) -> Result<ListRolesResponse> {
        self.read(move |db| {
            let Members { metalake, page, next_page_token, .. } =
                db.members::<SavedRole>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let roles = page.into_iter().map(|role| present(db, &caller, &metalake, role));
            Ok(ListRolesResponse { roles: roles.collect::<Result<_>>()?, next_page_token })
        })
        .await
    }

    pub async fn get_role(&self, caller: Caller, request: GetRoleRequest) -> Result<Role> {
        self.read(move |db| {
            let (metalake, role) = db.member::<SavedRole>(&caller, Collection::Roles, &request.name)?;
            present(db, &caller, &metalake, role)
        })
        .await
    }

    pub async fn create_role(&self, caller: Caller, request: CreateRoleRequest) -> Result<Role> {
        let CreateRoleRequest { parent, role_id, role } = request;
        let Role { comment, grants: given, .. } = role.unwrap_or_default();
        let (asker, asked) = (caller.clone(), parent.clone());
        let metalake_id = self.read(move |db| Ok(parent_for_new_role(db, &asker, &asked)?.id)).await?;
        check_name("role_id", &role_id)?;
        let wanted = grants::resolve(self, &caller, metalake_id, Known::new(), "role.grants", &given).await?;
        self.write(move |db| {
            let metalake = parent_for_new_role(db, &caller, &parent)?;
            let mut role = Record::new(metalake.id, role_id, SavedRole { comment, ..SavedRole::default() });
            grants::replace(db, &caller, &metalake, &mut role, wanted)?;
            db.insert(&caller, &mut role)?;
            db.own(&caller, metalake.id, role.id)?;
            present(db, &caller, &metalake, role)
        })
        .await
    }

    pub async fn update_role(&self, caller: Caller, request: UpdateRoleRequest) -> Result<Role> {
        let given = request.role.unwrap_or_default();
        let (asker, name, etag) = (caller.clone(), given.name.clone(), given.etag.clone());
        let read = self.read(move |db| {
            let (metalake, role) = managed(db, &asker, &name)?;
            role.check_etag(&etag)?;
            Ok((metalake.id, grants::known(db, &asker, &metalake, &role.body.grants, knows)?))
        });
        let (metalake_id, known) = read.await?;
        let fields = [("comment", !given.comment.is_empty()), ("grants", !given.grants.is_empty())];
        let replaced = Replaced::of(&request.update_mask.unwrap_or_default().paths, &fields)?;
        let wanted = if replaced.has("grants") {
            Some(grants::resolve(self, &caller, metalake_id, known, "role.grants", &given.grants).await?)
        } else {
            None
        };
        self.write(move |db| {
            let (metalake, mut role) = managed(db, &caller, &given.name)?;
            role.check_etag(&given.etag)?;
            if replaced.has("comment") {
                role.body.comment = given.comment;
            }
            if let Some(wanted) = wanted {
                grants::replace(db, &caller, &metalake, &mut role, wanted)?;
            }
            db.save(&caller, &mut role)?;
            present(db, &caller, &metalake, role)
        })
        .await
    }

    pub async fn delete_role(&self, caller: Caller, request: DeleteRoleRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, role) = managed(db, &caller, &request.name)?;
            require_power_to_lift(db, &caller, &metalake, &role)?;
            role.check_etag(&request.etag)?;
            db.remove(&caller, &role)
        })
        .await
    }
}
