package provider

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
)

// idPattern makes an id from a resource's keys, such as `metalakes/{metalake}/tags/{name}`. A key is
// escaped, unless it is `{KEY:id}`, an id itself, or `{KEY:levels}`, a dotted name. `{KEY:optional}`
// is last, and left out with its comma if it is empty. What joins several things has commas between them.
type idPattern string

var placeholder = regexp.MustCompile(`\{(\w+)(?::(\w+))?\}`)

// format takes canonical values, and says whether all the keys are known.
func (p idPattern) format(values attr.Object) (id string, isKnown bool) {
	isKnown = true
	id = placeholder.ReplaceAllStringFunc(string(p), func(written string) string {
		found := placeholder.FindStringSubmatch(written)
		isKnown = isKnown && values[found[1]] != attr.Unknown
		switch value := values.Text(found[1]); found[2] {
		case "id":
			return value
		case "levels":
			levels, _ := names.Split(value)
			return names.EscapeLevels(levels)
		default:
			return names.Escape(value)
		}
	})
	return strings.TrimSuffix(id, ","), isKnown
}

func (p idPattern) parse(id string) (attr.Object, error) {
	keys := placeholder.FindAllStringSubmatch(string(p), -1)
	expression := string(p)
	for _, key := range keys {
		switch key[2] {
		case "id":
			expression = strings.Replace(expression, key[0], `(metalakes/[^,]+)`, 1)
		case "optional":
			expression = strings.Replace(expression, ","+key[0], `(?:,([^,]+))?`, 1)
		default:
			expression = strings.Replace(expression, key[0], `([^/,]+)`, 1)
		}
	}
	found := regexp.MustCompile("^" + expression + "$").FindStringSubmatch(id)
	if found == nil {
		return nil, fmt.Errorf("%q is not an id like %s", id, p)
	}
	values := attr.Object{}
	for i, key := range keys {
		switch segment := found[i+1]; key[2] {
		case "id":
			values[key[1]] = segment
		case "levels":
			values[key[1]] = names.Join(names.UnescapeLevels(segment))
		default:
			values[key[1]] = names.Unescape(segment)
		}
	}
	return values, nil
}

// String gives the form that people are shown, such as `metalakes/METALAKE/tags/NAME`.
func (p idPattern) String() string {
	shown := placeholder.ReplaceAllStringFunc(string(p), func(written string) string {
		found := placeholder.FindStringSubmatch(written)
		key := strings.ToUpper(found[1])
		switch found[2] {
		case "id":
			return key + "_ID"
		case "optional":
			return "[," + key + "]"
		}
		return key
	})
	return strings.Replace(shown, ",[", "[", 1)
}

// renames holds the renames that have been planned. Terraform plans a resource before those that refer
// to it, so they can tell following a rename from being moved, which would replace them and their data.
type renames struct{ newIDs sync.Map }

func (r *renames) add(oldID, newID string) { r.newIDs.Store(oldID, newID) }

// follow gives what an id will be once the renames are made.
func (r *renames) follow(id string) string {
	parts := strings.Split(id, ",")
	for i, part := range parts {
		for end := len(part); end > 0; end = strings.LastIndex(part[:end], "/") {
			if newID, ok := r.newIDs.Load(part[:end]); ok {
				parts[i] = newID.(string) + part[end:]
				break
			}
		}
	}
	return strings.Join(parts, ",")
}
