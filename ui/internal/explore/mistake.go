package explore

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// mistake is the part of the SQL that its error is about.
type mistake struct{ span }

// markMistake finds it, and puts the cursor after it, unless the SQL has changed by then.
func (v *view) markMistake(failure error) {
	e, path, sql := &v.editor, v.database, v.editor.text
	kit.Start(v.host, new(kit.Job), "", func(context.Context) (*mistake, error) {
		from, to, found := query.Locate(path, sql, failure)
		if !found {
			return nil, failure
		}
		return &mistake{span{from, to}}, nil
	}, func(m *mistake, err error) {
		if err == nil && e.text == sql {
			e.mistake, e.cursor = m, m.to
		}
	})
}

// underline goes below the row in which the mistake starts.
func (m *mistake) underline(text string, row span, width int) string {
	before := kit.Cells(show.Clean(text[row.from:m.from]))
	marks := strings.Repeat("^", max(kit.Cells(show.Clean(text[m.from:min(m.to, row.to)])), 1))
	lineStart := strings.LastIndexByte(text[:m.from], '\n') + 1
	where := fmt.Sprintf(" line %d, column %d", strings.Count(text[:m.from], "\n")+1, utf8.RuneCountInString(text[lineStart:m.from])+1)
	if before+len(marks)+len(where) > width {
		where = ""
	}
	return "   " + kit.Spaces(before) + kit.Alarm.Render(marks) + kit.Faint.Render(where)
}
