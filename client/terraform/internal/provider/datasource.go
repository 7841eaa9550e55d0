package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"google.golang.org/protobuf/proto"

	"tarn/terraform/internal/attr"
)

// dataKind declares one kind of data source.
type dataKind struct {
	name, doc string
	inputs    attr.Shape
	// outputs stand in the message that fetch gives.
	outputs attr.Shape
	fetch   func(*task) (proto.Message, error)
}

func (k *dataKind) shape() attr.Shape { return join(k.inputs, attr.Outputs(k.outputs...)) }

// dataSource is every data source.
type dataSource struct {
	kind    *dataKind
	session *session
}

var _ datasource.DataSourceWithValidateConfig = &dataSource{}

func (d *dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, reply *datasource.MetadataResponse) {
	reply.TypeName = typePrefix + d.kind.name
}

func (d *dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, reply *datasource.SchemaResponse) {
	reply.Schema = schema.Schema{MarkdownDescription: d.kind.doc, Attributes: attr.Schema[schema.Attribute](d.kind.shape())}
}

func (d *dataSource) ValidateConfig(_ context.Context, request datasource.ValidateConfigRequest, reply *datasource.ValidateConfigResponse) {
	validate(d.kind.inputs, attr.FromTerraform(request.Config.Raw), &reply.Diagnostics)
}

func (d *dataSource) Read(ctx context.Context, request datasource.ReadRequest, reply *datasource.ReadResponse) {
	env := d.session.env(ctx)
	inputs := d.kind.inputs.Plan(env, attr.FromTerraform(request.Config.Raw), nil)
	found, err := d.kind.fetch(&task{session: d.session, ctx: ctx, values: d.kind.inputs.Canonical(env, inputs)})
	var state attr.Object
	if err == nil {
		state, err = d.kind.outputs.Decode(found)
	}
	if err != nil {
		reply.Diagnostics.AddError("Cannot read "+typePrefix+d.kind.name, err.Error())
		return
	}
	maps.Copy(state, inputs)
	store(&reply.State, state)
}
