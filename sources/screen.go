package sources

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources/row"
)

// Echo is a JSON column that repeats the fields of another stream, as a log of changes does.
type Echo struct {
	Column string
	// Subject are the columns that say what a row's value is about.
	Subject []string
	// Aliases are the other names by which rows refer to each of those fields, as far as they are known.
	Aliases func() map[string][]string
	// Cleaner returns what takes the named fields out of a value. It is given the row's Subject as text.
	Cleaner func(names Exclusion) func(value []byte, subject []string) []byte
}

// AliasesOf lists the other names of the excluded fields. A nil Echo has none.
func (echo *Echo) AliasesOf(e Exclusion) (aliases Exclusion) {
	if echo == nil || len(e) == 0 {
		return nil
	}
	for field, names := range echo.Aliases() {
		if e.Has(field) {
			aliases = append(aliases, names...)
		}
	}
	slices.Sort(aliases)
	return aliases
}

// Screen takes what is excluded out of a stream's rows. Rows that arrive and rows that are stored pass the same one.
type Screen struct {
	excluded Exclusion
	paths    paths
	echo     *Echo
	clean    func(value []byte, subject []string) []byte
}

// Screen returns the screen for a stream, whose Echo may be nil.
func (e Exclusion) Screen(echo *Echo) Screen {
	s := Screen{excluded: e, paths: pathsOf(e)}
	if echo != nil && len(e) > 0 {
		s.echo, s.clean = echo, echo.Cleaner(slices.Concat(e, echo.AliasesOf(e)))
	}
	return s
}

// Cleaner is nil for a field whose values cannot hold anything excluded. Otherwise it is to be given the text of the subject's columns.
func (s Screen) Cleaner(field string) (clean func(value []byte, subject []string) []byte, subject []string) {
	inner, _ := s.paths.under(field)
	switch {
	case s.IsEcho(field):
		return func(value []byte, subject []string) []byte { return inner.prune(s.clean(value, subject)) }, s.echo.Subject
	case len(inner) > 0:
		return func(value []byte, _ []string) []byte { return inner.prune(value) }, nil
	default:
		return nil, nil
	}
}

// MemberCleaner is for the entries that name none of a table's fields, and so can only mean members of its JSON values.
// It takes those out at any depth, and is nil if there are none.
func (e Exclusion) MemberCleaner(fields []string) func(value []byte) []byte {
	isField := Exclusion(fields).Matcher()
	bare := slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return strings.Contains(entry, ".") || isField(entry) })
	if len(bare) == 0 {
		return nil
	}
	named := bare.Matcher()
	var edit func(name string, member []byte) []byte
	edit = func(name string, member []byte) []byte {
		if named(name) {
			return nil
		}
		return EditMembers(member, edit)
	}
	return func(value []byte) []byte {
		if bytes.ContainsRune(value, '{') && jx.Valid(value) {
			return EditMembers(value, edit)
		}
		return value
	}
}

// IsEcho is true of the column that the stream's Echo cleans.
func (s Screen) IsEcho(field string) bool { return s.echo != nil && s.echo.Column == field }

func (s Screen) cleanMembers(batch *row.Batch, key []string) {
	fields := make([]string, len(batch.Columns))
	for i, c := range batch.Columns {
		fields[i] = c.Name
	}
	clean := s.excluded.MemberCleaner(fields)
	for i := 0; clean != nil && i < batch.Len(); i++ {
		cells := batch.Row(i)
		for at, cell := range cells {
			if field := fields[cell.Column]; !cell.HasText() || s.IsEcho(field) || slices.Contains(key, field) {
				continue
			}
			if kept := clean(batch.Bytes(cell)); !bytes.Equal(kept, batch.Bytes(cell)) {
				cells[at] = batch.WithText(cell, string(kept))
			}
		}
	}
}

// Apply takes all that is excluded out of a batch, whose key stays whole.
func (s Screen) Apply(batch *row.Batch, key ...string) {
	if len(s.excluded) == 0 {
		return
	}
	defer batch.DropColumns(s.excluded.Has) // Last, since a subject may be among them.
	s.cleanMembers(batch, key)
	for column, c := range batch.Columns {
		clean, about := s.Cleaner(c.Name)
		subject := make([]string, len(about))
		for i := 0; clean != nil && i < batch.Len(); i++ {
			cells := batch.Row(i)
			subjectOf(batch, cells, about, subject)
			for at, cell := range cells {
				if int(cell.Column) != column || !cell.HasText() {
					continue
				}
				if kept := clean(batch.Bytes(cell), subject); !bytes.Equal(kept, batch.Bytes(cell)) {
					cells[at] = batch.WithText(cell, string(kept))
				}
			}
		}
	}
}

func subjectOf(batch *row.Batch, cells []row.Cell, columns, subject []string) {
	clear(subject)
	for _, cell := range cells {
		if at := slices.Index(columns, batch.Columns[cell.Column].Name); at >= 0 && cell.HasText() {
			subject[at] = string(batch.Bytes(cell))
		} else if at >= 0 {
			var number jx.Encoder
			batch.EncodeJSON(&number, cell)
			subject[at] = number.String()
		}
	}
}

// paths are entries, each split at its dots into plain names.
type paths [][]string

func pathsOf(e Exclusion) (all paths) {
	for _, entry := range e {
		path := strings.Split(entry, ".")
		for i, name := range path {
			path[i] = plainName(name)
		}
		all = append(all, path)
	}
	return all
}

// under gives what the paths name within a member, and whether one names the member itself. A name may have dots of its own.
func (p paths) under(name string) (inner paths, named bool) {
	plain := plainName(name)
	for _, path := range p {
		rest, matches := plain, true
		for matches && rest != "" && len(path) > 0 {
			rest, matches = strings.CutPrefix(rest, path[0])
			path = path[1:]
		}
		switch {
		case !matches || rest != "":
		case len(path) == 0:
			named = true
		default:
			inner = append(inner, path)
		}
	}
	return inner, named
}

func (p paths) prune(value []byte) []byte {
	if len(p) == 0 {
		return value
	}
	return EditMembers(value, func(name string, member []byte) []byte {
		if inner, named := p.under(name); !named {
			return inner.prune(member)
		}
		return nil
	})
}

// EditMembers passes an object's members through edit, which returns nil to remove one. It looks into arrays, and into strings
// that hold JSON. A value in which nothing changes, or that is no JSON, is returned as it is.
func EditMembers(value []byte, edit func(name string, member []byte) []byte) []byte {
	var out jx.Encoder
	var err error
	changed := false
	keep := func(was, is []byte) []byte {
		changed = changed || !bytes.Equal(was, is)
		return is
	}
	switch d := jx.DecodeBytes(value); d.Next() {
	case jx.Object:
		out.ObjStart()
		err = d.Obj(func(d *jx.Decoder, name string) error {
			raw, err := d.Raw()
			if err != nil {
				return err
			}
			raw = bytes.TrimSpace(raw)
			if member := keep(raw, edit(name, raw)); member != nil {
				out.FieldStart(name)
				out.Raw(member)
			}
			return nil
		})
		out.ObjEnd()
	case jx.Array:
		out.ArrStart()
		err = d.Arr(func(d *jx.Decoder) error {
			raw, err := d.Raw()
			out.Raw(keep(raw, EditMembers(raw, edit)))
			return err
		})
		out.ArrEnd()
	case jx.String:
		var text string
		if bytes.ContainsRune(value, '{') && json.Unmarshal(value, &text) == nil {
			out.ByteStr(keep([]byte(text), EditMembers([]byte(text), edit)))
		}
	default:
	}
	if err != nil || !changed {
		return value
	}
	return out.Bytes()
}
