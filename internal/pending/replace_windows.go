package pending

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Rename puts one file in the place of another. Windows refuses that while either is
// open, so it waits a little for a virus scanner or an indexer to let go.
func Rename(from, to string) error {
	const patience, pause = 2 * time.Second, 50 * time.Millisecond
	for began := time.Now(); ; time.Sleep(pause) {
		err := os.Rename(from, to)
		if !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		if time.Since(began) > patience {
			return fmt.Errorf("%s is read-only or open in another program, such as Excel: %w", to, errors.Unwrap(err))
		}
	}
}

// CopyPermissions copies an access list that was set apart from the folder's. Any other is inherited anyway.
func CopyPermissions(from, to string) {
	old, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return
	}
	control, _, _ := old.Control()
	if list, _, err := old.DACL(); err == nil && control&windows.SE_DACL_PROTECTED != 0 {
		_ = windows.SetNamedSecurityInfo(to, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, list, nil)
	}
}
