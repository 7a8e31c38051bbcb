package storage

import (
	"testing"

	"tapdeck/sources"
)

func TestOnlyTheForgottenAreRedacted(t *testing.T) {
	who := person{}
	who.add("", sources.Email, "Änn@Example.com")
	who.add("", sources.VisitorID, `v "1"/x`)
	who.add("", sources.VisitorID, "u7")
	who.add("", sources.LeadID, "2")
	list := who.list()
	for text, want := range map[string]string{
		"write to äNN@example.COM.":                            "write to [forgotten].",
		"jo.änn@example.com änn@example.com.au":                "jo.änn@example.com änn@example.com.au",
		"/x?to%3D%C3%84nn%40example.com&b=1":                   "/x?to%3D[forgotten]&b=1",
		`{"a":"hi\n\u00c4nn@example.com"}`:                     `{"a":"hi\n[forgotten]"}`,
		"/visitor/v%20%221%22%2Fx/history":                     "/visitor/[forgotten]/history",
		`{"filter":"visitorId \u003e \"u7\""}`:                 `{"filter":"visitorId > \"[forgotten]\""}`,
		"visitor=u7 other=u77":                                 "visitor=[forgotten] other=u77",
		"/leads.json?filterValues=12%2C2%2C21&page=2 (2 rows)": "/leads.json?filterValues=12%2C[forgotten]%2C21&page=2 (2 rows)",
	} {
		if got := list.withoutNames(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
	for state, want := range map[string]string{
		`{"position":{"after":"\"u7\"","n":12345678901234567890}}`:   `{"position":{"n":12345678901234567890}}`,
		`[{"visitor":"u7","ranges":[]},{"visitor":"u8"}]`:            `[{"visitor":"u8"}]`,
		`{"parent":"listId","except":["u7"]}`:                        `{"parent":"listId","except":["u7"]}`,
		`{"parent":"visitorId","parts":["u7"],"except":["u7","u8"]}`: `{"except":["u8"],"parent":"visitorId","parts":["u7"]}`,
	} {
		if got := list.cleanState(state); got != want {
			t.Errorf("%s became %s, want %s", state, got, want)
		}
	}
}
