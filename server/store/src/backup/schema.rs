//! The tables of each format. They are read from a database that the migrations have just built, so
//! none can be forgotten, and other programs' tables in a shared database are never touched.

use std::path::Path;

use diesel::{prelude::*, sql_types::Text};

use crate::{Error, FORMAT, Location, Result, Tx};

const SQLITE_ONLY: &str = "native_keys";
/// These indexes differ between the databases, and are made again from the assets.
const REBUILT: [&str; 4] = ["search_terms", "search_blocks", "search_scopes", SQLITE_ONLY];

/// Shadow tables are FTS5's own.
const COLUMNS: &str = "
    SELECT t.name AS table_name, c.name AS column_name, c.type AS type_name
    FROM pragma_table_list AS t, pragma_table_info(t.name) AS c
    WHERE t.schema = 'main' AND t.type <> 'shadow' AND t.name NOT GLOB 'sqlite_*'
    ORDER BY t.name, c.cid";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Boolean,
    Text,
    Bytes,
}

pub struct Column {
    pub name: String,
    pub kind: Kind,
}

pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
}

#[derive(QueryableByName)]
struct Declared {
    #[diesel(sql_type = Text)]
    table_name: String,
    #[diesel(sql_type = Text)]
    column_name: String,
    #[diesel(sql_type = Text)]
    type_name: String,
}

impl Declared {
    fn column(&self) -> Result<Column> {
        let kind = match self.type_name.as_str() {
            "INTEGER" | "BIGINT" => Kind::Integer,
            "BOOLEAN" => Kind::Boolean,
            "TEXT" => Kind::Text,
            "BLOB" => Kind::Bytes,
            other => {
                let column = format!("{}.{}", self.table_name, self.column_name);
                return Err(Error::Damaged(format!("a backup cannot hold {column}, of type {other:?}")));
            }
        };
        Ok(Column { name: self.column_name.clone(), kind })
    }
}

fn declared_in(format: usize) -> Result<Vec<Declared>> {
    let mut model = Location::sqlite(Path::new(":memory:")).connect()?;
    model.migrate_to(format)?;
    on_db!(model, |c| diesel::sql_query(COLUMNS).load::<Declared>(c))
}

/// What a backup of a store of this format holds, in order of name. The format must be a known one.
pub fn copied_tables(format: usize) -> Result<Vec<Table>> {
    let mut declared = declared_in(format)?;
    declared.retain(|column| !REBUILT.contains(&column.table_name.as_str()));
    let table = |columns: &[Declared]| -> Result<Table> {
        Ok(Table {
            name: columns[0].table_name.clone(),
            columns: columns.iter().map(Declared::column).collect::<Result<_>>()?,
        })
    };
    declared.chunk_by(|one, next| one.table_name == next.table_name).map(table).collect()
}

impl Tx {
    /// Replaces the tables of a store that was just opened with those of a format, without any row.
    pub fn start_over_at(&mut self, format: usize) -> Result<()> {
        let mut present = declared_in(FORMAT)?;
        present.dedup_by(|one, other| one.table_name == other.table_name);
        present.retain(|column| self.is_sqlite() || column.table_name != SQLITE_ONLY);
        for Declared { table_name, .. } in present {
            self.execute(&format!("DROP TABLE \"{table_name}\""))?;
        }
        self.migrate_to(format)?;
        for Table { name, .. } in copied_tables(format)? {
            self.execute(&format!("DELETE FROM \"{name}\""))?;
        }
        Ok(())
    }
}
