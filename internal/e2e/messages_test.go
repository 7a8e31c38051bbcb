//go:build unix

package e2e_test

import "testing"

func TestAtATerminalAnErrorIsPlainUnlessAProgramMayReadIt(t *testing.T) {
	for lead, args := range map[string][]string{
		"Error: unknown command":            {"snyc"},
		"CRITICAL there is no tapdeck.yaml": {"tap"},
		`{"level":"CRITICAL"`:               {"sync", "--log-format", "json"},
	} {
		s := startOnTerminal(t, t.TempDir(), args...)
		s.await(lead)
		_ = s.cmd.Wait()
		if s.cmd.ProcessState.ExitCode() != 2 {
			t.Errorf("%v: %v", args, s.cmd.ProcessState)
		}
	}
}
