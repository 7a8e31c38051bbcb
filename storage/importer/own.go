package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/owncsv"
	"tapdeck/storage/query"
)

// ownFile is a CSV that tapdeck wrote. Its spelling says what each value is, so nothing is guessed or left out.
type ownFile struct {
	input   *os.File
	columns []row.Column
	headers []string
	// rows counts also those that start on a line in skip, which is sorted.
	rows int64
	skip []int
	// given are the columns that the user has given a type other than text.
	given []givenType
}

// ownRow is valid until the next is read.
type ownRow struct {
	line    int
	fields  []owncsv.Field
	skipped bool
}

// eachRow reads a file's rows from below its header.
func (f *ownFile) eachRow(reader *owncsv.Reader) iter.Seq2[ownRow, error] {
	return func(yield func(ownRow, error) bool) {
		line, skip := 2, f.skip
		for _, name := range reader.Names {
			line += lineBreaks([]byte(name))
		}
		for {
			fields, err := reader.Next()
			if errors.Is(err, io.EOF) && len(skip) == 0 {
				return
			} else if errors.Is(err, io.EOF) {
				err = owncsv.ErrForeign
			}
			r := ownRow{line, fields, len(skip) > 0 && skip[0] == line}
			if !yield(r, err) || err != nil {
				return
			}
			line, skip = line+1, skip[oneIf(r.skipped):]
			for _, field := range fields {
				line += lineBreaks(field.Bytes)
			}
		}
	}
}

func lineBreaks(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

func ownCell(field owncsv.Field) cell { return cell{Text: string(field.Bytes), Typed: !field.Text} }

// saysHowToRead is true of options that mean nothing unless values and rows are guessed at.
func (o *Options) saysHowToRead() bool {
	return cmp.Or(o.Sheet, o.Encoding, o.Delimiter, o.Decimal, o.Dates, o.Timezone, o.Totals) != "" ||
		o.HeaderRow > 1 || o.SkipFooter > 0 || o.LastRow > 0 || o.NoHeader || len(o.Null) > 0
}

// readOwn returns nil for any other file, and for a pipe.
func (j *job) readOwn(ctx context.Context, input *os.File) (*ownFile, error) {
	info, err := input.Stat()
	if err != nil {
		return nil, unreadable(err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil
	}
	f := &ownFile{input: input, skip: slices.Compact(slices.Sorted(slices.Values(j.SkipRows)))}
	if err := f.scan(ctx, j.Text); errors.Is(err, owncsv.ErrForeign) {
		return nil, nil
	} else if err != nil {
		return nil, cmp.Or(ctx.Err(), unreadable(err))
	}
	return f, nil
}

func (f *ownFile) open() (*owncsv.Reader, error) {
	return owncsv.NewReader(io.NewSectionReader(f.input, 0, math.MaxInt64), maxRowBytes)
}

// scan names and types the columns. What must be refused counts as foreign, and gets its message there.
func (f *ownFile) scan(ctx context.Context, asText []string) error {
	reader, err := f.open()
	if err != nil {
		return err
	}
	if len(reader.Names) > maxColumns || slices.ContainsFunc(reader.Names, func(name string) bool { return len(name) > maxNameBytes }) {
		return owncsv.ErrForeign
	}
	f.headers, f.columns = reader.Names, ownColumns(reader.Names)
	for r, err := range f.eachRow(reader) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if f.rows++; r.skipped {
			continue
		}
		for i, field := range r.fields {
			kind, ok := ownType(field, f.columns[i].Type)
			if !ok {
				return owncsv.ErrForeign
			}
			f.columns[i].Type = commonType(f.columns[i].Type, kind)
		}
	}
	for i, c := range f.columns {
		f.columns[i].Type = cmp.Or(c.Type, row.Text)
	}
	for _, name := range asText {
		at := slices.IndexFunc(f.columns, func(c row.Column) bool { return c.Name == name })
		if at < 0 {
			at = slices.Index(reader.Names, name)
		}
		if at < 0 {
			return owncsv.ErrForeign
		}
		f.columns[at].Type = row.Text
	}
	return nil
}

// ownColumns keeps the underscores that start a name such as _as_of.
func ownColumns(headers []string) []row.Column {
	columns, taken := make([]row.Column, len(headers)), map[string]bool{}
	var repeated []*row.Column
	for i, header := range headers {
		name := header[:len(header)-len(strings.TrimLeft(header, "_"))] + names.SnakeCase(header)
		if header == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		if taken[name] {
			repeated = append(repeated, &columns[i])
		}
		columns[i].Name, taken[name] = name, true
	}
	for _, c := range repeated {
		c.Name = names.Claim(taken, c.Name)
	}
	return columns
}

// ownType is "" for a null. It does not look closely at text in a column that is text already.
func ownType(field owncsv.Field, column row.Type) (kind row.Type, ok bool) {
	if !field.Text {
		switch v, ok := ownNumber(field.Bytes); v.Kind {
		case query.Integer:
			return row.Integer, ok
		case query.Real:
			return row.Number, ok
		default:
			return "", ok
		}
	}
	if kind = owncsv.TimeShape(field.Bytes); kind == "" || column == row.Text {
		return row.Text, true
	}
	if _, err := time.Parse(cmp.Or(kind.Layout(), time.DateOnly), string(field.Bytes)); err != nil {
		return row.Text, true
	}
	return kind, true
}

// ownNumber takes only the one spelling that an export gives a number.
func ownNumber(text []byte) (v query.Value, ok bool) {
	if len(text) == 0 {
		return v, true
	}
	if slices.ContainsFunc(text, func(c byte) bool { return c == '.' || c == 'e' }) {
		// Infinity is out of range, and right.
		number, _ := strconv.ParseFloat(string(text), 64)
		v = query.RealValue(number)
	} else {
		number, _ := strconv.ParseInt(string(text), 10, 64)
		v = query.IntegerValue(number)
	}
	var spelled [32]byte
	return v, string(v.Append(spelled[:0])) == string(text)
}

// commonType changes no value of either type.
func commonType(a, b row.Type) row.Type {
	isNumber := func(t row.Type) bool { return t == row.Integer || t == row.Number }
	switch {
	case a == b || a == "" || b == "":
		return cmp.Or(a, b)
	case isNumber(a) && isNumber(b):
		return row.Number
	case isNumber(a) || isNumber(b) || a == row.Any:
		return row.Any
	default:
		return row.Text
	}
}

// all reads the rows again, from the copy that the import keeps.
func (f *ownFile) all() iter.Seq2[ownRow, error] {
	return func(yield func(ownRow, error) bool) {
		reader, err := f.open()
		if err == nil {
			var r ownRow
			rows := int64(0)
			for r, err = range f.eachRow(reader) {
				if rows++; err != nil {
					break
				} else if len(r.fields) != len(f.columns) {
					err = owncsv.ErrForeign
					break
				} else if !yield(r, nil) {
					return
				}
			}
			if err == nil && rows != f.rows {
				err = owncsv.ErrForeign
			}
		}
		if errors.Is(err, owncsv.ErrForeign) {
			yield(ownRow{}, fileChanged())
		} else if err != nil {
			yield(ownRow{}, unreadable(err))
		}
	}
}

func fileChanged() error { return refuse("import it again", "the file changed while it was read") }

// records gives the rows as those of any file, for settling the types that the user has given.
func (f *ownFile) records(ctx context.Context) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		cells := make([]cell, len(f.columns))
		for r, err := range f.all() {
			for i, field := range r.fields {
				cells[i] = ownCell(field)
			}
			if !r.skipped && !yield(record{Line: r.line, Cells: cells}, cmp.Or(err, ctx.Err())) {
				return
			}
		}
	}
}

func (f *ownFile) stage(ctx context.Context, rows *stager) error {
	for r, err := range f.all() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if r.skipped {
			continue
		}
		if err := f.put(rows.batch, r.fields); err != nil {
			return err
		}
		if err := rows.endRow(); err != nil {
			return err
		}
	}
	return nil
}

// put gives the values that the table gets for a row.
func (f *ownFile) put(to sink, fields []owncsv.Field) error {
	given := f.given
	for i, field := range fields {
		if len(given) > 0 && given[0].index == i {
			given[0].readAndPut(to, given[0].loosen(ownCell(field)), given[0].zone)
			given = given[1:]
			continue
		}
		if field.Text || (f.columns[i].Type == row.Text && len(field.Bytes) > 0) {
			to.TextBytes(field.Bytes)
			continue
		}
		switch v, ok := ownNumber(field.Bytes); {
		case !ok:
			return fileChanged()
		case v.Kind == query.Integer:
			to.Int(v.Int())
		case v.Kind == query.Real:
			to.Float(v.Float())
		default:
			to.Null()
		}
	}
	return nil
}
