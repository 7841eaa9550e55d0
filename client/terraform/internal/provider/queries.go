package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

var (
	idOutput   = attr.Text("id", "Its id.").At("name")
	fullName   = attr.Text("full_name", "Its dotted name.")
	kindOutput = word("kind", "What it is.", pb.AssetKind(0))
	indexed    = attr.Flag("indexed", "Whether to answer from the index, which works while the source is down. By default the source is asked.")
	assetInput = attr.Text("name", "An id, a dotted name, a bucket's URL or a job's name.").Required().Spelled(notEmpty)
	kindInput  = word("of_kind", "Needed only if assets of several kinds have the name, or it is neither a table nor in the index.", pb.AssetKind(0))
	searchedIn = attr.Metalake("The metalake to look in. By default the provider's.", ownName)

	sourceFacts = attr.Shape{
		idOutput, fullName,
		attr.Text("comment", "What the source says of it."),
		attr.Text("owner", "Its owner according to the source."),
		attr.Text("storage_location", "Where its data is."),
		attr.Text("properties", "With secrets masked.").Map(),
	}
	tableFacts = attr.Shape{
		kindOutput,
		attr.Text("table_type", "The source's word, such as `MANAGED` or `EXTERNAL`.").At("table.table_type"),
		attr.Text("format", "Such as `DELTA` or `PARQUET`.").At("table.data_source_format"),
	}
	assetReference = attr.Shape{idOutput.At("asset.name"), fullName.At("asset.full_name"), kindOutput.At("asset.kind")}
)

var catalogData = dataKind{
	name: "catalog", doc: "A registered catalog. Its source is not contacted.",
	inputs: attr.Shape{searchedIn, named},
	outputs: attr.Shape{
		idOutput, comment,
		word("type", "What it is for.", pb.CatalogType(0)),
		attr.Text("provider_name", "Tarn's provider.").At("provider"),
		attr.Text("connection_id", "Its shared connection, if it has one.").At("connection"),
		attr.Text("endpoint", "Where its source is."),
		attr.Flag("in_use", "Whether it is enabled."),
		attr.Text("properties", "With secrets masked.").Map(),
	},
	fetch: func(t *task) (proto.Message, error) {
		return ask[*pb.Catalog](t, &pb.GetCatalogRequest{Name: names.Child(t.searched(), "catalogs", t.values.Text("name"))})
	},
}

var schemasData = dataKind{
	name: "schemas", doc: "All of a catalog's schemas. An outage of the source is an error, never an empty list.",
	inputs: attr.Shape{attr.Text("catalog", "The catalog.").Required().Spelled(idIn("catalogs")), indexed},
	outputs: attr.Shape{attr.Nested("schemas", "At every depth.",
		join(sourceFacts, attr.Shape{attr.Text("path", "The levels of its own name.").List()})...).List()},
	fetch: func(t *task) (proto.Message, error) {
		request := &pb.ListSchemasRequest{Parent: t.values.Text("catalog"), View: t.view()}
		schemas, err := collect(t, request, (*pb.ListSchemasResponse).GetSchemas, 0)
		return &pb.ListSchemasResponse{Schemas: schemas}, err
	},
}

var tablesData = dataKind{
	name: "tables", doc: "All of a schema's tables. An outage of the source is an error, never an empty list.",
	inputs: attr.Shape{
		attr.Text("schema", "The schema's id or dotted name.").Required().Spelled(schemaID), indexed,
		attr.Flag("include_views", "Whether its views follow the tables."),
	},
	outputs: attr.Shape{attr.Nested("tables", "Some sources' lists leave out details that `tarn_asset` has.",
		join(attr.Shape{attr.Text("name", "Its own name.").At("short_name")}, sourceFacts, tableFacts)...).List().At("assets")},
	fetch: func(t *task) (proto.Message, error) {
		list := func(kind pb.AssetKind) ([]*pb.Asset, error) {
			request := &pb.ListAssetsRequest{Parent: t.values.Text("schema"), Kind: kind, View: t.view()}
			return collect(t, request, (*pb.ListAssetsResponse).GetAssets, 0)
		}
		tables, err := list(pb.AssetKind_ASSET_KIND_TABLE)
		var views []*pb.Asset
		if err == nil && t.values.Flag("include_views") {
			views, err = list(pb.AssetKind_ASSET_KIND_VIEW)
		}
		return &pb.ListAssetsResponse{Assets: append(tables, views...)}, err
	},
}

var assetData = dataKind{
	name: "asset", doc: "One table, view, topic or other asset.",
	inputs: attr.Shape{searchedIn, assetInput, kindInput, indexed},
	outputs: join(sourceFacts, tableFacts, attr.Shape{
		attr.Text("view_sql", "A view's query.").At("table.view.sql"),
		attr.Nested("columns", "In order.",
			attr.Text("name", "Its name."),
			attr.Text("type", "As the source spells it.").At("data_type"),
			attr.Flag("nullable", "Whether it takes NULL."),
			attr.Flag("primary_key", "Whether it is part of the primary key."),
			attr.Text("comment", "What the source says of it."),
		).List(),
		attr.Text("description", "With `indexed`, what people wrote.").At("index.description"),
		attr.Text("tags", "With `indexed`, its own and those that it inherits.").Set().At("index.tags"),
	}),
	fetch: func(t *task) (proto.Message, error) {
		id, err := t.resolveAsset()
		if err != nil {
			return nil, err
		}
		return ask[*pb.Asset](t, &pb.GetAssetRequest{Name: id, View: t.view()})
	},
}

var searchData = dataKind{
	name: "search", doc: "The assets in the index that match a query.",
	inputs: attr.Shape{
		searchedIn,
		attr.Text("query", "Words, and filters such as `kind:table` or `tag:pii`. By default everything matches."),
		attr.Text("name_regex", "A regular expression that must be found in an asset's own name."),
		attr.Integer("limit", "The most results to give. By default all, so that nothing is left out of a `for_each`."),
	},
	outputs: attr.Shape{attr.Nested("results", "Best first.", join(assetReference, attr.Shape{
		attr.Text("provider_name", "Its catalog's provider.").At("provider"),
		attr.Text("comment", "The start of what the source says of it."),
		attr.Text("tags", "Its own, those that it inherits and those of its columns.").Set(),
	})...).List()},
	fetch: func(t *task) (proto.Message, error) {
		if t.values["limit"] != nil && t.values.Integer("limit") < 1 {
			return nil, errors.New("limit must be at least 1")
		}
		request := &pb.SearchAssetsRequest{Parent: t.searched(), Query: t.values.Text("query"), NameRegex: t.values.Text("name_regex")}
		results, err := collect(t, request, (*pb.SearchAssetsResponse).GetResults, t.values.Integer("limit"))
		return &pb.SearchAssetsResponse{Results: results}, err
	},
}

var lineageData = dataKind{
	name: "lineage", doc: "Where an asset's data comes from and where it goes, according to the index.",
	inputs: attr.Shape{
		searchedIn, assetInput, kindInput,
		attr.Choice("direction", "Which way to walk.", "upstream", "downstream", "both").Default("both"),
		attr.Integer("depth", "The most edges to follow in a row, where 0 means any number.").Default(json.Number("0")),
		attr.Text("column", "Follow only this column."),
	},
	outputs: attr.Shape{
		attr.Nested("nodes", "The asset itself, and then the others by name.", join(assetReference, attr.Shape{
			attr.Integer("upstream_depth", "The fewest edges to it, if it is upstream."),
			attr.Integer("downstream_depth", "The fewest edges to it, if it is downstream."),
			attr.Text("columns", "Those that `column` led to.").List(),
		})...).List(),
		attr.Nested("edges", "The edges between them.",
			word("type", "How the ends are related.", pb.EdgeType(0)),
			word("evidence", "How Tarn knows.", pb.Evidence(0)),
			attr.Text("from", "The full name of the upstream end.").At("from.full_name"),
			attr.Text("to", "The full name of the downstream end.").At("to.full_name"),
			attr.Nested("columns", "Which columns are made from which.",
				attr.Text("from", "A column of the upstream end."),
				attr.Text("to", "A column of the downstream end."),
			).List(),
		).List(),
		attr.Flag("truncated", "Whether the walk stopped at a limit, such as 10,000 assets in one direction."),
	},
	fetch: func(t *task) (proto.Message, error) {
		id, err := t.resolveAsset()
		if err != nil {
			return nil, err
		}
		direction := pb.LineageDirection_value["LINEAGE_DIRECTION_"+strings.ToUpper(t.values.Text("direction"))]
		return ask[*pb.Lineage](t, &pb.GetLineageRequest{
			Name: id, Direction: pb.LineageDirection(direction), Depth: int32(min(t.values.Integer("depth"), mostLineageAssets)),
			Column: t.values.Text("column"), IncludeColumns: true, MaxAssets: mostLineageAssets,
		})
	},
}

func (t *task) searched() string { return names.Metalake(t.values.Text("metalake")) }

func (t *task) view() pb.View {
	if t.values.Flag("indexed") {
		return pb.View_VIEW_INDEXED
	}
	return pb.View_VIEW_LIVE
}

// resolveAsset asks the index what `name` stands for, and otherwise takes it for a name in a source.
func (t *task) resolveAsset() (string, error) {
	name, kind := t.values.Text("name"), t.values.Text("of_kind")
	if names.IsID(name) {
		return name, nil
	}
	found, err := ask[*pb.ObjectReference](t, &pb.ResolveNameRequest{Parent: t.searched(), FullName: name, Kind: assetKind(kind)})
	if parts, _ := names.Split(name); api.IsGone(err) && len(parts) > 2 {
		return names.Object(t.searched(), parts, cmp.Or(kind, "table")+"s"), nil
	}
	return found.GetName(), err
}

// collect gives a list's first items, or for a limit of 0 all of them.
func collect[P api.Page, Item any](t *task, request proto.Message, items func(P) []Item, limit int) (all []Item, _ error) {
	for item, err := range api.List(t.ctx, t.client, request, items) {
		if err != nil {
			return nil, err
		}
		if all = append(all, item); len(all) == limit {
			break
		}
	}
	return all, nil
}
