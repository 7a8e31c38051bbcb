package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/storage/importer"
	"tapdeck/ui/internal/kit"
)

// fileImport brings a file in as a table. Only esc stops it.
type fileImport struct {
	host     kit.Host
	database string
	job      kit.Job
	// imported hears of the new table.
	imported func(table string)
}

func (im *fileImport) ask() {
	im.host.Ask("Import the file:", "", kit.Prompt{Example: "a .csv, .tsv or .xlsx", Submit: func(typed string) error {
		// A file that is dragged onto a terminal may come in quotes.
		file, err := parse.Path(strings.Trim(typed, ` '"`))
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); err != nil {
			return err
		}
		name := names.SnakeCase(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
		im.host.Ask("Into the table:", name, kit.Prompt{Submit: func(table string) error {
			options := importer.Options{Table: strings.TrimSpace(table), UsualZone: im.host.Frame().Now.Location()}
			for _, source := range im.host.Frame().Sources {
				options.Sources = append(options.Sources, source.Name)
			}
			im.run(file, options)
			return nil
		}})
		return nil
	}})
}

func (im *fileImport) run(file string, options importer.Options) {
	kit.Start(im.host, &im.job, "importing "+filepath.Base(file), func(ctx context.Context) (importer.Result, error) {
		return importer.File(ctx, im.database, file, options)
	}, func(result importer.Result, err error) {
		switch {
		case errors.Is(err, storage.ErrTableExists) && !options.Replace:
			options.Replace = true
			im.host.Confirm("Replace the table "+kit.Clip(options.Table, 40)+"?", func() { im.run(file, options) })
		case err != nil && strings.Contains(err.Error(), " --"):
			sayFailure(im.host, fmt.Errorf("%w. Flags are for the command tapdeck import, which can run while this app does", err))
		case err != nil:
			sayFailure(im.host, err)
		default:
			im.show(result)
		}
	})
}

func (im *fileImport) show(result importer.Result) {
	im.imported(result.Table)
	im.host.Page("Imported "+show.Plural(result.Rows, "row")+" into "+result.Table, func(_ kit.Frame, width int) (lines []string) {
		for _, note := range result.Notes {
			lines = slices.Concat(lines, kit.Styled(kit.Warning, kit.Wrap(kit.Sentence(note), " ", width)))
		}
		for _, c := range result.Columns {
			lines = append(lines, " "+kit.Left(show.Clean(c.Name), 40)+" "+kit.Faint.Render(fmt.Sprint(c.Type)))
		}
		return lines
	})
}

func (im *fileImport) cancel() {
	im.job.Stop()
	im.host.Say("The import was cancelled")
}
