package rest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"tapdeck/sources"
)

// selectionHash changes with whatever may choose the records, as opposed to how they are fetched.
func (r *resource) selectionHash() string {
	ignored := func(name string) bool {
		return !sources.MayChooseRows(name) || (r.paging.style != noPaging && slices.Contains(sizeParams, name))
	}
	body := r.body
	if members := map[string]json.RawMessage{}; json.Unmarshal(body, &members) == nil {
		maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return ignored(name) })
		body, _ = json.Marshal(members)
	}
	var settings []string
	for _, p := range slices.Concat(r.params, r.headers) {
		if !ignored(p.Name) {
			settings = append(settings, p.Name+"="+p.Value)
		}
	}
	slices.Sort(settings)
	for _, ancestor := range r.ancestors {
		settings = append(settings, ancestor.selectionHash())
	}
	return fmt.Sprintf("%016x", xxh3.Hash(fmt.Appendf(nil, "%q %q %q %q", r.root+r.path, body, r.records, settings)))
}

// sizeParams are the usual names for the size of a page, the likeliest first. A new one changes stored hashes.
var sizeParams = []string{"limit", "per_page", "page_size", "_size", "pageSize", "size", "perPage", "maxResults", "max_results", "count", "page[size]", "$top", "first", "take"}
