package attr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	mask = "******"
	// properties is the message's one map, which holds plain and secret values alike.
	properties = "properties"
)

// secrets names the attributes that feed `properties` beside the plain one.
type secrets struct{ sensitive, writeOnly, version, keys string }

// Secrets gives the attributes for values that the server never shows. They are merged into `properties`.
func Secrets(name, keys, doc string) Shape {
	group := &secrets{sensitive: name, writeOnly: name + "_wo", version: name + "_wo_version", keys: keys}
	writeOnly := Text(group.writeOnly, "The same, kept out of plans and the state. It takes Terraform or OpenTofu 1.11.")
	writeOnly.writeOnly = true
	known := Text(keys, "The keys that hold secrets.")
	known.secrets = group
	return Shape{
		Text(name, doc+" Plans hide them, and the state holds them.").Map().Nullable().Sensitive().Local(),
		writeOnly.Map().Nullable().Sensitive().Local(),
		Integer(group.version, "Change it to send the write-only values again.").Local(),
		known.Set().Computed().Local(),
	}
}

func (s Shape) secrets() *secrets {
	for _, a := range s {
		if a.secrets != nil {
			return a.secrets
		}
	}
	return nil
}

func isMasked(shown any) bool {
	written, _ := shown.(string)
	return strings.Contains(written, mask)
}

// unmask gives the value that was sent if the one that is shown can be it, masked. Otherwise it gives the one shown.
func unmask(shown, sent any) any {
	written, isKnown := sent.(string)
	if !isKnown || !isMasked(shown) {
		return shown
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(shown.(string)), regexp.QuoteMeta(mask), ".+")
	if matches, _ := regexp.MatchString("(?s)^"+pattern+"$", written); matches {
		return sent
	}
	return shown
}

func (s *secrets) problems(config Object) (problems []string) {
	holders := map[string]string{}
	for _, name := range []string{properties, s.sensitive, s.writeOnly} {
		for key := range objectOf(config[name]) {
			if other, isTaken := holders[key]; isTaken {
				problems = append(problems, fmt.Sprintf("%q is in both %s and %s", key, other, name))
			}
			holders[key] = name
		}
	}
	return problems
}

func (s *secrets) plannedKeys(config Object) any {
	if config[s.sensitive] == Unknown || config[s.writeOnly] == Unknown {
		return Unknown
	}
	keys := slices.Collect(maps.Keys(objectOf(config[s.sensitive])))
	keys = slices.AppendSeq(keys, maps.Keys(objectOf(config[s.writeOnly])))
	slices.Sort(keys)
	return Items(slices.Compact(keys))
}

// refresh sorts the server's properties into the attributes that they came from. A masked one that came from
// none is known only by its key, which is how importing a write-only secret gives an empty plan.
func (s *secrets) refresh(state, prior, remote Object) {
	plain, sensitive, keys := Object{}, Object{}, []any{}
	for _, key := range slices.Sorted(maps.Keys(remote)) {
		shown := remote[key]
		if sent, ok := objectOf(prior[properties])[key]; ok {
			plain[key] = unmask(shown, sent)
		} else if sent, ok := objectOf(prior[s.sensitive])[key]; ok {
			sensitive[key], keys = unmask(shown, sent), append(keys, key)
		} else if isMasked(shown) || slices.Contains(prior.Texts(s.keys), key) {
			keys = append(keys, key)
		} else {
			plain[key] = shown
		}
	}
	state[properties], state[s.keys] = plain, keys
	if prior[s.sensitive] != nil {
		state[s.sensitive] = sensitive
	}
}

// WithSecrets gives a plan with all its secrets in `properties`. A write-only value may be another at each
// run, so the server's is kept, by sending back what `remote` shows, unless its version has changed or the
// settings beside it have: a new endpoint needs the secrets again. Without `remote`, all are sent.
func (s Shape) WithSecrets(env Env, planned, config, prior, remote Object) Object {
	merged := maps.Clone(planned)
	for _, a := range s {
		if a.kind == object && a.collection != set {
			merged[a.Name] = a.mapMembers(planned[a.Name], func(at, member any) any {
				in := func(whole Object) Object { return objectOf(memberOf(whole[a.Name], at)) }
				return a.children.WithSecrets(env, objectOf(member), in(config), in(prior), in(remote))
			})
		}
	}
	group := s.secrets()
	if group == nil {
		return merged
	}
	isSettled := !slices.ContainsFunc(s, func(a Attribute) bool {
		bears := a.Name == properties || a.Name == group.sensitive || a.Name == group.version
		return bears && !a.Same(env, planned[a.Name], prior[a.Name])
	})
	all := Object{}
	maps.Copy(all, objectOf(planned[properties]))
	maps.Copy(all, objectOf(planned[group.sensitive]))
	for key, value := range objectOf(config[group.writeOnly]) {
		shown, isSaved := objectOf(remote[properties])[key]
		if isSettled && isSaved && slices.Contains(prior.Texts(group.keys), key) {
			value = shown
		}
		all[key] = value
	}
	merged[properties] = all
	return merged
}

// Exposed names the plain values of a plan that the server takes for secrets.
func (s Shape) Exposed(planned, remote Object) (places []string) {
	for _, a := range s {
		a.mapMembers(planned[a.Name], func(at, member any) any {
			shown := memberOf(remote[a.Name], at)
			if a.kind == object {
				places = append(places, a.children.Exposed(objectOf(member), objectOf(shown))...)
			} else if a.maskable && isMasked(shown) && shown != member {
				place := a.Name
				if at != nil {
					place += fmt.Sprintf("[%q]", at)
				}
				places = append(places, place)
			}
			return nil
		})
	}
	slices.Sort(places)
	return places
}

// DoubtSecrets makes a plan write its secrets again, and says whether it has any.
func (s Shape) DoubtSecrets(planned Object) (hasAny bool) {
	for _, a := range s {
		if a.secrets != nil && len(listOf(planned[a.Name])) > 0 {
			planned[a.Name], hasAny = Unknown, true
		}
		a.mapMembers(planned[a.Name], func(_, member any) any {
			hasAny = a.children.DoubtSecrets(objectOf(member)) || hasAny
			return nil
		})
	}
	return hasAny
}
