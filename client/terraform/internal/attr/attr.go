// Package attr declares attributes once, and derives from that their schema, validation, plan, refresh,
// form in the API and documentation.
package attr

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

type kind int

const (
	text kind = iota
	flag
	integer
	number
	object
)

type collection int

const (
	single collection = iota
	list
	set
	dictionary
)

// Env is what the meaning of a text can depend on.
type Env struct {
	// Metalake is the name of the provider's own, or empty while that is not known.
	Metalake string
	// ProviderName resolves an alias such as `postgres`.
	ProviderName func(string) string
}

// Spelling checks a text, and gives the one form that is sent and compared.
type Spelling func(env Env, text string) (string, error)

// Attribute is optional unless it says otherwise. Leaving it out means its zero value, so that the
// state has one form for "nothing" whether it was applied or imported.
type Attribute struct {
	Name       string
	doc        string
	kind       kind
	collection collection
	children   Shape
	field      string
	fallback   any
	spelling   Spelling
	alike      func(a, b string) bool
	choices    []string
	enumPrefix string
	secrets    *secrets

	required, computed, chosen, nullable, oneOf, fixed, isMetalake bool
	local, separate, sensitive, writeOnly, maskable                bool
}

// Shape is the attributes of a resource, or of an object in one.
type Shape []Attribute

func Text(name, doc string) Attribute    { return Attribute{Name: name, doc: doc, kind: text} }
func Flag(name, doc string) Attribute    { return Attribute{Name: name, doc: doc, kind: flag} }
func Integer(name, doc string) Attribute { return Attribute{Name: name, doc: doc, kind: integer} }
func Number(name, doc string) Attribute  { return Attribute{Name: name, doc: doc, kind: number} }

// Nested is an object with attributes of its own.
func Nested(name, doc string, children ...Attribute) Attribute {
	return Attribute{Name: name, doc: doc, kind: object, children: children}
}

// Metalake is the name of a metalake, by default the provider's.
func Metalake(doc string, spelling Spelling) Attribute {
	return Attribute{Name: "metalake", doc: doc, spelling: spelling, isMetalake: true}
}

// Choice is one of some words, in any case.
func Choice(name, doc string, words ...string) Attribute {
	a := Attribute{Name: name, doc: doc, choices: words}
	return a.Spelled(func(_ Env, given string) (string, error) {
		at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, given) })
		if at < 0 {
			return "", fmt.Errorf("%q is not one of %s", given, strings.Join(words, ", "))
		}
		return words[at], nil
	})
}

// Enum is one of an enum's values, without their common prefix and in the case that `recase` gives.
func Enum(name, doc string, unspecified protoreflect.Enum, recase func(string) string) Attribute {
	values := unspecified.Descriptor().Values()
	prefix := strings.TrimSuffix(string(values.Get(0).Name()), "UNSPECIFIED")
	var words []string
	for i := 1; i < values.Len(); i++ {
		words = append(words, recase(strings.TrimPrefix(string(values.Get(i).Name()), prefix)))
	}
	a := Choice(name, doc, words...)
	a.enumPrefix = prefix
	return a
}

func (a Attribute) List() Attribute      { a.collection = list; return a }
func (a Attribute) Set() Attribute       { a.collection = set; return a }
func (a Attribute) Map() Attribute       { a.collection = dictionary; return a }
func (a Attribute) Required() Attribute  { a.required = true; return a }
func (a Attribute) Sensitive() Attribute { a.sensitive = true; return a }

// Computed cannot be set, and keeps the value that it got at creation.
func (a Attribute) Computed() Attribute { a.computed = true; return a }

// Chosen gets its value from the server if it is left out.
func (a Attribute) Chosen() Attribute { a.chosen = true; return a }

// Default is what leaving it out means.
func (a Attribute) Default(value any) Attribute { a.fallback = value; return a }

// Nullable stays null if it is left out, because that differs from its zero value.
func (a Attribute) Nullable() Attribute { a.nullable = true; return a }

// OneOf marks the attributes of an object of which exactly one must be set.
func (a Attribute) OneOf() Attribute { a.oneOf, a.nullable = true, true; return a }

// Fixed cannot change without replacing the resource.
func (a Attribute) Fixed() Attribute { a.fixed = true; return a }

// Local is neither sent in the resource's message nor read from it.
func (a Attribute) Local() Attribute { a.local = true; return a }

// Separate is read from the resource's message, and changed by calls of its own.
func (a Attribute) Separate() Attribute { a.separate = true; return a }

// Maskable may be read back with a mask in place of a secret.
func (a Attribute) Maskable() Attribute { a.maskable = true; return a }

// At gives the dotted path of its field in the message, where that is not its name.
func (a Attribute) At(field string) Attribute { a.field = field; return a }

// Spelled gives it a check, and other spellings that are not a change.
func (a Attribute) Spelled(spelling Spelling) Attribute { a.spelling = spelling; return a }

// Alike says which texts are not a change, although each is sent as it is.
func (a Attribute) Alike(alike func(a, b string) bool) Attribute { a.alike = alike; return a }

// absent is the value that stands for leaving it out.
func (a Attribute) absent() any {
	switch {
	case a.fallback != nil || a.nullable:
		return a.fallback
	case a.collection == dictionary:
		return Object{}
	case a.collection != single:
		return []any{}
	case a.kind == text:
		return ""
	case a.kind == flag:
		return false
	}
	return nil
}

// Find gives the attribute of that name.
func (s Shape) Find(name string) Attribute {
	return s[slices.IndexFunc(s, func(a Attribute) bool { return a.Name == name })]
}
