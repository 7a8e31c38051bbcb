package file

// clearedMemory is a fact of no source. While it is there, the file's free space may hold values that are excluded.
const clearedMemory = "_cleared"

// NoteCleared records that the file needs rewriting.
func NoteCleared(conn *Conn) error {
	return conn.Exec("REPLACE INTO _memory (source, key, value) VALUES ('', ?, 'true')", clearedMemory)
}

// HasCleared reports whether it does. A file without `_memory` cannot say so.
func HasCleared(conn *Conn) bool {
	noted, _ := Scalar[bool](conn, "SELECT 1 FROM _memory WHERE source = '' AND key = ?", clearedMemory)
	return noted
}

// NoteErased records that it has been rewritten.
func NoteErased(conn *Conn) error {
	return conn.Exec("DELETE FROM _memory WHERE source = '' AND key = ?", clearedMemory)
}
