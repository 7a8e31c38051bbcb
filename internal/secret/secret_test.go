package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"tapdeck/internal/secret"
)

func TestEverySpellingOfASecretIsScrubbed(t *testing.T) {
	for _, s := range []string{"x", "top/", "top/ <1\nline2"} {
		secret.Add(s)
	}
	for _, spelling := range []string{
		"top/ <1\nline2", "top/ <1", "line2", "top%2F+%3C1%0Aline2", "top%2f%20%3c1%0aline2",
		"top/ &lt;1\nline2", `top/ <1\nline2`, `top\/ <1\nline2`, `top/ \u003c1\nline2`,
	} {
		if got := secret.Scrub("x=" + spelling + "."); got != "x=REDACTED." {
			t.Errorf("%q became %q", spelling, got)
		}
	}
}

func TestAnyCredentialIsConcealedInAnyTwoEncodings(t *testing.T) {
	inJSON := func(s string) string {
		encoded, _ := json.Marshal(s)
		return string(encoded[1 : len(encoded)-1])
	}
	asItIs := func(s string) string { return s }
	twice := func(encode func(string) string) func(string) string {
		return func(s string) string { return encode(encode(s)) }
	}
	encoders := []func(string) string{
		asItIs, url.QueryEscape, url.PathEscape, html.EscapeString, inJSON, twice(url.QueryEscape), twice(inJSON),
		func(s string) string { return inJSON(html.EscapeString(s)) },
		func(s string) string { return inJSON(url.PathEscape(s)) },
		func(s string) string { return strings.ReplaceAll(inJSON(s), "/", `\/`) },
		func(s string) string { quoted := strconv.QuoteToASCII(s); return quoted[1 : len(quoted)-1] },
		func(s string) string { return hex.EncodeToString([]byte(s)) },
	}
	letters := []rune(strings.Repeat("abcXYZ0189", 6) + ` /+=&<>"'\%#é鍵-_.:*`)
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 60 {
		value := "k"
		for range 16 + random.IntN(30) {
			value += string(letters[random.IntN(len(letters))])
		}
		value += "z"
		secret.Add(value)
		before := strings.Repeat("~", n%9)
		for i, encode := range encoders {
			if got := secret.Conceal(before + encode(value) + "~"); got != before+"REDACTED~" {
				t.Errorf("encoding %d of %q became %q", i, value, got)
			}
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			if got := secret.Conceal(encoding.EncodeToString([]byte(before + value))); len(got) > len(before)*4/3+len("?REDACTED?==") {
				t.Errorf("base64 of %q became %q", value, got)
			}
		}
	}
}

func TestWhatMayBeDataIsOnlyScrubbed(t *testing.T) {
	secret.Add("marketing")
	secret.Add("Summer2024")
	secret.AddNamed("project_key", "7d3f9a2c4b6e8d1f0a5c")
	secret.AddVariable("BOARD_TOKEN", "acme-corp")
	secret.AddPossible("1000")
	secret.Add("true")
	secret.Add("2024-06-01")
	const text = "marketing Summer2024 7d3f9a2c4b6e8d1f0a5c acme-corp 2024-06-01 1000 true remarketing"
	if got := secret.Conceal(text); got != text {
		t.Errorf("concealed: %s", got)
	}
	if got := secret.Scrub(text); got != strings.Repeat("REDACTED ", 5)+"1000 true remarketing" {
		t.Errorf("scrubbed: %s", got)
	}
}

func BenchmarkFind(b *testing.B) {
	for i := range 10 {
		secret.Add(fmt.Sprintf("%dAAHdqTcvCH1vGWJxfSeof%[1]d", i))
	}
	text := []byte(strings.Repeat("ann@example.com2026-03-20T12:00:00Z https://example.com/pricing?utm=1", 4000))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		secret.Find(text)
	}
}
