package cli

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"tapdeck/storage/query"
)

func (p *program) queryCommand() *cobra.Command {
	var to output
	cmd := &cobra.Command{
		Use:   "query (SQL | @NAME | -f FILE | --list)",
		Short: "Run read-only SQL on the file, even during a sync",
		Example: `  tapdeck query "SELECT * FROM marketo_leads" --output leads.parquet
  tapdeck query -f weekly.sql --param since=2026-01-01
  tapdeck query @funnel --param "steps=Visit Webpage > Fill Out Form"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.answer(cmd.Context(), args[0], to, unshaped)
		},
	}
	to.addFlags(cmd)
	cmd.Flags().Bool("list", false, "list the saved and ready-made queries, which run as @name")
	return p.takingSQL(cmd)
}

// paramsKey finds the command's query.Params in its context.
type paramsKey struct{}

// takingSQL lets a command whose one argument is SQL take it from a file or by name instead, and with parameters.
func (p *program) takingSQL(cmd *cobra.Command) *cobra.Command {
	file := cmd.Flags().StringP("file", "f", "", "read the SQL from this `file`, or from stdin if it is -")
	assignments := cmd.Flags().StringArray("param", nil, "`name=value` for :name in the SQL; repeat it for each")
	run := cmd.RunE
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		params, err := paramsOf(*assignments)
		if err != nil {
			return err
		}
		var query string
		switch list, _ := cmd.Flags().GetBool("list"); {
		case list && (len(args) > 0 || *file != "" || len(params) > 0):
			err = usagef("--list takes no query and no --param")
		case list:
			query, params, err = p.listQueries(cmd.Context())
		case (len(args) > 0) == (*file != ""):
			err = usagef("give the query once: as SQL, as @name or with -f FILE; see `%s --help`", cmd.CommandPath())
		case *file != "":
			query, err = p.readSQL(cmd.Context(), *file)
		case strings.HasPrefix(args[0], "@"):
			query, err = p.queryNamed(cmd.Context(), args[0][1:])
		default:
			query = args[0]
		}
		if err != nil {
			return err
		}
		cmd.SetContext(context.WithValue(cmd.Context(), paramsKey{}, params))
		return run(cmd, []string{query})
	}
	return cmd
}

func paramsOf(assignments []string) (query.Params, error) {
	params := query.Params{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		name = strings.TrimLeft(strings.TrimSpace(name), ":@$")
		if !found || name == "" {
			return nil, usagef("--param takes name=value, not %.40q", assignment)
		} else if _, given := params[name]; given {
			return nil, usagef("--param %.40s is given twice", name)
		}
		params[name] = value
	}
	return params, nil
}

// readSQL gives up when interrupted, as stdin may never end.
func (p *program) readSQL(ctx context.Context, path string) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = contentOf(path, p.In)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", usagef("cannot read the SQL: %v", err)
		}
	}
	if len(text) > query.MaxQueryBytes {
		return "", usagef("the SQL in %s is past the limit of 1 MiB; load long lists with `tapdeck import`", path)
	}
	// Text in another encoding would match nothing, without a sign.
	if _, _, err := transform.Bytes(encoding.UTF8Validator, text); err != nil {
		return "", usagef("the SQL in %s is not UTF-8; save it as that", path)
	}
	return string(text), nil
}

// contentOf follows a byte order mark, and stops just past the longest query.
func contentOf(path string, in io.Reader) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	return io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), query.MaxQueryBytes+1))
}

// read runs the user's query.
func (p *program) read(ctx context.Context, path, sql string, use func(*query.Result) error) error {
	params, _ := ctx.Value(paramsKey{}).(query.Params)
	zone, err := p.zoneFor(path)
	if err != nil {
		return err
	}
	return missingTable(ctx, path, query.Read(ctx, path, query.Request{SQL: sql, Params: params, Zone: zone}, use))
}

// shieldComments keeps SQL that starts with a comment from being read as a flag, whose name has no space.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \n") && strings.Contains(arg, "\n") {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}
