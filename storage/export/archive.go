package export

import (
	"archive/zip"
	"bytes"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
)

// archive is a workbook on its way out.
type archive struct {
	*zip.Writer
	// moreRows, if set, writes rows after those that excelize has of the only sheet.
	moreRows func(sheet io.Writer) error
}

func newArchive(out io.Writer) archive {
	const level = 2
	w := zip.NewWriter(out)
	w.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, level) })
	return archive{Writer: w}
}

func (a archive) Create(name string) (io.Writer, error) {
	entry, err := a.Writer.Create(name)
	if a.moreRows != nil && name == "xl/worksheets/sheet1.xml" {
		return &sheetEntry{out: &archiveEntry{out: entry}, moreRows: a.moreRows}, err
	}
	return &archiveEntry{out: entry}, err
}

type archiveEntry struct {
	out  io.Writer
	size int64
}

func (e *archiveEntry) Write(xml []byte) (int, error) {
	// Excel takes a larger entry for damaged, unless its size was known before it was written.
	e.size += int64(len(xml))
	if e.size >= math.MaxUint32 {
		return 0, pastExcel("the sheet would pass 4 GiB before compression")
	}
	if bytes.Contains(xml, []byte(standIn)) {
		xml = bytes.ReplaceAll(xml, []byte(standIn), []byte("_"))
	}
	return e.out.Write(xml)
}

// sheetEntry holds back a sheet that has only its header, until it has seen where the rows end.
type sheetEntry struct {
	out      io.Writer
	moreRows func(sheet io.Writer) error
	held     []byte
}

func (e *sheetEntry) Write(xml []byte) (int, error) {
	if e.moreRows == nil {
		return e.out.Write(xml)
	}
	e.held = append(e.held, xml...)
	end := bytes.Index(e.held, []byte("</sheetData>"))
	if end < 0 {
		return len(xml), nil
	}
	if _, err := e.out.Write(e.held[:end]); err != nil {
		return 0, err
	}
	if err := e.moreRows(e.out); err != nil {
		return 0, err
	}
	e.moreRows = nil
	_, err := e.out.Write(e.held[end:])
	return len(xml), err
}
