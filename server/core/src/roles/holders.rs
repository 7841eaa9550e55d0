//! The users and groups that hold a role.

use tarn_proto::{
    AssignRoleRequest, ListRoleHoldersRequest, ListRoleHoldersResponse, Metalake, RoleHolder,
    UnassignRoleRequest,
    names::{self, Collection},
};
use tarn_store::Id;

use super::{
    authority::require_power_to_give,
    managed, require_power_to_lift,
    scopes::{self, in_other_metalake},
};
use crate::{
    Caller, Core, Error, Result,
    access::{SavedGroup, SavedRole, SavedUser},
    db::Db,
    paging::{Cursor, Pager},
    record::{Body, Record},
};

/// In one request.
const MOST_HOLDERS: usize = 1000;

pub(super) enum Principal {
    User(Record<SavedUser>),
    Group(Record<SavedGroup>),
}

impl Principal {
    /// The caller need not see them: whoever may share something must be able to say with whom.
    pub fn named(db: &mut Db<'_>, metalake: &Record<Metalake>, field: &str, name: &str) -> Result<Self> {
        match (Collection::Users.parse(name), Collection::Groups.parse(name)) {
            (Ok((home, user)), _) if home == metalake.name => Ok(Self::User(db.get(metalake.id, &user)?)),
            (_, Ok((home, group))) if home == metalake.name => Ok(Self::Group(db.get(metalake.id, &group)?)),
            (Err(_), Err(_)) => {
                let shape = "metalakes/METALAKE/users/USER or metalakes/METALAKE/groups/GROUP";
                Err(Error::invalid(field, format!("`{name:.200}` is not a valid name: expected {shape}")))
            }
            _ => Err(in_other_metalake(field, name)),
        }
    }

    /// The resource name of the user or group with this id.
    pub fn name_of(db: &mut Db<'_>, metalake: &Record<Metalake>, id: Id) -> Result<Option<String>> {
        Ok(db.resource(id)?.map(|row| {
            let collection =
                if row.kind == SavedGroup::KIND { Collection::Groups } else { Collection::Users };
            collection.name(&metalake.name, &row.name)
        }))
    }

    pub fn id(&self) -> Id {
        match self {
            Self::User(user) => user.id,
            Self::Group(group) => group.id,
        }
    }

    /// Such as `user ann`.
    pub fn what(&self) -> String {
        match self {
            Self::User(user) => format!("user {}", names::full_name([&user.name])),
            Self::Group(group) => format!("group {}", names::full_name([&group.name])),
        }
    }

    fn set_role(self, db: &mut Db<'_>, caller: &Caller, role_id: Id, is_held: bool) -> Result<()> {
        let set = |role_ids: &mut Vec<Id>| {
            role_ids.retain(|id| *id != role_id);
            role_ids.extend(is_held.then_some(role_id));
            role_ids.sort_unstable();
        };
        match self {
            Self::User(mut user) => {
                set(&mut user.body.role_ids);
                db.save(caller, &mut user)
            }
            Self::Group(mut group) => {
                set(&mut group.body.role_ids);
                db.save(caller, &mut group)
            }
        }
    }
}

fn set_holders(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake: &Record<Metalake>,
    role_id: Id,
    holders: &[String],
    is_held: bool,
) -> Result<()> {
    if holders.is_empty() || holders.len() > MOST_HOLDERS {
        return Err(Error::invalid("holders", format!("name from 1 to {MOST_HOLDERS} users and groups")));
    }
    let mut changed = Vec::new();
    for name in holders {
        let holder = Principal::named(db, metalake, "holders", name)?;
        changed.push(holder.what());
        holder.set_role(db, caller, role_id, is_held)?;
    }
    db.audit_detail(format!("{} {}", if is_held { "to" } else { "from" }, changed.join(", ")));
    Ok(())
}

impl Core {
    pub async fn assign_role(&self, caller: Caller, request: AssignRoleRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, role) = managed(db, &caller, &request.name)?;
            let scopes = scopes::of_grants(db, &metalake, &role.body.grants)?;
            let rights = db.rights(&caller, metalake.id)?;
            require_power_to_give(&rights, &role.name, &scopes, &role.body.grants)?;
            set_holders(db, &caller, &metalake, role.id, &request.holders, true)
        })
        .await
    }

    pub async fn unassign_role(&self, caller: Caller, request: UnassignRoleRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, role) = managed(db, &caller, &request.name)?;
            require_power_to_lift(db, &caller, &metalake, &role)?;
            set_holders(db, &caller, &metalake, role.id, &request.holders, false)
        })
        .await
    }

    pub async fn list_role_holders(
        &self,
        caller: Caller,
        request: ListRoleHoldersRequest,
    ) -> Result<ListRoleHoldersResponse> {
        self.read(move |db| {
            let (metalake, role) = db.member::<SavedRole>(&caller, Collection::Roles, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let pager = Pager::new(("holders", role.id), request.page_size, &request.page_token)?;
            let mut shown = Vec::new();
            for group in db.all::<SavedGroup>(metalake.id)? {
                if group.body.role_ids.contains(&role.id) && rights.sees(&group.place()) {
                    shown.push(Collection::Groups.name(&metalake.name, &group.name));
                }
            }
            for user in db.all::<SavedUser>(metalake.id)? {
                if user.body.role_ids.contains(&role.id) && rights.sees(&user.place()) {
                    shown.push(Collection::Users.name(&metalake.name, &user.name));
                }
            }
            shown.retain(|name| *name > pager.after.text);
            shown.sort_unstable();
            let next_page_token = pager.cut(&mut shown, |name| Cursor::text(name.as_str()));
            let holders = shown.into_iter().map(|name| RoleHolder { name }).collect();
            Ok(ListRoleHoldersResponse { holders, next_page_token })
        })
        .await
    }
}
