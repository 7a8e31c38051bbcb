package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/huh"
	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources/rest"
	restdraft "tapdeck/sources/rest/draft"
)

var errNonePicked = errors.New("no list was picked; try again, and pick one with space")

type openAPIOptions struct {
	location, endpoint string
	paths, set         []string
}

func (o *openAPIOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.location, "openapi", "", "probe the lists of this OpenAPI or Swagger `document`, a URL or a file")
	cmd.Flags().StringArrayVar(&o.paths, "path", nil, "with --openapi, probe this `path` of the document; may be repeated")
	cmd.Flags().StringArrayVar(&o.set, "set", nil, "with --openapi, fill a placeholder or a parameter, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringVar(&o.endpoint, "endpoint", "", "with --openapi, the API's `URL`, in place of the one in the document")
}

func (o *openAPIOptions) isAsked(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"openapi", "path", "set", "endpoint"}, cmd.Flags().Changed)
}

func (o *openAPIOptions) check(cmd *cobra.Command, args []string) error {
	switch {
	case o.location == "":
		return errors.New("--path, --set and --endpoint go with --openapi, which takes a document's URL or file")
	case cmd.Flags().Changed("curl"):
		return errors.New("give either --curl or --openapi")
	case len(args) > 0:
		return errors.New("--openapi takes nothing beside it; give a list with --path, and the API's address with --endpoint")
	}
	_, err := o.values()
	return err
}

// values quotes none in an error, as one may be a key.
func (o *openAPIOptions) values() (map[string]string, error) {
	values := map[string]string{}
	for i, pair := range o.set {
		name, text, found := strings.Cut(pair, "=")
		name = strings.Trim(name, "{} ")
		if before, twice := values[name]; !found || name == "" {
			return nil, fmt.Errorf("--set number %d is not of the form NAME=VALUE", i+1)
		} else if twice && before != text {
			return nil, fmt.Errorf("--set gives %.60q two values; probe once for each", name)
		}
		values[name] = text
	}
	return values, nil
}

func runOpenAPI(ctx context.Context, p *program, o openAPIOptions, access rest.Request) error {
	values, err := o.values()
	if err != nil {
		return err
	}
	document, err := restdraft.Load(ctx, o.location, restdraft.Options{Access: access, Endpoint: o.endpoint, Log: p.log, Clock: p.Clock})
	if err != nil {
		return err
	}
	if o.paths == nil {
		collections := document.Collections()
		if collections == nil {
			return &problem.Problem{What: "nothing in the document looks like a list of records", Next: "name one with --path, spelt as in the document"}
		} else if !isTerminal(p.In) || !isTerminal(p.Err) {
			return listCollections(p, collections)
		}
		if o.paths, err = pickCollections(askOnStderr(ctx, p), collections, values); err != nil {
			return err
		}
	}
	found, err := document.Draft(ctx, o.paths, values)
	if err != nil {
		return err
	}
	return printDraft(p, found)
}

func collectionLine(c restdraft.Collection) string {
	return strings.TrimSpace(fmt.Sprintf("%-4s %-44s %s", c.Method, c.Path, c.Summary))
}

func listCollections(p *program, collections []restdraft.Collection) error {
	for _, c := range collections {
		if _, err := fmt.Fprintln(p.Out, collectionLine(c)); err != nil {
			return err
		}
	}
	_, _ = fmt.Fprintf(p.Err, "%s; probe any with --path PATH, and fill a {placeholder} with --set NAME=VALUE\n", show.Plural(int64(len(collections)), "collection"))
	return nil
}

// askOnStderr lets the config go to a file.
func askOnStderr(ctx context.Context, p *program) func(...huh.Field) error {
	return func(fields ...huh.Field) error {
		err := huh.NewForm(huh.NewGroup(fields...)).WithTheme(huh.ThemeBase16()).WithInput(p.In).WithOutput(p.Err).RunWithContext(ctx)
		if errors.Is(err, huh.ErrUserAborted) {
			return errNonePicked
		}
		return err
	}
}

// pickCollections adds the placeholders that the user fills to values.
func pickCollections(ask func(...huh.Field) error, collections []restdraft.Collection, values map[string]string) (paths []string, err error) {
	const listHeight, lineWidth = 18, 72
	var options []huh.Option[string]
	for _, c := range collections {
		options = append(options, huh.NewOption(ansi.Truncate(collectionLine(c), max(lineWidth, len(c.Path)+len("POST ")), "…"), c.Path))
	}
	list := huh.NewMultiSelect[string]().Title("Which lists? Space picks, / searches, Enter goes on").Value(&paths).Options(options...).Height(min(listHeight, len(options)+2))
	if err := ask(list); err != nil {
		return nil, err
	}
	if hovered, is := list.Hovered(); len(paths) == 0 && is {
		paths = []string{hovered}
	} else if len(paths) == 0 {
		return nil, errNonePicked
	}
	var fields []huh.Field
	typed := map[string]*string{}
	for _, c := range collections {
		for _, name := range c.Placeholders {
			if _, given := values[name]; slices.Contains(paths, c.Path) && !given && typed[name] == nil {
				typed[name] = new(string)
				fields = append(fields, huh.NewInput().Title("{"+name+"}").Placeholder("empty for every one").Value(typed[name]))
			}
		}
	}
	if fields != nil {
		err = ask(fields...)
	}
	for name, text := range typed {
		if value := strings.TrimSpace(*text); value != "" {
			values[name] = value
		}
	}
	return paths, err
}
