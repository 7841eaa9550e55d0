package provider

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"tarn/terraform/internal/attr"
)

// The attributes that several kinds have.
var (
	inMetalake  = attr.Metalake("Its metalake. By default the provider's.", ownName)
	named       = attr.Text("name", "Its own name.").Required().Spelled(notEmpty)
	comment     = attr.Text("comment", "Free text.")
	description = attr.Text("description", "Free text.")
	properties  = attr.Text("properties", "Free-form keys and values.").Map().Maskable()
	labelled    = attr.Text("label", "Its label, which is created if it is new.").Spelled(labelName)
	inUse       = attr.Flag("in_use", "`false` disables it.").Default(true).Separate()

	secretSettings = attr.Secrets("secret_properties", "secret_keys", "Settings that are secrets, such as `password`.")
)

const objectDoc = " An id, or a dotted name, in which one part is a catalog, two are a schema, and more are a table or view."

func word(name, doc string, unspecified protoreflect.Enum) attr.Attribute {
	return attr.Enum(name, doc, unspecified, strings.ToLower)
}
