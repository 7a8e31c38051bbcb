package singer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

var errCutOff = errors.New("the last line has no end")

// parser checks and takes apart the lines of a tap's output and batch files, and knows which one it is at.
type parser struct {
	place
	log             *slog.Logger
	json            jx.Decoder
	warnedOfNumbers bool
}

// place is the line being read.
type place struct {
	// file is a batch file, if the line is in one.
	file             string
	lines, fileLines int
}

func (p place) name() string {
	if p.file != "" {
		return fmt.Sprintf("line %d of the batch file %.300q", p.fileLines, p.file)
	}
	return fmt.Sprintf("line %d of the tap's output", p.lines)
}

// badLine quotes none of the line, which could hold anything.
func (p place) badLine(fault string, cause error) error {
	return &problem.Problem{What: p.name() + " " + fault, Next: "fix the tap, whose stdout is for messages only; what came before is kept", Err: cause}
}

// message has the members of any type of message, as they are written.
type message struct{ kind, stream, record, schema, key, value, version, encoding, manifest []byte }

func (p *parser) parse(line []byte) (m message, err error) {
	p.json.ResetBytes(line)
	err = p.json.ObjBytes(func(d *jx.Decoder, name []byte) error {
		var member *[]byte
		switch string(name) {
		case "type":
			member = &m.kind
		case "stream":
			member = &m.stream
		case "record":
			member = &m.record
		case "schema":
			member = &m.schema
		case "key_properties":
			member = &m.key
		case "value":
			member = &m.value
		case "version":
			member = &m.version
		case "encoding":
			member = &m.encoding
		case "manifest":
			member = &m.manifest
		default:
			return d.Skip()
		}
		raw, err := d.Raw()
		*member = bytes.TrimSpace(raw)
		return err
	})
	if err == nil && errors.Is(p.json.Skip(), io.EOF) {
		return m, nil
	}
	if fixed := p.fixNumbers(line); fixed != nil {
		return p.parse(fixed)
	}
	switch {
	case jsonrow.TooDeep(err):
		return m, p.badLine(fmt.Sprintf("is nested past the limit of %d levels", row.MaxDepth), nil)
	case line[len(line)-1] != '\n':
		return m, p.badLine("is cut off", errCutOff)
	default:
		return m, p.badLine("is not a JSON object", nil)
	}
}

// readLine reuses the last line's memory, and gives up on one that is past row.MaxRowBytes.
func readLine(reader *bufio.Reader, last []byte) ([]byte, error) {
	for line := last[:0]; ; {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece...)
		if len(line) > row.MaxRowBytes || !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (p *parser) fileRecord(record []byte, take func(record []byte) error) error {
	p.json.ResetBytes(record)
	if err := p.json.Validate(); err != nil || record[0] != '{' {
		if fixed := p.fixNumbers(record); fixed != nil {
			return p.fileRecord(fixed, take)
		}
		return p.badLine("is not a whole JSON object", nil)
	}
	return take(record)
}

// fixNumbers is for a line that did not parse, so that others cost nothing.
func (p *parser) fixNumbers(line []byte) []byte {
	fixed := withoutNonFinite(line)
	if fixed != nil && !p.warnedOfNumbers {
		p.warnedOfNumbers = true
		p.log.Warn("NaN and Infinity are not JSON, and are stored as null; the first is in " + p.name())
	}
	return fixed
}
