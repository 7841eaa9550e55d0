package provider

import (
	"tarn/terraform/internal/attr"
	pb "tarn/terraform/internal/tarnpb"
)

var pipelineKind = resourceKind{
	name: "pipeline", doc: "The rules that land records in a destination. Destroying it keeps the data that it landed.",
	id: "metalakes/{metalake}/pipelines/{name}", keys: attr.Shape{inMetalake, named},
	message: &pb.Pipeline{},
	fields: attr.Shape{
		description, labelled,
		attr.Nested("fields", "The schema of the records. By default they are taken as they come.",
			attr.Text("name", "Its name.").Required(),
			attr.Text("type", "Such as `string`, `bigint` or `decimal(10,2)`.").Required(),
			attr.Flag("required", "Whether a row without a value is rejected."),
		).List(),
		attr.Nested("rules", "Conditions that a row must meet.", sqlStep("A condition.")...).List(),
		attr.Nested("transform", "What to make of the rows that pass.", sqlStep("A SELECT from `records`.")...),
		destination,
		word("mode", "What a run does to the rows that are there.", pb.LandingMode(0)).Default("append"),
		attr.Text("key_columns", "For `upsert`.").List(),
		attr.Integer("max_rejected_rows", "A run that rejects more fails, and lands nothing."),
		attr.Number("max_rejected_percent", "The same, as a share from 0 to 100."),
		fileOptions,
	},
	forceDestroy: "Destroying it also drops the table or collection that it made.",
	read:         tidied(dropGeneratedSQL), delete: deletePipeline,
}

func sqlStep(doc string) attr.Shape {
	return attr.Shape{
		attr.Text("sql", doc).OneOf(),
		attr.Text("instruction", "The same in English, for the metalake's language model to write.").OneOf(),
	}
}

var (
	destinationPassword = attr.Text("password", "A reference, `$${secret:NAME.KEY}`.")
	destinationCACert   = attr.Text("ca_cert", "The PEM certificate to check the server's against.")
)

var destination = attr.Nested("destination", "Where rows land. By default the managed table `General.default.NAME`.",
	attr.Nested("delta", "A table of a managed catalog.",
		attr.Text("table", "Its dotted name."),
		attr.Text("unity_table", "A dotted name in a Unity catalog, under which it is registered too."),
	).OneOf(),
	attr.Nested("postgres", "A table in PostgreSQL.",
		attr.Text("table", "Its dotted name in a registered catalog, or with `url`, `schema.table`."),
		attr.Text("url", "Without a password, or a reference to a secret."),
		destinationPassword, destinationCACert,
	).OneOf(),
	attr.Nested("mongo", "A collection in MongoDB.",
		attr.Text("url", "Without a password, or a reference to a secret.").Required(),
		destinationPassword, destinationCACert,
		attr.Text("database", "By default the URL's."),
		attr.Text("collection", "By default the pipeline's name."),
	).OneOf(),
)

var fileOptions = attr.Nested("file_options", "How loaded files are read. What is left out is told from the file.",
	word("format", "The kind of file.", pb.FileFormat(0)),
	attr.Text("delimiter", "CSV: one character."),
	attr.Integer("skip_lines", "CSV: how many lines stand above the header."),
	attr.Integer("skip_last_rows", "CSV: how many rows at the end are not data."),
	attr.Flag("no_header", "CSV: the first row is data."),
	attr.Flag("decimal_comma", "CSV: numbers are written as `1234,5`."),
	attr.Flag("pad_short_rows", "CSV: a row may have fewer fields than the header."),
	attr.Text("encoding", "Such as `windows-1252`."),
	attr.Text("date_format", "Such as `%d/%m/%Y`."),
	attr.Text("column_types", "Types by column name.").Map(),
)

func dropGeneratedSQL(_ *task, pipeline *pb.Pipeline) {
	for _, step := range append(pipeline.Rules, pipeline.Transform) {
		if step.GetInstruction() != "" {
			step.Sql = ""
		}
	}
}

func deletePipeline(t *task) error {
	what := pb.PipelineDeletion_PIPELINE_DELETION_CONFIG_ONLY
	if t.values.Flag(forceDestroy) {
		what = pb.PipelineDeletion_PIPELINE_DELETION_CONFIG_AND_DATA
	}
	reply, err := ask[*pb.DeletePipelineResponse](t, &pb.DeletePipelineRequest{Name: t.id, What: what})
	t.warnings = reply.GetWarnings()
	return err
}
