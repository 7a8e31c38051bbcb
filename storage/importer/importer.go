// Package importer loads a CSV, TSV or Excel file into a table of the user's own.
package importer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources/row"
	"tapdeck/storage"
)

// Options say where the rows go, and settle what a file leaves open. Each is a flag of `tapdeck import`.
type Options struct {
	// Table defaults to the file's name in snake_case.
	Table   string
	Replace bool
	// Sources are those whose names are reserved, besides the ones that the database knows.
	Sources []string

	Sheet, Encoding, Delimiter string
	// Decimal is "point" or "comma"; Dates is "dmy" or "mdy".
	Decimal, Dates string
	// Timezone is that of times which name none. Without it they are in UsualZone, or else in UTC.
	Timezone  string
	UsualZone *time.Location
	// HeaderRow counts lines from 1. With 0 the header is looked for.
	HeaderRow, SkipFooter int
	NoHeader, PadRows     bool
	// Totals is "keep" or "skip", for rows that are labelled as totals. KeepAll takes every row below the header for data.
	Totals  string
	KeepAll bool
	// LastRow is the last line to read. With 0 the table's end is looked for.
	LastRow int
	// Text names columns to keep as they are written, and Null the values that stand for none.
	Text, Null []string
	// Types are written NAME=TYPE.
	Types []string
	// SkipRows are the lines on which rows start that are left out.
	SkipRows []int
}

// Result is what an import made.
type Result struct {
	Table   string
	Rows    int64
	Columns []row.Column
	// Units are what numbers count, by column: seconds, a fraction or a currency.
	Units map[string]string
	// Notes say what was skipped or assumed. The user must get to see them.
	Notes []string
}

// record is a row of the file, and the line on which it starts.
type record struct {
	Line  int
	Cells []cell
	// Total and Declared mean that a workbook marks the row as a total, or as part of a table.
	Total, Declared bool
}

// job is one import.
type job struct {
	Options
	name string
	zone *time.Location
	// separator is 0 for a workbook.
	separator rune
	notes     []string
	// spare is the memory of rows that have been stored.
	spare spareCells
}

// File imports all of a file or nothing. It may run while the database is being synced.
func File(ctx context.Context, dbPath, file string, options Options) (Result, error) {
	j, err := newJob(file, options)
	if err != nil {
		return Result{}, err
	}
	target, err := j.target(dbPath, cmp.Or(j.Table, TableFor(file)), j.Replace)
	if err != nil {
		return Result{}, err
	}
	read, err := j.read(ctx, dbPath, file, nil)
	if err != nil {
		return Result{}, err
	}
	defer read.close()
	return read.load(ctx, target)
}

// TableFor is the name that a file's table has unless it is given another.
func TableFor(file string) string {
	return names.SnakeCase(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
}

func newJob(file string, options Options) (*job, error) {
	j := &job{Options: options, name: filepath.Base(file)}
	return j, j.checkOptions()
}

// target refuses a name that the table cannot have.
func (j *job) target(dbPath, table string, replace bool) (storage.Import, error) {
	target := storage.Import{Table: table, Replace: replace, Sources: j.Sources}
	if table != show.Clean(strings.TrimSpace(table)) {
		return target, refuseOption("give a plain name", "--table %s has control characters or outer spaces", quote(table))
	}
	return target, target.Check(dbPath)
}

func (j *job) checkOptions() (err error) {
	j.Decimal = cmp.Or(map[string]string{".": point, ",": comma}[j.Decimal], j.Decimal)
	j.zone = cmp.Or(j.UsualZone, time.UTC)
	if j.Timezone != "" {
		j.zone, err = parse.Zone(j.Timezone)
	}
	switch {
	case err != nil:
		return refuseOption("give one such as Europe/Berlin", "--timezone %s is not a time zone", quote(j.Timezone))
	case !slices.Contains([]string{"", point, comma}, j.Decimal):
		return refuseOption("give point or comma", "--decimal cannot be %s", quote(j.Decimal))
	case !slices.Contains([]string{"", dayFirst, monthFirst}, j.Dates):
		return refuseOption("give dmy or mdy", "--dates cannot be %s", quote(j.Dates))
	case j.HeaderRow < 0 || j.SkipFooter < 0 || j.SkipFooter > sampleRows:
		return refuseOption("give a number in that range", "--header-row counts from 1, and --skip-footer from 0 to %d", sampleRows)
	case j.HeaderRow > 0 && j.NoHeader:
		return refuseOption("give one of them", "--header-row contradicts --no-header")
	}
	return nil
}

// records goes by the file's first bytes, because its name may mislead.
func (j *job) records(ctx context.Context, input *os.File) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		emit := func(r record) bool { return yield(r, nil) }
		buffered := bufio.NewReaderSize(input, 64<<10)
		start, err := buffered.Peek(16)
		startsWith := func(mark string) bool { return bytes.HasPrefix(bytes.ToLower(start), bytes.ToLower([]byte(mark))) }
		const saveAs = "save it as .xlsx or CSV UTF-8"
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			err = unreadable(err)
		case startsWith("PK\x03\x04"):
			err = j.readWorkbook(ctx, input, emit)
		case bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
			err = refuse(saveAs+", without a password", "%s is an old .xls workbook, or has a password", j.name)
		case bytes.HasPrefix(start, []byte("\x1f\x8b")):
			err = refuse("unpack it first", "%s is compressed with gzip", j.name)
		case slices.ContainsFunc([]string{"<?xml", "<html", "<!doctype", "<table", "%PDF", `{"`, "[{", "{\n", "[\n", "SQLite format"}, startsWith):
			err = refuse(saveAs, "%s is not CSV, TSV or xlsx: it starts with %s", j.name, quote(string(start)))
		case j.Sheet != "":
			err = refuse("leave out --sheet", "%s is text, and has no sheets", j.name).
				settledBy(Answer{Flag: "sheet"})
		default:
			err = j.readText(buffered, emit)
		}
		if err != nil {
			yield(record{}, err)
		}
	}
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, show.Clean(fmt.Sprintf(format, args...)))
}

// at names a place in the file.
func (j *job) at(line int) string {
	if j.separator == 0 {
		return fmt.Sprint("row ", line)
	}
	return fmt.Sprint("line ", line)
}

func unreadable(err error) error {
	return &problem.Problem{What: "cannot read the file: " + err.Error(), Next: "check its path and permissions", Err: err}
}

func noScratch(err error) error {
	return &problem.Problem{What: "cannot use a temporary file: " + err.Error(), Next: "check that the database's folder exists, is writable and has room", Err: err}
}

// quote shows the start of a value.
func quote(text string) string {
	const most = 40
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return fmt.Sprintf("%q", text)
}
