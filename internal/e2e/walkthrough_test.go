//go:build unix

package e2e_test

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n\\$ tapdeck ([^\n]*)\n(.*?)```")
	// The demo's story moves with today's date, and its figures with it. A lone 0 is not among them.
	movingFigure = regexp.MustCompile(`[0-9]*[1-9][0-9,:TZ-]*|January|February|March|April|May|June|July|August|September|October|November|December`)
)

func shapeOf(output string) string {
	lines := strings.Split(movingFigure.ReplaceAllString(output, "#"), "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

// TestTheWalkthrough runs the page's commands in order. Each line that it shows must be printed; … stands for any text.
func TestTheWalkthrough(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/walkthrough.md")
	must(t, err)
	steps := consoleBlock.FindAllStringSubmatch(string(page), -1)
	if prompts := strings.Count(string(page), "\n$ "); len(steps) != prompts {
		t.Fatalf("the page has %d commands, but only %d open a console block", prompts, len(steps))
	}
	dir := t.TempDir()
	for _, step := range steps {
		words := csv.NewReader(strings.NewReader(step[1]))
		words.Comma = ' '
		args, err := words.Read()
		must(t, err)
		output, err := command(t, dir, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("tapdeck %s: %v\n%s", step[1], err, output)
		}
		for line := range strings.Lines(step[2]) {
			pattern := strings.ReplaceAll(regexp.QuoteMeta(shapeOf(strings.TrimSpace(line))), "…", ".*")
			if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(shapeOf(string(output))) {
				t.Errorf("tapdeck %s does not print\n%sbut\n%s", step[1], line, output)
			}
		}
	}
	report, err := os.ReadFile(filepath.Join(dir, "report.html"))
	must(t, err)
	enginetest.WantWords(t, string(report), "Trial nurture 2", "against")
}
