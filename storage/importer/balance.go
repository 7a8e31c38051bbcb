package importer

import (
	"strings"
	"unicode"
)

var balances = []string{
	"closing balance", "ending balance", "opening balance", "beginning balance", "end balance", "final balance", "balance carried", "balance as of",
	"endsaldo", "schlusssaldo", "anfangssaldo", "kontostand", "neuer kontostand", "alter kontostand", "saldo final", "eindsaldo", "solde final", "solde au", "nouveau solde",
}

var balanceStarts = startsOf(balances)

// isBalance is true of "Closing balance on 31 May", but not of the account "Opening Balance Equity".
func isBalance(label string) bool {
	if !balanceStarts.allow(label) {
		return false
	}
	for _, b := range balances {
		if len(label) >= len(b) && label[0]|0x20 == b[0] && strings.EqualFold(label[:len(b)], b) {
			rest := strings.TrimSpace(label[len(b):])
			return len(rest) < 4 || strings.ContainsFunc(rest, unicode.IsDigit) || startsWithAny(rest, "(", ":", "in ", "forward", "carried", "brought")
		}
	}
	return false
}

// datedBalance is the label of a balance that has a date, or "".
func (l *line) datedBalance() string {
	for i := l.first; i < min(l.extent, l.first+4); i++ {
		if isBalance(l.text(i)) && (l.holds(l.first) == otherData || l.holds(l.first+1) == otherData) {
			return l.text(i)
		}
	}
	return ""
}

// repeatsBalance is true where balances are a kind of row, and not the two ends of a statement.
func repeatsBalance(sample []line) bool {
	seen := map[string]bool{}
	for _, l := range sample {
		label := l.datedBalance()
		if label != "" && seen[label] {
			return true
		}
		seen[label] = true
	}
	return false
}
