//! What each user wants at hand.

use diesel::prelude::*;

use crate::{Id, Result, Tx, prepared::Keyed};

diesel::table! {
    favorites (id) {
        id -> BigInt,
        metalake_id -> BigInt,
        user_name -> Text,
        object_id -> BigInt,
        create_time -> BigInt,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Queryable, Insertable)]
#[diesel(table_name = favorites, treat_none_as_default_value = false)]
pub struct FavoriteRow {
    pub id: Id,
    pub metalake_id: Id,
    /// Empty for the administrator.
    pub user_name: String,
    pub object_id: Id,
    pub create_time: i64,
}

impl Tx {
    pub fn favorite_row(&mut self, user_name: &str, object_id: Id) -> Result<Option<FavoriteRow>> {
        let on_object = favorites::table.filter(favorites::object_id.eq(object_id));
        on_db!(self, |c| on_object.filter(favorites::user_name.eq(user_name)).first(c).optional())
    }

    /// Newest first.
    pub fn favorite_rows(
        &mut self,
        metalake_id: Id,
        user_name: &str,
        before: Id,
        limit: i64,
    ) -> Result<Vec<FavoriteRow>> {
        let page = favorites::table
            .filter(favorites::metalake_id.eq(metalake_id))
            .filter(favorites::user_name.eq(user_name))
            .filter(favorites::id.lt(before))
            .order(favorites::id.desc())
            .limit(limit);
        on_db!(self, |c| page.load(c))
    }

    pub fn insert_favorite(&mut self, row: &FavoriteRow) -> Result<()> {
        insert_rows!(self, favorites::table, std::slice::from_ref(row))
    }

    pub fn delete_favorite(&mut self, id: Id) -> Result<()> {
        on_db!(self, |c| diesel::delete(favorites::table.find(id)).execute(c)).map(drop)
    }

    pub fn purge_favorites(&mut self, object_ids: &[Id]) -> Result<()> {
        let rows = favorites::table.filter(favorites::object_id.among(object_ids));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }

    pub fn purge_favorites_of_user(&mut self, metalake_id: Id, user_name: &str) -> Result<()> {
        let rows = favorites::table
            .filter(favorites::metalake_id.eq(metalake_id))
            .filter(favorites::user_name.eq(user_name));
        on_db!(self, |c| diesel::delete(rows).execute(c)).map(drop)
    }
}
