package marketo

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// leadFields finds the fields that leads are read with.
type leadFields struct {
	client *api.Client
	memory sources.Memory
	// typed is lead_fields as the user typed it; nil is all.
	typed    []string
	declared []row.Column
	settings sources.Settings
}

func newLeadFields(a *account) leadFields {
	return leadFields{client: a.client, memory: a.env.Memory, typed: a.config.leadFields, settings: a.config.Settings, declared: jsonrow.Schema(schemas, "leads")}
}

// describe runs on every pass, because one unknown field fails a whole export.
func (l leadFields) describe(ctx context.Context, w sources.Watcher) (all, selected []row.Column, err error) {
	fields, err := l.learn(ctx, w)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := choose("lead_fields", l.typed, fields, func(f field) []string { return []string{f.Name, f.DisplayName} })
	if err != nil {
		return nil, nil, err
	}
	id := []field{{Name: "id"}}
	all = columnsOf(slices.Concat(id, fields), l.declared)
	always := slices.DeleteFunc(fields, func(f field) bool { return f.Name != "createdAt" && f.Name != "updatedAt" })
	return all, columnsOf(slices.Concat(id, chosen, always), l.declared), nil
}

// learn lists the fields, and remembers what activities call them.
func (l leadFields) learn(ctx context.Context, w sources.Watcher) ([]field, error) {
	described, err := describeLeads(ctx, l.client, w)
	if err != nil {
		return nil, err
	}
	fields := fieldsOf(described)
	if err := l.checkSpelling(ctx, w, fields); err != nil {
		return nil, err
	}
	if err := rememberAliases(ctx, l.memory, l.settings.Exclude, described); err != nil {
		return nil, err
	}
	return fields, rememberLabels(ctx, l.memory, fields)
}

type describedField struct {
	field
	ID   json.Number           `json:"id"`
	Rest struct{ Name string } `json:"rest"`
	Soap struct{ Name string } `json:"soap"`
}

func describeLeads(ctx context.Context, c *api.Client, w sources.Watcher) (fields []describedField, err error) {
	list, err := api.FetchTwice[describedField](ctx, c, w, api.Request{Path: "/rest/v1/leads/describe.json", Permission: api.ReadLeads})
	for _, d := range list {
		d.Name = d.Rest.Name
		if d.Name != "" {
			fields = append(fields, d)
		}
	}
	if err == nil && len(fields) == 0 {
		err = &problem.Problem{What: "Marketo describes no lead fields", Next: "retry later"}
	}
	return fields, err
}

func fieldsOf(described []describedField) (fields []field) {
	for _, d := range described {
		fields = append(fields, d.field)
	}
	return fields
}

func leadFieldList(ctx context.Context, c *api.Client, w sources.Watcher) ([]field, error) {
	described, err := describeLeads(ctx, c, w)
	return fieldsOf(described), err
}

// labelsMemory has each lead field's display name, by which activities name it. The model lead_history reads it.
const labelsMemory = "lead_field_labels"

func rememberLabels(ctx context.Context, memory sources.Memory, fields []field) error {
	labels := map[string]string{}
	for _, f := range fields {
		labels[f.Name] = f.DisplayName
	}
	if maps.Equal(labels, sources.Recall[map[string]string](memory, labelsMemory, nil)) {
		return nil
	}
	return sources.Remember(ctx, memory, labelsMemory, labels)
}
