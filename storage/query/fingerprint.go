package query

import (
	"fmt"
	"os"
	"path/filepath"

	"tapdeck/storage/internal/file"
)

// Fingerprint is the same at two moments only if the table's definition and every byte of its rows are,
// whichever program wrote to the file in between. It is "" if that cannot be told without reading the rows.
func (d *Dump) Fingerprint(t DumpTable) string {
	conn := d.reader.conn
	info, ok := d.wholeFile()
	if !ok || !t.HasRowids {
		return ""
	}
	var root uint32
	var definition string
	// A generated column has values that are in no page.
	err := conn.Scan(`SELECT rootpage, sql FROM main.sqlite_schema WHERE type = 'table' AND name = ?1
		AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(?1, 'main') WHERE hidden)`, []any{t.Name}, &root, &definition)
	if err != nil || root == 0 {
		return ""
	}
	pages, err := file.ReadPages(d.file, info.Size())
	if err != nil {
		return ""
	}
	sum, err := pages.HashTable(root)
	if err != nil || conn.Undisturbed() != nil {
		return ""
	}
	return fmt.Sprintf("%x %s", sum.Bytes(), definition)
}

// wholeFile reports that the dump's moment is all in the database file, and none of it in the log.
// It then stays so, as SQLite copies no later commit into a file that a reader needs as it is.
func (d *Dump) wholeFile() (os.FileInfo, bool) {
	path, err := filepath.EvalSymlinks(d.reader.conn.Path)
	if err != nil {
		return nil, false
	}
	log, err := os.Stat(path + "-wal")
	if !os.IsNotExist(err) && (err != nil || log.Size() > 0) {
		return nil, false
	}
	return d.sameFile()
}

// sameFile reports that no other file has taken the path since before SQLite opened it.
func (d *Dump) sameFile() (os.FileInfo, bool) {
	opened, err := d.file.Stat()
	now, nowErr := os.Stat(d.reader.conn.Path)
	return opened, err == nil && nowErr == nil && os.SameFile(opened, now)
}
