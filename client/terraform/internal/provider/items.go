package provider

import (
	"encoding/json"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

var ingestionKind = resourceKind{
	name: "ingestion", doc: "What to discover. Applying it starts no run. Destroying it leaves its catalogs registered.",
	id: "metalakes/{metalake}/ingestions/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Ingestion{},
	fields:  attr.Shape{comment, labelled, attr.Nested("sources", "The systems to read.", ingestionSource...).List().Required()},
	read:    tidied(dropImpliedProviders), update: updateIngestion,
}

var ingestionSource = join(attr.Shape{
	attr.Text("provider_name", "Tarn's provider. Leave it out with a connection, or for a catalog that is registered.").At("provider").Spelled(providerName),
	attr.Text("catalog", "The registered catalog to read, or the name to register for a provider that reaches one catalog.").Spelled(ownName),
	attr.Text("connection_name", "A shared connection, in place of connection settings.").At("connection").Spelled(ownName),
	plainSettings,
}, secretSettings, attr.Shape{
	attr.Text("catalogs", "For a provider with many catalogs, which to read. By default all.").Set(),
	attr.Text("exclude_catalogs", "Which to leave out. By default the provider chooses, and `[]` means none.").Set().Nullable().At("exclude_catalogs.names"),
	attr.Text("catalog_prefix", "Put before each catalog's name when it is registered."),
	attr.Flag("include_columns", "Whether to read columns.").Default(true),
	attr.Flag("include_volumes", "Whether to read volumes.").Default(true),
	attr.Flag("include_functions", "Whether to read functions.").Default(true),
	attr.Flag("include_models", "Whether to read models.").Default(true),
	attr.Text("include", "Regular expressions, searched in `catalog.schema.object`. By default everything is kept.").Set().At("filter.include"),
	attr.Text("exclude", "The same, for what to leave out. These win.").Set().At("filter.exclude"),
	attr.Text("tags", "Tags to put on each asset. `$${key}` stands for that key of its metadata.").Set().Spelled(ownName),
	attr.Nested("external_links", "Links to put on each asset.",
		attr.Text("name", "Its title.").Required(),
		attr.Text("url", "An http or https URL.").Required(),
		attr.Text("icon", "The name of an icon."),
	).List(),
	attr.Number("hold_removals_above", "A run holds removals that are more than this share of a schema or catalog.").Default(json.Number("0.5")),
	attr.Integer("hold_removals_min_assets", "Those with fewer assets are never held.").Default(json.Number("5")),
})

var scheduleKind = resourceKind{
	name: "schedule", doc: "When an ingestion, flow or tap runs by itself. A tap's must be paused unless the tap has passed a test.",
	id:      "{item:id}/schedule",
	keys:    attr.Shape{attr.Text("item", "The id of the ingestion, flow or tap.").Required().Spelled(idOf("ingestions", "flows", "taps"))},
	message: &pb.Schedule{},
	fields: attr.Shape{
		attr.Text("interval", "Such as `90s`, `15m`, `1h30m` or `2d`.").Spelled(duration).OneOf(),
		attr.Text("cron", "Five fields of standard cron, or six or seven of Quartz.").Spelled(notEmpty).OneOf(),
		word("preset", "A common schedule.", pb.SchedulePreset(0)).OneOf(),
		attr.Text("on_update", "Runs whenever one of these managed tables is updated. Ids or dotted names.").Set().Spelled(objectID).At("on_update.tables").OneOf(),
		attr.Text("on_all", "Runs once each of these has been updated.").Set().Spelled(objectID).At("on_all.tables").OneOf(),
		attr.Text("time_zone", "An IANA name such as `Europe/Berlin`. By default UTC."),
		attr.Flag("paused", "Whether it is kept from starting runs."),
	},
	create: func(t *task) error {
		if err := refuseIfThere(t, standardRead); err != nil {
			return err
		}
		return putSchedule(t)
	},
	update: putSchedule,
}

var labelKind = resourceKind{
	name: "label", doc: "A group of taps, pipelines, ingestions and flows. Destroying it leaves its items without a label, and never deletes them.",
	id: "metalakes/{metalake}/labels/{name}", isRenamable: true,
	keys:    attr.Shape{inMetalake, attr.Text("name", "Letters, digits, `_` and `-`.").Required().Spelled(labelName)},
	message: &pb.Label{}, update: nothing,
}

var tapKind = resourceKind{
	name: "tap", doc: "A script or endpoint that fetches outside data. Destroying it deletes its runs and cursor, and keeps the rows that it landed.",
	id: "metalakes/{metalake}/taps/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Tap{},
	fields: attr.Shape{
		description, labelled,
		attr.Text("script", "Python that defines `fetch()`.").OneOf(),
		attr.Text("endpoint", "An http or https URL that answers with records.").Maskable().OneOf(),
		attr.Text("packages", "What the script imports, such as `requests`.").List(),
		attr.Text("secret", "The secret whose values it is given.").Spelled(ownName),
		attr.Text("pipeline", "The pipeline that lands its records.").Spelled(ownName),
		attr.Nested("parameters", "Values that it is given.",
			attr.Text("text", "`{{TODAY}}` becomes the day of the run.").OneOf(),
			attr.Text("list", "Several values.").List().At("list.values").OneOf(),
			attr.Nested("column", "The distinct values of a column at the time of the run.",
				attr.Text("table", "A dotted name.").Required(),
				attr.Text("column", "One of its columns.").Required(),
			).OneOf(),
		).Map(),
		attr.Text("upstream_taps", "The taps whose data it reads. By default they are inferred, and `[]` means none.").Set().Nullable().Spelled(ownName).At("depends_on.taps"),
		attr.Flag("enabled", "Whether its schedule starts runs. Unless it has passed a test as it is, apply tests it first, which takes the worker.").Separate(),
	},
	finish: enableTapIfAsked,
	delete: func(t *task) error {
		reply, err := ask[*pb.DeleteTapResponse](t, &pb.DeleteTapRequest{Name: t.id})
		t.warnings = reply.GetWarnings()
		return err
	},
}

var flowKind = resourceKind{
	name: "flow", doc: "A graph that reads and writes tables. Destroying it deletes its runs and virtual tables, and keeps its physical tables and artifacts.",
	id: "{schema:id}/flows/{name}", isRenamable: true,
	keys: attr.Shape{
		attr.Text("schema", "Its schema, in a managed catalog, such as `General.default`.").Required().Spelled(schemaID), named,
	},
	message: &pb.Flow{},
	fields: attr.Shape{
		attr.Text("yaml", "Its definition.").Required(), description, labelled,
		attr.Text("source_path", "An absolute path on the server, beside which nodes' relative files are looked for."),
	},
	forceDestroy: "Destroying it deletes its virtual tables even if other flows read them.",
	delete: func(t *task) error {
		return t.call(&pb.DeleteFlowRequest{Name: t.id, Force: t.values.Flag(forceDestroy)})
	},
}

// dropImpliedProviders leaves out the provider that the server copies from a source's connection.
func dropImpliedProviders(t *task, ingestion *pb.Ingestion) {
	declared, _ := t.values["sources"].([]any)
	for i, source := range ingestion.Sources {
		var before attr.Object
		if i < len(declared) {
			before, _ = declared[i].(attr.Object)
		}
		if source.Connection != "" {
			source.Connection = names.Own(source.Connection)
			if before.Text("provider_name") == "" {
				source.Provider = ""
			}
		}
	}
}

// updateIngestion carries over a schedule that came with an ingest.yaml, which leaving it out would delete.
func updateIngestion(t *task) error {
	current, err := fetched[*pb.Ingestion](t)
	if err != nil {
		return err
	}
	ingestion, err := encoded[*pb.Ingestion](t)
	if err != nil {
		return err
	}
	ingestion.Name, ingestion.Schedule = t.id, current.Schedule
	return t.call(&pb.UpdateIngestionRequest{Ingestion: ingestion})
}

func putSchedule(t *task) error {
	schedule, err := encoded[*pb.Schedule](t)
	if err != nil {
		return err
	}
	schedule.Name = t.id
	return t.call(&pb.UpdateScheduleRequest{Schedule: schedule, AllowMissing: true, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{"*"}}})
}

func enableTapIfAsked(t *task) error {
	tap, err := fetched[*pb.Tap](t)
	switch {
	case err != nil || tap.Enabled == t.values.Flag("enabled"):
		return err
	case tap.Enabled:
		return t.call(&pb.DisableTapRequest{Name: t.id})
	case !tap.LastTest.GetPassed():
		test, err := ask[*pb.TapTest](t, &pb.TestTapRequest{Name: t.id})
		if err != nil {
			return fmt.Errorf("the tap is saved, but enabling it takes a test: %w", err)
		}
		if !test.Passed {
			return fmt.Errorf("the tap is saved, but stays disabled because its test failed: %s", strings.TrimSpace(test.Message))
		}
	}
	return t.call(&pb.EnableTapRequest{Name: t.id})
}
