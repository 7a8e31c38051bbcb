package config_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestHistoryIsSetForASourceOrAStream(t *testing.T) {
	const on, off, days, months = "{false {0 0s}}", "{true {0 0s}}", "{false {0 2160h0m0s}}", "{false {3 0s}}"
	for value, want := range map[string][2]string{
		"":                              {on, on},
		"on":                            {on, on},
		"off":                           {off, off},
		"90d":                           {days, days},
		"{Shop_Orders: off}":            {off, on},
		`{"*": 3mo, orders: on}`:        {on, months},
		`{"*": off, "order_*": 90d}`:    {off, days},
		"{orderLines: 90d, orders: no}": {off, days},
	} {
		got, err := parse(clean + "    history: " + value)
		if h := got.Settings.History; err != nil || [2]string{fmt.Sprint(h.Of("orders")), fmt.Sprint(h.Of("order_lines"))} != want {
			t.Errorf("history: %s gave %v, %v", value, h, err)
		}
	}
	for value, want := range map[string]string{
		"90":           `shop.history: "90" is not on, off or how long`,
		"0d":           "such as 90d",
		"3m":           "write 3mo for months",
		"[off]":        "should be a single value",
		"{order: off}": "did you mean orders?",
		"{orders: x}":  "shop.history.orders:",
	} {
		if _, err := parse(clean + "    history: " + value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("history: %s gave %v", value, err)
		}
	}
}
