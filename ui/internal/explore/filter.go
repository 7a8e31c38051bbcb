package explore

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/storage/query"
)

// filter turns what is typed into a test of a column. Only the operator becomes code.
// The test is then checked like any SQL, which refuses such as a number that is to equal true.
type filter struct {
	column string
	now    time.Time
	// What the column's cells on this page are: any a day or a time, any a time in UTC, and any neither those nor empty.
	dates, instants, others bool
	// flags says that all are 0, 1 or null.
	flags bool
	// rates says that they are shown as percentages.
	rates bool
}

func filterOf(column string, g *grid, at int, now time.Time) filter {
	holds := func(is func(query.Value) bool) bool { return g.holds(at, is) }
	return filter{
		column: column, now: now, dates: holds(isTime), rates: g.rates[at],
		instants: holds(func(v query.Value) bool { return isTime(v) && isInstant(v) }),
		others:   holds(func(v query.Value) bool { return v.Kind != query.Null && v.String() != "" && !isTime(v) }),
		flags: !holds(func(v query.Value) bool {
			return v.Kind != query.Null && (v.Kind != query.Integer || v.Int() != 0 && v.Int() != 1)
		}),
	}
}

var (
	filterPattern = regexp.MustCompile(`(?s)^(!=|<>|<=|>=|==|[=<>~]|)\s*(.*)$`)
	numberPattern = regexp.MustCompile(`^-?((0|[1-9]\d*)(\.\d+)?|\.\d+)$`)
	quotedPattern = regexp.MustCompile(`^('([^']|'')+'|"([^"]|"")+")$`)
	yearOrMonth   = regexp.MustCompile(`^\d{4}(-(0\d|1[0-2]))?$`)
	typedSeconds  = regexp.MustCompile(`[T ]\d\d?:\d\d:\d\d(\.\d+)?`)
)

func (f filter) condition(typed string) (string, error) {
	parts := filterPattern.FindStringSubmatch(typed)
	operator, value := strings.NewReplacer("<>", "!=", "==", "=").Replace(parts[1]), parts[2]
	if percent, found := strings.CutSuffix(value, "%"); found && f.rates && numberPattern.MatchString(strings.TrimSpace(percent)) {
		return f.percentTest(operator, strings.TrimSpace(percent)), nil
	}
	// No cell of these holds the text of what is meant.
	_, _, notDate := parse.Date(value, time.UTC)
	isTruth := strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
	if operator == "" && (f.flags && isTruth || f.dates && !f.others && notDate == nil) {
		operator = "="
	}
	isEquality := operator == "=" || operator == "!="
	switch {
	case operator == "" || operator == "~":
		return fmt.Sprintf("instr(casefold(%s), casefold(%s))", f.column, sqlText(value)), nil
	case value == "" && isEquality:
		return fmt.Sprintf("coalesce(%s, '') %s ''", f.column, operator), nil
	case value == "":
		return "", fmt.Errorf("give a value after %s", operator)
	}
	// Quotes are those of SQL, unless a cell is to equal the text and has them too.
	asTyped := value
	if quotedPattern.MatchString(value) {
		quote := value[:1]
		value = strings.ReplaceAll(value[1:len(value)-1], quote+quote, quote)
	}
	among := map[string]string{"=": "IN", "!=": "NOT IN"}[operator]
	test, err := f.dateTest(operator, value)
	switch {
	case test != "":
	case err != nil && f.dates && !f.others && !isEquality:
		return "", err
	case numberPattern.MatchString(value) && !isEquality:
		// The first half holds for numbers, and for text that spells one.
		test = fmt.Sprintf("%[1]s = CAST(%[1]s AS NUMERIC) AND CAST(%[1]s AS NUMERIC) %s %s", f.column, operator, value)
	case numberPattern.MatchString(value) && value != asTyped:
		test = fmt.Sprintf("%s %s (%s, %s, %s)", f.column, among, value, sqlText(value), sqlText(asTyped))
	case numberPattern.MatchString(value):
		test = fmt.Sprintf("%s %s (%s, %s)", f.column, among, value, sqlText(value))
	case isEquality && value != asTyped && !f.flags:
		test = fmt.Sprintf("%s %s (%s, %s)", f.column, among, sqlText(value), sqlText(asTyped))
	default:
		test = fmt.Sprintf("%s %s %s", f.column, operator, sqlText(value))
	}
	if operator == "!=" {
		test = fmt.Sprintf("(%s OR %s IS NULL)", test, f.column)
	}
	return test, nil
}

// percentTest takes a rate to equal what it is shown as.
func (f filter) percentTest(operator, percent string) string {
	switch operator {
	case "", "~", "=":
		return fmt.Sprintf("round(100 * %s, 1) = %s", f.column, percent)
	case "!=":
		return fmt.Sprintf("round(100 * %s, 1) IS NOT %s", f.column, percent)
	default:
		return fmt.Sprintf("%s %s %se-2", f.column, operator, percent)
	}
}

// day is the column's date, in the user's time zone.
func (f filter) day() string {
	if f.instants || !f.dates {
		return "local_day(" + f.column + f.zone() + ")"
	}
	return "date(" + f.column + ")"
}

// dateTest lets a year, a month, a day or a minute stand for all its times, whichever the operator. It is empty for what is no date.
func (f filter) dateTest(operator, value string) (string, error) {
	if f.others && (!f.dates || numberPattern.MatchString(value)) {
		return "", nil
	}
	day, clock := f.day(), "replace("+f.column+", ' ', 'T')"
	if f.instants || !f.dates {
		clock = f.column
	}
	t, wholeDay, err := parse.Date(value, f.now.Location())
	if parse.IsAge(value) && !numberPattern.MatchString(value) && operator != "=" && operator != "!=" {
		t, err = parse.Since(value, f.now)
	}
	var test string
	switch {
	case yearOrMonth.MatchString(value) && f.dates:
		test = fmt.Sprintf("substr(%s, 1, %d) %s '%s'", day, len(value), operator, value)
	case err != nil || !f.dates && numberPattern.MatchString(value):
		return "", err
	case wholeDay:
		test = fmt.Sprintf("%s %s '%s'", day, operator, t.In(f.now.Location()).Format(time.DateOnly))
	default:
		if clock != f.column {
			t = t.In(f.now.Location())
		}
		width := len("2006-01-02T15:04")
		if seconds := typedSeconds.FindStringSubmatch(value); seconds != nil {
			width += len(":05") + len(seconds[1])
		}
		spelled := t.Format("2006-01-02T15:04:05.000000000")
		test = fmt.Sprintf("substr(%s, 1, %d) %s '%s'", clock, width, operator, spelled[:min(width, len(spelled))])
	}
	if f.others && operator == "!=" {
		test = f.column + " NOT GLOB '????-??-??*' OR " + test
	} else if f.others {
		test = f.column + " GLOB '????-??-??*' AND " + test
	}
	return test, nil
}

// zone is named, since the file's is that of its last sync.
func (f filter) zone() string {
	if zone := f.now.Location(); zone != time.UTC && zone != time.Local {
		return ", " + sqlText(zone.String())
	}
	return ""
}
