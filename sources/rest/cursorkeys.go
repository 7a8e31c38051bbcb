package rest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/sources"
)

// isPlaceholder means that the bound has no parameter of its own, and stands where the request names it.
func (p parameter) isPlaceholder() bool {
	return p.name == fromPlaceholder || p.name == toPlaceholder
}

func (r *resource) readCursor(resourceKeys sources.Options, lag time.Duration) {
	for _, name := range []string{fromName, toName} {
		// Without quotes, YAML takes a placeholder for a map.
		r.body = bytes.ReplaceAll(r.body, []byte(`{"`+name+`":null}`), textValue("{"+name+"}"))
	}
	r.named = r.placeholderNames()
	keys, named := resourceKeys.Branch("cursor"), r.named
	for _, name := range named {
		switch {
		case r.parent != "" || !strings.HasPrefix(name, "cursor."):
		case name != fromName && name != toName:
			resourceKeys.Reject("cursor", fmt.Sprintf("has no {%.40s}; write {%s} or {%s}", name, fromName, toName))
		case len(keys.Keys()) == 0:
			resourceKeys.Reject("cursor", "is needed to fill {"+name+"}, as in cursor: {field: updated_at}")
		}
	}
	if len(keys.Keys()) == 0 {
		return
	}
	inBody := r.inBody(keys)
	bound := func(key, name string) parameter {
		p := parameter{keys.Text(key), inBody}
		if p.name == "" && slices.Contains(named, name) {
			p.name = "{" + name + "}"
		} else if p.name != "" && inBody && !setIn(r.decodedBody(), p.name, nil) {
			keys.Reject(key, "leads into an array of the body, to no item of it; write {"+name+"} in the body instead")
		}
		return p
	}
	r.cursor = cursorKeys{
		field: keys.Required("field"), format: readFormat(keys), from: bound("param", fromName), to: bound("end_param", toName),
		lag: keys.Duration("lag", lag, 0), reread: keys.Duration("reread", 7*day, time.Second), window: keys.Duration("window", 7*day, time.Minute),
	}
	r.cursor.inPlace = slices.Contains(named, fromName) || slices.Contains(named, toName)
	switch c := r.cursor; {
	case c.from.name == "":
		keys.Reject("param", "is required, unless path, params or body has "+fromPlaceholder)
	case c.windowed() && c.format == numberFormat:
		keys.Reject("end_param", "needs a field of times, not format: number")
	case c.to == c.from:
		keys.Reject("end_param", "is the same as param")
	case c.format == "" && !c.windowed() && namesCounter.MatchString(names.SnakeCase(c.field)):
		// A large id looks like a time in seconds.
		r.cursor.format = numberFormat
	}
}

func readFormat(keys sources.Options) string {
	format, named := keys.Text("format"), []string{isoFormat, dateFormat, unixFormat, unixMillisFormat, numberFormat}
	if lower := strings.ToLower(format); lower == "" || slices.Contains(named, lower) {
		return lower
	} else if _, ok := layoutOf(format); !ok {
		keys.Reject("format", fmt.Sprintf("%.40q is not one of %s, or a pattern such as YYYY-MM-DD HH:mm", format, strings.Join(named, ", ")))
	}
	return format
}
