package rest

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/sources/gate"
	"tapdeck/sources/jsonrow"
)

// What a Content-Type may name.
var (
	namesLatin1 = regexp.MustCompile(`(?i)charset="?(iso-8859-1|latin-?1|windows-1252)\b`)
	namesLines  = regexp.MustCompile(`(?i)ndjson|jsonl|json-?lines|stream\+json|json-stream`)
	namesGzip   = regexp.MustCompile(`(?i)/(x-)?gzip`)
)

func isJSONLines(h http.Header) bool { return namesLines.MatchString(h.Get("Content-Type")) }

// jsonIn returns a reply's body, unpacked if it is a gzip file.
func jsonIn(answer *gate.Reply) (body io.Reader, err error) {
	body = answer.Body
	if namesGzip.MatchString(answer.Header.Get("Content-Type")) && !answer.Uncompressed {
		if body, err = gzip.NewReader(body); err != nil {
			return nil, answer.Malformed(err)
		}
	}
	return transform.NewReader(body, unicode.BOMOverride(transform.Nop)), nil
}

// asUTF8 believes the label only of what cannot be UTF-8, since many servers put it on everything.
func asUTF8(object []byte, header http.Header) []byte {
	if !utf8.Valid(object) && namesLatin1.MatchString(header.Get("Content-Type")) {
		object, _ = charmap.Windows1252.NewDecoder().Bytes(object) // Every byte has a meaning.
	}
	return object
}

// eachRecord passes on a reply's records. A field of the key may be left out where it is null, but one that none has is a mistake.
func (f *fetcher) eachRecord(answer *gate.Reply, use func(object []byte) error) (jsonrow.Envelope, error) {
	body, err := jsonIn(answer)
	if err != nil {
		return jsonrow.Envelope{}, err
	}
	var unmet []string
	var first []byte
	if !f.keyMet.Load() {
		unmet = slices.Clone(f.key)
	}
	envelope, err := jsonrow.List{
		At: f.records, Wanted: []string{f.paging.next.field, f.total.field},
		IsRecord: f.isRecord, Lines: isJSONLines(answer.Header),
	}.Each(body, func(object []byte) error {
		unmet = slices.DeleteFunc(unmet, func(field string) bool { return jsonrow.Lookup(object, field) != nil })
		if first == nil && len(unmet) > 0 {
			first = bytes.Clone(object)
		}
		return use(asUTF8(object, answer.Header))
	})
	switch {
	case len(unmet) == 0:
		f.keyMet.Store(true)
	case first != nil && err == nil:
		err = f.missingField("key", unmet[0], first)
	}
	return envelope, err
}

// isRecord tells one record in place of an array from a wrapper or an error, which may have an id too.
func (f *fetcher) isRecord(object []byte) bool {
	// An array under the key's name is a column of many records.
	if !f.hasKey(object) || slices.ContainsFunc(f.key, func(field string) bool { return jsonrow.Lookup(object, field).Type() == jx.Array }) {
		return false
	}
	return !slices.ContainsFunc(jsonrow.Names(object), func(name string) bool {
		v := jsonrow.Member(object, name)
		if f.records == "" && (name == "error" || name == "errors") {
			return !slices.Contains([]string{"null", "false", "[]", `""`}, string(v))
		}
		return !f.answered.Load() && f.holdsRecords(name, v)
	})
}

func (r *resource) hasKey(object []byte) bool {
	_, err := r.identify(object)
	return err == nil && len(r.key) > 0
}

// holdsRecords is true of a member that records should have named.
func (r *resource) holdsRecords(name string, v jx.Raw) bool {
	if v.Type() == jx.Object {
		return usualRecords.MatchString(name) && slices.ContainsFunc(jsonrow.Names(v), func(inner string) bool { return r.holdsRecords(inner, jsonrow.Member(v, inner)) })
	}
	items, err := jx.DecodeBytes(v).ArrIter()
	if err != nil || !items.Next() {
		return err == nil && (usualRecords.MatchString(name) || name == r.name)
	}
	item, _ := jx.DecodeBytes(v[1:]).Raw()
	return r.hasKey(bytes.TrimSpace(item)) || (item.Type() == jx.Array && usualRecords.MatchString(name))
}
