package query

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

var (
	duringCall = regexp.MustCompile(`(?i)\bduring\s*\(\s*'(\w+)'\s*\)`)
	// blamedName is for the mistakes that SQLite gives no place for, and those that we find.
	blamedName = regexp.MustCompile(`^(?:no such \w+:|cannot join using column|ambiguous column name:) (.+?)(?:;| - |$)`)
)

// Locate finds the bytes of a query that its failure is about. They are none, at its end, if it stops short.
func Locate(path, query string, failure error) (from, to int, found bool) {
	mistake, isMistake := errors.AsType[*Error](failure)
	if !isMistake {
		return 0, 0, false
	}
	_, err := sqltext.Plain(query)
	if odd, isOdd := errors.AsType[*sqltext.CharacterError](err); isOdd {
		return odd.Start, odd.End, true
	}
	code := sqltext.Code(query)
	if strings.HasPrefix(mistake.Message, "incomplete input") && len(code) > 0 {
		return code[len(code)-1].End, code[len(code)-1].End, true
	}
	offset := errorOffset(path, query, mistake.Message)
	at := slices.IndexFunc(code, func(t sqltext.Token) bool { return t.Start <= offset && offset < t.End })
	if name := blamedName.FindStringSubmatch(mistake.Message); at < 0 && name != nil {
		last := name[1][strings.LastIndex(name[1], ".")+1:]
		at = slices.IndexFunc(code, func(t sqltext.Token) bool { return t.Source == name[1] || strings.EqualFold(t.Name(), last) })
	}
	if at < 0 {
		return 0, 0, false
	}
	end := at
	for end+2 < len(code) && code[end+1].Source == "." {
		end += 2
	}
	return code[at].Start, code[end].End, true
}

// errorOffset compiles the query as it was typed, since what ran may have been rewritten. It is -1 unless that fails in the same way.
func errorOffset(path, query, message string) int {
	r, err := OpenReader(path)
	if err != nil {
		return -1
	}
	defer func() { _ = r.Close() }()
	statement, _, err := r.conn.Direct.Prepare(duringCall.ReplaceAllStringFunc(query, func(call string) string {
		model := duringCall.FindStringSubmatch(call)[1]
		return model + strings.Repeat(" ", len(call)-len(model))
	}))
	statement.Close()
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && strings.HasPrefix(message, failure.Message) {
		return failure.Offset
	}
	return -1
}
