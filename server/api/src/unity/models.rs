//! Registered models and their versions.

use axum::Json;
use serde_json::Value;
use tarn_core::Result;
use tarn_proto::{AssetKind, Catalog, GetModelVersionRequest, GetProviderRequest, ListModelVersionsRequest};

use super::{
    assets::{self, assets_at},
    catalogs::{catalogs_at, schemas_at},
    face::{Asked, Reply, page},
    render,
};
use crate::face::{Face, PAGE_SIZE, all_pages, call};

const LIST_KEY: &str = "registered_models";

async fn may_hold_models(face: &Face, catalog: &Catalog) -> Result<bool> {
    let name = format!("providers/{}", catalog.provider);
    let provider = call!(face.get_provider(GetProviderRequest { name }))?;
    Ok(catalog.in_use && provider.assets.iter().any(|held| held.kind() == AssetKind::Model))
}

async fn every_model(face: &Face) -> Result<Vec<Value>> {
    let mut shown = Vec::new();
    for catalog in all_pages(|token| catalogs_at(face, PAGE_SIZE, token)).await? {
        if !may_hold_models(face, &catalog).await? {
            continue;
        }
        for schema in all_pages(|token| schemas_at(face, catalog.name.clone(), PAGE_SIZE, token)).await? {
            let models =
                all_pages(|token| assets_at(face, &schema.name, AssetKind::Model, PAGE_SIZE, token)).await?;
            shown.extend(models.iter().map(|model| render::asset(&catalog, model)));
        }
    }
    Ok(shown)
}

/// Without a catalog and a schema, it lists the models of every catalog in one page.
pub async fn list(asked: Asked) -> Reply {
    if asked.parameters.catalog_name.is_empty() && asked.parameters.schema_name.is_empty() {
        return page(LIST_KEY, every_model(&asked.face).await?, String::new());
    }
    assets::list(asked, LIST_KEY, &[AssetKind::Model]).await
}

pub async fn get(asked: Asked) -> Reply {
    assets::get(asked, AssetKind::Model).await
}

pub async fn list_versions(asked: Asked) -> Reply {
    let (face, model) = (&asked.face, asked.asset(AssetKind::Model)?);
    let (page_size, page_token) = (asked.page_size()?, asked.parameters.page_token.clone());
    let request = ListModelVersionsRequest { parent: model.to_string(), page_size, page_token };
    let listed = call!(face.list_model_versions(request))?;
    let versions =
        listed.model_versions.iter().map(|version| render::model_version(&model, version)).collect();
    page("model_versions", versions, listed.next_page_token)
}

/// By its number or an alias.
pub async fn get_version(asked: Asked) -> Reply {
    let (face, model) = (&asked.face, asked.asset(AssetKind::Model)?);
    let request = GetModelVersionRequest { name: model.model_version(&asked.version) };
    let version = call!(face.get_model_version(request))?;
    Ok(Json(render::model_version(&model, &version)))
}
