//! Catalogs, and trying their connections.

use serde_json::{Value, json};
use tarn_core::{Code, Error, Result};
use tarn_proto::{
    Catalog, CatalogType, ConnectionStatus, CreateCatalogRequest, DeleteCatalogRequest,
    DisableCatalogRequest, EnableCatalogRequest, GetCatalogRequest, ListCatalogsRequest,
    RenameCatalogRequest, TestCatalogRequest, UpdateCatalogRequest,
    names::{Collection, last_part},
};

use super::{
    Refusal, Reply,
    at::{At, all, peek},
    refusal::already_exists,
    shown,
    updates::Edits,
};
use crate::face::{call, invalid};

const TYPE_PREFIX: &str = "CATALOG_TYPE_";

fn show(catalog: &Catalog) -> Value {
    let name = last_part(&catalog.name);
    let mut shown = shown::described(&name, &catalog.comment, &catalog.properties, catalog.audit.as_ref());
    shown["type"] =
        json!(catalog.r#type().as_str_name().trim_start_matches(TYPE_PREFIX).to_ascii_lowercase());
    shown["provider"] = json!(catalog.provider);
    shown
}

/// Also gives its name.
fn given(at: &At) -> Result<(String, Catalog)> {
    let body = at.body()?;
    let (name, word) = (body.text("name")?, body.text("type")?.to_ascii_uppercase());
    let kind = CatalogType::from_str_name(&format!("{TYPE_PREFIX}{word}"))
        .filter(|kind| *kind != CatalogType::Unspecified)
        .ok_or_else(|| invalid("`type` is relational, fileset, messaging or model"))?;
    let catalog = Catalog {
        r#type: kind.into(),
        provider: body.optional("provider")?,
        comment: body.optional("comment")?,
        properties: body.optional("properties")?,
        ..Catalog::default()
    };
    Ok((name, catalog))
}

pub async fn list(at: &At) -> Reply {
    let catalogs = all!(at.list_catalogs(ListCatalogsRequest { parent: at.parent() }).catalogs)?;
    if at.flag("details")? {
        return Ok(json!({"catalogs": catalogs.iter().map(show).collect::<Value>()}));
    }
    Ok(shown::identifiers(&[at.metalake.as_str()], catalogs.iter().map(|catalog| last_part(&catalog.name))))
}

pub async fn get(at: &At) -> Reply {
    let catalog = call!(at.get_catalog(GetCatalogRequest { name: at.catalog().to_string() }))?;
    Ok(json!({"catalog": show(&catalog)}))
}

pub async fn create(at: &At) -> Reply {
    let (catalog_id, catalog) = given(at)?;
    let request = CreateCatalogRequest { parent: at.parent(), catalog_id, catalog: Some(catalog) };
    let created = call!(at.create_catalog(request))?;
    Ok(json!({"catalog": show(&created)}))
}

pub async fn alter(at: &At) -> Reply {
    let (name, edits, mut altered) = (at.catalog().to_string(), Edits::of(at)?, Catalog::default());
    if let Some(mask) = edits.mask() {
        let (comment, properties) = (edits.comment.unwrap_or_default(), edits.set);
        let catalog = Some(Catalog { name: name.clone(), comment, properties, ..Catalog::default() });
        altered = call!(at.update_catalog(UpdateCatalogRequest { catalog, update_mask: Some(mask) }))?;
    }
    if let Some(new_catalog_id) = edits.new_name {
        let request = RenameCatalogRequest { name, new_catalog_id, etag: altered.etag };
        altered = call!(at.rename_catalog(request))?;
    }
    Ok(json!({"catalog": show(&altered)}))
}

pub async fn set_in_use(at: &At) -> Reply {
    let (name, in_use) = (at.catalog().to_string(), at.body()?.required::<bool>("inUse")?);
    let outcome = if in_use {
        call!(at.enable_catalog(EnableCatalogRequest { name }))
    } else {
        call!(at.disable_catalog(DisableCatalogRequest { name }))
    };
    match outcome {
        // In Gravitino, disabling twice is no error.
        Err(error) if error.reason != "CATALOG_DISABLED" => Err(error.into()),
        _ => Ok(json!({})),
    }
}

pub async fn delete(at: &At) -> Reply {
    let request = DeleteCatalogRequest {
        name: at.catalog().to_string(),
        force: at.flag("force")?,
        etag: String::new(),
    };
    at.dropped(call!(at.delete_catalog(request))).await
}

async fn try_new(at: &At) -> Result<ConnectionStatus> {
    let (own_name, catalog) = given(at)?;
    let name = Collection::Catalogs.name(&at.metalake, &own_name);
    let status = call!(at.test_catalog(TestCatalogRequest { name: name.clone(), catalog: Some(catalog) }))?;
    if peek!(at.get_catalog(GetCatalogRequest { name })).is_ok() {
        return Err(already_exists(format!("catalog {own_name} already exists")));
    }
    Ok(status)
}

/// With updates, it tries the settings that they would lead to, and saves nothing.
async fn try_saved(at: &At) -> Result<ConnectionStatus> {
    let (name, mut catalog) = (at.catalog().to_string(), None);
    if at.has_body() {
        let Edits { set, removed, .. } = Edits::of(at)?;
        let mut edited = call!(at.get_catalog(GetCatalogRequest { name: name.clone() }))?;
        edited.properties.retain(|key, _| !removed.contains(key));
        edited.properties.extend(set);
        catalog = Some(edited);
    }
    call!(at.test_catalog(TestCatalogRequest { name, catalog }))
}

/// A test that fails is a successful reply that holds the error.
async fn verdict(at: &At, tried: Result<ConnectionStatus>) -> Reply {
    let error = match tried {
        Ok(status) if status.ok => return Ok(json!({})),
        Ok(status) => Error::new(Code::Unavailable, "SOURCE_UNAVAILABLE", status.message),
        Err(error)
            if matches!(error.code, Code::PermissionDenied | Code::Unauthenticated | Code::Internal) =>
        {
            return Err(error.into());
        }
        Err(error) => error,
    };
    Ok(Refusal::from(error).completed(at).await.into_body())
}

pub async fn test_new(at: &At) -> Reply {
    verdict(at, try_new(at).await).await
}

pub async fn test_saved(at: &At) -> Reply {
    verdict(at, try_saved(at).await).await
}
