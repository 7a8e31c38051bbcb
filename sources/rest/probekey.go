package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources/jsonrow"
)

var (
	ownID    = regexp.MustCompile(`^((node|sys|attributes)_)?(id|uuid|guid|gid|uid|sid|rowid|pk|sha)$`)
	someID   = regexp.MustCompile(`(^|_)(id|uuid|guid|key|number|no|code|sku|slug)$`)
	someName = regexp.MustCompile(`(^|_)(name|login|username|email|url|path|date|day)$`)
	fraction = regexp.MustCompile(`^-?\d+[.eE]`)
)

// namesRecord is true of a field that is, by its name, the record's own id.
func (sm *sample) namesRecord(field string) bool {
	name := names.SnakeCase(field)
	owner, isID := strings.CutSuffix(name, "_id")
	return (ownID.MatchString(name) && (name != "node_id" || field == "node.id")) || (isID && slices.Contains([]string{owner, owner + "s", owner + "es", strings.TrimSuffix(owner, "y") + "ies"}, sm.name))
}

// declaredKey is the one that Datasette names.
func (sm *sample) declaredKey() (key []string) {
	if json.Unmarshal(sm.first.Members["primary_keys"], &key) != nil || slices.ContainsFunc(key, reference.MatchString) {
		return nil
	}
	return key
}

// uniqueKey returns the likeliest fields that every row has and no two share.
func (sm *sample) uniqueKey(rows [][]byte) []string {
	const mostPaired = 12
	fields := slices.DeleteFunc(sm.fields(rows[0]), func(field string) bool {
		v := jsonrow.Lookup(rows[0], field)
		return isNull(v) || v[0] == '[' || v[0] == '{' || fraction.Match(v) || changeField.MatchString(names.SnakeCase(field))
	})
	matching := func(listed ...*regexp.Regexp) []string {
		return slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
			return !slices.ContainsFunc(listed, func(name *regexp.Regexp) bool { return name.MatchString(names.SnakeCase(field)) })
		})
	}
	own := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !sm.namesRecord(field) })
	slices.SortStableFunc(own, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	candidates := slices.Concat([][]string{sm.declaredKey()}, slices.Collect(slices.Chunk(own, 1)))
	// Times are unique in a sample by chance.
	untimed := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return timeShape.MatchString(textOf(jsonrow.Lookup(rows[0], field))) })
	for _, group := range [][]string{matching(someID), matching(someID, someName), untimed, fields} {
		candidates = slices.AppendSeq(candidates, slices.Chunk(group, 1))
		for i, second := range group[:min(len(group), mostPaired)] {
			for _, first := range group[:i] {
				candidates = append(candidates, []string{first, second})
			}
		}
	}
	if at := slices.IndexFunc(candidates, func(key []string) bool { return isUnique(key, rows) }); at >= 0 {
		return candidates[at]
	}
	return nil
}

func isUnique(key []string, rows [][]byte) bool {
	r, seen := &resource{key: key}, map[string]bool{}
	for _, row := range rows {
		text := r.keyText(row)
		if seen[text] || slices.ContainsFunc(key, func(field string) bool { return isNull(jsonrow.Lookup(row, field)) }) {
			return false
		}
		seen[text] = true
	}
	return len(key) > 0
}

// findKey returns nil if no fields tell the records apart.
func findKey(sm *sample, found *report) []string {
	rows := sm.longest
	key := sm.uniqueKey(rows)
	named, seen := strings.Join(key, " with "), show.Plural(int64(len(rows)), "record")
	switch {
	case key == nil:
		found.lack("key", fmt.Sprintf("no field or pair of fields tells the records apart, of %.200s", strings.Join(sm.fields(rows[0]), ", ")), "fill in key with those that do")
	case slices.Equal(key, sm.declaredKey()):
		found.say("key", "%s, which the server names, is unique in the %s seen", named, seen)
	case len(key) == 1 && sm.namesRecord(key[0]):
		found.say("key", "%s is unique in the %s seen", named, seen)
	default:
		found.say("key", "%s is unique in the %s seen, which may be chance; check that it identifies a record and never changes", named, seen)
	}
	return key
}
