package sync

import (
	"slices"
	"strings"

	"tapdeck/sources"
)

// switchState is the user's choice in the app, kept only while it differs from the config's.
type switchState string

const (
	switchedOn  switchState = "on"
	switchedOff switchState = "off"
)

// Switch turns a stream on or off in the app, whatever the config selects. The choice is saved.
func (e *Engine) Switch(stream string, on bool) {
	e.order(stream, func(w *worker) {
		if w.orders.off = !on; !on {
			w.interrupt()
		}
	})
}

func (w *worker) switchFor(off bool) switchState {
	switch {
	case off && w.selected:
		return switchedOff
	case !off && !w.selected:
		return switchedOn
	default:
		return ""
	}
}

// startsOff also turns on a stream such as `custom_*` if one that it stands for was switched on.
func (w *worker) startsOff() bool {
	if !w.engine.options.Continuous {
		return false
	}
	if prefix, open := strings.CutSuffix(w.name, "*"); open && !w.selected {
		for name, saved := range w.engine.saved.Bookmarks {
			if book, err := decodeBookmark(saved); err == nil && book.Switch == switchedOn && strings.HasPrefix(name, prefix) {
				w.revived = true
			}
		}
		return !w.revived
	}
	choice := w.book.Load().Switch
	return choice == switchedOff || (choice == "" && !w.selected)
}

// newWorkers returns workers for the chosen streams and then, in the app, for the others.
func (e *Engine) newWorkers(src *source, chosen, all []sources.Stream) (workers []*worker, err error) {
	seen := map[string]bool{}
	for i, stream := range slices.Concat(chosen, all) {
		selected := i < len(chosen)
		if seen[stream.Name] || (!selected && !e.options.Continuous) || e.ownerOf(src, stream) != src.name {
			continue
		}
		seen[stream.Name] = true
		w, err := e.newWorker(src, stream, selected)
		if err != nil {
			return nil, err
		}
		workers = append(workers, w)
	}
	return workers, nil
}
