package export

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage/query"
)

// rowGroupBytes bounds the memory: a row group stays in memory until it is complete.
const rowGroupBytes = 16 << 20

// parquetLayout is part of an exported file's digest. Raise it when the files of earlier builds should be written again.
const parquetLayout = 2

var parquetNodes = map[valueType]parquet.Node{
	asText: parquet.Leaf(shortBounds{parquet.String().Type()}), asBytes: parquet.Leaf(shortBounds{parquet.ByteArrayType}),
	asInteger: parquet.Int(64), asReal: parquet.Leaf(parquet.DoubleType),
	asBoolean: parquet.Leaf(parquet.BooleanType), asDate: parquet.Date(), asTime: parquet.Timestamp(parquet.Microsecond),
	asLocal: parquet.TimestampAdjusted(parquet.Microsecond, false),
}

// writeParquet spools the rows first: Parquet needs each column's type up front, and SQLite shows it only value by value.
func writeParquet(out *bufio.Writer, rows query.Rows, options Options) error {
	spooled, profiles, err := spoolRows(rows, options, nil)
	if err != nil {
		return err
	}
	defer spooled.close()
	types := make([]valueType, len(profiles))
	for i := range profiles {
		var warning string
		types[i], warning = profiles[i].typed()
		if warning != "" && options.Warn != nil {
			options.Warn(warning)
		}
	}
	writer := newParquetWriter(out, parquetNames(rows.Columns()), types)
	return errors.Join(spooled.replay(len(types), writer.write), writer.Close())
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

// orderedGroup keeps the result's order of columns, which a Group would sort.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// parquetWriter takes rows whose values fit its types.
type parquetWriter struct {
	*parquet.Writer
	types     []valueType
	converted parquet.Row
	buffered  int
}

func newParquetWriter(out io.Writer, names []string, types []valueType) *parquetWriter {
	group := orderedGroup{Group: parquet.Group{}}
	for i, name := range names {
		node := parquet.Optional(parquetNodes[types[i]])
		group.Group[name] = node
		group.fields = append(group.fields, parquet.Group{name: node}.Fields()[0])
	}
	// The page index takes bounds as shortBounds gives them: the library's own cut can put a maximum below its value.
	uncut := parquet.ColumnIndexSizeLimit(func([]string) int { return math.MaxInt32 })
	// Plain values in pages of version 1 are what every reader takes. The library's defaults are newer.
	writer := parquet.NewWriter(out, parquet.NewSchema("result", group), uncut, parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1),
		parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(max(rowGroupBytes/8/len(names), 4096)))
	return &parquetWriter{Writer: writer, types: types, converted: make(parquet.Row, len(names))}
}

func (w *parquetWriter) write(row []query.Value) error {
	for i, v := range row {
		w.converted[i] = parquetValue(v, w.types[i]).Level(0, min(int(v.Kind), 1), i)
		w.buffered += len(v.Bytes) + 8
	}
	if _, err := w.WriteRows([]parquet.Row{w.converted}); err != nil || w.buffered < rowGroupBytes {
		return err
	}
	w.buffered = 0
	return w.Flush()
}

const secondsPerDay = 24 * 60 * 60

func parquetValue(v query.Value, t valueType) parquet.Value {
	switch {
	case v.Kind == query.Null:
		return parquet.NullValue()
	case t == asInteger:
		return parquet.Int64Value(v.Int())
	case t == asReal:
		return parquet.DoubleValue(v.Float())
	case t == asBoolean:
		return parquet.BooleanValue(v.Int() == 1)
	case t == asDate:
		at, _ := t.moment(v)
		return parquet.Int32Value(int32(at.Unix() / secondsPerDay))
	case t == asTime || t == asLocal:
		at, _ := t.moment(v)
		return parquet.Int64Value(at.UnixMicro())
	case v.IsNumber():
		return parquet.ByteArrayValue(v.Append(nil))
	default:
		return parquet.ByteArrayValue(v.Bytes)
	}
}
