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

func (s storedRows) ask(lookUp func(*storage.DB, storage.Table) error) error {
	return s.writer.CommitAlone(func(commit.Sink) error { return lookUp(s.writer.File, s.tables.Of) })
}

func (s storedRows) count(scope row.Scope) (c sources.RowCount, err error) {
	scope.Unselected = s.tables.Bookmark().Unselected()
	err = s.ask(func(file *storage.DB, table storage.Table) (err error) {
		c, err = file.Stored.Count(table, scope)
		return err
	})
	return c, err
}

func (s storedRows) Rows(scope row.Scope) (int64, error) {
	c, err := s.count(scope)
	return c.Rows, err
}

func (s storedRows) Lacks(keys []string) (lacking []string, err error) {
	err = s.ask(func(file *storage.DB, table storage.Table) (err error) {
		lacking, err = file.Stored.Lacks(table, keys)
		return err
	})
	return slices.Clone(lacking), err
}

func (s storedRows) Keys(after string, most int) (keys []string, err error) {
	err = s.ask(func(file *storage.DB, table storage.Table) (err error) {
		keys, err = file.Stored.Keys(table, after, most)
		return err
	})
	return keys, err
}
