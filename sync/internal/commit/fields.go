package commit

import (
	"errors"
	"fmt"
	"strings"

	"tapdeck/sources"
	"tapdeck/sync/internal/plan"
)

// NoteFields has a stream read again if its stored rows lack a field that the plan brings. The file and the bookmark change in one commit.
func (ts *Tables) NoteFields(ahead sources.Plan, excluded sources.Exclusion) error {
	file := ts.writer.File
	if file == nil && !ahead.Closed {
		return nil
	}
	var lacking []string
	err := ts.update(nil, func(b *plan.Bookmark) (err error) {
		var stored plan.Stored
		if file != nil {
			stored.Original, err = file.Stored.OriginalFields(ts.Own.Name)
			for _, t := range ts.All() {
				fields, failure := file.Privacy.Readmit(t.Name, excluded)
				stored.Readmitted, err = append(stored.Readmitted, fields...), errors.Join(err, failure)
			}
		}
		if echo := ts.stream.Echo; len(echo.AliasesOf(stored.Readmitted)) > 0 {
			stored.Readmitted = append(stored.Readmitted, echo.Column)
		}
		lacking = b.NoteFields(ts.stream.Columns, ahead, excluded, stored)
		return err
	})
	if err == nil && len(lacking) > 0 {
		ts.log.Info(fmt.Sprintf("reading the stream again to fill %.500s in stored rows", strings.Join(lacking, ", ")))
	}
	return err
}
