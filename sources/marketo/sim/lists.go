package sim

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// assetLists are the endpoints under /rest/asset/v1.
var assetLists = []string{
	"programs", "emails", "smartLists", "smartCampaigns", "staticLists", "forms", "landingPages", "emailTemplates",
	"landingPageTemplates", "snippets", "files", "channels", "folders", "tagTypes", "segmentation",
}

// number reads a parameter that may be absent.
func (c *call) number(name string, fallback, most int) (int, bool) {
	if !c.URL.Query().Has(name) {
		return fallback, true
	}
	n, err := strconv.Atoi(c.URL.Query().Get(name))
	return n, err == nil && n >= 0 && n <= most
}

// A token holds + and =, so a client that does not encode it is caught.
func makeToken(since int64, offset int) string {
	return "+" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d %d", since, offset)) + "="
}

func (c *call) token() (since int64, offset int, valid bool) {
	text := c.URL.Query().Get("nextPageToken")
	if len(text) < 2 {
		return 0, 0, text == ""
	}
	decoded, _ := base64.StdEncoding.DecodeString(text[1 : len(text)-1])
	_, _ = fmt.Sscan(string(decoded), &since, &offset)
	return since, offset, makeToken(since, offset) == text
}

func part[T any](all []T, offset, size int) []T {
	return all[min(offset, len(all)):min(offset+size, len(all))]
}

func tokenPage[T any](c *call, all []T) reply {
	size, sizeValid := c.number("batchSize", 300, 300)
	_, offset, tokenValid := c.token()
	if !sizeValid || !tokenValid {
		return failure("1001", "Invalid value for batchSize or nextPageToken")
	}
	more := object{}
	if offset+size <= len(all) { // A full last page is followed by an empty one.
		more["nextPageToken"] = makeToken(0, offset+size)
	}
	return success(part(all, offset, size), more)
}

func (api *restAPI) assets(c *call, name string) reply {
	all := api.data.Lists[name]
	switch name {
	case "segmentation":
		return success(assetTimes(all), nil)
	case "folders":
		deepest, _ := c.number("maxDepth", 2, 1000)
		all = slices.DeleteFunc(slices.Clone(all), func(folder Record) bool { return depth(folder) > deepest })
	}
	return api.offsetPage(c, all)
}

func depth(folder Record) (levels int) {
	path, _ := folder["path"].(string)
	for _, r := range path {
		if r == '/' {
			levels++
		}
	}
	return levels
}

func (api *restAPI) offsetPage(c *call, all []Record) reply {
	size, sizeValid := c.number("maxReturn", 20, 200)
	offset, offsetValid := c.number("offset", 0, 1<<30)
	if !sizeValid || !offsetValid {
		return failure("1003", "maxReturn cannot exceed 200")
	}
	page, more := part(all, offset, size), object{"errors": []object{}, "warnings": []string{}}
	page = slices.DeleteFunc(slices.Clone(page), func(r Record) bool {
		id, _ := r["id"].(int64)
		return slices.Contains(api.data.Unsent, id)
	})
	if len(page) == 0 {
		more["warnings"] = []string{"No assets found for the given search criteria."}
	}
	return success(assetTimes(page), more)
}

// assetTimes spells times with both a Z and an offset, as the asset API does.
func assetTimes(records []Record) (spelled []Record) {
	for _, r := range records {
		r = maps.Clone(r)
		for name, value := range r {
			if t, isTime := value.(time.Time); isTime {
				r[name] = t.UTC().Format(time.RFC3339) + "+0000"
			}
		}
		spelled = append(spelled, r)
	}
	return spelled
}

func (api *restAPI) listMembers(c *call, list int64) reply {
	if !api.data.has("lists", list) {
		return failure("1013", "Static list not found")
	}
	var members []object
	for _, id := range api.data.ListMembers[list] {
		member := object{"id": id}
		if c.URL.Query().Get("fields") != "id" {
			member["email"] = "unasked@example.com"
		}
		members = append(members, member)
	}
	return tokenPage(c, members)
}

func (api *restAPI) programTokens(c *call, program int64) reply {
	if c.URL.Query().Get("folderType") != "Program" || !api.data.has("programs", program) {
		return failure("702", "No folder found")
	}
	tokens := append([]Record{}, api.data.Lists[fmt.Sprint("tokens/", program)]...)
	return success([]object{{"folder": object{"type": "Program", "value": program}, "tokens": tokens}}, nil)
}
