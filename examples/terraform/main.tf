# A data team's metalake. docs/terraform.md says how to install the provider. Then:
#   export TARN_TOKEN=... TF_VAR_shop_password=... TF_VAR_rates_token=...
#   terraform init
#   terraform apply -var shop_url=postgres://reader@db.example.com/shop
# Applying contacts no source. `tarn --metalake analytics run start shop` discovers the database.

terraform {
  required_version = ">= 1.11"
  required_providers {
    tarn = { source = "terraform.local/tarn/tarn" }
  }
}

provider "tarn" {}

variable "shop_url" {
  description = "The shop's PostgreSQL database, without a password."
  type        = string
}

variable "shop_password" {
  type      = string
  ephemeral = true
  sensitive = true
}

variable "rates_token" {
  description = "The bearer token of the exchange rates' endpoint."
  type        = string
  ephemeral   = true
  sensitive   = true
}

resource "tarn_metalake" "analytics" {
  name    = "analytics"
  comment = "The data team's"
}

resource "tarn_connection" "shop" {
  metalake      = tarn_metalake.analytics.name
  name          = "shop"
  provider_name = "postgres"
  properties    = { url = var.shop_url }

  secret_properties_wo         = { password = var.shop_password }
  secret_properties_wo_version = 1
}

resource "tarn_catalog" "shop" {
  metalake        = tarn_metalake.analytics.name
  name            = "shop"
  connection_name = tarn_connection.shop.name
  properties      = { read-only = "true" }
}

resource "tarn_ingestion" "shop" {
  metalake = tarn_metalake.analytics.name
  name     = "shop"
  sources = [{
    catalog = tarn_catalog.shop.name
    exclude = ["_tmp$"]
  }]
}

resource "tarn_schedule" "nightly" {
  item      = tarn_ingestion.shop.id
  cron      = "30 2 * * *"
  time_zone = "Europe/Berlin"
  paused    = true # until the first run has been checked
}

resource "tarn_declared_asset" "supplier_feed" {
  schema  = "${tarn_catalog.shop.id}/schemas/partners"
  name    = "supplier_feed"
  comment = "Arrives by SFTP"
  columns = [
    { name = "sku", type = "text", nullable = false },
    { name = "contact", type = "text" },
  ]
}

resource "tarn_declared_asset" "price_list" {
  schema  = "${tarn_catalog.shop.id}/schemas/partners"
  name    = "price_list"
  columns = [{ name = "item", type = "text" }]
}

resource "tarn_lineage_edge" "prices" {
  from    = tarn_declared_asset.supplier_feed.id
  to      = tarn_declared_asset.price_list.id
  columns = [{ from = "sku", to = "item" }]
}
