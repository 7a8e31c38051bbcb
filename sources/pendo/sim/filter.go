package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	badFilter = "Cannot parse filter expression"
	// maxTokens bounds an expression's length, and with it its depth.
	maxTokens = 10_000
)

// expr evaluates an expression for a row. Nil stands for null and absent alike.
type expr func(*Row) any

var (
	// Only a backslash and a quote are known to have escapes.
	tokenPattern = regexp.MustCompile(`^(?:"(?:[^"\\]|\\["\\])*"|` + "`[^`]*`" +
		`|\d+(?:\.\d+)?|[A-Za-z_]\w*|[=!<>]=|&&|\|\||[-+*/%<>!().\[\]])`)
	namePattern = regexp.MustCompile(`^[A-Za-z_]`)
	unescape    = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

	// precedence lists the binary operators, loosest first.
	precedence = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}
	// comparisons says whether each operator holds for less, equal and greater.
	comparisons = map[string][3]bool{
		"==": {false, true, false}, "!=": {true, false, true},
		"<": {true, false, false}, "<=": {true, true, false},
		">": {false, false, true}, ">=": {false, true, true},
	}
)

// parser is a recursive descent that keeps its first error and then runs out.
type parser struct {
	query  *query
	tokens []string
	err    error
}

func newParser(q *query, text string) *parser {
	p := &parser{query: q}
	for text = strings.TrimSpace(text); text != "" && p.err == nil; text = strings.TrimSpace(text) {
		token := tokenPattern.FindString(text)
		p.tokens, text = append(p.tokens, token), text[len(token):]
		if token == "" {
			p.fail(fmt.Errorf("bad text at %.20q", text))
		} else if len(p.tokens) > maxTokens {
			p.fail(errors.New("too long"))
		}
	}
	return p
}

func (q *query) compile(text string) (expr, error) {
	p := newParser(q, text)
	return p.whole(p.binary(0))
}

func compileField(text string) (expr, error) {
	p := newParser(nil, text)
	return p.whole(p.field(p.name()))
}

func (p *parser) whole(e expr) (expr, error) {
	if len(p.tokens) > 0 {
		p.unexpected(p.next())
	}
	return e, p.err
}

func (p *parser) fail(err error) {
	p.tokens = nil
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) unexpected(token string) {
	if token == "" {
		token = "end"
	}
	p.fail(fmt.Errorf("unexpected %s", token))
}

func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

// take consumes and returns the next token if it is one of those given.
func (p *parser) take(tokens ...string) string {
	if len(p.tokens) > 0 && slices.Contains(tokens, p.tokens[0]) {
		return p.next()
	}
	return ""
}

func (p *parser) expect(token string) {
	if got := p.next(); got != token {
		p.unexpected(got)
	}
}

func (p *parser) name() string {
	token := p.next()
	if !namePattern.MatchString(token) {
		p.unexpected(token)
	}
	return token
}

func (p *parser) binary(level int) expr {
	if level == len(precedence) {
		return p.operand()
	}
	left := p.binary(level + 1)
	for {
		operator := p.take(precedence[level]...)
		if operator == "" {
			return left
		}
		left = p.query.combine(operator, left, p.binary(level+1))
	}
}

func (q *query) combine(operator string, left, right expr) expr {
	switch operator {
	case "||":
		return func(row *Row) any { return left(row) == true || right(row) == true }
	case "&&":
		return func(row *Row) any { return left(row) == true && right(row) == true }
	}
	holds, compares := comparisons[operator]
	if !compares {
		return func(row *Row) any { return calculate(operator, left(row), right(row)) }
	}
	return func(row *Row) any {
		a, b := left(row), right(row)
		if a == nil || b == nil {
			return q.opts.Missing == MissingTrue || q.opts.Missing == MissingRandom && q.random.IntN(2) == 0
		}
		return holds[q.opts.compare(a, b)+1]
	}
}

func constant(v any) expr { return func(*Row) any { return v } }

func (p *parser) operand() expr {
	switch token := p.next(); {
	case token == "!":
		inner := p.operand()
		return func(row *Row) any { return inner(row) != true }
	case token == "-":
		return p.query.combine("-", constant(int64(0)), p.operand())
	case token == "(":
		return p.closed()
	case token == "true" || token == "false":
		return constant(token == "true")
	case strings.HasPrefix(token, `"`):
		return constant(unescape.Replace(token[1 : len(token)-1]))
	case strings.HasPrefix(token, "`"):
		return constant(token[1 : len(token)-1])
	case token != "" && token[0] >= '0' && token[0] <= '9':
		return constant(scalar(json.Number(token)))
	case !namePattern.MatchString(token):
		p.unexpected(token)
		return nil
	case p.take("(") != "":
		return p.function(token)
	default:
		return p.field(token)
	}
}

// closed reads an expression and the parenthesis that ends it.
func (p *parser) closed() expr {
	inner := p.binary(0)
	p.expect(")")
	return inner
}

func (p *parser) function(name string) expr {
	switch name {
	case "now":
		p.expect(")")
		return constant(p.query.nowMs)
	case "isNil":
		inner := p.closed()
		return func(row *Row) any { return inner(row) == nil }
	}
	p.fail(fmt.Errorf("unknown function '%s'", name))
	return nil
}

// field reads the rest of a path such as a.b[0].
func (p *parser) field(first string) expr {
	path := expr(func(row *Row) any { return row.get(first) })
	for {
		parent := path
		switch p.take(".", "[") {
		case ".":
			name := p.name()
			path = func(row *Row) any {
				members, _ := parent(row).(Record)
				return members[name]
			}
		case "[":
			token := p.next()
			index, err := strconv.Atoi(token)
			if err != nil {
				p.unexpected(token)
			}
			p.expect("]")
			path = func(row *Row) any {
				if items, _ := parent(row).([]any); index < len(items) {
					return items[index]
				}
				return nil
			}
		default:
			return func(row *Row) any { return scalar(parent(row)) }
		}
	}
}
