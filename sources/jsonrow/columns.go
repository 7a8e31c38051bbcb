package jsonrow

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
)

// usualColumnNames are the members that name the values of rows that are arrays.
var usualColumnNames = []string{
	"columns", "column_names", "columnNames", "columnHeaders", "cols", "fields", "headers", "header", "names", "meta", "schema", "schema.fields",
	"resultSetMetaData.rowType",
}

var errManyUnnamed = &problem.Problem{
	What: fmt.Sprintf("the source sent rows past the limit of %d MB before the names of their columns", mostKeptBytes>>20),
	Next: "ask for smaller pages",
}

// rowsOfValues makes objects of rows that are arrays.
type rowsOfValues struct {
	names []string
	// waiting came before their names.
	waiting [][]byte
	size    int
	object  jx.Encoder
}

func parentOf(path string) string { return path[:max(strings.LastIndex(path, "."), 0)] }

// findNames looks among the members of the object at a path.
func (r *rowsOfValues) findNames(members map[string][]byte, path string) {
	r.names = nil
	for _, name := range usualColumnNames {
		if r.names == nil {
			r.names = namesIn(members[strings.TrimPrefix(path+"."+name, ".")])
		}
	}
}

// namesIn reads an array of names, or of objects that have one. A repeated name gets a number.
func namesIn(array []byte) (names []string) {
	items := itemsOf(array)
	uses := map[string]int{}
	for _, item := range items {
		if item[0] == '{' {
			item = Member(item, "name")
		}
		name, err := jx.DecodeBytes(item).Str()
		if err != nil {
			return nil
		}
		uses[name]++
		if uses[name] > 1 {
			name += "_" + strconv.Itoa(uses[name])
		}
		names = append(names, name)
	}
	return names
}

func itemsOf(array []byte) (items [][]byte) {
	err := jx.DecodeBytes(array).Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		items = append(items, trimSpace(item))
		return err
	})
	if err != nil {
		return nil
	}
	return items
}

func (r *rowsOfValues) add(row []byte, use func(object []byte) error) error {
	if r.names == nil {
		r.waiting, r.size = append(r.waiting, bytes.Clone(row)), r.size+len(row)+memberBytes
		if r.size > mostKeptBytes {
			return errManyUnnamed
		}
		return nil
	}
	values := itemsOf(row)
	if len(values) != len(r.names) {
		return &problem.Problem{
			What: fmt.Sprintf("the source sent a row of %d values under %d columns", len(values), len(r.names)),
			Next: "look for a parameter or an address that gives records as objects",
		}
	}
	return use(encodeObject(&r.object, r.names, func(column int) []byte { return values[column] }))
}

// flush passes on the waiting rows, if their names have come.
func (r *rowsOfValues) flush(use func(object []byte) error) error {
	if r.names == nil {
		return nil
	}
	waiting := r.waiting
	r.waiting, r.size = nil, 0
	for _, row := range waiting {
		if err := r.add(row, use); err != nil {
			return err
		}
	}
	return nil
}

func encodeObject(e *jx.Encoder, names []string, value func(column int) []byte) []byte {
	e.Reset()
	e.ObjStart()
	for column, name := range names {
		e.FieldStart(name)
		e.Raw(value(column))
	}
	e.ObjEnd()
	return e.Bytes()
}

// columns are records that were sent field by field, as in {"day": […], "visits": […]}.
type columns struct {
	names  []string
	values [][][]byte
}

// columnsOfValues returns nil unless the object has nothing but arrays of single values, all of one length.
func columnsOfValues(object []byte) *columns {
	c, fits := &columns{}, true
	_ = jx.DecodeBytes(object).Obj(func(d *jx.Decoder, name string) error { // It has been read as an object.
		if !fits || d.Next() != jx.Array {
			fits = false
			return d.Skip()
		}
		array, err := d.Raw()
		items := itemsOf(array)
		c.names, c.values = append(c.names, name), append(c.values, items)
		fits = len(items) == len(c.values[0]) && !slices.ContainsFunc(items, func(item []byte) bool { return item[0] == '{' || item[0] == '[' })
		return err
	})
	if !fits || len(c.names) < 2 {
		return nil
	}
	return c
}

// areOf tells columns without values from an envelope of empty lists, by whether their names are those of a record.
func (c *columns) areOf(isRecord func(object []byte) bool) bool {
	return len(c.values[0]) > 0 || (isRecord != nil && isRecord(encodeObject(&jx.Encoder{}, c.names, func(int) []byte { return []byte("0") })))
}

func (c *columns) each(use func(object []byte) error) error {
	var e jx.Encoder
	for line := range c.values[0] {
		if err := use(encodeObject(&e, c.names, func(column int) []byte { return c.values[column][line] })); err != nil {
			return err
		}
	}
	return nil
}
