package rest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	graphQLOffset   = regexp.MustCompile(`\b(offset|skip|page)\s*:\s*\d+`)
	graphQLAfter    = regexp.MustCompile(`\bafter\s*:\s*("[^"]*"|null\b|\$\w+)`)
	graphQLArgument = regexp.MustCompile(`\b(\w+)\s*:\s*(?:\w+!?\s*=\s*)?("[^"]*"|\d+)`)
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

// openPaging gives a query's one paged list a variable for its position, in place of any that is written into it.
func (b draftBody) openPaging() error {
	query := b.graphQL()
	if written := graphQLOffset.FindAllStringSubmatch(query, -1); len(written) == 1 {
		name, start := written[0][1], map[bool]string{false: "0", true: "1"}[written[0][1] == "page"]
		b.declare(graphQLOffset.ReplaceAllLiteralString(query, name+": $"+name), name, "Int = "+start)
	} else if len(graphQLFirst.FindAllString(query, -1)) == 1 && strings.Contains(query, "endCursor") {
		if after := graphQLAfter.FindAllStringSubmatch(query, -1); after == nil {
			b.declare(graphQLFirst.ReplaceAllString(query, "$0, after: $$after"), "after", "String")
		} else if len(after) == 1 && after[0][1][0] != '$' {
			b.declare(graphQLAfter.ReplaceAllLiteralString(query, "after: $after"), "after", "String")
		}
	}
	for _, argument := range b.writtenArguments() {
		if name, text := argument[0], argument[1]; isPosition(name, text) && name != "from" && text != "" && text != "0" && (name != "page" || text != "1") {
			return fmt.Errorf("the GraphQL query starts further on, with %s; give that argument a variable, or take it out", name)
		}
	}
	return nil
}

// declare takes a query that uses a new variable, unless it has no place to declare one.
func (b draftBody) declare(query, name, kind string) {
	head := graphQLHead.FindStringSubmatch(query)
	rest := query[len(head[0]):]
	if (head[2] != "" || strings.HasPrefix(rest, "{")) && !slices.Contains(b.declaredVariables(), name) {
		b["query"] = strings.TrimSpace("query "+head[1]) + "($" + name + ": " + kind + map[string]string{"(": ", ", "": ") "}[head[2]] + rest
	}
}

// writtenArguments are the numbers and texts that a query gives its fields without a variable.
func (b draftBody) writtenArguments() (arguments [][2]string) {
	for _, found := range graphQLArgument.FindAllStringSubmatch(b.graphQL(), -1) {
		arguments = append(arguments, [2]string{found[1], strings.Trim(found[2], `"`)})
	}
	return arguments
}
