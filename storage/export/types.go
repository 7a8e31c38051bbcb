package export

import (
	"cmp"
	"fmt"
	"time"
	"unicode/utf8"

	"tapdeck/sources/row"
	"tapdeck/storage/query"
)

// valueType is how a column is written in a format that has types.
type valueType string

const (
	asText    valueType = "text"
	asBytes   valueType = "bytes"
	asInteger valueType = "integer"
	asReal    valueType = "number"
	asBoolean valueType = "boolean"
	asDate    valueType = "date"
	asTime    valueType = "time"
	// asLocal is what local_time() gives, which has no zone.
	asLocal valueType = "local time"
)

// statedTypes lacks `any`, which like a computed column goes by its values.
var statedTypes = map[row.Type]valueType{
	row.Text: asText, row.JSON: asText, row.Integer: asInteger, row.Number: asReal, row.Boolean: asBoolean,
	row.Date: asDate, row.Time: asTime, row.TimeMillis: asTime, row.TimeMicros: asTime,
}

// profile is what a column should hold, and what it has been seen to hold.
type profile struct {
	query.Column
	// stated is "" unless the column's table gives its type.
	stated valueType
	kinds
	// misfits counts the values that are not of the stated type, of which example is the first.
	misfits int64
	example string
	// notDates, notTimes and notLocal are noted where no type is stated.
	notDates, notTimes, notLocal bool
}

type kinds struct{ integers, reals, hugeIntegers, text, binary bool }

// profilesOf starts a profile for each column. Those that are the result's own take their types from it.
func profilesOf(columns []query.Column, result *query.Result) ([]profile, error) {
	profiles := make([]profile, len(columns))
	for i, c := range columns {
		profiles[i].Column = c
	}
	if result == nil {
		return profiles, nil
	}
	types, err := result.Types()
	for i := range min(len(types), len(columns)) {
		if columns[i] == result.Columns()[i] {
			profiles[i].stated = statedTypes[types[i]]
		}
	}
	return profiles, err
}

func (p *profile) note(v query.Value) {
	const exactInFloat = 1 << 53
	switch v.Kind {
	case query.Integer:
		p.integers, p.hugeIntegers = true, p.hugeIntegers || v.Int() > exactInFloat || v.Int() < -exactInFloat
	case query.Real:
		p.reals = true
	case query.Text, query.Blob:
		p.text, p.binary = true, p.binary || !utf8.Valid(v.Bytes)
	case query.Null:
		return
	}
	if p.stated == "" {
		p.notDates, p.notTimes = p.notDates || !asDate.fits(v), p.notTimes || !asTime.fits(v)
		p.notLocal = p.notLocal || !asLocal.fits(v)
	} else if !p.stated.fits(v) {
		p.misfits++
		if p.misfits == 1 {
			p.example = fmt.Sprintf("%.40q", v.String())
		}
	}
}

func (t valueType) fits(v query.Value) bool {
	switch t {
	case asInteger:
		return v.Kind == query.Integer
	case asReal:
		return v.IsNumber()
	case asBoolean:
		return v.Kind == query.Integer && (v.Int() == 0 || v.Int() == 1)
	case asDate, asTime, asLocal:
		_, ok := t.moment(v)
		return ok
	default:
		return true
	}
}

// moment reads a date, or a time as we or SQLite's datetime() write one. It is strict, so that an id stays text.
func (t valueType) moment(v query.Value) (time.Time, bool) {
	if v.Kind != query.Text || len(v.Bytes) < len(time.DateOnly) || v.Bytes[len("2006")] != '-' {
		return time.Time{}, false
	}
	layout := time.RFC3339
	switch {
	case t == asDate:
		layout = time.DateOnly
	case t == asLocal:
		layout = "2006-01-02T15:04:05"
	case len(v.Bytes) > len(time.DateOnly) && v.Bytes[len(time.DateOnly)] == ' ':
		layout = time.DateTime
	}
	at, err := time.Parse(layout, string(v.Bytes))
	return at, err == nil && at.Nanosecond()%int(time.Microsecond) == 0
}

// plain is the narrowest of SQLite's own types that changes no value. A column of nulls goes by its declaration.
func (p *profile) plain() valueType {
	k := p.kinds
	if k == (kinds{}) {
		k.integers, k.reals = p.Declared == "INTEGER", p.Declared == "NUMERIC" || p.Declared == "REAL"
	}
	switch {
	case k.binary:
		return asBytes
	case k.text || (k.reals && k.hugeIntegers) || (!k.reals && !k.integers):
		return asText
	case k.reals:
		return asReal
	default:
		return asInteger
	}
}

// meant is the stated type or else the one that all values have, whether or not each value fits it.
func (p *profile) meant() valueType {
	switch {
	case p.stated == "" && p.text && !p.notDates:
		return asDate
	case p.stated == "" && p.text && !p.notTimes:
		return asTime
	case p.stated == "" && p.text && !p.notLocal:
		return asLocal
	default:
		return cmp.Or(p.stated, p.plain())
	}
}

// typed is meant if that changes no value, and otherwise plain, with a warning.
func (p *profile) typed() (t valueType, warning string) {
	switch plain := p.plain(); {
	case p.misfits > 0:
		return plain, fmt.Sprintf("%s is written as %s, because %d of its values would not fit the type %s, such as %s", p.Name, plain, p.misfits, p.stated, p.example)
	case p.stated == "" && p.text && (p.integers || p.reals):
		return plain, fmt.Sprintf("%s is written as %s, because it has both numbers and text", p.Name, plain)
	case p.hugeIntegers && p.reals && !p.text:
		return plain, p.Name + " is written as text, because it has both fractions and integers that a double would round"
	case p.binary || (p.stated == asReal && p.hugeIntegers):
		return plain, ""
	default:
		return p.meant(), ""
	}
}
