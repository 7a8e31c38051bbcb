package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/peterhellberg/link"

	"tapdeck/internal/names"
)

// outlook is what a reply says of the pages after it.
type outlook string

const (
	silent outlook = ""
	goesOn outlook = "more"
	ends   outlook = "end"
	// These two are not the server's plain word, so the next page is asked for if there is a way to it.
	mayGoOn outlook = "maybe more"
	mayEnd  outlook = "maybe end"
)

// sign is an outlook, and what in the reply shows it.
type sign struct {
	outlook
	what string
}

func (o outlook) showsMore() bool { return o == goesOn || o == mayGoOn }

func endsIn(words string) *regexp.Regexp { return regexp.MustCompile(`(^|_)(` + words + `)$`) }

// flagSign is a member that says yes or no, by its usual names in snake_case.
type flagSign struct {
	name            *regexp.Regexp
	ifTrue, ifFalse outlook
	// A flag that is only for one direction says nothing of a list that is read in the other.
	onlyForwards, onlyBackwards bool
}

var flagSigns = []flagSign{
	{name: endsIn(`((has|is)_)?more(_(results?|records|items|data|pages?|rows|entries))?(_available|_in_collection)?|hasmore`), ifTrue: goesOn, ifFalse: ends},
	{name: endsIn(`has_next(_page)?|next_page_exists`), ifTrue: goesOn, ifFalse: ends, onlyForwards: true},
	{name: endsIn(`has_prev(ious)?(_page)?`), ifTrue: goesOn, ifFalse: ends, onlyBackwards: true},
	{name: endsIn(`is_last(_page)?|last_page|end_of_(stream|list|results|data)|no_more(_results|_data)?`), ifTrue: ends, ifFalse: goesOn, onlyForwards: true},
	{name: endsIn(`last`), ifTrue: mayEnd, ifFalse: goesOn, onlyForwards: true},
	// These may speak of a job, or of one page, when they say that all is well.
	{name: endsIn(`done|is_end`), ifTrue: mayEnd, ifFalse: goesOn},
	{name: endsIn(`is_truncated|exceeded_transfer_limit`), ifTrue: goesOn, ifFalse: mayEnd},
	{name: endsIn(`truncated|incomplete_results`), ifTrue: goesOn},
	{name: endsIn(`next(_page)?`), ifTrue: goesOn, ifFalse: mayEnd, onlyForwards: true},
}

// The other usual names by which a reply speaks of what follows it.
var (
	pointsOnwards   = endsIn(`next(_(page|records|results|batch|url|uri|link|href|path|token|cursor|mark|marker|starting|after|offset|start|number))*|continuation(_token)?|end_cursor`)
	pointsBackwards = regexp.MustCompile(`(^|_)(start_cursor|prev|previous|before)(_|$)`)
	countsPages     = endsIn(`(total_|num_|nb_|number_of_)?pages|pages?_(count|total)|total_page|last_page`)
	// A last page may have these too, so they count only where the config has no paging at all.
	mayPointOnwards = regexp.MustCompile(`(^|_)(offset|cursor|after|bookmark|marker|scroll_id)$|^last_evaluated_key_`)
	countsRecords   = regexp.MustCompile(`^(?:(?:meta|metadata|pagination|paging|page|pages|info|odata)_)*(count|num_found|nb_hits|total(?:_(?:items?|results?|records?|rows?)_count|_(?:count|items|results|entries|records|elements|size|rows|hits|value))?)$`)
	// aboutPaging are the words in the names of objects that describe the list beside them.
	aboutPaging = regexp.MustCompile(`^(meta|metadata|pagination|paginator|paging|pager|pages?|info|links?|cursors?|odata|response|results?|additional|data|list|context|continuation|total)$`)
)

// listPlace tells the members that speak of a list from those that speak of something else in its reply.
type listPlace struct {
	records, next string
	// anywhere is for a list whose place is not known.
	anywhere bool
}

// owns returns how many objects a member shares with the records, if the rest of its name has only words about paging.
func (l listPlace) owns(path string, name *regexp.Regexp) (nearness int, own bool) {
	if !name.MatchString(names.SnakeCase(path)) {
		return 0, false
	}
	rest, nearness := below(path, l.records)
	if holder := l.next[:strings.LastIndex(l.next, ".")+1]; holder != "" && strings.HasPrefix(path, holder) {
		rest, nearness = path[len(holder):], strings.Count(l.records, ".")+1
	}
	ownWords := strings.Split(names.SnakeCase(l.records), "_")
	return nearness, l.anywhere || !slices.ContainsFunc(strings.Split(name.ReplaceAllString(names.SnakeCase(rest), ""), "_"), func(word string) bool {
		return word != "" && !aboutPaging.MatchString(word) && !slices.Contains(ownWords, word)
	})
}

// below takes from a path the objects that it shares with another.
func below(path, other string) (rest string, shared int) {
	steps, others := strings.Split(path, "."), strings.Split(other, ".")
	for shared < min(len(steps), len(others))-1 && steps[shared] == others[shared] {
		shared++
	}
	return strings.Join(steps[shared:], "."), shared
}

// withoutOtherLists leaves out each object that holds another list, whose signs are its own.
func (r reply) withoutOtherLists(records string) reply {
	members := maps.Clone(r.Members)
	for _, array := range r.arrays() {
		rest, _ := below(array, records)
		name, _, nested := strings.Cut(rest, ".")
		if holder := strings.TrimSuffix(array, rest) + name + "."; nested && !aboutPaging.MatchString(names.SnakeCase(name)) {
			maps.DeleteFunc(members, func(path string, _ []byte) bool { return strings.HasPrefix(path, holder) })
		}
	}
	r.Members = members
	return r
}

// headerSigns are the headers that say what a member of that name would.
var headerSigns = map[string]string{
	"X-Has-More": "has_more", "X-Has-Next-Page": "has_next_page",
	"X-Total-Pages": "total_pages", "X-WP-TotalPages": "total_page", "X-Page-Count": "page_count", "X-Pagination-Page-Count": "pages_count",
}

// withHeaderSigns adds them to a copy of the members.
func (r reply) withHeaderSigns() reply {
	members := map[string][]byte{}
	for header, name := range headerSigns {
		if text := r.header.Get(header); text != "" {
			members[name] = textValue(text)
		}
	}
	maps.Copy(members, r.Members)
	r.Members = members
	return r
}

func (r reply) links() link.Group { return link.Parse(strings.Join(r.header.Values("Link"), ", ")) }

func (r reply) linkToNext() string {
	for relations, target := range r.links() {
		if slices.Contains(strings.Fields(strings.ToLower(relations)), "next") {
			return target.URI
		}
	}
	return ""
}

// relatedNext finds the address in an array of links, each with its rel.
func relatedNext(v value) string {
	var links []struct{ Rel, Relation, Href, URL, URI string }
	if !bytes.HasPrefix(v, []byte("[{")) || json.Unmarshal(v, &links) != nil {
		return ""
	}
	for _, l := range links {
		if strings.EqualFold(l.Rel+l.Relation, "next") {
			return cmp.Or(l.Href, l.URL, l.URI)
		}
	}
	return ""
}

// pointers are the members that look like the way to another page, the nearest to the top first.
func (r reply) pointers() (paths []string) {
	for path, v := range r.Members {
		if pointsOnwards.MatchString(names.SnakeCase(path)) && !isEnd(v) && string(v) != "true" {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
	})
	return paths
}

// isEnd is true of what servers put for the next page on the last one.
func isEnd(v value) bool {
	return slices.Contains([]string{"", "null", `""`, "false", "0", "-1", "[]"}, string(v))
}

// isZero is true of a token that is the end for some servers, and a position for others.
func isZero(v value) bool { return textOf(v) == "0" || textOf(v) == "-1" }

func isAddress(v value) bool {
	text := textOf(v)
	return strings.Contains(text, "://") || (strings.Contains(text, "?") && strings.Contains(text, "=")) || strings.HasPrefix(text, "/")
}

// flag is the sign of the flag nearest to the records. Of two that are as near, one that shows more counts.
func (r reply) flag(list listPlace) (found sign) {
	backwards, best := pointsBackwards.MatchString(names.SnakeCase(list.next)), -1
	for _, path := range r.paths() {
		yes, err := strconv.ParseBool(textOf(r.Members[path]))
		if err != nil {
			continue
		}
		for _, row := range flagSigns {
			nearness, own := list.owns(path, row.name)
			// Under a name such as last_page or next, 0 and 1 are numbers.
			isNumber := len(textOf(r.Members[path])) == 1 && !strings.Contains(names.SnakeCase(path), "has_") && !strings.HasSuffix(names.SnakeCase(path), "more")
			says := row.ifFalse
			if yes {
				says = row.ifTrue
			}
			if !own || isNumber || says == silent || (row.onlyForwards && backwards) || (row.onlyBackwards && !backwards) {
				continue
			}
			if nearness > best || (nearness == best && (says == goesOn || found.outlook == mayEnd)) {
				found, best = sign{says, path + ": " + string(r.Members[path])}, nearness
			}
		}
	}
	return found
}

// pageCount is the sign that a number of pages gives on the page at a position, from 1.
func (r reply) pageCount(list listPlace, position int) (found sign) {
	for _, path := range r.paths() {
		pages, err := strconv.Atoi(textOf(r.Members[path]))
		if err != nil || pages < 0 {
			continue
		}
		if _, own := list.owns(path, countsPages); own && pages > position {
			return sign{goesOn, "the field " + path}
		} else if own {
			found.outlook = mayEnd
		}
	}
	return found
}

// pointer is the sign that a way to the next page gives, or an empty place for one.
func (r reply) pointer(list listPlace) (found sign) {
	for _, path := range r.pointers() {
		if _, own := list.owns(path, pointsOnwards); own {
			return sign{mayGoOn, "the field " + path}
		}
	}
	for _, path := range r.paths() {
		if v := r.Members[path]; relatedNext(v) != "" {
			return sign{mayGoOn, "a next link in " + path}
		} else if isNull(v) || string(v) == `""` {
			if _, own := list.owns(path, pointsOnwards); own {
				found.outlook = mayEnd
			}
		}
	}
	if r.linkToNext() != "" {
		return sign{mayGoOn, "a Link header"}
	}
	for _, header := range []string{"X-Next-Page", "X-Next-Cursor", "X-Next-Page-Token", "X-Continuation-Token"} {
		if r.header.Get(header) != "" {
			return sign{mayGoOn, "an " + header + " header"}
		}
	}
	return found
}

// strongest picks the server's plain word over the rest, and a sign of more over one of the end.
func strongest(signs ...sign) sign {
	for _, wanted := range [][]outlook{{goesOn, ends}, {mayGoOn}, {mayEnd}} {
		if at := slices.IndexFunc(signs, func(s sign) bool { return slices.Contains(wanted, s.outlook) }); at >= 0 {
			return signs[at]
		}
	}
	return sign{}
}

// signOfMore names what shows, anywhere in the reply, that a first page is not the last.
func (r reply) signOfMore() string {
	list := listPlace{anywhere: true}
	pages := r.pageCount(list, 1)
	if pages.outlook == goesOn {
		pages.outlook = mayGoOn
	}
	if s := strongest(r.flag(list), r.pointer(list), pages); s.showsMore() {
		return s.what
	}
	return ""
}

// hintOfMore is a weaker sign: what may be a token.
func (r reply) hintOfMore() string {
	for _, path := range r.paths() {
		if mayPointOnwards.MatchString(names.SnakeCase(path)) && !isEnd(value(textOf(r.Members[path]))) {
			return "the field " + path
		}
	}
	return ""
}
