//! Who may give and take back which grants.

use tarn_proto::Privilege;

use super::scopes::Scopes;
use crate::{
    Result,
    access::{Place, Rights, SavedGrant, denied},
};

/// Whether the caller owns a place, or has MANAGE_GRANTS on it. One who has it on the whole metalake
/// needs no USE privileges, which they could give themselves.
pub(super) fn manages(rights: &Rights, place: &Place) -> bool {
    let has = |place: &Place| rights.allows(Privilege::ManageGrants, place);
    let is_above = has(&Place::Metalake) && rights.decide(Privilege::ManageGrants, place).allows();
    is_above || has(place) || rights.owns(place)
}

pub(super) fn require_management(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    if manages(rights, place) { Ok(()) } else { rights.require(Privilege::ManageGrants, place, what) }
}

/// Whether the caller may be told its name.
pub(super) fn knows(rights: &Rights, place: &Place) -> bool {
    rights.sees(place) || manages(rights, place)
}

pub(super) fn require_knowledge(rights: &Rights, place: &Place, what: &str) -> Result<()> {
    if manages(rights, place) { Ok(()) } else { rights.require_sight(place, what) }
}

/// Fails unless the caller could set and remove each of these. The error names none of their objects.
pub(super) fn require_power_over<'a>(
    rights: &Rights,
    role: &str,
    scopes: &Scopes,
    grants: impl IntoIterator<Item = &'a SavedGrant>,
) -> Result<()> {
    let mut affected = grants.into_iter().filter_map(|grant| scopes.get(&grant.scope_id));
    if affected.all(|scope| manages(rights, &scope.place)) {
        return Ok(());
    }
    let name = &rights.name;
    Err(denied(format!("{name} lacks MANAGE_GRANTS for an object that role {role} has a grant or denial on")))
}

/// Fails unless the caller could give each of these.
pub(super) fn require_power_to_give(
    rights: &Rights,
    role: &str,
    scopes: &Scopes,
    grants: &[SavedGrant],
) -> Result<()> {
    require_power_over(rights, role, scopes, grants)?;
    // Ownership does not give it, so it must not let an owner grant it to themselves either.
    if grants.iter().any(|grant| grant.privilege() == Privilege::WriteScript && !grant.is_denial) {
        rights.require(Privilege::WriteScript, &Place::Metalake, "passing it on")?;
    }
    Ok(())
}
