//! Listing and getting what a schema holds. Views are among the tables, and filesets are volumes.

use axum::Json;
use futures::future::try_join_all;
use tarn_core::{Code, Error, Result};
use tarn_proto::{Asset, AssetKind, Catalog, CatalogType, GetAssetRequest, ListAssetsRequest};

use super::{
    catalogs::{catalog_named, schema_named},
    face::{Asked, GETS_AT_ONCE, Reply, page},
    render,
};
use crate::face::{Face, call, invalid};

/// What a catalog calls the kind that Unity Catalog has.
fn kind_in(catalog: &Catalog, kind: AssetKind) -> AssetKind {
    if kind == AssetKind::Volume && catalog.r#type() == CatalogType::Fileset {
        AssetKind::Fileset
    } else {
        kind
    }
}

/// `parent` is a schema's resource name. A provider without the kind has none of it.
pub async fn assets_at(
    face: &Face,
    parent: &str,
    kind: AssetKind,
    page_size: i32,
    page_token: String,
) -> Result<(Vec<Asset>, String)> {
    let request = ListAssetsRequest {
        parent: parent.into(),
        kind: kind.into(),
        page_size,
        page_token,
        ..Default::default()
    };
    match call!(face.list_assets(request)) {
        Ok(page) => Ok((page.assets, page.next_page_token)),
        Err(error) if error.code == Code::Unimplemented => {
            schema_named(face, parent.into()).await.map(|_| (Vec::new(), String::new()))
        }
        Err(error) => Err(error),
    }
}

/// Goes through the kinds in turn. A token is the place of its kind, a dot, and that listing's own token.
async fn page_across(
    face: &Face,
    parent: &str,
    kinds: &[AssetKind],
    page_size: i32,
    page_token: &str,
) -> Result<(Vec<Asset>, String)> {
    let (turn, token) =
        if page_token.is_empty() { ("0", "") } else { page_token.split_once('.').unwrap_or_default() };
    let Some(mut turn) = turn.parse::<usize>().ok().filter(|turn| *turn < kinds.len()) else {
        return Err(invalid("page_token is not one that this list gave; start again without it"));
    };
    let (mut assets, mut token) = (Vec::new(), token.to_owned());
    while let Some(&kind) = kinds.get(turn) {
        let room = page_size - assets.len() as i32;
        let (listed, next) = assets_at(face, parent, kind, room, token).await?;
        assets.extend(listed);
        token = next;
        turn += usize::from(token.is_empty());
        // Some clients stop at an empty page.
        if assets.len() >= page_size as usize || !(assets.is_empty() || token.is_empty()) {
            break;
        }
    }
    Ok((assets, if turn < kinds.len() { format!("{turn}.{token}") } else { String::new() }))
}

/// `name` is a resource name.
async fn asset_named(face: &Face, name: String) -> Result<Asset> {
    call!(face.get_asset(GetAssetRequest { name, ..GetAssetRequest::default() }))
}

/// Unity Catalog's lists hold all that its gets do.
async fn complete(face: &Face, listed: &mut Asset) -> Result<()> {
    if listed.partial {
        match asset_named(face, listed.name.clone()).await {
            Ok(whole) => *listed = whole,
            // One bad table must not hide the others. Null columns tell a client to get it.
            Err(_) if listed.kind().family() == AssetKind::Table => listed.columns_omitted = true,
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// `key` is where the reply holds its list.
pub async fn list(asked: Asked, key: &str, kinds: &[AssetKind]) -> Reply {
    let (face, parameters) = (&asked.face, &asked.parameters);
    let (schema, size) = (asked.parent_schema()?, asked.page_size()?);
    let catalog = catalog_named(face, &schema.catalog).await?;
    let kinds: Vec<AssetKind> = kinds.iter().map(|kind| kind_in(&catalog, *kind)).collect();
    let (mut assets, next) =
        page_across(face, &schema.to_string(), &kinds, size, &parameters.page_token).await?;
    if !parameters.omit_columns {
        for some in assets.chunks_mut(GETS_AT_ONCE) {
            let mut gets = Vec::new();
            for asset in some {
                gets.push(complete(face, asset));
            }
            try_join_all(gets).await?;
        }
    }
    let mut items = Vec::new();
    for mut asset in assets {
        asset.columns_omitted |= parameters.omit_columns;
        let mut shown = render::asset(&catalog, &asset);
        if parameters.omit_properties {
            shown["properties"] = serde_json::Value::Null;
        }
        items.push(shown);
    }
    page(key, items, next)
}

pub async fn get(asked: Asked, kind: AssetKind) -> Reply {
    let mut name = asked.asset(kind)?;
    let catalog = catalog_named(&asked.face, &name.schema.catalog).await?;
    name.kind = kind_in(&catalog, kind);
    let asset = asset_named(&asked.face, name.to_string()).await.map_err(|error| match error.code {
        Code::Unimplemented => {
            let message = format!("{} {} does not exist: {error}", kind.word(), name.full_name());
            Error::new(Code::NotFound, "NOT_FOUND", message)
        }
        _ => error,
    })?;
    Ok(Json(render::asset(&catalog, &asset)))
}

pub async fn list_tables(asked: Asked) -> Reply {
    list(asked, "tables", &[AssetKind::Table, AssetKind::View]).await
}

pub async fn get_table(asked: Asked) -> Reply {
    get(asked, AssetKind::Table).await
}

pub async fn list_volumes(asked: Asked) -> Reply {
    list(asked, "volumes", &[AssetKind::Volume]).await
}

pub async fn get_volume(asked: Asked) -> Reply {
    get(asked, AssetKind::Volume).await
}

pub async fn list_functions(asked: Asked) -> Reply {
    list(asked, "functions", &[AssetKind::Function]).await
}

pub async fn get_function(asked: Asked) -> Reply {
    get(asked, AssetKind::Function).await
}
