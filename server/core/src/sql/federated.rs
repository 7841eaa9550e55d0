//! Other catalogs' tables, whose files the worker reads where the source says that they are.

use tarn_connector::Case;
use tarn_proto::{
    Asset, AssetKind, Capability, GetAssetRequest, ListPartitionsRequest, Table, names::AssetName,
};
use tarn_worker_api::{OpenParquet, PartitionValues, Partitions};

use super::resolve::{Readable, Rows, may_select, no_versions};
use crate::{Caller, Code, Core, Error, Result, namespaces::Registration, storage::Purpose};

const MAX_PARTITIONS: usize = 100_000;
const PARTITIONS_A_CALL: i32 = 1000;

fn refused(name: &AssetName, why: &str) -> Error {
    let message = format!("{} {} cannot be queried: {why}", name.kind.word(), name.full_name());
    Error::refused("NOT_QUERYABLE", message)
}

/// Whether it is a Delta table, where the only other kind that can be read is Parquet.
fn check_format(name: &AssetName, asset: &Asset, table: &Table) -> Result<bool> {
    const ONLY: &str = "SQL reads other catalogs' tables only if they are Delta or Parquet in storage";
    let is_transactional =
        asset.properties.get("transactional").is_some_and(|it| it.eq_ignore_ascii_case("true"));
    let why = match table.data_source_format.to_ascii_uppercase().as_str() {
        _ if asset.kind() == AssetKind::View => format!("it is a view, and {ONLY}"),
        "DELTA" | "PARQUET" if asset.storage_location.is_empty() => {
            "its catalog does not say where its files are".to_owned()
        }
        "PARQUET" if is_transactional => {
            "only Hive knows which files of a transactional table count".to_owned()
        }
        "PARQUET" => return Ok(false),
        "DELTA" => return Ok(true),
        "" => ONLY.to_owned(),
        other => format!("its format is {other}, and {ONLY}"),
    };
    Err(refused(name, &why))
}

/// Spark leaves some of its own tables' partitions out of the metastore, and goes by their folders.
fn has_listed_partitions(held: &Registration, asset: &Asset) -> bool {
    let property = |key: &str| asset.properties.get(key).map(|value| value.to_ascii_lowercase());
    let is_sparks = property("spark.sql.sources.provider").is_some_and(|provider| provider != "hive");
    held.provider.can(AssetKind::Table, Capability::ListPartitions)
        && (!is_sparks || property("spark.sql.partitionProvider").is_some_and(|keeper| keeper == "catalog"))
}

/// Where `inner` is within `outer`. Hadoop has several spellings of a scheme.
fn folder_within<'a>(outer: &str, inner: &'a str) -> Option<&'a str> {
    fn split(location: &str) -> (&str, &str) {
        let (scheme, rest) = location.split_once(':').unwrap_or(("file", location));
        (if matches!(scheme, "s3a" | "s3n") { "s3" } else { scheme }, rest.trim_matches('/'))
    }
    let ((outer_scheme, outer), (inner_scheme, inner)) = (split(outer), split(inner));
    let rest = inner.strip_prefix(outer).filter(|_| outer_scheme == inner_scheme)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

impl Core {
    pub(super) async fn federated(
        &self,
        caller: &Caller,
        held: Registration,
        name: AssetName,
        version: Option<i64>,
    ) -> Result<Readable> {
        let asset = self.federated_in_any_case(caller, &held, &name).await?;
        let name = AssetName::parse(&asset.name)?;
        let table = asset.table().cloned().unwrap_or_default();
        let is_delta = check_format(&name, &asset, &table)?;
        let is_listed = !table.partitioning.is_empty() && has_listed_partitions(&held, &asset);
        let url = asset.storage_location.clone();
        let location = self.read(move |db| db.location(&held, &url, Purpose::Outside)).await;
        let location = location.map_err(|error| match error.code {
            Code::Internal | Code::Unavailable => error,
            _ => refused(&name, &error.message),
        })?;
        if is_delta {
            return Ok(Readable { name, version, rows: Rows::Delta(location) });
        }
        if version.is_some() {
            return Err(no_versions(&name, "a Parquet table"));
        }
        let partitions = if is_listed {
            Some(self.partitions_of(caller, &name, &asset.storage_location).await?)
        } else {
            None
        };
        let files = OpenParquet {
            location: Some(location),
            columns: asset.columns,
            partition_columns: table.partitioning.into_iter().map(|level| level.column).collect(),
            partitions,
        };
        Ok(Readable { name, version, rows: Rows::Parquet(Box::new(files)) })
    }

    /// A source that minds case is asked for the name as it was typed, and then in lower case.
    async fn federated_in_any_case(
        &self,
        caller: &Caller,
        held: &Registration,
        name: &AssetName,
    ) -> Result<Asset> {
        let path = name.schema.path.iter().map(|level| level.to_lowercase()).collect();
        let lower = name.schema.catalog.schema(path).asset(name.kind, name.name.to_lowercase());
        let may_differ = matches!(held.provider.case, Case::Sensitive) && lower != *name;
        match self.selectable_asset(caller, name).await {
            Err(error) if may_differ && matches!(error.code, Code::NotFound | Code::PermissionDenied) => {
                self.selectable_asset(caller, &lower).await.map_err(|_| error)
            }
            found => found,
        }
    }

    async fn selectable_asset(&self, caller: &Caller, name: &AssetName) -> Result<Asset> {
        let request = GetAssetRequest { name: name.to_string(), ..GetAssetRequest::default() };
        if !caller.is_administrator() {
            self.settled_securable(caller, &request.name, may_select).await?;
        }
        self.get_asset(caller.clone(), request).await
    }

    async fn partitions_of(&self, caller: &Caller, name: &AssetName, location: &str) -> Result<Partitions> {
        let (mut partitions, mut page_token) = (Partitions::default(), String::new());
        loop {
            let request =
                ListPartitionsRequest { parent: name.to_string(), page_size: PARTITIONS_A_CALL, page_token };
            let page = self.list_partitions(caller.clone(), request).await?;
            // One without a location was dropped after it had been listed.
            for partition in page.partitions.into_iter().filter(|it| !it.storage_location.is_empty()) {
                let folder = folder_within(location, &partition.storage_location);
                let values = PartitionValues { values: partition.values };
                if folder.is_none_or(|folder| partitions.folders.insert(folder.to_owned(), values).is_some())
                {
                    let why =
                        format!("its partition {} has no folder of its own in the table's", partition.name);
                    return Err(refused(name, &why));
                }
            }
            if partitions.folders.len() > MAX_PARTITIONS {
                return Err(refused(name, &format!("it has more than {MAX_PARTITIONS} partitions")));
            }
            if page.next_page_token.is_empty() {
                return Ok(partitions);
            }
            page_token = page.next_page_token;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_is_within_its_table_in_any_spelling() {
        for (table, partition, folder) in [
            ("s3://lake/t/", "s3a://lake/t/day=1/region=eu", Some("day=1/region=eu")),
            ("file:///data/t", "file:/data/t/old/", Some("old")),
            ("/data/t", "file:/data/t", Some("")),
            ("s3://lake/t", "s3://lake/t2/day=1", None),
            ("s3://lake/t", "gs://lake/t/day=1", None),
        ] {
            assert_eq!(folder_within(table, partition), folder, "{partition}");
        }
    }
}
