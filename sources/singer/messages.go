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

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

// maxStreams is the most that one tap may send.
const maxStreams = 2000

var errCutOff = errors.New("the last line has no end")

// receiver turns a tap's messages into rows and checkpoints.
type receiver struct {
	tap
	task    sources.Task
	catalog Catalog
	chosen  map[*Entry]bool
	tables  *tables
	// streams are keyed by the tap's name, and are nil if unwanted. unflushed have rows waiting.
	streams   map[string]*streamDecoder
	unflushed []*streamDecoder
	ignored   map[string]bool

	// comparison and start are saved at the first message, from which on versions and repeats are set.
	comparison runComparison
	start      start
	versions   *versions
	repeats    *repeats
	// stopped reports the end of the run's context.
	stopped         func() error
	warnedOfNumbers bool

	place
	// state is the latest, if it is not saved yet.
	state   json.RawMessage
	backlog backlog
	json    jx.Decoder
}

// place is the line being read.
type place struct {
	// file is a batch file, if the line is in one.
	file             string
	lines, fileLines int
}

// streamDecoder is one stream under its latest schema.
type streamDecoder struct {
	*jsonrow.Decoder
	declared sources.Stream
	waiting  bool
	run      *versionRun
}

// message has the members of any type of message, as they are written.
type message struct{ kind, stream, record, schema, key, value, version, encoding, manifest []byte }

// readAll keeps all that came before a bad line, or before a stop.
func (in *receiver) readAll(ctx context.Context, out io.Reader) (err error) {
	in.stopped = ctx.Err
	ctx = context.WithoutCancel(ctx)
	defer func() { err = cmp.Or(err, in.flush(ctx)) }()
	const bufferBytes = 256 << 10
	saves := newSaves(out, func() error { return in.flush(ctx) })
	reader := bufio.NewReaderSize(saves, bufferBytes)
	var line []byte
	for {
		if len(line) > bufferBytes || saves.dueAfterLine() {
			if err := saves.save(); err != nil {
				return err
			}
		}
		line, err = readLine(reader, line)
		switch {
		case len(line) > row.MaxRowBytes:
			in.lines++
			return row.TooLong(in.name())
		case len(line) == 0 && errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		in.lines++
		if len(bytes.TrimSpace(line)) > 0 {
			if err := in.take(ctx, line); err != nil {
				return err
			}
		}
	}
}

// readLine reuses the last line's memory, and gives up on one that is past sources.MaxRowBytes.
func readLine(reader *bufio.Reader, last []byte) ([]byte, error) {
	for line := last[:0]; ; {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece...)
		if len(line) > row.MaxRowBytes || !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (in *receiver) flush(ctx context.Context) error {
	for _, s := range in.unflushed {
		s.waiting = false
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	state := in.state
	in.unflushed, in.state = in.unflushed[:0], nil
	if state == nil {
		return nil
	}
	if err := in.task.Output.Checkpoint(ctx, state); err != nil {
		return err
	}
	err := in.storeBacklog(ctx)
	return cmp.Or(err, in.flush(ctx))
}

func (in *receiver) storeBacklog(ctx context.Context) error {
	for _, r := range in.backlog.take() {
		if err := in.store(ctx, r.stream, r.object, r.place); err != nil {
			in.state = nil
			return err
		}
	}
	return nil
}

func (p place) name() string {
	if p.file != "" {
		return fmt.Sprintf("line %d of the batch file %.300q", p.fileLines, p.file)
	}
	return fmt.Sprintf("line %d of the tap's output", p.lines)
}

// badLine quotes none of the line, which could hold anything.
func (p place) badLine(fault string, cause error) error {
	return &problem.Problem{What: p.name() + " " + fault, Next: "mend the tap, whose stdout is for messages only; what came before is kept", Err: cause}
}

func (in *receiver) parse(line []byte) (m message, err error) {
	in.json.ResetBytes(line)
	err = in.json.ObjBytes(func(d *jx.Decoder, name []byte) error {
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
	if err == nil && errors.Is(in.json.Skip(), io.EOF) {
		return m, nil
	}
	if mended := in.mendNumbers(line); mended != nil {
		return in.parse(mended)
	}
	switch {
	case jsonrow.TooDeep(err):
		return m, in.badLine(fmt.Sprintf("is nested past the limit of %d levels", row.MaxDepth), nil)
	case line[len(line)-1] != '\n':
		return m, in.badLine("is cut off", errCutOff)
	default:
		return m, in.badLine("is not a JSON object", nil)
	}
}

// begin waits for the first message, so that a command that never worked leaves no trace.
func (in *receiver) begin(ctx context.Context) (err error) {
	if in.repeats, err = openRepeats(ctx, in.Memory, in.task.Output); err != nil {
		return err
	}
	if err := in.comparison.record(ctx, in.Memory, in.task.Output); err != nil {
		return err
	}
	if err := in.openVersions(ctx); err != nil {
		return err
	}
	return in.saveStart(ctx)
}

func (in *receiver) take(ctx context.Context, line []byte) error {
	m, err := in.parse(line)
	if err == nil && in.versions == nil {
		err = in.begin(ctx)
	}
	if err != nil {
		return err
	}
	is := func(kind string) bool { return bytes.EqualFold(m.kind, []byte(kind)) }
	switch {
	case is(`"RECORD"`), is(`"SCHEMA"`), is(`"BATCH"`), is(`"ACTIVATE_VERSION"`):
		stream, _ := jx.DecodeBytes(m.stream).Str()
		switch {
		case stream == "":
			return in.badLine("names no stream", nil)
		case is(`"SCHEMA"`):
			return in.define(ctx, stream, m.schema, texts(m.key))
		case is(`"BATCH"`):
			return in.batch(ctx, stream, m)
		case is(`"ACTIVATE_VERSION"`):
			return in.activate(ctx, stream, versionIn(m.version))
		case !bytes.HasPrefix(m.record, []byte("{")):
			return in.badLine("has no object as its record", nil)
		}
		return in.record(ctx, stream, versionIn(m.version), m.record)
	case is(`"STATE"`):
		if m.value == nil {
			return nil
		}
		if err := in.storeBacklog(ctx); err != nil {
			return err
		}
		in.state = append(in.state[:0], m.value...)
	default:
		in.ignore(fmt.Sprintf("of the unknown type %.40q", bytes.Trim(m.kind, `"`)))
	}
	return nil
}

// ignore warns once for each kind of message.
func (in *receiver) ignore(kind string) {
	if !in.ignored[kind] && len(in.ignored) < maxStreams {
		in.ignored[kind] = true
		in.task.Watcher.Log().Warn("ignoring the tap's messages " + kind)
	}
}
