package importer

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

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
	zipped.RegisterDecompressor(zip.Deflate, flate.NewReader)
	a := &archive{files: map[string]*zip.File{}, unpacked: budget{free: freeXMLBytes, fileBytes: size}}
	for _, f := range slices.Backward(zipped.File) {
		a.files[partKey(f.Name)] = f
	}
	return a, nil
}

// partKey is the same for the ways in which writers spell a part's name.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return path.Join("/", strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
}

func (a *archive) has(name string) bool { return name != "" && a.files[partKey(name)] != nil }

// link is a relationship from one part to another. Its kind is the end of its type, which Strict workbooks share.
type link struct{ id, kind, target string }

// linksOf takes "" for the archive itself.
func (a *archive) linksOf(ctx context.Context, part string) (links []link, err error) {
	folder, name := path.Split(part)
	list := path.Join(folder, "_rels", name+".rels")
	if !a.has(list) {
		return nil, nil
	}
	err = a.walk(ctx, list, 4*maxRowBytes, func(e xml.StartElement, _ decode) error {
		target := strings.ReplaceAll(attribute(e, "Target"), `\`, "/")
		if target == "" || attribute(e, "TargetMode") == "External" {
			return nil
		} else if !path.IsAbs(target) {
			target = path.Join(folder, target)
		}
		links = append(links, link{attribute(e, "Id"), path.Base(attribute(e, "Type")), target})
		return nil
	})
	return links, err
}

func targetOf(links []link, kind string) string {
	if i := slices.IndexFunc(links, func(l link) bool { return strings.EqualFold(l.kind, kind) }); i >= 0 {
		return links[i].target
	}
	return ""
}

func (a *archive) openPart(name string, limit uint64) (io.ReadCloser, error) {
	if !a.has(name) {
		return nil, fmt.Errorf("it has no part %s", quote(name))
	}
	file := a.files[partKey(name)]
	// The zip reader fails where a part is longer than it claims.
	if file.UncompressedSize64 > limit {
		return nil, pastLimit("%s for its part %s, unpacked", show.Bytes(int64(limit)), quote(name))
	}
	if err := a.unpacked.check(int64(file.UncompressedSize64)); err != nil {
		return nil, err
	}
	return file.Open()
}
