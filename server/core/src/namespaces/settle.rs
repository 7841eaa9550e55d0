//! Telling a rename from a rebuild during a live call. Grants and tags hang on rows, and a source can
//! change before any run notices. The rules are those of a run, within one schema.

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use tarn_connector::{Connector, ErrorKind, Listing, Page, PageRequest};
use tarn_proto::{
    Asset, AssetKind,
    names::{self, AssetName, SchemaName},
};
use tarn_store::{Id, NameKey, Object, ObjectState};

use super::{Registration, Source, spelling::Purpose};
use crate::{
    Code, Error, Result,
    db::Db,
    index::{name_key, native_key},
    paging::Pager,
};

const MOST_TRIES: usize = 3;
const GETS_AT_ONCE: usize = 8;
pub(super) const LISTED_AT_ONCE: i32 = 1000;

/// For whom a doubt is worth the calls that settle it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Concern {
    /// Only if the caller has a grant, a denial or an ownership on one of the rows.
    Caller,
    Everyone,
}

/// A row, and its new name.
type Rename = (Object, String);

/// The rows that a live asset could have.
struct Rivals {
    /// It has the asset's name.
    holder: Option<Object>,
    /// They have its native id. Each comes with its schema's path, and the likeliest is first.
    owners: Vec<(Object, Vec<String>)>,
}

fn kind_of(row: &Object) -> AssetKind {
    AssetKind::try_from(row.kind).unwrap_or_default()
}

/// Whether the source could still have the row's asset under another name.
fn can_be_followed(row: &Object) -> bool {
    row.state != ObjectState::Removed && !row.native_id.is_empty()
}

/// The source's own words could name an asset that is hidden from the caller.
fn unsure(schema: &SchemaName, error: Error) -> Error {
    let message =
        format!("cannot tell what was renamed in {}: the source refused or failed", schema.full_name());
    Error { message, ..error }
}

/// Where `first` went, and each row that it displaced in turn. Nothing if one of them is gone: then its
/// name was rebuilt, and so was every name before it. `found` has the new names by native id.
fn chain(
    first: &Object,
    rows: &HashMap<NameKey, Object>,
    found: &HashMap<String, (String, NameKey)>,
    leaving: Option<Id>,
) -> Vec<Rename> {
    let mut renames: Vec<Rename> = Vec::new();
    let mut next = Some(first);
    while let Some(row) = next {
        let Some((name, key)) = found.get(&row.native_id) else { return Vec::new() };
        renames.push((row.clone(), name.clone()));
        let is_moving = |id: Id| leaving == Some(id) || renames.iter().any(|(moved, _)| moved.id == id);
        next = rows.get(key).filter(|displaced| !is_moving(displaced.id));
    }
    renames
}

impl Db<'_> {
    fn rivals(&mut self, held: &Registration, name: &AssetName, native_id: &str) -> Result<Rivals> {
        let (holder, mut owners) = (self.asset_object(held, name)?, Vec::new());
        if native_id.is_empty() || holder.as_ref().is_some_and(|row| row.native_id == native_id) {
            return Ok(Rivals { holder, owners });
        }
        let wanted = (held.catalog.id, i32::from(name.kind.family()), native_id);
        for row in self.objects_by_native_key(&[native_key(native_id)])? {
            if (row.catalog_id, row.family, row.native_id.as_str()) == wanted
                && let Some(schema) = self.object(row.parent_id)?
            {
                owners.push((row, names::parse_full_name(&schema.name)?));
            }
        }
        owners.sort_by_key(|(row, _)| (row.state != ObjectState::Active, row.id));
        Ok(Rivals { holder, owners })
    }
}

impl Source {
    /// The row that has the name, whether or not it is still the asset's.
    pub(super) async fn row_of(&self, name: &AssetName) -> Result<Option<Object>> {
        let (held, name) = (self.held.clone(), name.clone());
        self.core.read(move |db| db.asset_object(&held, &name)).await
    }

    /// The row of an asset that the source has just shown under this name, kind and native id.
    pub(super) async fn settled_row(
        &self,
        name: &AssetName,
        native_id: &str,
        concern: Concern,
    ) -> Result<Option<Object>> {
        for _ in 0..MOST_TRIES {
            let (held, asked, id) = (self.held.clone(), name.clone(), native_id.to_owned());
            let Rivals { holder, owners } = self.core.read(move |db| db.rivals(&held, &asked, &id)).await?;
            let is_outbid = holder.as_ref().is_some_and(|row| {
                !native_id.is_empty() && !row.native_id.is_empty() && row.native_id != native_id
            });
            let matters = concern == Concern::Everyone
                || holder.as_ref().is_some_and(|row| self.is_scope(row.id))
                || owners.iter().any(|(row, _)| self.is_scope(row.id));
            if !matters || (!is_outbid && owners.is_empty()) {
                return Ok(holder);
            }

            let mut mover = self.first_vacated(&name.schema, owners).await?;
            let mut renames = Vec::new();
            if let Some(row) = holder.as_ref().filter(|row| is_outbid && can_be_followed(row)) {
                renames = self.follow(&name.schema, row, mover.as_ref().map(|mover| mover.id)).await?;
                if renames.is_empty() {
                    mover = None;
                }
            }
            if mover.is_some() {
                self.check_spelling(name, Purpose::Keep).await?;
            }
            renames.extend(mover.map(|row| (row, name.name.clone())));
            if renames.is_empty() {
                return self.keep_name(holder, name.kind, native_id).await;
            }
            self.rename_rows(&name.schema, renames).await?;
        }
        let message = format!("{} keeps changing in its source; try again", name.schema.full_name());
        Err(Error::new(Code::Aborted, "SOURCE_CONFLICT", message))
    }

    /// Before a name is given to a new asset, the row of one that was renamed goes after it.
    pub(super) async fn vacate(&self, name: &AssetName) -> Result<()> {
        let Some(row) = self.row_of(name).await?.filter(can_be_followed) else { return Ok(()) };
        if self.native_id_at(&name.schema, kind_of(&row), &row.name).await?.is_some() {
            return Ok(());
        }
        let renames = self.follow(&name.schema, &row, None).await?;
        if renames.is_empty() { Ok(()) } else { self.rename_rows(&name.schema, renames).await }
    }

    fn is_scope(&self, id: Id) -> bool {
        self.rights.grants.contains_key(&id) || self.rights.owned.contains_key(&id)
    }

    /// An indexed row is left as it is for the next run, which also looks for its old self in other schemas.
    async fn keep_name(
        &self,
        holder: Option<Object>,
        kind: AssetKind,
        native_id: &str,
    ) -> Result<Option<Object>> {
        let Some(row) = holder.clone().filter(|row| row.state != ObjectState::Active) else {
            return Ok(holder);
        };
        let native_id = native_id.to_owned();
        self.core
            .write_batch(move |db| match db.object(row.id)? {
                Some(now) if now == row => db.note_identity(now, kind.into(), native_id).map(Some),
                _ => Ok(Some(row)),
            })
            .await
    }

    async fn rename_rows(&self, schema: &SchemaName, renames: Vec<Rename>) -> Result<()> {
        let (held, path) = (self.held.clone(), schema.path.clone());
        self.core.write_batch(move |db| db.note_seen_renames(&held, &path, renames)).await
    }

    /// Nothing if the source has no such asset.
    async fn native_id_at(&self, schema: &SchemaName, kind: AssetKind, name: &str) -> Result<Option<String>> {
        let at = self.schema(schema).asset(kind, name);
        match self.ask(self.connector.get_asset(&at)).await {
            Ok(asset) => Ok(Some(asset.native_id)),
            Err(error) if error.code == Code::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Two names can share an id, as when an Iceberg table is registered twice.
    async fn first_vacated(
        &self,
        schema: &SchemaName,
        owners: Vec<(Object, Vec<String>)>,
    ) -> Result<Option<Object>> {
        for (row, path) in owners {
            if row.state == ObjectState::Removed {
                return Ok(Some(row));
            }
            let there =
                self.native_id_at(&schema.catalog.schema(path), kind_of(&row).family(), &row.name).await;
            if there.map_err(|error| unsure(schema, error))?.as_ref() != Some(&row.native_id) {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    async fn identify_one(&self, schema: &SchemaName, listed: &mut Asset) -> Result<()> {
        if listed.partial && listed.native_id.is_empty() {
            listed.native_id =
                self.native_id_at(schema, listed.kind(), &listed.short_name).await?.unwrap_or_default();
        }
        Ok(())
    }

    /// Gets the native ids that a listing left out. A failure does not keep it from getting the others.
    pub(super) async fn identify(&self, schema: &SchemaName, listed: &mut [Asset]) -> Result<()> {
        let mut outcome = Ok(());
        for some in listed.chunks_mut(GETS_AT_ONCE) {
            let mut gets = Vec::new();
            for asset in some {
                gets.push(self.identify_one(schema, asset));
            }
            for got in join_all(gets).await {
                outcome = outcome.and(got);
            }
        }
        outcome.map_err(|error| unsure(schema, error))
    }

    pub(super) async fn list_family(&self, schema: &SchemaName, family: AssetKind) -> Result<Vec<Asset>> {
        let (at, mut all) = (self.schema(schema), Vec::new());
        for &kinds in self.held.provider.listings {
            if kinds.iter().all(|kind| kind.family() != family) {
                continue;
            }
            let mut pager = Pager::new("family", LISTED_AT_ONCE, "")?;
            let mut next = Some(pager.of_source());
            while let Some(request) = next {
                let listed = async {
                    match self
                        .connector
                        .list_assets(&at, Listing { kinds, with_columns: false }, &request)
                        .await
                    {
                        Err(error) if error.kind == ErrorKind::Unsupported => Ok(Page::last(Vec::new())),
                        other => other,
                    }
                };
                let page = self.ask(listed).await?;
                pager.follow(self, &page)?;
                for Asset { kind, short_name, native_id, partial, .. } in page.items {
                    all.push(Asset { kind, short_name, native_id, partial, ..Asset::default() });
                }
                next = page.next.map(|token| PageRequest { token: Some(token), size: request.size });
            }
        }
        all.retain(|asset| asset.kind().family() == family);
        Ok(all)
    }

    /// Looks through the schema for the asset of a row whose name has another id now, or none.
    /// `leaving` is the row that is to take that name.
    async fn follow(&self, schema: &SchemaName, holder: &Object, leaving: Option<Id>) -> Result<Vec<Rename>> {
        let parent_id = holder.parent_id;
        let mut siblings = self.core.read(move |db| Ok(db.children(parent_id)?)).await?;
        siblings.retain(|row| row.family == holder.family && can_be_followed(row));
        let known_ids: HashSet<String> = siblings.iter().map(|row| row.native_id.clone()).collect();
        let rows: HashMap<NameKey, Object> = siblings.into_iter().map(|row| (row.key(), row)).collect();

        let provider = self.held.provider;
        let listed = self.list_family(schema, kind_of(holder).family()).await?;
        let (mut known, mut strangers): (Vec<Asset>, Vec<Asset>) =
            listed.into_iter().partition(|asset| rows.contains_key(&name_key(provider, &asset.short_name)));
        // A chain of renames ends at a name without a row, or at that of the row that is leaving.
        self.identify(schema, &mut strangers).await?;
        if leaving.is_none() && !strangers.iter().any(|asset| known_ids.contains(&asset.native_id)) {
            return Ok(Vec::new());
        }
        self.identify(schema, &mut known).await?;

        let mut found = HashMap::new();
        for asset in known.into_iter().chain(strangers) {
            let key = name_key(provider, &asset.short_name);
            if rows.get(&key).is_none_or(|row| row.native_id != asset.native_id) {
                found.insert(asset.native_id, (asset.short_name, key));
            }
        }
        Ok(chain(holder, &rows, &found, leaving))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows `a`, `b` and `c` have the ids and native ids 1, 2 and 3. Gives the new names, from that of `a` on.
    fn followed(live: &[(&str, Id)], leaving: Option<Id>) -> Vec<String> {
        let key = |name: &str| NameKey::new(name, false);
        let row = |id: Id| Object { id, native_id: id.to_string(), ..Object::default() };
        let rows = HashMap::from([(key("a"), row(1)), (key("b"), row(2)), (key("c"), row(3))]);
        let found = live.iter().map(|&(name, id)| (id.to_string(), (name.to_owned(), key(name)))).collect();
        chain(&row(1), &rows, &found, leaving).into_iter().map(|(_, name)| name).collect()
    }

    #[test]
    fn a_chain_ends_at_a_new_name_or_at_one_that_is_being_left() {
        assert_eq!(followed(&[("b", 1), ("c", 2), ("d", 3)], None), ["b", "c", "d"]);
        assert_eq!(followed(&[("b", 1), ("a", 2)], Some(2)), ["b"]);
    }

    #[test]
    fn a_rebuild_wins_over_a_rename_all_along_a_chain() {
        assert!(followed(&[("a", 9)], None).is_empty());
        assert!(followed(&[("b", 1), ("c", 2)], None).is_empty());
    }
}
