package acceptance

import (
	"fmt"
	"testing"
)

// TestPostgres signs in to a real source with a write-only password, and leaves its data alone.
func TestPostgres(t *testing.T) {
	t.Parallel()
	postgres := realSource(t, "postgres")
	url := fmt.Sprintf("postgres://%v@%v:%v/postgres", postgres["user"], postgres["host"], postgres["port"])
	lake := newMetalake(t, "postgres")
	shop := lake + "/catalogs/shop"
	w := newWorkspace(t, `
		provider "tarn" { metalake = "postgres" }
		variable "url" {}
		variable "password" { ephemeral = true }
		resource "tarn_catalog" "shop" {
		  name                 = "shop"
		  provider_name        = "postgres"
		  properties           = { url = var.url }
		  secret_properties_wo = { password = var.password }
		}
		resource "tarn_connection" "it" {
		  name                 = "shared"
		  provider_name        = "postgres"
		  properties           = { url = var.url }
		  secret_properties_wo = { password = var.password }
		  force_destroy        = true
		}
		resource "tarn_ingestion" "it" {
		  name = "shop"
		  sources = [
		    { catalog = tarn_catalog.shop.name },
		    { catalog = "shared", connection_name = tarn_connection.it.name },
		    { catalog = "own", provider_name = "postgres", secret_properties_wo = { url = replace(var.url, "@", ":${urlencode(var.password)}@") } },
		  ]
		}
		resource "tarn_schema" "sales" {
		  catalog = tarn_catalog.shop.id
		  name    = "sales"
		  comment = "Orders"
		}`, object{"url": url, "password": postgres["password"]})
	w.apply()
	call(t, "AssetService/CreateAsset", object{"parent": shop + "/schemas/sales", "asset": object{
		"kind": "ASSET_KIND_TABLE", "short_name": "orders", "columns": []object{{"name": "id", "data_type": "bigint"}}}})
	runToEnd(t, lake+"/ingestions/shop")
	w.plansNothing()
	w.fails("destroy -auto-approve", "NOT_EMPTY", "set force_destroy = true")

	w.run("state", "rm", "tarn_schema.sales")
	w.destroy()
	expectGone(t, "CatalogService/GetCatalog", shop)
	call(t, "CatalogService/CreateCatalog", object{"parent": lake, "catalog_id": "again", "catalog": object{
		"provider": "postgres", "properties": object{"url": url, "password": postgres["password"]}}})
	get(t, "AssetService/GetAsset", lake+"/catalogs/again/schemas/sales/tables/orders")
}

// TestIceberg has nested schemas, to which the source adds a property. Its token is not the administrator's.
func TestIceberg(t *testing.T) {
	t.Parallel()
	lake := newMetalake(t, "iceberg")
	user := at(call(t, "IdentityService/CreateUser", object{"parent": lake, "user_id": "terraform"}), "name")
	call(t, "AccessService/SetOwner", object{"object": lake, "owner": user})
	const config = `
		provider "tarn" { metalake = "iceberg" }
		variable "uri" {}
		resource "tarn_catalog" "it" {
		  name          = "lake"
		  provider_name = "iceberg"
		  properties    = { uri = var.uri }
		}
		resource "tarn_schema" "outer" {
		  catalog    = tarn_catalog.it.id
		  name       = "sales"
		  comment    = "Orders"
		  properties = { tier = "gold" }
		}
		resource "tarn_schema" "inner" {
		  catalog = tarn_catalog.it.id
		  name    = "${tarn_schema.outer.name}.eu"
		}`
	w := newWorkspace(t, config, object{"uri": realSource(t, "iceberg")["uri"]})
	w.env["TARN_TOKEN"] = at(call(t, "IdentityService/CreateApiKey", object{"parent": user, "api_key_id": "ci"}), "token")
	w.apply()
	w.plansNothing()
	inner := get(t, "SchemaService/GetSchema", w.ids()["tarn_schema.inner"])
	expect(t, inner, "path", "[sales eu]", "properties.location", at(w.state()["tarn_schema.inner"], "storage_location"))
	w.importing(config).plans(changes{})
	w.destroy()
}
