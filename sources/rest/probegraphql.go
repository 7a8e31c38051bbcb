package rest

import (
	"errors"
	"regexp"
	"strings"

	"tapdeck/internal/names"
)

var (
	graphQLStart = regexp.MustCompile(`^\s*(\{|(query|mutation|subscription|fragment)\b[^{]*\{)`)
	// graphQLProse is what a query has besides its syntax: texts and comments.
	graphQLProse    = regexp.MustCompile(`(?s)""".*?"""|"(?:[^"\\]|\\.)*"|#[^\n]*`)
	graphQLWrite    = regexp.MustCompile(`(^|\})[\s,]*(mutation|subscription)\b`)
	graphQLInner    = regexp.MustCompile(`\{[^{}]*\}`)
	graphQLVariable = regexp.MustCompile(`\$(\w+)\s*:`)
	graphQLHead     = regexp.MustCompile(`^\s*(?:query\b\s*(\w*)\s*(\()?)?`)
	graphQLFirst    = regexp.MustCompile(`\bfirst\s*:\s*(\d+|\$\w+)`)
	graphQLAfter    = regexp.MustCompile(`\bafter\s*:\s*("[^"]*"|null\b|\$\w+)`)
	graphQLArgument = regexp.MustCompile(`\b(\w+)\s*:\s*("[^"]*"|\d+)`)
)

func graphQLSyntax(query string) string { return graphQLProse.ReplaceAllString(query, " ") }

// graphQL returns the body's query, if it is one.
func (b draftBody) graphQL() string {
	if query, _ := b["query"].(string); graphQLStart.MatchString(graphQLSyntax(query)) {
		return query
	}
	return ""
}

// refuseMutation has only the operation's name to go by if the server keeps the query.
func refuseMutation(query string, operation any) error {
	top := graphQLSyntax(query)
	for graphQLInner.MatchString(top) {
		top = graphQLInner.ReplaceAllString(top, "\x00")
	}
	name, _ := operation.(string)
	if graphQLWrite.MatchString(strings.ReplaceAll(top, "\x00", "}")) || (query == "" && writingVerb.MatchString(names.SnakeCase(name))) {
		return errors.New("this is a GraphQL mutation or subscription, and tapdeck only reads lists; give a query")
	}
	return nil
}

var writingVerb = regexp.MustCompile(`^(create|update|delete|remove|add|set)_|(^|_)mutation$`)

func (b draftBody) declaredVariables() (declared []string) {
	for _, found := range graphQLVariable.FindAllStringSubmatch(graphQLSyntax(b.graphQL()), -1) {
		declared = append(declared, found[1])
	}
	return declared
}

// openConnection gives a query's one paged list a variable for its position, in place of any that is written into it.
func (b draftBody) openConnection() {
	query := b.graphQL()
	after := graphQLAfter.FindAllStringSubmatch(query, -1)
	if len(graphQLFirst.FindAllString(query, -1)) != 1 || !strings.Contains(query, "endCursor") || strings.Contains(query, "$after") || len(after) > 1 {
		return
	}
	head := graphQLHead.FindStringSubmatch(query)
	rest := query[len(head[0]):]
	switch {
	case head[2] == "" && !strings.HasPrefix(rest, "{"), after != nil && after[0][1][0] == '$':
		return
	case after != nil:
		rest = graphQLAfter.ReplaceAllLiteralString(rest, "after: $after")
	default:
		rest = graphQLFirst.ReplaceAllString(rest, "$0, after: $$after")
	}
	b["query"] = strings.TrimSpace("query "+head[1]) + "($after: String" + map[string]string{"(": ", ", "": ") "}[head[2]] + rest
}

// writtenArguments are the numbers and texts that a query gives its fields without a variable.
func (b draftBody) writtenArguments() (arguments [][2]string) {
	for _, found := range graphQLArgument.FindAllStringSubmatch(b.graphQL(), -1) {
		arguments = append(arguments, [2]string{found[1], strings.Trim(found[2], `"`)})
	}
	return arguments
}
