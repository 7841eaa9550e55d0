//! Deciding what one caller may do in one metalake. Nothing is read here.

use std::collections::{HashMap, HashSet};

use tarn_proto::{AssetKind, Privilege};
use tarn_store::Id;

use super::{LabelScope, Place, SavedGrant};
use crate::{Code, Error, Result, labels::clean_name};

/// What decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Administrator,
    Owned {
        scope_id: Id,
        owner_id: Id,
    },
    Granted {
        role_id: Id,
        grant: SavedGrant,
    },
    Denied {
        role_id: Id,
        grant: SavedGrant,
    },
    /// The caller's key is narrowed to other privileges, or to a label that this is outside.
    Narrowed,
    NotGranted,
}

impl Decision {
    pub fn allows(self) -> bool {
        matches!(self, Self::Administrator | Self::Owned { .. } | Self::Granted { .. })
    }
}

#[derive(Default)]
pub(crate) struct Rights {
    pub name: String,
    pub is_administrator: bool,
    pub metalake_id: Id,
    /// The user, or the group that the server acts for.
    pub principal_id: Option<Id>,
    pub group_ids: Vec<Id>,
    /// Those held directly, and through groups.
    pub role_ids: Vec<Id>,
    /// The privileges that the key is narrowed to. Empty means all.
    pub narrowed_to: Vec<i32>,
    /// The label that the key is narrowed to.
    pub label: Option<LabelScope>,
    /// The labels that have an item which is seen.
    pub seen_labels: HashSet<Id>,
    /// When the credential ends, in milliseconds.
    pub expiry: Option<i64>,
    /// Each grant with its role, by scope.
    pub grants: HashMap<Id, Vec<(Id, SavedGrant)>>,
    /// The user or group through which each scope is owned.
    pub owned: HashMap<Id, Id>,
    /// The schemas among the scopes, by catalog and name.
    pub schemas: HashMap<Id, HashMap<String, Id>>,
}

/// The same for what exists and what does not.
pub(crate) fn denied(message: String) -> Error {
    Error::new(Code::PermissionDenied, "PERMISSION_DENIED", message)
}

/// As people write it, such as `SELECT_TABLE`.
pub(crate) fn word(privilege: Privilege) -> &'static str {
    privilege.as_str_name().trim_start_matches("PRIVILEGE_")
}

/// Any one of these shows what is at a place.
fn showing(place: &Place) -> &'static [Privilege] {
    use Privilege as P;
    match place {
        Place::Metalake => &[],
        Place::Catalog(_) => &[P::UseCatalog],
        Place::Schema { .. } => &[P::UseSchema],
        Place::Root(kind, _) | Place::Asset { kind, .. } => match kind {
            AssetKind::Table => &[P::SelectTable, P::ModifyTable],
            AssetKind::View => &[P::SelectView],
            AssetKind::Fileset | AssetKind::Volume => &[P::ReadFileset, P::WriteFileset],
            AssetKind::Topic => &[P::ConsumeTopic, P::ProduceTopic],
            AssetKind::Function => &[P::ExecuteFunction, P::ModifyFunction],
            AssetKind::Model => &[P::UseModel],
            AssetKind::Flow => &[P::ViewRuns, P::RunFlow],
            AssetKind::Artifact => &[P::ReadArtifact, P::PublishArtifact],
            AssetKind::Bucket => &[P::ViewBucket],
            AssetKind::Job => &[P::ViewJob],
            AssetKind::Catalog | AssetKind::Unspecified => &[],
        },
        Place::Member(kind, _) => match *kind {
            "connection" => &[P::UseConnection],
            "ingestion" => &[P::ViewRuns, P::RunIngestion, P::ApproveRun],
            "tap" => &[P::ViewRuns, P::RunTap],
            "pipeline" => &[P::ViewRuns, P::RunPipeline],
            "label" => &[P::ManageLabels],
            "secret" => &[P::UseSecret],
            "tag" => &[P::ApplyTag],
            "policy" => &[P::ApplyPolicy],
            "user" | "group" => &[P::ManageUsers, P::ManageGroups, P::ManageGrants],
            "api_key" => &[P::ManageUsers],
            "role" => &[P::ManageGrants],
            _ => &[],
        },
    }
}

/// The same by name alone, which does not tell a table from a view.
fn showing_by_name(place: &Place) -> &'static [Privilege] {
    match place {
        Place::Asset { kind: AssetKind::Table | AssetKind::View, .. } => {
            &[Privilege::SelectTable, Privilege::ModifyTable, Privilege::SelectView]
        }
        _ => showing(place),
    }
}

/// The USE privileges that lead to a place, each with where it is needed.
fn way_to(place: &Place) -> Vec<(Privilege, Place)> {
    let catalog = |id: &Id| (Privilege::UseCatalog, Place::Catalog(*id));
    match place {
        Place::Metalake | Place::Member(..) | Place::Root(..) => Vec::new(),
        Place::Catalog(id) => vec![catalog(id)],
        Place::Schema { catalog_id, name } | Place::Asset { catalog_id, schema: name, .. } => {
            let schema = Place::Schema { catalog_id: *catalog_id, name: name.clone() };
            vec![catalog(catalog_id), (Privilege::UseSchema, schema)]
        }
    }
}

impl Rights {
    /// The scopes that cover a place, from the metalake down.
    fn scopes(&self, place: &Place) -> Vec<Id> {
        let (member, schema, asset) = match place {
            Place::Metalake => return vec![self.metalake_id],
            Place::Member(_, id) | Place::Root(_, id) | Place::Catalog(id) => (*id, "", None),
            Place::Schema { catalog_id, name } => (*catalog_id, name.as_str(), None),
            Place::Asset { catalog_id, schema, id, .. } => (*catalog_id, schema.as_str(), Some(*id)),
        };
        let mut scopes = vec![self.metalake_id, member];
        if let Some(schemas) = self.schemas.get(&member) {
            let levels = schema.match_indices('.').map(|(end, _)| &schema[..end]).chain([schema]);
            scopes.extend(levels.filter_map(|name| schemas.get(name)));
        }
        scopes.extend(asset);
        scopes
    }

    fn key_covers(&self, privilege: Privilege) -> bool {
        let listed = |privilege: Privilege| self.narrowed_to.contains(&privilege.into());
        self.narrowed_to.is_empty() || listed(privilege) || listed(Privilege::All)
    }

    /// One privilege alone, without those that lead to the place. A denial wins, even over ownership.
    pub fn decide(&self, privilege: Privilege, place: &Place) -> Decision {
        if self.is_administrator {
            return Decision::Administrator;
        }
        let scopes = self.scopes(place);
        // A script can do whatever the worker can, so nobody comes by that privilege in passing.
        let is_implied = privilege != Privilege::WriteScript;
        let grant = |is_denial: bool| {
            let mut grants = scopes.iter().rev().filter_map(|scope| self.grants.get(scope)).flatten();
            grants.find(|(_, grant)| {
                let is_all = grant.privilege() == Privilege::All && (is_implied || is_denial);
                grant.is_denial == is_denial && (is_all || grant.privilege() == privilege)
            })
        };
        if let Some(&(role_id, grant)) = grant(true) {
            Decision::Denied { role_id, grant }
        } else if !self.key_covers(privilege)
            || self.label.as_ref().is_some_and(|it| !it.covers(privilege, place))
        {
            Decision::Narrowed
        } else if let Some(owned) = self.ownership(&scopes).filter(|_| is_implied) {
            owned
        } else {
            grant(false)
                .map_or(Decision::NotGranted, |&(role_id, grant)| Decision::Granted { role_id, grant })
        }
    }

    fn ownership(&self, scopes: &[Id]) -> Option<Decision> {
        let owned =
            |&scope_id: &Id| Some(Decision::Owned { scope_id, owner_id: *self.owned.get(&scope_id)? });
        scopes.iter().rev().find_map(owned)
    }

    /// Each privilege that it takes to use `privilege` at a place, in order, with where it is needed
    /// and what decides. A catalog's or schema's own USE privilege is among them.
    pub fn trace(&self, privilege: Privilege, place: &Place) -> Vec<(Privilege, Place, Decision)> {
        let mut steps = way_to(place);
        if steps.iter().all(|(needed, _)| *needed != privilege) {
            steps.push((privilege, place.clone()));
        }
        steps.into_iter().map(|(needed, at)| (needed, at.clone(), self.decide(needed, &at))).collect()
    }

    fn missing_use(&self, place: &Place) -> Option<Privilege> {
        let way = if self.is_administrator { Vec::new() } else { way_to(place) };
        way.into_iter().find(|(needed, at)| !self.decide(*needed, at).allows()).map(|(needed, _)| needed)
    }

    pub fn allows(&self, privilege: Privilege, place: &Place) -> bool {
        self.missing_use(place).is_none() && self.decide(privilege, place).allows()
    }

    /// Whether the caller may do what only the owner of the place, or of something above it, may.
    pub fn owns(&self, place: &Place) -> bool {
        let is_owner = || self.ownership(&self.scopes(place)).is_some() && self.key_covers(Privilege::All);
        let is_within_label = self.label.as_ref().is_none_or(|label| label.holds(place));
        self.is_administrator || (is_within_label && is_owner() && self.missing_use(place).is_none())
    }

    /// Whether lists, searches and gets show it.
    pub fn sees(&self, place: &Place) -> bool {
        let is_own = |id: &Id| {
            self.principal_id == Some(*id) || self.group_ids.contains(id) || self.role_ids.contains(id)
        };
        match (place, showing(place)) {
            _ if self.is_administrator => true,
            (Place::Metalake, _) => true,
            (Place::Member(_, id), _) if is_own(id) || self.seen_labels.contains(id) => true,
            (_, []) => self.owns(place),
            (_, any) => {
                self.missing_use(place).is_none() && any.iter().any(|it| self.decide(*it, place).allows())
            }
        }
    }

    /// The words do not say which it is, since that would tell what the label holds.
    fn or_outside_label(&self) -> String {
        let outside = |label: &LabelScope| {
            format!(", or this key, narrowed to label {}, is not good for it", label.name)
        };
        self.label.as_ref().map(outside).unwrap_or_default()
    }

    /// MANAGE_LABELS would show it, but allows nothing on one that has items.
    fn lacks_label(&self, what: &str) -> Error {
        let or_key = if self.label.is_some() || self.key_covers(Privilege::All) {
            self.or_outside_label()
        } else {
            ", or this key, narrowed to other privileges, is not good for it".to_owned()
        };
        denied(format!(
            "{} lacks sight of any item of {what}{or_key}; changing or exporting a label takes ownership of \
             its items, or MANAGE_LABELS if it has none",
            self.name
        ))
    }

    fn lacks(&self, needed: &str, what: &str) -> Error {
        let or_outside = self.or_outside_label();
        denied(format!("{} lacks {needed} for {what}{or_outside}; `tarn access explain` says why", self.name))
    }

    /// Fails unless the key is good for the way to a place, and for one of `any`, or for ownership if
    /// that is empty. Neither what exists nor what the user holds bears on it.
    fn check_key(&self, any: &[Privilege], place: &Place) -> Result<()> {
        let on_the_way = way_to(place).into_iter().find(|(needed, _)| !self.key_covers(*needed));
        let needed = match on_the_way {
            Some((needed, _)) => word(needed).to_owned(),
            None if self.key_covers(Privilege::All) || any.iter().any(|it| self.key_covers(*it)) => {
                return Ok(());
            }
            None if any.is_empty() => "what only an owner may do".to_owned(),
            None => any.iter().copied().map(word).collect::<Vec<_>>().join(" or "),
        };
        Err(denied(format!("this key is not good for {needed}; it is narrowed to other privileges")))
    }

    /// `what` names the place as the request did, such as `catalog shop`. So here and below.
    pub fn require(&self, privilege: Privilege, place: &Place, what: &str) -> Result<()> {
        if self.allows(privilege, place) {
            return Ok(());
        }
        self.check_key(&[privilege], place)?;
        Err(self.lacks(word(self.missing_use(place).unwrap_or(privilege)), what))
    }

    /// Fails unless the key is good for putting an item in the label, which is empty for none.
    pub fn require_label(&self, label: &str) -> Result<()> {
        match &self.label {
            Some(LabelScope { name, .. }) if !clean_name(label).is_ok_and(|given| given == *name) => Err(
                denied(format!("this key is narrowed to label {name}, and cannot put anything outside it")),
            ),
            _ => Ok(()),
        }
    }

    pub fn require_owner(&self, place: &Place, what: &str) -> Result<()> {
        if self.owns(place) {
            return Ok(());
        }
        self.check_key(&[], place)?;
        Err(self.lacks(self.missing_use(place).map_or("ownership", word), what))
    }

    pub fn require_sight(&self, place: &Place, what: &str) -> Result<()> {
        if self.sees(place) {
            return Ok(());
        }
        if matches!(place, Place::Member(kind, _) if *kind == "label") {
            return Err(self.lacks_label(what));
        }
        self.check_key(showing_by_name(place), place)?;
        // A name under `tables` may be a view's.
        let what = match what.strip_prefix("table ") {
            Some(name) => format!("table or view {name}"),
            None => what.to_owned(),
        };
        // Not the asset's own privilege, which would tell a hidden view from a table that is not there.
        let own = if matches!(place, Place::Asset { .. }) { None } else { showing(place).first().copied() };
        Err(self.lacks(self.missing_use(place).or(own).map_or("a privilege", word), &what))
    }
}
