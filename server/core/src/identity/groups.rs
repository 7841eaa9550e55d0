//! Groups, and who is in them.

use tarn_proto::{
    AddGroupMembersRequest, CreateGroupRequest, DeleteGroupRequest, GetGroupRequest, Group,
    ListGroupsRequest, ListGroupsResponse, Metalake, Privilege, RemoveGroupMembersRequest,
    UpdateGroupRequest, names::Collection,
};

use super::{check_principal_name, described};
use crate::{
    Caller, Core, Error, Result,
    access::{Place, Rights, SavedGroup, SavedUser},
    db::Db,
    members::Members,
    record::Record,
    update_mask::Replaced,
};

/// In one request.
const MOST_MEMBERS: usize = 1000;

/// `users` are those that the caller may see.
fn present(metalake: &str, users: &[Record<SavedUser>], group: Record<SavedGroup>) -> Group {
    let members = users.iter().filter(|user| user.body.group_ids.contains(&group.id));
    let mut members: Vec<String> = members.map(|user| user.name.clone()).collect();
    members.sort_unstable();
    Group {
        name: Collection::Groups.name(metalake, &group.name),
        id: group.id.to_string(),
        etag: group.etag(),
        members,
        comment: group.body.comment,
        audit: group.body.audit,
    }
}

impl Db<'_> {
    fn users_seen_by(&mut self, rights: &Rights) -> Result<Vec<Record<SavedUser>>> {
        let mut users = self.all::<SavedUser>(rights.metalake_id)?;
        users.retain(|user| rights.sees(&user.place()));
        Ok(users)
    }

    fn managed_group(
        &mut self,
        caller: &Caller,
        name: &str,
    ) -> Result<(Record<Metalake>, Record<SavedGroup>)> {
        let (metalake, group) = self.member::<SavedGroup>(caller, Collection::Groups, name)?;
        self.rights(caller, metalake.id)?.require(
            Privilege::ManageGroups,
            &group.place(),
            &described(&group),
        )?;
        Ok((metalake, group))
    }

    fn set_membership(
        &mut self,
        caller: &Caller,
        group: &str,
        users: &[String],
        is_member: bool,
    ) -> Result<Group> {
        let (metalake, group) = self.managed_group(caller, group)?;
        let rights = self.rights(caller, metalake.id)?;
        if is_member {
            self.require_all_rights_of(&metalake, &rights, &group, "add anyone to")?;
        } else {
            self.require_power_to_leave(&rights, &group)?;
        }
        if users.is_empty() || users.len() > MOST_MEMBERS {
            return Err(Error::invalid("users", format!("name between 1 and {MOST_MEMBERS} users")));
        }
        // All are read before any is saved, since the caller may be one of them.
        let mut changed = Vec::new();
        for name in users {
            let name = Collection::Users.name(&metalake.name, name);
            let (_, user) = self.member::<SavedUser>(caller, Collection::Users, &name)?;
            if user.body.group_ids.contains(&group.id) != is_member {
                changed.push(user);
            }
        }
        for user in &mut changed {
            user.body.group_ids.retain(|id| *id != group.id);
            user.body.group_ids.extend(is_member.then_some(group.id));
        }
        changed.sort_unstable_by_key(|user| user.id);
        changed.dedup_by_key(|user| user.id);
        for user in &mut changed {
            self.save(caller, user)?;
        }
        self.audit_detail(format!("users {}", users.join(", ")));
        Ok(present(&metalake.name, &self.users_seen_by(&rights)?, group))
    }
}

impl Core {
    pub async fn list_groups(
        &self,
        caller: Caller,
        request: ListGroupsRequest,
    ) -> Result<ListGroupsResponse> {
        self.read(move |db| {
            let Members { metalake, rights, page, next_page_token } =
                db.members::<SavedGroup>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let users = db.users_seen_by(&rights)?;
            let groups = page.into_iter().map(|group| present(&metalake.name, &users, group)).collect();
            Ok(ListGroupsResponse { groups, next_page_token })
        })
        .await
    }

    pub async fn get_group(&self, caller: Caller, request: GetGroupRequest) -> Result<Group> {
        self.read(move |db| {
            let (metalake, group) = db.member::<SavedGroup>(&caller, Collection::Groups, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            Ok(present(&metalake.name, &db.users_seen_by(&rights)?, group))
        })
        .await
    }

    pub async fn create_group(&self, caller: Caller, request: CreateGroupRequest) -> Result<Group> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            db.rights(&caller, metalake.id)?.require(
                Privilege::ManageGroups,
                &Place::Metalake,
                "the metalake",
            )?;
            check_principal_name("group_id", &request.group_id)?;
            let body =
                SavedGroup { comment: request.group.unwrap_or_default().comment, ..SavedGroup::default() };
            let mut group = Record::new(metalake.id, request.group_id, body);
            db.insert(&caller, &mut group)?;
            Ok(present(&metalake.name, &[], group))
        })
        .await
    }

    pub async fn update_group(&self, caller: Caller, request: UpdateGroupRequest) -> Result<Group> {
        let (given, mask) = (request.group.unwrap_or_default(), request.update_mask.unwrap_or_default());
        self.write(move |db| {
            let (metalake, mut group) = db.managed_group(&caller, &given.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            group.check_etag(&given.etag)?;
            if Replaced::of(&mask.paths, &[("comment", !given.comment.is_empty())])?.has("comment") {
                group.body.comment = given.comment;
            }
            db.save(&caller, &mut group)?;
            Ok(present(&metalake.name, &db.users_seen_by(&rights)?, group))
        })
        .await
    }

    pub async fn delete_group(&self, caller: Caller, request: DeleteGroupRequest) -> Result<()> {
        self.write(move |db| {
            let (metalake, group) = db.managed_group(&caller, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.require_power_to_leave(&rights, &group)?;
            group.check_etag(&request.etag)?;
            db.remove_principal(&caller, &metalake, &group)
        })
        .await
    }

    pub async fn add_group_members(&self, caller: Caller, request: AddGroupMembersRequest) -> Result<Group> {
        self.write(move |db| db.set_membership(&caller, &request.name, &request.users, true)).await
    }

    pub async fn remove_group_members(
        &self,
        caller: Caller,
        request: RemoveGroupMembersRequest,
    ) -> Result<Group> {
        self.write(move |db| db.set_membership(&caller, &request.name, &request.users, false)).await
    }
}
