package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/huh"
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/rest"
)

func (p *program) probeCommand() *cobra.Command {
	var headers []string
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
			target, err := rest.NewTarget(args[0], headers)
			if err != nil {
				return usageError{err}
			}
			draft, err := rest.Probe(cmd.Context(), target, p.log, p.Clock)
			if err != nil {
				return err
			}
			findings := draft.Findings
			for _, variable := range draft.Unset {
				findings = append(findings, sources.Finding{Subject: "secrets", Detail: "before a sync, set " + variable})
			}
			unfinished := showFindings(p.Err, findings)
			_, err = io.WriteString(p.Out, draft.YAML)
			return cmp.Or(err, unfinished)
		},
	}
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "send this `header`, as in 'Name: value'; may be repeated")
	return cmd
}

// showFindings returns the first that leaves the config unfinished.
func showFindings(out io.Writer, findings []sources.Finding) (unfinished error) {
	const margin, width = 9, 70
	order := []string{"records", "params", "key", "paging", "total", "cursor", "limits", "trial", "secrets"}
	slices.SortStableFunc(findings, func(a, b sources.Finding) int { return slices.Index(order, a.Subject) - slices.Index(order, b.Subject) })
	for _, f := range findings {
		if f.Err != nil {
			f.Detail, unfinished = "FAILED: "+f.Err.Error(), cmp.Or(unfinished, fmt.Errorf("the config is unfinished: %w", f.Err))
		}
		f.Detail = show.Clean(f.Detail)
		if isTerminal(out) {
			f.Detail = strings.ReplaceAll(ansi.Wrap(f.Detail, width, ""), "\n", "\n"+strings.Repeat(" ", margin))
		}
		_, _ = fmt.Fprintf(out, "%-*s%s\n", margin, f.Subject, f.Detail)
	}
	_, _ = fmt.Fprintln(out)
	return unfinished
}

// askForAPI returns a source's part of the config once a probe has finished it and the user accepts it.
func (p *program) askForAPI(ctx context.Context) (entry, error) {
	var address, header string
	target := func(header string) (*rest.Target, error) {
		return rest.NewTarget(address, slices.DeleteFunc([]string{strings.TrimSpace(header)}, func(text string) bool { return text == "" }))
	}
	for {
		err := runForm(ctx, huh.NewGroup(
			huh.NewInput().Title("Address of a list").Description("Such as https://git.example.com/api/v1/repos/acme/site/issues").Value(&address).
				Validate(func(string) error { _, err := target(""); return err }),
			huh.NewInput().Title("Header to sign in with, if any").Description("Such as Authorization: Bearer TOKEN; the token can be ${NAME} of an\nenvironment variable").
				EchoMode(huh.EchoModePassword).Value(&header).Validate(func(answer string) error { _, err := target(answer); return err }),
		).Title("Any JSON API"))
		if err != nil {
			return entry{}, err
		}
		_, _ = fmt.Fprintln(p.Out, "Probing…")
		var draft rest.Draft
		probed, err := target(header)
		if err == nil {
			draft, err = rest.Probe(ctx, probed, p.log, p.Clock)
		}
		if err != nil {
			_ = showFindings(p.Out, []sources.Finding{{Subject: "probe", Err: err}})
			continue
		}
		unfinished := showFindings(p.Out, draft.Findings)
		save := unfinished == nil
		question := huh.NewConfirm().Title("Save this as your config and start to sync?").Affirmative("Go on").Negative("Change my answers").Value(&save)
		if unfinished != nil {
			question.Title("The config would be unfinished.").Affirmative("Save it to edit")
		}
		if err := runForm(ctx, huh.NewGroup(question)); err != nil || save {
			return probedEntry(draft), err
		}
	}
}
