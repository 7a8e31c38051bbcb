package file

// compareWithLog serves format 1, whose only counts are in the line that ends a pass.
// A later pass that did not end may have removed rows, but never all.
func compareWithLog(conn *Conn, f *Finding) error {
	var held int64
	var isLatest bool
	err := conn.Scan(`SELECT CAST(replace(substr(message, instr(message, 'holds ') + 6), ',', '') AS INTEGER),
			NOT EXISTS (SELECT 1 FROM _logs later WHERE rowid > l.rowid AND stream = ?1 AND message = 'started')
		FROM (SELECT rowid, message FROM _logs WHERE stream = ?1 AND message GLOB 'finished: read * rows, table holds *' ORDER BY rowid DESC LIMIT 1) l`,
		[]any{f.Name}, &held, &isLatest)
	if f.Present < held && (isLatest || f.Present == 0) {
		f.Rows = held
		f.Edit = f.rowEdit(f.Ends)
	}
	return err
}
