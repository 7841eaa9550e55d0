package acceptance

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExample(t *testing.T) {
	t.Parallel()
	// It stands where the database would, and could answer none of its calls.
	source := httptest.NewServer(http.NotFoundHandler())
	defer source.Close()
	w := emptyWorkspace(t)
	files, err := filepath.Glob("../../../examples/terraform/*.tf")
	must(t, err)
	for _, file := range files {
		config, err := os.ReadFile(file)
		must(t, err)
		w.write(filepath.Base(file), string(config))
	}
	w.set(object{"shop_url": strings.Replace(source.URL, "http://", "postgres://reader@", 1) + "/shop", "shop_password": canary, "rates_token": canary})

	w.run("init")
	w.apply()
	w.plansNothing()
	expectEveryKind(w, "data_source_schemas", "data.")
	state := w.state()
	expect(t, state["output.summary"]["value"],
		"shop_provider", "jdbc-postgresql", "lake_schemas", "[lake.finance]", "finance_tables", "[]", "feed_columns", "[sku contact]",
		"confidential_tables", "[shop.partners.price_list shop.partners.supplier_feed]", "price_list_sources", "[shop.partners.supplier_feed]")
	seen := try(t, at(state["output.dashboard_token"], "value"), "CatalogService/ListCatalogs", object{"parent": "metalakes/analytics"})
	expect(t, seen, "catalogs.0.name", "metalakes/analytics/catalogs/lake", "catalogs.1", "<nil>")

	w.destroy()
	expectGone(t, "MetalakeService/GetMetalake", "metalakes/analytics")
}
