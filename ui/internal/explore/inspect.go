package explore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

func (v *view) openRow() {
	columns, row := v.grid.page.Columns, v.grid.row()
	var lines []string
	laidOutFor := 0
	v.host.Page("Row "+humanize.Comma(v.grid.page.First+int64(v.grid.list.Cursor)+1), func(_ kit.Frame, width int) []string {
		if width != laidOutFor {
			lines, laidOutFor = wholeRow(columns, row, width), width
		}
		return lines
	})
}

func wholeRow(columns []query.Column, row []query.Value, width int) (lines []string) {
	margin := 0
	for _, c := range columns {
		margin = max(margin, min(kit.Cells(show.Clean(c.Name))+2, width/3))
	}
	for i, value := range row {
		text := value.String()
		var indented bytes.Buffer
		if value.Kind == query.Null {
			text = "∅"
		} else if strings.IndexAny(text, "{[") == 0 && json.Indent(&indented, value.Bytes, "", "  ") == nil {
			text = indented.String()
		}
		lead := " " + kit.Faint.Render(kit.Left(kit.Clip(show.Clean(columns[i].Name), margin-1), margin))
		for line := range strings.SplitSeq(text, "\n") {
			lines, lead = append(lines, kit.Wrap(line, lead, width)...), kit.Spaces(margin+1)
		}
	}
	return lines
}

// onResult runs a job on the whole result, and says so if it fails.
func onResult[Answer any](v *view, j *kit.Job, doing string, work func(ctx context.Context, path, sql string, params query.Params) (Answer, error), done func(Answer)) {
	path, sql, params := v.database, v.subject.SQL, paramsOf(v.subject)
	kit.Start(v.host, j, doing, func(ctx context.Context) (Answer, error) { return work(ctx, path, sql, params) }, func(answer Answer, err error) {
		if err != nil {
			v.sayFailure(err)
			return
		}
		done(answer)
	})
}

// sayFailure gives a page to what the footer would cut.
func (v *view) sayFailure(err error) {
	const footerRoom = 78
	if text := kit.Sentence(err.Error()); kit.Cells(text) <= footerRoom {
		v.host.Say("%s", text)
	} else {
		v.host.Page("That did not work", func(_ kit.Frame, width int) []string { return kit.Styled(kit.Alarm, kit.Wrap(text, " ", width)) })
	}
}

func (v *view) profile() {
	column := v.grid.column
	name := v.grid.page.Columns[column].Name
	onResult(v, &v.asking, "summing up "+name, func(ctx context.Context, path, sql string, params query.Params) (query.Profile, error) {
		return query.ProfileColumn(ctx, path, sql, params, column)
	}, func(p query.Profile) {
		share := func(rows int64) float64 { return float64(rows) / float64(max(p.Rows, 1)) }
		v.host.Page("Column "+name, func(_ kit.Frame, width int) []string {
			lines := slices.Concat(
				kit.Labelled("Rows", humanize.Comma(p.Rows), width),
				kit.Labelled("Nulls", fmt.Sprintf("%s (%.1f%%)", humanize.Comma(p.Nulls), 100*share(p.Nulls)), width),
				kit.Labelled("Distinct", humanize.Comma(p.Distinct), width),
				kit.Labelled("Least", cellText(p.Least), width),
				kit.Labelled("Greatest", cellText(p.Greatest), width),
				[]string{"", kit.Rule("Top values", "", width, false)})
			for _, top := range p.Top {
				lines = append(lines, fmt.Sprintf(" %s %5.1f%% %s  %s", kit.Right(show.Count(top.Rows), 8), 100*share(top.Rows), kit.Busy.Render(kit.Gauge(share(top.Rows), 12)), cellText(top.Value)))
			}
			return lines
		})
	})
}

func (v *view) askToExport() {
	name := names.SnakeCase(cmp.Or(v.subject.Table, "result")) + ".csv"
	v.host.Ask("Export to ("+english.WordSeries(export.DataExtensions(), "or")+"):", name, kit.Prompt{Submit: func(file string) error {
		file, err := export.Destination(file)
		if err == nil {
			err = v.host.Inputs().Guard(file)
		}
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); err == nil {
			v.host.Confirm("Replace "+kit.Clip(file, 50)+"?", func() { v.export(file) })
		} else {
			v.export(file)
		}
		return nil
	}})
}

func (v *view) export(file string) {
	inputs := v.host.Inputs()
	onResult(v, &v.exporting, "exporting", func(ctx context.Context, path, sql string, params query.Params) (rows int64, err error) {
		err = query.Read(ctx, path, query.Request{SQL: sql, Params: params}, func(result *query.Result) (err error) {
			rows, err = export.ToFile(file, inputs, result, export.Options{Format: export.FormatOf(file)})
			return err
		})
		return rows, err
	}, func(rows int64) { v.host.Say("Wrote %s to %s", show.Plural(rows, "row"), file) })
}
