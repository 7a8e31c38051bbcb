package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"tapdeck/sources"
	"tapdeck/sources/rest"
)

type probeOptions struct {
	headers []string
}

func (o *probeOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&o.headers, "header", "H", nil, "send this `header`, as in 'Name: value'; may be repeated")
}

func newProbeCommand(p *program) *cobra.Command {
	var o probeOptions
	cmd := &cobra.Command{
		Use:   "probe URL",
		Short: "Find out how a JSON API's list is read, and print a config for it",
		Long: `Find out how a JSON API's list is read, and print a config for it.

It sends GET requests to that host alone, to find the records, their key, the
paging, a total, a cursor and the limits. Findings go to stderr and the config
to stdout, with a ${VARIABLE} in place of each secret. If the config is
unfinished, it says what to fill in and exits 1.`,
		Example: `  tapdeck probe https://git.example.com/api/v1/repos/acme/site/issues \
    -H 'Authorization: token ${FORGE_TOKEN}' > tapdeck.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("probe takes one URL, not %d; put it and each header in quotes", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return runProbe(cmd.Context(), p, o, args[0])
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runProbe(ctx context.Context, p *program, o probeOptions, address string) error {
	target, err := rest.NewTarget(address, o.headers)
	if err != nil {
		return usageError{err}
	}
	draft, err := rest.Probe(ctx, target, p.log, p.Clock)
	if err != nil {
		return err
	}
	return printDraft(p, draft)
}

// printDraft fails if the config is unfinished.
func printDraft(p *program, draft rest.Draft) error {
	findings := draft.Findings
	for _, variable := range draft.Unset {
		findings = append(findings, sources.Finding{Subject: "secrets", Detail: "before a sync, set " + variable})
	}
	unfinished := showFindings(p.Err, findings)
	_, err := io.WriteString(p.Out, draft.YAML)
	return cmp.Or(err, unfinished)
}

// showFindings returns the first that leaves the config unfinished.
func showFindings(out io.Writer, findings []sources.Finding) (unfinished error) {
	order := []string{"records", "params", "key", "paging", "total", "cursor", "limits", "trial", "secrets"}
	slices.SortStableFunc(findings, func(a, b sources.Finding) int { return slices.Index(order, a.Subject) - slices.Index(order, b.Subject) })
	for _, f := range findings {
		if f.Err != nil {
			f.Detail, unfinished = "FAILED: "+f.Err.Error(), cmp.Or(unfinished, fmt.Errorf("the config is unfinished: %w", f.Err))
		}
		writeBeside(out, fmt.Sprintf("%-8s ", f.Subject), f.Detail)
	}
	_, _ = fmt.Fprintln(out)
	return unfinished
}
