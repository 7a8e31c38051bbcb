package sim

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const feedKeeps = 14 * 24 * time.Hour

func pagingToken(c *call) reply {
	since, err := time.Parse(time.RFC3339, c.URL.Query().Get("sinceDatetime"))
	if err != nil {
		return failure("1001", "Invalid value for sinceDatetime")
	}
	return success([]object{}, object{"nextPageToken": makeToken(since.Unix(), -1)})
}

// ids reads a parameter that lists from 1 to most numbers.
func (c *call) ids(name string, most int) (ids []int64, valid bool) {
	for text := range strings.SplitSeq(c.URL.Query().Get(name), ",") {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, false
		}
		ids = append(ids, id)
	}
	return ids, len(ids) <= most
}

func (api *restAPI) activityFeed(c *call) reply {
	types, valid := c.ids("activityTypeIds", 10)
	if !valid {
		return failure("1001", "Invalid value for activityTypeIds")
	}
	return api.feed(c, types, math.MaxInt64)
}

func (api *restAPI) feed(c *call, types []int64, keeps time.Duration) reply {
	size, sizeValid := c.number("batchSize", 300, 300)
	since, offset, tokenValid := c.token()
	if !sizeValid || !tokenValid || since == 0 {
		return failure("1002", "Missing or invalid value for nextPageToken")
	}
	if offset < 0 { // Pages may be empty before the end; the first always is.
		return success([]object{}, object{"nextPageToken": makeToken(since, 0), "moreResult": true})
	}
	byBlock := api.options.FeedBlock > 0 && keeps != feedKeeps
	if byBlock {
		size = api.options.FeedBlock
	}
	due := slices.DeleteFunc(slices.Clone(api.data.Activities), func(a Activity) bool {
		return (!byBlock && !slices.Contains(types, a.Type)) || a.stored().Unix() < since || a.stored().After(c.now) || c.now.Sub(a.At) > keeps
	})
	slices.SortStableFunc(due, func(a, b Activity) int { return a.stored().Compare(b.stored()) })
	if api.options.ShuffledFeeds {
		for hundred := range slices.Chunk(due, 100) {
			slices.Reverse(hundred)
		}
	}
	var rows []Record
	block := part(due, offset, size)
	for _, a := range block {
		if !slices.Contains(types, a.Type) {
			continue
		}
		row := a.Record()
		row["activityDate"], row["attributes"] = a.At.UTC().Format("2006-01-02T15:04:05-0700"), a.namesAndValues()
		delete(row, "actionResult")
		rows = append(rows, row)
	}
	return success(rows, object{"nextPageToken": makeToken(since, offset+len(block)), "moreResult": offset+size < len(due)})
}

// namesAndValues is the attributes as a feed has them. A change of data has an empty one, which an export leaves out.
func (a Activity) namesAndValues() []object {
	attributes, members := []object{}, json.NewDecoder(strings.NewReader(a.Attributes))
	_, _ = members.Token()
	for members.More() {
		var value json.RawMessage
		name, _ := members.Token()
		if members.Decode(&value) != nil {
			break
		}
		attributes = append(attributes, object{"name": name, "value": value})
	}
	const changeDataValue = 13
	if a.Type == changeDataValue {
		attributes = append(attributes, object{"name": "Source", "value": nil})
	}
	return attributes
}

func (api *restAPI) leadsByID(c *call) reply {
	ids, valid := c.ids("filterValues", 300)
	if !valid || c.URL.Query().Get("filterType") != "id" {
		return failure("1003", "Invalid filterType or filterValues")
	}
	if api.options.NoLeadLookups {
		return failure("603", "Access denied")
	}
	fields := strings.Split(cmp.Or(c.URL.Query().Get("fields"), "email,firstName,lastName,createdAt,updatedAt"), ",")
	for _, name := range fields {
		if !slices.ContainsFunc(api.data.LeadFields, func(f Field) bool { return f.Name == name }) {
			return failure("1006", "Field '"+name+"' not found")
		}
	}
	slices.Sort(ids)
	var found []object
	for _, lead := range api.data.Leads {
		id, _ := lead.Record["id"].(int64)
		created, _ := lead.Record["createdAt"].(time.Time)
		if _, asked := slices.BinarySearch(ids, id); !asked || created.After(c.now) || (api.options.HiddenLead != nil && api.options.HiddenLead(id)) {
			continue
		}
		row := object{"id": id}
		for _, name := range fields {
			value := lead.Record[name]
			if spelled, is := value.(Spelled); is {
				value = spelled.Value
			}
			// Both ways of sending an empty field occur.
			if value != nil || id%2 == 0 {
				row[name] = value
			}
		}
		found = append(found, row)
	}
	return tokenPage(c, found)
}
