package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/storage/importer"
)

// importBallast is never touched, so it takes no memory itself. A CSV's heap is so small that the collector would
// otherwise run every few megabytes of the file. A workbook's shared texts leave no memory to spare for it.
const importBallast = 32 << 20

func addImportFlags(cmd *cobra.Command, o *importer.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Table, "table", "", "the table's `name` (default: the file's, in snake_case)")
	flags.BoolVar(&o.Replace, "replace", false, "replace your table of that name")
	flags.StringVar(&o.Sheet, "sheet", "", "the `name` of the sheet to read")
	flags.StringVar(&o.Encoding, "encoding", "", "the text's `encoding`, such as windows-1252 (default: UTF-8, or as its BOM says)")
	flags.StringVar(&o.Delimiter, "delimiter", "", "the `character` between values, or tab or none (default: detected)")
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal `mark`: point or comma")
	flags.StringVar(&o.Dates, "dates", "", "the `order` in dates such as 01/02/2024: dmy or mdy")
	flags.StringVar(&o.Timezone, "timezone", "", "the `zone` of times that name none (default: the config's timezone)")
	flags.IntVar(&o.HeaderRow, "header-row", 0, "the header's `line` (default: detected)")
	flags.BoolVar(&o.NoHeader, "no-header", false, "the first row is data")
	flags.IntVar(&o.SkipFooter, "skip-footer", 0, "leave out the last `N` rows")
	flags.IntVar(&o.LastRow, "last-row", 0, "the table's last `line` (default: detected)")
	flags.StringVar(&o.Totals, "totals", "", "`keep` or skip the rows that look like totals (default: skip those that add up)")
	flags.BoolVar(&o.KeepAll, "keep-all", false, "take every row below the header for data")
	flags.BoolVar(&o.PadRows, "pad-rows", false, "accept rows with fewer fields than the header")
	flags.StringSliceVar(&o.Text, "text", nil, "`columns` to keep as text")
	flags.StringArrayVar(&o.Types, "type", nil, "a column's type, as `NAME=TYPE`: text, integer, number, boolean, date, time, m:ss or h:mm (repeatable)")
	flags.IntSliceVar(&o.SkipRows, "skip-rows", nil, "leave out the rows that start on these `lines`")
	flags.StringArrayVar(&o.Null, "null", nil, "a `value` that stands for none, such as N/A (repeatable)")
}

func newImportCommand(p *program) *cobra.Command {
	var o importer.Options
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Load a CSV, TSV or xlsx file into a table of your own",
		Long: `Load a CSV, TSV or xlsx file into a table of your own, even during a sync.

Columns get snake_case names, and a type where all of their values fit it. A file
is imported whole or not at all. Where it can be read in two ways, the message
names the flag that settles it.`,
		Example: "  tapdeck import targets.xlsx --db tapdeck.db\n  tapdeck import costs.csv --table costs --replace --dates dmy",
		Args:    oneArgument("a file, as in `tapdeck import targets.csv`"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runImport(cmd.Context(), p, o, args[0])
		},
	}
	addImportFlags(cmd, &o)
	return cmd
}

func runImport(ctx context.Context, p *program, o importer.Options, file string) error {
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	if o.UsualZone, err = p.zoneFor(path); err != nil {
		return err
	}
	o.Sources = p.sourceNames()
	if !strings.HasPrefix(strings.ToLower(filepath.Ext(file)), ".xls") {
		defer runtime.KeepAlive(make([]byte, importBallast))
	}
	result, err := importer.File(ctx, path, file, o)
	if err != nil {
		return fileError(err)
	}
	return writeImported(p.Out, result)
}

func writeImported(out io.Writer, result importer.Result) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Imported %s into %s\n", show.Plural(result.Rows, "row"), result.Table)
	for _, c := range result.Columns {
		fmt.Fprintf(&text, "  %s\t%s", c.Name, c.Type)
		if unit := result.Units[c.Name]; unit != "" {
			fmt.Fprintf(&text, " (%s)", unit)
		}
		text.WriteString("\n")
	}
	for _, note := range result.Notes {
		fmt.Fprintf(&text, "Note: %s\n", note)
	}
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprint(aligned, text.String()); err != nil {
		return err
	}
	return aligned.Flush()
}
