package kit

// List is a cursor in a run of items, and the part of them that is on screen.
type List struct {
	Cursor, Top   int
	Count, height int
}

// Window fits the list to its items and its room, and returns the range to draw.
func (l *List) Window(count, height int) (from, to int) {
	l.Count, l.height = count, height
	l.Move(0)
	l.Top = max(min(max(l.Top, l.Cursor-height+1), l.Cursor, count-height), 0)
	return l.Top, min(l.Top+max(height, 0), count)
}

// Move keeps the cursor within the items.
func (l *List) Move(by int) { l.Cursor = max(min(l.Cursor+by, l.Count-1), 0) }

// Pick moves the cursor to the item on a line of the window, if there is one.
func (l *List) Pick(line int) (found bool) {
	found = line >= 0 && line < l.height && l.Top+line < l.Count
	if found {
		l.Cursor = l.Top + line
	}
	return found
}

// Actions are the keys that move the cursor. moved may be nil.
func (l *List) Actions(verb string, moved func()) []Action {
	by := func(steps map[string]int) func(string) {
		return func(key string) {
			l.Move(steps[key])
			if moved != nil {
				moved()
			}
		}
	}
	page := max(l.height-1, 1)
	return []Action{
		On("up", "down", "k", "j").Shown("↑ ↓ k j").Does(verb).Basic().WithKey(by(map[string]int{"up": -1, "k": -1, "down": 1, "j": 1})),
		On("pgup", "pgdown", "home", "end", "g", "G").Shown("pgup pgdn g G").Does("by a page, to the first, to the last").
			WithKey(by(map[string]int{"pgup": -page, "pgdown": page, "home": -l.Count, "g": -l.Count, "end": l.Count, "G": l.Count})),
	}
}

// Marker shows the cursor without colour.
func Marker(selected bool) string {
	if selected {
		return Accent.Render(" ▸ ")
	}
	return "   "
}
