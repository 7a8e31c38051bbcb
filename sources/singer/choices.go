package singer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
)

const choicesMemory = "choices"

// wishes are the config's keys on fields and replication, by stream as the user spells it.
type wishes struct {
	fields        map[string][]string
	methods, keys map[string]string
	// method is for the streams that have none of their own.
	method string
}

func readWishes(keys sources.Options) (w wishes) {
	method := func(keys sources.Options, key string) string {
		given := keys.Text(key)
		if given == "" {
			return ""
		}
		method := strings.ToUpper(sources.SnakeCase(given))
		if !slices.Contains(methods, method) {
			keys.Reject(key, fmt.Sprintf("%.40q is not one of %s", given, strings.Join(methods, ", ")))
		}
		return method
	}
	nested, nests := keys.(sources.NestedOptions)
	if nests && nested.IsMap("replication_method") {
		w.methods = readByStream(nested, "replication_method", method)
	} else {
		w.method = method(keys, "replication_method")
	}
	if nests {
		w.fields = readByStream(nested, "fields", sources.Options.List)
		w.keys = readByStream(nested, "replication_key", sources.Options.Required)
	}
	return w
}

func readByStream[T any](keys sources.NestedOptions, key string, read func(sources.Options, string) T) map[string]T {
	options, streams := keys.Nested(key)
	values := map[string]T{}
	for _, stream := range streams {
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
			if spellings := []string{e.Name(), e.ID, t.Name + "_" + e.Name()}; slices.ContainsFunc(spellings, alike(stream)) {
				if _, twice := found[e]; twice {
					return nil, &sources.Problem{What: fmt.Sprintf("%s names the stream %.60q twice", key, e.id()), Next: "remove one"}
				}
				found[e] = values[stream]
			}
		}
		if len(found) == before {
			next := "give a catalog file, since the tap discovers none"
			if known != nil {
				next = parse.Suggest(stream, known)
			}
			return nil, &sources.Problem{What: fmt.Sprintf("%s: the tap has no stream %.60q", key, stream), Next: next}
		}
	}
	return found, nil
}

func alike(name string) func(string) bool {
	snake := sources.SnakeCase(name)
	return func(other string) bool {
		return other != "" && (strings.EqualFold(name, other) || snake == sources.SnakeCase(other))
	}
}

// fieldNames are those of the schema and of the metadata.
func (e *Entry) fieldNames() (names []string) {
	for _, column := range newSchemaReader(e.Schema).columns() {
		names = append(names, column.Name)
	}
	for _, n := range e.Metadata {
		if len(n.Breadcrumb) == 2 {
			names = append(names, n.Breadcrumb[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// spelled returns the tap's spelling of each field.
func (e *Entry) spelled(key string, fields ...string) (spelled []string, err error) {
	known := e.fieldNames()
	for _, field := range fields {
		at := slices.Index(known, field)
		if at < 0 {
			at = slices.IndexFunc(known, alike(field))
		}
		if at < 0 {
			return nil, &sources.Problem{What: fmt.Sprintf("%s: the stream %.60q has no field %.60q", key, e.Name(), field), Next: parse.Suggest(field, known)}
		}
		spelled = append(spelled, known[at])
	}
	return spelled, nil
}

// annotate sets metadata at a breadcrumb.
func (e *Entry) annotate(name string, value any, breadcrumb ...string) {
	at := slices.IndexFunc(e.Metadata, func(n Note) bool { return slices.Equal(n.Breadcrumb, breadcrumb) })
	if at < 0 {
		at, e.Metadata = len(e.Metadata), append(e.Metadata, Note{Breadcrumb: breadcrumb})
	}
	if e.Metadata[at].Metadata == nil {
		e.Metadata[at].Metadata = map[string]any{}
	}
	e.Metadata[at].Metadata[name] = value
}

// narrow selects the given fields and those that rows, bookmarks and deletions need, and returns them all.
func (e *Entry) narrow(fields []string) (kept []string) {
	needed := slices.Concat(fields, e.key(), e.noted("view-key-properties"), []string{e.replicationKey(), deletedField.Name})
	for _, name := range e.fieldNames() {
		keep := slices.Contains(needed, name) || e.note("properties", name)["inclusion"] == "automatic"
		if e.annotate("selected", keep, "properties", name); keep {
			kept = append(kept, name)
		}
	}
	return kept
}

// choice is how the config has a stream read. Its JSON is part of the file format.
type choice struct {
	// Narrowed means that only Fields are read.
	Narrowed    bool     `json:"narrowed,omitempty"`
	Fields      []string `json:"fields,omitempty"`
	Replication string   `json:"replication,omitempty"`
}

// applyWishes writes fields and replication into the chosen entries.
func (t tap) applyWishes(c Catalog, chosen map[*Entry]bool) (map[string]choice, error) {
	fields, fieldsErr := byEntry(t, c, "fields", t.wishes.fields)
	ownMethods, methodsErr := byEntry(t, c, "replication_method", t.wishes.methods)
	keys, keysErr := byEntry(t, c, "replication_key", t.wishes.keys)
	if err := cmp.Or(fieldsErr, methodsErr, keysErr); err != nil {
		return nil, err
	}
	choices, hasDefault := map[string]choice{}, t.hasDefaultMethod()
	for _, e := range c.Streams {
		if !chosen[e] {
			continue
		}
		replication, err := e.chooseReplication(ownMethods[e], t.wishes.method, keys[e])
		if err != nil {
			return nil, err
		}
		if !hasDefault {
			e.completeReplication()
		}
		made := choice{Replication: replication, Narrowed: fields[e] != nil}
		if made.Narrowed {
			named, err := e.spelled("fields", fields[e]...)
			if err != nil {
				return nil, err
			}
			made.Fields = e.narrow(named)
		}
		choices[e.id()] = made
	}
	return choices, nil
}

// compareChoices warns on every run while a table has rows that were read another way. It does not
// drop the state, which is one for all streams: those without a key would get their rows twice.
func (t tap) compareChoices(ctx context.Context, w sources.Watcher, choices map[string]choice, resumes bool) error {
	stored, filled := sources.Recall(t.Memory, choicesMemory, map[string]choice{}), t.recallTables(Catalog{}).Names
	var changed bool
	for _, id := range slices.Sorted(maps.Keys(choices)) {
		was, now := stored[id], choices[id]
		next := now
		if resumes && filled[id] != "" && now.Replication != fullTable {
			if next.Replication = was.Replication; was.Replication != now.Replication {
				w.Log().Warn(fmt.Sprintf("the replication of %.60q has changed since its state began, so rows may be missing; restart the backfill to read it again", id))
			}
			if was.Narrowed {
				next.Narrowed = true
				next.Fields = slices.DeleteFunc(slices.Clone(was.Fields), func(f string) bool { return now.Narrowed && !slices.Contains(now.Fields, f) })
				if !now.Narrowed || len(next.Fields) < len(now.Fields) {
					w.Log().Warn(fmt.Sprintf("older rows of %.60q were read with fewer fields; restart the backfill to fill them in", id))
				}
			}
		}
		if next.Narrowed != was.Narrowed || next.Replication != was.Replication || !slices.Equal(next.Fields, was.Fields) {
			stored[id], changed = next, true
		}
	}
	if !changed {
		return nil
	}
	return sources.Remember(ctx, t.Memory, choicesMemory, stored)
}
