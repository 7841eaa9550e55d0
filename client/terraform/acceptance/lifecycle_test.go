package acceptance

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

// TestEveryResource takes one configuration through its whole life. Each step needs those before it.
func TestEveryResource(t *testing.T) {
	t.Parallel()
	// No source is asked, but the settings must name one.
	source := httptest.NewServer(http.NotFoundHandler())
	defer source.Close()
	config := fixture(t, "everything.tf")
	w := newWorkspace(t, config, object{"database": shopDatabase(t), "endpoint": source.URL, "password": canary})

	w.apply()
	w.plansNothing()
	expectEveryKind(w, "resource_schemas", "")
	if strings.Contains(w.stateFile(), canary) {
		t.Error("the state holds a write-only secret")
	}

	imported := w.importing(config)
	imported.applies(changes{})

	runToEnd(t, w.ids()["tarn_ingestion.it"])
	w.plansNothing()

	updateInPlace(w)
	mendDrift(w)
	rename(w)
	recreate(w)

	ids := w.ids()
	w.destroy()
	expectGone(t, "MetalakeService/GetMetalake", ids["tarn_metalake.it"])
}

// expectEveryKind fails if the provider has a kind that the configuration lacks.
func expectEveryKind(w *workspace, schemas, prefix string) {
	var reply struct {
		Providers map[string]map[string]object `json:"provider_schemas"`
	}
	must(w.t, json.Unmarshal([]byte(w.run("providers", "schema", "-json")), &reply))
	kinds, addresses := reply.Providers["terraform.local/tarn/tarn"][schemas], slices.Collect(maps.Keys(w.state()))
	if len(kinds) == 0 {
		w.t.Errorf("the provider has no %s", schemas)
	}
	for kind := range kinds {
		if !slices.ContainsFunc(addresses, func(address string) bool { return strings.HasPrefix(address, prefix+kind+".") }) {
			w.t.Errorf("the configuration has no %s%s", prefix, kind)
		}
	}
}

// editable has a resource of each kind that can change in place, other than by a rename.
var editable = []string{
	"tarn_metalake.it", "tarn_secret.it", "tarn_connection.it", "tarn_catalog.unity", "tarn_catalog.iceberg", "tarn_schema.it",
	"tarn_ingestion.it", "tarn_ingestion.unity", "tarn_schedule.ingestion", "tarn_schedule.flow", "tarn_pipeline.it", "tarn_tap.it",
	"tarn_flow.it", "tarn_tag.it", "tarn_policy.it", "tarn_user.loader", "tarn_user.person", "tarn_group.it", "tarn_role.it",
	"tarn_grant.allow", "tarn_declared_asset.feed", "tarn_lineage_edge.it",
}

func updateInPlace(w *workspace) {
	t, ids := w.t, w.ids()
	w.set(object{"edited": true})
	w.applies(all("update", editable...))

	expect(t, get(t, "SecretService/GetSecret", ids["tarn_secret.it"]), "properties", "map[other:****** token:******]")
	expect(t, get(t, "SchemaService/GetSchema", ids["tarn_schema.it"]), "properties", "map[tier:gold]", "path", "[Sales.EU]")
	expect(t, get(t, "ScheduleService/GetSchedule", ids["tarn_schedule.ingestion"]), "cron", "0 0 0 1 1 ? 2099", "interval", "<nil>")
	expect(t, get(t, "PipelineService/GetPipeline", ids["tarn_pipeline.it"]), "mode", "LANDING_MODE_UPSERT", "max_rejected_rows", "<nil>")
	expect(t, get(t, "IngestionService/GetIngestion", ids["tarn_ingestion.unity"]),
		"sources.0.exclude_catalogs.names", "[]", "sources.1.properties.token", "******")
	// The key signs in, and has the role through the group.
	identity := try(t, at(w.state()["tarn_api_key.it"], "token"), "IdentityService/WhoAmI", object{"parent": ids["tarn_metalake.it"]})
	expect(t, identity, "user", "loader", "roles", "[reader]", "expire_time", "2099-01-01T00:00:00.500Z")
}

func mendDrift(w *workspace) {
	t, ids := w.t, w.ids()
	edit := func(service, noun, address string, fields object) {
		fields["name"] = ids[address]
		call(t, service+"Service/Update"+noun, object{strings.ToLower(noun): fields})
	}
	edit("Metalake", "Metalake", "tarn_metalake.it", object{"properties": object{"added": "outside"}})
	edit("Secret", "Secret", "tarn_secret.it", object{"properties": object{"token": "another"}})
	edit("Connection", "Connection", "tarn_connection.it", object{"properties": object{"page_size": "99"}})
	edit("Catalog", "Catalog", "tarn_catalog.unity", object{"comment": "outside"})
	get(t, "CatalogService/DisableCatalog", ids["tarn_catalog.iceberg"])
	edit("Schema", "Schema", "tarn_schema.it", object{"properties": object{"tier": "tin", "engine": "its own"}})
	edit("Ingestion", "Ingestion", "tarn_ingestion.it", object{"sources": []object{{"catalog": "shop"}}})
	unity := get(t, "IngestionService/GetIngestion", ids["tarn_ingestion.unity"])
	slices.Reverse(unity["sources"].([]any))
	edit("Ingestion", "Ingestion", "tarn_ingestion.unity", unity)
	get(t, "ScheduleService/PauseSchedule", ids["tarn_schedule.ingestion"])
	edit("Schedule", "Schedule", "tarn_schedule.flow", object{"interval": "60s"})
	edit("Pipeline", "Pipeline", "tarn_pipeline.it", object{"max_rejected_rows": 5})
	edit("Tap", "Tap", "tarn_tap.it", object{"parameters": object{"since": object{"text": "ever"}}})
	edit("Flow", "Flow", "tarn_flow.it", object{"description": "outside"})
	edit("Tag", "Tag", "tarn_tag.it", object{"comment": "outside"})
	edit("Policy", "Policy", "tarn_policy.it", object{"kinds": []string{"schema"}})
	edit("Identity", "User", "tarn_user.loader", object{"disabled": true})
	edit("Identity", "User", "tarn_user.person", object{"comment": "outside"})
	call(t, "IdentityService/AddGroupMembers", object{"name": ids["tarn_group.it"], "users": []string{"analyst@example.com"}})
	edit("Role", "Role", "tarn_role.it", object{"comment": "outside"})
	call(t, "RoleService/ChangeRoleGrants", object{"name": ids["tarn_role.it"],
		"additions": []object{{"object": ids["tarn_catalog.managed"], "privilege": "PRIVILEGE_MODIFY_TABLE"}}})
	call(t, "LineageService/CreateEdge", object{"from": ids["tarn_declared_asset.feed"], "to": ids["tarn_declared_asset.found"],
		"columns": []object{{"from": "sku", "to": "order_id"}}})
	feed := call(t, "AssetService/GetAsset", object{"name": ids["tarn_declared_asset.feed"], "view": "VIEW_INDEXED"})
	feed["owner"] = "outside"
	call(t, "AnnotationService/DeclareAsset", object{"parent": ids["tarn_catalog.shop"] + "/schemas/partners", "asset": feed})
	get(t, "IdentityService/RevokeApiKey", ids["tarn_api_key.it"])

	w.applies(all("update", editable...).and("replace", "tarn_api_key.it"))
	expect(t, get(t, "SchemaService/GetSchema", ids["tarn_schema.it"]), "properties", "map[engine:its own tier:gold]")
}

// rename renames all that can be, at once. What they hold follows, and nothing is replaced.
func rename(w *workspace) {
	t := w.t
	ownIDs := func(ids map[string]string) []string {
		return []string{
			at(get(t, "FlowService/GetFlow", ids["tarn_flow.it"]), "id"),
			at(get(t, "LabelService/GetLabel", ids["tarn_label.it"]), "id"),
			at(get(t, "IdentityService/GetApiKey", ids["tarn_api_key.it"]), "id"),
		}
	}
	before := ownIDs(w.ids())
	w.set(object{"suffix": "-2"})
	w.applies(all("update", slices.Collect(maps.Keys(w.ids()))...))
	if after := ownIDs(w.ids()); !slices.Equal(before, after) {
		t.Errorf("the server's ids went from %v to %v", before, after)
	}
	expect(t, w.state()["tarn_flow.it"], "id", "metalakes/every%20thing-2/catalogs/lake-2/schemas/Sales%2EEU/flows/totals-2")
}

// recreate deletes in three rounds, so that each kind is found missing while what holds it is still there.
func recreate(w *workspace) {
	t, ids := w.t, w.ids()
	lake, orders := ids["tarn_metalake.it"], ids["tarn_catalog.shop"]+"/schemas/main/tables/orders"
	var deleted []string
	remove := func(address, method string, request object) {
		if request == nil {
			request = object{"name": ids[address]}
		}
		call(t, method, request)
		deleted = append(deleted, address)
	}
	detach := func(target object) object {
		return object{"parent": lake, "tags": []string{"pii, strict-2"}, "targets": []object{target}}
	}
	revoke := func(grant object) object { return object{"name": ids["tarn_role.it"], "removals": []object{grant}} }

	remove("tarn_tag_attachment.schema", "TagService/DetachTags", detach(object{"object": ids["tarn_schema.it"]}))
	remove("tarn_tag_attachment.column", "TagService/DetachTags", detach(object{"object": ids["tarn_declared_asset.feed"], "column": "sku"}))
	remove("tarn_policy_attachment.it", "PolicyService/DetachPolicies", object{"parent": lake, "policies": []string{"described-2"}, "objects": []string{ids["tarn_catalog.managed"]}})
	remove("tarn_grant.deny", "RoleService/ChangeRoleGrants", revoke(object{"object": orders, "privilege": "PRIVILEGE_SELECT_TABLE", "deny": true}))
	remove("tarn_role_assignment.it", "RoleService/UnassignRole", object{"name": ids["tarn_role.it"], "holders": []string{ids["tarn_group.it"]}})
	remove("tarn_lineage_edge.it", "LineageService/DeleteEdge", object{"from": ids["tarn_declared_asset.feed"], "to": ids["tarn_declared_asset.found"]})
	remove("tarn_api_key.it", "IdentityService/DeleteApiKey", nil)
	remove("tarn_schedule.ingestion", "ScheduleService/DeleteSchedule", nil)
	remove("tarn_ingestion.unity", "IngestionService/DeleteIngestion", nil)
	remove("tarn_catalog.unity", "CatalogService/DeleteCatalog", object{"name": ids["tarn_catalog.unity"], "force": true})
	remove("tarn_catalog.iceberg", "CatalogService/DeleteCatalog", object{"name": ids["tarn_catalog.iceberg"], "force": true})
	remove("tarn_connection.it", "ConnectionService/DeleteConnection", nil)
	remove("tarn_tap.it", "TapService/DeleteTap", nil)
	remove("tarn_pipeline.it", "PipelineService/DeletePipeline", object{"name": ids["tarn_pipeline.it"], "what": "PIPELINE_DELETION_CONFIG_ONLY"})
	remove("tarn_secret.it", "SecretService/DeleteSecret", nil)
	w.applies(all("create", deleted...))

	deleted = nil
	remove("tarn_flow.it", "FlowService/DeleteFlow", nil)
	remove("tarn_schema.it", "SchemaService/DeleteSchema", nil)
	remove("tarn_label.it", "LabelService/DeleteLabel", nil)
	remove("tarn_tag.it", "TagService/DeleteTag", nil)
	remove("tarn_policy.it", "PolicyService/DeletePolicy", nil)
	remove("tarn_role.it", "RoleService/DeleteRole", nil)
	remove("tarn_group.it", "IdentityService/DeleteGroup", nil)
	remove("tarn_user.loader", "IdentityService/DeleteUser", nil)
	remove("tarn_declared_asset.feed", "AnnotationService/UndeclareAsset", nil)
	remove("tarn_declared_asset.found", "AnnotationService/UndeclareAsset", nil)
	w.applies(all("create", deleted...).
		and("create", "tarn_schedule.flow", "tarn_tag_attachment.schema", "tarn_tag_attachment.column", "tarn_policy_attachment.it",
			"tarn_grant.allow", "tarn_grant.deny", "tarn_role_assignment.it", "tarn_api_key.it", "tarn_lineage_edge.it").
		and("update", "tarn_ingestion.it", "tarn_tap.it"))

	call(t, "MetalakeService/DeleteMetalake", object{"name": lake, "force": true})
	w.applies(all("create", slices.Collect(maps.Keys(ids))...))
}
