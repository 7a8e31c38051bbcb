package importer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// label is how strongly a text suggests a total.
type label uint8

const (
	noLabel label = iota
	// hasTotal is "Total sales", and also "Total Energies".
	hasTotal
	// bareTotal is "Total", which is also a company.
	bareTotal
	// onlyTotal is "Grand Total" or "Total: Account", which nothing else is called.
	onlyTotal
)

func labelOf(text string) label {
	if len(text) > 200 {
		return noLabel
	}
	text = trimStart(text)
	if whole := totalWord(trimEnd(text)); whole != noLabel {
		return whole
	}
	if strings.EqualFold(text, "all") {
		return hasTotal
	}
	end := 0
	for end < len(text) && text[end] != ' ' && text[end] != ':' && text[end] != '(' {
		end++
	}
	if end == len(text) {
		return noLabel
	}
	if first := totalWord(text[:end]); first != noLabel {
		if rest := strings.TrimLeft(text[end:], " "); first == onlyTotal || startsWithAny(rest, ":", "for ") {
			return onlyTotal
		} else if startsWithAny(rest, "(") {
			return bareTotal
		}
		return hasTotal
	}
	if last := totalWord(strings.TrimRight(text[strings.LastIndexByte(text, ' ')+1:], ":")); last == onlyTotal {
		return onlyTotal
	} else if last != noLabel {
		return hasTotal
	}
	if startsWithAny(text, "grand total") {
		return onlyTotal
	}
	return noLabel
}

func isOrnament(b byte) bool { return b == '*' || b == '=' || b == '-' || b == ' ' }

func trimStart(text string) string {
	for text != "" && isOrnament(text[0]) {
		text = text[1:]
	}
	return text
}

func trimEnd(text string) string {
	for text != "" && (isOrnament(text[len(text)-1]) || text[len(text)-1] == ':') {
		text = text[:len(text)-1]
	}
	return text
}

var (
	bareTotals = []string{
		"total", "totals", "sum", "overall", "summe", "gesamt", "insgesamt", "ergebnis", "totale", "totaal", "totalt", "totaux", "totales", "somme", "suma", "soma", "summa", "i alt",
		"razem", "celkem", "yhteensä", "toplam", "összesen", "итог", "итого", "всего", "合計", "合计", "集計", "汇总", "합계",
	}
	onlyTotals = []string{
		"grand total", "grand totals", "grand average", "grand count", "subtotal", "subtotals", "sub-total", "sub total", "gesamtergebnis", "gesamtsumme", "zwischensumme", "teilergebnis", "total général", "sous-total",
		"total general", "total geral", "totale complessivo", "subtotale", "eindtotaal", "subtotaal", "totalsumma", "hovedtotal", "suma końcowa", "genel toplam", "общий итог",
		"総計", "总计", "小計", "小计", "총합계",
	}
	totalStarts = startsOf(slices.Concat(bareTotals, onlyTotals))
)

// starts rules out most texts by their first three bytes, whatever their case. It is a set of hashes.
type starts [1 << 12]bool

func startsOf(words []string) *starts {
	s := new(starts)
	for _, word := range words {
		s[hashOfStart(word)] = true
	}
	return s
}

func hashOfStart(text string) int {
	return (int(text[0]&31)<<7 ^ int(text[1]&31)<<4 ^ int(text[2]&31)) % len(starts{})
}

func (s *starts) allow(text string) bool {
	return len(text) >= 3 && (text[0]|text[1]|text[2] >= utf8.RuneSelf || s[hashOfStart(text)])
}

func totalWord(word string) label {
	var buffer [40]byte
	if len(word) > len(buffer)-utf8.UTFMax || !totalStarts.allow(word) {
		return noLabel
	}
	lower := buffer[:0]
	for _, r := range word {
		lower = utf8.AppendRune(lower, unicode.ToLower(r))
	}
	if slices.Contains(bareTotals, string(lower)) {
		return bareTotal
	} else if slices.Contains(onlyTotals, string(lower)) {
		return onlyTotal
	}
	return noLabel
}

// namesGroup is true of "North Total" or "Total North" for the group "North", in any language.
func namesGroup(text, group string) bool {
	if group == "" || len(text) < len(group)+2 {
		return false
	}
	return (strings.HasPrefix(text, group) && text[len(group)] == ' ') || (strings.HasSuffix(text, group) && text[len(text)-len(group)-1] == ' ')
}

func isAverage(label string) bool {
	return slices.ContainsFunc([]string{"average", "avg", "mean", "durchschnitt", "mittelwert", "moyenne", "count"}, func(word string) bool { return strings.EqualFold(label, word) })
}
