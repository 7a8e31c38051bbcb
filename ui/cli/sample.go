package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/internal/names"
	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/sources/config"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync"
	"tapdeck/sync/tap"
	"tapdeck/ui/internal/kit"
	"tapdeck/ui/internal/selection"
)

const sampleRows = 5

// sample is the first rows of the first stream that has any. It is written to as a Singer target would be.
type sample struct {
	table   string
	key     map[string][]string
	rows    []map[string]json.RawMessage
	partial []byte
}

func (s *sample) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if len(s.rows) == sampleRows {
			break
		}
		if s.partial = append(s.partial, line...); !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		var message struct {
			Stream string                     `json:"stream"`
			Record map[string]json.RawMessage `json:"record"`
			Key    []string                   `json:"key_properties"`
		}
		if err := json.Unmarshal(s.partial, &message); err != nil {
			return 0, err
		}
		s.partial = nil
		if message.Key != nil {
			s.key[message.Stream] = message.Key
		}
		if message.Record != nil && cmp.Or(s.table, message.Stream) == message.Stream {
			s.table, s.rows = message.Stream, append(s.rows, message.Record)
		}
	}
	return len(p), nil
}

// firstBatch ends the run with its first rows.
type firstBatch struct {
	*tap.Sink
	stop func()
}

func (f firstBatch) Write(table string, batch *row.Batch) (storage.Change, error) {
	if batch.Len() > 0 {
		defer f.stop()
	}
	return f.Sink.Write(table, batch)
}

// takeSample begins a sync that stores nothing, so the rows are as a real one would have them, without excluded fields.
func takeSample(ctx context.Context, source config.Source, clk clock.Clock, log *slog.Logger) (*sample, error) {
	const patience = 30 * time.Second
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	s := &sample{key: map[string][]string{}}
	sink := tap.NewSink(s, log, tap.State{}, nil)
	engine, err := sync.New(firstBatch{sink, stop}, []sync.Source{selection.ForEngine(source)},
		sync.Options{Clock: clk, Log: log, SpoolDir: os.TempDir(), Timezone: source.Timezone})
	if err != nil {
		return nil, err
	}
	err = errors.Join(engine.Run(ctx), sink.Finish())
	for _, stream := range engine.Snapshot().Streams {
		if f := stream.Failure; f != nil {
			return s, fmt.Errorf("%s: %s; %s", stream.Name, f.What, f.Next)
		}
	}
	if ctx.Err() != nil {
		return s, nil
	}
	return s, err
}

func cellText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return show.Clean(secret.Scrub(text))
}

// fields puts the key first, then names, then the other plain values, and last what is nested or empty.
func (s *sample) fields() []string {
	const key, name, plain, nested, empty = -4, -3, -2, -1, 0
	rank := map[string]int{}
	for _, record := range s.rows {
		for field, value := range record {
			r := plain
			switch {
			case strings.HasPrefix(field, "_sdc_"), field == "_deleted_at":
				continue
			case slices.Contains(s.key[s.table], field):
				r = key
			case cellText(value) == "":
				r = empty
			case value[0] == '{' || value[0] == '[':
				r = nested
			case slices.Contains([]string{"name", "title", "email", "subject"}, strings.ToLower(field)):
				r = name
			}
			rank[field] = min(rank[field], r)
		}
	}
	return slices.SortedFunc(maps.Keys(rank), func(a, b string) int { return cmp.Or(rank[a]-rank[b], strings.Compare(a, b)) })
}

// draw has as many columns as fit.
func (s *sample) draw(width int) string {
	if len(s.rows) == 0 {
		return "No rows came to show.\n"
	}
	const widest, gap = 24, 2
	lines, fields, shown, used := make([]string, 1+len(s.rows)), s.fields(), 0, 0
	for _, field := range fields {
		cells := []string{show.Clean(secret.Scrub(names.SnakeCase(field)))}
		for _, record := range s.rows {
			cells = append(cells, cellText(record[field]))
		}
		size := 0
		for _, cell := range cells {
			size = min(max(size, kit.Cells(cell)), widest)
		}
		if used += gap + size; used >= width {
			break
		}
		for i, cell := range cells {
			lines[i] += kit.Spaces(gap) + kit.Left(cell, size)
		}
		shown++
	}
	title := "First rows of " + show.Clean(s.table)
	if shown < len(fields) {
		title += fmt.Sprintf(", %d of %d columns", shown, len(fields))
	}
	lines[0] = kit.Bold.Render(lines[0])
	return kit.Clip(title, width-1) + "\n" + strings.Join(lines, "\n") + "\n"
}
