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
	"tapdeck/storage/sqltext"
)

// sqlFlags let a command whose one argument is SQL take it from a file or by name instead, and with parameters.
type sqlFlags struct {
	file   string
	params []string
}

func (f *sqlFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.file, "file", "f", "", "read the SQL from this `file`, or from stdin if it is -")
	flags.StringArrayVar(&f.params, "param", nil, "`name=value` for :name in the SQL; repeat it for each")
}

func (f *sqlFlags) request(ctx context.Context, p *program, args []string) (r query.Request, err error) {
	if r.Params, err = paramsOf(f.params); err != nil {
		return r, err
	}
	switch {
	case (len(args) > 0) == (f.file != ""):
		err = usagef("give the query once: as SQL, as @name or with -f FILE; see `%s --help`", p.command)
	case f.file != "":
		r.SQL, err = readSQL(ctx, f.file, p.In)
	case strings.HasPrefix(args[0], "@"):
		r.SQL, err = queryNamed(ctx, p, args[0][1:])
	default:
		r.SQL = args[0]
	}
	r.SQL, _ = sqltext.Plain(r.SQL) // Running it gives the error.
	return r, err
}

func paramsOf(assignments []string) (query.Params, error) {
	params := query.Params{}
	for _, assignment := range assignments {
		name, value, found := strings.Cut(assignment, "=")
		name = strings.TrimLeft(strings.TrimSpace(name), ":@$")
		if !found || name == "" {
			return nil, usagef("--param takes name=value, not %.40q", assignment)
		} else if _, given := params[name]; given {
			return nil, usagef("--param %.40s is given twice; give it once", name)
		}
		params[name] = value
	}
	return params, nil
}

// readSQL gives up when interrupted, as stdin may never end.
func readSQL(ctx context.Context, path string, in io.Reader) (string, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = contentOf(path, in)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if err != nil {
			return "", usagef("cannot read the SQL: %v; check the name after -f", err)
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

// shieldComments keeps SQL that starts with a comment from being read as a flag, whose name has no space.
func shieldComments(args []string) []string {
	shielded := make([]string, len(args))
	for i, arg := range args {
		const lineEnds = "\n\r\v\u2028\u2029"
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && strings.ContainsAny(name, " \u00a0"+lineEnds) && strings.ContainsAny(arg, lineEnds) {
			arg = " " + arg
		}
		shielded[i] = arg
	}
	return shielded
}
