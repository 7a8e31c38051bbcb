package explore

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"tapdeck/internal/pending"
)

const keptQueries = 200

// history is the queries that were run. It is a convenience, so a file that cannot be read or written is no error.
type history struct {
	path    string
	queries []string
	// at is the query on show, or one past the last.
	at int
	// left is the text from which the walk through the history set out.
	left string
}

func loadHistory(path string) history {
	h := history{path: path}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, &h.queries)
	h.at = len(h.queries)
	return h
}

func (h *history) add(query string) {
	h.queries = append(slices.DeleteFunc(h.queries, func(earlier string) bool { return earlier == query }), query)
	h.queries = h.queries[max(len(h.queries)-keptQueries, 0):]
	h.at, h.left = len(h.queries)-1, ""
	if data, err := json.Marshal(h.queries); err == nil && h.path != "" && os.MkdirAll(filepath.Dir(h.path), 0o700) == nil {
		_ = pending.Write(h.path, data)
	}
}
