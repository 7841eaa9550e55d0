# Tables that Tarn manages, and what fills them.

resource "tarn_catalog" "lake" {
  metalake      = tarn_metalake.analytics.name
  name          = "lake"
  provider_name = "tarn"
}

resource "tarn_schema" "finance" {
  catalog = tarn_catalog.lake.id
  name    = "finance"
}

resource "tarn_label" "markets" {
  metalake = tarn_metalake.analytics.name
  name     = "Markets"
}

resource "tarn_secret" "rates" {
  metalake = tarn_metalake.analytics.name
  name     = "rates"

  values_wo         = { endpoint_token = var.rates_token }
  values_wo_version = 1
}

resource "tarn_pipeline" "rates" {
  metalake = tarn_metalake.analytics.name
  name     = "rates"
  label    = tarn_label.markets.name
  fields = [
    { name = "currency", type = "string", required = true },
    { name = "rate", type = "double" },
  ]
  rules       = [{ sql = "rate > 0" }]
  mode        = "upsert"
  key_columns = ["currency"]
  destination = { delta = { table = "${tarn_catalog.lake.name}.${tarn_schema.finance.name}.rates" } }
}

resource "tarn_tap" "rates" {
  metalake   = tarn_metalake.analytics.name
  name       = "rates"
  label      = tarn_label.markets.name
  endpoint   = "https://rates.example.com/latest"
  parameters = { base = { text = "EUR" } }
  secret     = tarn_secret.rates.name
  pipeline   = tarn_pipeline.rates.name
  enabled    = false # true has apply test the endpoint first
}

resource "tarn_flow" "inverse_rates" {
  schema = tarn_schema.finance.id
  name   = "inverse_rates"
  yaml   = <<-YAML
    nodes:
      - id: rates
        read: rates
      - id: inverse
        inputs: [rates]
        sql: SELECT currency, 1 / rate AS rate FROM rates
      - id: save
        inputs: [inverse]
        write: {table: inverse_rates, mode: overwrite}
  YAML
}
