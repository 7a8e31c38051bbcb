package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// column tries every reading on its values, and takes a type only if all of them fit.
type column struct {
	index        int
	header, name string
	values       int64
	trials       []trial
	// twoWays is the first value that has two meanings, and ornate the first number with a unit.
	twoWays, ornate example

	kind    row.Type
	reading *reading
	// long means that some values have more digits than the column holds.
	long bool
}

type example struct {
	text string
	line int
}

// trial is how one reading has fared in a column.
type trial struct {
	fits, misfits int64
	firstMisfit   example
	kind          row.Type
	assumed       assumptions
	long          bool
}

// widening lists types so that a later one holds the earlier ones of its family.
var widening = []row.Type{"", row.Boolean, row.Integer, row.Number, row.Date, row.Time, row.TimeMillis, row.TimeMicros}

func (c *column) observe(v cell, line int, zone *time.Location) {
	c.values++
	tooLong := len(strings.TrimSpace(v.Text)) > maxTypedBytes
	if len(v.Text) > maxTypedBytes {
		// Examples stay in memory, so only the start is looked at.
		text := strings.TrimSpace(v.Text)
		v.Text = strings.Clone(text[:min(len(text), maxTypedBytes)])
	}
	if c.values == 1 && !tooLong && hasUnit(v.Text) {
		c.ornate = example{v.Text, line}
	}
	var first value
	for i, r := range readings {
		t := &c.trials[i]
		if t.misfits > sampleRows {
			continue
		}
		parsed, ok := r.read(v, zone)
		if !ok || tooLong {
			t.misfits++
			if t.misfits == 1 {
				t.firstMisfit = example{v.Text, line}
			}
			continue
		}
		t.fits++
		t.assumed |= parsed.assumed
		t.long = t.long || parsed.digits != ""
		if slices.Index(widening, parsed.kind) > slices.Index(widening, t.kind) {
			t.kind = parsed.kind
		}
		if first.kind == "" {
			first = parsed
		} else if c.twoWays.line == 0 && (first.number != parsed.number || !first.time.Equal(parsed.time)) {
			c.twoWays = example{v.Text, line}
		}
	}
}

// fitting lists the readings that all of the values fit, by their index.
func (c *column) fitting() (fitting []int) {
	for i, t := range c.trials {
		if t.fits > 0 && t.misfits == 0 {
			fitting = append(fitting, i)
		}
	}
	return fitting
}

// value is what to store for a cell.
func (c *column) value(v cell, zone *time.Location) any {
	if v.Text == "" || (c.reading != nil && v.blank()) {
		return nil
	} else if c.reading == nil {
		return v.Text
	}
	if c.kind == row.Date {
		zone = time.UTC // A date stays as it was written.
	}
	switch parsed, _ := c.reading.read(v, zone); {
	case c.kind == row.Date:
		return parsed.time.Format(time.DateOnly)
	case c.kind.Layout() != "":
		return parsed.time.UTC().Format(c.kind.Layout())
	default:
		return parsed.number
	}
}

// extra is a row's `_extra`: the digits that its columns cannot hold, as JSON, or nil.
func extra(columns []*column, cells []cell) (any, error) {
	digits := map[string]string{}
	for _, c := range columns {
		if c.long && c.index < len(cells) {
			if v, _ := c.reading.read(cells[c.index], time.UTC); v.digits != "" {
				digits[c.name] = v.digits
			}
		}
	}
	if len(digits) == 0 {
		return nil, nil
	}
	encoded, err := json.Marshal(digits)
	return string(encoded), err
}

func needExtra(columns []*column) bool {
	return slices.ContainsFunc(columns, func(c *column) bool { return c.long })
}

// settle names and types the columns. One with neither a header nor a value is left out.
func (j *job) settle(all []*column) ([]*column, error) {
	columns := slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c.header == "" && c.values == 0 })
	if empty := len(all) - len(columns); empty > 0 {
		j.note("skipped %s without a header or values", show.Plural(int64(empty), "column"))
	}
	if len(columns) == 0 || len(columns) > maxColumns {
		return nil, refuse("check the file, or give --delimiter", "%s has %d columns, and a table can have from 1 to %d", j.name, len(columns), maxColumns)
	}
	if at := slices.IndexFunc(columns, func(c *column) bool { return len(c.header) > maxNameBytes }); at >= 0 {
		return nil, refuse("shorten it, or give --header-row or --no-header", "the header of column %d is past the limit of %d bytes", columns[at].index+1, maxNameBytes)
	}
	j.nameColumns(columns)
	for _, name := range j.Text {
		at := slices.IndexFunc(columns, func(c *column) bool { return c.name == name || c.header == name })
		if at < 0 {
			return nil, refuse("give a name from its header", "--text %s is no column of %s", quote(name), j.name)
		}
		columns[at].trials, columns[at].ornate = nil, example{}
	}
	// A column that can be read in one way only shows how the file was written.
	shown := map[string]string{}
	for _, c := range columns {
		if fitting := c.fitting(); len(fitting) == 1 {
			shown[readings[fitting[0]].name] = c.name
		}
	}
	for _, c := range columns {
		if err := j.chooseType(c, shown); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// nameColumns gives plain names out first, so that a second "a" does not take the name of a column "a_2".
func (j *job) nameColumns(columns []*column) {
	taken := map[string]bool{}
	var repeated []*column
	for _, c := range columns {
		c.name = fmt.Sprint("column_", c.index+1)
		if strings.ContainsFunc(c.header, func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit) }) {
			c.name = names.SnakeCase(c.header)
		}
		if c.header == "" && !j.NoHeader {
			j.note("column %d has no header, and is called %s; if the header is elsewhere, give --header-row", c.index+1, c.name)
		}
		if taken[c.name] {
			repeated = append(repeated, c)
		}
		taken[c.name] = true
	}
	for _, c := range repeated {
		c.name = names.Claim(taken, c.name)
		j.note("column %d, %s, repeats a name, and is called %s", c.index+1, quote(c.header), c.name)
	}
}

func (j *job) chooseType(c *column, shown map[string]string) error {
	c.kind = row.Text
	fitting := slices.DeleteFunc(c.fitting(), func(i int) bool {
		return readings[i].rival != "" && slices.Contains([]string{j.Decimal, j.Dates}, readings[i].rival)
	})
	if len(fitting) == 0 {
		j.explainText(c)
		return nil
	}
	chosen := fitting[0]
	if len(fitting) > 1 && c.twoWays.line > 0 && !dottedDate.MatchString(c.twoWays.text) {
		a, b := readings[fitting[0]], readings[fitting[1]]
		where := fmt.Sprintf("%s in column %s (%s)", quote(c.twoWays.text), c.name, j.at(c.twoWays.line))
		usual := a.name == point && j.separator != ';' && !strings.Contains(c.twoWays.text, ",")
		switch {
		case shown[a.name] != "" && shown[b.name] == "":
		case shown[b.name] != "" && shown[a.name] == "":
			chosen, a, b = fitting[1], b, a
		case usual && shown[b.name] == "":
		default:
			return refuse(fmt.Sprintf("give %s or %s, or keep it as written with --text %s", a.flag, b.flag, c.name), "%s is ambiguous: it can be read %s or %s", where, a.manner, b.manner)
		}
		j.note("read %s %s, as in %s; if that is wrong, give %s", where, a.manner, cmp.Or(shown[a.name], "most such files"), b.flag)
	}
	t := c.trials[chosen]
	c.kind, c.reading, c.long = t.kind, &readings[chosen], t.long
	if c.long {
		j.note("some values in %s have more digits than a number holds; _extra ->> '%[1]s' has them in full", c.name)
	}
	if len(fitting) == 1 && c.reading.name == comma && j.separator != ';' && j.Decimal == "" {
		j.note("read %s with a decimal comma and points between thousands; --text %[1]s keeps it as written", c.name)
	}
	if t.assumed&assumedZone != 0 && c.kind != row.Date && j.Timezone == "" {
		j.note("took the times in %s as %s; if they are in another zone, give --timezone", c.name, j.zone)
	}
	if t.assumed&assumedCentury != 0 {
		j.note("took the two-digit years in %s as 1969 to 2068; --text %[1]s keeps them as written", c.name)
	}
	return nil
}

// explainText speaks up where the user probably expects another type.
func (j *job) explainText(c *column) {
	if c.ornate.line > 0 {
		j.note("kept %s as text, because %s on %s is not a bare number", c.name, quote(c.ornate.text), j.at(c.ornate.line))
		return
	}
	if len(c.trials) == 0 {
		return
	}
	switch best := slices.MaxFunc(c.trials, func(a, b trial) int { return cmp.Compare(a.fits, b.fits) }); {
	case best.fits == 0 || best.fits < best.misfits:
	case best.misfits == 0:
		j.note("kept %s as text, because its values do not fit --decimal or --dates as given", c.name)
	case strings.Trim(best.firstMisfit.text, "0123456789") == "":
		j.note("kept %s as text, because %s on %s would not stay as it is in a column of type %s", c.name, quote(best.firstMisfit.text), j.at(best.firstMisfit.line), best.kind)
	default:
		j.note("kept %s as text, because %s on %s is no %s like the others; if it stands for no value, give it with --null", c.name, quote(best.firstMisfit.text), j.at(best.firstMisfit.line), best.kind)
	}
}
