package dashboard

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tapdeck/storage/answers"
	"tapdeck/storage/query"
)

// A page shows its first rows, folds the next ones away, and only counts the rest, so that it stays small enough to mail.
const firstRows, mostRows = 10, 500

type pageTable struct {
	Head        []pageCell
	First, More [][]pageCell
	// Shown and Total are numbers of rows.
	Shown, Total string
}

type pageCell struct {
	Text   string
	Number bool
}

func newPageTable(s answers.Section) pageTable {
	rows := s.Table.Rows[:min(len(s.Table.Rows), mostRows)]
	t := pageTable{Shown: humanize.Comma(int64(len(rows))), Total: humanize.Comma(int64(len(s.Table.Rows)))}
	cells, named := make([][]pageCell, len(rows)), namesSuffice(s, rows)
	for i, name := range s.Table.Names {
		if named && isKeyID(s, name) {
			continue
		}
		format := answers.FormatOf(name)
		number := (i > 0 || len(rows) == 1) && !slices.ContainsFunc(rows, func(row []query.Value) bool { return row[i].Kind == query.Text })
		t.Head = append(t.Head, pageCell{label(name), number})
		for r, row := range rows {
			text := cellText(format, row[i])
			if at, err := time.Parse(time.RFC3339, text); err == nil {
				text = moment(at, s.Period)
			}
			cells[r] = append(cells[r], pageCell{cmp.Or(text, dash), number})
		}
	}
	cut := min(len(cells), firstRows)
	t.First, t.More = cells[:cut], cells[cut:]
	return t
}

func isKeyID(s answers.Section, column string) bool {
	return answers.FormatOf(column) == answers.ID && slices.Contains(s.Keys, column)
}

// namesSuffice reports whether a reader can tell the rows apart without their ids.
func namesSuffice(s answers.Section, rows [][]query.Value) bool {
	seen := map[string]bool{"": true}
	for _, row := range rows {
		name := rowName(s, row)
		if seen[name] || row[0].Kind != query.Text {
			return false
		}
		seen[name] = true
	}
	return !isKeyID(s, s.Table.Names[0])
}

// rowName is the first column, with any other keys that are not ids.
func rowName(s answers.Section, row []query.Value) string {
	var parts []string
	for i, name := range s.Table.Names {
		if text := plain(row[i].String()); text != "" && (i == 0 || slices.Contains(s.Keys, name) && !isKeyID(s, name)) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, " · ")
}

// rowLabel falls back on the id of a row without a name.
func rowLabel(s answers.Section, row []query.Value) string {
	var id string
	if at := slices.IndexFunc(s.Table.Names, func(name string) bool { return isKeyID(s, name) }); at >= 0 {
		id = plain(row[at].String())
	}
	return cmp.Or(rowName(s, row), id, "(none)")
}
