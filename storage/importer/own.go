package importer

import (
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
	rows    int64
}

// readOwn returns nil for any other file, for a pipe, and where the options ask for another reading.
func (j *job) readOwn(ctx context.Context, input *os.File) (*ownFile, error) {
	info, err := input.Stat()
	if err != nil {
		return nil, unreadable(err)
	}
	if !info.Mode().IsRegular() || cmp.Or(j.Sheet, j.Encoding, j.Delimiter, j.Decimal, j.Dates, j.Timezone, j.Totals) != "" ||
		j.HeaderRow > 1 || j.SkipFooter > 0 || j.LastRow > 0 || j.NoHeader || len(j.Null) > 0 {
		return nil, nil
	}
	f := &ownFile{input: input}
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
	f.columns = ownColumns(reader.Names)
	for ; ; f.rows++ {
		fields, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, field := range fields {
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

// values reads the file a second time.
func (f *ownFile) values() iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		reader, err := f.open()
		values := make([]any, len(f.columns))
		for n := int64(0); err == nil && n < f.rows; n++ {
			if err = f.next(reader, values); err == nil && !yield(values, nil) {
				return
			}
		}
		if errors.Is(err, owncsv.ErrForeign) || errors.Is(err, io.EOF) {
			yield(nil, refuse("import it again", "the file changed while it was read"))
		} else if err != nil {
			yield(nil, unreadable(err))
		}
	}
}

func (f *ownFile) next(reader *owncsv.Reader, values []any) error {
	fields, err := reader.Next()
	if err != nil || len(fields) != len(values) {
		return cmp.Or(err, owncsv.ErrForeign)
	}
	for i, field := range fields {
		if field.Text || (f.columns[i].Type == row.Text && len(field.Bytes) > 0) {
			values[i] = string(field.Bytes)
			continue
		}
		switch v, ok := ownNumber(field.Bytes); {
		case !ok:
			return owncsv.ErrForeign
		case v.Kind == query.Integer:
			values[i] = v.Int()
		case v.Kind == query.Real:
			values[i] = v.Float()
		default:
			values[i] = nil
		}
	}
	return nil
}
