package provider

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"tarn/terraform/internal/api"
	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
)

// task is one operation on one resource or data source.
type task struct {
	*session
	ctx context.Context
	id  string
	// values are canonical: the plan's for a create or update, and otherwise the state's or the configuration's.
	values attr.Object
	// prior is the state before an update.
	prior attr.Object
	// fields say how values stand in message, of which only the type matters.
	fields  attr.Shape
	message proto.Message

	// What the operation found out.
	outputs    attr.Object
	etag       string
	isOutdated bool
	warnings   []string
}

func (t *task) call(request proto.Message) error {
	_, err := t.client.Call(t.ctx, request)
	return err
}

func ask[Reply proto.Message](t *task, request proto.Message) (Reply, error) {
	return api.Ask[Reply](t.ctx, t.client, request)
}

// contains says whether a list has an item that is wanted. If not, the error is api.ErrGone.
func contains[P api.Page, Item any](t *task, request proto.Message, items func(P) []Item, isWanted func(Item) bool) error {
	for item, err := range api.List(t.ctx, t.client, request, items) {
		if err != nil || isWanted(item) {
			return err
		}
	}
	return api.ErrGone
}

// encoded gives the values as a message.
func encoded[M proto.Message](t *task) (M, error) {
	message := t.message.ProtoReflect().New().Interface()
	return message.(M), t.fields.Encode(t.values, message)
}

// fetched gives the resource as the server has it.
func fetched[M proto.Message](t *task) (M, error) {
	return ask[M](t, t.request("Get", map[string]any{"name": t.id}))
}

// tidied is the standard read, with a change to the reply.
func tidied[M proto.Message](tidy func(*task, M)) func(*task) (attr.Object, error) {
	return func(t *task) (attr.Object, error) {
		reply, err := fetched[M](t)
		if err != nil {
			return nil, err
		}
		if tagged, ok := any(reply).(interface{ GetEtag() string }); ok {
			t.etag = tagged.GetEtag()
		}
		tidy(t, reply)
		return t.fields.Decode(reply)
	}
}

// The standard operations, which follow from the names in the API's standard methods.

var standardRead = tidied(func(*task, proto.Message) {})

func standardCreate(t *task) error {
	body, err := encoded[proto.Message](t)
	if err != nil {
		return err
	}
	return t.call(t.request("Create", map[string]any{"parent": names.Parent(t.id), t.noun() + "_id": names.Own(t.id), t.noun(): body}))
}

func standardUpdate(t *task) error {
	body, err := encoded[proto.Message](t)
	if err != nil {
		return err
	}
	fill(body, map[string]any{"name": t.id})
	return t.call(t.request("Update", map[string]any{t.noun(): body, "update_mask": &fieldmaskpb.FieldMask{Paths: t.fields.UpdateMask()}}))
}

func standardDelete(t *task) error { return t.call(t.request("Delete", map[string]any{"name": t.id})) }

func standardRename(t *task, oldID string) error {
	return t.call(t.request("Rename", map[string]any{"name": oldID, "new_" + t.noun() + "_id": names.Own(t.id)}))
}

// refuseIfThere guards a call that would replace what is there without a word.
func refuseIfThere(t *task, read func(*task) (attr.Object, error)) error {
	_, err := read(t)
	if err == nil {
		return fmt.Errorf("%s exists already; import it", t.id)
	}
	return unlessGone(err)
}

func unlessGone(err error) error {
	if api.IsGone(err) {
		return nil
	}
	return err
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// noun gives the message's name as fields spell it, such as `api_key`.
func (t *task) noun() string {
	return strings.ToLower(wordStart.ReplaceAllString(string(proto.MessageName(t.message).Name()), "_$0"))
}

// request makes a request such as CreateTagRequest, with those of the fields that it has.
func (t *task) request(verb string, fields map[string]any) proto.Message {
	name := proto.MessageName(t.message)
	requestType, err := protoregistry.GlobalTypes.FindMessageByName(name.Parent().Append(protoreflect.Name(verb) + name.Name() + "Request"))
	if err != nil {
		panic(fmt.Sprintf("%s has no standard %s method, so its kind must declare its own", name, verb))
	}
	return fill(requestType.New().Interface(), fields)
}

func fill(message proto.Message, fields map[string]any) proto.Message {
	reflected := message.ProtoReflect()
	for name, value := range fields {
		if inner, ok := value.(proto.Message); ok {
			value = inner.ProtoReflect()
		}
		if field := reflected.Descriptor().Fields().ByName(protoreflect.Name(name)); field != nil {
			reflected.Set(field, protoreflect.ValueOf(value))
		}
	}
	return message
}
