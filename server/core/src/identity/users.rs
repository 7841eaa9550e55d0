//! People and service accounts.

use tarn_proto::{
    CreateUserRequest, DeleteUserRequest, GetUserRequest, ListUsersRequest, ListUsersResponse, Metalake,
    Privilege, UpdateUserRequest, User, names::Collection,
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

impl Db<'_> {
    fn present_user(&mut self, metalake: &str, rights: &Rights, user: Record<SavedUser>) -> Result<User> {
        Ok(User {
            name: Collection::Users.name(metalake, &user.name),
            id: user.id.to_string(),
            etag: user.etag(),
            groups: self.principal_names::<SavedGroup>(rights, &user.body.group_ids)?,
            service_account: user.body.is_service_account,
            disabled: user.body.is_disabled,
            comment: user.body.comment,
            audit: user.body.audit,
        })
    }

    fn managed_user(&mut self, caller: &Caller, name: &str) -> Result<(Record<Metalake>, Record<SavedUser>)> {
        let (metalake, user) = self.member::<SavedUser>(caller, Collection::Users, name)?;
        self.rights(caller, metalake.id)?.require(
            Privilege::ManageUsers,
            &user.place(),
            &described(&user),
        )?;
        Ok((metalake, user))
    }

    /// Someone who deleted their own user could come back through their token's groups, without its denials.
    fn check_may_shut_out(&mut self, rights: &Rights, user: &Record<SavedUser>) -> Result<()> {
        if rights.principal_id == Some(user.id) {
            return Err(Error::refused("OWN_USER", "nobody can disable or delete their own user"));
        }
        self.require_power_to_shut_out(rights, user)
    }
}

impl Core {
    pub async fn list_users(&self, caller: Caller, request: ListUsersRequest) -> Result<ListUsersResponse> {
        self.read(move |db| {
            let Members { metalake, rights, page, next_page_token } =
                db.members::<SavedUser>(&caller, &request.parent, request.page_size, &request.page_token)?;
            let users = page.into_iter().map(|user| db.present_user(&metalake.name, &rights, user));
            Ok(ListUsersResponse { users: users.collect::<Result<_>>()?, next_page_token })
        })
        .await
    }

    pub async fn get_user(&self, caller: Caller, request: GetUserRequest) -> Result<User> {
        self.read(move |db| {
            let (metalake, user) = db.member::<SavedUser>(&caller, Collection::Users, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.present_user(&metalake.name, &rights, user)
        })
        .await
    }

    pub async fn create_user(&self, caller: Caller, request: CreateUserRequest) -> Result<User> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            rights.require(Privilege::ManageUsers, &Place::Metalake, "the metalake")?;
            check_principal_name("user_id", &request.user_id)?;
            let given = request.user.unwrap_or_default();
            let body = SavedUser {
                comment: given.comment,
                is_service_account: given.service_account,
                is_disabled: given.disabled,
                ..SavedUser::default()
            };
            let mut user = Record::new(metalake.id, request.user_id, body);
            db.insert(&caller, &mut user)?;
            db.present_user(&metalake.name, &rights, user)
        })
        .await
    }

    pub async fn update_user(&self, caller: Caller, request: UpdateUserRequest) -> Result<User> {
        let (given, mask) = (request.user.unwrap_or_default(), request.update_mask.unwrap_or_default());
        let updated = self.write(move |db| {
            let (metalake, mut user) = db.managed_user(&caller, &given.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            user.check_etag(&given.etag)?;
            let fields = [
                ("comment", !given.comment.is_empty()),
                ("disabled", given.disabled),
                ("service_account", given.service_account),
            ];
            let replaced = Replaced::of(&mask.paths, &fields)?;
            if replaced.has("service_account") && given.service_account != user.body.is_service_account {
                let problem = "a person cannot become a service account, nor the other way round";
                return Err(Error::invalid("user.service_account", problem));
            }
            if replaced.has("disabled") && given.disabled != user.body.is_disabled {
                db.check_may_shut_out(&rights, &user)?;
                db.audit_detail(if given.disabled { "disabled" } else { "enabled" });
                user.body.is_disabled = given.disabled;
            }
            if replaced.has("comment") {
                user.body.comment = given.comment;
            }
            db.save(&caller, &mut user)?;
            db.present_user(&metalake.name, &rights, user)
        });
        updated.await.inspect(|_| self.known_keys.forget())
    }

    pub async fn delete_user(&self, caller: Caller, request: DeleteUserRequest) -> Result<()> {
        let deleted = self.write(move |db| {
            let (metalake, user) = db.managed_user(&caller, &request.name)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.check_may_shut_out(&rights, &user)?;
            user.check_etag(&request.etag)?;
            db.remove_principal(&caller, &metalake, &user)?;
            db.purge_favorites_of_user(metalake.id, &user.name)?;
            for key in db.keys_of_user(&user)? {
                db.remove(&caller, &key)?;
            }
            Ok(())
        });
        deleted.await.inspect(|_| self.known_keys.forget())
    }
}
