use tarn_connector::{Connector, common};
use tarn_proto::{
    Catalog, ConnectionStatus, CreateCatalogRequest, DisableCatalogRequest, EnableCatalogRequest,
    GetCatalogRequest, ListCatalogsRequest, ListCatalogsResponse, Properties, RenameCatalogRequest,
    TestCatalogRequest, UpdateCatalogRequest, names::CatalogName,
};

use super::{Registration, carry_secrets, edit::Edit, status_of};
use crate::{Caller, Core, Result, db::Db, record::check_name};

impl Core {
    pub async fn list_catalogs(
        &self,
        caller: Caller,
        request: ListCatalogsRequest,
    ) -> Result<ListCatalogsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let (page, next_page_token) = db.page(metalake.id, request.page_size, &request.page_token)?;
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
            let mut draft =
                db.draft_catalog(&metalake, &request.catalog_id, request.catalog.unwrap_or_default())?;
            carry_secrets(draft.provider, &Properties::new(), &mut draft.catalog.body.properties, |_| true)?;
            draft.settle(db.core)?;
            db.insert(&caller, &mut draft.catalog)?;
            db.add_catalog_object(&draft.catalog)?;
            Ok(draft.present(&metalake.name))
        })
        .await
    }

    pub async fn update_catalog(&self, caller: Caller, request: UpdateCatalogRequest) -> Result<Catalog> {
        let Catalog { name, comment, properties, etag, .. } = request.catalog.unwrap_or_default();
        self.change_catalog(caller, &name, move |db, _, held| {
            held.check_in_use()?;
            held.catalog.check_etag(&etag)?;
            let (before, body) = (held.reference(), &mut held.catalog.body);
            Edit { comment, properties, mask: request.update_mask }.apply_settings(
                held.provider,
                &mut body.comment,
                &mut body.properties,
            )?;
            if !before.remote_name.is_empty() {
                // The default would be its name today, which may not be the one it had at first.
                body.properties.entry(common::REMOTE_CATALOG.key.into()).or_insert(before.remote_name);
            }
            held.settle(db.core)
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
            let mut held = db.catalog(&caller, &name)?;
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
            let Some(unsaved) = request.catalog else {
                let held = db.catalog(&caller, &name)?;
                return held.check_in_use().map(|()| held);
            };
            let metalake = db.metalake(&caller, &name.metalake)?;
            let mut draft = db.draft_catalog(&metalake, &name.catalog, unsaved)?;
            let saved = db
                .find::<Catalog>(metalake.id, &name.catalog)?
                .filter(|saved| saved.body.provider == draft.provider.name);
            let saved = saved.map(|saved| db.registration(saved)).transpose()?;
            saved.iter().try_for_each(|saved| saved.check_in_use())?;
            let saved = saved.map(|saved| saved.catalog.body.properties).unwrap_or_default();
            carry_secrets(draft.provider, &saved, &mut draft.catalog.body.properties, |_| true)?;
            draft.settle(db.core).map(|()| draft)
        });
        let tried = tried.await?;
        let tested = async { self.connector_of(&tried)?.test(Some(&tried.reference())).await };
        let status = status_of(tested.await.err().as_ref());
        if tried.catalog.id == 0 {
            return Ok(status);
        }
        self.write(move |db| db.save_status(tried.catalog.id, Some(&status)).map(|()| status)).await
    }
}
