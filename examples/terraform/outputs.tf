# Questions to Tarn.

data "tarn_catalog" "shop" {
  metalake = tarn_metalake.analytics.name
  name     = tarn_catalog.shop.name
}

data "tarn_schemas" "lake" {
  catalog    = tarn_catalog.lake.id
  depends_on = [tarn_schema.finance]
}

data "tarn_tables" "finance" {
  schema = tarn_schema.finance.id
}

data "tarn_asset" "supplier_feed" {
  name    = tarn_declared_asset.supplier_feed.id
  indexed = true
}

data "tarn_search" "confidential" {
  metalake   = tarn_metalake.analytics.name
  query      = "tag:confidential kind:table"
  depends_on = [tarn_tag_attachment.shop, tarn_lineage_edge.prices]
}

data "tarn_lineage" "price_list" {
  name      = tarn_lineage_edge.prices.to
  direction = "upstream"
}

output "summary" {
  value = {
    shop_provider       = data.tarn_catalog.shop.provider_name
    lake_schemas        = data.tarn_schemas.lake.schemas[*].full_name
    finance_tables      = data.tarn_tables.finance.tables[*].name
    feed_columns        = data.tarn_asset.supplier_feed.columns[*].name
    confidential_tables = sort(data.tarn_search.confidential.results[*].full_name)
    price_list_sources  = data.tarn_lineage.price_list.edges[*].from
  }
}

output "dashboard_token" {
  value     = tarn_api_key.dashboard.token
  sensitive = true
}
