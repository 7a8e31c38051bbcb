package storage

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
)

// partBytes is about how much a staged table holds. One is copied in a step, which a turn cannot cut short.
const partBytes = 8 << 20

const stageSettings = "PRAGMA temp_store = FILE; PRAGMA temp.page_size = 16384; PRAGMA temp.cache_size = -2048; PRAGMA temp.journal_mode = OFF;"

// ImportRows are rows to be staged. Each is given a value for every column, from the left.
type ImportRows struct {
	bindings sqlite.Bindings
	// columns are those that the rows are for. Their types may change from one batch to the next, if no stored value does.
	columns []row.Column
	given   uint16
	values  int
}

// Reset drops the rows, and keeps their memory.
func (r *ImportRows) Reset(columns []row.Column) {
	r.bindings.Reset(r.bindings.Bytes[:0])
	r.columns, r.given, r.values = columns, 0, 0
}

func (r *ImportRows) next() uint16 {
	r.given++
	return sqlite.SharedParameter + r.given
}

// Null adds a value.
func (r *ImportRows) Null() { r.given++ }

// Int adds a value.
func (r *ImportRows) Int(n int64) { r.bindings.Int(r.next(), n) }

// Float adds a value.
func (r *ImportRows) Float(n float64) { r.bindings.Float(r.next(), int64(math.Float64bits(n))) }

// Text adds a value.
func (r *ImportRows) Text(text string) {
	r.bindings.Text(r.next(), len(r.bindings.Bytes), len(text))
	r.bindings.Bytes = append(r.bindings.Bytes, text...)
}

// TextBytes is Text, and keeps no reference to text.
func (r *ImportRows) TextBytes(text []byte) {
	r.bindings.Text(r.next(), len(r.bindings.Bytes), len(text))
	r.bindings.Bytes = append(r.bindings.Bytes, text...)
}

// EndRow starts the next row.
func (r *ImportRows) EndRow() {
	r.bindings.EndRow()
	r.given, r.values = 0, r.values+len(r.columns)
}

// Size is roughly the bytes that the rows take.
func (r *ImportRows) Size() int { return len(r.bindings.Bytes) + 8*r.values }

// Stage holds an import's rows in a temporary database, which takes no lock on the file and which no kill leaves behind.
// They are in several tables, because SQLite copies a whole table without decoding its rows.
type Stage struct {
	conn *file.Conn
	// opened is the file as it was found. created means that it was not there, and is still to be removed if it stays empty.
	opened  os.FileInfo
	created bool
	loader  sqlite.Loader
	parts   int
	// columns and size are the latest part's.
	columns []row.Column
	size    int
}

// NewStage is for an import into the file, which need not exist. The caller closes it.
func NewStage(path string) (*Stage, error) {
	_, err := os.Lstat(path)
	s := &Stage{conn: &file.Conn{Path: path}, created: errors.Is(err, os.ErrNotExist)}
	if err = createPrivate(path); err == nil {
		s.opened, err = os.Stat(path)
	}
	if err == nil {
		err = s.conn.Connect(importConnection)
	}
	if err == nil {
		err = s.conn.Exec(stageSettings)
	}
	if err != nil {
		s.Close()
		return nil, s.conn.Explain(err)
	}
	return s, nil
}

// Close drops the rows, and leaves no file where nothing was imported.
func (s *Stage) Close() {
	s.loader.Close()
	_ = s.conn.Close()
	if path := s.conn.Path; s.created && holdsNothing(path) {
		// A file gets its first bytes under this lock.
		if lock, err := file.LockForWriting(path); err == nil {
			if holdsNothing(path) {
				_ = os.Remove(path)
			}
			_ = lock.Release()
		}
	}
}

// Add stores the rows below the earlier ones.
func (s *Stage) Add(rows *ImportRows) error {
	if s.size >= partBytes || !slices.Equal(s.columns, rows.columns) {
		if err := s.startPart(rows.columns); err != nil {
			return s.conn.Explain(err)
		}
	}
	s.size += rows.Size()
	_, err := s.loader.Load(&rows.bindings, "")
	return s.conn.Explain(err)
}

func partName(n int) string { return fmt.Sprint("temp._staged_", n) }

func (s *Stage) startPart(columns []row.Column) (err error) {
	name, width := partName(s.parts), len(columns)
	if err := s.endPart(); err != nil {
		return err
	}
	if err := errors.Join(s.conn.Exec("BEGIN"), Import{Columns: columns}.create(s.conn, name)); err != nil {
		return err
	}
	s.parts, s.columns, s.size = s.parts+1, columns, 0
	rest := strings.Repeat(", ?", width-1) + ")"
	one := fmt.Sprintf("INSERT OR FAIL INTO %s VALUES (?%d%s", name, sqlite.SharedParameter+1, rest)
	s.loader.Stride, s.loader.ManyRows = width, manyRows
	if s.loader.One, _, err = s.conn.Direct.Prepare(one); err == nil && width <= widestOfMany {
		s.loader.Many, _, err = s.conn.Direct.Prepare(one + strings.Repeat(", (?"+rest, manyRows-1))
	}
	return err
}

func (s *Stage) endPart() error {
	if s.loader.Close(); !s.conn.Direct.InTransaction() {
		return nil
	}
	return s.conn.Exec("COMMIT")
}

// finish makes the file ours. If another has taken its name since the stage was opened, the rows follow the name.
func (s *Stage) finish() error {
	if err := s.endPart(); err != nil {
		return err
	}
	named, err := NewStage(s.conn.Path)
	if err != nil {
		return err
	}
	defer named.Close()
	if err := makeOurs(named.conn); err != nil {
		return err
	}
	// Now that the file is not empty, no other import removes it.
	switch now, err := os.Stat(s.conn.Path); {
	case err != nil || os.SameFile(now, s.opened):
		return err
	case !os.SameFile(now, named.opened):
		return s.finish()
	}
	s.conn, named.conn = named.conn, s.conn
	return copyStaged(named.conn, s.conn)
}

func copyStaged(from, to *file.Conn) error {
	return from.SQL.Raw(func(source any) error {
		return to.SQL.Raw(func(target any) error {
			backup, err := target.(*sqlite3.SQLiteConn).Backup("temp", source.(*sqlite3.SQLiteConn), "temp")
			if err != nil {
				return err
			}
			_, err = backup.Step(-1)
			return errors.Join(err, backup.Finish())
		})
	})
}
