//! Reads tables and views: three queries for a page, however many it holds.

use std::collections::HashMap;

use tarn_connector::{AssetRef, Error, Page, PageRequest, Result};
use tarn_proto::{
    Asset, AssetKind, Column, Detail, ForeignKey, Partition, PartitionField, Properties, Table,
    TableReference, ViewDefinition,
};

use crate::{
    pool::{Record, Transaction},
    schemas, types,
    wanted::Wanted,
};

const RELATIONS: &str = include_str!("queries/relations.sql");
const COLUMNS: &str = include_str!("queries/columns.sql");
const KEYS: &str = include_str!("queries/keys.sql");
const PARTITIONS: &str = include_str!("queries/partitions.sql");

/// What sort of relation it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Table,
    PartitionedTable,
    ForeignTable,
    View,
    MaterializedView,
}

impl Form {
    fn of(record: &Record) -> Result<Self> {
        Ok(match record.text("relkind")?.as_str() {
            "p" => Self::PartitionedTable,
            "f" => Self::ForeignTable,
            "v" => Self::View,
            "m" => Self::MaterializedView,
            _ => Self::Table,
        })
    }

    fn kind(self) -> AssetKind {
        if matches!(self, Self::View | Self::MaterializedView) { AssetKind::View } else { AssetKind::Table }
    }

    pub fn table_type(self) -> &'static str {
        match self {
            Self::Table => "TABLE",
            Self::PartitionedTable => "PARTITIONED_TABLE",
            Self::ForeignTable => "FOREIGN_TABLE",
            Self::View => "VIEW",
            Self::MaterializedView => "MATERIALIZED_VIEW",
        }
    }

    /// What statements call it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Table | Self::PartitionedTable => "TABLE",
            Self::ForeignTable => "FOREIGN TABLE",
            Self::View => "VIEW",
            Self::MaterializedView => "MATERIALIZED VIEW",
        }
    }
}

pub async fn read(
    transaction: &Transaction,
    schema_id: &str,
    wanted: Wanted<'_>,
    with_columns: bool,
) -> Result<Vec<Asset>> {
    let relations = wanted.fetch(transaction, RELATIONS, schema_id).await?;
    if relations.is_empty() {
        return Ok(Vec::new());
    }
    let ids = relations.iter().map(|record| record.text("id")).collect::<Result<Vec<_>>>()?;
    let id_array = format!("{{{}}}", ids.join(","));
    let columns =
        if with_columns { transaction.query(COLUMNS, &[id_array.as_str()]).await? } else { Vec::new() };
    let keys = transaction.query(KEYS, &[id_array.as_str()]).await?;

    let (mut columns, mut keys) = (by_relation(columns)?, by_relation(keys)?);
    let mut assets = Vec::new();
    for (record, id) in relations.iter().zip(ids) {
        let form = Form::of(record)?;
        let options = record.texts("options")?;
        let options = options.iter().filter_map(|option| option.split_once('='));
        assets.push(Asset {
            owner: record.text("owner")?,
            comment: record.text("comment")?,
            properties: options.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            columns: columns
                .remove(&id)
                .unwrap_or_default()
                .iter()
                .map(column)
                .collect::<Result<Vec<_>>>()?,
            columns_omitted: !with_columns,
            detail: Some(Detail::Table(table(record, form, &keys.remove(&id).unwrap_or_default())?)),
            native_id: id,
            ..Asset::new(form.kind(), record.text("name")?)
        });
    }
    Ok(assets)
}

pub fn missing(asset: &AssetRef) -> Error {
    Error::not_found(format!("{} {}.{} does not exist", asset.kind.word(), asset.schema.name(), asset.name))
}

async fn find(transaction: &Transaction, asset: &AssetRef) -> Result<Record> {
    let schema = schemas::get(transaction, asset.schema.name()).await?;
    let mut records = Wanted::Named(&asset.name).fetch(transaction, RELATIONS, &schema.native_id).await?;
    records.pop().ok_or_else(|| missing(asset))
}

/// The form of a relation that is about to be changed. A request about a view never touches a table.
pub async fn form_to_change(transaction: &Transaction, asset: &AssetRef) -> Result<Form> {
    let form = Form::of(&find(transaction, asset).await?)?;
    if form.kind() != asset.kind {
        return Err(Error::invalid(format!(
            "{} is a {}, not a {}",
            asset.name,
            form.kind().word(),
            asset.kind.word()
        )));
    }
    Ok(form)
}

pub async fn partitions(
    transaction: &Transaction,
    table: &AssetRef,
    page: &PageRequest,
) -> Result<Page<Partition>> {
    let id = find(transaction, table).await?.text("id")?;
    let records = Wanted::page(page).fetch(transaction, PARTITIONS, &id).await?;
    let mut partitions = Vec::new();
    for record in &records {
        let properties = Properties::from([("bound".to_owned(), record.text("bound")?)]);
        partitions.push(Partition { name: record.text("name")?, properties, ..Partition::default() });
    }
    Ok(Page::of_sorted(partitions, page.size, |partition| partition.name.clone()))
}

fn by_relation(records: Vec<Record>) -> Result<HashMap<String, Vec<Record>>> {
    let mut groups: HashMap<String, Vec<Record>> = HashMap::new();
    for record in records {
        groups.entry(record.text("relation_id")?).or_default().push(record);
    }
    Ok(groups)
}

fn column(record: &Record) -> Result<Column> {
    let (data_type, default_value) = (record.text("data_type")?, record.text("default_value")?);
    let domain_base = record.get::<Option<String>>("domain_base")?;
    Ok(Column {
        name: record.text("name")?,
        native_id: record.text("id")?,
        r#type: Some(types::parse(domain_base.as_deref().unwrap_or(&data_type))),
        type_name: types::family(&data_type),
        data_type,
        nullable: record.get::<bool>("nullable")?,
        comment: record.text("comment")?,
        auto_increment: record.get::<bool>("is_identity")? || default_value.starts_with("nextval("),
        default_value,
        ..Column::default()
    })
}

fn table(record: &Record, form: Form, keys: &[Record]) -> Result<Table> {
    let mut table = Table {
        table_type: form.table_type().into(),
        partitioning: partitioning(record)?,
        view: (form.kind() == AssetKind::View).then(|| view(record)).transpose()?,
        ..Table::default()
    };
    for key in keys {
        if key.get::<bool>("is_primary")? {
            table.primary_key = key.texts("columns")?;
        } else {
            table.foreign_keys.push(ForeignKey {
                name: key.text("name")?,
                columns: key.texts("columns")?,
                parent_table: Some(reference(key.text("parent_schema")?, key.text("parent_table")?)),
                parent_columns: key.texts("parent_columns")?,
            });
        }
    }
    Ok(table)
}

fn reference(schema: String, table: String) -> TableReference {
    TableReference::from_parts(vec![schema, table])
}

fn view(record: &Record) -> Result<ViewDefinition> {
    // The server writes the text from its present state, and not from the transaction's snapshot.
    let sql = record.get::<Option<String>>("view_sql")?;
    let sql = sql.ok_or_else(|| Error::unavailable("a view was dropped while it was being read"))?;
    let read = record.texts("read_schemas")?.into_iter().zip(record.texts("read_tables")?);
    Ok(ViewDefinition {
        sql: sql.trim().trim_end_matches(';').to_owned(),
        dialect: "postgresql".into(),
        // With no search path, only the system's own relations are written without a schema.
        default_schema_path: vec!["pg_catalog".into()],
        dependencies: read.map(|(schema, table)| reference(schema, table)).collect(),
        ..ViewDefinition::default()
    })
}

fn partitioning(record: &Record) -> Result<Vec<PartitionField>> {
    let (transform, expressions) =
        (record.text("partition_strategy")?, record.text("partition_expressions")?);
    let mut expressions = split_expressions(&expressions).into_iter();
    let mut fields = Vec::new();
    for name in record.texts("partition_columns")? {
        let column = if name.is_empty() { expressions.next().unwrap_or_default().to_owned() } else { name };
        fields.push(PartitionField { column, transform: transform.clone(), ..PartitionField::default() });
    }
    Ok(fields)
}

/// Splits at the commas that are outside all quotes and brackets.
fn split_expressions(list: &str) -> Vec<&str> {
    let mut open_quote: Option<char> = None;
    let mut depth = 0_usize;
    let is_separator = |letter: char| {
        match (open_quote, letter) {
            (Some(quote), _) if quote == letter => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(letter),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth = depth.saturating_sub(1),
            (None, ',') => return depth == 0,
            _ => {}
        }
        false
    };
    list.split(is_separator).map(str::trim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_are_split_at_outer_commas_only() {
        assert_eq!(
            split_expressions(r#"substr(a, 1, 2), ("b,(" || 'it''s ), '::text), lower(c)"#),
            ["substr(a, 1, 2)", r#"("b,(" || 'it''s ), '::text)"#, "lower(c)"]
        );
    }
}
