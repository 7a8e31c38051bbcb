package draft

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	// wrapping is what a page or a terminal puts around a command: a code fence, or a prompt.
	wrapping = regexp.MustCompile("\\A\\s*(```\\w*\n)|(?m:^[ \t]*[$%>] +(curl\\b))|\n```\\s*\\z")
	// lineBreak is a backslash at the end of a line, also if spaces follow it or the lines were pasted as one.
	lineBreak     = regexp.MustCompile(`^\\(?:[ \t]*\n(?:> )?|[ \t]+(?:\z|(['"-]|http)))`)
	windowsSyntax = regexp.MustCompile("^(\\^\"|[\\^`][ \t]*\n|\\^ +-)")
	doubleEscaped = regexp.MustCompile("\\\\([$`\"\\\\])")
	bareEscaped   = regexp.MustCompile(`(?s)\\(.)`)

	straightQuotes = map[rune]rune{'‘': '\'', '’': '\'', '“': '"', '”': '"'}

	errNotCurl = errors.New("this is not a curl command; in the browser's Network tab, choose Copy as cURL (bash)")
	errWindows = errors.New("this command is for Windows' cmd or PowerShell; copy it again with Copy as cURL (bash), which Firefox calls POSIX")
	errSeveral = errors.New("this is more than one command; give the curl command alone, with its URL in quotes and a \\ at the end of each line but the last")
)

// shellCommand is a command as a shell would split it, with ${NAME} for each variable.
type shellCommand struct {
	words []string
	// input is its here-document, if any.
	input *string
}

// splitCommand parses the text, and runs nothing. No error quotes it.
func splitCommand(text string) (c shellCommand, err error) {
	text, err = straighten(wrapping.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "$2"))
	if err != nil {
		return c, err
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return c, errors.New("the command is cut off or its quotes do not match; copy all of it, and put a real value in place of any <placeholder>")
	}
	for node := range syntax.Preorder(file) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return c, errors.New("the command has another within it, as $(…) or `…`, and tapdeck runs none; run that yourself, export its output as a variable, and write $VARIABLE in its place")
		}
	}
	if len(file.Stmts) == 0 {
		return c, errNotCurl
	} else if len(file.Stmts) > 1 {
		return c, errSeveral
	}
	first := file.Stmts[0]
	// What the reply is piped to, such as jq, is of no concern.
	for {
		joined, isJoined := first.Cmd.(*syntax.BinaryCmd)
		if !isJoined {
			break
		} else if joined.Op != syntax.Pipe && joined.Op != syntax.PipeAll {
			return c, errSeveral
		}
		first = joined.X
	}
	call, isCall := first.Cmd.(*syntax.CallExpr)
	if !isCall {
		return c, errNotCurl
	} else if len(call.Assigns) > 0 {
		return c, errors.New("the command sets a variable before curl; export that first, and give the curl command alone")
	}
	for _, word := range call.Args {
		text, err := spell(word.Parts, bareEscaped)
		if err != nil {
			return c, err
		}
		c.words = append(c.words, text)
	}
	c.input, err = hereDocument(first.Redirs)
	return c, err
}

func hereDocument(redirects []*syntax.Redirect) (input *string, err error) {
	for _, r := range redirects {
		var text string
		switch {
		case r.Op == syntax.RdrIn:
			return nil, errors.New("the command has a <placeholder> or reads a file; put the value itself in its place")
		case r.Op == syntax.WordHdoc:
			text, err = spell(r.Word.Parts, bareEscaped)
		case r.Hdoc == nil:
			continue
		case r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`): // A quoted end mark keeps the text as it is.
			text = r.Hdoc.Lit()
		default:
			text, err = spell(r.Hdoc.Parts, regexp.MustCompile("\\\\([$`\\\\])"))
		}
		input = &text
	}
	return input, err
}

// straighten undoes what a web page or a word processor did to a command. Text within straight quotes is data, and stays.
func straighten(text string) (string, error) {
	var out strings.Builder
	var quote, previous rune
	var curly, escapes bool
	skipTo := 0
	for i, r := range text {
		straight, isCurly := straightQuotes[r]
		if isCurly && (quote == 0 || curly) {
			r = straight
		}
		switch {
		case i < skipTo:
			continue
		case previous == '\\' && (quote == 0 || escapes):
			out.WriteRune(r)
			previous = 0
			continue
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"':
			quote, curly, escapes = r, isCurly, r == '"' || previous == '$'
		case r == '#' && (previous == 0 || previous == '\n'):
			line, _, _ := strings.Cut(text[i:], "\n")
			skipTo = i + len(line)
			continue
		case r == '<' && strings.HasPrefix(text[i:], "<<"):
			return out.String() + text[i:], nil
		case windowsSyntax.MatchString(text[i:]):
			return "", errWindows
		case r == '\\':
			if found := lineBreak.FindStringSubmatch(text[i:]); found != nil && (previous == ' ' || !strings.HasPrefix(found[0], "\\\n")) {
				r, skipTo = ' ', i+len(found[0])-len(found[1])
			}
		case r != '\n' && unicode.IsSpace(r):
			r = ' '
		}
		out.WriteRune(r)
		previous = r
	}
	return out.String(), nil
}

// spell gives a word's text. escaped matches a backslash and the character that it stands for.
func spell(parts []syntax.WordPart, escaped *regexp.Regexp) (string, error) {
	var out strings.Builder
	for i, part := range parts {
		var text string
		var err error
		switch part := part.(type) {
		case *syntax.Lit:
			text = escaped.ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			text, err = expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}})
		case *syntax.DblQuoted:
			text, err = spell(part.Parts, doubleEscaped)
		case *syntax.ParamExp:
			text, err = spellVariable(part, out.String(), parts[i+1:])
		default:
			err = errNotPlain
		}
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

var errNotPlain = errors.New("the command has a $ that is more than a variable; write $NAME or ${NAME}, or the value itself in single quotes")

func spellVariable(variable *syntax.ParamExp, before string, after []syntax.WordPart) (string, error) {
	var written strings.Builder
	if err := syntax.NewPrinter().Print(&written, variable); err != nil || variable.Param == nil {
		return "", errNotPlain
	}
	name := variable.Param.Value
	if !syntax.ValidName(name) || (written.String() != "$"+name && written.String() != "${"+name+"}") {
		return "", errNotPlain
	}
	// OData's parameters, such as $top, are often left unescaped.
	if len(after) > 0 && variable.Short && (strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")) {
		if next, isText := after[0].(*syntax.Lit); isText && strings.HasPrefix(next.Value, "=") {
			return "$" + name, nil
		}
	}
	return "${" + name + "}", nil
}
