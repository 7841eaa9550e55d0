//! Spellings of common queries that each connection prepares only once. Diesel's own are parsed anew
//! by SQLite on every call, which costs more than running them.

use std::marker::PhantomData;

use diesel::{
    Connection, QueryResult,
    backend::Backend,
    expression::{AppearsOnTable, Expression, ValidGrouping},
    pg::Pg,
    query_builder::{AstPass, QueryFragment, QueryId},
    serialize::ToSql,
    sql_types::{Array, BigInt, Bool, HasSqlType},
    sqlite::Sqlite,
};

use crate::{Result, Tx};

/// A longer list pays for its own parsing, and its statement would be large to keep.
const LONGEST_KEPT_LIST: usize = 128;

/// Whether a column has one of some values.
#[derive(Clone, Copy)]
pub(crate) struct Among<'a, C, K> {
    column: C,
    keys: &'a [K],
}

pub(crate) trait Keyed: diesel::Column + Sized {
    fn among<K>(self, keys: &[K]) -> Among<'_, Self, K> {
        Among { column: self, keys }
    }
}

impl<C: diesel::Column> Keyed for C {}

impl<C, K> Expression for Among<'_, C, K> {
    type SqlType = Bool;
}

impl<C: AppearsOnTable<Source>, K, Source> AppearsOnTable<Source> for Among<'_, C, K> {}

impl<C: ValidGrouping<Group>, K, Group> ValidGrouping<Group> for Among<'_, C, K> {
    type IsAggregate = C::IsAggregate;
}

impl<C, K> QueryId for Among<'_, C, K> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<C, K> QueryFragment<Sqlite> for Among<'_, C, K>
where
    C: Expression + QueryFragment<Sqlite>,
    K: ToSql<C::SqlType, Sqlite>,
    Sqlite: HasSqlType<C::SqlType>,
{
    /// Keys are repeated up to a power of two, so that a few statements serve lists of all lengths.
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        let mut places = self.keys.len();
        if places > LONGEST_KEPT_LIST {
            out.unsafe_to_cache_prepared();
        } else {
            places = places.next_power_of_two();
        }
        self.column.walk_ast(out.reborrow())?;
        out.push_sql(" IN (");
        for (place, key) in self.keys.iter().cycle().take(places).enumerate() {
            if place > 0 {
                out.push_sql(",");
            }
            out.push_bind_param::<C::SqlType, K>(key)?;
        }
        out.push_sql(")");
        Ok(())
    }
}

impl<'a, C, K> QueryFragment<Pg> for Among<'a, C, K>
where
    C: Expression<SqlType: 'static> + QueryFragment<Pg>,
    &'a [K]: ToSql<Array<C::SqlType>, Pg>,
    Pg: HasSqlType<Array<C::SqlType>>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        self.column.walk_ast(out.reborrow())?;
        out.push_sql(" = ANY(");
        out.push_bind_param::<Array<C::SqlType>, &'a [K]>(&self.keys)?;
        out.push_sql(")");
        Ok(())
    }
}

/// A statement whose text is the same whenever it has this `Mark`, so it is found without being spelled.
pub(crate) struct Fixed<Mark, Q>(PhantomData<Mark>, Q);

impl<Mark, Q> Fixed<Mark, Q> {
    pub fn new(statement: Q) -> Self {
        Self(PhantomData, statement)
    }
}

impl<Mark: 'static, Q> QueryId for Fixed<Mark, Q> {
    type QueryId = Mark;
    const HAS_STATIC_QUERY_ID: bool = true;
}

impl<Mark, Q: QueryFragment<B>, B: Backend> QueryFragment<B> for Fixed<Mark, Q> {
    fn walk_ast<'b>(&'b self, out: AstPass<'_, 'b, B>) -> QueryResult<()> {
        self.1.walk_ast(out)
    }
}

struct WithNumbers<const N: usize>(&'static str, [i64; N]);

impl Tx {
    /// For a statement that diesel would not keep prepared, such as an update. It has a `?` for each number.
    pub(crate) fn execute_with<const N: usize>(
        &mut self,
        statement: &'static str,
        numbers: [i64; N],
    ) -> Result<()> {
        on_db!(self, |c| c.execute_returning_count(&WithNumbers(statement, numbers))).map(drop)
    }
}

impl<const N: usize> QueryId for WithNumbers<N> {
    type QueryId = ();
    const HAS_STATIC_QUERY_ID: bool = false;
}

impl<const N: usize, B: Backend> QueryFragment<B> for WithNumbers<N>
where
    i64: ToSql<BigInt, B>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, B>) -> QueryResult<()> {
        let mut pieces = self.0.split('?');
        out.push_sql(pieces.next().unwrap_or_default());
        for (number, piece) in self.1.iter().zip(pieces) {
            out.push_bind_param::<BigInt, i64>(number)?;
            out.push_sql(piece);
        }
        Ok(())
    }
}
