package sim

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
)

var (
	programPath  = regexp.MustCompile(`^/rest/asset/v1/program/(\d+)\.json$`)
	designerPath = regexp.MustCompile(`^/rest/asset/v2/(email|emailtemplate|fragment)/([\w-]+)$`)
)

// program has the costs and tags that the list of programs leaves out. Without any, they are null.
func (api *restAPI) program(text string) reply {
	id, _ := strconv.ParseInt(text, 10, 64)
	i := slices.IndexFunc(api.data.Lists["programs"], func(r Record) bool { return r["id"] == id })
	if i < 0 {
		return failure("702", "Program not found")
	}
	whole := maps.Clone(api.data.Lists["programs"][i])
	whole["costs"], whole["tags"] = api.data.Lists["costs/"+text], api.data.Lists["tags/"+text]
	return success(assetTimes([]Record{whole}), nil)
}

// designer serves the new email designer's assets. Its lists lack their content.
func (api *restAPI) designer(c *call, kind, id string) reply {
	all := api.data.Lists["v2/"+kind]
	if c.Header.Get("x-app-type") != "marketo" {
		return failure("1002", "Missing value for required header 'x-app-type'")
	}
	if id != "filter" {
		if i := slices.IndexFunc(all, func(r Record) bool { return r["id"] == id }); i >= 0 {
			return success(all[i:i+1], nil)
		}
		return failure("702", "Asset not found")
	}
	workspace := c.URL.Query().Get("workspaceId")
	size, sizeValid := c.number("pageSize", 20, 50)
	index, indexValid := c.number("pageIndex", 0, 1<<20)
	if workspace == "" || !sizeValid || !indexValid {
		return failure("1003", "Invalid workspaceId, pageSize or pageIndex")
	}
	var listed []Record
	for _, asset := range all {
		if about, _ := asset["appData"].(object); about["workspaceId"] == workspace {
			listed = append(listed, maps.Clone(asset))
			delete(listed[len(listed)-1], "data")
		}
	}
	page := part(listed, index*size, size)
	if api.options.DesignerArrays {
		return success(page, nil)
	}
	return success([]object{}, object{"result": object{"totalItems": len(listed), "pageSize": size, "currentPage": index, "items": page}})
}
