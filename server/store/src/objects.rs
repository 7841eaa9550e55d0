//! The identity of catalogs, schemas and assets, and what their sources said of them.

use diesel::{
    backend::Backend,
    deserialize::{self, FromSql, FromSqlRow},
    expression::AsExpression,
    prelude::*,
    serialize::{self, Output, ToSql},
    sql_types::{Bool, Integer},
};

use crate::{
    Id, MAX_KEYS, Result, Tx,
    prepared::Keyed,
    tables::{definitions, objects},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, AsExpression, FromSqlRow)]
#[diesel(sql_type = Integer)]
pub enum ObjectState {
    /// It has a row because something points at it, but no run has seen it.
    #[default]
    Unindexed,
    Active,
    /// No ingestion covers it any more.
    OutOfScope,
    /// Gone from its source. The row stays, so that it gets its id back if it returns.
    Removed,
}

impl<B: Backend> ToSql<Integer, B> for ObjectState
where
    i32: ToSql<Integer, B>,
{
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, B>) -> serialize::Result {
        let code: &'static i32 = match self {
            Self::Unindexed => &0,
            Self::Active => &1,
            Self::OutOfScope => &2,
            Self::Removed => &3,
        };
        code.to_sql(out)
    }
}

impl<B: Backend> FromSql<Integer, B> for ObjectState
where
    i32: FromSql<Integer, B>,
{
    fn from_sql(value: B::RawValue<'_>) -> deserialize::Result<Self> {
        match i32::from_sql(value)? {
            0 => Ok(Self::Unindexed),
            1 => Ok(Self::Active),
            2 => Ok(Self::OutOfScope),
            3 => Ok(Self::Removed),
            other => Err(format!("{other} is not an object's state").into()),
        }
    }
}

/// What tells siblings of one family apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NameKey {
    /// The name in lower case.
    pub folded: String,
    /// The name itself, if the source tells cases apart and it has capitals. Otherwise empty.
    pub case: String,
}

impl NameKey {
    pub fn new(name: &str, is_case_sensitive: bool) -> Self {
        let folded = name.to_lowercase();
        Self { case: if is_case_sensitive && folded != name { name.into() } else { String::new() }, folded }
    }
}

/// A place in a list of siblings. The default is before the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub key: NameKey,
    pub family: i32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = objects, treat_none_as_default_value = false)]
pub struct Object {
    pub id: Id,
    pub metalake_id: Id,
    /// 0 for a bucket.
    pub catalog_id: Id,
    /// The metalake, for a catalog or a bucket.
    pub parent_id: Id,
    /// The kind whose names it shares.
    pub family: i32,
    pub kind: i32,
    pub name: String,
    pub name_key: String,
    pub case_key: String,
    pub native_id: String,
    pub state: ObjectState,
    /// Whether it was created through Tarn.
    pub created_here: bool,
    /// A hash of the object as the source last listed it.
    pub fingerprint: i64,
    pub last_column_id: i64,
    /// What a run says about it, even when it has not changed.
    pub warning: String,
    pub observe_time: i64,
    /// A hash of `native_id`, or 0 if there is none.
    pub native_key: i64,
    /// A hash of the storage location, or 0 if there is none.
    pub location_key: i64,
}

impl Object {
    pub fn key(&self) -> NameKey {
        NameKey { folded: self.name_key.clone(), case: self.case_key.clone() }
    }

    pub fn position(&self) -> Position {
        Position { key: self.key(), family: self.family }
    }

    /// The row with its name given up. No name leads to it any more, but its id and native id still do.
    pub fn parked(&self) -> Self {
        Self { case_key: self.parked_key(), ..self.clone() }
    }

    pub fn is_parked(&self) -> bool {
        self.case_key == self.parked_key()
    }

    fn parked_key(&self) -> String {
        format!("\u{1}{}", self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = definitions, treat_none_as_default_value = false)]
pub struct Definition {
    pub object_id: Id,
    pub body: Vec<u8>,
}

impl Tx {
    pub fn object(&mut self, id: Id) -> Result<Option<Object>> {
        on_db!(self, |c| objects::table.find(id).first(c).optional())
    }

    /// No later row has a lower id.
    pub fn last_object_id(&mut self) -> Result<Id> {
        let last: Option<Id> =
            on_db!(self, |c| objects::table.select(diesel::dsl::max(objects::id)).first(c))?;
        Ok(last.unwrap_or_default())
    }

    pub fn objects(&mut self, ids: &[Id]) -> Result<Vec<Object>> {
        on_db!(self, |c| objects::table.filter(objects::id.among(ids)).load(c))
    }

    /// In any state.
    pub fn child(&mut self, parent_id: Id, family: i32, key: &NameKey) -> Result<Option<Object>> {
        let named = objects::table
            .filter(objects::parent_id.eq(parent_id))
            .filter(objects::name_key.eq(&key.folded))
            .filter(objects::case_key.eq(&key.case))
            .filter(objects::family.eq(family));
        on_db!(self, |c| named.first(c).optional())
    }

    /// The children, in any state and of any family, that have one of these lower-case names.
    /// There may be any number of names.
    pub fn children_named(&mut self, parent_id: Id, folded_names: &[impl AsRef<str>]) -> Result<Vec<Object>> {
        let (children, mut rows) = (objects::table.filter(objects::parent_id.eq(parent_id)), Vec::new());
        let names: Vec<&str> = folded_names.iter().map(AsRef::as_ref).collect();
        for some in names.chunks(MAX_KEYS) {
            rows.extend(on_db!(self, |c| children.filter(objects::name_key.among(some)).load::<Object>(c))?);
        }
        Ok(rows)
    }

    /// Active children in order of name, of the given kinds.
    pub fn active_children(
        &mut self,
        parent_id: Id,
        kinds: &[i32],
        after: &Position,
        limit: i64,
    ) -> Result<Vec<Object>> {
        let is_later_among_namesakes = objects::case_key
            .gt(&after.key.case)
            .or(objects::case_key.eq(&after.key.case).and(objects::family.gt(after.family)));
        let page = objects::table
            .filter(objects::parent_id.eq(parent_id))
            .filter(objects::name_key.ge(&after.key.folded))
            .filter(objects::name_key.gt(&after.key.folded).or(is_later_among_namesakes))
            .filter(objects::state.eq(ObjectState::Active))
            .filter(objects::kind.among(kinds))
            .order((objects::name_key, objects::case_key, objects::family))
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    /// Every child, in any state.
    pub fn children(&mut self, parent_id: Id) -> Result<Vec<Object>> {
        on_db!(self, |c| objects::table
            .filter(objects::parent_id.eq(parent_id))
            .order(objects::name_key)
            .load(c))
    }

    pub fn count_active_children(&mut self, parent_ids: &[Id], family: i32) -> Result<i64> {
        let children =
            objects::table.filter(objects::parent_id.among(parent_ids)).filter(objects::family.eq(family));
        on_db!(self, |c| children.filter(objects::state.eq(ObjectState::Active)).count().get_result(c))
    }

    pub fn insert_objects(&mut self, rows: &[Object]) -> Result<()> {
        insert_rows!(self, objects::table, rows)?;
        self.add_native_keys(rows)
    }

    pub fn update_object(&mut self, object: &Object) -> Result<()> {
        self.change_native_key(object)?;
        on_db!(self, |c| diesel::update(objects::table.find(object.id)).set(object).execute(c)).map(drop)
    }

    /// Takes objects out of the index. A removed one no longer counts as created through Tarn.
    pub fn retire_objects(&mut self, ids: &[Id], state: ObjectState) -> Result<()> {
        let still_ours = objects::created_here.and((state != ObjectState::Removed).into_sql::<Bool>());
        let values = (objects::state.eq(state), objects::created_here.eq(still_ours));
        on_db!(self, |c| diesel::update(objects::table.filter(objects::id.among(ids))).set(values).execute(c))
            .map(drop)
    }

    pub fn definitions(&mut self, ids: &[Id]) -> Result<Vec<Definition>> {
        on_db!(self, |c| definitions::table.filter(definitions::object_id.among(ids)).load(c))
    }

    pub fn insert_definitions(&mut self, rows: &[Definition]) -> Result<()> {
        insert_rows!(self, definitions::table, rows)
    }

    pub fn delete_definitions(&mut self, ids: &[Id]) -> Result<()> {
        on_db!(self, |c| diesel::delete(definitions::table.filter(definitions::object_id.among(ids)))
            .execute(c))
        .map(drop)
    }
}
