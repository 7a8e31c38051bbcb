package marketo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/sources"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

var customObjectsRequest = api.Request{Path: "/rest/v1/customobjects.json", Permission: api.ReadCustomObjects}

type customObject struct {
	Name          string         `json:"name"`
	DisplayName   string         `json:"displayName"`
	IDField       string         `json:"idField"`
	DedupeFields  []string       `json:"dedupeFields"`
	CreatedAt     string         `json:"createdAt"`
	Relationships []relationship `json:"relationships"`
}

type relationship struct {
	Field     string                       `json:"field"`
	RelatedTo struct{ Name, Field string } `json:"relatedTo"`
}

func (r relationship) toLead() bool { return strings.EqualFold(r.RelatedTo.Name, "Lead") }

func (o customObject) linked() bool { return slices.ContainsFunc(o.Relationships, relationship.toLead) }

func (o customObject) export() bulk.Kind {
	return bulk.Kind{Path: "/bulk/v1/customobjects/" + url.PathEscape(o.Name) + "/export", Permission: api.ReadCustomObjects}
}

func (o customObject) describeRequest() api.Request {
	return api.Request{Path: "/rest/v1/customobjects/" + url.PathEscape(o.Name) + "/describe.json", Permission: api.ReadCustomObjects}
}

// fields are those that Marketo describes, and the key.
func (o customObject) fields(ctx context.Context, c *api.Client, w sources.Watcher) ([]field, error) {
	described, err := describe(ctx, c, w, o.describeRequest())
	return append([]field{{Name: o.key()}}, described...), err
}

func (o customObject) lookup(by string, columns []row.Column) lookup {
	return lookup{path: "/rest/v1/customobjects/" + url.PathEscape(o.Name) + ".json", permission: api.ReadCustomObjects, by: by, fields: row.NamesOf(columns)}
}

// made is the day on which the object was defined.
func (o customObject) made() (_ time.Time, known bool) {
	made, known := row.ParseTime([]byte(o.CreatedAt))
	return made.Truncate(day), known && made.After(marketoLaunch)
}

func customObjectsStream(a *account) sources.Stream {
	return sources.Stream{
		Name: "custom_*", Doc: "A table for each custom object that is linked to leads, directly or through another, such as custom_car_c.", Kind: sources.Windowed,
		Needs: []string{api.ReadCustomObjects},
		Discover: func(ctx context.Context, w sources.Watcher) ([]sources.Stream, error) {
			return discoverObjects(ctx, a, w)
		},
	}
}

func discoverObjects(ctx context.Context, a *account, w sources.Watcher) (streams []sources.Stream, err error) {
	objects, err := api.FetchTwice[customObject](ctx, a.client, w, customObjectsRequest)
	if api.HasCode(err, api.CodeNoCustomObjects) || api.NothingFound(err) {
		return nil, api.WarnIfFailed(w, err, "no custom objects are read")
	} else if err != nil {
		return nil, err
	}
	slices.SortFunc(objects, func(a, b customObject) int { return strings.Compare(a.Name, b.Name) })
	listsLinks := slices.ContainsFunc(objects, func(o customObject) bool { return o.Relationships != nil })
	var direct, others []customObject
	for _, o := range objects {
		linked := o.linked()
		if !listsLinks {
			if linked, err = findLink(ctx, a, w, &o); err != nil {
				return nil, err
			}
		}
		if linked {
			direct = append(direct, o)
		} else {
			others = append(others, o)
		}
	}
	taken := map[string]bool{}
	name := func(o customObject) string { return names.Claim(taken, "custom_"+names.SnakeCase(o.Name)) }
	for _, o := range direct {
		streams = append(streams, o.stream(a, name(o)))
	}
	for _, o := range others {
		if links := linksTo(o, direct); len(links) > 0 {
			streams = append(streams, o.outerStream(a, name(o), links))
		} else {
			w.Log().Info(fmt.Sprintf("custom object %s is not linked to leads, not even through another, so Marketo has no way to list it", o.Name))
		}
	}
	return streams, nil
}

// findLink is for a list that shows no links at all, and gives the object those of its description.
// If that has none either, it asks for an export that is never started, and so costs nothing.
func findLink(ctx context.Context, a *account, w sources.Watcher, o *customObject) (linked bool, err error) {
	described, err := api.FetchOne(ctx, a.client, w, o.describeRequest(), func(customObject) bool { return true })
	if err != nil || described.Relationships != nil {
		o.Relationships = described.Relationships
		return o.linked(), err
	}
	if a.env.Estimating {
		return true, nil
	}
	err = a.exports.TryByChange(ctx, w, o.export(), o.key())
	// Any other error is the stream's to meet.
	return !api.HasCode(err, api.BadRequestCodes...) && !bulk.UnknownJob(err), ctx.Err()
}

func (o customObject) key() string { return cmp.Or(o.IDField, "marketoGUID") }

func (o customObject) keyColumns() []row.Column {
	return []row.Column{{Name: o.key(), Type: row.Text}}
}

func (o customObject) stream(a *account, name string) sources.Stream {
	records := &customRecords{client: a.client, exports: a.exports, clock: a.env.Clock, oldest: a.oldest, keys: a.leadKeys, changes: newChangeFilter(a, missingObjectFilterMemory), object: o}
	stream := sources.Stream{
		Name: name, Doc: "One row per record of the custom object " + o.Name + ".", Kind: sources.Windowed,
		Columns: o.keyColumns(), Key: []string{o.key()}, TimeColumn: "updatedAt", Entity: true, People: o.people(),
		Prepare: records.prepare, Read: records.read, Revise: records.revise, Count: records.count, Estimate: records.estimate, Abandon: records.abandon,
	}
	for _, r := range o.Relationships {
		stream.Joins = append(stream.Joins, r.Field)
	}
	return stream
}

// leadFields are those of the columns that link a record to its lead.
func (o customObject) leadFields(columns []row.Column) []string {
	return slices.DeleteFunc(row.NamesOf(columns), func(name string) bool {
		if o.Relationships == nil {
			return !strings.EqualFold(name, "leadId")
		}
		return !slices.ContainsFunc(o.Relationships, func(r relationship) bool { return r.toLead() && r.Field == name })
	})
}

// customExports are the kinds of export of those objects that may have one.
func customExports(ctx context.Context, c *api.Client, w sources.Watcher) (kinds []bulk.Kind, err error) {
	objects, err := api.Fetch[customObject](ctx, c, w, customObjectsRequest)
	for _, o := range objects.Result {
		if len(o.Relationships) == 0 || o.linked() {
			kinds = append(kinds, o.export())
		}
	}
	return kinds, err
}
