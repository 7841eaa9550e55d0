package provider

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"tarn/terraform/internal/attr"
)

// resourceKind declares one kind of resource.
type resourceKind struct {
	name, doc string
	id        idPattern
	// keys are the attributes that the id is made from. A change replaces the resource, unless it is a rename.
	keys attr.Shape
	// fields stand in message.
	fields  attr.Shape
	message proto.Message
	// forceDestroy says what `force_destroy` allows. Without it, there is no such attribute.
	forceDestroy string
	// isRenamable means that the API has a Rename method for it.
	isRenamable bool
	// issued names an output that only creation gives, so that an outside change replaces the resource.
	issued string

	// An operation that is left out is the API's standard one.
	read                   func(*task) (attr.Object, error)
	create, update, delete func(*task) error
	// unlock comes before a rename or an update.
	unlock func(t *task, currentID string) error
	// finish follows a create or an update, and sets the separate fields.
	finish func(*task) error
}

const forceDestroy = "force_destroy"

func (k *resourceKind) shape() (shape attr.Shape) {
	for _, key := range k.keys {
		if !k.isRenamable || key.Name != "name" {
			key = key.Fixed()
		}
		shape = append(shape, key.Local())
	}
	shape = append(shape, k.fields...)
	if k.forceDestroy != "" {
		shape = append(shape, attr.Flag(forceDestroy, k.forceDestroy+" It counts only once it has been applied.").Local())
	}
	return append(shape, attr.Text("id", "`"+k.id.String()+"`.").Computed().Local())
}

// withStandards fills in the operations that were left out.
func (k resourceKind) withStandards() *resourceKind {
	if k.read == nil {
		k.read = standardRead
	}
	for operation, standard := range map[*func(*task) error]func(*task) error{
		&k.create: standardCreate, &k.update: standardUpdate, &k.delete: standardDelete, &k.finish: nothing,
	} {
		if *operation == nil {
			*operation = standard
		}
	}
	return &k
}

func nothing(*task) error { return nil }

func join(shapes ...attr.Shape) attr.Shape { return slices.Concat(shapes...) }
