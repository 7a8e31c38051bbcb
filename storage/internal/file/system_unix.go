//go:build unix

package file

import "golang.org/x/sys/unix"

const (
	locklessVFS       = "unix-none"
	errDiskFull       = unix.ENOSPC
	mayRead, mayWrite = unix.R_OK, unix.W_OK
)

func may(path string, right uint32) bool { return unix.Access(path, right) == nil }
