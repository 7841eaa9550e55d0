//! Saving an ingestion together with its connections.

use tarn_proto::{Catalog, Connection, Ingestion, IngestionSource, Metalake, Privilege, names};
use tarn_store::Id;

use super::{Bound, SavedIngestion};
use crate::{Caller, Result, access::Place, db::Db, items::Item, record::Record};

impl Db<'_> {
    /// `record` has id 0 if it is new.
    pub fn save_ingestion(
        &mut self,
        caller: &Caller,
        metalake: &Record<Metalake>,
        mut record: Record<SavedIngestion>,
        given: Ingestion,
    ) -> Result<Record<SavedIngestion>> {
        self.rights(caller, metalake.id)?.require_label(&given.label)?;
        let bound = self.bind_sources(caller, metalake, &record, given.sources)?;
        let old_sources = std::mem::take(&mut record.body.ingestion.sources);
        let old_connections = std::mem::take(&mut record.body.own_connections);
        let mut new_connections = Vec::new();
        for Bound { mut source, connection, owns_connection, .. } in bound {
            if let Some(mut connection) = connection.filter(|_| owns_connection) {
                if connection.id == 0 {
                    self.insert_own_connection(caller, &record.name, &source, &mut connection)?;
                    new_connections.push(connection.id);
                } else {
                    self.save_own_connection(caller, &mut connection)?;
                }
                source.connection.clone_from(&connection.name);
                if let Some(old) = old_sources.iter().find(|old| old.connection == source.connection) {
                    self.rename_registered(caller, metalake.id, old, &source)?;
                }
                record.body.own_connections.push(connection.name);
            }
            record.body.ingestion.sources.push(source);
        }
        self.require_given_tags(caller, metalake.id, &old_sources, &record.body.ingestion.sources)?;
        record.body.ingestion.comment = given.comment;
        self.save_runnable(caller, &mut record, |body| &mut body.saved_for)?;
        self.set_label(caller, metalake.id, record.id, &given.label)?;
        new_connections.into_iter().try_for_each(|id| self.own_like_item(record.id, id))?;
        if given.schedule.is_some() {
            let what = format!("ingestion {}", names::full_name([&record.name]));
            self.rights(caller, metalake.id)?.require(Privilege::RunIngestion, &record.place(), &what)?;
        }
        self.set_schedule_of_item(caller, &Item::of_ingestion(&metalake.name, &record), given.schedule)?;
        self.remove_unused_connections(caller, metalake.id, &old_connections)?;
        Ok(record)
    }

    /// Catalogs follow their connection, so whoever is given the ingestion alone may not redirect it.
    fn save_own_connection(&mut self, caller: &Caller, connection: &mut Record<Connection>) -> Result<()> {
        if self.record::<Connection>(connection.id)?.is_some_and(|saved| saved.body != connection.body) {
            let what = format!("connection {}", names::full_name([&connection.name]));
            self.rights(caller, connection.metalake_id)?.require_owner(&connection.place(), &what)?;
        }
        self.save(caller, connection)
    }

    fn insert_own_connection(
        &mut self,
        caller: &Caller,
        ingestion: &str,
        source: &IngestionSource,
        connection: &mut Record<Connection>,
    ) -> Result<()> {
        let stem = format!(
            "{ingestion}-{}",
            if source.catalog.is_empty() { &source.provider } else { &source.catalog }
        );
        connection.name.clone_from(&stem);
        for number in 2.. {
            if self.find::<Connection>(connection.metalake_id, &connection.name)?.is_none() {
                break;
            }
            connection.name = format!("{stem}-{number}");
        }
        connection.body.comment = format!("Made for ingestion {ingestion}.");
        self.insert(caller, connection)
    }

    /// A new `catalog` or `catalog_prefix` renames what the old one registered, if the name is free and
    /// the caller owns the catalog.
    fn rename_registered(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        old: &IngestionSource,
        new: &IngestionSource,
    ) -> Result<()> {
        let rights = self.rights(caller, metalake_id)?;
        for mut held in self
            .registrations(metalake_id)?
            .into_iter()
            .filter(|held| held.catalog.body.connection == new.connection)
        {
            let remote_name = held.reference().remote_name;
            let name_under = |source: &IngestionSource| {
                format!("{}{}{remote_name}", source.catalog, source.catalog_prefix)
            };
            if held.catalog.name == name_under(old)
                && rights.owns(&Place::Catalog(held.catalog.id))
                && self.find::<Catalog>(metalake_id, &name_under(new))?.is_none()
            {
                self.rename_catalog(caller, &mut held.catalog, name_under(new))?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_unused_connections(
        &mut self,
        caller: &Caller,
        metalake_id: Id,
        names: &[String],
    ) -> Result<()> {
        for name in names {
            if let Some(connection) = self.find(metalake_id, name)?
                && self.user_of(&connection)?.is_none()
            {
                self.remove_connection(caller, &connection)?;
            }
        }
        Ok(())
    }
}
