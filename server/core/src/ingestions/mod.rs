//! Saved discovery configurations.

mod access;
mod bind;
mod save;

pub(crate) use access::place_of_item;
pub(crate) use bind::Bound;
use prost::Message;
use tarn_proto::{
    Audit, Catalog, ChangeType, CreateIngestionRequest, DeleteIngestionRequest, GetIngestionRequest,
    Ingestion, IngestionSource, ListIngestionsRequest, ListIngestionsResponse, Metalake, Privilege,
    UpdateIngestionRequest,
    names::{self, Collection},
};
use tarn_store::{Id, ObjectState};

use crate::{
    Caller, Core, Result,
    access::{Place, Rights},
    db::Db,
    index::{Author, BUCKET, CATALOG},
    items::Item,
    namespaces::masked,
    record::{Body, Record},
    runs::Veil,
};

/// A source's connection settings are not here but in a connection, which its `connection` names.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct SavedIngestion {
    #[prost(message, required, tag = "1")]
    pub ingestion: Ingestion,
    /// The connections that were made for its sources.
    #[prost(string, repeated, tag = "2")]
    pub own_connections: Vec<String>,
    /// Its owner when it was last saved, or 0 if it had none.
    #[prost(int64, tag = "3")]
    pub saved_for: Id,
}

impl Body for SavedIngestion {
    const KIND: &'static str = "ingestion";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.ingestion.audit
    }
}

impl Db<'_> {
    fn masked_sources(
        &mut self,
        metalake: &str,
        record: &Record<SavedIngestion>,
    ) -> Result<Vec<IngestionSource>> {
        let sources = self.saved_sources(record)?.into_iter().map(
            |Bound { mut source, provider, connection, owns_connection }| {
                match connection {
                    Some(own) if owns_connection => {
                        source.connection.clear();
                        source.properties.extend(own.body.properties);
                    }
                    Some(shared) => source.connection = Collection::Connections.name(metalake, &shared.name),
                    None => {}
                }
                source.properties = masked(provider, source.properties);
                source
            },
        );
        Ok(sources.collect())
    }

    /// The ingestion as it was given, with its secrets masked.
    fn present_ingestion(
        &mut self,
        rights: &Rights,
        metalake: &str,
        record: Record<SavedIngestion>,
    ) -> Result<Ingestion> {
        let schedule = self.schedule_of_item(rights, &Item::of_ingestion(metalake, &record))?;
        Ok(Ingestion {
            name: Collection::Ingestions.name(metalake, &record.name),
            id: record.id.to_string(),
            etag: record.etag(),
            sources: self.masked_sources(metalake, &record)?,
            schedule,
            label: self.label_of(record.id)?,
            ..record.body.ingestion
        })
    }

    fn veiled_ingestion(
        &mut self,
        veil: &Veil,
        metalake: &str,
        record: Record<SavedIngestion>,
    ) -> Result<Ingestion> {
        let viewer = veil.viewer_of(record.id);
        let mut ingestion = self.present_ingestion(&veil.rights, metalake, record)?;
        viewer.hide_in_sources(self, &mut ingestion.sources)?;
        Ok(ingestion)
    }

    /// An item's sources as they are now, with their secrets masked.
    pub fn sources_of_item(&mut self, metalake_id: Id, item_id: Id) -> Result<Vec<IngestionSource>> {
        match self.record::<Metalake>(metalake_id)?.zip(self.record::<SavedIngestion>(item_id)?) {
            Some((metalake, item)) => self.masked_sources(&metalake.name, &item),
            None => Ok(Vec::new()),
        }
    }

    /// Keeps ingestions that name a registered catalog pointing at it.
    pub fn follow_catalog_rename(
        &mut self,
        caller: &Caller,
        catalog: &Record<Catalog>,
        old_name: &str,
    ) -> Result<()> {
        for mut record in self.all::<SavedIngestion>(catalog.metalake_id)? {
            let naming = record
                .body
                .ingestion
                .sources
                .iter_mut()
                .filter(|source| source.provider.is_empty() && source.catalog == old_name);
            naming.for_each(|source| source.catalog.clone_from(&catalog.name));
            self.save(caller, &mut record)?;
        }
        Ok(())
    }

    /// Takes ownership. Its catalogs stay registered, and nothing in its sources is touched.
    pub fn remove_ingestion(&mut self, caller: &Caller, record: &Record<SavedIngestion>) -> Result<()> {
        let (metalake_id, what) =
            (record.metalake_id, format!("ingestion {}", names::full_name([&record.name])));
        self.rights(caller, metalake_id)?.require_owner(&record.place(), &what)?;
        self.require_idle(record.id, &format!("ingestion {}", record.name))?;
        let roots = self.known_children(metalake_id, &[CATALOG, BUCKET], record.id)?;
        let roots: Vec<Id> = roots.iter().map(|root| root.id).collect();
        self.release(&Author::person(caller, metalake_id), &roots, Some(record.id), ObjectState::OutOfScope)?;
        self.forget_label_of(record.id)?;
        self.purge_item(record.id)?;
        self.log(caller, record, ChangeType::Removed)?;
        self.remove_unused_connections(caller, metalake_id, &record.body.own_connections)
    }
}

impl Core {
    pub async fn list_ingestions(
        &self,
        caller: Caller,
        request: ListIngestionsRequest,
    ) -> Result<ListIngestionsResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let veil = Veil::new(db, &caller, metalake.id)?;
            let is_shown = |record: &Record<SavedIngestion>| veil.rights.sees(&record.place());
            let (page, next_page_token) =
                db.page(metalake.id, request.page_size, &request.page_token, is_shown)?;
            let ingestions = page
                .into_iter()
                .map(|record| db.veiled_ingestion(&veil, &metalake.name, record))
                .collect::<Result<_>>()?;
            Ok(ListIngestionsResponse { ingestions, next_page_token })
        })
        .await
    }

    pub async fn get_ingestion(&self, caller: Caller, request: GetIngestionRequest) -> Result<Ingestion> {
        self.read(move |db| {
            let (metalake, record) = db.member(&caller, Collection::Ingestions, &request.name)?;
            let veil = Veil::new(db, &caller, metalake.id)?;
            db.veiled_ingestion(&veil, &metalake.name, record)
        })
        .await
    }

    pub async fn create_ingestion(
        &self,
        caller: Caller,
        request: CreateIngestionRequest,
    ) -> Result<Ingestion> {
        self.write(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            rights.require(Privilege::CreateIngestion, &Place::Metalake, "this metalake")?;
            let record = Record::new(metalake.id, request.ingestion_id, SavedIngestion::default());
            let record =
                db.save_ingestion(&caller, &metalake, record, request.ingestion.unwrap_or_default())?;
            db.present_ingestion(&rights, &metalake.name, record)
        })
        .await
    }

    pub async fn update_ingestion(
        &self,
        caller: Caller,
        request: UpdateIngestionRequest,
    ) -> Result<Ingestion> {
        let mut given = request.ingestion.unwrap_or_default();
        self.write(move |db| {
            let (metalake, record) = if request.allow_missing {
                db.owned_or_new_ingestion(&caller, &given.name)?
            } else {
                db.checked_member::<SavedIngestion>(
                    &caller,
                    Collection::Ingestions,
                    &given.name,
                    Rights::require_owner,
                )?
            };
            if record.id == 0 {
                db.audit_detail("created");
            }
            record.check_etag(&given.etag)?;
            if request.keep_label {
                given.label = db.label_of(record.id)?;
            }
            let record = db.save_ingestion(&caller, &metalake, record, given)?;
            let rights = db.rights(&caller, metalake.id)?;
            db.present_ingestion(&rights, &metalake.name, record)
        })
        .await
    }

    pub async fn delete_ingestion(&self, caller: Caller, request: DeleteIngestionRequest) -> Result<()> {
        self.write(move |db| {
            let (_, record) = db.checked_member::<SavedIngestion>(
                &caller,
                Collection::Ingestions,
                &request.name,
                Rights::require_owner,
            )?;
            record.check_etag(&request.etag)?;
            db.remove_ingestion(&caller, &record)
        })
        .await
    }
}
