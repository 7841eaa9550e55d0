//! Users, groups and their keys.

mod escalation;
mod groups;
mod keys;
mod sign_in;
mod users;

pub use sign_in::{AuthorizationCode, OidcSignIn};
use tarn_proto::{CredentialKind, Identity, Metalake, WhoAmIRequest, names, time};
use tarn_store::{Id, MAX_KEYS, ObjectState};

use crate::{
    Caller, Core, Error, Result,
    access::{Credential, Rights, SavedGroup, SavedKey, SavedRole},
    db::Db,
    record::{Body, Record, check_name},
};

/// The administrator and the server appear under these in every record of who did what.
const RESERVED: [&str; 2] = ["admin", "tarn"];
const MOST_NAMED: usize = 10;

pub(crate) fn check_principal_name(field: &str, name: &str) -> Result<()> {
    check_name(field, name)?;
    if RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
        return Err(Error::invalid(field, format!("the name {name} is reserved")));
    }
    Ok(())
}

/// Such as `user ann`.
fn described<T: Body>(record: &Record<T>) -> String {
    format!("{} {}", T::KIND, names::full_name([&record.name]))
}

impl Db<'_> {
    /// The names, in order, of those that still exist and that the caller may see.
    fn principal_names<T: Body>(&mut self, rights: &Rights, ids: &[Id]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for id in ids {
            names.extend(self.record::<T>(*id)?.filter(|it| rights.sees(&it.place())).map(|it| it.name));
        }
        names.sort_unstable();
        Ok(names)
    }

    /// Those of the ids that are neither deleted nor gone from their source.
    fn still_there(&mut self, ids: &[Id]) -> Result<Vec<Id>> {
        let mut there = Vec::new();
        for ids in ids.chunks(MAX_KEYS) {
            let objects = self.objects(ids)?;
            for &id in ids {
                let is_there = match objects.iter().find(|object| object.id == id) {
                    Some(object) => object.state != ObjectState::Removed,
                    None => self.resource(id)?.is_some(),
                };
                there.extend(is_there.then_some(id));
            }
        }
        Ok(there)
    }

    /// Deletes a user or group, unless that would leave something without its owner.
    fn remove_principal<T: Body>(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        principal: &Record<T>,
    ) -> Result<()> {
        let owned: Vec<Id> = self.owned_by(&[principal.id])?.iter().map(|it| it.owned_id).collect();
        let left = self.still_there(&owned)?;
        if left.is_empty() {
            for ids in owned.chunks(MAX_KEYS) {
                self.purge_ownerships(ids)?;
            }
            return self.remove(caller, principal);
        }
        let rights = self.rights(caller, metalake.id)?;
        let found = self.names_of_securables(metalake, &left[..left.len().min(MAX_KEYS)])?;
        let seen = found.into_values().filter(|(_, _, place)| rights.sees(place));
        let mut names: Vec<String> = seen.map(|(_, typed, _)| typed).collect();
        names.sort_unstable();
        names.truncate(MOST_NAMED);
        let what = match (names.len(), names.join(", ")) {
            (0, _) => "something that you cannot see".to_owned(),
            (MOST_NAMED, names) => format!("{names} and perhaps more"),
            (_, names) => names,
        };
        let message =
            format!("{} still owns {what}; transfer that with `tarn owner set` first", described(principal));
        Err(Error::refused("STILL_AN_OWNER", message))
    }
}

impl Core {
    pub async fn who_am_i(&self, caller: Caller, request: WhoAmIRequest) -> Result<Identity> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let (credential, key) = match &caller.credential {
                Credential::Administrator => (CredentialKind::Administrator, None),
                Credential::Key(id) => (CredentialKind::ApiKey, db.record::<SavedKey>(*id)?),
                Credential::Token { .. } => (CredentialKind::Oidc, None),
                Credential::Principal(_) => (CredentialKind::Unspecified, None),
            };
            Ok(Identity {
                user: caller.name().into(),
                metalake: metalake.name,
                credential: credential.into(),
                api_key: key.map(|key| names::last_part(&key.name)).unwrap_or_default(),
                groups: db.principal_names::<SavedGroup>(&rights, &rights.group_ids)?,
                roles: db.principal_names::<SavedRole>(&rights, &rights.role_ids)?,
                privileges: rights.narrowed_to.clone(),
                label: rights.label.as_ref().map(|label| label.name.clone()).unwrap_or_default(),
                expire_time: rights.expiry.and_then(time::reported),
            })
        })
        .await
    }
}
