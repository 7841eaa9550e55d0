// Package names converts between the API's resource names, which are the provider's ids, and the
// names that people type.
package names

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

const root = "metalakes/"

var (
	escaped    = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	dottedPart = regexp.MustCompile("^(?:`((?:[^`]|``)+)`|([^.`]+))(\\.|$)")
)

// Escape gives one part as it stands in an id.
func Escape(part string) string {
	return escaped.ReplaceAllStringFunc(part, func(run string) (encoded string) {
		for _, b := range []byte(run) {
			encoded += fmt.Sprintf("%%%02X", b)
		}
		return encoded
	})
}

// Unescape leaves a part as it is unless it is properly escaped.
func Unescape(part string) string {
	if plain, err := url.PathUnescape(part); err == nil {
		return plain
	}
	return part
}

// IsID tells an id from a typed name.
func IsID(text string) bool { return strings.HasPrefix(text, root) }

// Metalake gives a metalake's id.
func Metalake(name string) string { return root + Escape(name) }

// MetalakeOf gives the id of the metalake that holds something.
func MetalakeOf(id string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(id, root), "/")
	return root + name
}

// Child gives the id of a member of one of the parent's collections.
func Child(parent, collection, name string) string {
	return parent + "/" + collection + "/" + Escape(name)
}

// Parent gives the id without its last collection and name.
func Parent(id string) string {
	segments := strings.Split(id, "/")
	return strings.Join(segments[:max(len(segments)-2, 0)], "/")
}

// Own gives the name that an id ends with.
func Own(id string) string { return Unescape(id[strings.LastIndex(id, "/")+1:]) }

// Split takes a dotted name apart.
func Split(dotted string) ([]string, error) {
	var parts []string
	for rest := dotted; ; {
		found := dottedPart.FindStringSubmatch(rest)
		if found == nil {
			return nil, fmt.Errorf("%q is not a dotted name: a part is empty, or its backticks do not go around all of it", dotted)
		}
		parts = append(parts, strings.ReplaceAll(found[1], "``", "`")+found[2])
		if found[3] == "" {
			return parts, nil
		}
		rest = rest[len(found[0]):]
	}
}

// Join makes a dotted name, with backticks only where Split needs them.
func Join(parts []string) string {
	return joinEach(parts, func(part string) string {
		if strings.ContainsAny(part, ".`") {
			return "`" + strings.ReplaceAll(part, "`", "``") + "`"
		}
		return part
	})
}

// EscapeLevels gives a schema's levels as they stand in an id.
func EscapeLevels(levels []string) string { return joinEach(levels, Escape) }

// UnescapeLevels undoes EscapeLevels.
func UnescapeLevels(segment string) []string {
	levels := strings.Split(segment, ".")
	for i, level := range levels {
		levels[i] = Unescape(level)
	}
	return levels
}

// Schema gives the id of the schema whose catalog and levels are the parts.
func Schema(metalakeID string, parts []string) string {
	return Child(metalakeID, "catalogs", parts[0]) + "/schemas/" + EscapeLevels(parts[1:])
}

// Object takes one part for a catalog, two for a schema, and more for an asset in the collection.
func Object(metalakeID string, parts []string, collection string) string {
	switch last := len(parts) - 1; last {
	case 0:
		return Child(metalakeID, "catalogs", parts[0])
	case 1:
		return Schema(metalakeID, parts)
	default:
		return Child(Schema(metalakeID, parts[:last]), collection, parts[last])
	}
}

func joinEach(parts []string, spell func(string) string) string {
	spelled := make([]string, len(parts))
	for i, part := range parts {
		spelled[i] = spell(part)
	}
	return strings.Join(spelled, ".")
}
