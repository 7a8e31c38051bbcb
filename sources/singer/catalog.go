package singer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/internal/problem"
	"tapdeck/sources"
)

// MaxCatalogBytes is the longest catalog.
const MaxCatalogBytes = 64 << 20

// Catalog lists a tap's streams, and says which are wanted.
type Catalog struct {
	Streams []*Entry `json:"streams"`
}

var errNoCatalog = errors.New(`it has no "streams"`)

// ReadCatalog reads the first JSON value.
func ReadCatalog(in io.Reader) (c Catalog, err error) {
	var read struct{ Streams []json.RawMessage }
	limited := &io.LimitedReader{R: in, N: MaxCatalogBytes}
	if err := json.NewDecoder(&finiteReader{lines: bufio.NewReader(limited)}).Decode(&read); limited.N == 0 {
		return c, fmt.Errorf("it is past the limit of %d MB", MaxCatalogBytes>>20)
	} else if err != nil {
		return c, err
	}
	if read.Streams == nil {
		return c, errNoCatalog
	}
	for _, text := range read.Streams {
		e, decoder := &Entry{}, json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := cmp.Or(decoder.Decode(e), json.Unmarshal(text, &e.members)); err != nil {
			return Catalog{}, err
		}
		c.Streams = append(c.Streams, e)
	}
	return c, nil
}

// LoadCatalog reads a file.
func LoadCatalog(path string) (Catalog, error) {
	file, err := os.Open(path)
	if err != nil {
		return Catalog{}, err
	}
	defer func() { _ = file.Close() }()
	return ReadCatalog(Text(file))
}

// Text drops the byte order mark that editors on Windows write.
func Text(in io.Reader) io.Reader { return transform.NewReader(in, unicode.BOMOverride(transform.Nop)) }

// catalog is the user's own, or what the tap discovers. It has no streams if the tap cannot.
func (t tap) catalog(ctx context.Context, w sources.Watcher) (c Catalog, err error) {
	if t.catalogPath != "" {
		if c, err = LoadCatalog(t.catalogPath); err != nil {
			err = &problem.Problem{What: fmt.Sprintf("cannot read the catalog %s (%v)", t.catalogPath, err), Next: "fix it, or remove catalog to have the tap discover its streams"}
		}
		return c, err
	}
	w.Phase("discover")
	var unreadable error
	err = t.run(ctx, w, []string{"--discover"}, func(out io.Reader) error {
		c, unreadable = ReadCatalog(out)
		if errors.Is(unreadable, errNoCatalog) {
			return unreadable // It has begun to sync instead.
		}
		_, err := io.CopyN(io.Discard, out, MaxCatalogBytes)
		if errors.Is(err, io.EOF) {
			return nil
		}
		return cmp.Or(err, errNoCatalog)
	})
	switch {
	case errors.Is(err, errNoCatalog) && errors.Is(unreadable, errNoCatalog), err == nil && errors.Is(unreadable, io.EOF), complainsOf(err, "--discover", "-discover\n"):
		w.Log().Info("the tap has no discovery, so it runs without a catalog")
		return Catalog{}, nil
	case unreadable != nil && (err == nil || errors.Is(err, errNoCatalog)):
		return c, &problem.Problem{What: fmt.Sprintf("the tap's --discover printed no catalog (%v)", unreadable), Next: "run it by hand to see why, or give a catalog file"}
	default:
		return c, err
	}
}
