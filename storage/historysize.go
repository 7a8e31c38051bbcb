package storage

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// HistorySize is what the file keeps of a table's past. Its JSON is that of `status --json`.
type HistorySize struct {
	Table    string `json:"table"`
	Versions int64  `json:"versions"`
	// Bytes is an estimate of the values' size.
	Bytes int64 `json:"bytes"`
	// Since is the earliest time at which the table can be read, or zero before its first complete pass.
	Since time.Time `json:"since,omitzero"`
}

func historySizes(conn *file.Conn) (sizes map[string]HistorySize, err error) {
	sizes = map[string]HistorySize{}
	records, _ := file.StoredRecords(conn, "1") // Format 1 has none.
	for name, r := range records {
		if r.Layout.Versions != "" && err == nil {
			sizes[name], err = sizeOfVersions(conn, r)
		}
	}
	return sizes, err
}

// sizeOfVersions measures a sample from all over the table, so that it takes no longer than counting.
func sizeOfVersions(conn *file.Conn, r *file.Record) (size HistorySize, err error) {
	const sampled = 500
	versions := r.Layout.Versions
	found, err := file.StructureOf(conn, versions)
	if err != nil || len(found.Columns) == 0 || found.WithoutRowid {
		return size, err
	}
	size.Table = versions
	if size.Versions, err = conn.Count(versions); err != nil {
		return size, err
	}
	lengths, averages := make([]string, len(found.Columns)), make([]any, len(found.Columns))
	for i, c := range found.Columns {
		lengths[i], averages[i] = fmt.Sprintf("total(octet_length(%s)) / max(count(*), 1)", sqltext.Quote(c.Name)), new(float64)
	}
	err = conn.Scan(fmt.Sprintf(`WITH RECURSIVE _step (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM _step WHERE n < %d),
		_ends (low, high) AS (SELECT (SELECT min(_rowid_) FROM %s), (SELECT max(_rowid_) FROM %[2]s))
		SELECT %s FROM %[2]s WHERE _rowid_ IN (SELECT (SELECT min(_rowid_) FROM %[2]s WHERE _rowid_ >= low + (high - low) * n / %[1]d) FROM _step, _ends)`,
		sampled, sqltext.Quote(versions), strings.Join(lengths, ", ")), nil, averages...)
	for _, average := range averages {
		size.Bytes += int64(*average.(*float64) * float64(size.Versions))
	}
	if edit, editErr := file.VersionsEdit(conn, r); edit != "" || editErr != nil {
		return size, errors.Join(err, editErr)
	}
	since, _ := file.Scalar[string](conn, "SELECT since FROM _history WHERE table_name = ?", r.Name) // It may have been dropped by hand.
	size.Since, _ = row.ParseTime([]byte(since))
	return size, err
}
