package attr

import (
	"fmt"
	"strings"

	tfattr "github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Schema gives the attributes as `A`, the attribute type of a resource, a data source or a provider.
func Schema[A any](s Shape) map[string]A {
	attributes := map[string]A{}
	for _, a := range s {
		attributes[a.Name] = any(a.schema()).(A)
	}
	return attributes
}

// Outputs makes attributes computed, at every depth.
func Outputs(attributes ...Attribute) (outputs Shape) {
	for _, a := range attributes {
		a.computed, a.children = true, Outputs(a.children...)
		outputs = append(outputs, a)
	}
	return outputs
}

func (a Attribute) schema() schema.Attribute {
	doc, required, optional := a.describe(), a.required, !a.required && !a.computed
	computed := a.computed || (optional && (a.chosen || a.absent() != nil))
	if a.kind == object {
		nested := schema.NestedAttributeObject{Attributes: Schema[schema.Attribute](a.children)}
		switch a.collection {
		case list:
			return schema.ListNestedAttribute{NestedObject: nested, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		case set:
			return schema.SetNestedAttribute{NestedObject: nested, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		case dictionary:
			return schema.MapNestedAttribute{NestedObject: nested, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
		}
		return schema.SingleNestedAttribute{Attributes: nested.Attributes, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
	element := [...]tfattr.Type{text: types.StringType, flag: types.BoolType, integer: types.Int64Type, number: types.NumberType}[a.kind]
	switch {
	case a.collection == list:
		return schema.ListAttribute{ElementType: element, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case a.collection == set:
		return schema.SetAttribute{ElementType: element, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case a.collection == dictionary:
		return schema.MapAttribute{ElementType: element, MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.sensitive, WriteOnly: a.writeOnly}
	case a.kind == flag:
		return schema.BoolAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case a.kind == integer:
		return schema.Int64Attribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	case a.kind == number:
		return schema.NumberAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed}
	}
	return schema.StringAttribute{MarkdownDescription: doc, Required: required, Optional: optional, Computed: computed, Sensitive: a.sensitive}
}

func (a Attribute) describe() string {
	const mostListed = 12
	doc := a.doc
	if a.choices != nil && len(a.choices) <= mostListed {
		doc += " One of `" + strings.Join(a.choices, "`, `") + "`."
	}
	if a.fallback != nil {
		doc += fmt.Sprintf(" By default `%v`.", a.fallback)
	}
	if a.fixed {
		doc += " A change replaces the resource."
	}
	return strings.TrimSpace(doc)
}

// Markdown gives a table of the attributes.
func (s Shape) Markdown() string {
	return "| Attribute | Type | Use | Meaning |\n|---|---|---|---|\n" + s.rows("")
}

func (s Shape) rows(prefix string) (rows string) {
	for _, a := range s {
		typeName := [...]string{text: "string", flag: "bool", integer: "number", number: "number", object: "object"}[a.kind]
		if a.collection != single {
			typeName = [...]string{list: "list", set: "set", dictionary: "map"}[a.collection] + "(" + typeName + ")"
		}
		rows += fmt.Sprintf("| `%s%s` | %s | %s | %s |\n", prefix, a.Name, typeName, a.use(), a.describe())
		if a.collection == single {
			rows += a.children.rows(prefix + a.Name + ".")
		} else {
			rows += a.children.rows(prefix + a.Name + "[*].")
		}
	}
	return rows
}

func (a Attribute) use() string {
	use := "optional"
	switch {
	case a.writeOnly:
		return "write-only"
	case a.required:
		use = "required"
	case a.computed:
		use = "read-only"
	case a.oneOf:
		use = "exactly one"
	}
	if a.sensitive {
		use += ", sensitive"
	}
	return use
}
