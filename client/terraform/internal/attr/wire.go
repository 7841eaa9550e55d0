package attr

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Values reach a message through its JSON form, which spells durations, times and enums as text.

func (a Attribute) path() []string { return strings.Split(cmp.Or(a.field, a.Name), ".") }

func (a Attribute) isSent() bool { return !a.local && !a.separate && !a.computed }

// Encode fills a message from canonical values.
func (s Shape) Encode(values Object, message proto.Message) error {
	encoded, err := json.Marshal(s.toWire(values))
	if err != nil {
		return err
	}
	return protojson.Unmarshal(encoded, message)
}

func (s Shape) toWire(values Object) Object {
	wire := Object{}
	for _, a := range s {
		value := values[a.Name]
		if !a.isSent() || value == nil || value == Unknown || (value == "" && a.spelling != nil) {
			continue
		}
		holder, path := wire, a.path()
		for _, step := range path[:len(path)-1] {
			if holder[step] == nil {
				holder[step] = Object{}
			}
			holder = objectOf(holder[step])
		}
		holder[path[len(path)-1]] = a.mapMembers(value, func(_, member any) any {
			switch {
			case a.kind == object:
				return a.children.toWire(objectOf(member))
			case a.enumPrefix != "":
				return a.enumPrefix + strings.ToUpper(member.(string))
			}
			return member
		})
	}
	if s.secrets() != nil {
		wire[properties] = values[properties]
	}
	return wire
}

// UpdateMask names the fields that an update replaces.
func (s Shape) UpdateMask() (paths []string) {
	for _, a := range s {
		if a.secrets != nil {
			paths = append(paths, properties)
		} else if a.isSent() && !a.fixed {
			paths = append(paths, a.path()[0])
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Decode reads a message's values.
func (s Shape) Decode(message proto.Message) (Object, error) {
	encoded, err := protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return nil, err
	}
	var wire any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&wire); err != nil {
		return nil, err
	}
	return s.fromWire(objectOf(withObjects(wire))), nil
}

func withObjects(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			value[key] = withObjects(entry)
		}
		return Object(value)
	case []any:
		for i, item := range value {
			value[i] = withObjects(item)
		}
	}
	return value
}

func (s Shape) fromWire(wire Object) Object {
	values := Object{}
	for _, a := range s {
		if a.local {
			continue
		}
		var value any = wire
		for _, step := range a.path() {
			value = objectOf(value)[step]
		}
		if value = a.mapMembers(value, a.memberFromWire); value == nil || (value == "" && a.nullable) {
			value = a.absent()
		}
		values[a.Name] = value
	}
	if s.secrets() != nil {
		values[properties] = wire[properties]
	}
	return values
}

func (a Attribute) memberFromWire(_, member any) any {
	written, isText := member.(string)
	switch {
	case a.kind == object:
		return a.children.fromWire(objectOf(member))
	case a.kind == integer && isText: // 64 bits
		return json.Number(written)
	case a.enumPrefix == "":
		return member
	case !isText: // a value from a later release
		return string(member.(json.Number))
	case written == a.enumPrefix+"UNSPECIFIED":
		return nil
	}
	return a.Canonical(Env{}, strings.TrimPrefix(written, a.enumPrefix))
}
