package draft

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/problem"
	"tapdeck/sources/rest"
)

// list is a resource that has been probed.
type list struct {
	name  string
	call  *call
	draft rest.Draft
}

// drafter probes the lists that were picked, and those above them.
type drafter struct {
	document *Document
	picked   []*operation
	set      map[string]string
	// lists are by the address that they have with what was set, parents first.
	lists map[string]*list
	order []*list
	// open are those that wait for a parent.
	open []*operation
}

// Draft probes the lists at the paths, which are spelt as in the document, and makes one source of them.
// Set fills placeholders and parameters by name. A placeholder that it lacks comes from a parent, which is added.
func (d *Document) Draft(ctx context.Context, paths []string, set map[string]string) (rest.Draft, error) {
	w := &drafter{document: d, set: set, lists: map[string]*list{}}
	for _, path := range paths {
		op, err := d.picked(path)
		if err != nil {
			return rest.Draft{}, err
		}
		w.picked = append(w.picked, op)
	}
	if err := w.checkSet(); err != nil {
		return rest.Draft{}, err
	}
	var wanted []*list
	for _, op := range w.picked {
		var slots []string
		for _, name := range placeholdersOf(op.path) {
			slots = append(slots, escaped(set[name], url.PathEscape))
		}
		l, err := w.probe(ctx, op, slots)
		if err != nil {
			return rest.Draft{}, err
		}
		for ; l != nil; l = l.call.parent {
			wanted = append(wanted, l)
		}
	}
	var drafts []rest.Draft
	for _, l := range w.order {
		if slices.Contains(wanted, l) {
			drafts = append(drafts, l.draft)
		}
	}
	return rest.Join(drafts...)
}

// checkSet refuses a name that nothing takes, since a slip would have another list read.
func (w *drafter) checkSet() error {
	known := w.document.keyParameters()
	for _, op := range w.picked {
		known = append(known, placeholdersOf(op.path)...)
		for _, server := range op.servers {
			known = append(known, placeholdersOf(asObject(server).text("url"))...)
		}
		above := slices.DeleteFunc(slices.Clone(w.document.operations), func(other *operation) bool {
			return other != op && (!other.lists || !strings.HasPrefix(shape(op.path), shape(stem(other.path))+"/{}"))
		})
		for _, other := range above {
			for _, p := range other.inputs {
				if p.isSettable() {
					known = append(known, p.name)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.set)) {
		if !slices.Contains(known, name) {
			return &problem.Problem{What: fmt.Sprintf("--set names %.60q, which is no placeholder or parameter of these paths", name), Next: clean(parse.Suggest(name, slices.Compact(slices.Sorted(slices.Values(known)))))}
		} else if text := w.set[name]; text == "" || text == "." || text == ".." {
			return &problem.Problem{What: "--set gives " + name + " no value", Next: "give it one, or leave it out"}
		}
	}
	return nil
}

// probe works out one list. An empty slot is filled by a parent.
func (w *drafter) probe(ctx context.Context, op *operation, slots []string) (*list, error) {
	id := fillPath(op.path, slots)
	if l := w.lists[id]; l != nil {
		return l, nil
	} else if slices.Contains(w.open, op) {
		return nil, &problem.Problem{What: op.path + " would be its own parent", Next: "pick another list"}
	}
	w.open = append(w.open, op)
	defer func() { w.open = w.open[:len(w.open)-1] }()
	c := &call{op: op, options: w.document.options, slots: slices.Clone(slots)}
	if err := c.fillInputs(w.set, w.document.keyParameters()); err != nil {
		return nil, err
	}
	start := w.findBase
	if slices.Contains(c.slots, "") {
		start = w.findParent
	}
	page, err := start(ctx, c)
	if err != nil {
		return nil, err
	}
	l := &list{name: w.name(op.path), call: c}
	if err := w.finish(ctx, l, page); err != nil {
		return nil, fmt.Errorf("%s: %w", op.path, err)
	}
	w.lists[id], w.order = l, append(w.order, l)
	return l, nil
}

func (w *drafter) finish(ctx context.Context, l *list, page rest.Sample) error {
	c, schemas := l.call, w.document.schemas
	page, err := c.widen(ctx, schemas, page)
	if err == nil && c.parent != nil && len(page.Rows) == 0 {
		page, err = c.findExample(ctx)
	}
	if err == nil {
		err = c.chooseSort(ctx, schemas, page)
	}
	if err != nil {
		return err
	}
	if err = l.probe(ctx); err == nil && c.tryOtherValues(ctx, schemas, l.draft.Resources[0]) {
		err = l.probe(ctx)
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	probed := &l.draft.Resources[0]
	err = c.settleDoubts(ctx, *probed)
	probed.Findings = slices.Concat(c.findings, probed.Findings)
	return err
}

func (l *list) probe(ctx context.Context) error {
	c := l.call
	target, err := c.target(l.name, c.given, c.starts, c.chosen)
	if err == nil {
		l.draft, err = rest.Probe(ctx, target, c.options.Log, c.options.Clock)
	}
	return err
}

// name takes the last part of the path, and as many before it as tell the list from the others.
func (w *drafter) name(path string) string {
	name := ""
	taken := func(l *list) bool { return l.name == name }
	for _, part := range slices.Backward(strings.Split(pathSlot.ReplaceAllString(stem(path), ""), "/")) {
		if part == "" {
			continue
		}
		if name = strings.Trim(names.SnakeCase(part)+"_"+name, "_"); name != "" && !slices.ContainsFunc(w.order, taken) {
			return name
		}
	}
	for n, base := 1, strings.TrimSuffix(name+"_records", "_"); ; n++ {
		if name = strings.Trim(strings.TrimSuffix(fmt.Sprint(base, "_", n), "_1"), "_"); !slices.ContainsFunc(w.order, taken) {
			return name
		}
	}
}

// findBase settles on the first address at which the server knows the list.
func (w *drafter) findBase(ctx context.Context, c *call) (page rest.Sample, err error) {
	bases, otherHost, err := w.document.bases(c.op, w.set)
	if err != nil {
		return page, err
	}
	var first error
	for _, c.base = range bases {
		c.sampler = nil
		if page, err = c.get(ctx, c.chosen); err == nil {
			return page, nil
		}
		absent := page.Status == http.StatusNotFound || page.Status == http.StatusMethodNotAllowed || (page.Status > 0 && page.Status < http.StatusBadRequest)
		if first == nil || page.Status != 0 && !absent {
			first = w.explain(c.op, page.Status, err)
		} else if page.Status == 0 {
			first = fmt.Errorf("%w. At the document's other address: %w", first, err)
		}
		if !absent {
			break
		}
	}
	if failure, is := errors.AsType[*problem.Problem](err); is && otherHost != "" {
		first = &problem.Problem{
			What: failure.What + ", and the document puts the API on another host, which was sent no credentials",
			Next: "if you trust it with them, add --endpoint " + otherHost,
		}
	}
	return page, fmt.Errorf("%s: %w", c.op.path, first)
}

// explain names the credentials that may be missing.
func (w *drafter) explain(op *operation, status int, err error) error {
	failure, is := errors.AsType[*problem.Problem](err)
	how := w.document.howToSignIn(op)
	switch {
	case !is:
	case how != "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		return &problem.Problem{What: failure.What, Next: "the document asks for credentials as in " + how, Err: err}
	case how != "" && status == http.StatusNotFound && !w.document.hasCredentials(w.set):
		return &problem.Problem{What: failure.What, Next: "check the values of --set, or sign in as in " + how, Err: err}
	case status == http.StatusNotFound:
		return &problem.Problem{What: failure.What, Next: "check the values of --set and the credentials, or give the API's address with --endpoint", Err: err}
	}
	return err
}

// sample has the records that the probe has seen.
func (l *list) sample() []json.RawMessage { return l.draft.Resources[0].Sample }
