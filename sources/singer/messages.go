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
	"slices"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

const (
	// maxStreams is the most that one tap may send.
	maxStreams = 2000
	// A state waits for a pause in the output, but for no more than this many lines: some taps send one after every record.
	mostLinesUnsaved = 20_000
)

var errCutOff = errors.New("the last line has no end")

// inbox turns a tap's messages into rows and checkpoints.
type inbox struct {
	tap
	task    sources.Task
	catalog Catalog
	chosen  map[*Entry]bool
	names   names
	// streams are keyed by the tap's name, and are nil if unwanted. unflushed have rows waiting.
	streams   map[string]*inflow
	unflushed []*inflow
	ignored   map[string]bool

	lines int
	// state is the latest, if it is not saved yet.
	state json.RawMessage
	json  jx.Decoder
}

// inflow is one stream under its latest schema.
type inflow struct {
	*jsonrow.Decoder
	declared sources.Stream
	waiting  bool
}

// message has the members of any type of message, as they are written.
type message struct{ kind, stream, record, schema, key, value []byte }

// readAll keeps all that came before a bad line, or before a stop.
func (in *inbox) readAll(ctx context.Context, out io.Reader) (err error) {
	ctx = context.WithoutCancel(ctx)
	defer func() { err = cmp.Or(err, in.flush(ctx)) }()
	const bufferBytes = 256 << 10
	reader := bufio.NewReaderSize(out, bufferBytes)
	var line []byte
	for {
		if reader.Buffered() == 0 || in.lines%mostLinesUnsaved == 0 {
			if err := in.flush(ctx); err != nil {
				return err
			}
		}
		piece, readErr := reader.ReadSlice('\n')
		switch line = append(line, piece...); {
		case len(line) > sources.MaxRowBytes:
			return sources.RowTooLong(fmt.Sprintf("line %d of the tap's output", in.lines+1))
		case errors.Is(readErr, bufio.ErrBufferFull):
			continue
		case len(line) == 0 && errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil && !errors.Is(readErr, io.EOF):
			return readErr
		}
		if in.lines++; len(bytes.TrimSpace(line)) > 0 {
			if err := in.take(ctx, line); err != nil {
				return err
			}
		}
		line = line[:0]
	}
}

func (in *inbox) flush(ctx context.Context) error {
	for _, s := range in.unflushed {
		s.waiting = false
		if err := s.Flush(ctx); err != nil {
			return err
		}
	}
	state := in.state
	if in.unflushed, in.state = in.unflushed[:0], nil; state == nil {
		return nil
	}
	return in.task.Output.Checkpoint(ctx, state)
}

// badLine quotes none of the line, which could hold anything.
func (in *inbox) badLine(fault string, cause error) error {
	return &sources.Problem{What: fmt.Sprintf("line %d of the tap's output %s", in.lines, fault), Next: "mend the tap, whose stdout is for messages only; what came before is kept", Err: cause}
}

func (in *inbox) parse(line []byte) (m message, err error) {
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
		default:
			return d.Skip()
		}
		raw, err := d.Raw()
		*member = bytes.TrimSpace(raw)
		return err
	})
	switch {
	case err == nil && errors.Is(in.json.Skip(), io.EOF):
		return m, nil
	case jsonrow.TooDeep(err):
		return m, in.badLine(fmt.Sprintf("is nested past the limit of %d levels", sources.MaxDepth), nil)
	case line[len(line)-1] != '\n':
		return m, in.badLine("is cut off", errCutOff)
	default:
		return m, in.badLine("is not a JSON object", nil)
	}
}

func (in *inbox) take(ctx context.Context, line []byte) error {
	m, err := in.parse(line)
	if err != nil {
		return err
	}
	isRecord := bytes.EqualFold(m.kind, []byte(`"RECORD"`))
	switch {
	case isRecord || bytes.EqualFold(m.kind, []byte(`"SCHEMA"`)):
		stream, _ := jx.DecodeBytes(m.stream).Str()
		switch {
		case stream == "":
			return in.badLine("names no stream", nil)
		case !isRecord:
			return in.define(ctx, stream, m.schema, texts(m.key))
		case !bytes.HasPrefix(m.record, []byte("{")):
			return in.badLine("has no object as its record", nil)
		}
		return in.record(ctx, stream, m.record)
	case bytes.EqualFold(m.kind, []byte(`"STATE"`)):
		if m.value != nil {
			in.state = append(in.state[:0], m.value...)
		}
	case !in.ignored[string(m.kind)] && len(in.ignored) < maxStreams:
		in.ignored[string(m.kind)] = true
		in.task.Watcher.Log().Info(fmt.Sprintf("ignoring the tap's messages of type %.40s", m.kind))
	}
	return nil
}

// entry finds a stream in the catalog. Taps differ on which of its two names they send.
func (in *inbox) entry(stream string) *Entry {
	for _, name := range []func(*Entry) string{(*Entry).Name, func(e *Entry) string { return e.ID }} {
		if at := slices.IndexFunc(in.catalog.Streams, func(e *Entry) bool { return name(e) == stream }); at >= 0 {
			return in.catalog.Streams[at]
		}
	}
	return nil
}

func (in *inbox) define(ctx context.Context, stream string, schema []byte, key []string) error {
	known, seen := in.streams[stream]
	if !seen && len(in.streams) == maxStreams {
		return in.badLine(fmt.Sprintf("goes past the limit of %d streams", maxStreams), nil)
	}
	name, wanted := stream, in.wants(stream)
	if e := in.entry(stream); e != nil {
		name, wanted = e.Name(), in.chosen[e] || (wanted && in.catalogPath == "")
	}
	if !wanted {
		in.streams[stream] = nil
		return nil
	}
	declared := declare(in.names.of(name), stream, schema, key)
	if known != nil && slices.Equal(known.declared.Columns, declared.Columns) && slices.Equal(known.declared.Key, key) {
		return nil
	}
	if err := in.flush(ctx); err != nil {
		return err
	}
	out, err := in.task.Member(declared)
	if err == nil {
		in.streams[stream] = &inflow{Decoder: jsonrow.NewDecoder(out, jsonrow.Layout{Columns: declared.Columns}), declared: declared}
	}
	return err
}

func (in *inbox) record(ctx context.Context, stream string, record []byte) error {
	if _, seen := in.streams[stream]; !seen {
		e := cmp.Or(in.entry(stream), &Entry{})
		if err := in.define(ctx, stream, e.Schema, e.key()); err != nil {
			return err
		}
	}
	s := in.streams[stream]
	if s == nil {
		return nil
	}
	for _, field := range s.declared.Key {
		if value := jsonrow.Member(record, field); len(value) == 0 || string(value) == "null" {
			return in.badLine(fmt.Sprintf("has a record of %.60q without its key %.60q", stream, field), nil)
		}
	}
	if !s.waiting {
		s.waiting, in.unflushed = true, append(in.unflushed, s)
	}
	err := s.Object(record)
	if problem, refused := errors.AsType[*sources.Problem](err); refused {
		return &sources.Problem{What: fmt.Sprintf("in line %d of the tap's output, %s", in.lines, problem.What), Next: problem.Next}
	} else if err != nil {
		return in.badLine("is not valid JSON", err)
	}
	return s.EndRow(ctx)
}
