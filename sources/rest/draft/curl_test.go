package draft_test

import (
	"strings"
	"testing"

	"tapdeck/sources/rest/draft"
)

func TestCurlRequestIsWhatCurlWouldSend(t *testing.T) {
	for name, c := range map[string]struct{ command, want string }{
		"chrome": {`curl 'https://a.test/x?b=1' \
  -H 'accept: application/json, text/plain, */*' \
  -H 'accept-language: en-US,en;q=0.9' \
  -H 'content-type: application/json' \
  -b '_ga=GS2.1.s17$o1$g0; id=7' \
  -H 'origin: https://a.test' \
  -H 'priority: u=1, i' \
  -H 'referer: https://a.test/page?code=1' \
  -H 'sec-ch-ua: "Chromium";v="130"' \
  -H 'user-agent: Mozilla/5.0 (X11)' \
  -H 'x-csrf-token: t' \
  --data-raw $'{"q":"it\'s 100%s \u0021\\n"}'`,
			`POST|https://a.test/x?b=1|x-csrf-token: t|Cookie: _ga=GS2.1.s17$o1$g0; id=7|origin: https://a.test|referer: https://a.test/|{"q":"it's 100%s !\n"}`},
		"firefox": {`curl 'https://a.test/x' --compressed -X POST -H 'User-Agent: Mozilla/5.0' -H 'Accept: */*' -H 'Accept-Encoding: gzip, br' -H 'Referer: https://a.test/' -H 'Content-Length: 0' -H 'TE: trailers' -H 'Empty;'`,
			"POST|https://a.test/x"},
		"safari":          {"curl 'https://a.test/x' \\\n-X 'GET' \\\n-H 'Host: a.test' \\\n-H 'Range: 20-29' \\\n-H 'Accept: application/vnd.a+json'", "GET|https://a.test/x|Accept: application/vnd.a+json"},
		"prompt and pipe": {"```sh\r\n# It's a list\r\n$ curl -sSLXGET --url=https://a.test/x \\  \r\n  -uKEY: -A me -o out.json | jq '.[]' | head\r\n```", "GET|https://a.test/x|User-Agent: me|KEY:"},
		"one line":        {"curl https://a.test/x \\ -H\u00a0'A: b' \\   --header \"C: d\" > out.json", "https://a.test/x|A: b|C: d"},
		"curly quotes":    {`curl –H “A: b c” ‘https://a.test/x’ -d ‘{“a”: 1}’`, `POST|https://a.test/x|A: b c|{"a": 1}`},
		"curly data":      {`curl https://a.test/x --json '{"a": "“it’s” ^"}'`, `POST|https://a.test/x|{"a": "“it’s” ^"}`},
		"variables":       {`curl "$BASE/x?\$top=1&$skip=2&k=${K}" -H 'A: Bearer $TOKEN' -d "{\"a\": \"$A\", \"q\": \"\$b\"}"`, `POST|${BASE}/x?$top=1&$skip=2&k=${K}|A: Bearer ${TOKEN}|{"a": "${A}", "q": "$b"}`},
		"data in the URL": {`curl -G localhost:8086/x\?a=1 -d b=2 --data-urlencode "q=a&b $Q"`, "http://localhost:8086/x?a=1&b=2&q=a%26b+${Q}"},
		"here-document":   {"curl https://a.test/x -d @- <<'END'\n{\"a\": \"it's $b\"}\nEND", `POST|https://a.test/x|{"a": "it's $b"}`},
		"search by GET":   {`curl -X GET "https://a.test/i/_search?pretty" -d'{}'`, "POST|https://a.test/i/_search?pretty|{}"},
	} {
		r, err := draft.CurlRequest(c.command)
		parts := append(append([]string{r.Method, r.Address}, r.Headers...), r.User, r.Body)
		if got := strings.Join(strings.FieldsFunc(strings.Join(parts, "|"), func(r rune) bool { return r == '|' }), "|"); err != nil || got != c.want {
			t.Errorf("%s gave %v and\n%s, want\n%s", name, err, got, c.want)
		}
	}
}
