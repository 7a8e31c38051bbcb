package file

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

const (
	locklessVFS = "win32-none"
	errDiskFull = windows.ERROR_DISK_FULL
	// For a folder, the right to write data is that to add a file.
	mayRead, mayWrite = windows.FILE_READ_DATA, windows.FILE_WRITE_DATA
)

// may asks by opening, which on Windows leaves SQLite's locks as they are.
func may(path string, right uint32) bool {
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	handle, err := windows.CreateFile(name, right, shared, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, windows.ERROR_WRITE_PROTECT)
}
