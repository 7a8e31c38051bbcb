package gate

import (
	"context"
	"regexp"
	"strings"

	"tapdeck/internal/secret"

	"tapdeck/sources"
)

type excludedKey struct{}

// WithExcluded marks the calls that carry an excluded field's values, which are then kept out of what is said of them.
func WithExcluded(ctx context.Context, spellings []string) context.Context {
	return context.WithValue(ctx, excludedKey{}, spellings)
}

// excluded keeps the values of `exclude_fields` out of what is said of one call.
type excluded struct {
	// names is nil if no field is excluded.
	names  *regexp.Regexp
	values []string
}

func (g *Gate) excludedIn(ctx context.Context) excluded {
	values, _ := ctx.Value(excludedKey{}).([]string)
	return excluded{names: g.excludedNames, values: values}
}

func (x excluded) hide(text string) string { return sources.CutAt(x.names, x.hideValues(text)) }

func (x excluded) hideValues(text string) string {
	for _, value := range x.values {
		text = strings.ReplaceAll(text, value, sources.Excluded)
	}
	return text
}

func (x excluded) hideInAddress(address string) string {
	if path, query, found := strings.Cut(address, "?"); found {
		return x.hideValues(path) + "?" + x.hide(query)
	}
	return x.hideValues(address)
}

// unnamedValues matches a body whose values may come without their names: an array of anything but objects, or lines of CSV.
var unnamedValues = regexp.MustCompile(`\[\s*[\["\d-]|^[^{\[<][^\n]*[,;\t]`)

// hideInReply also ends a successful reply, which is data, where its values begin to lack names.
func (x excluded) hideInReply(body string, failed bool) string {
	if x.names != nil && !failed {
		if at := unnamedValues.FindStringIndex(body); at != nil {
			body = body[:at[0]] + sources.Excluded
		}
	}
	return x.hide(body)
}

// Path is the path that answered, fit to be shown.
func (r *Reply) Path() string {
	return r.excluded.hideValues(secret.Scrub(r.Request.URL.EscapedPath()))
}
