package provider

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"tarn/terraform/internal/attr"
	"tarn/terraform/internal/names"
)

func notEmpty(_ attr.Env, text string) (string, error) {
	if text == "" {
		return "", errors.New("it cannot be empty")
	}
	return text, nil
}

// ownName takes a name or an id, and gives the name.
func ownName(env attr.Env, text string) (string, error) {
	if names.IsID(text) {
		text = names.Own(text)
	}
	return notEmpty(env, text)
}

var cleanLabel = regexp.MustCompile(`^[\pL\pM\pN_-]+$`)

// labelName refuses what the server would clean, since the label would then have another name.
func labelName(env attr.Env, text string) (string, error) {
	name, _ := ownName(env, text)
	if !cleanLabel.MatchString(name) || strings.EqualFold(name, "Uncataloged") {
		return "", fmt.Errorf("%q cannot be a label: it takes letters, digits, `_` and `-`, and is not Uncataloged", name)
	}
	return name, nil
}

// idIn takes a name or an id of one of a metalake's collections, and gives the id.
func idIn(collection string) attr.Spelling {
	return func(env attr.Env, text string) (string, error) {
		if _, err := notEmpty(env, text); err != nil || !names.IsID(text) {
			return names.Child(names.Metalake(env.Metalake), collection, text), err
		}
		return idOf(collection)(env, text)
	}
}

// idOf takes only an id, of one of the collections.
func idOf(collections ...string) attr.Spelling {
	pattern := regexp.MustCompile(`^metalakes/[^,]+/(` + strings.Join(collections, "|") + `)/[^/,]+$`)
	return func(_ attr.Env, text string) (string, error) {
		if !pattern.MatchString(text) {
			return "", fmt.Errorf("%q is not an id like metalakes/…/%s/NAME", text, strings.Join(collections, "|"))
		}
		return text, nil
	}
}

// schemaID takes a schema's dotted name or id, and gives the id.
func schemaID(env attr.Env, text string) (string, error) {
	if names.IsID(text) {
		return idOf("schemas")(env, text)
	}
	parts, err := names.Split(text)
	if err != nil || len(parts) < 2 {
		return "", fmt.Errorf("%q is neither a schema's id nor CATALOG.SCHEMA", text)
	}
	return names.Schema(names.Metalake(env.Metalake), parts), nil
}

// objectID takes what objectDoc describes, and gives the id.
func objectID(env attr.Env, text string) (string, error) {
	if names.IsID(text) {
		return strings.ReplaceAll(text, ",", names.Escape(",")), nil
	}
	parts, err := names.Split(text)
	if err != nil {
		return "", err
	}
	return names.Object(names.Metalake(env.Metalake), parts, "tables"), nil
}

func dottedName(_ attr.Env, text string) (string, error) {
	parts, err := names.Split(text)
	return names.Join(parts), err
}

func providerName(env attr.Env, text string) (string, error) {
	if _, err := notEmpty(env, text); err != nil {
		return "", err
	}
	return env.ProviderName(text), nil
}

var leadingDays = regexp.MustCompile(`^(?:(\d{1,4})d)?(.*)$`)

// duration takes Go's form with days before it, and gives seconds.
func duration(_ attr.Env, text string) (string, error) {
	var days int
	rest := text
	if found := leadingDays.FindStringSubmatch(text); found != nil {
		days, _ = strconv.Atoi(found[1])
		rest = found[2]
	}
	length, err := time.ParseDuration("0s" + rest)
	length += time.Duration(days) * 24 * time.Hour
	if err != nil || length < time.Second || length%time.Second != 0 {
		return "", fmt.Errorf("%q is not whole seconds written like 90s, 15m, 1h30m or 2d", text)
	}
	return fmt.Sprintf("%ds", length/time.Second), nil
}

// timestamp gives a time as the server keeps it.
func timestamp(_ attr.Env, text string) (string, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return "", fmt.Errorf("%q is not a time like 2040-01-31T12:00:00Z", text)
	}
	return parsed.UTC().Truncate(time.Millisecond).Format(time.RFC3339Nano), nil
}
