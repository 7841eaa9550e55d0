//! Saying what decides whether a user may do something.

use std::sync::Arc;

use tarn_proto::{
    AccessExplanation, AccessReason, AccessStep, ExplainAccessRequest, Metalake, Privilege,
    names::{AssetName, Collection},
};
use tarn_store::Id;

use super::{
    authority::{knows, manages, require_management},
    holders::Principal,
    meaning::{bears_on, check_grantable},
    scopes::{self, Scope, in_other_metalake},
};
use crate::{
    Caller, Core, Error, Result,
    access::{Credential, Decision, Place, Rights, SavedGrant, SavedRole, SavedUser, Securable},
    db::Db,
    record::{Body, Record},
};

/// Stands for ownership in a step.
const OWNER: Privilege = Privilege::Unspecified;

struct Inquiry<'a> {
    metalake: &'a Record<Metalake>,
    place: &'a Place,
    /// The scopes that cover the place, from the metalake down.
    covering: Vec<Scope>,
    asker: &'a Rights,
    subject: &'a Rights,
}

impl Inquiry<'_> {
    fn ownership(&self) -> Decision {
        if self.subject.is_administrator {
            return Decision::Administrator;
        }
        let owned = |scope: &Scope| Some((scope.id, *self.subject.owned.get(&scope.id)?));
        match self.covering.iter().rev().find_map(owned) {
            Some((scope_id, owner_id)) if self.subject.owns(self.place) => {
                Decision::Owned { scope_id, owner_id }
            }
            Some(_) => Decision::Narrowed,
            None => Decision::NotGranted,
        }
    }

    /// Up to the first that fails, since what lies beyond it is hidden from the user.
    fn decisions(&self, privilege: Privilege) -> Vec<(Privilege, Decision)> {
        let mut decisions = Vec::new();
        for (needed, _, decision) in self.subject.trace(privilege, self.place) {
            let decision = if needed == OWNER { self.ownership() } else { self.discreet(needed, decision) };
            decisions.push((needed, decision));
            if !decision.allows() {
                break;
            }
        }
        decisions
    }

    /// A denial on something hidden would show that it exists, so it is told only if it is what stops
    /// the user. Otherwise the answer is the one for a name that does not exist.
    fn discreet(&self, privilege: Privilege, decision: Decision) -> Decision {
        let Decision::Denied { grant, .. } = decision else { return decision };
        let Some(last_known) = self.covering.iter().rposition(|scope| knows(self.asker, &scope.place)) else {
            return decision;
        };
        if self.covering[..=last_known].iter().any(|scope| scope.id == grant.scope_id) {
            return decision;
        }
        let gives = |(_, grant): &(Id, SavedGrant)| {
            !grant.is_denial && [privilege, Privilege::All].contains(&grant.privilege())
        };
        let is_given = |scope: &Scope| {
            let grants = self.subject.grants.get(&scope.id);
            self.subject.owned.contains_key(&scope.id)
                || grants.is_some_and(|grants| grants.iter().any(gives))
        };
        match self.subject.decide(privilege, &self.covering[last_known].place) {
            above @ (Decision::Denied { .. } | Decision::Narrowed) => above,
            _ if self.covering.iter().any(is_given) => decision,
            _ => Decision::NotGranted,
        }
    }

    fn step(&self, db: &mut Db<'_>, privilege: Privilege, decision: Decision) -> Result<AccessStep> {
        let (reason, scope_id) = match decision {
            Decision::Administrator => (AccessReason::Administrator, None),
            Decision::Owned { scope_id, .. } => (AccessReason::Owned, Some(scope_id)),
            Decision::Granted { grant, .. } => (AccessReason::Granted, Some(grant.scope_id)),
            Decision::Denied { grant, .. } => (AccessReason::Denied, Some(grant.scope_id)),
            Decision::Narrowed => (AccessReason::Narrowed, None),
            Decision::NotGranted => (AccessReason::NotGranted, None),
        };
        let mut step = bare_step(privilege, decision.allows(), reason);
        let Some(scope) = self.covering.iter().find(|scope| Some(scope.id) == scope_id) else {
            return Ok(step);
        };
        (step.scope, step.scope_full_name) = (scope.name.clone(), scope.full_name.clone());
        if let Decision::Owned { owner_id, .. } = decision {
            step.owner = Principal::name_of(db, self.metalake, owner_id)?.unwrap_or_default();
        }
        if let Decision::Granted { role_id, grant } | Decision::Denied { role_id, grant } = decision {
            step.declared_privilege = grant.privilege;
            let place = Place::Member(SavedRole::KIND, role_id);
            let is_shown = self.asker.sees(&place) || manages(self.asker, &scope.place);
            if let Some(role) = db.resource(role_id)?.filter(|_| is_shown) {
                step.role = Collection::Roles.name(&self.metalake.name, &role.name);
            }
        }
        Ok(step)
    }
}

fn bare_step(privilege: Privilege, allowed: bool, reason: AccessReason) -> AccessStep {
    AccessStep { privilege: privilege.into(), allowed, reason: reason.into(), ..AccessStep::default() }
}

/// The rights of the user who is asked about. One who is disabled has none.
fn rights_of(
    db: &mut Db<'_>,
    caller: &Caller,
    target: &Securable,
    name: &str,
) -> Result<Option<Arc<Rights>>> {
    let (metalake, user) = Collection::Users.parse(name)?;
    if metalake != target.metalake.name {
        return Err(in_other_metalake("user", name));
    }
    let own = db.rights(caller, target.metalake.id)?;
    let found = db.find::<SavedUser>(target.metalake.id, &user)?;
    // The administrator has no user, nor has someone who came in through a group alone.
    if found.as_ref().map_or(user == caller.name(), |found| own.principal_id == Some(found.id)) {
        return Ok(Some(own));
    }
    require_management(&own, &target.place, &target.what)?;
    let found = found.ok_or_else(|| Error::not_found(SavedUser::KIND, &user))?;
    if found.body.is_disabled {
        return Ok(None);
    }
    db.rights(&Caller::new(user, Credential::Principal(found.id)), target.metalake.id).map(Some)
}

fn asked_privilege(request: &ExplainAccessRequest) -> Result<Privilege> {
    match (request.ownership, request.privilege()) {
        (true, _) if request.privilege == 0 => Ok(OWNER),
        (true, _) | (false, Privilege::Unspecified | Privilege::All) => {
            Err(Error::invalid("privilege", "ask about one privilege other than ALL, or about ownership"))
        }
        (false, privilege) => Ok(privilege),
    }
}

/// A place with the kind that its resource name gives it. Its row may have another: a view's, under `tables`.
fn as_named(place: &Place, resource_name: &str) -> Place {
    let mut place = place.clone();
    if let (Place::Asset { kind, .. }, Ok(name)) = (&mut place, AssetName::parse(resource_name)) {
        *kind = name.kind;
    }
    place
}

impl Core {
    pub async fn explain_access(
        &self,
        caller: Caller,
        request: ExplainAccessRequest,
    ) -> Result<AccessExplanation> {
        self.read(move |db| {
            let target = db.securable(&caller, &request.object)?;
            let asker = db.rights(&caller, target.metalake.id)?;
            let subject = rights_of(db, &caller, &target, &request.user)?;
            let privilege = asked_privilege(&request)?;
            // No error may tell whether something hidden exists, or what kind it has.
            let apparent = if knows(&asker, &target.place) {
                scopes::check_exists(&target)?;
                target.place.clone()
            } else {
                as_named(&target.place, &request.object)
            };
            if privilege != OWNER && !bears_on(privilege, &apparent) {
                check_grantable("privilege", privilege, &apparent)?;
            }
            let Some(subject) = subject else {
                let steps = vec![bare_step(privilege, false, AccessReason::UserDisabled)];
                return Ok(AccessExplanation { allowed: false, steps });
            };
            let inquiry = Inquiry {
                metalake: &target.metalake,
                place: &target.place,
                covering: scopes::covering(db, &target)?,
                asker: &asker,
                subject: &subject,
            };
            let mut steps = Vec::new();
            for (needed, decision) in inquiry.decisions(privilege) {
                steps.push(inquiry.step(db, needed, decision)?);
            }
            Ok(AccessExplanation { allowed: steps.iter().all(|step| step.allowed), steps })
        })
        .await
    }
}
