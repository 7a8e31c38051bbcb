//go:build unix

package e2e_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// typedCSV has ids, names, emails, amounts, dates, times, booleans and quoted text, over and over across its width.
func typedCSV(b *testing.B, path string, rows, width int) {
	random := rand.New(rand.NewPCG(5, 5))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	values := []func() string{
		func() string { return fmt.Sprint(random.IntN(1e6)) },
		func() string { return pick("Ana ", "Émile ", "Hiro ", "Oliver ") + pick("Smith", "Müller", "Okafor") },
		func() string { return fmt.Sprintf("user%d@example.com", random.IntN(1e6)) },
		func() string { return pick("", "1", "25", "730") + pick("0.99", "4.50", "9") },
		func() string { return someTime(random)[:10] },
		func() string { return someTime(random) },
		func() string { return pick("true", "false") },
		func() string { return pick("Acme", `"Globex, Inc."`, `"The ""Best"" Co"`, "") },
	}
	prepared(b, path, func(out *bufio.Writer) {
		fields := make([]string, width)
		for n := range rows + 1 {
			for i := range fields {
				if fields[i] = values[i%len(values)](); n == 0 {
					fields[i] = fmt.Sprint("field", i)
				}
			}
			_, _ = out.WriteString(strings.Join(fields, ",") + "\n")
		}
	})
}

func (w *workbench) importFile(name string, rows int) func() spent {
	return func() spent {
		w.reset("tapdeck.db")
		s := timed(w.B, command(w, w.dir, "import", name, "--table", "mine", "--db", "tapdeck.db"))
		if _, count := enginetest.Query(w, w.path("tapdeck.db"), "SELECT count(*) FROM mine"); count[0][0] != int64(rows) {
			w.Fatalf("%v rows arrived, of %d", count[0][0], rows)
		}
		return s
	}
}

// BenchmarkImport races the shell's .import, into a new file and into one that has a table.
func BenchmarkImport(b *testing.B) {
	for _, size := range []struct{ width, times int }{{8, 1}, {12, 1}, {30, 1}, {12, 10}} {
		for _, into := range []string{"new", "existing"} {
			b.Run(fmt.Sprintf("%s/%d/x%d", into, size.width, size.times), func(b *testing.B) {
				w, rows := newWorkbench(b), 300_000*size.times
				typedCSV(b, w.path("list.csv"), rows, size.width)
				if into == "existing" {
					typedCSV(b, w.path("other.csv"), 1000, size.width)
					w.start = w.path("start.db")
					timed(b, command(b, w.dir, "import", "other.csv", "--db", w.start))
				}
				race(b, rows, w.importFile("list.csv", rows), w.shell(".import --csv list.csv mine"))
			})
		}
	}
}

// BenchmarkWorkbookIn races calamine, which only reads the cells. $PYTHON needs python-calamine.
func BenchmarkWorkbookIn(b *testing.B) {
	const rows = 100_000
	python := func(script string) *exec.Cmd {
		return exec.CommandContext(b.Context(), os.Getenv("PYTHON"), "-c", "import python_calamine as c; "+script)
	}
	if python("").Run() != nil {
		b.Skip("$PYTHON does not have python-calamine")
	}
	w := newWorkbench(b)
	typedCSV(b, w.path("list.csv"), rows, 12)
	timed(b, command(b, w.dir, "import", "list.csv", "--db", "list.db"))
	timed(b, command(b, w.dir, "query", "SELECT * FROM list", "--db", "list.db", "--output", "list.xlsx"))
	race(b, rows, w.importFile("list.xlsx", rows), func() spent {
		return timed(b, python(fmt.Sprintf("c.CalamineWorkbook.from_path(%q).get_sheet_by_index(0)", w.path("list.xlsx"))))
	})
}
