package importer

import (
	"cmp"
	"sync"

	"tapdeck/sources/row"
	"tapdeck/storage"
)

// stager has SQLite store one batch of rows while the next is filled.
type stager struct {
	*worker[storage.ImportRows]
	stage   *storage.Stage
	columns []row.Column
	stop    func() error
}

func startStager(dbPath string, columns []row.Column) (*stager, error) {
	stage, err := storage.NewStage(dbPath)
	if err != nil {
		return nil, err
	}
	s := &stager{worker: startWorker(stage.Add), stage: stage, columns: columns}
	s.stop = sync.OnceValue(s.worker.finish)
	s.batch.Reset(columns)
	return s, nil
}

func (s *stager) endRow() error {
	if s.batch.EndRow(); s.batch.Size() < batchBytes {
		return nil
	}
	return s.flush()
}

func (s *stager) flush() (err error) {
	if size := s.batch.Size(); size > 0 {
		err = s.send(size)
	}
	s.batch.Reset(s.columns)
	return err
}

// finish leaves all rows in the stage.
func (s *stager) finish() error { return cmp.Or(s.flush(), s.stop()) }

func (s *stager) close() {
	_ = s.stop()
	s.stage.Close()
}
