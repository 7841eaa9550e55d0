package acceptance

import (
	"fmt"
	"os/exec"
	"testing"
)

func TestDataSources(t *testing.T) {
	t.Parallel()
	lake, database := newMetalake(t, "queries"), shopDatabase(t)
	call(t, "IngestionService/CreateIngestion", object{"parent": lake, "ingestion_id": "shop", "ingestion": object{
		"sources": []object{{"provider": "sqlite", "catalog": "shop", "properties": object{"path": database}, "tags": []string{"gold"}}}}})
	runToEnd(t, lake+"/ingestions/shop")
	// More than a page, and none of them in the index.
	const added = 1001
	script := "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript('BEGIN;' + ''.join(f'CREATE TABLE t{n} (id);' for n in range(%d)) + 'COMMIT')"
	must(t, exec.Command("python3", "-c", fmt.Sprintf(script, added), database).Run())

	w := newWorkspace(t, `
		provider "tarn" { metalake = "queries" }
		data "tarn_catalog" "it" { name = "shop" }
		data "tarn_schemas" "it" { catalog = "shop" }
		data "tarn_tables" "live" { schema = data.tarn_schemas.it.schemas[0].id }
		data "tarn_tables" "indexed" {
		  schema        = "shop.main"
		  indexed       = true
		  include_views = true
		}
		data "tarn_asset" "new" { name = "shop.main.t7" }
		data "tarn_asset" "view" {
		  name    = "shop.main.big_orders"
		  indexed = true
		}
		data "tarn_search" "all" { query = "orders" }
		data "tarn_search" "first" {
		  query = "orders"
		  limit = 1
		}
		data "tarn_lineage" "column" {
		  name      = "shop.main.orders"
		  column    = "id"
		  direction = "downstream"
		}
		data "tarn_lineage" "upstream" {
		  name      = "shop.main.orders"
		  direction = "upstream"
		}
		resource "tarn_tag_attachment" "given" {
		  tag    = "gold"
		  object = "shop.main.big_orders"
		}`, nil)
	w.apply()
	state := w.state()
	expect(t, state["data.tarn_catalog.it"], "type", "relational", "properties.read-only", "true", "connection_id", lake+"/connections/shop-shop")
	expect(t, state["data.tarn_schemas.it"], "schemas.0.path", "[main]", "schemas.1", "<nil>")
	if count := len(state["data.tarn_tables.live"]["tables"].([]any)); count != added+2 {
		t.Errorf("the live list has %d tables", count)
	}
	expect(t, state["data.tarn_tables.indexed"], "tables.0.name", "orders", "tables.2.kind", "view", "tables.3", "<nil>")
	expect(t, state["data.tarn_asset.new"], "kind", "table", "columns.0.name", "id")
	expect(t, state["data.tarn_asset.view"], "kind", "view", "tags", "[gold]", "id", lake+"/catalogs/shop/schemas/main/views/big_orders")
	expect(t, state["data.tarn_search.all"], "results.1.full_name", "shop.main.big_orders")
	expect(t, state["data.tarn_search.first"], "results.0.full_name", "shop.main.orders", "results.1", "<nil>")
	expect(t, state["data.tarn_lineage.column"], "nodes.1.columns", "[order_id]", "nodes.1.downstream_depth", "1", "edges.0.type", "view_of")
	expect(t, state["data.tarn_lineage.upstream"], "edges", "[]")

	// What an ingestion gives does not stand in for an attachment.
	w.write("main.tf", `resource "tarn_tag_attachment" "given" {
	  tag    = "metalakes/queries/tags/gold"
	  object = "metalakes/queries/catalogs/shop/schemas/main/tables/big_orders"
	}`)
	w.plansNothing()
	call(t, "TagService/DetachTags", object{"parent": lake, "tags": []string{"gold"}, "targets": []object{{"object": at(state["data.tarn_asset.view"], "id")}}})
	w.plans(all("create", "tarn_tag_attachment.given"))
}
