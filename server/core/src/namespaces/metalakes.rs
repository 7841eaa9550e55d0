use std::collections::HashSet;

use tarn_proto::{
    Audit, Catalog, CreateMetalakeRequest, DeleteMetalakeRequest, DisableMetalakeRequest,
    EnableMetalakeRequest, GetMetalakeRequest, ListMetalakesRequest, ListMetalakesResponse, Metalake,
    RenameMetalakeRequest, UpdateMetalakeRequest, names,
};
use tarn_store::Id;

use super::{edit::Edit, masked, metalake_words};
use crate::{
    Caller, Code, Core, Error, Result,
    access::{Place, Rights, denied},
    db::Db,
    record::{Body, Record, check_name},
};

impl Body for Metalake {
    const KIND: &'static str = "metalake";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

impl Record<Metalake> {
    fn present(self) -> Metalake {
        Metalake {
            name: names::metalake(&self.name),
            id: self.id.to_string(),
            etag: self.etag(),
            properties: masked(None, self.body.properties),
            ..self.body
        }
    }

    pub(crate) fn in_use(self) -> Result<Self> {
        if self.body.in_use {
            return Ok(self);
        }
        Err(Error::refused(
            "METALAKE_DISABLED",
            format!("metalake {0} is disabled; enable it with `tarn metalake enable {0}`", self.name),
        ))
    }
}

impl Db<'_> {
    pub fn create_default_metalake(&mut self) -> Result<()> {
        let body = Metalake { in_use: true, ..Metalake::default() };
        self.insert(&Caller::trusted("tarn"), &mut Record::new(0, "default", body))
    }

    /// Every call reaches a metalake through here, and only its members do.
    fn any_metalake(&mut self, caller: &Caller, name: &str) -> Result<Record<Metalake>> {
        if caller.is_administrator() {
            return self.get(0, name);
        }
        let metalake = self.find(0, name)?;
        // Even if there is none, so that a revoked key gets the same answer everywhere.
        self.rights(caller, metalake.as_ref().map_or(Id::MAX, |metalake| metalake.id))?;
        metalake.ok_or_else(|| Rights::not_a_member(caller))
    }

    /// A metalake that is in use.
    pub fn metalake(&mut self, caller: &Caller, name: &str) -> Result<Record<Metalake>> {
        self.any_metalake(caller, name)?.in_use()
    }

    /// The metalake in use that a request's `parent` names.
    pub fn parent(&mut self, caller: &Caller, parent: &str) -> Result<Record<Metalake>> {
        self.metalake(caller, &names::parse_metalake(parent)?)
    }

    /// A metalake that the caller may alter or drop, whether or not it is in use.
    fn owned_metalake(&mut self, caller: &Caller, name: &str) -> Result<Record<Metalake>> {
        let metalake = self.any_metalake(caller, name)?;
        self.rights(caller, metalake.id)?.require_owner(&Place::Metalake, &metalake_words(name))?;
        Ok(metalake)
    }

    /// The ids of the metalakes that the caller is a member of.
    fn memberships(&mut self, caller: &Caller) -> Result<HashSet<Id>> {
        let mut ids = HashSet::new();
        for row in self.resources(0, Metalake::KIND, "", i64::MAX)? {
            match self.rights(caller, row.id) {
                Ok(_) => ids.extend([row.id]),
                Err(error) if error.code == Code::PermissionDenied => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ids)
    }

    fn deletable_metalake(
        &mut self,
        caller: &Caller,
        request: &DeleteMetalakeRequest,
    ) -> Result<Record<Metalake>> {
        let metalake = self.owned_metalake(caller, &names::parse_metalake(&request.name)?)?;
        metalake.check_etag(&request.etag)?;
        let (name, catalogs) = (&metalake.name, self.all::<Catalog>(metalake.id)?);
        if !request.force && metalake.body.in_use {
            return Err(Error::refused(
                "METALAKE_IN_USE",
                format!("metalake {name} is in use; disable it first, or use --force"),
            ));
        }
        if !request.force && !catalogs.is_empty() {
            return Err(Error::refused(
                "NOT_EMPTY",
                format!("metalake {name} still has catalogs; delete them first, or use --force"),
            ));
        }
        Ok(metalake)
    }
}

impl Core {
    pub async fn list_metalakes(
        &self,
        caller: Caller,
        request: ListMetalakesRequest,
    ) -> Result<ListMetalakesResponse> {
        let page = self.read(move |db| {
            let ids = db.memberships(&caller)?;
            db.page(0, request.page_size, &request.page_token, |it: &Record<Metalake>| ids.contains(&it.id))
        });
        let (page, next_page_token) = page.await?;
        Ok(ListMetalakesResponse {
            metalakes: page.into_iter().map(|record| record.present()).collect(),
            next_page_token,
        })
    }

    pub async fn get_metalake(&self, caller: Caller, request: GetMetalakeRequest) -> Result<Metalake> {
        let name = names::parse_metalake(&request.name)?;
        self.read(move |db| Ok(db.any_metalake(&caller, &name)?.present())).await
    }

    pub async fn create_metalake(&self, caller: Caller, request: CreateMetalakeRequest) -> Result<Metalake> {
        if !caller.is_administrator() {
            return Err(denied(format!(
                "{} cannot create a metalake; only the administrator can",
                caller.name()
            )));
        }
        check_name("metalake_id", &request.metalake_id)?;
        let Metalake { comment, properties, .. } = request.metalake.unwrap_or_default();
        let mut record = Record::new(
            0,
            request.metalake_id,
            Metalake { comment, properties, in_use: true, ..Metalake::default() },
        );
        self.write(move |db| db.insert(&caller, &mut record).map(|()| record.present())).await
    }

    pub async fn update_metalake(&self, caller: Caller, request: UpdateMetalakeRequest) -> Result<Metalake> {
        let Metalake { name, comment, properties, etag, .. } = request.metalake.unwrap_or_default();
        self.change_metalake(caller, &name, move |record| {
            let mut record = record.in_use()?;
            record.check_etag(&etag)?;
            Edit { comment, properties, mask: request.update_mask }
                .apply_plain(&mut record.body.comment, &mut record.body.properties)?;
            Ok(record)
        })
        .await
    }

    pub async fn rename_metalake(&self, caller: Caller, request: RenameMetalakeRequest) -> Result<Metalake> {
        self.change_metalake(caller, &request.name, move |record| {
            let mut record = record.in_use()?;
            record.check_etag(&request.etag)?;
            check_name("new_metalake_id", &request.new_metalake_id)?;
            record.name = request.new_metalake_id;
            Ok(record)
        })
        .await
    }

    pub async fn enable_metalake(&self, caller: Caller, request: EnableMetalakeRequest) -> Result<Metalake> {
        self.change_metalake(caller, &request.name, |mut record| {
            record.body.in_use = true;
            Ok(record)
        })
        .await
    }

    pub async fn disable_metalake(
        &self,
        caller: Caller,
        request: DisableMetalakeRequest,
    ) -> Result<Metalake> {
        self.change_metalake(caller, &request.name, |record| {
            let mut record = record.in_use()?;
            record.body.in_use = false;
            Ok(record)
        })
        .await
    }

    async fn change_metalake(
        &self,
        caller: Caller,
        name: &str,
        change: impl FnOnce(Record<Metalake>) -> Result<Record<Metalake>> + Send + 'static,
    ) -> Result<Metalake> {
        let name = names::parse_metalake(name)?;
        self.write(move |db| {
            let mut record = change(db.owned_metalake(&caller, &name)?)?;
            db.save(&caller, &mut record)?;
            Ok(record.present())
        })
        .await
    }

    pub async fn delete_metalake(&self, caller: Caller, request: DeleteMetalakeRequest) -> Result<()> {
        let (asker, asked) = (caller.clone(), request.clone());
        let registrations = self.read(move |db| {
            let metalake = db.deletable_metalake(&asker, &asked)?;
            db.registrations(metalake.id)
        });
        for registration in registrations.await? {
            self.delete_managed_data(&registration).await?;
        }
        self.write(move |db| {
            let metalake = db.deletable_metalake(&caller, &request)?;
            for held in db.registrations(metalake.id)?.iter().filter(|held| held.is_managed()) {
                db.empty_managed_catalog(&caller, held, request.force)?;
            }
            db.core.connectors.forget_metalake(metalake.id);
            Ok(db.purge_metalake(metalake.id)?)
        })
        .await
    }
}
