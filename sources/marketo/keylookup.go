package marketo

import (
	"time"

	"tapdeck/sources"
)

const (
	// keysPerLookup is how many keys the file is asked about at once.
	keysPerLookup = 500
	// mostMissingKeys is how many missing keys are told apart. Any more are only counted.
	mostMissingKeys = 100_000
)

// keyedRow is what a count knows of one of Marketo's rows.
type keyedRow struct {
	key     string
	at      time.Time
	missing bool
}

// keyLookup looks rows up in the file, a chunk at a time, and passes them on.
type keyLookup struct {
	stored sources.StoredRows
	see    func(keyedRow)
	// excuse, if set, returns those of the lacking keys that should be stored. The others are not passed on.
	excuse func(lacking []string) ([]string, error)

	chunk []keyedRow
	err   error
}

// add leaves any error to flush.
func (l *keyLookup) add(row keyedRow) {
	l.chunk = append(l.chunk, row)
	if len(l.chunk) == keysPerLookup {
		_ = l.flush()
	}
}

func (l *keyLookup) flush() error {
	if l.err == nil && len(l.chunk) > 0 {
		l.err = l.lookUp()
	}
	l.chunk = l.chunk[:0]
	return l.err
}

func (l *keyLookup) lookUp() error {
	keys := make([]string, len(l.chunk))
	for i, row := range l.chunk {
		keys[i] = row.key
	}
	lacking, err := l.stored.Lacks(keys)
	if err != nil {
		return err
	}
	missing := map[string]bool{}
	for _, key := range lacking {
		missing[key] = false
	}
	if l.excuse != nil {
		if lacking, err = l.excuse(lacking); err != nil {
			return err
		}
	}
	for _, key := range lacking {
		missing[key] = true
	}
	for _, row := range l.chunk {
		var lacked bool
		row.missing, lacked = missing[row.key]
		if row.missing || !lacked {
			l.see(row)
		}
	}
	return nil
}

// missingKeys counts a repeated row once.
type missingKeys struct {
	keys map[string]bool
	more int64
}

func (m *missingKeys) add(key string) {
	switch {
	case m.keys == nil:
		m.keys = map[string]bool{key: true}
	case len(m.keys) < mostMissingKeys || m.keys[key]:
		m.keys[key] = true
	default:
		m.more++
	}
}

func (m *missingKeys) count() int64 { return int64(len(m.keys)) + m.more }
