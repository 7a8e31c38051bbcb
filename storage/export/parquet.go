package export

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"tapdeck/internal/scratch"
	"tapdeck/storage/query"
)

// parquetLayout is part of an exported file's digest. Raise it when the files of earlier builds should be written again.
const parquetLayout = 2

var parquetTypes = map[valueType]parquet.Type{
	asText: parquet.String().Type(), asBytes: parquet.ByteArrayType,
	asInteger: parquet.Int(64).Type(), asReal: parquet.DoubleType,
	asBoolean: parquet.BooleanType, asDate: parquet.Date().Type(), asTime: parquet.Timestamp(parquet.Microsecond).Type(),
	asLocal: parquet.TimestampAdjusted(parquet.Microsecond, false).Type(),
}

// writeParquet spools its pages: Parquet has one type for a column, and SQLite shows it only value by value.
func writeParquet(out *bufio.Writer, rows query.Rows, options Options) error {
	profiles, err := profilesOf(rows.Columns(), options.Result)
	if err != nil {
		return err
	}
	spooled, err := scratch.File(options.SpoolDir)
	if err != nil {
		return err
	}
	defer func() { _ = spooled.Close() }()
	s := &pageSpool{file: spooled, profiles: profiles}
	if err := eachRowGroup(rows, len(profiles), s.add); err != nil {
		return err
	}
	types, warnings := typesOf(profiles)
	for _, warning := range warnings {
		if options.Warn != nil {
			options.Warn(warning)
		}
	}
	file := newParquetFile(out, parquetNames(rows.Columns()), types)
	for _, p := range s.pages {
		if err := s.copy(file, p); err != nil {
			return err
		}
	}
	return file.close()
}

// pageSpool encodes each page with the type that its column has so far, which a later value seldom changes.
type pageSpool struct {
	file     *os.File
	size     int64
	profiles []profile
	encoder  pageEncoder
	pages    []spooledPage
}

type section struct {
	start int64
	size  int
}

type spooledPage struct {
	pageInfo
	typed   valueType
	encoded section
	// kinds and values are the column as it was read. They are empty if the page suits any type that can still come.
	kinds, values section
}

func (s *pageSpool) add(group rowGroup) (err error) {
	keep := func(data []byte) section {
		n, writeErr := s.file.Write(data)
		s.size, err = s.size+int64(n), cmp.Or(err, writeErr)
		return section{s.size - int64(n), n}
	}
	for i := range group {
		c := &group[i]
		encoded, p, encodeErr := s.encode(c, &s.profiles[i])
		if encodeErr != nil {
			return encodeErr
		}
		p.encoded = keep(encoded)
		// Text can only become bytes, which are encoded alike.
		if len(c.values) > 0 && p.typed != asText && p.typed != asBytes {
			p.kinds, p.values = keep(c.kinds), keep(c.values)
		}
		s.pages = append(s.pages, p)
	}
	return err
}

func (s *pageSpool) encode(c *column, seen *profile) (encoded []byte, p spooledPage, err error) {
	// More times tell nothing new about a column of times, so they need not be read twice.
	p.typed, _ = seen.typed()
	if p.typed.isMoment() && seen.text && c.onlyKind() == query.Text {
		if encoded, p.pageInfo, err = s.encoder.encode(c, p.typed); !errors.Is(err, errNotMoments) {
			return encoded, p, err
		}
	}
	seen.noteColumn(c)
	p.typed, _ = seen.typed()
	encoded, p.pageInfo, err = s.encoder.encode(c, p.typed)
	return encoded, p, err
}

func (s *pageSpool) copy(file *parquetFile, p spooledPage) (err error) {
	read := func(to []byte, from section) []byte {
		to = slices.Grow(to[:0], from.size)[:from.size]
		_, readErr := s.file.ReadAt(to, from.start)
		err = cmp.Or(err, readErr)
		return to
	}
	if p.values.size == 0 || p.typed == file.nextType() {
		s.encoder.page = read(s.encoder.page, p.encoded)
		return cmp.Or(err, file.addPage(p.pageInfo, s.encoder.page))
	}
	c := column{kinds: read(nil, p.kinds), values: read(nil, p.values)}
	if err != nil {
		return err
	}
	return file.addColumn(&s.encoder, &c)
}

// parquetNames differ from each other and from the reserved ones in more than case, which Spark and DuckDB ignore.
// A repeated name gets a number that no other column has.
func parquetNames(columns []query.Column, reserved ...string) []string {
	listed, taken := make([]string, len(columns)), map[string]bool{}
	claim := func(name string) bool {
		folded := strings.ToLower(strings.ToUpper(name))
		free := !taken[folded]
		taken[folded] = true
		return free
	}
	for _, name := range reserved {
		claim(name)
	}
	for i, c := range columns {
		if name := strings.ToValidUTF8(c.Name, "\uFFFD"); name != "" && claim(name) {
			listed[i] = name
		}
	}
	for i, c := range columns {
		base := cmp.Or(strings.ToValidUTF8(c.Name, "\uFFFD"), "column_"+strconv.Itoa(i+1))
		for name, n := base, 2; listed[i] == ""; name, n = base+"_"+strconv.Itoa(n), n+1 {
			if claim(name) {
				listed[i] = name
			}
		}
	}
	return listed
}
