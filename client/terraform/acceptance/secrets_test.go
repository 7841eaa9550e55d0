package acceptance

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// TestWhenWriteOnlyValuesAreSent watches which token reaches a source.
func TestWhenWriteOnlyValuesAreSent(t *testing.T) {
	t.Parallel()
	var received atomic.Value
	source := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		received.Store(request.Header.Get("authorization"))
		reply.WriteHeader(http.StatusForbidden)
	}))
	defer source.Close()
	catalog := newMetalake(t, "rotation") + "/catalogs/lake"
	w := newWorkspace(t, `
		variable "uri" {}
		variable "token" { ephemeral = true }
		variable "revision" { default = 1 }
		variable "comment" { default = "" }
		resource "tarn_catalog" "it" {
		  metalake                     = "rotation"
		  name                         = "lake"
		  provider_name                = "iceberg"
		  comment                      = var.comment
		  properties                   = { uri = var.uri }
		  secret_properties            = { "extra.fs.s3a.secret.key" = sensitive("CANARY-7f3") }
		  secret_properties_wo         = { token = var.token }
		  secret_properties_wo_version = var.revision
		}`, object{"uri": source.URL})
	log := filepath.Join(w.folder, "trace.log")
	w.env["TF_LOG_PROVIDER"], w.env["TF_LOG_PATH"] = "trace", log
	step := func(token string, variables object, saved string) {
		t.Helper()
		w.set(variables)
		w.set(object{"token": canary + token})
		w.apply()
		received.Store("")
		get(t, "CatalogService/TestCatalog", catalog)
		if received.Load() != "Bearer "+canary+saved {
			t.Errorf("after applying %s the source got %q, not %s", token, received.Load(), saved)
		}
	}
	step("first", nil, "first")
	step("second", object{"comment": "changed"}, "first")
	step("third", object{"revision": 2}, "third")
	step("fourth", object{"uri": source.URL + "/moved"}, "fourth")
	call(t, "CatalogService/UpdateCatalog", object{"catalog": object{"name": catalog, "properties": object{"token": "outside"}}})
	step("fifth", nil, "fifth")
	w.plansNothing()

	logged, err := os.ReadFile(log)
	must(t, err)
	if len(logged) == 0 || strings.Contains(string(logged), canary) || strings.Contains(w.stateFile(), canary+"fifth") {
		t.Error("the log is empty, or it or the state holds a secret")
	}
}

func TestImportOfWhatAFileMade(t *testing.T) {
	t.Parallel()
	source := httptest.NewServer(http.NotFoundHandler())
	defer source.Close()
	lake := newMetalake(t, "imported")
	call(t, "IngestionService/CreateIngestion", object{"parent": lake, "ingestion_id": "eu.lake", "ingestion": object{
		"schedule": object{"interval": "8640000s"},
		"sources": []object{{"provider": "iceberg", "catalog": "eu.lake", "filter": object{"include": []string{"b", "a"}},
			"properties": object{"uri": source.URL + "/", "token": canary, "page_size": "7"}}}}})
	call(t, "PolicyService/CreatePolicy", object{"parent": lake, "policy_id": "p", "policy": object{"type": "POLICY_TYPE_CUSTOM", "content": `{ "b": 1, "a": 2 }`}})
	w := newWorkspace(t, `
		provider "tarn" { metalake = "imported" }
		variable "uri" {}
		variable "token" { sensitive = true }
		resource "tarn_ingestion" "it" {
		  name = "eu.lake"
		  sources = [{
		    provider_name     = "iceberg"
		    catalog           = "eu.lake"
		    include           = ["a", "b"]
		    properties        = { uri = var.uri, page_size = 7 }
		    secret_properties = { token = var.token }
		  }]
		}
		resource "tarn_schedule" "it" {
		  item     = tarn_ingestion.it.id
		  interval = "100d"
		}
		resource "tarn_policy" "it" {
		  name    = "p"
		  type    = "custom"
		  content = jsonencode({ a = 2, b = 1 })
		}
		resource "tarn_tag" "careless" {
		  name       = "careless"
		  properties = { password = "in plain sight" }
		}
		import {
		  to = tarn_ingestion.it
		  id = "metalakes/imported/ingestions/eu.lake"
		}
		import {
		  to = tarn_policy.it
		  id = "metalakes/imported/policies/p"
		}`, object{"uri": source.URL + "/", "token": canary})
	w.run("import", "tarn_schedule.it", lake+"/ingestions/eu%2Elake/schedule")
	// The one write is that of the secret, which cannot be read. It must not take the schedule away.
	w.plans(all("update", "tarn_ingestion.it").and("create", "tarn_tag.careless"))
	expectPhrases(t, w.run("apply", "plan"), "A secret shows in plans", `properties["password"]`)
	w.plansNothing()
}
