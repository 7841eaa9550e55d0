//! Finding and transferring ownership.

use tarn_proto::{GetOwnerRequest, Owner, SetOwnerRequest, Webhook};
use tarn_store::owners::Ownership;

use super::{authority::require_knowledge, holders::Principal, scopes};
use crate::{
    Caller, Core, Result,
    access::{Place, Rights, Securable},
    db::Db,
    record::Body,
};

fn nearest_owner(db: &mut Db<'_>, target: &Securable) -> Result<Owner> {
    let object = target.name.clone();
    for scope in scopes::covering(db, target)?.into_iter().rev() {
        let Some(ownership) = db.ownerships(&[scope.id])?.pop() else { continue };
        let Some(owner) = Principal::name_of(db, &target.metalake, ownership.owner_id)? else { continue };
        let inherited = scope.id != target.id;
        return Ok(Owner { object, owner, scope: scope.name, scope_full_name: scope.full_name, inherited });
    }
    Ok(Owner { object, ..Owner::default() })
}

fn require_power_to_transfer(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    // A webhook is sent what its owner may see, so choosing its owner is choosing what to read.
    if matches!(place, Place::Member(kind, _) if *kind == Webhook::KIND) {
        return rights
            .require_owner(&Place::Metalake, &format!("the metalake, which it takes to transfer {what}"));
    }
    rights.require_owner(place, what)
}

impl Core {
    pub async fn get_owner(&self, caller: Caller, request: GetOwnerRequest) -> Result<Owner> {
        let target = self.settled_securable(&caller, &request.object, require_knowledge).await?;
        self.read(move |db| nearest_owner(db, &target)).await
    }

    pub async fn set_owner(&self, caller: Caller, request: SetOwnerRequest) -> Result<Owner> {
        let found = self.securable(&caller, &request.object, require_power_to_transfer).await?;
        self.write(move |db| {
            // Again, since it may have been transferred or dropped while its source was asked.
            let target = db.securable(&caller, &found.name)?;
            let rights = db.rights(&caller, target.metalake.id)?;
            require_power_to_transfer(&rights, &target.place, &target.what)?;
            scopes::check_has_row(&target)?;
            if request.owner.is_empty() {
                db.purge_ownerships(&[target.id])?;
                db.advance_access_epoch()?;
                db.audit_detail("to nobody");
            } else {
                let owner = Principal::named(db, &target.metalake, "owner", &request.owner)?;
                let (owned_id, metalake_id) = (target.id, target.metalake.id);
                db.set_owner(Ownership { owned_id, metalake_id, owner_id: owner.id() })?;
                db.audit_detail(format!("to {}", owner.what()));
            }
            nearest_owner(db, &target)
        })
        .await
    }
}
