//! What tables, views, filesets, topics, functions and models have in common.

use tarn_core::Result;
use tarn_proto::{
    AlterAssetRequest, Alteration, Asset, AssetChange, AssetKind, CreateAssetRequest, DeleteAssetRequest,
    GetAssetRequest, ListAssetsRequest, Properties,
};

use super::{
    Reply,
    at::{At, all, peek},
    refusal::{not_found, unsupported},
    shown,
    updates::{Update, updates},
};
use crate::face::{call, invalid};

/// What Gravitino calls a location or a URI that was given no name.
const UNNAMED: &str = "unknown";

pub async fn listed(at: &At) -> Result<Vec<Asset>> {
    all!(at.list_assets(ListAssetsRequest { parent: at.schema().to_string(), kind: at.kind().into() }).assets)
}

pub async fn list(at: &At) -> Reply {
    let names = listed(at).await?.into_iter().map(|asset| asset.short_name);
    Ok(shown::identifiers(&[at.metalake.as_str(), at.part("catalog"), at.part("schema")], names))
}

/// In Tarn a table's name also finds a view. In Gravitino it must not.
fn of_asked_kind(at: &At, asset: Asset) -> Result<Asset> {
    if asset.kind() == at.kind() {
        return Ok(asset);
    }
    Err(not_found(format!("{} is a {}, not a {}", asset.full_name, asset.kind().word(), at.kind().word())))
}

pub async fn get_named(at: &At, name: String) -> Result<Asset> {
    of_asked_kind(at, call!(at.get_asset(GetAssetRequest { name, ..GetAssetRequest::default() }))?)
}

pub async fn get(at: &At) -> Result<Asset> {
    get_named(at, at.asset().to_string()).await
}

/// The table or view that is about to be changed, which must be of the route's kind. Nothing for the other
/// kinds, and for one that is hidden: then the change itself is denied, and is audited under its own name.
pub async fn before_change(at: &At) -> Result<Option<Asset>> {
    if at.kind().family() != AssetKind::Table {
        return Ok(None);
    }
    let name = at.schema().asset(AssetKind::Table, at.part("name")).to_string();
    match peek!(at.get_asset(GetAssetRequest { name, ..GetAssetRequest::default() })) {
        Err(error) if error.reason == "PERMISSION_DENIED" => Ok(None),
        found => of_asked_kind(at, found?).map(Some),
    }
}

/// The body's name, comment and properties.
pub fn given(at: &At) -> Result<Asset> {
    let body = at.body()?;
    let named = Asset::new(at.kind(), body.text("name")?);
    Ok(Asset { comment: body.optional("comment")?, properties: body.optional("properties")?, ..named })
}

pub async fn create(at: &At, asset: Asset) -> Result<Asset> {
    call!(at.create_asset(CreateAssetRequest { parent: at.schema().to_string(), asset: Some(asset) }))
}

pub fn common_alterations(at: &At) -> Result<Vec<Alteration>> {
    updates(at)?.iter().map(Update::common).collect()
}

pub async fn alter(at: &At, alterations: Vec<Alteration>) -> Result<Asset> {
    let changes = alterations.into_iter().map(|change| AssetChange { change: Some(change) }).collect();
    call!(at.alter_asset(AlterAssetRequest { name: at.asset().to_string(), changes }))
}

pub async fn remove(at: &At) -> Result<()> {
    call!(at.delete_asset(DeleteAssetRequest { name: at.asset().to_string(), force: false }))
}

pub async fn delete(at: &At) -> Reply {
    let outcome = match before_change(at).await {
        Ok(_) => remove(at).await,
        Err(error) => Err(error),
    };
    at.dropped(outcome).await
}

/// Gravitino's filesets have named locations, and its model versions named URIs. Tarn's have one, whose
/// name is kept in the property that says which is the default.
pub struct Sole {
    /// The field for one without a name.
    pub single: &'static str,
    /// The field for several, by name.
    pub by_name: &'static str,
    pub name_property: &'static str,
}

impl Sole {
    pub fn name<'a>(&self, properties: &'a Properties) -> &'a str {
        properties.get(self.name_property).map_or(UNNAMED, String::as_str)
    }

    /// Empty if the body has none. Its name goes into `properties`.
    pub fn given(&self, at: &At, properties: &mut Properties) -> Result<String> {
        let body = at.body()?;
        let mut all: Properties = body.optional(self.by_name)?;
        all.extend(body.given::<String>(self.single)?.map(|value| (UNNAMED.to_owned(), value)));
        if all.len() > 1 {
            return Err(unsupported(format!("Tarn keeps only one of `{}`", self.by_name)));
        }
        let Some((name, value)) = all.pop_first() else { return Ok(String::new()) };
        if name != UNNAMED {
            shown::add_property(properties, self.name_property, &name);
        }
        if self.name(properties) != name {
            return Err(invalid(format!("`{}` names none of `{}`", self.name_property, self.by_name)));
        }
        Ok(value)
    }

    /// An empty name asks for the default.
    pub fn check_name(&self, asked: &str, properties: &Properties) -> Result<()> {
        let name = self.name(properties);
        if asked.is_empty() || asked == name {
            return Ok(());
        }
        Err(not_found(format!("`{}` has only `{name}`, and no `{asked:.100}`", self.by_name)))
    }
}
