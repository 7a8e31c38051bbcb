package rest

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources/gate"
)

// Servers page, and stop serving, at multiples of these.
const roundCount, usualSizes, usualCaps = 5, 50, 1000

// What a server says when it refuses a page.
var (
	speaksOfCap = regexp.MustCompile(`(?i)\b(first \d|max(imum)?[ _]|limited|limit (of|is|reached|exceeded)|window|too (large|big|deep|high|many|far)|narrow|refine|cap(ped)?\b|allowed|upgrade|at most|up to)`)
	speaksOfEnd = regexp.MustCompile(`(?i)\b((past|beyond|after) the (end|last)|no more (results|records|items|pages|data)|(than|exceeds) (the )?(total|number of))`)
	saysNothing = regexp.MustCompile(`^\s*(null|\[\s*\])\s*$`)
	// A cap may be refused in these words too, so they count only after a short page.
	speaksOfNoPage = regexp.MustCompile(`(?i)out[ _]of[ _](range|bounds)|(invalid|bad|no such|unknown|empty)[ _]page|page.{0,20}(invalid|not (exist|found|valid))|no (results|records)`)
)

type answer int

const (
	// cannotTell never counts as complete.
	cannotTell answer = iota
	more
	end
)

// verdict says whether a list goes on, or why that cannot be told.
type verdict struct {
	answer answer
	why    error
}

// evidence is all that shows whether a list goes on after one call.
type evidence struct {
	*resource
	// before is the progress up to this call, and empties how many pages without records came last.
	before  progress
	empties int
	token   string
	// The call gave either a failure, or a page with its sign. repeated means that the same records have come before.
	failure  error
	page     page
	sign     sign
	repeated bool
	// next is where the paging leads, unless noWay says why it cannot be followed.
	next  string
	noWay error
}

// judge is the one place that ends a list. The walk then checks the records against the total.
func (e evidence) judge() verdict {
	empty, nothingNew := e.page.records == 0, e.page.unseen == 0
	switch {
	case e.failure != nil:
		return endIf(e.refusedPastEnd(), e.refusal())
	case e.repeated:
		return endIf(e.expectsEnd() || e.repeatsLastPage() || e.startsOver(), e.stuck())
	case e.paging.style == noPaging, e.sign.outlook == ends, nothingNew && e.expectsEnd(), e.fillsTotal():
		return verdict{answer: end}
	case e.noWay != nil:
		return verdict{why: e.noWay}
	case e.next == "":
		sign := e.unheededSign()
		return endIf(sign == "", e.mistake("paging", "finds no next page, but "+sign, "set it so that it does, as `tapdeck probe` shows, or to none if one page is all you want"))
	// A token may stay the same while records are new. A scroll's may change though it has ended.
	case nothingNew && e.next == e.token, empty && strings.Contains(strings.ToLower(e.paging.next.field), "scroll"):
		return endIf(e.sign.outlook != goesOn && (empty || e.page.records < e.before.Largest), e.stuck())
	case empty && e.empties >= mostEmptyPages:
		return verdict{why: e.stuck()}
	default:
		return verdict{answer: more}
	}
}

func endIf(ended bool, otherwise error) verdict {
	if ended {
		return verdict{answer: end}
	}
	return verdict{why: otherwise}
}

func (r *resource) numbered() bool { return r.paging.style == byPage || r.paging.style == byOffset }

// seemsComplete means that the counts or the last page have shown the end, so that the next call only makes sure.
func (at progress) seemsComplete() bool {
	return at.Pages > 0 && at.Said != goesOn && (at.reachedTotal() || at.Said == mayEnd)
}

// expectsEnd means that the list has ended unless this call brings new records.
func (e evidence) expectsEnd() bool {
	triesZero := e.paging.style == byToken && e.paging.last == "" && isZero(value(e.token)) && e.before.Said != goesOn
	// An empty page with a new token may lie in the middle, whatever the page before it seemed to say.
	passesGap := !e.numbered() && e.page.records == 0 && e.next != "" && e.next != e.token
	return triesZero || (e.before.seemsComplete() && e.sign.outlook != goesOn && (!passesGap || e.before.reachedTotal()))
}

// fillsTotal means that a page that is not full has brought the last record that the server counts.
func (e evidence) fillsTotal() bool {
	total := e.before.Total
	return e.numbered() && total != nil && !e.sign.showsMore() && e.page.records < e.before.Largest && e.before.Records+int64(e.page.unseen) == *total
}

// repeatsLastPage is for servers that send the last page again past the end. A first page that repeats may show only that the paging is ignored.
func (e evidence) repeatsLastPage() bool {
	b := e.before
	if e.page.sum != b.Sum || b.Said == goesOn || e.sign.outlook == goesOn {
		return false
	} else if b.Pages == 1 {
		return !e.ignoresTotal && !b.Said.showsMore() && e.usualTotal(e.page.reply, false) == b.Records
	}
	return b.Latest < b.Largest || (e.numbered() && !b.Said.showsMore() && b.Records%usualCaps != 0 && b.Pages%usualSizes != 0)
}

// startsOver is for servers that send an earlier page for a number past the end.
func (e evidence) startsOver() bool {
	return e.numbered() && e.before.Pages > 1 && e.page.sum != e.before.Sum && !e.before.Said.showsMore() && e.ranOut()
}

// refusedPastEnd tells a call for a page that is not there from one for a page that the server keeps back.
func (e evidence) refusedPastEnd() bool {
	b, said := e.before, e.page.refusal
	notFound := isPageMissing(e.failure)
	badRequest := isBadRequest(e.failure)
	capped := speaksOfCap.MatchString(said) && !strings.HasPrefix(said, "<")
	switch {
	case b.Pages == 0 || (e.page.address != nil && !e.page.empty):
		return false
	case b.seemsComplete(), notFound && b.reachedTotal(), (notFound || badRequest) && e.expectsEnd():
		return true
	case b.Said == goesOn || capped || !e.numbered():
		return false
	case e.page.address != nil && (e.page.header.Get("Content-Length") == "0" || saysNothing.MatchString(said)):
		return !b.Said.showsMore() && e.ranOut()
	default:
		return notFound || speaksOfEnd.MatchString(said) || (badRequest && (e.empties > 0 || (!b.Said.showsMore() && speaksOfNoPage.MatchString(said) && e.ranOut())))
	}
}

// ranOut means that the last page was not full, at a count where no server would put a cap.
func (e evidence) ranOut() bool {
	b, round := e.before, int64(usualSizes)
	_, size := e.askedSize()
	// Offsets overlap, so a cap always cuts their last page short.
	if e.paging.style == byOffset || b.Pages == 1 {
		round = roundCount
	}
	fullPages := b.Records > int64(b.Largest) && b.Records%int64(b.Largest) == 0
	return (b.Latest < b.Largest || (b.Pages == 1 && b.Latest < size)) && b.Records%round != 0 && !fullPages
}

// refusal says what to do about a server that serves only the start of a list.
func (e evidence) refusal() error {
	known, isProblem := errors.AsType[*problem.Problem](e.failure)
	if isProblem && e.token == "0" && e.paging.style == byPage && gate.GaveUp(e.failure) {
		return &problem.Problem{What: "for page 0, " + known.What, Next: fmt.Sprintf("if pages count from 1, add first: 1 to resources.%s.paging", e.name), Err: known.Err}
	} else if !isProblem || !e.numbered() || e.before.Pages == 0 || !isBadRequest(e.failure) {
		return e.failure
	}
	return &problem.Problem{
		What: fmt.Sprintf("after %s, which may not be all, %s", show.Plural(e.before.Records, "record"), known.What),
		Next: fmt.Sprintf("narrow resources.%s with params or a cursor's end_param, page by token, or give it a total if that was all", e.name), Err: known.Err,
	}
}

// unheededSign says what shows more after a page from which the paging leads nowhere.
func (e evidence) unheededSign() string {
	_, hasPlace := e.page.Members[e.paging.next.field]
	sign := ""
	switch {
	case e.sign.outlook == goesOn:
		sign = e.sign.what
	case e.before.Said == goesOn && e.page.records == 0 && e.sign.outlook == silent && !e.before.reachedTotal():
		return "the page before an empty one said that more follow"
	// A count of pages may be one too high, but not two.
	case e.before.Said == goesOn && e.paging.style == byPage && e.page.records == 0 && e.empties > 0 && !e.before.reachedTotal():
		return "the last pages that the server counts are empty"
	// A way that has led to other pages is the right one, whatever else is in the reply.
	case e.before.Pages > 0, hasPlace && e.paging.next.field != "", e.page.records == 0 && e.paging.style != unsaid:
	case e.sign.outlook == mayGoOn:
		sign = e.sign.what
	default:
		sign = e.signElsewhere()
	}
	if sign == "" {
		return ""
	}
	return "the reply has " + sign
}

// signElsewhere looks through all of a first page, since the paging has yet to prove itself.
func (e evidence) signElsewhere() string {
	r := e.page.withoutOtherLists(e.records)
	switch {
	case e.paging.style != unsaid && len(r.pointers()) == 0, e.sign.outlook == mayEnd && len(r.pointers()) == 0:
		return ""
	case e.paging.style != unsaid || e.records == oneRecord || e.page.records == 0 || r.flag(listPlace{anywhere: true}).outlook == ends:
		return r.signOfMore()
	default:
		return cmp.Or(r.signOfMore(), r.hintOfMore())
	}
}

func (e evidence) stuck() error {
	what := "leads back to a page that was read, so the rest cannot be reached"
	if name := e.paging.param.name; name != "" && e.before.Pages == 1 {
		what = fmt.Sprintf("gets the same page again: the server seems to ignore %q", name)
	}
	return e.mistake("paging", what, "check its style and param, or set it to none if the server sends everything at once")
}
