package dashboard_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/html"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/storage/answers"
	"tapdeck/storage/dashboard"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

const (
	markup   = `</text></svg><script>x()</script><img src=/x>&amp;"`
	inPeriod = " FROM sales WHERE at >= :from AND at < :to"
)

var salesRecipe = recipes.Recipe{Name: "sales", Title: "Sales " + markup, SQL: `-- What was sold. ` + markup + `
-- keys: shop_id
-- chart: units
-- totals: SELECT sum(units) AS units, avg(units > 100) AS large_rate, count(*) AS "<i>""n"` + inPeriod + `
SELECT shop, sum(units) AS units, avg(units > 100) AS large_rate, 1e9 AS a, 1e9 AS b, 1e9 AS c, 1e9 AS d, shop_id` + inPeriod + ` GROUP BY shop_id ORDER BY 2 DESC`}

// pageRequest is for December, in which shop n sold 100n units on day n. November had half of that.
func pageRequest(t *testing.T, book ...recipes.Recipe) dashboard.Request {
	t.Helper()
	dir, now := t.TempDir(), time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)
	path := filepath.Join(dir, "shop.db")
	db, err := sql.Open("sqlite3", path)
	if err == nil {
		_, err = db.ExecContext(t.Context(), `CREATE TABLE sales AS WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 12)
			SELECT iif(n = 12, ?, iif(n = 11, printf('%.200c', 'W'), 'Shop ' || n)) AS shop, 'opaque' || n AS shop_id, column2 * n AS units,
				printf('2026-%d-%02dT12:00:00.000Z', column1, n) AS at FROM s, (VALUES (11, 50), (12, 100))`, markup)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return dashboard.Request{
		File: answers.File{Path: path, Now: now}, Recipes: book, Period: period.Month.Around(now, time.UTC).Step(-1),
		Output: filepath.Join(dir, "out.html"), Inputs: query.Inputs{Databases: []string{path}},
	}
}

func savedPage(t *testing.T, r dashboard.Request) string {
	t.Helper()
	if _, err := dashboard.Save(t.Context(), r); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(r.Output)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// textsOf gives the text of each element with a tag.
func textsOf(t *testing.T, page, tag string) (texts []string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for element := range root.Descendants() {
		if element.Type != html.ElementNode || element.Data != tag {
			continue
		}
		var words []string
		for n := range element.Descendants() {
			if n.Type == html.TextNode {
				words = append(words, strings.Fields(n.Data)...)
			}
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return texts
}

func TestThePageHasFiguresChangesChartsAndRows(t *testing.T) {
	page := savedPage(t, pageRequest(t, salesRecipe))
	text := textsOf(t, page, "body")[0]
	enginetest.WantWords(t, text, "December 2026", "Compared with November 2026", "Units 7,800 +100.0% from 3,900", "Large rate 91.7% +8.3 pts from 83.3%",
		"Units by day", "Units, highest 6 of 12", "Shop 10 1,000 100.0%", "Shop 1 100 0.0%", "First 10 of 12 rows", "What was sold.")
	enginetest.WantWords(t, strings.Join(textsOf(t, page, "text"), "|"), "1 Dec|11 Dec|21 Dec|31 Dec", "1,500|1,000|500|0")
	if strings.Contains(text, "opaque") {
		t.Error("rows that have names of their own show their ids")
	}
}

func TestTextStaysTextOnThePageAndInItsCharts(t *testing.T) {
	page := savedPage(t, pageRequest(t, salesRecipe))
	for _, tag := range []string{"script", "img", "i", "link"} {
		if found := textsOf(t, page, tag); found != nil {
			t.Errorf("the page has %d <%s>", len(found), tag)
		}
	}
	for _, tag := range []string{"td", "text"} {
		if !slices.Contains(textsOf(t, page, tag), markup) {
			t.Errorf("no <%s> has the shop's name as it is", tag)
		}
	}
	if address := regexp.MustCompile(`https?:|url\(|@import|href="[^#]`).FindString(page); address != "" {
		t.Errorf("the page has %s", address)
	}
}

func TestOddResultsAreShownAndABrokenQueryCostsOnlyItsSection(t *testing.T) {
	var book []recipes.Recipe
	for i, sql := range []string{
		"SELECT nothing_here FROM sales",
		"SELECT 'a' AS name WHERE 0",
		"-- chart: n\nSELECT column1 AS name, column2 AS n FROM (VALUES ('a', -5), (NULL, 0), ('c', 9e999), (x'00ff', NULL), ('e', 'text'))",
		"-- chart: n\nWITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 1200) SELECT 'row ' || i AS name, 0 AS n FROM s",
		"-- totals: SELECT 0 AS zero, -1.5 AS loss, NULL AS none, 9e999 AS huge, 'word' AS word WHERE :from < :to\nSELECT 'twin' AS name, shop_id" + inPeriod,
	} {
		book = append(book, recipes.Recipe{Name: fmt.Sprint(i), Title: fmt.Sprint("Query ", i), SQL: "-- dashboard\n-- keys: shop_id\n" + sql})
	}
	enginetest.WantWords(t, textsOf(t, savedPage(t, pageRequest(t, book...)), "body")[0],
		"Query 0 Left out", "nothing_here", "No rows.", "not limited to the period", "a -5", "First 500 of 1,200 rows", "Loss -1.5 no change", "twin opaque7")
}

func TestTimesAreInThePeriodsZone(t *testing.T) {
	r := pageRequest(t, recipes.Recipe{Name: "last", Title: "Last", SQL: "-- dashboard\nSELECT max(at) AS last_sale" + inPeriod})
	r.Period = period.Month.Around(r.Period.From, time.FixedZone("Tokyo", 9*3600))
	enginetest.WantWords(t, textsOf(t, savedPage(t, r), "body")[0], "times in Tokyo", "Last sale 12 Dec 2026, 21:00")
}

func TestAGapInATrendIsNotDrawnAsADrop(t *testing.T) {
	const area = "fill:rgba(47,98,216,"
	if !strings.Contains(savedPage(t, pageRequest(t, recipes.Recipe{SQL: "-- totals: SELECT count(*) AS n" + inPeriod + "\nSELECT 1" + inPeriod})), area) {
		t.Error("a whole trend has no area under it")
	}
	page := savedPage(t, pageRequest(t, recipes.Recipe{SQL: "-- totals: SELECT max(units) AS n" + inPeriod + "\nSELECT 1" + inPeriod}))
	if strings.Contains(page, area) || !strings.Contains(page, "A day is left blank") {
		t.Error("a trend with a gap has an area under it, or no note")
	}
}

func TestAnInterruptedDashboardLeavesTheOldOne(t *testing.T) {
	r := pageRequest(t, salesRecipe)
	old := savedPage(t, r)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := dashboard.Save(ctx, r)
	if now, _ := os.ReadFile(r.Output); !errors.Is(err, context.Canceled) || string(now) != old {
		t.Errorf("got %v, and a page of %d bytes for one of %d", err, len(now), len(old))
	}
}

// measure frames the page at a phone's and a desktop's width, and reports on its layout.
const measure = `<!doctype html><link rel="icon" href="data:,"><iframe src="/page" width="360"></iframe><iframe src="/page" width="1280"></iframe><output></output><script>
onload = () => document.querySelector("output").textContent = [...document.querySelectorAll("iframe")].map(frame => {
	const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)], box = e => e.getBoundingClientRect();
	const rows = () => all(".scroll tbody tr").filter(row => box(row).height > 0).length, folded = rows();
	page.querySelector("summary").click();
	const labels = all("figure text"), fits = e => box(e).left >= box(e.ownerSVGElement).left - 2 && box(e).right <= box(e.ownerSVGElement).right + 2;
	return [frame.width, "overflows", page.documentElement.scrollWidth > page.documentElement.clientWidth, "rows", folded, rows(),
		"charts", all("figure svg").length, "readable", labels.length > 0 && labels.every(e => box(e).height >= 9 && fits(e)), "foreign", all("script, img").length].join(" ");
}).join("; ")</script>`

func TestChromiumLaysThePageOutAndLoadsNothing(t *testing.T) {
	enginetest.Slow(t)
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("TAPDECK_NEED_CHROMIUM") == "" {
		t.Skip("chromium is not on PATH")
	} else if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{"/": measure, "/page": savedPage(t, pageRequest(t, salesRecipe))}
	var others atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if pages[r.URL.Path] == "" {
			others.Add(1)
		}
		_, _ = w.Write([]byte(pages[r.URL.Path]))
	}))
	defer server.Close()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + t.TempDir(), "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), chromium, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	const want = " overflows false rows 10 12 charts 2 readable true foreign 0"
	if got := strings.Join(textsOf(t, string(dom), "output"), ""); got != "360"+want+"; 1280"+want || others.Load() > 0 {
		t.Errorf("Chromium made %d other requests, and measured %q; want%s", others.Load(), got, want)
	}
}
