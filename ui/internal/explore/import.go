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

func (v *view) askToImport() {
	v.host.Ask("Import the file:", "", kit.Prompt{Example: "a .csv, .tsv or .xlsx", Submit: func(typed string) error {
		// A file that is dragged onto a terminal may come in quotes.
		file, err := parse.Path(strings.Trim(typed, ` '"`))
		if err != nil {
			return err
		}
		if _, err := os.Stat(file); err != nil {
			return err
		}
		name := names.SnakeCase(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
		v.host.Ask("Into the table:", name, kit.Prompt{Submit: func(table string) error {
			options := importer.Options{Table: strings.TrimSpace(table), UsualZone: v.host.Frame().Now.Location()}
			for _, source := range v.host.Frame().Sources {
				options.Sources = append(options.Sources, source.Name)
			}
			v.importFile(file, options)
			return nil
		}})
		return nil
	}})
}

func (v *view) importFile(file string, options importer.Options) {
	kit.Start(v.host, &v.importing, "importing "+filepath.Base(file), func(ctx context.Context) (importer.Result, error) {
		return importer.File(ctx, v.database, file, options)
	}, func(result importer.Result, err error) {
		switch {
		case errors.Is(err, storage.ErrTableExists) && !options.Replace:
			options.Replace = true
			v.host.Confirm("Replace the table "+kit.Clip(options.Table, 40)+"?", func() { v.importFile(file, options) })
		case err != nil && strings.Contains(err.Error(), " --"):
			v.sayFailure(fmt.Errorf("%w. Flags are for the command tapdeck import, which can run while this app does", err))
		case err != nil:
			v.sayFailure(err)
		default:
			v.showImported(result)
		}
	})
}

func (v *view) showImported(result importer.Result) {
	delete(v.catalog.counts, result.Table)
	v.catalog.filter, v.catalog.sought = "", result.Table
	v.catalog.load()
	v.host.Page("Imported "+show.Plural(result.Rows, "row")+" into "+result.Table, func(_ kit.Frame, width int) (lines []string) {
		for _, note := range result.Notes {
			lines = slices.Concat(lines, kit.Styled(kit.Warning, kit.Wrap(kit.Sentence(note), " ", width)))
		}
		for _, c := range result.Columns {
			lines = append(lines, " "+kit.Left(show.Clean(c.Name), 40)+" "+kit.Faint.Render(fmt.Sprint(c.Type)))
		}
		return lines
	})
}

func (v *view) cancelImport() {
	v.importing.Stop()
	v.host.Say("The import was cancelled")
	v.catalog.load()
}
