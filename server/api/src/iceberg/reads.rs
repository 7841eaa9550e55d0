//! Listing and loading tables and views.

use http::Uri;
use serde::Deserialize;
use serde_json::{Value, json};
use tarn_core::Result;
use tarn_proto::{Asset, AssetKind, GetAssetRequest, ListAssetsRequest, names::SchemaName};

use super::{
    refusal::{NO_NAMESPACE, Reply, missing, no_asset},
    target::{Target, loaded, no_content, reply},
};
use crate::face::{PAGE_SIZE, all_pages, call, not_found, query};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paging {
    /// Empty for the first page. A client that leaves it out gets everything at once.
    page_token: Option<String>,
    page_size: Option<i32>,
}

/// A Hive Metastore holds others too. Of one that it could list only by name, only a load can tell.
fn is_served(target: &Target, asset: &Asset) -> bool {
    let table_type = asset.properties.get("table_type").map(|word| word.to_ascii_lowercase());
    let is_iceberg = matches!(table_type.as_deref(), Some("iceberg" | "iceberg-view"));
    asset.kind() == target.kind() && (target.warehouse.takes_commits || asset.partial || is_iceberg)
}

async fn page_of(
    target: &Target,
    schema: &SchemaName,
    page_size: i32,
    page_token: String,
) -> Result<(Vec<Value>, String)> {
    let (face, parent, kind) = (&target.face, schema.to_string(), target.kind().into());
    let request = ListAssetsRequest { parent, kind, page_size, page_token, ..Default::default() };
    let page = call!(face.list_assets(request))?;
    let served = page.assets.iter().filter(|asset| is_served(target, asset));
    let identifiers =
        served.map(|asset| json!({"namespace": schema.path, "name": asset.short_name})).collect();
    Ok((identifiers, page.next_page_token))
}

pub async fn list(target: Target, uri: Uri) -> Reply {
    let schema = target.schema()?;
    let Paging { page_token, page_size } = query(&uri)?;
    let listed = match page_token {
        Some(token) => page_of(&target, &schema, page_size.unwrap_or(PAGE_SIZE), token).await,
        None => {
            let all = all_pages(|token| page_of(&target, &schema, PAGE_SIZE, token)).await;
            all.map(|identifiers| (identifiers, String::new()))
        }
    };
    let (identifiers, next) = listed.map_err(missing(NO_NAMESPACE))?;
    let next = Some(next).filter(|token| !token.is_empty());
    reply(json!({"identifiers": identifiers, "next-page-token": next}))
}

pub async fn load(target: Target) -> Reply {
    let name = target.asset()?;
    let request = GetAssetRequest { name: name.to_string(), ..GetAssetRequest::default() };
    let metadata = target
        .face
        .call(request, |core, caller, _| async move { core.load_iceberg(caller, name).await })
        .await;
    loaded(metadata.map_err(missing(no_asset(target.kind())))?)
}

pub async fn exists(target: Target) -> Reply {
    let (face, name) = (&target.face, target.asset()?);
    // A name under `tables` finds either kind, so sight of a table is enough to learn that it is no view.
    let either = name.schema.asset(AssetKind::Table, &name.name).to_string();
    let found = call!(face.get_asset(GetAssetRequest { name: either, ..GetAssetRequest::default() }));
    let error = match found {
        Ok(asset) if is_served(&target, &asset) => return no_content(),
        Ok(_) => not_found(format!("{} is not an Iceberg {}", name.full_name(), name.kind.word())),
        Err(error) => error,
    };
    Err(missing(no_asset(name.kind))(error))
}
