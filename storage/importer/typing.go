package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// typing gives a column its type, and says what a person might not expect of it.
type typing struct {
	job *job
	*column
}

// manner is one of a category's two ways, as a flag names it.
type manner struct {
	Answer
	words string
}

var manners = [categories][2]manner{
	numeric: {{Answer{Flag: "decimal", Value: point}, "with a decimal point"}, {Answer{Flag: "decimal", Value: comma}, "with a decimal comma"}},
	moment:  {{Answer{Flag: "dates", Value: dayFirst}, "day first"}, {Answer{Flag: "dates", Value: monthFirst}, "month first"}},
}

func (m manner) given() string { return "--" + m.Flag + " " + m.Value }

var nouns = [categories]string{boolean: "boolean", numeric: "number", span: "duration or time of day", moment: "date or time"}

// choose takes the names of columns that can only be read in the one way, or the other.
func (y typing) choose(shown [2]string) (err error) {
	y.kind, y.category, y.way, y.long, y.zone, y.unit = row.Text, freeText, 0, false, y.job.zone, ""
	of := y.commonest()
	t := &y.tallies[of]
	switch {
	case y.asWritten:
		return nil
	case of == freeText || y.strays(of) > 0:
		y.explainText(of)
	case t.all&codeLike != 0:
		y.keepAsText("%s may be a code", y.list(t.sample))
	case of == boolean:
		y.kind, y.category = row.Boolean, of
	case of == span:
		err = y.chooseSpan(t)
	case of == numeric && !y.inOneUnit(t):
	default:
		err = y.chooseWay(of, shown)
	}
	if none := y.tallies[missing].sample; y.category != freeText && none.count > 0 {
		y.job.note("left %s in %s empty: %s; --text %[2]s keeps the column as written", show.Plural(none.count, "value"), y.name, y.list(none))
	}
	return err
}

func (y typing) cite(e example) string { return quote(e.text) + " on " + y.job.at(e.line) }

func (y typing) list(s sample) string {
	var cited []string
	for _, e := range s.first[:min(s.count, int64(len(s.first)))] {
		cited = append(cited, y.cite(e))
	}
	if more := s.count - int64(len(cited)); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(cited, ", "), more)
	}
	return strings.Join(cited, ", ")
}

func (y typing) keepAsText(because string, args ...any) {
	y.job.note("kept %s as text, because %s", y.name, fmt.Sprintf(because, args...))
}

// inOneUnit is true of numbers that can be added up.
func (y typing) inOneUnit(t *tally) bool {
	switch first, second := t.units[0], t.units[1]; {
	case second.unit != "":
		y.keepAsText("it mixes currencies or units: %s, %s; to add it up, give the unit a column of its own", y.cite(first.example), y.cite(second.example))
	case first.unit == "%" && t.bare.count > 0:
		y.keepAsText("it has percentages, and %s could be one or a fraction; write all with %% or all without", y.cite(t.bare.first[0]))
	case t.some&credit != 0 && t.unbooked.count > 0:
		y.keepAsText("CR could mean plus or minus beside %s, which has neither CR nor DR", y.cite(t.unbooked.first[0]))
	case t.some&plusWhole != 0 && t.some&negative == 0 && max(t.ways[0].precision, t.ways[1].precision) == whole:
		y.keepAsText("a number with a plus may be a dialling code; if not, give --type %s=number", y.name)
	default:
		return true
	}
	return false
}

func (y typing) chooseWay(of category, shown [2]string) error {
	t, ways := &y.tallies[of], manners[of]
	given := slices.IndexFunc(ways[:], func(m manner) bool { return m.Value == y.job.Decimal || m.Value == y.job.Dates })
	first, second := y.fits(of, 0), y.fits(of, 1)
	switch {
	case !first && !second:
		y.keepAsText("%s can only be read %s, and %s only %s", y.cite(t.ways[1].misfits.first[0]), ways[0].words, y.cite(t.ways[0].misfits.first[0]), ways[1].words)
		return nil
	case given >= 0 && !y.fits(of, given):
		y.keepAsText("%s does not fit %s", y.cite(t.ways[given].misfits.first[0]), ways[given].given())
		return nil
	case given >= 0:
		y.way = given
	case first != second:
		y.way = oneIf(second)
		if second && of == numeric && y.job.separator != ';' {
			y.job.note("read %s with a decimal comma and points between thousands; --text %[1]s keeps it as written", y.name)
		}
	case t.twoWays.count > 0 && (of == numeric || t.some&slashed != 0):
		e := t.twoWays.first[0]
		where := fmt.Sprintf("%s in column %s (%s)", quote(e.text), y.name, y.job.at(e.line))
		if (shown[0] == "") != (shown[1] == "") {
			y.way = oneIf(shown[1] != "")
		} else if of != numeric || shown[1] != "" || !y.pointIsUsual(e.text, t.units[0].unit) {
			return refuse(fmt.Sprintf("give %s or %s, or keep it as written with --text %s", ways[0].given(), ways[1].given(), y.name),
				"%s is ambiguous: it can be read %s or %s", where, ways[0].words, ways[1].words).
				settledBy(ways[0].Answer, ways[1].Answer, asType(y.name, row.Text))
		}
		words := ways[y.way].words
		if of == numeric && strings.Contains(e.text, ",."[y.way:y.way+1]) {
			words = "as thousands"
		}
		y.job.note("read %s %s, as in %s; if that is wrong, give %s", where, words, cmp.Or(shown[y.way], "most such files"), ways[1-y.way].given())
	}
	y.category, y.long = of, t.ways[y.way].long
	if of == moment {
		return y.typeTimes(t)
	}
	y.typeNumbers(t)
	return nil
}

// pointIsUsual decides 1.234 and 1,234 where nothing else in the file does. Those who write decimal commas separate with semicolons.
func (y typing) pointIsUsual(text, unit string) bool {
	pointCountry := slices.Contains([]string{"$", "USD", "GBP", "INR", "¥", "JPY"}, unit)
	if strings.Contains(text, ",") {
		return y.job.separator == ',' || (pointCountry && y.job.separator != ';')
	}
	// Money seldom has three decimals, so €1.234 may well be thousands.
	return y.job.separator != ';' && (unit == "" || unit == "%" || pointCountry)
}

func (y typing) typeNumbers(t *tally) {
	y.kind = []row.Type{row.Integer, row.Number}[t.ways[y.way].precision]
	if unit := t.units[0]; unit.unit == "%" {
		y.unit = "fraction"
		y.job.note("read the percentages in %s as fractions: 12%% is 0.12", y.name)
	} else if unit.unit != "" {
		y.unit = unit.unit
		y.job.note("read %s as amounts in %s", y.name, unit.unit)
	}
	if t.some&bracketed != 0 {
		y.job.note("read the numbers in brackets in %s as negative; --text %[1]s keeps them as written", y.name)
	}
	if t.some&(credit|debit) != 0 {
		y.job.note("read DR in %s as negative and CR as positive, as on a bank statement", y.name)
	}
	if y.long {
		y.job.note("some values in %s have more digits than a number holds; _extra ->> '%[1]s' has them in full", y.name)
	}
}

func (y typing) typeTimes(t *tally) error {
	w := &t.ways[y.way]
	y.kind = []row.Type{row.Date, row.Time, row.TimeMillis, row.TimeMicros}[w.precision]
	for _, u := range t.units {
		if _, settled := offsetNamed(u.unit, y.zone, u.wall); u.unit == "" || settled {
			continue
		}
		switch {
		case u.unit == "BST":
			y.job.note("took BST in %s as British Summer Time", y.name)
		case u.unit != "IST" && t.some&american != 0:
			y.job.note("took %s in %s as North America's, like the column's other zones", u.unit, y.name)
		default:
			zones := map[string][]string{"IST": {"Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"}, "CST": {"America/Chicago", "Asia/Shanghai"}, "AST": {"America/Halifax"}}[u.unit]
			return refuse(fmt.Sprintf("give --timezone %s, or keep it as written with --text %s", english.WordSeries(zones, "or"), y.name),
				"%s in column %s (%s) is ambiguous: several time zones are called %s", quote(u.text), y.name, y.job.at(u.line), u.unit).
				settledBy(append(eachOf("timezone", zones...), asType(y.name, row.Text))...)
		}
	}
	if t.some&local != 0 && y.job.Timezone == "" {
		y.job.note("took the times in %s as %s; if they are in another zone, give --timezone", y.name, y.zone)
	}
	if w.skipped.count > 0 {
		y.job.note("the clocks skipped %s in %s, so it is stored as the moment when they went forward; if the times are in another zone, give --timezone", y.list(w.skipped), y.name)
	}
	if w.repeated.count > 0 {
		y.job.note("the clocks showed %s in %s twice, so it is stored as the earlier time; if the times are in another zone, give --timezone", y.list(w.repeated), y.name)
	}
	if t.some&shortYear != 0 {
		y.job.note("took the two-digit years in %s as 1969 to 2068; --text %[1]s keeps them as written", y.name)
	}
	if y.long {
		y.job.note("cut the times in %s to six decimals, so some may now be equal; _extra ->> '%[1]s' has them in full", y.name)
	}
	return nil
}

// explainText speaks up where the user probably expects another type, or a join to match.
func (y typing) explainText(of category) {
	if y.padded.count > 0 {
		y.job.note("trimmed the spaces around %s in %s", show.Plural(y.padded.count, "email"), y.name)
	}
	if y.capitals.count > 0 && y.tallies[address].count*2 > y.values-y.tallies[missing].count {
		y.job.note("%s has emails with capitals, such as %s; join on lower(%[1]s), and lower() of the other side", y.name, y.cite(y.capitals.first[0]))
	}
	strays := sample{count: y.strays(of)}
	var examples []example
	for other, t := range y.tallies {
		if category(other) != of && category(other) != missing {
			examples = append(examples, t.first[:min(t.count, int64(len(t.first)))]...)
		}
	}
	slices.SortFunc(examples, func(a, b example) int { return cmp.Compare(a.line, b.line) })
	copy(strays.first[:], examples)
	switch {
	case y.shortened.count*2 > y.tallies[freeText].count:
		y.keepAsText("digits are left out of %s; export it with the numbers in full", y.cite(y.shortened.first[0]))
	case of == freeText || y.tallies[of].count < strays.count:
	case strings.Trim(examples[0].text, "+0123456789") == "" && of == numeric:
		y.keepAsText("%s would not stay as it is in a column of numbers", y.cite(examples[0]))
	default:
		y.keepAsText("of %[2]s, which is no %[1]s like the others; if a value stands for none, give it with --null", nouns[of], y.list(strays))
	}
}
