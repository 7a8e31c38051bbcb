package ui

// list is a cursor in a run of items, and the part of them that is on screen.
type list struct {
	cursor, top   int
	count, height int
}

// window fits the list to its items and its room, and returns the range to draw.
func (l *list) window(count, height int) (from, to int) {
	l.count, l.height = count, height
	l.move(0)
	l.top = max(min(max(l.top, l.cursor-height+1), l.cursor, count-height), 0)
	return l.top, min(l.top+max(height, 0), count)
}

func (l *list) move(by int) { l.cursor = max(min(l.cursor+by, l.count-1), 0) }

// actions are the keys that move the cursor. moved may be nil.
func (l *list) actions(verb string, moved func()) []action {
	by := func(steps map[string]int) func(string) {
		return func(key string) {
			if l.move(steps[key]); moved != nil {
				moved()
			}
		}
	}
	page := max(l.height-1, 1)
	return []action{
		on("up", "down", "k", "j").shown("↑ ↓ k j").does(verb).withKey(by(map[string]int{"up": -1, "k": -1, "down": 1, "j": 1})),
		on("pgup", "pgdown", "home", "end", "g", "G").shown("pgup pgdn g G").does("by a page, to the first, to the last").
			withKey(by(map[string]int{"pgup": -page, "pgdown": page, "home": -l.count, "g": -l.count, "end": l.count, "G": l.count})),
	}
}

// marker shows the cursor without colour.
func marker(selected bool) string {
	if selected {
		return accent.Render(" ▸ ")
	}
	return "   "
}
