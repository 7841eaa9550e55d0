//! From a token to a caller.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use aws_lc_rs::{constant_time, digest};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use tarn_proto::time;
use tarn_store::Id;

use super::{Credential, SavedKey, SavedUser};
use crate::{Caller, Code, Core, Error, Result, db::Db, vault::random_bytes, worker::TAP_TOKEN_PREFIX};

const KEY_PREFIX: &str = "tarn_key_";
/// How long a replica goes without asking whether a key still stands.
const TRUSTED_FOR: Duration = Duration::from_millis(500);
const MOST_KNOWN: usize = 10_000;

fn random_text() -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<32>()?))
}

pub fn generate_token() -> Result<String> {
    Ok(format!("tarn_{}", random_text()?))
}

fn hash(text: &str) -> Vec<u8> {
    digest::digest(&digest::SHA256, text.as_bytes()).as_ref().to_vec()
}

/// Hashes are compared, so that the comparison does not give a length away.
fn hashes_to(text: &str, expected: &[u8]) -> bool {
    constant_time::verify_slices_are_equal(&hash(text), expected).is_ok()
}

pub(super) fn refused_token(why: impl Into<String>) -> Error {
    Error::new(Code::Unauthenticated, "TOKEN_INVALID", why)
}

pub(super) fn unknown_token() -> Error {
    refused_token("the token is not valid")
}

/// The random part of a key's token, which is `tarn_key_ID_SECRET`.
pub(crate) struct KeySecret(String);

impl KeySecret {
    pub fn generate() -> Result<Self> {
        random_text().map(Self)
    }

    pub fn hash(&self) -> Vec<u8> {
        hash(&self.0)
    }

    pub fn token(&self, key_id: Id) -> String {
        format!("{KEY_PREFIX}{key_id}_{}", self.0)
    }
}

fn split_key_token(token: &str) -> Option<(Id, &str)> {
    let (digits, secret) = token.strip_prefix(KEY_PREFIX)?.split_once('_')?;
    let id = digits.parse::<Id>().ok().filter(|id| id.to_string() == digits)?;
    Some((id, secret))
}

#[derive(Clone)]
struct KnownKey {
    hash: Vec<u8>,
    user: String,
    expiry: Option<i64>,
    is_revoked: bool,
    is_disabled: bool,
    /// Before the read began.
    read_at: Instant,
}

/// The keys that this replica has seen, so that a call needs no read of its own.
#[derive(Default)]
pub(crate) struct KnownKeys(Mutex<HashMap<Id, KnownKey>>);

impl KnownKeys {
    fn get(&self, id: Id) -> Option<KnownKey> {
        self.0.lock().get(&id).cloned()
    }

    fn keep(&self, id: Id, key: KnownKey) {
        let mut known = self.0.lock();
        if known.len() >= MOST_KNOWN {
            known.clear();
        }
        known.insert(id, key);
    }

    /// So that the replica that changed a key or a user does not wait to notice.
    pub fn forget(&self) {
        self.0.lock().clear();
    }
}

impl Db<'_> {
    fn known_key(&mut self, id: Id, read_at: Instant) -> Result<Option<KnownKey>> {
        let Some(key) = self.record::<SavedKey>(id)? else { return Ok(None) };
        Ok(self.record::<SavedUser>(key.body.user_id)?.map(|user| KnownKey {
            hash: key.body.hash,
            user: user.name,
            expiry: key.body.expiry,
            is_revoked: key.body.revoke_time.is_some(),
            is_disabled: user.body.is_disabled,
            read_at,
        }))
    }
}

impl Core {
    pub async fn authenticate(&self, token: Option<&str>) -> Result<Caller> {
        // Even without authentication, so that a tap's queries have its owner's rights.
        if let Some(token) = token.filter(|token| token.starts_with(TAP_TOKEN_PREFIX)) {
            return self.holder_of_tap_token(token).await;
        }
        let Some(admin_token) = &self.options.admin_token else { return Ok(Caller::trusted("admin")) };
        let Some(token) = token else {
            let message = "this call needs a token: send `authorization: Bearer TOKEN`";
            return Err(Error::new(Code::Unauthenticated, "TOKEN_MISSING", message));
        };
        if hashes_to(token, &hash(admin_token)) {
            return Ok(Caller::trusted("admin"));
        }
        match (split_key_token(token), &self.options.oidc) {
            (Some((id, secret)), _) => self.holder_of_key(id, secret).await,
            (None, Some(oidc)) => oidc.verify(token).await,
            (None, None) => Err(unknown_token()),
        }
    }

    /// `Db::rights` checks the key again, but not every call reaches a metalake.
    async fn holder_of_key(&self, id: Id, secret: &str) -> Result<Caller> {
        // A key's hash never changes, so a wrong secret is no reason to read again.
        let is_settled =
            |key: &KnownKey| key.read_at.elapsed() < TRUSTED_FOR || !hashes_to(secret, &key.hash);
        let key = match self.known_keys.get(id).filter(is_settled) {
            Some(key) => key,
            None => {
                let now = Instant::now();
                let key = self.read(move |db| db.known_key(id, now)).await?.ok_or_else(unknown_token)?;
                self.known_keys.keep(id, key.clone());
                key
            }
        };
        if !hashes_to(secret, &key.hash) {
            Err(unknown_token())
        } else if key.is_revoked {
            Err(refused_token("the key has been revoked"))
        } else if key.expiry.is_some_and(|expiry| expiry <= time::now_millis()) {
            Err(refused_token("the token has expired"))
        } else if key.is_disabled {
            Err(refused_token("the key's user is disabled"))
        } else {
            Ok(Caller::new(key.user, Credential::Key(id)))
        }
    }

    pub fn needs_token(&self) -> bool {
        self.options.admin_token.is_some()
    }
}
