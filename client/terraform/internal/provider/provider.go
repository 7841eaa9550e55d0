// Package provider is Tarn's Terraform provider: one implementation of a resource and one of a data
// source, and a declaration for each of their kinds.
package provider

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	framework "github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

const typePrefix = "tarn_"

var resourceKinds = []*resourceKind{
	&metalakeKind, &connectionKind, &catalogKind, &schemaKind, &secretKind,
	&ingestionKind, &scheduleKind, &labelKind, &tapKind, &pipelineKind, &flowKind,
	&tagKind, &tagAttachmentKind, &policyKind, &policyAttachmentKind,
	&userKind, &groupKind, &apiKeyKind, &roleKind, &grantKind, &roleAssignmentKind,
	&declaredAssetKind, &lineageEdgeKind,
}

var dataKinds = []*dataKind{&catalogData, &schemasData, &tablesData, &assetData, &searchData, &lineageData}

var settings = attr.Shape{
	attr.Text("url", "The server, as `http://HOST:PORT` or `https://HOST:PORT`. By default `TARN_URL`, or else `http://127.0.0.1:8090`.").Nullable(),
	attr.Text("token", "An API key, an OIDC token or the administrator's token. By default `TARN_TOKEN`.").Nullable().Sensitive(),
	attr.Text("metalake", "The metalake of whatever names no other. By default `TARN_METALAKE`, or else `default`.").Nullable(),
	attr.Text("ca_cert_file", "A PEM file with the certificates to trust. By default `TARN_CA_CERT`, or else the system's.").Nullable(),
	attr.Text("timeout", "The deadline of each call, a tap's test included. By default `10m`.").Nullable().Spelled(duration),
}

// session is one configured provider.
type session struct {
	// client is nil while the settings are not known.
	client        *api.Client
	metalake      string
	providerNames sync.Map
	renames       renames
}

func (s *session) env(ctx context.Context) attr.Env {
	return attr.Env{Metalake: s.metalake, ProviderName: func(alias string) string {
		if name, ok := s.providerNames.Load(alias); ok {
			return name.(string)
		}
		found, err := s.provider(ctx, alias)
		if err != nil {
			return alias // The call that sends it says what is wrong.
		}
		s.providerNames.Store(alias, names.Own(found.Name))
		return names.Own(found.Name)
	}}
}

func (s *session) provider(ctx context.Context, name string) (*pb.Provider, error) {
	return api.Ask[*pb.Provider](ctx, s.client, &pb.GetProviderRequest{Name: "providers/" + names.Escape(name)})
}

// validate needs no server.
func validate(shape attr.Shape, config attr.Object, diagnostics *diag.Diagnostics) {
	offline := attr.Env{Metalake: "default", ProviderName: func(alias string) string { return alias }}
	for _, problem := range shape.Problems(offline, config) {
		diagnostics.AddError("Invalid configuration", problem)
	}
}

type tarnProvider struct {
	version string
	session *session
}

// New gives the provider's factory.
func New(version string) func() framework.Provider {
	return func() framework.Provider { return &tarnProvider{version, &session{}} }
}

func (p *tarnProvider) Metadata(_ context.Context, _ framework.MetadataRequest, reply *framework.MetadataResponse) {
	reply.TypeName, reply.Version = "tarn", p.version
}

func (p *tarnProvider) Schema(_ context.Context, _ framework.SchemaRequest, reply *framework.SchemaResponse) {
	reply.Schema = schema.Schema{Attributes: attr.Schema[schema.Attribute](settings)}
}

func (p *tarnProvider) Configure(_ context.Context, request framework.ConfigureRequest, reply *framework.ConfigureResponse) {
	config := attr.FromTerraform(request.Config.Raw)
	validate(settings, config, &reply.Diagnostics)
	if config["metalake"] != attr.Unknown {
		p.session.metalake, _ = ownName(attr.Env{}, cmp.Or(config.Text("metalake"), os.Getenv("TARN_METALAKE"), "default"))
	}
	// A default must not stand in for a setting that is not known yet: it could be another server's.
	if !request.Config.Raw.IsFullyKnown() || reply.Diagnostics.HasError() {
		return
	}
	timeout, err := time.ParseDuration(cmp.Or(settings.Canonical(attr.Env{}, config).Text("timeout"), "10m"))
	if err == nil {
		p.session.client, err = api.New(api.Options{
			URL:        cmp.Or(config.Text("url"), os.Getenv("TARN_URL"), "http://127.0.0.1:8090"),
			Token:      cmp.Or(config.Text("token"), os.Getenv("TARN_TOKEN")),
			CACertFile: cmp.Or(config.Text("ca_cert_file"), os.Getenv("TARN_CA_CERT")),
			UserAgent:  "terraform-provider-tarn/" + p.version,
			Timeout:    timeout,
		})
	}
	if err != nil {
		reply.Diagnostics.AddError("Invalid provider settings", err.Error())
	}
}

func (p *tarnProvider) Resources(context.Context) (all []func() resource.Resource) {
	for _, kind := range resourceKinds {
		all = append(all, func() resource.Resource { return &managed{kind.withStandards(), kind.shape(), p.session} })
	}
	return all
}

func (p *tarnProvider) DataSources(context.Context) (all []func() datasource.DataSource) {
	for _, kind := range dataKinds {
		all = append(all, func() datasource.DataSource { return &dataSource{kind, p.session} })
	}
	return all
}
