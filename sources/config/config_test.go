package config_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sync/enginetest"
)

// seen is what the test's connector was given.
type seen struct {
	Settings         sources.Settings
	Endpoint, Secret string
}

func parse(text string) (got seen, err error) {
	connector := sources.Connector{Type: "shop", Configure: func(keys sources.Options, _ sources.Settings) sources.Opener {
		got.Endpoint, got.Secret = fmt.Sprint(keys.Endpoint("endpoint", "/api/v1", "/rest")), keys.Required("secret")
		return func(sources.Env) sources.Source {
			return sources.Source{Streams: []sources.Stream{{Name: "orders"}, {Name: "order_lines"}}}
		}
	}}
	cfg, err := config.Parse([]byte(text), "dir", []sources.Connector{connector})
	if err == nil {
		got.Settings = cfg.Sources[0].Settings
	}
	return got, err
}

const clean = `sources:
  shop:
    endpoint: https://shop.example
    secret: "0123"
    start_date: 2026-01-25
    end_date: 2026-02-28
    streams: [order_lines]
    lag: 36h
    max_retries: 1000
    rate_limit: 10/1s
`

func TestAConnectorWithoutDefaultsReadsAllItsStreamsOneCallAtATime(t *testing.T) {
	got, err := parse("sources: {shop: {secret: a}}")
	if err != nil || got.Settings.Concurrency != 1 || fmt.Sprint(got.Settings.Streams) != "[*]" {
		t.Errorf("%+v, %v", got.Settings, err)
	}
}

func TestAConfigAsPeopleTypeIt(t *testing.T) {
	t.Setenv("SHOP_SECRET", "0123")
	want, err := parse(clean)
	if err != nil || want.Secret != "0123" || !want.Settings.End.Equal(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)) || want.Settings.Lag != 36*time.Hour {
		t.Fatalf("%+v, %v", want, err)
	}
	for old, spellings := range map[string][]string{
		"sources:":             {"\ufeffsources:", "---\nSources:"},
		"\n":                   {"\r\n", "  # a remark\n"},
		"shop:":                {"Shop:", "shop:\n    type: SHOP\n    interval:"},
		`"0123"`:               {"0123", "${SHOP_SECRET}"},
		"https://shop.example": {"https://shop.example/", "https://Shop.example/rest", "https://shop.example/api/v1/", "shop.example"},
		"2026-01-25":           {`"2026-01-25"`, "2026-01-25T00:00:00Z", "2026-01-24T19:00:00-05:00", "2026-1-25", "2026/01/25", "25/01/2026", "1/25/2026", "25 jan 2026", "January 25, 2026", "2026-01-25 00:00", "20260125"},
		"[order_lines]":        {"order_lines", "Order_Lines", "orderLines", "ORDER_LINES", "shop_order_lines", "\n      - Order Lines"},
		"36h":                  {"1d12h", "1.5d", "36 hours", "36H"},
		"1000":                 {`"1,000"`},
		"10/1s":                {"10/s", "10 / second"},
	} {
		for _, spelling := range spellings {
			if got, err := parse(strings.ReplaceAll(clean, old, spelling)); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: %+v, %v", spelling, got, err)
			}
		}
	}
}

func TestEveryMistakeNamesItsKey(t *testing.T) {
	for _, c := range [][3]string{
		{"2026-01-25", "03/04/2026", "sources.shop.start_date: \"03/04/2026\" is ambiguous; write 2026-03-04 or 2026-04-03"},
		{"2026-01-25", "2026-02-30", "start_date: \"2026-02-30\" is not a date"},
		{"2026-01-25", "30", "start_date: \"30\" needs one of the units"},
		{"2026-01-25", "3M", "minutes or months"},
		{"2026-02-28", "2026-01-01", "end_date: lies before start_date"},
		{"36h", "30", "sources.shop.lag"},
		{"36h", "[1h]", "lag: should be a single value"},
		{"lag", "lagg", "lagg: is not a known key; did you mean lag?"},
		{"lag: 36h", "lag: 1h\n    LAG: 2h", `"lag" already defined`},
		{"sources", "source", "did you mean sources?"},
		{"  shop:", "  shpo:", "did you mean shop?"},
		{"order_lines", "ordrs", "streams: \"ordrs\" is not a stream; did you mean orders?"},
		{"[order_lines]", "[]", "streams: is an empty list"},
		{"lag: 36h", "start_dates: {nope: 1d}", "sources.shop.start_dates.nope"},
		{`"0123"`, `"C:\Users\ann"`, "put the path in line 4 in single quotes"},
		{`"0123"`, "${TAPDECK_UNSET}", "secret: needs the environment variable TAPDECK_UNSET"},
		{`"0123"`, "", "secret: is required"},
		{"https://shop", "http://shop", "endpoint: must use https"},
		{"https://shop", "https://me:hunter2@shop", "endpoint: must not hold credentials"},
		{"10/1s", "10", "rate_limit"},
		{"1000", "-1", "max_retries"},
		{"    lag", "\tlag", "not valid YAML (line"},
		{clean, "", "sources: is missing"},
		{clean, strings.Repeat("#", 2<<20), "past the limit"},
	} {
		_, err := parse(strings.Replace(clean, c[0], c[1], 1))
		enginetest.WantWords(t, fmt.Sprint(err), c[2])
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a secret is quoted in %v", err)
		}
	}
}

func TestWhatPastingLeavesIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"sources:\n\tpendo: {}": "line 2 is indented with a tab", "```yaml\nsources: {}": "``` in line 1", "database:\u00a0a.db\nsources: {}": "line 1 has a no-break space",
	} {
		if _, err := config.Parse([]byte(text), ".", nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
