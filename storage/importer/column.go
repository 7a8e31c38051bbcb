package importer

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// column counts what its values could be, and takes a type only if all of them fit.
type column struct {
	index        int
	header, name string
	values       int64
	tallies      [categories]tally
	// isText means that so many values are free text that the others are not read.
	isText bool
	// shortened are nearly numbers. The others are among addresses.
	shortened, padded, capitals sample

	asWritten bool
	// spelling is how the user says that 3:45 is read.
	spelling row.Type
	kind     row.Type
	unit     string
	// category is freeText for values that are stored as they are.
	category category
	way      int
	zone     *time.Location
	// long means that some values have more digits than the column holds.
	long bool

	offsets offsets
	// spelled is room for a time.
	spelled [40]byte
}

// tally is what a column has of one category.
type tally struct {
	sample
	// some are the marks of any value, and all those of every one.
	some, all marks
	ways      [2]wayTally
	// twoWays have two meanings.
	twoWays sample
	// units are the first that differ.
	units          [3]unitSample
	bare, unbooked sample
}

type unitSample struct {
	unit string
	example
	wall time.Time
}

// wayTally is how one way to read has fared.
type wayTally struct {
	misfits   sample
	precision precision
	long      bool
	// skipped and repeated are times at which the clocks changed.
	skipped, repeated sample
}

// sample counts values, and keeps the first few.
type sample struct {
	count int64
	first [3]example
}

type example struct {
	text string
	line int
}

func exampleOf(v *cell, line int) example {
	text := strings.TrimSpace(v.shown())
	return example{strings.Clone(text[:min(len(text), maxTypedBytes)]), line}
}

func (s *sample) add(v *cell, line int) {
	if s.count < int64(len(s.first)) {
		s.first[s.count] = exampleOf(v, line)
	}
	s.count++
}

// shown has the currency that a workbook keeps in the format.
func (c *cell) shown() string {
	if c.Currency != "" {
		return c.Currency + " " + c.Text
	}
	return c.Text
}

// observe counts a value that is not blank. It leaves in r what the value could be, unless the column is text whatever it is.
func (c *column) observe(v *cell, line int, zone *time.Location, r *reading) {
	c.values++
	if isPaddedAddress(v.Text) {
		c.padded.add(v, line)
	}
	if c.isText {
		r.category = freeText
		return
	}
	r.read(v)
	t := &c.tallies[r.category]
	if t.add(v, line); t.count == 1 {
		t.all = r.marks
	}
	t.some, t.all = t.some|r.marks, t.all&r.marks
	switch r.category {
	case freeText:
		if r.marks&shortened != 0 {
			c.shortened.add(v, line)
		}
		c.isText = t.count > sampleRows && t.count*2 > c.values
	case missing:
	case address:
		if hasCapital(v.Text) {
			c.capitals.add(v, line)
		}
	default:
		t.observe(r, v, line, zone, &c.offsets)
	}
}

func hasCapital(text string) bool {
	for i := range len(text) {
		if text[i]-'A' < 26 || text[i] >= utf8.RuneSelf {
			return strings.ContainsFunc(text[i:], unicode.IsUpper)
		}
	}
	return false
}

func isPaddedAddress(text string) bool {
	trimmed := trim(text)
	return len(trimmed) < len(text) && isAddress(trimmed)
}

func (t *tally) observe(r *reading, v *cell, line int, zone *time.Location, known *offsets) {
	for way := range r.ways {
		m, w := &r.ways[way], &t.ways[way]
		if !m.fits {
			w.misfits.add(v, line)
			continue
		}
		w.precision, w.long = max(w.precision, m.precision), w.long || m.digits != "" || r.hasNanos()
		if r.category != moment || m.precision == whole || w.misfits.count > 0 {
			continue
		}
		if zone := r.clockZone(way, zone); zone != nil && zone != time.UTC {
			switch known.timesShown(r.wall(way), zone) {
			case 0:
				w.skipped.add(v, line)
			case 2:
				w.repeated.add(v, line)
			}
		}
	}
	if r.ways[0].fits && r.ways[1].fits && r.ways[0].number != r.ways[1].number {
		t.twoWays.add(v, line)
	}
	if r.unit == "" && r.marks&bare != 0 {
		t.bare.add(v, line)
	}
	if r.marks&unbooked != 0 {
		t.unbooked.add(v, line)
	}
	for i := 0; r.unit != "" && i < len(t.units) && t.units[i].unit != r.unit; i++ {
		if t.units[i].unit == "" {
			t.units[i] = unitSample{strings.Clone(r.unit), exampleOf(v, line), r.wall(oneIf(!r.ways[0].fits))}
			break
		}
	}
}

// hasNanos is true of a time that is finer than any stored one.
func (r *reading) hasNanos() bool { return r.category == moment && r.nanos%1000 != 0 }

// commonest is the category of data that most values have, or freeText if none has any.
func (c *column) commonest() (best category) {
	most := int64(0)
	for of := boolean; of < categories; of++ {
		if n := c.tallies[of].count; n > most {
			best, most = of, n
		}
	}
	return best
}

// strays counts the values that are neither of the category nor missing.
func (c *column) strays(of category) int64 {
	return c.values - c.tallies[of].count - c.tallies[missing].count
}

func (c *column) fits(of category, way int) bool { return c.tallies[of].ways[way].misfits.count == 0 }

// settle names and types the columns. One with neither a header nor a value is left out.
func (j *job) settle(all []*column) ([]*column, error) {
	columns := slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c.header == "" && c.values == 0 })
	if empty := len(all) - len(columns); empty > 0 {
		j.note("skipped %s without a header or values", show.Plural(int64(empty), "column"))
	}
	if len(columns) == 0 || len(columns) > maxColumns {
		return nil, refuse("check the file, or give --delimiter", "%s has %d columns, and a table can have from 1 to %d", j.name, len(columns), maxColumns).
			settledBy(Answer{Flag: "delimiter"})
	}
	if at := slices.IndexFunc(columns, func(c *column) bool { return len(c.header) > maxNameBytes }); at >= 0 {
		return nil, refuse("shorten it, or give --header-row or --no-header", "the header of column %d is past the limit of %d bytes", columns[at].index+1, maxNameBytes).
			settledBy(Answer{Flag: "header-row"}, Answer{Flag: "no-header"})
	}
	j.nameColumns(columns)
	for _, name := range j.Text {
		at := slices.IndexFunc(columns, func(c *column) bool { return c.name == name || c.header == name })
		if at < 0 {
			return nil, refuseOption("give a name from its header", "--text %s is no column of %s", quote(name), j.name)
		}
		columns[at].asWritten = true
	}
	// A column that can be read in one way only shows how the file was written.
	var shown [categories][2]string
	for _, c := range columns {
		if of := c.commonest(); !c.asWritten && c.strays(of) == 0 && c.fits(of, 0) != c.fits(of, 1) {
			shown[of][oneIf(c.fits(of, 1))] = c.name
		}
	}
	for _, c := range columns {
		if err := (typing{j, c}).choose(shown[c.commonest()]); err != nil {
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
		if strings.Contains(c.name, "_") && strings.Trim(c.name, "0123456789_") == "" {
			// SQLite reads 2024_01_01 as the number 20240101.
			c.name = "column_" + c.name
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
