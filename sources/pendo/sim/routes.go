package sim

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// historyDays is how far back a visitor's history is kept.
const historyDays = 180

var getSources = map[string]string{
	"page": Pages, "feature": Features, "guide": Guides, "report": Reports, "segment": Segments,
	"metadata/schema/visitor": VisitorSchema, "metadata/schema/account": AccountSchema,
}

// api answers requests from the store.
type api struct {
	opts  *Options
	store *Store
}

// route notes in c what a request asks for, and returns the work of answering
// it, so that a refused request is logged in full but costs nothing.
func (a api) route(c *call) func() reply {
	path, underAPI := strings.CutPrefix(c.http.URL.EscapedPath(), "/api/v1/")
	segments := strings.Split(path, "/")
	get := underAPI && c.Method == http.MethodGet
	switch source := getSources[path]; {
	case underAPI && c.Method == http.MethodPost && path == "aggregation":
		return a.routeAggregation(c)
	case get && source != "":
		c.Source = source
		return func() reply { return a.list(c) }
	case get && len(segments) == 3 && segments[0] == "visitor" && segments[2] == "history":
		return a.routeHistory(c, segments[1])
	}
	out := plain(http.StatusNotFound, "404 page not found")
	out.malformed = true
	return func() reply { return out }
}

func rejected(message string) func() reply {
	return func() reply { return malformed(message) }
}

func (a api) list(c *call) reply {
	query := c.http.URL.Query()
	perApp := c.Source == Pages || c.Source == Features || c.Source == Guides
	expanded := perApp && len(query) == 1 && slices.Equal(query["expand"], []string{"*"})
	if len(query) > 0 && !expanded {
		return malformed("unknown parameter in '" + c.http.URL.RawQuery + "'")
	}
	rows := a.store.table(c.Source).visible(a.opts.Clock.Now())
	if c.Source == VisitorSchema || c.Source == AccountSchema {
		return schemaReply(rows)
	}
	if perApp && !expanded {
		rows = keep(rows, inApps([]int64{DefaultApp}))
	}
	return success("[", shuffled(c.random, rows), "]")
}

func schemaReply(rows []*Row) reply {
	groups := Record{}
	for _, row := range rows {
		for name := range row.Fields {
			maps.Copy(child(groups, name), child(row.Record(), name))
		}
	}
	text := string(must(json.Marshal(groups)))
	return success(text[:len(text)-1], nil, "}")
}

func (a api) routeHistory(c *call, escapedID string) func() reply {
	c.Source = History
	id, idErr := url.PathUnescape(escapedID)
	query := c.http.URL.Query()
	start, err := strconv.ParseInt(query.Get("starttime"), 10, 64)
	if idErr != nil || err != nil || len(query) != 1 {
		return rejected("history takes one parameter, starttime, in milliseconds")
	}
	c.First, c.Last = start, start+dayMs-1
	theirs := func(row *Row) bool { return row.get("visitorId") == id }
	return func() reply {
		now := a.opts.Clock.Now()
		if !slices.ContainsFunc(a.store.table(Visitors).visible(now), theirs) {
			return plain(http.StatusNotFound, "visitor not found")
		}
		oldest := now.UnixMilli() - historyDays*dayMs
		rows := keep(a.store.table(History).between(max(start, oldest), start+dayMs).visible(now), theirs)
		for i, row := range rows {
			rows[i] = &Row{Fields: row.Record()}
			delete(rows[i].Fields, "visitorId")
		}
		return success("[", shuffled(c.random, rows), "]")
	}
}

// keep filters rows in place.
func keep(rows []*Row, wanted func(*Row) bool) []*Row {
	return slices.DeleteFunc(rows, func(row *Row) bool { return !wanted(row) })
}
