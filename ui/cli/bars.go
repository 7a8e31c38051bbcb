package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	gosync "sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/muesli/termenv"
	"golang.org/x/term"

	"tapdeck/internal/logs"
	"tapdeck/internal/show"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

const (
	barsInterval = 200 * time.Millisecond
	barWidth     = 12
)

// bars keep a line for each stream at the foot of a terminal. What is written to them scrolls by above.
type bars struct {
	terminal *os.File
	mu       gosync.Mutex
	lines    []string
}

// barsOn returns nil unless out is a terminal that can move its cursor.
func barsOn(out io.Writer) *bars {
	file, ok := out.(*os.File)
	if !ok || !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	// A Windows console has to be asked.
	if _, err := termenv.EnableVirtualTerminalProcessing(termenv.NewOutput(file)); err != nil {
		return nil
	}
	return &bars{terminal: file}
}

func (b *bars) log() *slog.Logger { return slog.New(logs.NewText(b, slog.LevelWarn)) }

func (b *bars) Write(text []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(text), b.redraw(string(text), b.lines)
}

// redraw leaves the cursor on the last bar, so that it takes no line of its own.
func (b *bars) redraw(above string, lines []string) error {
	erase := "\r" + ansi.EraseScreenBelow
	if len(b.lines) > 1 {
		erase = ansi.CursorUp(len(b.lines)-1) + erase
	}
	b.lines = lines
	_, err := io.WriteString(b.terminal, erase+above+strings.Join(lines, "\n"))
	return err
}

func (b *bars) show(snapshot sync.Snapshot) {
	width, height, err := term.GetSize(int(b.terminal.Fd()))
	if err != nil || width == 0 || height == 0 {
		width, height = 80, 24
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.redraw("", barLines(snapshot, width-1, height-1)) // A sync outlives its terminal long enough to save.
}

// follow draws the engine's streams until stop, which leaves their last state on the screen.
func (b *bars) follow(ctx context.Context, engine *sync.Engine) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var drawing gosync.WaitGroup
	drawing.Go(func() {
		tick := time.NewTicker(barsInterval)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				b.show(engine.Snapshot())
			}
		}
	})
	return func() {
		cancel()
		drawing.Wait()
		b.show(engine.Snapshot())
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.lines) > 0 {
			_, _ = io.WriteString(b.terminal, "\n")
		}
		b.lines = nil
	}
}

// barLines gives up the streams that are done first, if there is no room for all.
func barLines(snapshot sync.Snapshot, width, height int) (lines []string) {
	streams := slices.DeleteFunc(slices.Clone(snapshot.Streams), func(s sync.StreamStatus) bool { return s.State == sync.Off })
	all, nameWidth := len(streams), 0
	for _, s := range streams {
		nameWidth = min(max(nameWidth, kit.Cells(s.Name)), width/3)
	}
	for room := max(height-1, 0); all > height && len(streams) > room; {
		at := slices.IndexFunc(streams, func(s sync.StreamStatus) bool { return s.State == sync.Done })
		if at < 0 {
			at = len(streams) - 1
		}
		streams = slices.Delete(streams, at, at+1)
	}
	for _, s := range streams {
		bar := kit.Spaces(barWidth + 5)
		if s.Progress >= 0 {
			bar = kit.Gauge(s.Progress, barWidth) + fmt.Sprintf(" %3d%%", int(s.Progress*100))
		}
		line := fmt.Sprintf("%s %s %10s  %s", kit.Left(show.Clean(s.Name), nameWidth), bar, humanize.Comma(s.Rows), show.Clean(doing(s, snapshot.Now)))
		lines = append(lines, kit.Clip(line, width))
	}
	if all > len(streams) {
		lines = append(lines, kit.Clip(fmt.Sprintf("and %d more", all-len(streams)), width))
	}
	return lines
}

func doing(s sync.StreamStatus, now time.Time) string {
	switch {
	case s.State == sync.Waiting && !s.Wait.Until.IsZero():
		return show.Until(s.Wait.Until, now) + ": " + s.Wait.Reason
	case s.State == sync.Waiting && s.Wait.Reason != "":
		return s.Wait.Reason
	case kit.Working(s) && !s.ETA.IsZero():
		return fmt.Sprintf("%s, %s left", s.State, show.Until(s.ETA, now))
	default:
		return string(s.State)
	}
}
