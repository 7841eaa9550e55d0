use tarn_connector::{Connector, common};
use tarn_proto::{
    Catalog, ConnectionStatus, CreateCatalogRequest, DisableCatalogRequest, EnableCatalogRequest,
    GetCatalogRequest, ListCatalogsRequest, ListCatalogsResponse, Privilege, Properties,
    RenameCatalogRequest, TestCatalogRequest, UpdateCatalogRequest, names::CatalogName,
};

use super::{Registration, carry_secrets, edit::Edit, permit::connection_words, status_of};
use crate::{
    Caller, Core, Result,
    access::Place,
    db::Db,
    record::{Record, check_name},
};

impl Db<'_> {
    /// Checks a catalog's properties before they are saved or tried. `before` are those that are saved now.
    fn settle_catalog(
        &mut self,
        caller: &Caller,
        held: &mut Registration,
        before: &Properties,
    ) -> Result<()> {
        let catalog = &held.catalog;
        self.check_secret_references(
            caller,
            catalog.metalake_id,
            held.provider,
            before,
            &catalog.body.properties,
        )?;
        held.settle(self)
    }

    /// Only the owner of a saved catalog of that name may try other settings with its secrets.
    fn catalog_to_try(
        &mut self,
        caller: &Caller,
        name: &CatalogName,
        unsaved: Catalog,
    ) -> Result<Registration> {
        let metalake = self.metalake(caller, &name.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let mut draft = self.draft_catalog(&rights, &metalake, &name.catalog, unsaved)?;
        let saved = self.find::<Catalog>(metalake.id, &name.catalog)?.filter(|saved| {
            saved.body.provider == draft.provider.name && rights.owns(&Place::Catalog(saved.id))
        });
        let saved = saved.map(|saved| self.registration(saved)).transpose()?;
        saved.iter().try_for_each(|saved| saved.check_in_use())?;
        let saved = saved.map(|saved| saved.catalog.body.properties).unwrap_or_default();
        carry_secrets(draft.provider, &saved, &mut draft.catalog.body.properties, |_| true)?;
        self.settle_catalog(caller, &mut draft, &saved).map(|()| draft)
    }
}

impl Core {
    pub async fn list_catalogs(
        &self,
        caller: Caller,
        request: ListCatalogsRequest,
    ) -> Result<ListCatalogsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let is_shown = |catalog: &Record<Catalog>| rights.sees(&Place::Catalog(catalog.id));
            let (page, next_page_token) =
                db.page(metalake.id, request.page_size, &request.page_token, is_shown)?;
            let catalogs =
                page.into_iter().map(|catalog| Ok(db.registration(catalog)?.present(&metalake.name)));
            Ok(ListCatalogsResponse { catalogs: catalogs.collect::<Result<_>>()?, next_page_token })
        })
        .await
    }

    pub async fn get_catalog(&self, caller: Caller, request: GetCatalogRequest) -> Result<Catalog> {
        let name = CatalogName::parse(&request.name)?;
        self.read(move |db| Ok(db.catalog(&caller, &name)?.present(&name.metalake))).await
    }

    pub async fn create_catalog(&self, caller: Caller, request: CreateCatalogRequest) -> Result<Catalog> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let (rights, given) = (db.rights(&caller, metalake.id)?, request.catalog.unwrap_or_default());
            let mut draft = db.draft_catalog(&rights, &metalake, &request.catalog_id, given)?;
            carry_secrets(draft.provider, &Properties::new(), &mut draft.catalog.body.properties, |_| true)?;
            db.settle_catalog(&caller, &mut draft, &Properties::new())?;
            db.insert(&caller, &mut draft.catalog)?;
            db.add_catalog_object(&draft.catalog)?;
            db.own(&caller, metalake.id, draft.catalog.id)?;
            Ok(draft.present(&metalake.name))
        })
        .await
    }

    pub async fn update_catalog(&self, caller: Caller, request: UpdateCatalogRequest) -> Result<Catalog> {
        let Catalog { name, comment, properties, etag, .. } = request.catalog.unwrap_or_default();
        self.change_catalog(caller, &name, move |db, caller, held| {
            held.check_in_use()?;
            held.catalog.check_etag(&etag)?;
            let saved = held.catalog.body.properties.clone();
            let (before, body) = (held.reference(), &mut held.catalog.body);
            Edit { comment, properties, mask: request.update_mask }.apply_settings(
                held.provider,
                &mut body.comment,
                &mut body.properties,
            )?;
            if !before.remote_name.is_empty() {
                // The default would be its name today, which may not be the one it had at first.
                body.properties
                    .entry(common::REMOTE_CATALOG.key.into())
                    .or_insert(before.remote_name.clone());
            }
            if let Some(connection) = held.connection.as_ref().filter(|_| held.reference() != before) {
                // It would reach something else with the connection's credentials.
                let (rights, what) =
                    (db.rights(caller, connection.metalake_id)?, connection_words(&connection.name));
                rights.require(Privilege::UseConnection, &connection.place(), &what)?;
            }
            db.settle_catalog(caller, held, &saved)
        })
        .await
    }

    pub async fn rename_catalog(&self, caller: Caller, request: RenameCatalogRequest) -> Result<Catalog> {
        self.change_catalog(caller, &request.name, move |db, caller, held| {
            held.check_in_use()?;
            held.catalog.check_etag(&request.etag)?;
            check_name("new_catalog_id", &request.new_catalog_id)?;
            db.rename_catalog(caller, &mut held.catalog, request.new_catalog_id)
        })
        .await
    }

    pub async fn enable_catalog(&self, caller: Caller, request: EnableCatalogRequest) -> Result<Catalog> {
        self.change_catalog(caller, &request.name, |_, _, held| {
            held.catalog.body.in_use = true;
            Ok(())
        })
        .await
    }

    pub async fn disable_catalog(&self, caller: Caller, request: DisableCatalogRequest) -> Result<Catalog> {
        self.change_catalog(caller, &request.name, |_, _, held| {
            held.check_in_use()?;
            held.catalog.body.in_use = false;
            Ok(())
        })
        .await
    }

    async fn change_catalog(
        &self,
        caller: Caller,
        name: &str,
        change: impl FnOnce(&mut Db<'_>, &Caller, &mut Registration) -> Result<()> + Send + 'static,
    ) -> Result<Catalog> {
        let name = CatalogName::parse(name)?;
        self.write(move |db| {
            let mut held = db.owned_catalog(&caller, &name)?;
            change(db, &caller, &mut held)?;
            db.save(&caller, &mut held.catalog)?;
            Ok(held.present(&name.metalake))
        })
        .await
    }

    pub async fn test_catalog(
        &self,
        caller: Caller,
        request: TestCatalogRequest,
    ) -> Result<ConnectionStatus> {
        let name = CatalogName::parse(&request.name)?;
        let tried = self.read(move |db| {
            let held = match request.catalog {
                Some(unsaved) => db.catalog_to_try(&caller, &name, unsaved)?,
                None => db.catalog_in_use(&caller, &name)?.0,
            };
            Ok((db.resolved_settings(&held)?, held))
        });
        let (resolved, tried) = tried.await?;
        let tested = async { self.connector_of(&tried, &resolved)?.test(Some(&tried.reference())).await };
        let status = status_of(tested.await.err().as_ref());
        if tried.catalog.id == 0 {
            return Ok(status);
        }
        self.write(move |db| db.save_status(tried.catalog.id, Some(&status)).map(|()| status)).await
    }
}
