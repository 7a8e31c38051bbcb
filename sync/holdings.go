package sync

import (
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// holdings implements sources.Holdings. The sink must be a Keeper.
type holdings struct {
	writer *commit.Writer
	table  storage.Table
}

func (h holdings) ask(question func(commit.File, storage.Table) error) error {
	return h.writer.CommitAlone(func(commit.Sink) error { return question(h.writer.File, h.table) })
}

func (h holdings) census(scope row.Scope) (c sources.RowCount, err error) {
	err = h.ask(func(file commit.File, table storage.Table) (err error) {
		c, err = file.Count(table, scope)
		return err
	})
	return c, err
}

func (h holdings) Rows(scope row.Scope) (int64, error) {
	c, err := h.census(scope)
	return c.Rows, err
}

func (h holdings) Lacks(keys []string) (lacking []string, err error) {
	err = h.ask(func(file commit.File, table storage.Table) (err error) {
		lacking, err = file.Lacks(table, keys)
		return err
	})
	return slices.Clone(lacking), err
}

func (h holdings) Keys(after string, most int) (keys []string, err error) {
	err = h.ask(func(file commit.File, table storage.Table) (err error) {
		keys, err = file.Keys(table, after, most)
		return err
	})
	return keys, err
}
