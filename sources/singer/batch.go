package singer

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// batchFiles reads the files that a BATCH names. They are the tap's, and stay where they are.
type batchFiles struct {
	resolve func(path string) string
	parser  *parser
	// stopped reports the end of the run's context.
	stopped func() error
}

// read passes on each record. With checkFirst it passes on none unless all can be read.
func (b batchFiles) read(m message, checkFirst bool, take func(record []byte) error) (err error) {
	format, _ := jsonrow.Text(m.encoding, "format")
	compression, _ := jsonrow.Text(m.encoding, "compression")
	compression = strings.ToLower(cmp.Or(compression, "none"))
	if !strings.EqualFold(format, "jsonl") || (compression != "none" && compression != "gzip") {
		return b.badBatch(fmt.Sprintf("has the format %.40q with compression %.40q", format, compression), "set the tap's batch_config to jsonl, plain or gzip, or remove it")
	}
	addresses := texts(m.manifest)
	if !bytes.HasPrefix(m.manifest, []byte("[")) || len(addresses) != len(jsonrow.Items(m.manifest)) {
		return b.parser.badLine("has no list of files as its manifest", nil)
	}
	paths := make([]string, len(addresses))
	for i, address := range addresses {
		if paths[i], err = b.locate(address); err != nil {
			return err
		}
	}
	each := func(take func(record []byte) error) error {
		for _, path := range paths {
			if err := b.readFile(path, compression == "gzip", take); err != nil {
				return err
			}
		}
		return nil
	}
	if checkFirst {
		if err := each(func([]byte) error { return nil }); err != nil {
			return err
		}
	}
	return each(take)
}

func (b batchFiles) badBatch(fault, next string) error {
	return &problem.Problem{What: fmt.Sprintf("the BATCH in line %d of the tap's output %s", b.parser.lines, fault), Next: next + "; the state is kept from before it"}
}

func (b batchFiles) unreadable(path string, cause error) error {
	return b.badBatch(fmt.Sprintf("names %.300q, which cannot be read (%v)", path, cause), "retry, and see that the tap's batch files stay whole until they are loaded")
}

// locate takes what stands in a file URL's place for a host as a folder, since taps write file://output/a.jsonl.
func (b batchFiles) locate(address string) (string, error) {
	spellings := []string{address}
	if scheme, rest, isURL := strings.Cut(address, ":"); isURL && strings.EqualFold(scheme, "file") {
		rest = strings.TrimPrefix(rest, "//")
		if strings.HasPrefix(rest, "localhost/") {
			rest = strings.TrimPrefix(rest, "localhost")
		}
		// Not all taps escape their paths.
		spellings = []string{rest}
		if strings.Contains(rest, "%") {
			if unescaped, err := url.PathUnescape(rest); err == nil {
				spellings = []string{unescaped, rest}
			}
		}
	} else if strings.HasPrefix(rest, "//") {
		// The rest may hold a signature.
		return "", b.badBatch(fmt.Sprintf("names a remote address (%.20s://), and only local files are read", scheme), "point the tap's batch_config at a local folder, or remove it")
	}
	var failure error
	for _, path := range spellings {
		// A URL has a slash before a drive letter.
		if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
			path = bare
		}
		path = b.resolve(path)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			return path, nil
		}
		failure = cmp.Or(failure, b.unreadable(path, cmp.Or(errors.Unwrap(err), errors.New("not a regular file"))))
	}
	return "", failure
}

func (b batchFiles) readFile(path string, zipped bool, take func(record []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return b.unreadable(path, err)
	}
	defer func() { _, b.parser.file = file.Close(), "" }()
	content := bufio.NewReader(file)
	if start, _ := content.Peek(2); zipped || string(start) == "\x1f\x8b" {
		unzipped, err := gzip.NewReader(content)
		if err != nil {
			return b.unreadable(path, err)
		}
		content = bufio.NewReader(unzipped)
	}
	var line []byte
	for b.parser.file, b.parser.fileLines = path, 1; b.stopped() == nil; b.parser.fileLines++ {
		line, err = readLine(content, line)
		switch {
		case len(line) > row.MaxRowBytes:
			return row.TooLong(b.parser.name())
		case err != nil && !errors.Is(err, io.EOF):
			return b.unreadable(path, err)
		}
		if record := bytes.TrimSpace(line); len(record) > 0 {
			if err := b.parser.fileRecord(record, take); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
	return b.stopped()
}
