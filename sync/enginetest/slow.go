package enginetest

import "testing"

// Slow leaves a test out of the quick loop, `go test -short`.
func Slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
