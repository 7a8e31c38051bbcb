package storage

import "tapdeck/storage/internal/file"

var (
	// ErrUnavailable is wrapped by the errors of a file that is the right one but busy or out of room.
	ErrUnavailable = file.ErrUnavailable
	// ErrAnotherWriter is wrapped, beside ErrUnavailable, while another tapdeck writes to the file.
	ErrAnotherWriter = file.ErrAnotherWriter
	// ErrForeign is wrapped by the error for a file that is not tapdeck's.
	ErrForeign = file.ErrForeign
)
