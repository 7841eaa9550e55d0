//! Who may change and run an ingestion, and what they may build it on.

use tarn_proto::{
    Catalog, Connection, IngestionSource, Metalake, Privilege,
    names::{self, Collection},
};
use tarn_store::{Id, owners::Ownership};

use super::SavedIngestion;
use crate::{
    Caller, Result,
    access::{NO_ROW, Place, Rights, denied},
    db::Db,
    record::{Body, Record},
};

pub(crate) fn place_of_item(id: Id) -> Place {
    Place::Member(SavedIngestion::KIND, id)
}

impl Db<'_> {
    /// The saved ingestion if the caller owns it, or a new one if there is none and they may create it.
    pub fn owned_or_new_ingestion(
        &mut self,
        caller: &Caller,
        name: &str,
    ) -> Result<(Record<Metalake>, Record<SavedIngestion>)> {
        let (metalake, name) = Collection::Ingestions.parse(name)?;
        let metalake = self.metalake(caller, &metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let record = match self.find::<SavedIngestion>(metalake.id, &name)? {
            Some(saved) if rights.owns(&saved.place()) => saved,
            None if rights.allows(Privilege::CreateIngestion, &Place::Metalake) => {
                Record::new(metalake.id, name, SavedIngestion::default())
            }
            _ => {
                return Err(denied(format!(
                    "{} lacks ownership of ingestion {}, or CREATE_INGESTION if it is new",
                    rights.name,
                    names::full_name([&name])
                )));
            }
        };
        Ok((metalake, record))
    }

    /// Whether a run may enter a registered catalog is decided when it runs.
    pub(super) fn authorize_source(&mut self, rights: &Rights, source: &IngestionSource) -> Result<()> {
        if !source.connection.is_empty() {
            let name = Collection::Connections.parse(&source.connection).map(|(_, name)| name);
            let name = name.unwrap_or_else(|_| source.connection.clone());
            let id = self.find::<Connection>(rights.metalake_id, &name)?.map_or(NO_ROW, |it| it.id);
            let what = format!("connection {}", names::full_name([&name]));
            rights.require(Privilege::UseConnection, &Place::Member(Connection::KIND, id), &what)
        } else if source.provider.is_empty() && !source.catalog.is_empty() {
            let id = self.find::<Catalog>(rights.metalake_id, &source.catalog)?.map_or(NO_ROW, |it| it.id);
            rights.require_sight(
                &Place::Catalog(id),
                &format!("catalog {}", names::full_name([&source.catalog])),
            )
        } else {
            Ok(())
        }
    }

    /// Whose rights a run has.
    pub fn runner_of(&mut self, item: &Record<SavedIngestion>) -> Result<Caller> {
        self.runner(item.id, item.body.saved_for, SavedIngestion::KIND)
    }

    /// Gives something that was made for an ingestion to that ingestion's owner.
    pub fn own_like_item(&mut self, item_id: Id, owned_id: Id) -> Result<()> {
        match self.ownerships(&[item_id])?.pop() {
            Some(ownership) => Ok(self.set_owner(Ownership { owned_id, ..ownership })?),
            None => Ok(()),
        }
    }
}
