package sync

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// storedRows implements sources.StoredRows. The sink must be a File.
type storedRows struct {
	writer *commit.Writer
	tables *commit.Tables
}

func (s storedRows) count(scopes ...row.Scope) ([]sources.RowCount, error) {
	unselected := s.tables.Bookmark().Unselected()
	for i := range scopes {
		scopes[i].Unselected = unselected
	}
	return look(s.writer, func(file *storage.DB) ([]sources.RowCount, error) { return file.Stored.Count(s.tables.Of, scopes...) })
}

func (s storedRows) Rows(scope row.Scope) (int64, error) {
	counts, err := s.count(scope)
	if err != nil {
		return 0, err
	}
	return counts[0].Rows, nil
}

func (s storedRows) Lacks(keys []string) ([]string, error) {
	lacking, err := look(s.writer, func(file *storage.DB) ([]string, error) { return file.Stored.Lacks(s.tables.Of, keys) })
	return slices.Clone(lacking), err
}

func (s storedRows) Keys(after string, most int) ([]string, error) {
	return look(s.writer, func(file *storage.DB) ([]string, error) { return file.Stored.Keys(s.tables.Of, after, most) })
}
