package likeness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/names"
	"tapdeck/sources/row"
)

// record has a text for each field that is not empty, with nested objects' fields under dotted names.
type record map[string]string

func (r record) add(name, text string) {
	const deepest = 3
	var members map[string]json.RawMessage
	if !strings.HasPrefix(strings.TrimSpace(text), "{") || strings.Count(name, ".") >= deepest || json.Unmarshal([]byte(text), &members) != nil {
		if text != "" && text != "[]" {
			r[name] = text
		}
		return
	}
	for member, v := range members {
		r.add(strings.TrimPrefix(name+"."+member, "."), textOf(v))
	}
}

// textOf spells a JSON value as the file does.
func textOf(v []byte) string {
	var text string
	if json.Unmarshal(v, &text) == nil {
		return text
	}
	return cmp.Or(map[string]string{"true": "1", "false": "0"}[string(v)], string(v))
}

// timeOf also reads a date, and seconds or milliseconds since 1970.
func timeOf(text string) (time.Time, bool) {
	n, whole := row.ParseInteger([]byte(text))
	switch {
	case whole && len(text) == len("1700000000"):
		return time.Unix(n, 0), true
	case whole && len(text) == len("1700000000000"):
		return time.UnixMilli(n), true
	case len(text) == len(time.DateOnly):
		text += "T00:00:00Z"
	}
	return row.ParseTime([]byte(text))
}

func (r record) isAfter(t time.Time) bool {
	for field, text := range r {
		if at, dated := timeOf(text); dated && at.After(t.Add(-time.Minute)) && (birth.MatchString(plain(field)) || change.MatchString(plain(field))) {
			return true
		}
	}
	return false
}

// isNew goes by the time of creation if there is one: an old record that was edited since should still be stored.
func (r record) isNew(t time.Time) bool {
	births := maps.Clone(r)
	maps.DeleteFunc(births, func(field, text string) bool {
		_, dated := timeOf(text)
		return !dated || !birth.MatchString(plain(field))
	})
	return births.isAfter(t) || (len(births) == 0 && r.isAfter(t))
}

// plain drops the wrapper in which many APIs put a record's own fields. Any other dot stays, and marks a related record's field.
func plain(field string) string {
	parts := strings.Split(wrapper.ReplaceAllString(field, ""), ".")
	for i, part := range parts {
		parts[i] = strings.Trim(names.SnakeCase(part), "_")
	}
	return strings.Join(parts, ".")
}

var (
	wrapper = regexp.MustCompile(`^(attributes|properties|fields|data|node|meta|metadata|sys)\.`)
	owner   = regexp.MustCompile(`^(account|tenant|org|organi[sz]ation|workspace|portal|shop|site)([_.]?(id|uuid))?$`)
	birth   = regexp.MustCompile(`^((date_|time_)?(created?|creation|inserted|added)(_?(at|on|date|time|timestamp|ts))?(_(utc|gmt))?|uuid|guid)$`)
	naming  = regexp.MustCompile(`^((first|last|full|display|company|deal)?_?name|title|subject|summary|label|slug)$`)
	edit    = regexp.MustCompile(`^(last_?|date_)?(updated?|modified|changed)(_?(at|on|date|time))?$`)
	// change is a field that any edit, or any request, may alter.
	change = regexp.MustCompile(`updated|modified|changed|edited|(^|[_.])(last|etag|version|revision|expires)($|_)`)
	// ranks are the fields that say which record it is, from those that change least.
	ranks = []*regexp.Regexp{
		birth,
		regexp.MustCompile(`^(e_?mail(_address)?|login|user_?name)$`),
		naming,
	}
)

// tally is how one field compares, over the pairs in which both sides have it.
type tally struct {
	field        string
	pairs, equal int
	// earlier counts the times that have gone back.
	earlier         int
	stored, sent    map[string]bool
	textual, linked bool
}

func tallies(pairs []pair) (all []*tally) {
	byField := map[string]*tally{}
	for _, p := range pairs {
		for field, was := range p.was {
			is, has := p.is[field]
			if !has {
				continue
			}
			if byField[field] == nil {
				byField[field] = &tally{field: field, stored: map[string]bool{}, sent: map[string]bool{}}
			}
			t := byField[field]
			_, notNumber := strconv.ParseFloat(was, 64)
			t.pairs, t.stored[was], t.sent[is] = t.pairs+1, true, true
			t.textual, t.linked = t.textual || notNumber != nil, t.linked || strings.HasPrefix(was, "http") || strings.HasPrefix(was, "/")
			if equal(was, is) {
				t.equal++
			} else if isEarlier(is, was) {
				t.earlier++
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		all = append(all, byField[field])
	}
	return all
}

// equal allows for the file's own spelling of numbers and times.
func equal(a, b string) bool {
	if a == b {
		return true
	}
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	if xErr == nil && yErr == nil {
		// A float would round a long id, and SQLite spells a fraction with 15 digits.
		return strings.ContainsAny(a+b, ".eE") && math.Abs(x-y) <= math.Abs(x)*1e-14
	}
	s, sDated := timeOf(a)
	t, tDated := timeOf(b)
	return sDated && tDated && s.Equal(t)
}

func isEarlier(a, b string) bool {
	s, sDated := timeOf(a)
	t, tDated := timeOf(b)
	return sDated && tDated && s.Before(t)
}

// varied values do not agree by chance, as a status does.
func (t *tally) varied() bool { return len(t.stored)*2 > t.pairs }

// agrees leaves room for most records to have been edited.
func (t *tally) agrees() bool {
	if t.varied() {
		return t.equal*5 > t.pairs
	}
	return t.equal*10 >= t.pairs*9
}

// keepsText reports that records which say that they were edited were at most renamed: their other texts are their own still.
func keepsText(pairs []pair) (kept bool) {
	for _, t := range tallies(pairs) {
		switch field := plain(t.field); {
		case naming.MatchString(field) || change.MatchString(field) || t.linked:
		case !t.agrees() && (t.textual || owner.MatchString(field) || birth.MatchString(field)):
			return false
		case t.textual && t.varied() && t.pairs >= tellingLoss:
			kept = true
		}
	}
	return kept
}

// judge goes by the kind of field that is least likely to change, of those that the records have.
func judge(stream string, pairs []pair) Verdict {
	all := tallies(pairs)
	differs := func(t *tally, sure bool) Verdict {
		return Verdict{Difference: fmt.Sprintf("%d of %d %s have another %.60s than the stored ones with their keys", t.pairs-t.equal, t.pairs, stream, t.field), Sure: sure}
	}
	among := func(is func(*tally) bool) (agreeing, differing []*tally) {
		for _, t := range all {
			switch {
			case !is(t):
			case t.agrees():
				agreeing = append(agreeing, t)
			case t.varied() || t.equal == 0:
				differing = append(differing, t)
			}
		}
		return agreeing, differing
	}
	_, owners := among(func(t *tally) bool {
		return owner.MatchString(plain(t.field)) && t.pairs > 1 && len(t.stored) == 1 && len(t.sent) == 1
	})
	if owners != nil {
		return differs(owners[0], true)
	}
	// The time of a record's last edit never goes back, and moves when it is renamed.
	_, renamed := among(func(t *tally) bool {
		return naming.MatchString(plain(t.field)) && t.pairs >= tellingLoss && t.equal == 0
	})
	for _, t := range all {
		switch {
		case !edit.MatchString(plain(t.field)):
		case t.earlier > 1 && t.earlier*2 > t.pairs:
			return differs(t, true)
		case t.equal == t.pairs && renamed != nil:
			return differs(renamed[0], true)
		}
	}
	for _, rank := range ranks {
		agreeing, differing := among(func(t *tally) bool {
			return rank.MatchString(plain(t.field)) && (rank == birth || t.varied() || t.equal == 0)
		})
		switch {
		case len(differing) > len(agreeing):
			return differs(differing[0], rank == birth || differing[0].pairs > 1)
		case agreeing != nil:
			return Verdict{Same: true}
		}
	}
	// A link may be made of the key alone, or be signed anew each time.
	steady := func(t *tally) bool { return !t.linked && !change.MatchString(plain(t.field)) }
	for _, kind := range []func(*tally) bool{
		func(t *tally) bool { return t.varied() && t.textual },
		(*tally).varied,
		func(*tally) bool { return true },
	} {
		switch agreeing, differing := among(func(t *tally) bool { return steady(t) && kind(t) }); {
		case len(differing) > len(agreeing):
			t := differing[0]
			return differs(t, t.varied() && t.textual && t.pairs > 1)
		case agreeing != nil:
			return Verdict{Same: true}
		}
	}
	return Verdict{Same: true}
}
