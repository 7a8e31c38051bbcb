package singer

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// startGroup starts a tap in a job, which its children cannot leave and which ends with us. end kills those that are left.
func startGroup(_ *slog.Logger, cmd *exec.Cmd) (end func(), err error) {
	// It is suspended until it is in the job, and in a group of its own so that ctrl+c reaches only us.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	// Python would use the local code page. A value of the user's comes later, and wins.
	cmd.Env = append([]string{"PYTHONUTF8=1"}, os.Environ()...)
	if err := quoteForScript(cmd); err != nil {
		return nil, err
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	end = func() { _ = windows.CloseHandle(job) }
	cmd.Cancel = func() error { return windows.TerminateJobObject(job, 1) }
	if err := cmd.Start(); err != nil {
		end()
		return nil, err
	}
	var joined error
	err = cmd.Process.WithHandle(func(process uintptr) { joined = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	err = errors.Join(err, joined)
	if err == nil {
		err = resume(uint32(cmd.Process.Pid))
	}
	if err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		end()
		return nil, err
	}
	return end, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	// The call takes a bare address, so the limits must not be on a stack, which may move.
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&killOnClose)), uint32(unsafe.Sizeof(killOnClose))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

var killOnClose = windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{
	BasicLimitInformation: windows.JOBOBJECT_BASIC_LIMIT_INFORMATION{LimitFlags: windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE},
}

// resume has to search for the process's thread, because os/exec does not keep it.
func resume(process uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID != process {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err != nil {
			return err
		}
		suspensions, err := windows.ResumeThread(thread)
		// One that was running is not the tap's own, but such as a virus scanner's.
		_ = windows.CloseHandle(thread)
		if err != nil || suspensions > 0 {
			return err
		}
	}
	return err
}

// removeIfKilled leaves the folder to the next run.
func removeIfKilled(*slog.Logger, string) (dismiss func()) { return func() {} }
