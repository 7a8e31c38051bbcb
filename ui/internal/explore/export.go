package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/names"
	"tapdeck/internal/show"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
	"tapdeck/ui/internal/kit"
)

// fileExport writes a whole result to a file. Only esc stops it.
type fileExport struct {
	host     kit.Host
	database string
	job      kit.Job
}

func (e *fileExport) ask(subject query.Subject) {
	name := names.SnakeCase(cmp.Or(subject.Table, "result")) + ".csv"
	endings := slices.Insert(export.DataExtensions(), 1, ".csv --bom")
	e.host.Ask("Export to ("+english.WordSeries(endings, "or")+"):", name, kit.Prompt{Submit: func(file string) error {
		file, options, err := export.Destination(file)
		if err == nil {
			err = e.host.Inputs().Guard(file)
		}
		if err != nil {
			return err
		}
		kit.WriteOrAsk(e.host, file, func() { e.run(subject, file, options) })
		return nil
	}})
}

func (e *fileExport) run(subject query.Subject, file string, options export.Options) {
	inputs, request := e.host.Inputs(), subject.Request()
	var warnings strings.Builder
	options.Warn = func(warning string) { warnings.WriteString("; " + warning) }
	kit.Start(e.host, &e.job, "exporting", func(ctx context.Context) (rows int64, err error) {
		err = query.Read(ctx, e.database, request, func(result *query.Result) (err error) {
			rows, err = export.ToFile(file, inputs, result, options)
			return err
		})
		return rows, err
	}, func(rows int64, err error) {
		if err != nil {
			sayFailure(e.host, err)
			return
		}
		e.host.Say("Wrote %s to %s%s", show.Plural(rows, "row"), file, warnings.String())
	})
}
