//! Upserts and deletes by key, which rewrite only the files that hold one of the keys.
//!
//! In the joins a column is named by its place in the table: `old3` is stored, and `new3` is given.

use std::path::Path;

use deltalake::{
    arrow::{
        array::{Array, AsArray, RecordBatch},
        compute,
        datatypes::{DataType, Fields, Int64Type},
    },
    datafusion::{
        functions_aggregate::expr_fn::count,
        prelude::{DataFrame, Expr, JoinType, ParquetReadOptions, SessionContext, cast, ident, lit},
    },
    delta_datafusion::TableProviderBuilder,
    parquet::arrow::AsyncArrowWriter,
};
use futures::TryStreamExt;

use super::{
    data_files::{bytes_in, parquet_properties},
    fit::{Fitter, quote},
    shape::position,
    table::Table,
};
use crate::error::{Error, Result};

/// More given rows than this are joined by sorting, which can spill to disk.
const LARGEST_HASHED: usize = 16 << 20;
const FILE: &str = "__tarn_file";
const ROWS: &str = "rows";

fn old(index: usize) -> String {
    format!("old{index}")
}

fn new(index: usize) -> String {
    format!("new{index}")
}

/// Finds the keys among the columns, which `owner` has.
pub fn key_positions(fields: &Fields, keys: &[String], owner: &str) -> Result<Vec<usize>> {
    if keys.is_empty() {
        return Err(Error::invalid("an upsert or a delete needs at least one key column"));
    }
    let mut positions = Vec::new();
    for key in keys {
        let index = position(fields, key).ok_or_else(|| {
            let names: Vec<&str> = fields.iter().take(50).map(|field| field.name().as_str()).collect();
            Error::invalid(format!("key {key} is no column of {owner}; use one of: {}", names.join(", ")))
        })?;
        if fields[index].data_type().is_nested() {
            return Err(Error::invalid(format!(
                "column {key} is a list, map or struct, so it cannot be a key"
            )));
        }
        if !positions.contains(&index) {
            positions.push(index);
        }
    }
    Ok(positions)
}

pub fn refuse_null_keys(batch: &RecordBatch, keys: &[usize]) -> Result<()> {
    let Some(key) = keys.iter().copied().find(|key| batch.column(*key).null_count() > 0) else {
        return Ok(());
    };
    let name = batch.schema_ref().field(key).name();
    Err(Error::invalid(format!("key column {name} is null in a row, which would match nothing")))
}

pub fn repeated_key(key: &str) -> Error {
    Error::invalid(format!(
        "duplicate key: more than one row has {key}; keep one of them, or add a key column"
    ))
}

/// The stored rows that have one of the given keys.
#[derive(Default)]
pub struct Matches {
    /// As URLs.
    pub files: Vec<String>,
    pub rows: u64,
}

/// The given rows, computed once and kept in the job's folder.
pub struct Keyed<'a> {
    table: &'a Table,
    context: SessionContext,
    /// The table's columns after the write.
    fields: &'a Fields,
    keys: Vec<usize>,
    /// Which of `fields` are given.
    given: Vec<usize>,
    rows: DataFrame,
}

impl<'a> Keyed<'a> {
    /// `fitter` gives some of `fields`, with the keys among them.
    pub async fn stage(
        table: &'a Table,
        fields: &'a Fields,
        keys: &[String],
        rows: DataFrame,
        fitter: &mut Fitter,
        path: &Path,
    ) -> Result<Self> {
        let staged = fitter.schema();
        let bytes = save(rows, fitter, keys, path).await?;

        let mut state = table.context.state();
        if bytes > LARGEST_HASHED {
            let options = state.config_mut().options_mut();
            options.optimizer.prefer_hash_join = false;
            // With one partition DataFusion hashes in any case.
            options.execution.target_partitions = options.execution.target_partitions.max(2);
        }
        let context = SessionContext::new_with_state(state);
        let given: Vec<usize> = staged.fields().iter().filter_map(|it| position(fields, it.name())).collect();
        let renamed: Vec<Expr> = given.iter().map(|&it| ident(fields[it].name()).alias(new(it))).collect();
        let file = path.to_string_lossy().into_owned();
        let rows = context.read_parquet(file, ParquetReadOptions::default()).await?.select(renamed)?;
        Ok(Self { table, context, fields, keys: key_positions(fields, keys, "the table")?, given, rows })
    }

    pub async fn refuse_repeated_keys(&self) -> Result<()> {
        let keys: Vec<Expr> = self.keys.iter().map(|&key| ident(new(key))).collect();
        let counted = self.rows.clone().aggregate(keys, vec![count(lit(1)).alias(ROWS)])?;
        let repeated = counted.filter(ident(ROWS).gt(lit(1_i64)))?.limit(0, Some(1))?.collect().await?;
        let Some(first) = repeated.iter().find(|batch| batch.num_rows() > 0) else { return Ok(()) };
        let parts = self.keys.iter().zip(first.columns());
        let key: Vec<String> = parts
            .map(|(&key, values)| format!("{} = {}", self.fields[key].name(), quote(values, 0)))
            .collect();
        Err(repeated_key(&key.join(" and ")))
    }

    /// Also gives `extra`.
    async fn stored(&self, scan: TableProviderBuilder, extra: Option<Expr>) -> Result<DataFrame> {
        let provider = scan.await?;
        let before = self.table.fields().unwrap_or_default();
        let mut columns: Vec<Expr> = extra.into_iter().collect();
        for (index, (before, after)) in before.iter().zip(self.fields).enumerate() {
            let mut column = ident(before.name());
            if self.keys.contains(&index) && before.data_type() != after.data_type() {
                column = cast(column, after.data_type().clone());
            }
            columns.push(column.alias(old(index)));
        }
        Ok(self.context.read_table(provider)?.select(columns)?)
    }

    /// Unset means all.
    async fn stored_in(&self, files: Option<&[String]>) -> Result<DataFrame> {
        let mut scan = self.table.delta.table_provider();
        if let Some(files) = files {
            scan = scan.with_file_paths(files.to_vec());
        }
        self.stored(scan, None).await
    }

    fn join(&self, stored: DataFrame, how: JoinType) -> Result<DataFrame> {
        let same_key: Vec<Expr> = self.keys.iter().map(|&key| ident(new(key)).eq(ident(old(key)))).collect();
        Ok(self.rows.clone().join_on(stored, how, same_key)?)
    }

    /// Gives the columns their names back. `source` says which, if any, each comes from.
    fn named(&self, rows: DataFrame, source: impl Fn(usize) -> Option<String>) -> Result<DataFrame> {
        let columns = self.fields.iter().enumerate();
        let columns = columns.filter_map(|(index, field)| Some(ident(source(index)?).alias(field.name())));
        Ok(rows.select(columns.collect::<Vec<Expr>>())?)
    }

    pub async fn matches(&self) -> Result<Matches> {
        let mut matches = Matches::default();
        if self.table.files()?.is_empty() {
            return Ok(matches);
        }
        let scan = self.table.delta.table_provider().with_file_column(FILE);
        let stored = self.stored(scan, Some(cast(ident(FILE), DataType::Utf8).alias("file"))).await?;
        let matched = self.join(stored, JoinType::RightSemi)?;
        for batch in
            matched.aggregate(vec![ident("file")], vec![count(lit(1)).alias(ROWS)])?.collect().await?
        {
            let files = compute::cast(batch.column(0), &DataType::Utf8)?;
            matches.files.extend(files.as_string::<i32>().iter().flatten().map(String::from));
            let counts = batch.column(1).as_primitive::<Int64Type>();
            matches.rows += counts.values().iter().sum::<i64>().unsigned_abs();
        }
        Ok(matches)
    }

    /// The rows of these files, or of all, that have none of the keys.
    pub async fn untouched(&self, files: Option<&[String]>) -> Result<DataFrame> {
        let stored = self.stored_in(files).await?;
        let width = stored.schema().fields().len();
        self.named(self.join(stored, JoinType::RightAnti)?, |index| (index < width).then(|| old(index)))
    }

    /// The given rows. A column that they lack keeps what the row with the same key has in these files.
    pub async fn upserted(&self, files: &[String]) -> Result<DataFrame> {
        let given = |index: usize| self.given.contains(&index).then(|| new(index));
        if files.is_empty() {
            return self.named(self.rows.clone(), given);
        }
        let stored = self.stored_in(Some(files)).await?;
        self.named(self.join(stored, JoinType::Left)?, |index| given(index).or_else(|| Some(old(index))))
    }
}

/// Returns how much memory the rows would take.
async fn save(rows: DataFrame, fitter: &mut Fitter, keys: &[String], path: &Path) -> Result<usize> {
    let schema = fitter.schema();
    let keys = key_positions(schema.fields(), keys, "the rows")?;
    let file = tokio::fs::File::create(path).await?;
    let mut file = AsyncArrowWriter::try_new(file, schema.clone(), Some(parquet_properties()))?;
    let mut batches = rows.execute_stream().await?;
    let mut bytes = 0;
    while let Some(batch) = batches.try_next().await? {
        let batch = fitter.fit(&batch)?;
        refuse_null_keys(&batch, &keys)?;
        bytes += bytes_in(&batch);
        file.write(&batch).await?;
    }
    file.close().await?;
    Ok(bytes)
}
