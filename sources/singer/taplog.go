package singer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"

	"tapdeck/sources"
)

const longestLogLine, keptLines = 8 << 10, 20

var (
	levelWord = regexp.MustCompile(`\b(DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|FATAL)\b[\s:|]*`)
	levels    = map[string]slog.Level{
		"DEBUG": slog.LevelDebug, "WARN": slog.LevelWarn, "WARNING": slog.LevelWarn, "ERROR": slog.LevelError, "CRITICAL": slog.LevelError, "FATAL": slog.LevelError,
	}
)

// tapLog takes a tap's stderr to our log, and keeps what would explain a failure.
type tapLog struct {
	log              *slog.Logger
	secrets          []string
	line             []byte
	latest, critical []string
}

func (l *tapLog) scrub(text string) string {
	for _, secret := range l.secrets {
		text = strings.ReplaceAll(text, secret, sources.Redacted)
	}
	return text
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
	text, word := strings.TrimSpace(l.scrub(string(l.line))), ""
	if l.line = l.line[:0]; text == "" {
		return
	}
	// The level comes first, or after a timestamp.
	const timestampRoom = 40
	if at := levelWord.FindStringSubmatchIndex(text); at != nil && at[0] < timestampRoom {
		text, word = text[at[1]:], text[at[2]:at[3]]
	}
	l.log.Log(context.Background(), levels[word], "tap: "+text)
	l.latest = append(l.latest[max(len(l.latest)-keptLines, 0):], text)
	if word == "CRITICAL" || word == "FATAL" {
		l.critical = append(l.critical[max(len(l.critical)-keptLines, 0):], text)
	}
}

// tapFailure is a tap's exit with an error. said is the end of its log.
type tapFailure struct{ said string }

func (*tapFailure) Error() string { return "the tap failed" }

func (l *tapLog) failure(state *os.ProcessState) error {
	last := strings.Join(l.latest[max(len(l.latest)-1, 0):], "")
	return &sources.Problem{
		What: fmt.Sprintf("the tap failed (%s): %.1000s", state, cmp.Or(strings.Join(l.critical, " "), last, "it gave no reason")),
		Next: "mend that, then retry; it resumes from its last state",
		Err:  &tapFailure{said: strings.Join(l.latest, "\n")},
	}
}

// complainsOf reports whether a tap failed with one of the words in its log.
func complainsOf(err error, words ...string) bool {
	failure, failed := errors.AsType[*tapFailure](err)
	return failed && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(failure.said), word) })
}
