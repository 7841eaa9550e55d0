//! Facts about the store itself, and its counters.

use diesel::{dsl::sql, prelude::*, sql_types::Bool};

use crate::{
    Id, Result, Tx,
    db::Db,
    tables::{counters, meta},
};

impl Tx {
    /// With Tarn's two columns, and in the schema that its tables are made in.
    pub(crate) fn has_meta_table(&mut self) -> Result<bool> {
        let exists = sql::<Bool>(if self.is_sqlite() {
            "(SELECT count(*) = 2 FROM pragma_table_info('meta') WHERE name IN ('key', 'value'))"
        } else {
            "(SELECT count(*) = 2 FROM pg_attribute WHERE attname IN ('key', 'value')
                AND attrelid = to_regclass(quote_ident(current_schema()) || '.meta'))"
        });
        on_db!(self, |c| diesel::select(exists).get_result(c))
    }

    pub fn meta(&mut self, key: &str) -> Result<Option<String>> {
        on_db!(self, |c| meta::table.find(key).select(meta::value).first(c).optional())
    }

    pub fn set_meta(&mut self, key: &str, value: &str) -> Result<()> {
        let insert = diesel::insert_into(meta::table).values((meta::key.eq(key), meta::value.eq(value)));
        on_db!(self, |c| insert.on_conflict(meta::key).do_update().set(meta::value.eq(value)).execute(c))
            .map(drop)
    }

    /// Reserves `count` ids in a row for resources or objects, and returns the first.
    pub fn new_ids(&mut self, count: usize) -> Result<Id> {
        self.advance("id", count)
    }

    pub(crate) fn advance(&mut self, counter: &str, count: usize) -> Result<i64> {
        let update = diesel::update(counters::table.find(counter))
            .set(counters::value.eq(counters::value + count as i64));
        let last: i64 = match &mut self.db {
            // `RETURNING` would make FTS5 flush a segment.
            Db::Sqlite(c) => {
                update.execute(c)?;
                counters::table.find(counter).select(counters::value).get_result(c)?
            }
            Db::Postgres { connection, .. } => update.returning(counters::value).get_result(connection)?,
        };
        Ok(last - count as i64 + 1)
    }
}
