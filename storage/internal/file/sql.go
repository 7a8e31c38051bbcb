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
