package ui_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"tapdeck/internal/recipes"
	"tapdeck/sync"
	"tapdeck/sync/enginetest"
	"tapdeck/ui"
)

const ordersAnswer = `-- Orders by shop.
-- keys: shop
-- chart: orders
-- totals: SELECT count(*) AS orders, sum(amount) AS revenue, avg(returned) AS return_rate FROM orders WHERE at >= :from AND at < :to
-- rows: SELECT at, amount, id FROM orders WHERE shop IS :shop AND at >= :from AND at < :to ORDER BY id
SELECT shop, count(*) AS orders, sum(amount) AS revenue, avg(returned) AS return_rate FROM orders WHERE at >= :from AND at < :to GROUP BY 1 ORDER BY 2 DESC`

// answering has an order on each of 31 days of January, 28 of February and 19 of March, and a second on February's first 14.
func answering(t *testing.T) *screen {
	t.Helper()
	enginetest.Slow(t)
	s := newScreen(t, 1)
	enginetest.Query(t, s.options.Database, "CREATE TABLE orders (id INTEGER PRIMARY KEY, at TEXT, shop, amount, returned)")
	enginetest.Query(t, s.options.Database, `WITH n(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i < 77) INSERT INTO orders (at, shop, amount, returned)
		SELECT strftime('%FT%TZ', '2026-01-01', i || ' days'), iif(i % 4, ?, '42'), 100, i % 2 FROM n
		UNION ALL SELECT strftime('%FT%TZ', '2026-02-01', i || ' days'), NULL, 50, 0 FROM n WHERE i < 14`, hostile)
	enginetest.Query(t, s.options.Database, `CREATE TABLE _memory AS SELECT '_missing_models' AS key, '{"form_fills":["marketo_forms"]}' AS value`)
	s.options.Recipes = []recipes.Recipe{
		{Name: "orders", Title: "Orders", SQL: ordersAnswer},
		{Name: "forms", Title: "Forms", SQL: "-- dashboard\nSELECT * FROM form_fills WHERE at >= :from"},
	}
	s.Model, s.patient = ui.New(t.Context(), s.options), true
	return s.sized(80, 24)
}

// tick lets the app's timer fire, a minute later, and waits for the work that it starts.
func (s *screen) tick() *screen {
	s.engine.snapshot.Now = s.engine.snapshot.Now.Add(time.Minute)
	s.View()
	_, command := s.Update(s.Init()())
	if batch, isBatch := command().(tea.BatchMsg); isBatch {
		s.finish(tea.Batch(batch[1:]...))
	}
	return s
}

func (s *screen) clickOn(text string) *screen {
	s.tb.Helper()
	for y, line := range strings.Split(s.View(), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			_, command := s.Update(tea.MouseMsg{Button: tea.MouseButtonLeft, Action: tea.MouseActionPress, X: len([]rune(before)), Y: y})
			s.finish(command)
			return s
		}
	}
	s.tb.Fatalf("%q is not on screen:\n%s", text, s.View())
	return s
}

func TestAnswersForAPeriod(t *testing.T) {
	s := answering(t).press("6")
	enginetest.WantWords(t, s.View(), "February 2026", "against January 2026", "42 ▲ 35.5%", "3,500 ▲ 12.9%", "33.3% ▼ 15.1 pts")
	s.sized(160, 50).tick().wantGolden("answers")
	enginetest.WantWords(t, s.sized(80, 24).press("right").View(), "March 2026", "so far", "19 ▼ 44.1%")
	enginetest.WantWords(t, s.press("right").View(), "March 2026", "April 2026 has not begun")
	enginetest.WantWords(t, s.press("u").View(), "Q1 2026", "92")
	enginetest.WantWords(t, s.press("p", "soon", "enter").View(), "is not a period")
	enginetest.WantWords(t, s.press("ctrl+u", "2026-02-01..2026-02-07", "enter", "i").View(), "Orders by shop.", "14 ▲ 100.0%", "was 7")
}

func TestNoFigureOfAnotherPeriodShowsWhileAnAnswerIsWorkedOut(t *testing.T) {
	s := answering(t).press("6")
	s.patient = false
	if view := s.press("right").View(); !strings.Contains(view, "March 2026") || !strings.Contains(view, "Working…") || strings.Contains(view, "3,500") {
		t.Error(view)
	}
}

func TestTheRowsBehindAnyKey(t *testing.T) {
	s := answering(t).press("6")
	var got []string
	for range 3 { // Text with control characters, null, and text that looks like a number.
		_, count, _ := strings.Cut(s.press("enter").View(), " 1 of ")
		got = append(got, strings.Fields(count + " none")[0])
		s.press("esc", "j")
	}
	if want := []string{"21", "14", "7"}; !reflect.DeepEqual(got, want) {
		t.Errorf("there are %v rows behind them, want %v", got, want)
	}
}

func TestAnswersFollowTheFileAndClicks(t *testing.T) {
	s := answering(t).clickOn("6 Answers")
	enginetest.Query(t, s.options.Database, "WITH n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 1000) INSERT INTO orders SELECT NULL, '2026-02-03T00:00:00Z', 'Leeds', 1, 0 FROM n")
	enginetest.WantWords(t, s.tick().View(), "1,042", "4,500")
	enginetest.WantWords(t, s.clickOn("Leeds").View(), "Orders › Leeds", "1 of 1,000")
	enginetest.WantWords(t, s.clickOn("◂").View(), "January 2026", "3,100")
}

func TestAnAnswerOffersTheStreamThatItLacks(t *testing.T) {
	s := answering(t).press("6", "tab")
	enginetest.WantWords(t, s.View(), "This answer needs marketo_forms")
	enginetest.WantWords(t, s.press("space").View(), "Cost: nothing to fetch", "Switch marketo_forms on?")
	if got := strings.Join(s.press("y").engine.commands, ", "); got != "switch marketo_forms true" {
		t.Error(got)
	}
}

func TestAKeyWritesTheDashboard(t *testing.T) {
	s, file := answering(t), filepath.Join(t.TempDir(), "march.html")
	enginetest.WantWords(t, s.press("6", "right", "d").View(), "dashboard-2026-03.html")
	enginetest.WantWords(t, s.press("ctrl+u", file, "enter").View(), "Wrote")
	page, _ := os.ReadFile(file)
	enginetest.WantWords(t, string(page), "March 2026", "Orders")
	enginetest.WantWords(t, s.press("d", "ctrl+u", file, "enter").View(), "Replace")
}

func TestTheHeaderTellsOfAlertsAfterAPassAndTheFooterOfTheFirst(t *testing.T) {
	s := answering(t)
	enginetest.Query(t, s.options.Database, "CREATE TABLE _queries (name, sql)")
	enginetest.Query(t, s.options.Database, "INSERT INTO _queries VALUES ('refunds', ?)", "-- alert\nSELECT * FROM orders WHERE amount < 0")
	if view := s.tick().View(); strings.Contains(view, "alert") || strings.Contains(view, "first sync") {
		t.Error(view)
	}
	enginetest.Query(t, s.options.Database, "UPDATE orders SET amount = -1 WHERE id < 3")
	for _, i := range []int{0, 3} {
		s.engine.snapshot.Streams[i] = sync.StreamStatus{Name: s.engine.snapshot.Streams[i].Name, State: sync.Paused, LastPass: now}
	}
	enginetest.WantWords(t, s.tick().View(), "The first sync is done")
	for _, key := range strings.Split("123456", "") {
		header, _, _ := strings.Cut(s.press(key).View(), "\n")
		enginetest.WantWords(t, header, "1 Streams", "6 Answers", "1 failed 1 alert")
	}
	enginetest.WantWords(t, s.press("a").View(), "refunds returned 2 rows")
}
