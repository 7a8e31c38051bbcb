package rest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/sources/jsonrow"
)

// reply is a page without its records.
type reply struct {
	address *url.URL
	header  http.Header
	empty   bool
	// calls is how many it took, and refusal the start of the last answer, if that was no page.
	calls   int
	refusal string
	jsonrow.Envelope
}

func (r reply) paths() []string { return sortedKeys(r.Members) }

// at returns nil for a value that is missing or null.
func (r reply) at(p place) value {
	if text := r.header.Get(p.header); text != "" {
		return textValue(text)
	} else if v := r.Members[p.field]; p.field != "" && !isNull(v) {
		return v
	}
	return nil
}

// tokenAt also puts together a token that is an object, of which an Envelope has only the members.
func (r reply) tokenAt(p place) value {
	if v := r.at(p); v != nil || p.field == "" {
		return v
	}
	token, leadsOn := map[string]any{}, false
	for path, v := range r.Members {
		if inner, within := strings.CutPrefix(path, p.field+"."); within {
			setIn(token, inner, v)
			leadsOn = leadsOn || !isEnd(v)
		}
	}
	if !leadsOn {
		return nil
	}
	encoded, _ := json.Marshal(token)
	return encoded
}

func (r reply) arrays() (paths []string) {
	for _, path := range r.paths() {
		if v := string(r.Members[path]); strings.HasPrefix(v, "[{") || v == "[…]" || v == "[]" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (r reply) adviceOnRecords() string {
	switch arrays := r.arrays(); {
	case slices.Contains(arrays, ""):
		return "remove records, since the reply is the array"
	case len(arrays) > 0:
		return fmt.Sprintf("set records to the place of the array: %.200s", strings.Join(arrays, " or "))
	default:
		return "check its path, or set records: . if the reply is one record"
	}
}
