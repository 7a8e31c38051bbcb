package export

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"tapdeck/sources/row"
	"tapdeck/storage/query"
)

// valueType is how a column is written in a format that has types.
type valueType int8

const (
	unstated valueType = iota
	asText
	asBytes
	asInteger
	asReal
	asBoolean
	asDate
	asTime
	// asLocal is what local_time() gives, which has no zone.
	asLocal
)

func (t valueType) String() string {
	return [...]string{"", "text", "bytes", "integer", "number", "boolean", "date", "time", "local time"}[t]
}

func (t valueType) isMoment() bool { return t == asDate || t == asTime || t == asLocal }

// statedTypes lacks `any`, which like a computed column goes by its values.
var statedTypes = map[row.Type]valueType{
	row.Text: asText, row.JSON: asText, row.Integer: asInteger, row.Number: asReal, row.Boolean: asBoolean,
	row.Date: asDate, row.Time: asTime, row.TimeMillis: asTime, row.TimeMicros: asTime,
}

// profile is what a column should hold, and what it has been seen to hold.
type profile struct {
	query.Column
	// stated is unstated unless the column's table gives its type.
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

func (p *profile) note(v *query.Value) {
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
	if p.stated == unstated {
		p.notDates, p.notTimes = p.notDates || !asDate.fits(v), p.notTimes || !asTime.fits(v)
		p.notLocal = p.notLocal || !asLocal.fits(v)
	} else if !p.stated.fits(v) {
		p.misfits++
		if p.misfits == 1 {
			p.example = fmt.Sprintf("%.40q", v.String())
		}
	}
}

// noteColumn is note for all of a column's values, but looks at no more of them than can tell anything.
func (p *profile) noteColumn(c *column) {
	takesAnyText := p.stated == asText || (p.stated == unstated && p.notDates && p.notTimes && p.notLocal)
	switch kind := c.onlyKind(); {
	case kind == query.Integer:
		least, most := c.integerBounds()
		if low, high := query.IntegerValue(least), query.IntegerValue(most); p.stated.fits(&low) && p.stated.fits(&high) {
			p.note(&low)
			p.note(&high)
			return
		}
	case kind == query.Text && takesAnyText:
		p.text = true
		for text := range c.texts {
			p.binary = p.binary || !utf8.Valid(text)
		}
		return
	}
	for v := range c.present {
		p.note(v)
	}
}

func (t valueType) fits(v *query.Value) bool {
	switch t {
	case asInteger:
		return v.Kind == query.Integer
	case asReal:
		return v.IsNumber()
	case asBoolean:
		return v.Kind == query.Integer && (v.Int() == 0 || v.Int() == 1)
	case asDate, asTime, asLocal:
		_, ok := t.micros(v.Bytes)
		return ok && v.Kind == query.Text
	default:
		return true
	}
}

// merge adds what was seen in later rows.
func (p *profile) merge(later *profile) {
	p.kinds = kinds{p.integers || later.integers, p.reals || later.reals, p.hugeIntegers || later.hugeIntegers, p.text || later.text, p.binary || later.binary}
	p.misfits, p.example = p.misfits+later.misfits, cmp.Or(p.example, later.example)
	p.notDates, p.notTimes, p.notLocal = p.notDates || later.notDates, p.notTimes || later.notTimes, p.notLocal || later.notLocal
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
	case p.stated == unstated && p.text && !p.notDates:
		return asDate
	case p.stated == unstated && p.text && !p.notTimes:
		return asTime
	case p.stated == unstated && p.text && !p.notLocal:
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
	case p.stated == unstated && p.text && (p.integers || p.reals):
		return plain, fmt.Sprintf("%s is written as %s, because it has both numbers and text", p.Name, plain)
	case p.hugeIntegers && p.reals && !p.text:
		return plain, p.Name + " is written as text, because it has both fractions and integers that a double would round"
	case p.binary || (p.stated == asReal && p.hugeIntegers):
		return plain, ""
	default:
		return p.meant(), ""
	}
}

// typesOf is typed for every column.
func typesOf(profiles []profile) (types []valueType, warnings []string) {
	for i := range profiles {
		t, warning := profiles[i].typed()
		types = append(types, t)
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return types, warnings
}
