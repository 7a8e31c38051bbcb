package singer

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"regexp"
	"strings"

	"tapdeck/internal/secret"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/jsonrow"
)

// A line of JSON holds a whole traceback, so more of a line is read than is logged.
const longestLogLine, longestLogged, keptLines = 128 << 10, 8 << 10, 20

var (
	levelWord = regexp.MustCompile(`\b(DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|FATAL)\b[\s:|]*`)
	levels    = map[string]slog.Level{
		"DEBUG": slog.LevelDebug, "WARN": slog.LevelWarn, "WARNING": slog.LevelWarn, "ERROR": slog.LevelError, "CRITICAL": slog.LevelError, "FATAL": slog.LevelError,
	}
)

// tapLog takes a tap's stderr to our log, and keeps what would explain a failure.
type tapLog struct {
	log    *slog.Logger
	line   []byte
	latest []string
	cause  cause
	// excluded finds the names of excluded fields, since a tap may log a record. It may be nil.
	excluded *regexp.Regexp
	// observe is given the lines that may hold a metric.
	observe func(line string)
}

func (l *tapLog) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		l.line = append(l.line, piece[:min(len(piece), longestLogLine-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *tapLog) flush() {
	whole := string(l.line)
	l.line = l.line[:0]
	if !l.takeJSON([]byte(whole)) {
		l.take(whole)
	}
}

func (l *tapLog) take(whole string) {
	whole = strings.TrimRight(secret.Scrub(whole), " \t\r\n")
	whole = whole[:min(len(whole), longestLogged)]
	line := logLine{whole: whole, text: strings.TrimSpace(whole)}
	if line.text == "" {
		return
	}
	// The level comes first, or after a timestamp.
	const timestampRoom = 40
	if at := levelWord.FindStringSubmatchIndex(line.text); at != nil && at[0] < timestampRoom {
		line.text, line.level = line.text[at[1]:], line.text[at[2]:at[3]]
	}
	line.column = len(whole) - len(line.text)
	shown := line.text
	if strings.Contains(whole, "METRIC") {
		l.observe(whole)
		shown = metricAddress.ReplaceAllStringFunc(shown, withoutCredentials)
	}
	shown = sources.CutAt(l.excluded, shown)
	l.log.Log(context.Background(), levels[line.level], "tap: "+shown)
	l.latest = append(l.latest[max(len(l.latest)-keptLines, 0):], shown)
	line.text = shown
	if shown != "" {
		l.cause.take(line)
	}
}

// takeJSON takes a line of a structured log as the plain lines that it stands for.
func (l *tapLog) takeJSON(entry []byte) bool {
	text := func(object []byte, names ...string) (found string) {
		for _, name := range names {
			value, _ := jsonrow.Text(object, name)
			found = cmp.Or(found, value)
		}
		return found
	}
	level, message := strings.ToUpper(text(entry, "level", "levelname", "severity")), text(entry, "message", "msg", "event")
	if level == "" || message == "" {
		return false
	}
	if point := jsonrow.Member(entry, "metric_info"); bytes.HasPrefix(point, []byte("{")) {
		message = "METRIC: " + string(point)
	}
	if detail := text(entry, "error", "err"); detail != "" {
		message += ": " + detail
	}
	if exception := jsonrow.Member(entry, "exception"); text(exception, "type") != "" {
		message = strings.TrimSuffix(message, text(exception, "message")) + " " + text(exception, "type") + ": " + text(exception, "message")
	}
	l.take(level + " " + show.OneLine(secret.Scrub(message)))
	for line := range strings.Lines(text(entry, "exception", "exc_info")) {
		l.take(line)
	}
	return true
}
