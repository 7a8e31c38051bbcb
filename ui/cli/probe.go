package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"tapdeck/internal/certs"
	"tapdeck/sources"
	"tapdeck/sources/rest"
	restdraft "tapdeck/sources/rest/draft"
)

type probeOptions struct {
	headers      []string
	curl         string
	certificates certs.Files
	openAPI      openAPIOptions
}

func (o *probeOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&o.headers, "header", "H", nil, "send this `header`, as in 'Name: value'; may be repeated")
	cmd.Flags().StringVar(&o.curl, "curl", "", "probe what this curl `command` asks for; - reads it from stdin")
	cmd.Flags().StringVar(&o.certificates.CAFile, "cacert", "", "also trust the authorities in this PEM `file`")
	cmd.Flags().StringVar(&o.certificates.ClientCert, "cert", "", "present the certificate in this PEM `file`")
	cmd.Flags().StringVar(&o.certificates.ClientKey, "key", "", "the PEM `file` with the key of --cert")
	o.openAPI.addFlags(cmd)
}

func newProbeCommand(p *program) *cobra.Command {
	var o probeOptions
	cmd := &cobra.Command{
		Use:   "probe URL | --curl COMMAND | --openapi URL_OR_FILE",
		Short: "Find out how a JSON API's list is read, and print a config for it",
		Long: `Find out how a JSON API's list is read, and print a config for it.

It calls that host alone, to find the records, their key, the paging, a total,
a cursor and the limits. Findings go to stderr and the config to stdout, with a
${VARIABLE} in place of each secret. If the config is unfinished, it says what
to fill in and exits 1.

A URL is read with GET. --curl takes a GET or a POST from a browser's "Copy as
cURL" or a vendor's page. The command is read, and never run.

--openapi takes a Swagger 2 or OpenAPI 3 document, and lists its collections; on
a terminal you pick from them. --path probes one, spelt as in the document. --set
fills its placeholders, and the rest come from parent lists. A filter that hides
rows by default is widened. A POST is sent only if you picked it.`,
		Example: `  tapdeck probe https://git.example.com/api/v1/repos/acme/site/issues \
    -H 'Authorization: token ${FORGE_TOKEN}' > tapdeck.yaml
  tapdeck probe --curl - < copied.txt > tapdeck.yaml
  tapdeck probe --openapi https://git.example.com/swagger.v1.json \
    --path '/repos/{owner}/{repo}/issues' --set owner=acme --set repo=site`,
		Args: func(cmd *cobra.Command, args []string) error {
			if o.openAPI.isAsked(cmd) {
				return o.openAPI.check(cmd, args)
			}
			if pasted := cmd.Flags().Changed("curl"); pasted && (len(args) > 0 || o.curl == "") {
				return errors.New("--curl takes the whole command in quotes, and no URL beside it; or give --curl - and paste the command")
			} else if !pasted && len(args) != 1 {
				return fmt.Errorf("probe takes one URL, not %d; put it and each header in quotes", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.openAPI.isAsked(cmd) {
				return runOpenAPI(cmd.Context(), p, o.openAPI, rest.Request{Headers: o.headers, Certificates: o.certificates})
			}
			return runProbe(cmd.Context(), p, o, args)
		},
	}
	o.addFlags(cmd)
	return cmd
}

// request is the URL or the curl command, with what the other flags add.
func (o *probeOptions) request(p *program, args []string) (r rest.Request, err error) {
	switch o.curl {
	case "":
		r.Address = args[0]
	case "-":
		if isTerminal(p.In) {
			_, _ = fmt.Fprintln(p.Err, "Paste the curl command, then press Enter and Ctrl+D.")
		}
		var pasted []byte
		if pasted, err = io.ReadAll(io.LimitReader(p.In, restdraft.MaxCurlBytes+1)); err == nil {
			r, err = restdraft.CurlRequest(string(pasted))
		}
	default:
		r, err = restdraft.CurlRequest(o.curl)
	}
	r.Headers = append(r.Headers, o.headers...)
	own, flags := r.Certificates, o.certificates
	r.Certificates = certs.Files{CAFile: cmp.Or(flags.CAFile, own.CAFile), ClientCert: cmp.Or(flags.ClientCert, own.ClientCert), ClientKey: cmp.Or(flags.ClientKey, own.ClientKey)}
	return r, err
}

func runProbe(ctx context.Context, p *program, o probeOptions, args []string) error {
	request, err := o.request(p, args)
	if err != nil {
		return usageError{err}
	}
	target, err := request.Target()
	if err != nil {
		return usageError{err}
	}
	found, err := rest.Probe(ctx, target, p.log, p.Clock)
	if err != nil {
		return err
	}
	return printDraft(p, found)
}

// printDraft fails if the config is unfinished.
func printDraft(p *program, found rest.Draft) error {
	var toSet []sources.Finding
	for _, variable := range found.Unset {
		toSet = append(toSet, sources.Finding{Subject: "secrets", Detail: "before a sync, set " + variable})
	}
	unfinished := showDraftFindings(p.Err, found, toSet)
	_, err := io.WriteString(p.Out, found.YAML)
	return cmp.Or(err, unfinished)
}

// showDraftFindings names each list if there are several, and ends with more.
func showDraftFindings(out io.Writer, found rest.Draft, more []sources.Finding) (unfinished error) {
	findings := found.Findings
	if len(found.Resources) > 1 {
		findings = nil
		for _, r := range found.Resources {
			_, _ = fmt.Fprintln(out, r.Name+":")
			unfinished = cmp.Or(unfinished, showFindings(out, r.Findings))
		}
	}
	if findings = append(findings, more...); findings != nil {
		unfinished = cmp.Or(unfinished, showFindings(out, findings))
	}
	return unfinished
}

// showFindings returns the first that leaves the config unfinished.
func showFindings(out io.Writer, findings []sources.Finding) (unfinished error) {
	order := []string{"parent", "records", "params", "key", "paging", "total", "cursor", "limits", "trial", "secrets"}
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
