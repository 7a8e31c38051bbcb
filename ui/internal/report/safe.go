package report

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

// The journal's addresses and replies can quote rows, so only what has one of these shapes is taken from them.
var (
	numericCode = regexp.MustCompile(`^\d{1,5}$`)
	requestID   = regexp.MustCompile(`^[\w#:-]{1,64}$`)
	// Below /api/v1, all but the first word can be a visitor's id.
	apiPath  = regexp.MustCompile(`/api/v\d/[a-z]+|/(?:rest|bulk|identity)/.*`)
	pathWord = regexp.MustCompile(`^(?:v\d|[A-Za-z]{1,30}|[A-Za-z]+(?:7days)?\.json)$`)
)

// endpointOf keeps of an address the API's own words: no host, no query and no id.
func endpointOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "…"
	}
	path := u.EscapedPath()
	found := apiPath.FindStringIndex(path)
	if found == nil {
		return "…"
	}
	words := strings.Split(path[found[0]+1:found[1]], "/")
	for i, word := range words {
		if !pathWord.MatchString(word) {
			words[i] = "…"
		}
	}
	if found[1] < len(path) {
		words = append(words, "…")
	}
	return "/" + strings.Join(words, "/")
}

// requestIDOf reads the reply's own requestId, even if the reply is cut short after it.
func requestIDOf(reply string) string {
	decoder := json.NewDecoder(strings.NewReader(reply))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return ""
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return ""
		}
		var id string
		if key == "requestId" && json.Unmarshal(value, &id) == nil && requestID.MatchString(id) {
			return id
		}
	}
}

func codeText(code string, meanings map[string]string) string {
	switch {
	case meanings[code] != "":
		return code + " (" + meanings[code] + ")"
	case numericCode.MatchString(code):
		return code
	default:
		return "other"
	}
}
