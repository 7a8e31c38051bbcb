package storage

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"tapdeck/sources"
)

const redacted = sources.ForgottenMark

var (
	quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	word       = regexp.MustCompile(`[^\s"'\\/?&,;()]+`)
	// leadList is where a call or a message names leads. Any other number is a count or a time.
	leadList = regexp.MustCompile(`(?i)(?:filterValues|leadIds?|leads?)[=/ ](?:\d+(?:,|%2C)?)+`)
	leadID   = regexp.MustCompile(`%2[Cc]|\d+`)
)

// withoutNames replaces the forgotten emails and ids in a URL, a request's body or a message. A nil list changes nothing.
func (f *Forgotten) withoutNames(text string) string {
	if f == nil {
		return text
	}
	aboutVisitors := strings.Contains(strings.ToLower(text), "visitor")
	isVisitor := func(id string) bool {
		_, notNumber := strconv.Atoi(id)
		return (notNumber != nil || aboutVisitors) && f.Has("", sources.VisitorID, id)
	}
	text = quotedText.ReplaceAllStringFunc(text, func(quoted string) string {
		plain, err := unquote(quoted)
		if err != nil {
			return quoted
		} else if isVisitor(plain) {
			return strconv.Quote(redacted)
		} else if clean := f.withoutNames(plain); clean != plain {
			return strconv.Quote(clean)
		}
		return quoted
	})
	text = word.ReplaceAllStringFunc(text, func(w string) string {
		_, value, _ := strings.Cut(w, "=")
		for _, id := range []string{w, value, strings.TrimRight(w, ".:")} {
			if plain, _ := url.PathUnescape(id); id != "" && !strings.Contains(plain, "@") && (isVisitor(id) || isVisitor(plain)) {
				return strings.Replace(w, id, redacted, 1)
			}
		}
		return w
	})
	return f.withoutEmails(leadList.ReplaceAllStringFunc(text, func(list string) string {
		return leadID.ReplaceAllStringFunc(list, func(id string) string {
			if f.Has("", sources.LeadID, id) {
				return redacted
			}
			return id
		})
	}))
}

func unquote(quoted string) (plain string, err error) {
	if json.Unmarshal([]byte(quoted), &plain) == nil {
		return plain, nil
	}
	return strconv.Unquote(quoted)
}

// cleanState takes the forgotten out of a bookmark or a remembered fact. A position that named
// one of them is dropped, so that its read starts again. A nil list changes nothing.
func (f *Forgotten) cleanState(state string) string {
	if f == nil {
		return state
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(state))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return f.withoutNames(state)
	}
	// Only a tap's connector knows which streams must start again, and which rows will then come twice.
	if bookmark, _ := tree.(map[string]any); bookmark["members"] != nil {
		return f.withoutEmails(state)
	}
	before, _ := json.Marshal(tree) // What was decoded can be encoded.
	tree, _ = f.cleanMember("", tree)
	if after, _ := json.Marshal(tree); !bytes.Equal(before, after) {
		return string(after)
	}
	return state
}

func (f *Forgotten) cleanMember(name string, value any) (clean any, keep bool) {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if key == "except" && v["parent"] != "visitorId" {
				continue // A list or a program may have a visitor's number.
			}
			v[key], keep = f.cleanMember(key, member)
			if !keep && key == "visitor" {
				return nil, false // All of it is about them.
			} else if !keep || f.withoutEmails(key) != key {
				delete(v, key)
			}
		}
	case []any:
		kept := v[:0]
		for _, item := range v {
			item, keep = f.cleanMember(name, item)
			if keep {
				kept = append(kept, item)
			}
		}
		return kept, true
	case string:
		switch name {
		case "what", "next", "reason", "note":
			return f.withoutNames(v), true
		case "after", "except", "visitor":
			if plain, _ := unquote(v); f.Has("", sources.VisitorID, v) || f.Has("", sources.VisitorID, plain) {
				return nil, false
			}
		}
		if f.withoutEmails(v) != v {
			return nil, false
		}
	}
	return value, true
}
