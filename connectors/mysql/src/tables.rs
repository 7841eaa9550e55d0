//! Reads tables and views from `information_schema`, in a fixed number of queries a page.

use std::collections::BTreeMap;

use tarn_connector::{Error, Page, PageRequest, Result};
use tarn_proto::{
    Asset, AssetKind, Column, DataType, Detail, ForeignKey, PartitionField, Table, TableReference,
    ViewDefinition,
};

use crate::{
    COLLATION, ENGINE, NEXT_AUTO_INCREMENT, definition,
    pool::{Row, Server, Session},
    quote, schemas, types,
};

pub async fn list(
    session: &mut Session<'_>,
    schema: &str,
    with_columns: bool,
    page: &PageRequest,
) -> Result<Page<Asset>> {
    // Asked for names alone, MariaDB opens no table.
    let source = format!("information_schema.TABLES WHERE {}", quote::is_exactly("TABLE_SCHEMA", schema));
    let names = schemas::page_of_names(session, "TABLE_NAME", &source, page).await?;
    let mut items = describe(session, schema, &names.items, with_columns).await?;
    items.retain(|asset| names.items.contains(&asset.short_name));
    Ok(Page { items, next: names.next })
}

pub async fn get(session: &mut Session<'_>, schema: &str, name: &str) -> Result<Asset> {
    let what = format!("table or view {schema}.{name}");
    if !schemas::is_possible_name(name) {
        return Err(Error::not_found(format!("{what} does not exist")));
    }
    let found = describe(session, schema, &[name.to_owned()], true).await?;
    let server = session.server;
    match found.into_iter().find(|asset| server.same_name(&asset.short_name, name)) {
        Some(asset) => Ok(asset),
        None => Err(session
            .explain_absence(&format!("SHOW CREATE TABLE {}", quote::qualified(schema, name)), &what)
            .await),
    }
}

/// The result may also hold other spellings of `names`.
async fn describe(
    session: &mut Session<'_>,
    schema: &str,
    names: &[String],
    with_columns: bool,
) -> Result<Vec<Asset>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let server = session.server;
    let wanted =
        format!("{} AND {}", quote::is_exactly("TABLE_SCHEMA", schema), quote::is_among("TABLE_NAME", names));
    let select = |columns: &str, table: &str, rest: &str| {
        format!("SELECT TABLE_NAME, {columns} FROM information_schema.{table} WHERE {wanted} {rest}")
    };

    let sql = select(
        "TABLE_TYPE, TABLE_COMMENT, ENGINE, TABLE_COLLATION, AUTO_INCREMENT",
        "TABLES",
        "AND TABLE_TYPE <> 'SEQUENCE'",
    );
    let mut drafts: BTreeMap<String, Draft> =
        session.rows(&sql).await?.iter().map(|row| (row.text(0), Draft::new(row))).collect();

    if with_columns {
        let columns =
            "COLUMN_NAME, COLUMN_TYPE, DATA_TYPE, IS_NULLABLE, COLUMN_COMMENT, COLUMN_DEFAULT, EXTRA";
        let rows = session.rows(&select(columns, "COLUMNS", "ORDER BY ORDINAL_POSITION")).await?;
        distribute(&mut drafts, &rows, |draft, row| draft.add_column(row, server));
    }

    let columns = "CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME";
    let rows = session
        .rows(&select(columns, "KEY_COLUMN_USAGE", "ORDER BY CONSTRAINT_NAME, ORDINAL_POSITION"))
        .await?;
    distribute(&mut drafts, &rows, Draft::add_key_column);

    let columns = "PARTITION_METHOD, PARTITION_EXPRESSION, SUBPARTITION_METHOD, SUBPARTITION_EXPRESSION";
    let first_only = "AND PARTITION_ORDINAL_POSITION = 1 AND COALESCE(SUBPARTITION_ORDINAL_POSITION, 1) = 1";
    let rows = session.rows(&select(columns, "PARTITIONS", first_only)).await?;
    distribute(&mut drafts, &rows, Draft::set_partitioning);

    let rows = session.rows(&select("VIEW_DEFINITION", "VIEWS", "")).await?;
    distribute(&mut drafts, &rows, |draft, row| {
        if let Some(view) = &mut draft.table.view {
            view.sql = row.text(1);
        }
    });

    Ok(drafts.into_values().map(|draft| draft.finish(with_columns)).collect())
}

/// Hands each row to the table that its first column names.
fn distribute(drafts: &mut BTreeMap<String, Draft>, rows: &[Row], add: impl Fn(&mut Draft, &Row)) {
    for row in rows {
        if let Some(draft) = drafts.get_mut(&row.text(0)) {
            add(draft, row);
        }
    }
}

struct Draft {
    asset: Asset,
    table: Table,
}

impl Draft {
    fn new(row: &Row) -> Self {
        let (table_type, comment) = (row.text(1), row.text(2));
        let is_view = table_type.ends_with("VIEW");
        let mut asset = Asset::new(if is_view { AssetKind::View } else { AssetKind::Table }, row.text(0));
        // For a view, or a table that it cannot open, the server puts a complaint in place of the comment.
        if !is_view && row.bytes(3).is_some() {
            asset.comment = comment;
        } else if !matches!(comment.as_str(), "" | "VIEW") {
            asset.warnings.push(comment);
        }
        for (key, index) in [(ENGINE, 3), (COLLATION, 4), (NEXT_AUTO_INCREMENT, 5)] {
            asset.properties.extend(row.optional(index).map(|value| (key.to_owned(), value)));
        }
        let view = is_view.then(|| ViewDefinition { dialect: "mysql".into(), ..ViewDefinition::default() });
        Self { asset, table: Table { table_type, view, ..Table::default() } }
    }

    fn add_column(&mut self, row: &Row, server: Server) {
        let (name, data_type, type_name, extra) =
            (row.text(1), row.text(2), row.text(3).to_uppercase(), row.text(7));
        let parsed = types::read(&data_type).unwrap_or_else(|| {
            self.asset.warnings.push(format!("column {name}: the type {data_type:?} is not understood"));
            DataType::external(&data_type)
        });
        let default = row.optional(6).map(|shown| default_expression(shown, &type_name, &extra, server));
        self.asset.columns.push(Column {
            name,
            data_type,
            r#type: Some(parsed),
            type_name,
            nullable: row.text(4) == "YES",
            comment: row.text(5),
            default_value: default.unwrap_or_default(),
            auto_increment: extra.contains("auto_increment"),
            ..Column::default()
        });
    }

    fn add_key_column(&mut self, row: &Row) {
        let name = row.text(1);
        let Some(parent) = row.optional(4) else {
            if name == "PRIMARY" {
                self.table.primary_key.push(row.text(2));
            }
            return;
        };
        let keys = &mut self.table.foreign_keys;
        if keys.last().is_none_or(|key| key.name != name) {
            let parent_table = Some(TableReference::from_parts(vec![row.text(3), parent]));
            keys.push(ForeignKey { name, parent_table, ..ForeignKey::default() });
        }
        if let Some(key) = keys.last_mut() {
            key.columns.push(row.text(2));
            key.parent_columns.push(row.text(5));
        }
    }

    fn set_partitioning(&mut self, row: &Row) {
        let mut fields = Vec::new();
        for level in [1, 3] {
            let transform = row.text(level).to_lowercase().replace(" columns", "");
            for item in definition::split(row.text(level + 1).as_bytes(), b',') {
                let item = String::from_utf8_lossy(item);
                let column = definition::unquote(&item).unwrap_or_else(|| item.to_string());
                fields.push(PartitionField { column, transform: transform.clone(), name: String::new() });
            }
        }
        self.table.partitioning = fields;
    }

    fn finish(self, with_columns: bool) -> Asset {
        let Self { mut asset, table } = self;
        // Every table has a column, so none means that the server would not or could not tell.
        asset.columns_omitted = asset.columns.is_empty();
        if with_columns && asset.columns_omitted {
            asset.warnings.push("its columns cannot be read".into());
        }
        if table.view.as_ref().is_some_and(|view| view.sql.is_empty()) {
            asset.warnings.push("its SQL cannot be read without the SHOW VIEW and SELECT privileges".into());
        }
        Asset { detail: Some(Detail::Table(table)), ..asset }
    }
}

/// MariaDB shows a default as an expression. MySQL shows a constant's bare value.
fn default_expression(shown: String, type_name: &str, extra: &str, server: Server) -> String {
    const UNQUOTED: &[&str] =
        &["TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE", "BIT", "YEAR"];
    if server.is_mariadb {
        if shown == "NULL" { String::new() } else { shown }
    } else if extra.contains("DEFAULT_GENERATED") {
        // An expression comes escaped as if it were inside a literal.
        quote::read_literal(format!("'{shown}'").as_bytes())
            .filter(|(_, rest)| rest.is_empty())
            .and_then(|(expression, _)| String::from_utf8(expression).ok())
            .unwrap_or_else(|| shown.clone())
    } else if UNQUOTED.contains(&type_name) || (type_name.ends_with("BINARY") && shown.starts_with("0x")) {
        shown
    } else {
        quote::literal(&shown)
    }
}
