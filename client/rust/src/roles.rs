//! Naming and listing roles, their holders, and the grants on an object.

use tarn_proto::{
    ListObjectGrantsRequest, ListRoleHoldersRequest, ListRolesRequest, ObjectGrant, Role, RoleHolder,
    names::Collection,
};

use crate::{Client, Items, lists::paged};

impl Client {
    pub fn role_name(&self, role: &str) -> String {
        Collection::Roles.name(self.metalake(), role)
    }

    pub fn list_roles(&self) -> Items<Role> {
        paged!(self.roles(), list_roles, roles, ListRolesRequest { parent: self.metalake_name() })
    }

    /// `role` is a resource name.
    pub fn list_role_holders(&self, role: &str) -> Items<RoleHolder> {
        paged!(self.roles(), list_role_holders, holders, ListRoleHoldersRequest { parent: role.to_owned() })
    }

    /// `object` is a resource name.
    pub fn list_object_grants(&self, object: &str) -> Items<ObjectGrant> {
        paged!(
            self.roles(),
            list_object_grants,
            grants,
            ListObjectGrantsRequest { object: object.to_owned() }
        )
    }
}
