package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/storage"
)

type forgetOptions struct {
	emails, leads, visitors []string
	dryRun, yes             bool
}

func (o *forgetOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.emails, "email", nil, "the person's email `address`, in any letter case")
	flags.StringArrayVar(&o.leads, "lead", nil, "their Marketo lead `id`")
	flags.StringArrayVar(&o.visitors, "visitor", nil, "their Pendo visitor `id`")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would go, and change nothing")
	flags.BoolVar(&o.yes, "yes", false, "do not ask")
}

func newForgetCommand(p *program) *cobra.Command {
	var o forgetOptions
	cmd := &cobra.Command{
		Use:     "forget (--email E | --lead ID | --visitor ID)",
		Short:   "Remove a person from the file, and keep them out of later syncs",
		Example: "  tapdeck forget --email ann@example.com --dry-run",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runForget(cmd.Context(), p, o)
		},
	}
	o.addFlags(cmd)
	return cmd
}

func runForget(ctx context.Context, p *program, o forgetOptions) error {
	request, err := o.request()
	if err != nil {
		return err
	}
	path, err := p.databasePath()
	if err != nil {
		return err
	}
	// The config's file may be yet to come, but a missing --db is more likely mistyped.
	traces, err := storage.Find(path, request)
	if err != nil && (p.dbFlag != "" || !errors.Is(err, fs.ErrNotExist)) {
		return fileError(err)
	}
	showTraces(p.Out, path, traces)
	switch {
	case o.dryRun:
		_, err := fmt.Fprintln(p.Out, "This was a dry run, so nothing has changed.")
		return err
	case !o.yes && !p.onTerminal():
		return usagef("nothing has changed, because there is no terminal to ask on; add --yes to forget this person")
	case !o.yes && !confirm(ctx, p.In, p.Out, "Forget this person? It cannot be undone."):
		return errors.New("not confirmed, so nothing has changed")
	}
	db, err := storage.Open(path)
	if err != nil {
		return fileError(err)
	}
	if err := errors.Join(db.Privacy.Forget(request), db.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintln(p.Out, "Forgotten. The file keeps only salted hashes, by which later syncs leave this person out.")
	return err
}

func (o *forgetOptions) request() (request storage.Request, err error) {
	given := 0
	for kind, values := range map[sources.Identifier][]string{sources.Email: o.emails, sources.LeadID: o.leads, sources.VisitorID: o.visitors} {
		for _, value := range values {
			request.Kind, request.Value, given = kind, value, given+1
		}
	}
	switch {
	case given != 1 || strings.TrimSpace(request.Value) == "":
		return request, usagef("name one person, with one of --email, --lead and --visitor")
	case request.Kind == sources.Email && !strings.Contains(strings.Trim(request.Value, "@ "), "@"):
		return request, usagef("--email needs an address such as ann@example.com")
	case request.Kind == sources.LeadID:
		id, err := strconv.ParseUint(strings.TrimSpace(request.Value), 10, 63)
		if err != nil {
			return request, usagef("--lead needs a lead's id, which is a whole number")
		}
		request.Value = fmt.Sprint(id)
	}
	request.Streams = allStreams()
	return request, nil
}

func showTraces(w io.Writer, path string, traces []storage.Trace) {
	var ours, theirs strings.Builder
	for _, t := range traces {
		if t.UsersOwn {
			fmt.Fprintf(&theirs, "  your own table %s, which names this person in %s\n", show.Clean(t.Table), show.Plural(t.Rows+t.Mentions, "row"))
			continue
		}
		var counts []string
		if t.Rows > 0 {
			counts = append(counts, show.Plural(t.Rows, "row")+" to remove")
		}
		if t.Mentions > 0 {
			counts = append(counts, show.Plural(t.Mentions, "mention")+" to blank out")
		}
		fmt.Fprintf(&ours, "  %s\t%s\n", show.Clean(t.Table), strings.Join(counts, ", "))
	}
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if ours.Len() == 0 {
		_, _ = fmt.Fprintf(out, "Found no rows of this person in %s. Forgetting still keeps them out of later syncs.\n", show.Clean(path))
	} else {
		_, _ = fmt.Fprintf(out, "Found in %s:\n%s", show.Clean(path), &ours)
	}
	_, _ = fmt.Fprintf(out, "tapdeck cannot reach:\n%s  anything else that you made from the data: your own tables, earlier exports and backups\n"+
		"  the app's SQL history, in %s, and draft.sql beside it\n  Marketo and Pendo themselves\n", &theirs, show.Clean(historyPath()))
	_ = out.Flush()
}

func confirm(ctx context.Context, in io.Reader, out io.Writer, question string) bool {
	_, _ = fmt.Fprint(out, question+" [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}
