//go:build unix

package e2e_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"
)

var kills = flag.Int("kills", 40, "how many kills the Kills tests share among them")

const (
	fileName = "tapdeck.db"
	logName  = fileName + "-wal"
	// partialOutput is where an output waits until it is complete.
	partialOutput = ".tapdeck-partial-*"
)

// untilTheNextRun is all that a killed run may leave: SQLite's side files, locks, and an output under its hidden name.
var untilTheNextRun = regexp.MustCompile(`^(tapdeck\.db(-wal|-shm|-journal|-lock|_import_\w+)?|\.tapdeck-partial-.*)$`)

// trial is a command that is killed at random moments, each time with the folder as it was at first or as the last kill left it.
type trial struct {
	dir  string
	args []string
	// percent is its share of the kills.
	percent int
	// cues are patterns of names. A kill comes some time after one of them has changed, and so after the start-up.
	cues []string
	// resumes means that a rerun carries on, so that kills soon after the first cue reach all of the work between them.
	resumes bool
	// stall, if set, holds a first run for so long once it writes to the file.
	stall time.Duration
	// afterKill checks a copy of the file, so that the next run meets the original as it was left. It names the stage that the work had reached.
	// logged means that something was written to the WAL, committed or not.
	afterKill func(file string, logged bool) (stage string)
	// stages must each be hit, whatever number of kills that takes.
	stages []string
	// afterEnd checks the folder once a run has ended by itself.
	afterEnd func()
	// mayKeep is a harmless file that can outlast that run.
	mayKeep string
}

func (tr trial) run(t *testing.T) {
	const spareRuns = 500
	first, copies := readFolder(t, tr.dir), t.TempDir()
	share, hits, killed := max(*kills*tr.percent/100, 1), map[string]int{}, 0
	missed := func(stage string) bool { return hits[stage] == 0 }
	// How long a whole run takes from each cue depends on the machine's load, so each that ends by itself measures it anew.
	spans := map[string]time.Duration{}
	for runs, fresh := 0, true; !fresh || killed < share || slices.ContainsFunc(tr.stages, missed); runs++ {
		if runs > 5*share+spareRuns {
			t.Fatalf("the kills landed in %v, and must also in %q", hits, tr.stages)
		}
		cue := tr.cues[rand.IntN(len(tr.cues))]
		if took, wasKilled := tr.attempt(t, cue, tr.aim(cue, spans[cue], fresh), fresh); wasKilled {
			killed, fresh, spans[cue] = killed+1, false, spans[cue]*21/20
			left := readFolder(t, tr.dir)
			for name, content := range left {
				// A spool has a name for an instant, before anything is in it.
				if _, known := first[name]; !known && len(content) > 0 && !untilTheNextRun.MatchString(name) {
					t.Errorf("the kill left %s", name)
				}
			}
			if first[fileName] == nil && left[fileName] == nil {
				left[fileName] = []byte{} // The kill came before the file was made.
			}
			writeFolder(t, copies, left)
			wantIntact(t, filepath.Join(copies, fileName))
			hits[tr.afterKill(filepath.Join(copies, fileName), len(left[logName]) > 0)]++
		} else {
			if fresh || spans[cue] == 0 {
				spans[cue] = took
			}
			for name := range readFolder(t, tr.dir) {
				if _, known := first[name]; !known && name != fileName && name != tr.mayKeep {
					t.Errorf("%s is still there", name)
				}
			}
			wantIntact(t, filepath.Join(tr.dir, fileName))
			tr.afterEnd()
			writeFolder(t, tr.dir, first)
			fresh = true
		}
		if t.Failed() {
			t.Fatalf("after %d kills, in %v", killed, hits)
		}
	}
	t.Logf("%d kills, in %v", killed, hits)
}

// aim picks the time from a cue to the kill. It leaves alone a run that is to measure the span, and some reruns.
func (tr trial) aim(cue string, span time.Duration, fresh bool) time.Duration {
	const never = time.Hour
	switch {
	case span == 0, !fresh && rand.IntN(10) == 0:
		return never
	case tr.resumes && cue == tr.cues[0]:
		return rand.N(span) / 4
	case !fresh && rand.IntN(3) == 0:
		return never
	case rand.IntN(2) == 0: // Some stages are over soon after their cue.
		return rand.N(rand.N(span)+1) / 2
	default:
		return rand.N(span)
	}
}

// attempt runs the command, and kills it if it is still running so long after the cue. took counts from the cue.
func (tr trial) attempt(t *testing.T, cue string, delay time.Duration, fresh bool) (took time.Duration, killed bool) {
	cmd, ended := command(t, tr.dir, tr.args...), make(chan struct{})
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr = &said, &said
	awaitWrite, awaitCue := watch(tr.dir, logName, ended), watch(tr.dir, cue, ended)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	if fresh && tr.stall > 0 && awaitWrite() {
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		time.Sleep(tr.stall)
		_ = cmd.Process.Signal(syscall.SIGCONT)
	}
	if awaitCue() {
		cued := time.Now()
		// A timer that has to wait at all may take a millisecond.
		defer time.AfterFunc(delay.Truncate(time.Millisecond), func() { _ = cmd.Process.Kill() }).Stop()
		<-ended
		took = time.Since(cued)
	}
	killed = cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	if !killed && !cmd.ProcessState.Success() {
		t.Fatalf("%v ended with %s:\n%s", tr.args, cmd.ProcessState, said.Bytes()[max(said.Len()-3000, 0):])
	}
	return took, killed
}

// watch returns a wait for the matching files to change from now, which is false if the run ends first. An empty log is no change.
func watch(dir, pattern string, ended <-chan struct{}) func() bool {
	look := func() (sight string) {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && (info.Size() > 0 || pattern != logName) {
				sight += fmt.Sprint(path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return sight
	}
	before := look()
	return func() bool {
		for cmp.Or(look(), before) == before {
			select {
			case <-ended:
				return false
			case <-time.After(500 * time.Microsecond):
			}
		}
		return true
	}
}

func readFolder(t *testing.T, dir string) map[string][]byte {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string][]byte{}
	for _, entry := range entries {
		files[entry.Name()], err = os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
	}
	return files
}

// writeFolder leaves nothing else in the folder.
func writeFolder(t *testing.T, dir string, files map[string][]byte) {
	must(t, cmp.Or(os.RemoveAll(dir), os.Mkdir(dir, 0o700)))
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
}
