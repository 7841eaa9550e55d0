package provider

import (
	"errors"
	"slices"
	"strings"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

const mostLineageAssets = 10_000

var declaredAssetKind = resourceKind{
	name: "declared_asset",
	doc:  "An asset that is in the index on your word. Nothing is written to a source. While an ingestion finds it too, the source's definition is the one shown, and is not drift.",
	id:   "{schema:id}/{kind}s/{name}",
	keys: attr.Shape{
		attr.Text("schema", "Its schema, which need not exist, in a registered catalog that is not managed.").Required().Spelled(schemaID),
		attr.Choice("kind", "What it is.", "table", "view", "volume", "fileset", "topic", "function", "model").Default("table"),
		named,
	},
	message: &pb.Asset{},
	fields: attr.Shape{
		comment, properties,
		attr.Text("owner", "Its owner, as a source would give it. It grants nothing."),
		attr.Text("storage_location", "Where its data is.").Maskable(),
		attr.Nested("columns", "Its columns.",
			attr.Text("name", "Its name.").Required(),
			attr.Text("type", "Its type, as its source spells it.").At("data_type").Required(),
			attr.Flag("nullable", "Whether it takes NULL.").Default(true),
			comment,
		).List(),
	},
	read: readDeclaration,
	create: func(t *task) error {
		if err := refuseIfThere(t, readDeclaration); err != nil {
			return err
		}
		return declare(t)
	},
	update: declare,
	delete: func(t *task) error {
		if err := t.call(&pb.UndeclareAssetRequest{Name: t.id}); !api.HasReason(err, "NOT_DECLARED") {
			return err
		}
		return nil
	},
}

var lineageEdgeKind = resourceKind{
	name: "lineage_edge", doc: "A manual edge, which says that one asset is made from another. Both must be in the index.",
	id: "{from:id},{to:id}",
	keys: attr.Shape{
		attr.Text("from", "The upstream asset, bucket or job."+objectDoc).Required().Spelled(objectID),
		attr.Text("to", "The downstream asset or job, in the same forms.").Required().Spelled(objectID),
	},
	message: &pb.CreateEdgeRequest{},
	fields: attr.Shape{attr.Nested("columns", "Which columns are made from which.",
		attr.Text("from", "A column of the upstream end.").Required(),
		attr.Text("to", "A column of the downstream end.").Required(),
	).Set()},
	read:   readEdge,
	create: createEdge, update: updateEdge, delete: deleteEdge,
}

func assetKind(word string) pb.AssetKind {
	return pb.AssetKind(pb.AssetKind_value["ASSET_KIND_"+strings.ToUpper(word)])
}

func declare(t *task) error {
	asset, err := encoded[*pb.Asset](t)
	if err != nil {
		return err
	}
	asset.Kind, asset.ShortName = assetKind(t.values.Text("kind")), names.Own(t.id)
	return t.call(&pb.DeclareAssetRequest{Parent: names.Parent(t.id), Asset: asset})
}

func readDeclaration(t *task) (attr.Object, error) {
	asset, err := ask[*pb.Asset](t, &pb.GetAssetRequest{Name: t.id, View: pb.View_VIEW_INDEXED})
	if err != nil {
		return nil, err
	}
	if !asset.Index.GetDeclared() {
		return nil, api.ErrGone
	}
	explanation, err := ask[*pb.Explanation](t, &pb.ExplainNameRequest{Parent: names.MetalakeOf(t.id), FullName: asset.FullName, Kind: asset.Kind})
	if err != nil {
		return nil, err
	}
	isDiscovered := slices.ContainsFunc(explanation.Findings, func(finding *pb.Finding) bool {
		return finding.Type == pb.FindingType_FINDING_TYPE_CONFIRMED
	})
	if isImport := t.values["columns"] == nil; isDiscovered && !isImport {
		return t.values, nil
	}
	return t.fields.Decode(asset)
}

func readEdge(t *task) (attr.Object, error) {
	neighbours := func(end string, direction pb.LineageDirection, most int32) (*pb.Lineage, error) {
		return ask[*pb.Lineage](t, &pb.GetLineageRequest{Name: t.values.Text(end), Direction: direction, Depth: 1, IncludeColumns: most > 1, MaxAssets: most})
	}
	// Edges name their ends by the index's ids, and a walk's first node is where it began.
	from, err := neighbours("from", pb.LineageDirection_LINEAGE_DIRECTION_UPSTREAM, 1)
	if err != nil {
		return nil, err
	}
	to, err := neighbours("to", pb.LineageDirection_LINEAGE_DIRECTION_UPSTREAM, mostLineageAssets)
	if err != nil {
		return nil, err
	}
	for _, edge := range to.Edges {
		if edge.Type == pb.EdgeType_EDGE_TYPE_SOURCE_OF && edge.From.GetId() == startOf(from) && edge.To.GetId() == startOf(to) {
			return t.fields.Decode(edge)
		}
	}
	if to.Truncated {
		return nil, errors.New("its downstream end has too many edges to find it among them")
	}
	return nil, api.ErrGone
}

func startOf(lineage *pb.Lineage) string {
	if len(lineage.Nodes) == 0 {
		return ""
	}
	return lineage.Nodes[0].Asset.GetId()
}

func createEdge(t *task) error {
	request, err := encoded[*pb.CreateEdgeRequest](t)
	if err != nil {
		return err
	}
	request.From, request.To = t.values.Text("from"), t.values.Text("to")
	return t.call(request)
}

// updateEdge makes the edge anew, since the API only adds columns. Adding them first finds a wrong one
// while the edge is still there.
func updateEdge(t *task) error {
	if t.fields.Find("columns").Same(attr.Env{}, t.values["columns"], t.prior["columns"]) {
		return nil
	}
	for _, step := range []func(*task) error{createEdge, deleteEdge, createEdge} {
		if err := step(t); err != nil {
			return err
		}
	}
	return nil
}

func deleteEdge(t *task) error {
	return t.call(&pb.DeleteEdgeRequest{From: t.values.Text("from"), To: t.values.Text("to")})
}
