package sources

import (
	"context"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/problem"
	"tapdeck/internal/span"
	"tapdeck/sources/row"
)

//nolint:revive // Each is documented where it is declared.
type (
	Problem   = problem.Problem
	Range     = span.Range
	Ranges    = span.Ranges
	Batch     = row.Batch
	Cell      = row.Cell
	Column    = row.Column
	Match     = row.Match
	Output    = row.Output
	Rows      = row.Rows
	Scope     = row.Scope
	Type      = row.Type
	ValueKind = row.ValueKind
)

// The column types, layouts, kinds of value and limits of package row.
//
//nolint:revive // As above.
const (
	Any, Text, Integer, Number, Boolean       = row.Any, row.Text, row.Integer, row.Number, row.Boolean
	Time, TimeMillis, TimeMicros, Date        = row.Time, row.TimeMillis, row.TimeMicros, row.Date
	JSON, List, DerivedKey                    = row.JSON, row.List, row.DerivedKey
	SecondsLayout, MillisLayout, MicrosLayout = row.SecondsLayout, row.MillisLayout, row.MicrosLayout
	IntValue, FloatValue, BoolValue           = row.IntValue, row.FloatValue, row.BoolValue
	TextValue, JSONValue, LongFraction        = row.TextValue, row.JSONValue, row.LongFraction
	MaxRowBytes, MaxFields                    = row.MaxRowBytes, row.MaxFields
	MaxDepth, MaxFieldNameBytes               = row.MaxDepth, row.MaxFieldNameBytes
)

// NewRows is row.NewRows.
func NewRows(out Output) *Rows { return row.NewRows(out) }

// MergeColumns is row.MergeColumns.
func MergeColumns(lists ...[]Column) []Column { return row.MergeColumns(lists...) }

// Checkpoint is row.Checkpoint.
func Checkpoint(ctx context.Context, out Output, position any) error {
	return row.Checkpoint(ctx, out, position)
}

// ParseInteger is row.ParseInteger.
func ParseInteger(text []byte) (int64, bool) { return row.ParseInteger(text) }

// ParseDecimal is row.ParseDecimal.
func ParseDecimal(text []byte) (float64, bool) { return row.ParseDecimal(text) }

// ParseTime is row.ParseTime.
func ParseTime(text []byte) (time.Time, bool) { return row.ParseTime(text) }

// BadKey is row.BadKey.
func BadKey(table, fault string) error { return row.BadKey(table, fault) }

// RowTooLong is row.TooLong.
func RowTooLong(which string) error { return row.TooLong(which) }

// TooManyFields is row.TooManyFields.
func TooManyFields(name string) error { return row.TooManyFields(name) }

// SnakeCase is names.SnakeCase.
func SnakeCase(name string) string { return names.SnakeCase(name) }

// Claim is names.Claim.
func Claim(taken map[string]bool, name string) string { return names.Claim(taken, name) }
