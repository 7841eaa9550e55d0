# What holds data, and so must survive a careless destroy.
variable "force" { default = false }
variable "endpoint" {}
variable "path" { default = "rates" }

resource "tarn_catalog" "lake" {
  name          = "lake"
  provider_name = "tarn"
  force_destroy = var.force
}

resource "tarn_catalog" "files" {
  name          = "files"
  type          = "fileset"
  force_destroy = var.force
}

resource "tarn_catalog" "models" {
  name          = "models"
  type          = "model"
  force_destroy = var.force
}

resource "tarn_schema" "finance" {
  catalog       = tarn_catalog.lake.name
  name          = "finance"
  force_destroy = var.force
}

resource "tarn_pipeline" "kept" {
  name        = "kept"
  destination = { delta = { table = "lake.${tarn_schema.finance.name}.kept" } }
}

resource "tarn_pipeline" "dropped" {
  name          = "dropped"
  destination   = { delta = { table = "lake.${tarn_schema.finance.name}.dropped" } }
  force_destroy = true
}

resource "tarn_secret" "rates" {
  name      = "rates"
  values_wo = { endpoint_token = "CANARY-7f3" }
}

resource "tarn_tap" "rates" {
  name     = "rates"
  endpoint = "${var.endpoint}/${var.path}"
  secret   = tarn_secret.rates.name
  pipeline = tarn_pipeline.kept.name
  enabled  = true
}

resource "tarn_schedule" "rates" {
  item     = tarn_tap.rates.id
  interval = "365d"
}
