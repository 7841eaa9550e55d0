//! Naming and listing users, groups and keys.

use tarn_proto::{
    ApiKey, Group, Identity, ListApiKeysRequest, ListGroupsRequest, ListUsersRequest, User, WhoAmIRequest,
    names::{Collection, escape},
};

use crate::{Client, Items, Result, lists::paged};

impl Client {
    pub async fn who_am_i(&self) -> Result<Identity> {
        Ok(self.identity().who_am_i(WhoAmIRequest { parent: self.metalake_name() }).await?.into_inner())
    }

    pub fn user_name(&self, user: &str) -> String {
        Collection::Users.name(self.metalake(), user)
    }

    pub fn group_name(&self, group: &str) -> String {
        Collection::Groups.name(self.metalake(), group)
    }

    pub fn api_key_name(&self, user: &str, key: &str) -> String {
        format!("{}/apiKeys/{}", self.user_name(user), escape(key))
    }

    pub fn list_users(&self) -> Items<User> {
        paged!(self.identity(), list_users, users, ListUsersRequest { parent: self.metalake_name() })
    }

    pub fn list_groups(&self) -> Items<Group> {
        paged!(self.identity(), list_groups, groups, ListGroupsRequest { parent: self.metalake_name() })
    }

    /// Those of one user, or all that the caller may see.
    pub fn list_api_keys(&self, user: Option<&str>) -> Items<ApiKey> {
        let owner = user.map_or_else(|| self.metalake_name(), |user| self.user_name(user));
        paged!(self.identity(), list_api_keys, api_keys, ListApiKeysRequest { parent: owner })
    }
}
