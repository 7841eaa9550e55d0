//! Reading and inserting the rows of any table.

use diesel::{
    QueryResult, RunQueryDsl,
    backend::Backend,
    connection::{DefaultLoadingMode, LoadConnection},
    deserialize::{self, FromSql},
    pg::Pg,
    query_builder::{BoxedSqlQuery, SqlQuery},
    row::Row,
    serialize::ToSql,
    sql_types::{BigInt, Binary, Bool, Nullable, Text},
    sqlite::Sqlite,
};

use super::{Column, Kind, Table};
use crate::{Error, ROWS_PER_INSERT, Result, Tx, db::Db};

#[derive(Debug)]
pub enum Value {
    Null,
    Integer(i64),
    Boolean(bool),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    fn fits(&self, kind: Kind) -> bool {
        matches!(
            (self, kind),
            (Self::Null, _)
                | (Self::Integer(_), Kind::Integer)
                | (Self::Boolean(_), Kind::Boolean)
                | (Self::Text(_), Kind::Text)
                | (Self::Bytes(_), Kind::Bytes)
        )
    }
}

impl Table {
    /// Whether the row has a value of the right kind, or none, for each column.
    pub fn takes(&self, row: &[Value]) -> bool {
        row.len() == self.columns.len()
            && row.iter().zip(&self.columns).all(|(value, column)| value.fits(column.kind))
    }

    fn listed(&self, spell: impl Fn(&Column) -> String) -> String {
        self.columns.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}

fn visit_all<'a, B, R, I, E>(
    rows: QueryResult<I>,
    table: &Table,
    mut visit: impl FnMut(Vec<Value>) -> Result<(), E>,
) -> Result<(), E>
where
    B: Backend,
    R: Row<'a, B>,
    I: Iterator<Item = QueryResult<R>>,
    E: From<Error>,
    Option<i64>: FromSql<Nullable<BigInt>, B>,
    Option<bool>: FromSql<Nullable<Bool>, B>,
    Option<String>: FromSql<Nullable<Text>, B>,
    Option<Vec<u8>>: FromSql<Nullable<Binary>, B>,
{
    let read = |row: &R, at: usize, kind: Kind| -> deserialize::Result<Option<Value>> {
        Ok(match kind {
            Kind::Integer => row.get_value::<Nullable<BigInt>, Option<i64>, usize>(at)?.map(Value::Integer),
            Kind::Boolean => row.get_value::<Nullable<Bool>, Option<bool>, usize>(at)?.map(Value::Boolean),
            Kind::Text => row.get_value::<Nullable<Text>, Option<String>, usize>(at)?.map(Value::Text),
            Kind::Bytes => row.get_value::<Nullable<Binary>, Option<Vec<u8>>, usize>(at)?.map(Value::Bytes),
        })
    };
    for row in rows.map_err(Error::from)? {
        let (row, mut values) = (row.map_err(Error::from)?, Vec::with_capacity(table.columns.len()));
        for (at, column) in table.columns.iter().enumerate() {
            let value = read(&row, at, column.kind).map_err(|cause| {
                Error::Damaged(format!("{}.{} cannot be read: {cause}", table.name, column.name))
            })?;
            values.push(value.unwrap_or(Value::Null));
        }
        visit(values)?;
    }
    Ok(())
}

/// Only text and bytes are parameters, so that no NULL needs a type.
fn insert<B>(
    table: &Table,
    rows: impl Iterator<Item = Vec<Value>>,
    placeholder: fn(usize) -> String,
) -> BoxedSqlQuery<'static, B, SqlQuery>
where
    B: Backend,
    String: ToSql<Text, B>,
    Vec<u8>: ToSql<Binary, B>,
{
    let columns = table.listed(|column| format!("\"{}\"", column.name));
    let start = format!("INSERT INTO \"{}\" ({columns}) VALUES ", table.name);
    let (mut query, mut bound, mut tuples) = (diesel::sql_query(start).into_boxed::<B>(), 0, Vec::new());
    for row in rows {
        let mut spelled: Vec<String> = Vec::with_capacity(row.len());
        for value in row {
            spelled.push(match value {
                Value::Null => "NULL".to_owned(),
                Value::Integer(number) => number.to_string(),
                Value::Boolean(flag) => flag.to_string(),
                Value::Text(text) => {
                    (query, bound) = (query.bind::<Text, String>(text), bound + 1);
                    placeholder(bound)
                }
                Value::Bytes(bytes) => {
                    (query, bound) = (query.bind::<Binary, Vec<u8>>(bytes), bound + 1);
                    placeholder(bound)
                }
            });
        }
        tuples.push(format!("({})", spelled.join(", ")));
    }
    query.sql(tuples.join(", "))
}

impl Tx {
    /// Streams the rows, in the order of the first column, which leads each table's key.
    pub fn for_each_row<E: From<Error>>(
        &mut self,
        table: &Table,
        visit: impl FnMut(Vec<Value>) -> Result<(), E>,
    ) -> Result<(), E> {
        let columns = table.listed(|column| match column.kind {
            Kind::Integer => format!("CAST(stored.\"{}\" AS BIGINT)", column.name),
            _ => format!("stored.\"{}\"", column.name),
        });
        let first = table.columns.first().map_or("", |column| column.name.as_str());
        let query = diesel::sql_query(format!(
            "SELECT {columns} FROM \"{}\" AS stored ORDER BY stored.\"{first}\"",
            table.name
        ));
        match &mut self.db {
            Db::Sqlite(connection) => {
                let rows = LoadConnection::<DefaultLoadingMode>::load(connection, query);
                visit_all::<Sqlite, _, _, E>(rows, table, visit)
            }
            Db::Postgres { connection, .. } => {
                let rows = LoadConnection::<DefaultLoadingMode>::load(connection, query);
                visit_all::<Pg, _, _, E>(rows, table, visit)
            }
        }
    }

    /// The table must [take](Table::takes) each row.
    pub fn load_rows(&mut self, table: &Table, rows: Vec<Vec<Value>>) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let some = rows.by_ref().take(ROWS_PER_INSERT);
            match &mut self.db {
                Db::Sqlite(connection) => {
                    insert::<Sqlite>(table, some, |_| "?".to_owned()).execute(connection)?;
                }
                Db::Postgres { connection, .. } => {
                    insert::<Pg>(table, some, |number| format!("${number}")).execute(connection)?;
                }
            }
        }
        Ok(())
    }
}
