package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"tapdeck/storage/query"
)

// pageInfo is what the footer says of a page. Its sizes include the header.
type pageInfo struct {
	rows, nulls, size, uncompressedSize int64
	low, high                           []byte
}

// pageEncoder writes plain values in Snappy pages of version 1, which is what every reader takes.
type pageEncoder struct{ levels, runs, body, page []byte }

var errNotMoments = errors.New("a column of dates or times holds other text")

// encode takes a column whose values fit the type. The page is valid until the next call.
func (e *pageEncoder) encode(c *column, t valueType) (page []byte, info pageInfo, err error) {
	e.levels = slices.Grow(e.levels[:0], len(c.kinds))[:len(c.kinds)]
	for i, levels := 0, e.levels; i < len(levels); i++ {
		levels[i] = (c.kinds[i] + 7) >> 3 // 1 unless it is null. A branch would often be guessed wrong.
	}
	if e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, e.levels); err != nil {
		return nil, info, err
	}
	info.rows, info.nulls = int64(len(c.kinds)), int64(bytes.Count(c.kinds, []byte{byte(query.Null)}))
	e.body = slices.Grow(appendSized(e.body[:0], e.runs), len(c.values))
	switch {
	case info.nulls == info.rows:
	case t == asText || t == asBytes:
		e.body, info.low, info.high = appendTexts(e.body, c)
	case t == asReal:
		e.body, info.low, info.high = appendReals(e.body, c)
	case t == asBoolean:
		e.body, info.low, info.high = appendBooleans(e.body, c)
	case t == asInteger:
		least, most := c.integerBounds()
		e.body, info.low, info.high = append(e.body, c.values...), appendInteger(nil, least, t), appendInteger(nil, most, t)
	default:
		e.body, info.low, info.high = appendMoments(e.body, c, t)
		if info.low == nil {
			return nil, info, errNotMoments
		}
	}

	const headerRoom = 64
	e.page = slices.Grow(e.page[:0], headerRoom+s2.MaxEncodedLen(len(e.body)))
	compressed := s2.EncodeSnappy(e.page[headerRoom:cap(e.page)], e.body)
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(e.body)), CompressedPageSize: int32(len(compressed)), CRC: int32(crc32.ChecksumIEEE(compressed)),
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(info.rows), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: info.nulls},
		}),
	})
	page = e.page[headerRoom-len(header) : headerRoom+len(compressed)]
	copy(page, header)
	info.size, info.uncompressedSize = int64(len(page)), int64(len(header)+len(e.body))
	return page, info, err
}

func appendTexts(body []byte, c *column) (_, low, high []byte) {
	start := len(body)
	if bytes.IndexByte(c.kinds, byte(query.Integer)) < 0 && bytes.IndexByte(c.kinds, byte(query.Real)) < 0 {
		body = append(body, c.values...)
	} else {
		var number []byte
		for v := range c.present {
			if v.IsNumber() {
				number = v.Append(number[:0])
				body = appendSized(body, number)
			} else {
				body = appendSized(body, v.Bytes)
			}
		}
	}
	for text := range (&column{values: body[start:]}).texts {
		switch {
		case low == nil:
			low, high = text, text
		case bytes.Compare(text, high) > 0:
			high = text
		case bytes.Compare(text, low) < 0:
			low = text
		}
	}
	return body, bytes.Clone(prefixOf(low)), bytes.Clone(boundAbove(high))
}

func appendReals(body []byte, c *column) (_, low, high []byte) {
	put := func(to []byte, f float64) []byte { return binary.LittleEndian.AppendUint64(to, math.Float64bits(f)) }
	least, most := math.Inf(1), math.Inf(-1)
	for v := range c.present {
		body, least, most = put(body, v.Float()), min(least, v.Float()), max(most, v.Float())
	}
	return body, put(nil, least), put(nil, most)
}

func appendBooleans(body []byte, c *column) (_, low, high []byte) {
	count, all, some := 0, byte(1), byte(0)
	for rest := c.values; len(rest) > 0; rest = rest[8:] {
		if count%8 == 0 {
			body = append(body, 0)
		}
		bit := rest[0]
		body[len(body)-1] |= bit << (count % 8)
		count, all, some = count+1, all&bit, some|bit
	}
	return body, []byte{all}, []byte{some}
}

// appendInteger takes microseconds for a date or a time.
func appendInteger(to []byte, n int64, t valueType) []byte {
	if t == asDate {
		return binary.LittleEndian.AppendUint32(to, uint32(n/microsPerDay))
	}
	return binary.LittleEndian.AppendUint64(to, uint64(n))
}

// appendMoments takes text, and returns no bounds if some of it does not fit.
func appendMoments(body []byte, c *column, t valueType) (_, low, high []byte) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for text := range c.texts {
		at, ok := t.micros(text)
		if !ok {
			return body, nil, nil
		}
		body, least, most = appendInteger(body, at, t), min(least, at), max(most, at)
	}
	return body, appendInteger(nil, least, t), appendInteger(nil, most, t)
}
