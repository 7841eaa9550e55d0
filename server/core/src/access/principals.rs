//! Users, groups, roles and keys as they are stored. They refer to each other by id, and an id of
//! something that has been deleted means nothing.

use prost::Message;
use tarn_proto::{Audit, Privilege};
use tarn_store::{Id, owners::Ownership};

use super::{Caller, Credential};
use crate::{
    Result,
    db::Db,
    record::{Body, Record},
};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedUser {
    #[prost(message, tag = "1")]
    pub audit: Option<Audit>,
    #[prost(string, tag = "2")]
    pub comment: String,
    /// No OIDC token signs in as one.
    #[prost(bool, tag = "3")]
    pub is_service_account: bool,
    #[prost(bool, tag = "4")]
    pub is_disabled: bool,
    #[prost(int64, repeated, tag = "5")]
    pub group_ids: Vec<Id>,
    #[prost(int64, repeated, tag = "6")]
    pub role_ids: Vec<Id>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedGroup {
    #[prost(message, tag = "1")]
    pub audit: Option<Audit>,
    #[prost(string, tag = "2")]
    pub comment: String,
    #[prost(int64, repeated, tag = "3")]
    pub role_ids: Vec<Id>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedRole {
    #[prost(message, tag = "1")]
    pub audit: Option<Audit>,
    #[prost(string, tag = "2")]
    pub comment: String,
    #[prost(message, repeated, tag = "3")]
    pub grants: Vec<SavedGrant>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Message)]
pub(crate) struct SavedGrant {
    /// The metalake, a resource or an object.
    #[prost(int64, tag = "1")]
    pub scope_id: Id,
    #[prost(enumeration = "Privilege", tag = "2")]
    pub privilege: i32,
    #[prost(bool, tag = "3")]
    pub is_denial: bool,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedKey {
    #[prost(message, tag = "1")]
    pub audit: Option<Audit>,
    #[prost(string, tag = "2")]
    pub comment: String,
    #[prost(int64, tag = "3")]
    pub user_id: Id,
    /// The SHA-256 of the token's random part.
    #[prost(bytes = "vec", tag = "4")]
    pub hash: Vec<u8>,
    /// In milliseconds, here and in `revoke_time`.
    #[prost(int64, optional, tag = "5")]
    pub expiry: Option<i64>,
    #[prost(int64, optional, tag = "6")]
    pub revoke_time: Option<i64>,
    /// If there are any, the key is good for no other, nor for what only an owner may do.
    #[prost(enumeration = "Privilege", repeated, tag = "7")]
    pub privileges: Vec<i32>,
    /// The name of the label that it is narrowed to, if any.
    #[prost(string, tag = "8")]
    pub label: String,
}

macro_rules! deciding_bodies {
    ($($body:ty = $kind:literal),*) => {$(
        impl Body for $body {
            const KIND: &'static str = $kind;
            const DECIDES_ACCESS: bool = true;

            fn audit(&mut self) -> &mut Option<Audit> {
                &mut self.audit
            }
        }
    )*};
}

deciding_bodies!(SavedUser = "user", SavedGroup = "group", SavedRole = "role", SavedKey = "api_key");

impl Db<'_> {
    /// Makes the caller the first owner of what they have just created. The administrator is no user,
    /// so what they create belongs to whoever owns what is above it.
    pub fn own(&mut self, caller: &Caller, metalake_id: Id, owned_id: Id) -> Result<()> {
        let owner_id = match (self.rights(caller, metalake_id)?.principal_id, &caller.credential) {
            (Some(id), _) => id,
            // Someone who has come in through a group alone.
            (None, Credential::Token { .. }) => {
                let mut user = Record::new(metalake_id, caller.name(), SavedUser::default());
                self.insert(caller, &mut user)?;
                user.id
            }
            (None, _) => return Ok(()),
        };
        Ok(self.set_owner(Ownership { owned_id, metalake_id, owner_id })?)
    }

    /// A caller with the rights of a resource's own owner, for what the server does on its behalf.
    /// Without an owner, it is the administrator's.
    pub fn owner_as_caller(&mut self, owned_id: Id) -> Result<Caller> {
        let Some(Ownership { owner_id, .. }) = self.ownerships(&[owned_id])?.pop() else {
            return Ok(Caller::trusted("admin"));
        };
        let name = self.resource(owner_id)?.map(|owner| owner.name).unwrap_or_default();
        Ok(Caller::new(name, Credential::Principal(owner_id)))
    }
}
