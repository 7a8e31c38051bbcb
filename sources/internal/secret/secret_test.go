package secret_test

import (
	"testing"

	"tapdeck/sources/internal/secret"
)

func TestEverySpellingOfASecretIsScrubbed(t *testing.T) {
	var set secret.Set
	for _, s := range []string{"x", "top/", "top/ <1\nline2"} {
		set.Add(s)
	}
	for _, spelling := range []string{
		"top/ <1\nline2", "top/ <1", "line2", "top%2F+%3C1%0Aline2", "top%2F%20%3C1%0Aline2",
		"top/ &lt;1\nline2", `top/ <1\nline2`, `top\/ <1\nline2`, `top/ \u003c1\nline2`,
	} {
		if got := set.Scrub("x=" + spelling + "."); got != "x=REDACTED." {
			t.Errorf("%q became %q", spelling, got)
		}
	}
}
