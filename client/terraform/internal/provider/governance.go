package provider

import (
	"encoding/json"
	"reflect"
	"strings"

	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
	pb "tarn/terraform/internal/tarnpb"
)

var tagKind = resourceKind{
	name: "tag", doc: "A word that marks objects. Destroying it takes it off all of them.",
	id: "metalakes/{metalake}/tags/{name}", keys: attr.Shape{inMetalake, named}, isRenamable: true,
	message: &pb.Tag{}, fields: attr.Shape{comment, properties},
}

var markedObject = attr.Text("object", "A catalog, schema, asset, bucket or job."+objectDoc).Required().Spelled(objectID)

var tagAttachmentKind = resourceKind{
	name: "tag_attachment", doc: "One tag on one object or column. A tag that is only inherited, or only given by an ingestion, does not count as attached.",
	id: "{tag:id},{object:id},{column:optional}",
	keys: attr.Shape{
		attr.Text("tag", "The tag.").Required().Spelled(idIn("tags")), markedObject,
		attr.Text("column", "One of its columns. By default the object itself."),
	},
	read: func(t *task) (attr.Object, error) {
		tag, column := names.Own(t.values.Text("tag")), t.values.Text("column")
		request := &pb.ListObjectTagsRequest{Name: t.values.Text("object"), Column: column}
		return nil, contains(t, request, (*pb.ListObjectTagsResponse).GetTags, func(applied *pb.AppliedTag) bool {
			return applied.Tag == tag && applied.ByPerson && !applied.Inherited && applied.Column == column
		})
	},
	create: func(t *task) error {
		tag := t.values.Text("tag")
		return t.call(&pb.AttachTagsRequest{Parent: names.Parent(tag), Tags: []string{names.Own(tag)}, Targets: tagTargets(t)})
	},
	update: nothing,
	delete: func(t *task) error {
		tag := t.values.Text("tag")
		return t.call(&pb.DetachTagsRequest{Parent: names.Parent(tag), Tags: []string{names.Own(tag)}, Targets: tagTargets(t)})
	},
}

func tagTargets(t *task) []*pb.TagTarget {
	return []*pb.TagTarget{{Object: t.values.Text("object"), Column: t.values.Text("column")}}
}

var policyKind = resourceKind{
	name: "policy", doc: "A rule for objects. Destroying it takes it off all of them.",
	id: "metalakes/{metalake}/policies/{name}", keys: attr.Shape{inMetalake, named}, isRenamable: true,
	message: &pb.Policy{},
	fields: attr.Shape{
		word("type", "What it asks for.", pb.PolicyType(0)).Required(),
		attr.Text("content", "A JSON object, whose keys depend on the type. Its layout is no change.").Alike(sameJSON),
		attr.Text("kinds", "The kinds that it applies to, such as `schema` or `table`. By default all.").Set(),
		attr.Flag("disabled", "A disabled policy stays attached, and applies to nothing."),
		comment,
	},
}

var policyAttachmentKind = resourceKind{
	name: "policy_attachment", doc: "One policy on one object.",
	id:   "{policy:id},{object:id}",
	keys: attr.Shape{attr.Text("policy", "The policy.").Required().Spelled(idIn("policies")), markedObject},
	read: func(t *task) (attr.Object, error) {
		request := &pb.ListObjectPoliciesRequest{Name: t.values.Text("object")}
		return nil, contains(t, request, (*pb.ListObjectPoliciesResponse).GetPolicies, func(applied *pb.AppliedPolicy) bool {
			return applied.Policy.GetName() == t.values.Text("policy") && !applied.Inherited
		})
	},
	create: func(t *task) error {
		policy := t.values.Text("policy")
		return t.call(&pb.AttachPoliciesRequest{Parent: names.Parent(policy), Policies: []string{names.Own(policy)}, Objects: []string{t.values.Text("object")}})
	},
	update: nothing,
	delete: func(t *task) error {
		policy := t.values.Text("policy")
		return t.call(&pb.DetachPoliciesRequest{Parent: names.Parent(policy), Policies: []string{names.Own(policy)}, Objects: []string{t.values.Text("object")}})
	},
}

func sameJSON(a, b string) bool {
	parse := func(text string) (value any, isValid bool) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		isValid = json.Valid([]byte(text)) && decoder.Decode(&value) == nil
		return value, isValid
	}
	first, isFirstValid := parse(a)
	second, isSecondValid := parse(b)
	return isFirstValid && isSecondValid && reflect.DeepEqual(first, second)
}
