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

// fields lists a record's paths, down to the members of its objects.
func (p *probe) fields(row []byte) []string {
	var top, nested []string
	for _, name := range jsonrow.Names(row) {
		if inner := jsonrow.Member(row, name); p.restless[name] {
			continue
		} else if inner[0] == '{' {
			for _, below := range jsonrow.Names(inner) {
				nested = append(nested, name+"."+below)
			}
		} else {
			top = append(top, name)
		}
	}
	// The config would not read these names back as they are.
	return slices.DeleteFunc(append(top, nested...), func(path string) bool {
		return path == "" || reference.MatchString(path) || path != strings.TrimSpace(show.Clean(path))
	})
}

// namesRecord is true of a field that is, by its name, the record's own id.
func (p *probe) namesRecord(field string) bool {
	name := names.SnakeCase(field)
	owner, isID := strings.CutSuffix(name, "_id")
	return (ownID.MatchString(name) && (name != "node_id" || field == "node.id")) || (isID && slices.Contains([]string{owner, owner + "s", owner + "es", strings.TrimSuffix(owner, "y") + "ies"}, p.name))
}

// declaredKey is the one that Datasette names.
func (p *probe) declaredKey() (key []string) {
	if json.Unmarshal(p.first.Members["primary_keys"], &key) != nil || slices.ContainsFunc(key, reference.MatchString) {
		return nil
	}
	return key
}

// uniqueKey returns the likeliest fields that every row has and no two share.
func (p *probe) uniqueKey(rows [][]byte) []string {
	const mostPaired = 12
	fields := slices.DeleteFunc(p.fields(rows[0]), func(field string) bool {
		v := jsonrow.Lookup(rows[0], field)
		return isNull(v) || v[0] == '[' || v[0] == '{' || fraction.Match(v) || changeField.MatchString(names.SnakeCase(field))
	})
	matching := func(listed ...*regexp.Regexp) []string {
		return slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
			return !slices.ContainsFunc(listed, func(name *regexp.Regexp) bool { return name.MatchString(names.SnakeCase(field)) })
		})
	}
	own := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !p.namesRecord(field) })
	slices.SortStableFunc(own, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	candidates := slices.Concat([][]string{p.declaredKey()}, slices.Collect(slices.Chunk(own, 1)))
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
	l, seen := &list{resource: &resource{key: key}}, map[string]bool{}
	for _, row := range rows {
		text := l.keyText(row)
		if seen[text] || slices.ContainsFunc(key, func(field string) bool { return isNull(jsonrow.Lookup(row, field)) }) {
			return false
		}
		seen[text] = true
	}
	return len(key) > 0
}

func (p *probe) findKey() {
	rows := p.stretch
	p.key = p.uniqueKey(rows)
	named, seen := strings.Join(p.key, " with "), show.Plural(int64(len(rows)), "record")
	switch {
	case p.key == nil:
		p.lack("key", fmt.Sprintf("no field or pair of fields tells the records apart, of %.200s", strings.Join(p.fields(rows[0]), ", ")), "fill in key with those that do")
	case slices.Equal(p.key, p.declaredKey()):
		p.say("key", "%s, which the server names, is unique in the %s seen", named, seen)
	case len(p.key) == 1 && p.namesRecord(p.key[0]):
		p.say("key", "%s is unique in the %s seen", named, seen)
	default:
		p.say("key", "%s is unique in the %s seen, which may be chance; check that it identifies a record and never changes", named, seen)
	}
}
