package singer

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-faster/jx"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// maxStreams is the most that one tap may send.
const maxStreams = 2000

// receiver reads a tap's output, and hands each message to the part that deals with it.
type receiver struct {
	task      sources.Task
	memory    sources.Memory
	selection selection
	tables    *tables
	// comparison and start are saved at the first message.
	comparison runComparison
	start      start

	parser  *parser
	batches batchFiles
	writer  *writer
	// versions, repeats, full and streams are nil until the first message.
	versions *versions
	repeats  *repeats
	full     *fullTables
	streams  *streamSet
	// ignored are the kinds of message that have been warned of.
	ignored map[string]bool
}

// metStreams reports whether the tap has sent anything of a stream, wanted or not.
func (in *receiver) metStreams() bool { return in.streams != nil && len(in.streams.decoders) > 0 }

// readAll keeps all that came before a bad line, or before a stop.
func (in *receiver) readAll(ctx context.Context, out io.Reader) (err error) {
	in.batches.stopped = ctx.Err
	ctx = context.WithoutCancel(ctx)
	defer func() { err = cmp.Or(err, in.writer.flush(ctx)) }()
	const bufferBytes = 256 << 10
	saves := newSaves(out, func() error { return in.writer.flush(ctx) })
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
			in.parser.lines++
			return row.TooLong(in.parser.name())
		case len(line) == 0 && errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		in.parser.lines++
		if len(bytes.TrimSpace(line)) > 0 {
			if err := in.take(ctx, line); err != nil {
				return err
			}
		}
	}
}

// begin waits for the first message, so that a command that never worked leaves no trace.
func (in *receiver) begin(ctx context.Context) (err error) {
	in.full, in.writer.saved = newFullTables(in.memory, in.task.Output, in.selection.catalog, in.start), in.start.state
	if err := in.full.begin(ctx); err != nil {
		return err
	}
	if in.repeats, err = openRepeats(ctx, in.memory, in.task.Output); err != nil {
		return err
	}
	if err := in.comparison.record(ctx, in.memory, in.task.Output); err != nil {
		return err
	}
	in.versions = newVersions(in.memory, in.task, in.writer)
	in.streams = &streamSet{
		selection: in.selection, tables: in.tables, start: in.start, memory: in.memory, member: in.task.Member,
		writer: in.writer, versions: in.versions, repeats: in.repeats, full: in.full, at: &in.parser.place, decoders: map[string]*streamDecoder{},
	}
	if err := in.versions.recover(ctx); err != nil {
		return err
	}
	return in.saveStart(ctx)
}

func (in *receiver) take(ctx context.Context, line []byte) error {
	m, err := in.parser.parse(line)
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
			return in.parser.badLine("names no stream", nil)
		case is(`"SCHEMA"`):
			return in.streams.define(ctx, stream, m.schema, texts(m.key))
		case is(`"BATCH"`):
			return in.batch(ctx, stream, m)
		case is(`"ACTIVATE_VERSION"`) && versionIn(m.version) == "":
			in.ignore("of type ACTIVATE_VERSION that name no version")
			return nil
		case is(`"ACTIVATE_VERSION"`):
			return in.streams.activate(ctx, stream, versionIn(m.version))
		case !bytes.HasPrefix(m.record, []byte("{")):
			return in.parser.badLine("has no object as its record", nil)
		}
		return in.streams.record(ctx, stream, versionIn(m.version), m.record)
	case is(`"STATE"`):
		if m.value != nil {
			return in.writer.setState(ctx, m.value)
		}
	default:
		in.ignore(fmt.Sprintf("of the unknown type %.40q", bytes.Trim(m.kind, `"`)))
	}
	return nil
}

func (in *receiver) batch(ctx context.Context, stream string, m message) error {
	s, err := in.streams.decoderOf(ctx, stream)
	if s == nil || err != nil {
		return err
	}
	// Rows without a key are all checked first, or a retry would append those before a break again.
	checkFirst, version := len(s.declared.Key) == 0, versionIn(m.version)
	return in.batches.read(m, checkFirst, func(record []byte) error { return in.streams.record(ctx, stream, version, record) })
}

// ignore warns once for each kind of message.
func (in *receiver) ignore(kind string) {
	if !in.ignored[kind] && len(in.ignored) < maxStreams {
		in.ignored[kind] = true
		in.task.Watcher.Log().Warn("ignoring the tap's messages " + kind)
	}
}

// finish takes the result of the tap's run.
func (in *receiver) finish(ctx context.Context, result error) error {
	result = cmp.Or(result, ctx.Err())
	ctx = context.WithoutCancel(ctx)
	if in.versions == nil {
		return result
	}
	if result != nil {
		_ = cmp.Or(in.full.discardUnfinished(ctx, in.writer.saved), in.repeats.settle(ctx, false), in.versions.fail(ctx)) // The next run does it otherwise.
		return result
	}
	if err := in.streams.defineActivated(ctx); err != nil {
		return err
	}
	in.repeats.markWhole(in.full.startedOver())
	replaced, err := in.full.succeed(ctx, in.writer.saved, in.versions.has)
	if err != nil {
		return err
	}
	in.repeats.forget(replaced)
	if err := in.repeats.settle(ctx, true); err != nil {
		return err
	}
	return in.versions.succeed(ctx)
}
