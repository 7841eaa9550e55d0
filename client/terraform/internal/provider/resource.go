package provider

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
)

// managed is every resource.
type managed struct {
	kind    *resourceKind
	shape   attr.Shape
	session *session
}

var (
	_ resource.ResourceWithValidateConfig = &managed{}
	_ resource.ResourceWithModifyPlan     = &managed{}
	_ resource.ResourceWithImportState    = &managed{}
)

func (r *managed) Metadata(_ context.Context, _ resource.MetadataRequest, reply *resource.MetadataResponse) {
	reply.TypeName = typePrefix + r.kind.name
}

func (r *managed) Schema(_ context.Context, _ resource.SchemaRequest, reply *resource.SchemaResponse) {
	reply.Schema = schema.Schema{MarkdownDescription: r.kind.doc, Attributes: attr.Schema[schema.Attribute](r.shape)}
}

func (r *managed) ValidateConfig(_ context.Context, request resource.ValidateConfigRequest, reply *resource.ValidateConfigResponse) {
	validate(r.shape, attr.FromTerraform(request.Config.Raw), &reply.Diagnostics)
}

func (r *managed) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, reply *resource.ModifyPlanResponse) {
	env, prior := r.session.env(ctx), attr.FromTerraform(request.State.Raw)
	if request.Plan.Raw.IsNull() {
		return
	}
	planned := r.shape.Plan(env, attr.FromTerraform(request.Config.Raw), prior)
	if prior != nil {
		replacing := r.planIdentity(env, planned, prior)
		if recall(ctx, request.Private).IsOutdated {
			if r.kind.issued != "" {
				planned[r.kind.issued], replacing = attr.Unknown, append(replacing, r.kind.issued)
			} else if r.shape.DoubtSecrets(planned) {
				reply.Diagnostics.AddWarning("Secrets will be written again",
					prior.Text("id")+" was changed outside Terraform, and its secrets cannot be read to compare them.")
			}
		}
		for _, name := range replacing {
			reply.RequiresReplace.Append(path.Root(name))
		}
		if replacing != nil && prior.Flag(forceDestroy) {
			reply.Diagnostics.AddWarning("Replacing with force_destroy", fmt.Sprintf("A change to %s replaces %s. %s",
				strings.Join(replacing, " and "), prior.Text("id"), r.kind.forceDestroy))
		}
	}
	reply.Plan.Raw = attr.ToTerraform(reply.Plan.Raw.Type(), planned)
}

// planIdentity plans the id, and names the attributes whose change replaces the resource.
func (r *managed) planIdentity(env attr.Env, planned, prior attr.Object) []string {
	id, isKnown := r.kind.id.format(r.kind.keys.Canonical(env, planned))
	followed := r.session.renames.follow(prior.Text("id"))
	isRename := r.kind.isRenamable && names.Parent(id) == names.Parent(followed)
	if isKnown && (id == followed || isRename) {
		replacing := r.kind.fields.Replacing(env, planned, prior)
		if planned["id"] = id; id != followed && replacing == nil {
			r.session.renames.add(prior.Text("id"), id)
		}
		return replacing
	}
	replacing := r.shape.Replacing(env, planned, prior)
	if !isKnown {
		planned["id"] = attr.Unknown
	}
	return replacing
}

func (r *managed) task(ctx context.Context, values attr.Object) *task {
	t := &task{session: r.session, ctx: ctx, fields: r.kind.fields, message: r.kind.message, outputs: attr.Object{}}
	t.values = r.shape.Canonical(r.session.env(ctx), values)
	t.id, _ = r.kind.id.format(t.values)
	return t
}

// stateTask trusts the state's id, since a name in it may mean something else under new provider settings.
func (r *managed) stateTask(ctx context.Context, state attr.Object) *task {
	keys, _ := r.kind.id.parse(state.Text("id"))
	values := maps.Clone(state)
	maps.Copy(values, keys)
	return r.task(ctx, values)
}

func (r *managed) ImportState(ctx context.Context, request resource.ImportStateRequest, reply *resource.ImportStateResponse) {
	keys, err := r.kind.id.parse(request.ID)
	if err != nil {
		reply.Diagnostics.AddError("Invalid import id", err.Error())
		return
	}
	validate(r.kind.keys, keys, &reply.Diagnostics)
	keys["id"] = r.task(ctx, keys).id
	store(&reply.State, keys)
}

func (r *managed) Read(ctx context.Context, request resource.ReadRequest, reply *resource.ReadResponse) {
	prior := attr.FromTerraform(request.State.Raw)
	t := r.stateTask(ctx, prior)
	remote, err := r.kind.read(t)
	switch {
	case api.IsGone(err):
		reply.State.RemoveResource(ctx)
	case api.HasReason(err, "METALAKE_DISABLED", "CATALOG_DISABLED") && recall(ctx, request.Private).IsKnown:
		// An error would also block the plan that enables it again.
		reply.Diagnostics.AddWarning("Not refreshed", fmt.Sprintf("%s cannot be read. %v", t.id, err))
	case r.report(t, "read", err, &reply.Diagnostics):
		state := r.shape.Refresh(r.session.env(ctx), prior, remote)
		r.pinKeys(ctx, state, t)
		store(&reply.State, state)
		noted := recall(ctx, request.Private)
		if !noted.IsKnown {
			noted = note{IsKnown: true, Etag: t.etag}
		}
		noted.IsOutdated = t.isOutdated || noted.Etag != t.etag
		noted.keep(ctx, reply.Private, &reply.Diagnostics)
	}
}

// pinKeys spells out a name that has come to mean something else, so that the plan shows the move.
func (r *managed) pinKeys(ctx context.Context, state attr.Object, t *task) {
	for _, key := range r.kind.keys {
		if !key.Same(r.session.env(ctx), state[key.Name], t.values[key.Name]) {
			state[key.Name] = t.values[key.Name]
		}
	}
}

func (r *managed) Create(ctx context.Context, request resource.CreateRequest, reply *resource.CreateResponse) {
	env, config := r.session.env(ctx), attr.FromTerraform(request.Config.Raw)
	planned := r.shape.Plan(env, config, attr.FromTerraform(request.Plan.Raw))
	t := r.task(ctx, r.shape.WithSecrets(env, planned, config, nil, nil))
	if r.report(t, "create", r.kind.create(t), &reply.Diagnostics) {
		// It exists now, so it goes in the state whatever follows. An error taints it.
		r.report(t, "create", r.kind.finish(t), &reply.Diagnostics)
		r.record(t, planned, &reply.State, reply.Private, &reply.Diagnostics)
	}
}

func (r *managed) Update(ctx context.Context, request resource.UpdateRequest, reply *resource.UpdateResponse) {
	env, config, prior := r.session.env(ctx), attr.FromTerraform(request.Config.Raw), attr.FromTerraform(request.State.Raw)
	planned := r.shape.Plan(env, config, attr.FromTerraform(request.Plan.Raw))
	t := r.task(ctx, planned)
	if !r.report(t, "rename", r.unlockAndRename(t, prior), &reply.Diagnostics) {
		return
	}
	// If the rest fails, the state must still lead to it.
	for _, key := range r.kind.keys {
		prior[key.Name] = planned[key.Name]
	}
	prior["id"] = t.id
	store(&reply.State, prior)

	remote, err := r.kind.read(t)
	if recall(ctx, request.Private).IsOutdated {
		remote = nil
	}
	if err == nil {
		t = r.task(ctx, r.shape.WithSecrets(env, planned, config, prior, remote))
		t.prior = prior
		err = r.kind.update(t)
	}
	if err == nil {
		err = r.kind.finish(t)
	}
	if r.report(t, "update", err, &reply.Diagnostics) {
		r.record(t, planned, &reply.State, reply.Private, &reply.Diagnostics)
	}
}

func (r *managed) unlockAndRename(t *task, prior attr.Object) error {
	currentID := t.id
	if r.kind.isRenamable {
		// What holds it has been renamed already.
		currentID = t.id[:strings.LastIndex(t.id, "/")+1] + names.Escape(names.Own(prior.Text("id")))
	}
	if r.kind.unlock != nil {
		if err := r.kind.unlock(t, currentID); err != nil {
			return err
		}
	}
	if currentID == t.id {
		return nil
	}
	return standardRename(t, currentID)
}

// record stores a plan that was applied, with what the server chose.
func (r *managed) record(t *task, planned attr.Object, state *tfsdk.State, private privateState, diagnostics *diag.Diagnostics) {
	remote, err := r.kind.read(t)
	if err != nil {
		// The write succeeded, and an error would have it destroyed. The next refresh fills in the rest.
		diagnostics.AddWarning("Not read back", fmt.Sprintf("%s was saved, but cannot be read. %v", t.id, err))
	}
	t.outputs["id"] = t.id
	for name, value := range planned {
		if output, ok := t.outputs[name]; ok {
			planned[name] = output
		} else if value == attr.Unknown {
			planned[name] = remote[name]
		}
	}
	store(state, planned)
	note{IsKnown: err == nil, Etag: t.etag}.keep(t.ctx, private, diagnostics)
	if exposed := r.shape.Exposed(planned, remote); exposed != nil {
		diagnostics.AddWarning("A secret shows in plans", fmt.Sprintf(
			"Tarn takes %s of %s for a secret, but plans show it. Move it to secret_properties, or to a tarn_secret.",
			strings.Join(exposed, " and "), t.id))
	}
}

func (r *managed) Delete(ctx context.Context, request resource.DeleteRequest, reply *resource.DeleteResponse) {
	t := r.stateTask(ctx, attr.FromTerraform(request.State.Raw))
	err := unlessGone(r.kind.delete(t))
	if r.kind.forceDestroy != "" && !t.values.Flag(forceDestroy) && api.HasReason(err, "NOT_EMPTY", "CONNECTION_IN_USE", "TABLE_IN_USE") {
		err = fmt.Errorf("%w\n\nTo go ahead, set force_destroy = true and apply that first. %s", err, r.kind.forceDestroy)
	}
	r.report(t, "destroy", err, &reply.Diagnostics)
}

// report passes on a task's warnings and error, and says whether it succeeded.
func (r *managed) report(t *task, verb string, err error, diagnostics *diag.Diagnostics) bool {
	for _, warning := range t.warnings {
		diagnostics.AddWarning(t.id, warning)
	}
	t.warnings = nil
	if err != nil {
		diagnostics.AddError(fmt.Sprintf("Cannot %s %s", verb, t.id), err.Error())
	}
	return err == nil
}

func store(state *tfsdk.State, values attr.Object) {
	state.Raw = attr.ToTerraform(state.Schema.Type().TerraformType(context.Background()), values)
}
