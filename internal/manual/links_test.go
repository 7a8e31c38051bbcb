package manual_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func proseOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return fenced.ReplaceAllString(string(text), "")
}

// anchorsOf spells a page's headings as GitHub does in links.
func anchorsOf(prose string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

func pagesIn(t *testing.T, folder string) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(folder, "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages in %s: %v", folder, err)
	}
	return pages
}

func TestEveryLinkResolves(t *testing.T) {
	t.Chdir("../..")
	for _, page := range append(pagesIn(t, "."), pagesIn(t, "docs")...) {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(proseOf(t, page), ""), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: no such file", page, found[1])
			} else if anchor != "" && !slices.Contains(anchorsOf(proseOf(t, target)), anchor) {
				t.Errorf("%s links to %s: no such heading", page, found[1])
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	t.Chdir("../../docs")
	index := proseOf(t, "README.md")
	for _, page := range pagesIn(t, ".") {
		if page != "README.md" && !strings.Contains(index, "]("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
