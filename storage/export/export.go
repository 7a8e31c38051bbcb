// Package export writes a result in one of several formats, or all tables as a folder of Parquet, in flat memory.
package export

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/pending"
	"tapdeck/storage/query"
)

// Format is a way to write rows.
type Format struct {
	Name string
	// Extensions ask for the format in a file's name. The first is the one that is offered.
	Extensions  []string
	ForTerminal bool
	write       func(*bufio.Writer, query.Rows, Options) error
}

// formats is all that flags, help, completion, errors and prompts know of them.
var formats = []*Format{
	{"table", []string{".txt"}, true, writeTable},
	{"csv", []string{".csv"}, true, writeCSV},
	{"jsonl", []string{".jsonl", ".ndjson"}, true, writeJSONL},
	{"parquet", []string{".parquet"}, false, writeParquet},
	{"xlsx", []string{".xlsx"}, false, writeXLSX},
	{"markdown", []string{".md", ".markdown"}, true, writeMarkdown},
}

// Default is the format for people to read.
var Default = formats[0]

// CSV is the one format that takes a byte order mark.
var CSV = Named("csv")

// Named returns the format with a name, or nil.
func Named(name string) *Format {
	return find(func(f *Format) bool { return f.Name == strings.ToLower(name) })
}

// FormatOf returns the format that a file's name asks for, or nil.
func FormatOf(path string) *Format {
	return find(func(f *Format) bool { return slices.Contains(f.Extensions, strings.ToLower(filepath.Ext(path))) })
}

func find(is func(*Format) bool) *Format {
	if at := slices.IndexFunc(formats, is); at >= 0 {
		return formats[at]
	}
	return nil
}

// Names lists the formats.
func Names() (names []string) {
	for _, f := range formats {
		names = append(names, f.Name)
	}
	return names
}

// DataExtensions has one extension for each format but the Default.
func DataExtensions() (extensions []string) {
	for _, f := range formats[1:] {
		extensions = append(extensions, f.Extensions[0])
	}
	return extensions
}

// Destination reads the name of a file as it was typed in the app. It must say the format, and --bom may follow that of a CSV.
func Destination(typed string) (path string, options Options, err error) {
	typed, options.BOM = strings.CutSuffix(strings.TrimSpace(typed), " --bom")
	typed = strings.TrimSpace(typed)
	options.Format = FormatOf(typed)
	if options.Format == nil {
		return "", options, errors.New("end the name in " + english.WordSeries(append(DataExtensions(), Default.Extensions[0]), "or"))
	}
	if options.BOM && options.Format != CSV {
		return "", options, errors.New("--bom is only for .csv")
	}
	path, err = parse.Path(typed)
	return path, options, err
}

// Options says how to write.
type Options struct {
	Format *Format
	// Terminal keeps control characters out of every format; a table never has any.
	Terminal bool
	// KeepFormulas leaves alone the text in a CSV that a spreadsheet would run.
	KeepFormulas bool
	// BOM starts a CSV with the byte order mark, without which Excel does not take it for UTF-8.
	BOM bool
	// ToKeep says that the output is a file, whose CSV is quoted so that import reads it back unchanged.
	// A pipe gets no needless quotes, which tools such as cut would pass on.
	ToKeep bool
	// Result is the query that the rows are made from, if they are not a Result themselves. It knows the columns' types.
	Result *query.Result
	// Warn, if set, hears of each column that cannot have its type.
	Warn func(string)
	// SpoolDir is where rows wait for Parquet and Excel. The default is the system's temporary folder.
	SpoolDir string
}

const bufferBytes = 128 << 10

// Write returns how many rows it wrote.
func Write(out io.Writer, rows query.Rows, options Options) (int64, error) {
	if result, ok := rows.(*query.Result); ok {
		options.Result = result
	}
	buffered, counted := bufio.NewWriterSize(out, bufferBytes), &counter{Rows: rows}
	if err := options.Format.write(buffered, counted, options); err != nil {
		return 0, err
	}
	return counted.values / int64(len(rows.Columns())), buffered.Flush()
}

type counter struct {
	query.Rows
	values int64
}

func (c *counter) Next() ([]query.Value, error) {
	values, err := c.Rows.Next()
	c.values += int64(len(values))
	return values, err
}

// Writable fails as ToFile would, but before there are rows to lose.
func Writable(path string, inputs query.Inputs) error {
	file, err := begin(path, inputs)
	if err == nil {
		file.Discard()
	}
	return err
}

func begin(path string, inputs query.Inputs) (*pending.File, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if err := inputs.Guard(path); err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	file, err := pending.Replacing(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return file, nil
}

// ToFile makes the file appear complete or not at all.
func ToFile(path string, inputs query.Inputs, rows query.Rows, options Options) (int64, error) {
	file, err := begin(path, inputs)
	if err != nil {
		return 0, err
	}
	options.SpoolDir, options.ToKeep = filepath.Dir(file.Name()), true
	defer file.Discard()
	count, err := Write(file, rows, options)
	if err != nil {
		return 0, err
	}
	return count, file.Commit()
}

// TextToFile is ToFile for text.
func TextToFile(path string, inputs query.Inputs, text string) error {
	file, err := begin(path, inputs)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.Commit()
}

// distinctNames serves JSON, whose readers would lose one of two columns with a name.
func distinctNames(columns []query.Column) []string {
	listed, taken := make([]string, len(columns)), map[string]bool{}
	for i, c := range columns {
		listed[i] = names.Claim(taken, c.Name)
	}
	return listed
}
