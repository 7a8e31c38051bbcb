package secretname_test

import (
	"testing"

	"tapdeck/internal/secretname"
)

func TestNames(t *testing.T) {
	type verdict struct{ sure, likely, possible, mentioned bool }
	for name, want := range map[string]verdict{
		"apiKey":          {true, true, true, true},
		"X-Auth-Token":    {true, true, true, true},
		"jwt":             {true, true, true, false},
		"Cookie":          {true, false, true, false},
		"csrftoken":       {true, false, true, true},
		"project_key":     {false, true, true, true},
		"hapikey":         {false, false, true, true},
		"session_id":      {false, false, true, false},
		"aws_secret_name": {false, false, false, true},
		"author":          {false, false, false, true},
		"design":          {},
	} {
		if got := (verdict{secretname.Sure(name), secretname.Likely(name), secretname.Possible(name), secretname.Mentioned(name)}); got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
		}
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"/token?client_id=a&client_secret=b&nextPageToken=c": "/token?client_id=X&client_secret=X&nextPageToken=c",
		`{"access_token": "a","refresh_token":"cut o`:        `{"access_token": "X","refresh_token":"X o`,
	} {
		if got := secretname.Redact(text, "X"); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
