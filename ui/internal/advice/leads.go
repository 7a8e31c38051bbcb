package advice

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"tapdeck/storage"
)

// MissingLeads warns of a query whose tables are Marketo's leads and rows that point at leads, if only the leads that changed were read.
func MissingLeads(bookmarks map[string]storage.Bookmark, tables []string) (sentences []string) {
	for _, table := range tables {
		source := bookmarks[table].Source
		if table != source+"_leads" {
			continue
		}
		var book struct {
			Parts     []string
			Remainder json.RawMessage
		}
		_ = json.Unmarshal(bookmarks[table].State, &book) // A broken bookmark has a warning of its own.
		byChange := slices.ContainsFunc(book.Parts, func(part string) bool { return strings.HasPrefix(part+"/", "updatedAt/") })
		at := slices.IndexFunc(tables, func(other string) bool {
			return other == source+"_activities" || (strings.HasPrefix(other, source+"_") && strings.HasSuffix(other, "_members"))
		})
		if byChange && book.Remainder == nil && at >= 0 {
			sentences = append(sentences, fmt.Sprintf("%s has only the leads that changed since start_date, so rows of %s may find no lead, "+
				"and a join drops them; set all_leads: true under sources.%s in the config, and sync", table, tables[at], source))
		}
	}
	return sentences
}
