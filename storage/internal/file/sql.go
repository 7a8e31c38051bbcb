package file

import (
	"fmt"
	"strings"

	"tapdeck/storage/sqltext"
)

// Literal makes text a value in SQL, without the NULs that would end the statement.
func Literal(text string) string {
	return "'" + inLiteral.Replace(text) + "'"
}

var inLiteral = strings.NewReplacer("'", "''", "\x00", "")

// IntegerList is the inside of an IN.
func IntegerList(values []int64) string {
	return strings.Join(strings.Fields(strings.Trim(fmt.Sprint(values), "[]")), ", ")
}

// TextList goes by hex, which any bytes survive.
func TextList(values []string) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = fmt.Sprintf("CAST(x'%x' AS TEXT)", value)
	}
	return strings.Join(literals, ", ")
}

// QuoteAll is a list of names in SQL.
func QuoteAll(columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = sqltext.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// TakenNames are those of the file's objects that meet the condition, in lower case.
func TakenNames(conn *Conn, condition string, args ...any) (map[string]bool, error) {
	names, err := Column[string](conn, "SELECT lower(name) FROM sqlite_schema WHERE "+condition, args...)
	taken := map[string]bool{}
	for _, name := range names {
		taken[name] = true
	}
	return taken, err
}
