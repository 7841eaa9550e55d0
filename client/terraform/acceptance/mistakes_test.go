package acceptance

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
)

func TestMistakesAreFoundWithoutAServer(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `
		resource "tarn_schedule" "it" {
		  item     = "nightly"
		  interval = "soon"
		  preset   = "yearly"
		}
		resource "tarn_label" "it" { name = "Market data" }
		resource "tarn_tag" "it" {
		  name       = ""
		  properties = { level = null }
		}
		resource "tarn_grant" "it" {
		  role       = "metalakes/default/tags/reader"
		  object     = "shop..orders"
		  privileges = ["SELECT"]
		}
		resource "tarn_grant" "empty" {
		  role       = "reader"
		  object     = "shop"
		  privileges = []
		}
		resource "tarn_ingestion" "it" {
		  name    = "it"
		  sources = [{ properties = { token = "a" }, secret_properties = { token = "b" } }]
		}
		data "tarn_tables" "it" { schema = "main" }`, nil)
	w.fails("validate",
		`item: "nightly" is not an id`, `"soon" is not whole seconds`, `"yearly" is not one of hourly, daily`,
		"exactly one of these must be set: interval, cron", `"Market data" cannot be a label`, "name: it cannot be empty",
		`properties["level"]: it cannot be null`, "is not an id like metalakes/…/roles/NAME", `"shop..orders" is not a dotted name`,
		`"SELECT" is not one of ALL`, "privileges: it cannot be empty", `sources[0]: "token" is in both`, "CATALOG.SCHEMA")
}

func TestRefusalsNameTheirCause(t *testing.T) {
	t.Parallel()
	lake := newMetalake(t, "refusals")
	call(t, "TagService/CreateTag", object{"parent": lake, "tag_id": "taken"})
	call(t, "IngestionService/CreateIngestion", object{"parent": lake, "ingestion_id": "shop", "ingestion": object{
		"schedule": object{"preset": "SCHEDULE_PRESET_WEEKLY", "paused": true},
		"sources":  []object{{"provider": "sqlite", "catalog": "shop", "properties": object{"path": shopDatabase(t)}}}}})
	w := newWorkspace(t, `
		resource "tarn_tag" "fine" { name = "fine" }
		resource "tarn_tag" "taken" { name = "taken" }
		resource "tarn_catalog" "it" {
		  name          = "it"
		  provider_name = "postgress"
		}
		resource "tarn_schedule" "it" {
		  item   = "metalakes/refusals/ingestions/shop"
		  preset = "daily"
		}`, nil)
	w.env["TARN_METALAKE"] = "refusals"
	w.fails("apply -auto-approve", "ALREADY_EXISTS", "Did you mean `postgres`", "schedule exists already; import it")
	w.fails("import tarn_tag.taken taken", "is not an id like metalakes/METALAKE/tags/NAME")
	w.fails("import tarn_tag.taken "+lake+"/tags/missing", "non-existent")

	// Neither a wrong token nor something that is not Tarn may pass for a deletion.
	w.env["TARN_TOKEN"] = canary
	w.fails("plan", "Cannot read "+lake+"/tags/fine", "TOKEN_INVALID")
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	w.env["TARN_URL"] = stranger.URL
	w.fails("plan", "the call to "+stranger.URL+" failed")
	w.env["TARN_URL"] = "ftp://user:" + canary + "@" + stranger.Listener.Addr().String()
	w.fails("plan", "must be http://HOST:PORT or https://HOST:PORT")
}

func TestAnotherDefaultMetalakeMovesResources(t *testing.T) {
	t.Parallel()
	old, _ := newMetalake(t, "old"), newMetalake(t, "new")
	w := newWorkspace(t, `
		resource "tarn_catalog" "it" {
		  name = "models"
		  type = "model"
		}
		resource "tarn_schema" "it" {
		  catalog = tarn_catalog.it.name
		  name    = "ranking"
		}`, nil)
	w.env["TARN_METALAKE"] = "old"
	w.apply()
	w.env["TARN_METALAKE"] = "new"
	w.applies(all("replace", "tarn_catalog.it", "tarn_schema.it"))
	expectGone(t, "CatalogService/GetCatalog", old+"/catalogs/models")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, `resource "tarn_tag" "it" { name = "pii" }`, nil)
	// Go's test server has a self-signed certificate for 127.0.0.1.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	certificate := filepath.Join(w.folder, "cert.pem")
	url, stop, err := startServer(t.TempDir(), "--tls-cert", certificate, "--tls-key", filepath.Join(w.folder, "key.pem"))
	must(t, err)
	defer stop()

	w.env["TARN_URL"] = url
	w.fails("apply -auto-approve", "unknown authority")
	w.env["TARN_CA_CERT"] = certificate
	w.apply()
	expect(t, w.state()["tarn_tag.it"], "id", "metalakes/default/tags/pii")
}
