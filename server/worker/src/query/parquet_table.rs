//! Scanning a list of Parquet files, each with its partition's values.

use std::sync::Arc;

use async_trait::async_trait;
use deltalake::{
    arrow::datatypes::{Schema, SchemaRef},
    datafusion::{
        catalog::{Session, TableProvider},
        common::{DFSchema, project_schema},
        datasource::{
            file_format::{FileFormat, parquet::ParquetFormat},
            listing::{PartitionedFile, helpers},
            physical_plan::{FileGroup, FileScanConfigBuilder},
            table_schema::TableSchema,
        },
        error::Result,
        execution::object_store::ObjectStoreUrl,
        logical_expr::{Expr, TableProviderFilterPushDown, TableType},
        physical_plan::{ExecutionPlan, empty::EmptyExec},
    },
};

use super::case_adapter::AnyCase;

/// DataFusion's listing table can read neither a metastore's partitions nor a column in another case.
#[derive(Debug)]
pub struct ParquetTable {
    pub store: ObjectStoreUrl,
    pub schema: TableSchema,
    pub files: Vec<PartitionedFile>,
}

impl ParquetTable {
    fn files_matching(&self, filters: &[Expr]) -> Result<Vec<PartitionedFile>> {
        let columns = self.schema.table_partition_cols();
        let names: Vec<&str> = columns.iter().map(|column| column.name().as_str()).collect();
        let decides = |filter: &&Expr| helpers::expr_applicable_for_cols(&names, filter);
        let filters: Vec<Expr> = filters.iter().filter(decides).cloned().collect();
        if names.is_empty() || filters.is_empty() {
            return Ok(self.files.clone());
        }
        let partition = DFSchema::try_from(Schema::new(columns.clone()))?;
        let keep =
            |file: &PartitionedFile| helpers::filter_partitioned_file(file.clone(), &filters, &partition);
        self.files.iter().map(keep).filter_map(Result::transpose).collect()
    }
}

#[async_trait]
impl TableProvider for ParquetTable {
    fn schema(&self) -> SchemaRef {
        self.schema.table_schema().clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; filters.len()])
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let files = self.files_matching(filters)?;
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(self.schema.table_schema(), projection)?)));
        }
        let format = format();
        let scan = FileScanConfigBuilder::new(self.store.clone(), format.file_source(self.schema.clone()))
            .with_file_groups(FileGroup::new(files).split_files(state.config().target_partitions()))
            .with_projection_indices(projection.cloned())?
            .with_limit(limit)
            .with_expr_adapter(Some(Arc::new(AnyCase)));
        format.create_physical_plan(state, scan.build()).await
    }
}

/// Hive's and Spark's 96-bit timestamps reach years that nanoseconds do not, such as 9999.
pub fn format() -> ParquetFormat {
    ParquetFormat::new().with_coerce_int96(Some("us".to_owned()))
}
