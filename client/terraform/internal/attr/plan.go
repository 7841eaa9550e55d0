package attr

import (
	"fmt"
	"strings"
)

// Problems gives what is wrong with a configuration, as far as it is known.
func (s Shape) Problems(env Env, config Object) (problems []string) {
	var alternatives []string
	given, isOpen := 0, false
	for _, a := range s {
		value := config[a.Name]
		problems = append(problems, a.problems(env, value)...)
		if a.oneOf {
			alternatives = append(alternatives, a.Name)
			isOpen = isOpen || value == Unknown
			if value != nil {
				given++
			}
		}
		if a.secrets != nil {
			problems = append(problems, a.secrets.problems(config)...)
		}
	}
	if alternatives != nil && given != 1 && !isOpen {
		problems = append(problems, "exactly one of these must be set: "+strings.Join(alternatives, ", "))
	}
	return problems
}

func (a Attribute) problems(env Env, value any) (problems []string) {
	report := func(at any, problem string) {
		place := a.Name
		if at != nil {
			place += fmt.Sprintf("[%#v]", at)
		}
		problems = append(problems, place+": "+problem)
	}
	if items, ok := value.([]any); ok && a.required && len(items) == 0 {
		report(nil, "it cannot be empty")
	}
	for i, item := range listOf(value) {
		if item == nil {
			report(i, "it cannot be null")
		}
	}
	for key, entry := range objectOf(value) {
		if entry == nil && a.collection == dictionary {
			report(key, "it cannot be null")
		}
	}
	a.mapMembers(value, func(at, member any) any {
		for _, problem := range a.children.Problems(env, objectOf(member)) {
			report(at, problem)
		}
		mayBeEmpty := !a.required && !a.isMetalake && !a.oneOf && a.fallback == nil && at == nil
		if given, ok := member.(string); ok && a.spelling != nil && (given != "" || !mayBeEmpty) {
			if _, err := a.spelling(env, given); err != nil {
				report(at, err.Error())
			}
		}
		return nil
	})
	return problems
}

// Plan fills in what a configuration leaves out, and keeps the state's spelling of what has not changed.
// `prior` is nil for something new.
func (s Shape) Plan(env Env, config, prior Object) Object {
	planned := Object{}
	for _, a := range s {
		planned[a.Name] = a.plan(env, config, prior)
	}
	return planned
}

func (a Attribute) plan(env Env, config, prior Object) any {
	value, before := config[a.Name], prior[a.Name]
	switch {
	case a.writeOnly:
		return nil
	case a.secrets != nil:
		return a.secrets.plannedKeys(config)
	case value == nil && (a.computed || a.chosen):
		if prior == nil {
			return Unknown
		}
		return before
	case value == nil && a.isMetalake:
		if value = env.Metalake; value == "" {
			return Unknown
		}
	case value == nil:
		return a.absent()
	case a.kind == object && a.collection != set:
		return a.mapMembers(value, func(at, member any) any {
			return a.children.Plan(env, objectOf(member), objectOf(memberOf(before, at)))
		})
	}
	if before != nil && a.Same(env, value, before) {
		return before
	}
	return value
}

// Replacing names the fixed attributes that a plan changes.
func (s Shape) Replacing(env Env, planned, prior Object) (changed []string) {
	for _, a := range s {
		if a.fixed && !a.Same(env, planned[a.Name], prior[a.Name]) {
			changed = append(changed, a.Name)
		}
	}
	return changed
}

// Refresh gives the state for what the server has, in the prior state's spelling where they mean the same.
func (s Shape) Refresh(env Env, prior, remote Object) Object {
	state := Object{}
	for _, a := range s {
		state[a.Name] = a.refresh(env, prior[a.Name], remote[a.Name])
	}
	if secrets := s.secrets(); secrets != nil {
		secrets.refresh(state, prior, objectOf(remote[properties]))
	}
	return state
}

func (a Attribute) refresh(env Env, before, found any) any {
	switch {
	case a.local && before == nil && !a.computed && !a.chosen:
		return a.absent()
	case a.local:
		return before
	case a.kind == object && a.collection != set:
		return a.mapMembers(found, func(at, member any) any {
			return a.children.Refresh(env, objectOf(memberOf(before, at)), objectOf(member))
		})
	case a.maskable:
		found = a.mapMembers(found, func(at, shown any) any { return unmask(shown, memberOf(before, at)) })
	}
	if before != nil && a.Same(env, before, found) {
		return before
	}
	return found
}
