# Every kind of resource. `edited` changes whatever can change in place, and `suffix` renames.
variable "edited" { default = false }
variable "suffix" { default = "" }
variable "database" {}
variable "endpoint" {}
variable "password" {
  ephemeral = true
  sensitive = true
}

locals {
  lake    = tarn_metalake.it.name
  comment = var.edited ? "second" : "first"
}

resource "tarn_metalake" "it" {
  name       = "every thing${var.suffix}"
  comment    = local.comment
  properties = var.edited ? {} : { team = "data" }
}

resource "tarn_secret" "it" {
  metalake  = local.lake
  name      = "warehouse"
  comment   = local.comment
  values_wo = var.edited ? { token = var.password, other = var.password } : { token = var.password }
}

resource "tarn_connection" "it" {
  metalake             = local.lake
  name                 = "unity"
  provider_name        = "unitycatalog"
  properties           = { host = "${var.endpoint}/", page_size = var.edited ? 20 : 10 }
  secret_properties_wo = { token = var.password }
}

resource "tarn_catalog" "unity" {
  metalake        = local.lake
  name            = "eu.lake${var.suffix}"
  connection_name = tarn_connection.it.id
  comment         = local.comment
  properties      = {}
}

resource "tarn_catalog" "iceberg" {
  metalake      = local.lake
  name          = "iceberg"
  provider_name = "iceberg"
  in_use        = var.edited
  properties    = { uri = var.endpoint, token = "$${secret:${tarn_secret.it.name}.token}" }
}

resource "tarn_catalog" "shop" {
  metalake      = local.lake
  name          = "shop"
  provider_name = "sqlite"
  properties    = { path = var.database }
}

resource "tarn_catalog" "managed" {
  metalake      = local.lake
  name          = "lake${var.suffix}"
  provider_name = "tarn"
}

resource "tarn_schema" "it" {
  catalog    = tarn_catalog.managed.id
  name       = "`Sales.EU`"
  comment    = "fixed"
  properties = var.edited ? { tier = "gold" } : { draft = "yes" }
}

resource "tarn_label" "it" {
  metalake = local.lake
  name     = "Markets${var.suffix}"
}

resource "tarn_ingestion" "it" {
  metalake = local.lake
  name     = "shop"
  label    = tarn_label.it.id
  sources = [{
    catalog             = tarn_catalog.shop.name
    exclude             = var.edited ? ["_tmp$", "_old$"] : ["_tmp$"]
    tags                = ["z", "a", "kind:$${table_type}"]
    include_models      = var.edited
    hold_removals_above = 0.3
    external_links      = [{ name = "Wiki", url = "https://wiki.example/" }]
  }]
}

resource "tarn_ingestion" "unity" {
  metalake = local.lake
  name     = "unity"
  sources = [
    { connection_name = tarn_connection.it.name, catalog_prefix = "a_", exclude_catalogs = [] },
    {
      provider_name        = "iceberg"
      catalog              = "other"
      properties           = { uri = "${var.endpoint}/${local.comment}" }
      secret_properties_wo = { token = var.password }
    },
  ]
}

resource "tarn_schedule" "ingestion" {
  item      = tarn_ingestion.it.id
  interval  = var.edited ? null : "300d12h"
  cron      = var.edited ? "0 0 0 1 1 ? 2099" : null
  time_zone = var.edited ? "Europe/Berlin" : null
}

resource "tarn_pipeline" "it" {
  metalake             = local.lake
  name                 = "rates"
  label                = var.edited ? null : tarn_label.it.name
  fields               = [{ name = "id", type = "bigint", required = true }, { name = "rate", type = "double" }]
  rules                = var.edited ? [] : [{ sql = "rate > 0" }]
  transform            = var.edited ? { sql = "SELECT id FROM records" } : null
  mode                 = var.edited ? "UPSERT" : null
  key_columns          = var.edited ? ["id"] : null
  max_rejected_rows    = var.edited ? null : 0
  max_rejected_percent = 100 / 3
  file_options         = { delimiter = ";", skip_lines = 0, column_types = { id = "string" } }
  destination          = { delta = { table = "General.default.rates" } }
}

resource "tarn_tap" "it" {
  metalake      = local.lake
  name          = "rates.v1"
  label         = tarn_label.it.name
  script        = var.edited ? null : "def fetch():\n    return [{'id': 1}]\n"
  endpoint      = var.edited ? var.endpoint : null
  secret        = tarn_secret.it.name
  pipeline      = tarn_pipeline.it.id
  upstream_taps = var.edited ? null : []
  parameters = {
    since = { text = "{{TODAY}}" }
    ids   = { list = var.edited ? ["9"] : ["9", "7"] }
    codes = { column = { table = "places", column = "code" } }
  }
}

resource "tarn_flow" "it" {
  schema = tarn_schema.it.id
  name   = "totals${var.suffix}"
  label  = tarn_label.it.name
  yaml   = "nodes:\n  - {id: one, sql: SELECT ${var.edited ? 2 : 1} AS n}\n  - {id: save, inputs: [one], write: {table: totals}}\n"
}

resource "tarn_schedule" "flow" {
  item   = tarn_flow.it.id
  preset = var.edited ? "weekly" : "daily"
  paused = true
}

resource "tarn_tag" "it" {
  metalake   = local.lake
  name       = "pii, strict${var.suffix}"
  properties = { level = local.comment }
}

resource "tarn_tag_attachment" "schema" {
  tag    = tarn_tag.it.id
  object = tarn_schema.it.id
}

resource "tarn_tag_attachment" "column" {
  tag    = tarn_tag.it.id
  object = tarn_declared_asset.feed.id
  column = "sku"
}

resource "tarn_policy" "it" {
  metalake = local.lake
  name     = "described${var.suffix}"
  type     = "require_description"
  content  = jsonencode({ min_length = var.edited ? 20 : 10 })
  kinds    = ["view", "table"]
  disabled = var.edited
}

resource "tarn_policy_attachment" "it" {
  policy = tarn_policy.it.id
  object = tarn_catalog.managed.id
}

resource "tarn_user" "loader" {
  metalake        = local.lake
  name            = "loader"
  service_account = true
  comment         = local.comment
}

resource "tarn_user" "person" {
  metalake = local.lake
  name     = "analyst@example.com"
  disabled = var.edited
}

resource "tarn_group" "it" {
  metalake = local.lake
  name     = "analysts"
  members  = var.edited ? [tarn_user.loader.id] : [tarn_user.person.name]
}

resource "tarn_api_key" "it" {
  user        = tarn_user.loader.id
  name        = "ci"
  privileges  = ["USE_SCHEMA", "use_catalog"]
  expire_time = "2099-01-01T01:00:00.5+01:00"
}

resource "tarn_role" "it" {
  metalake = local.lake
  name     = "reader"
  comment  = local.comment
}

resource "tarn_grant" "allow" {
  role       = tarn_role.it.id
  object     = tarn_catalog.managed.id
  privileges = var.edited ? ["USE_SCHEMA", "USE_CATALOG"] : ["ALL"]
}

resource "tarn_grant" "deny" {
  role       = tarn_role.it.id
  object     = "${tarn_catalog.shop.id}/schemas/main/tables/ORDERS"
  effect     = "deny"
  privileges = ["SELECT_TABLE"]
}

resource "tarn_role_assignment" "it" {
  role   = tarn_role.it.id
  holder = tarn_group.it.id
}

resource "tarn_declared_asset" "feed" {
  schema           = "${tarn_catalog.shop.id}/schemas/partners"
  name             = "feed"
  comment          = local.comment
  owner            = "suppliers"
  storage_location = "s3://feeds/daily/"
  columns          = [{ name = "sku", type = "text", nullable = false }, { name = "price", type = "real", comment = "net" }]
}

# Discovery finds this one too, with other columns.
resource "tarn_declared_asset" "found" {
  schema  = "${tarn_catalog.shop.id}/schemas/main"
  kind    = "view"
  name    = "big_orders"
  columns = [{ name = "order_id", type = "number" }]
}

resource "tarn_lineage_edge" "it" {
  from    = tarn_declared_asset.feed.id
  to      = tarn_declared_asset.found.id
  columns = [{ from = var.edited ? "price" : "sku", to = "order_id" }]
}
