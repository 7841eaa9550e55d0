//! Tarn's rules. Every call takes the caller, so that no face can skip a check.

mod access;
mod annotations;
mod archives;
mod artifacts;
mod attachments;
mod audit;
pub mod backup;
mod db;
mod discovery;
mod enabling;
mod error;
mod explain;
mod favorites;
mod flows;
mod git;
mod health;
mod history;
mod identity;
mod ids;
mod index;
mod ingestions;
mod items;
mod labels;
mod lineage;
mod llm;
mod managed;
mod members;
mod namespaces;
mod onboarding;
mod overview;
mod paging;
mod patterns;
mod pipelines;
mod policies;
mod record;
mod roles;
mod runs;
mod schedules;
mod search;
mod secrets;
mod shelf;
mod sql;
mod storage;
mod tables;
mod tags;
mod taps;
mod text;
mod update_mask;
mod vault;
mod webhooks;
mod worker;

use std::{ops::Deref, sync::Arc, time::Duration};

pub use access::{Caller, Oidc, OidcClient, OidcOptions, generate_token};
pub use audit::{Call, Target};
pub use error::{Code, Error, Result, Violation};
pub use identity::{AuthorizationCode, OidcSignIn};
pub use namespaces::Warehouse;
pub use onboarding::advice::{Discovered, OrderedTap, TapOrder};
use tarn_connector::{HostPolicy, Provider, Shelf};
pub use tarn_connector::{iceberg, spark_json, spark_types};
use tarn_store::Store;
use tokio::sync::watch;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
pub use vault::MasterKey;
pub use worker::{LocalWorker, SqlLimits, TapOptions, WorkerPool, Workers};

/// The replies of a call that streams.
pub type Replies<T> = futures::stream::BoxStream<'static, Result<T>>;

pub struct Options {
    pub providers: Vec<&'static Provider>,
    pub host: Arc<HostPolicy>,
    pub master_key: Arc<MasterKey>,
    /// A store that is under this key is moved to `master_key` at the start.
    pub previous_master_key: Option<MasterKey>,
    /// Unset lets every caller in.
    pub admin_token: Option<String>,
    pub oidc: Option<Oidc>,
    /// How long a silent replica keeps a run before another takes it over.
    pub lease: Duration,
    pub change_retention: Duration,
    pub run_retention: Duration,
    pub audit_retention: Duration,
    pub workers: Workers,
    pub sql: SqlLimits,
}

#[derive(Clone)]
pub struct Core(Arc<Shared>);

pub struct Shared {
    options: Options,
    store: Store,
    shelf: Arc<dyn Shelf>,
    connectors: namespaces::Connectors,
    rights: access::RightsCache,
    known_keys: access::KnownKeys,
    tap_passes: worker::TapPasses,
    strangers: audit::Strangers,
    /// Ticks when this replica changes a run, so that waiting for one needs no fast polling.
    run_changes: watch::Sender<()>,
    stopping: CancellationToken,
    background: TaskTracker,
}

impl Deref for Core {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Core {
    fn new(store: Store, options: Options) -> Self {
        Self(Arc::new(Shared {
            shelf: Arc::new(shelf::StoreShelf { store: store.clone(), key: options.master_key.clone() }),
            options,
            store,
            connectors: namespaces::Connectors::default(),
            rights: access::RightsCache::default(),
            known_keys: access::KnownKeys::default(),
            tap_passes: worker::TapPasses::default(),
            strangers: audit::Strangers::default(),
            run_changes: watch::Sender::new(()),
            stopping: CancellationToken::new(),
            background: TaskTracker::new(),
        }))
    }

    /// Checks the key against the store, and starts the background work.
    pub async fn start(store: Store, options: Options) -> Result<Self> {
        let core = Self::new(store, options);
        core.write(|db| if db.adopt_master_key()? { db.create_default_metalake() } else { Ok(()) }).await?;
        core.background.spawn(core.clone().claim_runs());
        core.background.spawn(core.clone().prune_changes());
        core.background.spawn(core.clone().prune_runs());
        core.background.spawn(core.clone().tend_audit_log());
        core.background.spawn(core.clone().fire_schedules());
        core.background.spawn(core.clone().deliver_webhooks());
        core.background.spawn(core.clone().settle_tables());
        Ok(core)
    }

    /// Ends the streams that wait on runs, and puts this replica's runs back in the queue.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.background.close();
        self.background.wait().await;
    }
}
