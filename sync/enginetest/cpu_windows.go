package enginetest

import (
	"time"

	"golang.org/x/sys/windows"
)

func cpuUsed() (time.Duration, error) {
	var created, ended, kernel, user windows.Filetime
	err := windows.GetProcessTimes(windows.CurrentProcess(), &created, &ended, &kernel, &user)
	span := func(t windows.Filetime) time.Duration {
		return (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)) * 100 * time.Nanosecond
	}
	return span(kernel) + span(user), err
}
