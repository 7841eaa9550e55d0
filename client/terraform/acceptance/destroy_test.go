package acceptance

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDataOutlivesDestroyUnlessForced(t *testing.T) {
	t.Parallel()
	rates := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/broken" || request.Header.Get("authorization") != "Bearer "+canary {
			reply.WriteHeader(http.StatusForbidden)
		}
		io.WriteString(reply, `[{"id": 1}]`)
	}))
	defer rates.Close()
	lake := newMetalake(t, "data")
	tables, tap := lake+"/catalogs/lake/schemas/finance/tables/", lake+"/taps/rates"
	w := newWorkspace(t, fixture(t, "data.tf"), object{"endpoint": rates.URL})
	w.env["TARN_METALAKE"] = "data"
	w.apply()

	// A tap is tested before it is enabled, and again when its endpoint changes.
	runToEnd(t, tap)
	w.set(object{"path": "broken"})
	w.fails("apply -auto-approve", "stays disabled because its test failed", "403")
	expect(t, get(t, "TapService/GetTap", tap), "enabled", "false")
	w.write("trigger.tf", `resource "tarn_ingestion" "files" {
	  name    = "files"
	  sources = [{ catalog = tarn_catalog.files.name }]
	}
	resource "tarn_schedule" "trigger" {
	  item      = tarn_ingestion.files.id
	  on_update = ["lake.finance.kept"]
	}`)
	w.set(object{"path": "mended"})
	w.applies(all("update", "tarn_tap.rates").and("create", "tarn_ingestion.files", "tarn_schedule.trigger"))
	expect(t, get(t, "TapService/GetTap", tap), "enabled", "true")
	w.write("trigger.tf", "")

	call(t, "PipelineService/LoadPipeline", object{"name": lake + "/pipelines/dropped", "file_name": "ids.csv", "last": true,
		"data": base64.StdEncoding.EncodeToString([]byte("id\n1\n"))})
	get(t, "AssetService/GetAsset", tables+"dropped")
	for _, catalog := range []string{"lake", "files", "models"} {
		call(t, "SchemaService/CreateSchema", object{"parent": lake + "/catalogs/" + catalog, "schema": object{"path": []string{"others"}}})
	}
	w.fails("destroy -auto-approve", "Cannot destroy "+lake+"/catalogs/lake/schemas/finance", "Cannot destroy "+lake+"/catalogs/files",
		"Cannot destroy "+lake+"/catalogs/models", "set force_destroy = true")
	get(t, "AssetService/GetAsset", tables+"kept")
	expectGone(t, "AssetService/GetAsset", tables+"dropped")
	expect(t, get(t, "CatalogService/GetCatalog", lake+"/catalogs/files"), "in_use", "true")

	w.set(object{"force": true})
	w.run("apply", "-auto-approve", "-target=tarn_schema.finance")
	w.run("destroy", "-auto-approve", "-target=tarn_schema.finance")
	expectGone(t, "SchemaService/GetSchema", lake+"/catalogs/lake/schemas/finance")
	w.run("apply", "-auto-approve", "-target=tarn_catalog.files", "-target=tarn_catalog.models")
	w.destroy()
	expect(t, call(t, "CatalogService/ListCatalogs", object{"parent": lake}), "catalogs", "[]")
}

func TestWhatOthersRegisteredBlocksDestroyUnlessForced(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `
		variable "database" {}
		variable "force" { default = false }
		resource "tarn_metalake" "it" {
		  name          = "registered"
		  force_destroy = var.force
		}
		resource "tarn_connection" "it" {
		  metalake      = tarn_metalake.it.id
		  name          = "shop"
		  provider_name = "sqlite"
		  properties    = { path = var.database }
		  force_destroy = true
		}
		resource "tarn_ingestion" "it" {
		  metalake = tarn_metalake.it.id
		  name     = "shop"
		  sources  = [{ connection_name = tarn_connection.it.name, catalog = "shop" }]
		}`, object{"database": shopDatabase(t)})
	const lake = "metalakes/registered"
	w.apply()
	runToEnd(t, lake+"/ingestions/shop")
	get(t, "CatalogService/GetCatalog", lake+"/catalogs/shop")
	call(t, "CatalogService/CreateCatalog", object{"parent": lake, "catalog_id": "lake", "catalog": object{"provider": "tarn"}})

	w.fails("destroy -auto-approve", "Cannot destroy "+lake+" ", "still has catalogs", "set force_destroy = true")
	expectGone(t, "CatalogService/GetCatalog", lake+"/catalogs/shop")
	expect(t, get(t, "CatalogService/GetCatalog", lake+"/catalogs/lake"), "in_use", "true")

	w.set(object{"force": true})
	w.apply()
	w.destroy()
	expectGone(t, "MetalakeService/GetMetalake", lake)
}

func TestDisablingDoesNotBlockThePlanThatEnables(t *testing.T) {
	t.Parallel()
	const config = `
		resource "tarn_metalake" "it" { name = "disabled" }
		resource "tarn_catalog" "it" {
		  metalake = tarn_metalake.it.name
		  name     = "models"
		  type     = "model"
		}
		resource "tarn_schema" "it" {
		  catalog       = tarn_catalog.it.id
		  name          = "ranking"
		  comment       = "first"
		  force_destroy = true
		}`
	w := newWorkspace(t, config, nil)
	w.apply()
	get(t, "MetalakeService/DisableMetalake", "metalakes/disabled")
	expectPhrases(t, w.plans(all("update", "tarn_metalake.it")), "Not refreshed")
	w.run("apply", "plan")

	w.write("main.tf", strings.Replace(config, "first", "second", 1))
	expectPhrases(t, w.plans(all("replace", "tarn_schema.it")), "Replacing with force_destroy", "A change to comment")
}
