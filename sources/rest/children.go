package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const (
	mostParents = 1_000_000
	// parentColumn names the parent where its key has several columns, since a sweep goes by one.
	parentColumn = "parent.key"
)

// parent is what a child's request and rows need of a record above it.
type parent struct {
	// fields are by placeholder, and by column of the inherited key. lacks is a placeholder without a value.
	fields map[string]value
	lacks  string
}

// packed is a parent in a fraction of the memory.
type packed string

func (p parent) pack() packed {
	encoded, _ := json.Marshal(p.fields)
	return packed(encoded)
}

func (p packed) unpack() (whole parent) {
	_ = json.Unmarshal([]byte(p), &whole.fields)
	return whole
}

// childReader reads a list once for each record of the one above it.
type childReader struct {
	*resource
	list, above *list
	// aboveReader is set if the list above has a parent too.
	aboveReader *childReader
	// resources are all of the source's.
	resources []*resource
}

func (c *childReader) stream() sources.Stream {
	s := newStream(c.list, c.count)
	s.Read, s.Estimate, s.Joins = c.read, c.estimate, c.key
	return s
}

// firstPage is that of a parent from the first page above, if there is one.
func (c *childReader) firstPage(ctx context.Context, watcher sources.Watcher) (page, error) {
	p, _, err := c.firstPageWithParent(ctx, watcher)
	if concernsOneParent(err) {
		return c.firstPageOfAnother(ctx, watcher, err)
	}
	return p, err
}

func (c *childReader) firstPageWithParent(ctx context.Context, watcher sources.Watcher) (p page, of parent, err error) {
	var above page
	var grandparent parent
	switch {
	case c.aboveReader != nil:
		above, grandparent, err = c.aboveReader.firstPageWithParent(ctx, watcher)
	case c.above.byCursor != nil:
		above, err = c.above.byCursor.firstPage(ctx, watcher)
	default:
		above, err = c.above.firstPage(ctx, watcher, requestArgs{})
	}
	if err != nil || above.records == 0 {
		return p, of, err
	}
	of = c.parentFrom(above.last, grandparent)
	if of.lacks != "" {
		return p, of, c.missingField("path", of.lacks, above.last)
	}
	p, err = c.list.firstPage(ctx, watcher, requestArgs{parent: of.fields})
	return p, of, err
}

func (c *childReader) count(ctx context.Context, req sources.CountRequest) (sum int64, err error) {
	parents, err := c.parents(ctx, req.Watcher)
	if err != nil {
		return 0, err
	}
	ahead := paging.Ahead[packed, int64]{Gate: c.list.gate, Fetch: func(ctx context.Context, p packed, _ *paging.Turn) (int64, error) {
		return c.list.totalOf(ctx, req.Watcher, requestArgs{parent: p.unpack().fields})
	}}
	err = ahead.Each(ctx, slices.Collect(maps.Values(parents)), func(_ packed, total int64, err error) error {
		sum += total
		if concernsOneParent(err) {
			return nil
		}
		return err
	})
	return sum, err
}

// wantedOf are the placeholders of this resource and of all below it, which may name an ancestor's field.
func (c *childReader) wantedOf(ancestor string) (fields []string) {
	for _, r := range c.resources {
		for _, name := range r.placeholders() {
			if strings.HasPrefix(name, ancestor+".") {
				fields = append(fields, name)
			}
		}
	}
	return fields
}

// parentFrom takes a record of the list above, and the parent of that.
func (c *childReader) parentFrom(record []byte, grandparent parent) parent {
	p, prefix := parent{fields: map[string]value{}}, c.above.name+"."
	for name, v := range grandparent.fields {
		if slices.ContainsFunc(c.ancestors, func(r *resource) bool { return strings.HasPrefix(name, r.name+".") }) {
			p.fields[name] = v
		}
	}
	for _, name := range c.wantedOf(c.above.name) {
		p.fields[name] = bytes.Clone(jsonrow.Lookup(record, strings.TrimPrefix(name, prefix)))
	}
	for _, name := range c.inheritedKey() {
		if field, own := strings.CutPrefix(name, prefix); own {
			part, _ := keyPart(record, field)
			p.fields[name] = bytes.Clone(part)
		}
	}
	for _, name := range c.placeholders() {
		if p.fields[name] == nil {
			p.fields[name] = bytes.Clone(jsonrow.Lookup(record, name))
		}
		if v := p.fields[name]; isNull(v) || string(v) == nullInKey || textOf(v) == "" || v[0] == '{' {
			p.lacks = name
		}
	}
	return p
}

// column is the one that tells a row's parent, and id that parent's value in it.
func (r *resource) column() string {
	if key := r.inheritedKey(); len(key) == 1 {
		return key[0]
	}
	return parentColumn
}

// keyOf is a parent's key, after those of its ancestors.
func (r *resource) keyOf(p parent) (key []value) {
	for _, column := range r.inheritedKey() {
		key = append(key, p.fields[column])
	}
	return key
}

func (r *resource) idOf(p parent) string {
	values := r.keyOf(p)
	if len(values) == 1 {
		return textOf(values[0])
	}
	encoded, _ := json.Marshal(values)
	return string(encoded)
}

// parents lists those that have what the request needs, by id.
func (c *childReader) parents(ctx context.Context, watcher sources.Watcher) (map[string]packed, error) {
	return c.parentsBut(ctx, watcher, newRefusals())
}

// parentsBut also notes the ancestors whose records could not be listed.
func (c *childReader) parentsBut(ctx context.Context, watcher sources.Watcher, refused *refusals) (map[string]packed, error) {
	grandparents, all := map[string]packed{"": ""}, map[string]packed{}
	var err, lacking error
	if c.aboveReader != nil {
		if grandparents, err = c.aboveReader.parentsBut(ctx, watcher, refused); err != nil {
			return nil, err
		}
	}
	ahead := paging.Ahead[packed, progress]{Gate: c.list.gate, Fetch: func(ctx context.Context, one packed, turn *paging.Turn) (progress, error) {
		grandparent := one.unpack()
		return c.above.walkUnder(ctx, watcher, grandparent, nil, turn, func(record []byte) error {
			p := c.parentFrom(record, grandparent)
			if p.lacks != "" {
				lacking = c.missingField("path", p.lacks, record)
				return nil
			}
			id, column := c.idOf(p), c.column()
			// The children of 1 and of "1" could not be told apart.
			if other, met := all[id]; met && column != parentColumn && (other.unpack().fields[column][0] == '"') != (p.fields[column][0] == '"') {
				return c.mistake("parent", fmt.Sprintf("has the key %.60s both as a number and as text", id), "add a field to its key, under a new name for the resource")
			}
			all[id] = p.pack()
			if len(all) > mostParents {
				return c.mistake("parent", fmt.Sprintf("has more than the limit of %d records", mostParents), "narrow it with params")
			}
			return nil
		})
	}}
	above, at := newRefusals(), childPosition{}
	err = ahead.Each(ctx, slices.Collect(maps.Values(grandparents)), func(one packed, walked progress, err error) error {
		above.note(&at, walked, err)
		if c.aboveReader != nil && concernsOneParent(err) {
			refused.noteAncestor(c.above.resource, one.unpack())
			c.list.warnings.once(watcher, "ancestor", fmt.Sprintf("some %s cannot be listed, so their stored %s stay: %v", c.parent, c.name, err))
			return nil
		}
		return err
	})
	if err := cmp.Or(err, above.fault(at, len(grandparents))); err != nil {
		return nil, err
	}
	if lacking != nil && len(all) > 0 {
		c.list.warnings.once(watcher, "lacking", "some parents are skipped: "+lacking.Error())
		return all, nil
	}
	return all, lacking
}

// childPosition holds for one signature and one type of id.
type childPosition struct {
	Of     string          `json:"of"`
	Within json.RawMessage `json:"within"`
	// Found means that the server has had the path for some parent.
	Found bool `json:"found,omitempty"`
	// Unfinished means that some of what was refused is known to be there, so that the next read starts afresh.
	Unfinished bool `json:"unfinished,omitempty"`
}

// signed puts a read's positions under a signature.
type signed struct {
	row.Output
	at *childPosition
}

func (s signed) Checkpoint(ctx context.Context, within json.RawMessage) error {
	s.at.Within = within
	return row.Checkpoint(ctx, s.Output, s.at)
}

// read goes in order of number where it can, so that a resumed read meets the parents that are new.
func (c *childReader) read(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	refused := newRefusals()
	parents, err := c.parentsBut(ctx, task.Watcher, refused)
	if err != nil {
		return sources.Outcome{}, err
	}
	number := func(id string) (int64, bool) {
		n, whole := row.ParseInteger([]byte(id))
		return n, whole && fmt.Sprint(n) == id
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(parents)), func(id string) bool { _, whole := number(id); return !whole }) {
		return sources.Outcome{}, readEach(ctx, c, task, parents, refused, number)
	}
	return sources.Outcome{}, readEach(ctx, c, task, parents, refused, func(id string) (string, bool) { return id, true })
}

func readEach[ID paging.ID](ctx context.Context, c *childReader, task sources.Task, parents map[string]packed, refused *refusals, parseID func(string) (ID, bool)) error {
	at, err := sources.Resume(task.Position, childPosition{})
	if err != nil {
		return err
	}
	if of := fmt.Sprintf("%s/%T", c.signature(), *new(ID)); at.Of != of || !at.Found || at.Unfinished {
		at = childPosition{Of: of}
	}
	task.Position, task.Output = at.Within, signed{keepHidden{task.Output, refused}, &at}
	rows, listed := c.list.newTable(task), false
	var alike sameChildren
	return paging.Children[ID]{
		Gate: c.list.gate, Rows: rows.Rows, Column: c.column(), MayBeLocal: gate.GaveUp,
		Parents: func(ctx context.Context) (ids []ID, err error) {
			if listed {
				parents, err = c.parentsBut(ctx, task.Watcher, refused)
				if concernsOneParent(err) && refused.first != nil {
					// All access may have been lost midway, so the next read asks for the refused parents again.
					at.Unfinished = true
					err = cmp.Or(task.Output.Checkpoint(ctx, at.Within), err)
				}
				err = cmp.Or(err, refused.fault(at, len(parents)))
			}
			listed = true
			for text := range parents {
				if id, fits := parseID(text); fits {
					ids = append(ids, id)
				}
			}
			return slices.Sorted(slices.Values(ids)), err
		},
		ReadOne: func(ctx context.Context, id ID, turn *paging.Turn) (bool, error) {
			walked, err := c.readOne(ctx, task.Watcher, rows, parents[fmt.Sprint(id)].unpack(), turn)
			turn.Then(func() {
				alike.add(walked)
				if alike.count == len(parents) && alike.count > 2 && !placeholder.MatchString(c.path) {
					c.list.warnings.once(task.Watcher, "alike", fmt.Sprintf("every one of %s has the same %s, so the server may ignore the parent's field; check resources.%[2]s", c.parent, c.name))
				}
				refused.note(&at, walked, err)
			})
			if concernsOneParent(err) {
				return false, nil
			}
			return true, err
		},
		Warn: func(unread []string) {
			task.Watcher.Log().Warn(refused.warning(c.resource, unread))
		},
	}.Read(ctx, task)
}

// sameChildren counts the parents whose children are those of the first.
type sameChildren struct {
	first progress
	count int
}

func (s *sameChildren) add(walked progress) {
	if s.count == 0 {
		s.first = walked
	}
	if walked.Records > 0 && walked.Records == s.first.Records && walked.Sum == s.first.Sum {
		s.count++
	}
}

func (c *childReader) readOne(ctx context.Context, watcher sources.Watcher, rows *table, p parent, turn *paging.Turn) (progress, error) {
	inherited := map[string]value{}
	for _, column := range c.inheritedKey() {
		inherited[column] = p.fields[column]
	}
	if c.column() == parentColumn {
		inherited[parentColumn] = textValue(c.idOf(p))
	}
	return c.list.walkUnder(ctx, watcher, p, rows.Rows, turn, func(object []byte) error { return rows.add(ctx, object, inherited) })
}

// walkUnder walks one parent's list, beside those of others. rows is nil unless use writes to it.
func (l *list) walkUnder(ctx context.Context, watcher sources.Watcher, p parent, rows *row.Rows, turn *paging.Turn, use func([]byte) error) (progress, error) {
	learnt := func() [2]bool { return [2]bool{l.fetcher.answered.Load(), l.fetcher.keyMet.Load()} }
	for {
		w, before, early := l.newWalk(watcher, requestArgs{}, turn.Each(use)), learnt(), !turn.HasCome()
		err := l.askAll(ctx, watcher, p.fields, func(a requestArgs) error {
			w.asked = a
			w.readAhead(rows, turn)
			return w.run(ctx, progress{})
		})
		// An odd reply is taken for a mistake in the config only if no earlier parent's shows that there is none.
		if err == nil || isStatusError(err) || !early || turn.Await(ctx) != nil || learnt() == before || l.parent == "" {
			return w.progress, err
		}
	}
}
