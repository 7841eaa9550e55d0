//! Catalogs and schemas.

use axum::Json;
use futures::future::try_join_all;
use tarn_core::{Code, Result};
use tarn_proto::{
    Catalog, GetCatalogRequest, GetSchemaRequest, ListCatalogsRequest, ListSchemasRequest, Schema,
    names::CatalogName,
};

use super::{
    face::{Asked, GETS_AT_ONCE, Reply, page},
    render,
};
use crate::face::{Face, call};

pub async fn catalog_named(face: &Face, name: &CatalogName) -> Result<Catalog> {
    call!(face.get_catalog(GetCatalogRequest { name: name.to_string() }))
}

/// `name` is a resource name.
pub async fn schema_named(face: &Face, name: String) -> Result<Schema> {
    call!(face.get_schema(GetSchemaRequest { name, ..GetSchemaRequest::default() }))
}

pub async fn catalogs_at(face: &Face, page_size: i32, page_token: String) -> Result<(Vec<Catalog>, String)> {
    let page =
        call!(face.list_catalogs(ListCatalogsRequest { parent: face.parent(), page_size, page_token }))?;
    Ok((page.catalogs, page.next_page_token))
}

pub async fn schemas_at(
    face: &Face,
    parent: String,
    page_size: i32,
    page_token: String,
) -> Result<(Vec<Schema>, String)> {
    let page =
        call!(face.list_schemas(ListSchemasRequest { parent, page_size, page_token, ..Default::default() }))?;
    Ok((page.schemas, page.next_page_token))
}

/// Unity Catalog's lists hold all that its gets do.
async fn complete(face: &Face, listed: &mut Schema) -> Result<()> {
    if listed.partial {
        match schema_named(face, listed.name.clone()).await {
            Ok(whole) => *listed = whole,
            // A source can list a schema that it will not describe.
            Err(error) if matches!(error.code, Code::NotFound | Code::PermissionDenied) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub async fn list(asked: Asked) -> Reply {
    let (size, token) = (asked.page_size()?, asked.parameters.page_token.clone());
    let (catalogs, next) = catalogs_at(&asked.face, size, token).await?;
    page("catalogs", catalogs.iter().map(render::catalog).collect(), next)
}

pub async fn get(asked: Asked) -> Reply {
    let catalog = catalog_named(&asked.face, &asked.catalog()).await?;
    Ok(Json(render::catalog(&catalog)))
}

pub async fn list_schemas(asked: Asked) -> Reply {
    let (catalog, size, token) =
        (asked.parent_catalog()?, asked.page_size()?, asked.parameters.page_token.clone());
    let (mut schemas, next) = schemas_at(&asked.face, catalog.to_string(), size, token).await?;
    for some in schemas.chunks_mut(GETS_AT_ONCE) {
        let mut gets = Vec::new();
        for schema in some {
            gets.push(complete(&asked.face, schema));
        }
        try_join_all(gets).await?;
    }
    page("schemas", schemas.iter().map(|schema| render::schema(&catalog.catalog, schema)).collect(), next)
}

pub async fn get_schema(asked: Asked) -> Reply {
    let name = asked.schema()?;
    let schema = schema_named(&asked.face, name.to_string()).await?;
    Ok(Json(render::schema(&name.catalog.catalog, &schema)))
}
