package export

import (
	"bufio"
	"encoding/binary"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1"

// parquetFile takes a page for each column in turn, which together are a row group.
// The library's writer takes only values, at several times the cost, and only once their types are final.
type parquetFile struct {
	out    *bufio.Writer
	size   int64
	names  []string
	types  []valueType
	footer format.FileMetaData
	group  format.RowGroup
}

func newParquetFile(out *bufio.Writer, names []string, types []valueType) *parquetFile {
	f := &parquetFile{out: out, size: int64(len(parquetMagic)), names: names, types: types}
	// Spark trusts the statistics of text only if the writer is named in this form.
	f.footer.Version, f.footer.CreatedBy = 1, "tapdeck version "+strconv.Itoa(parquetLayout)+".0.0 (build parquet)"
	f.footer.Schema = append(f.footer.Schema, format.SchemaElement{Name: "result", NumChildren: thrift.New(int32(len(names)))})
	for i, name := range names {
		t := parquetTypes[types[i]]
		element := format.SchemaElement{Name: name, Type: thrift.New(*t.PhysicalType()), RepetitionType: thrift.New(format.Optional)}
		if logical := t.LogicalType(); logical != nil {
			element.LogicalType = *logical
		}
		if converted := t.ConvertedType(); converted != nil {
			element.ConvertedType.Set(*converted)
		}
		f.footer.Schema, f.footer.ColumnOrders = append(f.footer.Schema, element), append(f.footer.ColumnOrders, *t.ColumnOrder())
	}
	_, _ = out.WriteString(parquetMagic) // An error stays with the writer.
	return f
}

func (f *parquetFile) label(key, value string) {
	f.footer.KeyValueMetadata = append(f.footer.KeyValueMetadata, format.KeyValue{Key: key, Value: value})
}

func (f *parquetFile) nextType() valueType { return f.types[len(f.group.Columns)] }

func (f *parquetFile) addColumn(encoder *pageEncoder, c *column) error {
	page, info, err := encoder.encode(c, f.nextType())
	if err != nil {
		return err
	}
	return f.addPage(info, page)
}

var pageEncodings = []format.Encoding{format.Plain, format.RLE}

func (f *parquetFile) addPage(info pageInfo, page []byte) error {
	g, at := &f.group, len(f.group.Columns)
	if at == 0 {
		g.NumRows, g.FileOffset, g.Ordinal = info.rows, f.size, int16(len(f.footer.RowGroups))
		g.Columns = make([]format.ColumnChunk, 0, len(f.names))
	}
	g.Columns = append(g.Columns, format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: *parquetTypes[f.types[at]].PhysicalType(), Encoding: pageEncodings, PathInSchema: f.names[at : at+1], Codec: format.Snappy,
		NumValues: info.rows, TotalUncompressedSize: info.uncompressedSize, TotalCompressedSize: info.size, DataPageOffset: f.size,
		Statistics: format.Statistics{NullCount: info.nulls, MinValue: info.low, MaxValue: info.high},
	}})
	g.TotalByteSize, g.TotalCompressedSize, f.size = g.TotalByteSize+info.uncompressedSize, g.TotalCompressedSize+info.size, f.size+info.size
	if len(g.Columns) == len(f.names) {
		f.footer.RowGroups, f.footer.NumRows = append(f.footer.RowGroups, *g), f.footer.NumRows+g.NumRows
		f.group = format.RowGroup{}
	}
	_, err := f.out.Write(page)
	return err
}

// close leaves the writer to be flushed.
func (f *parquetFile) close() error {
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &f.footer)
	if err != nil {
		return err
	}
	_, err = f.out.Write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...))
	return err
}
