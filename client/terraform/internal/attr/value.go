package attr

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Object is an object or a map. A value is nil, Unknown, a string, a bool, a json.Number, a []any or an Object.
type Object map[string]any

type unknown struct{}

// Unknown is a value that is known only after apply.
var Unknown any = unknown{}

// Text gives "" for anything but a known text.
func (o Object) Text(name string) string { value, _ := o[name].(string); return value }

// Flag gives false for anything but true.
func (o Object) Flag(name string) bool { return o[name] == true }

// Integer gives 0 for anything but a known whole number.
func (o Object) Integer(name string) int {
	written, _ := o[name].(json.Number)
	value, _ := strconv.Atoi(string(written))
	return value
}

// Texts gives a list or set of texts.
func (o Object) Texts(name string) (texts []string) {
	for _, item := range listOf(o[name]) {
		if item, ok := item.(string); ok {
			texts = append(texts, item)
		}
	}
	return texts
}

// Items makes a list or set.
func Items[T any](items []T) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}

func objectOf(value any) Object { o, _ := value.(Object); return o }
func listOf(value any) []any    { items, _ := value.([]any); return items }

// memberOf gives the item or entry at an index or key, or nil.
func memberOf(value, at any) any {
	switch at := at.(type) {
	case string:
		return objectOf(value)[at]
	case int:
		if items := listOf(value); at < len(items) {
			return items[at]
		}
		return nil
	}
	return value
}

// mapMembers replaces each item or entry of a collection, or else the one value, whose place is nil.
// What is null or unknown stays so.
func (a Attribute) mapMembers(value any, change func(at, member any) any) any {
	visit := func(at, member any) any {
		if member == nil || member == Unknown {
			return member
		}
		return change(at, member)
	}
	if items, ok := value.([]any); ok {
		changed := make([]any, len(items))
		for i, item := range items {
			changed[i] = visit(i, item)
		}
		return changed
	}
	if entries, ok := value.(Object); ok && a.collection == dictionary {
		changed := Object{}
		for key, entry := range entries {
			changed[key] = visit(key, entry)
		}
		return changed
	}
	return visit(nil, value)
}

// Canonical gives a value with each text in the one spelling that is sent.
func (a Attribute) Canonical(env Env, value any) any {
	return a.mapMembers(value, func(_, member any) any {
		if a.kind == object {
			return a.children.Canonical(env, objectOf(member))
		}
		if given, ok := member.(string); ok && a.spelling != nil && given != "" {
			if spelled, err := a.spelling(env, given); err == nil {
				return spelled
			}
		}
		return member
	})
}

// Canonical gives an object with each text in the one spelling that is sent.
func (s Shape) Canonical(env Env, values Object) Object {
	spelled := maps.Clone(values)
	for _, a := range s {
		if value, ok := values[a.Name]; ok {
			spelled[a.Name] = a.Canonical(env, value)
		}
	}
	return spelled
}

// Same says whether two values are known and mean the same.
func (a Attribute) Same(env Env, x, y any) bool {
	x, y = a.Canonical(env, x), a.Canonical(env, y)
	same := func(x, y any) bool { return a.sameMember(env, x, y) }
	if a.collection == single || x == nil || y == nil || x == Unknown || y == Unknown {
		return same(x, y)
	}
	covers := func(these, those []any) bool {
		return !slices.ContainsFunc(those, func(that any) bool {
			return !slices.ContainsFunc(these, func(this any) bool { return same(this, that) })
		})
	}
	switch a.collection {
	case dictionary:
		return maps.EqualFunc(objectOf(x), objectOf(y), same)
	case set:
		return covers(listOf(x), listOf(y)) && covers(listOf(y), listOf(x))
	}
	return slices.EqualFunc(listOf(x), listOf(y), same)
}

func (a Attribute) sameMember(env Env, x, y any) bool {
	isNothing := func(value any) bool { return value == nil || value == "" }
	switch {
	case x == Unknown || y == Unknown:
		return false
	case isNothing(x) || isNothing(y):
		return isNothing(x) && isNothing(y)
	case a.kind == object:
		return !slices.ContainsFunc(a.children, func(child Attribute) bool {
			return !child.Same(env, objectOf(x)[child.Name], objectOf(y)[child.Name])
		})
	case a.kind == number:
		first, _ := x.(json.Number).Float64()
		second, _ := y.(json.Number).Float64()
		return first == second
	case a.alike != nil:
		return a.alike(x.(string), y.(string))
	}
	return x == y
}

// FromTerraform gives nil for a null object.
func FromTerraform(value tftypes.Value) Object { return objectOf(fromTerraform(value)) }

func fromTerraform(value tftypes.Value) any {
	var (
		asText    string
		asFlag    bool
		asNumber  big.Float
		asItems   []tftypes.Value
		asEntries map[string]tftypes.Value
	)
	switch {
	case !value.IsKnown():
		return Unknown
	case value.IsNull():
		return nil
	case value.As(&asText) == nil:
		return asText
	case value.As(&asFlag) == nil:
		return asFlag
	case value.As(&asNumber) == nil:
		return json.Number(asNumber.Text('f', -1))
	case value.As(&asItems) == nil:
		items := make([]any, len(asItems))
		for i, item := range asItems {
			items[i] = fromTerraform(item)
		}
		return items
	case value.As(&asEntries) == nil:
		entries := Object{}
		for key, entry := range asEntries {
			entries[key] = fromTerraform(entry)
		}
		return entries
	}
	return nil
}

// ToTerraform gives a value of that type. An attribute that an object lacks is null.
func ToTerraform(of tftypes.Type, value any) tftypes.Value {
	switch value := value.(type) {
	case unknown:
		return tftypes.NewValue(of, tftypes.UnknownValue)
	case json.Number:
		const terraformPrecision = 512
		parsed, _, _ := big.ParseFloat(string(value), 10, terraformPrecision, big.ToNearestEven)
		return tftypes.NewValue(of, parsed)
	case []any:
		var element tftypes.Type
		switch of := of.(type) {
		case tftypes.List:
			element = of.ElementType
		case tftypes.Set:
			element = of.ElementType
		}
		items := make([]tftypes.Value, len(value))
		for i, item := range value {
			items[i] = ToTerraform(element, item)
		}
		return tftypes.NewValue(of, items)
	case Object:
		entries := map[string]tftypes.Value{}
		switch of := of.(type) {
		case tftypes.Map:
			for key, entry := range value {
				entries[key] = ToTerraform(of.ElementType, entry)
			}
		case tftypes.Object:
			for name, attribute := range of.AttributeTypes {
				entries[name] = ToTerraform(attribute, value[name])
			}
		}
		return tftypes.NewValue(of, entries)
	}
	return tftypes.NewValue(of, value)
}
