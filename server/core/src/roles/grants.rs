//! Changing the grants of a role.

use std::collections::{BTreeSet, HashMap};

use tarn_proto::{ChangeRoleGrantsRequest, Grant, Metalake, Role, names::Collection};
use tarn_store::Id;

use super::{
    authority::{manages, require_management, require_power_over, require_power_to_give},
    meaning::check_grantable,
    present,
    scopes::{self, Scopes, in_other_metalake},
};
use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights, SavedGrant, SavedRole, word},
    db::Db,
    record::Record,
};

/// In one role, and in one list of a request.
const MOST_GRANTS: usize = 10_000;

/// The ids of scopes by resource name. No source is asked about these, so a role can be sent back as
/// it was read while a source is down, or an object is between being dropped and rebuilt.
pub(super) type Known = HashMap<String, Id>;

pub(super) fn known(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake: &Record<Metalake>,
    grants: &[SavedGrant],
    is_included: fn(&Rights, &Place) -> bool,
) -> Result<Known> {
    let rights = db.rights(caller, metalake.id)?;
    let scopes = scopes::of_grants(db, metalake, grants)?.into_values().filter(|scope| !scope.is_displaced);
    Ok(scopes
        .filter(|scope| is_included(&rights, &scope.place))
        .map(|scope| (scope.name, scope.id))
        .collect())
}

fn check_count(field: &str, count: usize) -> Result<()> {
    if count <= MOST_GRANTS {
        return Ok(());
    }
    Err(Error::invalid(
        field,
        format!("a role may hold at most {MOST_GRANTS} grants; grant on schemas instead"),
    ))
}

fn saved(scope_id: Id, grant: &Grant) -> SavedGrant {
    SavedGrant { scope_id, privilege: grant.privilege, is_denial: grant.deny }
}

/// Finds the object of each grant, which gives a live one its row.
pub(super) async fn resolve(
    core: &Core,
    caller: &Caller,
    metalake_id: Id,
    mut known: Known,
    field: &str,
    grants: &[Grant],
) -> Result<BTreeSet<SavedGrant>> {
    check_count(field, grants.len())?;
    let mut resolved = BTreeSet::new();
    for grant in grants {
        let scope_id = match known.get(&grant.object).copied() {
            Some(id) => id,
            None => {
                let found = core.securable(caller, &grant.object, require_management).await?;
                if found.metalake.id != metalake_id {
                    return Err(in_other_metalake(field, &grant.object));
                }
                known.insert(grant.object.clone(), found.id);
                found.id
            }
        };
        resolved.insert(saved(scope_id, grant));
    }
    Ok(resolved)
}

fn describe(verb: &str, grants: &[SavedGrant], scopes: &Scopes) -> Vec<String> {
    let describe = |grant: &SavedGrant| {
        let effect = if grant.is_denial { "DENY" } else { "ALLOW" };
        let scope = scopes.get(&grant.scope_id)?;
        Some(format!("{verb} {effect} {} on {}", word(grant.privilege()), scope.full_name))
    };
    grants.iter().filter_map(describe).collect()
}

/// Gives a role exactly these grants, if the caller may make each change. It is not saved yet.
pub(super) fn replace(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake: &Record<Metalake>,
    role: &mut Record<SavedRole>,
    mut wanted: BTreeSet<SavedGrant>,
) -> Result<()> {
    let held: BTreeSet<SavedGrant> = role.body.grants.iter().copied().collect();
    let both: Vec<SavedGrant> = held.union(&wanted).copied().collect();
    let scopes = scopes::of_grants(db, metalake, &both)?;
    wanted.extend(held.iter().filter(|grant| scopes.get(&grant.scope_id).is_some_and(|it| it.is_displaced)));
    wanted.retain(|grant| scopes.contains_key(&grant.scope_id));
    let added: Vec<SavedGrant> = wanted.difference(&held).copied().collect();
    let removed: Vec<SavedGrant> = held.difference(&wanted).copied().collect();

    let rights = db.rights(caller, metalake.id)?;
    require_power_over(&rights, &role.name, &scopes, &removed)?;
    require_power_to_give(&rights, &role.name, &scopes, &added)?;
    check_count("grants", wanted.len())?;
    for (grant, scope) in added.iter().filter_map(|grant| Some((grant, scopes.get(&grant.scope_id)?))) {
        check_grantable("grants", grant.privilege(), &scope.place)?;
    }

    let changes = [describe("removed", &removed, &scopes), describe("added", &added, &scopes)].concat();
    if !changes.is_empty() {
        db.audit_detail(changes.join(", "));
    }
    role.body.grants = wanted.into_iter().collect();
    Ok(())
}

/// The grants to remove. Their objects need not exist any more.
fn removals(
    db: &mut Db<'_>,
    caller: &Caller,
    metalake_id: Id,
    known: &Known,
    grants: &[Grant],
) -> Result<BTreeSet<SavedGrant>> {
    check_count("removals", grants.len())?;
    let rights = db.rights(caller, metalake_id)?;
    let mut resolved = BTreeSet::new();
    for grant in grants {
        let scope_id = match known.get(&grant.object) {
            Some(id) => *id,
            None => {
                let found = db.securable(caller, &grant.object)?;
                if found.metalake.id != metalake_id {
                    return Err(in_other_metalake("removals", &grant.object));
                }
                require_management(&rights, &found.place, &found.what)?;
                scopes::check_exists(&found)?;
                found.id
            }
        };
        resolved.insert(saved(scope_id, grant));
    }
    Ok(resolved)
}

impl Core {
    /// Takes no right to the role, so that whoever owns an object can share it.
    pub async fn change_role_grants(&self, caller: Caller, request: ChangeRoleGrantsRequest) -> Result<Role> {
        let ChangeRoleGrantsRequest { name, additions, removals: to_remove, etag } = request;
        let (metalake_name, role_name) = Collection::Roles.parse(&name)?;
        let is_empty = additions.is_empty() && to_remove.is_empty();
        let (asker, asked_metalake, asked_role) = (caller.clone(), metalake_name.clone(), role_name.clone());
        let read = self.read(move |db| {
            if is_empty {
                db.member::<SavedRole>(&asker, Collection::Roles, &name)?;
            }
            let metalake = db.metalake(&asker, &asked_metalake)?;
            let held = db.find::<SavedRole>(metalake.id, &asked_role)?.map(|role| role.body.grants);
            let known = known(db, &asker, &metalake, &held.unwrap_or_default(), manages)?;
            Ok((metalake.id, removals(db, &asker, metalake.id, &known, &to_remove)?))
        });
        let (metalake_id, removed) = read.await?;
        let added = resolve(self, &caller, metalake_id, Known::new(), "additions", &additions).await?;
        self.write(move |db| {
            let metalake = db.metalake(&caller, &metalake_name)?;
            let mut role = db.get::<SavedRole>(metalake.id, &role_name)?;
            role.check_etag(&etag)?;
            let kept = role.body.grants.iter().copied().filter(|grant| !removed.contains(grant));
            let wanted = kept.chain(added).collect();
            replace(db, &caller, &metalake, &mut role, wanted)?;
            db.save(&caller, &mut role)?;
            present(db, &caller, &metalake, role)
        })
        .await
    }
}
