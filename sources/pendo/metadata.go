package pendo

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// metadataField is one field of visitors or of accounts.
type metadataField struct {
	group, name string
	description json.RawMessage
}

// declaredTypes are Pendo's besides time.
var declaredTypes = map[string]row.Type{
	"string": row.Text, "integer": row.Integer, "int": row.Integer, "float": row.Number, "number": row.Number,
	"boolean": row.Boolean, "list": row.List,
}

// column types only times: values often differ from the type that Pendo declares.
func (f metadataField) column() row.Column {
	name := "metadata." + f.group + "." + f.name
	kind, _ := jsonrow.Text(f.description, "Type")
	if strings.EqualFold(kind, "time") {
		return row.Column{Name: name, Type: row.TimeMillis}
	}
	return row.Column{Name: name, Type: row.Any, Declared: declaredTypes[strings.ToLower(kind)]}
}

// metadataSchema returns the fields of a kind, visitor or account, in order.
func (c *client) metadataSchema(ctx context.Context, w sources.Watcher, kind string) (fields []metadataField, err error) {
	var groups map[string]map[string]json.RawMessage
	err = c.gate.Do(ctx, w, c.call("/metadata/schema/"+kind, nil, func(reply *gate.Reply) error {
		groups = nil
		if err := reply.DecodeJSON(&groups); err != nil || isSchema(groups) {
			return err
		}
		return reply.Malformed(errors.New("it describes no fields"))
	}))
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		for _, name := range slices.Sorted(maps.Keys(groups[group])) {
			fields = append(fields, metadataField{group, name, groups[group][name]})
		}
	}
	return fields, err
}

// isSchema tells groups of fields, of which there may be none, from null or a message.
func isSchema(groups map[string]map[string]json.RawMessage) bool {
	onlyEmptyGroups := groups != nil
	for name, group := range groups {
		onlyEmptyGroups = onlyEmptyGroups && group != nil && len(group) == 0
		for _, description := range group {
			if name != "error" && strings.HasPrefix(string(description), "{") {
				return true
			}
		}
	}
	return onlyEmptyGroups
}

// metadataSchemas declares the stream of those fields.
type metadataSchemas struct{}

func (metadataSchemas) stream(c *client) sources.Stream {
	columns := jsonrow.Schema(schemas, "metadata_schemas")
	return sources.Stream{
		Name: "metadata_schemas", Doc: "One row per metadata field of visitors and of accounts.", Kind: sources.Snapshot,
		Columns: columns, Key: []string{"kind", "group", "field"}, Entity: true,
		Read: func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
			rows := jsonrow.NewDecoder(task.Output, jsonrow.Layout{Columns: columns})
			for _, kind := range []string{"visitor", "account"} {
				fields, err := c.metadataSchema(ctx, task.Watcher, kind)
				for i := 0; err == nil && i < len(fields); i++ {
					err = fields[i].write(ctx, rows, kind)
				}
				if err != nil {
					return sources.Outcome{}, err
				}
			}
			return sources.Outcome{}, rows.Sweep(ctx, row.Scope{})
		},
	}
}

func (f metadataField) write(ctx context.Context, rows *jsonrow.Decoder, kind string) (err error) {
	if strings.HasPrefix(string(f.description), "{") {
		err = rows.Object(f.description)
	}
	if err = errors.Join(err, rows.SetText("kind", []byte(kind)), rows.SetText("group", []byte(f.group)), rows.SetText("field", []byte(f.name))); err != nil {
		return err
	}
	return rows.EndRow(ctx)
}
