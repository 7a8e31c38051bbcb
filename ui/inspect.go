package ui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/ui/internal/export"
)

func (v *exploreView) openRow() {
	columns, row := v.grid.page.Columns, v.grid.page.Rows[v.grid.list.cursor]
	var lines []string
	laidOutFor := 0
	v.app.page("Row "+humanize.Comma(v.grid.page.First+int64(v.grid.list.cursor)+1), func(_ frame, width int) []string {
		if width != laidOutFor {
			lines, laidOutFor = wholeRow(columns, row, width), width
		}
		return lines
	})
}

func wholeRow(columns []storage.Column, row []storage.Value, width int) (lines []string) {
	margin := 0
	for _, c := range columns {
		margin = max(margin, min(cells(show.Clean(c.Name))+2, width/3))
	}
	for i, value := range row {
		text := value.String()
		var indented bytes.Buffer
		if value.Kind == storage.Null {
			text = "∅"
		} else if strings.IndexAny(text, "{[") == 0 && json.Indent(&indented, value.Bytes, "", "  ") == nil {
			text = indented.String()
		}
		lead := " " + faint.Render(left(clip(show.Clean(columns[i].Name), margin-1), margin))
		for line := range strings.SplitSeq(text, "\n") {
			lines, lead = append(lines, wrap(line, lead, width)...), spaces(margin+1)
		}
	}
	return lines
}

// ask runs a job on the whole result, and says so if it fails.
func ask[Answer any](v *exploreView, j *job, doing string, work func(ctx context.Context, path, query string) (Answer, error), done func(Answer)) {
	path, query := v.path(), v.subject.SQL
	start(v.app, j, doing, func(ctx context.Context) (Answer, error) { return work(ctx, path, query) }, func(answer Answer, err error) {
		if err != nil {
			v.app.say("%s", sentence(err.Error()))
			return
		}
		done(answer)
	})
}

func (v *exploreView) profile() {
	column := v.grid.column
	name := v.grid.page.Columns[column].Name
	ask(v, &v.asking, "summing up "+name, func(ctx context.Context, path, query string) (storage.Profile, error) {
		return storage.ProfileColumn(ctx, path, query, column)
	}, func(p storage.Profile) {
		share := func(rows int64) float64 { return float64(rows) / float64(max(p.Rows, 1)) }
		v.app.page("Column "+name, func(_ frame, width int) []string {
			lines := slices.Concat(
				labelled("Rows", humanize.Comma(p.Rows), width),
				labelled("Nulls", fmt.Sprintf("%s (%.1f%%)", humanize.Comma(p.Nulls), 100*share(p.Nulls)), width),
				labelled("Distinct", humanize.Comma(p.Distinct), width),
				labelled("Least", cellText(p.Least), width),
				labelled("Greatest", cellText(p.Greatest), width),
				[]string{"", rule("Top values", "", width, false)})
			for _, top := range p.Top {
				lines = append(lines, fmt.Sprintf(" %s %5.1f%% %s  %s", right(show.Count(top.Rows), 8), 100*share(top.Rows), busy.Render(gauge(share(top.Rows), 12)), cellText(top.Value)))
			}
			return lines
		})
	})
}

func (v *exploreView) askToExport() {
	name := sources.SnakeCase(cmp.Or(v.subject.Table, "result")) + ".csv"
	v.app.ask("Export to (.csv, .jsonl or .parquet):", name, prompt{submit: func(file string) error {
		if file = strings.TrimSpace(file); export.FormatOf(file) == "" {
			return errors.New("end the name in .csv, .jsonl, .parquet or .txt")
		}
		file, err := parse.Path(file)
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); err == nil {
			v.app.confirm("Replace "+clip(file, 50)+"?", func() { v.export(file) })
		} else {
			v.export(file)
		}
		return nil
	}})
}

func (v *exploreView) export(file string) {
	ask(v, &v.exporting, "exporting", func(ctx context.Context, path, query string) (rows int64, err error) {
		err = storage.Read(ctx, path, query, func(result *storage.Result) (err error) {
			rows, err = export.ToFile(file, path, result, export.Options{Format: export.FormatOf(file)})
			return err
		})
		return rows, err
	}, func(rows int64) { v.app.say("Wrote %s to %s", show.Plural(rows, "row"), file) })
}
