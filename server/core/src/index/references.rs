//! What an asset's definition refers to: a view's bases, a key's parent, a location's bucket.

use prost::Message;
use tarn_connector::Provider;
use tarn_proto::{Asset, AssetKind, ColumnEdge, EdgeType, Evidence, TableReference, ViewDefinition};
use tarn_sql::Dialect;

/// The far end of an edge, as the definition names it.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Target {
    /// Its catalog is empty for the referring asset's own. Its schema is always there.
    #[prost(message, required, tag = "1")]
    pub table: TableReference,
    #[prost(bool, tag = "2")]
    pub matches_case: bool,
    #[prost(message, repeated, tag = "3")]
    pub columns: Vec<ColumnEdge>,
    /// Set in place of `table`.
    #[prost(string, tag = "4")]
    pub bucket: String,
}

pub(crate) struct Reference {
    pub edge_type: EdgeType,
    pub evidence: Evidence,
    pub target: Target,
}

/// Where the referring asset is.
pub(crate) struct Home<'a> {
    pub provider: &'static Provider,
    pub schema_path: &'a [String],
}

pub(crate) fn refers_to_tables(asset: &Asset) -> bool {
    asset.table().is_some_and(|table| table.view.is_some() || !table.foreign_keys.is_empty())
}

/// SQL that cannot be analysed adds a warning to the asset.
pub(crate) fn references_of(asset: &mut Asset, home: &Home<'_>) -> Vec<Reference> {
    let mut found = Vec::new();
    let is_stored = matches!(asset.kind(), AssetKind::Table | AssetKind::Volume | AssetKind::Fileset);
    if let Some(bucket) = bucket_of(&asset.storage_location).filter(|_| is_stored) {
        found.push(Reference {
            edge_type: EdgeType::Feeds,
            evidence: Evidence::Declared,
            target: Target { bucket, ..Target::default() },
        });
    }
    let Some(table) = asset.table() else { return found };
    for key in &table.foreign_keys {
        let Some(parent) = key.parent_table.clone() else { continue };
        let pairs = key.columns.iter().zip(&key.parent_columns);
        let columns = pairs.map(|(from, to)| ColumnEdge { from: from.clone(), to: to.clone() }).collect();
        let target =
            Target { table: qualify(parent, &ViewDefinition::default(), home), columns, ..Target::default() };
        found.push(Reference { edge_type: EdgeType::ForeignKey, evidence: Evidence::Declared, target });
    }
    let is_opaque =
        table.view.as_ref().is_some_and(|view| view.sql.trim().is_empty() && view.dependencies.is_empty());
    let mut warnings =
        Vec::from_iter(is_opaque.then(|| "the source gives neither its SQL nor what it reads".to_owned()));
    if let Some(problem) = table.view.as_ref().and_then(|view| add_bases(&mut found, view, home).err()) {
        warnings.push(format!("its SQL cannot be analysed, so its lineage may be incomplete: {problem}"));
    }
    asset.warnings.extend(warnings);
    found
}

fn add_bases(
    found: &mut Vec<Reference>,
    view: &ViewDefinition,
    home: &Home<'_>,
) -> Result<(), tarn_sql::Error> {
    let dialect = Dialect::named(&view.dialect);
    let has_sql = !view.sql.trim().is_empty() && view.dialect != "yaml";
    let parsed = if has_sql { tarn_sql::tables_read(&view.sql, dialect) } else { Ok(Vec::new()) };
    let declared = view.dependencies.iter().map(|base| (base.clone(), Evidence::Declared));
    // PostgreSQL declares all that a view reads, with a partition's root table in place of the partition.
    let is_all_declared = dialect == Dialect::Postgres && !view.dependencies.is_empty();
    let read = parsed.iter().flatten().filter(|_| !is_all_declared);
    let read = read.map(|parts| (TableReference::from_parts(parts.clone()), Evidence::Parsed));
    for (base, evidence) in declared.chain(read) {
        // PostgreSQL's own catalogs are on every search path, and are never discovered.
        if dialect == Dialect::Postgres && base.schema_path.is_empty() && base.table.starts_with("pg_") {
            continue;
        }
        let target = Target {
            table: qualify(base, view, home),
            matches_case: dialect.matches_case(),
            ..Target::default()
        };
        if found.iter().all(|earlier| earlier.target != target) {
            found.push(Reference { edge_type: EdgeType::ViewOf, evidence, target });
        }
    }
    parsed.map(drop)
}

/// A short name inherits the view's namespace.
pub(crate) fn qualify(mut table: TableReference, view: &ViewDefinition, home: &Home<'_>) -> TableReference {
    if table.schema_path.is_empty() {
        table.schema_path =
            if view.default_schema_path.is_empty() { home.schema_path } else { &view.default_schema_path }
                .to_vec();
    }
    if home.provider.has_many_catalogs() {
        if table.catalog.is_empty() {
            table.catalog.clone_from(&view.default_catalog);
        }
    } else if [view.default_catalog.as_str(), "spark_catalog"]
        .iter()
        .any(|own| own.eq_ignore_ascii_case(&table.catalog))
    {
        // The name that the engine which wrote the view has for this very catalog.
        table.catalog.clear();
    }
    table
}

pub(crate) fn bucket_of(location: &str) -> Option<String> {
    let (scheme, rest) = location.split_once("://")?;
    let authority = rest.split('/').next()?;
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    match scheme.to_ascii_lowercase().as_str() {
        _ if host.is_empty() => None,
        "s3" | "s3a" | "s3n" => Some(format!("s3://{host}")),
        "gs" => Some(format!("gs://{host}")),
        "abfs" | "abfss" | "wasb" | "wasbs" if !user.is_empty() => {
            Some(format!("abfss://{user}@{}", host.to_ascii_lowercase().replacen(".blob.", ".dfs.", 1)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_bucket_gives_one_name() {
        for (location, bucket) in [
            ("s3://lake/a/b", Some("s3://lake")),
            ("S3A://lake", Some("s3://lake")),
            ("s3a://KEY:******@lake/t", Some("s3://lake")),
            ("gs://crm/x", Some("gs://crm")),
            ("abfs://box@Acct.dfs.core.windows.net/t", Some("abfss://box@acct.dfs.core.windows.net")),
            ("wasbs://box@acct.blob.core.windows.net/t", Some("abfss://box@acct.dfs.core.windows.net")),
            ("abfss://acct.dfs.core.windows.net/t", None),
            ("s3:///t", None),
            ("file:///data/t", None),
            ("", None),
        ] {
            assert_eq!(bucket_of(location).as_deref(), bucket, "{location}");
        }
    }
}
