//! API keys. Each is stored as `USER/KEY`, with KEY escaped, so that every user has names of their own.

use tarn_proto::{
    ApiKey, CreateApiKeyRequest, DeleteApiKeyRequest, GetApiKeyRequest, ListApiKeysRequest,
    ListApiKeysResponse, Metalake, Privilege, RevokeApiKeyRequest,
    names::{self, Collection},
    time,
};

use super::described;
use crate::{
    Caller, Code, Core, Error, Result,
    access::{Credential, KeySecret, Place, Rights, SavedKey, SavedUser, denied},
    db::Db,
    labels::clean_name,
    record::{Body, Record, check_name},
};

/// For one user, revoked and expired ones included.
const MOST_KEYS: usize = 100;
const LONGEST_COMMENT: usize = 4096;

fn stored_name(user: &str, key: &str) -> String {
    format!("{user}/{}", names::escape(key))
}

/// Returns the user's resource name, and the key's plain name.
fn parse_name(name: &str) -> Result<(&str, String)> {
    match name.rsplit_once("/apiKeys/") {
        Some((user, key)) if !key.is_empty() && !key.contains('/') => Ok((user, names::last_part(name))),
        _ => {
            let shape = "metalakes/METALAKE/users/USER/apiKeys/KEY";
            let message = format!("\"{name:.200}\" is not a valid name: expected {shape}");
            Err(Error::new(Code::InvalidArgument, "INVALID_NAME", message))
        }
    }
}

fn present(metalake: &str, key: Record<SavedKey>) -> ApiKey {
    let (user, escaped) = key.name.rsplit_once('/').unwrap_or_default();
    ApiKey {
        name: format!("{}/apiKeys/{escaped}", Collection::Users.name(metalake, user)),
        id: key.id.to_string(),
        etag: key.etag(),
        expire_time: key.body.expiry.map(time::from_millis),
        revoke_time: key.body.revoke_time.map(time::from_millis),
        comment: key.body.comment,
        privileges: key.body.privileges,
        label: key.body.label,
        token: String::new(),
        audit: key.body.audit,
    }
}

fn checked(given: ApiKey) -> Result<SavedKey> {
    let ApiKey { comment, mut privileges, expire_time, label, .. } = given;
    let is_known = |number: i32| Privilege::try_from(number).is_ok_and(|it| it != Privilege::Unspecified);
    if let Some(number) = privileges.iter().find(|number| !is_known(**number)) {
        return Err(Error::invalid("api_key.privileges", format!("{number} is not a privilege")));
    }
    privileges.sort_unstable();
    privileges.dedup();
    let expiry = expire_time.as_ref().map(time::to_millis);
    if expiry.is_some_and(|expiry| expiry <= time::now_millis() || time::reported(expiry).is_none()) {
        return Err(Error::invalid(
            "api_key.expire_time",
            "a key must expire in the future, before the year 10000",
        ));
    }
    if comment.len() > LONGEST_COMMENT {
        let problem = format!("a key's comment may be at most {LONGEST_COMMENT} bytes long");
        return Err(Error::invalid("api_key.comment", problem));
    }
    // Not even blanks or `Uncataloged` mean none here, since that would make a wider key than was meant.
    let label =
        if label.is_empty() { label } else { clean_name(&label).map_err(|it| it.within("api_key"))? };
    Ok(SavedKey { comment, privileges, expiry, label, ..SavedKey::default() })
}

/// Whether a key is good for something that the caller's own key is not.
fn is_wider(key: &SavedKey, rights: &Rights) -> bool {
    if rights.require_label(&key.label).is_err() {
        return true;
    }
    let own = &rights.narrowed_to;
    let is_narrowed = !own.is_empty() && !own.contains(&i32::from(Privilege::All));
    is_narrowed && (key.privileges.is_empty() || key.privileges.iter().any(|it| !own.contains(it)))
}

fn is_shown_to(key: &SavedKey, rights: &Rights) -> bool {
    rights.principal_id == Some(key.user_id)
        || rights.allows(Privilege::ManageUsers, &Place::Member(SavedUser::KIND, key.user_id))
}

fn require_within_own_key(caller: &Caller, rights: &Rights, key: &SavedKey) -> Result<()> {
    if is_wider(key, rights) {
        return Err(denied("a narrowed key can create only keys that are narrowed at least as far".into()));
    }
    // An OIDC token always ends soon, and is how a person comes by their first key.
    let limit = rights.expiry.filter(|_| matches!(caller.credential, Credential::Key(_)));
    match limit.filter(|limit| key.expiry.is_none_or(|expiry| expiry > *limit)) {
        Some(limit) => {
            let limit = time::rfc3339(&time::from_millis(limit));
            Err(denied(format!("a key that expires at {limit} can create only keys that expire by then")))
        }
        None => Ok(()),
    }
}

impl Db<'_> {
    pub(super) fn keys_of_user(&mut self, user: &Record<SavedUser>) -> Result<Vec<Record<SavedKey>>> {
        let mut keys = self.all::<SavedKey>(user.metalake_id)?;
        keys.retain(|key| key.body.user_id == user.id);
        Ok(keys)
    }

    /// The resource names of the keys for a label that have not ended, among those that the caller may see.
    pub fn keys_narrowed_to(&mut self, rights: &Rights, metalake: &str, label: &str) -> Result<Vec<String>> {
        let mut keys = self.all::<SavedKey>(rights.metalake_id)?;
        keys.retain(|Record { body: key, .. }| {
            let has_ended =
                key.revoke_time.is_some() || key.expiry.is_some_and(|at| at <= time::now_millis());
            key.label == label && !has_ended && is_shown_to(key, rights)
        });
        Ok(keys.into_iter().map(|key| present(metalake, key).name).collect())
    }

    /// The caller's own user, or one that they manage.
    fn key_holder(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Record<SavedUser>)> {
        let (metalake, user) = self.member::<SavedUser>(caller, Collection::Users, name)?;
        let rights = self.rights(caller, metalake.id)?;
        if rights.principal_id != Some(user.id) {
            rights.require(Privilege::ManageUsers, &user.place(), &described(&user))?;
        }
        Ok((metalake, user))
    }

    /// Someone whom only a group lets in would otherwise hear that they may not see their own user.
    fn require_user_for_own_key(&mut self, caller: &Caller, holder: &str) -> Result<()> {
        let (metalake, user) = Collection::Users.parse(holder)?;
        if user != caller.name() || !matches!(caller.credential, Credential::Token { .. }) {
            return Ok(());
        }
        let metalake = self.metalake(caller, &metalake)?;
        if self.rights(caller, metalake.id)?.principal_id.is_some() {
            return Ok(());
        }
        let message = format!(
            "a key belongs to a user, and {} is let in only by a group; \
             ask someone with MANAGE_USERS to run `tarn user create`",
            names::full_name([user.as_str()])
        );
        Err(Error::refused("NO_USER", message))
    }

    fn key_named(&mut self, user: &Record<SavedUser>, key: &str) -> Result<Record<SavedKey>> {
        let missing =
            || Error::not_found("key", &format!("{} of {}", names::full_name([key]), described(user)));
        self.find(user.metalake_id, &stored_name(&user.name, key))?.ok_or_else(missing)
    }

    /// A key that the caller may revoke or delete.
    fn key_to_end(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Record<SavedKey>)> {
        let (user, key) = parse_name(name)?;
        let (metalake, user) = self.key_holder(caller, user)?;
        let (rights, key) = (self.rights(caller, metalake.id)?, self.key_named(&user, &key)?);
        if rights.principal_id != Some(user.id) {
            self.require_power_to_shut_out(&rights, &user)?;
        } else if is_wider(&key.body, &rights) && !rights.allows(Privilege::ManageUsers, &user.place()) {
            return Err(denied("a narrowed key cannot end a wider one".into()));
        }
        Ok((metalake, key))
    }

    fn require_power_to_sign_in_as(
        &mut self,
        metalake: &Record<Metalake>,
        rights: &Rights,
        user: &Record<SavedUser>,
    ) -> Result<()> {
        if rights.principal_id == Some(user.id) {
            self.require_same_denials(metalake, rights, user)
        } else if user.body.is_disabled && !rights.is_administrator {
            Err(Error::refused(
                "USER_DISABLED",
                format!("{} is disabled; enable them first", described(user)),
            ))
        } else {
            self.require_all_rights_of(metalake, rights, user, "create a key for")
        }
    }
}

impl Core {
    /// The name of the one metalake that the caller's key is good for, if they came with a key.
    pub async fn metalake_of_key(&self, caller: &Caller) -> Result<Option<String>> {
        let Credential::Key(id) = caller.credential else { return Ok(None) };
        self.read(move |db| {
            let Some(key) = db.resource(id)? else { return Ok(None) };
            Ok(db.resource(key.metalake_id)?.map(|metalake| metalake.name))
        })
        .await
    }

    pub async fn list_api_keys(
        &self,
        caller: Caller,
        request: ListApiKeysRequest,
    ) -> Result<ListApiKeysResponse> {
        self.read(move |db| {
            let (metalake, only) = if Collection::Users.parse(&request.parent).is_ok() {
                let (metalake, user) = db.key_holder(&caller, &request.parent)?;
                (metalake, Some(user.id))
            } else {
                (db.parent(&caller, &request.parent)?, None)
            };
            let rights = db.rights(&caller, metalake.id)?;
            let is_shown = |key: &Record<SavedKey>| {
                only.is_none_or(|only| only == key.body.user_id) && is_shown_to(&key.body, &rights)
            };
            let (page, next_page_token) =
                db.page(metalake.id, request.page_size, &request.page_token, is_shown)?;
            let api_keys = page.into_iter().map(|key| present(&metalake.name, key)).collect();
            Ok(ListApiKeysResponse { api_keys, next_page_token })
        })
        .await
    }

    pub async fn get_api_key(&self, caller: Caller, request: GetApiKeyRequest) -> Result<ApiKey> {
        self.read(move |db| {
            let (user, key) = parse_name(&request.name)?;
            let (metalake, user) = db.key_holder(&caller, user)?;
            Ok(present(&metalake.name, db.key_named(&user, &key)?))
        })
        .await
    }

    pub async fn create_api_key(&self, caller: Caller, request: CreateApiKeyRequest) -> Result<ApiKey> {
        self.write(move |db| {
            db.require_user_for_own_key(&caller, &request.parent)?;
            let (metalake, user) = db.key_holder(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.require_power_to_sign_in_as(&metalake, &rights, &user)?;
            check_name("api_key_id", &request.api_key_id)?;
            let body = checked(request.api_key.unwrap_or_default())?;
            require_within_own_key(&caller, &rights, &body)?;
            if db.keys_of_user(&user)?.len() >= MOST_KEYS {
                let message = format!("a user may have at most {MOST_KEYS} keys; delete one first");
                return Err(Error::refused("TOO_MANY_KEYS", message));
            }
            let secret = KeySecret::generate()?;
            let body = SavedKey { user_id: user.id, hash: secret.hash(), ..body };
            let mut key = Record::new(metalake.id, stored_name(&user.name, &request.api_key_id), body);
            db.insert(&caller, &mut key)?;
            let token = secret.token(key.id);
            Ok(ApiKey { token, ..present(&metalake.name, key) })
        })
        .await
    }

    pub async fn revoke_api_key(&self, caller: Caller, request: RevokeApiKeyRequest) -> Result<ApiKey> {
        let revoked = self.write(move |db| {
            let (metalake, mut key) = db.key_to_end(&caller, &request.name)?;
            key.body.revoke_time.get_or_insert_with(time::now_millis);
            db.save(&caller, &mut key)?;
            Ok(present(&metalake.name, key))
        });
        revoked.await.inspect(|_| self.known_keys.forget())
    }

    pub async fn delete_api_key(&self, caller: Caller, request: DeleteApiKeyRequest) -> Result<()> {
        let deleted = self.write(move |db| {
            let (_, key) = db.key_to_end(&caller, &request.name)?;
            key.check_etag(&request.etag)?;
            db.remove(&caller, &key)
        });
        deleted.await.inspect(|_| self.known_keys.forget())
    }
}
