package sync

import (
	"slices"
	"sync"
)

// entry is one stream in the engine's list.
type entry struct {
	runner     *runner
	supervisor *supervisor
}

// streamList is the engine's streams, in the order of the config. It is safe for concurrent use.
type streamList struct {
	mu      sync.Mutex
	entries []*entry
}

func (l *streamList) add(entries []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, entries...)
}

func (l *streamList) replace(old *entry, entries []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.entries, old)
	l.entries = slices.Replace(l.entries, at, at+1, entries...)
}

func (l *streamList) all() []*entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.entries)
}

// filling returns the entries that fill a table.
func (l *streamList) filling(table string) []*entry {
	return slices.DeleteFunc(l.all(), func(one *entry) bool { return !one.runner.tables.Has(table) })
}

// find returns the first of them, or nil.
func (l *streamList) find(table string) *entry {
	if found := l.filling(table); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (l *streamList) order(table string, interrupts bool, give func(*orders)) {
	for _, entry := range l.filling(table) {
		entry.supervisor.order(interrupts, give)
	}
}
