package kit

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w./:=@+-]+$`)

// ShellWord quotes text, where it needs it, for a command that the user may type.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
