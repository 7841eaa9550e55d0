//! A catalog together with its provider and connection, and the rules for its properties.

use std::sync::Arc;

use tarn_connector::{CatalogRef, Provider, Reach, common};
use tarn_proto::{
    Audit, Catalog, CatalogType, Connection, ConnectionStatus, Metalake, Privilege, Properties,
    names::{self, CatalogName, Collection},
    time,
};
use tarn_store::Id;

use super::{Unknown, catalog_words, endpoint_of, masked, metalake_words};
use crate::{
    Caller, Error, Result,
    access::{NO_ROW, Place, Rights},
    db::Db,
    record::{Body, Record, check_name},
};

const IN_USE: &str = "in-use";
pub(crate) const READ_ONLY: &str = "read-only";

impl Body for Catalog {
    const KIND: &'static str = "catalog";

    fn audit(&mut self) -> &mut Option<Audit> {
        &mut self.audit
    }
}

/// A catalog, with what it takes to reach its source.
#[derive(Clone)]
pub(crate) struct Registration {
    pub catalog: Record<Catalog>,
    pub provider: &'static Provider,
    /// Unset if the catalog's own properties say how to connect.
    pub connection: Option<Record<Connection>>,
}

impl Registration {
    pub fn settings(&self) -> &Properties {
        self.connection
            .as_ref()
            .map_or(&self.catalog.body.properties, |connection| &connection.body.properties)
    }

    pub fn endpoint(&self) -> String {
        endpoint_of(self.provider, self.settings())
    }

    fn property(&self, key: &str) -> String {
        self.catalog.body.properties.get(key).cloned().unwrap_or_default()
    }

    pub fn reference(&self) -> CatalogRef {
        CatalogRef {
            id: self.catalog.id,
            remote_name: self.property(common::REMOTE_CATALOG.key),
            location: self.property(common::LOCATION.key),
        }
    }

    /// The last contact through the catalog, or through its connection.
    pub fn status(&self) -> Option<&ConnectionStatus> {
        let statuses =
            self.connection.iter().flat_map(|connection| &connection.status).chain(&self.catalog.status);
        statuses.max_by_key(|status| status.check_time.as_ref().map(time::to_millis))
    }

    pub fn is_read_only(&self) -> bool {
        self.property(READ_ONLY) == "true"
    }

    pub fn check_writable(&self) -> Result<()> {
        if !self.is_read_only() {
            return Ok(());
        }
        let name = &self.catalog.name;
        let message = format!(
            "catalog {name} is read-only; allow changes with `tarn catalog update {name} -p {READ_ONLY}=false`"
        );
        Err(Error::refused("CATALOG_READ_ONLY", message))
    }

    pub fn check_in_use(&self) -> Result<()> {
        if self.catalog.body.in_use {
            return Ok(());
        }
        let name = &self.catalog.name;
        Err(Error::refused(
            "CATALOG_DISABLED",
            format!("catalog {name} is disabled; enable it with `tarn catalog enable {name}`"),
        ))
    }

    pub(super) fn present(self, metalake: &str) -> Catalog {
        let (endpoint, status) = (self.endpoint(), self.status().cloned());
        let Self { catalog, provider, connection } = self;
        let (etag, mut properties) = (catalog.etag(), masked(Some(provider), catalog.body.properties));
        properties.insert(IN_USE.into(), catalog.body.in_use.to_string());
        Catalog {
            name: Collection::Catalogs.name(metalake, &catalog.name),
            id: catalog.id.to_string(),
            connection: connection
                .map(|it| Collection::Connections.name(metalake, &it.name))
                .unwrap_or_default(),
            status,
            endpoint,
            etag,
            properties,
            ..catalog.body
        }
    }

    /// Checks the properties, and moves `in-use` from them to its field.
    pub(super) fn settle(&mut self, db: &mut Db<'_>) -> Result<()> {
        let (provider, body) = (self.provider, &mut self.catalog.body);
        let refuse = |key: &str, problem: &str| {
            Err(Error::invalid(format!("properties.{key}"), format!("`{key}` {problem}")))
        };
        for key in [IN_USE, READ_ONLY] {
            let Some(value) = body.properties.get_mut(key) else { continue };
            value.make_ascii_lowercase();
            if value != "true" && value != "false" {
                return refuse(key, "must be true or false");
            }
        }
        if let Some(in_use) = body.properties.remove(IN_USE) {
            body.in_use = in_use == "true";
        }
        for key in [common::LOCATION.key, common::REMOTE_CATALOG.key] {
            if body.properties.contains_key(key) && provider.setting(key).is_none() {
                return refuse(key, &format!("is reserved, and provider {} does not use it", provider.name));
            }
        }
        if provider.has_many_catalogs() {
            body.properties
                .entry(common::REMOTE_CATALOG.key.into())
                .or_insert_with(|| self.catalog.name.clone());
        }
        let mut settings = body.properties.clone();
        if let Some(connection) = &self.connection {
            if let Some(key) =
                settings.keys().find(|key| provider.setting(key).is_some_and(|setting| !setting.per_catalog))
            {
                return refuse(
                    key,
                    &format!("belongs on connection {}, which this catalog uses", connection.name),
                );
            }
            settings.extend(connection.body.properties.clone());
        }
        let settings = db.resolve_secrets(self.catalog.metalake_id, &settings)?;
        db.core.check_settings(provider, &settings, Unknown::Keep).map(drop)
    }
}

impl Db<'_> {
    pub fn registration(&mut self, catalog: Record<Catalog>) -> Result<Registration> {
        let shared = Some(&catalog.body.connection).filter(|name| !name.is_empty());
        let connection = shared.map(|name| self.get(catalog.metalake_id, name)).transpose()?;
        Ok(Registration { provider: self.core.provider(&catalog.body.provider)?, connection, catalog })
    }

    /// The settings that reach the catalog's source, with their references to secrets resolved.
    pub fn resolved_settings(&mut self, held: &Registration) -> Result<Properties> {
        self.resolve_secrets(held.catalog.metalake_id, held.settings())
    }

    pub fn registrations(&mut self, metalake_id: Id) -> Result<Vec<Registration>> {
        self.all(metalake_id)?.into_iter().map(|catalog| self.registration(catalog)).collect()
    }

    /// Takes USE_CATALOG. The catalog need not be in use.
    pub fn catalog(&mut self, caller: &Caller, name: &CatalogName) -> Result<Registration> {
        let metalake = self.metalake(caller, &name.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        self.usable_catalog(&rights, &name.catalog)
    }

    /// Takes USE_CATALOG. The rights are for deciding on what the catalog holds.
    pub fn catalog_in_use(
        &mut self,
        caller: &Caller,
        name: &CatalogName,
    ) -> Result<(Registration, Arc<Rights>)> {
        let metalake = self.metalake(caller, &name.metalake)?;
        let rights = self.rights(caller, metalake.id)?;
        let held = self.usable_catalog(&rights, &name.catalog)?;
        held.check_in_use().map(|()| (held, rights))
    }

    /// The same as [`Self::catalog`], for whoever has the rights at hand.
    pub fn usable_catalog(&mut self, rights: &Rights, name: &str) -> Result<Registration> {
        let found = self.find::<Catalog>(rights.metalake_id, name)?;
        let place = Place::Catalog(found.as_ref().map_or(NO_ROW, |catalog| catalog.id));
        rights.require(Privilege::UseCatalog, &place, &catalog_words(name))?;
        self.registration(found.ok_or_else(|| Error::not_found(Catalog::KIND, &names::full_name([name])))?)
    }

    /// Takes no privilege, so the caller of this decides what may be told of it.
    pub fn catalog_unchecked(&mut self, metalake_id: Id, name: &str) -> Result<Option<Registration>> {
        self.find::<Catalog>(metalake_id, name)?.map(|catalog| self.registration(catalog)).transpose()
    }

    /// A catalog that the caller may alter or drop.
    pub(super) fn owned_catalog(&mut self, caller: &Caller, name: &CatalogName) -> Result<Registration> {
        let held = self.catalog(caller, name)?;
        let rights = self.rights(caller, held.catalog.metalake_id)?;
        rights.require_owner(&Place::Catalog(held.catalog.id), &catalog_words(&name.catalog)).map(|()| held)
    }

    pub fn rename_catalog(
        &mut self,
        caller: &Caller,
        catalog: &mut Record<Catalog>,
        new_name: String,
    ) -> Result<()> {
        let old_name = std::mem::replace(&mut catalog.name, new_name);
        self.save(caller, catalog)?;
        self.rename_catalog_object(catalog)?;
        self.follow_catalog_rename(caller, catalog, &old_name)
    }

    /// Takes CREATE_CATALOG, and USE_CONNECTION on the connection that it builds on.
    pub(super) fn draft_catalog(
        &mut self,
        rights: &Rights,
        metalake: &Record<Metalake>,
        name: &str,
        given: Catalog,
    ) -> Result<Registration> {
        rights.require(Privilege::CreateCatalog, &Place::Metalake, &metalake_words(&metalake.name))?;
        let wanted = given.r#type();
        let shared = Some(&given.connection).filter(|name| !name.is_empty());
        let connection = shared.map(|name| self.usable_connection(rights, metalake, name)).transpose()?;
        check_name("catalog_id", name)?;
        let provider = self.core.provider(match (given.provider.as_str(), &connection, wanted) {
            ("", Some(connection), _) => &connection.body.provider,
            ("", None, CatalogType::Fileset) => "fileset",
            ("", None, CatalogType::Model) => "model",
            (named, ..) => named,
        })?;
        let refuse = |field, problem: String| {
            Err(Error::invalid(field, format!("provider {} {problem}", provider.name)))
        };
        if provider.reach == Reach::Buckets {
            return refuse("provider", "is only a source for ingestions, and cannot be a catalog".into());
        }
        if let Some(other) =
            connection.as_ref().filter(|connection| connection.body.provider != provider.name)
        {
            return refuse(
                "connection",
                format!("cannot use connection {}, which is for {}", other.name, other.body.provider),
            );
        }
        if wanted != provider.catalog_type && given.r#type != 0 {
            return refuse(
                "type",
                format!(
                    "serves catalogs of type {}",
                    provider.catalog_type.as_str_name().trim_start_matches("CATALOG_TYPE_")
                ),
            );
        }
        let body = Catalog {
            r#type: provider.catalog_type.into(),
            provider: provider.name.into(),
            comment: given.comment,
            properties: given.properties,
            connection: connection.as_ref().map(|connection| connection.name.clone()).unwrap_or_default(),
            in_use: true,
            ..Catalog::default()
        };
        Ok(Registration { catalog: Record::new(metalake.id, name, body), provider, connection })
    }
}
