//! Reads tables and views from a database's own schema tables.

use rusqlite::{Connection, OptionalExtension, Result, Row};
use tarn_proto::{Asset, AssetKind, Column, Detail, ForeignKey, Table, TableReference, ViewDefinition};

use crate::types;

/// Leaves out SQLite's own tables, and those in which virtual tables keep their data.
const ENTRIES: &str = r"
    SELECT name, type = 'view', sql FROM sqlite_schema
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
      AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')";

pub struct Entry {
    pub name: String,
    is_view: bool,
    sql: String,
}

fn read_entry(row: &Row<'_>) -> Result<Entry> {
    Ok(Entry { name: row.get(0)?, is_view: row.get(1)?, sql: row.get(2)? })
}

pub fn entries_after(database: &Connection, after: &str, limit: usize) -> Result<Vec<Entry>> {
    let mut query = database.prepare(&format!("{ENTRIES} AND name > ?1 ORDER BY name LIMIT ?2"))?;
    query.query_map((after, limit as i64), read_entry)?.collect()
}

pub fn entry(database: &Connection, name: &str) -> Result<Option<Entry>> {
    database.query_row(&format!("{ENTRIES} AND name = ?1 COLLATE NOCASE"), [name], read_entry).optional()
}

pub fn asset(database: &Connection, entry: Entry) -> Asset {
    let (kind, table_type) =
        if entry.is_view { (AssetKind::View, "VIEW") } else { (AssetKind::Table, "TABLE") };
    let view = entry.is_view.then(|| ViewDefinition {
        sql: entry.sql,
        dialect: "sqlite".into(),
        ..Default::default()
    });
    let mut table = Table { table_type: table_type.into(), view, ..Table::default() };
    let mut asset = Asset::new(kind, entry.name);
    // This fails for a view over a dropped table, or a virtual table whose module is not loaded.
    if let Err(error) = read_structure(database, &mut asset, &mut table) {
        asset.columns_omitted = true;
        asset.warnings.push(format!("its columns cannot be read: {error}"));
    }
    Asset { detail: Some(Detail::Table(table)), ..asset }
}

fn read_structure(database: &Connection, asset: &mut Asset, table: &mut Table) -> Result<()> {
    asset.columns = columns(database, &asset.short_name)?;
    table.primary_key = primary_key(database, &asset.short_name)?;
    table.foreign_keys = foreign_keys(database, &asset.short_name)?;
    // An INTEGER PRIMARY KEY is the row's id, which is never null.
    if let [key] = table.primary_key.as_slice()
        && let Some(column) =
            asset.columns.iter_mut().find(|column| column.name == *key && column.type_name == "INTEGER")
        && !has_key_index(database, &asset.short_name)?
    {
        column.nullable = false;
        column.auto_increment = true;
    }
    Ok(())
}

fn columns(database: &Connection, table: &str) -> Result<Vec<Column>> {
    let sql = r#"SELECT name, type, "notnull", dflt_value FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid"#;
    let read = |row: &Row<'_>| {
        let data_type: String = row.get(1)?;
        let (type_name, parsed) = types::parse(&data_type);
        Ok(Column {
            name: row.get(0)?,
            data_type,
            type_name,
            r#type: Some(parsed),
            nullable: !row.get::<_, bool>(2)?,
            default_value: row.get::<_, Option<String>>(3)?.unwrap_or_default(),
            ..Column::default()
        })
    };
    database.prepare_cached(sql)?.query_map([table], read)?.collect()
}

fn primary_key(database: &Connection, table: &str) -> Result<Vec<String>> {
    let mut query =
        database.prepare_cached("SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk")?;
    query.query_map([table], |row| row.get(0))?.collect()
}

/// A key with an index of its own is not the row's id, as in a table `WITHOUT ROWID`.
fn has_key_index(database: &Connection, table: &str) -> Result<bool> {
    database.prepare_cached("SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'")?.exists([table])
}

fn foreign_keys(database: &Connection, table: &str) -> Result<Vec<ForeignKey>> {
    // Keys are numbered from the last one declared.
    let sql = r#"SELECT seq, "table", "from", "to" FROM pragma_foreign_key_list(?1) ORDER BY id DESC, seq"#;
    let mut query = database.prepare_cached(sql)?;
    let mut rows = query.query([table])?;
    let mut keys: Vec<ForeignKey> = Vec::new();
    while let Some(row) = rows.next()? {
        let parent: String = row.get(1)?;
        let parent_column: Option<String> = row.get(3)?;
        if row.get::<_, i64>(0)? == 0 {
            // A key that names no parent columns means the parent's primary key.
            let parent_columns =
                if parent_column.is_none() { primary_key(database, &parent)? } else { Vec::new() };
            keys.push(ForeignKey {
                parent_table: Some(TableReference::from_parts(vec![parent])),
                parent_columns,
                ..Default::default()
            });
        }
        if let Some(key) = keys.last_mut() {
            key.columns.push(row.get(2)?);
            key.parent_columns.extend(parent_column);
        }
    }
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_that_is_the_rows_id_increments() {
        for (definition, increments) in [
            ("(id INTEGER PRIMARY KEY)", true),
            ("(id integer, PRIMARY KEY (id))", true),
            ("(id INTEGER PRIMARY KEY) WITHOUT ROWID", false),
            ("(id INTEGER(10) PRIMARY KEY)", false),
            ("(id INTEGER PRIMARY KEY DESC)", false),
        ] {
            let database = Connection::open_in_memory().unwrap();
            database.execute_batch(&format!("CREATE TABLE t {definition}")).unwrap();
            let table = asset(&database, entry(&database, "t").unwrap().unwrap());
            assert_eq!(table.columns[0].auto_increment, increments, "{definition}");
        }
    }
}
