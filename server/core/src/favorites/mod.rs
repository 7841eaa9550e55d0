//! What each user wants at hand.

use std::collections::HashMap;

use tarn_proto::{
    AddFavoriteRequest, Favorite, ListFavoritesRequest, ListFavoritesResponse, RemoveFavoriteRequest, time,
};
use tarn_store::{Id, MAX_KEYS, Object, ObjectState, favorites::FavoriteRow};

use crate::{
    Caller, Core, Error, Result,
    access::{Place, Places, Rights, Securable},
    db::Db,
    namespaces::check_by_name,
    paging::{Cursor, Pager},
};

/// No user has the empty name, while one may be called what the administrator is.
fn user_name(rights: &Rights) -> &str {
    if rights.is_administrator { "" } else { &rights.name }
}

impl Db<'_> {
    /// Newest first, and at most `most`. No kinds means all.
    pub fn seen_favorites(
        &mut self,
        rights: &Rights,
        kinds: &[i32],
        before: Id,
        most: usize,
    ) -> Result<Vec<(FavoriteRow, Object)>> {
        let (mut seen, mut position, mut places) = (Vec::new(), Some(before), Places::default());
        while let Some(before) = position.filter(|_| seen.len() < most) {
            let rows = self.favorite_rows(rights.metalake_id, user_name(rights), before, MAX_KEYS as i64)?;
            position = rows.last().filter(|_| rows.len() == MAX_KEYS).map(|row| row.id);
            let ids: Vec<Id> = rows.iter().map(|row| row.object_id).collect();
            let mut objects: HashMap<Id, Object> =
                self.objects(&ids)?.into_iter().map(|object| (object.id, object)).collect();
            for row in rows {
                if let Some(object) = objects.remove(&row.object_id)
                    && object.state != ObjectState::Removed
                    && (kinds.is_empty() || kinds.contains(&object.kind))
                    && rights.sees(&places.of(self, &object)?)
                {
                    seen.push((row, object));
                }
            }
        }
        seen.truncate(most);
        Ok(seen)
    }

    pub fn present_favorites(
        &mut self,
        metalake: &str,
        favorites: Vec<(FavoriteRow, Object)>,
    ) -> Result<Vec<Favorite>> {
        let (rows, objects): (Vec<FavoriteRow>, Vec<Object>) = favorites.into_iter().unzip();
        let references = self.references(metalake, &objects)?;
        let favorites = rows.into_iter().zip(references).map(|(row, object)| Favorite {
            object: Some(object),
            create_time: Some(time::from_millis(row.create_time)),
        });
        Ok(favorites.collect())
    }

    /// What a name stands for if the caller may see it, and the name that their favorites are under.
    fn favorite_target(&mut self, caller: &Caller, name: &str) -> Result<(Securable, String)> {
        let target = self.securable(caller, name)?;
        let rights = self.rights(caller, target.metalake.id)?;
        check_by_name(&rights, &target.place, &target.what, Rights::require_sight)?;
        if matches!(target.place, Place::Metalake | Place::Member(..)) {
            let problem = format!("{} cannot be a favorite; only assets and schemas can", target.what);
            return Err(Error::invalid("object", problem));
        }
        Ok((target, user_name(&rights).to_owned()))
    }
}

impl Core {
    pub async fn list_favorites(
        &self,
        caller: Caller,
        request: ListFavoritesRequest,
    ) -> Result<ListFavoritesResponse> {
        self.read(move |db| {
            let metalake = db.parent(&caller, &request.parent)?;
            let rights = db.rights(&caller, metalake.id)?;
            let query = ("favorites", metalake.id, user_name(&rights), &request.kinds);
            let pager = Pager::new(query, request.page_size, &request.page_token)?;
            let before = Some(pager.after.number).filter(|id| *id > 0).unwrap_or(Id::MAX);
            let mut seen = db.seen_favorites(&rights, &request.kinds, before, pager.size + 1)?;
            let next_page_token = pager.cut(&mut seen, |(row, _)| Cursor::number(row.id));
            let favorites = db.present_favorites(&metalake.name, seen)?;
            Ok(ListFavoritesResponse { favorites, next_page_token })
        })
        .await
    }

    pub async fn add_favorite(&self, caller: Caller, request: AddFavoriteRequest) -> Result<Favorite> {
        let found = self.securable(&caller, &request.object, Rights::require_sight).await?;
        self.write(move |db| {
            // Again, since it may have been dropped while its source was asked.
            let (Securable { metalake, object, .. }, user_name) = db.favorite_target(&caller, &found.name)?;
            let Some(object) = object.filter(|object| object.state != ObjectState::Removed) else {
                return Err(Error::absent(&found.what));
            };
            let row = match db.favorite_row(&user_name, object.id)? {
                Some(row) => row,
                None => {
                    let row = FavoriteRow {
                        id: db.new_ids(1)?,
                        metalake_id: metalake.id,
                        user_name,
                        object_id: object.id,
                        create_time: time::now_millis(),
                    };
                    db.insert_favorite(&row)?;
                    row
                }
            };
            Ok(db.present_favorites(&metalake.name, vec![(row, object)])?.pop().unwrap_or_default())
        })
        .await
    }

    pub async fn remove_favorite(&self, caller: Caller, request: RemoveFavoriteRequest) -> Result<()> {
        self.write(move |db| {
            let (target, user_name) = db.favorite_target(&caller, &request.object)?;
            let Some(row) = db.favorite_row(&user_name, target.id)? else {
                let message = format!("{} is not among your favorites", target.what);
                return Err(Error::missing(message));
            };
            Ok(db.delete_favorite(row.id)?)
        })
        .await
    }
}
