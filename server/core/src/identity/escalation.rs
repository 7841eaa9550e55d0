//! What keeps managing users and groups from being a way to more rights.

use std::{collections::HashMap, sync::Arc};

use tarn_proto::{Metalake, Privilege};
use tarn_store::{Id, MAX_KEYS};

use super::described;
use crate::{
    Caller, Result,
    access::{Credential, Decision, Place, Rights, SavedGrant, SavedGroup, SavedUser, denied},
    db::Db,
    record::{Body, Record},
};

fn grants(rights: &Rights, is_denial: bool) -> impl Iterator<Item = SavedGrant> {
    rights
        .grants
        .values()
        .flatten()
        .map(|(_, grant)| *grant)
        .filter(move |grant| grant.is_denial == is_denial)
}

fn is_denied(rights: &Rights, privilege: Privilege, place: &Place) -> bool {
    matches!(rights.decide(privilege, place), Decision::Denied { .. })
}

/// The caller's rights beside those of a user or group.
struct Comparison<'a> {
    mine: &'a Rights,
    theirs: Arc<Rights>,
    /// Of the scopes of both. One that has been deleted has none.
    places: HashMap<Id, Place>,
}

impl Comparison<'_> {
    fn they_hold_more(&self) -> bool {
        let lacks = |grant: SavedGrant| {
            self.places.get(&grant.scope_id).is_some_and(|place| {
                !self.mine.decide(grant.privilege(), place).allows()
                    && !is_denied(&self.theirs, grant.privilege(), place)
            })
        };
        let mut owned = self.theirs.owned.keys().filter_map(|id| self.places.get(id));
        grants(&self.theirs, false).any(lacks) || owned.any(|place| !self.mine.owns(place))
    }

    /// Errs on the safe side: a denial counts wherever they hold its privilege.
    fn they_escape_a_denial(&self) -> bool {
        let may_hold = |privilege: Privilege| {
            let overlaps = |held: Privilege| held == privilege || [held, privilege].contains(&Privilege::All);
            !self.theirs.owned.is_empty() || grants(&self.theirs, false).any(|it| overlaps(it.privilege()))
        };
        grants(self.mine, true).any(|denial| {
            let escapes = |place: &Place| !is_denied(&self.theirs, denial.privilege(), place);
            may_hold(denial.privilege()) && self.places.get(&denial.scope_id).is_some_and(escapes)
        })
    }
}

impl Db<'_> {
    /// Not for a user who is disabled, and so has none.
    fn rights_of_principal<T: Body>(&mut self, principal: &Record<T>) -> Result<Arc<Rights>> {
        let caller = Caller::new(principal.name.as_str(), Credential::Principal(principal.id));
        self.rights(&caller, principal.metalake_id)
    }

    fn compare_rights<'a, T: Body>(
        &mut self,
        metalake: &Record<Metalake>,
        mine: &'a Rights,
        principal: &Record<T>,
    ) -> Result<Comparison<'a>> {
        let theirs = self.rights_of_principal(principal)?;
        let scopes: Vec<Id> =
            theirs.grants.keys().chain(theirs.owned.keys()).chain(mine.grants.keys()).copied().collect();
        let mut places = HashMap::from([(metalake.id, Place::Metalake)]);
        for ids in scopes.chunks(MAX_KEYS) {
            let found = self.names_of_securables(metalake, ids)?;
            places.extend(found.into_iter().map(|(id, (_, _, place))| (id, place)));
        }
        Ok(Comparison { mine, theirs, places })
    }

    /// Fails unless the caller can already do all that a user or group can. `deed` is what they asked for.
    pub(super) fn require_all_rights_of<T: Body>(
        &mut self,
        metalake: &Record<Metalake>,
        mine: &Rights,
        principal: &Record<T>,
        deed: &str,
    ) -> Result<()> {
        if mine.is_administrator {
            return Ok(());
        }
        let comparison = self.compare_rights(metalake, mine, principal)?;
        if comparison.they_hold_more() || comparison.they_escape_a_denial() {
            let (name, principal) = (&mine.name, described(principal));
            return Err(denied(format!(
                "{name} cannot {deed} {principal}, which may do what {name} may not"
            )));
        }
        Ok(())
    }

    /// A key has none of the groups that an OIDC token names, so it would not have their denials.
    pub(super) fn require_same_denials(
        &mut self,
        metalake: &Record<Metalake>,
        mine: &Rights,
        own_user: &Record<SavedUser>,
    ) -> Result<()> {
        if self.compare_rights(metalake, mine, own_user)?.they_escape_a_denial() {
            let name = &mine.name;
            return Err(denied(format!(
                "{name} cannot create a key: it would escape the denials of their token's groups"
            )));
        }
        Ok(())
    }

    /// Leaving a group lifts its denials, which is for those who manage grants.
    pub(super) fn require_power_to_leave(&mut self, mine: &Rights, group: &Record<SavedGroup>) -> Result<()> {
        self.spare_the_owner(mine, &[group.id])?;
        let theirs = self.rights_of_principal(group)?;
        if grants(&theirs, true).next().is_none() {
            return Ok(());
        }
        let what = format!("the metalake, which it takes to lift the denials of {}", described(group));
        mine.require(Privilege::ManageGrants, &Place::Metalake, &what)
    }

    /// Only an owner of the metalake may shut out one of its owners.
    pub(super) fn require_power_to_shut_out(
        &mut self,
        mine: &Rights,
        user: &Record<SavedUser>,
    ) -> Result<()> {
        let ids: Vec<Id> = user.body.group_ids.iter().copied().chain([user.id]).collect();
        self.spare_the_owner(mine, &ids)
    }

    fn spare_the_owner(&mut self, mine: &Rights, principal_ids: &[Id]) -> Result<()> {
        if self.ownerships(&[mine.metalake_id])?.iter().any(|it| principal_ids.contains(&it.owner_id)) {
            mine.require_owner(&Place::Metalake, "the metalake, whose owner this would shut out")?;
        }
        Ok(())
    }
}
