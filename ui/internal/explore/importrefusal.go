package explore

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/importer"
)

// refusalIn is empty for an error that names no way out.
func refusalIn(err error) importer.Refusal {
	if refusal, is := errors.AsType[*importer.Refusal](err); is {
		return *refusal
	}
	return importer.Refusal{}
}

// answers offers the options that may settle the refusal.
func (im *fileImport) answers() *menu {
	m := &menu{title: "How should it be read?", answers: true}
	for _, a := range refusalIn(im.refusal).Answers {
		switch s, _ := optionOf(a.Flag); {
		case a.Column != "" && a.Value == string(row.Text):
			m.add("keep "+a.Column+" as text", func() { im.setType(a.Column, row.Text) })
		case a.Column != "":
			m.add("read "+a.Column+" as "+a.Value, func() { im.setType(a.Column, row.Type(a.Value)) })
		case s.isSwitch():
			im.offer(m, s.label, s, "yes")
		case a.Value != "":
			im.offer(m, s.with(a.Value), s, a.Value)
		default:
			m.add(s.label+"…", func() { im.askOption(s) })
		}
	}
	m.add("all options…", func() { im.menu = im.settingsMenu() })
	m.add("read the file again", func() { im.read(im.options, im.earlier) })
	return m
}

// mention matches a flag in a message, with the word after it. It also matches quoted text, which is the file's and stays as it is.
var mention = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(\bgive )?\B--([a-z][a-z-]*)( [\p{L}\p{M}\d_=/-]+(?::ss|:mm)?)?`)

// valueIn is the word after a flag, if it is a value of that flag.
func (s importOption) valueIn(word string) (value string, found bool) {
	word = strings.TrimSpace(word)
	if s.isSwitch() {
		return "yes", false
	}
	if _, err := strconv.Atoi(word); err == nil || slices.Contains(s.values, word) || s.flag == "timezone" && strings.Contains(word, "/") {
		return word, true
	}
	return "", false
}

// withKeys rewrites a message of the command for the app, with the keys that stand for its flags.
func withKeys(message string) string {
	return mention.ReplaceAllStringFunc(message, func(match string) string {
		parts := mention.FindStringSubmatch(match)
		verb, flag, word := strings.Replace(parts[1], "give", "choose", 1), parts[2], parts[3]
		s, known := optionOf(flag)
		value, taken := s.valueIn(word)
		if taken || word == " N" {
			word = ""
		}
		switch {
		case flag == "text":
			return verb + "the type text (t) for" + parts[3]
		case flag == "type":
			name, kind, _ := strings.Cut(parts[3], "=")
			return verb + strings.TrimSpace("the type "+kind) + " (t) for" + name
		case flag == "table":
			return verb + "n" + parts[3]
		case !known:
			return match
		case strings.HasPrefix(message, match):
			return "the " + s.label + parts[3]
		case value == "":
			return verb + "“" + s.label + "” (o)" + word
		}
		return verb + "“" + s.with(value) + "” (o)" + word
	})
}
