//! Reaching a catalog's source for a live call.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tarn_connector::{AssetRef, ErrorKind, Guarded, Provider, SchemaRef, Settings};
use tarn_proto::{
    AssetKind, ConnectionStatus, Properties, View,
    names::{AssetName, CatalogName, SchemaName},
    time,
};
use tarn_store::Id;

use super::Registration;
use crate::{Caller, Core, Error, Result, access::Rights, db::Db, record::Record};

/// One connector for each connection, so that all its users share a pool and a rate budget.
#[derive(Default)]
pub(crate) struct Connectors(Mutex<HashMap<Id, Pooled>>);

struct Pooled {
    metalake_id: Id,
    properties: Properties,
    connector: Guarded,
}

impl Connectors {
    pub fn forget(&self, id: Id) {
        self.0.lock().remove(&id);
    }

    pub fn forget_metalake(&self, metalake_id: Id) {
        self.0.lock().retain(|_, pooled| pooled.metalake_id != metalake_id);
    }
}

pub(crate) fn status_of(failure: Option<&tarn_connector::Error>) -> ConnectionStatus {
    ConnectionStatus {
        ok: failure.is_none(),
        message: failure.map(|error| error.message.clone()).unwrap_or_default(),
        check_time: Some(time::now()),
    }
}

/// A catalog that is in use, ready for one caller's calls.
pub(crate) struct Source {
    pub(super) core: Core,
    pub(super) rights: Arc<Rights>,
    pub held: Registration,
    pub connector: Guarded,
}

impl Core {
    /// `owner` is the connection, or the catalog that has a private one. An unsaved one is not pooled.
    pub(crate) fn connector<T>(
        &self,
        owner: &Record<T>,
        provider: &'static Provider,
        properties: &Properties,
    ) -> tarn_connector::Result<Guarded> {
        let pooled = |all: &HashMap<Id, Pooled>| {
            Some(all.get(&owner.id).filter(|it| it.properties == *properties)?.connector.clone())
        };
        if let Some(connector) = pooled(&self.connectors.0.lock()) {
            return Ok(connector);
        }
        let settings = Settings::resolve(provider, properties)
            .map_err(|error| tarn_connector::Error::config(error.to_string()))?;
        let connector = self.build_connector(provider, &settings)?;
        let mut all = self.connectors.0.lock();
        if let Some(built_meanwhile) = pooled(&all) {
            return Ok(built_meanwhile);
        }
        if owner.id != 0 {
            all.insert(
                owner.id,
                Pooled {
                    metalake_id: owner.metalake_id,
                    properties: properties.clone(),
                    connector: connector.clone(),
                },
            );
        }
        Ok(connector)
    }

    /// `resolved` comes from [`Db::resolved_settings`], so a changed secret makes a new connector.
    pub(crate) fn connector_of(
        &self,
        held: &Registration,
        resolved: &Properties,
    ) -> tarn_connector::Result<Guarded> {
        match &held.connection {
            Some(connection) => self.connector(connection, held.provider, resolved),
            None => self.connector(&held.catalog, held.provider, resolved),
        }
    }

    /// Takes USE_CATALOG.
    pub(super) async fn source(&self, caller: &Caller, name: &CatalogName) -> Result<Source> {
        let (caller, name) = (caller.clone(), name.clone());
        self.read(move |db| {
            let (held, rights) = db.catalog_in_use(&caller, &name)?;
            Source::open(db, held, rights)
        })
        .await
    }

    /// The source to ask for assets of a kind, or for schemas. Nothing if the index answers.
    pub(super) async fn source_to_read(
        &self,
        caller: &Caller,
        name: &CatalogName,
        view: View,
        kind: AssetKind,
    ) -> Result<Option<Source>> {
        if view == View::Indexed {
            return Ok(None);
        }
        Ok(Some(self.source(caller, name).await?).filter(|source| !source.keeps(kind)))
    }
}

impl Source {
    pub(super) fn open(db: &mut Db<'_>, held: Registration, rights: Arc<Rights>) -> Result<Self> {
        held.check_in_use()?;
        let resolved = db.resolved_settings(&held)?;
        Ok(Self { core: db.core.clone(), connector: db.core.connector_of(&held, &resolved)?, rights, held })
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        self.held.check_writable()
    }

    /// Whether the store answers for assets of a kind. The connector refuses the other kinds.
    pub(super) fn keeps(&self, kind: AssetKind) -> bool {
        self.held.is_managed() && (kind == AssetKind::Unspecified || self.held.provider.holds(kind))
    }

    pub fn schema(&self, name: &SchemaName) -> SchemaRef {
        self.held.reference().schema(name.path.clone())
    }

    pub fn asset(&self, name: &AssetName) -> AssetRef {
        self.schema(&name.schema).asset(name.kind, &name.name)
    }

    /// Makes a call, and updates the catalog's status if the call shows that it has flipped.
    pub async fn ask<T>(&self, call: impl Future<Output = tarn_connector::Result<T>>) -> Result<T> {
        use ErrorKind::{AlreadyExists, Denied, NotEmpty, NotFound, TimedOut, Unauthenticated, Unavailable};
        let result = call.await;
        let status = match result.as_ref().map_err(|error| (error.kind, error)) {
            Ok(_) | Err((NotFound | AlreadyExists | NotEmpty | Denied, _)) => Some(status_of(None)),
            Err((Unavailable | TimedOut | Unauthenticated, error)) => Some(status_of(Some(error))),
            Err(_) => None,
        };
        let catalog = &self.held.catalog;
        if let Some(status) =
            status.filter(|status| self.held.status().is_none_or(|last| last.ok != status.ok))
        {
            let id = catalog.id;
            if let Err(error) = self.core.write_batch(move |db| db.save_status(id, Some(&status))).await {
                tracing::warn!(%error, catalog = catalog.name, "cannot save the connection's status");
            }
        }
        result
            .map_err(|error| Error { message: format!("catalog {}: {error}", catalog.name), ..error.into() })
    }
}
