//! Assets that are in the index on a person's word.

use prost::Message;
use tarn_proto::{
    Asset, AssetKind, DeclareAssetRequest, Privilege, UndeclareAssetRequest,
    names::{self, AssetName, Collection, SchemaName},
};

use crate::{
    Caller, Core, Error, Result,
    access::Rights,
    index::{Author, is_declaration},
    namespaces::{asset_words, check_by_name, check_definition},
};

const LARGEST_DECLARATION: usize = 1 << 20;
const LONGEST_SCHEMA_NAME: usize = 1024;

fn check(schema: &SchemaName, asset: &Asset) -> Result<()> {
    if names::full_name(&schema.path).len() > LONGEST_SCHEMA_NAME {
        let problem = format!("a schema's name may be at most {LONGEST_SCHEMA_NAME} bytes long");
        return Err(Error::invalid("parent", problem));
    }
    if asset.encoded_len() > LARGEST_DECLARATION {
        let problem = format!("a declared asset may hold at most {} MiB", LARGEST_DECLARATION >> 20);
        return Err(Error::invalid("asset", problem));
    }
    check_definition(asset)?;
    if !AssetKind::IN_SOURCE.contains(&asset.kind()) {
        return Err(Error::invalid("asset.kind", "a flow or an artifact cannot be declared"));
    }
    Ok(())
}

/// Without what only a source or Tarn may say. A native id would pass it off as a renamed asset.
fn as_declared(given: Asset) -> Asset {
    let Asset { kind, short_name, comment, owner, properties, storage_location, mut columns, detail, .. } =
        given;
    for column in &mut columns {
        column.native_id.clear();
        column.id = 0;
    }
    Asset {
        kind,
        short_name,
        comment,
        owner,
        properties,
        storage_location,
        columns,
        detail,
        ..Asset::default()
    }
}

impl Core {
    pub async fn declare_asset(&self, caller: Caller, request: DeclareAssetRequest) -> Result<Asset> {
        let schema = SchemaName::parse(&request.parent)?;
        let asset = as_declared(request.asset.unwrap_or_default());
        self.write(move |db| {
            let (held, rights) = db.catalog_in_use(&caller, &schema.catalog)?;
            let name = schema.asset(asset.kind(), &asset.short_name);
            let row = if name.name.contains('\0') { None } else { db.asset_object(&held, &name)? };
            let (place, what) = (held.place_by_name(&name, row.as_ref()), asset_words(&name));
            // The reply shows what a run found under that name, and the source may have something there too.
            check_by_name(&rights, &place, &what, Rights::require_sight)?;
            rights.require(Privilege::Annotate, &place, &what)?;
            if held.is_managed() {
                let message = format!(
                    "catalog {} is managed, so all that it holds is in the index, and nothing else can be",
                    held.catalog.name
                );
                return Err(Error::refused("CATALOG_MANAGED", message));
            }
            check(&schema, &asset)?;
            let (author, kind) = (Author::person(&caller, held.catalog.metalake_id), asset.kind());
            let object = db.declare(&author, &held, &schema.path, asset)?;
            db.indexed_asset(&caller, &schema.asset(kind, object.name))
        })
        .await
    }

    pub async fn undeclare_asset(&self, caller: Caller, request: UndeclareAssetRequest) -> Result<()> {
        if Collection::Jobs.parse(&request.name).is_ok() {
            return self.write(move |db| db.remove_job(&caller, &request.name)).await;
        }
        let name = AssetName::parse(&request.name)?;
        self.write(move |db| {
            let (metalake, object) = db.locate(&caller, &request.name)?;
            db.require_annotate(&caller, &object, &name.full_name())?;
            if !db.claims(&[object.id])?.iter().any(is_declaration) {
                let message =
                    format!("{} is not declared; `tarn explain` says where it comes from", name.full_name());
                return Err(Error::refused("NOT_DECLARED", message));
            }
            db.undeclare(&Author::person(&caller, metalake.id), &object)
        })
        .await
    }
}
