package export

import (
	"bufio"
	"errors"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"tapdeck/storage"
)

// rowGroupBytes bounds the memory: a row group is held until it is complete.
const rowGroupBytes = 16 << 20

// kinds is what a column has been seen to hold.
type kinds struct{ integers, reals, hugeIntegers, text, binary bool }

func (k *kinds) note(v storage.Value) {
	const exactInFloat = 1 << 53
	switch v.Kind {
	case storage.Integer:
		k.integers, k.hugeIntegers = true, k.hugeIntegers || v.Int() > exactInFloat || v.Int() < -exactInFloat
	case storage.Real:
		k.reals = true
	case storage.Text, storage.Blob:
		k.text, k.binary = true, k.binary || !utf8.Valid(v.Bytes)
	case storage.Null:
	}
}

// node is the narrowest type that changes no value. A column of nulls goes by its declaration.
func (k kinds) node(declared string) parquet.Node {
	if k == (kinds{}) {
		k.integers, k.reals = declared == "INTEGER", declared == "NUMERIC" || declared == "REAL"
	}
	switch {
	case k.binary:
		return parquet.Leaf(parquet.ByteArrayType)
	case k.text || (k.reals && k.hugeIntegers) || (!k.reals && !k.integers):
		return parquet.String()
	case k.reals:
		return parquet.Leaf(parquet.DoubleType)
	default:
		return parquet.Int(64)
	}
}

// orderedGroup keeps the result's order of columns, which a Group would sort.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// writeParquet spools the rows first: Parquet needs each column's type up front, and SQLite shows it only value by value.
func writeParquet(out *bufio.Writer, rows storage.Rows, options Options) error {
	columns := rows.Columns()
	spooled, err := newSpool(options.SpoolDir)
	if err != nil {
		return err
	}
	defer spooled.close()
	seen := make([]kinds, len(columns))
	err = storage.EachRow(rows, func(row []storage.Value) error {
		for i, v := range row {
			seen[i].note(v)
		}
		return spooled.write(row)
	})
	if err != nil {
		return err
	}

	group := orderedGroup{Group: parquet.Group{}}
	types := make([]parquet.Kind, len(columns))
	for i, name := range distinctNames(columns) {
		node := parquet.Optional(seen[i].node(columns[i].Declared))
		group.Group[name], types[i] = node, node.Type().Kind()
		group.fields = append(group.fields, parquet.Group{name: node}.Fields()[0])
	}
	writer := parquet.NewWriter(out, parquet.NewSchema("result", group), parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(max(rowGroupBytes/8/len(columns), 4096)))
	converted, held := make(parquet.Row, len(columns)), 0
	err = spooled.replay(len(columns), func(row []storage.Value) error {
		for i, v := range row {
			converted[i] = parquetValue(v, types[i]).Level(0, min(int(v.Kind), 1), i)
			held += len(v.Bytes) + 8
		}
		if _, err := writer.WriteRows([]parquet.Row{converted}); err != nil || held < rowGroupBytes {
			return err
		}
		held = 0
		return writer.Flush()
	})
	return errors.Join(err, writer.Close())
}

func parquetValue(v storage.Value, kind parquet.Kind) parquet.Value {
	switch {
	case v.Kind == storage.Null:
		return parquet.NullValue()
	case kind == parquet.Int64:
		return parquet.Int64Value(v.Int())
	case kind == parquet.Double:
		return parquet.DoubleValue(v.Float())
	case v.IsNumber():
		return parquet.ByteArrayValue(v.Append(nil))
	default:
		return parquet.ByteArrayValue(v.Bytes)
	}
}
