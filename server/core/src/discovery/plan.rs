//! An ingestion's sources, ready to be read.

use std::sync::{Arc, OnceLock};

use tarn_connector::{Guarded, Listing, Provider, common};
use tarn_proto::{
    AssetKind, Catalog, Connection, ConnectionStatus, IngestionSource, names::MANAGED_PROVIDER,
};
use tarn_store::Id;
use tokio::sync::Semaphore;

use super::{Filter, Marks};
use crate::{
    Error, Result,
    db::Db,
    ingestions::Bound,
    namespaces::{Registration, endpoint_of},
    record::Record,
};

const ALWAYS_INDEXED: &str = "a managed catalog is always in the index; take it out of the ingestion";

pub(crate) struct Source {
    pub config: IngestionSource,
    pub provider: &'static Provider,
    pub connector: Guarded,
    pub endpoint: String,
    pub origin: Origin,
    pub filter: Filter,
    pub marks: Marks,
    /// Bounds the listings that are in memory at once. There are more than requests, since some wait for the writer.
    pub listings: Arc<Semaphore>,
    /// How the listing of its catalogs or buckets went.
    pub status: OnceLock<ConnectionStatus>,
}

pub(crate) enum Origin {
    Registered(Box<Registration>),
    Connection { connection: Box<Record<Connection>>, is_own: bool },
}

pub(crate) struct Plan {
    pub sources: Vec<Arc<Source>>,
    /// Sources that cannot even be tried: what to call each, and why.
    pub unusable: Vec<(String, tarn_connector::Error)>,
    pub registrations: Vec<Registration>,
}

impl Source {
    /// The provider's listings, each with the setting that turns it off if one does.
    pub fn listings(&self) -> impl Iterator<Item = (Listing, Option<&'static str>)> {
        let config = &self.config;
        self.provider.listings.iter().map(|&kinds| {
            let (switch, rule) = match kinds.first() {
                Some(AssetKind::Volume) => (config.include_volumes, "include_volumes is false"),
                Some(AssetKind::Function) => (config.include_functions, "include_functions is false"),
                Some(AssetKind::Model) => (config.include_models, "include_models is false"),
                _ => (None, ""),
            };
            (
                Listing { kinds, with_columns: config.include_columns != Some(false) },
                (switch == Some(false)).then_some(rule),
            )
        })
    }

    pub fn concurrency(&self) -> usize {
        self.connector.settings().number(&common::CONCURRENCY)
    }
}

impl Db<'_> {
    pub(crate) fn plan(&mut self, metalake_id: Id, bound: Vec<Bound>) -> Result<Plan> {
        let mut plan = Plan {
            sources: Vec::new(),
            unusable: Vec::new(),
            registrations: self.registrations(metalake_id)?,
        };
        for Bound { source: config, provider, connection, owns_connection } in bound {
            let (provider, connector, endpoint, origin) = match provider.zip(connection) {
                Some((provider, connection)) => {
                    let settings = &connection.body.properties;
                    let resolved = self.resolve_secrets(metalake_id, settings)?;
                    let (connector, endpoint) = (
                        self.core.connector(&connection, provider, &resolved),
                        endpoint_of(provider, settings),
                    );
                    (
                        provider,
                        connector,
                        endpoint,
                        Origin::Connection { connection: Box::new(connection), is_own: owns_connection },
                    )
                }
                None => {
                    let Some(catalog) = self.find::<Catalog>(metalake_id, &config.catalog)? else {
                        plan.unusable.push((
                            config.catalog,
                            tarn_connector::Error::config("the catalog is no longer registered"),
                        ));
                        continue;
                    };
                    let held = self.registration(catalog)?;
                    let resolved = self.resolved_settings(&held)?;
                    (
                        held.provider,
                        self.core.connector_of(&held, &resolved),
                        held.endpoint(),
                        Origin::Registered(Box::new(held)),
                    )
                }
            };
            let connector = if provider.name == MANAGED_PROVIDER {
                Err(tarn_connector::Error::config(ALWAYS_INDEXED))
            } else {
                connector
            };
            let connector = match connector {
                Ok(connector) => connector.for_run(),
                Err(error) => {
                    plan.unusable
                        .push((if config.catalog.is_empty() { endpoint } else { config.catalog }, error));
                    continue;
                }
            };
            plan.sources.push(Arc::new(Source {
                filter: Filter::new(config.filter.as_ref()).map_err(Error::violating)?,
                marks: Marks::new(&config).map_err(Error::violating)?,
                listings: Arc::new(Semaphore::new(
                    connector.settings().number::<usize>(&common::CONCURRENCY) * 3 / 2,
                )),
                status: OnceLock::new(),
                config,
                provider,
                connector,
                endpoint,
                origin,
            }));
        }
        Ok(plan)
    }
}
