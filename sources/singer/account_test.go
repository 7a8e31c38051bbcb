//go:build unix

package singer_test

import (
	"errors"
	"fmt"
	"testing"

	"tapdeck/sync"
)

func TestATapsNewTokenWorksOnlyForTheSameAccount(t *testing.T) {
	for _, config := range []string{`{"api_token":%q}`, `{"connections":[{"password":%q}]}`, `{"appId":%q}`} {
		t.Run(config, func(t *testing.T) { changeToken(t, config) })
	}
}

func changeToken(t *testing.T, config string) {
	d := newDesk(t, "")
	use := func(token string, names ...string) {
		messages := []string{`{"type":"SCHEMA","stream":"Users","key_properties":["id"],"schema":{}}`}
		for i, name := range names {
			messages = append(messages, fmt.Sprintf(`{"type":"RECORD","stream":"Users","record":{"id":%d,"name":%q}}`, i, name))
		}
		d.write("messages", append(messages, firstState)...)
		d.write("config.json", fmt.Sprintf(config, token))
		d.command("[sh, tap.sh], config: config.json")
	}
	use("first-token", "Ann", "Bo", "Cy")
	d.MustSync()
	use("another-accounts-token", "Di", "Ed", "Flo")
	if incomplete, ok := errors.AsType[*sync.Incomplete](d.Sync()); !ok || !incomplete.Failed[0].Failure.OtherAccount {
		t.Fatalf("another account was not refused: %v", incomplete)
	}
	d.Want("SELECT name FROM app_users ORDER BY id", "[[Ann] [Bo] [Cy]]")
	use("rotated-token", "Ann", "Bob", "Cy", "Gus")
	d.wantResumed()
	d.Want("SELECT name FROM app_users ORDER BY id", "[[Ann] [Bob] [Cy] [Gus]]")
}
