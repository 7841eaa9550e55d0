//! The one wrapper around every connector: capabilities, limits, deadlines, retries and redaction.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use async_trait::async_trait;
use tarn_proto::{
    Alteration, Asset, Capability, FileEntry, ModelVersion, ModelVersionChange, Partition, Schema,
};
use tokio::time::{sleep, timeout};

use crate::{
    AssetRef, CatalogRef, Connector, Context, Error, ErrorKind, Listing, MAX_NESTING, Page, PageRequest,
    PropertyChanges, Provider, Result, SchemaRef, Settings, common,
    iceberg::{Commit, Creation, Metadata, Support},
    observe::Attempt,
    secrets::Redactor,
    throttle::Throttle,
    waiting::{Place, Waiting},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// The longest `Retry-After` that a run, or a person, is kept waiting for.
const LONGEST_BACKGROUND_WAIT: Duration = Duration::from_secs(60);
const LONGEST_LIVE_WAIT: Duration = Duration::from_secs(3);
const MOST_LIVE_RETRIES: u32 = 2;
/// After this many calls in a row have spent their retries, a run stops asking the source.
const FAILURES_BEFORE_GIVING_UP: usize = 32;
const LONGEST_MESSAGE: usize = 2000;

struct Shared {
    provider: &'static Provider,
    settings: Settings,
    connector: Arc<dyn Connector>,
    throttle: Throttle,
    waiting: Waiting,
    redactor: Redactor,
    deadline: Duration,
    retries: u32,
}

/// A connector as the rest of Tarn sees it. Clones share one budget.
#[derive(Clone)]
pub struct Guarded {
    shared: Arc<Shared>,
    /// Set for a run: how many of its calls in a row got no answer.
    unanswered: Option<Arc<AtomicUsize>>,
}

impl Guarded {
    pub fn connect(provider: &'static Provider, context: &Context<'_>) -> Result<Self> {
        let settings = context.settings;
        settings.refuse_kerberos()?;
        let redactor = Redactor::new(provider, settings);
        let connector = (provider.connect)(context).map_err(|error| clean(&redactor, error))?;
        let shared = Shared {
            provider,
            settings: settings.clone(),
            connector,
            throttle: Throttle::new(
                settings.number(&common::CONCURRENCY),
                settings.number(&common::REQUESTS_PER_SECOND),
            ),
            waiting: Waiting::new(context.host.crowd.clone()),
            redactor,
            deadline: Duration::from_secs_f64(settings.number(&common::TIMEOUT_SECONDS)),
            retries: settings.number(&common::MAX_RETRIES),
        };
        Ok(Self { shared: Arc::new(shared), unanswered: None })
    }

    /// The same connection for one run, which is more patient and gives way to live calls.
    pub fn for_run(&self) -> Self {
        Self { shared: self.shared.clone(), unanswered: Some(Arc::default()) }
    }

    pub fn provider(&self) -> &'static Provider {
        self.shared.provider
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    fn inner(&self) -> &dyn Connector {
        &*self.shared.connector
    }

    /// Held through a live call's retries. A run takes none, since it is not among the server's calls.
    fn take_place(&self) -> Result<Option<Place<'_>>> {
        if self.unanswered.is_some() {
            return Ok(None);
        }
        self.shared.waiting.join().map(Some).ok_or_else(|| {
            metrics::counter!("tarn_shed_total", "limit" => "source").increment(1);
            Error::new(
                ErrorKind::Throttled,
                "too many calls are waiting on this source; try again in a moment",
            )
        })
    }

    async fn attempt<T>(&self, operation: &'static str, call: impl Future<Output = Result<T>>) -> Result<T> {
        let Shared { throttle, deadline, redactor, .. } = &*self.shared;
        let _turn = match &self.unanswered {
            Some(unanswered) => {
                let turn = throttle.turn(true).await;
                if unanswered.load(Ordering::Relaxed) >= FAILURES_BEFORE_GIVING_UP {
                    return Err(Error::from_source(format!(
                        "not asked: the last {FAILURES_BEFORE_GIVING_UP} calls to the source failed, were throttled or timed out"
                    )));
                }
                turn
            }
            None => timeout(*deadline, throttle.turn(false)).await.map_err(|_| {
                Error::new(
                    ErrorKind::Throttled,
                    "the connection is at its limit of concurrency or requests_per_second",
                )
            })?,
        };
        let attempt = Attempt::start(self.provider(), operation);
        let result = match attempt.cover(timeout(*deadline, call)).await {
            Ok(result) => result.map_err(|error| clean(redactor, error)),
            Err(_) => Err(Error::new(
                ErrorKind::TimedOut,
                format!("timed out: the source did not answer within {deadline:?} (timeout_seconds)"),
            )),
        };
        attempt.end(&result);
        result
    }

    /// Writes are never repeated: a failed one may still have happened.
    async fn write<T>(&self, operation: &'static str, call: impl Future<Output = Result<T>>) -> Result<T> {
        let _place = self.take_place()?;
        self.attempt(operation, call).await.map_err(|mut error| {
            if error.kind == ErrorKind::TimedOut {
                error.message.push_str("; the change may or may not have been made");
            }
            error
        })
    }

    async fn read<T, F: Future<Output = Result<T>>>(
        &self,
        operation: &'static str,
        call: impl Fn() -> F,
    ) -> Result<T> {
        let _place = self.take_place()?;
        let mut retried = 0;
        loop {
            let mut error = match self.attempt(operation, call()).await {
                Ok(value) => {
                    self.unanswered.iter().for_each(|count| count.store(0, Ordering::Relaxed));
                    return Ok(value);
                }
                Err(error) if error.is_transient() => error,
                Err(error) => return Err(error),
            };
            let Some(wait) = self.wait_before_retry(&error, retried) else {
                self.unanswered.iter().for_each(|count| _ = count.fetch_add(1, Ordering::Relaxed));
                if let Some(wait) = error.retry_after {
                    error.message += &format!("; it asked for a wait of {} s", wait.as_secs());
                }
                if retried > 0 {
                    error.message += &format!(" (tried {} times)", retried + 1);
                }
                return Err(error);
            };
            tracing::debug!(provider = self.provider().name, %error, ?wait, "retrying");
            metrics::counter!("tarn_source_retries_total", "provider" => self.provider().name).increment(1);
            sleep(wait).await;
            retried += 1;
        }
    }

    fn wait_before_retry(&self, error: &Error, retried: u32) -> Option<Duration> {
        let is_run = self.unanswered.is_some();
        let mut retries =
            if is_run { self.shared.retries } else { self.shared.retries.min(MOST_LIVE_RETRIES) };
        if error.kind == ErrorKind::TimedOut {
            // Each such try costs the whole deadline.
            retries = retries.min(u32::from(is_run));
        }
        let longest = if is_run { LONGEST_BACKGROUND_WAIT } else { LONGEST_LIVE_WAIT };
        let asked = error.retry_after.unwrap_or_default();
        if retried >= retries || asked > longest {
            return None;
        }
        self.shared.throttle.pause(asked);
        let backoff = (FIRST_BACKOFF * 2u32.pow(retried)).min(LONGEST_BACKOFF);
        Some(asked + backoff.mul_f64(0.5 + fastrand::f64() / 2.0))
    }

    fn refuse(&self, what: String) -> Error {
        let name = self.provider().name;
        Error::unsupported(format!(
            "provider {name} does not support {what}; see `tarn provider describe {name}`"
        ))
    }

    fn check_schema(&self, schema: &SchemaRef, capability: Option<Capability>) -> Result<()> {
        if let Some(needed) =
            capability.filter(|needed| !self.provider().schema_capabilities.contains(needed))
        {
            return Err(self.refuse(format!("{} on schemas", word(needed))));
        }
        match schema.path.len() {
            1 => Ok(()),
            2..=MAX_NESTING if self.provider().nested_schemas => Ok(()),
            _ if self.provider().nested_schemas => {
                Err(Error::invalid(format!("a schema has 1 to {MAX_NESTING} levels")))
            }
            _ => Err(Error::invalid(format!(
                "a schema of provider {} has a name of one part",
                self.provider().name
            ))),
        }
    }

    fn check_asset(&self, asset: &AssetRef, capability: Option<Capability>) -> Result<()> {
        if !self.provider().holds(asset.kind) {
            return Err(self.refuse(format!("{}s", asset.kind.word())));
        }
        if let Some(needed) = capability.filter(|needed| !self.provider().can(asset.kind, *needed)) {
            return Err(self.refuse(format!("{} on {}s", word(needed), asset.kind.word())));
        }
        self.check_schema(&asset.schema, None)
    }
}

fn clean(redactor: &Redactor, mut error: Error) -> Error {
    error.message = redactor.redact(&error.message);
    error.message.truncate(error.message.floor_char_boundary(LONGEST_MESSAGE));
    error
}

fn word(capability: Capability) -> String {
    capability.as_str_name().trim_start_matches("CAPABILITY_").to_lowercase().replace('_', "-")
}

fn capability_for(change: &Alteration) -> Capability {
    match change {
        Alteration::Rename(_) => Capability::Rename,
        Alteration::SetComment(_) => Capability::SetComment,
        Alteration::SetProperty(_) | Alteration::RemoveProperty(_) => Capability::SetProperties,
        Alteration::AddColumn(_) => Capability::AddColumn,
        Alteration::DropColumn(_) => Capability::DropColumn,
        Alteration::RenameColumn(_) => Capability::RenameColumn,
        Alteration::SetColumnType(_) => Capability::SetColumnType,
        Alteration::SetColumnComment(_) => Capability::SetColumnComment,
        Alteration::SetColumnNullable(_) => Capability::SetColumnNullable,
        Alteration::SetPartitionCount(_) => Capability::SetPartitionCount,
    }
}

#[async_trait]
impl Connector for Guarded {
    async fn test(&self, catalog: Option<&CatalogRef>) -> Result<()> {
        let _place = self.take_place()?;
        self.attempt("test", self.inner().test(catalog)).await
    }

    async fn list_roots(&self, page: &PageRequest) -> Result<Page<Asset>> {
        self.read("list_roots", || self.inner().list_roots(page)).await
    }

    async fn get_root(&self, name: &str) -> Result<Asset> {
        self.read("get_root", || self.inner().get_root(name)).await
    }

    async fn list_schemas(&self, catalog: &CatalogRef, page: &PageRequest) -> Result<Page<Schema>> {
        self.read("list_schemas", || self.inner().list_schemas(catalog, page)).await
    }

    async fn get_schema(&self, schema: &SchemaRef) -> Result<Schema> {
        self.check_schema(schema, None)?;
        self.read("get_schema", || self.inner().get_schema(schema)).await
    }

    async fn create_schema(&self, at: &SchemaRef, schema: &Schema) -> Result<Schema> {
        self.check_schema(at, Some(Capability::Create))?;
        self.write("create_schema", self.inner().create_schema(at, schema)).await
    }

    async fn update_schema(&self, schema: &SchemaRef, changes: &PropertyChanges) -> Result<Schema> {
        self.check_schema(schema, Some(Capability::SetProperties))?;
        self.write("update_schema", self.inner().update_schema(schema, changes)).await
    }

    async fn drop_schema(&self, schema: &SchemaRef, cascade: bool) -> Result<()> {
        self.check_schema(schema, Some(Capability::Drop))?;
        self.write("drop_schema", self.inner().drop_schema(schema, cascade)).await
    }

    async fn list_assets(
        &self,
        schema: &SchemaRef,
        listing: Listing,
        page: &PageRequest,
    ) -> Result<Page<Asset>> {
        self.check_schema(schema, None)?;
        self.read("list_assets", || self.inner().list_assets(schema, listing, page)).await
    }

    async fn get_asset(&self, asset: &AssetRef) -> Result<Asset> {
        self.check_asset(asset, None)?;
        self.read("get_asset", || self.inner().get_asset(asset)).await
    }

    async fn create_asset(&self, at: &AssetRef, asset: &Asset) -> Result<Asset> {
        self.check_asset(at, Some(Capability::Create))?;
        self.write("create_asset", self.inner().create_asset(at, asset)).await
    }

    async fn alter_asset(&self, asset: &AssetRef, changes: &[Alteration]) -> Result<Asset> {
        changes.iter().try_for_each(|change| self.check_asset(asset, Some(capability_for(change))))?;
        self.write("alter_asset", self.inner().alter_asset(asset, changes)).await
    }

    async fn drop_asset(&self, asset: &AssetRef) -> Result<()> {
        self.check_asset(asset, Some(Capability::Drop))?;
        self.write("drop_asset", self.inner().drop_asset(asset)).await
    }

    async fn list_partitions(&self, table: &AssetRef, page: &PageRequest) -> Result<Page<Partition>> {
        self.check_asset(table, Some(Capability::ListPartitions))?;
        self.read("list_partitions", || self.inner().list_partitions(table, page)).await
    }

    async fn list_files(
        &self,
        fileset: &AssetRef,
        path: &str,
        page: &PageRequest,
    ) -> Result<Page<FileEntry>> {
        self.check_asset(fileset, Some(Capability::ListFiles))?;
        self.read("list_files", || self.inner().list_files(fileset, path, page)).await
    }

    async fn list_model_versions(&self, model: &AssetRef, page: &PageRequest) -> Result<Page<ModelVersion>> {
        self.check_asset(model, Some(Capability::ReadVersions))?;
        self.read("list_model_versions", || self.inner().list_model_versions(model, page)).await
    }

    async fn get_model_version(&self, model: &AssetRef, version: &str) -> Result<ModelVersion> {
        self.check_asset(model, Some(Capability::ReadVersions))?;
        self.read("get_model_version", || self.inner().get_model_version(model, version)).await
    }

    async fn create_model_version(&self, model: &AssetRef, version: &ModelVersion) -> Result<ModelVersion> {
        self.check_asset(model, Some(Capability::WriteVersions))?;
        self.write("create_model_version", self.inner().create_model_version(model, version)).await
    }

    async fn alter_model_version(
        &self,
        model: &AssetRef,
        version: &str,
        change: &ModelVersionChange,
    ) -> Result<ModelVersion> {
        self.check_asset(model, Some(Capability::WriteVersions))?;
        self.write("alter_model_version", self.inner().alter_model_version(model, version, change)).await
    }

    async fn drop_model_version(&self, model: &AssetRef, version: &str) -> Result<()> {
        self.check_asset(model, Some(Capability::WriteVersions))?;
        self.write("drop_model_version", self.inner().drop_model_version(model, version)).await
    }

    async fn delete_managed_data(&self, catalog: &CatalogRef) -> Result<()> {
        self.write("delete_managed_data", self.inner().delete_managed_data(catalog)).await
    }

    fn iceberg_support(&self) -> Support {
        self.inner().iceberg_support()
    }

    async fn load_iceberg(&self, asset: &AssetRef) -> Result<Metadata> {
        self.check_asset(asset, None)?;
        self.read("load_iceberg", || self.inner().load_iceberg(asset)).await.map(Metadata::without_secrets)
    }

    async fn create_iceberg(&self, at: &AssetRef, creation: &Creation) -> Result<(Asset, Metadata)> {
        self.check_asset(at, Some(Capability::Create))?;
        let (asset, metadata) =
            self.write("create_iceberg", self.inner().create_iceberg(at, creation)).await?;
        Ok((asset, metadata.without_secrets()))
    }

    async fn commit_iceberg(&self, asset: &AssetRef, commit: &Commit) -> Result<Metadata> {
        self.check_asset(asset, None)?;
        self.write("commit_iceberg", self.inner().commit_iceberg(asset, commit))
            .await
            .map(Metadata::without_secrets)
    }

    async fn commit_iceberg_tables(&self, commits: &[(AssetRef, Commit)]) -> Result<()> {
        commits.iter().try_for_each(|(table, _)| self.check_asset(table, None))?;
        self.write("commit_iceberg_tables", self.inner().commit_iceberg_tables(commits)).await
    }

    async fn rename_iceberg(&self, from: &AssetRef, to: &AssetRef) -> Result<()> {
        self.check_asset(from, Some(Capability::Rename))?;
        self.check_asset(to, None)?;
        self.write("rename_iceberg", self.inner().rename_iceberg(from, to)).await
    }
}
