package explore

import (
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/storage/sqltext"
	"tapdeck/ui/internal/kit"
)

// completion is what could stand for the word that ends at the cursor.
type completion struct {
	// word is what the editor has there now: as typed or, once taken counts from 1, that choice.
	word    string
	choices []string
	taken   int
}

func complete(sql string, cursor int, relations []query.Relation) (c completion) {
	tokens := sqltext.Tokens(sql)
	at := slices.IndexFunc(tokens, func(t sqltext.Token) bool { return t.End >= cursor })
	if at < 0 || tokens[at].End > cursor && tokens[at].Start < cursor {
		return c
	}
	before := tokens[:at]
	if t := tokens[at]; t.Start < cursor && t.Kind == sqltext.Word {
		c.word = t.Source
	} else if t.Start < cursor && t.Source == "." {
		before = tokens[:at+1]
	} else {
		return c
	}
	var tables []string
	for _, r := range relations {
		tables = append(tables, sqltext.Name(r.Name))
	}
	var names []string
	switch last := len(before) - 1; {
	case last > 0 && before[last].Source == ".":
		names = columnsOf(namedIn(tokens, relations, before[last-1].Name()))
	case last >= 0 && before[last].Is("FROM", "JOIN"):
		names = tables
	case len(namedIn(tokens, relations, "")) > 0:
		names = slices.Concat(columnsOf(namedIn(tokens, relations, "")), tables, sqltext.Keywords)
	case last < 0:
		names = sqltext.Keywords
	default:
		names = slices.Concat(columnsOf(relations), tables, sqltext.Keywords)
	}
	c.choices = matching(names, c.word)
	return c
}

// namedIn gives the relations that a query names, or with a qualifier those that go by it.
func namedIn(tokens []sqltext.Token, relations []query.Relation, qualifier string) (named []query.Relation) {
	for i, t := range tokens {
		at := slices.IndexFunc(relations, func(r query.Relation) bool { return strings.EqualFold(r.Name, t.Name()) })
		if at < 0 {
			continue
		}
		alias := tokens[i+1:]
		if len(alias) > 0 && alias[0].Is("AS") {
			alias = alias[1:]
		}
		if qualifier == "" || strings.EqualFold(qualifier, t.Name()) || len(alias) > 0 && strings.EqualFold(qualifier, alias[0].Name()) {
			named = append(named, relations[at])
		}
	}
	return named
}

func columnsOf(relations []query.Relation) (names []string) {
	for _, r := range relations {
		for _, c := range r.Columns {
			names = append(names, sqltext.Name(c.Name))
		}
	}
	return names
}

// matching gives the names that are the word, then those that start with it, then those with a later part that does.
func matching(names []string, word string) []string {
	var whole, starting, holding []string
	word, seen := strings.ToLower(word), map[string]bool{}
	for _, name := range names {
		switch bare := strings.ToLower(strings.Trim(name, `"`)); {
		case seen[name]:
		case bare == word:
			whole = append(whole, name)
		case strings.HasPrefix(bare, word):
			starting = append(starting, name)
		case strings.Contains(bare, "_"+word):
			holding = append(holding, name)
		}
		seen[name] = true
	}
	return slices.Concat(whole, starting, holding)
}

// draw starts at the choice before the one taken, so that it stays in sight.
func (c completion) draw(width int) string {
	var line strings.Builder
	for i, first := 0, max(c.taken-2, 0); first+i < len(c.choices) && i < width; i++ {
		if name := show.Clean(c.choices[first+i]); first+i+1 == c.taken {
			line.WriteString(kit.Accent.Render("["+name+"]") + " ")
		} else {
			line.WriteString(kit.Faint.Render(" "+name) + "  ")
		}
	}
	return kit.Clip("  "+strings.TrimRight(line.String(), " "), width-1)
}
