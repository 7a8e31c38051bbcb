package row

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"tapdeck/internal/problem"
)

const (
	// MaxRowBytes is the longest row that a source may send.
	MaxRowBytes = 16 << 20
	// MaxFields is the most field names that one read may meet.
	MaxFields = 20_000
	// MaxDepth is how deep a row's JSON may nest.
	MaxDepth = 200
	// MaxFieldNameBytes is the longest name of a field.
	MaxFieldNameBytes = 1024

	// batchBytes keeps a batch in the CPU's cache on its way to the writer.
	batchBytes = 256 << 10
	cellBytes  = 16
)

// Rows gathers values into batches and hands them to an Output. Set the values
// of a row that are not null, call EndRow, and end the read with Flush,
// Checkpoint or Sweep.
type Rows struct {
	// Partial and AsOf are copied to every batch.
	Partial bool
	AsOf    time.Time
	// DeletedAt is copied to those that have such a column.
	DeletedAt string

	out          Output
	columns      []Column
	converters   []converter
	byName       map[string]int
	batch        *Batch
	promisedMore bool
	arrived      time.Time
}

// NewRows returns a writer with no columns yet.
func NewRows(out Output) *Rows {
	return &Rows{out: out, byName: map[string]int{}, batch: spareBatches.Get().(*Batch)}
}

// Column returns the index of the named column, adding it on first sight.
func (r *Rows) Column(c Column) (int, error) {
	if i, known := r.byName[c.Name]; known {
		return i, nil
	}
	if len(c.Name) > MaxFieldNameBytes {
		return 0, &problem.Problem{
			What: fmt.Sprintf("the source sent a field name of %d bytes (%.40q…), past the limit of %d", len(c.Name), c.Name, MaxFieldNameBytes),
			Next: "rename that field at the source, or leave this stream out",
		}
	}
	if len(r.columns) == MaxFields {
		return 0, TooManyFields(c.Name)
	}
	r.byName[c.Name] = len(r.columns)
	r.columns = append(r.columns, c)
	r.converters = append(r.converters, converterFor(c.Type))
	return len(r.columns) - 1, nil
}

// TooManyFields is the error for a field past MaxFields.
func TooManyFields(name string) error {
	return &problem.Problem{
		What: fmt.Sprintf("the source sent more than %d different field names, the latest %.40q", MaxFields, name),
		Next: "stop it from using data as field names, or leave this stream out",
	}
}

// TooLong is the error for a row past MaxRowBytes.
func TooLong(which string) error {
	return &problem.Problem{
		What: fmt.Sprintf("%s is past the limit of %d MB", which, MaxRowBytes>>20),
		Next: "shorten that record at the source, or leave this stream out",
	}
}

// BadKey is the error for a row whose key cannot be stored.
func BadKey(table, fault string) error {
	return &problem.Problem{
		What: fmt.Sprintf("the source sent a row of %s %s", table, fault),
		Next: "retry, and if it happens again, fix that record at the source",
	}
}

// Int sets an integer.
func (r *Rows) Int(column int, n int64) { r.add(column, IntValue, uint64(n)) }

// Float sets a finite number.
func (r *Rows) Float(column int, f float64) { r.add(column, FloatValue, math.Float64bits(f)) }

// Bool sets a boolean.
func (r *Rows) Bool(column int, b bool) {
	var bit uint64
	if b {
		bit = 1
	}
	r.add(column, BoolValue, bit)
}

// Text sets a copy of the text.
func (r *Rows) Text(column int, text []byte) { r.addText(column, TextValue, text) }

// JSON sets a copy of an object or array.
func (r *Rows) JSON(column int, raw []byte) { r.addText(column, JSONValue, raw) }

// Time sets a time in the column's layout. Its year must have four digits.
func (r *Rows) Time(column int, t time.Time) {
	var buf [len(MicrosLayout)]byte
	r.Text(column, appendTime(buf[:0], t, len(r.columns[column].Type.Layout())))
}

// Parse sets the value that the text spells in the column's type. Text that
// spells none is kept as it is, as a misfit.
func (r *Rows) Parse(column int, text []byte) {
	if !r.converters[column](r, column, text) {
		r.Text(column, text)
		r.Misfit(column)
	}
}

// Misfit notes that the value just set is not of the column's type.
func (r *Rows) Misfit(column int) {
	if !slices.Contains(r.batch.Misfits, column) {
		r.batch.Misfits = append(r.batch.Misfits, column)
	}
}

// DropRow forgets the values that were set since the last EndRow.
func (r *Rows) DropRow() {
	end := 0
	if ends := r.batch.rowEnds; len(ends) > 0 {
		end = ends[len(ends)-1]
	}
	r.batch.cells = r.batch.cells[:end]
}

// EndRow closes the row, and passes the batch on if it is full.
func (r *Rows) EndRow(ctx context.Context) error {
	b := r.batch
	b.rowEnds = append(b.rowEnds, len(b.cells))
	if len(b.text)+cellBytes*(len(b.cells)+len(b.rowEnds)) < batchBytes {
		return nil
	}
	b.More = true
	return r.Flush(ctx)
}

// Flush passes on the closed rows and forgets an unfinished one.
func (r *Rows) Flush(ctx context.Context) error {
	b := r.batch
	r.batch = spareBatches.Get().(*Batch)
	// An empty batch is passed on only to say that no more rows follow the last.
	if b.Len() == 0 && !r.promisedMore {
		b.Release()
		return nil
	}
	r.promisedMore = b.More
	b.Columns, b.Partial, b.AsOf, b.Arrived = slices.Clip(r.columns), r.Partial, r.AsOf, r.arrived
	if _, has := r.byName[r.DeletedAt]; has {
		b.DeletedAt = r.DeletedAt
	}
	return r.out.Write(ctx, b)
}

// ArrivedAt passes on the rows that write adds as ones that came at an earlier time, on the local clock.
func (r *Rows) ArrivedAt(ctx context.Context, at time.Time, write func() error) error {
	if err := r.Flush(ctx); err != nil {
		return err
	}
	r.arrived = at
	defer func() { r.arrived = time.Time{} }()
	if err := write(); err != nil {
		return err
	}
	return r.Flush(ctx)
}

// Checkpoint flushes, and then saves a position that sources.Resume can read.
func (r *Rows) Checkpoint(ctx context.Context, position any) error {
	if err := r.Flush(ctx); err != nil {
		return err
	}
	return Checkpoint(ctx, r.out, position)
}

// Sweep flushes, and then declares the scope complete.
func (r *Rows) Sweep(ctx context.Context, scope Scope) error {
	if err := r.Flush(ctx); err != nil {
		return err
	}
	return r.out.Sweep(ctx, scope)
}

func (r *Rows) add(column int, kind ValueKind, bits uint64) {
	r.batch.cells = append(r.batch.cells, Cell{Column: int32(column), Kind: kind, bits: bits})
}

func (r *Rows) addText(column int, kind ValueKind, text []byte) {
	r.add(column, kind, uint64(len(r.batch.text))<<32|uint64(len(text)))
	r.batch.text = append(r.batch.text, text...)
}
