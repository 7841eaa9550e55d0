//! Where things lie on a catalog's shelf. Folders are named by ids, so a rename moves one entry.

use prost::Message;
use tarn_connector::{AssetRef, Error, ErrorKind, Page, PageRequest, Result, SchemaRef, ShelfTx};
use tarn_proto::{Asset, AssetKind, Schema};

pub const SCHEMAS: &str = "schemas";

pub fn schema_folder(schema: &Schema) -> String {
    format!("in/{}", schema.native_id)
}

pub fn assets_folder(schema: &Schema, kind: AssetKind) -> String {
    format!("{}/{}", schema_folder(schema), kind.word())
}

fn decode<T: Message + Default>(bytes: &[u8]) -> Result<T> {
    T::decode(bytes).map_err(|error| Error::from_source(format!("a stored entry is damaged: {error}")))
}

pub fn get<T: Message + Default>(tx: &mut dyn ShelfTx, folder: &str, name: &str) -> Result<Option<T>> {
    tx.get(folder, name)?.as_deref().map(decode).transpose()
}

pub fn list<T: Message + Default>(tx: &mut dyn ShelfTx, folder: &str, page: &PageRequest) -> Result<Page<T>> {
    let entries = tx.list(folder, page.token.as_deref().unwrap_or_default(), page.size + 1)?;
    let Page { items, next } = Page::of_sorted(entries, page.size, |(name, _)| name.clone());
    Ok(Page { items: items.iter().map(|(_, bytes)| decode(bytes)).collect::<Result<_>>()?, next })
}

pub fn put_new(
    tx: &mut dyn ShelfTx,
    folder: &str,
    name: &str,
    noun: &str,
    value: &impl Message,
) -> Result<()> {
    if tx.get(folder, name)?.is_some() {
        return Err(Error::new(ErrorKind::AlreadyExists, format!("{noun} {name} already exists")));
    }
    tx.put(folder, name, &value.encode_to_vec())
}

/// Counts from 1, and never gives a number twice.
pub fn next_number(tx: &mut dyn ShelfTx, folder: &str) -> Result<i64> {
    let next = get::<i64>(tx, folder, "counter")?.unwrap_or_default() + 1;
    tx.put(folder, "counter", &next.encode_to_vec())?;
    Ok(next)
}

pub fn schema(tx: &mut dyn ShelfTx, at: &SchemaRef) -> Result<Schema> {
    get(tx, SCHEMAS, at.name())?
        .ok_or_else(|| Error::not_found(format!("schema {} does not exist", at.name())))
}

/// A stored asset and its folder.
pub struct Found {
    pub folder: String,
    pub asset: Asset,
}

impl Found {
    /// The folder of what belongs to the asset, such as a model's versions.
    pub fn own_folder(&self) -> String {
        format!("{}/{}", self.folder, self.asset.native_id)
    }
}

pub fn asset(tx: &mut dyn ShelfTx, at: &AssetRef) -> Result<Found> {
    let folder = assets_folder(&schema(tx, &at.schema)?, at.kind);
    let missing = || Error::not_found(format!("{} {} does not exist", at.kind.word(), at.name));
    Ok(Found { asset: get(tx, &folder, &at.name)?.ok_or_else(missing)?, folder })
}
