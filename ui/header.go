package ui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// header is the first line: the tabs, what needs attention, and the file if there is room.
type header struct {
	line string
	// edges are the columns at which the tabs begin, and the one at which the last ends.
	edges []int
}

func (h header) viewAt(column int) (view int, found bool) {
	view = slices.IndexFunc(h.edges, func(edge int) bool { return column < edge }) - 1
	return view, view >= 0
}

func (m *Model) header() header {
	const roomy, leastOfName = 110, 10
	trouble := m.trouble(m.width >= roomy)
	h := m.tabs("", " ")
	if m.width >= roomy {
		h = m.tabs(kit.Bold.Render(" tapdeck "), " ")
	} else if kit.Cells(h.line+trouble) >= m.width {
		h = m.tabs("", "")
	}
	if readOnly := " read-only"; m.options.Engine == nil && kit.Cells(h.line+trouble+readOnly) < m.width {
		trouble += kit.Faint.Render(readOnly)
	}
	room := m.width - kit.Cells(h.line+trouble) - 1
	file := "  " + show.Bytes(m.frame.Size)
	if forName := room - kit.Cells(" · "+file); forName >= leastOfName {
		file = "  " + kit.Clip(show.Clean(filepath.Base(m.options.Database)), forName) + " · " + show.Bytes(m.frame.Size)
	} else if kit.Cells(file) > room {
		file = ""
	}
	h.line += kit.Spaces(room-kit.Cells(file)) + trouble + kit.Faint.Render(file)
	return h
}

func (m *Model) tabs(lead, padding string) header {
	h := header{line: lead, edges: []int{kit.Cells(lead)}}
	for i, v := range m.views {
		// Brackets, so that the current view shows without colour too.
		if name := fmt.Sprintf("%d %s", i+1, v.Title()); i == m.current {
			h.line += kit.Accent.Render("[" + name + "]")
		} else {
			h.line += padding + name + padding
		}
		if padding == "" {
			h.line += " "
		}
		h.edges = append(h.edges, kit.Cells(h.line))
	}
	return h
}

// trouble counts the failed streams, or names the only one if there is room, and the raised alerts.
func (m *Model) trouble(roomy bool) string {
	const longestName = 24
	var failed, words []string
	for _, s := range m.frame.Streams {
		if s.State == sync.Failed {
			failed = append(failed, s.Name)
		}
	}
	if len(failed) == 1 && roomy {
		words = append(words, kit.Alarm.Render(kit.Clip(show.Clean(failed[0]), longestName)+" failed"))
	} else if len(failed) > 0 {
		words = append(words, kit.Alarm.Render(fmt.Sprint(len(failed), " failed")))
	}
	if raised := len(m.frame.Alerts); raised > 0 {
		words = append(words, kit.Warning.Render(show.Plural(int64(raised), "alert")))
	}
	return strings.Join(words, " ")
}
