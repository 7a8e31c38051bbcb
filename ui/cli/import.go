package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources/config"
	"tapdeck/storage/importer"
)

func (p *program) importCommand() *cobra.Command {
	var options importer.Options
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Load a CSV, TSV or xlsx file into a table of your own",
		Long: `Load a CSV, TSV or xlsx file into a table of your own, even during a sync.

Columns get snake_case names, and a type where all of their values fit it. A file
is imported whole or not at all. Where it can be read in two ways, the message
names the flag that settles it.`,
		Example: "  tapdeck import targets.xlsx --db tapdeck.db\n  tapdeck import costs.csv --table costs --replace --dates dmy",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := p.databasePath()
			if err != nil {
				return err
			}
			if options.UsualZone, err = p.zoneFor(path); err != nil {
				return err
			}
			options.Sources = p.sourceNames()
			result, err := importer.File(cmd.Context(), path, args[0], options)
			if err != nil {
				return fileError(err)
			}
			return p.writeImported(result)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Table, "table", "", "the table's `name` (default: the file's, in snake_case)")
	flags.BoolVar(&options.Replace, "replace", false, "replace your table of that name")
	flags.StringVar(&options.Sheet, "sheet", "", "the `name` of the sheet to read")
	flags.StringVar(&options.Encoding, "encoding", "", "the text's `encoding`, such as windows-1252 (default: UTF-8, or as its BOM says)")
	flags.StringVar(&options.Delimiter, "delimiter", "", "the `character` between values, or tab or none (default: detected)")
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `mark`: point or comma")
	flags.StringVar(&options.Dates, "dates", "", "the `order` in dates such as 01/02/2024: dmy or mdy")
	flags.StringVar(&options.Timezone, "timezone", "", "the `zone` of times that name none (default: the config's timezone)")
	flags.IntVar(&options.HeaderRow, "header-row", 0, "the header's `line` (default: detected)")
	flags.BoolVar(&options.NoHeader, "no-header", false, "the first row is data")
	flags.IntVar(&options.SkipFooter, "skip-footer", 0, "leave out the last `N` rows")
	flags.BoolVar(&options.PadRows, "pad-rows", false, "accept rows with fewer fields than the header")
	flags.StringSliceVar(&options.Text, "text", nil, "`columns` to keep as text")
	flags.StringArrayVar(&options.Null, "null", nil, "a `value` that stands for none, such as N/A (repeatable)")
	return cmd
}

// sourceNames are the usual ones and the config's, if there is one that can be read: an import needs none.
func (p *program) sourceNames() (names []string) {
	for _, connector := range connectors {
		names = append(names, connector.Type)
	}
	if path, err := config.Find(p.configFlag); err == nil {
		if cfg, err := config.Load(path, connectors); err == nil {
			for _, source := range cfg.Sources {
				names = append(names, source.Name)
			}
		}
	}
	return names
}

func (p *program) writeImported(result importer.Result) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Imported %s into %s\n", show.Plural(result.Rows, "row"), result.Table)
	for _, c := range result.Columns {
		fmt.Fprintf(&text, "  %s\t%s\n", c.Name, c.Type)
	}
	for _, note := range result.Notes {
		fmt.Fprintf(&text, "Note: %s\n", note)
	}
	aligned := tabwriter.NewWriter(p.Out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprint(aligned, text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}
