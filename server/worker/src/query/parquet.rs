//! Opening a folder of Parquet files as the table that a catalog says it is.

use std::sync::Arc;

use deltalake::{
    arrow::datatypes::{Field, FieldRef, Schema, SchemaRef},
    datafusion::{
        common::{Column as ColumnName, ScalarValue},
        datasource::{
            file_format::FileFormat,
            listing::{ListingTableUrl, PartitionedFile, helpers},
            table_schema::TableSchema,
        },
        logical_expr::Expr,
    },
};
use futures::TryStreamExt;
use object_store::{ObjectMeta, ObjectStoreExt, path::Path};
use tarn_proto::Column;
use tarn_worker_api::{FailureKind, OpenParquet, Partitions, Relation};

use super::{
    case_adapter::field_named,
    parquet_table::{self, ParquetTable},
};
use crate::{
    columns,
    error::{Error, Result},
    job::Job,
    storage,
};

const MAX_FILES: usize = 200_000;
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

pub async fn open_parquet(job: &mut Job, command: OpenParquet) -> Result<Relation> {
    let OpenParquet { location, columns, partition_columns, partitions } = command;
    let folder =
        ListingTableUrl::try_new(storage::register(&job.context, &location.unwrap_or_default())?, None)?;
    let store = job.context.runtime_env().object_store(folder.object_store())?;
    let layout = Layout { folder, columns: partition_fields(&columns, &partition_columns)?, partitions };

    let mut files = Vec::new();
    let mut objects = store.list(Some(layout.folder.prefix()));
    while let Some(object) = objects.try_next().await? {
        files.extend(layout.file(object)?);
        if files.len() > MAX_FILES {
            return Err(Error::new(FailureKind::Exhausted, format!("it has more than {MAX_FILES} files")));
        }
    }
    // Spark lets a table be one file.
    if files.is_empty()
        && partition_columns.is_empty()
        && let Ok(object) = store.head(layout.folder.prefix()).await
    {
        files.extend(layout.file(object)?);
    }
    let newest =
        files.iter().map(|file| &file.object_meta).max_by_key(|object| object.last_modified).cloned();
    let sample: SchemaRef = match newest {
        Some(newest) => parquet_table::format().infer_schema(&job.context.state(), &store, &[newest]).await?,
        None if columns.is_empty() => return Err(Error::invalid("it has no files, and declares no columns")),
        None => Arc::new(Schema::empty()),
    };

    let in_files = Arc::new(file_schema(&columns, &partition_columns, &sample)?);
    let schema = TableSchema::builder(in_files).with_table_partition_cols(layout.columns).build();
    let table = ParquetTable { store: layout.folder.object_store(), schema, files };
    let mut frame = job.context.read_table(Arc::new(table))?;
    if !partition_columns.is_empty() {
        // A scan puts the partition columns last, wherever the catalog has them.
        let in_order = columns.iter().map(|column| Expr::Column(ColumnName::new_unqualified(&column.name)));
        frame = frame.select(in_order.collect::<Vec<_>>())?;
    }
    job.add_relation(frame)
}

fn partition_fields(declared: &[Column], names: &[String]) -> Result<Vec<FieldRef>> {
    let field = |name: &String| -> Result<FieldRef> {
        let column = declared.iter().find(|column| column.name == *name);
        let column =
            column.ok_or_else(|| Error::invalid(format!("its partition column {name} has no type")))?;
        Ok(Arc::new(Field::new(name, columns::arrow_type(column)?, true)))
    };
    names.iter().map(field).collect()
}

/// A nested column has the type that it has in the sample, whose fields are spelled as they are stored.
fn file_schema(declared: &[Column], partition_columns: &[String], sample: &Schema) -> Result<Schema> {
    if declared.is_empty() {
        return Ok(sample.clone());
    }
    let mut fields = Vec::new();
    for column in declared.iter().filter(|column| !partition_columns.contains(&column.name)) {
        let data_type = match field_named(sample, &column.name).map(|field| field.data_type()) {
            Some(stored) if stored.is_nested() => stored.clone(),
            _ => columns::arrow_type(column)?,
        };
        fields.push(Field::new(&column.name, data_type, true));
    }
    Ok(Schema::new(fields))
}

/// Which files are the table's, and what their partitions' values are.
struct Layout {
    folder: ListingTableUrl,
    columns: Vec<FieldRef>,
    partitions: Option<Partitions>,
}

impl Layout {
    fn file(&self, object: ObjectMeta) -> Result<Option<PartitionedFile>> {
        if object.size == 0 {
            return Ok(None);
        }
        let Some(texts) = self.values(&object.location)? else { return Ok(None) };
        if texts.len() != self.columns.len() {
            return Err(Error::invalid("a partition does not have one value for each partition column"));
        }
        let mut file = PartitionedFile::from(object);
        for (text, column) in texts.into_iter().zip(&self.columns) {
            file.partition_values.push(match text.as_str() {
                NULL_PARTITION => ScalarValue::try_new_null(column.data_type())?,
                _ => ScalarValue::try_from_string(text.clone(), column.data_type()).map_err(|_| {
                    Error::invalid(format!("the partition {}={text} does not fit its type", column.name()))
                })?,
            });
        }
        Ok(Some(file))
    }

    /// None for a file that is not the table's.
    fn values(&self, path: &Path) -> Result<Option<Vec<String>>> {
        let parts: Vec<&str> = self.folder.strip_prefix(path).into_iter().flatten().collect();
        // Such as `_SUCCESS`, `_temporary` and checksums. A partition column's name may start so too.
        let is_hidden = |part: &&str| part.starts_with('.') || (part.starts_with('_') && !part.contains('='));
        if parts.iter().any(is_hidden) {
            return Ok(None);
        }
        if let Some(partitions) = &self.partitions {
            let found =
                (0..parts.len()).rev().find_map(|end| partitions.folders.get(&parts[..end].join("/")));
            return Ok(found.map(|partition| partition.values.clone()));
        }
        let spelled = parts.iter().zip(&self.columns).map_while(|(part, column)| {
            part.split_once('=').map(|(name, _)| name).filter(|name| name.eq_ignore_ascii_case(column.name()))
        });
        match helpers::parse_partitions_for_path(&self.folder, path, spelled) {
            Some(values) if values.len() == self.columns.len() => {
                Ok(Some(values.into_iter().map(String::from).collect()))
            }
            _ => Err(Error::invalid(format!("its file {} is in no partition's folder", parts.join("/")))),
        }
    }
}
