package query

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/parse"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// Params are the values of a query's parameters as they were typed, by name without the : @ or $.
// 42 and 1.5 are bound as numbers; 007, and a number in single quotes, as text.
// A comment line such as `-- :days = 30` gives a parameter a default.
type Params map[string]string

// MissingParamsError is an Error for parameters that have neither a value nor a default.
type MissingParamsError struct {
	// Names are as the query spells them, with their : @ or $.
	Names []string
}

func (e *MissingParamsError) Error() string {
	return fmt.Sprintf("the %s %s %s unbound, and would be null; add --param %s=VALUE, or a line such as -- :%[4]s = VALUE",
		english.PluralWord(len(e.Names), "parameter", ""), english.WordSeries(e.Names, "and"), english.PluralWord(len(e.Names), "is", "are"), e.Names[0][1:])
}

func (e *MissingParamsError) Unwrap() error { return &Error{e.Error()} }

var (
	defaultLine = regexp.MustCompile(`^--[ \t]*[:@$](\w+)[ \t]*=(.*)$`)
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
)

func (p Params) withDefaults(query string) Params {
	values := Params{}
	for _, t := range sqltext.Tokens(query) {
		if found := defaultLine.FindStringSubmatch(t.Source); found != nil {
			values[found[1]] = strings.TrimSpace(found[2])
		}
	}
	maps.Copy(values, p)
	return values
}

// valuesFor adds the defaults. It refuses a value that nothing uses, since the answer would not be the one asked for.
func (p Params) valuesFor(statement *sqlite.Statement, query string) (Params, error) {
	values := p.withDefaults(query)
	var used, missing []string
	for _, spelling := range statement.Parameters() {
		if spelling == "" {
			return nil, &Error{"the parameter ? is unbound, and would be null; give it a name, as in :day, and add --param day=VALUE"}
		}
		used = append(used, spelling[1:])
		if _, given := values[spelling[1:]]; !given {
			missing = append(missing, spelling)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		// A period gives both of its ends, of which one will do.
		if (name == fromParam || name == toParam) && p.hasPeriod() {
			if slices.Contains(used, fromParam) || slices.Contains(used, toParam) {
				continue
			}
			return nil, &Error{"the query uses neither :from nor :to, so it would ignore the period; add such as WHERE activity_date >= :from AND activity_date < :to"}
		}
		if len(used) == 0 {
			return nil, &Error{fmt.Sprintf("the query has no parameters, so %.60q is unused; write :%.60[1]s where its value belongs", name)}
		} else if !slices.Contains(used, name) {
			return nil, &Error{fmt.Sprintf("the query has no parameter %.60q; %s", name, parse.Suggest(name, used))}
		}
	}
	if len(missing) > 0 {
		return nil, &MissingParamsError{missing}
	}
	return values, nil
}

func (p Params) bind(statement *sqlite.Statement) error {
	for i, spelling := range statement.Parameters() {
		if spelling == "" {
			continue
		}
		if err := statement.Bind(i+1, paramValue(p[spelling[1:]])); err != nil {
			return err
		}
	}
	return nil
}

// asSQL spells the values as bind gives them.
func (p Params) asSQL() map[string]string {
	spelled := map[string]string{}
	for name, typed := range p {
		spelled[name] = typed
		if text, isText := paramValue(typed).(string); isText {
			spelled[name] = file.Literal(text)
		}
	}
	return spelled
}

func paramValue(text string) any {
	if inner := strings.Trim(text, "'"); text == "'"+inner+"'" && plainNumber.MatchString(inner) {
		return inner
	}
	if !plainNumber.MatchString(text) {
		return text
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	// A whole number too long for an integer is an id, which a float would round.
	if decimal, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		return decimal
	}
	return text
}
