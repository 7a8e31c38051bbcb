package singer

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// deepestSchema is how many references and combinations are followed in a row. What lies past it is untyped.
const deepestSchema = 32

// schemaReader follows the local references of one schema, each of them once.
type schemaReader struct {
	root []byte
	// children and shapes are by reference.
	children map[string]map[string]json.RawMessage
	shapes   map[string]shape
}

func newSchemaReader(root []byte) *schemaReader {
	return &schemaReader{root: root, children: map[string]map[string]json.RawMessage{}, shapes: map[string]shape{}}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns nil for a reference that leads nowhere, or out of the schema.
func (r *schemaReader) resolve(reference string) []byte {
	if unescaped, err := url.PathUnescape(reference); err == nil {
		reference = unescaped
	}
	steps := strings.Split(reference, "/")
	if steps[0] != "#" || len(steps) > deepestSchema {
		return nil
	}
	node, at := r.root, "#"
	for _, step := range steps[1:] {
		children, known := r.children[at]
		if !known {
			children = map[string]json.RawMessage{}
			if bytes.HasPrefix(node, []byte("[")) {
				for i, item := range jsonrow.Items(node) {
					children[strconv.Itoa(i)] = item
				}
			} else {
				_ = json.Unmarshal(node, &children)
			}
			r.children[at] = children
		}
		node, at = children[pointerEscapes.Replace(step)], at+"/"+step
	}
	return node
}

// columns are the properties of the schema and of all that it includes.
func (r *schemaReader) columns() (columns []row.Column) {
	shapes, followed := map[string]shape{}, map[string]bool{}
	var gather func(node []byte, depth int)
	gather = func(node []byte, depth int) {
		if depth > deepestSchema {
			return
		}
		if reference, refers := jsonrow.Text(node, "$ref"); refers && !followed[reference] {
			followed[reference] = true
			gather(r.resolve(reference), depth+1)
		}
		for _, part := range jsonrow.Items(jsonrow.Member(node, "allOf")) {
			gather(part, depth+1)
		}
		_ = jx.DecodeBytes(jsonrow.Member(node, "properties")).Obj(func(d *jx.Decoder, field string) error {
			property, err := d.Raw()
			if _, seen := shapes[field]; !seen {
				columns = append(columns, row.Column{Name: field})
			}
			shapes[field] = shapes[field].and(r.shapeOf(property, 0))
			return err
		})
	}
	gather(r.root, 0)
	for i, column := range columns {
		columns[i].Type = shapes[column.Name].columnType()
	}
	return columns
}

var untyped = shape{types: []row.Type{row.Any}}

func (r *schemaReader) shapeOf(property []byte, depth int) shape {
	if depth > deepestSchema {
		return untyped
	}
	s := plainShape(property)
	for _, option := range slices.Concat(jsonrow.Items(jsonrow.Member(property, "anyOf")), jsonrow.Items(jsonrow.Member(property, "oneOf"))) {
		s.types = append(s.types, r.shapeOf(option, depth+1).formatted()...)
	}
	s.types = distinct(s.types)
	for _, part := range jsonrow.Items(jsonrow.Member(property, "allOf")) {
		s = s.and(r.shapeOf(part, depth+1))
	}
	reference, refers := jsonrow.Text(property, "$ref")
	if !refers {
		return s
	}
	if _, known := r.shapes[reference]; !known {
		r.shapes[reference] = untyped // This is what a cycle finds.
		if target := r.resolve(reference); target != nil {
			r.shapes[reference] = r.shapeOf(target, depth+1)
		}
	}
	return s.and(r.shapes[reference])
}
