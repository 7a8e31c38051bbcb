package singer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources"
)

// overrides are the config's keys on fields and replication, by stream as the user spells it.
type overrides struct {
	fields        map[string][]string
	methods, keys map[string]string
	// method is for the streams that have none of their own.
	method string
}

func readOverrides(keys sources.Options) (w overrides) {
	method := func(keys sources.Options, key string) string {
		given := keys.Text(key)
		if given == "" {
			return ""
		}
		method := strings.ToUpper(names.SnakeCase(given))
		if !slices.Contains(methods, method) {
			keys.Reject(key, fmt.Sprintf("%.40q is not one of %s", given, strings.Join(methods, ", ")))
		}
		return method
	}
	if keys.IsMap("replication_method") {
		w.methods = readByStream(keys, "replication_method", method)
	} else {
		w.method = method(keys, "replication_method")
	}
	w.fields = readByStream(keys, "fields", sources.Options.List)
	w.keys = readByStream(keys, "replication_key", sources.Options.Required)
	return w
}

func readByStream[T any](keys sources.Options, key string, read func(sources.Options, string) T) map[string]T {
	options := keys.Branch(key)
	values := map[string]T{}
	for _, stream := range options.Keys() {
		values[stream] = read(options, stream)
	}
	return values
}

// byEntry finds the streams that a key of the config names.
func byEntry[T any](t tap, c Catalog, key string, values map[string]T) (map[*Entry]T, error) {
	found := map[*Entry]T{}
	for _, stream := range slices.Sorted(maps.Keys(values)) {
		var known []string
		before := len(found)
		for _, e := range c.Streams {
			known = append(known, e.Name())
			if spellings := []string{e.Name(), e.ID, t.Name + "_" + e.Name()}; slices.ContainsFunc(spellings, sameName(stream)) {
				if _, twice := found[e]; twice {
					return nil, &problem.Problem{What: fmt.Sprintf("%s names the stream %.60q twice", key, e.id()), Next: "remove one"}
				}
				found[e] = values[stream]
			}
		}
		if len(found) == before {
			next := "give a catalog file, since the tap discovers none"
			if known != nil {
				next = parse.Suggest(stream, known)
			}
			return nil, &problem.Problem{What: fmt.Sprintf("%s: the tap has no stream %.60q", key, stream), Next: next}
		}
	}
	return found, nil
}

func sameName(name string) func(string) bool {
	snake := names.SnakeCase(name)
	return func(other string) bool {
		return other != "" && (strings.EqualFold(name, other) || snake == names.SnakeCase(other))
	}
}

// applyOverrides writes fields and replication into the chosen entries.
func (t tap) applyOverrides(c Catalog, chosen map[*Entry]bool) (map[string]choice, error) {
	fields, fieldsErr := byEntry(t, c, "fields", t.overrides.fields)
	ownMethods, methodsErr := byEntry(t, c, "replication_method", t.overrides.methods)
	keys, keysErr := byEntry(t, c, "replication_key", t.overrides.keys)
	if err := cmp.Or(fieldsErr, methodsErr, keysErr, t.checkSpelling(c)); err != nil {
		return nil, err
	}
	choices, defaultMethod := map[string]choice{}, t.defaultMethod()
	for _, e := range c.Streams {
		if !chosen[e] {
			continue
		}
		replication, err := e.chooseReplication(ownMethods[e], t.overrides.method, keys[e])
		if err != nil {
			return nil, err
		}
		declared := strings.EqualFold(cmp.Or(e.givenMethod(), defaultMethod), fullTable)
		if defaultMethod == "" {
			e.completeReplication()
		}
		if fields[e] != nil {
			named, err := e.findFields("fields", fields[e]...)
			if err != nil {
				return nil, err
			}
			e.narrow(named)
		}
		wanted := e.Fields()
		read := slices.DeleteFunc(e.fieldNames(), func(field string) bool { return t.settings.Exclude.Has(field) || (wanted != nil && !wanted[field]) })
		choices[e.id()] = choice{Replication: replication, Listed: true, Fields: read, fullTable: declared || e.isFullTable(), declared: declared}
	}
	return choices, nil
}

// checkSpelling holds exclude_fields against all of the catalog's streams, chosen or not. One that lists no fields may have any.
func (t tap) checkSpelling(c Catalog) error {
	if len(t.settings.OwnExclude) == 0 {
		return nil
	}
	described := map[string]string{}
	for _, e := range c.Streams {
		fields := e.fieldNames()
		if len(fields) == 0 {
			return nil
		}
		for _, field := range fields {
			described[field] = ""
		}
	}
	return t.settings.Misspelt(described, nil)
}
