//! Views. Tarn has one SQL text for each.

use serde_json::json;
use tarn_proto::{Asset, Detail, Table, ViewDefinition};

use super::{
    Reply, assets,
    at::{At, LEVEL_SEPARATOR},
    refusal::unsupported,
    shown::{self, or_null},
    types,
};

fn reply(asset: &Asset) -> Reply {
    let view = asset.table().and_then(|table| table.view.clone()).unwrap_or_default();
    // Clients refuse a view in which either is empty.
    let dialect = if view.dialect.is_empty() { "unknown" } else { view.dialect.as_str() };
    let sql = if view.sql.trim().is_empty() {
        "-- The source does not show this view's SQL."
    } else {
        view.sql.as_str()
    };
    let mut shown = shown::asset(asset);
    shown["columns"] = asset.columns.iter().map(types::show_column).collect();
    shown["representations"] = json!([{"type": "sql", "dialect": dialect, "sql": sql}]);
    shown["defaultCatalog"] = or_null(&view.default_catalog);
    shown["defaultSchema"] = or_null(&view.default_schema_path.join(LEVEL_SEPARATOR));
    Ok(json!({"view": shown}))
}

pub async fn get(at: &At) -> Reply {
    reply(&assets::get(at).await?)
}

pub async fn create(at: &At) -> Reply {
    let (body, mut asset) = (at.body()?, assets::given(at)?);
    let representations = body.some_objects("representations")?;
    let &[representation] = representations.as_slice() else {
        return Err(unsupported("Tarn creates a view with only one of `representations`").into());
    };
    let default_schema: String = body.optional("defaultSchema")?;
    let view = ViewDefinition {
        sql: representation.text("sql")?,
        dialect: representation.word("dialect")?,
        default_catalog: body.optional("defaultCatalog")?,
        default_schema_path: default_schema.split_terminator(LEVEL_SEPARATOR).map(str::to_owned).collect(),
        dependencies: Vec::new(),
    };
    asset.columns = types::read_columns(body)?;
    asset.detail = Some(Detail::Table(Table { view: Some(view), ..Table::default() }));
    reply(&assets::create(at, asset).await?)
}

pub async fn alter(at: &At) -> Reply {
    let alterations = assets::common_alterations(at)?;
    assets::before_change(at).await?;
    reply(&assets::alter(at, alterations).await?)
}
