package explore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

func (g *grid) openRow(host kit.Host) {
	columns, row := g.page.Columns, g.row()
	var lines []string
	laidOutFor := 0
	host.Page("Row "+humanize.Comma(g.page.First+int64(g.list.Cursor)+1), func(_ kit.Frame, width int) []string {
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
func onResult[Answer any](v *view, doing string, work func(ctx context.Context, path string, request query.Request) (Answer, error), done func(Answer)) {
	path, request := v.database, v.subject.Request()
	kit.Start(v.host, &v.asking, doing, func(ctx context.Context) (Answer, error) { return work(ctx, path, request) }, func(answer Answer, err error) {
		if err != nil {
			sayFailure(v.host, err)
			return
		}
		done(answer)
	})
}

// sayFailure gives a page to what the footer would cut.
func sayFailure(host kit.Host, err error) {
	const footerRoom = 78
	if text := kit.Sentence(err.Error()); kit.Cells(text) <= footerRoom {
		host.Say("%s", text)
	} else {
		host.Page("That did not work", func(_ kit.Frame, width int) []string { return kit.Styled(kit.Alarm, kit.Wrap(text, " ", width)) })
	}
}

func (v *view) profile() {
	column := v.grid.column
	name := v.grid.page.Columns[column].Name
	onResult(v, "summing up "+name, func(ctx context.Context, path string, request query.Request) (query.Profile, error) {
		return query.ProfileColumn(ctx, path, request, column)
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
