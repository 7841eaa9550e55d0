//! Finding a securable that only its source knows, or that has changed there.

use std::sync::Arc;

use tarn_connector::Connector;
use tarn_proto::names::{AssetName, CatalogName, SchemaName};
use tarn_store::ObjectState;

use super::{Registration, Source, check_by_name, settle::Concern, spelling::Purpose};
use crate::{
    Caller, Core, Error, Result,
    access::{NO_ROW, Place, Rights, Securable},
};

/// What the store says of a name.
struct Stored {
    found: Securable,
    rights: Arc<Rights>,
    /// Set for a schema or an asset whose catalog exists and has a source.
    held: Option<Registration>,
}

/// What the source says that the store may need to keep.
enum Live {
    Schema(Box<tarn_proto::Schema>),
    Asset(AssetName, Box<tarn_proto::Asset>),
}

fn catalog_above(resource_name: &str) -> Option<CatalogName> {
    let schema =
        SchemaName::parse(resource_name).or_else(|_| AssetName::parse(resource_name).map(|it| it.schema));
    schema.ok().map(|schema| schema.catalog)
}

impl Core {
    /// Runs `check` before it says whether the thing exists. A live schema or asset is given a row.
    pub(crate) async fn securable(
        &self,
        caller: &Caller,
        resource_name: &str,
        check: impl Fn(&Rights, &Place, &str) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Result<Securable> {
        let (found, live) = self.find_securable(caller, resource_name, Purpose::Keep, check.clone()).await?;
        let Some((held, live)) = live else { return Ok(found) };
        self.keep_live(caller, found, held, live, check).await
    }

    async fn keep_live(
        &self,
        caller: &Caller,
        found: Securable,
        held: Registration,
        live: Live,
        check: impl Fn(&Rights, &Place, &str) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Result<Securable> {
        let caller = caller.clone();
        // Not the call's own change, which comes after it and is what the audit log records.
        self.write_batch(move |db| {
            match live {
                Live::Schema(schema) => db.note_live_schema(&held, *schema)?,
                Live::Asset(name, asset) => db.note_live_asset(&held, &name.schema.path, *asset)?,
            };
            let kept = db.securable(&caller, &found.name)?;
            let rights = db.rights(&caller, kept.metalake.id)?;
            // The row may not be the one that was checked.
            check(&rights, &kept.place, &found.what)?;
            Ok(Securable { what: found.what, ..kept })
        })
        .await
    }

    /// The same for a call that only reads: a live schema or asset without a row has the id [`NO_ROW`].
    /// A row that no run has seen is given the columns that its source has now, since nothing else does that.
    pub(crate) async fn settled_securable(
        &self,
        caller: &Caller,
        resource_name: &str,
        check: impl Fn(&Rights, &Place, &str) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Result<Securable> {
        let (found, live) = self.find_securable(caller, resource_name, Purpose::Use, check.clone()).await?;
        let is_unseen_by_runs = found
            .object
            .as_ref()
            .is_some_and(|row| row.state == ObjectState::Unindexed && row.observe_time == 0);
        let Some((held, live)) = live.filter(|_| is_unseen_by_runs) else { return Ok(found) };
        self.keep_live(caller, found, held, live, check).await
    }

    async fn stored_securable(&self, caller: &Caller, resource_name: &str) -> Result<Stored> {
        let (caller, name) = (caller.clone(), resource_name.to_owned());
        self.read(move |db| {
            let found = db.securable(&caller, &name)?;
            let held = match catalog_above(&name) {
                Some(above) => db.catalog_unchecked(found.metalake.id, &above.catalog)?,
                None => None,
            };
            let held = held.filter(|held| !held.is_managed());
            Ok(Stored { rights: db.rights(&caller, found.metalake.id)?, found, held })
        })
        .await
    }

    async fn find_securable(
        &self,
        caller: &Caller,
        resource_name: &str,
        purpose: Purpose,
        check: impl Fn(&Rights, &Place, &str) -> Result<()> + Send + Sync,
    ) -> Result<(Securable, Option<(Registration, Live)>)> {
        let Stored { found, rights, held } = self.stored_securable(caller, resource_name).await?;
        let by_name = check_by_name(&rights, &found.place, &found.what, &check);
        let Some(held) = held else {
            by_name?;
            if found.id == NO_ROW {
                return Err(Error::absent(&found.what));
            }
            return Ok((found, None));
        };
        let Ok(name) = AssetName::parse(resource_name) else {
            by_name?;
            if found.id != NO_ROW {
                return Ok((found, None));
            }
            let source = self.read(move |db| Source::open(db, held, rights)).await?;
            let name = SchemaName::parse(resource_name)?;
            let schema = source.ask(source.connector.get_schema(&source.schema(&name))).await?;
            source.check_schema_spelling(&name, purpose).await?;
            return Ok((found, Some((source.held, Live::Schema(Box::new(schema))))));
        };

        let is_certain = found
            .object
            .as_ref()
            .is_some_and(|row| row.state == ObjectState::Active && row.native_id.is_empty());
        if is_certain || (by_name.is_err() && !rights.sees(&held.schema_place(&name.schema.path))) {
            return by_name.map(|()| (found, None));
        }
        let read = async {
            let source = self.read(move |db| Source::open(db, held, rights)).await?;
            let asset = source.ask(source.connector.get_asset(&source.asset(&name))).await?;
            source.check_spelling(&name.schema.asset(asset.kind(), &asset.short_name), purpose).await?;
            Ok::<_, Error>((source, asset))
        };
        let (source, asset) = match read.await {
            Ok(read) => read,
            // A grant can be revoked while the source is down, and after the asset has gone.
            Err(_) if found.id != NO_ROW => return by_name.map(|()| (found, None)),
            Err(error) => return by_name.and(Err(error)),
        };
        let name = name.schema.asset(asset.kind(), &asset.short_name);
        let object = match source.settled_row(&name, &asset.native_id, Concern::Everyone).await {
            Ok(object) => object,
            Err(error) => return by_name.and(Err(error)),
        };
        let id = object.as_ref().map_or(NO_ROW, |row| row.id);
        let place = source.held.asset_place(&name.schema.path, name.kind, id);
        check(&source.rights, &place, &found.what)?;
        let is_indexed = object.as_ref().is_some_and(|row| row.state == ObjectState::Active);
        let found = Securable { id, place, name: name.to_string(), object, ..found };
        Ok((found, (!is_indexed).then(|| (source.held, Live::Asset(name, Box::new(asset))))))
    }
}
