package sqlite_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func goSays(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil {
		t.Fatalf("go %s: %v", args, err)
	}
	return strings.TrimSpace(string(out))
}

var constantName, functionName = regexp.MustCompile(`\bSQLITE_\w+`), regexp.MustCompile(`\b(sqlite3_\w+)\(`)

// besideRealHeader is C that compiles only if the real header has each of our functions, with the
// same prototype, and each of our constants, with the same value.
func besideRealHeader(ours string) string {
	var c strings.Builder
	c.WriteString("#include \"sqlite3-binding.h\"\n")
	for _, match := range functionName.FindAllStringSubmatch(ours, -1) {
		fmt.Fprintf(&c, "_Static_assert(sizeof &%s, \"\");\n", match[1])
	}
	c.WriteString(constantName.ReplaceAllString(ours, "OUR_$0"))
	for _, name := range constantName.FindAllString(ours, -1) {
		fmt.Fprintf(&c, "_Static_assert((long long)OUR_%s == (long long)%[1]s, \"%[1]s differs\");\n", name)
	}
	return c.String()
}

func TestOurDeclarationsAreThoseOfTheDriversHeader(t *testing.T) {
	header, err := os.ReadFile("sqlite.h")
	if err != nil {
		t.Fatal(err)
	}
	driver := goSays(t, "list", "-f", "{{.Dir}}", "github.com/mattn/go-sqlite3")
	cc := append(strings.Fields(goSays(t, "env", "CC")), "-fsyntax-only", "-Werror=strict-prototypes", "-I", driver, "-x", "c", "-")
	compile := func(ours string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), cc[0], cc[1:]...)
		command.Stdin = strings.NewReader(besideRealHeader(ours))
		return command.CombinedOutput()
	}
	if out, err := compile(string(header)); err != nil {
		t.Fatalf("sqlite.h differs from %s: %v\n%s", filepath.Join(driver, "sqlite3-binding.h"), err, out)
	}
	for _, mistake := range []struct{ right, wrong, named string }{
		{"SQLITE_ROW = 100", "SQLITE_ROW = 102", "SQLITE_ROW differs"},
		{"SQLITE_TEXT, SQLITE_BLOB", "SQLITE_BLOB, SQLITE_TEXT", "SQLITE_TEXT differs"},
		{"SQLITE_STATIC 0", "SQLITE_STATIC -1", "SQLITE_STATIC differs"},
		{"SQLITE_NOMEM", "SQLITE_NO_MEMORY", "SQLITE_NO_MEMORY"},
		{"long long sqlite3_value_int64", "int sqlite3_value_int64", "sqlite3_value_int64"},
		{"int, double)", "int, float)", "sqlite3_bind_double"},
		{"sqlite3_step(", "sqlite3_stride(", "sqlite3_stride"},
	} {
		out, err := compile(strings.Replace(string(header), mistake.right, mistake.wrong, 1))
		if err == nil || !strings.Contains(string(out), mistake.named) {
			t.Errorf("the check misses %q: %v\n%s", mistake.wrong, err, out)
		}
	}
}
