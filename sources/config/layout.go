package config

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// layout finds a parsed config's nodes in its text. The parser tells only where they start.
type layout struct {
	text, newline string
	lineStarts    []int
	json          bool
}

var (
	lineBreak    = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	doubleQuoted = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`'(?:[^']|'')*'`)
	toBracket    = regexp.MustCompile(`^(?:#.*|[^\]}#])*[\]}]`)
	toColon      = regexp.MustCompile(`^\s*:`)
	toComma      = regexp.MustCompile(`^\s*,[ \t]*`)
	properties   = regexp.MustCompile(`^(?:[&!]\S*\s+)*`)
)

func newLayout(text string) layout {
	l := layout{text: text, newline: "\n", lineStarts: []int{0}, json: json.Valid([]byte(text))}
	if strings.Contains(text, "\r\n") {
		l.newline = "\r\n"
	}
	for _, found := range lineBreak.FindAllStringIndex(text, -1) {
		l.lineStarts = append(l.lineStarts, found[1])
	}
	return l
}

func (l layout) start(node *yaml.Node) int {
	at := l.lineStarts[min(node.Line, len(l.lineStarts))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(l.text[at:])
		at += size
	}
	return at
}

// past is the end of the next match, or at if there is none.
func (l layout) past(at int, pattern *regexp.Regexp) int {
	if found := pattern.FindStringIndex(l.text[at:]); found != nil {
		return at + found[1]
	}
	return at
}

func (l layout) end(node *yaml.Node) int {
	at, count := l.past(l.start(node), properties), len(node.Content)
	switch {
	case node.Kind == yaml.MappingNode && count > 0:
		at = l.entryEnd(node.Content[count-2], node.Content[count-1])
	case count > 0:
		at = l.end(node.Content[count-1])
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return l.past(at, doubleQuoted)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return l.past(at, singleQuoted)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = l.lineEnd(at)
	}
	if isFlow(node) {
		return l.past(at, toBracket)
	}
	for word := range strings.FieldsSeq(node.Value) {
		if found := strings.Index(l.text[at:], word); found >= 0 {
			at += found + len(word)
		}
	}
	return at
}

func (l layout) entryEnd(key, value *yaml.Node) int {
	if isBlank(value) {
		return l.past(l.end(key), toColon)
	}
	return l.end(value)
}

func isFlow(node *yaml.Node) bool  { return node.Style&yaml.FlowStyle != 0 }
func isBlank(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

func (l layout) lineStart(at int) int { return strings.LastIndexAny(l.text[:at], "\r\n") + 1 }

// lineEnd is just before the line's break.
func (l layout) lineEnd(at int) int {
	if found := strings.IndexAny(l.text[at:], "\r\n"); found >= 0 {
		return at + found
	}
	return len(l.text)
}

// indent is what stands before the node, if that is blank.
func (l layout) indent(node *yaml.Node) (before string, blank bool) {
	at := l.start(node)
	before = l.text[l.lineStart(at):at]
	return before, strings.TrimSpace(before) == ""
}

func (l layout) splice(from, to int, text string) string { return l.text[:from] + text + l.text[to:] }
