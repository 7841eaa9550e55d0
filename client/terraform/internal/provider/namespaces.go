package provider

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

var metalakeKind = resourceKind{
	name: "metalake", doc: "A tenant. Only the administrator can create one. Destroying it deletes its users, roles, tags, secrets and the like.",
	id: "metalakes/{name}", keys: attr.Shape{named}, isRenamable: true,
	message: &pb.Metalake{}, fields: attr.Shape{comment, properties, inUse},
	forceDestroy: "Destroying it also deletes the catalogs that are left in it, with all the data that Tarn manages.",
	unlock:       enable, finish: disableIfAsked,
	delete: func(t *task) error { return deleteInUse(t, t.values.Flag(forceDestroy)) },
}

var connectionKind = resourceKind{
	name: "connection", doc: "An endpoint with its secrets and limits, which catalogs and ingestions can share.",
	id: "metalakes/{metalake}/connections/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Connection{},
	fields: join(attr.Shape{
		attr.Text("provider_name", "Tarn's provider, such as `postgres` or `hive`.").At("provider").Spelled(providerName).Required().Fixed(),
		comment, plainSettings,
	}, secretSettings),
	forceDestroy: "Destroying it also unregisters the federated catalogs that still use it, such as those that an ingestion registered.",
	delete:       deleteConnection,
}

var plainSettings = attr.Text("properties", "The settings that `tarn provider describe` lists, without secrets. A reference such as `$${secret:NAME.KEY}` goes here.").Map().Maskable()

var catalogKind = resourceKind{
	name: "catalog", doc: "A registered source. Destroying a federated catalog only unregisters it. One whose data Tarn holds (`tarn`, fileset or model) must be empty.",
	id: "metalakes/{metalake}/catalogs/{name}", keys: attr.Shape{inMetalake, named}, isRenamable: true,
	message: &pb.Catalog{},
	fields: join(attr.Shape{
		attr.Text("provider_name", "Tarn's provider, such as `postgres` or `tarn`. A connection implies it, and so do the types `fileset` and `model`.").At("provider").Spelled(providerName).Chosen().Fixed(),
		word("type", "The provider implies it.", pb.CatalogType(0)).Chosen().Fixed(),
		attr.Text("connection_name", "A shared connection, in place of connection settings.").At("connection").Spelled(ownName).Fixed(),
		comment, inUse, plainSettings,
	}, secretSettings),
	forceDestroy: "Destroying it also deletes the tables, filesets and models that Tarn holds in it, with their files.",
	read:         tidied(dropImpliedProperties),
	unlock:       enable, finish: disableIfAsked,
	delete: func(t *task) error {
		catalog, err := fetched[*pb.Catalog](t)
		if err != nil {
			return err
		}
		return deleteInUse(t, t.values.Flag(forceDestroy) || isFederated(t, catalog))
	},
}

var schemaKind = resourceKind{
	name: "schema", doc: "A schema, which is created and dropped in its catalog's source. To be destroyed it must be empty.",
	id: "{catalog:id}/schemas/{name:levels}",
	keys: attr.Shape{
		attr.Text("catalog", "Its catalog.").Required().Spelled(idIn("catalogs")),
		attr.Text("name", "Its own name. Dots separate the levels of a nested one, and backticks go around a level that has a dot.").Required().Spelled(dottedName),
	},
	message: &pb.Schema{},
	fields: attr.Shape{
		comment.Fixed(),
		attr.Text("properties", "Keys and values. Those that are not named here are left alone, since sources and engines add their own.").Map().Maskable(),
		attr.Text("storage_location", "Where its data goes. By default the source chooses.").Alike(sameLocation).Chosen().Fixed(),
	},
	forceDestroy: "Destroying it also drops all that it holds, with its data, in the source.",
	read:         tidied(keepManagedPart),
	create:       createSchema, update: updateSchema,
	delete: func(t *task) error {
		return t.call(&pb.DeleteSchemaRequest{Name: t.id, Cascade: t.values.Flag(forceDestroy)})
	},
}

var secretKind = resourceKind{
	name: "secret", doc: "A named set of values that can be written and used, but not read. A setting refers to one as `$${secret:NAME.KEY}`.",
	id: "metalakes/{metalake}/secrets/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Secret{}, fields: join(attr.Shape{comment}, attr.Secrets("values", "keys", "Its keys and values.")),
}

func isInUse(t *task, id string) (bool, error) {
	reply, err := t.client.Call(t.ctx, t.request("Get", map[string]any{"name": id}))
	return err == nil && reply.(interface{ GetInUse() bool }).GetInUse(), err
}

func enable(t *task, id string) error {
	if isEnabled, err := isInUse(t, id); isEnabled || err != nil {
		return err
	}
	return t.call(t.request("Enable", map[string]any{"name": id}))
}

func disableIfAsked(t *task) error {
	if t.values.Flag("in_use") {
		return nil
	}
	return t.call(t.request("Disable", map[string]any{"name": t.id}))
}

// deleteInUse deletes a metalake or catalog. Without force, the server wants it disabled before it checks
// that it is empty, so a refusal is followed by enabling it again.
func deleteInUse(t *task, force bool) error {
	request, name := t.request("Delete", map[string]any{"name": t.id, "force": force}), map[string]any{"name": t.id}
	err := t.call(request)
	if !api.HasReason(err, "METALAKE_IN_USE", "CATALOG_IN_USE") {
		return err
	}
	if err := t.call(t.request("Disable", name)); err != nil {
		return err
	}
	if err = t.call(request); err != nil {
		return errors.Join(err, t.call(t.request("Enable", name)))
	}
	return nil
}

// isFederated says whether it is certain that a forced delete would only unregister the catalog.
func isFederated(t *task, catalog *pb.Catalog) bool {
	provider, err := t.provider(t.ctx, catalog.Provider)
	return err == nil && catalog.Type != pb.CatalogType_CATALOG_TYPE_MODEL &&
		!slices.ContainsFunc(provider.Settings, func(setting *pb.Setting) bool { return setting.Key == "location" })
}

func deleteConnection(t *task) error {
	if t.values.Flag(forceDestroy) {
		request := &pb.ListCatalogsRequest{Parent: names.Parent(t.id)}
		for catalog, err := range api.List(t.ctx, t.client, request, (*pb.ListCatalogsResponse).GetCatalogs) {
			if err == nil && catalog.Connection == t.id && isFederated(t, catalog) {
				err = unlessGone(t.call(&pb.DeleteCatalogRequest{Name: catalog.Name, Force: true}))
			}
			if err != nil {
				return err
			}
		}
	}
	return standardDelete(t)
}

// dropImpliedProperties leaves out what the server adds by itself, unless the configuration has it too.
func dropImpliedProperties(t *task, catalog *pb.Catalog) {
	declared, _ := t.values["properties"].(attr.Object)
	if declared["in-use"] == nil {
		delete(catalog.Properties, "in-use")
	}
	// It starts as the catalog's name, and cannot be removed.
	const remote = "remote-catalog"
	isImport := declared == nil
	if declared[remote] == nil && (!isImport || catalog.Properties[remote] == names.Own(t.id)) {
		delete(catalog.Properties, remote)
	}
}

func sameLocation(a, b string) bool {
	plain := func(location string) string { return strings.Trim(strings.TrimPrefix(location, "file:"), "/") }
	return plain(a) == plain(b)
}

// keepManagedPart leaves out others' properties, and a source's own spelling of the location, which
// would have the schema replaced. An import takes all the properties.
func keepManagedPart(t *task, schema *pb.Schema) {
	if declared, isManaged := t.values["properties"].(attr.Object); isManaged {
		maps.DeleteFunc(schema.Properties, func(key, _ string) bool { return declared[key] == nil })
	} else if schema.Properties["location"] == schema.StorageLocation {
		delete(schema.Properties, "location") // Iceberg's copy, which the plan would remove.
	}
	if location := t.values.Text("storage_location"); location != "" {
		schema.StorageLocation = location
	}
}

func createSchema(t *task) error {
	schema, err := encoded[*pb.Schema](t)
	if err == nil {
		schema.Path, err = names.Split(t.values.Text("name"))
	}
	if err != nil {
		return err
	}
	return t.call(&pb.CreateSchemaRequest{Parent: names.Parent(t.id), Schema: schema})
}

func updateSchema(t *task) error {
	schema, err := encoded[*pb.Schema](t)
	if err != nil {
		return err
	}
	before, _ := t.prior["properties"].(attr.Object)
	after, _ := t.values["properties"].(attr.Object)
	if maps.Equal(before, after) {
		return nil // Its catalog may be read-only by now.
	}
	var mask fieldmaskpb.FieldMask
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)) {
		mask.Paths = append(mask.Paths, "properties."+key)
	}
	return t.call(&pb.UpdateSchemaRequest{Schema: &pb.Schema{Name: t.id, Properties: schema.Properties}, UpdateMask: &mask})
}
