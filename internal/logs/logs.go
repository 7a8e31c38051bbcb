// Package logs has tapdeck's handlers for log/slog: lines with the level first,
// JSON, and entries for the screen and the file.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/show"
)

// LevelCritical is for the last line of a failing run.
const LevelCritical = slog.LevelError + 4

// longestValue bounds one message or attribute.
const longestValue = 8 << 10

// Entry is one record. Its text is safe for a terminal, and holds no credential.
type Entry struct {
	Time  time.Time
	Level slog.Level
	// Stream is the attribute of that name; Context is all the others, as key=value.
	Stream, Message, Context string
}

// LevelName is DEBUG, INFO, WARN, ERROR or CRITICAL.
func LevelName(level slog.Level) string {
	if level >= LevelCritical {
		return "CRITICAL"
	}
	return level.String()
}

// NewHandler passes each record at or above the level to use, which must be safe for concurrent calls.
func NewHandler(level slog.Level, use func(Entry)) slog.Handler {
	return handler{level: level, use: use}
}

type handler struct {
	level slog.Level
	use   func(Entry)
	attrs []slog.Attr
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h handler) WithGroup(string) slog.Handler                    { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	entry := Entry{Time: record.Time, Level: record.Level, Message: bounded(record.Message)}
	var pairs []string
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), record.Attrs) {
		value := bounded(attr.Value.String())
		switch {
		case attr.Key == "stream":
			entry.Stream = value
		case value == "" || (strings.ContainsAny(value, ` "`) && value[0] != '{'):
			pairs = append(pairs, attr.Key+"="+strconv.Quote(value))
		default:
			pairs = append(pairs, attr.Key+"="+value)
		}
	}
	entry.Context = strings.Join(pairs, " ")
	h.use(entry)
	return nil
}

func bounded(text string) string {
	text = secret.Conceal(text)
	if len(text) > longestValue {
		text = text[:longestValue] + "…"
	}
	return show.Clean(text)
}

// NewText writes one line for each record, level first.
func NewText(out io.Writer, level slog.Level) slog.Handler {
	var mu sync.Mutex
	return NewHandler(level, func(e Entry) {
		parts := []string{fmt.Sprintf("%-5s", LevelName(e.Level)), e.Time.UTC().Format(time.RFC3339), e.Stream, e.Message, e.Context}
		if e.Level >= LevelCritical {
			parts[1] = "" // Runners show this line alone, as the error.
		}
		line := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.WriteString(out, line+"\n")
	})
}

// NewJSON writes one object for each record, level first.
func NewJSON(out io.Writer, level slog.Level) slog.Handler {
	return timeLast{slog.NewJSONHandler(show.JSONWriter(out), &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		switch value := attr.Value.Any().(type) {
		case slog.Level:
			attr.Value = slog.StringValue(LevelName(value))
		case time.Duration:
			attr = slog.Int64(attr.Key+"_ms", value.Milliseconds())
		case string:
			attr.Value = slog.StringValue(secret.Conceal(value))
		case error:
			attr.Value = slog.StringValue(secret.Conceal(value.Error()))
		}
		return attr
	}})}
}

// timeLast moves the time, which slog would put first, among the attributes.
type timeLast struct{ slog.Handler }

func (h timeLast) WithAttrs(attrs []slog.Attr) slog.Handler {
	return timeLast{h.Handler.WithAttrs(attrs)}
}

func (h timeLast) Handle(ctx context.Context, record slog.Record) error {
	record.AddAttrs(slog.Time(slog.TimeKey, record.Time.UTC()))
	record.Time = time.Time{}
	return h.Handler.Handle(ctx, record)
}
