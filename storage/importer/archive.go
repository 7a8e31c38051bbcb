package importer

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"tapdeck/internal/show"
)

// archive reads the XML parts of a workbook, within limits.
type archive struct {
	files    map[string]*zip.File
	unpacked budget
}

func openArchive(input io.ReaderAt, size int64) (*archive, error) {
	zipped, err := zip.NewReader(input, size)
	if err != nil {
		return nil, err
	}
	a := &archive{files: map[string]*zip.File{}, unpacked: budget{free: freeXMLBytes, fileBytes: size}}
	for _, f := range slices.Backward(zipped.File) {
		a.files[strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))] = f
	}
	return a, nil
}

// decode reads the element that is being visited, up to its end.
type decode func(into any) error

// walk visits each element of a part. It reads to the end, where the checksum is compared.
func (a *archive) walk(ctx context.Context, name string, limit uint64, visit func(xml.StartElement, decode) error) error {
	file := a.files[strings.ToLower(name)]
	if file == nil {
		return fmt.Errorf("it has no part %s", quote(name))
	}
	// The zip reader fails where a part is longer than it claims.
	if file.UncompressedSize64 > limit {
		return pastLimit("%s for its part %s, unpacked", show.Bytes(int64(limit)), quote(name))
	}
	if err := a.unpacked.check(int64(file.UncompressedSize64)); err != nil {
		return err
	}
	part, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = part.Close() }()
	// The allowance is renewed for each element, so that no single one can fill the memory.
	allowance := &io.LimitedReader{R: part}
	decoder := xml.NewDecoder(allowance)
	// Many sheets may name one part, so each reading counts.
	defer func() { a.unpacked.spent += decoder.InputOffset() }()
	for depth := 0; ctx.Err() == nil; {
		allowance.N = maxElementBytes
		token, err := decoder.Token()
		switch e := token.(type) {
		case xml.StartElement:
			depth++
			err = visit(e, func(into any) error {
				depth--
				return decoder.DecodeElement(into, &e)
			})
		case xml.EndElement:
			depth--
		}
		switch {
		case allowance.N == 0:
			return pastLimit("%d MiB for one cell or other element", maxElementBytes>>20)
		case depth > maxDepth:
			return pastLimit("%d levels of XML", maxDepth)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
	return ctx.Err()
}
