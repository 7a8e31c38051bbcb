package singer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/problem"
)

var (
	exceptionLine = regexp.MustCompile(`^[A-Za-z_][\w.<>]*(: |:?$)`)
	errorLine     = regexp.MustCompile(`(?i)^(panic: |fatal( error)?: |uncaught |exception in thread |(\S+: )?[\w.$]*(error|exception)( \[\w+\])?: )`)
	// helpLine points elsewhere, and trailer is what runtimes and launchers print after the cause.
	helpLine = regexp.MustCompile(`(?i)^(https?://\S+$|\(?(for (more|further|help|details)|(please )?(see|visit|refer)\b|learn more|read more|more (info|details)|need help|background on|docs|documentation|help)\b.*(https?://|--help)|(try|run) .*--help)`)
	trailer  = regexp.MustCompile(`^(exit status \d+$|Node\.js v\d|goroutine \d|[\]})^]+$|METRIC\b)`)
)

// logLine is a line of a tap's log. text starts at column, after the level word if there is one.
type logLine struct {
	whole, text, level string
	column             int
}

// cause picks the words that explain a failure from a log as it goes by.
type cause struct {
	critical []string
	// exception ends the last Python traceback, and root is the first of its chain.
	exception, root string
	// failed is the last line that reports an error after that, and plain the last that could.
	failed, plain, last string

	// header is set within a traceback. room is how many more lines the exception's message may take.
	header           *logLine
	room             int
	exceptionLevel   string
	chained, ignored bool
}

func (c *cause) take(line logLine) {
	const messageLines = 4
	c.last = line.text
	indented := strings.HasPrefix(line.whole, " ") || strings.HasPrefix(line.whole, "\t")
	switch {
	case strings.HasSuffix(line.text, "Traceback (most recent call last):"):
		c.header, c.room = &line, 0
	case strings.HasPrefix(line.text, "Exception ignored "):
		c.ignored, c.room = true, 0
	case strings.HasPrefix(line.text, "During handling of the above exception"), strings.HasPrefix(line.text, "The above exception was the direct cause"):
		c.chained, c.room = true, 0
	case c.header != nil:
		if exceptionLine.MatchString(line.whole) && !strings.HasPrefix(line.whole, cmp.Or(line.level, " ")) {
			line.text, line.level = line.whole, "" // A level word in it is part of the message.
		} else if indented || line.column > c.header.column || !exceptionLine.MatchString(line.text) {
			return
		}
		if !c.ignored {
			c.raise(line.text)
			c.room, c.exceptionLevel = messageLines, line.level
		}
		c.header, c.ignored = nil, false
	case helpLine.MatchString(line.text), trailer.MatchString(line.text):
		c.room = 0
	case c.room > 0 && line.level == c.exceptionLevel:
		c.room--
		c.exception += " " + line.text
	default:
		c.room = 0
		c.takeOther(line, indented)
	}
}

func (c *cause) raise(exception string) {
	c.root = cmp.Or(c.root, c.exception)
	if !c.chained {
		c.root = ""
	}
	c.exception, c.failed, c.chained = exception, "", false
}

func (c *cause) takeOther(line logLine, indented bool) {
	switch {
	case line.level == "CRITICAL" || line.level == "FATAL":
		c.critical = append(c.critical[max(len(c.critical)-keptLines, 0):], line.text)
	case line.level == "ERROR", line.level == "" && errorLine.MatchString(line.text):
		c.failed = line.text
	case line.level == "" && !indented:
		c.plain = line.text
	}
}

func (c *cause) String() string {
	critical := strings.Join(c.critical, " ")
	if c.exception == "" {
		return cmp.Or(critical, c.failed, c.plain, c.last, "it gave no reason")
	}
	words := c.exception
	if c.root != "" {
		words = truncate(words) + " (after " + truncate(c.root) + ")"
	}
	// The traceback may be of an error that the tap got over.
	if other := cmp.Or(critical, c.failed); !strings.Contains(words, other) {
		words = truncate(other) + "; " + words
	}
	return words
}

// truncate leaves room in a message for its other parts.
func truncate(text string) string {
	const longest = 400
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// tapFailure is a tap's exit with an error. said is the end of its log.
type tapFailure struct{ said string }

func (*tapFailure) Error() string { return "the tap failed" }

func (l *tapLog) failure(state *os.ProcessState) error {
	return &problem.Problem{
		What: fmt.Sprintf("the tap failed (%s): %.1000s", state, l.cause.String()),
		Next: "fix that, then retry; it resumes from its last state",
		Err:  &tapFailure{said: strings.Join(l.latest, "\n")},
	}
}

// complainsOf reports whether a tap failed with one of the words in its log.
func complainsOf(err error, words ...string) bool {
	failure, failed := errors.AsType[*tapFailure](err)
	return failed && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(failure.said), word) })
}
